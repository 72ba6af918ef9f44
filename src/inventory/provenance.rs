//! Who approved each subject and each of its grants, found by taking the approvals again in order.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::digest::Digest;
use crate::facts::{Capability, Grant, Subject, SubjectId};
use crate::secrets::without_named_secrets;
use crate::text::{Located, joined};
use crate::trust::approvals::{Entry, Signed};
use crate::trust::{Chain, Credential, Link, Organisation};

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Approved {
    pub by: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub reason: String,
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// The organisation has since revoked one of its signers.
    pub revoked: bool,
}

/// The same grant in a tree and in a roster. A hook or a server goes by its digest.
pub(super) type GrantId = (Option<Capability>, String, Option<String>, Option<Digest>);

pub(super) fn id_of(grant: &Grant<'_>) -> GrantId {
    let (entry, digest) = (
        grant.entry.map(str::to_owned),
        grant.item.map(|(digest, _)| digest),
    );
    (grant.capability, grant.cause.value.clone(), entry, digest)
}

/// The approvals of one subject.
#[derive(Default)]
pub(super) struct Provenance {
    /// The latest that is in force.
    pub latest: Option<Approved>,
    pub of_grants: BTreeMap<GrantId, Approved>,
}

/// `state` is the approved state. An older format has no approvals, so its newest roster stands for all.
pub(super) fn of_each(
    chain: &Chain,
    state: &Link,
    org: Option<&Organisation>,
) -> BTreeMap<SubjectId, Provenance> {
    let is_revoked =
        |credential: &Credential| org.is_some_and(|org| org.policy.revokes(credential));
    let first = chain
        .rosters
        .get(state.roster.start())
        .filter(|_| state.roster.takes_approvals());
    let first = first.map_or(state, |link| link);
    let of_the_roster = Approved {
        by: joined(&first.signers),
        at: first.roster.signed_at,
        reason: without_named_secrets(&first.roster.reason),
        until: None,
        revoked: first.keys.iter().any(is_revoked),
    };
    let mut all = BTreeMap::new();
    for subject in &first.roster.subjects.all {
        let mut provenance = Provenance::default();
        provenance.follow(subject, &of_the_roster, &[]);
        all.insert(subject.id(), (subject.clone(), provenance));
    }
    let now = Timestamp::now();
    // A grant that was renewed, or made permanent, belongs to the approval that did so.
    let in_force = |entry: &Entry| match entry.until {
        None => Some(entry.clone()),
        Some(end) => chain.state().ending_part(entry).filter(|_| end > now),
    };
    for signed in chain.current() {
        let mut by_subject = BTreeMap::<_, Vec<Entry>>::new();
        for entry in signed.approval.entries.iter().filter_map(in_force) {
            by_subject
                .entry(entry.slot.subject.clone())
                .or_default()
                .push(entry);
        }
        for (id, entries) in by_subject {
            let (subject, provenance) = all
                .entry(id.clone())
                .or_insert_with(|| (id.with_no_facts(), Provenance::default()));
            entries.iter().for_each(|entry| apply(entry, subject));
            provenance.follow(
                subject,
                &Approved::of(signed, &entries, is_revoked),
                &entries,
            );
        }
    }
    all.into_iter()
        .map(|(id, (_, provenance))| (id, provenance))
        .collect()
}

fn apply(entry: &Entry, subject: &mut Subject) {
    if let Some(key) = &entry.slot.key {
        let value = entry.over(subject.facts.remove(key).map(|fact| fact.value));
        subject
            .facts
            .extend(value.map(|value| (key.clone(), Located::nowhere(value))));
    }
}

impl Provenance {
    /// `subject` is as `approved` has left it. A grant keeps its first approver, unless it was withdrawn and
    /// granted again.
    fn follow(&mut self, subject: &Subject, approved: &Approved, entries: &[Entry]) {
        let mut known = std::mem::take(&mut self.of_grants);
        for grant in subject.grants() {
            let name = grant.item.map(|(_, item)| item.label.clone());
            let name = name.or_else(|| {
                Some(format!(
                    "`{}`",
                    grant.entry.or(grant.cause.split('`').nth(1))?
                ))
            });
            let of_its_fact = entries.iter().filter(|entry| {
                grant
                    .key
                    .is_none_or(|key| entry.slot.key.as_ref() == Some(key))
            });
            let mut gains = of_its_fact.flat_map(|entry| &entry.gains);
            // A script's one grant is its content.
            let is_granted_again = subject.client.is_none()
                || name.is_some_and(|name| gains.any(|gain| gain.says.contains(&name)));
            let id = id_of(&grant);
            let earlier = known.remove(&id).filter(|_| !is_granted_again);
            self.of_grants
                .entry(id)
                .or_insert_with(|| earlier.unwrap_or_else(|| approved.clone()));
        }
        self.latest = Some(approved.clone());
    }
}

impl Approved {
    fn of(signed: &Signed, entries: &[Entry], is_revoked: impl Fn(&Credential) -> bool) -> Self {
        Self {
            by: joined(&signed.standing.signers),
            at: signed.approval.signed_at,
            reason: without_named_secrets(&signed.approval.reason),
            until: entries.iter().filter_map(|entry| entry.until).min(),
            revoked: signed
                .credentials()
                .any(|credential| is_revoked(&credential)),
        }
    }
}

impl fmt::Display for Approved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let revoked = if self.revoked { " (revoked)" } else { "" };
        write!(
            f,
            "approved by {}{revoked} on {}",
            self.by,
            self.at.strftime("%Y-%m-%d")
        )?;
        if let Some(end) = self.until {
            write!(f, ", until {end:.0}")?;
        }
        if !self.reason.is_empty() {
            write!(f, ": {}", self.reason)?;
        }
        Ok(())
    }
}
