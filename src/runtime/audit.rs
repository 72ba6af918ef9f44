//! Which models really answered for each role, against the floor in force at the time.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::floors::Floors;
use crate::adapters::Adapter;
use crate::adapters::transcript::{ModelIs, Reply, Row};
use crate::check::steps::usage::Usage;
use crate::error::Result;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Located, Spot, counted};
use crate::trust::Link;

/// Bounds memory whatever a transcript holds.
const MAX_GROUPS: usize = 20_000;
const MAX_SESSIONS: usize = 200_000;
const MAX_NAME_CHARS: usize = 200;
const MAIN_AGENT: &str = "(main)";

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
    pub harness: &'static str,
    pub model_is: ModelIs,
}

/// Replies that are judged alike.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    /// The client's id.
    harness: &'static str,
    role: Option<String>,
    is_subagent: bool,
    model: Option<String>,
    effort: Option<String>,
    /// How many rosters had been signed by then, if the time is known.
    era: Option<usize>,
}

struct Seen {
    adapter: &'static Adapter,
    replies: usize,
    path: String,
    line: u32,
}

struct Child {
    role: Option<String>,
    /// Where its parent mentions it.
    path: String,
    line: u32,
}

pub(crate) struct Audit<'a> {
    /// The complete rosters, oldest first.
    rosters: &'a [Arc<Link>],
    groups: BTreeMap<Group, Seen>,
    /// The ids of the sessions that were read.
    sessions: HashSet<String>,
    /// By id: the subagents that have a transcript of their own.
    children: BTreeMap<String, Child>,
    /// How many sessions were left out for having run in another repository.
    pub elsewhere: usize,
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
    pub fn new(rosters: &'a [Arc<Link>]) -> Self {
        Self {
            rosters,
            groups: BTreeMap::new(),
            sessions: HashSet::new(),
            children: BTreeMap::new(),
            elsewhere: 0,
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

    pub fn add_unknown(&mut self, path: &str) {
        let message = "this is no transcript of a client that agentguard knows".to_owned();
        self.findings.push(unverified(path, 1, message));
    }

    /// Gives the files of its subagents, where it names them. `is_elsewhere` is asked about the
    /// folder that the session ran in.
    pub fn add_transcript(
        &mut self,
        adapter: &'static Adapter,
        (file, shown): (&Path, &str),
        is_elsewhere: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>> {
        let (mut unreadable, mut first_unreadable) = (0, None);
        let (mut own_role, mut is_left_out, mut further) = (None, false, Vec::new());
        let short = |id: String| format!("{id:.MAX_NAME_CHARS$}");
        (adapter.transcripts.read)(file, &mut |line, row| match row {
            _ if is_left_out => {}
            Row::Session { id, folder } if self.sessions.len() < MAX_SESSIONS => {
                is_left_out = folder.is_some_and(|folder| is_elsewhere(&folder));
                own_role = self.children.get(&id).and_then(|child| child.role.clone());
                self.sessions.insert(short(id));
            }
            Row::Child { id, role, file } if self.children.len() < MAX_SESSIONS => {
                let child = Child {
                    role: role.map(short),
                    path: shown.to_owned(),
                    line,
                };
                if self.children.insert(short(id), child).is_none() {
                    further.extend(file.filter(|file| file.is_file()));
                }
            }
            Row::Reply(reply) if self.groups.len() < MAX_GROUPS => {
                let role = reply.role.or(own_role.clone());
                self.add_reply(adapter, Reply { role, ..reply }, shown, line);
            }
            Row::CutOff => self
                .notes
                .push(format!("{shown}:{line} is cut off, and was left out")),
            _ => {
                first_unreadable.get_or_insert(line);
                unreadable += 1;
            }
        })?;
        self.elsewhere += usize::from(is_left_out);
        if let Some(first_unreadable) = first_unreadable {
            self.findings.push(unverified(
                shown,
                first_unreadable,
                format!("{} cannot be read", counted(unreadable, "row")),
            ));
        }
        Ok(further)
    }

    fn add_reply(&mut self, adapter: &'static Adapter, reply: Reply, path: &str, line: u32) {
        let short =
            |name: Option<String>| name.map(|name| name.chars().take(MAX_NAME_CHARS).collect());
        let era = reply.time.map(|time| {
            self.rosters
                .partition_point(|link| link.roster.signed_at <= time)
        });
        let group = Group {
            harness: adapter.reader.client.id,
            role: short(reply.role),
            is_subagent: reply.is_subagent,
            model: short(reply.model),
            effort: short(reply.effort),
            era,
        };
        self.groups
            .entry(group)
            .or_insert_with(|| Seen {
                adapter,
                replies: 0,
                path: path.to_owned(),
                line,
            })
            .replies += 1;
    }

    /// Judges what was added, and counts replies by role, model and outcome.
    pub fn finish(&mut self) -> Vec<Tally> {
        for (id, child) in self
            .children
            .iter()
            .filter(|(id, _)| !self.sessions.contains(*id))
        {
            let message = format!(
                "the transcript of session {id} is not among these, so nothing shows which model it ran on"
            );
            let help = "name the folder that has it; in OpenCode, save `opencode export ID` there";
            self.findings
                .push(unverified(&child.path, child.line, message).help(help));
        }
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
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
                group.harness,
                seen.adapter.transcripts.model_is,
            );
            *counts.entry(key).or_default() += seen.replies;
        }
        counts
            .into_iter()
            .map(
                |((role, model, outcome, harness, model_is), replies)| Tally {
                    harness,
                    model_is,
                    role,
                    model,
                    outcome,
                    replies,
                },
            )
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
                let help = &format!(
                    "review that work; `agentguard install --{}` stops most such runs",
                    seen.adapter.wiring.name
                );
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
            Some(Floors::for_name(
                link,
                &role,
                Some(&seen.adapter.reader.client),
            ))
            .filter(|floors| !floors.is_empty())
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
