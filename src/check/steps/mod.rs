//! The steps of a verdict. Each holds something that was read to the roster in force, and gives
//! findings. None reads a file or prints.

mod breach;
pub(crate) mod definitions;
pub(crate) mod packets;
pub(crate) mod signed_files;
pub(crate) mod tables;
pub(crate) mod unsigned;
pub(crate) mod usage;
