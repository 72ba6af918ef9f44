//! What passes between discovery and a harness's reader.

use super::limits::{MAX_NAME_BYTES, too_long};
use super::{Definition, Harness, Privileges, Setting};
use crate::facts::RoleId;
use crate::facts::model::Assignment;
use crate::source::fold;
use crate::text::{Flaw, Located, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Definition,
    Settings,
    Environment,
    /// Says where a plugin's definitions are.
    Manifest,
}

/// A harness's word that it reads a path.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub harness: Harness,
    pub purpose: Purpose,
    pub scope: String,
    /// The name that the path or a referring file gives the agent.
    pub default_name: String,
    /// The path matches only when case is ignored, so the harness skips it on Linux.
    pub is_miscased: bool,
}

impl Claim {
    pub fn definition(harness: Harness, scope: String, default_name: String) -> Self {
        Self { harness, purpose: Purpose::Definition, scope, default_name, is_miscased: false }
    }

    /// Claims `path` if it is `tail`, in the top folder or any below.
    pub fn file(harness: Harness, purpose: Purpose, path: &str, tail: &str) -> Option<Self> {
        let cut = path.rmatch_indices('/').nth(tail.matches('/').count()).map_or(0, |(slash, _)| slash + 1);
        let (scope, found) = path.split_at(cut);
        let claim = || Self::definition(harness, scope.trim_end_matches('/').to_owned(), String::new());
        is_same_name(found, tail).then(|| Self { purpose, is_miscased: found != tail, ..claim() })
    }

    /// Claims `path` if it is under `folder` (two levels, such as `.claude/agents`) and ends in `extension`.
    pub(super) fn under(harness: Harness, path: &str, folder: &str, extension: &str, depth: Depth) -> Option<Self> {
        let (stem, found_extension) = path.rsplit_once('.').filter(|(_, found)| is_same_name(found, extension))?;
        stem.match_indices('/').find_map(|(slash, _)| {
            let (above, name) = (&stem[..slash], &stem[slash + 1..]);
            let claim = Self::file(harness, Purpose::Definition, above, folder)
                .filter(|_| depth == Depth::Any || !name.contains('/'))?;
            Some(Self {
                default_name: name.to_owned(),
                is_miscased: claim.is_miscased || found_extension != extension,
                ..claim
            })
        })
    }
}

fn is_same_name(found: &str, lower: &str) -> bool {
    found.eq_ignore_ascii_case(lower) || (!found.is_ascii() && fold(found) == lower)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Any,
    Flat,
}

pub(super) struct Input<'a> {
    pub path: &'a str,
    pub claim: &'a Claim,
    pub text: &'a Text<'a>,
}

impl Input<'_> {
    /// With no `name`, the agent takes the one that its path gives.
    pub fn definition(
        &self,
        name: Option<Located<String>>,
        runs_on: Assignment,
        privileges: Privileges,
    ) -> Result<Definition, Flaw> {
        let name = name.unwrap_or_else(|| Located::new(self.claim.default_name.clone(), crate::text::Spot::START));
        if name.len() > MAX_NAME_BYTES {
            return Err(too_long(name.at, "the name"));
        }
        name.parse::<RoleId>().map_err(|reason| Flaw::new(name.at, reason, "type the name again in plain letters"))?;
        Ok(Definition {
            harness: self.claim.harness,
            scope: self.claim.scope.clone(),
            name,
            other_name: None,
            path: self.path.to_owned(),
            runs_on,
            handoffs: Default::default(),
            privileges,
            is_disabled: false,
        })
    }

    /// `relative` as seen from `folder`, or `None` if it leaves the tree.
    pub fn resolve(folder: &str, relative: &str) -> Option<String> {
        let mut parts: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
        for part in Some(relative).filter(|path| !path.starts_with(['/', '~']))?.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }
}

/// What a reader made of one file.
#[derive(Default)]
pub(super) struct Reading {
    pub definitions: Vec<Definition>,
    pub settings: Vec<Setting>,
    /// Where the harness reads the file otherwise than it appears.
    pub misread: Vec<Flaw>,
    /// Files and folders that this one says are definitions.
    pub references: Vec<(String, Claim)>,
    /// Permissions that every agent of the scope starts from.
    pub shared_permissions: Vec<Located<super::permissions::Permission>>,
    /// The file makes no attempt to be a definition.
    pub is_note: bool,
}

impl Reading {
    pub fn note() -> Self {
        Self { is_note: true, ..Self::default() }
    }

    pub fn of_settings(settings: Vec<Setting>) -> Self {
        Self { settings, ..Self::default() }
    }
}
