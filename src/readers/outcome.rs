//! What one file says, before it is merged with any other.

use std::collections::HashSet;

use super::hidden::hidden_text;
use super::limits::{self, ReadBudget};
use super::place::Purpose;
use super::reader::{Found, Input, ReadOptions, Reading};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::field::Meaning;
use crate::facts::{Key, Subject, Topic, Value};
use crate::report::Partial;
use crate::source::Source;
use crate::text::{Flaw, Spot, Text};

impl Found {
    /// The agent that the client loads from these bytes, and every way in which it misreads them.
    pub fn inspect(&self, bytes: &[u8], options: ReadOptions<'_>) -> (Option<Subject>, Vec<Flaw>) {
        match self.read(bytes, options) {
            Ok(mut reading) => {
                reading.misread.dedup();
                (reading.subjects.pop(), reading.misread)
            }
            Err(flaw) => (None, vec![flaw]),
        }
    }

    pub(super) fn read(&self, bytes: &[u8], options: ReadOptions<'_>) -> Result<Reading, Flaw> {
        let purpose = self.claim.purpose;
        if purpose == Purpose::Unknown {
            let content = Value::Digest(Digest::of_lines(bytes)).at(Spot::START);
            let settings = [(Key::for_topic(Topic::Unknown), content)].into();
            return Ok(Reading {
                settings,
                ..Reading::default()
            });
        }
        let is_prose = matches!(purpose, Purpose::Instructions | Purpose::Supporting);
        let text = match Text::decode(bytes) {
            // A client passes on all that it can decode.
            Err(_) if is_prose => Text::new(String::from_utf8_lossy(bytes)),
            text => text?,
        };
        let input = Input {
            path: &self.file.path,
            claim: &self.claim,
            is_link: self.file.is_link,
            bytes,
            text: &text,
            options,
        };
        let mut reading = match purpose {
            _ if is_prose => Reading::default(),
            Purpose::Ignore => input.ignore_file()?,
            _ => (self.claim.reader.read)(&input)?,
        };
        if !matches!(
            purpose,
            Purpose::SharedEnvironment
                | Purpose::OtherSettings
                | Purpose::Workflow
                | Purpose::CiScript
        ) {
            let place: &[&str] = if purpose == Purpose::Supporting {
                &["beside a skill"]
            } else {
                &[]
            };
            reading
                .settings
                .extend(hidden_text(&text).map(|fact| (Key::new(Topic::HiddenText, place), fact)));
        }
        if purpose == Purpose::Instructions {
            reading.imports = input.imports();
        }
        reading.misread.extend(input.why_it_is_skipped());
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

#[derive(Clone)]
pub(super) struct Outcome {
    pub reading: Reading,
    /// With the file's digest, by which a signature can accept it as it is.
    pub flaw: Option<(Flaw, Digest)>,
    /// The digest of a flawed file with its prose.
    pub whole: Option<Digest>,
}

impl Outcome {
    pub fn read_each<'a>(
        source: &Source<'_>,
        files: &[&'a Found],
        options: ReadOptions<'_>,
    ) -> Result<Partial<Vec<(&'a Found, Self)>>> {
        let ReadOptions { inert, is_wary } = options;
        let key = |Found { file, claim }: &&Found| {
            (
                file.path.clone(),
                file.is_link,
                claim.clone(),
                inert.clone(),
                is_wary,
            )
        };
        // One budget stops the reading early. The other also counts what an earlier commit had read.
        let (of_new, of_all) = (ReadBudget::default(), ReadBudget::default());
        let outcomes = source.read_each_once(files, key, |found, bytes| {
            let outcome = of_new
                .is_left()
                .then(|| Self::read(found, bytes, options))?;
            of_new.spend(&found.file.path, &outcome.reading);
            Some(outcome)
        })?;
        let outcomes = outcomes.map(|outcomes| {
            let counted = |(found, outcome): (&&'a Found, Self)| {
                of_all.spend(&found.file.path, &outcome.reading);
                (*found, outcome)
            };
            outcomes.into_iter().map(counted).collect()
        });
        of_new.finish().and(of_all.finish())?;
        Ok(outcomes)
    }

    pub fn read(found: &Found, bytes: &[u8], options: ReadOptions<'_>) -> Self {
        let (reading, flaw) = match found.read(bytes, options) {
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
                Digest::of_lines(if found.claim.purpose == Purpose::Definition {
                    without_prose(bytes)
                } else {
                    bytes
                }),
            )
        });
        let whole = flaw.as_ref().map(|_| Digest::of_lines(bytes));
        Self {
            reading,
            flaw,
            whole,
        }
    }
}

/// The header of a Markdown definition, which is all that a client acts on. Any other file is kept whole.
fn without_prose(bytes: &[u8]) -> &[u8] {
    let mut length = 0;
    for (index, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
        length += line.len();
        match (
            index,
            line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) == Some(b"---"),
        ) {
            (0, false) => break,
            (1.., true) => return &bytes[..length],
            _ => {}
        }
    }
    bytes
}

/// Whether two versions of one file differ only in prose, or in inert keys such as a plugin's `version`.
/// In doubt, no.
pub(crate) fn differ_only_in_prose(
    source: &Source<'_>,
    versions: [&Found; 2],
    options: ReadOptions<'_>,
) -> bool {
    let outcomes = Outcome::read_each(source, &versions, options).and_then(Partial::complete);
    let Ok([(_, old), (_, new)]) = outcomes.as_deref() else {
        return false;
    };
    let is_alike = |old: &Subject, new: &Subject| {
        let mut facts = old.facts.values().zip(new.facts.values());
        (
            old.kind,
            &old.name,
            old.name.at,
            old.is_disabled,
            &old.header_name,
            &old.facts,
        ) == (
            new.kind,
            &new.name,
            new.name.at,
            new.is_disabled,
            &new.header_name,
            &new.facts,
        ) && facts.all(|(old, new)| old.is_written_as(new))
    };
    let mut subjects = old.reading.subjects.iter().zip(&new.reading.subjects);
    old.beside_subjects().is_some()
        && old.beside_subjects() == new.beside_subjects()
        && subjects.all(|(old, new)| is_alike(old, new))
}

impl Outcome {
    /// All else that the file says, where that can be compared.
    fn beside_subjects(&self) -> Option<impl PartialEq> {
        let Reading {
            subjects,
            settings,
            routing: None,
            cautions: _,
            misread: _,
            references,
            imports,
            shell_if_allowed,
            variables,
            unmerged: None,
            is_note,
        } = &self.reading
        else {
            return None;
        };
        self.flaw.is_none().then_some((
            subjects.len(),
            references,
            settings,
            imports,
            shell_if_allowed,
            variables,
            is_note,
        ))
    }
}
