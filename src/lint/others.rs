//! Lints skills, commands, hooks and settings, from what their readers make of them.

use std::path::Path;

use crate::facts::field::{Field, Shape};
use crate::facts::grants::{Action, Lists};
use crate::facts::{Fact, Key, Runs, Subject, Topic};
use crate::readers::{Found, Purpose, Reader, Terms, read_one};
use crate::report::{Finding, Rule};
use crate::text::{Flaw, Spot};

/// The others are prose, code, or files that are not a client's own.
pub(super) fn is_linted(purpose: Purpose) -> bool {
    use Purpose::{Command, Hooks, Manifest, OtherSettings, Rules, Servers, Settings, Skill};
    matches!(
        purpose,
        Skill | Command | Settings | Manifest | OtherSettings | Hooks | Servers | Rules
    )
}

/// `root` is the folder that the paths of scripts start from.
pub(super) fn check(found: &Found, bytes: &[u8], root: &Path) -> Vec<Finding> {
    let (mut findings, path) = (Vec::new(), &found.file.path);
    let read = read_one(found, bytes, Terms::newest()).report_to(&mut findings);
    let mut report = |rule, flaw: Flaw| {
        // The line could hold a secret.
        findings.push(Finding::from_flaw(
            rule,
            path,
            Flaw {
                at: flaw.at.unquoted(),
                ..flaw
            },
        ));
    };
    for flaw in read.flaws.values() {
        report(Rule::DefinitionUnreadable, flaw.clone());
    }
    for subject in &read.all {
        let cautions = subject.cautions.iter().map(|(_, flaw)| flaw.clone());
        let keys = subject
            .facts
            .iter()
            .filter_map(|(key, fact)| misspelt(found, key, fact.at));
        let rules = subject
            .facts
            .iter()
            .flat_map(|(key, fact)| idle_rules(found.claim.reader, key, fact));
        for flaw in cautions.chain(keys).chain(rules) {
            report(Rule::FieldIgnored, flaw);
        }
        for flaw in missing_scripts(subject, root) {
            report(Rule::ScriptMissing, flaw);
        }
    }
    findings.dedup();
    findings
}

/// Clients gain keys all the time, so an unknown one counts only if it is all but a known one.
fn misspelt(found: &Found, key: &Key, at: Spot) -> Option<Flaw> {
    let reader = found.claim.reader;
    let (written, known) = match (key.topic, found.claim.purpose) {
        (Topic::Hook, _) => (
            key.path.last()?.as_str(),
            reader.client.blocking_events.to_vec(),
        ),
        (Topic::Opaque, Purpose::Skill | Purpose::Command) => {
            first_unknown(&key.path, reader.lint.prompt_fields)?
        }
        (Topic::Opaque, Purpose::Settings | Purpose::Manifest) => {
            first_unknown(&key.path, reader.setting_fields)?
        }
        _ => return None,
    };
    let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let is_near = |name: &&&str| {
        strsim::osa_distance(&plain(name), &plain(written)) <= usize::from(name.len() > 3)
    };
    let meant = known
        .iter()
        .find(is_near)
        .filter(|_| !known.contains(&written))?;
    Some(Flaw::new(
        at,
        format!("`{written}` does nothing"),
        format!("did you mean `{meant}`?"),
    ))
}

/// The first key on the way down that its table lacks, and the keys that the table has.
fn first_unknown<'a>(path: &'a [String], table: &[Field]) -> Option<(&'a str, Vec<&'static str>)> {
    let (name, rest) = path.split_first()?;
    match table
        .iter()
        .find(|field| field.name == name)
        .map(|field| field.shape)
    {
        Some(Shape::Record(inner) | Shape::Open(inner)) => first_unknown(rest, inner),
        Some(_) => None,
        None => Some((name, table.iter().map(|field| field.name).collect())),
    }
}

fn idle_rules(reader: &Reader, key: &Key, fact: &Fact) -> Vec<Flaw> {
    let lists = fact.lists().filter(|_| key.topic == Topic::Rules);
    let read = reader.client.read_rule;
    let entries = lists
        .into_iter()
        .flat_map(Lists::iter)
        .filter(|(entry, _)| {
            // An allowance that does nothing is still read, since another version may honour it.
            read(&entry.rule, Action::Deny).is_empty()
                && read(&entry.rule, entry.list)
                    .iter()
                    .all(|pattern| !pattern.is_honoured)
        });
    let flaw = |at| {
        let help = "check the tool's spelling and letter case; a path goes with `Read` or `Edit`, and `:*` only at the end";
        Flaw::new(at, format!("{} ignores this rule", reader.client), help)
    };
    entries.map(|(_, at)| flaw(at)).collect()
}

fn missing_scripts(subject: &Subject, root: &Path) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for item in subject.items() {
        for runs in &item.runs {
            if let Runs::Program(path) | Runs::Script(path) = runs
                && !root.join(path).exists()
                && !path.contains("node_modules/")
            {
                let help = "correct the path, add the file, or take this out";
                flaws.push(Flaw::new(
                    item.at,
                    format!("this starts {path}, which does not exist"),
                    help,
                ));
            }
        }
    }
    flaws
}
