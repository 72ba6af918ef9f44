//! The keys of a role. Codex skips a file with any other, so this is every key of its configuration.

use crate::facts::field::Meaning::{Effort, Hooks, Level, Model, Servers};
use crate::facts::field::Shape::{self, Choice, Either, Flag, Map, Number, Text};
use crate::facts::field::{
    ANY_KEY, ANY_MAP, Field, TEXT_OR_TEXTS, TEXTS, custom, field, group, inert, opaque, routing,
};
use crate::facts::{Bypass, Scale, UNSET};

pub(super) const EFFORT: Shape = Choice(&[
    "none",
    "minimal",
    "low",
    "medium",
    "high",
    "xhigh",
    "max",
    "ultra",
    "persistent",
]);

const SANDBOX: Scale = Scale {
    name: "sandbox_mode",
    // A role that sets no sandbox has the parent session's, which may be looser than the default.
    rungs: &[
        &["read-only"],
        &["workspace-write"],
        &[UNSET],
        &["danger-full-access"],
    ],
    bypass: Bypass::Words(&["danger-full-access"]),
};
pub(super) const APPROVAL: Scale = Scale {
    name: "approval_policy",
    rungs: &[
        &["untrusted"],
        &[UNSET, "on-request"],
        &["on-failure"],
        &["never"],
    ],
    bypass: Bypass::Words(&["never"]),
};
const NETWORK: Scale = Scale::new("network_access", &[&[UNSET, "false"], &["true"]]);
const WRITABLE_ROOTS: Scale = Scale::new("writable_roots", &[&[UNSET]]);
pub(super) const WEB_SEARCH: Scale = Scale::new(
    "web_search",
    &[&["disabled"], &[UNSET, "cached"], &["indexed"], &["live"]],
);

const SHELL: Scale = Scale::new("features.shell_tool", &[&["false"], &[UNSET, "true"]]);

/// A role has its parent's value for these, whatever its file says.
pub(super) const IGNORED: [&str; 5] = [
    "sandbox_mode",
    "sandbox_workspace_write",
    "approval_policy",
    "mcp_servers",
    "model_provider",
];

