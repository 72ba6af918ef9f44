//! The requests that a signature answers.

use std::collections::HashSet;

use crate::check::Check;
use crate::error::Result;
use crate::report::Finding;
use crate::rules::Rule;
use crate::trust::Request;

#[derive(Default)]
pub(crate) struct Answers {
    /// Those that ask for something in this tree.
    pub open: Vec<Request>,
    /// The paths of the rest.
    pub stale: Vec<String>,
    /// The changes that need a key too, and that none of them lists.
    pub unasked: Vec<Finding>,
}

impl Answers {
    pub(super) fn find(check: &Check<'_>) -> Result<Self> {
        if Request::all_in(check.source)?
            .report_to(&mut Vec::new())
            .is_empty()
        {
            return Ok(Self::default());
        }
        let mut errors = check.run()?.unwrap_or_default().findings;
        errors.retain(|finding| finding.is_error() && finding.change.is_some());
        let requests = check.open_requests(&errors, &mut Vec::new())?;
        let (asked, mut unasked): (Vec<_>, Vec<_>) =
            errors.into_iter().partition(|error| error.is_requested);
        // Changing a floor in SPEC is the signer's part of such a request.
        unasked.retain(|error| {
            error.rule != Rule::SpecUnsigned || !asked.iter().any(|other| other.role == error.role)
        });
        let needed: HashSet<_> = asked.iter().filter_map(Finding::to_request).collect();
        let (open, stale): (Vec<_>, Vec<_>) = requests
            .into_iter()
            .partition(|request| request.ids().any(|id| needed.contains(&id)));
        if open.is_empty() {
            unasked.clear();
        }
        Ok(Self {
            open,
            stale: stale.into_iter().map(|request| request.path).collect(),
            unasked,
        })
    }

    /// Whether the requests' reasons speak for all that is signed.
    pub(super) fn explain_everything(&self) -> bool {
        !self.open.is_empty() && self.unasked.is_empty()
    }
}
