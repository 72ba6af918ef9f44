//! What a tree has, and what could not be read.

use std::collections::BTreeSet;

use crate::facts::{Kind, Subject, Subjects, Value};
use crate::report::Finding;
use crate::text::{Flaw, Spot};
use crate::trust::Policy;

/// Makes a subject of each symlink among `problems` that cannot be followed, so that a signer can
/// accept it as it is.
pub(super) fn take_links(subjects: &mut Subjects, problems: &mut Vec<Finding>) {
    for problem in problems.extract_if(.., |problem| problem.link.is_some()) {
        if let Some((path, digest)) = problem.path.zip(problem.link)
            && !subjects.flaws.contains_key(&path)
        {
            let flaw = Flaw {
                is_of_a_link: true,
                ..Flaw::new(Spot::START, problem.message, problem.help)
            };
            subjects
                .all
                .push(Subject::of_file(Kind::Unreadable, &path, *digest));
            subjects.flaws.insert(path, flaw);
        }
    }
}

/// Notes the paths that gave no subject, and that have an error of their own or were `left_out`. What
/// was signed there must not be called removed.
pub(super) fn note_unread(
    subjects: &mut Subjects,
    problems: &[Finding],
    policy: &Policy,
    left_out: BTreeSet<String>,
) {
    let refused = problems
        .iter()
        .filter(|problem| policy.grading().refuses(problem));
    let links = subjects.flaws.iter().filter(|(_, flaw)| flaw.is_of_a_link);
    let mut unread = left_out;
    unread.extend(refused.filter_map(|problem| problem.path.clone()));
    unread.extend(links.map(|(path, _)| path.clone()));
    for subject in &subjects.all {
        let is_missing_script = subject.kind == Kind::Code
            && subject
                .facts
                .values()
                .all(|fact| fact.value == Value::Empty);
        if !unread.is_empty() && subject.kind != Kind::Unreadable && !is_missing_script {
            let path = &subject.path;
            unread.remove(path);
            for (slash, _) in path.match_indices('/') {
                unread.remove(&path[..slash]);
            }
        }
    }
    subjects.unread = unread;
}
