//! Which models really answered for each role, against the floor in force at the time.

use std::collections::BTreeMap;

use serde::Serialize;

use super::floors::Floors;
use crate::check::rules::usage::Usage;
use crate::error::Result;
use crate::facts::Client;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::report::{Finding, Rule};
use crate::text::{Located, Spot, counted};
use crate::trust::Link;

/// Bounds memory whatever a transcript holds.
const MAX_GROUPS: usize = 20_000;
const MAX_NAME_CHARS: usize = 200;
const MAIN_AGENT: &str = "(main)";

pub(crate) struct Reply {
    /// Absent for the main agent, or where nothing says.
    pub role: Option<String>,
    pub is_subagent: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub time: Option<jiff::Timestamp>,
}

pub(crate) enum Row {
    Reply(Reply),
    Unreadable,
    /// The last line, still being written or cut off by a crash.
    CutOff,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    BelowFloor,
    Unverified,
    NoFloor,
    Ok,
}

#[derive(Serialize)]
pub(crate) struct Tally {
    pub role: String,
    pub model: String,
    pub outcome: Outcome,
    pub replies: usize,
}

/// Replies that are judged alike.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    role: Option<String>,
    is_subagent: bool,
    model: Option<String>,
    effort: Option<String>,
    /// How many rosters had been signed by then, if the time is known.
    era: Option<usize>,
}

struct Seen {
    replies: usize,
    path: String,
    line: u32,
}

pub(crate) struct Audit<'a> {
    /// The complete rosters, oldest first.
    rosters: &'a [Link],
    /// The client whose transcripts these are.
    client: &'static Client,
    groups: BTreeMap<Group, Seen>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

fn unverified(path: &str, line: u32, message: String) -> Finding {
    Finding::new(Rule::AuditUnverified, message)
        .at(
            path,
            Spot {
                line,
                ..Spot::START
            },
        )
        .help("treat these replies as unchecked")
}

impl<'a> Audit<'a> {
    pub fn new(rosters: &'a [Link], client: &'static Client) -> Self {
        Self {
            rosters,
            client,
            groups: BTreeMap::new(),
            findings: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn add_orphan(&mut self, meta: &str) {
        self.findings.push(unverified(
            meta,
            1,
            "this agent has no transcript, so nothing shows which model it ran on".to_owned(),
        ));
    }

    /// `read` gives each row of the transcript at `shown`, with its line.
    pub fn add_transcript(
        &mut self,
        shown: &str,
        read: impl FnOnce(&mut dyn FnMut(u32, Row)) -> Result<()>,
    ) -> Result<()> {
        let (mut unreadable, mut first_unreadable) = (0, 0);
        read(&mut |line, row| match row {
            Row::Reply(reply) if self.groups.len() < MAX_GROUPS => {
                self.add_reply(reply, shown, line)
            }
            Row::CutOff => self
                .notes
                .push(format!("{shown}:{line} is cut off, and was left out")),
            Row::Reply(_) | Row::Unreadable => {
                first_unreadable = if unreadable == 0 {
                    line
                } else {
                    first_unreadable
                };
                unreadable += 1;
            }
        })?;
        if unreadable > 0 {
            self.findings.push(unverified(
                shown,
                first_unreadable,
                format!("{} cannot be read", counted(unreadable, "row")),
            ));
        }
        Ok(())
    }

    fn add_reply(&mut self, reply: Reply, path: &str, line: u32) {
        let short =
            |name: Option<String>| name.map(|name| name.chars().take(MAX_NAME_CHARS).collect());
        let era = reply.time.map(|time| {
            self.rosters
                .partition_point(|link| link.roster.signed_at <= time)
        });
        let group = Group {
            role: short(reply.role),
            is_subagent: reply.is_subagent,
            model: short(reply.model),
            effort: short(reply.effort),
            era,
        };
        self.groups
            .entry(group)
            .or_insert_with(|| Seen {
                replies: 0,
                path: path.to_owned(),
                line,
            })
            .replies += 1;
    }

    /// Judges what was added, and counts replies by role, model and outcome.
    pub fn finish(&mut self) -> Vec<Tally> {
        let mut counts: BTreeMap<(String, String, Outcome), usize> = BTreeMap::new();
        for (group, seen) in std::mem::take(&mut self.groups) {
            let outcome = self.judge(&group, &seen);
            let unnamed = if group.is_subagent {
                "(unknown)"
            } else {
                MAIN_AGENT
            };
            let key = (
                group.role.unwrap_or_else(|| unnamed.to_owned()),
                group.model.unwrap_or_else(|| "(unknown)".to_owned()),
                outcome,
            );
            *counts.entry(key).or_default() += seen.replies;
        }
        counts
            .into_iter()
            .map(|((role, model, outcome), replies)| Tally {
                role,
                model,
                outcome,
                replies,
            })
            .collect()
    }

    fn judge(&mut self, group: &Group, seen: &Seen) -> Outcome {
        let replies = if seen.replies == 1 {
            "1 reply".to_owned()
        } else {
            format!("{} replies", seen.replies)
        };
        match self.breaches(group, seen) {
            Ok(None) => Outcome::NoFloor,
            Ok(Some(findings)) if findings.is_empty() => Outcome::Ok,
            Ok(Some(findings)) => {
                let help = "review that work; `agentguard install --claude-code` stops such runs";
                self.findings
                    .extend(findings.into_iter().map(|finding| Finding {
                        message: format!("{}, in {replies}", finding.message),
                        ..finding.help(help)
                    }));
                Outcome::BelowFloor
            }
            Err(reason) => {
                self.findings.push(Finding {
                    role: group.role.clone(),
                    ..unverified(
                        &seen.path,
                        seen.line,
                        format!("{replies} cannot be checked: {reason}"),
                    )
                });
                Outcome::Unverified
            }
        }
    }

    /// `None` where the role had no floor. An error says why nothing can be said.
    fn breaches(&self, group: &Group, seen: &Seen) -> Result<Option<Vec<Finding>>, &'static str> {
        let Some(name) = &group.role else {
            return if group.is_subagent {
                Err("nothing says which agent gave them")
            } else {
                Ok(None)
            };
        };
        let at = Spot {
            line: seen.line,
            ..Spot::START
        };
        let role = Located::new(RoleId::loosely(name), at);
        let floors_in = |link| {
            Some(Floors::of(link, &role, Some(self.client))).filter(|floors| !floors.is_empty())
        };
        if !self.rosters.iter().any(|link| floors_in(link).is_some()) {
            return Ok(None);
        }
        let model = Located::new(
            Model::new(group.model.as_deref().ok_or("the rows name no model")?),
            at,
        );
        let effort = group
            .effort
            .as_deref()
            .map(|effort| Located::new(Effort::new(effort), at));
        let usage = Usage {
            path: Some(&seen.path),
            role: &role,
            model: Some(&model),
            effort: effort.as_ref(),
            is_at_run_time: true,
        };
        let candidates = match group.era {
            Some(0) => return Err("they predate the first signed roster"),
            Some(era) => &self.rosters[era - 1..era],
            None => self.rosters,
        };
        let mut verdicts = candidates
            .iter()
            .map(|link| floors_in(link).map(|floors| floors.check(&usage, false, link)))
            .collect::<Vec<_>>();
        let passes = |verdict: &Option<Vec<Finding>>| verdict.as_ref().is_none_or(Vec::is_empty);
        if verdicts.iter().any(passes) && !verdicts.iter().all(passes) {
            return Err("the rows have no time, and the floor has changed");
        }
        Ok(verdicts.pop().flatten())
    }
}
