//! Gives findings the line that they point at.

use super::Finding;
use super::typing_slips::name_the_cause;
use crate::rules::{Family, Rule};
use crate::secrets::without_secrets;
use crate::text::Text;

/// Also names a slip in the file that is hard to see, where that may be the cause of a finding.
pub(crate) fn quote_from<'f>(bytes: &[u8], findings: impl IntoIterator<Item = &'f mut Finding>) {
    let Ok(text) = Text::decode(bytes) else {
        return;
    };
    for finding in findings {
        name_the_cause(finding, &text);
        // These lines hold the hash of the role table, which looks like a key.
        let is_of_the_queue = finding.rule.family() == Family::Packets
            || [Rule::HashStale, Rule::HashMissing].contains(&finding.rule);
        // A line with braces may hold a whole configuration, secrets included.
        let is_safe = |line: &&str| {
            line.len() <= 1000
                && (is_of_the_queue || (!line.contains('{') && without_secrets(line) == *line))
        };
        let line = finding
            .line
            .filter(|_| finding.width > 0)
            .and_then(|line| text.line(line));
        finding.quote = line
            .map(|line| line.text)
            .filter(is_safe)
            .map(str::to_owned);
    }
}
