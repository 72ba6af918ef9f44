//! Works out what a sync or a purge changes.

mod apply;
mod main_agent;
mod ownership;
mod prompt;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::digest::Digest;
use crate::error::Result;
use crate::openclaw::agent::{Agent, AgentFile};
use crate::openclaw::config::{Config, Entry};
use crate::openclaw::settings::Settings;
use crate::openclaw::sources::Sources;
use crate::openclaw::state::{Provisioned, State};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::word_for;
use crate::writer::Plan;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Step {
    Add,
    Update,
    Remove,
    Unchanged,
    /// The agent's file has an error. Its last good entry, if it has one, stays.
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
    /// The state that the last sync left, and the state that this one will leave.
    before: State,
    after: State,
    /// The new entry of each agent that changes, or `None` for one that is removed.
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
        sync.refuse_emptied(&mut sources);
        let gone = sync.gone(&sources);
        sync.refuse_second_default(&mut sources, &gone);
        let mut round = Round {
            force,
            sources: sources.by_path(),
            prompted: HashMap::new(),
        };
        for file in &sources.files {
            let Some(agent) = &file.agent else { continue };
            if file.active().is_some() {
                sync.provision(file, agent, &mut round)?;
            } else if !gone.contains(&agent.id) {
                let step = if file.is_refused() {
                    Step::Refused
                } else {
                    Step::Disabled
                };
                sync.list(&agent.id, step, Some(&file.path));
            }
        }
        for id in &gone {
            let source = sync.before.source_of(id).map(Path::to_owned);
            sync.remove(id, source.as_deref());
        }
        sync.list_the_rest(&round);
        sync.restore_refused();
        sync.findings.extend(sources.all_findings());
        sync.finish()
    }

    /// Removes every agent that a sync manages. Workspaces and prompts stay.
    pub fn purge(settings: &'s Settings) -> Result<Self> {
        let mut sync = Self::new(settings)?;
        for id in Vec::from_iter(sync.config.ours().cloned()) {
            sync.remove(&id, None);
        }
        sync.after.agents.clear();
        sync.finish()
    }

    pub fn count(&self, is_wanted: fn(Step) -> bool) -> usize {
        self.items
            .iter()
            .filter(|item| is_wanted(item.step))
            .count()
    }

    /// Lists our agents in the configuration that no file names, such as one whose header no
    /// longer parses, or whose folder this run was not given.
    fn list_the_rest(&mut self, round: &Round<'_>) {
        let listed: HashSet<&String> = self.items.iter().map(|item| &item.id).collect();
        let rest = self.config.ours().filter(|id| !listed.contains(id));
        for id in Vec::from_iter(rest.cloned()) {
            let source = self.before.source_of(&id).map(Path::to_owned);
            let step = match source.as_deref().and_then(|path| round.sources.get(path)) {
                Some(file) if file.is_refused() => Step::Refused,
                _ => Step::Kept,
            };
            self.list(&id, step, source.as_deref());
        }
    }

    /// Puts back the last good entry of an agent whose file is refused or out of sight. Otherwise
    /// someone could break the file, and then edit the entry by hand.
    fn restore_refused(&mut self) {
        for item in &mut self.items {
            if matches!(item.step, Step::Refused | Step::Kept)
                && let Some(good) = self.before.agents.get(&item.id).map(|known| &known.entry)
                && let Some(now) = self.config.agents.get(&item.id)
                && good != now
            {
                // Bringing a default back could make two.
                if good.is_default() && !now.is_default() {
                    continue;
                }
                self.changes.insert(item.id.clone(), Some(good.clone()));
                item.step = Step::Update;
                item.model = good.model();
            }
        }
    }

    fn provision<'a>(
        &mut self,
        file: &'a AgentFile,
        agent: &Agent,
        round: &mut Round<'a>,
    ) -> Result<()> {
        let entry = agent.entry.clone();
        let record = Provisioned {
            source: file.path.clone(),
            sha256: Digest::of_text(&file.bytes),
            entry: entry.clone(),
        };
        let prompt_differs = self.plan_prompt(file, agent, round)?;
        let step = match self.config.agents.get(&agent.id) {
            None => Step::Add,
            Some(now) if round.force || prompt_differs || *now != entry => Step::Update,
            Some(_) => Step::Unchanged,
        };
        self.after.agents.insert(agent.id.clone(), record);
        if step.is_change() {
            self.changes.insert(agent.id.clone(), Some(entry));
        }
        self.items.push(Item {
            id: agent.id.clone(),
            step,
            source: Some(file.shown()),
            model: agent.entry.model(),
        });
        Ok(())
    }

    fn remove(&mut self, id: &str, source: Option<&Path>) {
        self.after.agents.remove(id);
        if self.config.agents.contains_key(id) {
            self.list(id, Step::Remove, source);
            self.changes.insert(id.to_owned(), None);
        }
    }

    /// Adds an item for an agent that gets no new entry, with the model that it has now.
    fn list(&mut self, id: &str, step: Step, source: Option<&Path>) {
        self.items.push(Item {
            id: id.to_owned(),
            step,
            source: source.map(|source| source.to_string_lossy().into_owned()),
            model: self.config.agents.get(id).and_then(Entry::model),
        });
    }

    fn user_set_ownership(&self) -> bool {
        self.config.has_ownership && !self.before.set_ownership
    }

    /// Edits the text of the configuration, and keeps `main` and `agents.ownership` as OpenClaw
    /// needs them for the agents that are left.
    fn finish(mut self) -> Result<Self> {
        self.items.sort_by(|a, b| a.id.cmp(&b.id));
        let had_no_agents = self.config.defined().count() == 0;
        self.config.update(&self.changes)?;
        self.keep_main(had_no_agents)?;
        let count = self.config.defined().count();
        let has_default = self.config.defined().any(|(_, entry)| entry.is_default());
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

    /// Each change that is due, as a finding.
    pub fn drift(&self) -> Vec<Finding> {
        let config = self.settings.config.to_string_lossy();
        let finding = |message: &str, path: &str| {
            Finding::new(Rule::OpenclawDrift, message)
                .in_file(path)
                .help("run `agentguard openclaw sync`")
        };
        let mut found = Vec::new();
        for item in self.items.iter().filter(|item| item.step.is_change()) {
            let message = format!("a sync would {} {}", word_for(item.step), item.id);
            let path = item.source.as_deref().unwrap_or(&config);
            found.push(finding(&message, path).role(&item.id));
        }
        if found.is_empty() && self.changes_config() {
            found.push(finding("a sync would change `agents.ownership`", &config));
        }
        found
    }

    fn changes_config(&self) -> bool {
        match &self.config.original {
            Some(original) => *original != self.config.bytes,
            None => !self.changes.is_empty(),
        }
    }
}
