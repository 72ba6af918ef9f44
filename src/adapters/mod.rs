//! What a client's folder gives to the run-time checks: how to read its hook's input and its
//! transcripts, and which model it will pick. Nothing here knows any one client.

mod adapter;
mod site;
pub(crate) mod transcript;

pub(crate) use adapter::{
    Adapter, Answer, Call, Cause, Choice, Printed, Route, Spawn, effort_in, json_of, payload,
};
pub(crate) use site::{Level, Site, setting, toml_setting};
