//! How one model stands against a floor.

use std::cmp::Ordering;

use super::Model;
use super::name::{Known, Name};
use crate::report::Rule;

/// The team's own orders, each weakest first.
pub(crate) type Ladders = [Vec<Model>];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Same,
    /// Meets the floor without being stronger: a sibling, or what an alias floor stands for.
    Level,
    Stronger,
    /// An alias of a high enough tier, whose version the client picks.
    Floating,
    Downgrade,
    Unranked,
    Unpinned,
}

impl Verdict {
    /// The rule that a model with this verdict breaks.
    pub fn rule(self) -> Option<Rule> {
        match self {
            Self::Same | Self::Level | Self::Stronger => None,
            Self::Floating => Some(Rule::ModelFloating),
            Self::Downgrade => Some(Rule::ModelDowngrade),
            Self::Unranked => Some(Rule::ModelUnranked),
            Self::Unpinned => Some(Rule::ModelUnpinned),
        }
    }

    pub fn passes(self) -> bool {
        matches!(
            self,
            Self::Same | Self::Level | Self::Stronger | Self::Floating
        )
    }
}

pub(super) fn judge(
    floor: &Model,
    resolved: Option<&Model>,
    found: &Model,
    ladders: &Ladders,
) -> Verdict {
    if floor == found {
        return Verdict::Same;
    }
    let by_catalogue = match (floor.name, found.name) {
        (_, Name::Unpinned) => Verdict::Unpinned,
        (Name::Unpinned, Name::Known(found)) if found.tier.rank == Some(0) => Verdict::Downgrade,
        (Name::Unpinned, Name::Known(found))
            if found.is_catalogued() && found.tier.rank.is_some() =>
        {
            Verdict::Level
        }
        (Name::Known(floor), Name::Known(found)) if floor.same_vendor(&found) => {
            match resolved.map(|model| model.name) {
                Some(Name::Known(resolved)) if found.version.is_some() => {
                    within_vendor(resolved, found)
                }
                _ => within_vendor(floor, found),
            }
        }
        _ => Verdict::Unranked,
    };
    match by_catalogue {
        Verdict::Unranked => by_ladders(floor, found, ladders),
        verdict => verdict,
    }
}

fn within_vendor(floor: Known, found: Known) -> Verdict {
    let tier = match (floor.tier.rank, found.tier.rank) {
        (Some(floor), Some(found)) => found.cmp(&floor),
        _ if std::ptr::eq(floor.tier, found.tier) => Ordering::Equal,
        _ => return Verdict::Unranked,
    };
    let runs_older = |floor| found.tier.alias_is.is_some_and(|version| version < floor);
    let version = match (floor.version, found.version) {
        _ if tier.is_lt() => return Verdict::Downgrade,
        (Some(floor), None) if tier.is_eq() && runs_older(floor) => return Verdict::Downgrade,
        (Some(_), None) => return Verdict::Floating,
        (None, Some(_)) => return Verdict::Unranked,
        (floor, found) => found.cmp(&floor),
    };
    match (tier, version) {
        (Ordering::Equal, Ordering::Less) => Verdict::Downgrade,
        (_, Ordering::Less) => Verdict::Unranked,
        _ if !found.is_catalogued() => Verdict::Unranked,
        (Ordering::Equal, Ordering::Equal) => Verdict::Level,
        _ => Verdict::Stronger,
    }
}

/// Where ladders disagree, the one that calls it a downgrade wins.
fn by_ladders(floor: &Model, found: &Model, ladders: &Ladders) -> Verdict {
    let orders = ladders.iter().filter_map(|ladder| {
        let rung = |model: &Model| ladder.iter().position(|entry| entry == model);
        Some(rung(found)?.cmp(&rung(floor)?))
    });
    match orders.min() {
        None => Verdict::Unranked,
        Some(Ordering::Less) => Verdict::Downgrade,
        Some(_) => Verdict::Stronger,
    }
}
