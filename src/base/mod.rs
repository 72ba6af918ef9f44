//! What a change is held against: the branch that it is headed for, the refs that are protected, and
//! what git or a CI service says about a push or a pull request.

mod baseline;
mod ci;
mod proposed;
mod protected;
mod updates;

pub(crate) use baseline::{Baseline, Unfetched, missing_base};
pub(crate) use ci::deleted_ref;
pub(crate) use proposed::Proposed;
pub(crate) use protected::{Protection, has_chain, protected_tips};
pub(crate) use updates::Update;
