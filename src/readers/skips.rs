//! Checks for the faults over which a client skips a whole definition. The agent is still judged,
//! since another version of the client may load it.

use super::fields::Fields;
use crate::document::Node;
use crate::facts::field::{Field, Shape, Typing};
use crate::text::{Flaw, Spot, nearest};

impl Fields<'_> {
    pub fn flag_skipped(&self, at: Spot, reason: &str, help: impl Into<String>) {
        let message = format!("{reason}, so the client skips the file");
        self.flag(Flaw::new(at, message, help));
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
                let reason = format!("the key `{name}` is unknown");
                self.flag_skipped(self.spot(key), &reason, help);
            }
        }
    }

    /// The value of the key `name`, if that value lacks `shape`.
    pub fn misfit(&self, name: &str, shape: Shape, typing: Typing) -> Option<&Node<'_>> {
        let value = self.map.get(name)?;
        Some(value).filter(|value| !shape.fits(value, typing))
    }

    /// Flags each of these fields whose value lacks its shape.
    pub fn flag_misfits<'f>(&self, fields: impl IntoIterator<Item = &'f Field>, typing: Typing) {
        for Field { name, shape, .. } in fields {
            let Some(value) = self.misfit(name, *shape, typing) else {
                continue;
            };
            let (at, wanted) = (self.spot(value), shape.describe());
            if shape.taken_by(value, typing).is_some() {
                let reason = format!("a value inside `{name}` has the wrong type");
                self.flag_skipped(at, &reason, "compare it with the client's schema");
            } else {
                let help = format!("make it {wanted}, or remove it");
                self.flag_skipped(at, &format!("`{name}` is not {wanted}"), help);
            }
        }
    }
}
