//! What a comparison has to know about the client that loads a subject.

use std::fmt;

use super::field::{Field, Meaning, Shape};
use super::grants::{Action, DefaultRule, ToolNames};
use super::scale::Scale;

pub(crate) struct Client {
    /// Signed rosters and reports give this as `harness`.
    pub id: &'static str,
    /// The keys of an agent's definition.
    pub agent_fields: &'static [Field],
    /// The orders of facts that its reader makes, and that no one key holds.
    pub other_scales: &'static [Scale],
    /// Whether it loads a definition that has other keys too, such as `license`.
    pub ignores_unknown_keys: bool,
    /// Whether it takes `High` for `high`.
    pub folds_case_of_effort: bool,
    pub tool_names: ToolNames,
    /// What it does with a call that no permission rule matches. Later entries win.
    pub default_actions: &'static [DefaultRule],
    /// The events at which a hook can refuse something, so that removing the hook widens.
    pub blocking_events: &'static [&'static str],
    /// The ids of other clients whose agents it loads too, where it has none of that name.
    pub also_loads: &'static [&'static str],
    /// Its own agents, which a project's agent of the same name replaces.
    pub built_in_agents: &'static [&'static str],
}

impl Client {
    pub const fn new(id: &'static str, agent_fields: &'static [Field]) -> Self {
        Self {
            id,
            agent_fields,
            other_scales: &[],
            ignores_unknown_keys: true,
            folds_case_of_effort: false,
            tool_names: ToolNames::PLAIN,
            default_actions: &[("*", "*", Action::Allow)],
            blocking_events: &["PreToolUse"],
            also_loads: &[],
            built_in_agents: &[],
        }
    }

    pub fn scale(&self, name: &str) -> Option<&'static Scale> {
        scale_in(self.agent_fields, name)
            .or_else(|| self.other_scales.iter().find(|scale| scale.name == name))
    }

    pub fn has_tool_list(&self) -> bool {
        self.agent_fields
            .iter()
            .any(|field| field.name == "tools" && !matches!(field.meaning, Meaning::Opaque))
    }
}

fn scale_in(fields: &'static [Field], name: &str) -> Option<&'static Scale> {
    fields
        .iter()
        .find_map(|field| match (field.meaning, field.shape) {
            (Meaning::Level(scale), _) if scale.name == name => Some(scale),
            (Meaning::Group, Shape::Record(inner) | Shape::Open(inner)) => scale_in(inner, name),
            _ => None,
        })
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}
