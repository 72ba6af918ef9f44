//! What the readers of all clients share: finding their files, and turning keys into facts.
//! Nothing here knows any one client; `clients` does.

mod agents;
mod dotenv;
mod fields;
mod filters;
mod gather;
pub(crate) mod header;
mod keys;
pub(crate) mod limits;
mod pages;
mod place;
mod plain;
mod reader;
mod search;
pub(crate) mod shared_environment;
mod skips;
mod values;

pub(crate) use fields::Fields;
pub(crate) use gather::{read_all, read_one};
#[cfg(test)]
pub(crate) use keys::HOUSEKEEPING;
pub(crate) use pages::{SITE_KEYS, is_among_other_kinds};
pub(crate) use place::{Place, Purpose, join_inside};
pub(crate) use reader::{
    Claim, FileReading, Found, Input, Lint, Reader, Reading, Reference, Terms,
};
pub(crate) use search::Search;
pub(crate) use shared_environment::SHARED_ENVIRONMENT;
pub(crate) use values::{digest_of, setting_value, variable};
