//! A change of power in words that a reviewer can act on, such as "allows `Bash(curl *)`".

use super::values::{aspect, in_full, labels};
use crate::compare::change::{Change, ChangeKind};
use crate::facts::grants::{Action, Entry};
use crate::facts::{Items, Key, Kind, Topic, Value};

impl Change {
    /// `None` where the old and the new value say it best.
    pub(super) fn summary(&self) -> Option<String> {
        let key = self.key.as_ref()?;
        match &self.what {
            ChangeKind::Listed(entry) => Some(self.of_entry(key, entry, true)),
            ChangeKind::Unlisted(entry) => Some(self.of_entry(key, entry, false)),
            ChangeKind::Value { from, to } => match (key.topic, from, to) {
                (Topic::Only, None, Some(list)) => {
                    Some(format!("`{}` limits it to {}", aspect(key), in_full(list)))
                }
                (Topic::Only, Some(list), None) => Some(format!(
                    "`{}` no longer limits it to {}",
                    aspect(key),
                    in_full(list)
                )),
                (Topic::Script, None, _) => Some("is new, and a client runs it unasked".to_owned()),
                (Topic::Script, _, None) => {
                    Some("is gone, and a client would run it unasked".to_owned())
                }
                (Topic::Script, ..) => Some("has changed, and a client runs it unasked".to_owned()),
                (Topic::Executable, ..) => {
                    Some("is no longer executable, so what starts it fails".to_owned())
                }
                (Topic::Plugin, _, Some(on)) if on.word() == Some("true") => {
                    Some(format!("enables the plugin {}", key.path.last()?))
                }
                _ => {
                    let nothing = Items::new();
                    let [old, new] =
                        [from, to].map(|value| value.as_ref().map_or(Some(&nothing), Value::items));
                    of_items(key, old?, new?)
                }
            },
            _ => None,
        }
    }

    fn of_entry(&self, key: &Key, Entry { list, rule }: &Entry, is_added: bool) -> String {
        let (verb, place) = match (key.topic, list) {
            (Topic::Trigger, _) if rule == "*" && is_added => {
                let who = if key.name().contains("bot") {
                    "any bot"
                } else {
                    "anyone"
                };
                return format!("{who} can now trigger it (`{}`)", key.name());
            }
            (Topic::Trigger, _) => ("starts on", &key.path[..]),
            (Topic::Token, _) => ("has the token", &[][..]),
            (Topic::Rules, Action::Allow) if self.kind.is_some_and(Kind::is_skill_or_command) => {
                ("pre-approves", &[][..])
            }
            (_, Action::Allow) => ("allows", &key.path[..]),
            (_, Action::Ask) => ("asks before", &key.path[..]),
            (_, Action::Deny) => ("denies", &key.path[..]),
        };
        let verb = if key.topic == Topic::Trigger && !place.is_empty() {
            "can be triggered by"
        } else {
            verb
        };
        let under = if place.is_empty() {
            String::new()
        } else {
            format!(" under `{}`", place.join("."))
        };
        format!(
            "{}{verb} `{rule}`{under}",
            if is_added { "" } else { "no longer " }
        )
    }
}

fn of_items(key: &Key, old: &Items, new: &Items) -> Option<String> {
    if old
        .values()
        .chain(new.values())
        .any(|item| item.label.is_empty())
    {
        return None;
    }
    let only_in = |own: &Items, other: &Items| {
        labels(own.iter().filter(|(digest, _)| !other.contains_key(digest)))
    };
    let (gone, added) = (only_in(old, new), only_in(new, old));
    let what = match key.topic {
        Topic::Hook => "a hook".to_owned(),
        Topic::Server => format!("the MCP server {}", key.name()),
        Topic::HiddenText if added.is_empty() => return Some(format!("no longer hides {gone}")),
        Topic::HiddenText => return Some(format!("hides {added}")),
        Topic::InlineShell => aspect(key),
        _ => format!("`{}`", aspect(key)),
    };
    let hastened = new.iter().find_map(|(digest, item)| {
        let (from, to) = old.get(digest)?.timeout.zip(item.timeout)?;
        (to < from).then(|| {
            format!(
                "{what} that {} times out after {to}, not {from}, and then lets the call through",
                item.label
            )
        })
    });
    let changed = match (gone.as_str(), added.as_str()) {
        ("", "") => return hastened,
        ("", _) => format!("{what} {added}"),
        (_, "") => format!("{what} no longer {gone}"),
        _ if gone == added => format!("{what} that {added} has other arguments or settings"),
        _ => format!("{what} {added}, and no longer {gone}"),
    };
    Some(hastened.map_or(changed.clone(), |hastened| format!("{changed}; {hastened}")))
}
