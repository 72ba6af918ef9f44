//! The policy, signed rosters, their chain, and keys.

mod chain;
mod files;
pub(crate) mod format;
mod key;
mod link;
mod policy;
mod policy_file;
mod roster;
mod signer;

pub(crate) use chain::Chain;
pub(crate) use files::{ChainFiles, ROSTERS_PATH, roster_path, signature_path};
pub(crate) use key::PublicKey;
pub(crate) use link::Link;
pub(crate) use policy::{POLICY_PATH, Policy, Profile, Queues, RuleSetting, UnknownAgents};
pub(crate) use policy_file::PolicyFile;
pub(crate) use roster::{Roster, TABLE_EFFORT};
pub(crate) use signer::{Signer, generate_key};
