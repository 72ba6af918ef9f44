//! What an agent may call: lists of tools, or rules in order.

mod gain;
mod names;
mod rules;
mod tools;
mod wildcard;

pub(crate) use gain::Action;
pub(crate) use gain::{Gain, Granted};
pub(crate) use names::{Side, ToolNames, bare_name, is_run_together, without_server_wildcard};
pub(crate) use rules::{DefaultRule, Permission};
pub(crate) use rules::{Tries, gains_of_rules, weight_of};
pub(crate) use tools::{Tools, names_in};
