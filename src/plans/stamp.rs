//! Writes the role table's hash into the packets that someone names.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::has_error;
use super::rehash::Stamping;
use crate::check::steps;
use crate::check::steps::packets::Tasks;
use crate::error::{Error, Result};
use crate::report::{Finding, Report};
use crate::roles::packet;
use crate::rules::Rule;
use crate::source::{Globs, read_named_file};
use crate::tree;
use crate::tree::queue::{self, PacketFile, State};
use crate::writer::{Plan, refuse_link_out_of_repository};

impl Stamping<'_> {
    pub fn stamp(&mut self, paths: &[PathBuf], outside: &[PathBuf]) -> Result<Report> {
        let mut findings = Vec::new();
        let record = tree::read_record(&self.disk)?.report_to(&mut findings);
        findings.extend(steps::tables::record(&self.working, record.as_ref()));
        let Some(record) = record.filter(|_| !has_error(&findings)) else {
            return Ok(self.report(findings, 0));
        };
        let (mut named, mut seen) = (Vec::new(), HashSet::new());
        for path in paths {
            refuse_link_out_of_repository(path)?;
            let bytes = read_named_file(path)?;
            let location = path
                .canonicalize()
                .map_err(|cause| Error::io("read", path, cause))?;
            if seen.insert(location.clone()) {
                named.push((self.repo.display_path(&location), location, bytes));
            }
        }
        let queues = &self.signed().roster.policy.queues;
        let (settled, live) = (Globs::new(&queues.settled)?, Globs::new(&queues.live)?);
        let mut files = Vec::new();
        for (path, location, bytes) in &named {
            let state = if settled.matches(path) {
                State::Settled
            } else if live.matches(path) {
                State::Live
            } else {
                state_by_nearest_folders(location)
            };
            files.push(PacketFile::read(path, state, bytes, true));
        }
        // Only a packet with no role needs the rest of the queue.
        let lacks_role = files
            .iter()
            .filter_map(|file| file.packets.as_deref().ok())
            .flatten()
            .any(|packet| packet.role.is_none());
        let mut elsewhere = Vec::new();
        let queued = if lacks_role {
            self.queued(outside)?.report_to(&mut elsewhere)
        } else {
            Vec::new()
        };
        let others = queue::read(&self.disk, &queued, false)?.report_to(&mut elsewhere);
        // They may be why a task's DELEGATE is not found, but are no fault of the named packets.
        findings.extend(
            elsewhere
                .into_iter()
                .map(|problem| problem.warning_if(true)),
        );
        let (packet_rules, tasks) = (
            self.packet_rules(&record),
            Tasks::from_delegates(files.iter().chain(&others)),
        );
        let mut plan = Plan::default();
        for (file, (path, location, bytes)) in files.iter().zip(&named) {
            let hashes = || {
                file.packets
                    .as_deref()
                    .into_iter()
                    .flatten()
                    .filter(|packet| packet.hash.is_some())
            };
            let is_record = file.state != State::Live
                && (packet_rules.is_legacy(file)
                    || hashes().any(|packet| packet.digest() != Some(&self.hash())));
            if is_record {
                let rule = if hashes()
                    .all(|packet| packet.digest().is_some_and(|hash| record.knows(hash)))
                {
                    Rule::PacketShaStale
                } else {
                    Rule::PacketShaMismatch
                };
                let finding =
                    Finding::new(rule, "a settled packet is a record, and is never rewritten")
                        .in_file(path);
                findings.push(
                    finding.help("leave it as it is; to issue it again, copy it to a live folder and stamp the copy"),
                );
            } else if !packet::is_exempt(path, file.state == State::Live, bytes) {
                self.stamp_if_it_passes(&packet_rules, &tasks, path, bytes, &mut findings)
                    .into_iter()
                    .for_each(|after| plan.edit_queued(location.clone(), bytes.clone(), after));
            }
        }
        let folders: BTreeSet<&Path> = named
            .iter()
            .filter_map(|(_, location, _)| location.parent())
            .collect();
        folders
            .into_iter()
            .for_each(|folder| plan.remove_leftovers(folder));
        self.plan = plan;
        Ok(self.report(findings, files.len()))
    }
}

/// Folders further up may have a state's name for other reasons.
fn state_by_nearest_folders(location: &Path) -> State {
    let above = location.iter().count().saturating_sub(3);
    queue::state_by_folder(&location.iter().skip(above).collect::<PathBuf>())
}
