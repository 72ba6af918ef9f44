//! From a tree and the roster in force to findings. Nothing here knows whether it is in a hook.

pub(crate) mod approvals;
mod arrivals;
mod asking;
mod baseline;
mod branches;
mod chain_status;
mod ci;

mod commits;
mod fallbacks;
pub(crate) mod history;
pub(crate) mod inventory;
mod judged;
mod launch;
mod old_warnings;
pub(crate) mod overview;
mod proposed;
mod protected;
mod push;
mod quotes;
mod reference;
mod requirements;
pub(crate) mod rules;
mod run;
pub(crate) mod runtime;
mod since;
mod unsigned;
mod updates;
mod verdict;

pub(crate) use arrivals::{Arrival, arrivals};
pub(crate) use asking::signers;
pub(crate) use baseline::Baseline;
pub(crate) use branches::all_branches;
pub(crate) use chain_status::ChainStatus;
pub(crate) use commits::{Commits, combine};
pub(crate) use judged::Judged;
pub(crate) use launch::before_launch;
pub(crate) use old_warnings::hide_old_warnings;
pub(crate) use proposed::Proposed;
pub(crate) use protected::Protection;
pub(crate) use push::deleted_in_ci;
pub(crate) use run::{Anchors, Check, not_guarded};
pub(crate) use updates::Update;
