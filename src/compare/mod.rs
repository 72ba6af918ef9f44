//! One comparison of two states, which serves `verify`, `sign`, `diff` and `log`.

mod definitions;
mod models;
mod policy;
mod privileges;
mod settings;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::digest::Digest;
use crate::facts::model::Ladders;
use crate::harness::Tries;
use crate::report::Rule;
use crate::text::Spot;
use crate::trust::{POLICY_PATH, Roster};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Effect {
    Weaker,
    /// Nobody can tell, so a signer must give a reason.
    Unranked,
    Neutral,
    Stronger,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Weaker => "weaker",
            Self::Unranked => "unranked",
            Self::Neutral => "changed",
            Self::Stronger => "stronger",
        })
    }
}

/// One change in meaning.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Change {
    pub effect: Effect,
    /// Absent for a change to the policy, a setting or a pinned file.
    pub role: Option<String>,
    pub aspect: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub path: String,
    /// The rule that this breaks until it is signed.
    pub rule: Option<Rule>,
    #[serde(skip)]
    pub at: Spot,
    /// The breach in words.
    #[serde(skip)]
    pub claim: String,
    /// What would meet the floor, where `from` alone does not say.
    #[serde(skip)]
    pub requirement: Option<String>,
}

impl Change {
    pub fn lost_policy() -> Self {
        let mut comparison = Comparison::new(&[]);
        comparison.note(Subject::file(POLICY_PATH), Effect::Weaker, "the policy is gone or invalid", None, None).clone()
    }

    fn breaks(&mut self, rule: Rule, claim: String) -> &mut Self {
        (self.rule, self.claim) = (Some(rule), claim);
        self
    }

    fn at(&mut self, spot: Spot) -> &mut Self {
        if spot != Spot::default() {
            self.at = spot;
        }
        self
    }

    /// What became of what, without saying whose.
    pub fn describe(&self) -> String {
        match (&self.from, &self.to) {
            (Some(from), Some(to)) => format!("{}: {from} → {to}", self.aspect),
            (None, Some(to)) => format!("{} added: {to}", self.aspect),
            (Some(from), None) => format!("{} removed: {from}", self.aspect),
            (None, None) => self.aspect.clone(),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.role, &self.aspect, &self.to, &self.path) == (&other.role, &other.aspect, &other.to, &other.path)
    }
}

/// Whose changes are being noted, and where to point when the file says nothing.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub role: Option<&'a str>,
    pub path: &'a str,
    pub anchor: Spot,
}

impl<'a> Subject<'a> {
    fn file(path: &'a str) -> Self {
        Self { role: None, path, anchor: Spot::START }
    }

    fn name(&self) -> &str {
        self.role.unwrap_or(self.path)
    }
}

pub(crate) struct Comparison<'a> {
    /// The older state's, so that a change never ranks itself.
    ladders: &'a Ladders,
    changes: Vec<Change>,
    tries: Tries,
    spare_tries: Tries,
}

impl<'a> Comparison<'a> {
    pub fn new(ladders: &'a Ladders) -> Self {
        Self { ladders, changes: Vec::new(), tries: Tries::default(), spare_tries: Tries::default() }
    }

    /// Everything that a signature on `new` would approve.
    pub fn of_rosters(old: &'a Roster, new: &Roster) -> Self {
        let mut comparison = Self::new(&old.policy.ladders);
        let table = |roster: &Roster| roster.policy.spec.clone().or(roster.policy.working_table.clone());
        let path = table(new).or_else(|| table(old)).unwrap_or_else(|| POLICY_PATH.to_owned());
        comparison.roles(&old.roles, &new.roles, &path, Spot::START);
        comparison.roster_efforts(old, new);
        comparison.fallback_efforts(old, new, &path);
        comparison.agents(&old.agents, &new.agents);
        comparison.policy(&old.policy, &new.policy);
        comparison.pins(&old.pins, &new.pins);
        let adopted = new.legacy_packets.difference(&old.legacy_packets).count();
        if adopted > 0 {
            comparison.note(
                Subject::file(POLICY_PATH),
                Effect::Weaker,
                "legacy packets",
                None,
                Some(&adopted.to_string()),
            );
        }
        comparison
    }

    /// Weakenings first.
    pub fn finish(mut self) -> Vec<Change> {
        self.changes.sort_by_key(|change| change.effect);
        self.changes
    }

    pub fn pins(&mut self, old: &BTreeMap<String, Digest>, new: &BTreeMap<String, Digest>) {
        for (path, before, after) in paired(old, new).filter(|(_, before, after)| before != after) {
            let what = match (before, after) {
                (None, _) => "is new under a pinned glob",
                (_, None) => "is pinned, and is gone",
                _ => "is pinned, and has changed",
            };
            let (from, to) = (before.map(Digest::short), after.map(Digest::short));
            self.note(Subject::file(path), Effect::Neutral, "pinned content", from.as_deref(), to.as_deref())
                .breaks(Rule::PinChanged, format!("{path} {what}"));
        }
    }

    fn note(
        &mut self,
        subject: Subject<'_>,
        effect: Effect,
        aspect: &str,
        from: Option<&str>,
        to: Option<&str>,
    ) -> &mut Change {
        self.changes.push_mut(Change {
            effect,
            role: subject.role.map(str::to_owned),
            aspect: aspect.to_owned(),
            from: from.map(str::to_owned),
            to: to.map(str::to_owned),
            path: subject.path.to_owned(),
            rule: None,
            at: subject.anchor,
            claim: String::new(),
            requirement: None,
        })
    }
}

/// Every key of either map, with its old and new value.
fn paired<'m, K: Ord, V>(
    old: &'m BTreeMap<K, V>,
    new: &'m BTreeMap<K, V>,
) -> impl Iterator<Item = (&'m K, Option<&'m V>, Option<&'m V>)> {
    let kept = new.iter().map(|(key, value)| (key, old.get(key), Some(value)));
    kept.chain(old.iter().filter(|(key, _)| !new.contains_key(key)).map(|(key, value)| (key, Some(value), None)))
}
