//! Finds models that meet their floor but are weaker than on the base.

use std::collections::HashMap;

use super::Check;
use crate::check::rules::tables::lowered;
use crate::compare::Comparison;
use crate::error::Result;
use crate::harness::{Agents, Found, Purpose};
use crate::report::Finding;
use crate::roles::Table;
use crate::scan::Scan;
use crate::source::{ObjectId, Paths, Source};
use crate::trust::{ChainFiles, Policy, Roster};

impl Check<'_> {
    /// Says nothing of a role that `known` already has an error for.
    pub(super) fn lowered_models(&self, facts: &Scan, signed: &Roster, known: &[Finding]) -> Result<Vec<Finding>> {
        let policy = &signed.policy;
        let Some(base) = &self.baseline.base else { return Ok(Vec::new()) };
        // A partial clone may lack the base's files, and a warning is not worth failing for.
        let mut findings = self.lowered_since(base.commit, facts, policy).unwrap_or_default();
        findings.retain(|finding| {
            !known.iter().any(|other| other.is_error() && (&other.role, &other.path) == (&finding.role, &finding.path))
        });
        if findings.is_empty() {
            return Ok(findings);
        }
        let approved = self.floors_moved_since(base.commit, signed).unwrap_or_default();
        findings.retain(|finding| !approved.contains(&(finding.role.clone(), finding.found.clone())));
        // A branch that merely predates the base's upgrade has lowered nothing.
        match self.repo.objects.merge_bases(base.commit, self.tips)?.first() {
            Some(&fork) if fork != base.commit => {
                let own = self.lowered_since(fork, facts, policy).unwrap_or_default();
                findings.retain(|finding| {
                    own.iter().any(|other| (&other.role, &other.path) == (&finding.role, &finding.path))
                });
            }
            _ => {}
        }
        Ok(findings)
    }

    /// Each role whose floor a signer has moved since `commit`, with the model that they approved.
    fn floors_moved_since(&self, commit: ObjectId, signed: &Roster) -> Option<Vec<(Option<String>, Option<String>)>> {
        let base = Source::commit(self.repo, commit).ok()?;
        let files = ChainFiles::list(&base, &mut Vec::new()).ok()?;
        let earlier = files.read(&base, files.newest_serial()?).ok()?.ok()?;
        let changes = Comparison::of_rosters(&earlier.roster, signed).finish();
        Some(changes.into_iter().map(|change| (change.role, change.to)).collect())
    }

    fn lowered_since(&self, commit: ObjectId, facts: &Scan, policy: &Policy) -> Result<Vec<Finding>> {
        let base = Source::commit(self.repo, commit)?;
        let definitions = facts.agent_files.iter().filter(|found| found.claim.purpose == Purpose::Definition);
        let now: HashMap<&str, &Found> = definitions.map(|found| (found.file.path.as_str(), found)).collect();
        let roster = facts.roster.as_ref();
        let earlier = base.find(
            &Paths::new(now.keys().copied().chain(roster.map(|roster| roster.file.path.as_str()))),
            &mut Vec::new(),
        )?;

        let mut findings = Vec::new();
        let old_roster = roster.and_then(|roster| {
            earlier.iter().find(|file| file.path == roster.file.path && !file.is_same_blob(&roster.file))
        });
        if let Some((file, table)) = old_roster.zip(facts.roster_table()) {
            let bytes = base.read(file, &mut Vec::new())?.unwrap_or_default();
            for (role, before) in Table::read(&file.path, &bytes, &policy.tables.roster, &mut Vec::new())
                .iter()
                .flat_map(|old| &old.roles)
            {
                findings.extend(
                    table
                        .roles
                        .get(role)
                        .and_then(|row| lowered(role.as_str(), &table.path, before, row, &policy.ladders)),
                );
            }
        }
        let changed = earlier.into_iter().filter_map(|file| {
            let current = now.get(file.path.as_str()).filter(|current| !current.file.is_same_blob(&file))?;
            Some(Found { claim: current.claim.clone(), file })
        });
        let old = Agents::read(&base, &changed.collect::<Vec<_>>(), &mut Vec::new())?;
        for (definition, counterpart) in facts.agents.definitions.iter().zip(old.counterparts(&facts.agents)) {
            let before =
                counterpart.map(|index| &old.definitions[index]).filter(|before| before.path == definition.path);
            findings.extend(before.and_then(|before| {
                lowered(&definition.label(), &definition.path, &before.runs_on, &definition.runs_on, &policy.ladders)
            }));
        }
        Ok(findings)
    }
}
