//! Works out what a sync or a purge changes, and makes those changes in a safe order.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agent::{Agent, AgentFile, PROMPT_FILE};
use super::config::{Config, Entry};
use super::settings::Settings;
use super::sources::Sources;
use super::state::{Provisioned, State};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::files::{Access, Lock, Plan};
use crate::report::{Finding, Rule};
use crate::source::read_if_present;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Step {
    Add,
    Update,
    Remove,
    Unchanged,
    /// Its last good entry, if it has one, stays.
    Refused,
    /// In the configuration, but from no file that this run could see.
    Kept,
    Disabled,
}

#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Item {
    pub id: String,
    pub step: Step,
    pub source: Option<String>,
    pub model: Option<String>,
}

impl Step {
    pub fn is_change(self) -> bool {
        matches!(self, Self::Add | Self::Update | Self::Remove)
    }
}

/// What planning one agent needs to know of the others.
struct Round<'a> {
    force: bool,
    sources: HashMap<&'a Path, &'a AgentFile>,
    /// Which source has each prompt file so far.
    prompted: HashMap<PathBuf, &'a Path>,
}

pub(crate) struct Sync<'s> {
    settings: &'s Settings,
    config: Config,
    before: State,
    after: State,
    changes: BTreeMap<String, Option<Entry>>,
    prompts: Plan,
    pub items: Vec<Item>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

impl<'s> Sync<'s> {
    fn new(settings: &'s Settings) -> Result<Self> {
        let state = State::read(&settings.beside_config("state.json"))?;
        let (changes, prompts, items, findings) = Default::default();
        Ok(Self {
            settings,
            config: Config::read(&settings.config)?,
            after: state.clone(),
            before: state,
            changes,
            prompts,
            items,
            findings,
            notes: settings.notes.clone(),
        })
    }

    pub fn plan(settings: &'s Settings, force: bool) -> Result<Self> {
        let mut sync = Self::new(settings)?;
        let mut sources = Sources::read(&settings.folders, settings)?;
        sync.refuse_takeovers(&mut sources);
        let gone = sync.gone(&sources);
        sync.refuse_second_default(&mut sources, &gone);
        let mut round = Round { force, sources: sources.by_path(), prompted: HashMap::new() };
        for file in &sources.files {
            match (file.active(), &file.agent) {
                (Some(agent), _) => sync.provision(file, agent, &mut round)?,
                (None, Some(agent)) if !gone.contains_key(&agent.id) => sync.note(
                    &agent.id,
                    if file.is_refused() { Step::Refused } else { Step::Disabled },
                    Some(&file.path),
                ),
                _ => {}
            }
        }
        gone.iter().for_each(|(id, source)| sync.remove(id, source.as_deref()));
        let listed: std::collections::HashSet<String> = sync.items.iter().map(|item| item.id.clone()).collect();
        for id in sync.config.ours().filter(|id| !listed.contains(*id)).cloned().collect::<Vec<_>>() {
            let source = sync.before.agents.get(&id).map(|known| known.source.clone());
            let is_refused =
                source.as_deref().and_then(|source| round.sources.get(source)).is_some_and(|file| file.is_refused());
            sync.note(&id, if is_refused { Step::Refused } else { Step::Kept }, source.as_deref());
        }
        sync.restore_refused();
        sync.findings.extend(sources.all_findings());
        sync.finish()
    }

    /// Workspaces and prompts stay.
    pub fn purge(settings: &'s Settings) -> Result<Self> {
        let mut sync = Self::new(settings)?;
        sync.config.ours().cloned().collect::<Vec<_>>().iter().for_each(|id| sync.remove(id, None));
        sync.after.agents.clear();
        sync.finish()
    }

    /// The agents whose files are certainly gone or disabled, each with its last source.
    fn gone(&self, sources: &Sources) -> BTreeMap<String, Option<PathBuf>> {
        let by_path = sources.by_path();
        let mut claimed: HashMap<&str, bool> = HashMap::new();
        for (file, agent) in sources.files.iter().filter_map(|file| Some((file, file.agent.as_ref()?))) {
            *claimed.entry(&agent.id).or_default() |= !agent.is_disabled || file.is_refused();
        }
        // A new file that is too broken to name its agent may be any of them, renamed.
        let known: std::collections::HashSet<&Path> =
            self.before.agents.values().map(|known| known.source.as_path()).collect();
        let is_in_doubt = sources
            .files
            .iter()
            .any(|file| file.agent.is_none() && file.is_refused() && !known.contains(file.path.as_path()));
        let is_gone = |id: &str| match (claimed.get(id), self.before.agents.get(id).map(|known| known.source.as_path()))
        {
            (Some(is_wanted), _) if *is_wanted => false,
            (_, Some(source)) if by_path.contains_key(source) => !by_path[source].is_refused(),
            (Some(_), _) => true,
            (None, Some(source)) => {
                let is_missed = sources
                    .findings
                    .iter()
                    .any(|finding| finding.is_error() && finding.path.as_deref().map(Path::new) == Some(source));
                !is_in_doubt
                    && !is_missed
                    && !source.exists()
                    && !source.ancestors().any(|above| above.is_symlink() && !above.exists())
                    && sources.complete_folders.iter().any(|folder| source.starts_with(folder))
            }
            (None, None) => {
                self.settings.has_plugin_block
                    && !is_in_doubt
                    && sources.complete_folders.len() == self.settings.folders.len()
            }
        };
        let ids = self.config.ours().chain(self.before.agents.keys()).filter(|id| is_gone(id));
        ids.map(|id| (id.clone(), self.before.agents.get(id).map(|known| known.source.clone()))).collect()
    }

