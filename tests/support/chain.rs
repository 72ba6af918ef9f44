//! Reads the files of a chain, and forges them without the tool, so that nothing refuses them.

use serde_json::Value;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use super::{Project, sha256};

pub const APPROVALS: &str = ".agentguard/approvals";
pub const FOR_ROSTERS: &str = "agentguard-roster-v1";
pub const FOR_APPROVALS: &str = "agentguard-approval-v1";

pub fn roster_path(serial: u32) -> String {
    format!(".agentguard/rosters/{serial:04}.roster")
}

/// Of a roster in format 1 or 2.
pub fn json_path(serial: u32) -> String {
    format!(".agentguard/rosters/{serial:04}.json")
}

impl Project {
    /// In whichever format it has.
    pub fn path_of_roster(&self, serial: u32) -> String {
        Some(roster_path(serial))
            .filter(|path| self.has(path))
            .unwrap_or_else(|| json_path(serial))
    }

    pub fn roster(&self, serial: u32) -> Value {
        serde_json::from_str(&self.read(&self.path_of_roster(serial))).unwrap()
    }

    pub fn digest(&self, serial: u32) -> String {
        sha256(self.read(&self.path_of_roster(serial)).as_bytes())
    }

    /// The paths in `folder` whose names start so, in order.
    pub fn listed(&self, folder: &str, start: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.dir.join(folder))
            .into_iter()
            .flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut paths = Vec::from_iter(
            names
                .filter(|name| name.starts_with(start))
                .map(|name| format!("{folder}/{name}")),
        );
        paths.sort();
        paths
    }

    pub fn signature_path(&self, serial: u32, signer: &str) -> String {
        self.listed(".agentguard/rosters", &format!("{serial:04}.{signer}."))
            .remove(0)
    }

    /// Changes the first roster, and has alice sign it again.
    pub fn forge_first(&self, change: impl FnOnce(&mut Value)) {
        let mut roster = self.roster(1);
        change(&mut roster);
        self.write(&roster_path(1), &roster.to_string());
        self.write(
            &self.signature_path(1, "alice"),
            &self.signature("alice", FOR_ROSTERS, 1),
        );
    }

    /// Appends a roster, in the format of the one before it.
    pub fn forge(&self, serial: u32, signers: &[&str], change: impl FnOnce(&mut Value)) {
        let mut roster = self.roster(serial - 1);
        roster["serial"] = serial.into();
        roster["previous"] = self.digest(serial - 1).into();
        let top = roster.as_object_mut().unwrap();
        if top["version"] == 3 && top.remove("subjects").is_some() {
            top.insert("subjects_in".into(), (serial - 1).into());
            top.remove("legacy_packets");
        }
        change(&mut roster);
        let path = if roster["version"] == 3 {
            roster_path(serial)
        } else {
            json_path(serial)
        };
        self.write(&path, &roster.to_string());
        for signer in signers {
            let signature = self.signature(signer, FOR_ROSTERS, serial);
            self.write(
                &format!(".agentguard/rosters/{serial:04}.{signer}.0.sig"),
                &signature,
            );
        }
    }

    pub fn signature(&self, signer: &str, namespace: &str, serial: u32) -> String {
        self.signature_on(signer, namespace, &self.read(&self.path_of_roster(serial)))
    }

    pub fn signature_on(&self, signer: &str, namespace: &str, text: &str) -> String {
        let key = PrivateKey::from_openssh(self.read(&self.key(signer))).unwrap();
        let signature = key
            .sign(namespace, HashAlg::Sha512, text.as_bytes())
            .unwrap();
        signature.to_pem(LineEnding::LF).unwrap()
    }

    /// The digest and the content of each approval, oldest first.
    pub fn approvals(&self) -> Vec<(String, Value)> {
        let read = |path: String| {
            let digest = path
                .strip_suffix(".approval")?
                .rsplit('/')
                .next()?
                .to_owned();
            Some((
                digest,
                serde_json::from_str::<Value>(&self.read(&path)).unwrap(),
            ))
        };
        let mut all = Vec::from_iter(self.listed(APPROVALS, "").into_iter().filter_map(read));
        all.sort_by_key(|(_, approval)| {
            approval["signed_at"]
                .as_str()
                .unwrap()
                .parse::<jiff::Timestamp>()
                .unwrap()
        });
        all
    }

    #[track_caller]
    pub fn newest_approval(&self) -> Value {
        self.approvals().pop().unwrap().1
    }

    /// Puts a changed copy in place of the newest approval, and gives its digest.
    pub fn forge_approval(&self, signers: &[&str], change: impl FnOnce(&mut Value)) -> String {
        let (digest, mut approval) = self.approvals().pop().unwrap();
        self.listed(APPROVALS, &digest)
            .iter()
            .for_each(|path| self.remove(path));
        change(&mut approval);
        self.write_approval(signers, &approval)
    }

    pub fn write_approval(&self, signers: &[&str], approval: &Value) -> String {
        let text = approval.to_string();
        let digest = sha256(text.as_bytes());
        self.write(&format!("{APPROVALS}/{digest}.approval"), &text);
        for signer in signers {
            let signature = self.signature_on(signer, FOR_APPROVALS, &text);
            self.write(&format!("{APPROVALS}/{digest}.{signer}.0.sig"), &signature);
        }
        digest
    }
}
