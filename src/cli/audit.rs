use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::console::Console;
use super::options::Trust;
use crate::adapters::transcript::{self, Files};
use crate::check::not_guarded;
use crate::clients::ADAPTERS;
use crate::error::{Error, Result};
use crate::report::Report;
use crate::rules::Rule;
use crate::runtime::audit::{self, Outcome, Tally};
use crate::runtime::gate::Gate;
use crate::source::Repo;
use crate::text::{counted, word_for};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard audit ~/.claude/projects/my-project\n  agentguard audit ~/.codex/sessions ~/.copilot/session-state"
)]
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
        let gate = Gate::open_with_its_past(&repo, &self.trust.anchors(&repo)?)?
            .ok_or_else(not_guarded)?;
        let eras = gate.eras();
        let mut audit = audit::Audit::new(&eras);
        read_all(console, &repo, transcript::find(&self.paths)?, &mut audit)?;
        let tallies = audit.finish();
        let mut report = Report::with_findings(audit.findings).with_notes(audit.notes);
        let mut findings = report.findings.iter();
        let unverified = findings.find(|finding| finding.rule == Rule::AuditUnverified);
        let is_judged = |tally: &Tally| matches!(tally.outcome, Outcome::Ok | Outcome::BelowFloor);
        if (tallies.is_empty() || unverified.is_some()) && !tallies.iter().any(is_judged) {
            let reason = unverified.map_or("no reply was found".to_owned(), |finding| {
                let place = finding.place().unwrap_or_default();
                format!("{place}: {}", finding.message)
            });
            return Err(Error::new(format!("nothing could be verified: {reason}"))
                .with_help("name a client's folder of transcripts, such as this project's under ~/.claude/projects"));
        }
        if let Some(signed) = gate.signed() {
            signed.roster.policy.grading().apply(&mut report.findings);
        }
        report.findings.extend(gate.trust);
        report.sort();

        let header = ["ROLE", "MODEL", "REPLIES", "OUTCOME", "CLIENT", "MODEL IS"];
        let mut rows = vec![header.map(str::to_owned).to_vec()];
        for tally in &tallies {
            rows.push(vec![
                tally.role.clone(),
                tally.model.clone(),
                tally.replies.to_string(),
                word_for(tally.outcome),
                tally.harness.to_owned(),
                word_for(tally.model_is),
            ]);
        }
        console.table("", &rows);
        console.answer("");
        console.end_with_verdict();
        let judged = tallies.iter().filter(|tally| is_judged(tally));
        report.checked.roles = BTreeSet::from_iter(judged.map(|tally| &tally.role)).len();
        report.detail("replies", tallies);
        Ok(report)
    }
}

fn read_all(
    console: &Console,
    repo: &Repo,
    files: Files,
    audit: &mut audit::Audit<'_>,
) -> Result<()> {
    for meta in &files.orphans {
        audit.add_orphan(&repo.display_path(meta));
    }
    // Some clients keep the sessions of all projects together. One whose folder is not on this
    // machine may well be ours.
    let is_elsewhere = |folder: &Path| {
        folder.is_dir()
            && Repo::around(folder).is_ok_and(|other| other.common_dir() != repo.common_dir())
    };
    let (mut waiting, mut done) = (VecDeque::from(files.transcripts), HashSet::new());
    while let Some(file) = waiting.pop_front() {
        let (read, left) = (done.len(), waiting.len());
        console.progress(|| format!("read {read} transcripts, with {left} to go"));
        if !done.insert(file.clone()) {
            continue;
        }
        let (shown, is_named) = (repo.display_path(&file), files.named.contains(&file));
        match transcript::owner(&file, &ADAPTERS)? {
            // Clients keep other documents beside their transcripts.
            None if !is_named && file.extension().is_some_and(|ending| ending == "json") => {}
            Some(adapter) => {
                let is_skipped = |folder: &Path| !is_named && is_elsewhere(folder);
                waiting.extend(audit.add_transcript(adapter, (&file, &shown), is_skipped)?);
            }
            None => audit.add_unknown(&shown),
        }
    }
    if audit.elsewhere > 0 {
        let sessions = counted(audit.elsewhere, "session");
        audit.notes.push(format!("{sessions} ran in another repository, and did not count; name a file to have it read all the same"));
    }
    Ok(())
}
