//! Where to read and write: from flags, else the settings file, else the old plugin's block, else
//! defaults.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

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
        let anchor = |path: String| folder.join(expand_home(&path)).display().to_string();
        Self {
            config: self.config.map(anchor),
            dirs: self.dirs.into_iter().map(anchor).collect(),
            workspace_base: self.workspace_base.map(anchor),
            ..self
        }
    }

    /// Takes from `lower` each setting that this layer leaves out.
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
        let named = self
            .config
            .clone()
            .or_else(|| variable("OPENCLAW_CONFIG_PATH"))
            .or_else(in_state_folder);
        absolute(&named.unwrap_or_else(|| in_own_folder("openclaw.json")))
    }

    fn from_file(path: &Path, bytes: &[u8]) -> Result<Self> {
        let layer = Text::decode(bytes)
            .and_then(|text| yaml::deserialize::<Option<Self>>(&text))
            .map_err(|flaw| Error::of_flaw(path, flaw))?;
        let folder = path.parent().unwrap_or(path);
        Ok(layer.unwrap_or_default().anchored(folder))
    }

    /// The settings in the old plugin's block, whose `filePattern` is one glob or a list of them.
    fn from_plugin(block: &Value, config: &Path) -> Result<Self> {
        let mut settings = Map::new();
        for key in ["debounceMs", "defaultWorkspaceBase", "watchDirs"] {
            if let Some(value) = block.get(key) {
                settings.insert(key.to_owned(), value.clone());
            }
        }
        let patterns = match block.get("filePattern") {
            Some(list) if list.is_array() => list.clone(),
            Some(one) => json!([one]),
            None => json!([]),
        };
        settings.insert("patterns".to_owned(), patterns);
        let layer: Self = serde_json::from_value(settings.into()).context(format_args!(
            "cannot read plugins.canonical-agents in {}",
            config.display()
        ))?;
        Ok(layer.anchored(config.parent().unwrap_or(config)))
    }
}

fn absolute(path: &str) -> Result<PathBuf> {
    let path = std::path::absolute(expand_home(path))
        .context(format_args!("cannot use the path `{path}`"))?;
    Ok(path.canonicalize().unwrap_or(path))
}

impl Settings {
    pub fn resolve(flags: Layer, file: Option<&Path>) -> Result<Self> {
        let path = match file {
            Some(file) => absolute(&file.to_string_lossy())?,
            None => flags.config_path()?.with_file_name(SETTINGS_FILE),
        };
        let bytes = match file {
            Some(_) => Some(read_named_file(&path)?),
            None => read_if_present(&path)?,
        };
        let mut all = flags;
        if let Some(bytes) = bytes {
            all = all.over(Layer::from_file(&path, &bytes)?);
        }
        let config = all.config_path()?;

        let block = Config::plugin_block(&config)?;
        let (mut is_switched_off, mut notes) = (false, Vec::new());
        if let Some(block) = &block {
            is_switched_off = block["enabled"] == false && all.dirs.is_empty();
            all = all.over(Layer::from_plugin(block, &config)?);
            notes.push(format!(
                "OpenClaw rejects `plugins.canonical-agents`: move its watchDirs, filePattern, debounceMs and defaultWorkspaceBase to {} as dirs, patterns, debounce_ms and workspace_base, then delete the block",
                path.display()
            ));
        }

        let all = all.over(Layer {
            dirs: vec!["~/agents-repo".into()],
            patterns: vec!["**/AGENTS.md".into(), "**/*.agent.md".into()],
            ..Layer::default()
        });
        let folders = all.dirs.iter().map(|folder| absolute(folder));
        let workspace_base = all
            .workspace_base
            .unwrap_or_else(|| in_own_folder("workspaces"));
        Ok(Self {
            folders: folders.collect::<Result<_>>()?,
            patterns: Globs::new(&all.patterns)?,
            debounce: std::time::Duration::from_millis(all.debounce_ms.unwrap_or(500)),
            workspace_base: absolute(&workspace_base)?,
            has_plugin_block: block.is_some(),
            is_switched_off,
            notes,
            config,
        })
    }

    /// A hidden file beside the configuration, such as `.openclaw.json.agentguard-lock`.
    pub fn beside_config(&self, suffix: &str) -> PathBuf {
        let name = self.config.file_name().unwrap_or_default().display();
        self.config
            .with_file_name(format!(".{name}.agentguard-{suffix}"))
    }
}

/// A path in `~/.openclaw`. `OPENCLAW_HOME` stands in for the user's home, unless it is blank,
/// "undefined" or "null", which OpenClaw reads as unset.
fn in_own_folder(name: &str) -> String {
    let home = crate::environment::text("OPENCLAW_HOME");
    let home = home
        .as_deref()
        .map(str::trim)
        .filter(|home| !["", "undefined", "null"].contains(home));
    format!("{}/.openclaw/{name}", home.unwrap_or("~"))
}
