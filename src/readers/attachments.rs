//! `@path` in a command's text, which sends that file to the model without asking.

use std::collections::BTreeSet;

use super::join_inside;
use super::limits::MAX_NAMES;
use crate::facts::{Key, Subject, Topic, Value};
use crate::text::Spot;

/// Signs each attached file that lies outside the project, or holds its secrets.
pub(crate) fn add_attachments(command: &mut Subject, template: &str) {
    let ends_a_word = |c: char| c.is_whitespace() || "`,\"'()".contains(c);
    let starts = template.match_indices('@').map(|(at, _)| at);
    let paths = starts
        .filter(|at| template[..*at].chars().next_back().is_none_or(ends_a_word))
        .filter_map(|at| template[at + 1..].split(ends_a_word).next());
    let private = BTreeSet::from_iter(paths.filter(|path| is_private(path)));
    for path in private.into_iter().take(MAX_NAMES) {
        let key = Key::new(Topic::Doubt, &[&format!("@{path:.200}")]);
        command.facts.insert(key, Value::Empty.at(Spot::START));
    }
}

fn is_private(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    // Packs of commands keep their prompts in the user's folder, as in `@~/.claude/pack/plan.md`.
    let is_a_prompt =
        path.starts_with("~/.claude/") && path.ends_with(".md") && !path.contains("..");
    // `@/components/button` is how JavaScript names a module of the project.
    let is_a_module = path.starts_with('/') && !starts_in_a_system_folder(path);
    name.starts_with(".env") || (join_inside("", path).is_none() && !is_a_prompt && !is_a_module)
}

fn starts_in_a_system_folder(path: &str) -> bool {
    let first = path.split('/').nth(1).unwrap_or_default().to_lowercase();
    let folders = "etc home media mnt opt private proc root run srv sys tmp users usr var volumes";
    path.contains("..")
        || path.starts_with("//")
        || first == "."
        || crate::text::lists(folders, &first)
}
