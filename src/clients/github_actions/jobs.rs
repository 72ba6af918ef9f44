//! Walks from a workflow through its jobs to their steps, and on into the local workflows and
//! actions that they call. It gathers what each step inherits: events, conditions and a token.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::inherited::{Inherited, allowing};
use super::steps::{self, Start};
use super::{agentic, places};
use crate::document::Node;
use crate::facts::{Key, Kind, Subject, Topic};
use crate::readers::{Reader, join_inside};
use crate::text::{Flaw, Located, Spot, Text};

/// A forge follows calls no deeper.
const MAX_DEPTH: usize = 10;
/// Steps, and what is copied for them, over all the workflows of a tree.
const MAX_WORK: usize = 3_000_000;
/// What a CI agent costs, with its facts and findings.
const AGENT: usize = 1000;

#[derive(Clone)]
pub(super) struct Document {
    pub text: Text<'static>,
    /// Absent while nothing in it could lead to an agent.
    pub root: Option<Node<'static>>,
}

impl Document {
    pub fn can_be_called(&self) -> bool {
        (self.root.as_ref()).is_some_and(|root| {
            root.get("runs").is_some() || self.text.as_str().contains("workflow_call")
        })
    }
}

/// A step that starts an agent.
struct Found {
    name: String,
    start: Start,
    /// In the file being walked: the step, and its job.
    ranges: [Range<usize>; 2],
}

