//! Holds a tree to `require`: that of its own signed policy, and that of its organisation.

use std::collections::HashSet;

use super::run::Check;
use crate::compare::shortfalls::{Lack, Route, Shortfall, are_inherited, shortfalls};
use crate::error::Result;
use crate::facts::{Capability, Kind, Subject};
use crate::report::{Finding, Report, Standing};
use crate::rules::Rule;
use crate::source::{ObjectId, Source};
use crate::tree::Tree;
use crate::trust::{Link, Organisation, Policy};

/// The policy that states the requirements: the repository's own, or the organisation's.
struct Author<'a> {
    policy: &'a Policy,
    /// "the organisation's roster 3, signed by alice".
    credit: String,
    how_to_lift: &'a str,
}

impl Check<'_> {
    pub(super) fn own_requirements(&self, tree: &Tree, signed: &Link) -> Result<Vec<Finding>> {
        let policy = &signed.roster.policy;
        if policy.require.is_empty() {
            return Ok(Vec::new());
        }
        let author = Author {
            policy,
            credit: signed.credit(),
            how_to_lift: "or have a signer change `require` in the policy",
        };
        // A file that cannot be read has a finding of its own already, or a signer has accepted it.
        self.unmet(&author, tree, &[])
    }

    /// Holds the tree to the organisation's `require`. `signed` is the repository's own policy.
    /// That policy can add places to look in, such as `definitions`, but its `ignore` hides nothing
    /// here.
    pub(super) fn hold_to(
        &self,
        organisation: &Organisation,
        signed: Option<&Policy>,
        report: &mut Report,
    ) -> Result<()> {
        let policy = &organisation.policy;
        if policy.require.is_empty() {
            return Ok(());
        }
        let author = Author {
            policy,
            credit: format!("the organisation's {}", organisation.credit),
            how_to_lift: "no signature in this repository can lift it",
        };
        let mut places = signed.cloned().unwrap_or_default();
        if let Some(chain) = self.chain_of_base()? {
            // The base's places count too. Otherwise one change could weaken an agent and also
            // remove the glob by which that agent is found.
            let before = &chain.newest().roster.policy;
            places
                .definitions
                .extend(before.definitions.iter().cloned());
            for registry in &before.registries {
                if !places.registries.contains(registry) && self.source.has(&registry.file)? {
                    places.registries.push(registry.clone());
                }
            }
        }
        let mut unread = Vec::new();
        let now =
            Tree::read_widely(self.source, Some(&places), &policy.ignore)?.report_to(&mut unread);
        unread.extend(now.flaws());
        if signed.is_none() {
            report.checked.definitions = now.subjects.agents().count();
        }
        for mut finding in self.unmet(&author, &now, &unread)? {
            finding.is_the_organisations = true;
            report.findings.push(finding);
        }
        Ok(())
    }

    /// `unread` are the findings for the files of `tree` that cannot be read. Such a file could
    /// hold anything, so each counts as a shortfall.
    fn unmet(&self, author: &Author<'_>, tree: &Tree, unread: &[Finding]) -> Result<Vec<Finding>> {
        let now = tree.with_roles();
        let found = shortfalls(author.policy, &now);
        let mut findings = Vec::from_iter(found.iter().map(|shortfall| author.finding(shortfall)));
        findings.extend(unread.iter().map(|problem| author.cannot_tell(problem)));
        let is_new = |finding: &Finding| finding.standing == Standing::New;
        if findings.is_empty() {
            return Ok(findings);
        }
        for commit in self.references()? {
            let (source, mut unread_before) = (self.source_at(commit)?, Vec::new());
            let before = Tree::read(&source, &tree.policy, None)?.report_to(&mut unread_before);
            unread_before.extend(before.flaws());
            let mut were_there = are_inherited(author.policy, &found, &before.with_roles(), &now);
            for problem in unread {
                were_there.push(self.is_as_before(problem, &source, &unread_before)?);
            }
            for (finding, was_there) in findings.iter_mut().zip(were_there) {
                if was_there && is_new(finding) {
                    finding.standing = Standing::NoWorse;
                    finding.message += "; it did so before, and may get no worse";
                }
            }
            if !findings.iter().any(is_new) {
                break;
            }
        }
        Ok(findings)
    }

    /// The commits in which a shortfall counts as old: the reference of this check, the base, and
    /// the tip of the default branch.
    fn references(&self) -> Result<Vec<ObjectId>> {
        let base = self.baseline.base.as_ref().map(|base| base.commit);
        let all = [self.reference()?, base, self.baseline.default_tip];
        let mut commits = Vec::from_iter(all.into_iter().flatten());
        let mut seen = HashSet::new();
        commits.retain(|commit| seen.insert(*commit));
        Ok(commits)
    }

    /// Whether an unreadable file had the same problem, and the same bytes, in the earlier tree.
    /// Nobody can tell what an edit of such a file does, so any edit counts as a new shortfall.
    fn is_as_before(
        &self,
        problem: &Finding,
        earlier: &Source<'_>,
        unread_before: &[Finding],
    ) -> Result<bool> {
        let is_the_same = |old: &Finding| (old.rule, &old.path) == (problem.rule, &problem.path);
        let path = problem.path.as_deref().unwrap_or_default();
        Ok(unread_before.iter().any(is_the_same) && earlier.has_same_file(self.source, path)?)
    }
}

