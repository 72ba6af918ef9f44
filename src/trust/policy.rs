//! The policy: what is guarded, and who may sign. It is in force only once signed.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key::PublicKey;
use crate::facts::model::{Model, Ranking};
use crate::report::{Family, Finding, Rule, Severity};
use crate::roles::{Layout, Registry};
use crate::source::Globs;
use crate::stored::{is_default, or_default};
use crate::text::counted;

pub(crate) const POLICY_PATH: &str = ".agentguard/policy.yaml";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "agentguard policy")]
pub(crate) struct Policy {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    /// The Markdown file whose table gives each role's floor.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spec: Option<String>,
    /// The working roster. Without one there is no hash record and no queue.
    #[serde(rename = "roster", default, skip_serializing_if = "is_default")]
    pub working_table: Option<String>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub tables: Tables,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub queues: Queues,
    /// Globs of definitions in Claude Code's format, beyond the places that each client reads.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub definitions: BTreeSet<String>,
    /// More files that bind roles to models. Needs format 2.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub registries: Vec<Registry>,
    /// Globs that are neither packets, definitions nor pinned: fixtures and examples.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub ignore: BTreeSet<String>,
    /// More top-level keys of agent files and settings that mean nothing to a client. Needs format
    /// 2.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub inert: BTreeSet<String>,
    /// Globs whose whole content is signed.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub pin: BTreeSet<String>,
    /// Each signer's OpenSSH public keys.
    #[serde(default, deserialize_with = "or_default")]
    pub signers: BTreeMap<String, Vec<PublicKey>>,
    /// How many signers must sign a roster.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    pub threshold: usize,
    /// Ref globs that are protected, beside the default branch.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub protected: BTreeSet<String>,
    /// The team's own model orders, each weakest first.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub ladders: Vec<Vec<Model>>,
    /// Versions that are newer than this release's catalogue. Each is ranked by its name. Needs
    /// format 2.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub models: Vec<Model>,
    /// Allow rules that a project or a skill may gain with no signature. Needs format 2.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub preapproved: BTreeSet<String>,
    /// Whether `agentguard request` lets a branch be committed and pushed for review. Needs format 2.
    #[serde(default, skip_serializing_if = "is_default")]
    pub requests: Requests,
    /// Severities by rule id. The trust family cannot be lowered.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pub rules: BTreeMap<Rule, RuleSetting>,
    /// Whether an agent that the roster does not know may be spawned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown_agents: UnknownAgents,
    /// Also lint the definitions in every check, with this profile of `check-agents`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lint: Option<Profile>,
}

