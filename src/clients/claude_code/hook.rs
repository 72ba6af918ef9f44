//! Claude Code's `PreToolUse` hook: refuses a spawn below its floor, and stops a subagent that is.

use std::path::Path;

use super::payload::{Payload, Spawn};
use super::routing::{Cause, Choice, Routing, loaded_definition};
use crate::check::Anchors;
use crate::check::rules::usage::Usage;
use crate::check::runtime::floors::Floors;
use crate::check::runtime::gate::Gate;
use crate::error::{Context, Result};
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::facts::{Kind, Topic};
use crate::report::{Finding, Rule};
use crate::roles::packet;
use crate::source::Repo;
use crate::text::{Located, Spot};
use crate::trust::{Link, UnknownAgents};

const PROMPT: &str = "<prompt>";

pub(crate) enum Answer {
    Pass,
    /// The calling agent is told why, and goes on.
    Refuse(Vec<Finding>),
    /// The agent that made the call is ended.
    Stop(Vec<Finding>),
}

/// An error blocks the call, so it is given only where the call may be a spawn or a subagent's.
pub(crate) fn answer(
    input: &[u8],
    anchors: impl FnOnce(&Repo) -> Result<Anchors>,
) -> Result<Answer> {
    let Some(payload) = Payload::read(input)? else {
        return Ok(Answer::Pass);
    };
    let is_main_agents_own_call = !payload.is_spawn() && payload.agent_id.is_none();
    match judge(&payload, anchors) {
        // The main agent needs its tools to repair the repository.
        Ok(Answer::Refuse(_)) | Err(_) if is_main_agents_own_call => Ok(Answer::Pass),
        answer => answer,
    }
}

fn judge(payload: &Payload<'_>, anchors: impl FnOnce(&Repo) -> Result<Anchors>) -> Result<Answer> {
    let project = crate::environment::path("CLAUDE_PROJECT_DIR").or(payload.cwd.clone());
    let project = project
        .unwrap_or_else(|| ".".into())
        .canonicalize()
        .context("cannot find the project's folder")?;
    let repo = match Repo::around(&project) {
        Err(_)
            if !project
                .ancestors()
                .any(|folder| folder.join(".agentguard").exists()) =>
        {
            return Ok(Answer::Pass);
        }
        repo => repo?,
    };
    let Some(gate) = Gate::open(&repo, &anchors(&repo)?)? else {
        return Ok(Answer::Pass);
    };
    let broken: Vec<Finding> = gate
        .trust
        .iter()
        .filter(|finding| finding.is_error())
        .cloned()
        .collect();
    let Some(signed) = gate.signed().filter(|_| broken.is_empty()) else {
        return Ok(Answer::Refuse(broken));
    };
    let hook = Hook {
        gate: &gate,
        signed,
        payload,
        routing: Routing::read(&project)?,
        project: &project,
        root: repo.root()?,
    };
    let own = payload
        .agent_type
        .as_deref()
        .map(|name| hook.check_running(name))
        .unwrap_or_default();
    if !own.is_empty() {
        return Ok(Answer::Stop(own));
    }
    if !payload.is_spawn() {
        return Ok(Answer::Pass);
    }
    let findings = hook.check_spawn(&payload.spawn()?)?;
    Ok(if findings.is_empty() {
        Answer::Pass
    } else {
        Answer::Refuse(findings)
    })
}

struct Hook<'a> {
    gate: &'a Gate<'a>,
    signed: &'a Link,
    payload: &'a Payload<'a>,
    routing: Routing,
    project: &'a Path,
    root: &'a Path,
}

/// An effort as the client sends it: a word, a number, or `{"level": …}`.
fn effort_in(value: Option<&serde_json::Value>, cause: Cause) -> Option<Choice<Effort>> {
    let level = value
        .map(|value| value.get("level").unwrap_or(value))
        .filter(|level| level.is_string() || level.is_number())?;
    Some(Choice {
        value: Effort::new(level.to_string().trim_matches('"')),
        cause,
    })
}

