//! Packets against the role table's hash, its roles and their models.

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
    /// The whole chain. A settled packet passes if any roster of the chain allowed it.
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
        if asked.is_empty() {
            return tasks;
        }
        for packet in packets.filter(|packet| matches!(packet.kind, Some(Kind::Delegate) | None)) {
            if let (Some(task), Some(role)) = (packet.task_id.as_deref(), packet.role.as_deref())
                && asked.contains(task)
            {
                let roles = tasks.0.entry(task.into()).or_default();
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
            if file.state != State::Live {
                return Vec::new();
            }
            let message =
                "this live packet predates the guard, and is not checked while it is unchanged";
            let word = shell_word(file.path);
            let help = format!("move it to a settled folder, or run `agentguard stamp {word}`");
            let warning = Finding::new(Rule::PacketLegacy, message);
            return vec![warning.in_file(file.path).help(help)];
        }
        let packets = match file.packets.as_deref() {
            Ok(packets) => packets,
            Err(refusal) => return vec![refusal.finding(file.path)],
        };
        let mut findings = Vec::new();
        for packet in packets {
            findings.extend(self.check_hash(Some(file.path), file.state, packet));
            let is_record = file.state != State::Live && packet.digest() != Some(&self.hash);
            // A record whose hash this repository never had belongs to no roster, so only its hash
            // is checked.
            if !is_record || packet.digest().is_some_and(|hash| self.record.knows(hash)) {
                findings.extend(self.check_content(file.path, packet, tasks, is_record));
            }
        }
        findings
    }

    pub fn check_hash(&self, path: Option<&str>, state: State, packet: &Packet) -> Option<Finding> {
        let is_known = packet.digest().is_some_and(|hash| self.record.knows(hash));
        if packet.digest() == Some(&self.hash) || (state != State::Live && is_known) {
            return None;
        }
        let (rule, message, found) = match packet.hash.as_deref() {
            None => {
                let message = format!("the packet has no `{HASH_KEY}`");
                (Rule::PacketShaMissing, message, None)
            }
            Some(Hash::Valid(hash)) if is_known => {
                let message = "the packet was issued under an earlier roster".into();
                (Rule::PacketShaStale, message, Some(hash.to_string()))
            }
            Some(Hash::Valid(hash)) => {
                let message = "the packet's hash was never the role table's".into();
                (Rule::PacketShaMismatch, message, Some(hash.to_string()))
            }
            Some(Hash::Malformed(text)) => {
                let message = "the packet's hash is not 64 lower-case hex digits".into();
                let start = text.chars().take(200).collect();
                (Rule::PacketShaMismatch, message, Some(start))
            }
        };
        let help = match (rule, path) {
            (Rule::PacketShaStale, Some(_)) => {
                "run `agentguard rehash`, which restamps the live packets that still pass"
            }
            (Rule::PacketShaMismatch, _) if state != State::Live => {
                "restore the packet or the hash record from git; `agentguard rehash` recovers lost hashes"
            }
            // A name such as `<stdin>` is no file that could be stamped.
            (_, Some(path)) if !path.starts_with('<') => {
                &format!("run `agentguard stamp {}`", shell_word(path))
            }
            _ => &format!("use the hash that `agentguard hash` prints, {}", self.hash),
        };
        let is_mild = packet.hash.is_none() && state == State::SettledOutside;
        let finding = Finding {
            expected: Some(self.hash.to_string()),
            found,
            role: packet.role.as_ref().map(|role| role.to_string()),
            ..Finding::new(rule, message).help(help).warning_if(is_mild)
        };
        let at = packet.hash.as_ref().map_or(packet.start, |hash| hash.at);
        Some(match path {
            Some(path) => finding.at(path, at),
            None => finding,
        })
    }

    /// Checks the role, model and effort. A record, which is a settled packet with an old hash,
    /// need only have been allowed once. Any other packet must be allowed now.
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
            if is_record {
                self.check_record(usage)
            } else {
                usage.check_in(self.working, self.signed)
            }
        };
        if let Some(role) = &packet.role {
            return check(role);
        }
        let no_role = |message, help| {
            let finding = Finding::new(Rule::RoleUnauthorized, message);
            vec![finding.at(path, packet.start).help(help)]
        };
        if packet.kind == Some(Kind::Delegate) {
            let help = "add a `role:` line with a role that `agentguard status` lists";
            return no_role("the DELEGATE names no role", help);
        }
        // A HANDBACK with no role is held to the role of each DELEGATE of its task.
        match packet.task_id.as_ref().and_then(|task| tasks.0.get(task)) {
            Some(roles) => roles
                .iter()
                .flat_map(|role| check(&Located::new(role.clone(), packet.start)))
                .collect(),
            None if packet.model.is_some() => no_role(
                "the packet names a model but no role, and no DELEGATE has its `task_id`",
                "if its DELEGATE was removed, restore that or remove this too; else add a `role:` line",
            ),
            None => Vec::new(),
        }
    }

    fn check_record(&self, mut usage: Usage<'_>) -> Vec<Finding> {
        let mut newest_first = self.history.iter().rev();
        if newest_first.any(|link| usage.was_allowed_by(link)) {
            return Vec::new();
        }
        usage.effort = None;
        let help = "no signed roster ever allowed this: restore the record from git, or remove it";
        let findings = usage.check_in(None, self.signed).into_iter();
        findings.map(|finding| finding.help(help)).collect()
    }
}
