//! Turns what a person typed into files.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::source::{Except, File, Globs, Repo, Source, read_named_file};
use crate::text::joined;

const FILLER_WORDS: [&str; 9] = [
    "the", "a", "an", "my", "our", "this", "that", "latest", "new",
];
const OFFERED: usize = 9;

/// The files under the current folder that git would keep.
struct Listing(Vec<PathBuf>);

impl Listing {
    fn here() -> Result<Self> {
        let here = std::env::current_dir()
            .and_then(|here| here.canonicalize())
            .map_err(|cause| Error::io("list", Path::new("."), cause))?;
        let repo = Repo::from_environment().ok().filter(|repo| !repo.is_bare());
        let (source, top) = match &repo {
            Some(repo) => (Source::working_tree(repo)?, repo.root()?),
            None => (Source::folder(&here), here.as_path()),
        };
        let foreign = Globs::new(["**/{node_modules,docs/red-team}/**"])?;
        let wanted = Except(Globs::new(["**"])?, foreign);
        #[expect(
            clippy::disallowed_methods,
            reason = "a submodule, or a link out of the tree, has no text to review"
        )]
        let files = source.find(&wanted)?.despite_problems();
        let from_here =
            |file: &File| Some(top.join(&file.path).strip_prefix(&here).ok()?.to_owned());
        Ok(Self(files.iter().filter_map(from_here).collect()))
    }

    /// Files with every word in their path or title, recently changed first.
    fn fitting(&self, phrase: &str) -> Vec<PathBuf> {
        let phrase = phrase.to_lowercase();
        let words: Vec<&str> = phrase
            .split_whitespace()
            .filter(|word| !FILLER_WORDS.contains(word))
            .collect();
        let title = |path: &Path| {
            if path.extension()? != "md" {
                return None;
            }
            let bytes = read_named_file(path).ok()?;
            String::from_utf8_lossy(&bytes)
                .lines()
                .find(|line| line.trim_start_matches('\u{FEFF}').starts_with("# "))
                .map(str::to_owned)
        };
        let fits = |path: &&PathBuf| {
            let text =
                format!("{} {}", path.display(), title(path).unwrap_or_default()).to_lowercase();
            !words.is_empty() && words.iter().all(|word| text.contains(word))
        };
        let mut found: Vec<PathBuf> = self.0.iter().filter(fits).cloned().collect();
        found.sort_by_cached_key(|path| {
            std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok())
        });
        found
    }

    fn missing(&self, target: &str) -> Error {
        let name = |path: &Path| {
            let name = path.file_name().unwrap_or_default();
            name.to_string_lossy().to_lowercase()
        };
        let wanted = name(Path::new(target));
        let with_distance = |path| (strsim::osa_distance(&wanted, &name(path)), path);
        let mut near = Vec::from_iter(self.0.iter().map(PathBuf::as_path).map(with_distance));
        near.retain(|(distance, _)| *distance <= (wanted.len() / 3).max(1));
        near.sort();
        let help = if near.is_empty() {
            "check the path".to_owned()
        } else {
            let paths = near.iter().take(3).map(|(_, path)| path.display());
            format!("did you mean {}?", joined(paths))
        };
        Error::new(format!("nothing matches {target}")).with_help(help)
    }
}

/// `choose` picks among the files that fit a phrase.
pub(crate) fn resolve(
    targets: &[String],
    mut choose: impl FnMut(&str, &[PathBuf]) -> Result<PathBuf>,
) -> Result<Vec<PathBuf>> {
    let mut listing = None;
    let mut files: Vec<PathBuf> = Vec::new();
    for target in targets.iter().flat_map(|target| split_list(target)) {
        let path = Path::new(target);
        if path.exists() && !path.is_dir() {
            files.push(path.strip_prefix(".").unwrap_or(path).to_owned());
            continue;
        }
        let listing = match &listing {
            Some(listing) => listing,
            None => listing.insert(Listing::here()?),
        };
        let found = if path.is_dir() || target.contains(['*', '?', '[', '{']) {
            let globs = Globs::new([if target == "." { "**" } else { target }])?;
            let matches =
                |path: &&PathBuf| globs.matches(&path.to_string_lossy().replace('\\', "/"));
            listing.0.iter().filter(matches).cloned().collect()
        } else if !target.contains(' ') && target.contains(['/', '.']) {
            Vec::new()
        } else {
            match listing.fitting(target) {
                several if several.len() > 1 => {
                    vec![choose(target, &several[..several.len().min(OFFERED)])?]
                }
                one_or_none => one_or_none,
            }
        };
        if found.is_empty() {
            return Err(listing.missing(target));
        }
        files.extend(found);
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    Ok(files)
}

/// Commas separate targets, except in a name that exists and between a glob's braces.
fn split_list(target: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    if Path::new(target).exists() {
        return vec![target];
    }
    let parts = target.split(is_separator).map(str::trim);
    parts.filter(|part| !part.is_empty()).collect()
}
