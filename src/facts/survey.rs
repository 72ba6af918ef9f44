//! Works out what there is to guard in a repository that has no policy yet.

use std::collections::BTreeSet;

use super::queue::SETTLED_FOLDERS;
use crate::error::Result;
use crate::harness::{Agents, Claim, Found, Harness, Search};
use crate::roster::{Layout, Table};
use crate::source::{Except, File, Globs, Source, fold};
use crate::trust::{Policy, Queues};

const USUAL_QUEUES: [&str; 4] = ["queue", "artifacts/queue", "artifacts/delegates", ".agentic-engineers/queue"];
/// Where a table, queue or agent is more likely a sample than the team's own.
const SAMPLES: &str = "**/{node_modules,vendor,test,tests,fixtures,testdata,example,examples,templates}/**";

pub(crate) struct Survey {
    /// With no signers yet.
    pub policy: Policy,
    /// Globs for folders of agents that no harness reads where they are.
    pub other_layouts: BTreeSet<String>,
}

pub(crate) fn survey(source: &Source<'_>) -> Result<Survey> {
    let wanted = Globs::new([
        "**/AGENTS.md",
        "**/SPEC.md",
        "**/queue/**",
        "artifacts/delegates",
        "**/{agents,subagents}/**/*.md",
        "categories/*/*.md",
    ])?;
    let files = shallowest_first(source, &wanted)?;
    let mut policy = Policy::default();
    (policy.spec, policy.tables.spec) = first_table(source, &files, "SPEC.md")?;
    (policy.roster, policy.tables.roster) = first_table(source, &files, "AGENTS.md")?;
    if policy.roster.is_some() {
        policy.queues = queues(&files);
    }
    Ok(Survey { other_layouts: other_layouts(source, &files)?, policy })
}

/// The roster that a survey would choose, without the rest of its work.
pub(super) fn roster_path(source: &Source<'_>) -> Result<Option<String>> {
    let files = shallowest_first(source, &Globs::new(["**/AGENTS.md"])?)?;
    Ok(first_table(source, &files, "AGENTS.md")?.0)
}

fn shallowest_first(source: &Source<'_>, wanted: &Globs) -> Result<Vec<File>> {
    let mut files = source.find(&Except(wanted, &Globs::new([SAMPLES])?), &mut Vec::new())?;
    files.sort_by_key(|file| file.path.matches('/').count());
    Ok(files)
}

fn first_table(source: &Source<'_>, files: &[File], name: &str) -> Result<(Option<String>, Layout)> {
    for file in files.iter().filter(|file| file.name().eq_ignore_ascii_case(name)) {
        let bytes = source.read(file, &mut Vec::new())?.unwrap_or_default();
        if let Some(table) = Table::read(&file.path, &bytes, &Layout::default(), &mut Vec::new()) {
            return Ok((Some(file.path.clone()), Layout { role: table.guessed_role_column, ..Layout::default() }));
        }
        // A file that cannot be decoded may well hold the table, so let the check say what is wrong.
        if crate::text::Text::decode(&bytes).is_err() {
            return Ok((Some(file.path.clone()), Layout::default()));
        }
    }
    Ok((None, Layout::default()))
}

fn queues(files: &[File]) -> Queues {
    let mut queues = Queues::default();
    let mut holds_code = false;
    for path in files.iter().map(|file| &file.path) {
        let parts: Vec<String> = path.split('/').map(fold).collect();
        let usual = USUAL_QUEUES
            .iter()
            .find(|queue| fold(path).starts_with(&format!("{queue}/")))
            .map(|queue| queue.split('/').count());
        let Some(depth) = usual.or_else(|| parts.iter().position(|part| part == "queue").map(|index| index + 1)) else {
            continue;
        };
        let folders = parts.get(depth..parts.len() - 1).unwrap_or_default();
        let state = folders
            .iter()
            .position(|name| SETTLED_FOLDERS.contains(&name.as_str()) || name == "incoming" || name == "processing");
        let could_be_packet = [".yaml", ".yml", ".json", ".md", ".gitkeep"].iter().any(|end| fold(path).ends_with(end));
        let root = globset::escape(&path.split('/').take(depth).collect::<Vec<_>>().join("/"));
        holds_code |= root == USUAL_QUEUES[0] && !could_be_packet && state.is_none();
        if could_be_packet && (usual.is_some() || state.is_some()) {
            add_queue(&mut queues, &root, state.is_some_and(|index| index > 0));
        }
    }
    if holds_code {
        // Guard only its state folders.
        if queues.live.remove("queue/**") {
            queues.live.extend(["queue/incoming/**".to_owned(), "queue/processing/**".to_owned()]);
        }
    } else if queues.live.is_empty() {
        add_queue(&mut queues, USUAL_QUEUES[0], false);
    }
    queues
}

fn add_queue(queues: &mut Queues, root: &str, has_sessions: bool) {
    queues.live.insert(format!("{root}/**"));
    let between = if has_sessions { "**/" } else { "" };
    queues.settled.extend(SETTLED_FOLDERS.map(|state| format!("{root}/{between}{state}/**")));
}

fn other_layouts(source: &Source<'_>, files: &[File]) -> Result<BTreeSet<String>> {
    let loaded: BTreeSet<String> =
        Search::default().files(source, &mut Vec::new())?.into_iter().map(|found| found.file.path).collect();
    let is_candidate = |file: &&File| {
        fold(&file.path).ends_with(".md") && !loaded.contains(&file.path) && !file.path.contains(".claude/")
    };
    let claim = || Claim::definition(Harness::ClaudeCode, String::new(), String::new());
    let candidates: Vec<Found> =
        files.iter().filter(is_candidate).map(|file| Found { file: file.clone(), claim: claim() }).collect();
    let agents = Agents::read(source, &candidates, &mut Vec::new())?;
    let folders = agents.definitions.iter().filter_map(|definition| {
        let parts: Vec<&str> = definition.path.split('/').collect();
        let depth =
            parts.iter().position(|part| ["agents", "subagents", "categories"].contains(&fold(part).as_str()))?;
        // A skill has a name and a description too.
        (!definition.path.ends_with("/SKILL.md"))
            .then(|| format!("{}/**/*.md", globset::escape(&parts[..=depth].join("/"))))
    });
    Ok(folders.collect())
}
