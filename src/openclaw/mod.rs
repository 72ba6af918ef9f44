//! Provisions Markdown agents into OpenClaw. It sits on top of the guard, which never imports it.

pub(crate) mod agent;
mod config;
mod json_edit;
mod screening;
pub(crate) mod settings;
pub(crate) mod sources;
mod state;
pub(crate) mod sync;
pub(crate) mod watch;

/// Starts the id of every agent that is ours to manage.
const PREFIX: &str = "cn_";
