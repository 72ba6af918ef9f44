//! What an agent may call: lists of tools, or rules in order.

mod gain;
mod rules;
mod tools;
mod wildcard;

pub(crate) use gain::Action;
pub(crate) use gain::{Gain, Granted};
pub(crate) use rules::Permission;
pub(crate) use rules::{Tries, gains_of_rules, weight_of};
pub(crate) use tools::{Side, Synonyms, Tools, names_in, no_synonyms};