fn one() -> usize {
    1
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tables {
    #[serde(skip_serializing_if = "is_default")]
    pub spec: Layout,
    #[serde(skip_serializing_if = "is_default")]
    pub roster: Layout,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Queues {
    /// Globs of packets that must carry the current hash.
    #[serde(deserialize_with = "or_default")]
    pub live: BTreeSet<String>,
    /// Globs of packets that are records. These win over `live`.
    #[serde(deserialize_with = "or_default")]
    pub settled: BTreeSet<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Level")]
pub(crate) enum RuleSetting {
    #[serde(alias = "Off", alias = "OFF")]
    Off,
    #[serde(alias = "Warning", alias = "WARNING")]
    Warning,
    #[serde(alias = "Error", alias = "ERROR")]
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum UnknownAgents {
    #[default]
    #[serde(alias = "Allow", alias = "ALLOW")]
    Allow,
    #[serde(alias = "Deny", alias = "DENY")]
    Deny,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Requests {
    #[serde(alias = "Allow", alias = "ALLOW")]
    Allow,
    #[default]
    #[serde(alias = "Deny", alias = "DENY")]
    Deny,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Profile {
    /// What the client needs.
    #[default]
    #[serde(alias = "Default", alias = "DEFAULT")]
    Default,
    /// That, and a stricter house style.
    #[serde(alias = "House", alias = "HOUSE")]
    House,
}

impl Default for Policy {
    fn default() -> Self {
        serde_json::from_str(r#"{"version": 1}"#).expect("every other key has a default")
    }
}

impl Policy {
    /// On failure, the key at fault and why.
    pub fn validate(&self) -> Result<(), (&'static str, String)> {
        let require =
            |holds: bool, key, reason: String| if holds { Ok(()) } else { Err((key, reason)) };
        require(
            self.version == 1,
            "version",
            format!("policy version {} is unknown to this release", self.version),
        )?;
        let tables = [
            ("spec", self.spec.as_ref()),
            ("roster", self.working_table.as_ref()),
        ];
        let registries = self
            .registries
            .iter()
            .map(|registry| ("registries", Some(&registry.file)));
        for (key, path) in tables.into_iter().chain(registries) {
            let is_inside = |path: &String| {
                path.trim_start_matches("./")
                    .split(['/', '\\'])
                    .all(|part| !["", ".", ".."].contains(&part))
            };
            require(
                path.is_none_or(is_inside),
                key,
                format!("`{key}` must be a path inside the repository"),
            )?;
        }
        require(
            self.working_table.is_some() || is_default(&self.queues),
            "queues",
            "queues need a `roster` to take their hash from".into(),
        )?;
        for (index, registry) in self.registries.iter().enumerate() {
            registry
                .validate()
                .map_err(|reason| ("registries", reason))?;
            let is_same =
                |other: &Registry| (&other.file, &other.model) == (&registry.file, &registry.model);
            require(
                !self.registries[..index].iter().any(is_same),
                "registries",
                format!("{} is listed twice", registry.file),
            )?;
        }
        for (key, globs) in self.glob_lists() {
            Globs::new(globs).map_err(|error| (key, error.to_string()))?;
        }
        let keys: Vec<(&String, &PublicKey)> = self.keys().collect();
        for (index, (name, key)) in keys.iter().enumerate() {
            if let Some((first, _)) = keys[..index]
                .iter()
                .find(|(other, known)| other != name && known.shares_secret_with(key))
            {
                return Err((
                    "signers",
                    format!(
                        "{first} and {name} have the same key, and a key belongs to one signer"
                    ),
                ));
            }
        }
        for (name, keys) in &self.signers {
            require(!keys.is_empty(), "signers", format!("{name} has no key"))?;
        }
        require(
            !self.signers.is_empty(),
            "signers",
            "the policy names no signer".into(),
        )?;
        let reason = format!(
            "a threshold of {} cannot be met by {}",
            self.threshold,
            counted(self.signers.len(), "signer")
        );
        require(
            self.threshold > 0,
            "threshold",
            "the threshold must be at least 1".into(),
        )?;
        require(self.threshold <= self.signers.len(), "threshold", reason)?;
        let lowered = self
            .rules
            .iter()
            .find(|(rule, level)| rule.family() == Family::Trust && **level != RuleSetting::Error);
        lowered.map_or(Ok(()), |(rule, _)| {
            Err((
                "rules",
                format!("{rule} is a trust rule, which cannot be lowered"),
            ))
        })
    }

    pub fn ranking(&self) -> Ranking<'_> {
        Ranking {
            ladders: &self.ladders,
            admitted: &self.models,
            is_at_run_time: false,
        }
    }

    /// The file whose table gives the floors.
    pub fn table_of_floors(&self) -> Option<&str> {
        self.spec.as_deref().or(self.working_table.as_deref())
    }

    pub fn has_valid_globs(&self) -> bool {
        self.glob_lists()
            .iter()
            .all(|(_, globs)| Globs::new(*globs).is_ok())
    }

    fn glob_lists(&self) -> [(&'static str, &BTreeSet<String>); 6] {
        [
            ("queues", &self.queues.live),
            ("queues", &self.queues.settled),
            ("definitions", &self.definitions),
            ("ignore", &self.ignore),
            ("pin", &self.pin),
            ("protected", &self.protected),
        ]
    }

    pub fn keys(&self) -> impl Iterator<Item = (&String, &PublicKey)> {
        self.signers
            .iter()
            .flat_map(|(name, keys)| keys.iter().map(move |key| (name, key)))
    }

    pub fn owner_of(&self, key: &PublicKey) -> Option<&str> {
        self.keys()
            .find(|(_, known)| *known == key)
            .map(|(name, _)| name.as_str())
    }

    /// The signers whose keys are among `keys`, each once.
    pub fn owners_of(&self, keys: &[PublicKey]) -> BTreeSet<&str> {
        keys.iter().filter_map(|key| self.owner_of(key)).collect()
    }

    pub fn level_of(&self, rule: Rule) -> RuleSetting {
        let default = if rule.default_severity() == Severity::Error {
            RuleSetting::Error
        } else {
            RuleSetting::Warning
        };
        self.rules.get(&rule).copied().unwrap_or(default)
    }

    /// Gives findings the severities that the policy asks for.
    pub fn apply_levels(&self, findings: &mut Vec<Finding>) {
        findings.retain_mut(|finding| {
            match self
                .rules
                .get(&finding.rule)
                .filter(|_| finding.rule.family() != Family::Trust)
            {
                Some(RuleSetting::Off) => return false,
                Some(RuleSetting::Warning) => finding.severity = Severity::Warning,
                Some(RuleSetting::Error) => finding.severity = Severity::Error,
                None => {}
            }
            true
        });
    }
}
