//! Role tables and registries, the record of the working table's hash, and the packets that carry it.

mod assignments;
mod cell;
mod columns;
mod markdown;
pub(crate) mod packet;
mod record;
mod registry;
mod rendered;
mod rows;
mod stray;
mod table;

pub(crate) use assignments::{Roles, role_subjects};
pub(crate) use columns::Layout;
pub(crate) use record::{HashRecord, RECORD_PATH};
pub(crate) use registry::Registry;
pub(crate) use rows::FallbackEffort;
pub(crate) use table::Table;

#[cfg(test)]
mod tests;
