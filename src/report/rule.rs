//! Every rule's id, family and default severity. `docs/rules.md` explains each.

use std::fmt;
use std::str::FromStr;

use super::Severity;
use crate::stored::stored_as_string;
use crate::text::nearest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// Cannot be lowered by the policy.
    Trust,
    Tables,
    Models,
    Packets,
    Definitions,
    Input,
    Audit,
    Lint,
    Openclaw,
    RedTeam,
}

macro_rules! rules {
    ($($family:ident { $($name:ident $id:literal $severity:ident $summary:literal)+ })+) => {
        /// What a finding is about. [`Rule::id`] gives the name that reports and the policy use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[doc = $summary] $name,)+)+
        }

        impl Rule {
            pub(crate) const ALL: &[Self] = &[$($(Self::$name,)+)+];

            /// The stable id, such as `model-downgrade`.
            pub fn id(self) -> &'static str {
                match self { $($(Self::$name => $id,)+)+ }
            }

            pub(crate) fn family(self) -> Family {
                match self { $($(Self::$name)|+ => Family::$family,)+ }
            }

            pub(crate) fn default_severity(self) -> Severity {
                match self { $($(Self::$name => Severity::$severity,)+)+ }
            }

            pub(crate) fn summary(self) -> &'static str {
                match self { $($(Self::$name => $summary,)+)+ }
            }
        }
    };
}

