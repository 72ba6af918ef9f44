//! The house style.

use super::body::Body;
use super::colour::{COLOURS, house_colour};
use super::document::{self, Document};
use super::linted::Linted;
use crate::facts::RoleId;
use crate::rules::Rule;
use crate::text::{Spot, joined};

const MAX_DESCRIPTION_CHARS: usize = 200;
/// Each section, and the starts of the words that a heading may use for it, with spaces between.
const SECTIONS: [(&str, &str); 4] = [
    (
        "Role",
        "role purpose responsibilit expertise identity mission overview persona",
    ),
    ("Activation", "activat when trigger usage invo"),
    (
        "Process",
        "process workflow approach step method procedure instruction",
    ),
    ("Output", "output deliverable result report response"),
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
        let at = document.spot_of("name");
        if !is_kebab {
            let message = "the name must match [a-z][a-z0-9-]*";
            let help = format!("write it like `{}`", heck::AsKebabCase(name));
            linted.report(Rule::HouseName, at, message, &help);
        } else if name != stem {
            let message = format!("the name {name} is not the file's, {stem}");
            let help = format!("rename the file to {name}.md");
            linted.report(Rule::HouseName, at, &message, &help);
        }
    }
    let description = document.string("description").unwrap_or_default();
    let length = description.trim().chars().count();
    let is_already_said = length == 0 && linted.has_error(Rule::FieldMissing);
    if !(1..=MAX_DESCRIPTION_CHARS).contains(&length) && !is_already_said {
        let message =
            format!("the description has {length} characters, not 1 to {MAX_DESCRIPTION_CHARS}");
        let help = "say when to use the agent, and move the rest into the body";
        let at = document.spot_of("description");
        linted.report(Rule::HouseDescription, at, &message, help);
    }
    if document.reader().lint.has_colours {
        check_colour(document, linted);
    }
    check_title(body, name.unwrap_or(stem), linted);
    check_sections(body, linted);
    if !body.is_mainly_english() {
        let message = "the body is not mainly English";
        let help = "translate it, or set this rule to `off`";
        linted.report(Rule::BodyNotEnglish, body.start, message, help);
    }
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
    let fitting = &linted.fitting_colours;
    let (rule, message) = match linted.colour.as_deref().and_then(house_colour) {
        _ if node.is_none() => (Rule::ColorMissing, "the agent has no `color`".to_owned()),
        None => {
            let all = joined(COLOURS.map(|(colour, ..)| colour));
            (
                Rule::ColorInvalid,
                format!("the colour must be one of {all}"),
            )
        }
        Some(colour) if fitting.is_empty() || fitting.contains(&colour) => return,
        Some(colour) => (
            Rule::ColorMismatch,
            format!("{colour} does not fit the agent's name and description"),
        ),
    };
    let (recommended, found) = (linted.recommended_colour(), linted.colour.clone());
    if rule != Rule::ColorMismatch
        && let Some(colour) = recommended
    {
        linted.additions.push(format!("color: {colour}"));
    }
    let at = node.map_or(Spot::START, |node| document.spot(node));
    let finding = linted.report(rule, at, &message, &help);
    finding.expected = recommended.map(str::to_owned);
    finding.found = found;
}

fn check_title(body: &Body<'_>, name: &str, linted: &mut Linted) {
    let role = RoleId::loosely(name);
    let mut title = "#".to_owned();
    for word in role.as_str().split('-') {
        let mut letters = word.chars();
        title.push(' ');
        title.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        title.extend(letters);
    }
    let Some((_, heading)) = body.headings.iter().find(|(level, _)| *level == 1) else {
        let (message, help) = ("the body has no H1", format!("add `{title}`"));
        linted.report(Rule::HeadingMissing, body.start, message, &help);
        linted.additions.push(title);
        return;
    };
    // "# Senior Code Reviewer" is like `codereviewer-agent`.
    let letters = |id: &RoleId| id.as_str().trim_end_matches("-agent").replace('-', "");
    if !letters(&RoleId::loosely(heading)).contains(&letters(&role)) {
        let message = format!("the H1 is unlike the name {name}");
        let help = format!("write `{title}`");
        linted.report(Rule::HeadingMismatch, heading.at, &message, &help);
    }
}

fn check_sections(body: &Body<'_>, linted: &mut Linted) {
    let mut missing = SECTIONS.to_vec();
    for (_, heading) in &body.headings {
        for word in heading.split(|c: char| !c.is_alphabetic()) {
            let word = word.to_lowercase();
            missing.retain(|(_, starts)| !starts.split(' ').any(|start| word.starts_with(start)));
        }
    }
    if !missing.is_empty() {
        let names = missing.iter().map(|(name, _)| name);
        let headings = Vec::from_iter(names.clone().map(|name| format!("## {name}")));
        let message = format!("the body lacks the usual sections {}", joined(names));
        let help = format!("add {}", joined(&headings));
        linted.report(Rule::SectionMissing, body.start, &message, &help);
        linted.additions.extend(headings);
    }
}
