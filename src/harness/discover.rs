//! Finds every harness's files in a tree and has each read.

use std::collections::BTreeMap;

use super::claim::{Claim, Input, Purpose, Reading};
use super::{Agents, Definition, Harness, READERS, limits, opencode, shared_names};
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Finding, Rule};
use crate::source::{Except, File, Filter, Globs, Source, fold};
use crate::text::{Flaw, Spot, Text};

/// A file that a harness reads.
#[derive(Clone)]
pub(crate) struct Found {
    pub file: File,
    pub claim: Claim,
}

impl AsRef<File> for Found {
    fn as_ref(&self) -> &File {
        &self.file
    }
}

/// Where to look, beyond and short of the places that each harness reads.
#[derive(Default)]
pub(crate) struct Search<'a> {
    /// Read in Claude Code's format.
    pub also: Globs,
    pub ignore: Globs,
    /// Settles whose a file is, where its name does not.
    pub signed: Option<&'a Agents>,
}

impl Search<'_> {
    /// Every claimed file, by path.
    pub fn files(&self, source: &Source<'_>, problems: &mut Vec<Finding>) -> Result<Vec<Found>> {
        let usual = source.find(&Except(&UsualPlaces, &self.ignore), problems)?;
        let mut found: BTreeMap<String, Found> = BTreeMap::new();
        found.extend(
            usual
                .into_iter()
                .filter_map(|file| Some((file.path.clone(), Found { claim: Claim::of(&file.path)?, file }))),
        );

        let referrers: Vec<&Found> = found.values().filter(|found| may_refer(&found.claim)).collect();
        let budget = limits::Budget::default();
        let mut readings = source.read_each(&referrers, &mut Vec::new(), |found, bytes| {
            // What is wrong with the file is reported when it is read for its facts.
            let reading = budget.is_left().then(|| found.read(bytes).ok()).flatten().unwrap_or_default();
            budget.spend(&found.file.path, &reading);
            (found.file.name() == "plugin.json", reading.references)
        })?;
        budget.finish()?;
        // A plugin's own manifest outranks a marketplace's word about it.
        readings.sort_by_key(|(is_own, _)| *is_own);
        let references = readings.into_iter().flat_map(|(_, references)| references);
        let referenced = Referenced(references.map(|(path, claim)| (fold(&path), claim)).collect());
        let mut add = |file: File, claim: Claim| {
            let yields = |known: &Found| {
                known.claim.harness == Harness::Openclaw
                    || (known.claim.harness, claim.harness) == (Harness::Codex, Harness::Codex)
            };
            if found.get(&file.path).is_none_or(yields) {
                let stem = file.name().rsplit_once('.').map_or("", |(stem, _)| stem);
                let default_name =
                    if claim.default_name.is_empty() { stem.to_owned() } else { claim.default_name.clone() };
                let is_miscased = file.path.ends_with(".MD");
                found.insert(file.path.clone(), Found { claim: Claim { default_name, is_miscased, ..claim }, file });
            }
        };
        if !referenced.0.is_empty() {
            for file in source.find(&Except(&referenced, &self.ignore), problems)? {
                if let Some(claim) = referenced.claim_of(&fold(&file.path)) {
                    add(file, claim.clone());
                }
            }
        }
        if !self.also.is_empty() {
            for file in source.find(&Except(&Markdown(&self.also), &self.ignore), problems)? {
                let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
                add(file, Claim::definition(Harness::ClaudeCode, format!("folder:{folder}"), String::new()));
            }
        }
        shared_names::sort_out(source, &mut found, self.signed)?;
        Ok(found.into_values().collect())
    }
}

fn may_refer(claim: &Claim) -> bool {
    claim.purpose == Purpose::Manifest || (claim.harness, claim.purpose) == (Harness::Codex, Purpose::Settings)
}

impl Claim {
    pub fn of(path: &str) -> Option<Self> {
        READERS.iter().find_map(|reader| (reader.claim)(path))
    }
}

impl Found {
    /// The definition that the harness loads from these bytes, and every way in which it misreads them.
    pub fn inspect(&self, bytes: &[u8]) -> (Option<Definition>, Vec<Flaw>) {
        match self.read(bytes) {
            Ok(mut reading) => {
                reading.misread.dedup();
                (reading.definitions.pop(), reading.misread)
            }
            Err(flaw) => (None, vec![flaw]),
        }
    }

    fn read(&self, bytes: &[u8]) -> Result<Reading, Flaw> {
        let text = Text::decode(bytes)?;
        let mut reading =
            (self.claim.harness.reader().read)(&Input { path: &self.file.path, claim: &self.claim, text: &text })?;
        limits::check_file(&reading)?;
        if self.claim.is_miscased && !reading.is_note {
            let message = "the harness skips this file where letter case matters";
            reading.misread.push(Flaw::new(Spot::START, message, "write its folders and extension in lower case"));
        }
        Ok(reading)
    }
}

