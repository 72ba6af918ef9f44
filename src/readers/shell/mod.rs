//! Shell commands: their words, and the code that they start. Nothing here runs one, and no script
//! that a command names is parsed.

mod follow;
mod launch;
mod lexer;
mod programs;
mod variables;

pub(crate) use launch::{Launch, Origin};
pub(crate) use lexer::{Word, commands, words};
pub(crate) use programs::{inline_script, launched, program_name, unwrapped};
pub(crate) use variables::{assignment, expand};
