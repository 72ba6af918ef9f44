//! Refuses guarded files that a checkout would convert, since a client would then load other bytes
//! than were checked.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;

use super::attribute_rules::{self, AttributeRule, Conversion, Macros};
use super::tree::{Entry, File, Kind};
use super::{Source, fold};
use crate::error::Result;
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::Spot;

const NAME: &str = ".gitattributes";
/// Of all the attribute files above the files of one walk.
const MAX_BYTES: usize = 2 << 20;
/// The rules' wildcards times the bytes of the paths below them, which is about half a second's
/// matching.
const MAX_STEPS: u64 = 800_000_000;

/// The attribute files that a walk has passed, by folded folder and then by path.
#[derive(Default)]
pub(super) struct AttributeFiles(BTreeMap<String, BTreeMap<Vec<u8>, Entry>>);

/// A found file, by the path at which git checks it out.
struct Target<'a> {
    folded: String,
    real: &'a [u8],
    index: usize,
}

struct Loaded<'a> {
    path: &'a [u8],
    /// The real path of its folder, with the final slash.
    folder: &'a [u8],
    bytes: Vec<u8>,
    /// Every system reads this file, and no other in its place.
    is_exact: bool,
    below: &'a [Target<'a>],
}

/// The attribute file and line that switch a conversion on.
type Origin<'a> = (&'a [u8], u32);

pub(super) fn is_attribute_file(folded_path: &str) -> bool {
    folded_path.rsplit('/').next() == Some(NAME)
}

impl AttributeFiles {
    pub fn notice(&mut self, folder: &[u8], name: &[u8], entry: Entry) {
        if name.starts_with(b".") && fold(&name.to_str_lossy()) == NAME {
            self.0
                .entry(fold(&folder.to_str_lossy()))
                .or_default()
                .insert([folder, name].concat(), entry);
        }
    }

    /// Gives a finding for each line that converts one of `files`, and marks those that LFS may
    /// hold or that get CRLF.
    pub fn apply(
        &self,
        source: &Source<'_>,
        files: &mut [File],
        allows_lfs: bool,
    ) -> Result<Vec<Finding>> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let real = |index: usize| files[index].real_path();
        let target = |index: usize| Target {
            folded: fold(&real(index).to_str_lossy()),
            real: real(index),
            index,
        };
        let mut targets: Vec<Target<'_>> = (0..files.len()).map(target).collect();
        targets.sort_by(|a, b| a.folded.cmp(&b.folded));
        let converted = match self
            .load(source, &targets)?
            .and_then(|loaded| conversions(&loaded))
        {
            Ok(converted) => converted,
            Err(path) => return Ok(vec![too_large(path)]),
        };
        let (mut findings, mut in_lfs, mut with_crlf) = (BTreeMap::new(), Vec::new(), Vec::new());
        for ((target, conversion), origin) in converted {
            if conversion == Conversion::Crlf {
                with_crlf.push(target);
            } else if conversion == Conversion::Text {
                with_crlf.pop_if(|last| *last == target);
            } else if conversion == Conversion::Lfs && allows_lfs {
                in_lfs.push(target);
            } else {
                findings
                    .entry(origin)
                    .or_insert_with(|| refusal(origin, conversion, real(target)));
            }
        }
        let findings = findings.into_values().collect();
        in_lfs
            .into_iter()
            .for_each(|index| files[index].is_in_lfs = true);
        for index in with_crlf {
            files[index].is_checked_out_with_crlf = true;
        }
        Ok(findings)
    }

    /// The attribute files above any of `targets`, outermost first; or the one that is over the
    /// limit.
    fn load<'a>(
        &'a self,
        source: &Source<'_>,
        targets: &'a [Target<'a>],
    ) -> Result<Result<Vec<Loaded<'a>>, &'a [u8]>> {
        let (mut loaded, mut bytes_left) = (Vec::new(), MAX_BYTES);
        for (folded, twins) in &self.0 {
            let rest = &targets[targets.partition_point(|target| target.folded < *folded)..];
            let below = &rest[..rest.partition_point(|target| target.folded.starts_with(folded))];
            for (path, entry) in twins.iter().filter(|_| !below.is_empty()) {
                let Some(entry) = source.inspect(path, *entry)? else {
                    continue;
                };
                let bytes = match entry.kind {
                    // From the index, git reads a symlink's target as if it were the file's text.
                    Kind::Symlink => Some(source.link_target(path, entry)?),
                    Kind::File | Kind::Unmerged => {
                        let file = File::new(
                            path.to_str_lossy().into_owned(),
                            source.content(path, entry)?,
                        );
                        source.read(&file)?
                    }
                    _ => continue,
                };
                let Some(bytes) = bytes.filter(|bytes| bytes.len() <= bytes_left) else {
                    return Ok(Err(path));
                };
                bytes_left -= bytes.len();
                let (folder, name) =
                    path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1));
                let is_exact =
                    twins.len() == 1 && name == NAME.as_bytes() && entry.kind == Kind::File;
                loaded.push(Loaded {
                    path,
                    folder,
                    bytes,
                    is_exact,
                    below,
                });
            }
        }
        Ok(Ok(loaded))
    }
}

