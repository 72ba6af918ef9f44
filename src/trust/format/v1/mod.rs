//! Format 1: its frozen types, and their conversion to and from subjects.

mod held;
mod open;
mod store;
mod stored;

pub(super) use held::{holds, narrow};
pub(super) use open::open;
pub(super) use store::store;
pub(super) use stored::{Roster, VERSION};
