//! Tool lists, compared by what they allow.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Harness;
use super::limits::MAX_NAMES;
use crate::stored::is_default;
use crate::text::{Located, Spot};

const MAX_LIST_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tools {
    /// Absent where every tool is allowed.
    #[serde(skip_serializing_if = "is_default")]
    pub allow: Option<Located<BTreeSet<String>>>,
    /// Wins over `allow`.
    #[serde(skip_serializing_if = "is_default")]
    pub deny: Located<BTreeSet<String>>,
}

/// Something that one list allows and another does not.
pub(crate) struct Gain {
    pub what: String,
    pub is_harmless: bool,
    pub at: Spot,
}

impl Tools {
    pub(super) fn new(allow: Option<Located<BTreeSet<String>>>, deny: Option<Located<BTreeSet<String>>>) -> Self {
        Self { allow: allow.filter(|tools| !tools.contains("*")), deny: deny.unwrap_or_default() }
    }

    /// Commas and spaces separate tools, except inside brackets.
    pub(crate) fn split(entries: &[Located<String>]) -> BTreeSet<String> {
        let mut depth = 0_usize;
        let mut is_separator = |c: char| {
            depth = if c == '(' { depth + 1 } else { depth.saturating_sub(usize::from(c == ')')) };
            depth == 0 && (c == ',' || c.is_whitespace())
        };
        let tools =
            entries.iter().flat_map(|entry| entry.split(&mut is_separator).map(str::to_owned).collect::<Vec<_>>());
        tools.filter(|tool| !tool.is_empty()).collect()
    }

    /// `None` for a list that is too long to compare with another.
    pub(super) fn split_within_limit(entries: &[Located<String>]) -> Option<BTreeSet<String>> {
        let bytes: usize = entries.iter().map(|entry| entry.len()).sum();
        (bytes <= MAX_LIST_BYTES).then(|| Self::split(entries)).filter(|list| names_in(list) <= MAX_NAMES)
    }

    /// The work of comparing it: each name, and each allowance against each denial.
    pub(super) fn weight(&self) -> usize {
        let (allowed, denied) = (self.allow.as_deref().map_or(0, names_in), names_in(&self.deny));
        1 + allowed + denied + allowed * denied / 16
    }

    /// What `self` allows beyond `old`.
    pub fn gains_over(&self, old: &Self, harness: Harness) -> Vec<Gain> {
        if self == old {
            return Vec::new();
        }
        let [new_allowed, old_allowed] =
            [self, old].map(|tools| tools.allow.as_ref().map(|list| Grant::all(list, harness, true)));
        let (new_denied, old_denied) = (Grant::all(&self.deny, harness, false), Grant::all(&old.deny, harness, false));
        let any_covers = |grants: &[Grant<'_>], grant: &Grant<'_>| grants.iter().any(|wide| wide.covers(grant));
        let list_at = self.allow.as_ref().map(|list| list.at).unwrap_or_default();
        let new_allowed: Option<Vec<Grant<'_>>> =
            new_allowed.map(|grants| grants.into_iter().filter(|grant| !any_covers(&new_denied, grant)).collect());
        let mut gains = Vec::new();
        match (&new_allowed, &old_allowed) {
            (_, None) => {}
            (None, Some(_)) => {
                gains.push(Gain { what: "every tool (it has no list)".into(), is_harmless: false, at: list_at })
            }
            (Some(new), Some(old)) => {
                let mut gained: Vec<&Grant<'_>> = new.iter().filter(|grant| !any_covers(old, grant)).collect();
                // Each name in `Agent(a, b)` has the whole entry as its text.
                gained.dedup_by_key(|grant| (grant.written, is_harmless(&grant.name)));
                gains.extend(gained.into_iter().map(|grant| Gain {
                    what: grant.written.to_owned(),
                    is_harmless: is_harmless(&grant.name),
                    at: list_at,
                }));
            }
        }
        for denial in old_denied.iter().filter(|denial| !any_covers(&new_denied, denial)) {
            if new_allowed.as_ref().is_none_or(|new| new.iter().any(|grant| grant.overlaps(denial))) {
                let at = if self.deny.is_empty() { list_at } else { self.deny.at };
                gains.push(Gain { what: format!("{} (no longer denied)", denial.written), is_harmless: false, at });
            }
        }
        gains.sort_by(|a, b| (&a.what, a.is_harmless).cmp(&(&b.what, b.is_harmless)));
        gains.dedup_by(|a, b| a.what == b.what);
        gains
    }
}

/// `Agent(a, b)` is two.
fn names_in(list: &BTreeSet<String>) -> usize {
    list.iter().map(|tool| 1 + tool.matches(',').count()).sum()
}

/// One tool or family of tools, under the name that all its synonyms share.
struct Grant<'a> {
    written: &'a str,
    name: String,
    /// What it is limited to; absent where it is not.
    argument: Option<String>,
}

