//! Adversarial review with checked evidence. It sits on top of the guard, which never imports it.

pub(crate) mod artifact;
pub(crate) mod calls;
pub(crate) mod classify;
mod documents;
mod evidence;
mod hedges;
pub(crate) mod outcome;
pub(crate) mod packets;
pub(crate) mod persona;
mod presets;
mod prompts;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod runner;
mod sections;
pub(crate) mod synthesis;
pub(crate) mod target;

/// The role whose model the reviewers run on.
pub(crate) const ROLE: &str = "red-team";
pub(crate) const OUTPUT_FOLDER: &str = "docs/red-team";
