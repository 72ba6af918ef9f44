//! Reads everything that a policy guards in one tree.

pub(crate) mod census;
pub(crate) mod code;
mod contents;
mod draft;
pub(crate) mod gaps;
pub(crate) mod queue;
pub(crate) mod survey;

pub(crate) use contents::{Scan, WorkingTable, read_policy, read_record, read_table};
