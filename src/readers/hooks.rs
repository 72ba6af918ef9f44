//! Hooks and the other commands that a client starts by itself. They hold secrets, so
//! each is kept as a digest, beside a label that says what it runs.

use serde_json::{Map, Value as Json, json};

use super::fields::Fields;
use super::outline::outline;
use super::reader::Input;
use super::shell::{Launch, Origin, Word, commands};
use super::values::{digest_of, digest_of_json};
use crate::digest::Digest;
use crate::document::Node;
use crate::facts::grants::split_call;
use crate::facts::{Fact, Facts, Item, Items, Key, Remark, Topic, Value, add_fact};
use crate::secrets::without_secrets;
use crate::text::Spot;

pub(super) const MAX_MATCHERS: usize = 32;
pub(super) const URL_KEYS: [&str; 4] = ["url", "httpUrl", "http_url", "serverUrl"];
const TIMEOUT_KEYS: [&str; 2] = ["timeout", "timeoutSec"];
/// These change nothing of what runs, while each is text or a positive number.
const TEXT_KEYS: [&str; 3] = ["comment", "description", "statusMessage"];
const NUMBER_KEYS: [&str; 7] = [
    "padding",
    "refreshInterval",
    "startup_timeout_ms",
    "startup_timeout_sec",
    "timeout",
    "timeoutSec",
    "tool_timeout_sec",
];

impl Input<'_> {
    pub fn launch(&self) -> Launch<'_> {
        Launch::new(Origin {
            project: self.claim.scope.project().unwrap_or_default(),
            home: &self.claim.home,
            folder: self.folder(),
        })
    }
}

impl<'a> Fields<'a> {
    /// A fact for each event under the key `name`.
    pub fn hooks(&self, name: &str) -> Facts {
        self.sets(name, Topic::Hook, |event, group, _| {
            self.hook_group(event, group)
        })
    }

    /// One command: a line for a shell, a list of arguments, or a map with either.
    pub fn helper(&self, value: &Node<'_>, at: Spot) -> Fact {
        let digest = digest_of_json(essence(value));
        Value::Set(Items::from([(digest, self.command(value, at))])).at(at)
    }

    /// A plugin or a marketplace, by its name or by where it comes from.
    pub fn source(&self, value: &Node<'_>, at: Spot) -> Fact {
        let inner = value
            .get("source")
            .filter(|inner| inner.is_map())
            .unwrap_or(value);
        let keys = ["repo", "url", "package", "path"];
        let mut launch = self.input.launch();
        match keys
            .iter()
            .find_map(|key| inner.get(key))
            .unwrap_or(inner)
            .text()
        {
            Some(url) if url.contains("://") => launch.address(url),
            Some(name) => {
                let label = format!("loads {:.120}", without_secrets(name));
                return Value::Set(Items::from([(digest_of(value), Item::new(label, at))])).at(at);
            }
            None => launch.address("another source"),
        }
        let item = Item::new(format!("loads from {}", launch.label()), at);
        Value::Set(Items::from([(digest_of(value), item)])).at(at)
    }

