//! What the readers of all clients share: finding their files, and turning keys into facts.
//! Nothing here knows any one client; `clients` does.

mod agents;
pub(crate) mod attachments;
mod by_path;
mod call;
mod credentials;
mod dotenv;
mod fields;
mod files;
mod filters;
mod flags;
mod gather;
pub(crate) mod header;
mod hidden;
mod hooks;
mod ignored;
mod keys;
pub(crate) mod limits;
mod lists;
mod nodes;
mod notes;
mod outcome;
mod outline;
mod pages;
mod parts;
mod paths;
mod place;
mod plain;
mod reader;
mod search;
mod servers;
pub(crate) mod shared_environment;
pub(crate) mod shell;
mod skills;
mod skips;
mod supporting;
mod values;
pub(crate) mod wiring;

pub(crate) use credentials::is_credential;
pub(crate) use fields::Fields;
pub(crate) use files::{data_file, settings_file};
pub(crate) use filters::UsualPlaces;
pub(crate) use flags::Syntax;
pub(crate) use gather::{read_all, read_one};
#[cfg(test)]
pub(crate) use keys::HOUSEKEEPING;
pub(crate) use notes::{is_a_comment, names_a_power};
pub(crate) use outcome::differ_only_in_prose;
pub(crate) use outline::outline;
pub(crate) use pages::{SITE_KEYS, is_among_other_kinds, is_readme};
pub(crate) use paths::{is_prose, path_inside};
pub(crate) use place::{Place, Purpose, is_a_test_or_record, is_code, join_inside};
pub(crate) use reader::{
    Call, Claim, FileReading, Found, Input, Launcher, Lint, ReadOptions, Reader, Reading,
    Reference, Uses,
};
pub(crate) use search::Search;
pub(crate) use servers::has_a_transport;
pub(crate) use values::{digest_of, setting_value, variable};
