//! What gives a subject of Codex's its capabilities.

use crate::facts::Capability::{Bypass, Network, Shell, Write};
use crate::facts::powers::{Powers, gives, takes};

pub(super) const POWERS: Powers = Powers {
    switches: &[
        // A role has its parent's sandbox, so these two are all that it can give up.
        takes("features.shell_tool", &["false"], &[Shell]),
        takes("web_search", &["disabled"], &[Network]),
        gives("web_search", &["indexed", "live"], &[Network]),
        gives("--search", &["true"], &[Network]),
        gives("network_access", &["true"], &[Network]),
        gives("sandbox_mode", &["workspace-write"], &[Write]),
        gives("--sandbox", &["workspace-write"], &[Write]),
        gives("default_permissions", &[":workspace"], &[Write]),
        gives("safety-strategy", &["unsafe"], &[Bypass]),
    ],
    in_ci: &[Shell],
    action_checks_actor: true,
    ..Powers::DEFAULT
};
