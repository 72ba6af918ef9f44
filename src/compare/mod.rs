//! The one comparison of subjects, which serves `verify`, `sign`, `diff`, `log` and the run-time
//! checks. It yields typed changes; `wording` alone puts them into words.

mod agents;
mod change;
mod comparison;
mod counterparts;
mod facts;
mod files;
mod models;
mod policy;
mod privileges;
mod roles;
mod rosters;
mod settings;
mod wording;

pub(crate) use change::{Change, Effect, What};
pub(crate) use comparison::Comparison;
pub(crate) use counterparts::counterparts;
pub(crate) use wording::{Floor, Words};

#[cfg(test)]
mod tests;
