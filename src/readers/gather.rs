//! Has each file read, and gathers the subjects.

use std::collections::{BTreeMap, HashSet};

use super::hidden::hidden_text;
use super::limits::{self, Budget};
use super::place::Purpose;
use super::reader::{Claim, FileReading, Found, Input, Reader, Reading, Terms};
use super::skills::settle_inline_shell;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::field::Meaning;
use crate::facts::{Coverage, Key, Kind, Subject, Subjects, Topic};
use crate::report::{Finding, Partial, Rule};
use crate::source::{File, Paths, Source, fold};
use crate::text::{Flaw, Spot, Text};

/// Clients follow a chain of includes no further.
const MAX_IMPORT_DEPTH: usize = 5;

/// Leaves out the files that are code, which `scan` signs whole.
pub(crate) fn read_all(
    source: &Source<'_>,
    files: &[Found],
    terms: Terms<'_>,
) -> Result<Partial<Subjects>> {
    let mut problems = Vec::new();
    let (mut subjects, mut imports) = read_some(source, files, terms)?.report_to(&mut problems);
    let mut seen: HashSet<String> = HashSet::new();
    for _ in 0..MAX_IMPORT_DEPTH {
        if !imports.is_empty() && seen.is_empty() {
            seen.extend(files.iter().map(|found| fold(&found.file.path)));
        }
        imports.retain(|path, _| seen.insert(path.clone()));
        if imports.is_empty() {
            break;
        }
        #[expect(
            clippy::disallowed_methods,
            reason = "prose may mention any path, such as one in a submodule"
        )]
        let files = source
            .find(&Paths::new(imports.keys().map(String::as_str)))?
            .despite_problems();
        let claimed = |file: File| {
            Some(Found {
                claim: imports.get(&fold(&file.path))?.clone(),
                file,
            })
        };
        let included: Vec<Found> = files.into_iter().filter_map(claimed).collect();
        let more;
        (more, imports) = read_some(source, &included, terms)?.report_to(&mut problems);
        subjects.absorb(more);
    }
    Ok(Partial::new(subjects, problems))
}

/// The subjects, and by their folded paths the instruction files that these files include.
fn read_some(
    source: &Source<'_>,
    files: &[Found],
    terms: Terms<'_>,
) -> Result<Partial<(Subjects, BTreeMap<String, Claim>)>> {
    let (budget, mut problems) = (Budget::default(), Vec::new());
    let files: Vec<&Found> = files
        .iter()
        .filter(|found| found.claim.purpose != Purpose::Code)
        .collect();
    let outcomes = source.read_each(&files, |found, bytes| {
        if !budget.is_left() {
            return None;
        }
        let outcome = Outcome::of(found, bytes, terms);
        budget.spend(&found.file.path, &outcome.file.reading);
        Some(outcome)
    })?;
    budget.finish()?;
    let outcomes: Vec<Outcome<'_>> = outcomes
        .report_to(&mut problems)
        .into_iter()
        .flatten()
        .collect();
    let mut imports = BTreeMap::new();
    for FileReading { found, reading } in outcomes.iter().map(|outcome| &outcome.file) {
        for path in &reading.imports {
            let claim = Claim {
                purpose: Purpose::Instructions,
                ..found.claim.clone()
            };
            imports.insert(fold(path), claim);
        }
    }
    Ok(gather(outcomes.into_iter(), terms.coverage, problems).map(|subjects| (subjects, imports)))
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
                (reading.subjects.pop(), reading.misread)
            }
            Err(flaw) => (None, vec![flaw]),
        }
    }

    pub(super) fn read(&self, bytes: &[u8], terms: Terms<'_>) -> Result<Reading, Flaw> {
        let purpose = self.claim.purpose;
        let text = match Text::decode(bytes) {
            // A forge runs no such file.
            Err(_) if purpose == Purpose::Workflow => return Ok(Reading::default()),
            // A client passes on all that it can decode.
            Err(_) if purpose == Purpose::Instructions => Text::new(String::from_utf8_lossy(bytes)),
            text => text?,
        };
        let input = Input {
            path: &self.file.path,
            claim: &self.claim,
            is_link: self.file.is_link,
            bytes,
            text: &text,
            terms,
        };
        let mut reading = match purpose {
            Purpose::Instructions => Reading::default(),
            _ => (self.claim.reader.read)(&input)?,
        };
        if terms.coverage > Coverage::One
            && !matches!(
                purpose,
                Purpose::SharedEnvironment | Purpose::OtherSettings | Purpose::Workflow
            )
        {
            reading
                .settings
                .extend(hidden_text(&text).map(|fact| (Key::of(Topic::HiddenText), fact)));
        }
        if purpose == Purpose::Instructions {
            reading.imports = input.imports();
        }
        reading.misread.extend(input.skipped_hook());
        limits::check_file(&reading)?;
        if !reading.misread.is_empty() && purpose == Purpose::Definition {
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
            for agent in &mut reading.subjects {
                agent.facts.retain(|key, fact| {
                    key.topic != Topic::Opaque
                        || !(is_misread(key) || lines.contains(&fact.at.line))
                });
            }
        }
        // What a file that may be skipped grants is read, and what it restricts must not count.
        let may_restrict = purpose == Purpose::Definition
            || (purpose.is_of_the_project() && purpose != Purpose::Workflow);
        if self.claim.is_miscased && !reading.is_note && may_restrict {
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
    settle_inline_shell(&mut files);
    for FileReading {
        found: Found { file, claim },
        reading,
    } in files
    {
        subjects.all.extend(
            reading
                .subjects
                .into_iter()
                .filter(|agent| !agent.is_disabled),
        );
        if !reading.settings.is_empty() {
            let client = &claim.reader.client;
            subjects.all.push(Subject {
                routing: reading.routing,
                ..Subject::of_settings(client, claim.scope.clone(), &file.path, reading.settings)
            });
        }
    }
    subjects.all.extend(unreadable);
    Partial::new(subjects, problems)
}
