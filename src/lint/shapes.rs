//! Each harness's fields and what they may hold. The schemas for editors are made from this too.

use crate::harness::{GEMINI_KINDS, Harness, OPENCODE_MODES};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Any,
    Text,
    Flag,
    Number,
    /// A positive whole number, also in quotes.
    Count,
    Choice(&'static [&'static str]),
    List(&'static Shape),
    /// Any keys, each with a value of this shape.
    Map(&'static Shape),
    Record(&'static [Field]),
    Either(&'static [Shape]),
}

pub(crate) struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

use Shape::{Any, Choice, Count, Either, Flag, List, Map, Number, Record, Text};

const fn field(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: false }
}

const fn required(name: &'static str) -> Field {
    Field { name, shape: Text, is_required: true }
}

const TEXTS: Shape = List(&Text);
pub(super) const TEXT_OR_TEXTS: Shape = Either(&[Text, TEXTS]);
const FLAG_OR_WORD: Shape = Either(&[Flag, Choice(&["true", "false"])]);
const PERMISSION_MODE: Shape =
    Choice(&["plan", "dontAsk", "default", "manual", "acceptEdits", "auto", "bypassPermissions"]);
const SERVERS: Shape = Either(&[List(&Either(&[Text, Map(&Any)])), Map(&Any)]);
const COLOUR: Shape = Choice(&["red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan"]);
const EFFORT: Shape = Choice(&["none", "minimal", "low", "medium", "high", "xhigh", "max"]);

const CLAUDE_CODE: &[Field] = &[
    required("name"),
    required("description"),
    field("model", Text),
    field("effort", Either(&[Choice(&["low", "medium", "high", "xhigh", "max"]), Count])),
    field("tools", TEXT_OR_TEXTS),
    field("disallowedTools", TEXT_OR_TEXTS),
    field("permissionMode", PERMISSION_MODE),
    field("mcpServers", SERVERS),
    field("hooks", Map(&List(&Map(&Any)))),
    field("maxTurns", Count),
    field("skills", TEXT_OR_TEXTS),
    field("initialPrompt", Text),
    field("memory", Choice(&["user", "project", "local"])),
    field("background", FLAG_OR_WORD),
    field("isolation", Choice(&["worktree"])),
    field("color", COLOUR),
];

const QWEN_CODE: &[Field] = &[
    required("name"),
    required("description"),
    field("model", Text),
    field("modelConfig", Map(&Any)),
    field("runConfig", Map(&Any)),
    field("tools", TEXT_OR_TEXTS),
    field("disallowedTools", TEXT_OR_TEXTS),
    field("permissionMode", PERMISSION_MODE),
    field("approvalMode", Choice(&["plan", "default", "auto-edit", "auto", "yolo"])),
    field("executor", Map(&Any)),
    field("mcpServers", Map(&Any)),
    field("hooks", Map(&List(&Map(&Any)))),
    field("maxTurns", Count),
    field("background", FLAG_OR_WORD),
    field("color", Either(&[COLOUR, Choice(&["auto"])])),
];

const HANDOFF: &[Field] =
    &[field("label", Text), field("agent", Text), field("prompt", Text), field("send", Flag), field("model", Text)];

const COPILOT: &[Field] = &[
    field("name", Text),
    required("description"),
    field("model", TEXT_OR_TEXTS),
    field("reasoning-effort", EFFORT),
    field("tools", TEXT_OR_TEXTS),
    field("agents", TEXT_OR_TEXTS),
    field("mcp-servers", SERVERS),
    field("hooks", Map(&Any)),
    field("handoffs", List(&Record(HANDOFF))),
    field("target", Choice(&["vscode", "github-copilot"])),
    field("argument-hint", Text),
    field("user-invocable", Flag),
    field("disable-model-invocation", Flag),
    field("infer", Flag),
    field("metadata", Map(&Any)),
];

const CODEX: &[Field] = &[
    required("name"),
    field("description", Text),
    field("developer_instructions", Text),
    field("nickname_candidates", TEXTS),
    field("model", Text),
    field("model_reasoning_effort", EFFORT),
    field("sandbox_mode", Choice(&["read-only", "workspace-write", "danger-full-access"])),
    field("sandbox_workspace_write", Map(&Any)),
    field("approval_policy", Either(&[Choice(&["untrusted", "on-request", "on-failure", "never"]), Map(&Any)])),
    field("mcp_servers", Map(&Map(&Any))),
];

const GEMINI_CLI: &[Field] = &[
    required("name"),
    required("description"),
    field("kind", Choice(GEMINI_KINDS)),
    field("display_name", Text),
    field("model", Text),
    field("tools", TEXTS),
    field("mcp_servers", Map(&Map(&Any))),
    field("temperature", Number),
    field("max_turns", Count),
    field("timeout_mins", Count),
    field("agent_card_url", Text),
    field("agent_card_json", Text),
    field("auth", Map(&Any)),
];

const ACTION: Shape = Choice(&["allow", "ask", "deny"]);

const OPENCODE: &[Field] = &[
    field("name", Text),
    field("description", Text),
    field("mode", Choice(OPENCODE_MODES)),
    field("model", Text),
    field("variant", Text),
    field("reasoningEffort", EFFORT),
    field("temperature", Number),
    field("top_p", Number),
    field("prompt", Text),
    field("tools", Map(&Flag)),
    field("permission", Either(&[ACTION, Map(&Either(&[ACTION, Map(&ACTION)]))])),
    field("permissions", List(&Record(&[field("action", Text), field("resource", Text), field("effect", ACTION)]))),
    field("steps", Count),
    field("maxSteps", Count),
    field("disable", Flag),
    field("hidden", Flag),
    field("color", Text),
    field("options", Map(&Any)),
];

const CURSOR: &[Field] = &[
    field("name", Text),
    field("description", Text),
    field("model", Text),
    field("readonly", Flag),
    field("is_background", Flag),
];

const TOOL_LISTS: &[Field] = &[field("allow", TEXTS), field("deny", TEXTS)];
const PEER: &[Field] = &[field("kind", Choice(&["direct", "dm", "group", "channel"])), required("id")];
const MATCH: &[Field] = &[
    field("channel", Text),
    field("provider", Text),
    field("accountId", Text),
    field("guildId", Text),
    field("teamId", Text),
    field("roles", TEXTS),
    field("peer", Record(PEER)),
];

const OPENCLAW: &[Field] = &[
    field("id", Text),
    field("name", Text),
    required("description"),
    field("model", Either(&[Text, Record(&[required("primary"), field("fallbacks", TEXTS)])])),
    field(
        "tools",
        Record(&[field("allow", TEXTS), field("deny", TEXTS), field("byProvider", Map(&Record(TOOL_LISTS)))]),
    ),
    field("workspace", Text),
    field(
        "sandbox",
        Record(&[
            field("mode", Choice(&["off", "non-main", "all"])),
            field("scope", Choice(&["session", "agent", "shared"])),
            field("workspaceAccess", Choice(&["none", "ro", "rw"])),
        ]),
    ),
    field("bindings", List(&Record(&[field("match", Record(MATCH)), field("agentId", Text)]))),
    field("default", Flag),
    field("disabled", Flag),
];

pub(crate) const ALL: [(Harness, &[Field]); 8] = [
    (Harness::ClaudeCode, CLAUDE_CODE),
    (Harness::QwenCode, QWEN_CODE),
    (Harness::Copilot, COPILOT),
    (Harness::Codex, CODEX),
    (Harness::GeminiCli, GEMINI_CLI),
    (Harness::Opencode, OPENCODE),
    (Harness::Cursor, CURSOR),
    (Harness::Openclaw, OPENCLAW),
];

pub(super) fn fields_of(harness: Harness) -> &'static [Field] {
    ALL.iter().find(|(known, _)| *known == harness).map_or(&[], |(_, fields)| fields)
}

#[cfg(test)]
impl Shape {
    pub fn schema(self) -> serde_json::Value {
        use serde_json::json;
        match self {
            Any => json!(true),
            Text => json!({ "type": ["string", "number", "boolean"] }),
            Flag => json!({ "type": "boolean" }),
            Number => json!({ "type": "number" }),
            Count => json!({ "type": ["integer", "string"], "minimum": 1, "pattern": "^0*[1-9][0-9]*$" }),
            Choice(words) => json!({ "enum": words }),
            List(item) => json!({ "type": "array", "items": item.schema() }),
            Map(value) => json!({ "type": "object", "additionalProperties": value.schema() }),
            Either(shapes) => json!({ "anyOf": shapes.iter().map(|shape| shape.schema()).collect::<Vec<_>>() }),
            Record(fields) => {
                let property = |field: &Field| {
                    if field.is_required {
                        field.shape.schema()
                    } else {
                        json!({ "anyOf": [field.shape.schema(), { "type": "null" }] })
                    }
                };
                let properties: serde_json::Value = fields.iter().map(|field| (field.name, property(field))).collect();
                let required: Vec<_> =
                    fields.iter().filter(|field| field.is_required).map(|field| field.name).collect();
                json!({ "type": "object", "properties": properties, "required": required })
            }
        }
    }
}