    /// An id stays with its file for as long as that exists, even if this run was not pointed at it.
    fn refuse_takeovers(&self, sources: &mut Sources) {
        let seen: std::collections::HashSet<PathBuf> = sources.files.iter().map(|file| file.path.clone()).collect();
        for file in &mut sources.files {
            let owner =
                file.agent.as_ref().and_then(|agent| self.before.agents.get(&agent.id)).map(|known| &known.source);
            if let Some(owner) = owner.filter(|owner| !seen.contains(*owner) && owner.exists()) {
                file.refuse(
                    Rule::OpenclawConflict,
                    format!("{} has this id too", owner.display()),
                    "change one of them, or run `agentguard openclaw purge` first",
                );
            }
        }
    }

    /// A refused source does not excuse a hand edit of its entry.
    fn restore_refused(&mut self) {
        for item in self.items.iter_mut().filter(|item| matches!(item.step, Step::Refused | Step::Kept)) {
            let (Some(good), Some(now)) = (self.before.agents.get(&item.id), self.config.agents.get(&item.id)) else {
                continue;
            };
            // Bringing a default back could make two.
            if good.entry != *now && (good.entry.fields["default"] != true || now.fields["default"] == true) {
                self.changes.insert(item.id.clone(), Some(good.entry.clone()));
                (item.step, item.model) =
                    (Step::Update, good.entry.fields["model"]["primary"].as_str().map(str::to_owned));
            }
        }
    }

    /// OpenClaw takes one default at most, and none beside `ownership`.
    fn refuse_second_default(&self, sources: &mut Sources, gone: &BTreeMap<String, Option<PathBuf>>) {
        let Some(index) = sources.files.iter().position(|file| file.active().is_some_and(Agent::is_default)) else {
            return;
        };
        let is_replaced = |id: &String| {
            gone.contains_key(id) || sources.files.iter().any(|file| file.active().is_some_and(|agent| agent.id == *id))
        };
        let rival = self.config.agents.iter().find(|(id, entry)| entry.fields["default"] == true && !is_replaced(id));
        let reason = match rival {
            Some((id, _)) => format!("{id} in the configuration is the default already"),
            None if self.config.has_ownership && !self.before.set_ownership => {
                "the configuration sets `agents.ownership`, which allows no default".to_owned()
            }
            None => return,
        };
        sources.files[index].refuse(
            Rule::OpenclawConflict,
            reason,
            "remove that from the configuration, or `default` from this file",
        );
    }

