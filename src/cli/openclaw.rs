use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, Format, cancelled, complain};
use super::options::DryRun;
use crate::error::{Error, Result};
use crate::openclaw::settings::{Layer, Settings};
use crate::openclaw::sources::Sources;
use crate::openclaw::sync::{Item, Step, Sync};
use crate::openclaw::watch::watch;
use crate::report::{Finding, Report, escape};
use crate::text::{counted, joined, word_for};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard openclaw sync --dir ~/agents-repo\n  agentguard openclaw sync --check    For CI: exit 1 on drift"
)]
pub(super) struct Openclaw {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    flags: Layer,
    /// A YAML file of these settings [default: agentguard.yaml beside the configuration]
    #[arg(long, value_name = "FILE", global = true)]
    settings: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the agents, and what a sync would do with each
    List,
    /// Make the configuration and the prompts match the agent files
    Sync {
        /// Write nothing, and exit 1 if anything differs
        #[arg(long)]
        check: bool,
        /// Treat every agent as changed
        #[arg(long, conflicts_with = "check")]
        force: bool,
        #[command(flatten)]
        write: DryRun,
    },
    /// Check agent files, and write nothing
    Validate {
        /// A file or folder [default: the configured folders]
        path: Option<PathBuf>,
    },
    /// Print the JSON that one agent file becomes
    Preview {
        /// The agent's file
        path: PathBuf,
    },
    /// Remove every cn_ agent and its bindings; workspaces stay
    Purge {
        /// Do not ask; needed without a terminal
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        write: DryRun,
    },
    /// Sync now, and again after each change, until interrupted
    Watch,
}

impl Openclaw {
    pub fn run(self, console: &Console) -> Result<Report> {
        let settings = Settings::resolve(self.flags, self.settings.as_deref())?;
        let plan = |force| Sync::plan(&settings, force);
        match self.action {
            Action::Sync { .. } | Action::Watch if settings.is_switched_off => {
                let note =
                    "nothing was done: `plugins.canonical-agents` says `enabled: false`; pass `--dir` to sync anyway"
                        .to_owned();
                Ok(Report {
                    notes: settings.notes.iter().cloned().chain([note]).collect(),
                    ..Report::default()
                })
            }
            Action::List => Ok(list(console, plan(false)?)),
            Action::Sync { check: true, .. } => {
                let mut sync = plan(false)?;
                sync.findings.extend(sync.drift());
                console.end_with_verdict();
                Ok(report_of(sync))
            }
            Action::Sync { force, write, .. } if write.dry_run => {
                Ok(tell(console, plan(force)?, "would "))
            }
            Action::Sync { force, .. } => {
                let sync = Sync::run(&settings, || plan(force))?;
                Ok(tell(console, sync, ""))
            }
            Action::Validate { path } => {
                let folders = match path {
                    Some(path) => vec![existing(&path)?],
                    None => settings.folders.clone(),
                };
                console.end_with_verdict();
                Ok(validated(&Sources::read(&folders, &settings)?))
            }
            Action::Preview { path } => {
                preview(console, &Sources::read(&[existing(&path)?], &settings)?)
            }
            Action::Purge { write, .. } if write.dry_run => {
                Ok(tell(console, Sync::purge(&settings)?, "would "))
            }
            Action::Purge { yes, .. } => {
                let items = Sync::purge(&settings)?.items;
                if !yes && !items.is_empty() {
                    confirm_removal(console, &items)?;
                }
                let sync = Sync::run(&settings, || Sync::purge(&settings))?;
                Ok(tell(console, sync, ""))
            }
            Action::Watch => keep_in_sync(console, &settings),
        }
    }
}

fn confirm_removal(console: &Console, items: &[Item]) -> Result<()> {
    if !console.can_ask() {
        return Err(cancelled().with_help("without a terminal, pass `--yes`"));
    }
    let ids = joined(items.iter().map(|item| &item.id));
    if !console.confirm(&format!("Remove {ids}?"))? {
        return Err(cancelled());
    }
    Ok(())
}

