//! Starts a chain: the policy, a table of floors, the hash record and roster 1.

use std::collections::BTreeSet;

use super::sign::Proposal;
use super::{Allowed, has_error, now, policy_text, refusal};
use crate::check::{Check, Stance};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::facts::gaps::unguarded;
use crate::facts::survey::survey;
use crate::facts::{self, Facts, Roster, queue};
use crate::files::Plan;
use crate::report::{Family, Report, Rule};
use crate::roster::{HashRecord, RECORD_PATH, RoleId};
use crate::rules::packets::{Standard, Tasks};
use crate::source::{Repo, Source, read_if_present};
use crate::text::joined;
use crate::trust::{ChainFiles, Link, POLICY_PATH, Policy, PolicyFile, SignedRoster, Signer};

const ATTRIBUTES_PATH: &str = ".agentguard/.gitattributes";
const ATTRIBUTES: &str = "# Signatures cover exact bytes, so git must not convert line ends.\nrosters/** -text\n";

pub(crate) struct Init<'a> {
    pub repo: &'a Repo,
    pub signer: &'a Signer,
    pub signer_name: Option<&'a str>,
    pub adopts_packets: bool,
    pub replaces_chain: bool,
}

pub(crate) struct Started {
    pub plan: Plan,
    pub roster: SignedRoster,
    pub digest: Digest,
    pub report: Report,
}

