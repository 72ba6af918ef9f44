//! Role tables in Markdown, and the record of the roster's hash.

mod cell;
mod columns;
mod markdown;
pub(crate) mod packet;
mod record;
mod rendered;
mod rows;
mod stray;
mod table;

use std::collections::BTreeMap;

use crate::facts::RoleId;
pub(crate) use columns::Layout;
pub(crate) use record::{HashRecord, RECORD_PATH};
pub(crate) use rows::FallbackEffort;
pub(crate) use table::Table;

use crate::facts::model::Assignment;
use crate::text::Located;

pub(crate) type Roles = BTreeMap<RoleId, Located<Assignment>>;

#[cfg(test)]
mod tests;
