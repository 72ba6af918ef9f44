//! The text under review: files joined under path headings, or a change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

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
    pub fn of_files(paths: &[PathBuf], show: impl Fn(&Path) -> String) -> Result<Self> {
        let mut artifact = Self::default();
        for path in paths {
            let bytes = read_named_file(path)?;
            let text = Text::decode(&bytes).map_err(|flaw| Error::of_flaw(path, flaw))?;
            artifact.start_file(show(path), paths.len() > 1);
            for (line, number) in text.lines().zip(1..) {
                artifact.push(line.text.to_owned(), Some(number));
            }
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
        let mut sides: BTreeMap<String, [Option<File>; 2]> = BTreeMap::new();
        for (side, source) in [(0, old.as_ref()), (1, Some(new))] {
            let Some(source) = source else { continue };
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
        // A file that one side lacks is empty there. A file that is too large has no bytes.
        let read = |source: Option<&Source<'_>>, file: Option<File>| match (source, file) {
            (Some(source), Some(file)) => source.read(&file),
            _ => Ok(Some(Vec::new())),
        };
        let text = |bytes: &Option<Vec<u8>>| {
            let text = Text::decode(bytes.as_ref()?).ok()?;
            Some(text.as_str().replace('\r', ""))
        };
        for (path, [before, after]) in sides {
            if let (Some(before), Some(after)) = (&before, &after)
                && before.is_same_blob(after)
            {
                continue;
            }
            let (before, after) = (read(old.as_ref(), before)?, read(Some(new), after)?);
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
                let line = format!("{}{}", change.tag(), change.value().trim_end_matches('\n'));
                self.push(line, Some(number as u32));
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

    /// A line's text, without the `+`, `-` or space that starts each line of a diff.
    pub(super) fn content_of<'l>(&self, line: &'l Line) -> &'l str {
        let start = usize::from(self.is_change);
        line.text.get(start..).unwrap_or_default()
    }

    fn unless_empty(self) -> Result<Self> {
        let is_blank = |line: &Line| line.number.is_none() || line.text.trim().is_empty();
        if self.lines.iter().all(is_blank) {
            let message = "the target is empty, so there is nothing to review";
            return Err(Error::new(message));
        }
        Ok(self)
    }
}
