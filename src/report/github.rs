//! Findings as GitHub Actions annotations.

use super::Finding;
use super::escape::terminal;

pub(crate) fn annotation(finding: &Finding) -> String {
    let numbers = [("line", finding.line), ("col", finding.column)];
    let properties = (finding
        .path
        .iter()
        .map(|path| format!("file={}", property(path))))
    .chain(
        numbers
            .into_iter()
            .filter_map(|(name, number)| Some(format!("{name}={}", number?))),
    )
    .chain([format!("title={}", finding.rule)]);
    let label = finding
        .label
        .as_ref()
        .map(|label| format!(": {label}"))
        .unwrap_or_default();
    // GitHub shows ten annotations a step. The log has the rest, but only their messages.
    let place = finding
        .place()
        .map(|place| format!(" ({place})"))
        .unwrap_or_default();
    format!(
        "::{} {}::{}%0Ahelp: {}",
        finding.severity,
        properties.collect::<Vec<_>>().join(","),
        data(&format!("{}{label}{place}", finding.message)),
        data(&finding.help)
    )
}

pub(crate) fn failure(error: &crate::error::Error) -> String {
    let help = error
        .help()
        .map(|help| format!("%0Ahelp: {}", data(help)))
        .unwrap_or_default();
    format!(
        "::error title=agentguard could not check::{}{help}",
        data(&error.to_string())
    )
}

fn data(text: &str) -> String {
    terminal(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
