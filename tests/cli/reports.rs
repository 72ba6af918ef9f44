//! The whole report of every rule, as text and as JSON. `reports.toml` has a case for each rule, and
//! `snapshots/reports/` has what a user reads, below the input that caused it.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    /// What is signed and committed before any case, beside the role table and its packets.
    files: BTreeMap<String, String>,
    rules: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// A script that breaks the rule. `sign` in it approves and commits what the tree holds.
    sh: String,
    /// The arguments of the command that reports it, if that is not `verify`.
    run: Option<String>,
}

fn cases() -> Cases {
    toml_edit::de::from_str(&package_file("tests/cli/reports.toml")).unwrap()
}

/// Keys, times and folders differ from run to run, and so do the digests that depend on them.
fn without_what_varies(project: &Project, report: &str) -> String {
    let mut report = report.replace(&project.home().display().to_string(), "[home]");
    for (pattern, name) in [
        ("[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.-]+Z", "[time]"),
        ("[0-9a-f]{7,}", "[digest]"),
    ] {
        report = Regex::new(pattern)
            .unwrap()
            .replace_all(&report, name)
            .into_owned();
    }
    report
}

#[test]
fn every_rule_has_a_case() {
    let listed = Project::folder().run("explain").ok().stdout;
    let mut ids = Vec::from_iter(listed.lines().filter_map(|line| line.split(' ').next()));
    ids.sort_unstable();
    assert_eq!(Vec::from_iter(cases().rules.keys()), ids);
}

#[test]
fn every_rule_is_reported_as_its_snapshot_shows() {
    let cases = cases();
    let signed = Project::empty();
    for (path, text) in &cases.files {
        signed.write(path, text);
    }
    let signed = signed.with_roster();
    signed.branch("topic");
    let sign = "sign() { agentguard sign --key ~/alice --allow-weaker --reason agreed; git add -A; git commit -qm sign; }";

    for (rule, case) in &cases.rules {
        signed
            .sh(&format!("mkdir ../{rule}; cp -R . ../{rule}/work"))
            .ok();
        let project = signed.sibling(&format!("{rule}/work"));
        let project = project.with_env(
            "FIXTURES",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"),
        );
        project.sh(&format!("{sign}\n{}", case.sh)).ok();
        let command = case.run.as_deref().unwrap_or("verify");
        let text = project.run(command).says(&format!("[{rule}]"));
        let json = project.run(&format!("{command} --format json"));
        assert_eq!(text.code, json.code, "{rule}");
        let report = format!(
            "{}\n\n$ agentguard {command}\n{}exit {}\n\n{}",
            case.sh.trim(),
            text.text(),
            text.code,
            json.stdout
        );
        insta::with_settings!({
            snapshot_path => "snapshots/reports",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(rule.as_str(), without_what_varies(&project, &report));
        });
    }
}
