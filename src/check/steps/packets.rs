//! Packets against the roster's hash, its roles and their models.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::usage::Usage;
use crate::digest::Digest;
use crate::facts::RoleId;
use crate::report::Finding;
use crate::roles::packet::{HASH_KEY, Hash, Kind, Packet};
use crate::roles::{HashRecord, Roles};
use crate::rules::Rule;
use crate::text::{Located, shell_word};
use crate::tree::WorkingTable;
use crate::tree::queue::{PacketFile, State};
use crate::trust::Link;

/// What packets are held to.
pub(crate) struct PacketRules<'a> {
    pub signed: &'a Link,
    /// The whole chain, by which old records are verdicts.
    pub history: &'a [Arc<Link>],
    pub working: Option<&'a Roles>,
    pub hash: Digest,
    pub record: &'a HashRecord,
}

/// The roles that DELEGATEs gave the tasks whose HANDBACKs name none.
#[derive(Default)]
pub(crate) struct Tasks(HashMap<Box<str>, Vec<RoleId>>);

impl Tasks {
    pub fn from_delegates<'a>(files: impl Iterator<Item = &'a PacketFile<'a>> + Clone) -> Self {
        let packets = files
            .filter_map(|file| file.packets.as_deref().ok())
            .flatten();
        let asked: HashSet<&str> = packets
            .clone()
            .filter(|packet| packet.role.is_none())
            .filter_map(|packet| packet.task_id.as_deref())
            .collect();
        let mut tasks = Self::default();
        for packet in packets.filter(|packet| {
            !asked.is_empty() && matches!(packet.kind, Some(Kind::Delegate) | None)
        }) {
            if let Some((task, role)) = packet
                .task_id
                .as_ref()
                .filter(|task| asked.contains(&***task))
                .zip(packet.role.as_deref())
            {
                let roles = tasks.0.entry(task.clone()).or_default();
                if !roles.contains(role) {
                    roles.push(role.clone());
                }
            }
        }
        tasks
    }
}

impl<'a> PacketRules<'a> {
    pub fn new(
        working: &'a WorkingTable,
        record: &'a HashRecord,
        signed: &'a Link,
        history: &'a [Arc<Link>],
    ) -> Self {
        Self {
            signed,
            history,
            working: working.table.as_ref().map(|table| &table.roles),
            hash: working.hash,
            record,
        }
    }