impl Author<'_> {
    fn finding(&self, shortfall: &Shortfall<'_>) -> Finding {
        let (subject, requirement) = (shortfall.subject, shortfall.requirement);
        let role = subject.kind.is_named().then(|| subject.label());
        let (does, fix, at, expected, found);
        match &shortfall.lack {
            Lack::Model(model, route) => {
                let mut name = model.as_str();
                if *route == Route::Settings && !model.is_recognised() && !model.is_unpinned() {
                    // A provider's own id for a model can hold the id of an account.
                    name = "a model that cannot be ranked";
                }
                expected = format!("at least {}", requirement.floors());
                found = name.to_owned();
                if model.is_unpinned() {
                    name = "whichever model its caller has";
                }
                (does, fix) = how_it_gets(name, *route);
                at = model.at;
            }
            Lack::Capability(capability, cause) => {
                expected = format!("no `{capability}`");
                found = capability.to_string();
                does = format!("{}, through {}", capability.in_words(), cause.value);
                fix = how_to_remove(*capability, subject);
                let has_a_place = cause.at != Default::default();
                at = if has_a_place {
                    cause.at
                } else {
                    subject.name.at.unquoted()
                };
            }
        }
        let who = role.as_ref().unwrap_or(&subject.path);
        let message = format!("{who} falls short of a requirement: it {does}");
        let (credit, audience) = (&self.credit, requirement.audience());
        let finding = Finding::new(Rule::RequirementUnmet, message)
            .at(&subject.path, at)
            .label(format!("{credit}, requires {expected} of {audience}"))
            .values(expected, found)
            .help(format!("{fix}; {}", self.how_to_lift));
        Finding { role, ..finding }
    }

    fn cannot_tell(&self, problem: &Finding) -> Finding {
        let message = format!(
            "this file falls short of the requirements, since it cannot be read: {}",
            problem.message
        );
        Finding {
            rule: Rule::RequirementUnmet,
            severity: Rule::RequirementUnmet.default_severity(),
            message,
            help: format!(
                "{}; only the organisation's own `ignore` can pass over it",
                problem.help
            ),
            ..problem.clone()
        }
    }
}

/// How a subject comes to run on `model`, in words, and the fix.
fn how_it_gets(model: &str, route: Route) -> (String, &'static str) {
    match route {
        Route::Own => (format!("runs on {model}"), "name such a model"),
        Route::Fallback => (format!("may fall back to {model}"), "remove the fallback"),
        Route::Handoff => (format!("hands work on to {model}"), "name such a model"),
        Route::Settings => (
            format!("is put on {model} by its project's settings"),
            "remove that setting",
        ),
    }
}

fn how_to_remove(capability: Capability, subject: &Subject) -> &'static str {
    let has_every_tool = subject.kind == Kind::Agent && subject.tools().allow.is_none();
    if has_every_tool && ![Capability::Hooks, Capability::Bypass].contains(&capability) {
        "list only the tools that it needs, or deny that one"
    } else {
        "take that away"
    }
}
