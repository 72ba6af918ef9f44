//! Drives the real binary in real repositories, with a file per topic.
#![allow(clippy::unwrap_used, clippy::print_stderr)]

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod bad_input;
mod check_agents;
mod ci;
mod claude_hook;
mod commit;
mod definitions;
mod faults;
mod formats;
mod gate;
mod git_cases;
mod harnesses;
mod install;
mod keyless_property;
mod openclaw;
mod packets;
mod policy;
mod red_team;
mod review;
mod server;
mod setup;
mod team;
