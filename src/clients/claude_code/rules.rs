//! Claude Code's allow, ask and deny rules. Skills state theirs in the same way, in any client.

use super::tools::{NAMES, known};
use crate::facts::grants::{Action, Limit, Pattern, Root, covers, split_call};

pub(crate) fn read(rule: &str, list: Action) -> Vec<Pattern> {
    let (name, argument) = split_call(rule);
    let tool = known(name).unwrap_or(name);
    let mixes_wildcards = argument
        .and_then(|argument| argument.strip_suffix(":*"))
        .is_some_and(|prefix| prefix.is_empty() || prefix.contains('*'));
    let is_a_family = name.starts_with("mcp__") && name.matches("__").count() == 2;
    let is_ignored = tool != name
        || name.contains(|c: char| c.is_whitespace() || "(),".contains(c))
        || argument == Some("")
        || (tool == "Bash" && mixes_wildcards)
        || (argument.is_some() && (name.contains('*') || name.starts_with("mcp__")))
        || (name.contains('*') && list == Action::Allow && !is_a_family)
        // Only a rule for `Edit` or `Read` can have a path.
        || (["Write", "MultiEdit", "NotebookEdit", "Glob", "Grep"].contains(&tool)
            && argument.is_some_and(|path| path != "*"));
    match (is_ignored, list) {
        (false, _) => patterns(tool, argument, list),
        // Another version of the client may honour the rule, so it counts as possibly allowing.
        (true, Action::Allow) => patterns(tool, argument, list)
            .into_iter()
            .map(Pattern::in_doubt)
            .collect(),
        (true, _) => Vec::new(),
    }
}

/// For other clients, whose skills may have been written for Claude Code: reads an allow rule that
/// names one of Claude Code's tools, such as `Bash(git:*)`. `None` for any other rule.
pub(crate) fn read_if_of_a_skill(rule: &str, list: Action) -> Option<Vec<Pattern>> {
    let (name, _) = split_call(rule);
    (list == Action::Allow && NAMES.contains(&name)).then(|| read(rule, list))
}

pub(crate) fn patterns(tool: &str, argument: Option<&str>, list: Action) -> Vec<Pattern> {
    let is_for_files = [
        "Read",
        "Glob",
        "Grep",
        "Edit",
        "Write",
        "MultiEdit",
        "NotebookEdit",
    ]
    .contains(&tool);
    // Allowing `Edit(*)` stops at the project's folder, and `Edit` does not.
    let argument =
        argument.filter(|argument| *argument != "*" || (is_for_files && list == Action::Allow));
    let one = |limit| vec![Pattern::new(&shared_name(tool), limit)];
    match (tool, argument) {
        ("Edit", None) if list == Action::Allow => vec![
            Pattern::new("edit", Limit::None),
            Pattern::new("write", Limit::Path(Root::Any, Vec::new())),
        ],
        (_, None) if tool.contains('*') && tool != "*" && !tool.starts_with("mcp_") => {
            let matching = NAMES.iter().filter(|name| covers(tool, name));
            let own = Pattern::new(tool, Limit::None).in_doubt();
            matching
                .map(|name| Pattern::new(&shared_name(name), Limit::None))
                .chain([own])
                .collect()
        }
        (_, None) => one(Limit::None),
        ("Edit", Some(glob)) => vec![path("edit", glob, list), path("write", glob, list)],
        (_, Some(glob)) if is_for_files => vec![path(&shared_name(tool), glob, list)],
        ("Bash" | "PowerShell", Some(command)) if !command.contains('\\') => {
            match command.strip_suffix(":*") {
                Some(prefix) => one(Limit::Command(format!("{prefix} *"))),
                None => one(Limit::Command(command.to_owned())),
            }
        }
        ("WebFetch", Some(domain)) if is_domain(domain) => one(Limit::Text(domain.to_owned())),
        (_, Some(argument)) => one(Limit::Exact(argument.to_owned())),
    }
}

fn shared_name(tool: &str) -> String {
    match tool {
        "Task" => "agent".to_owned(),
        _ if tool.starts_with("mcp__")
            && tool.matches("__").count() == 1
            && !tool.contains('*') =>
        {
            format!("{tool}__*")
        }
        // Letter case counts in the name of a server, or of a tool that is newer than the list.
        _ if known(tool).is_none() => tool.to_owned(),
        _ => tool.to_ascii_lowercase(),
    }
}

fn is_domain(argument: &str) -> bool {
    let domain = argument.strip_prefix("domain:");
    domain.is_some_and(|domain| domain == "*" || !domain.trim_start_matches("*.").contains('*'))
}

/// As in `.gitignore`, in any letter case. `//` starts at the top of the disk, and `/` at the project.
fn path(tool: &str, written: &str, list: Action) -> Pattern {
    let mut glob = written.to_lowercase();
    let relative = glob.trim_start_matches("./");
    let name = if list == Action::Allow {
        relative
    } else {
        relative.trim_end_matches("/**")
    };
    if !glob.starts_with(['/', '~']) && !name.trim_end_matches('/').contains('/') {
        glob = format!("**/{relative}");
    }
    if glob.ends_with('/') {
        glob += "**";
    }
    let limit = match glob.split_at_checked(2) {
        Some(("//", rest)) => Limit::path(Root::System, rest),
        Some(("~/", rest)) => Limit::path(Root::Home, rest),
        _ if written.starts_with(['~', '#'])
            || written.contains("//")
            || written.contains("/./") =>
        {
            Limit::Exact(glob)
        }
        _ => Limit::path(Root::Project, &glob),
    };
    let bare = written.trim_start_matches("./");
    Pattern {
        is_exception: bare.trim_start_matches(['/', '~']).starts_with('!'),
        ..Pattern::new(tool, limit)
    }
}