    /// `read` gives the items of one entry under an event or a server's name.
    pub(super) fn sets(
        &self,
        name: &str,
        topic: Topic,
        read: impl Fn(&str, &Node<'_>, Spot) -> Items,
    ) -> Facts {
        let mut facts = Facts::new();
        for item in self.items(name) {
            // A bare name refers to a server that is configured elsewhere.
            let is_name = |text: &&str| {
                text.len() <= 64
                    && text
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
            };
            let entries = if item.is_map() {
                item.entries()
            } else {
                vec![(item.text().filter(is_name).unwrap_or(name), item, item)]
            };
            for (label, key, entry) in entries {
                let at = self.spot(key).unquoted();
                let mut items = Items::new();
                for part in entry.items_or_itself() {
                    let entry = Digest::of_json(&part.to_json());
                    for (digest, mut item) in read(label, part, at) {
                        item.entries = vec![entry];
                        add_item(&mut items, digest, item);
                    }
                }
                if !items.is_empty() {
                    add_fact(
                        &mut facts,
                        Key::new(topic, &[label]),
                        Value::Set(items).at(at),
                    );
                }
            }
        }
        facts
    }

    /// An item for each hook and each tool that it is for, so that neither their order nor their
    /// grouping counts. Some clients have no groups, and list the hooks themselves.
    fn hook_group(&self, event: &str, group: &Node<'_>) -> Items {
        let client = &self.input.claim.reader.client;
        let listed = group.get("hooks").filter(|hooks| hooks.is_list());
        let hooks = listed.map_or(std::slice::from_ref(group), Node::items);
        let mut shared = listed.map_or(Json::Null, |_| essence(group));
        let matcher = group
            .get("matcher")
            .filter(|matcher| matcher.is_quoted() || self.is_yaml());
        let matcher = matcher.and_then(Node::text);
        let strip = |json: &mut Json| {
            if let Some(keys) = json.as_object_mut() {
                keys.retain(|key, _| !(key == "matcher" && matcher.is_some()));
            }
        };
        strip(&mut shared);
        shared.as_object_mut().map(|keys| keys.remove("hooks"));
        let matcher = matcher.filter(|matcher| !["", "*"].contains(matcher));
        // One with no hook runs nothing, but a stray key in it could make the client drop the file.
        let hooks = if hooks.is_empty() && shared != json!({}) {
            std::slice::from_ref(group)
        } else {
            hooks
        };
        let shared = digest_of_json(shared);
        let mut items = Items::new();
        for hook in hooks {
            let mut item = self.command(hook, self.spot(hook).unquoted());
            item.label += &format!(" {}", occasion(event, matcher));
            if matcher.is_some_and(is_a_permission_rule) {
                item.remark = Some(Remark::MatchesNoTool);
            }
            if client.blocking_events.contains(&event) {
                let stated = TIMEOUT_KEYS
                    .iter()
                    .filter_map(|key| hook.get(key)?.to_json().as_f64());
                item.timeout = Some(
                    stated
                        .map(|time| time as u32)
                        .min()
                        .unwrap_or(client.hook_timeout),
                );
            }
            let mut own = essence(hook);
            if listed.is_none() {
                strip(&mut own);
            }
            let identity = |own: &Json, tool: &str| {
                let (own, tool) = (
                    digest_of_json(own.clone()),
                    Digest::of_bytes(tool.as_bytes()),
                );
                Digest::of_bytes(format!("{shared} {own} {tool}").as_bytes())
            };
            let unquoted = without_quotes(&own);
            // What a model is asked is prose, unless its answer can refuse a call.
            let with_its_prose = own.clone();
            if item.timeout.is_none() && own["prompt"].is_string() && own.get("command").is_none() {
                own["prompt"] = "".into();
            }
            for tool in alternatives(matcher.unwrap_or_default()) {
                let mut replaces = Vec::from_iter(unquoted.iter().map(|old| identity(old, tool)));
                // A hook that cannot refuse does no harm by running for fewer tools.
                if item.timeout.is_none() && !tool.is_empty() {
                    replaces.extend(["", ".*"].map(|all| identity(&own, all)));
                }
                let runs = std::mem::take(&mut item.runs);
                add_item(
                    &mut items,
                    identity(&own, tool),
                    Item {
                        runs,
                        replaces,
                        formerly: vec![identity(&with_its_prose, tool)],
                        ..item.clone()
                    },
                );
            }
        }
        items
    }

    pub(super) fn command(&self, value: &Node<'_>, at: Spot) -> Item {
        let mut launch = self.input.launch();
        let text = |key: &str| value.get(key).and_then(Node::text);
        let words = |list: &[Node<'_>]| {
            list.iter()
                .filter_map(Node::text)
                .map(Word::from)
                .collect::<Vec<_>>()
        };
        let cwd = text("cwd").or_else(|| value.get("options")?.get("cwd")?.text());
        cwd.into_iter().for_each(|folder| launch.move_to(folder));
        for variables in ["env", "environment"]
            .into_iter()
            .filter_map(|key| value.get(key))
        {
            for (name, _, setting) in variables.entries() {
                launch.note_variable(name, setting.text().unwrap_or_default());
            }
        }
        let command = value.get("command").unwrap_or(value);
        let arguments = words(value.get("args").map_or(&[], Node::items));
        match command.text() {
            Some(program) if !arguments.is_empty() => {
                // A program's name with arguments of its own is for a shell.
                let (mut all, _) = super::shell::words(program);
                all.extend(arguments);
                launch.arguments(all);
            }
            Some(script) => launch.script(script),
            None => launch.arguments(words(command.items())),
        }
        for script in ["bash", "powershell", "headersHelper"]
            .into_iter()
            .filter_map(text)
        {
            launch.script(script);
        }
        for system in ["linux", "osx", "windows"]
            .into_iter()
            .filter_map(|key| value.get(key))
        {
            let script = system.get("command").unwrap_or(system).text();
            script.into_iter().for_each(|script| launch.script(script));
        }
        // Clients differ in which key wins, so each is named.
        let urls = Vec::from_iter(URL_KEYS.into_iter().chain(["tcp"]).filter_map(text));
        urls.iter().for_each(|url| launch.address(url));
        let label = if !urls.is_empty() {
            format!("calls {}", launch.label())
        } else if text("prompt").is_some() && value.get("command").is_none() {
            "asks a model".to_owned()
        } else {
            format!("runs {}", launch.label())
        };
        Item {
            runs: launch.runs,
            suppliers: launch.suppliers,
            outline: outline(value),
            ..Item::new(label, at)
        }
    }
}

/// The hook as it was before someone put quotes around its paths, so that they may hold a space.
fn without_quotes(hook: &Json) -> Option<Json> {
    let quoted = hook["command"]
        .as_str()
        .filter(|line| line.contains('"') && !line.contains(['\'', '*', '?', '[', '~', '\\']))?;
    let plain = quoted.replace('"', "");
    let words =
        |line: &str| Vec::from_iter(commands(line).into_iter().flat_map(|command| command.words));
    let (with, without) = (words(quoted), words(&plain));
    let are_alike = with.len() == without.len()
        && with.iter().zip(&without).all(|(with, without)| {
            with.text == without.text && (!with.is_quoted || with.text.contains('/'))
        });
    let mut hook = hook.clone();
    hook["command"] = plain.into();
    are_alike.then_some(hook)
}

/// A client runs a repeated hook once, perhaps with the shorter timeout.
fn add_item(items: &mut Items, digest: Digest, item: Item) {
    match items.get_mut(&digest) {
        Some(known) => {
            known.timeout = known.timeout.min(item.timeout);
            known.runs.extend(item.runs);
            known.entries.extend(item.entries);
        }
        None => drop(items.insert(digest, item)),
    }
}

/// Without the keys that change nothing of what runs.
pub(super) fn essence(value: &Node<'_>) -> Json {
    let Json::Object(keys) = value.to_json() else {
        return value.to_json();
    };
    let is_inert = |key: &str, value: &Json| {
        let is_number = value
            .as_f64()
            .is_some_and(|number| number > 0.0 || key == "padding");
        (TEXT_KEYS.contains(&key) && value.is_string()) || (NUMBER_KEYS.contains(&key) && is_number)
    };
    let kept = keys
        .into_iter()
        .filter(|(key, value)| !is_inert(key, value));
    kept.collect::<Map<_, _>>().into()
}

/// `Edit|Write` is two names. Any other matcher is a regular expression.
fn alternatives(matcher: &str) -> Vec<&str> {
    let is_name = |name: &&str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let names: Vec<&str> = matcher.splitn(MAX_MATCHERS, '|').collect();
    if names.iter().all(is_name) {
        names
    } else {
        vec![matcher]
    }
}

/// `Bash(git push*)`, which as a regular expression matches no tool's name. `Web(Fetch|Search)` does.
fn is_a_permission_rule(matcher: &str) -> bool {
    let (tool, argument) = split_call(matcher);
    tool.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !tool.is_empty()
        && argument.is_some_and(|argument| argument.contains([' ', ':', '/']))
}

/// When a hook runs. Clients give their events nearly the same names.
fn occasion(event: &str, matcher: Option<&str>) -> String {
    let tool: String = matcher.unwrap_or("tool").chars().take(80).collect();
    match (event.to_ascii_lowercase().as_str(), matcher) {
        ("pretooluse" | "beforetool", _) => format!("before every {tool} call"),
        ("posttooluse" | "aftertool", _) => format!("after every {tool} call"),
        ("sessionstart", None) => "when a session starts".to_owned(),
        ("userpromptsubmit" | "userpromptsubmitted", None) => "on every prompt".to_owned(),
        ("stop", None) => "whenever the agent stops".to_owned(),
        (_, None) => format!("on {event:.80}"),
        (_, Some(_)) => format!("on {event:.80} ({tool})"),
    }
}
