//! The question that an orchestrator asks before it invokes an agent. It never scans the queue.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::floors::{self, Floors};
use super::nearby::subjects_near;
use super::requirements::Requirements;
use crate::base::Baseline;
use crate::check::steps::usage::{Allowance, Usage};
use crate::check::{Anchors, Check, steps};
use crate::clients::READERS;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::model::{Assignment, Effort, Model};
use crate::facts::{Kind, RoleId, Subject, SubjectId, Subjects};
use crate::readers::{Claim, Found, read_one};
use crate::report::{Finding, Grading, Report};
use crate::roles::HashRecord;
use crate::rules::Rule;
use crate::source::{Repo, Source};
use crate::text::Located;
use crate::tree::{self, WorkingTable};
use crate::trust::{Chain, Coverage, Link, Organisation};

pub(crate) struct Gate<'r> {
    repo: &'r Repo,
    org: Option<Organisation>,
    pub source: Source<'r>,
    /// Nothing that awaits signatures is in it.
    chain: Option<Chain>,
    /// The names of the subjects that the base has gained since this tree left it.
    only_in_the_base: BTreeSet<String>,
    /// What is wrong with the chain.
    pub trust: Vec<Finding>,
}

/// The role table and its record, and what is wrong with them.
pub(crate) struct Working {
    pub(super) file: Option<WorkingTable>,
    pub(super) record: HashRecord,
    pub findings: Vec<Finding>,
}

impl<'r> Gate<'r> {
    /// `None` if the repository is not guarded.
    pub fn open(repo: &'r Repo, anchors: &Anchors) -> Result<Option<Self>> {
        Self::open_with(repo, anchors, true)
    }

    /// The same, for a caller that asks for `eras`.
    pub fn open_with_its_past(repo: &'r Repo, anchors: &Anchors) -> Result<Option<Self>> {
        Self::open_with(repo, anchors, false)
    }

    fn open_with(repo: &'r Repo, anchors: &Anchors, may_use_a_cache: bool) -> Result<Option<Self>> {
        let (source, baseline) = (Source::checkout(repo)?, Baseline::lenient(repo)?);
        let tips = repo.next_parents()?;
        let check = Check {
            may_use_a_cache,
            ..Check::new(repo, &source, &baseline, &tips).under(anchors)
        };
        let found = check.chain_in_force()?;
        Ok(found.map(|(status, only_in_the_base)| Self {
            repo,
            org: anchors.org.clone(),
            source,
            trust: status.findings(),
            chain: status.chain,
            only_in_the_base,
        }))
    }

    /// `None` also once the guard is retired.
    pub fn signed(&self) -> Option<&Link> {
        self.chain
            .as_ref()
            .filter(|chain| !chain.is_retired())
            .map(Chain::newest)
    }

    pub fn is_retired(&self) -> bool {
        self.chain.as_ref().is_some_and(Chain::is_retired)
    }

    pub fn eras(&self) -> Vec<Arc<Link>> {
        self.chain.as_ref().map(Chain::eras).unwrap_or_default()
    }

    /// What forbids `role` to run on any model: a conflict of approvals, a file that still uses one that
    /// has ended, or a file that has more power than was approved.
    pub fn objections(
        &self,
        role: &RoleId,
        agents: &[&Subject],
        signed: &Link,
    ) -> Result<Vec<Finding>> {
        let Some(chain) = &self.chain else {
            return Ok(Vec::new());
        };
        let is_called = |id: &SubjectId| {
            let subject = id.with_no_facts();
            id.kind.is_named()
                && (RoleId::loosely(&subject.label()) == *role || subject.role().answers_to(role))
        };
        let mut findings = chain.conflicts(is_called);
        let temporary = chain
            .state()
            .temporary
            .iter()
            .map(|until| &until.slot.subject);
        for id in BTreeSet::from_iter(temporary.filter(|id| is_called(id))) {
            let now = Subjects::from(Vec::from_iter(self.current(&id.with_no_facts(), signed)?));
            let judge = |state: &Link| {
                let approved = Vec::from_iter(state.roster.subjects.find(id).cloned());
                Ok(steps::definitions::check(
                    &now,
                    &state.with_subjects(approved.into()),
                ))
            };
            let mut found = judge(signed)?;
            chain.note_ends(&mut found, Some(&now), judge)?;
            findings.extend(
                found
                    .into_iter()
                    .filter(|finding| finding.rule == Rule::ApprovalExpired),
            );
        }
        // An older roster holds too little of an agent's power to say what is new.
        if findings.is_empty() && signed.roster.coverage == Coverage::NEWEST {
            for approved in agents {
                findings.extend(self.widenings(approved, signed)?);
            }
        }
        Ok(findings)
    }

