//! Runs each pinned client against the mock API, with a home of its own.

use serde_json::json;

use crate::mock_api::{MockApi, Reply, Request};
use crate::support::{Project, sha256};
use crate::{tools, with_tools};

/// The main agent hands this to its subagent, and nobody else is ever asked it.
const TASK: &str = "Look at the widget.";
const KEY: &str = "made-up";

#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    ClaudeCode,
    Codex,
    Copilot,
    Gemini,
    Opencode,
    Qwen,
}

/// What reached the mock, and what the client printed.
pub struct Run {
    pub requests: Vec<Request>,
    pub printed: String,
}

impl Run {
    /// The subagent's first request, if it ran.
    pub fn subagent(&self) -> Option<&Request> {
        self.requests.iter().find(|request| is_subagent(request))
    }
}

/// Gemini CLI and Qwen Code mark no request, but only the subagent has the task without a call.
pub fn is_subagent(request: &Request) -> bool {
    request.is_subagent || (!request.has_tool_result() && request.body.to_string().contains(TASK))
}

impl Client {
    /// Has the main agent spawn the agent of this name, which answers at once. In Codex and
    /// Copilot, the call can ask for a `model`.
    pub fn spawn(self, project: &Project, name: &str, model: Option<&str>) -> Run {
        let (name, model) = (name.to_owned(), model.map(str::to_owned));
        self.run(project, "Review", move |request| {
            self.reply(request, &name, model.as_deref())
        })
    }

