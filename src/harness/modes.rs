//! Permission modes and sandboxes, each ordered from tightest to loosest.

use std::cmp::Ordering;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Stands in a ladder for a definition that does not set the mode.
const UNSET: &str = "";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Mode {
    Permission,
    Approval,
    Isolation,
    Executor,
    Sandbox,
    SandboxNetwork,
    WritableRoots,
    ApprovalPolicy,
    WebSearch,
    Readonly,
    SessionSandbox,
    SandboxScope,
    WorkspaceAccess,
}

impl Mode {
    /// The mode's name in messages, and its rungs. The words on one rung are equal.
    fn ladder(self) -> (&'static str, &'static [&'static [&'static str]]) {
        match self {
            Self::Permission => (
                "permissionMode",
                &[
                    &["plan"],
                    &["dontAsk"],
                    &[UNSET, "default", "manual"],
                    &["acceptEdits"],
                    &["auto"],
                    &["bypassPermissions"],
                ],
            ),
            Self::Approval => ("approvalMode", &[&["plan"], &["default"], &[UNSET, "auto-edit"], &["auto"], &["yolo"]]),
            Self::Isolation => ("isolation", &[&["worktree"], &[UNSET]]),
            Self::Executor => ("executor", &[&[UNSET]]),
            // Unset, it is the parent session's, which may be looser than the default.
            Self::Sandbox => {
                ("sandbox_mode", &[&["read-only"], &["workspace-write"], &[UNSET], &["danger-full-access"]])
            }
            Self::SandboxNetwork => ("network_access", &[&[UNSET, "false"], &["true"]]),
            Self::WritableRoots => ("writable_roots", &[&[UNSET]]),
            Self::ApprovalPolicy => {
                ("approval_policy", &[&["untrusted"], &[UNSET, "on-request"], &["on-failure"], &["never"]])
            }
            Self::WebSearch => ("web_search", &[&["disabled"], &[UNSET, "cached"], &["live"]]),
            Self::Readonly => ("readonly", &[&["true", "True", "TRUE"], &[UNSET, "false", "False", "FALSE"]]),
            Self::SessionSandbox => ("sandbox.mode", &[&["all"], &["non-main"], &[UNSET, "off"]]),
            Self::SandboxScope => ("sandbox.scope", &[&["session"], &[UNSET, "agent"], &["shared"]]),
            Self::WorkspaceAccess => ("sandbox.workspaceAccess", &[&[UNSET, "none"], &["ro"], &["rw"]]),
        }
    }

    fn rung(self, word: &str) -> Option<usize> {
        self.ladder().1.iter().position(|rung| rung.contains(&word))
    }

    /// Harnesses match these words exactly, and drop any other.
    pub fn knows(self, word: &str) -> bool {
        self.rung(word).is_some()
    }

    /// `Greater` where `new` is looser. A value that cannot be ranked counts as the loosest.
    pub fn compare(self, new: Option<&str>, old: Option<&str>) -> Ordering {
        match (self.rung(new.unwrap_or(UNSET)), self.rung(old.unwrap_or(UNSET))) {
            _ if new == old => Ordering::Equal,
            (None, _) => Ordering::Greater,
            // The harness dropped the old value, so it was as if unset.
            (new, None) => new.cmp(&self.rung(UNSET)).then(Ordering::Less),
            (new, old) => new.cmp(&old),
        }
    }

    /// Whether even a new definition needs a signature to have it.
    pub fn is_bypass(self, word: &str) -> bool {
        matches!(self, Self::Executor)
            || ["bypassPermissions", "yolo", "danger-full-access"].contains(&word)
            || (self, word) == (Self::ApprovalPolicy, "never")
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.ladder().0)
    }
}
