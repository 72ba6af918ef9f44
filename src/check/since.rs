//! Compares a tree with an earlier commit, at the newest coverage. It reads only the files whose
//! blobs differ, and those that their clients merge with them.

use std::collections::{HashMap, HashSet};

use super::run::Check;
use crate::compare::{Change, Comparison};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Coverage, Kind, Subject, Subjects};
use crate::readers::{Found, Purpose, Search, read_all};
use crate::report::Partial;
use crate::scan::code::Named;
use crate::scan::{Scan, WorkingTable};
use crate::source::{File, ObjectId, Paths, Source};
use crate::trust::Roster;

impl Check<'_> {
    pub(super) fn changes_since(
        &self,
        commit: ObjectId,
        scan: &Scan<'_>,
        signed: &Roster,
    ) -> Result<Vec<Change>> {
        let earlier = Source::commit(self.repo, commit)?;
        let newest = scan.policy.search(Coverage::NEWEST, Some(signed))?;
        // A chain that is behind has signed no code, and its scan has passed over many files.
        let is_behind = scan.coverage < Coverage::NEWEST;
        let (mut wider, mut others) = (Vec::new(), Subjects::default());
        if is_behind {
            wider = as_it_is(newest.files(self.source)?);
            let may_run_code = |found: &&Found| {
                !matches!(
                    found.claim.purpose,
                    Purpose::Definition | Purpose::Instructions
                )
            };
            let files: Vec<Found> = wider.iter().filter(may_run_code).cloned().collect();
            others = as_it_is(read_all(self.source, &files, newest.terms)?);
        }
        let found = if is_behind { &wider } else { &scan.agent_files };
        let named = Named::by(
            scan.subjects
                .all
                .iter()
                .chain(&others.all)
                .filter(|_| is_behind),
            found,
        );
        let code = if is_behind {
            as_it_is(named.files(self.source, found, &newest.ignore)?)
        } else {
            Vec::new()
        };

        let files = (found.iter().map(|found| &found.file))
            .chain(&code)
            .chain(scan.pinned_files.iter().filter(|_| is_behind))
            .chain(scan.working.as_ref().map(|working| &working.file));
        let files: HashMap<&str, &File> = files.map(|file| (file.path.as_str(), file)).collect();
        let near = Paths::new(files.keys().copied());
        let search = Search {
            near: Some(&near),
            ..newest
        };
        let listed = as_it_is(search.in_usual_places(&earlier)?);
        let Some(changed) = changed_files(&listed, &files) else {
            return Ok(Vec::new());
        };

        let mut comparison = Comparison::new(&signed.policy, Coverage::NEWEST);
        let found_before = as_it_is(search.files(&earlier)?);
        let (before, after) = differing(&found_before, found);
        let now = if is_behind {
            as_it_is(read_all(self.source, &after, search.terms)?)
        } else {
            let paths: HashSet<&str> = after.iter().map(|found| found.file.path.as_str()).collect();
            let changed = scan
                .subjects
                .all
                .iter()
                .filter(|subject| paths.contains(subject.path.as_str()));
            changed.cloned().collect::<Vec<_>>().into()
        };
        comparison.files(&as_it_is(read_all(&earlier, &before, search.terms)?), &now);
        if let Some(table) = scan
            .working_table()
            .filter(|table| changed.contains_key(table.path.as_str()))
        {
            let old = as_it_is(WorkingTable::read(&earlier, scan.policy)?)
                .and_then(|working| working.table);
            comparison.roles(
                &old.map(|old| old.subjects()).unwrap_or_default(),
                &table.subjects(),
                &table.path,
                table.header,
            );
        }
        if is_behind {
            let code_before = as_it_is(named.files(&earlier, &found_before, &search.ignore)?);
            let old = as_it_is(named.subjects(&earlier, &code_before)?);
            comparison.code(
                &old.into(),
                &as_it_is(named.subjects(self.source, &code)?).into(),
            );
            for file in &scan.pinned_files {
                if let Some(old) = changed.get(file.path.as_str()) {
                    carriage_returns(
                        &mut comparison,
                        &file.path,
                        earlier.read(old)?.zip(self.source.read(file)?),
                    );
                }
            }
        }
        Ok(comparison.finish())
    }
}

/// The earlier files that differ from those of today, by path. `None` if the two lists are the same.
fn changed_files<'a>(
    listed: &'a [File],
    files: &HashMap<&str, &File>,
) -> Option<HashMap<&'a str, &'a File>> {
    let (same, other): (Vec<&File>, Vec<&File>) = listed.iter().partition(|old| {
        files
            .get(old.path.as_str())
            .is_some_and(|file| file.is_same_blob(old))
    });
    // A file that several links reach is among today's only once.
    let real_paths: HashSet<&[u8]> = same
        .iter()
        .filter(|_| !other.is_empty())
        .map(|file| file.real_path())
        .collect();
    let is_unchanged =
        same.len() == files.len() && other.iter().all(|old| real_paths.contains(old.real_path()));
    (!is_unchanged).then(|| {
        other
            .into_iter()
            .map(|old| (old.path.as_str(), old))
            .collect()
    })
}

/// Format 1 takes a lone carriage return for a line end. Any other change is one that it covers.
fn carriage_returns(
    comparison: &mut Comparison<'_>,
    path: &str,
    contents: Option<(Vec<u8>, Vec<u8>)>,
) {
    if let Some((old, new)) =
        contents.filter(|(old, new)| Digest::of_text(old) == Digest::of_text(new))
    {
        let [old, new] = [old, new]
            .map(|bytes| vec![Subject::of_file(Kind::Code, path, Digest::of_lines(&bytes))]);
        comparison.code(&old.into(), &new.into());
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "this change cannot mend an earlier tree, and the problems of its own tree are reported by its scan"
)]
fn as_it_is<T>(read: Partial<T>) -> T {
    read.despite_problems()
}

/// The files of each side that the other lacks or has otherwise, and those that bear on them.
fn differing(before: &[Found], after: &[Found]) -> (Vec<Found>, Vec<Found>) {
    fn identity(found: &Found) -> Option<impl std::hash::Hash + Eq> {
        Some((
            &found.file.path,
            found.file.blob()?,
            found.claim.reader.client.id,
            &found.claim.scope,
        ))
    }
    let [old, new] =
        [before, after].map(|files| files.iter().filter_map(identity).collect::<HashSet<_>>());
    let is_same = |found| {
        identity(found).is_some_and(|identity| old.contains(&identity) && new.contains(&identity))
    };
    let touched: HashSet<&str> = (before.iter().chain(after))
        .filter(|found| !is_same(found))
        .map(|found| found.claim.reader.client.id)
        .collect();
    let is_needed = |found: &Found| {
        let is_merged =
            found.claim.reader.combine.is_some() || found.claim.purpose.is_of_the_project();
        is_merged && touched.contains(found.claim.reader.client.id)
    };
    [before, after]
        .map(|files| {
            files
                .iter()
                .filter(|found| !is_same(found) || is_needed(found))
                .cloned()
                .collect()
        })
        .into()
}