    pub fn check_all(&self, files: &[PacketFile<'_>]) -> Vec<Finding> {
        let tasks = Tasks::from_delegates(files.iter());
        files
            .iter()
            .flat_map(|file| self.check(file, &tasks))
            .collect()
    }

    pub fn is_legacy(&self, file: &PacketFile<'_>) -> bool {
        file.digest
            .is_some_and(|digest| self.signed.roster.legacy_packets.contains(&digest))
    }

    pub fn check(&self, file: &PacketFile<'_>, tasks: &Tasks) -> Vec<Finding> {
        if self.is_legacy(file) {
            let warning = Finding::new(
                Rule::PacketLegacy,
                "this live packet predates the guard, and is not checked while it is unchanged",
            )
            .in_file(file.path)
            .help(format!(
                "move it to a settled folder, or run `agentguard stamp {}`",
                shell_word(file.path)
            ));
            return if file.state == State::Live {
                vec![warning]
            } else {
                Vec::new()
            };
        }
        let packets = match file.packets.as_deref() {
            Ok(packets) => packets,
            Err(refusal) => return vec![refusal.finding(file.path)],
        };
        let mut findings = Vec::new();
        for packet in packets {
            findings.extend(self.check_hash(Some(file.path), file.state, packet));
            let is_record = file.state != State::Live && packet.digest() != Some(&self.hash);
            // With no hash of ours, there is no roster to hold a record to.
            if !is_record || packet.digest().is_some_and(|hash| self.record.knows(hash)) {
                findings.extend(self.check_content(file.path, packet, tasks, is_record));
            }
        }
        findings
    }

    pub fn check_hash(&self, path: Option<&str>, state: State, packet: &Packet) -> Option<Finding> {
        let stamp = || {
            // A name such as `<stdin>` is no file that could be stamped.
            path.filter(|path| !path.starts_with('<')).map_or_else(
                || format!("use the hash that `agentguard hash` prints, {}", self.hash),
                |path| format!("run `agentguard stamp {}`", shell_word(path)),
            )
        };
        let (finding, found) = match packet.hash.as_deref() {
            Some(Hash::Valid(hash))
                if *hash == self.hash || (state != State::Live && self.record.knows(hash)) =>
            {
                return None;
            }
            None => {
                let finding = Finding::new(
                    Rule::PacketShaMissing,
                    format!("the packet has no `{HASH_KEY}`"),
                );
                (
                    finding
                        .help(stamp())
                        .warning_if(state == State::SettledOutside),
                    None,
                )
            }
            Some(Hash::Valid(hash)) if self.record.knows(hash) => {
                let help = if path.is_some() {
                    "run `agentguard rehash`, which restamps the live packets that still pass"
                        .to_owned()
                } else {
                    stamp()
                };
                (
                    Finding::new(
                        Rule::PacketShaStale,
                        "the packet was issued under an earlier roster",
                    )
                    .help(help),
                    Some(hash.to_string()),
                )
            }
            Some(hash) => {
                let (message, found) = match hash {
                    Hash::Valid(hash) => {
                        ("the packet's hash was never the roster's", hash.to_string())
                    }
                    Hash::Malformed(text) => (
                        "the packet's hash is not 64 lower-case hex digits",
                        text.chars().take(200).collect(),
                    ),
                };
                let help = if state == State::Live {
                    stamp()
                } else {
                    "restore the packet or the hash record from git; `agentguard rehash` recovers lost hashes"
                        .to_owned()
                };
                (
                    Finding::new(Rule::PacketShaMismatch, message).help(help),
                    Some(found),
                )
            }
        };
        let finding = Finding {
            expected: Some(self.hash.to_string()),
            found,
            role: packet.role.as_ref().map(|role| role.to_string()),
            ..finding
        };
        Some(match path {
            Some(path) => finding.at(
                path,
                packet.hash.as_ref().map_or(packet.start, |hash| hash.at),
            ),
            None => finding,
        })
    }

    /// A record need only have been allowed once; anything else must be allowed now.
    pub fn check_content(
        &self,
        path: &str,
        packet: &Packet,
        tasks: &Tasks,
        is_record: bool,
    ) -> Vec<Finding> {
        let check = |role: &Located<RoleId>| {
            let usage = Usage {
                path: Some(path),
                role,
                model: packet.model.as_ref(),
                effort: packet.effort.as_ref(),
                is_at_run_time: false,
            };
            if !is_record {
                return usage.check_in(self.working, self.signed);
            }
            if self
                .history
                .iter()
                .rev()
                .any(|link| usage.was_allowed_by(link))
            {
                return Vec::new();
            }
            let help =
                "no signed roster ever allowed this: restore the record from git, or remove it";
            let findings = Usage {
                effort: None,
                ..usage
            }
            .check_in(None, self.signed);
            findings
                .into_iter()
                .map(|finding| finding.help(help))
                .collect()
        };
        if let Some(role) = &packet.role {
            return check(role);
        }
        let lent = packet
            .task_id
            .as_ref()
            .filter(|_| packet.kind != Some(Kind::Delegate))
            .and_then(|task| tasks.0.get(task));
        let message = match lent {
            Some(roles) => {
                return roles
                    .iter()
                    .flat_map(|role| check(&Located::new(role.clone(), packet.start)))
                    .collect();
            }
            None if packet.kind == Some(Kind::Delegate) => "the DELEGATE names no role",
            None if packet.model.is_some() => {
                "the packet names a model but no role, and no DELEGATE has its `task_id`"
            }
            None => return Vec::new(),
        };
        vec![Finding::new(Rule::RoleUnauthorized, message).at(path, packet.start).help(match packet.kind {
            Some(Kind::Delegate) => "add a `role:` line with a role that `agentguard status` lists",
            _ => "if its DELEGATE was removed, restore that or remove this too; else add a `role:` line",
        })]
    }
}