    fn provision<'a>(&mut self, file: &'a AgentFile, agent: &Agent, round: &mut Round<'a>) -> Result<()> {
        let entry = Entry { fields: agent.entry.clone(), bindings: agent.bindings.clone() };
        let record = Provisioned { source: file.path.clone(), sha256: file.digest, entry: entry.clone() };
        let prompt_differs = self.plan_prompt(file, agent, round)?;
        let step = match self.config.agents.get(&agent.id) {
            None => Step::Add,
            Some(now) if round.force || prompt_differs || *now != entry => Step::Update,
            Some(_) => Step::Unchanged,
        };
        self.after.agents.insert(agent.id.clone(), record);
        self.changes.extend(step.is_change().then(|| (agent.id.clone(), Some(entry))));
        let model = agent.entry["model"]["primary"].as_str().map(str::to_owned);
        self.items.push(Item { id: agent.id.clone(), step, source: Some(file.shown()), model });
        Ok(())
    }

    /// Says whether the prompt is to be written.
    fn plan_prompt<'a>(&mut self, file: &'a AgentFile, agent: &Agent, round: &mut Round<'a>) -> Result<bool> {
        let path = agent.workspace.join(PROMPT_FILE);
        if path == file.path {
            return Ok(false);
        }
        let now = read_if_present(&path)?;
        let (digest, recorded) = (Digest::of_bytes(&agent.prompt), self.before.prompts.get(&path));
        let is_right = now.as_deref().unwrap_or_default() == agent.prompt;
        let is_edited = !is_right && now.as_ref().is_some_and(|now| Some(&Digest::of_bytes(now)) != recorded);
        // Once its agent has gone, a changed prompt is no drift but someone's own file.
        let is_in_use = self
            .before
            .agents
            .get(&agent.id)
            .is_some_and(|known| known.entry.fields["workspace"] == agent.entry["workspace"]);
        let is_ours = recorded.is_some() && (is_in_use || !is_edited);
        let sharer = *round.prompted.entry(path.clone()).or_insert(&file.path);
        if is_right {
            self.after.prompts.extend(is_ours.then_some((path, digest)));
            return Ok(false);
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_source =
            round.sources.get(real.as_path()).is_some_and(|source| source.agent.is_some() || source.is_refused());
        if real == file.path {
            return Ok(false);
        }
        if !is_ours {
            self.after.prompts.remove(&path);
        }
        if sharer != file.path || is_source || path.is_symlink() || (now.is_some() && !is_ours) {
            let finding = Finding::new(
                Rule::OpenclawPromptKept,
                format!("{} is someone else's, so this file's body is not the agent's prompt", path.display()),
            );
            self.findings.push(
                finding.in_file(&file.shown()).help("move that file away, or give the agent a workspace of its own"),
            );
            return Ok(false);
        }
        if let Some(edited) = now.clone().filter(|_| is_edited) {
            self.prompts.write(path.with_added_extension("agentguard-backup"), edited);
        }
        self.after.prompts.insert(path.clone(), digest);
        self.prompts.edit_or_create(path, now, agent.prompt.clone());
        Ok(true)
    }

    fn remove(&mut self, id: &str, source: Option<&Path>) {
        self.after.agents.remove(id);
        if self.config.agents.contains_key(id) {
            self.note(id, Step::Remove, source);
            self.changes.insert(id.to_owned(), None);
        }
    }

    fn note(&mut self, id: &str, step: Step, source: Option<&Path>) {
        let model =
            self.config.agents.get(id).and_then(|entry| entry.fields["model"]["primary"].as_str()).map(str::to_owned);
        self.items.push(Item {
            id: id.to_owned(),
            step,
            source: source.map(|source| source.to_string_lossy().into_owned()),
            model,
        });
    }

    fn finish(mut self) -> Result<Self> {
        self.items.sort_by(|a, b| a.id.cmp(&b.id));
        self.config.update(&self.changes)?;
        let agents = || self.config.agents.values().filter(|entry| !entry.fields.is_null());
        let (count, has_default) = (agents().count(), agents().any(|entry| entry.fields["default"] == true));
        let is_needed = count > 1 && !has_default;
        let is_ours_to_drop = self.before.set_ownership || (count == 0 && !self.changes.is_empty());
        if is_needed && !self.config.has_ownership && self.config.ours().next().is_some() {
            self.config.set_ownership(true)?;
            self.after.set_ownership = true;
            self.notes.push("with several agents and no default, OpenClaw needs `agents.ownership: \"explicit\"`, so that is set; route to each by a binding".to_owned());
        } else if !is_needed && is_ours_to_drop {
            self.config.set_ownership(false)?;
            self.after.set_ownership = false;
        }
        Ok(self)
    }

    pub fn changes_config(&self) -> bool {
        self.config.original.as_ref().map_or(!self.changes.is_empty(), |original| *original != self.config.bytes)
    }

    fn has_work(&self) -> bool {
        self.changes_config() || !self.prompts.is_empty() || self.before != self.after
    }

    fn lock(settings: &Settings) -> Result<Lock> {
        let folder = settings.config.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
        Lock::acquire(&settings.beside_config("lock"))
    }

    /// The state first claims all that is about to be made, so that a killed run leaves nothing
    /// that the next would take for someone else's.
    fn apply(&self) -> Result<()> {
        self.config.confirm()?;
        let write_state = |state: &State| {
            let mut plan = Plan::default();
            plan.write(self.settings.beside_config("state.json"), state.to_bytes()?);
            plan.apply()
        };
        let mut claimed = self.before.clone();
        claimed.agents.extend(self.after.agents.clone());
        claimed.prompts = self
            .after
            .prompts
            .iter()
            .map(|(path, new)| (path.clone(), *self.before.prompts.get(path).unwrap_or(new)))
            .collect();
        claimed.set_ownership |= self.after.set_ownership;
        write_state(&claimed)?;
        self.prompts.apply()?;

        let (mut plan, path) = (Plan::default(), self.settings.config.clone());
        match self.config.original.clone() {
            _ if !self.changes_config() => {}
            Some(original) => {
                plan.write_with(path.with_added_extension("agentguard-backup"), original.clone(), Access::OwnerOnly);
                plan.edit(path, original, self.config.bytes.clone());
            }
            None => plan.create(path, self.config.bytes.clone(), Access::OwnerOnly),
        }
        plan.apply()?;
        write_state(&self.after)
    }

    /// Plans, and if there is work, plans again under the lock and does it.
    pub fn run(settings: &'s Settings, plan: impl Fn() -> Result<Self>) -> Result<Self> {
        let unlocked = plan()?;
        if !unlocked.has_work() {
            return Ok(unlocked);
        }
        let _lock = Self::lock(settings)?;
        let sync = plan()?;
        if sync.has_work() {
            sync.apply()?;
        }
        Ok(sync)
    }
}
