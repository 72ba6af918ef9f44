use serde::Serialize;

use super::Console;
use crate::check::{Check, Stance, not_guarded};
use crate::error::Result;
use crate::facts::Facts;
use crate::install::git_hooks::{HookState, Hooks};
use crate::install::{claude_code, is_on_path};
use crate::model::Assignment;
use crate::report::{Finding, Report};
use crate::source::{Repo, Source};
use crate::text::{counted, joined};
use crate::trust::Link;

/// Show who runs on what, who may sign, and whether the hooks would run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard status --format json")]
pub(super) struct Status {}

#[derive(Serialize)]
struct Row {
    role: String,
    /// Absent for a row of the table.
    harness: Option<crate::harness::Harness>,
    path: String,
    floor: Option<String>,
    floor_effort: Option<String>,
    model: Option<String>,
    effort: Option<String>,
    /// The rules that it breaks.
    findings: Vec<crate::Rule>,
}

impl Status {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let source = if repo.is_bare() {
            Source::commit(&repo, repo.commit_of("HEAD")?.ok_or_else(not_guarded)?)?
        } else {
            Source::working_tree(&repo)?
        };
        let (stance, tips) = (Stance::lenient(&repo)?, repo.next_parents()?);
        let check = Check::new(&repo, &source, &stance, &tips);
        let (standing, checked) = check.standing()?.zip(check.run()?).ok_or_else(not_guarded)?;
        let Some(signed) = standing.chain.newest() else { return Ok(checked) };
        let policy = &signed.roster.policy;
        let rows = rows(signed, &Facts::read(&source, policy, &mut Vec::new())?, &checked.findings);
        let hooks = hooks(&repo);
        let errors = checked.findings.iter().filter(|finding| finding.is_error()).count();

        console.answer(format!("{} on {}", signed.credit(), signed.roster.signed_at));
        console.answer(format!("digest {}", signed.digest));
        signed.awaits.iter().for_each(|awaited| console.answer(format!("it still needs the signature of {awaited}")));
        console.answer(format!(
            "signers, {} of: {}",
            policy.threshold,
            joined(policy.keys().map(|(name, key)| format!("{name} (key {})", key.id())))
        ));
        console.answer("");
        let header = ["ROLE", "FLOOR", "MODEL", "EFFORT", "STATE", "FILE"].map(str::to_owned).to_vec();
        console.table("", &[header].into_iter().chain(rows.iter().map(Row::cells)).collect::<Vec<_>>());
        console.answer("");
        console.table(
            "",
            &hooks
                .iter()
                .map(|hook| {
                    vec![
                        hook.hook.to_owned(),
                        if hook.runs { "runs" } else { "does not run" }.to_owned(),
                        hook.detail.clone(),
                    ]
                })
                .collect::<Vec<_>>(),
        );
        console.answer("");
        console.answer(format!(
            "`agentguard verify` finds {} and {}",
            counted(errors, "error"),
            counted(checked.findings.len() - errors, "warning")
        ));

        let mut report = Report { checked: checked.checked, ..Report::default() };
        report
            .notes
            .extend(hooks.iter().any(|hook| !hook.runs).then(|| "`agentguard install` wires the hooks in".to_owned()));
        report.detail("roster", super::log::summary(signed));
        report.detail("signers", &policy.signers);
        report.detail("threshold", policy.threshold);
        report.detail("roles", rows);
        report.detail("hooks", hooks);
        report.detail("verifies", errors == 0);
        Ok(report)
    }
}

fn hooks(repo: &Repo) -> Vec<HookState> {
    let mut hooks = Hooks::of(repo).states();
    hooks.extend(repo.root().ok().and_then(claude_code::state).map(|state| HookState {
        hook: "claude-code",
        runs: state.is_ok(),
        detail: state.err().unwrap_or_else(|| claude_code::SETTINGS_PATH.to_owned()),
    }));
    for hook in hooks.iter_mut().filter(|hook| hook.runs && !is_on_path()) {
        (hook.runs, hook.detail) = (false, "agentguard is not on PATH, so it refuses everything".to_owned());
    }
    hooks
}

fn rows(signed: &Link, facts: &Facts, findings: &[Finding]) -> Vec<Row> {
    let row = |role: String, harness, path: &str, floor: Option<&Assignment>, now: Option<&Assignment>| {
        let model = |assignment: Option<&Assignment>| assignment.map(|assignment| assignment.model_label().to_owned());
        let effort = |assignment: Option<&Assignment>| Some(assignment?.effort.as_ref()?.to_string());
        let own = findings.iter().filter(|finding| {
            finding.path.as_deref() == Some(path)
                && finding.role.as_ref().map_or(Option::is_some(&harness), |name| *name == role)
        });
        let findings = own.map(|finding| finding.rule).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        Row {
            role,
            harness,
            path: path.to_owned(),
            floor: model(floor),
            floor_effort: effort(floor),
            model: model(now),
            effort: effort(now),
            findings,
        }
    };
    let (floors, table) = (
        &signed.roster.roles,
        facts.roster_table().or(facts.spec.as_ref().filter(|_| signed.roster.policy.roster.is_none())),
    );
    let path = table.map(|table| table.path.as_str()).or(signed.roster.policy.roster.as_deref()).unwrap_or_default();
    let roles: std::collections::BTreeSet<_> =
        floors.keys().chain(table.into_iter().flat_map(|table| table.roles.keys())).collect();
    let in_table = roles.into_iter().map(|role| {
        row(
            role.to_string(),
            None,
            path,
            floors.get(role).map(|floor| &floor.value),
            table.and_then(|table| Some(&table.roles.get(role)?.value)),
        )
    });
    let approved = &signed.roster.agents.definitions;
    let counterparts = signed.roster.agents.counterparts(&facts.agents);
    let present = facts.agents.definitions.iter().zip(&counterparts).map(|(definition, counterpart)| {
        row(
            definition.label(),
            Some(definition.harness),
            &definition.path,
            counterpart.map(|index| &approved[index].runs_on),
            Some(&definition.runs_on),
        )
    });
    let gone = approved.iter().enumerate().filter(|(index, _)| !counterparts.contains(&Some(*index)));
    in_table
        .chain(present)
        .chain(gone.map(|(_, old)| row(old.label(), Some(old.harness), &old.path, Some(&old.runs_on), None)))
        .collect()
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let or_dash = |cell: &Option<String>| cell.clone().unwrap_or_else(|| "-".to_owned());
        let floor =
            or_dash(&self.floor) + &self.floor_effort.as_ref().map(|effort| format!(" ({effort})")).unwrap_or_default();
        let state = if self.findings.is_empty() { "ok".to_owned() } else { joined(&self.findings) };
        vec![self.role.clone(), floor, or_dash(&self.model), or_dash(&self.effort), state, self.path.clone()]
    }
}
