//! Which paths a walk is after. All paths here are folded to lower case.

use std::collections::BTreeSet;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};

use crate::error::{Context, Result};

pub(crate) trait Filter {
    fn wants(&self, file: &str) -> bool;

    /// Whether a wanted file could be under `folder`, which ends in a slash.
    fn enters(&self, folder: &str) -> bool;

    /// Whether a symlink or submodule at `folder` would stand in a guarded place.
    fn guards(&self, folder: &str) -> bool {
        self.enters(folder)
    }

    /// Whether a submodule is passed over, though it stands in a guarded place.
    fn allows_submodule(&self, _folder: &str) -> bool {
        false
    }

    /// Whether a wanted file may be kept in Git LFS.
    fn allows_lfs(&self) -> bool {
        false
    }
}

/// Folds case as macOS and Windows do, under which `ſ` is `s`; and accents as macOS does.
pub(crate) fn fold(path: &str) -> String {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    gix::utils::str::precompose(path.to_uppercase().to_lowercase().into()).into_owned()
}

pub(super) fn fold_name(name: &[u8]) -> String {
    fold(&String::from_utf8_lossy(name))
}

/// Exactly these files.
#[derive(Clone)]
pub(crate) struct Paths(BTreeSet<String>);

impl Paths {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        Self(
            paths
                .into_iter()
                .map(|path| fold(path.trim_start_matches("./")))
                .collect(),
        )
    }

    /// For a path that is not folded yet.
    pub fn contains(&self, path: &str) -> bool {
        self.wants(&fold(path))
    }
}

impl Filter for Paths {
    fn wants(&self, file: &str) -> bool {
        self.0.contains(file)
    }

    fn enters(&self, folder: &str) -> bool {
        let from = (
            std::ops::Bound::Included(folder),
            std::ops::Bound::Unbounded,
        );
        self.0
            .range::<str, _>(from)
            .next()
            .is_some_and(|path| path.starts_with(folder))
    }
}

/// Globs from the top of the tree. One without wildcards names a file or a whole folder.
#[derive(Clone, Default)]
pub(crate) struct Globs(Arc<[Glob]>);

struct Glob {
    /// The folders before the first wildcard, with their final slash.
    folder: String,
    /// Absent where the folder says it all: compiling one costs more than a small check.
    matcher: Option<GlobMatcher>,
}

impl Globs {
    pub fn new<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Result<Self> {
        patterns
            .into_iter()
            .map(|pattern| Glob::new(pattern.as_ref()))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For a path that is not folded yet.
    pub fn matches(&self, path: &str) -> bool {
        !self.is_empty() && self.wants(&fold(path))
    }

    /// Whether some path could match both these and `pattern`. In doubt, yes.
    pub fn may_overlap(&self, pattern: &str) -> bool {
        Glob::new(pattern).map_or(true, |glob| self.enters(&glob.folder))
    }

    /// Whether every file under `folder` matches.
    pub fn covers(&self, folder: &str) -> bool {
        self.0.iter().any(|glob| match &glob.matcher {
            None => folder.starts_with(&glob.folder),
            Some(matcher) => {
                matcher.glob().glob().ends_with("/**") && matcher.is_match(format!("{folder}x"))
            }
        })
    }
}

impl Glob {
    fn new(pattern: &str) -> Result<Self> {
        let folded = fold(
            pattern
                .trim()
                .trim_start_matches("./")
                .trim_start_matches('/'),
        );
        let plain = if folded == "**" {
            ""
        } else {
            folded.trim_end_matches("/**").trim_end_matches('/')
        };
        let Some(wildcard) = plain.find(['*', '?', '[', '{', '\\']) else {
            let folder = if folded == "**" {
                String::new()
            } else {
                format!("{plain}/")
            };
            return Ok(Self {
                folder,
                matcher: None,
            });
        };
        let folder = plain[..plain[..wildcard].rfind('/').map_or(0, |slash| slash + 1)].to_owned();
        let whole = if folded.ends_with('/') {
            format!("{folded}**")
        } else {
            folded
        };
        let glob = GlobBuilder::new(&whole)
            .literal_separator(true)
            .backslash_escape(true)
            .build();
        Ok(Self {
            folder,
            matcher: Some(glob.context("invalid glob")?.compile_matcher()),
        })
    }
}

impl Filter for Globs {
    fn wants(&self, file: &str) -> bool {
        self.0.iter().any(|glob| match &glob.matcher {
            None => file.starts_with(&glob.folder) || glob.folder.strip_suffix('/') == Some(file),
            Some(matcher) => file.starts_with(&glob.folder) && matcher.is_match(file),
        })
    }

    fn enters(&self, folder: &str) -> bool {
        self.0
            .iter()
            .any(|glob| folder.starts_with(&glob.folder) || glob.folder.starts_with(folder))
    }

    fn guards(&self, folder: &str) -> bool {
        self.0
            .iter()
            .any(|glob| glob.folder.starts_with(folder) || glob.leads_through(folder))
    }
}

impl Glob {
    /// Whether the glob spells out `folder`, as opposed to merely allowing any folder there.
    fn leads_through(&self, folder: &str) -> bool {
        let Some(matcher) = &self.matcher else {
            return folder.starts_with(&self.folder);
        };
        let pattern = matcher.glob().glob();
        let tails = pattern
            .match_indices('/')
            .map(|(slash, _)| &pattern[slash + 1..]);
        let samples = tails.map(|tail| {
            format!(
                "{folder}{}",
                tail.replace("**", "x").replace(['*', '?'], "x")
            )
        });
        let is_anywhere = pattern.starts_with("**/");
        folder.starts_with(&self.folder)
            && samples
                .skip(usize::from(is_anywhere))
                .any(|sample| matcher.is_match(sample))
    }
}

/// One filter, less what the policy ignores.
#[derive(Clone)]
pub(crate) struct Except<F>(pub F, pub Globs);

impl<F: Filter> Filter for Except<F> {
    fn wants(&self, file: &str) -> bool {
        self.0.wants(file) && !self.1.wants(file)
    }

    fn enters(&self, folder: &str) -> bool {
        self.0.enters(folder) && !self.1.covers(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        self.0.guards(folder)
            && !self.1.covers(folder)
            && !self.1.wants(folder.trim_end_matches('/'))
    }
}

/// Files of which only a digest is needed, which an LFS pointer gives as well as the content.
#[derive(Clone)]
pub(crate) struct WithLfs<F>(pub F);

impl<F: Filter> Filter for WithLfs<F> {
    fn wants(&self, file: &str) -> bool {
        self.0.wants(file)
    }

    fn enters(&self, folder: &str) -> bool {
        self.0.enters(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        self.0.guards(folder)
    }

    fn allows_submodule(&self, folder: &str) -> bool {
        self.0.allows_submodule(folder)
    }

    fn allows_lfs(&self) -> bool {
        true
    }
}
