//! The decision behind every client's hook: refuse an agent that would start below its floor, and
//! stop one that runs below it.

use super::floors::Floors;
use super::gate::Gate;
use crate::adapters::{Adapter, Answer, Call, Cause, Choice, Printed, Route, Site, Spawn};
use crate::check::Anchors;
use crate::check::steps::usage::Usage;
use crate::error::{Context, Error, Result};
use crate::facts::model::{Effort, Model};
use crate::facts::{Kind, RoleId, Topic};
use crate::report::Finding;
use crate::report::escape::terminal;
use crate::roles::packet;
use crate::rules::Rule;
use crate::source::Repo;
use crate::text::{Located, Spot};
use crate::trust::{Link, UnknownAgents};

const PROMPT: &str = "<prompt>";
const MAX_REASONS: usize = 10;
const MAX_REASON_CHARS: usize = 1000;

/// What to print, or `None` to pass in silence.
pub(crate) fn answer(
    adapter: &Adapter,
    input: Result<Vec<u8>>,
    anchors: impl FnOnce(&Repo) -> Result<Anchors>,
) -> Option<Printed> {
    let mut call = match input.and_then(|input| (adapter.parse)(&input)) {
        Ok(call) => call?,
        Err(error) => return Some((adapter.render)(&trouble(&error))),
    };
    let answer = judge(&mut call, anchors).unwrap_or_else(|error| Some(trouble(&error)))?;
    (call.fails_closed || matches!(answer, Answer::Stop(_))).then(|| (call.adapter.render)(&answer))
}

fn trouble(error: &Error) -> Answer {
    let help = error
        .help()
        .map(|help| format!("; {help}"))
        .unwrap_or_default();
    let reason = terminal(&format!("{:.MAX_REASON_CHARS$}{help}", error.to_string()));
    Answer::Refuse(format!(
        "agentguard refused this call, since it cannot check it: {reason}\n"
    ))
}

fn with_reasons(verb: &str, findings: &[Finding]) -> String {
    let lines = findings
        .iter()
        .take(MAX_REASONS)
        .map(|finding| format!("{:.MAX_REASON_CHARS$}\n", finding.to_string()));
    format!("agentguard {verb}.\n{}", String::from_iter(lines))
}

fn refusal(findings: &[Finding]) -> Option<Answer> {
    (!findings.is_empty()).then(|| Answer::Refuse(with_reasons("refused this call", findings)))
}

fn judge(
    call: &mut Call,
    anchors: impl FnOnce(&Repo) -> Result<Anchors>,
) -> Result<Option<Answer>> {
    let folder = call.folder.clone().unwrap_or_else(|| ".".into());
    let project = folder
        .canonicalize()
        .context("cannot find the project's folder")?;
    let repo = match Repo::around(&project) {
        Err(_)
            if !project
                .ancestors()
                .any(|folder| folder.join(".agentguard").exists()) =>
        {
            return Ok(None);
        }
        repo => repo?,
    };
    let site = Site {
        project: &project,
        root: repo.root()?,
    };
    let spawns = call
        .spawns
        .as_ref()
        .map(|find| find(&site))
        .transpose()?
        .unwrap_or_default();
    call.fails_closed |= !spawns.is_empty();
    if !call.fails_closed && call.agent.is_none() {
        return Ok(None);
    }
    let Some(gate) = Gate::open(&repo, &anchors(&repo)?)? else {
        return Ok(None);
    };
    let broken: Vec<Finding> = gate
        .trust
        .iter()
        .filter(|finding| finding.is_error())
        .cloned()
        .collect();
    let Some(signed) = gate.signed().filter(|_| broken.is_empty()) else {
        return Ok(refusal(&broken));
    };
    let decision = Decision {
        gate: &gate,
        signed,
        call,
        site: &site,
    };
    let own = decision.check_running()?;
    if !own.is_empty() {
        return Ok(Some(Answer::Stop(with_reasons("stopped this agent", &own))));
    }
    let mut findings = Vec::new();
    for spawn in &spawns {
        findings.extend(decision.check_spawn(spawn)?);
    }
    signed.roster.policy.grading().apply(&mut findings);
    findings.retain(Finding::is_error);
    findings.dedup();
    Ok(refusal(&findings))
}

