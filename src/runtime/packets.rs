//! The gate's questions about a packet that is about to be acted on, or about its hash alone.

use super::gate::{Gate, Working};
use crate::check::steps::packets::PacketRules;
use crate::check::steps::usage::Usage;
use crate::error::Result;
use crate::report::{Finding, Report};
use crate::roles::packet::{self, Hash, Kind, Packet};
use crate::rules::Rule;
use crate::text::Located;
use crate::tree::queue::State;
use crate::trust::Link;

impl Gate<'_> {
    pub fn check_packet(&self, path: &str, bytes: &[u8], exact: bool) -> Result<Report> {
        let mut report = self.report(exact, |signed, working| match packet::read(path, bytes) {
            Ok(packets) => self.check_packets(path, &packets, signed, working),
            Err(refusal) => Ok(vec![refusal.finding(path)]),
        })?;
        report.checked.packets = 1;
        crate::report::quote_from(
            bytes,
            report
                .findings
                .iter_mut()
                .filter(|finding| finding.path.as_deref() == Some(path)),
        );
        Ok(report)
    }

    /// A packet that is about to be acted on is live, wherever it is kept.
    pub fn check_packets(
        &self,
        path: &str,
        packets: &[Packet],
        signed: &Link,
        working: &Working,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for packet in packets {
            findings.extend(working.check_hash(Some(path), packet, signed));
            match &packet.role {
                Some(role) => {
                    let usage = Usage {
                        path: Some(path),
                        role,
                        model: packet.model.as_ref(),
                        effort: packet.effort.as_ref(),
                        is_at_run_time: true,
                    };
                    findings.extend(self.check_usage(&usage, signed, working)?);
                }
                None if packet.kind == Some(Kind::Handback) && packet.model.is_none() => {}
                None => {
                    let finding = Finding::new(Rule::RoleUnauthorized, "the packet names no role")
                        .at(path, packet.start);
                    findings.push(
                        finding.help(
                            "add a `role:` line: the gate does not look in the queue for one",
                        ),
                    );
                }
            }
        }
        Ok(findings)
    }
}

impl Working {
    /// For `gate --sha`.
    pub(super) fn check_given_hash(&self, hash: &str, signed: &Link) -> Option<Finding> {
        if self.file.is_none() {
            let message = "the signed policy names no role table, so no hash is its hash";
            return Some(Finding::new(Rule::PacketShaMismatch, message).help("leave the hash out"));
        }
        let hash = hash
            .parse()
            .map_or_else(|_| Hash::Malformed(hash.into()), Hash::Valid);
        let packet = Packet {
            hash: Some(Located::nowhere(hash)),
            ..Packet::default()
        };
        self.check_hash(None, &packet, signed)
    }

    fn check_hash(&self, path: Option<&str>, packet: &Packet, signed: &Link) -> Option<Finding> {
        PacketRules::new(self.file.as_ref()?, &self.record, signed, &[]).check_hash(
            path,
            State::Live,
            packet,
        )
    }
}
