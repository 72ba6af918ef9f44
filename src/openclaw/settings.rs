//! Where to read and write: from flags, else the settings file, else the old plugin's block, else
//! defaults.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::config::Config;
use crate::document::yaml;
use crate::error::{Context, Error, Result};
use crate::source::{Globs, read_if_present, read_named_file};
use crate::stored::or_default;
use crate::text::Text;
use crate::writer::expand_home;

const SETTINGS_FILE: &str = "agentguard.yaml";

// Not a doc comment, which clap would show as the help of `openclaw`.
// One layer of settings. The aliases are the canonical-agents plugin's names.
#[derive(Clone, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Layer {
    /// OpenClaw's configuration [default: OPENCLAW_CONFIG_PATH, else ~/.openclaw/openclaw.json]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<String>,
    /// A folder of agent files; repeatable [default: ~/agents-repo]
    #[arg(long = "dir", value_name = "DIR", global = true)]
    #[serde(alias = "watchDirs", deserialize_with = "or_default")]
    dirs: Vec<String>,
    /// A glob of agent files; repeatable [default: **/AGENTS.md, **/*.agent.md]
    #[arg(long = "pattern", value_name = "GLOB", global = true)]
    #[serde(deserialize_with = "or_default")]
    patterns: Vec<String>,
    /// How long `watch` waits for changes to stop [default: 500]
    #[arg(long, value_name = "MS", global = true)]
    #[serde(alias = "debounceMs")]
    debounce_ms: Option<u64>,
    /// Where agents with no workspace of their own get one [default: ~/.openclaw/workspaces]
    #[arg(long, value_name = "DIR", global = true)]
    #[serde(alias = "defaultWorkspaceBase")]
    workspace_base: Option<String>,
}

pub(crate) struct Settings {
    pub config: PathBuf,
    pub folders: Vec<PathBuf>,
    pub patterns: Globs,
    pub debounce: std::time::Duration,
    pub workspace_base: PathBuf,
    /// The old plugin's block is there, so the plugin made any agent with our prefix.
    pub has_plugin_block: bool,
    /// That block says `enabled: false`, and nothing else names a folder.
    pub is_switched_off: bool,
    pub notes: Vec<String>,
}

impl Layer {
    /// Paths in a file are relative to that file.
    fn anchored(self, folder: &Path) -> Self {
        let anchor = |path: String| {
            folder
                .join(expand_home(&path))
                .to_string_lossy()
                .into_owned()
        };
        Self {
            config: self.config.map(anchor),
            dirs: self.dirs.into_iter().map(anchor).collect(),
            workspace_base: self.workspace_base.map(anchor),
            ..self
        }
    }

    fn over(self, lower: Self) -> Self {
        let first = |upper: Vec<String>, lower| if upper.is_empty() { lower } else { upper };
        Self {
            config: self.config.or(lower.config),
            dirs: first(self.dirs, lower.dirs),
            patterns: first(self.patterns, lower.patterns),
            debounce_ms: self.debounce_ms.or(lower.debounce_ms),
            workspace_base: self.workspace_base.or(lower.workspace_base),
        }
    }

    fn config_path(&self) -> Result<PathBuf> {
        let variable = crate::environment::text;
        let in_state_folder =
            || variable("OPENCLAW_STATE_DIR").map(|folder| format!("{folder}/openclaw.json"));
        absolute(
            &self
                .config
                .clone()
                .or_else(|| variable("OPENCLAW_CONFIG_PATH"))
                .or_else(in_state_folder)
                .unwrap_or_else(|| in_own_folder("openclaw.json")),
        )
    }

    fn from_file(path: &Path, bytes: &[u8]) -> Result<Self> {
        let layer = Text::decode(bytes)
            .and_then(|text| yaml::deserialize::<Option<Self>>(&text))
            .map_err(|flaw| Error::of_flaw(path, flaw))?;
        Ok(layer
            .unwrap_or_default()
            .anchored(path.parent().unwrap_or(path)))
    }
}

fn absolute(path: &str) -> Result<PathBuf> {
    let path = std::path::absolute(expand_home(path))
        .context(format_args!("cannot use the path `{path}`"))?;
    Ok(path.canonicalize().unwrap_or(path))
}

impl Settings {
    pub fn resolve(flags: Layer, file: Option<&Path>) -> Result<Self> {
        let path = file.map_or_else(
            || Ok(flags.config_path()?.with_file_name(SETTINGS_FILE)),
            |file| absolute(&file.to_string_lossy()),
        )?;
        let bytes = if file.is_some() {
            Some(read_named_file(&path)?)
        } else {
            read_if_present(&path)?
        };
        let own = flags.over(
            bytes
                .map(|bytes| Layer::from_file(&path, &bytes))
                .transpose()?
                .unwrap_or_default(),
        );
        let config = own.config_path()?;

        let block = Config::plugin_block(&config)?;
        let mut settings = block
            .clone()
            .and_then(|block| block.as_object().cloned())
            .unwrap_or_default();
        let is_switched_off =
            settings.remove("enabled") == Some(false.into()) && own.dirs.is_empty();
        let patterns = settings.remove("filePattern").map(|patterns| {
            if patterns.is_array() {
                patterns
            } else {
                serde_json::json!([patterns])
            }
        });
        settings.retain(|key, _| {
            ["watchDirs", "debounceMs", "defaultWorkspaceBase"].contains(&key.as_str())
        });
        settings.extend(patterns.map(|patterns| ("patterns".to_owned(), patterns)));
        let old: Layer = serde_json::from_value(settings.into()).context(format_args!(
            "cannot read plugins.canonical-agents in {}",
            config.display()
        ))?;
        let advice = format!(
            "OpenClaw rejects `plugins.canonical-agents`: move its watchDirs, filePattern, debounceMs and defaultWorkspaceBase to {} as dirs, patterns, debounce_ms and workspace_base, then delete the block",
            path.display()
        );

        let defaults = Layer {
            dirs: vec!["~/agents-repo".into()],
            patterns: vec!["**/AGENTS.md".into(), "**/*.agent.md".into()],
            ..Layer::default()
        };
        let all = own
            .over(old.anchored(config.parent().unwrap_or(&config)))
            .over(defaults);
        Ok(Self {
            folders: all
                .dirs
                .iter()
                .map(|folder| absolute(folder))
                .collect::<Result<_>>()?,
            patterns: Globs::new(&all.patterns)?,
            debounce: std::time::Duration::from_millis(all.debounce_ms.unwrap_or(500)),
            workspace_base: absolute(
                &all.workspace_base
                    .unwrap_or_else(|| in_own_folder("workspaces")),
            )?,
            has_plugin_block: block.is_some(),
            is_switched_off,
            notes: block.iter().map(|_| advice.clone()).collect(),
            config,
        })
    }

    /// A file of ours beside the configuration.
    pub fn beside_config(&self, suffix: &str) -> PathBuf {
        self.config.with_file_name(format!(
            ".{}.agentguard-{suffix}",
            self.config
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
        ))
    }
}

/// `OPENCLAW_HOME` stands in for the user's home. OpenClaw takes some values of it for none.
fn in_own_folder(name: &str) -> String {
    let home = crate::environment::text("OPENCLAW_HOME");
    let home = home
        .as_deref()
        .map(str::trim)
        .filter(|home| !["", "undefined", "null"].contains(home));
    format!("{}/.openclaw/{name}", home.unwrap_or("~"))
}
