//! Checks of the model that is about to run, or that did. A client's own protocol is in its folder.

pub(crate) mod audit;
pub(crate) mod floors;
pub(crate) mod gate;