fn existing(path: &Path) -> Result<PathBuf> {
    path.canonicalize()
        .map_err(|cause| Error::io("read", path, cause))
}

fn report_of(sync: Sync<'_>) -> Report {
    let definitions = sync.count(|step| step != Step::Kept);
    let mut report = Report::with_findings(sync.findings).with_notes(sync.notes);
    report.checked.definitions = definitions;
    report.detail("agents", sync.items);
    report.sort();
    report
}

/// Prints a line for each agent that changes or is held back, and then the totals. `mood` is
/// "would " in a dry run, which gives "would add cn_reviewer".
fn tell(console: &Console, sync: Sync<'_>, mood: &str) -> Report {
    for item in &sync.items {
        if matches!(item.step, Step::Unchanged | Step::Disabled) {
            continue;
        }
        let mood = if item.step.is_change() { mood } else { "" };
        let mut line = format!("{mood}{} {}", word_for(item.step), item.id);
        if let Some(source) = &item.source {
            line += &format!(" ({source})");
        }
        console.say(line);
    }
    let changes = counted(sync.count(Step::is_change), "change");
    let unchanged = sync.count(|step| step == Step::Unchanged);
    console.say(format!("{changes}, {unchanged} unchanged"));
    report_of(sync)
}

fn list(console: &Console, mut sync: Sync<'_>) -> Report {
    let mut rows = vec![["ID", "MODEL", "SYNC", "FILE"].map(str::to_owned).to_vec()];
    for item in &sync.items {
        rows.push(vec![
            item.id.clone(),
            item.model.clone().unwrap_or_else(|| "-".into()),
            word_for(item.step),
            item.source.clone().unwrap_or_default(),
        ]);
    }
    console.table("", &rows);
    let errors = sync.findings.drain(..).filter(Finding::is_error).count();
    if errors > 0 {
        let errors = counted(errors, "error");
        let note = format!("`agentguard openclaw validate` shows {errors}");
        sync.notes.push(note);
    }
    report_of(sync)
}

fn validated(sources: &Sources) -> Report {
    let mut report = Report::with_findings(sources.all_findings());
    let definitions = sources.files.iter().filter(|file| file.is_definition());
    report.checked.definitions = definitions.count();
    if !report.checked.any() {
        report.notes.push("no agent files were found".to_owned());
    }
    report.sort();
    report
}

fn preview(console: &Console, sources: &Sources) -> Result<Report> {
    let mut report = validated(sources);
    let agent = match &sources.files[..] {
        _ if !report.ok() => return Ok(report),
        [file] => file.agent.as_ref(),
        _ => None,
    };
    let agent = agent.ok_or_else(|| {
        Error::new("that is not one agent's file")
            .with_help("name a Markdown file that has a header")
    })?;
    let entries = json!({ &agent.id: agent.entry.fields });
    let shown = json!({ "agents": { "entries": entries }, "bindings": agent.entry.bindings });
    if console.format == Format::Text {
        // Only the JSON goes to standard output, so that it can be piped.
        console.print(&(escape::printed_json(&shown) + "\n"));
        return Ok(Report::default());
    }
    report.detail("preview", shown);
    Ok(report)
}

fn keep_in_sync(console: &Console, settings: &Settings) -> Result<Report> {
    let folders = joined(settings.folders.iter().map(|folder| folder.display()));
    console.say(format!("watching {folders}"));
    for note in &settings.notes {
        console.say(format!("note: {note}"));
    }
    // What the last sync found or failed on, so that a lasting fault is printed only once.
    let mut told: Result<Vec<Finding>, String> = Ok(Vec::new());
    watch(settings, || {
        let outcome = Sync::run(settings, || Sync::plan(settings, false));
        let state = match &outcome {
            Ok(sync) => Ok(sync.findings.clone()),
            Err(error) => Err(error.to_string()),
        };
        match outcome {
            Ok(sync) if state != told || sync.count(Step::is_change) > 0 => {
                console.findings(&tell(console, sync, "").findings)
            }
            Err(error) if state != told => complain(&error),
            _ => {}
        }
        told = state;
    })?;
    console.say("stopped");
    Ok(Report::default())
}