pub(super) struct Walk<'a> {
    documents: &'a BTreeMap<String, Document>,
    clients: &'static [&'static Reader],
    work: usize,
    /// The files on the way to the step in hand.
    callers: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    pub fn new(
        documents: &'a BTreeMap<String, Document>,
        clients: &'static [&'static Reader],
    ) -> Self {
        Self {
            documents,
            clients,
            work: 0,
            callers: Vec::new(),
        }
    }

    pub fn agents_in(&mut self, path: &str) -> Result<Vec<Subject>, Flaw> {
        let Some((Some(root), text)) = self
            .documents
            .get(path)
            .map(|document| (&document.root, &document.text))
        else {
            return Ok(Vec::new());
        };
        let mut inherited = Inherited::default();
        inherited.add_events(root);
        for (name, default) in defaults(root) {
            inherited.values.set_usual("inputs", name, default);
        }
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        let file = if root.get("runs").is_some() {
            folder
                .rsplit('/')
                .next()
                .filter(|name| !name.is_empty())
                .unwrap_or(file)
        } else {
            file
        };
        let subject = |Found {
                           name,
                           mut start,
                           ranges,
                       }| {
            places::locate(&mut start.facts, text, &ranges);
            let name = Located::new(
                format!("{file}/{name:.500}"),
                text.spot(ranges[0].clone()).unquoted(),
            );
            Subject {
                client: Some(&start.client.client),
                ..Subject::new(Kind::CiAgent, name, path, start.facts)
            }
        };
        Ok(self
            .file(path, inherited)?
            .into_iter()
            .map(subject)
            .collect())
    }

    fn spend(&mut self, work: usize) -> Result<(), Flaw> {
        self.work += work;
        if self.work > MAX_WORK {
            let message = "the workflows that name an agent have too many steps and calls to check";
            return Err(Flaw::limit(
                Spot::START,
                message,
                "list generated ones under `ignore` in the policy",
            ));
        }
        Ok(())
    }

    fn file(&mut self, path: &str, mut inherited: Inherited) -> Result<Vec<Found>, Flaw> {
        let Some((
            path,
            Document {
                root: Some(root), ..
            },
        )) = self.documents.get_key_value(path)
        else {
            return Ok(Vec::new());
        };
        if self.callers.len() > MAX_DEPTH || self.callers.contains(&path.as_str()) {
            return Ok(Vec::new());
        }
        self.callers.push(path);
        inherited.add_environment(root);
        inherited.facts.extend(agentic::of_workflow(root));
        let mut found = match root.get("runs") {
            Some(action) => self.steps(action, &inherited)?,
            None => Vec::new(),
        };
        let jobs = root.get("jobs").map(Node::entries).unwrap_or_default();
        let by_id: HashMap<&str, &Node<'_>> = jobs.iter().map(|(id, _, job)| (*id, *job)).collect();
        for (id, _, job) in jobs {
            self.spend(inherited.weight())?;
            let mut own = inherited.clone();
            self.enter_job(root, job, &by_id, &mut own)?;
            let agents = match self.called(job, &own, &[""])? {
                Some(called) => called,
                None => self.steps(job, &own)?,
            };
            found.extend(agents.into_iter().map(|agent| Found {
                name: format!("{id}/{}", agent.name),
                ..agent
            }));
        }
        self.callers.pop();
        Ok(found)
    }

    fn enter_job(
        &mut self,
        workflow: &Node<'_>,
        job: &Node<'_>,
        jobs: &HashMap<&str, &Node<'_>>,
        own: &mut Inherited,
    ) -> Result<(), Flaw> {
        own.add_matrix(job);
        own.add_environment(job);
        // A called workflow can only narrow its caller's token.
        if self.callers.len() == 1 {
            own.add_token(job.get("permissions").or(workflow.get("permissions")));
        }
        // A job is skipped with any job that it needs.
        let (mut needed, mut seen) = (vec![job], HashSet::new());
        while let Some(job) = needed.pop() {
            own.add_condition(job);
            let needs = job.get("needs").map_or(&[][..], Node::items_or_itself);
            self.spend(
                1 + needs.len() + job.get("if").and_then(Node::text).map_or(0, str::len) / 32,
            )?;
            needed.extend(
                needs
                    .iter()
                    .filter_map(Node::text)
                    .filter(|id| seen.insert(*id))
                    .filter_map(|id| jobs.get(id)),
            );
        }
        // An environment can ask a person first.
        if let Some(name) = job
            .get("environment")
            .and_then(|environment| environment.get("name").unwrap_or(environment).text())
        {
            own.conditions.insert(format!(
                "environment('{}')",
                own.values.fill(name).replace('\'', "")
            ));
        }
        if job
            .get("runs-on")
            .is_some_and(|runner| runner.to_json().to_string().contains("self-hosted"))
        {
            own.facts.insert(
                Key::new(Topic::Listed, &["runs-on"]),
                allowing(["self-hosted".to_owned()]),
            );
        }
        let folder = [job, workflow].into_iter().find_map(|node| {
            node.get("defaults")?
                .get("run")?
                .get("working-directory")?
                .text()
        });
        own.folder = folder.map(str::to_owned);
        own.facts.extend(agentic::of_job(job));
        Ok(())
    }

    /// An agent is known by its step's id, or else by its order among those of the job.
    fn steps(&mut self, job: &Node<'_>, inherited: &Inherited) -> Result<Vec<Found>, Flaw> {
        let (mut found, mut unnamed) = (Vec::new(), 0);
        for step in job.get("steps").map_or(&[][..], Node::items) {
            self.spend(inherited.weight() + step.range.len() / 32)?;
            let mut own = inherited.clone();
            own.add_environment(step);
            own.add_condition(step);
            let starts = match self.called(step, &own, &["action.yml", "action.yaml"])? {
                Some(called) => called.into_iter().map(|agent| agent.start).collect(),
                None => steps::starts(step, &own, self.clients, self.callers[0])?,
            };
            for (index, start) in starts.into_iter().enumerate() {
                self.spend(AGENT + 10 * start.facts.len() + step.range.len() / 32)?;
                let name = match (step.get("id").and_then(Node::text), index) {
                    (Some(id), 0) => id.to_owned(),
                    (Some(id), _) => format!("{id}#{}", index + 1),
                    (None, _) => {
                        unnamed += 1;
                        format!("#{unnamed}")
                    }
                };
                found.push(Found {
                    name,
                    start,
                    ranges: [step.range.clone(), job.range.clone()],
                });
            }
        }
        Ok(found)
    }

    /// The agents of the local file that a job or a step uses, under one of `names` in that path.
    fn called(
        &mut self,
        caller: &Node<'_>,
        inherited: &Inherited,
        names: &[&str],
    ) -> Result<Option<Vec<Found>>, Flaw> {
        let Some(uses) = caller
            .get("uses")
            .and_then(Node::text)
            .filter(|uses| uses.starts_with("./"))
        else {
            return Ok(None);
        };
        let mut paths = names
            .iter()
            .filter_map(|name| join_inside(&join_inside("", uses)?, name));
        let Some((
            path,
            Document {
                root: Some(root), ..
            },
        )) = paths.find_map(|path| self.documents.get_key_value(&path))
        else {
            return Ok(Some(Vec::new()));
        };
        let mut inner = inherited.clone();
        if root.get("runs").is_none() {
            inner.environment.clear();
        }
        for (name, default) in defaults(root) {
            inner
                .values
                .set("inputs", name, inherited.values.fill(default));
        }
        for (key, context) in [("with", "inputs"), ("secrets", "secrets")] {
            for (name, _, value) in caller.get(key).map(Node::entries).unwrap_or_default() {
                inner.values.set(
                    context,
                    name,
                    inherited.values.fill(value.text().unwrap_or_default()),
                );
            }
        }
        let here = |agent| Found {
            ranges: [caller.range.clone(), caller.range.clone()],
            ..agent
        };
        Ok(Some(
            self.file(path, inner)?.into_iter().map(here).collect(),
        ))
    }
}

/// Each input of a workflow or an action, with its default.
fn defaults<'n>(root: &'n Node<'n>) -> impl Iterator<Item = (&'n str, &'n str)> {
    let of_events = ["workflow_dispatch", "workflow_call"].map(|event| root.get("on")?.get(event));
    let holders = of_events.into_iter().flatten().chain([root]);
    let inputs = holders
        .filter_map(|holder| holder.get("inputs"))
        .flat_map(Node::entries);
    inputs.map(|(name, _, input)| {
        (
            name,
            input
                .get("default")
                .and_then(Node::text)
                .unwrap_or_default(),
        )
    })
}