impl Hook<'_> {
    /// The floors of this project's agent of that name, not those of a namesake in another project.
    fn floors(&self, role: &RoleId) -> Floors<'_> {
        let mut floors = Floors::of(self.signed, role, Some(&super::READER.client));
        let scopes = floors
            .agents
            .iter()
            .filter_map(|agent| agent.scope.project());
        let nearest = scopes
            .filter(|folder| self.project.starts_with(self.root.join(folder)))
            .max_by_key(|folder| folder.len());
        if let Some(nearest) = nearest.map(str::to_owned) {
            floors
                .agents
                .retain(|agent| agent.scope.project() == Some(&nearest));
        }
        floors
    }

    fn check_running(&self, name: &str) -> Vec<Finding> {
        let role = RoleId::loosely(name);
        let reported = self.payload.model.as_deref().map(|model| Choice {
            value: Model::new(model),
            cause: Cause::Caller,
        });
        let model = self.routing.on_the_wire(Vec::from_iter(reported));
        let effort = self
            .routing
            .effort(effort_in(self.payload.effort.as_ref(), Cause::Caller));
        let help = "this agent must not go on; tell the user, who can check the model settings with `agentguard status`";
        self.check(&role, &self.floors(&role), &model, effort.as_ref())
            .into_iter()
            .map(|finding| finding.help(help))
            .collect()
    }

    fn check_spawn(&self, spawn: &Spawn) -> Result<Vec<Finding>> {
        let name = spawn
            .subagent_type
            .as_deref()
            .filter(|name| !name.trim().is_empty())
            .unwrap_or("general-purpose");
        let role = RoleId::loosely(name);
        let floors = self.floors(&role);
        let mut findings =
            self.check_delegates(spawn.prompt.as_deref().unwrap_or_default(), name)?;
        if floors.is_empty() {
            let finding = Finding::new(
                Rule::RoleUnauthorized,
                format!("{name} is not in the signed roster, and the policy allows no others"),
            )
            .role(name);
            let is_denied = self.signed.roster.policy.unknown_agents == UnknownAgents::Deny;
            if is_denied {
                findings.push(finding.help("spawn an agent that `agentguard status` lists"));
            }
        } else {
            let definition = match floors.agents.iter().find(|agent| agent.plugin().is_some()) {
                Some(in_plugin) => self.gate.current(in_plugin, self.signed)?,
                None => loaded_definition(&role, self.project, self.root, &super::READER)?,
            };
            let model = self.routing.model(
                spawn.model.as_deref(),
                definition.as_ref(),
                self.payload.model.as_deref(),
            );
            let stated = definition
                .and_then(|definition| definition.runs_on().effort)
                .map(|effort| Choice {
                    value: effort.value,
                    cause: Cause::Definition,
                });
            let effort = effort_in(spawn.effort.as_ref(), Cause::Call)
                .or(stated)
                .or_else(|| effort_in(self.payload.effort.as_ref(), Cause::Caller));
            findings.extend(self.check(
                &role,
                &floors,
                &model,
                self.routing.effort(effort).as_ref(),
            ));
        }
        self.signed.roster.policy.apply_levels(&mut findings);
        findings.retain(Finding::is_error);
        Ok(findings)
    }

    fn check(
        &self,
        role: &RoleId,
        floors: &Floors<'_>,
        steps: &[Choice<Model>],
        effort: Option<&Choice<Effort>>,
    ) -> Vec<Finding> {
        let role = Located::new(role.clone(), Spot::default());
        let was_chosen = steps.iter().any(|step| step.cause != Cause::Caller);
        let breaches = |model: Option<&Choice<Model>>, effort: Option<&Choice<Effort>>| {
            let model = model.map(|model| Located::new(model.value.clone(), Spot::default()));
            let effort = effort.map(|effort| Located::new(effort.value.clone(), Spot::default()));
            floors.check(
                &Usage {
                    path: None,
                    role: &role,
                    model: model.as_ref(),
                    effort: effort.as_ref(),
                    is_at_run_time: true,
                },
                was_chosen,
                self.signed,
            )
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
            let advice = &finding.help;
            finding.help = match cause {
                Some(Cause::Call) => {
                    format!("call it again without the `{key}` parameter, or {advice}")
                }
                Some(Cause::Definition) => {
                    format!(
                        "its definition asks for that: restore the file from git, or {advice} in the call"
                    )
                }
                Some(Cause::Setting(name)) => format!(
                    "the setting {name} does that: do not retry or do the work yourself, but ask the user to change it"
                ),
                Some(Cause::Caller) | None => format!(
                    "it would take the caller's {key}: ask the user to {advice} for this session, or in the agent's definition"
                ),
            };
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
            findings.push(
                finding
                    .at(PROMPT, role.at)
                    .role(&role.value)
                    .help(format!("set `subagent_type` to {}", role.value)),
            );
        }
        findings.extend(working.findings);
        Ok(findings)
    }
}

impl Answer {
    /// What goes to standard output to end the agent that made the call.
    pub fn stop_message(reason: &str) -> serde_json::Value {
        let decision = serde_json::json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
        serde_json::json!({ "continue": false, "stopReason": reason, "hookSpecificOutput": decision })
    }
}
