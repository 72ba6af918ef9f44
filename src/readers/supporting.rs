//! The prose beside a skill's `SKILL.md`, which the skill has the model read.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::paths::is_prose;
use super::place::Purpose;
use super::reader::{Claim, Found};
use crate::error::Result;
use crate::source::{File, Filter, Source, fold};

/// The claim of each skill, by its folded folder.
#[derive(Clone)]
struct Skills(Rc<BTreeMap<String, Claim>>);

/// Those files, less any that `found` has already.
pub(super) fn find(source: &Source<'_>, found: &[Found]) -> Result<Vec<Found>> {
    let skills = found
        .iter()
        .filter(|found| found.claim.purpose == Purpose::Skill);
    let folder_of = |skill: &Found| Some(fold(skill.file.path.rsplit_once('/')?.0) + "/");
    let skills = skills.filter_map(|skill| Some((folder_of(skill)?, skill.claim.clone())));
    let skills = Skills(Rc::new(skills.collect()));
    if skills.0.is_empty() {
        return Ok(Vec::new());
    }
    let known = HashSet::<&str>::from_iter(found.iter().map(|found| found.file.path.as_str()));
    #[expect(
        clippy::disallowed_methods,
        reason = "a skill's other files are free, links and all"
    )]
    let files = source.find(&skills)?.despite_problems();
    let claimed = |file: File| {
        let claim = Claim {
            purpose: Purpose::Supporting,
            ..skills.around(&fold(&file.path))?.clone()
        };
        Some(Found { file, claim })
    };
    Ok(files
        .into_iter()
        .filter(|file| !known.contains(file.path.as_str()))
        .filter_map(claimed)
        .collect())
}

impl Skills {
    fn around(&self, path: &str) -> Option<&Claim> {
        let mut folders = path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]);
        folders.find_map(|folder| self.0.get(folder))
    }
}

impl Filter for Skills {
    fn wants(&self, file: &str) -> bool {
        is_prose(file) && self.around(file).is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        let below = self.0.range(folder.to_owned()..).next();
        below.is_some_and(|(below, _)| below.starts_with(folder))
            || (self.around(folder).is_some() && !folder.ends_with("node_modules/"))
    }
}
