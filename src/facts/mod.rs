//! Subjects and their facts.

pub(crate) mod model;
mod role_id;

pub(crate) use role_id::RoleId;
