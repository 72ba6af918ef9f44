//! Checks of what is about to run, and of what ran. Nothing here knows any one client.

mod adapter;
pub(crate) mod audit;
pub(crate) mod decision;
pub(crate) mod floors;
pub(crate) mod gate;
mod site;
pub(crate) mod transcript;

pub(crate) use adapter::{
    Adapter, Answer, Call, Cause, Choice, Printed, Route, Spawn, effort_in, payload,
};
pub(crate) use site::{Level, Site, setting};
