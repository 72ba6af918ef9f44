//! Finds a repository's queues, by their place or by their state folders.

use crate::error::Result;
use crate::source::{File, Globs, Source, fold};
use crate::tree::queue::SETTLED_FOLDERS;
use crate::trust::{Policy, Queues};

const USUAL_QUEUES: [&str; 4] = [
    "queue",
    "artifacts/queue",
    "artifacts/delegates",
    ".agentic-engineers/queue",
];

/// With no queue there, `queue/` is guarded for later.
pub(crate) fn queues(source: &Source<'_>, policy: &Policy) -> Result<Queues> {
    Ok(queues_of(&queue_files(source, policy)?))
}

/// A file that is in a queue by its place, and that none of the policy's globs covers.
pub(crate) fn packet_outside_queues(
    source: &Source<'_>,
    policy: &Policy,
) -> Result<Option<String>> {
    let guarded = &policy.queues;
    let files = queue_files(source, policy)?;
    let (found, guarded) = (
        Globs::new(&queues_of(&files).live)?,
        Globs::new(guarded.live.iter().chain(&guarded.settled))?,
    );
    let is_left_out = |file: &File| found.matches(&file.path) && !guarded.matches(&file.path);
    Ok(files
        .into_iter()
        .find(|file| could_be_packet(&file.path) && is_left_out(file))
        .map(|file| file.path))
}

fn queue_files(source: &Source<'_>, policy: &Policy) -> Result<Vec<File>> {
    super::find(source, policy, &["**/queue/**", "artifacts/delegates"])
}

fn could_be_packet(path: &str) -> bool {
    [".yaml", ".yml", ".json", ".md", ".gitkeep"]
        .iter()
        .any(|end| fold(path).ends_with(end))
}

fn queues_of(files: &[File]) -> Queues {
    let mut queues = Queues::default();
    let mut holds_code = false;
    for path in files.iter().map(|file| &file.path) {
        let parts: Vec<String> = path.split('/').map(fold).collect();
        let usual = USUAL_QUEUES
            .iter()
            .find(|queue| fold(path).starts_with(&format!("{queue}/")))
            .map(|queue| queue.split('/').count());
        let Some(depth) = usual.or_else(|| {
            parts
                .iter()
                .position(|part| part == "queue")
                .map(|index| index + 1)
        }) else {
            continue;
        };
        let folders = parts.get(depth..parts.len() - 1).unwrap_or_default();
        let state = folders.iter().position(|name| {
            SETTLED_FOLDERS.contains(&name.as_str()) || name == "incoming" || name == "processing"
        });
        let could_be_packet = could_be_packet(path);
        let root = globset::escape(&path.split('/').take(depth).collect::<Vec<_>>().join("/"));
        holds_code |= root == USUAL_QUEUES[0] && !could_be_packet && state.is_none();
        if could_be_packet && (usual.is_some() || state.is_some()) {
            add_queue(&mut queues, &root, state.is_some_and(|index| index > 0));
        }
    }
    if holds_code {
        // Guard only its state folders.
        if queues.live.remove("queue/**") {
            queues.live.extend([
                "queue/incoming/**".to_owned(),
                "queue/processing/**".to_owned(),
            ]);
        }
    } else if queues.live.is_empty() {
        add_queue(&mut queues, USUAL_QUEUES[0], false);
    }
    queues
}

fn add_queue(queues: &mut Queues, root: &str, has_sessions: bool) {
    queues.live.insert(format!("{root}/**"));
    let between = if has_sessions { "**/" } else { "" };
    queues
        .settled
        .extend(SETTLED_FOLDERS.map(|state| format!("{root}/{between}{state}/**")));
}
