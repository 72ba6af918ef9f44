//! Checks for the faults over which a client skips a whole definition. The agent is still judged,
//! since another version of the client may load it.

use super::fields::Fields;
use crate::facts::field::{Field, Typing};
use crate::text::{Flaw, Spot, nearest};

impl Fields<'_> {
    pub fn flag_skipped(&self, at: Spot, reason: &str, help: impl Into<String>) {
        self.flag(Flaw::new(
            at,
            format!("{reason}, so the client skips the file"),
            help,
        ));
    }

    /// Flags each of `names` that has no text.
    pub fn flag_missing(&self, names: &[&str]) {
        if let Err(flaw) = self.require(names) {
            self.flag(flaw);
        }
    }

    /// Flags each key that `table` lacks.
    pub fn flag_unknown_keys(&self, table: &[Field]) {
        let names = || table.iter().map(|field| field.name);
        for (name, key, _) in self.map.entries() {
            if !names().any(|known| known == name) {
                let help = nearest(name, names()).map_or("remove it".to_owned(), |near| {
                    format!("did you mean `{near}`?")
                });
                self.flag_skipped(
                    self.spot(key),
                    &format!("the key `{name}` is unknown"),
                    help,
                );
            }
        }
    }

    /// Flags each of these fields whose value lacks its shape.
    pub fn flag_misfits<'f>(&self, fields: impl IntoIterator<Item = &'f Field>, typing: Typing) {
        for Field { name, shape, .. } in fields {
            let Some(value) = self
                .map
                .get(name)
                .filter(|value| !shape.fits(value, typing))
            else {
                continue;
            };
            let (reason, help) = match shape.taken_by(value, typing) {
                None => (
                    format!("`{name}` is not {}", shape.describe()),
                    format!("make it {}, or remove it", shape.describe()),
                ),
                Some(_) => (
                    format!("a value inside `{name}` has the wrong type"),
                    "compare it with the client's schema".to_owned(),
                ),
            };
            self.flag_skipped(self.spot(value), &reason, help);
        }
    }
}
