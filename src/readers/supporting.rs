//! The prose beside a skill's `SKILL.md`, which the skill has the model read.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::by_path::ByPath;
use super::paths::is_prose;
use super::place::Purpose;
use super::reader::{Claim, Found};
use crate::error::Result;
use crate::source::{File, Filter, Source, fold};

/// The claim of each skill, by its folded folder.
#[derive(Clone)]
struct Skills(Rc<ByPath<Claim>>);

/// Those files, less any that `found` has already.
pub(super) fn find(source: &Source<'_>, found: &[Found]) -> Result<Vec<Found>> {
    let skills = found
        .iter()
        .filter(|found| found.claim.purpose == Purpose::Skill);
    let folder_of = |skill: &Found| Some(fold(skill.file.path.rsplit_once('/')?.0));
    let skills = HashMap::from_iter(
        skills.filter_map(|skill| Some((folder_of(skill)?, skill.claim.clone()))),
    );
    if skills.is_empty() {
        return Ok(Vec::new());
    }
    let skills = Skills(Rc::new(ByPath::new(skills)));
    let known = HashSet::<&str>::from_iter(found.iter().map(|found| found.file.path.as_str()));
    #[expect(
        clippy::disallowed_methods,
        reason = "a skill's other files are free, links and all"
    )]
    let files = source.find(&skills)?.despite_problems();
    let claimed = |file: File| {
        let claim = Claim {
            purpose: Purpose::Supporting,
            ..skills.0.nearest_above(&fold(&file.path))?.clone()
        };
        Some(Found { file, claim })
    };
    Ok(files
        .into_iter()
        .filter(|file| !known.contains(file.path.as_str()))
        .filter_map(claimed)
        .collect())
}

impl Filter for Skills {
    fn wants(&self, file: &str) -> bool {
        is_prose(file) && self.0.nearest_above(file).is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        self.0.has_any_below(folder)
            || self.0.get(folder.trim_end_matches('/')).is_some()
            || (self.0.nearest_above(folder).is_some() && !folder.ends_with("node_modules/"))
    }
}
