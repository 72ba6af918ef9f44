//! Every subject of a tree, whether or not anyone has set the guard up for it.

use std::collections::BTreeSet;

use super::contents::Scan;
use super::survey::Survey;
use crate::error::Result;
use crate::facts::{Coverage, Subjects};
use crate::report::{Finding, Rule};
use crate::source::Source;
use crate::trust::Policy;

pub(crate) struct Census {
    /// With the roles of each table.
    pub subjects: Subjects,
    /// The files that could not be read whole.
    pub unread: Vec<Finding>,
    /// Says where it looked.
    pub policy: Policy,
}

impl Census {
    /// Looks where clients do, where `signed` says, and wherever else agents seem to be kept.
    pub fn take(
        source: &Source<'_>,
        signed: Option<&Policy>,
        ignore: &BTreeSet<String>,
    ) -> Result<Self> {
        let Policy {
            spec,
            working_table,
            tables,
            definitions,
            registries,
            pin,
            ..
        } = signed.cloned().unwrap_or_default();
        let known = Policy {
            spec,
            working_table,
            tables,
            definitions,
            registries,
            pin,
            ignore: ignore.clone(),
            ..Policy::default()
        };
        let mut unread = Vec::new();
        let scan = Scan::read(source, &known, Coverage::NEWEST, None)?.report_to(&mut unread);
        let wider = Survey::after(source, &scan).widened()?;
        if wider == known {
            return Ok(Self::of(&scan, unread));
        }
        Self::under(source, wider)
    }

    pub fn under(source: &Source<'_>, policy: Policy) -> Result<Self> {
        let mut unread = Vec::new();
        let scan = Scan::read(source, &policy, Coverage::NEWEST, None)?.report_to(&mut unread);
        Ok(Self::of(&scan, unread))
    }

    fn of(scan: &Scan<'_>, mut unread: Vec<Finding>) -> Self {
        for (path, flaw) in &scan.subjects.flaws {
            unread.push(Finding::from_flaw(
                Rule::DefinitionUnreadable,
                path,
                flaw.clone(),
            ));
        }
        Self {
            subjects: scan.with_roles(),
            unread,
            policy: scan.policy.clone(),
        }
    }
}
