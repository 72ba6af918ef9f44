use std::path::PathBuf;

use super::console::Console;
use crate::error::Result;
use crate::report::Report;
use crate::source::{Repo, Source};
use crate::trust::Chain;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard hash")]
pub(super) struct Hash {
    /// The file to hash [default: the signed policy's roster, else AGENTS.md]
    file: Option<PathBuf>,
}

impl Hash {
    pub fn run(self, console: &Console) -> Result<Report> {
        let hash = crate::api::generate_agents_sha256(self.file.map_or_else(roster_path, Ok)?)?;
        console.answer(&hash);
        let mut report = Report::default();
        report.detail("hash", hash);
        Ok(report)
    }
}

fn roster_path() -> Result<PathBuf> {
    let usual = "AGENTS.md";
    let Ok(repo) = Repo::from_environment() else {
        return Ok(usual.into());
    };
    let source = Source::checkout(&repo)?;
    let chain = Chain::verified_part(&source)?;
    let path = chain
        .as_ref()
        .and_then(|chain| chain.newest().roster.policy.working_table.as_deref())
        .unwrap_or(usual);
    Ok(source
        .file(path)?
        .complete()?
        .and_then(|file| file.location().map(ToOwned::to_owned))
        .unwrap_or(repo.root()?.join(path)))
}
