//! Where the subjects of a tree fall short of a policy's `require`, and whether they did before.

use std::collections::{BTreeSet, HashMap};

use super::change::{Change, Effect};
use super::comparison::Comparison;
use super::counterparts::{counterparts, kept};
use super::skills::skill_counterparts;
use crate::facts::model::{Model, Models};
use crate::facts::{Capability, Kind, Scope, Subject, Subjects, Topic, Value};
use crate::text::Located;
use crate::trust::{Policy, Requirement};

pub(crate) struct Shortfall<'a> {
    pub subject: &'a Subject,
    pub requirement: &'a Requirement,
    pub lack: Lack,
}

pub(crate) enum Lack {
    /// A model that meets none of the floors.
    Model(Located<Model>, Route),
    /// A denied capability, with what gives it.
    Capability(Capability, Located<String>),
}

/// How a subject comes to run on a model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    Own,
    Fallback,
    Settings,
    Handoff,
}

pub(crate) fn shortfalls<'a>(policy: &'a Policy, tree: &'a Subjects) -> Vec<Shortfall<'a>> {
    let settings: Vec<&Subject> = tree
        .of_kind(Kind::Project)
        .filter(|file| file.has(Topic::Routing) || file.has(Topic::Override))
        .collect();
    let mut found = Vec::new();
    for subject in &tree.all {
        let (names, mut capabilities) = (names_of(subject), None);
        for requirement in &policy.require {
            let mut models = Vec::new();
            let mut add = |lack| {
                found.push(Shortfall {
                    subject,
                    requirement,
                    lack,
                })
            };
            if requirement.is_for(subject.kind, &names) {
                models = models_of(subject, &settings);
                let has = capabilities.get_or_insert_with(|| subject.capabilities());
                for (capability, cause) in
                    has.iter().filter(|(own, _)| requirement.deny.contains(own))
                {
                    add(Lack::Capability(*capability, cause.clone()));
                }
            }
            models.extend(handoffs(subject, requirement));
            let is_met = |model: &Model| {
                let meets = |floor: &Model| {
                    Models::named(floor.as_str())
                        .judge(model, policy.ranking())
                        .passes()
                };
                requirement.model.is_empty() || requirement.model.iter().any(meets)
            };
            for (model, route) in models.into_iter().filter(|(model, _)| !is_met(model)) {
                add(Lack::Model(model, route));
            }
        }
    }
    found
}

/// A skill or a step that runs as an agent answers to that agent's name too.
fn names_of(subject: &Subject) -> Vec<String> {
    if !subject.kind.is_named() {
        return Vec::new();
    }
    let role = subject.role().to_string();
    let others = [
        subject.other_name(),
        subject.fork(),
        role.strip_suffix("-agent"),
    ];
    let others: Vec<String> = others.into_iter().flatten().map(str::to_owned).collect();
    [vec![subject.label(), role], others].concat()
}

fn models_of(subject: &Subject, settings: &[&Subject]) -> Vec<(Located<Model>, Route)> {
    // With no model of their own, these run on that of a session or an agent, which is judged apart.
    let follows_another = subject.fork().is_some()
        || matches!(
            subject.kind,
            Kind::Skill | Kind::Command | Kind::Project | Kind::Code
        );
    let mut models = subject.stated_models().cloned().unwrap_or_default();
    if models.primary.at == Default::default() {
        let is_stated =
            |fact: &&Located<Value>| matches!(&fact.value, Value::Model(own) if **own == models);
        models.primary.at = subject
            .facts
            .values()
            .find(is_stated)
            .map_or(subject.name.at, |fact| fact.at)
            .unquoted();
    }
    let mut all = with_fallbacks(&models, Route::Own);
    if let Some(client) = subject.client.filter(|_| subject.kind == Kind::Agent) {
        // A plugin's agent runs in the project at the top.
        let scope = subject
            .scope
            .project()
            .map_or(&Scope::TOP, |_| &subject.scope)
            .clone();
        let own: Vec<&Subject> = (settings.iter().copied())
            .filter(|file| file.is_of(client) && file.scope == scope)
            .collect();
        let rerouted = (client.powers.reroute)(subject, &own);
        if let Some(model) = rerouted.filter(|model| {
            *model != models.primary.value && !(model.is_unpinned() && models.primary.is_unpinned())
        }) {
            // An agent that inherits falls short in any case, since the user can pick any model.
            if !models.primary.is_unpinned() {
                all.remove(0);
            }
            all.push((Located::new(model, models.primary.at), Route::Settings));
        }
    }
    all.retain(|(model, _)| !(follows_another && model.is_unpinned()));
    all
}