impl<'a> Grant<'a> {
    fn all(list: &'a BTreeSet<String>, harness: Harness, is_allowance: bool) -> Vec<Self> {
        let mut grants = Vec::new();
        for written in list {
            let (name, argument) =
                written.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((written, ""));
            let argument = argument
                .trim()
                .strip_suffix(":*")
                .map_or_else(|| argument.trim().to_owned(), |command| format!("{command} *"));
            for name in meanings(harness, name, is_allowance) {
                let arguments = if name == "agent" {
                    argument.split(',').map(str::trim).collect()
                } else {
                    vec![argument.as_str()]
                };
                let limit = |argument: &str| (!["", "*", "**"].contains(&argument)).then(|| argument.to_owned());
                grants.extend(arguments.into_iter().map(|argument| Self {
                    written,
                    name: name.clone(),
                    argument: limit(argument),
                }));
            }
        }
        grants
    }

    fn covers_name(&self, other: &Self) -> bool {
        let is_family = |separator| other.name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with(separator));
        wildcard_covers(&self.name, &other.name)
            || is_family("/")
            || (self.name.matches("__").count() == 1 && is_family("__"))
    }

    fn covers(&self, other: &Self) -> bool {
        self.covers_name(other)
            && match (&self.argument, &other.argument) {
                (None, _) => true,
                (Some(_), None) => false,
                (Some(wide), Some(narrow)) if wide == narrow => true,
                // A path can climb out of its folder, and a command can start another.
                (Some(_), Some(narrow))
                    if narrow.contains("..") || narrow.contains([';', '&', '|', '`', '$', '\n']) =>
                {
                    false
                }
                (Some(wide), Some(narrow)) => {
                    let stays_in_folder = self.name == "bash"
                        || wide.contains("**")
                        || !(narrow.contains("**") || narrow.matches('/').count() > wide.matches('/').count());
                    stays_in_folder && wildcard_covers(wide, narrow)
                }
            }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let stem = |grant: &Self| {
            grant.argument.as_deref().and_then(|argument| argument.split('*').next()).unwrap_or("").trim().to_owned()
        };
        let (mine, theirs) = (stem(self), stem(other));
        (self.covers_name(other) || other.covers_name(self)) && (mine.starts_with(&theirs) || theirs.starts_with(&mine))
    }
}

/// Whether all that `narrow` matches is matched by `wide`, where `*` is any text. `git *` covers `git`.
pub(super) fn wildcard_covers(wide: &str, narrow: &str) -> bool {
    let mut parts = wide.split('*');
    let matches = narrow.strip_prefix(parts.next().unwrap_or("")).is_some_and(|rest| match parts.next_back() {
        None => rest.is_empty(),
        Some(last) => parts
            .try_fold(rest, |rest, part| Some(&rest[rest.find(part)? + part.len()..]))
            .is_some_and(|rest| rest.ends_with(last)),
    });
    matches || wide.strip_suffix(" *") == Some(narrow)
}