impl Agents {
    pub fn read(source: &Source<'_>, files: &[Found], problems: &mut Vec<Finding>) -> Result<Self> {
        let budget = limits::Budget::default();
        let outcomes = source.read_each(files, problems, |found, bytes| {
            let outcome = budget.is_left().then(|| Outcome::of(found, bytes))?;
            budget.spend(&outcome.path, &outcome.reading);
            Some(outcome)
        })?;
        budget.finish()?;
        Ok(Self::gather(outcomes.into_iter().flatten().collect(), problems))
    }

    /// What one file says on its own.
    pub fn of_file(found: &Found, bytes: &[u8], problems: &mut Vec<Finding>) -> Self {
        Self::gather(vec![Outcome::of(found, bytes)], problems)
    }

    fn gather(outcomes: Vec<Outcome>, problems: &mut Vec<Finding>) -> Self {
        let mut agents = Self::default();
        let (mut readings, mut scopes) = (Vec::new(), Vec::new());
        for Outcome { path, scope, reading, flaw } in outcomes {
            match flaw {
                Some((flaw, _)) if flaw.over_limit => {
                    problems.push(Finding::from_flaw(Rule::LimitExceeded, &path, flaw))
                }
                Some((flaw, digest)) => {
                    agents.unreadable.insert(path.clone(), digest);
                    agents.flaws.insert(path.clone(), flaw);
                }
                None if reading.is_note => drop(agents.notes.insert(path.clone())),
                None => {}
            }
            readings.push((path, reading));
            scopes.push(scope);
        }
        problems.extend(opencode::merge(&mut readings, |index| scopes[index].clone()));
        for (_, reading) in readings {
            agents.definitions.extend(reading.definitions.into_iter().filter(|definition| !definition.is_disabled));
            agents.settings.extend(reading.settings);
        }
        agents
    }
}

struct Outcome {
    path: String,
    scope: String,
    reading: Reading,
    /// With the file's digest, by which a signature can accept it as it is.
    flaw: Option<(Flaw, Digest)>,
}

impl Outcome {
    fn of(found: &Found, bytes: &[u8]) -> Self {
        let (reading, flaw) = match found.read(bytes) {
            Ok(mut reading) => {
                let first = reading.misread.drain(..).next();
                (reading, first)
            }
            Err(flaw) => (Reading::default(), Some(flaw)),
        };
        // The line at fault could hold a secret.
        let flaw = flaw.map(|flaw| (Flaw { at: flaw.at.unquoted(), ..flaw }, Digest::of_text(bytes)));
        Self { path: found.file.path.clone(), scope: found.claim.scope.clone(), reading, flaw }
    }
}

/// The Markdown files under some globs.
struct Markdown<'a>(&'a Globs);

impl Filter for Markdown<'_> {
    fn wants(&self, file: &str) -> bool {
        file.ends_with(".md") && self.0.wants(file)
    }

    fn enters(&self, folder: &str) -> bool {
        self.0.enters(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        self.0.guards(folder)
    }
}

/// The places that harnesses read without being told to.
struct UsualPlaces;

impl Filter for UsualPlaces {
    fn wants(&self, file: &str) -> bool {
        // This runs for every file in the tree, so rule most out by their last letters.
        let is_hidden = || file.starts_with('.') || file.contains("/.");
        let is_possible = match file.as_bytes() {
            [.., b'.', b'm', b'd'] => file.ends_with("agent.md") || file.ends_with("agents.md") || is_hidden(),
            [.., b'j', b's', b'o', b'n'] | [.., b'j', b's', b'o', b'n', b'c'] => {
                file.contains("opencode.") || is_hidden()
            }
            [.., b'.', b't', b'o', b'm', b'l'] | [.., b'.', b'e', b'n', b'v'] => is_hidden(),
            _ => false,
        };
        is_possible && Claim::of(file).is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        let is_foreign = ends_with_folder(folder, "node_modules") || ends_with_folder(folder, ".claude/worktrees");
        !is_foreign || self.guards(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        Harness::folders().any(|place| {
            let mut above = place.match_indices('/').map(|(slash, _)| &place[..slash]);
            above.any(|above| ends_with_folder(folder, above)) || format!("/{folder}").contains(&format!("/{place}/"))
        })
    }
}

fn ends_with_folder(path: &str, folder: &str) -> bool {
    path.strip_suffix('/')
        .and_then(|path| path.strip_suffix(folder))
        .is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// Files and folders that a manifest or configuration names, by folded path.
struct Referenced(BTreeMap<String, Claim>);

impl Referenced {
    fn claim_of(&self, file: &str) -> Option<&Claim> {
        self.0.get(file).or_else(|| self.claim_above(file).filter(|_| file.ends_with(".md")))
    }

    fn claim_above(&self, path: &str) -> Option<&Claim> {
        path.rmatch_indices('/').find_map(|(slash, _)| self.0.get(&path[..slash]))
    }
}

impl Filter for Referenced {
    fn wants(&self, file: &str) -> bool {
        file.contains('.') && self.claim_of(file).is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        let leads_there = self.0.range(folder.to_owned()..).next().is_some_and(|(path, _)| path.starts_with(folder));
        leads_there || self.claim_above(folder).is_some()
    }

    /// A marketplace may keep a whole plugin in a submodule, which is then that repository's to guard.
    fn guards(&self, folder: &str) -> bool {
        self.claim_above(folder).is_some()
    }
}
