//! The policy, signed rosters, their chain, and keys.

mod chain;
mod files;
mod key;
mod link;
mod policy;
mod signed;
mod signer;

pub(crate) use chain::Chain;
pub(crate) use files::{ChainFiles, ROSTERS_PATH, roster_path, signature_path};
pub(crate) use key::PublicKey;
pub(crate) use link::Link;
pub(crate) use policy::{POLICY_PATH, Policy, PolicyFile, Profile, Queues, UnknownAgents};
pub(crate) use signed::Roster;
pub(crate) use signer::{Signer, generate_key};
