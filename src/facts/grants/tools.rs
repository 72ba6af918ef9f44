//! Tool lists, compared by what they allow.

use std::collections::BTreeSet;

use super::gain::{Gain, Granted, is_harmless};
use super::names::{Side, ToolNames, bare_name, is_run_together, without_server_wildcard};
use super::wildcard;
use crate::text::Located;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tools {
    /// Absent where every tool is allowed.
    pub allow: Option<Located<BTreeSet<String>>>,
    /// Wins over `allow`.
    pub deny: Located<BTreeSet<String>>,
}

impl Tools {
    pub fn new(
        allow: Option<Located<BTreeSet<String>>>,
        deny: Option<Located<BTreeSet<String>>>,
    ) -> Self {
        Self {
            allow: allow.filter(|tools| !tools.contains("*")),
            deny: deny.unwrap_or_default(),
        }
    }

    /// The work of comparing it: each name, and each allowance against each denial.
    pub fn weight(&self) -> usize {
        let (allowed, denied) = (
            self.allow.as_deref().map_or(0, names_in),
            names_in(&self.deny),
        );
        1 + allowed + denied + allowed * denied / 16
    }

    /// What `self` allows beyond `old`: as it is written, or as some program reads it.
    pub fn gains_over(&self, old: &Self, names: &ToolNames) -> Vec<Gain> {
        let mut gains = self.written_gains_over(old, names);
        let readings = [
            (
                names.ignores_brackets,
                Self::without_brackets as fn(&Self) -> Self,
            ),
            (names.is_also_read_without_denials, Self::without_denials),
        ];
        for (applies, read) in readings {
            if applies && gains.iter().all(|gain| gain.is_harmless) {
                let more = read(self).written_gains_over(&read(old), names);
                gains.extend(more.into_iter().filter(|gain| !gain.is_harmless));
            }
        }
        gains
    }

    /// The tools of which some call is allowed, by the names that all clients share. `usual` are
    /// those that an agent has with no list.
    pub fn reachable(&self, names: &ToolNames, usual: &[&str]) -> Vec<String> {
        let whole = |name: &str| Grant {
            written: "",
            name: name.to_owned(),
            argument: None,
            is_misspelt: false,
        };
        let mut tools: Vec<Grant<'_>> = usual.iter().map(|name| whole(name)).collect();
        if let Some(list) = &self.allow {
            let allowed = Grant::all(list, names, Side::Allowed);
            tools.retain(|tool| allowed.iter().any(|grant| grant.covers_name(tool)));
            tools.extend(allowed.iter().map(|grant| whole(&grant.name)));
        }
        let denied = Grant::all(&self.deny, names, Side::Denied);
        tools.retain(|tool| !denied.iter().any(|denial| denial.covers(tool)));
        tools.into_iter().map(|tool| tool.name).collect()
    }

    pub fn without_brackets(&self) -> Self {
        let bare = |list: &Located<BTreeSet<String>>| {
            Located::new(
                list.iter()
                    .map(|entry| bare_name(entry).to_owned())
                    .collect(),
                list.at,
            )
        };
        Self {
            allow: self.allow.as_ref().map(bare),
            deny: bare(&self.deny),
        }
    }

    fn without_denials(&self) -> Self {
        Self {
            allow: self.allow.clone(),
            deny: Located::default(),
        }
    }

    pub fn written_gains_over(&self, old: &Self, names: &ToolNames) -> Vec<Gain> {
        if self == old {
            return Vec::new();
        }
        let [new_allowed, old_allowed] = [self, old].map(|tools| {
            tools
                .allow
                .as_ref()
                .map(|list| Grant::all(list, names, Side::Allowed))
        });
        let (new_denied, old_denied) = (
            Grant::all(&self.deny, names, Side::Denied),
            Grant::all(&old.deny, names, Side::Denied),
        );
        let any_covers =
            |grants: &[Grant<'_>], grant: &Grant<'_>| grants.iter().any(|wide| wide.covers(grant));
        let list_at = self.allow.as_ref().map(|list| list.at).unwrap_or_default();
        let new_allowed: Option<Vec<Grant<'_>>> = new_allowed.map(|grants| {
            grants
                .into_iter()
                .filter(|grant| !any_covers(&new_denied, grant))
                .collect()
        });
        let mut gains = Vec::new();
        match (&new_allowed, &old_allowed) {
            (_, None) => {}
            (None, Some(_)) => gains.push(Gain {
                granted: Granted::EveryTool,
                is_harmless: false,
                at: list_at,
            }),
            (Some(new), Some(old)) => {
                let mut gained: Vec<&Grant<'_>> =
                    new.iter().filter(|grant| !any_covers(old, grant)).collect();
                // Each name in `Agent(a, b)` has the whole entry as its text.
                gained.dedup_by_key(|grant| (grant.written, is_harmless(&grant.name)));
                gains.extend(gained.into_iter().map(|grant| Gain {
                    granted: Granted::Tool(grant.written.to_owned()),
                    is_harmless: is_harmless(&grant.name),
                    at: list_at,
                }));
            }
        }
        for denial in old_denied
            .iter()
            .filter(|denial| !any_covers(&new_denied, denial))
        {
            if new_allowed
                .as_ref()
                .is_none_or(|new| new.iter().any(|grant| grant.overlaps(denial)))
            {
                let at = if self.deny.is_empty() {
                    list_at
                } else {
                    self.deny.at
                };
                gains.push(Gain {
                    granted: Granted::Undenied(denial.written.to_owned()),
                    is_harmless: false,
                    at,
                });
            }
        }
        gains.sort_by(|a, b| (&a.granted, a.is_harmless).cmp(&(&b.granted, b.is_harmless)));
        gains.dedup_by(|a, b| a.granted == b.granted);
        gains
    }
}

