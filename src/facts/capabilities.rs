//! What a subject can do, read off its facts. What grants is read generously, and what restricts
//! counts only where it is certain.

use std::collections::BTreeMap;

use super::grants::{Action, Limit, Matcher, Pattern, Permission, covers};
use super::powers::{Capability, Switch};
use super::triggers::is_open_to_strangers;
use super::{Bypass, Client, Fact, Key, Kind, Runs, Subject, Topic, Value};
use crate::text::{Located, Spot};

/// Each with the tool or the setting that gives it, in words.
pub(crate) type Capabilities = BTreeMap<Capability, Located<String>>;

impl Subject {
    pub fn capabilities(&self) -> Capabilities {
        let mut reading = Reading {
            subject: self,
            found: Capabilities::new(),
        };
        match self.client {
            Some(client) => reading.read(client),
            None if self.is_run_unasked() => {
                reading.add(&[Capability::Hooks], "the file", Spot::START);
            }
            None => {}
        }
        reading.found
    }

    /// A pinned file, or a script that the tree lacks, is not.
    fn is_run_unasked(&self) -> bool {
        let is_there = |topic| matches!(self.get(&Key::for_topic(topic)), Some(Value::Digest(_)));
        is_there(Topic::Script) || is_there(Topic::Loaded)
    }
}

struct Reading<'a> {
    subject: &'a Subject,
    found: Capabilities,
}

