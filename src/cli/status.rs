use super::console::Console;
use crate::base::Baseline;
use crate::check::{Anchors, Check, not_guarded};
use crate::clients::ADAPTERS;
use crate::error::{Error, Result};
use crate::install::enforcement::{self, enforcers};
use crate::install::git_hooks::Hooks;
use crate::install::{HookState, ServerOptions, hook_states};
use crate::inventory::overview::{Row, rows};
use crate::report::{Finding, Report};
use crate::source::{Repo, Source};
use crate::text::{counted, joined};
use crate::tree::Tree;
use crate::tree::gaps::unguarded;
use crate::trust::approvals::Signed;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard status --format json")]
pub(super) struct Status {}

impl Status {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let (baseline, hooks) = (Baseline::lenient(&repo)?, hook_states(&repo));
        let server = Hooks::locate(&repo).server_options()?;
        let no_roster = || {
            server
                .as_ref()
                .map_or_else(not_guarded, |options| not_yet_pushed(&hooks, options))
        };
        let (source, tips) = if repo.is_bare() {
            let served = baseline.base.as_ref().ok_or_else(no_roster)?.commit;
            (Source::commit(&repo, served)?, vec![served])
        } else {
            (Source::working_tree(&repo)?, repo.next_parents()?)
        };
        let trusted = server.as_ref().map_or(&[][..], |options| &options.trusted);
        let anchors = Anchors {
            trusted: trusted.to_vec(),
            ..Anchors::configured(&repo)?
        };
        let check = Check::new(&repo, &source, &baseline, &tips).under(&anchors);
        if let Some(org) = &anchors.org {
            console.answer(format!(
                "the organisation has {} in {}",
                counted(org.policy.require.len(), "requirement"),
                org.credit
            ));
        }
        let chain_status = check.chain_status()?.ok_or_else(no_roster)?;
        let checked = check.run_with(Some(&chain_status))?.unwrap_or_default();
        let Some(chain) = &chain_status.chain else {
            return Ok(checked);
        };
        let signed = chain.newest();
        let policy = &signed.roster.policy;

        #[expect(clippy::disallowed_methods, reason = "the check has reported them")]
        let tree = Tree::read(&source, policy, Some(&signed.roster))?.despite_problems();
        let rows = rows(
            &*check.approved_state(&tree, chain)?,
            &tree,
            &checked.findings,
        );
        let errors = checked
            .findings
            .iter()
            .filter(|finding| finding.is_error())
            .count();

        console.answer(format!(
            "{} on {}",
            chain.rosters.newest().credit(),
            signed.roster.signed_at
        ));
        console.answer(format!("digest {}", signed.digest));
        let first = chain.rosters.all()[0].digest;
        if first != signed.digest {
            console.answer(format!("chain {first}"));
        }
        signed.awaits.iter().for_each(|awaited| {
            console.answer(format!("it still needs the signature of {awaited}"))
        });
        console.answer(format!(
            "signers, {} of: {}",
            policy.threshold,
            joined(
                policy
                    .keys()
                    .map(|(name, key)| format!("{name} ({})", key.label()))
            )
        ));
        for owners in &policy.owners {
            let names = joined(owners.signers.keys());
            console.answer(format!(
                "owners of {}, {} of: {names}",
                joined(&owners.paths),
                owners.threshold
            ));
        }
        if !policy.witnesses.is_empty() {
            let keys = policy
                .witnesses
                .iter()
                .map(|key| format!("key {}", key.id()));
            console.answer(format!("witnesses: {}", joined(keys)));
        } else if policy.all_keys().any(|(_, own)| own.key().is_none()) {
            console.answer("no account can approve, since the policy has no `witnesses`");
        }
        if chain.is_retired() {
            console.answer("the guard is retired; a signer's `agentguard sign` starts it again");
        }
        let now = jiff::Timestamp::now();
        let next_end = |signed: &Signed| {
            let entries = signed.approval.entries.iter();
            let ends = entries.filter_map(|entry| chain.state().ending_part(entry)?.until);
            ends.filter(|end| *end > now).min()
        };
        let is_open =
            |signed: &&Signed| signed.standing.awaits.is_some() || next_end(signed).is_some();
        let open = Vec::from_iter(chain.current().filter(is_open));
        if signed.approvals > 0 {
            console.answer(format!(
                "{} on top; `agentguard log` lists them",
                counted(signed.approvals, "approval")
            ));
        }
        for signed in &open {
            let awaits = signed
                .standing
                .awaits
                .iter()
                .map(|names| format!("still needs the signature of {names}"));
            let ends = next_end(signed).map(|end| format!("ends on {end}"));
            console.answer(format!(
                "approval {} {}",
                signed.digest.short(),
                joined(awaits.chain(ends))
            ));
        }
        console.answer("");
        let header = ["ROLE", "FLOOR", "MODEL", "EFFORT", "STATE", "FILE"]
            .map(str::to_owned)
            .to_vec();
        console.table(
            "",
            &[header]
                .into_iter()
                .chain(rows.iter().map(cells))
                .collect::<Vec<_>>(),
        );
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
        server
            .iter()
            .for_each(|options| console.answer(describe(options)));
        let enforced_by = enforcers(&repo, &source)?;
        console.answer(format!(
            "enforcement: {}",
            enforcement::in_words(&enforced_by)
        ));
        if enforced_by.is_empty() {
            console.answer("  anyone can skip a clone's hooks: run `agentguard install --ci`, or `agentguard install` on the server, whose hook a clone cannot see");
        }
        console.answer("");
        console.answer(format!(
            "`agentguard verify` finds {} and {}",
            counted(errors, "error"),
            counted(checked.findings.len() - errors, "warning")
        ));

