use std::path::PathBuf;

use super::console::Console;
use super::options::Trust;
use crate::check::not_guarded;
use crate::check::runtime::audit::{self, Outcome, Tally};
use crate::check::runtime::gate::Gate;
use crate::clients::claude_code::{self, transcript};
use crate::error::{Error, Result};
use crate::report::{Report, Rule};
use crate::source::Repo;

/// Report which models really answered, from Claude Code's transcripts
///
/// Each reply is held to the floor that was in force at its time. No text of a transcript is
/// printed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard audit ~/.claude/projects/my-project")]
pub(super) struct Audit {
    /// Transcripts, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    trust: Trust,
}

impl Audit {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let gate = Gate::open(&repo, &self.trust.anchors(&repo)?)?.ok_or_else(not_guarded)?;
        let (transcripts, orphans) = transcript::find(&self.paths)?;
        let mut audit = audit::Audit::new(gate.complete_rosters(), &claude_code::READER.client);
        orphans
            .iter()
            .for_each(|meta| audit.add_orphan(&repo.display_path(meta)));
        for (done, file) in transcripts.iter().enumerate() {
            console.progress(|| format!("read {done} of {} transcripts", transcripts.len()));
            audit.add_transcript(&repo.display_path(file), |visit| {
                transcript::read(file, visit)
            })?;
        }
        let tallies = audit.finish();
        let mut report = Report {
            findings: audit.findings,
            notes: audit.notes,
            ..Report::default()
        };
        let unverified = report
            .findings
            .iter()
            .find(|finding| finding.rule == Rule::AuditUnverified);
        let is_judged = |tally: &Tally| matches!(tally.outcome, Outcome::Ok | Outcome::BelowFloor);
        if (tallies.is_empty() || unverified.is_some()) && !tallies.iter().any(is_judged) {
            let reason = unverified.map_or("no reply was found".to_owned(), |finding| {
                format!(
                    "{}: {}",
                    finding.place().unwrap_or_default(),
                    finding.message
                )
            });
            return Err(Error::new(format!("nothing could be verified: {reason}"))
                .with_help("name this project's folder under ~/.claude/projects"));
        }
        gate.signed()
            .iter()
            .for_each(|signed| signed.roster.policy.apply_levels(&mut report.findings));
        report.findings.extend(gate.trust);
        report.sort();

        let row = |tally: &Tally| {
            vec![
                tally.role.clone(),
                tally.model.clone(),
                tally.replies.to_string(),
                crate::text::word_for(tally.outcome),
            ]
        };
        console.table(
            "",
            &[["ROLE", "MODEL", "REPLIES", "OUTCOME"]
                .map(str::to_owned)
                .to_vec()]
            .into_iter()
            .chain(tallies.iter().map(row))
            .collect::<Vec<_>>(),
        );
        console.answer("");
        console.end_with_verdict();
        report.checked.roles = tallies
            .iter()
            .filter(|tally| is_judged(tally))
            .map(|tally| &tally.role)
            .collect::<std::collections::BTreeSet<_>>()
            .len();
        report.detail("replies", tallies);
        Ok(report)
    }
}