struct Decision<'a> {
    gate: &'a Gate<'a>,
    signed: &'a Link,
    call: &'a Call,
    site: &'a Site<'a>,
}

impl Decision<'_> {
    /// The floors of this project's agent of that name, not those of a namesake in another project.
    fn floors(&self, role: &RoleId) -> Floors<'_> {
        let mut floors =
            Floors::for_name(self.signed, role, Some(&self.call.adapter.reader.client));
        let scopes = floors
            .agents
            .iter()
            .filter_map(|agent| agent.scope.project());
        let nearest = scopes
            .filter(|folder| self.site.project.starts_with(self.site.root.join(folder)))
            .max_by_key(|folder| folder.len());
        if let Some(nearest) = nearest.map(str::to_owned) {
            floors
                .agents
                .retain(|agent| agent.scope.project() == Some(&nearest));
        }
        floors
    }

    fn check_running(&self) -> Result<Vec<Finding>> {
        let Some(role) = self.call.agent.as_deref().map(RoleId::loosely) else {
            return Ok(Vec::new());
        };
        let route = (self.call.adapter.observe)(self.site, self.call)?;
        let help = "this agent must not go on; tell the user, who can check the model settings with `agentguard status`";
        let findings = self.check(&role, &self.floors(&role), &route).into_iter();
        Ok(findings.map(|finding| finding.help(help)).collect())
    }

    fn check_spawn(&self, spawn: &Spawn) -> Result<Vec<Finding>> {
        let (name, adapter) = (&spawn.name, self.call.adapter);
        let role = RoleId::loosely(name);
        let mut floors = self.floors(&role);
        let mut findings = self.check_delegates(&spawn.prompt, name)?;
        if floors.is_empty() {
            if self.signed.roster.policy.unknown_agents == UnknownAgents::Deny {
                let message =
                    format!("{name} is not in the signed roster, and the policy allows no others");
                findings.push(
                    Finding::new(Rule::RoleUnauthorized, message)
                        .role(name)
                        .help("spawn an agent that `agentguard status` lists"),
                );
            }
            return Ok(findings);
        }
        // What a signer approved for one skill is that skill's alone.
        let causes = [
            spawn.model.as_ref().map(|model| &model.cause),
            spawn.effort.as_ref().map(|effort| &effort.cause),
        ];
        floors
            .forks
            .retain(|fork| causes.contains(&Some(&Cause::Skill(fork.label()))));
        let definitions = match floors.agents.iter().find(|agent| agent.plugin().is_some()) {
            Some(in_plugin) => Vec::from_iter(self.gate.current(in_plugin, self.signed)?),
            None => (adapter.definitions)(self.site, name)?,
        };
        let none = definitions.is_empty().then_some(None);
        for definition in definitions.iter().map(Some).chain(none) {
            findings.extend(self.check(
                &role,
                &floors,
                &(adapter.route)(self.site, self.call, spawn, definition)?,
            ));
        }
        Ok(findings)
    }

    fn check(&self, role: &RoleId, floors: &Floors<'_>, route: &Route) -> Vec<Finding> {
        let (steps, effort) = (&route.model, route.effort.as_ref());
        let role = Located::new(role.clone(), Spot::default());
        let was_chosen = steps.iter().any(|step| step.cause != Cause::Caller);
        let breaches = |model: Option<&Choice<Model>>, effort: Option<&Choice<Effort>>| {
            let model = model.map(|model| Located::nowhere(model.value.clone()));
            let effort = effort.map(|effort| Located::nowhere(effort.value.clone()));
            let usage = Usage {
                path: None,
                role: &role,
                model: model.as_ref(),
                effort: effort.as_ref(),
                is_at_run_time: true,
            };
            floors.check(&usage, was_chosen, self.signed)
        };
        let mut findings = breaches(steps.last(), effort);
        // The advice is about the step at which the model went too low.
        let model = steps
            .iter()
            .rev()
            .take_while(|step| !breaches(Some(step), None).is_empty())
            .last();
        // A signer has already accepted where this name leads, such as a cloud provider's own id.
        findings.retain(|finding| {
            finding.rule != Rule::ModelUnranked
                || !steps.last().is_some_and(|model| self.is_signed(model))
        });
        for finding in &mut findings {
            let (key, cause) = match finding.rule {
                Rule::EffortDowngrade => ("effort", effort.map(|effort| &effort.cause)),
                _ => ("model", model.map(|model| &model.cause)),
            };
            // A setting's value can hold an account's id, and this text goes to a model.
            if let Some((Cause::Setting(_), value)) =
                cause.zip(steps.last().map(|step| &step.value))
                && !value.is_recognised()
                && !value.is_unpinned()
            {
                finding.message = finding
                    .message
                    .replace(value.as_str(), "the setting's model");
                finding.found = None;
            }
            finding.help = advice(cause.unwrap_or(&Cause::Caller), key, &finding.help);
        }
        findings
    }

    fn is_signed(&self, model: &Choice<Model>) -> bool {
        let Cause::Setting(name) = &model.cause else {
            return false;
        };
        let mut settings = self
            .signed
            .roster
            .subjects
            .of_kind(Kind::Project)
            .flat_map(|project| &project.facts);
        settings.any(|(key, fact)| {
            key.topic == Topic::Routing
                && key.path.join(".") == *name
                && fact.stands_for(model.value.as_str())
        })
    }

    fn check_delegates(&self, prompt: &str, spawned: &str) -> Result<Vec<Finding>> {
        let packets = match packet::delegates_in(prompt) {
            Ok(packets) if packets.is_empty() => return Ok(Vec::new()),
            Ok(packets) => packets,
            Err(refusal) => {
                return Ok(Vec::from_iter(
                    prompt
                        .to_ascii_lowercase()
                        .contains("delegate")
                        .then(|| refusal.finding(PROMPT)),
                ));
            }
        };
        let working = self.gate.working(self.signed)?;
        let mut findings = self
            .gate
            .check_packets(PROMPT, &packets, self.signed, &working)?;
        for finding in findings.iter_mut().filter(|finding| {
            matches!(
                finding.rule,
                Rule::PacketShaMissing | Rule::PacketShaMismatch | Rule::PacketShaStale
            )
        }) {
            finding.help = format!(
                "check the DELEGATE against today's roster, then give it `{}: {}`",
                packet::HASH_KEY,
                finding.expected.as_deref().unwrap_or_default()
            );
        }
        let names = [spawned, spawned.rsplit(':').next().unwrap_or(spawned)].map(RoleId::loosely);
        for role in packets
            .iter()
            .filter_map(|packet| packet.role.as_ref())
            .filter(|role| !names.iter().any(|name| role.answers_to(name)))
        {
            let finding = Finding::new(
                Rule::RoleUnauthorized,
                format!(
                    "the DELEGATE is for {}, but the call spawns {spawned}",
                    role.value
                ),
            );
            findings.push(finding.at(PROMPT, role.at).role(&role.value).help(format!(
                "set `{}` to {}",
                self.call.adapter.name_parameter, role.value
            )));
        }
        findings.extend(working.findings);
        Ok(findings)
    }
}

/// For the calling agent. `fix` is such as "use claude-opus-4.7".
fn advice(cause: &Cause, key: &str, fix: &str) -> String {
    let ask_the_user = "do not retry or do the work yourself, but ask the user to change it";
    match cause {
        Cause::Call => format!("call it again without the `{key}` parameter, or {fix}"),
        Cause::Definition => {
            format!(
                "its definition asks for that: restore the file from git, or {fix} there; if it is unchanged, the user has one of the same name"
            )
        }
        Cause::Setting(name) => format!("the setting {name} does that: {ask_the_user}"),
        Cause::Skill(name) => format!("the skill {name} asks for that: {ask_the_user}"),
        Cause::Script => {
            format!("the script asks for that: take `{key}` out of its call, or {fix}")
        }
        Cause::Caller => format!(
            "it would take the caller's {key}: ask the user to {fix} for this session, or in the agent's definition"
        ),
    }
}
