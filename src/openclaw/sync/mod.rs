//! Works out what a sync or a purge changes.

mod apply;
mod main_agent;
mod ownership;
mod prompt;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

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
        sync.refuse_emptied(&mut sources);
        let gone = sync.gone(&sources);
        sync.refuse_second_default(&mut sources, &gone);
        let mut round = Round {
            force,
            sources: sources.by_path(),
            prompted: HashMap::new(),
        };
        for file in &sources.files {
            match (file.active(), &file.agent) {
                (Some(agent), _) => sync.provision(file, agent, &mut round)?,
                (None, Some(agent)) if !gone.contains_key(&agent.id) => sync.note(
                    &agent.id,
                    if file.is_refused() {
                        Step::Refused
                    } else {
                        Step::Disabled
                    },
                    Some(&file.path),
                ),
                _ => {}
            }
        }
        gone.iter()
            .for_each(|(id, source)| sync.remove(id, source.as_deref()));
        let listed: std::collections::HashSet<String> =
            sync.items.iter().map(|item| item.id.clone()).collect();
        for id in sync
            .config
            .ours()
            .filter(|id| !listed.contains(*id))
            .cloned()
            .collect::<Vec<_>>()
        {
            let source = sync
                .before
                .agents
                .get(&id)
                .map(|known| known.source.clone());
            let is_refused = source
                .as_deref()
                .and_then(|source| round.sources.get(source))
                .is_some_and(|file| file.is_refused());
            sync.note(
                &id,
                if is_refused {
                    Step::Refused
                } else {
                    Step::Kept
                },
                source.as_deref(),
            );
        }
        sync.restore_refused();
        sync.findings.extend(sources.all_findings());
        sync.finish()
    }

    /// Workspaces and prompts stay.
    pub fn purge(settings: &'s Settings) -> Result<Self> {
        let mut sync = Self::new(settings)?;
        sync.config
            .ours()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|id| sync.remove(id, None));
        sync.after.agents.clear();
        sync.finish()
    }

    /// A refused source does not excuse a hand edit of its entry.
    fn restore_refused(&mut self) {
        for item in self
            .items
            .iter_mut()
            .filter(|item| matches!(item.step, Step::Refused | Step::Kept))
        {
            let (Some(good), Some(now)) = (
                self.before.agents.get(&item.id),
                self.config.agents.get(&item.id),
            ) else {
                continue;
            };
            // Bringing a default back could make two.
            if good.entry != *now
                && (good.entry.fields["default"] != true || now.fields["default"] == true)
            {
                self.changes
                    .insert(item.id.clone(), Some(good.entry.clone()));
                (item.step, item.model) = (
                    Step::Update,
                    good.entry.fields["model"]["primary"]
                        .as_str()
                        .map(str::to_owned),
                );
            }
        }
    }

    fn provision<'a>(
        &mut self,
        file: &'a AgentFile,
        agent: &Agent,
        round: &mut Round<'a>,
    ) -> Result<()> {
        let entry = Entry {
            fields: agent.entry.clone(),
            bindings: agent.bindings.clone(),
        };
        let record = Provisioned {
            source: file.path.clone(),
            sha256: file.digest,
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
        let model = agent.entry["model"]["primary"].as_str().map(str::to_owned);
        self.items.push(Item {
            id: agent.id.clone(),
            step,
            source: Some(file.shown()),
            model,
        });
        Ok(())
    }

    fn remove(&mut self, id: &str, source: Option<&Path>) {
        self.after.agents.remove(id);
        if self.config.agents.contains_key(id) {
            self.note(id, Step::Remove, source);
            self.changes.insert(id.to_owned(), None);
        }
    }

    fn note(&mut self, id: &str, step: Step, source: Option<&Path>) {
        let model = self
            .config
            .agents
            .get(id)
            .and_then(|entry| entry.fields["model"]["primary"].as_str())
            .map(str::to_owned);
        self.items.push(Item {
            id: id.to_owned(),
            step,
            source: source.map(|source| source.to_string_lossy().into_owned()),
            model,
        });
    }

    fn finish(mut self) -> Result<Self> {
        self.items.sort_by(|a, b| a.id.cmp(&b.id));
        let had_no_agents = self
            .config
            .agents
            .values()
            .all(|entry| entry.fields.is_null());
        self.config.update(&self.changes)?;
        self.keep_main(had_no_agents)?;
        let agents = || {
            self.config
                .agents
                .values()
                .filter(|entry| !entry.fields.is_null())
        };
        let (count, has_default) = (
            agents().count(),
            agents().any(|entry| entry.fields["default"] == true),
        );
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
        let finding = |message: String, path: &str| {
            Finding::new(Rule::OpenclawDrift, message)
                .in_file(path)
                .help("run `agentguard openclaw sync`")
        };
        let changed = self.items.iter().filter(|item| item.step.is_change());
        let mut found: Vec<Finding> = changed
            .map(|item| {
                finding(
                    format!("a sync would {} {}", word_for(item.step), item.id),
                    item.source.as_deref().unwrap_or(&config),
                )
                .role(&item.id)
            })
            .collect();
        if found.is_empty() && self.changes_config() {
            found.push(finding(
                "a sync would change `agents.ownership`".to_owned(),
                &config,
            ));
        }
        found
    }

    pub fn changes_config(&self) -> bool {
        self.config
            .original
            .as_ref()
            .map_or(!self.changes.is_empty(), |original| {
                *original != self.config.bytes
            })
    }
}
