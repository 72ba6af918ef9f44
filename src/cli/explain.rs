use serde_json::json;

use super::console::Console;
use crate::error::{Error, Result};
use crate::report::Report;
use crate::rules::Rule;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard explain model-downgrade")]
pub(super) struct Explain {
    /// A rule id, as in `error[model-downgrade]`
    rule: Option<String>,
}

impl Explain {
    pub fn run(self, console: &Console) -> Result<Report> {
        let rules = self
            .rule
            .as_ref()
            .map_or_else(
                || Ok(Rule::ALL.to_vec()),
                |id| id.parse().map(|rule| vec![rule]),
            )
            .map_err(Error::new)?;
        let rows: Vec<_> = rules
            .iter()
            .map(|rule| {
                vec![
                    rule.to_string(),
                    rule.default_severity().to_string(),
                    rule.summary().to_owned(),
                ]
            })
            .collect();
        console.table("", &rows);
        if let [rule] = rules[..] {
            [""].into_iter()
                .chain(rule.explanation().lines())
                .for_each(|line| console.answer(line));
        }
        let entry = |rule: &Rule| {
            json!({
                "id": rule,
                "severity": rule.default_severity(),
                "summary": rule.summary(),
                "explanation": rule.explanation(),
            })
        };
        let mut report = Report::default();
        report.detail("rules", rules.iter().map(entry).collect::<Vec<_>>());
        Ok(report)
    }
}
