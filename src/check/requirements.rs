//! Holds a tree to `require`: that of its own signed policy, and that of its organisation.

use std::collections::HashSet;

use super::run::Check;
use crate::compare::shortfalls::{Lack, Route, Shortfall, are_inherited, shortfalls};
use crate::error::Result;
use crate::facts::{Capability, Kind};
use crate::report::{Finding, Report, Standing};
use crate::rules::Rule;
use crate::source::{ObjectId, Source};
use crate::tree::Tree;
use crate::trust::{Link, Organisation, Policy};

/// Whose requirements they are.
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
        // What cannot be read has a finding of its own, or a signature.
        self.unmet(&author, tree, &[])
    }

    /// `signed` is the repository's own policy, which can only add places to look in.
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
            // A change cannot take a subject out of sight as it weakens it.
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
        for finding in self.unmet(&author, &now, &unread)? {
            report.findings.push(Finding {
                is_the_organisations: true,
                ..finding
            });
        }
        Ok(())
    }

    /// `unread` are the files of `tree` that could hold anything.
    fn unmet(&self, author: &Author<'_>, tree: &Tree, unread: &[Finding]) -> Result<Vec<Finding>> {
        let now = tree.with_roles();
        let found = shortfalls(author.policy, &now);
        let mut findings: Vec<Finding> = found
            .iter()
            .map(|shortfall| author.finding(shortfall))
            .collect();
        findings.extend(unread.iter().map(|problem| author.cannot_tell(problem)));
        let is_new = |finding: &Finding| finding.standing == Standing::New;
        if findings.is_empty() {
            return Ok(findings);
        }
        for commit in self.references()? {
            let (source, mut unread_before) = (Source::commit(self.repo, commit)?, Vec::new());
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

    /// The reference tree, and the tips whose content counts as being in it.
    fn references(&self) -> Result<Vec<ObjectId>> {
        let base = self.baseline.base.as_ref().map(|base| base.commit);
        let all = [self.reference()?, base, self.baseline.default_tip];
        let mut seen = HashSet::new();
        Ok(all
            .into_iter()
            .flatten()
            .filter(|commit| seen.insert(*commit))
            .collect())
    }

    /// Nobody can tell what a change to such a file does.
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
    fn finding(
        &self,
        Shortfall {
            subject,
            requirement,
            lack,
        }: &Shortfall<'_>,
    ) -> Finding {
        let who = if subject.kind.is_named() {
            subject.label()
        } else {
            subject.path.clone()
        };
        let (does, at, expected, found, fix) = match lack {
            Lack::Model(model, route) => {
                let name = if model.is_unpinned() {
                    "whichever model its caller has"
                } else if *route == Route::Settings && !model.is_recognised() {
                    // A provider's own id can hold that of an account.
                    "a model that cannot be ranked"
                } else {
                    model.as_str()
                };
                let (does, fix) = match route {
                    Route::Own => (format!("runs on {name}"), "name such a model"),
                    Route::Fallback => (format!("may fall back to {name}"), "remove the fallback"),
                    Route::Handoff => (format!("hands work on to {name}"), "name such a model"),
                    Route::Settings => (
                        format!("is put on {name} by its project's settings"),
                        "remove that setting",
                    ),
                };
                let floors = format!("at least {}", requirement.floors());
                (
                    does,
                    model.at,
                    floors,
                    if model.is_unpinned() {
                        model.to_string()
                    } else {
                        name.to_owned()
                    },
                    fix.to_owned(),
                )
            }
            Lack::Capability(capability, cause) => {
                let has_no_list = subject.kind == Kind::Agent
                    && subject.tools().allow.is_none()
                    && ![Capability::Hooks, Capability::Bypass].contains(capability);
                let fix = if has_no_list {
                    "list only the tools that it needs, or deny that one"
                } else {
                    "take that away"
                };
                let does = format!("{}, through {}", capability.in_words(), cause.value);
                let at = if cause.at == Default::default() {
                    subject.name.at.unquoted()
                } else {
                    cause.at
                };
                (
                    does,
                    at,
                    format!("no `{capability}`"),
                    capability.to_string(),
                    fix.to_owned(),
                )
            }
        };
        let message = format!("{who} falls short of a requirement: it {does}");
        let finding = Finding::new(Rule::RequirementUnmet, message)
            .at(&subject.path, at)
            .label(format!(
                "{}, requires {expected} of {}",
                self.credit,
                requirement.audience()
            ))
            .values(expected, found)
            .help(format!("{fix}; {}", self.how_to_lift));
        if subject.kind.is_named() {
            finding.role(who)
        } else {
            finding
        }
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
