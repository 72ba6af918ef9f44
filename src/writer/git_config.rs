//! Edits a repository's own git configuration.

use super::Plan;
use crate::error::{Context, Result};
use crate::source::{Repo, read_named_file};

impl Plan {
    /// Gives each key this one value, and keeps every other byte.
    pub fn set_in_git_config(
        &mut self,
        repo: &Repo,
        values: &[(&'static str, String)],
    ) -> Result<()> {
        let path = repo.common_dir().join("config");
        let before = read_named_file(&path)?;
        let cannot_edit = || format!("cannot edit {}", path.display());
        let mut config =
            gix::config::File::try_from(gix::bstr::BStr::new(&before)).context(cannot_edit())?;
        for (key, value) in values {
            if let Ok(mut values) = config.raw_values_mut(*key) {
                values.delete_all();
            }
            config
                .set_raw_value(*key, value.as_str())
                .context(cannot_edit())?;
        }
        let after = config.to_bstring().into();
        self.edit(path, before, after);
        Ok(())
    }
}
