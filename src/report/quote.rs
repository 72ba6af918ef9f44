//! Gives findings the line that they point at.

use super::Finding;
use crate::rules::Family;
use crate::text::Text;

pub(crate) fn quote_from<'f>(bytes: &[u8], findings: impl IntoIterator<Item = &'f mut Finding>) {
    let Ok(text) = Text::decode(bytes) else {
        return;
    };
    for finding in findings.into_iter().filter(|finding| finding.width > 0) {
        // A line with braces may hold a whole configuration, secrets included.
        let is_safe = |line: &&str| {
            line.len() <= 1000 && (finding.rule.family() == Family::Packets || !line.contains('{'))
        };
        finding.quote = finding
            .line
            .and_then(|line| text.line(line))
            .map(|line| line.text)
            .filter(is_safe)
            .map(str::to_owned);
    }
}
