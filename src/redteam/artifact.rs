//! The text under review: files joined under path headings, or a change.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::source::{Except, File, Globs, ObjectId, Repo, Source, read_named_file};
use crate::text::Text;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Line {
    pub text: String,
    /// Which of the artifact's paths it is from.
    pub file: usize,
    /// Its number in that file. A heading has none, and so is no evidence.
    pub number: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub paths: Vec<String>,
    pub lines: Vec<Line>,
    pub is_change: bool,
}

impl Artifact {
    pub fn of_files(paths: &[PathBuf], show: impl Fn(&std::path::Path) -> String) -> Result<Self> {
        let mut artifact = Self::default();
        for path in paths {
            let bytes = read_named_file(path)?;
            let text = Text::decode(&bytes).map_err(|flaw| Error::of_flaw(path, flaw))?;
            artifact.start_file(show(path), paths.len() > 1);
            text.lines()
                .zip(1..)
                .for_each(|(line, number)| artifact.push(line.text.to_owned(), Some(number)));
        }
        artifact.unless_empty()
    }

    /// What `new` changes in the commit `old`, as a unified diff. `wanted` narrows it.
    pub fn of_change(
        repo: &Repo,
        old: Option<ObjectId>,
        new: &Source<'_>,
        wanted: &Globs,
    ) -> Result<Self> {
        let old = old.map(|commit| Source::commit(repo, commit)).transpose()?;
        let mut sides: std::collections::BTreeMap<String, [Option<File>; 2]> = Default::default();
        for (side, source) in [old.as_ref(), Some(new)]
            .into_iter()
            .enumerate()
            .filter_map(|(side, source)| Some((side, source?)))
        {
            #[expect(
                clippy::disallowed_methods,
                reason = "a submodule, or a link out of the tree, has no text to review"
            )]
            let files = source
                .find(&Except(wanted.clone(), Globs::new([super::OUTPUT_FOLDER])?))?
                .despite_problems();
            for file in files {
                sides.entry(file.path.clone()).or_default()[side].replace(file);
            }
        }
        let mut artifact = Self {
            is_change: true,
            ..Self::default()
        };
        for (path, [before, after]) in sides.into_iter().filter(|(_, [before, after])| {
            !before
                .as_ref()
                .zip(after.as_ref())
                .is_some_and(|(a, b)| a.is_same_blob(b))
        }) {
            let read = |source: Option<&Source<'_>>, file: Option<File>| {
                source
                    .zip(file)
                    .map_or(Ok(Some(Vec::new())), |(source, file)| source.read(&file))
            };
            let (before, after) = (read(old.as_ref(), before)?, read(Some(new), after)?);
            let text = |bytes: &Option<Vec<u8>>| {
                Some(
                    Text::decode(bytes.as_ref()?)
                        .ok()?
                        .as_str()
                        .replace('\r', ""),
                )
            };
            match text(&before).zip(text(&after)) {
                Some((before, after)) if before != after => {
                    artifact.add_diff(path, &before, &after)
                }
                None if before != after => {
                    artifact.start_file(format!("{path} (binary or too large, not shown)"), true)
                }
                _ => {}
            }
        }
        artifact.unless_empty()
    }

    fn add_diff(&mut self, path: String, before: &str, after: &str) {
        self.start_file(path, true);
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(5))
            .diff_lines(before, after);
        for hunk in diff.unified_diff().context_radius(5).iter_hunks() {
            self.push(hunk.header().to_string(), None);
            let mut number = hunk.ops().first().map_or(0, |op| op.new_range().start) + 1;
            for change in hunk.iter_changes() {
                number = change.new_index().map_or(number, |index| index + 1);
                self.push(
                    format!("{}{}", change.tag(), change.value().trim_end_matches('\n')),
                    Some(number as u32),
                );
            }
        }
    }

    fn start_file(&mut self, path: String, has_heading: bool) {
        let heading = format!("=== {} ===", crate::report::escape::terminal(&path));
        self.paths.push(path);
        if has_heading {
            self.push(heading, None);
        }
    }

    fn push(&mut self, text: String, number: Option<u32>) {
        self.lines.push(Line {
            text,
            file: self.paths.len() - 1,
            number,
        });
    }

    fn unless_empty(self) -> Result<Self> {
        if self
            .lines
            .iter()
            .all(|line| line.number.is_none() || line.text.trim().is_empty())
        {
            return Err(Error::new(
                "the target is empty, so there is nothing to review",
            ));
        }
        Ok(self)
    }
}