pub(super) const AGENT: &[Field] = &[
    custom("name", Text).required(),
    inert("description", Text).required(),
    inert("developer_instructions", Text).required(),
    inert("nickname_candidates", TEXTS),
    field("model", Text, Model),
    field("model_reasoning_effort", EFFORT, Effort),
    group(
        "features",
        &[
            field("shell_tool", Flag, Level(&SHELL)),
            opaque(ANY_KEY, Either(&[Flag, ANY_MAP])),
        ],
    ),
    field(
        "sandbox_mode",
        Choice(&["read-only", "workspace-write", "danger-full-access"]),
        Level(&SANDBOX),
    ),
    group(
        "sandbox_workspace_write",
        &[
            field("network_access", Flag, Level(&NETWORK)),
            field("writable_roots", TEXTS, Level(&WRITABLE_ROOTS)),
        ],
    ),
    field(
        "approval_policy",
        Either(&[
            Choice(&["untrusted", "on-request", "on-failure", "never"]),
            ANY_MAP,
        ]),
        Level(&APPROVAL),
    ),
    field(
        "web_search",
        Choice(&["disabled", "cached", "indexed", "live"]),
        Level(&WEB_SEARCH),
    ),
    field("hooks", ANY_MAP, Hooks),
    field("mcp_servers", Map(&ANY_MAP), Servers),
    routing("model_provider", Text),
    routing("model_providers", ANY_MAP),
    routing("openai_base_url", Text),
    routing("profile", Text),
    routing("profiles", ANY_MAP),
    FILE_OPENER,
    inert("hide_agent_reasoning", Flag),
    REASONING_SUMMARY,
    VERBOSITY,
    PERSONALITY,
    opaque("agents", ANY_MAP),
    opaque("allow_login_shell", Flag),
    opaque("allow_symlinked_codex_home", Flag),
    opaque("analytics", ANY_MAP),
    opaque(
        "approvals_reviewer",
        Choice(&["user", "auto_review", "guardian_subagent"]),
    ),
    opaque("apps", ANY_MAP),
    opaque("apps_mcp_product_sku", Text),
    opaque("audio", ANY_MAP),
    opaque("auto_review", ANY_MAP),
    opaque("background_terminal_max_timeout", Number),
    opaque("browser_use", ANY_MAP),
    opaque("chatgpt_base_url", Text),
    opaque("check_for_update_on_startup", Flag),
    opaque(
        "cli_auth_credentials_store",
        Choice(&["file", "keyring", "auto", "ephemeral"]),
    ),
    opaque("cloud", ANY_MAP),
    opaque("code_mode", ANY_MAP),
    opaque("compact_prompt", Text),
    opaque("computer_use", ANY_MAP),
    opaque("daybreak", Flag),
    opaque("default_permissions", Text),
    opaque("desktop", ANY_MAP),
    opaque("disable_paste_burst", Flag),
    opaque("experimental_compact_prompt_file", Text),
    opaque("experimental_realtime_start_instructions", Text),
    opaque("experimental_realtime_webrtc_call_base_url", Text),
    opaque("experimental_realtime_ws_backend_prompt", Text),
    opaque("experimental_realtime_ws_base_url", Text),
    opaque("experimental_realtime_ws_model", Text),
    opaque("experimental_realtime_ws_startup_context", Text),
    opaque("experimental_thread_store", ANY_MAP),
    opaque("experimental_thread_store_endpoint", Text),
    opaque("experimental_use_unified_exec_tool", Flag),
    opaque("feedback", ANY_MAP),
    opaque("forced_chatgpt_workspace_id", TEXT_OR_TEXTS),
    opaque("forced_login_method", Choice(&["chatgpt", "api"])),
    opaque("ghost_snapshot", ANY_MAP),
    opaque("goals", ANY_MAP),
    opaque("history", ANY_MAP),
    opaque("include_apps_instructions", Flag),
    opaque("include_collaboration_mode_instructions", Flag),
    opaque("include_environment_context", Flag),
    opaque("include_environment_context_time", Flag),
    opaque("include_permissions_instructions", Flag),
    opaque("instructions", Text),
    opaque("js_repl_node_module_dirs", TEXTS),
    opaque("js_repl_node_path", Text),
    opaque("log_dir", Text),
    opaque("marketplaces", ANY_MAP),
    opaque("mcp_enterprise_managed_auth", ANY_MAP),
    opaque("mcp_oauth_callback_port", Number),
    opaque("mcp_oauth_callback_url", Text),
    opaque(
        "mcp_oauth_credentials_store",
        Choice(&["auto", "file", "keyring", "disabled"]),
    ),
    opaque("mcp_optional_startup_grace_ms", Number),
    opaque("memories", ANY_MAP),
    opaque("model_auto_compact_token_limit", Number),
    opaque(
        "model_auto_compact_token_limit_scope",
        Choice(&["total", "body_after_prefix"]),
    ),
    opaque("model_catalog_json", Text),
    opaque("model_context_window", Number),
    opaque("model_instructions_file", Text),
    opaque("model_post_turn_compact_threshold_percent", Number),
    opaque("notice", ANY_MAP),
    opaque("notify", TEXTS),
    opaque("orchestrator", ANY_MAP),
    opaque("oss_provider", Text),
    opaque("otel", ANY_MAP),
    opaque("permissions", ANY_MAP),
    opaque("plan_mode_reasoning_effort", Text),
    opaque("plugins", ANY_MAP),
    opaque("project_doc_fallback_filenames", TEXTS),
    opaque("project_doc_max_bytes", Number),
    opaque("project_root_markers", TEXTS),
    opaque("projects", ANY_MAP),
    opaque("realtime", ANY_MAP),
    opaque("responses", ANY_MAP),
    opaque("responses_api_metadata", ANY_MAP),
    opaque("review_model", Text),
    opaque("rollout_trace", ANY_MAP),
    opaque("service_tier", Text),
    opaque("shell_environment_policy", ANY_MAP),
    opaque("show_raw_agent_reasoning", Flag),
    opaque("skills", ANY_MAP),
    opaque("sqlite_home", Text),
    opaque("suppress_unstable_features_warning", Flag),
    opaque("thread_unload_delay_secs", Number),
    opaque("tool_output_token_limit", Number),
    opaque("tool_suggest", ANY_MAP),
    opaque("tools", ANY_MAP),
    opaque("tui", ANY_MAP),
    opaque("windows", ANY_MAP),
];

pub(super) const FILE_OPENER: Field = inert(
    "file_opener",
    Choice(&["vscode", "vscode-insiders", "windsurf", "cursor", "none"]),
);
pub(super) const REASONING_SUMMARY: Field = inert(
    "model_reasoning_summary",
    Choice(&["auto", "concise", "detailed", "none"]),
);
pub(super) const VERBOSITY: Field = inert("model_verbosity", Choice(&["low", "medium", "high"]));
pub(super) const PERSONALITY: Field =
    inert("personality", Choice(&["none", "friendly", "pragmatic"]));