impl Init<'_> {
    /// `accepts` is asked about each folder of agents that no harness reads where it is.
    pub fn plan(&self, accepts: impl FnMut(&str) -> Result<bool>) -> Result<Allowed<Started>> {
        let (repo, root) = (self.repo, self.repo.root()?);
        let (mut plan, mut notes, mut problems) = (Plan::default(), Vec::new(), Vec::new());
        let old_chain = ChainFiles::list(&Source::folder(root), &mut Vec::new())?;
        if old_chain.newest_serial().is_some() && !self.replaces_chain {
            return Err(Error::new("this repository already has a signed roster")
                .with_help("use `agentguard install` for the hooks and `agentguard sign` for changes; after lost keys, `agentguard init --force`"));
        }
        old_chain.all().rev().for_each(|file| plan.remove(root.join(&file.path)));
        match read_if_present(&root.join(POLICY_PATH))? {
            Some(kept) => self.keep_policy(kept, &mut plan, &mut notes)?,
            None => self.write_policy(accepts, &mut plan, &mut notes)?,
        }
        let source = repo.working_tree_after(&plan)?;
        if source.file(POLICY_PATH, &mut Vec::new())?.is_none() {
            return Err(Error::new(format!("git ignores {POLICY_PATH}, so no commit would carry the guard"))
                .with_help("add `!.agentguard/` to .gitignore"));
        }
        let Some(policy) = facts::read_policy(&source, &mut problems)?.map(|file| file.policy) else {
            return Ok(Err(refusal(&source, problems)));
        };
        self.write_spec(&source, &policy, &mut plan)?;
        let source = repo.working_tree_after(&plan)?;
        let facts = Facts::read(&source, &policy, &mut problems)?;
        policy.apply_levels(&mut problems);
        if has_error(&problems) {
            return Ok(Err(refusal(&source, problems)));
        }
        let mut roster = facts.draft(&policy);
        (roster.reason, roster.signed_at) = ("Start the chain".to_owned(), now());
        if roster.roles.is_empty() && roster.agents.definitions.is_empty() && roster.pins.is_empty() {
            return Err(Error::new(
                "there is nothing to guard: no role table in AGENTS.md or SPEC.md, and no agent definitions",
            )
            .with_help(format!(
                "add a `| Role | Model |` table to AGENTS.md, or name your tables or `definitions` in {POLICY_PATH}"
            )));
        }
        if let Some(working) = &facts.roster {
            let record = super::rehash::plan_record(repo, working.hash, &mut plan)?;
            if self.adopts_packets {
                roster.legacy_packets = failing_packets(repo, &source, working, &roster, &record)?;
            }
        }
        if read_if_present(&root.join(ATTRIBUTES_PATH))?.is_none() {
            plan.write(root.join(ATTRIBUTES_PATH), ATTRIBUTES);
        }
        let name = policy.owner_of(&self.signer.public).unwrap_or_default().to_owned();
        let digest =
            Proposal::first(roster.clone(), name).write(repo, &self.signer.public, Some(self.signer), &mut plan)?;
        notes.extend(unguarded(repo, &source, &policy)?.into_iter().chain(self.signer.exposure(repo, &source)));
        let report = self.verify_after(&plan)?.with_notes(notes);
        Ok(if report.ok() { Ok(Started { plan, roster, digest, report }) } else { Err(report) })
    }

    fn name(&self) -> String {
        let from_git = self
            .repo
            .config("user.name")
            .map(|name| RoleId::loosely(&name).to_string())
            .filter(|name| name.parse::<RoleId>().is_ok());
        self.signer_name.map(str::to_owned).or(from_git).unwrap_or_else(|| "maintainer".to_owned())
    }

    fn keep_policy(&self, kept: Vec<u8>, plan: &mut Plan, notes: &mut Vec<String>) -> Result<()> {
        // A policy that does not parse is reported, with its line, when it is read again.
        let Ok(PolicyFile { policy, .. }) = PolicyFile::read_draft(&kept) else { return Ok(()) };
        let has_signers = policy.keys().next().is_some();
        if policy.owner_of(&self.signer.public).is_some() {
            return Ok(());
        }
        if has_signers && !self.replaces_chain {
            return Err(Error::new(format!("this key belongs to none of the signers in {POLICY_PATH}"))
                .with_help("sign with one of their keys, or add this one under `signers`"));
        }
        if has_signers {
            notes.push(format!(
                "{} is now the only signer, in place of {}",
                self.name(),
                joined(policy.signers.keys())
            ));
        }
        if let Ok(edited) = policy_text::with_sole_signer(&kept, &self.name(), &self.signer.public, has_signers) {
            plan.edit(self.repo.root()?.join(POLICY_PATH), kept, edited);
        }
        Ok(())
    }

    fn write_policy(
        &self,
        mut accepts: impl FnMut(&str) -> Result<bool>,
        plan: &mut Plan,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let found = survey(&Source::working_tree(self.repo)?)?;
        let mut policy = found.policy;
        if policy.roster.is_some() {
            policy.spec.get_or_insert_with(|| "SPEC.md".to_owned());
        }
        for (path, layout) in [(&policy.spec, &policy.tables.spec), (&policy.roster, &policy.tables.roster)] {
            let picked = path.as_ref().zip(layout.role.as_ref());
            notes.extend(picked.map(|(path, column)| {
                format!("{path}: the `{column}` column names the roles; the policy records that under `tables`")
            }));
        }
        for glob in found.other_layouts {
            if accepts(&glob)? {
                notes.push(format!("the agents in {glob} are guarded too, by `definitions` in the policy"));
                policy.definitions.insert(glob);
            }
        }
        plan.write(
            self.repo.root()?.join(POLICY_PATH),
            policy_text::policy(&policy, &self.name(), &self.signer.public),
        );
        Ok(())
    }

    /// Where the policy names a SPEC that has no table yet, the roster's becomes the floors.
    fn write_spec(&self, source: &Source<'_>, policy: &Policy, plan: &mut Plan) -> Result<()> {
        let Some(path) = &policy.spec else { return Ok(()) };
        let roster = Roster::read(source, policy, &mut Vec::new())?.and_then(|roster| roster.table);
        let existing = source.load(path, &mut Vec::new())?;
        let has_table = facts::read_table(source, Some(path), &policy.tables.spec, &mut Vec::new())?.is_some();
        if let Some(roster) = roster.filter(|_| !has_table) {
            let location = existing
                .as_ref()
                .and_then(|(file, _)| file.location())
                .map_or(self.repo.root()?.join(path), ToOwned::to_owned);
            // An ignored file is hidden from the source, but is still someone's.
            let bytes = read_if_present(&location)?;
            let written = policy_text::spec(bytes.as_deref(), &roster);
            plan.edit_or_create(location, bytes, written);
        }
        Ok(())
    }

    fn verify_after(&self, plan: &Plan) -> Result<Report> {
        let source = self.repo.working_tree_after(plan)?;
        // A forced chain breaks with the base by design.
        let stance =
            if self.replaces_chain { Stance { base: None, strict: false } } else { Stance::lenient(self.repo)? };
        let report = Check::new(self.repo, &source, &stance, &self.repo.next_parents()?).run()?;
        let mut report = report.ok_or_else(|| {
            Error::new("git ignores the signed rosters").with_help("add `!.agentguard/**` to .gitignore")
        })?;
        for finding in report.findings.iter_mut().filter(|finding| finding.is_error()) {
            match finding.rule {
                Rule::HashMissing => finding.help = format!("git ignores it: add `!{RECORD_PATH}` to .gitignore"),
                rule if rule.family() == Family::Packets => {
                    finding.help = "add `--adopt` to sign the packets that already exist as legacy".to_owned()
                }
                _ => {}
            }
        }
        Ok(report)
    }
}

/// Packets that pass need no exception.
fn failing_packets(
    repo: &Repo,
    source: &Source<'_>,
    working: &Roster,
    roster: &SignedRoster,
    record: &HashRecord,
) -> Result<BTreeSet<Digest>> {
    let link = [Link::unsigned(roster.clone())];
    let standard = Standard::new(working, record, &link[0], &link);
    let queued = queue::find(repo, source, &roster.policy, &[], &mut Vec::new())?;
    let files = queue::read(source, &queued, true, &mut Vec::new())?;
    let tasks = Tasks::of(files.iter());
    Ok(files.iter().filter(|file| has_error(&standard.check(file, &tasks))).filter_map(|file| file.digest).collect())
}
