//! The policy, signed rosters, their chain, and keys.

mod chain;
mod files;
pub(crate) mod format;
mod git_signing;
mod key;
mod link;
mod organisation;
mod policy;
mod policy_file;
mod request;
mod requirement;
mod roster;
mod signer;
mod validity;

pub(crate) use chain::Chain;
pub(crate) use files::{ChainFiles, ROSTERS_PATH, roster_path, signature_path};
pub(crate) use format::Coverage;
pub(crate) use git_signing::own_key;
pub(crate) use key::PublicKey;
pub(crate) use link::Link;
pub(crate) use organisation::{ORG_KEY, ORG_TRUST_KEY, OrgChoice, Organisation};
pub(crate) use policy::{POLICY_PATH, Policy, Profile, Queues, Requests, UnknownAgents};
pub(crate) use policy_file::PolicyFile;
pub(crate) use request::{Asked, REQUESTS_PATH, Request};
pub(crate) use requirement::Requirement;
pub(crate) use roster::{Roster, TABLE_EFFORT};
pub(crate) use signer::{Signer, generate_key, public_half_of};
