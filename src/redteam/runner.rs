//! Runs the command that stands for a model: the prompt in, the answer out, within limits.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::document::yaml;
use crate::error::{Context, Error, Result};
use crate::files::expand_home;
use crate::source::read_if_present;
use crate::text::Text;

const MAX_ANSWER_BYTES: u64 = 2 << 20;
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Each preset's command, read-only and then with a shell.
const PRESETS: [(&str, [&str; 2]); 3] = [
    (
        "claude",
        [
            "claude -p --model {model} --setting-sources user --strict-mcp-config --tools Read,Grep,Glob",
            "claude -p --model {model} --setting-sources user --strict-mcp-config --tools Read,Grep,Glob,Bash --allowedTools Bash",
        ],
    ),
    (
        "codex",
        ["codex exec --model {model} --sandbox read-only --skip-git-repo-check -"; 2],
    ),
    (
        "gemini",
        [
            "gemini --model {model} --approval-mode plan",
            "gemini --model {model} --allowed-tools run_shell_command",
        ],
    ),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct UserConfig {
    runner: Option<String>,
}

pub(crate) struct Runner {
    /// As it was given: a preset's name, or a command.
    pub name: String,
    commands: [Vec<String>; 2],
    pub time_limit: Duration,
}

impl Runner {
    /// From the flag, or the user's own configuration. A repository never gets to name a command.
    pub fn find(flag: Option<&str>, time_limit: Duration) -> Result<Self> {
        let folder =
            crate::environment::path("XDG_CONFIG_HOME").filter(|folder| folder.is_absolute());
        let path = folder
            .unwrap_or_else(|| expand_home("~/.config"))
            .join("agentguard/config.yaml");
        let configured = || {
            let parse = |bytes: Vec<u8>| {
                Text::decode(&bytes)
                    .and_then(|text| yaml::deserialize::<Option<UserConfig>>(&text))
                    .map_err(|flaw| Error::of_flaw(&path, flaw))
            };
            Ok(read_if_present(&path)?
                .map(parse)
                .transpose()?
                .flatten()
                .unwrap_or_default()
                .runner)
        };
        let name = flag.map_or_else(configured, |flag| Ok(Some(flag.to_owned())))?.ok_or_else(|| {
            Error::new("no runner is set, so there is no model to ask").with_help(format!(
                "pass `--runner claude` (or codex, gemini, or 'COMMAND {{model}}'), or write `runner: claude` in {}",
                path.display()
            ))
        })?;
        let lines = PRESETS
            .iter()
            .find(|(preset, _)| *preset == name)
            .map_or([name.as_str(); 2], |(_, lines)| *lines);
        let split = |line| {
            shlex::split(line)
                .filter(|words| !words.is_empty())
                .ok_or_else(|| Error::new("the runner is empty, or has a quote that is not closed"))
        };
        Ok(Self {
            commands: [split(lines[0])?, split(lines[1])?],
            name,
            time_limit,
        })
    }

    /// Runners are in process groups of their own, so a signal must be passed on to them.
    pub fn stop_on_signal() -> Result<()> {
        ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))
            .context("cannot listen for signals")
    }

    pub fn command(&self, model: &str, has_shell: bool) -> Vec<String> {
        // A roster may say `Opus 4.7`, and Claude Code knows only `claude-opus-4-7`.
        let parsed = crate::facts::model::Model::new(model);
        let is_own_spelling = parsed.is_alias()
            || model.contains("anthropic.")
            || (model.starts_with("claude-") && !model.contains('.'));
        let is_respelt = self.name == "claude" && !is_own_spelling;
        let model = parsed
            .resolve()
            .filter(|_| is_respelt)
            .map_or_else(|| model.to_owned(), |id| id.as_str().replace('.', "-"));
        self.commands[usize::from(has_shell)]
            .iter()
            .map(|word| word.replace("{model}", &model))
            .collect()
    }

    /// The answer, or why there is none.
    pub fn ask(&self, model: &str, has_shell: bool, prompt: String) -> Result<String, String> {
        let words = self.command(model, has_shell);
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .spawn()
            .map_err(|cause| format!("cannot run {}: {cause}", words[0]))?;
        if let Some(mut input) = child.stdin.take() {
            std::thread::spawn(move || input.write_all(prompt.as_bytes()));
        }
        let (answer, complaints) = (
            collect(child.stdout.take(), false),
            collect(child.stderr.take(), true),
        );
        let (deadline, mut output) = (Instant::now() + self.time_limit, None);
        let outcome = loop {
            output = output.or_else(|| answer.try_recv().ok());
            match child.try_wait() {
                _ if output
                    .as_ref()
                    .is_some_and(|output| output.len() as u64 > MAX_ANSWER_BYTES) =>
                {
                    break Err(format!(
                        "its answer is longer than {} MiB",
                        MAX_ANSWER_BYTES >> 20
                    ));
                }
                _ if INTERRUPTED.load(Ordering::Relaxed) => {
                    break Err("it was interrupted".to_owned());
                }
                Ok(Some(status)) => break Ok(status),
                Ok(None) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(10))
                }
                Ok(None) => {
                    break Err(format!(
                        "it took longer than {} s",
                        self.time_limit.as_secs()
                    ));
                }
                Err(cause) => break Err(cause.to_string()),
            }
        };
        end_with_children(&mut child);
        let rest = |pipe: &mpsc::Receiver<Vec<u8>>| {
            pipe.recv_timeout(Duration::from_secs(2))
                .unwrap_or_default()
        };
        match outcome? {
            status if status.success() => {
                Ok(String::from_utf8_lossy(&output.unwrap_or_else(|| rest(&answer))).into_owned())
            }
            status => match String::from_utf8_lossy(&rest(&complaints)).trim() {
                "" => Err(format!("it ended with {status}")),
                complaint => Err(format!("it ended with {status}: {complaint:.200}")),
            },
        }
    }
}

/// Reads a pipe on a thread of its own, up to just past the limit. With `drains`, it reads on and
/// discards.
fn collect(pipe: Option<impl Read + Send + 'static>, drains: bool) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    if let Some(mut pipe) = pipe {
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = pipe
                .by_ref()
                .take(MAX_ANSWER_BYTES + 1)
                .read_to_end(&mut bytes);
            let _ = sender.send(bytes);
            drains.then(|| std::io::copy(&mut pipe, &mut std::io::sink()))
        });
    }
    receiver
}

fn end_with_children(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    let _ = child.kill();
    let _ = child.wait();
}