rules! {
    Trust {
        SignatureInvalid "signature-invalid" Error "A roster lacks the signatures that it needs."
        TrustBroken "trust-broken" Error "The chain does not continue the one that is trusted."
        RosterBehind "roster-behind" Error "The base has a newer roster than this branch."
        RosterPending "roster-pending" Error "The newest roster awaits more signatures."
        SpecUnsigned "spec-unsigned" Error "The SPEC table says something other than what was signed."
        PolicyUnsigned "policy-unsigned" Error "The policy file says something other than what was signed."
        PinChanged "pin-changed" Error "A pinned file was changed, added or removed."
    }
    Tables {
        TableUnreadable "table-unreadable" Error "A role table is missing or cannot be read."
        TableAmbiguous "table-ambiguous" Error "Two readers could take different models from a table."
        RoleUnauthorized "role-unauthorized" Error "A role is not in the signed roster."
        RoleMissing "role-missing" Error "A signed role or definition is gone."
        HashMissing "hash-missing" Error "The hash record is missing or holds no hash."
        HashStale "hash-stale" Error "The roster changed after its hash was recorded."
    }
    Models {
        ModelDowngrade "model-downgrade" Error "A model is below its floor."
        ModelUnranked "model-unranked" Error "A model cannot be ranked against its floor."
        ModelUnpinned "model-unpinned" Error "A role that had a model no longer names one."
        EffortDowngrade "effort-downgrade" Error "Effort was lowered or dropped."
        ModelFloating "model-floating" Warning "An alias stands where a version was signed."
        ModelFallback "model-fallback" Warning "A fallback is in use."
        ModelLowered "model-lowered" Warning "A model or effort breaks no floor, but may be weaker than it was."
        ModelAboveRoster "model-above-roster" Warning "A stronger model than the roster's is in use."
    }
    Packets {
        PacketUnreadable "packet-unreadable" Error "A file in a queue cannot be read as a packet."
        PacketAmbiguous "packet-ambiguous" Error "Two readers could disagree on a packet's guarded keys."
        PacketShaMissing "packet-sha-missing" Error "A packet carries no roster hash."
        PacketShaMismatch "packet-sha-mismatch" Error "A packet's hash was never the roster's."
        PacketShaStale "packet-sha-stale" Error "A live packet carries an earlier roster hash."
        PacketLegacy "packet-legacy" Warning "A live packet passes only because it predates the guard."
    }
    Definitions {
        DefinitionUnreadable "definition-unreadable" Error "The client would skip a file, or read it otherwise than it appears."
        DefinitionShadowed "definition-shadowed" Error "A second file takes a definition's name."
        DefinitionNew "definition-new" Warning "A definition has no signed floor yet."
        PrivilegeWidened "privilege-widened" Error "An agent can do more than was signed."
        PrivilegeAdded "privilege-added" Warning "An agent or a project gained a harmless tool."
        CodeChanged "code-changed" Error "A file that a client runs unasked was changed, added or removed."
        LaunchMutable "launch-mutable" Warning "A hook or server fetches its code by a name that can move."
        TextHidden "text-hidden" Error "A prompt or instruction file gained characters that a reviewer cannot see."
        OverrideUnsigned "override-unsigned" Error "A setting that reroutes models or effort is not signed."
        KeyUnsigned "key-unsigned" Error "A key that is not known to be harmless was added, changed or removed."
        NotCovered "not-covered" Warning "A change needs no signature only because the chain is in format 1."
        ApprovalPending "approval-pending" Warning "A change needs a key, and a request asks for one."
        RequirementUnmet "requirement-unmet" Error "A subject falls short of what the policy or the organisation requires."
        GuardDisabled "guard-disabled" Error "agentguard's hook was removed or switched off."
    }
    Input {
        PathUnsafe "path-unsafe" Error "A guarded path could mean different files in different places."
        LimitExceeded "limit-exceeded" Error "A file is too large or too deeply nested to check."
    }
    Audit {
        AuditUnverified "audit-unverified" Warning "Part of a transcript could not be checked."
    }
    Lint {
        FieldMissing "field-missing" Error "A definition lacks a required field."
        FieldInvalid "field-invalid" Error "A field has the wrong type or a value that is not allowed."
        FieldIgnored "field-ignored" Warning "A key does nothing in this client."
        YamlInvalid "yaml-invalid" Warning "The header is not valid YAML, though the client accepts it."
        ModelUnknown "model-unknown" Warning "A model is not in the catalogue."
        ToolUnknown "tool-unknown" Warning "A tool is not known to this release."
        ToolConflict "tool-conflict" Warning "A tool is both allowed and denied."
        SkillMissing "skill-missing" Warning "A preloaded skill does not exist."
        ScriptMissing "script-missing" Warning "A hook or a server starts a file that does not exist."
        FenceUnclosed "fence-unclosed" Warning "A code fence in the prompt is never closed."
        HouseName "house-name" Error "The name is not in kebab case, or is not the file's."
        HouseDescription "house-description" Error "The description does not have 1 to 200 characters."
        HouseModel "house-model" Error "The model is not a catalogued one."
        ColorMissing "color-missing" Error "The agent has no colour."
        ColorInvalid "color-invalid" Error "The colour is not one of the house's eight."
        ColorMismatch "color-mismatch" Warning "The colour does not fit the agent's words."
        HeadingMissing "heading-missing" Error "The body has no H1."
        HeadingMismatch "heading-mismatch" Warning "The H1 is unlike the name."
        SectionMissing "section-missing" Warning "The body lacks one of the usual sections."
        BodyNotEnglish "body-not-english" Warning "The body is not mainly English."
    }
    Openclaw {
        OpenclawConflict "openclaw-conflict" Error "Two agents have one id, or both are the default."
        OpenclawDrift "openclaw-drift" Error "OpenClaw's configuration or a prompt differs from the agent files."
        OpenclawPromptKept "openclaw-prompt-kept" Warning "A workspace has a prompt that agentguard did not create."
    }
    RedTeam {
        RedTeamFinding "red-team-finding" Warning "A reviewer found a problem, and its evidence is in the artifact."
        RedTeamIncomplete "red-team-incomplete" Warning "A reviewer or a debate failed."
    }
}

impl Rule {
    /// This rule's section of the rule reference.
    pub(crate) fn explanation(self) -> &'static str {
        let reference = include_str!("../../docs/rules.md");
        let section = reference
            .split("\n### ")
            .find_map(|section| section.strip_prefix(self.id())?.strip_prefix(['\r', '\n']));
        section
            .and_then(|section| section.split("\n## ").next())
            .unwrap_or_default()
            .trim()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        Self::ALL
            .iter()
            .copied()
            .find(|rule| rule.id().eq_ignore_ascii_case(id.trim()))
            .ok_or_else(
                || match nearest(id, Self::ALL.iter().map(|rule| rule.id())) {
                    Some(near) => format!("there is no rule `{id}`; did you mean `{near}`?"),
                    None => format!("there is no rule `{id}`; `agentguard explain` lists them"),
                },
            )
    }
}

stored_as_string!(Rule, "pattern": "^[a-z]+(-[a-z]+)*$");
