//! The house style.

use super::body::Body;
use super::colour::{COLOURS, house_colour};
use super::document::{self, Document};
use super::linted::Linted;
use crate::facts::RoleId;
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::joined;

const MAX_DESCRIPTION_CHARS: usize = 200;
/// Each section, and the starts of the words that a heading may use for it.
const SECTIONS: [(&str, &[&str]); 4] = [
    (
        "Role",
        &[
            "role",
            "purpose",
            "responsibilit",
            "expertise",
            "identity",
            "mission",
            "overview",
            "persona",
        ],
    ),
    (
        "Activation",
        &["activat", "when", "trigger", "usage", "invo"],
    ),
    (
        "Process",
        &[
            "process",
            "workflow",
            "approach",
            "step",
            "method",
            "procedure",
            "instruction",
        ],
    ),
    (
        "Output",
        &["output", "deliverable", "result", "report", "response"],
    ),
];

pub(super) fn check(document: &Document<'_>, body: &Body<'_>, linted: &mut Linted) {
    let stem = document::stem(document.found);
    let name = document
        .string("name")
        .filter(|_| !document.reader().lint.name_is_a_title);
    if let Some(name) = name {
        let is_kebab = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name
                .chars()
                .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
        let mut complain = |message: String, help: String| {
            linted.findings.push(document.finding(
                Rule::HouseName,
                document.root.get("name"),
                message,
                help,
            ))
        };
        if !is_kebab {
            complain(
                "the name must match [a-z][a-z0-9-]*".to_owned(),
                format!("write it like `{}`", heck::AsKebabCase(name)),
            );
        } else if name != stem {
            complain(
                format!("the name {name} is not the file's, {stem}"),
                format!("rename the file to {name}.md"),
            );
        }
    }
    let length = document
        .string("description")
        .map_or(0, |description| description.trim().chars().count());
    let is_already_said = length == 0
        && linted
            .findings
            .iter()
            .any(|finding| finding.rule == Rule::FieldMissing && finding.is_error());
    if !(1..=MAX_DESCRIPTION_CHARS).contains(&length) && !is_already_said {
        let message =
            format!("the description has {length} characters, not 1 to {MAX_DESCRIPTION_CHARS}");
        linted.findings.push(document.finding(
            Rule::HouseDescription,
            document.root.get("description"),
            message,
            "say when to use the agent, and move the rest into the body",
        ));
    }
    if document.reader().lint.has_colours {
        check_colour(document, linted);
    }
    check_body(body, name.unwrap_or(stem), linted);
}

fn check_colour(document: &Document<'_>, linted: &mut Linted) {
    let node = document.root.get("color").filter(|value| !value.is_null());
    let help = match linted.fitting_colours[..] {
        [] => format!(
            "choose one of {}",
            joined(COLOURS.map(|(colour, purpose, _)| format!("{colour} ({purpose})")))
        ),
        [only] => format!("write `color: {only}`"),
        ref several => format!("choose one of {}", joined(several)),
    };
    let (rule, message) = match linted.colour.as_deref().and_then(house_colour) {
        _ if node.is_none() => (Rule::ColorMissing, "the agent has no `color`".to_owned()),
        None => (
            Rule::ColorInvalid,
            format!(
                "the colour must be one of {}",
                joined(COLOURS.map(|(colour, ..)| colour))
            ),
        ),
        Some(colour)
            if linted.fitting_colours.is_empty() || linted.fitting_colours.contains(&colour) =>
        {
            return;
        }
        Some(colour) => (
            Rule::ColorMismatch,
            format!("{colour} does not fit the agent's name and description"),
        ),
    };
    linted.additions.extend(
        linted
            .recommended_colour()
            .filter(|_| rule != Rule::ColorMismatch)
            .map(|colour| format!("color: {colour}")),
    );
    let finding = document.finding(rule, node, message, help);
    linted.findings.push(Finding {
        expected: linted.recommended_colour().map(str::to_owned),
        found: linted.colour.clone(),
        ..finding
    });
}

fn check_body(body: &Body<'_>, name: &str, linted: &mut Linted) {
    let mut report = |rule, at, message: String, help: String| {
        linted
            .findings
            .push(Finding::new(rule, message).at(&linted.path, at).help(help))
    };
    let role = RoleId::loosely(name);
    let capitalised = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let title = format!(
        "# {}",
        role.as_str()
            .split('-')
            .map(capitalised)
            .collect::<Vec<_>>()
            .join(" ")
    );
    match body.headings.iter().find(|(level, _)| *level == 1) {
        None => {
            report(
                Rule::HeadingMissing,
                body.start,
                "the body has no H1".to_owned(),
                format!("add `{title}`"),
            );
            linted.additions.push(title);
        }
        Some((_, heading)) => {
            let [heading_letters, name_letters] = [&RoleId::loosely(heading), &role]
                .map(|id| id.as_str().trim_end_matches("-agent").replace('-', ""));
            if !heading_letters.contains(&name_letters) {
                report(
                    Rule::HeadingMismatch,
                    heading.at,
                    format!("the H1 is unlike the name {name}"),
                    format!("write `{title}`"),
                );
            }
        }
    }
    let words: Vec<String> = body
        .headings
        .iter()
        .flat_map(|(_, heading)| {
            heading
                .split(|c: char| !c.is_alphabetic())
                .map(str::to_lowercase)
        })
        .collect();
    let lacks = |starts: &[&str]| {
        !words
            .iter()
            .any(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    let missing: Vec<String> = SECTIONS
        .iter()
        .filter(|(_, starts)| lacks(starts))
        .map(|(section, _)| format!("## {section}"))
        .collect();
    if !missing.is_empty() {
        report(
            Rule::SectionMissing,
            body.start,
            format!(
                "the body lacks the usual sections {}",
                joined(&missing).replace("## ", "")
            ),
            format!("add {}", joined(&missing)),
        );
        linted.additions.extend(missing);
    }
    if !body.is_mainly_english() {
        report(
            Rule::BodyNotEnglish,
            body.start,
            "the body is not mainly English".to_owned(),
            "translate it, or set this rule to `off`".to_owned(),
        );
    }
}
