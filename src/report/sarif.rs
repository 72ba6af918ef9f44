//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::escape::terminal;
use super::{Finding, Report, Rule};

pub(crate) fn log(report: &Report, error: Option<&crate::Error>) -> Value {
    let used: BTreeSet<Rule> = report.findings.iter().map(|finding| finding.rule).collect();
    let rules = used.iter().map(|rule| {
        json!({
            "id": rule.id(),
            "shortDescription": { "text": rule.summary() },
            "help": { "text": rule.explanation(), "markdown": rule.explanation() },
            "defaultConfiguration": { "level": rule.default_severity() },
        })
    });
    let results = report.findings.iter().map(|finding| {
        let label = finding
            .label
            .as_ref()
            .map(|label| format!(": {label}"))
            .unwrap_or_default();
        json!({
            "ruleId": finding.rule.id(),
            "level": finding.severity,
            "message": message(&format!("{}{label}. Fix: {}", finding.message, finding.help)),
            "locations": location(finding).into_iter().collect::<Vec<_>>(),
        })
    });
    let failures = error
        .iter()
        .map(|error| json!({ "level": "error", "message": message(&error.to_string()) }));
    let driver = json!({ "name": "agentguard", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "columnKind": "unicodeCodePoints",
            "invocations": [{ "executionSuccessful": error.is_none(), "toolExecutionNotifications": failures.collect::<Vec<_>>() }],
            "results": results.collect::<Vec<_>>(),
        }],
    })
}

/// In a SARIF message, square brackets make links.
fn message(text: &str) -> Value {
    json!({ "text": terminal(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") })
}

fn location(finding: &Finding) -> Option<Value> {
    let path = finding.path.as_deref()?;
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", path.bytes().map(encode).collect::<String>());
    let (line, column) = (finding.line.unwrap_or(1), finding.column.unwrap_or(1));
    let region =
        json!({ "startLine": line, "startColumn": column, "endColumn": column + finding.width });
    Some(json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } }))
}