/// `Agent(a, b)` is two.
pub(crate) fn names_in(list: &BTreeSet<String>) -> usize {
    list.iter().map(|tool| 1 + tool.matches(',').count()).sum()
}

/// One tool or family of tools, under the name that all its synonyms share.
struct Grant<'a> {
    written: &'a str,
    name: String,
    /// What it is limited to; absent where it is not.
    argument: Option<String>,
    /// This client passes over the spelling, though another that loads the file may take it.
    is_misspelt: bool,
}

impl<'a> Grant<'a> {
    fn all(list: &'a BTreeSet<String>, names: &ToolNames, side: Side) -> Vec<Self> {
        let mut grants = Vec::new();
        for written in list {
            let is_misspelt = (names.mend)(written).is_some();
            if is_run_together(written) || (is_misspelt && side == Side::Denied) {
                continue;
            }
            let (name, argument) = written
                .strip_suffix(')')
                .and_then(|call| call.split_once('('))
                .unwrap_or((written, ""));
            let argument = argument.trim().strip_suffix(":*").map_or_else(
                || argument.trim().to_owned(),
                |command| format!("{command} *"),
            );
            for name in (names.synonyms)(name, side).unwrap_or_else(|| vec![shared_name(name)]) {
                let arguments = if name == "agent" {
                    argument.split(',').map(str::trim).collect()
                } else {
                    vec![argument.as_str()]
                };
                let limit = |argument: &str| {
                    (!["", "*", "**"].contains(&argument)).then(|| argument.to_owned())
                };
                grants.extend(arguments.into_iter().map(|argument| Self {
                    written,
                    name: name.clone(),
                    argument: limit(argument),
                    is_misspelt,
                }));
            }
        }
        grants
    }

    fn covers_name(&self, other: &Self) -> bool {
        let is_family = |separator| {
            other
                .name
                .strip_prefix(&self.name)
                .is_some_and(|rest| rest.starts_with(separator))
        };
        wildcard::covers(&self.name, &other.name)
            || is_family("/")
            || (self.name.matches("__").count() == 1 && is_family("__"))
    }

    fn covers(&self, other: &Self) -> bool {
        (!self.is_misspelt || self.written == other.written)
            && self.covers_name(other)
            && match (&self.argument, &other.argument) {
                (None, _) => true,
                (Some(_), None) => false,
                (Some(wide), Some(narrow)) if wide == narrow => true,
                // A path can climb out of its folder, and a command can start another.
                (Some(_), Some(narrow))
                    if narrow.contains("..")
                        || narrow.contains([';', '&', '|', '`', '$', '\n']) =>
                {
                    false
                }
                (Some(wide), Some(narrow)) => {
                    let stays_in_folder = self.name == "bash"
                        || wide.contains("**")
                        || !(narrow.contains("**")
                            || narrow.matches('/').count() > wide.matches('/').count());
                    stays_in_folder && wildcard::covers(wide, narrow)
                }
            }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let stem = |grant: &Self| {
            grant
                .argument
                .as_deref()
                .and_then(|argument| argument.split('*').next())
                .unwrap_or("")
                .trim()
                .to_owned()
        };
        let (mine, theirs) = (stem(self), stem(other));
        (self.covers_name(other) || other.covers_name(self))
            && (mine.starts_with(&theirs) || theirs.starts_with(&mine))
    }
}

/// Every client knows `Task` as `Agent`.
fn shared_name(name: &str) -> String {
    let name = name.trim().to_lowercase();
    if name == "task" {
        return "agent".to_owned();
    }
    without_server_wildcard(&name).to_owned()
}
