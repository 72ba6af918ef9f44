//! The models, tools and skills that a definition names.

use std::path::Path;

use super::document::Document;
use super::linted::Linted;
use crate::facts::grants::{bare_name, is_run_together};
use crate::readers::Reader;
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Spot, nearest};
use crate::trust::Profile;

pub(super) fn check(document: &Document<'_>, profile: Profile, linted: &mut Linted) {
    let lint = &document.reader().lint;
    let skills = document
        .root
        .get("skills")
        .filter(|_| lint.has_skill.is_some());
    for entry in skills.map_or(&[][..], |skills| {
        if skills.is_list() {
            skills.items()
        } else {
            std::slice::from_ref(skills)
        }
    }) {
        let names = entry
            .text()
            .unwrap_or_default()
            .split([',', ' '])
            .filter(|name| !name.is_empty());
        linted
            .skills
            .extend(names.map(|name| document.text.located(name.to_owned(), entry.range.clone())));
    }
    let Some(definition) = &linted.definition else {
        return;
    };
    let mut report = |rule, at, message: String, help: String| {
        linted.findings.push(
            Finding::new(rule, message)
                .at(&definition.path, at)
                .help(help),
        )
    };
    for (_, caution) in &definition.cautions {
        report(
            Rule::FieldIgnored,
            caution.at,
            caution.message.clone(),
            caution.help.clone(),
        );
    }
    let models = definition.models();
    for model in [&models.primary]
        .into_iter()
        .chain(&models.fallbacks)
        .filter(|model| !model.is_catalogued())
    {
        match profile {
            // Only the repair of invalid YAML leaves a comment inside a value.
            _ if model.as_str().contains(" #") => {
                let message = "the header is not valid YAML, so the client takes this comment for part of the model's name";
                report(
                    Rule::FieldInvalid,
                    model.at,
                    message.to_owned(),
                    "move the comment to a line of its own".to_owned(),
                );
            }
            Profile::House if !model.as_str().is_empty() => {
                report(
                    Rule::HouseModel,
                    model.at,
                    format!("{} is not a catalogued model", model.value),
                    "use sonnet, opus or haiku, or leave `model` out".to_owned(),
                );
            }
            _ if model.is_unpinned() => {}
            _ => report(
                Rule::ModelUnknown,
                model.at,
                format!("{} is not a model that this release knows", model.value),
                "check its spelling".to_owned(),
            ),
        }
    }
    let (tools, known) = (definition.tools(), (lint.tools)());
    for (list, tool) in tools
        .allow
        .iter()
        .chain([&tools.deny])
        .flat_map(|list| list.iter().map(move |tool| (list, tool)))
    {
        let name = bare_name(tool);
        // These have a caution.
        if is_run_together(tool) || (document.reader().client.tool_names.mend)(tool).is_some() {
            continue;
        }
        if name.is_empty()
            || tool.matches('(').count() != tool.matches(')').count()
            || name.contains(['[', ']', '"', '\''])
        {
            report(
                Rule::FieldInvalid,
                place_of(document, tool, list.at),
                format!("`{tool}` is not a well-formed tool"),
                "write `Tool` or `Tool(pattern)`".to_owned(),
            );
        } else if !(known.is_empty()
            || known.contains(&name)
            || (lint.is_tool)(name)
            || name.starts_with("mcp_")
            || name.contains('*'))
        {
            let help = nearest(name, known.iter().copied()).map_or_else(
                || "check its spelling".to_owned(),
                |near| format!("did you mean `{near}`?"),
            );
            report(
                Rule::ToolUnknown,
                place_of(document, name, list.at),
                format!("{name} is not a tool that this release knows"),
                help,
            );
        }
    }
    let is_implied = |tool: &&String| {
        lint.implied_tools.is_some_and(|(key, implied)| {
            document.root.get(key).is_some() && implied.contains(&tool.as_str())
        })
    };
    for tool in tools
        .allow
        .iter()
        .flat_map(|allowed| allowed.intersection(&tools.deny))
        .filter(|tool| !is_implied(tool))
    {
        report(
            Rule::ToolConflict,
            place_of(document, tool, tools.deny.at),
            format!("{tool} is both allowed and denied, and the denial wins"),
            "take it out of one list".to_owned(),
        );
    }
}

/// Where this tool is written, in the list that starts at `list`.
fn place_of(document: &Document<'_>, tool: &str, list: Spot) -> Spot {
    let (text, source) = (document.text, document.text.as_str());
    let start = text.line(list.line).map_or(0, |line| line.start);
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut places = source[start..]
        .match_indices(tool)
        .map(|(at, _)| start + at..start + at + tool.len());
    places
        .find(|place| {
            !source[..place.start].ends_with(is_in_name)
                && !source[place.end..].starts_with(is_in_name)
        })
        .map_or(list, |place| text.spot(place))
}

impl Linted {
    /// `location` is where the definition is.
    pub fn check_skills(&mut self, reader: &Reader, location: &Path) {
        let Some(has_skill) = reader.lint.has_skill else {
            return;
        };
        for skill in self
            .skills
            .iter()
            .filter(|skill| !has_skill(location, skill))
        {
            let finding = Finding::new(
                Rule::SkillMissing,
                format!("the preloaded skill {} does not exist here", skill.value),
            )
            .at(&self.path, skill.at);
            self.findings.push(finding.help(format!(
                "add .claude/skills/{}/SKILL.md, or take it out of `skills`",
                skill.value
            )));
        }
    }
}
