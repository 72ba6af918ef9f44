//! What a check does besides when the roster in force has an older coverage.

use std::borrow::Cow;
use std::collections::HashSet;

use super::run::Check;
use crate::compare::{Change, Floor};
use crate::error::Result;
use crate::facts::{Kind, Subject};
use crate::readers::{Purpose, is_readme};
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::Source;
use crate::text::counted;
use crate::tree::Tree;
use crate::trust::format::{has_blanks, respell_masks};
use crate::trust::{Chain, Coverage, Link};

impl Check<'_> {
    /// What `chain` approves, in the terms in which `tree` was read.
    pub fn approved_state<'c>(&self, tree: &Tree, chain: &'c Chain) -> Result<Cow<'c, Link>> {
        let signed = chain.newest();
        if !chain.state().temporary.is_empty() {
            let subjects = tree.draft(Some(&signed.roster)).subjects;
            return Ok(Cow::Owned(
                chain.approved_at(jiff::Timestamp::now(), Some(&subjects)),
            ));
        }
        if signed.roster.coverage == Coverage::NEWEST {
            return Ok(Cow::Borrowed(signed));
        }
        let mut roster = signed.roster.clone();
        let base = self
            .baseline
            .base
            .as_ref()
            .map(|base| self.source_at(base.commit))
            .transpose()?;
        let read_base = |base| Self::read_earlier(base, &tree.policy, &signed.roster);
        // A blank mask stands for what the base has there, so a change cannot put another word in it.
        if let Some(base) = base.as_ref().filter(|_| has_blanks(&roster.subjects)) {
            respell_masks(&mut roster.subjects, &read_base(base)?.subjects);
        }
        roster = roster.spelled_like(&tree.subjects);
        let mut unread = HashSet::new();
        if roster.coverage == Coverage::One {
            unread = passed_over(&roster.subjects.all, self.source, tree)?;
        }
        // Only the base can say that a file was never loaded. A change that unloads one removes it.
        if let Some(base) = base.as_ref().filter(|_| !unread.is_empty()) {
            unread = &unread & &passed_over(&roster.subjects.all, base, &read_base(base)?)?;
        }
        roster
            .subjects
            .all
            .retain(|subject| subject.kind == Kind::Code || !unread.contains(&subject.path));
        Ok(Cow::Owned(signed.with_subjects(roster.subjects)))
    }
}

/// The files that format 1 signed, though they bring no agent or setting of their own: a README with
/// a header, a package's link to its project's files, and an agent that its plugin does not list.
fn passed_over(signed: &[Subject], source: &Source<'_>, tree: &Tree) -> Result<HashSet<String>> {
    let claimed: HashSet<&str> = tree
        .agent_files
        .iter()
        .map(|found| found.file.path.as_str())
        .collect();
    let has_manifest = |subject: &Subject| {
        let mut manifests = tree
            .agent_files
            .iter()
            .filter(|found| found.claim.purpose == Purpose::Manifest);
        manifests.any(|found| subject.is_of(&found.claim.reader.client))
    };
    let mut paths = HashSet::new();
    for subject in signed.iter().filter(|subject| subject.client.is_some()) {
        let path = &subject.path;
        let is_passed_over = if claimed.contains(path.as_str()) {
            is_readme(path) && tree.subjects.notes.contains(path)
        } else {
            #[expect(
                clippy::disallowed_methods,
                reason = "a file that cannot be had stays signed, and so is missed"
            )]
            let file = source.file(path)?.despite_problems();
            file.is_some_and(|file| {
                file.real_path() != path.as_bytes()
                    || (subject.plugin().is_some() && has_manifest(subject))
            })
        };
        if is_passed_over {
            paths.insert(path.clone());
        }
    }
    Ok(paths)
}

/// One warning for all that would need a signature today, and was there before this change. `new` is
/// what the change itself brings, which has its own errors.
pub(super) fn not_covered(tree: &Tree, signed: &Link, new: &[Change]) -> Option<Finding> {
    let roster = &signed.roster;
    if roster.coverage == Coverage::NEWEST {
        return None;
    }
    let new: HashSet<_> = new.iter().map(|change| change.id().digest).collect();
    let mut old = tree.draft(Some(roster)).all_changes_since(roster);
    old.retain(|change| {
        change.is_breach()
            && !roster.could_hold(change, &tree.subjects)
            && !new.contains(&change.id().digest)
    });
    let example = old.first()?;
    let message = format!(
        "roster {} is from an older release, so nobody has signed {} that this tree had before",
        roster.serial,
        counted(old.len(), "thing"),
    );
    let label = format!(
        "for one, {}",
        example.sentence(example.rule?, Floor::Signed)
    );
    Some(
        Finding::new(Rule::NotCovered, message)
            .in_file(&roster.path())
            .label(label),
    )
}
