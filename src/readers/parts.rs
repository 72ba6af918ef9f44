//! Finds what manifests name beside agents: a plugin's skills, commands, hooks and servers.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::by_path::ByPath;
use super::is_prose;
use super::place::Purpose;
use super::reader::{Found, Reader, Reference};
use crate::error::Result;
use crate::report::Partial;
use crate::source::{Filter, Globs, Source, fold};

/// A filter for the files that manifests name. The references are kept by their paths in lower
/// case. Of two references to one file, the later wins.
#[derive(Clone)]
struct Parts {
    by_path: Rc<ByPath<Vec<Arc<Reference>>>>,
    ignore: Globs,
}

pub(super) fn find(
    source: &Source<'_>,
    references: &[Arc<Reference>],
    ignore: &Globs,
) -> Result<Partial<Vec<Found>>> {
    let mut by_path = HashMap::<_, Vec<_>>::new();
    for reference in references.iter().rev() {
        let same_path = by_path.entry(fold(&reference.path)).or_default();
        same_path.push(reference.clone());
    }
    let parts = Parts {
        by_path: Rc::new(ByPath::new(by_path)),
        ignore: ignore.clone(),
    };
    Ok(source.find(&parts)?.map(|files| {
        let mut found = Vec::new();
        for file in files {
            let mut purposes = Vec::new();
            for (reference, depth) in parts.references_to(&fold(&file.path)) {
                if purposes.contains(&reference.claim.purpose) {
                    continue;
                }
                let mut claim = reference.claim.clone();
                purposes.push(claim.purpose);
                claim.default_name = default_name(&file.path, claim.purpose, depth).to_owned();
                let file = file.clone();
                found.push(Found { file, claim });
            }
        }
        found
    }))
}

/// A skill is named after its folder. Any other file is named by the last `depth` names of its path,
/// without the ending: `git/commit` for `commands/git/commit.md` under a reference to `commands`.
fn default_name(path: &str, purpose: Purpose, depth: usize) -> &str {
    if purpose == Purpose::Skill {
        return path.rsplit('/').nth(1).unwrap_or("skill");
    }
    let slash = path.rmatch_indices('/').nth(depth.saturating_sub(1));
    let name = slash.map_or(path, |(slash, _)| &path[slash + 1..]);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

impl Parts {
    /// Each reference to `path` or to a folder above it, with the number of names below that.
    fn above<'s>(&'s self, path: &'s str) -> impl Iterator<Item = (&'s Reference, usize)> {
        let folders = path.rmatch_indices('/').map(|(slash, _)| &path[..slash]);
        let paths = [path].into_iter().chain(folders).chain([""]).enumerate();
        paths.flat_map(move |(depth, own)| {
            let references = self.by_path.get(own).into_iter().flatten();
            references.map(move |reference| (&**reference, depth))
        })
    }

    fn references_to<'s>(&'s self, file: &'s str) -> impl Iterator<Item = (&'s Reference, usize)> {
        self.above(file).filter(move |(reference, depth)| {
            let fits = match (reference.claim.purpose, depth) {
                (Purpose::Skill, 1 | 2) => file.rsplit('/').next() == Some("skill.md"),
                (Purpose::Command, 1..) => file.ends_with(".md"),
                (Purpose::Instructions, _) => is_prose(file),
                (Purpose::Hooks, 1) => file.ends_with(".json"),
                (Purpose::Rules, 1) => file.ends_with(".toml"),
                (Purpose::Skill | Purpose::Command, 0) => !reference.is_default,
                (_, depth) => *depth == 0,
            };
            // A path that a guarded file spells out is read, even where the policy ignores it.
            fits && !(reference.is_default && self.ignore.wants(file))
        })
    }
}

impl Filter for Parts {
    fn wants(&self, file: &str) -> bool {
        self.references_to(file).next().is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        let mut above = self.above(folder.trim_end_matches('/'));
        self.by_path.has_any_below(folder)
            || self.guards(folder)
            || (above.any(|(reference, _)| reference.claim.purpose == Purpose::Instructions)
                && !folder.ends_with("node_modules/"))
    }

    fn guards(&self, folder: &str) -> bool {
        let folder = folder.trim_end_matches('/');
        self.above(folder).any(|(reference, depth)| {
            let reach = match reference.claim.purpose {
                Purpose::Command => usize::MAX,
                Purpose::Skill => 1,
                _ => 0,
            };
            depth <= reach && !(reference.is_default && self.ignore.wants(folder))
        })
    }

    fn allows_submodule(&self, folder: &str) -> bool {
        self.ignore.wants(folder.trim_end_matches('/'))
    }
}

/// A skill that is linked into several folders is one subject. It goes to the first of `readers`
/// that loads it, and to a project before a plugin.
pub(super) fn drop_linked_skills(found: &mut Vec<Found>, readers: &[&'static Reader]) {
    let mut skills: Vec<Found> = found
        .extract_if(.., |found| found.claim.purpose == Purpose::Skill)
        .collect();
    skills.sort_by_key(|Found { claim, .. }| {
        let position = readers.iter().position(|reader| claim.is_by(reader));
        (position, claim.scope.project().is_none(), claim.home.len())
    });
    let mut seen = HashSet::new();
    skills.retain(|skill| seen.insert(skill.file.real_path().to_owned()));
    found.extend(skills);
}