        let warnings: Vec<Finding> = checked
            .findings
            .iter()
            .filter(|finding| !finding.is_error())
            .cloned()
            .collect();
        let row = |warning: &Finding| {
            vec![
                warning.rule.to_string(),
                warning.message.clone(),
                warning.place().unwrap_or_default(),
            ]
        };
        console.table("  ", &warnings.iter().map(row).collect::<Vec<_>>());

        let mut report = Report {
            checked: checked.checked,
            ..Report::default()
        };
        // A client's row says what that hook lacks.
        let is_gits = |name| ADAPTERS.iter().all(|adapter| adapter.wiring.name != name);
        if hooks.iter().any(|hook| !hook.runs && is_gits(hook.hook)) {
            report
                .notes
                .push("`agentguard install` wires the hooks in".to_owned());
        }
        if let Some(options) = &server {
            report.notes.extend(super::install::unborn_head(&repo)?);
            if trusted.iter().any(|digest| !chain.holds(*digest)) {
                report.notes.push(
                    "the chain lacks the trusted roster, so every push is refused".to_owned(),
                );
            }
            report.detail("each_commit", options.each_commit);
            report.detail("trust", trusted);
        } else {
            report
                .notes
                .extend(unguarded(&repo, &source, policy)?.notes);
        }
        report.detail("roster", super::log::summary(signed));
        report.detail("chain", first);
        report.detail("enforced_by", enforced_by);
        report.detail("approvals", signed.approvals);
        report.detail(
            "open_approvals",
            Vec::from_iter(open.into_iter().map(super::log::summary_of_approval)),
        );
        report.detail("owners", &policy.owners);
        report.detail("signers", &policy.signers);
        report.detail("threshold", policy.threshold);
        report.detail("roles", rows);
        // A program may take a hook under `hooks` that does not run for a hole in the guard.
        let (telling, refusing): (Vec<_>, Vec<_>) = hooks
            .iter()
            .partition(|state| state.hook.starts_with("post-"));
        report.detail("hooks", refusing);
        report.detail("checkout_hooks", telling);
        report.detail("warnings", warnings);
        report.detail("verifies", errors == 0);
        Ok(report)
    }
}

fn cells(row: &Row) -> Vec<String> {
    let or_dash = |cell: &Option<String>| cell.clone().unwrap_or_else(|| "-".to_owned());
    let floor = or_dash(&row.floor)
        + &row
            .floor_effort
            .as_ref()
            .map(|effort| format!(" ({effort})"))
            .unwrap_or_default();
    let state = if row.findings.is_empty() {
        "ok".to_owned()
    } else {
        joined(&row.findings)
    };
    vec![
        row.role.clone(),
        floor,
        or_dash(&row.model),
        or_dash(&row.effort),
        state,
        row.path.clone(),
    ]
}

fn describe(options: &ServerOptions) -> String {
    let each_commit = if options.each_commit { "on" } else { "off" };
    let trusted = if options.trusted.is_empty() {
        "not set".to_owned()
    } else {
        joined(&options.trusted)
    };
    format!("--each-commit is {each_commit}, and --trust is {trusted}")
}

fn not_yet_pushed(hooks: &[HookState], options: &ServerOptions) -> Error {
    let hook = if hooks.iter().all(|hook| hook.runs) {
        "runs"
    } else {
        "does not run"
    };
    Error::new(format!(
        "the default branch has no signed roster yet; the pre-receive hook {hook}; {}",
        describe(options)
    ))
    .with_help("push a branch on which `agentguard init` was run, and make HEAD name it")
}