/// The tools that a name stands for in a harness.
fn meanings(harness: Harness, name: &str, is_allowance: bool) -> Vec<String> {
    use Harness::{ClaudeCode, Copilot, GeminiCli, Openclaw, QwenCode};
    let lower = name.trim().to_lowercase();
    // To Claude Code, `bash` is not `Bash`, so denying it denies nothing.
    let is_miscased = name.starts_with(char::is_lowercase) || (name.len() > 3 && name == name.to_uppercase());
    if harness == ClaudeCode && !is_allowance && is_miscased && !name.starts_with("mcp__") {
        return Vec::new();
    }
    let shared: &[&str] = match (harness, lower.as_str()) {
        (Copilot, "execute" | "shell" | "powershell" | "runcommands") => &["bash"],
        (Copilot, "notebookread" | "view") => &["read"],
        (Copilot, "multiedit" | "write" | "notebookedit") => &["edit"],
        (Copilot, "editfiles") => &["edit/editfiles"],
        (Copilot, "grep" | "glob") => &["search"],
        (Copilot, "codebase") => &["search/codebase"],
        (Copilot, "custom-agent") => &["agent"],
        (Copilot, "websearch" | "webfetch") => &["web"],
        (Copilot, "fetch") => &["web/fetch"],
        (Copilot, "todo" | "todos") => &["todowrite"],
        (Copilot, name) if name.starts_with("execute/") => return vec![name.replacen("execute", "bash", 1)],
        (QwenCode | GeminiCli, "read_file" | "readfile") => &["read"],
        (QwenCode | GeminiCli, "grep_search" | "search_file_content") => &["grep"],
        (QwenCode | GeminiCli, "list_directory" | "listfiles") => &["ls"],
        (QwenCode | GeminiCli, "run_shell_command" | "shell") => &["bash"],
        (QwenCode | GeminiCli, "write_file" | "writefile") => &["write"],
        (QwenCode | GeminiCli, "replace") => &["edit"],
        (QwenCode | GeminiCli, "web_fetch") => &["webfetch"],
        (QwenCode | GeminiCli, "web_search" | "google_web_search") => &["websearch"],
        (QwenCode | GeminiCli, "todo_write" | "write_todos") => &["todowrite"],
        (Openclaw, "bash") => &["exec"],
        (Openclaw, "write") if is_allowance => &["write", "apply_patch"],
        (Openclaw, "group:fs") => &["read", "write", "edit", "apply_patch"],
        (Openclaw, "group:runtime") => &["exec", "process"],
        (Openclaw, "group:web") => &["web_search", "web_fetch"],
        (Openclaw, "group:openclaw") => &[
            "group:openclaw",
            "browser",
            "web_search",
            "web_fetch",
            "sessions_list",
            "sessions_spawn",
            "sessions_send",
            "nodes",
            "canvas",
            "cron",
            "gateway",
            "image",
            "tts",
        ],
        (_, "task") => &["agent"],
        (ClaudeCode, "multiedit") if is_allowance => &["edit"],
        (_, name) => {
            return vec![
                name.strip_suffix("__*")
                    .filter(|server| server.contains("__"))
                    .unwrap_or(name)
                    .trim_end_matches("/*")
                    .to_owned(),
            ];
        }
    };
    shared.iter().map(|name| (*name).to_owned()).collect()
}

/// Tools that only read the project or keep the agent's own notes.
pub(super) fn is_harmless(name: &str) -> bool {
    const HARMLESS: [&str; 27] = [
        "read",
        "read_many_files",
        "notebookread",
        "grep",
        "glob",
        "ls",
        "list",
        "lsp",
        "search",
        "usages",
        "problems",
        "changes",
        "todoread",
        "todowrite",
        "taskcreate",
        "taskget",
        "tasklist",
        "taskupdate",
        "taskoutput",
        "bashoutput",
        "askuserquestion",
        "ask_user",
        "question",
        "enterplanmode",
        "toolsearch",
        "sessions_list",
        "image",
    ];
    HARMLESS.contains(&name) || name.starts_with("search/") || name.starts_with("read/")
}