    fn widenings(&self, approved: &Subject, signed: &Link) -> Result<Vec<Finding>> {
        let found_in = |now: &Subjects, signed: &Link| {
            let mut findings = steps::definitions::check(now, signed);
            signed.roster.policy.grading().apply(&mut findings);
            findings.retain(|finding| {
                finding.rule == Rule::PrivilegeWidened
                    && finding.is_error()
                    && finding.role == Some(approved.label())
                    && finding.path.as_ref() == Some(&approved.path)
            });
            findings
        };
        let Some(now) = self
            .current(approved, signed)?
            .filter(|now| now.facts != approved.facts)
        else {
            return Ok(Vec::new());
        };
        if found_in(
            &vec![now].into(),
            &signed.with_subjects(vec![approved.clone()].into()),
        )
        .is_empty()
        {
            return Ok(Vec::new());
        }
        // The file alone may lack limits that the agent has from its project.
        Ok(found_in(
            &subjects_near(&self.source, &signed.roster.policy, &approved.path)?,
            signed,
        ))
    }

    /// Makes `approval-expired` of each error that `judge` would not give if no approval had ended.
    pub fn name_ends(
        &self,
        findings: &mut Vec<Finding>,
        judge: impl Fn(&Link) -> Result<Vec<Finding>>,
    ) -> Result<()> {
        if let Some(chain) = self
            .chain
            .as_ref()
            .filter(|_| findings.iter().any(Finding::is_error))
        {
            chain.note_ends(findings, None, judge)?;
            findings.retain(|finding| finding.rule != Rule::ApprovalExpiring);
        }
        Ok(())
    }

    pub fn working(&self, signed: &Link) -> Result<Working> {
        let mut findings = Vec::new();
        let file =
            WorkingTable::read(&self.source, &signed.roster.policy)?.report_to(&mut findings);
        let mut record = None;
        if let Some(file) = &file {
            record = tree::read_record(&self.source)?.report_to(&mut findings);
            findings.extend(
                file.table
                    .iter()
                    .flat_map(|table| steps::tables::working(table, signed)),
            );
            findings.extend(steps::tables::record(file, record.as_ref()));
        }
        signed.roster.policy.grading().apply(&mut findings);
        // Warnings about other roles are for commits, not for each invocation.
        findings.retain(|finding| {
            finding.is_error() && !is_only_absent(finding, &self.only_in_the_base)
        });
        Ok(Working {
            file,
            record: record.unwrap_or_default(),
            findings,
        })
    }

    pub fn check_request(
        &self,
        role: &str,
        model: &str,
        effort: Option<&str>,
        hash: Option<&str>,
        exact: bool,
    ) -> Result<Report> {
        let role = role.parse::<RoleId>().map_err(|reason| {
            Finding::new(Rule::RoleUnauthorized, reason)
                .help("type the name again in plain letters")
        });
        self.report(exact, |signed, working| {
            let role = match &role {
                Ok(role) => Located::nowhere(role.clone()),
                Err(finding) => return Ok(vec![finding.clone()]),
            };
            let (model, effort) = (
                Located::nowhere(Model::new(model)),
                effort.map(|effort| Located::nowhere(Effort::new(effort))),
            );
            let mut findings = self.check_usage(
                &Usage {
                    path: None,
                    role: &role,
                    model: Some(&model),
                    effort: effort.as_ref(),
                    is_at_run_time: true,
                },
                signed,
                working,
            )?;
            if let Some(hash) = hash {
                findings.extend(working.check_given_hash(hash, signed));
            }
            Ok(findings)
        })
    }

