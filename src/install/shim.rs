//! The small scripts that git runs, and how one gets into place with nothing lost.

use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::read_if_present;
use crate::writer::{Access, Plan};

const EARLIER_SUFFIX: &str = "before-agentguard";
const EDITED_SUFFIX: &str = "edited";
const MARK: &str = "hook of agentguard. `agentguard uninstall` removes it.";

/// The digests of the shims that release 0.2 wrote. Nobody has edited such a file, so it is replaced.
const RELEASED: [&str; 6] = [
    "b61b698fa632ed8a88413147cc77ab747eb048e2b2ac8ae880c1fcc369b6c462",
    "6c61b7dab443629d3f90655ca8ad7444d76e5dfd78a9cb120fcab40d94ea8208",
    "9b86fc8e5c92600d22c848ca1a490b642deb1ac9c1b44f7b1b68093fa8535248",
    "2f18db780e1789247676cd332120a8445ff810ed726677da3239590764e9a51a",
    "d92e09babdf54741b57414a4f1a1d87c4ea35c8490458c1ebf09a30503c06371",
    "b2a2245058ea1bc2aa34f92754d6b275aebfce6b802df9bcdb5f103771eaff0d",
];

/// Editors and desktop clients start git without the user's own `PATH`.
pub(super) const LONGER_PATH: &str = r#"PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin""#;

#[derive(Clone, Copy)]
pub(super) struct Hook {
    pub name: &'static str,
    pub shim: &'static str,
}

pub(super) const CLONE_HOOKS: [Hook; 5] = [
    Hook {
        name: "pre-commit",
        shim: include_str!("../../hooks/pre-commit"),
    },
    Hook {
        name: "pre-merge-commit",
        shim: include_str!("../../hooks/pre-merge-commit"),
    },
    Hook {
        name: "pre-push",
        shim: include_str!("../../hooks/pre-push"),
    },
    Hook {
        name: "post-checkout",
        shim: include_str!("../../hooks/post-checkout"),
    },
    Hook {
        name: "post-merge",
        shim: include_str!("../../hooks/post-merge"),
    },
];
pub(super) const PRE_RECEIVE: Hook = Hook {
    name: "pre-receive",
    shim: include_str!("../../hooks/pre-receive"),
};

/// Empty for a file that is missing or cannot be read.
pub(super) fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&read_if_present(path).ok().flatten().unwrap_or_default()).into_owned()
}

pub(super) fn is_shim(path: &Path) -> bool {
    text_of(path).contains(MARK)
}

/// Where the hook that a shim displaced is kept.
pub(super) fn earlier_path(hook: &Path) -> PathBuf {
    hook.with_extension(EARLIER_SUFFIX)
}

impl Hook {
    /// The others run once git has done its work, and only tell.
    pub fn can_refuse(self) -> bool {
        self.name.starts_with("pre-")
    }

    /// The words that run the check.
    pub fn command(self) -> String {
        format!(
            "agentguard hook {}",
            self.name.replace("pre-merge-commit", "pre-commit")
        )
    }

    /// Whether the script at `path` is a shim, or has a line that runs the check.
    pub fn is_run_by(self, path: &Path) -> bool {
        let text = text_of(path);
        text.contains(MARK)
            || text
                .lines()
                .any(|line| !line.trim_start().starts_with('#') && line.contains(&self.command()))
    }

    /// An error if someone has edited the shim at `path`, since writing it again would drop that.
    pub fn refuse_edits_in(self, path: &Path) -> Result<()> {
        let text = text_of(path);
        let digest = Digest::of_lines(text.as_bytes()).to_string();
        if !text.contains(MARK) || RELEASED.contains(&digest.as_str()) {
            return Ok(());
        }
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_code = |line: &String| !line.is_empty() && !line.starts_with('#');
        let mut original = self.shim.lines().map(words).filter(is_code);
        for (line, number) in text.lines().map(words).zip(1..) {
            if is_code(&line) && original.next() != Some(line) {
                let for_a_server = if self.name == PRE_RECEIVE.name {
                    ": a server's options also go in `git config` agentguard.eachCommit and agentguard.trust"
                } else {
                    ""
                };
                let help = format!(
                    "keep it if it sets up the environment{for_a_server}; or move your own checks to {}, which it runs, then run `agentguard uninstall` and install again",
                    earlier_path(path).display()
                );
                return Err(Error::new(format!(
                    "{}:{number}: this hook was edited by hand, or is from version 0.1, and would be lost",
                    path.display()
                ))
                .with_help(help));
            }
        }
        Ok(())
    }

    /// A hook that is already there moves aside, and the shim runs it.
    pub fn place(self, path: PathBuf, plan: &mut Plan) -> Result<()> {
        if path.symlink_metadata().is_err() || is_shim(&path) {
            self.refuse_edits_in(&path)?;
            plan.write_with(path, self.shim, Access::Executable);
            return Ok(());
        }
        let earlier = earlier_path(&path);
        if earlier.symlink_metadata().is_ok()
            && read_if_present(&earlier)? != read_if_present(&path)?
        {
            return Err(Error::new(format!(
                "{} and {} are both someone else's hooks",
                path.display(),
                earlier.display()
            ))
            .with_help("merge them into one, or remove the one that is out of date"));
        }
        plan.displace(path, self.shim.into(), earlier);
        Ok(())
    }

    /// Removes the shim at `path`, and puts back the hook that it displaced. An edited shim leaves
    /// a copy.
    pub fn take_out(self, path: PathBuf, plan: &mut Plan) -> Result<()> {
        if self.refuse_edits_in(&path).is_err() {
            // Not executable, so that no folder of hooks runs it.
            plan.write(
                path.with_extension(EDITED_SUFFIX),
                read_if_present(&path)?.unwrap_or_default(),
            );
        }
        let earlier = earlier_path(&path);
        if earlier.symlink_metadata().is_ok() {
            plan.rename(earlier, path);
        } else {
            plan.remove(path);
        }
        Ok(())
    }
}
