//! Shell commands: their words, and the code that they start. Nothing here runs one.

mod follow;
mod launch;
mod lexer;
mod programs;
mod rules;
mod suppliers;
mod tasks;
mod variables;

pub(crate) use launch::{Launch, Origin, has_script_ending, hosts_in};
pub(crate) use lexer::{Word, commands, words};
pub(crate) use programs::{
    inline_script, is_interpreter, is_test_runner, launched, program_name, unwrapped,
};
pub(crate) use rules::{allows_any_code, runs_of_rules};
pub(crate) use suppliers::node_options_load_code;
pub(crate) use variables::{assignment, expand};
