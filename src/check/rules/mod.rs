//! Pure checks of what was read against the signed roster in force. Rules never read or print.

mod breach;
pub(crate) mod definitions;
pub(crate) mod packets;
pub(crate) mod signed_files;
pub(crate) mod slips;
pub(crate) mod tables;
pub(crate) mod usage;
