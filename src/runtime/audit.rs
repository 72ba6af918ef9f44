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
/// What stands for the name of the main agent, and for a name that no row gives.
const MAIN: &str = "(main)";
const UNKNOWN: &str = "(unknown)";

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
    /// The transcript and the line at which the parent mentions this subagent.
    path: String,
    line: u32,
}

#[derive(Default)]
pub(crate) struct Audit<'a> {
    /// The approved state after each change of a floor, oldest first.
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

fn unverified(path: &str, line: u32, message: impl Into<String>) -> Finding {
    Finding::new(Rule::AuditUnverified, message)
        .at(path, start_of(line))
        .help("treat these replies as unchecked")
}

fn start_of(line: u32) -> Spot {
    Spot {
        line,
        ..Spot::START
    }
}

/// Cuts a name or an id from a transcript to a length that is safe to keep.
fn short(name: String) -> String {
    format!("{name:.MAX_NAME_CHARS$}")
}

impl<'a> Audit<'a> {
    pub fn new(rosters: &'a [Arc<Link>]) -> Self {
        Self {
            rosters,
            ..Self::default()
        }
    }

    pub fn add_orphan(&mut self, meta: &str) {
        let message = "this agent has no transcript, so nothing shows which model it ran on";
        self.findings.push(unverified(meta, 1, message));
    }

    pub fn add_unknown(&mut self, path: &str) {
        let message = "this is no transcript of a client that agentguard knows";
        self.findings.push(unverified(path, 1, message));
    }

    /// Reads one transcript, and gives the files of the subagents that it names. `is_elsewhere` is
    /// given the folder that the session ran in, and says whether that is in another repository.
    pub fn add_transcript(
        &mut self,
        adapter: &'static Adapter,
        (file, shown): (&Path, &str),
        is_elsewhere: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>> {
        let (mut unreadable, mut first_unreadable) = (0, None);
        let (mut own_role, mut is_left_out, mut further) = (None, false, Vec::new());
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
        if let Some(line) = first_unreadable {
            let message = format!("{} cannot be read", counted(unreadable, "row"));
            self.findings.push(unverified(shown, line, message));
        }
        Ok(further)
    }

    fn add_reply(&mut self, adapter: &'static Adapter, reply: Reply, path: &str, line: u32) {
        let era_at = |time| {
            self.rosters
                .partition_point(|link| link.roster.signed_at <= time)
        };
        let group = Group {
            harness: adapter.reader.client.id,
            role: reply.role.map(short),
            is_subagent: reply.is_subagent,
            model: reply.model.map(short),
            effort: reply.effort.map(short),
            era: reply.time.map(era_at),
        };
        let seen = self.groups.entry(group).or_insert_with(|| Seen {
            adapter,
            replies: 0,
            path: path.to_owned(),
            line,
        });
        seen.replies += 1;
    }

    /// Judges what was added, and counts replies by role, model and outcome.
    pub fn finish(&mut self) -> Vec<Tally> {
        for (id, child) in &self.children {
            if self.sessions.contains(id) {
                continue;
            }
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
            let unnamed = if group.is_subagent { UNKNOWN } else { MAIN };
            let key = (
                group.role.unwrap_or_else(|| unnamed.to_owned()),
                group.model.unwrap_or_else(|| UNKNOWN.to_owned()),
                outcome,
                group.harness,
                seen.adapter.transcripts.model_is,
            );
            *counts.entry(key).or_default() += seen.replies;
        }
        let tally = |((role, model, outcome, harness, model_is), replies)| Tally {
            role,
            model,
            outcome,
            replies,
            harness,
            model_is,
        };
        counts.into_iter().map(tally).collect()
    }

    fn judge(&mut self, group: &Group, seen: &Seen) -> Outcome {
        let replies = match seen.replies {
            1 => "1 reply".to_owned(),
            count => format!("{count} replies"),
        };
        match self.breaches(group, seen) {
            Ok(None) => Outcome::NoFloor,
            Ok(Some(findings)) if findings.is_empty() => Outcome::Ok,
            Ok(Some(findings)) => {
                let flag = seen.adapter.wiring.name;
                let help =
                    format!("review that work; `agentguard install --{flag}` stops most such runs");
                for mut finding in findings {
                    finding.message += &format!(", in {replies}");
                    self.findings.push(finding.help(&help));
                }
                Outcome::BelowFloor
            }
            Err(reason) => {
                let message = format!("{replies} cannot be checked: {reason}");
                let mut finding = unverified(&seen.path, seen.line, message);
                finding.role = group.role.clone();
                self.findings.push(finding);
                Outcome::Unverified
            }
        }
    }

    /// The findings against a group of replies. `None` where the role had no floor. An error is the
    /// reason why the replies cannot be checked.
    fn breaches(&self, group: &Group, seen: &Seen) -> Result<Option<Vec<Finding>>, &'static str> {
        let name = match &group.role {
            Some(name) => name,
            None if group.is_subagent => return Err("nothing says which agent gave them"),
            None => return Ok(None),
        };
        let at = start_of(seen.line);
        let role = Located::new(RoleId::loosely(name), at);
        let client = &seen.adapter.reader.client;
        let floors_in = |link| {
            let floors = Floors::for_name(link, &role, Some(client));
            Some(floors).filter(|floors| !floors.is_empty())
        };
        if !self.rosters.iter().any(|link| floors_in(link).is_some()) {
            return Ok(None);
        }
        let model = group.model.as_deref().ok_or("the rows name no model")?;
        let model = Located::new(Model::new(model), at);
        let effort = group.effort.as_deref().map(Effort::new);
        let effort = effort.map(|effort| Located::new(effort, at));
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