/// A handoff's model beats that of the agent which it leads to.
fn handoffs(subject: &Subject, requirement: &Requirement) -> Vec<(Located<Model>, Route)> {
    let mut all = Vec::new();
    for (key, fact) in subject
        .facts
        .iter()
        .filter(|(key, _)| key.topic == Topic::Handoff)
    {
        if let Value::Model(models) = &fact.value
            && !models.primary.is_unpinned()
            && requirement.is_for(Kind::Agent, &[key.name().to_owned()])
        {
            all.extend(with_fallbacks(models, Route::Handoff));
        }
    }
    all
}

fn with_fallbacks(models: &Models, route: Route) -> Vec<(Located<Model>, Route)> {
    let fallbacks = models
        .fallbacks
        .iter()
        .map(|model| (model.clone(), Route::Fallback));
    [(models.primary.clone(), route)]
        .into_iter()
        .chain(fallbacks)
        .collect()
}

/// For each of the shortfalls of `now`: whether `before` had it too, in a subject that is no weaker
/// since.
pub(crate) fn are_inherited(
    policy: &Policy,
    found: &[Shortfall<'_>],
    before: &Subjects,
    now: &Subjects,
) -> Vec<bool> {
    let earlier = predecessors(before, now);
    let mut had: HashMap<*const Subject, Vec<Shortfall<'_>>> = HashMap::new();
    for shortfall in shortfalls(policy, before) {
        had.entry(shortfall.subject).or_default().push(shortfall);
    }
    let is_inherited = |shortfall: &Shortfall<'_>| {
        let old = *earlier.get(&std::ptr::from_ref(shortfall.subject))?;
        let is_the_same = |known: &Shortfall<'_>| {
            known.requirement == shortfall.requirement
                && shortfall.lack.is_no_worse_than(&known.lack, policy)
        };
        let mut comparison = Comparison::new(policy);
        comparison.subject(old, shortfall.subject);
        let had_it = had.get(&std::ptr::from_ref(old))?.iter().any(is_the_same);
        Some(had_it && !comparison.finish().iter().any(weakens))
    };
    found
        .iter()
        .map(|shortfall| is_inherited(shortfall) == Some(true))
        .collect()
}

/// An opaque key or a script cannot be ranked, and changes no model and no capability.
fn weakens(change: &Change) -> bool {
    let is_of_a_model = change
        .key
        .as_ref()
        .is_some_and(|key| matches!(key.topic, Topic::Model | Topic::Effort));
    change.effect == Effect::Weaker || (change.effect == Effect::Unranked && is_of_a_model)
}

impl Lack {
    fn is_no_worse_than(&self, old: &Self, policy: &Policy) -> bool {
        match (self, old) {
            (Self::Capability(now, _), Self::Capability(before, _)) => now == before,
            (Self::Model(now, route), Self::Model(before, was)) if route == was => {
                Models::named(before.as_str())
                    .judge(now, policy.ranking())
                    .passes()
            }
            _ => false,
        }
    }
}

/// For each subject of `now`, the one that it continues: by its name, or else by having all the
/// facts of one that is gone.
fn predecessors<'a>(before: &'a Subjects, now: &Subjects) -> HashMap<*const Subject, &'a Subject> {
    const MAX_CANDIDATES: usize = 200;
    let kinds: BTreeSet<Kind> = now.all.iter().map(|subject| subject.kind).collect();
    let mut found = HashMap::new();
    for kind in kinds {
        let (old, new): (Vec<_>, Vec<_>) =
            (before.of_kind(kind).collect(), now.of_kind(kind).collect());
        let named = if kind.is_skill_or_command() {
            skill_counterparts(&old, &new)
        } else {
            counterparts(&old, &new)
        };
        let is_kept = kept(old.len(), &named);
        let mut gone: Vec<usize> = (0..old.len()).filter(|index| !is_kept[*index]).collect();
        for (subject, index) in new.into_iter().zip(named) {
            let is_renamed = |index: &usize| {
                old[*index].client == subject.client && old[*index].facts == subject.facts
            };
            let index = index.or_else(|| {
                let position = gone.iter().take(MAX_CANDIDATES).position(is_renamed)?;
                Some(gone.remove(position))
            });
            found.extend(index.map(|index| (std::ptr::from_ref(subject), old[index])));
        }
    }
    found
}