    pub(super) fn check_usage(
        &self,
        usage: &Usage<'_>,
        signed: &Link,
        working: &Working,
    ) -> Result<Vec<Finding>> {
        let mut findings = self.check_floors(usage, signed, working)?;
        let required = Requirements {
            repo: self.repo,
            signed: Some(signed),
            org: self.org.as_ref(),
        };
        if !required.are_any() {
            return Ok(findings);
        }
        let role = usage.role.find_in(&signed.floors).map(|(role, _)| role);
        let mut rows = signed.roster.subjects.of_kind(Kind::Role);
        let mut subjects = Vec::from_iter(rows.find(|row| Some(&row.role()) == role).cloned());
        for approved in Floors::for_name(signed, usage.role, None).agents {
            subjects.push(
                self.current(approved, signed)?
                    .unwrap_or_else(|| approved.clone()),
            );
        }
        for subject in subjects {
            findings.extend(required.check(subject, usage.model.map(|model| &model.value))?);
        }
        Ok(findings)
    }

    /// A role in the table answers to the table; any other, to the definitions of its name.
    fn check_floors(
        &self,
        usage: &Usage<'_>,
        signed: &Link,
        working: &Working,
    ) -> Result<Vec<Finding>> {
        let Floors { table, agents, .. } = Floors::for_name(signed, usage.role, None);
        let objections = self.objections(usage.role, &agents, signed)?;
        if !objections.is_empty() {
            return Ok(objections);
        }
        if table.is_some() {
            let sound = working
                .file
                .as_ref()
                .filter(|_| working.is_sound())
                .and_then(|file| file.table.as_ref());
            return Ok(usage.check_in(sound.map(|table| &table.roles), signed));
        }
        if agents.is_empty() {
            let names: Vec<RoleId> = signed.roster.subjects.agents().map(Subject::role).collect();
            return Ok(vec![usage.unknown_role(signed.floors.keys().chain(&names))]);
        }
        let mut assignments = Vec::new();
        for approved in agents {
            let now = self.current(approved, signed)?;
            assignments.push((
                now.as_ref().unwrap_or(approved).runs_on(),
                approved.runs_on(),
            ));
        }
        let allowances = assignments
            .iter()
            .map(|(working, floor)| Allowance { working, floor });
        Ok(floors::check_against(usage, allowances.collect(), signed))
    }

    /// What the file of a signed agent says now.
    pub fn current(&self, approved: &Subject, signed: &Link) -> Result<Option<Subject>> {
        let Some(reader) = READERS.iter().find(|reader| approved.is_of(&reader.client)) else {
            return Ok(None);
        };
        let Some((file, bytes)) = self.source.load(&approved.path)?.complete()? else {
            return Ok(None);
        };
        let claim = reader
            .claim(&approved.path)
            .unwrap_or_else(|| Claim::definition(reader, approved.scope.clone(), &approved.name));
        let subjects = read_one(
            &Found { file, claim },
            &bytes,
            signed.roster.policy.read_options(),
        )
        .complete()?;
        Ok(subjects
            .agents()
            .find(|agent| agent.name == approved.name)
            .cloned())
    }

    /// The chain and the role table come first, so that an edited table never authorises
    /// itself.
    pub(super) fn report(
        &self,
        exact: bool,
        question: impl Fn(&Link, &Working) -> Result<Vec<Finding>>,
    ) -> Result<Report> {
        let mut report = Report::with_findings(self.trust.clone());
        if let Some(signed) = self.signed() {
            let judge = |signed: &Link| {
                let working = self.working(signed)?;
                let mut findings = question(signed, &working)?;
                Grading {
                    is_exact: exact,
                    ..signed.roster.policy.grading()
                }
                .apply(&mut findings);
                Ok([findings, working.findings].concat())
            };
            let mut findings = judge(signed)?;
            self.name_ends(&mut findings, judge)?;
            report.findings.extend(findings);
            report.checked.roles = signed.floors.len();
        }
        report.sort();
        self.source.quote_lines(&mut report.findings);
        Ok(report)
    }
}

/// A role or an agent that was added since gives this tree no power by being absent.
pub(super) fn is_only_absent(finding: &Finding, only_in_the_base: &BTreeSet<String>) -> bool {
    finding.rule == Rule::RoleMissing
        && finding
            .role
            .as_ref()
            .is_some_and(|role| only_in_the_base.contains(role))
}

impl Working {
    /// Whether its table meets the floors, recorded or not.
    pub fn is_sound(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| matches!(finding.rule, Rule::HashStale | Rule::HashMissing))
    }

    pub fn hash(&self) -> Option<Digest> {
        self.file.as_ref().map(|file| file.hash)
    }

    pub fn assignment_of(&self, role: &RoleId) -> Option<&Assignment> {
        Some(role.find_in(&self.file.as_ref()?.table.as_ref()?.roles)?.1)
    }
}
