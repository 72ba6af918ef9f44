//! Keeps the files that are made from the code true to it. `AGENTGUARD_REGENERATE=1` rewrites them.

use std::path::Path;

use super::manual::all_commands;
use crate::report::{Json, Rule};
use crate::trust::{Policy, Roster};

fn assert_fresh(path: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if crate::environment::text("AGENTGUARD_REGENERATE").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    let found = std::fs::read_to_string(&path).unwrap_or_default().replace('\r', "");
    assert!(found == expected, "{} is stale: run `AGENTGUARD_REGENERATE=1 cargo test --lib generated`", path.display());
}

fn assert_schema(name: &str, schema: impl serde::Serialize) {
    assert_fresh(&format!("schemas/{name}.schema.json"), &(serde_json::to_string_pretty(&schema).unwrap() + "\n"));
}

#[test]
fn schemas_are_fresh() {
    let as_written = schemars::generate::SchemaSettings::default().for_serialize().into_generator();
    assert_schema("policy", schemars::schema_for!(Policy));
    assert_schema("signed-roster", schemars::schema_for!(Roster));
    for (harness, fields) in crate::lint::shapes::ALL {
        let mut schema = crate::lint::shapes::Shape::Record(fields).schema();
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        schema["title"] = format!("{harness} agent definition").into();
        assert_schema(&format!("{harness}-agent"), schema);
    }
    assert_schema("report", as_written.into_root_schema_for::<Json<'_>>());
}

#[test]
fn the_command_reference_is_fresh() {
    let mut reference = String::from("# Commands\n\nThis page is made from `--help`.\n");
    for mut command in all_commands() {
        let name = command.get_bin_name().unwrap_or("agentguard").to_owned();
        if name != "agentguard" {
            command = command.mut_args(|argument| {
                let is_common = argument.is_global_set() || argument.get_id() == "help";
                argument.hide(is_common)
            });
        }
        let about = command.get_long_about().or(command.get_about()).cloned().unwrap_or_default();
        let help = command.about(about).term_width(100).render_help().to_string();
        reference += &format!(
            "\n## {name}\n\n```text\n{}```\n",
            help.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>()
        );
    }
    assert_fresh("docs/commands.md", &reference);
}

#[test]
fn the_rule_reference_explains_each_rule_and_no_other() {
    let documented: Vec<&str> =
        include_str!("../../docs/rules.md").lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert_eq!(documented, Rule::ALL.iter().map(|rule| rule.id()).collect::<Vec<_>>());
    for rule in Rule::ALL {
        assert!(rule.explanation().contains("Fix: "), "{rule} names no fix");
        assert_eq!(
            rule.explanation().starts_with("Warning."),
            rule.default_severity() == crate::Severity::Warning,
            "{rule}"
        );
    }
}
