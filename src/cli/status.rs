use super::Console;
use crate::check::overview::{Row, rows};
use crate::check::{Check, Stance, not_guarded};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::gaps::unguarded;
use crate::install::git_hooks::HookState;
use crate::install::hook_states;
use crate::report::Report;
use crate::source::{Repo, Source};
use crate::text::{counted, joined};

/// Show who runs on what, who may sign, and whether the hooks would run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard status --format json")]
pub(super) struct Status {}

impl Status {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let (stance, hooks) = (Stance::lenient(&repo)?, hook_states(&repo));
        let no_roster = || if repo.is_bare() { not_yet_pushed(&hooks) } else { not_guarded() };
        let (source, tips) = if repo.is_bare() {
            let served = stance.base.as_ref().ok_or_else(no_roster)?.commit;
            (Source::commit(&repo, served)?, vec![served])
        } else {
            (Source::working_tree(&repo)?, repo.next_parents()?)
        };
        let check = Check::new(&repo, &source, &stance, &tips);
        let (standing, checked) = check.standing()?.zip(check.run()?).ok_or_else(no_roster)?;
        let Some(signed) = standing.chain.newest() else { return Ok(checked) };
        let policy = &signed.roster.policy;
        let rows = rows(signed, &Facts::read(&source, policy, &mut Vec::new())?, &checked.findings);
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
        console.table("", &[header].into_iter().chain(rows.iter().map(cells)).collect::<Vec<_>>());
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
        if !repo.is_bare() {
            report.notes.extend(unguarded(&repo, &source, policy)?);
        } else if repo.commit_of("HEAD")?.is_none() {
            report.notes.push("HEAD names no branch: set it with `git symbolic-ref HEAD refs/heads/BRANCH`".to_owned());
        }
        report.detail("roster", super::log::summary(signed));
        report.detail("signers", &policy.signers);
        report.detail("threshold", policy.threshold);
        report.detail("roles", rows);
        report.detail("hooks", hooks);
        report.detail("verifies", errors == 0);
        Ok(report)
    }
}

fn cells(row: &Row) -> Vec<String> {
    let or_dash = |cell: &Option<String>| cell.clone().unwrap_or_else(|| "-".to_owned());
    let floor =
        or_dash(&row.floor) + &row.floor_effort.as_ref().map(|effort| format!(" ({effort})")).unwrap_or_default();
    let state = if row.findings.is_empty() { "ok".to_owned() } else { joined(&row.findings) };
    vec![row.role.clone(), floor, or_dash(&row.model), or_dash(&row.effort), state, row.path.clone()]
}

fn not_yet_pushed(hooks: &[HookState]) -> Error {
    let hook = if hooks.iter().all(|hook| hook.runs) { "runs" } else { "does not run" };
    Error::new(format!("the default branch has no signed roster yet; the pre-receive hook {hook}"))
        .with_help("push a branch on which `agentguard init` was run, and make HEAD name it")
}
