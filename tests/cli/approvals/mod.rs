//! Approvals: a file for each part of `docs/approving.md`, and a seeded search for each of its
//! properties. The searches run the real binary behind a real server, and their oracles read only
//! the files.

mod branches;
pub mod cache;
mod commuting;
mod corners;
mod ends;
mod files;
mod no_more;
mod no_way_back;
mod owners;
mod releases;
mod remote;
mod retiring;
mod stays_temporary;
