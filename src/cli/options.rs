//! Options that several commands share.

use clap::Args;

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::source::Repo;

#[derive(Args)]
pub(super) struct DryRun {
    /// Show what would be written, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl DryRun {
    pub fn lock(&self, repo: &Repo) -> Result<Option<Lock>> {
        (!self.dry_run).then(|| repo.lock()).transpose()
    }
}

#[derive(Args)]
pub(super) struct Trust {
    /// Require the chain to hold the roster with this digest
    #[arg(
        long = "trust",
        value_name = "DIGEST",
        env = "AGENTGUARD_TRUST",
        hide_env_values = true,
        value_delimiter = ','
    )]
    digests: Vec<String>,
}

impl Trust {
    /// CI services set a variable that has no value to the empty string.
    pub fn digests(&self) -> Result<Vec<Digest>> {
        let invalid = |reason| {
            Error::new(format!("invalid `--trust` or AGENTGUARD_TRUST: {reason}"))
                .with_help("`agentguard log` prints each roster's digest")
        };
        self.digests
            .iter()
            .filter(|digest| !digest.trim().is_empty())
            .map(|digest| digest.parse().map_err(invalid))
            .collect()
    }
}
