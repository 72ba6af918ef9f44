//! Role tables in Markdown, and the record of the roster's hash.

mod cell;
mod columns;
mod markdown;
mod record;
mod rendered;
mod role;
mod rows;
mod stray;
mod table;

use std::collections::BTreeMap;

pub(crate) use columns::Layout;
pub(crate) use record::{HashRecord, RECORD_PATH};
pub(crate) use role::RoleId;
pub(crate) use rows::FallbackEffort;
pub(crate) use table::Table;

use crate::model::Assignment;
use crate::text::Stated;

pub(crate) type Roles = BTreeMap<RoleId, Stated<Assignment>>;

#[cfg(test)]
mod tests;