/// What is left switched on, by the file's index; or the file that is over the limit.
fn conversions<'a>(
    loaded: &[Loaded<'a>],
) -> Result<BTreeMap<(usize, Conversion), Origin<'a>>, &'a [u8]> {
    let mut converted = BTreeMap::new();
    if !loaded
        .iter()
        .any(|file| Conversion::is_named_in(&file.bytes))
    {
        return Ok(converted);
    }
    let macros = Macros::parse(loaded.iter().map(|file| file.bytes.as_slice()));
    let mut steps_left = MAX_STEPS;
    for file in loaded {
        let rules = attribute_rules::rules(&file.bytes, &macros, file.is_exact);
        let wildcards: usize = rules.iter().map(AttributeRule::passes).sum();
        let path_bytes: usize = file
            .below
            .iter()
            .map(|target| target.real.len().max(32))
            .sum();
        steps_left = steps_left
            .checked_sub(wildcards as u64 * path_bytes as u64)
            .ok_or(file.path)?;
        let depth = file.folder.find_iter("/").count();
        for target in file.below {
            let inside = target
                .real
                .splitn(depth + 1, |byte| *byte == b'/')
                .last()
                .unwrap_or_default();
            let is_exactly_below = target.real.starts_with(file.folder);
            for (conversion, line) in
                Conversion::ALL
                    .into_iter()
                    .zip(last_words(&rules, inside, is_exactly_below))
            {
                // For `Text`, what is kept is that it is switched off.
                match line.map(|(line, is_on)| (line, is_on != (conversion == Conversion::Text))) {
                    Some((line, true)) => {
                        converted.insert((target.index, conversion), (file.path, line))
                    }
                    Some((_, false)) => converted.remove(&(target.index, conversion)),
                    None => None,
                };
            }
        }
    }
    Ok(converted)
}

/// For each conversion, the last line that speaks of `path`, and whether it switches it on.
fn last_words(
    rules: &[AttributeRule],
    path: &[u8],
    is_exactly_below: bool,
) -> [Option<(u32, bool)>; 6] {
    let mut words = [None; 6];
    for rule in rules {
        let matches_exactly = rule.matches(path, Case::Sensitive);
        if matches_exactly || rule.matches(path, Case::Fold) {
            for (word, switch) in words.iter_mut().zip(rule.switches) {
                let counts = |is_on: &bool| *is_on || (matches_exactly && is_exactly_below);
                *word = switch
                    .filter(counts)
                    .map(|is_on| (rule.line, is_on))
                    .or(*word);
            }
        }
    }
    words
}

fn refusal((path, line): Origin<'_>, conversion: Conversion, file: &[u8]) -> Finding {
    // A pattern starts from the folder of its attribute file.
    let pattern = file
        .splitn(path.find_iter("/").count() + 1, |byte| *byte == b'/')
        .last()
        .unwrap_or(file)
        .to_str_lossy();
    let (attribute, file) = (conversion.attribute(), file.to_str_lossy());
    let message =
        format!("`{attribute}` lets a checkout write other bytes into {file} than were checked");
    Finding::new(Rule::PathUnsafe, message)
        .at(&path.to_str_lossy(), Spot { line, ..Spot::START })
        .help(format!("narrow the pattern, or follow it with a line that has `!{attribute}` for {pattern}; or list the file under `ignore` in the policy"))
}

fn too_large(path: &[u8]) -> Finding {
    Finding::new(
        Rule::LimitExceeded,
        "the attributes that reach guarded files are too many to check",
    )
    .in_file(&path.to_str_lossy())
    .help("use fewer, wider patterns, or move them into the folders that they are about")
}
