//! Repositories as earlier releases stored them.

use serde_json::{Value, json};

use super::{FOR_ROSTERS, POLICY, Project, json_path, roster_path};

impl Project {
    /// A folder under `tests/fixtures`, byte for byte, in a repository with no commit.
    pub fn from_fixture(folder: &str) -> Self {
        let project = Self::empty();
        project.copy_fixture(folder);
        project
    }

    pub fn copy_fixture(&self, folder: &str) {
        let folder = format!("{}/tests/fixtures/{folder}/.", env!("CARGO_MANIFEST_DIR"));
        self.exec("cp", &["-R", &folder, "."], b"").ok();
    }

    /// Gives each of these signers a new key, and signs the whole chain again. No private key of a
    /// fixture was kept, so this is how a test gets to sign on top of one.
    pub fn replace_keys(&self, signers: &[&str]) {
        let count = (1..).take_while(|n| self.has(&json_path(*n))).count() as u32;
        let newest = self.roster(count);
        let with_new_keys = |text: String| {
            signers.iter().fold(text, |text, name| {
                let old = newest["policy"]["signers"][name][0].as_str().unwrap();
                text.replace(old, &self.public_key(name))
            })
        };
        self.write(POLICY, &with_new_keys(self.read(POLICY)));
        self.sh("rm .agentguard/rosters/*.sig").ok();
        for serial in 1..=count {
            let mut text = with_new_keys(self.read(&json_path(serial)));
            if let Some(previous) = self.roster(serial)["previous"].as_str() {
                text = text.replace(previous, &self.digest(serial - 1));
            }
            self.write(&json_path(serial), &text);
            for name in signers {
                let path = format!(".agentguard/rosters/{serial:04}.{name}.0.sig");
                self.write(&path, &self.signature(name, FOR_ROSTERS, serial));
            }
        }
    }

    /// These files, committed under one roster in format 1.
    pub fn in_format_1(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        for (path, text) in files {
            project.write(path, text);
        }
        project.init("").ok();
        project.replace(POLICY, "requests: allow\n", "");
        project.write(&json_path(1), &as_format_1(project.roster(1)).to_string());
        project.remove(&roster_path(1));
        project.write(
            &project.signature_path(1, "alice"),
            &project.signature("alice", FOR_ROSTERS, 1),
        );
        project.commit().ok();
        project
    }
}

/// The roles, agents, pins and plain settings of a roster, as format 1 holds them. An agent's hooks
/// and servers have other digests there, so `format-v1/changed-readings` is the test of those.
fn as_format_1(mut roster: Value) -> Value {
    let subjects = roster["subjects"].take();
    let top = roster.as_object_mut().unwrap();
    top.retain(|key, _| !["coverage", "subjects"].contains(&key.as_str()));
    top["policy"].as_object_mut().unwrap().remove("requests");
    roster["version"] = 1.into();
    let (mut definitions, mut settings) = (Vec::new(), Vec::new());
    for subject in subjects.as_array().unwrap() {
        let [kind, name, path] = ["kind", "name", "path"].map(|key| subject[key].as_str().unwrap());
        let (mut runs_on, mut privileges) = (json!({}), json!({}));
        for fact in subject["facts"].as_array().unwrap() {
            let key: Vec<&str> = (fact["key"].as_array().unwrap().iter())
                .map(|part| part.as_str().unwrap())
                .collect();
            let value = &fact["value"];
            match key[..] {
                ["model"] => {
                    runs_on = value["model"].clone();
                    runs_on["model"] = runs_on.as_object_mut().unwrap().remove("name").unwrap();
                }
                ["effort"] => runs_on["effort"] = value["effort"].clone(),
                ["tools"] => privileges["tools"] = value["tools"].clone(),
                ["level", "permissionMode"] => {
                    privileges["modes"]["permission"] = value["word"].clone()
                }
                ["content"] if kind == "code" => roster["pins"][path] = value["digest"].clone(),
                ["routing", ..] | ["guard-hook", "hooks", "agentguard"] => settings.push(json!({
                    "harness": subject["harness"],
                    "path": path,
                    "key": key[1..].join("."),
                    "value": as_word(value),
                })),
                _ => {}
            }
        }
        match kind {
            "role" => roster["roles"][name] = runs_on,
            "agent" => definitions.push(json!({
                "harness": subject["harness"],
                "scope": subject["scope"]["project"].as_str().unwrap_or_default(),
                "name": name,
                "path": path,
                "runs_on": runs_on,
                "privileges": privileges,
            })),
            _ => {}
        }
    }
    roster["agents"] = json!({ "definitions": definitions, "settings": settings });
    roster
}

fn as_word(value: &Value) -> String {
    let words = [&value["word"], &value["effort"], &value["model"]["name"]];
    match words.into_iter().find_map(Value::as_str) {
        Some(word) => word.to_owned(),
        None => format!("sha256:{}", value["digest"].as_str().unwrap()),
    }
}
