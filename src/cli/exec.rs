use std::ffi::OsString;
use std::process::Command;

use super::console::{Console, to_stderr};
use super::options::Trust;
use crate::error::{Error, Result};
use crate::report::Report;
use crate::runtime::launch::before_launch;
use crate::source::Repo;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard exec -- claude\n  alias codex='agentguard exec -- codex'"
)]
pub(super) struct Exec {
    #[command(flatten)]
    trust: Trust,
    /// The client, and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

impl Exec {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let report = before_launch(&repo, &self.trust.anchors(&repo)?)?;
        let program = &self.words[0];
        if !report.ok() {
            return Ok(report.with_notes([format!("{} was not started", program.display())]));
        }
        // Standard output is the client's.
        for warning in report.findings.iter().filter(|_| !console.quiet) {
            to_stderr(&format!("{warning}\n"));
        }
        let cause = hand_over(Command::new(program).args(&self.words[1..]));
        Err(
            Error::new(format!("cannot start {}: {cause}", program.display()))
                .with_help("check its name, and that it is on PATH"),
        )
    }
}

/// It returns only if the command could not start.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Error {
    // The console sends Ctrl-C to the client too, which decides what it means.
    let _ = ctrlc::set_handler(|| {});
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(2)),
        Err(cause) => cause,
    }
}
