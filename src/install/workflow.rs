//! The GitHub workflow that `init` prints.

use std::collections::BTreeSet;

use crate::digest::Digest;
use crate::text::joined;
use crate::trust::Policy;

pub(crate) fn github_workflow(trust: &Digest, default_branch: &str, policy: &Policy) -> String {
    // The team's own names go in last, so that nothing in them is taken for a placeholder.
    include_str!("github-workflow.yml")
        .replace("VERSION", env!("CARGO_PKG_VERSION"))
        .replace("DIGEST", &trust.to_string())
        .replace(
            "PUSH_FILTERS",
            &push_filters(default_branch, policy).join("\n    "),
        )
}

/// The lines under `push:` that start the workflow for every protected ref.
pub(crate) fn push_filters(default_branch: &str, policy: &Policy) -> Vec<String> {
    let (mut branches, mut tags) = (
        BTreeSet::from([default_branch.replace('+', "\\+")]),
        BTreeSet::new(),
    );
    for glob in policy.protected.iter().map(|glob| glob.trim()) {
        if let Some(name) = glob.strip_prefix("refs/tags/") {
            tags.extend(filters_for(name));
        } else if let Some(name) = glob.strip_prefix("refs/heads/") {
            branches.extend(filters_for(name));
        } else if glob.starts_with("refs/") || glob.starts_with("**") {
            branches.insert("**".to_owned());
            tags.insert("**".to_owned());
        } else {
            branches.extend(filters_for(glob));
        }
    }
    let line = |(key, filters): (&str, BTreeSet<String>)| {
        format!(
            "{key}: [{}]",
            joined(filters.into_iter().map(serde_json::Value::from))
        )
    };
    [("branches", branches), ("tags", tags)]
        .into_iter()
        .filter(|(_, filters)| !filters.is_empty())
        .map(line)
        .collect()
}

/// GitHub's patterns share only `*` and `**` with ours, so any other mark widens the filter.
fn filters_for(glob: &str) -> Vec<String> {
    match glob.find(['?', '[', '{', '\\', '+', '!']) {
        Some(mark) => vec![format!("{}**", glob[..mark].trim_end_matches('*'))],
        None if glob.is_empty() || glob.ends_with('/') => vec![format!("{glob}**")],
        None if glob.contains('*') => vec![glob.to_owned()],
        // A name with no wildcard is also a whole folder of refs.
        None => vec![glob.to_owned(), format!("{glob}/**")],
    }
}
