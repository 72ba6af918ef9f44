//! The hooks that run after a checkout or a merge. They only tell, so they never fail.

use super::console::{Console, Format};
use super::options::Trust;
use crate::check::{Arrival, arrivals};
use crate::environment;
use crate::error::Result;
use crate::report::Report;
use crate::source::{Repo, Tags};
use crate::text::joined;

const MAX_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(super) struct After {
    /// What git passes to the hook
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    trust: Trust,
}

impl After {
    pub fn checkout(mut self, console: &Console) -> Report {
        if self.arguments.is_empty() {
            // pre-commit and prek pass them so.
            let names = [
                "PRE_COMMIT_FROM_REF",
                "PRE_COMMIT_TO_REF",
                "PRE_COMMIT_CHECKOUT_TYPE",
            ];
            self.arguments
                .extend(names.into_iter().filter_map(environment::text));
        }
        match &self.arguments[..] {
            // A new branch at the same commit changes no file.
            [old, new, is_branch] if old == new && is_branch == "1" => Report::default(),
            others => self.tell(console, others.first().map(String::as_str), "checkout"),
        }
    }

    pub fn merge(self, console: &Console) -> Report {
        self.tell(console, Some("ORIG_HEAD"), "merge")
    }

    fn tell(&self, console: &Console, before: Option<&str>, event: &str) -> Report {
        let found = match self.find(before) {
            Ok(found) => found,
            Err(error) => {
                let note = format!("agentguard could not check what this {event} brought: {error}");
                return Report::default().with_notes([note]);
            }
        };
        if console.format != Format::Text {
            let clients = Vec::from_iter(found.iter().map(|arrival| arrival.clients.clone()));
            let mut report = Report::with_findings(
                found
                    .into_iter()
                    .map(|arrival| arrival.finding.only_told())
                    .collect(),
            );
            report.detail("harnesses", clients);
            return report;
        }
        if !found.is_empty() {
            console.answer(format!(
                "agentguard: this {event} brought power that no key holder has approved."
            ));
            found
                .iter()
                .take(MAX_SHOWN)
                .for_each(|arrival| describe(console, arrival));
            if found.len() > MAX_SHOWN {
                console.answer(format!("  … and {} more", found.len() - MAX_SHOWN));
            }
            console.answer(
                "Read it before you start a client here. `agentguard verify` has the details.",
            );
        }
        Report::default()
    }

    fn find(&self, before: Option<&str>) -> Result<Vec<Arrival>> {
        let repo = Repo::from_environment()?;
        let before = before
            .map(|name| repo.resolve(name, Tags::OnlyByFullName))
            .transpose()?;
        arrivals(&repo, &self.trust.anchors(&repo)?, before.flatten())
    }
}

fn describe(console: &Console, Arrival { finding, clients }: &Arrival) {
    console.answer(format!(
        "  warning[{}]: {:.600}",
        finding.rule, finding.message
    ));
    let clients = if clients.is_empty() {
        "an agent's client".to_owned()
    } else {
        joined(clients)
    };
    console.answer(format!(
        "    {clients} would load it, from {}",
        finding.place().unwrap_or_default()
    ));
}
