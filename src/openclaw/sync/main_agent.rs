//! OpenClaw has an agent `main` only while its configuration lists none. So a sync that adds the
//! first entry adds one for `main` too, and takes it out with the last.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Sync;
use crate::error::Result;
use crate::openclaw::config::Entry;

const MAIN: &str = "main";

/// The entry for `main`. OpenClaw has retired `default: true`, but only that marker keeps the
/// workspace, the heartbeat and every channel with `main`. OpenClaw translates the marker as it
/// loads.
fn fields(is_default: bool) -> Value {
    if is_default {
        json!({ "default": true })
    } else {
        json!({})
    }
}

impl Sync<'_> {
    /// Whether `id` is the entry of `main` as a sync wrote it. Once edited, the entry is the
    /// user's.
    pub(super) fn is_our_main(&self, id: &str) -> bool {
        let is_unedited = |entry: &Entry| [true, false].map(fields).contains(&entry.fields);
        id == MAIN && self.before.set_main && self.config.agents.get(MAIN).is_some_and(is_unedited)
    }

    pub(super) fn keep_main(&mut self, had_no_agents: bool) -> Result<()> {
        self.after.set_main = false;
        if !had_no_agents && !self.is_our_main(MAIN) {
            return Ok(());
        }
        let others = Vec::from_iter(self.config.defined().filter(|(id, _)| *id != MAIN));
        let has_an_owner =
            others.iter().any(|(_, entry)| entry.is_default()) || self.user_set_ownership();
        let mut main = self.config.agents.get(MAIN).cloned().unwrap_or_default();
        self.after.set_main = !others.is_empty();
        main.fields = if self.after.set_main {
            fields(!has_an_owner)
        } else {
            Value::Null
        };
        if had_no_agents && self.after.set_main {
            self.notes
                .push("the default agent `main` is added to the list too; OpenClaw would otherwise drop it".to_owned());
        }
        self.config
            .update(&BTreeMap::from([(MAIN.to_owned(), Some(main))]))
    }
}
