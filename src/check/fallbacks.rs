//! Holds each fallback's own effort to the signed one, or to the base's where none was signed.

use super::Check;
use crate::check::rules::tables::fallback_efforts;
use crate::error::Result;
use crate::facts::Coverage;
use crate::report::Finding;
use crate::roles::{Layout, Table};
use crate::scan::read_table;
use crate::source::Source;
use crate::trust::Link;

impl Check<'_> {
    /// Format 1 has no place for a fallback's own effort, so there one that the base already has is
    /// a warning.
    pub fn fallback_efforts(
        &self,
        table: &Table,
        layout: &Layout,
        signed: &Link,
    ) -> Result<Vec<Finding>> {
        let findings = fallback_efforts(table, signed);
        let may_be_old =
            signed.roster.coverage == Coverage::One && findings.iter().any(Finding::is_error);
        let Some(base) = self.baseline.base.as_ref().filter(|_| may_be_old) else {
            return Ok(findings);
        };
        #[expect(
            clippy::disallowed_methods,
            reason = "what cannot be read in the base excuses nothing"
        )]
        let earlier = read_table(
            &Source::commit(self.repo, base.commit)?,
            Some(&table.path),
            layout,
        )?
        .despite_problems();
        let identity = |finding: &Finding| (finding.message.clone(), finding.found.clone());
        let in_base: std::collections::HashSet<_> = earlier
            .iter()
            .flat_map(|table| fallback_efforts(table, signed))
            .map(|old| identity(&old))
            .collect();
        let soften = |finding: Finding| {
            let is_old = in_base.contains(&identity(&finding));
            finding.warning_if(is_old)
        };
        Ok(findings.into_iter().map(soften).collect())
    }
}
