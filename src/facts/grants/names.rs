//! How one client reads the names in a list of tools.

/// Which list a name stands in. A client may honour a spelling in one and not in the other.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Allowed,
    Denied,
}

pub(crate) struct ToolNames {
    /// The names in one entry. The flag says that the entry is an item of a list.
    pub split: fn(&str, bool) -> Vec<&str>,
    /// The tools that a name stands for, under the names that all clients share. `None` where it
    /// stands for itself, in any letter case.
    pub synonyms: fn(&str, Side) -> Option<Vec<String>>,
    /// The spelling that works, where the client does not take this entry for the tool it means.
    pub mend: fn(&str) -> Option<&'static str>,
    /// `Bash(git log:*)` stands for all of `Bash`.
    pub ignores_brackets: bool,
    /// Another client loads the same file, and ignores its list of denied tools.
    pub is_also_read_without_denials: bool,
}

impl ToolNames {
    pub const PLAIN: Self = Self {
        split: |entry, is_item| {
            if is_item {
                vec![entry]
            } else {
                entry.split(',').collect()
            }
        },
        synonyms: |_, _| None,
        mend: |_| None,
        ignores_brackets: false,
        is_also_read_without_denials: false,
    };
}

/// An entry without its brackets.
pub(crate) fn bare_name(entry: &str) -> &str {
    entry.split('(').next().unwrap_or(entry)
}

/// Whether an entry is several names that the client did not split, and so names no tool.
pub(crate) fn is_run_together(entry: &str) -> bool {
    bare_name(entry)
        .trim_end()
        .contains(|c: char| c == ',' || c.is_whitespace())
}

/// Every client knows a server's name as all of its tools.
pub(crate) fn without_server_wildcard(name: &str) -> &str {
    let server = name
        .strip_suffix("__*")
        .filter(|server| server.contains("__"));
    server.unwrap_or(name).trim_end_matches("/*")
}
