use std::path::PathBuf;

use super::console::Console;
use super::options::DryRun;
use crate::error::Result;
use crate::plans::rehash::Stamping;
use crate::report::Report;
use crate::source::Repo;
use crate::tree::queue::outside_folders_to_write;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard rehash && git add -u")]
pub(super) struct Rehash {
    /// Queue folders outside the repository, beside those in `git config agentguard.queue`
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Record the hash, and leave every packet alone
    #[arg(long)]
    no_restamp: bool,
    #[command(flatten)]
    write: DryRun,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard stamp queue/incoming/DELEGATE-audit.yaml")]
pub(super) struct Stamp {
    /// The packets; every other byte of each is kept
    #[arg(value_name = "PACKET", required = true)]
    packets: Vec<PathBuf>,
    #[command(flatten)]
    write: DryRun,
}

impl Rehash {
    pub fn run(self, console: &Console) -> Result<Report> {
        stamping(console, &self.write, &self.folders, |stamping, outside| {
            stamping.rehash((!self.no_restamp).then_some(outside))
        })
    }
}

impl Stamp {
    pub fn run(self, console: &Console) -> Result<Report> {
        stamping(console, &self.write, &[], |stamping, outside| {
            stamping.stamp(&self.packets, outside)
        })
    }
}

fn stamping(
    console: &Console,
    write: &DryRun,
    folders: &[PathBuf],
    work: impl FnOnce(&mut Stamping<'_>, &[PathBuf]) -> Result<Report>,
) -> Result<Report> {
    let repo = Repo::from_environment()?;
    let mut notes = Vec::new();
    let outside = outside_folders_to_write(&repo, folders, &mut notes)?;
    let _lock = write.lock(&repo)?;
    let mut stamping = match Stamping::open(&repo)? {
        Ok(stamping) => stamping,
        Err(refusal) => return Ok(refusal.with_notes(["nothing was written".to_owned()])),
    };
    let mut report = work(&mut stamping, &outside)?.with_notes(notes);
    console.apply(&stamping.plan, write.dry_run, &mut report, |path| {
        repo.display_path(path)
    })?;
    if stamping.plan.is_empty() && report.ok() {
        console.say("already up to date");
    }
    report.detail("hash", stamping.hash());
    Ok(report)
}
