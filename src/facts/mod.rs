//! What every reader turns files into: subjects, with facts of a few types.

mod capabilities;
mod client;
pub(crate) mod condition;
pub(crate) mod field;
pub(crate) mod grants;
mod item;
mod key;
mod members;
pub(crate) mod model;
pub(crate) mod powers;
mod role_id;
mod scale;
mod slot;
mod subject;
mod texts;
mod triggers;
mod value;

pub(crate) use client::Client;
pub(crate) use item::{Item, Items, Runs};
pub(crate) use key::{Key, Topic};
pub(crate) use powers::Capability;
pub(crate) use role_id::RoleId;
pub(crate) use scale::{Bypass, Scale, UNSET};
pub(crate) use slot::{Slot, SubjectId};
pub(crate) use subject::{Kind, KindName, Scope, Subject, Subjects};
pub(crate) use value::{Fact, Facts, Value, add_fact};
