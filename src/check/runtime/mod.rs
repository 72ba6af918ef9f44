//! Checks of the model that is about to run, or that did.

pub(crate) mod audit;
pub(crate) mod claude_hook;
mod claude_payload;
mod claude_routing;
mod floors;
pub(crate) mod gate;
mod transcript;
