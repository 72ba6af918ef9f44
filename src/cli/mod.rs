//! Arguments, prompts and output, with a file per command.

mod arrivals;
mod audit;
mod check_agents;
mod console;
mod diff;
mod exec;
mod explain;
mod gate;
mod hash;
mod hook;
mod init;
mod install;
mod inventory;
mod keygen;
mod log;
mod manual;
mod openclaw;
mod options;
mod red_team;
mod rehash;
mod request;
mod sign;
mod status;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use console::{Console, Format};

use crate::error::{Error, Result};
use crate::report::Report;

/// Blocks unsigned downgrades of AI agents' models and privileges
#[derive(Parser)]
#[command(
    name = "agentguard",
    version,
    max_term_width = 100,
    after_help = "\
Exit codes: 0 passed, 1 findings, 2 could not check.

Examples:
  agentguard inventory                   Every agent, and what it can do; needs no set-up
  agentguard log --history               Every commit that weakened one
  agentguard init --key ~/.ssh/guard     Sign today's roles and install the hooks
  agentguard verify                      Check the working tree"
)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    directory: Option<PathBuf>,
    /// How to print the result; markdown is for `diff` and `inventory`, csv and html for `inventory`
    #[arg(long, value_enum, default_value_t, global = true, display_order = 100)]
    format: Format,
    /// Print errors only
    #[arg(long, short, global = true, display_order = 100)]
    quiet: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Inventory(inventory::Inventory),
    Init(init::Init),
    Keygen(keygen::Keygen),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Verify(verify::Verify),
    VerifyQueue(verify::VerifyQueue),
    Hash(hash::Hash),
    Rehash(rehash::Rehash),
    Stamp(rehash::Stamp),
    Request(request::Request),
    Sign(sign::Sign),
    Status(status::Status),
    Diff(diff::Diff),
    Log(log::Log),
    Explain(explain::Explain),
    Exec(exec::Exec),
    Gate(gate::Gate),
    Audit(audit::Audit),
    CheckAgents(check_agents::CheckAgents),
    Openclaw(openclaw::Openclaw),
    RedTeam(Box<red_team::RedTeam>),
    #[command(subcommand)]
    Hook(hook::Hook),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    fn has_format(&self, format: Format) -> Result<()> {
        match (format, self) {
            (_, Self::Inventory(_)) | (Format::Markdown, Self::Diff(_)) => Ok(()),
            (Format::Markdown, _) => Err(Error::new(
                "only `diff` and `inventory` have `--format markdown`",
            )),
            (Format::Csv | Format::Html, _) => Err(Error::new(
                "only `inventory` has `--format csv` and `--format html`",
            )),
            _ => Ok(()),
        }
    }

    fn run(self, console: &Console) -> Result<Report> {
        match self {
            Self::Inventory(command) => command.run(console),
            Self::Init(command) => command.run(console),
            Self::Keygen(command) => command.run(console),
            Self::Install(command) => command.run(console),
            Self::Uninstall(command) => command.run(console),
            Self::Verify(command) => command.run(console, None),
            Self::VerifyQueue(command) => command.run(console),
            Self::Hash(command) => command.run(console),
            Self::Rehash(command) => command.run(console),
            Self::Stamp(command) => command.run(console),
            Self::Request(command) => command.run(console),
            Self::Sign(command) => command.run(console),
            Self::Status(command) => command.run(console),
            Self::Diff(command) => command.run(console),
            Self::Log(command) => command.run(console),
            Self::Explain(command) => command.run(console),
            Self::Exec(command) => command.run(console),
            Self::Gate(command) => command.run(console),
            Self::Audit(command) => command.run(console),
            Self::CheckAgents(command) => command.run(console),
            Self::Openclaw(command) => command.run(console),
            Self::RedTeam(command) => command.run(console),
            Self::Hook(command) => command.run(console),
            Self::Completions(command) => command.run(console, Cli::command()),
            Self::Man(command) => command.run(console, Cli::command()),
        }
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.format, cli.quiet);
    let outcome =
        cli.command
            .has_format(cli.format)
            .and_then(|()| match &cli.directory {
                Some(folder) => std::env::set_current_dir(folder)
                    .map_err(|cause| Error::io("enter", folder, cause)),
                None => Ok(()),
            });
    console.finish(outcome.and_then(|()| cli.command.run(&console)))
}

#[cfg(test)]
mod generated;
