//! Blocks unsigned downgrades of AI agents' models and privileges.
//!
//! The library is for orchestrators: open a [`Guard`] on a repository, and ask it before each
//! invocation. [`generate_agents_sha256`], [`verify_sha_matches`], [`load_agents_manifest`] and
//! [`validate_agent_in_roster`] work on single files, with no repository.

// Data flows one way, and `docs/architecture.md` has the map:
// source → readers → subjects → compare → changes → findings → report
mod api;
mod check;
mod cli;
mod clients;
mod compare;
mod digest;
mod document;
mod edit;
mod environment;
mod error;
mod facts;
mod files;
mod install;
mod lint;
mod openclaw;
mod readers;
mod redteam;
mod report;
mod roles;
mod scan;
mod source;
mod stored;
mod text;
mod trust;

#[doc(hidden)]
pub mod internal;

pub use api::{
    Decision, Guard, Request, generate_agents_sha256, load_agents_manifest,
    validate_agent_in_roster, verify_sha_matches,
};
pub use error::{Error, Result};
pub use report::{Finding, Rule, Severity};
