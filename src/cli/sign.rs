use super::console::{Console, cancelled};
use super::options::DryRun;
use crate::base::Baseline;
use crate::compare::ChangeKind;
use crate::error::Result;
use crate::install::push_filters;
use crate::plans::sign::{Offer, Signing};
use crate::report::Report;
use crate::rules::{Family, Rule};
use crate::source::Repo;
use crate::text::counted;
use crate::trust::Signer;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard sign --key ~/.ssh/agentguard\n  agentguard sign --allow-weaker --reason \"Triage needs no Opus\"\n  agentguard sign --rebase    After merging a branch that also signed\n  agentguard sign --upgrade   Once CI and the server have this release"
)]
pub(super) struct Sign {
    /// A private key, or the public key of one in ssh-agent [default: git's SSH user.signingkey]
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
    /// Do not ask before signing
    #[arg(long, short)]
    yes: bool,
    /// Why; kept in the roster, and needed for anything weaker or unranked
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Approve changes that weaken a role or the policy
    #[arg(long)]
    allow_weaker: bool,
    /// Sign what this release guards and the newest roster could not hold, even if nothing changed
    #[arg(long)]
    upgrade: bool,
    /// Replace this branch's unmerged rosters with one on the base's chain
    #[arg(long)]
    rebase: bool,
    /// The branch whose chain to continue [default: the default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    #[command(flatten)]
    write: DryRun,
}

impl Sign {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let signer = Signer::find(&repo, self.key.as_deref())?;
        let _lock = self.write.lock(&repo)?;
        let baseline = if self.base.is_some() {
            Baseline::of_check(&repo, self.base.as_deref())?
        } else {
            Baseline::lenient(&repo)?
        };
        let mut signing = Signing::new(
            &repo,
            Baseline {
                strict: false,
                ..baseline
            },
        );
        signing.upgrades = self.upgrade;
        if self.rebase {
            signing.rebase()?;
        }
        let proposal = match signing.propose(&signer.public, self.reason.as_deref())? {
            Offer::Sign(proposal) => Some(*proposal),
            Offer::NothingNew => None,
            Offer::Refused(refusal) => return Ok(refusal),
        };
        let mut report =
            signing.cautions(&signer, proposal.as_ref().map(|proposal| &proposal.roster))?;
        let Some(proposal) = proposal else {
            console
                .say("nothing to sign: the newest roster already says all that a signature covers");
            // Show why a check still fails, since signing is what was hoped to mend it.
            report.findings.extend(signing.check_after()?.findings);
            report.sort();
            report.findings.retain(|finding| {
                finding.rule.family() != Family::Packets && finding.rule != Rule::HashStale
            });
            return console
                .apply(&signing.plan, self.write.dry_run, &mut report, |path| {
                    repo.display_path(path)
                })
                .map(|()| report);
        };
        for request in &signing.answers.open {
            console.answer(format!(
                "{:.200} claims to ask, and says: {:.1000}",
                request.requested_by, request.reason
            ));
        }
        for finding in &signing.answers.unasked {
            console.answer(format!("No request lists this: {}", finding.message));
        }
        report.detail("requests", &signing.answers.open);
        let serial = proposal.roster.serial;
        console.answer(if proposal.is_co_signing {
            format!(
                "Roster {serial} awaits signatures. Its reason: {}",
                proposal.roster.reason
            )
        } else {
            format!("Roster {serial} changes:")
        });
        console.changes(&proposal.changes);
        for diff in &proposal.pinned_diffs {
            console.answer(format!("{}:", diff.path));
            diff.lines
                .iter()
                .for_each(|line| console.answer(format!("  {line}")));
        }
        if proposal
            .changes
            .iter()
            .any(|change| matches!(change.what, ChangeKind::Coverage { .. }))
        {
            // The signer has to know this before they answer.
            console.answer("CI, the server and every clone need this release before this roster reaches them: an older one cannot read it.");
        }
        report.detail("changes", &proposal.changes);
        report.detail("pinned_diffs", &proposal.pinned_diffs);
        report
            .findings
            .splice(0..0, proposal.unacknowledged(self.allow_weaker));
        if !report.ok() {
            if self.rebase {
                report
                    .notes
                    .push("merge the base first, or its own changes look undone".to_owned());
            }
            return Ok(report);
        }
        if !(self.yes || self.write.dry_run || console.confirm("Sign this?")?) {
            return Err(cancelled());
        }
        let digest = proposal.write(
            &repo,
            &signer.public,
            (!self.write.dry_run).then_some(&signer),
            &mut signing.plan,
        )?;
        console.apply(&signing.plan, self.write.dry_run, &mut report, |path| {
            repo.display_path(path)
        })?;
        if !self.write.dry_run {
            console.say(format!("signed roster {serial}, digest {digest}"));
            console.say("run `git add .agentguard`, so that the next commit carries it");
            if proposal
                .changes
                .iter()
                .any(|change| matches!(&change.what, ChangeKind::Policy { key, to: Some(_), .. } if key.top == "protected"))
            {
                let filters = push_filters(&repo.default_branch_name()?, &proposal.roster.policy).join("` and `");
                report.notes.push(format!(
                    "CI must run for each protected ref; in a GitHub workflow, put `{filters}` under `push:`"
                ));
            }
            report.detail("serial", serial);
            report.detail("digest", digest);
            what_is_left(
                Signing::new(&repo, Baseline::lenient(&repo)?)
                    .check_after()
                    .unwrap_or_default(),
                &mut report,
            );
        }
        Ok(report)
    }
}

fn what_is_left(after: Report, report: &mut Report) {
    let (trust, rest): (Vec<_>, Vec<_>) = after
        .findings
        .into_iter()
        .partition(|finding| matches!(finding.rule, Rule::RosterPending | Rule::RosterBehind));
    report.findings.extend(trust);
    let errors: Vec<Rule> = rest
        .iter()
        .filter(|finding| finding.is_error())
        .map(|finding| finding.rule)
        .collect();
    if errors
        .iter()
        .any(|rule| !matches!(rule, Rule::HashStale | Rule::PacketShaStale))
    {
        report.notes.push(format!(
            "`agentguard verify` still finds {}",
            counted(errors.len(), "error")
        ));
    } else if !errors.is_empty() {
        report.notes.push("now run `agentguard rehash`".to_owned());
    }
}
