//! The only place that reads the environment. A variable that is empty counts as unset, since CI
//! services set one that has no value to the empty string.
#![expect(clippy::disallowed_methods, reason = "this is the one place")]

use std::ffi::OsString;
use std::path::PathBuf;

/// `None` also for a value that is not UTF-8.
pub(crate) fn text(name: &str) -> Option<String> {
    value(name)?.into_string().ok()
}

pub(crate) fn path(name: &str) -> Option<PathBuf> {
    value(name).map(PathBuf::from)
}

/// The entries of a list such as `PATH`.
pub(crate) fn paths(name: &str) -> Vec<PathBuf> {
    value(name)
        .map(|list| std::env::split_paths(&list).collect())
        .unwrap_or_default()
}

/// Every variable whose name and value are UTF-8.
pub(crate) fn all() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

pub(crate) fn names() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok())
}

pub(crate) fn is_ci() -> bool {
    text("CI").is_some_and(|value| !["0", "false"].contains(&value.to_ascii_lowercase().as_str()))
}

fn value(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
