//! What a signer has asked for on the command line.

use std::path::Path;
use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};

use crate::source::fold;
use crate::text::span_of;

#[derive(Clone, Default)]
pub(crate) struct Wishes {
    /// The files and folders to sign for; with none, all.
    pub paths: Vec<String>,
    /// Record the changes that need no approval too.
    pub all: bool,
    /// Do that where nothing needs approval.
    pub raises_floors: bool,
    pub until: Option<End>,
    /// The earliest end among the approvals that are taken out to be signed again. Unlike `until`, it
    /// renews nothing.
    pub kept_end: Option<Timestamp>,
    /// Write a roster of the newest coverage, whoever asks.
    pub upgrade: bool,
    pub retire: bool,
    pub reason: Option<String>,
    /// When the approver decided, where that is not now: the time of a reply in a pull request.
    pub decided_at: Option<Timestamp>,
}

impl Wishes {
    pub(super) fn names(&self, path: &str) -> bool {
        let holds = |named: &String| Path::new(&fold(path)).starts_with(fold(named));
        self.paths.is_empty() || self.paths.iter().any(holds)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum End {
    At(Timestamp),
    /// What is temporary becomes lasting.
    Never,
}

impl End {
    pub fn time(self) -> Option<Timestamp> {
        match self {
            Self::At(time) => Some(time),
            Self::Never => None,
        }
    }
}

impl FromStr for End {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::counted_from(crate::plans::now(), text)
    }
}

impl End {
    /// `7d` means seven days after `start`.
    pub fn counted_from(start: Timestamp, text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("never") {
            return Ok(Self::Never);
        }
        let from_the_start = |(unit, hours): (&str, i64)| {
            let count: u16 = text.to_ascii_lowercase().strip_suffix(unit)?.parse().ok()?;
            start
                .checked_add(SignedDuration::from_hours(i64::from(count) * hours))
                .ok()
        };
        let time = [("h", 1), ("d", 24)].into_iter().find_map(from_the_start);
        // A date is the last day that counts.
        match time.or_else(|| Some(span_of(text)?.end)) {
            Some(time) if time > Timestamp::now() => Ok(Self::At(time)),
            Some(time) => Err(format!("{time} has passed")),
            None => Err("expected a date such as 2027-01-08, a time such as 2027-01-08T17:00:00+01:00, `7d`, `12h` or `never`".to_owned()),
        }
    }
}
