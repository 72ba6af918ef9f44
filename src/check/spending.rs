//! What a change gains over the reference tree, and which of that no approval pays for.

use std::collections::HashSet;

use super::Check;
use super::reference::Reference;
use crate::compare::Change;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Key, Kind};
use crate::report::Finding;
use crate::rules::RuleSetting;
use crate::tree::Tree;
use crate::trust::approvals::{Entry, Territory};
use crate::trust::{Chain, Policy, invalid_approval, roster_path};

impl Policy {
    /// Whether a check under this policy refuses the change until it is approved.
    pub fn refuses(&self, change: &Change) -> bool {
        change
            .rule
            .is_some_and(|rule| self.level_of(rule) == RuleSetting::Error)
    }
}

impl Reference {
    /// The changes that give power which the reference tree lacks, and the base's tip too.
    pub fn gains(&self, tree: &Tree, chain: &Chain) -> Vec<Change> {
        let (start, over_the_tip) = (self.start(), units_of(&self.since_tip.changes));
        let returns = |change: &Change| {
            let is_left = |until: &Entry| {
                Some(&until.slot) == change.slot().as_ref()
                    && start.subjects.value_at(&until.slot) == until.value.as_ref()
                    && !until.adds
                    && !chain.state().is_used(until, &tree.subjects)
            };
            chain.state().temporary.iter().any(is_left)
        };
        let is_a_gain = |change: &&Change| {
            tree.policy.refuses(change)
                && change.can_have_been_withdrawn()
                // A partial clone cannot tell what a file that it lacks used to say.
                && !start.subjects.is_unread(&change.path)
                && change.units().iter().any(|unit| over_the_tip.contains(unit))
                && !returns(change)
        };
        start.changes.iter().filter(is_a_gain).cloned().collect()
    }
}

fn units_of(changes: &[Change]) -> HashSet<Digest> {
    changes
        .iter()
        .filter(|change| change.rule.is_some())
        .flat_map(Change::units)
        .collect()
}

impl Check<'_> {
    /// Those of `gains` that no unspent approval pays for.
    pub fn unpaid(&self, gains: Vec<Change>, tree: &Tree, chain: &Chain) -> Result<Vec<Change>> {
        let mut unpaid = self.unpaid_under(gains.clone(), tree, chain)?;
        let Some(default) = self
            .default_beside_the_base()
            .filter(|_| gains.len() > unpaid.len())
        else {
            return Ok(unpaid);
        };
        // The default branch's approvals pay on a release branch only for what it still has itself.
        let lacking = units_of(&self.since(default, tree, &chain.newest().roster)?.changes);
        let known = units_of(&unpaid);
        let is_open = |change: &Change| {
            change
                .units()
                .iter()
                .any(|unit| lacking.contains(unit) && !known.contains(unit))
        };
        let open = gains.into_iter().filter(is_open).collect();
        unpaid.extend(self.unpaid_under(open, tree, &chain.with_the_landed_spent())?);
        Ok(unpaid)
    }

    fn unpaid_under(
        &self,
        mut gains: Vec<Change>,
        tree: &Tree,
        chain: &Chain,
    ) -> Result<Vec<Change>> {
        let unoffered = |change: &Change| {
            let mut units = change.units();
            units.retain(|unit| {
                change
                    .slot()
                    .is_none_or(|slot| !chain.offers.has(*unit, &slot))
            });
            units
        };
        gains.retain(|change| !unoffered(change).is_empty());
        if gains.is_empty() || !self.base_takes_approvals(chain)? {
            return Ok(Vec::new());
        }
        let whole = if chain.is_a_summary() {
            self.chain_status()?.and_then(|status| status.chain)
        } else {
            None
        };
        let chain = whole.as_ref().unwrap_or(chain);
        let of_base = chain.with_only(|signed| signed.is_spent);
        let of_base = &of_base.newest().roster;
        let beyond_the_base = units_of(&tree.draft(Some(of_base)).all_changes_since(of_base));
        let history = chain.history();
        gains.retain(|change| {
            let is_paid = |unit: &Digest| {
                beyond_the_base.contains(unit)
                    && change
                        .slot()
                        .is_some_and(|slot| history.pays_for_new(*unit, &slot))
            };
            !unoffered(change).iter().all(is_paid)
        });
        Ok(gains)
    }

    /// A roster pays for nothing, unless it comes together with the subjects: at adoption, in an upgrade,
    /// and after a retirement.
    fn base_takes_approvals(&self, chain: &Chain) -> Result<bool> {
        let Some(base) = &self.baseline.base else {
            return Ok(false);
        };
        let roster = &chain.newest().roster;
        Ok(roster.takes_approvals()
            && self
                .source_at(base.commit)?
                .has(&roster_path(roster.start()))?)
    }
}

/// An approval says who runs a script, and so whose owners must sign it. That is their own word until it
/// is held to the tree.
pub(super) fn misclaimed_scripts(tree: &Tree, chain: &Chain) -> Vec<Finding> {
    let mut findings = Vec::new();
    for signed in chain
        .current()
        .filter(|signed| !signed.has_landed && signed.standing.rests_on_owners)
    {
        for Entry { slot, run_by, .. } in &signed.approval.entries {
            if slot.subject.kind != Kind::Code || slot.key == Some(Key::CONTENT) {
                continue;
            }
            let is_left_out = |runner: &Territory| !run_by.contains(runner);
            if let Some(runner) = tree
                .runners_of(&slot.subject.path)
                .into_iter()
                .find(is_left_out)
            {
                let reason = format!("does not say that {runner} runs {} too", slot.subject.path);
                findings.push(
                    invalid_approval(signed.digest, &reason)
                        .help("remove it and its signatures, and have the change approved again"),
                );
            }
        }
    }
    findings
}