    /// `prompt` is one word. `reply` plays the model.
    pub fn run(
        self,
        project: &Project,
        prompt: &str,
        reply: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Run {
        let api = MockApi::start(reply);
        self.start(&self.set_up(project, &api), &api, prompt)
    }

    /// Runs a client that is set up already. `words` end its command line.
    pub fn start(self, client: &Project, api: &MockApi, words: &str) -> Run {
        let command = match self {
            Self::ClaudeCode => "claude --model sonnet -p",
            Self::Codex => "codex exec",
            Self::Copilot => "copilot --trust-folder -p",
            Self::Gemini => "gemini -p",
            Self::Opencode => "opencode run --title t",
            Self::Qwen => "qwen -p",
        };
        let output = client.sh(&format!("timeout 120 {command} {words} </dev/null"));
        Run {
            requests: api.requests(),
            printed: output.text(),
        }
    }

    /// Plays a main agent that spawns the agent of this name, and that agent.
    pub fn reply(self, request: &Request, name: &str, model: Option<&str>) -> Reply {
        if is_subagent(request) && self == Self::Gemini {
            return Reply::Tool("complete_task", json!({ "result": "Finished." }));
        }
        let task = json!({ "subagent_type": name, "description": "Review", "prompt": TASK, "run_in_background": false });
        let asking = |mut call: serde_json::Value| {
            if let Some(model) = model {
                call["model"] = model.into();
            }
            call
        };
        match (self, request.tool_results()) {
            _ if is_subagent(request) => Reply::Text("Finished.".to_owned()),
            (Self::ClaudeCode, 0) => Reply::Tool("Agent", task),
            (Self::Opencode, 0) => Reply::Tool("task", task),
            (Self::Qwen, 0) => Reply::Tool("agent", task),
            (Self::Gemini, 0) => Reply::Tool(
                "invoke_agent",
                json!({ "agent_name": name, "prompt": TASK }),
            ),
            (Self::Copilot, 0) => Reply::Tool(
                "task",
                asking(
                    json!({ "agent_type": name, "name": "r", "description": "Review", "prompt": TASK, "mode": "sync" }),
                ),
            ),
            (Self::Codex, 0) => Reply::Tool(
                "spawn_agent",
                asking(
                    json!({ "task_name": "review", "message": TASK, "agent_type": name, "fork_turns": "none" }),
                ),
            ),
            (Self::Codex, 1) if has_spawned(request) => {
                Reply::Tool("wait_agent", json!({ "timeout_ms": 10_000 }))
            }
            _ => Reply::Text("Finished.".to_owned()),
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Qwen => "qwen",
        }
    }

    /// The project, with the variables and the user's settings that lead this client to `api`.
    pub fn set_up(self, project: &Project, api: &MockApi) -> Project {
        let (url, v1) = (api.url.as_str(), &format!("{}/v1", api.url));
        let (folder, home) = (project.dir.to_str().unwrap(), project.home());
        let write =
            |path: &str, text: String| project.write(home.join(path).to_str().unwrap(), &text);
        let claude_folder = home.join("claude");
        let variables: &[(&str, &str)] = match self {
            Self::ClaudeCode => {
                let trust = json!({ "projects": { folder: { "hasTrustDialogAccepted": true } } });
                write("claude/.claude.json", trust.to_string());
                &[
                    ("CLAUDE_CONFIG_DIR", claude_folder.to_str().unwrap()),
                    ("ANTHROPIC_API_KEY", KEY),
                    ("ANTHROPIC_BASE_URL", url),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ]
            }
            Self::Codex => {
                write(".codex/config.toml", codex_settings(v1, folder));
                &[("MOCK_KEY", KEY)]
            }
            Self::Copilot => &[
                // In each test's new HOME, it would unpack 200 MB of its own code again.
                ("COPILOT_PKG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")),
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_AUTO_UPDATE", "false"),
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_BASE_URL", url),
                ("COPILOT_PROVIDER_API_KEY", KEY),
                ("COPILOT_MODEL", "claude-sonnet-4.6"),
            ],
            Self::Gemini => {
                let settings = json!({
                    "model": { "name": "gemini-3.5-flash" },
                    "security": { "auth": { "selectedType": "gemini-api-key" } },
                    "privacy": { "usageStatisticsEnabled": false },
                    "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
                    "tools": { "allowed": ["run_shell_command"] },
                });
                write(".gemini/settings.json", settings.to_string());
                write(
                    ".gemini/trustedFolders.json",
                    json!({ folder: "TRUST_FOLDER" }).to_string(),
                );
                write(
                    ".gemini/acknowledgments/agents.json",
                    json!({ folder: gemini_agents(project) }).to_string(),
                );
                &[
                    ("GEMINI_API_KEY", KEY),
                    ("GOOGLE_GEMINI_BASE_URL", url),
                    ("GEMINI_CLI_NO_RELAUNCH", "true"),
                ]
            }
            Self::Opencode => {
                let settings = json!({
                    "model": "anthropic/claude-sonnet-4-6",
                    "provider": { "anthropic": { "options": { "baseURL": v1, "apiKey": KEY } } },
                });
                write(".config/opencode/opencode.json", settings.to_string());
                &[
                    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                    ("OPENCODE_DISABLE_SHARE", "1"),
                    ("npm_config_offline", "true"),
                ]
            }
            Self::Qwen => {
                let settings = json!({
                    "security": { "auth": { "selectedType": "openai" } },
                    "tools": { "approvalMode": "yolo" },
                    "privacy": { "usageStatisticsEnabled": false },
                    "general": { "enableAutoUpdate": false },
                });
                write(".qwen/settings.json", settings.to_string());
                &[
                    ("OPENAI_API_KEY", KEY),
                    ("OPENAI_BASE_URL", v1),
                    ("QWEN_MODEL", "qwen3.7-plus"),
                ]
            }
        };
        let scratch = home.join("tmp");
        std::fs::create_dir_all(&scratch).unwrap();
        let mut client = with_tools(project).with_env("TMPDIR", scratch.to_str().unwrap());
        for (name, value) in variables {
            client = client.with_env(name, value);
        }
        // Never a client that the machine already had.
        let found = client.sh(&format!("command -v {}", self.program())).stdout;
        assert!(found.starts_with(tools().to_str().unwrap()), "{found}");
        client
    }
}

/// Codex answers a spawn that worked with the path of the new agent.
fn has_spawned(request: &Request) -> bool {
    let items = request.body["input"].as_array().into_iter().flatten();
    let mut outputs = items.filter_map(|item| item["output"].as_str());
    outputs.any(|output| output.contains("/root/review"))
}

fn codex_settings(url: &str, project: &str) -> String {
    format!(
        r#"model = "gpt-6-luna"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = {{ name = "mock", base_url = "{url}", env_key = "MOCK_KEY", wire_api = "responses" }}
projects."{project}".trust_level = "trusted"
"#
    )
}

/// Gemini CLI loads only an agent whose file the user has acknowledged.
fn gemini_agents(project: &Project) -> serde_json::Value {
    let files = std::fs::read_dir(project.dir.join(".gemini/agents"))
        .into_iter()
        .flatten();
    let entry = |path: std::path::PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        (name, sha256(&std::fs::read(path).unwrap()))
    };
    files.map(|file| entry(file.unwrap().path())).collect()
}
