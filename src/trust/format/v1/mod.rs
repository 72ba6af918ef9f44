//! Format 1, which is read and never written.

mod held;
mod open;
mod respell;
mod stored;

pub(super) use held::holds;
pub(super) use open::open;
pub(super) use respell::respell;
pub(super) use stored::{Roster, VERSION};