impl<'a> Reading<'a> {
    fn ordered_rules(&self) -> &'a [Located<Permission>] {
        match self.subject.get(&Key::PERMISSIONS) {
            Some(Value::Rules(rules)) => rules,
            _ => &[],
        }
    }

    /// The client's own, and those that a rule names, such as a server's.
    fn usual_tools(&self, client: &Client) -> Vec<&'a str> {
        let named = self.ordered_rules().iter().map(|rule| rule.tool.as_str());
        let mut tools: Vec<&str> = client.powers.tools.iter().copied().chain(named).collect();
        tools.dedup();
        tools
    }

    fn add(&mut self, capabilities: &[Capability], cause: &str, at: Spot) {
        for capability in capabilities {
            self.found
                .entry(*capability)
                .or_insert_with(|| Located::new(cause.to_owned(), at));
        }
    }

    fn add_tool(&mut self, client: &Client, name: &str, at: Spot) {
        if let Some(capability) = (client.powers.of_tool)(name) {
            self.add(&[capability], &format!("the tool `{name}`"), at);
        }
    }

    fn read(&mut self, client: &Client) {
        let subject = self.subject;
        if subject.kind == Kind::Agent || subject.has(Topic::Tools) {
            self.tools_it_has(client);
        } else {
            self.tools_it_approves(client);
        }
        for (key, fact) in &subject.facts {
            self.fact(client, key, fact);
        }
        if subject.kind == Kind::CiAgent {
            self.unattended(client);
        }
        for (key, fact) in &subject.facts {
            for switch in switches_at(client, key, fact) {
                self.found.retain(|own, _| !switch.takes.contains(own));
            }
        }
    }

    /// An agent has whatever its list and its rules leave it, even if a person is asked first.
    fn tools_it_has(&mut self, client: &Client) {
        let tools = self.subject.tools();
        let at = tools.allow.as_ref().map(|list| list.at).unwrap_or_default();
        for name in tools.reachable(&client.tool_names, &self.usual_tools(client)) {
            if self
                .last_word_on(&name)
                .is_none_or(|action| action != Action::Deny)
            {
                self.add_tool(client, &name, at);
            }
        }
    }

    /// Anything else has the tools that it lets through without asking.
    fn tools_it_approves(&mut self, client: &Client) {
        for name in self.usual_tools(client) {
            if self.last_word_on(name) == Some(Action::Allow) {
                self.add_tool(client, name, Spot::default());
            }
        }
        let Some(lists) = self.subject.get(&Key::RULES).and_then(Value::lists) else {
            return;
        };
        let rules = Matcher::new([lists], client.read_rule);
        for (entry, at) in lists
            .iter()
            .filter(|(entry, _)| entry.list == Action::Allow)
        {
            for pattern in (client.read_rule)(&entry.rule, Action::Allow) {
                let matched = (client.powers.tools.iter().copied())
                    .filter(|tool| covers(&pattern.tool, tool));
                for tool in matched.chain([pattern.tool.as_str()]) {
                    let call = Pattern::new(tool, pattern.limit.clone());
                    // Matching every rule against every other is only worth it once.
                    if let Some(capability) = (client.powers.of_tool)(tool)
                        && !self.found.contains_key(&capability)
                        && !rules.holds_back(&call, Action::Deny)
                    {
                        self.add(&[capability], &format!("the rule `{}`", entry.rule), at);
                    }
                }
            }
        }
    }

    /// Where the last matching rule wins: the loosest that any call of this tool can get.
    fn last_word_on(&self, tool: &str) -> Option<Action> {
        let mut loosest = None;
        for rule in self.ordered_rules().iter().rev() {
            let Permission {
                pattern, action, ..
            } = &rule.value;
            if rule.tool != tool && !covers(&rule.tool, tool) && !rule.tool.contains('?') {
                continue;
            }
            if pattern == "*" && !rule.tool.contains('?') {
                return loosest.max(Some(*action));
            }
            loosest = loosest.max(Some(*action).filter(|action| *action != Action::Deny));
        }
        loosest
    }

    fn fact(&mut self, client: &Client, key: &Key, fact: &Fact) {
        let name = key.path.last().map_or("", String::as_str);
        let first_item = fact.items().and_then(|items| items.values().next());
        // The line of a hook or a server could hold a secret.
        let at = first_item.map_or(fact.at, |item| item.at).unquoted();
        let mut has_switch = false;
        for switch in switches_at(client, key, fact) {
            // An agent's mode approves only the tools that it has anyway.
            let is_beyond = |own: &&Capability| {
                self.subject.kind != Kind::Agent || !Capability::OF_TOOLS.contains(own)
            };
            let given: Vec<Capability> = switch.gives.iter().filter(is_beyond).copied().collect();
            self.add(&given, &format!("`{name}`"), at);
            has_switch = true;
        }
        let names_settings =
            first_item.is_some_and(|item| matches!(item.runs[..], [Runs::Settings(_)]));
        match key.topic {
            _ if has_switch => {}
            Topic::Server => self.add(&[Capability::Mcp], &format!("the server `{name}`"), at),
            Topic::Hook => self.add(&[Capability::Hooks], &format!("a {name} hook"), at),
            Topic::Helper if !names_settings => {
                self.add(&[Capability::Hooks], &format!("`{name}`"), at);
            }
            // Such a file is signed whole, and could allow anything.
            Topic::Helper if self.subject.kind == Kind::CiAgent => {
                self.add(Capability::OF_TOOLS, "its file of settings", at);
            }
            Topic::Plugin if fact.word() != Some("false") => {
                self.add(&[Capability::Hooks], &format!("the plugin `{name}`"), at);
            }
            Topic::InlineShell => {
                self.add(
                    &[Capability::Shell, Capability::Hooks],
                    "its inline shell",
                    at,
                );
            }
            Topic::Level | Topic::Mode if self.is_bypass(client, key, fact) => {
                self.add(&[Capability::Bypass], &format!("`{name}`"), at);
            }
            _ => {}
        }
    }

    fn is_bypass(&self, client: &Client, key: &Key, value: &Value) -> bool {
        let Some(scale) = client.scale_of(key) else {
            return false;
        };
        // In a workflow, an expression can come to any value.
        let could_be_any = self.subject.kind == Kind::CiAgent && value.word().is_none();
        scale.is_bypass(value) || (could_be_any && !matches!(scale.bypass, Bypass::Words([])))
    }

    /// In CI nobody is asked, so a tool that is not approved is refused, unless approval is off.
    fn unattended(&mut self, client: &Client) {
        let subject = self.subject;
        let lists = |topic: Topic| {
            let facts = subject
                .facts
                .iter()
                .filter(move |(key, _)| key.topic == topic);
            facts.filter_map(|(key, fact)| Some((key, fact.lists()?)))
        };
        let rules = Matcher::new(lists(Topic::Rules).map(|(_, all)| all), client.read_rule);
        // Each of these lists is all that the run has.
        let only: Vec<_> = lists(Topic::Only)
            .filter(|(key, _)| key.path.iter().any(|part| part.ends_with("tools")))
            .map(|(_, list)| list)
            .collect();
        let is_listed = |tool: &str| {
            only.iter().all(|list| {
                let mut patterns = (list.rules_in(Action::Allow))
                    .flat_map(|rule| (client.read_rule)(rule, Action::Allow));
                patterns.any(|pattern| covers(&pattern.tool, tool))
            })
        };
        let is_bypassed = self.found.contains_key(&Capability::Bypass);
        for tool in client.powers.tools {
            let capability = (client.powers.of_tool)(tool);
            let is_free =
                is_bypassed || capability.is_some_and(|own| client.powers.in_ci.contains(&own));
            if is_free
                && (is_listed(tool) || capability == Some(Capability::Mcp))
                && !rules.holds_back(&Pattern::new(tool, Limit::None), Action::Deny)
            {
                self.add_tool(client, tool, Spot::default());
            }
        }
        if is_open_to_strangers(subject, client.powers.action_checks_actor) {
            self.add(&[Capability::PublicTrigger], "its events", Spot::default());
        }
    }
}

fn switches_at<'a>(
    client: &Client,
    key: &'a Key,
    fact: &'a Fact,
) -> impl Iterator<Item = &'static Switch> + 'a {
    // A list gives only by what it allows.
    let has_effect = fact
        .lists()
        .is_none_or(|lists| lists.rules_in(Action::Allow).next().is_some());
    let is_a_setting = !matches!(
        key.topic,
        Topic::Server | Topic::Hook | Topic::Plugin | Topic::Token
    );
    client.powers.switches.iter().filter(move |switch| {
        let has_value = switch.values.iter().any(|value| fact.stands_for(value));
        has_effect
            && is_a_setting
            && key.path.last().is_some_and(|name| name == switch.key)
            && (switch.values.is_empty() || has_value)
    })
}
