mod html;
mod rows;
mod text;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use schemars::JsonSchema;
use serde::Serialize;

use super::console::{Console, Format};
use super::options::Org;
use crate::check::Anchors;
use crate::error::{Error, Result};
use crate::facts::Capability;
use crate::inventory::{Repository, State};
use crate::report::{self, Report, escape};
use crate::source::Repo;
use crate::text::counted;
use crate::trust::{OrgChoice, Organisation};

const BAR_WIDTH: usize = 24;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard inventory\n  agentguard inventory ~/src/*/ --format html > agents.html\n  agentguard inventory /srv/git/*.git --all-branches --format csv"
)]
pub(super) struct Inventory {
    /// The top of each repository [default: this one]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also list what any other branch has
    #[arg(long)]
    all_branches: bool,
    #[command(flatten)]
    org: Org,
}

/// What `inventory --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "agentguard inventory")]
pub(super) struct Json<'a> {
    #[serde(flatten)]
    report: report::Json<'a>,
    /// In the order in which they were named.
    repositories: &'a [Repository],
}

impl Inventory {
    pub fn run(self, console: &Console) -> Result<Report> {
        if matches!(console.format, Format::Sarif | Format::Github) {
            return Err(Error::new("an inventory has no findings for that format")
                .with_help("use text, json, markdown, csv or html"));
        }
        let choice = self.org.choice()?.or_from_environment()?;
        let org = choice
            .folder
            .is_some()
            .then(|| choice.open())
            .transpose()?
            .flatten();
        let take = |repo: &Repo| {
            Repository::take(
                repo,
                &anchors(repo, &choice, org.as_ref())?,
                self.all_branches,
            )
        };
        let repositories = if self.folders.is_empty() {
            let repo = Repo::from_environment()?;
            let top = repo
                .root()
                .map_or_else(|_| repo.common_dir(), Path::to_owned);
            vec![named(&top, Ok(take(&repo)?))]
        } else {
            in_parallel(console, &self.folders, |folder| {
                named(folder, open(folder).and_then(|repo| take(&repo)))
            })
        };
        let failed = repositories
            .iter()
            .filter(|repository| repository.error.is_some())
            .count();
        let error = (failed > 0).then(|| {
            Error::new(format!(
                "{failed} of {} could not be read",
                counted_repositories(repositories.len())
            ))
            .with_help(
                "the inventory says why; each DIR must be the top of a repository, as in `DIR/*/`",
            )
        });
        let report = Report::default();
        console.print_whole(&match console.format {
            Format::Json => {
                let report = report.json(error.as_ref());
                escape::json(&Json {
                    report,
                    repositories: &repositories,
                }) + "\n"
            }
            Format::Csv => rows::csv(&repositories),
            Format::Markdown => rows::markdown(&repositories),
            Format::Html => html::page(&repositories),
            _ => text::listing(&repositories, console.width()),
        });
        error.map_or(Ok(report), Err)
    }
}

/// `.` may be anywhere inside a repository. Any other folder that is not the top of one would be
/// listed as the repository around it.
fn open(folder: &Path) -> Result<Repo> {
    if folder == Path::new(".") {
        Repo::around(folder)
    } else {
        Repo::at(folder)
    }
}

/// An organisation that is named for all is read once. Otherwise each repository may name its own.
fn anchors(repo: &Repo, choice: &OrgChoice, shared: Option<&Organisation>) -> Result<Anchors> {
    let org = match shared {
        Some(org) => Some(org.clone()),
        None => choice.clone().or(OrgChoice::configured(repo)?).open()?,
    };
    Ok(Anchors {
        org,
        ..Anchors::default()
    })
}

fn named(folder: &Path, outcome: Result<Repository>) -> Repository {
    let failed = |error: Error| Repository {
        error: Some(error.to_string()),
        ..Repository::default()
    };
    Repository {
        path: folder.display().to_string(),
        ..outcome.unwrap_or_else(failed)
    }
}

/// In order. The workers are not those of the pool that reads files, since one of those that waits
/// for its own files would start on a further repository, with no bound on how deep.
fn in_parallel(
    console: &Console,
    folders: &[PathBuf],
    take: impl Fn(&Path) -> Repository + Sync,
) -> Vec<Repository> {
    let (next, (sender, finished)) = (AtomicUsize::new(0), mpsc::channel());
    let mut all = Vec::new();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for sender in vec![sender; cores.min(folders.len())] {
            let (next, take) = (&next, &take);
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(folder) = folders.get(index) else {
                        break;
                    };
                    let _ = sender.send((index, take(folder)));
                }
            });
        }
        for outcome in finished {
            all.push(outcome);
            console.progress(|| {
                let bar = "#".repeat(BAR_WIDTH * all.len() / folders.len());
                format!(
                    "[{bar:BAR_WIDTH$}] {} of {}",
                    all.len(),
                    counted_repositories(folders.len())
                )
            });
        }
    });
    all.sort_by_key(|(index, _)| *index);
    all.into_iter().map(|(_, repository)| repository).collect()
}

fn counted_repositories(count: usize) -> String {
    counted(count, "repository").replace("ys", "ies")
}

/// The figures at the top of each format that people read.
struct Summary {
    repositories: usize,
    guarded: usize,
    failed: usize,
    subjects: usize,
    breaches: usize,
    unread: usize,
    /// Riskiest first.
    by_capability: [(Capability, usize); 8],
}

impl Summary {
    fn count(all: &[Repository]) -> Self {
        let subjects = || all.iter().flat_map(|repository| &repository.subjects);
        let count = |capability| {
            (
                capability,
                subjects()
                    .filter(|entry| entry.capabilities.contains(&capability))
                    .count(),
            )
        };
        Self {
            repositories: all.len(),
            guarded: all.iter().filter(|repository| repository.guarded).count(),
            failed: all
                .iter()
                .filter(|repository| repository.error.is_some())
                .count(),
            subjects: subjects().count(),
            breaches: subjects()
                .filter(|entry| entry.state == State::Breach)
                .count(),
            unread: all.iter().map(|repository| repository.unread.len()).sum(),
            by_capability: Capability::RISKIEST_FIRST.map(count),
        }
    }

    fn headline(&self) -> String {
        let mut line = format!(
            "{} in {}; {} guarded",
            counted(self.subjects, "subject"),
            counted_repositories(self.repositories),
            self.guarded
        );
        if self.failed > 0 {
            line += &format!(", {} could not be read", self.failed);
        }
        if self.breaches > 0 {
            line += &format!("; {} in breach", counted(self.breaches, "subject"));
        }
        if self.unread > 0 {
            line += &format!("; {} not read", counted(self.unread, "file"));
        }
        line + "."
    }
}

/// Those that could not be read come first, since they could hold anything.
fn riskiest_first(all: &[Repository]) -> Vec<&Repository> {
    let mut sorted = Vec::from_iter(all);
    sorted.sort_by_key(|own| {
        std::cmp::Reverse((
            own.error.is_some(),
            own.subjects.first().map(|entry| entry.risk()),
        ))
    });
    sorted
}

/// What there is to say of a repository beside its subjects.
fn remarks(repository: &Repository) -> Vec<String> {
    let mut remarks = Vec::from_iter(
        repository
            .error
            .iter()
            .map(|error| format!("could not be read: {error}")),
    );
    if repository.errors > 0 {
        remarks.push(format!(
            "`agentguard verify` finds {}",
            counted(repository.errors, "error")
        ));
    }
    remarks.extend(
        repository
            .unread
            .iter()
            .map(|path| format!("not read: {path}")),
    );
    remarks.extend(repository.notes.iter().cloned());
    remarks
}
