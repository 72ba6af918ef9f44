//! Reasoning effort.

use std::cmp::Ordering;
use std::fmt;

const LEVELS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
/// Codex's word for the most that a model offers. Some models get it as `xhigh`, so it is above that
/// and has no order against `max`.
const ULTRA: &str = "ultra";

/// A named level, a token budget, or a word that only equals itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Effort(Box<str>);

impl Effort {
    pub fn new(text: &str) -> Self {
        let lower = text.trim().to_lowercase();
        let level = match lower.replace(['-', '_', ' '], "").as_str() {
            "xhigh" | "extrahigh" => "xhigh",
            "maximum" => "max",
            "med" => "medium",
            _ => &lower,
        };
        Self(level.into())
    }

    pub fn named(text: &str) -> Option<Self> {
        Some(Self::new(text)).filter(|effort| effort.level().is_some() || effort.as_str() == ULTRA)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Every check of an effort comes here. One that cannot be ranked does not meet the floor.
    pub fn meets(&self, floor: &Self) -> bool {
        self >= floor
    }

    /// Below what a client picks when none is stated.
    pub fn is_low(&self) -> bool {
        *self < Self::new("medium")
    }

    /// The effort's place on the scale that all clients share.
    pub fn level(&self) -> Option<usize> {
        LEVELS.iter().position(|level| **level == *self.0)
    }
}

impl PartialOrd for Effort {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.level(), other.level()) {
            _ if self == other => Some(Ordering::Equal),
            (Some(mine), Some(theirs)) => Some(mine.cmp(&theirs)),
            (None, Some(_)) if self.as_str() == ULTRA => {
                (other.as_str() != "max").then_some(Ordering::Greater)
            }
            (Some(_), None) if other.as_str() == ULTRA => {
                other.partial_cmp(self).map(Ordering::reverse)
            }
            _ => Some(self.0.parse::<u64>().ok()?.cmp(&other.0.parse().ok()?)),
        }
    }
}

impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
