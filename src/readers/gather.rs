//! Has each file read, and gathers the subjects.

use std::collections::HashSet;

use super::limits::{self, Budget};
use super::reader::{FileReading, Found, Input, Reader, Reading, Terms};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::field::Meaning;
use crate::facts::{Coverage, Key, Kind, Subject, Subjects, Topic};
use crate::report::{Finding, Partial, Rule};
use crate::source::Source;
use crate::text::{Flaw, Spot, Text};

pub(crate) fn read_all(
    source: &Source<'_>,
    files: &[Found],
    terms: Terms<'_>,
) -> Result<Partial<Subjects>> {
    let (budget, mut problems) = (Budget::default(), Vec::new());
    let outcomes = source.read_each(files, |found, bytes| {
        if !budget.is_left() {
            return None;
        }
        let outcome = Outcome::of(found, bytes, terms);
        budget.spend(&found.file.path, &outcome.file.reading);
        Some(outcome)
    })?;
    budget.finish()?;
    let outcomes = outcomes.report_to(&mut problems).into_iter().flatten();
    Ok(gather(outcomes, terms.coverage, problems))
}

/// What one file says on its own.
pub(crate) fn read_one(found: &Found, bytes: &[u8], terms: Terms<'_>) -> Partial<Subjects> {
    gather(
        [Outcome::of(found, bytes, terms)].into_iter(),
        terms.coverage,
        Vec::new(),
    )
}

impl Found {
    /// The agent that the client loads from these bytes, and every way in which it misreads them.
    pub fn inspect(&self, bytes: &[u8], terms: Terms<'_>) -> (Option<Subject>, Vec<Flaw>) {
        match self.read(bytes, terms) {
            Ok(mut reading) => {
                reading.misread.dedup();
                (reading.agents.pop(), reading.misread)
            }
            Err(flaw) => (None, vec![flaw]),
        }
    }

    pub(super) fn read(&self, bytes: &[u8], terms: Terms<'_>) -> Result<Reading, Flaw> {
        let text = Text::decode(bytes)?;
        let input = Input {
            path: &self.file.path,
            claim: &self.claim,
            is_link: self.file.is_link,
            bytes,
            text: &text,
            terms,
        };
        let mut reading = (self.claim.reader.read)(&input)?;
        limits::check_file(&reading)?;
        if !reading.misread.is_empty() {
            // A field that is misspelt or misshapen has its own finding, with a better fix.
            let fields = self
                .claim
                .reader
                .client
                .agent_fields
                .iter()
                .filter(|field| !matches!(field.meaning, Meaning::Opaque));
            let is_misread = |key: &Key| {
                key.name() == "<<"
                    || fields
                        .clone()
                        .any(|field| field.name.eq_ignore_ascii_case(key.name()))
            };
            let lines: HashSet<u32> = reading.misread.iter().map(|flaw| flaw.at.line).collect();
            for agent in &mut reading.agents {
                agent.facts.retain(|key, fact| {
                    key.topic != Topic::Opaque
                        || !(is_misread(key) || lines.contains(&fact.at.line))
                });
            }
        }
        if self.claim.is_miscased && !reading.is_note {
            let message = "the client skips this file where letter case matters";
            reading.misread.push(Flaw::new(
                Spot::START,
                message,
                "write its folders and extension in lower case",
            ));
        }
        Ok(reading)
    }
}

struct Outcome<'a> {
    file: FileReading<'a>,
    /// With the file's digest, by which a signature can accept it as it is.
    flaw: Option<(Flaw, Digest)>,
}

impl<'a> Outcome<'a> {
    fn of(found: &'a Found, bytes: &[u8], terms: Terms<'_>) -> Self {
        let (reading, flaw) = match found.read(bytes, terms) {
            Ok(mut reading) => {
                let first = reading.misread.drain(..).next();
                (reading, first)
            }
            Err(flaw) => (Reading::default(), Some(flaw)),
        };
        // The line at fault could hold a secret.
        let flaw = flaw.map(|flaw| {
            (
                Flaw {
                    at: flaw.at.unquoted(),
                    ..flaw
                },
                terms.coverage.digest_of_file(bytes),
            )
        });
        Self {
            file: FileReading { found, reading },
            flaw,
        }
    }
}

fn gather<'a>(
    outcomes: impl Iterator<Item = Outcome<'a>>,
    coverage: Coverage,
    mut problems: Vec<Finding>,
) -> Partial<Subjects> {
    let (mut subjects, mut files, mut unreadable) = (Subjects::default(), Vec::new(), Vec::new());
    let mut readers: Vec<&Reader> = Vec::new();
    for Outcome { file, flaw } in outcomes {
        let Found { file: place, claim } = file.found;
        match flaw {
            Some((flaw, _)) if flaw.over_limit => {
                problems.push(Finding::from_flaw(Rule::LimitExceeded, &place.path, flaw));
            }
            Some((flaw, digest)) if !subjects.flaws.contains_key(&place.path) => {
                unreadable.push(Subject::of_file(Kind::Unreadable, &place.path, digest));
                subjects.flaws.insert(place.path.clone(), flaw);
            }
            None if file.reading.is_note => drop(subjects.notes.insert(place.path.clone())),
            _ => {}
        }
        if !readers.iter().any(|reader| claim.is_by(reader)) {
            readers.push(claim.reader);
        }
        files.push(file);
    }
    for reader in readers {
        if let Some(combine) = reader.combine {
            let mut own: Vec<_> = files
                .iter_mut()
                .filter(|file| file.found.claim.is_by(reader))
                .collect();
            problems.extend(combine(&mut own, coverage));
        }
    }
    for FileReading {
        found: Found { file, claim },
        reading,
    } in files
    {
        subjects.all.extend(
            reading
                .agents
                .into_iter()
                .filter(|agent| !agent.is_disabled),
        );
        if !reading.settings.is_empty() {
            let client = &claim.reader.client;
            subjects.all.push(Subject::of_settings(
                client,
                claim.scope.clone(),
                &file.path,
                reading.settings,
            ));
        }
    }
    subjects.all.extend(unreadable);
    Partial::new(subjects, problems)
}
