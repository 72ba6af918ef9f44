//! Fetches the lines that a report quotes.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::{File, Paths, Source};
use crate::report::text::SHOWN_PER_RULE;
use crate::report::{Finding, Partial, quote_from};
use crate::rules::Rule;

impl Source<'_> {
    /// Gives the findings that will be shown in full the line that they point at.
    pub fn quote_lines(&self, findings: &mut [Finding]) {
        let mut counts = HashMap::new();
        let mut by_path: BTreeMap<String, Vec<&mut Finding>> = BTreeMap::new();
        for finding in findings {
            let count = counts
                .entry(finding.rule)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if let Some(path) = finding.path.clone().filter(|_| {
                (finding.width > 0
                    || finding.change.is_some()
                    || finding.rule == Rule::DefinitionUnreadable
                    || finding.rule == Rule::PolicyUnsigned)
                    && *count <= SHOWN_PER_RULE
            }) {
                by_path.entry(path).or_default().push(finding);
            }
        }
        if by_path.is_empty() {
            return;
        }
        #[expect(
            clippy::disallowed_methods,
            reason = "a quote is a courtesy: the finding stands without one"
        )]
        let inside = self
            .find(&Paths::new(by_path.keys().map(String::as_str)))
            .map(Partial::despite_problems)
            .unwrap_or_default();
        for (path, findings) in by_path {
            let outside = Path::new(&path)
                .is_absolute()
                .then(|| File::on_disk(path.clone(), path.clone().into()));
            let file = inside
                .iter()
                .find(|file| file.path == path)
                .or(outside.as_ref());
            if let Some(bytes) = file.and_then(|file| self.read(file).ok()?) {
                quote_from(&bytes, findings);
            }
        }
    }
}
