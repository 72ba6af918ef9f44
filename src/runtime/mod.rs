//! Checks of what is about to run, and of what ran. `adapters` says what differs between clients.

pub(crate) mod audit;
pub(crate) mod decision;
pub(crate) mod floors;
pub(crate) mod gate;
pub(crate) mod launch;
mod nearby;
mod packets;
mod requirements;
