//! Anyone can commit a symlink, so no write may follow one out of its repository.

use std::path::Path;

use crate::error::{Error, Result};

/// Fails if `path` passes a symlink in a working tree that leads out of that tree, or into `.git`.
pub(crate) fn refuse_link_out_of_repository(path: &Path) -> Result<()> {
    let path = std::path::absolute(path).map_err(|cause| Error::io("write", path, cause))?;
    for link in path.ancestors().filter(|link| link.is_symlink()) {
        // A link that dangles is replaced, and never followed.
        let (Some(Ok(folder)), Ok(target)) =
            (link.parent().map(Path::canonicalize), link.canonicalize())
        else {
            continue;
        };
        let Some(root) = folder.ancestors().find(|above| above.join(".git").exists()) else {
            continue;
        };
        let is_in_working_tree = |place: &Path| {
            place
                .strip_prefix(root)
                .is_ok_and(|inside| !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")))
        };
        if is_in_working_tree(&folder) && !is_in_working_tree(&target) {
            let reason = format!(
                "the symlink {} leads out of the working tree, to {}",
                link.display(),
                target.display()
            );
            return Err(Error::io("write", &path, reason).with_help(
                "replace the symlink with what it stands for; or, if that place is meant, name its real path",
            ));
        }
    }
    Ok(())
}
