//! Starts a chain: the policy, a table of floors, the hash record and roster 1.

mod advice;
mod discover;
mod policy_text;

use std::collections::BTreeSet;

use jiff::Timestamp;

pub(crate) use discover::Questions;

use super::proposal::{Document, Edits, Proposal};
use super::{Allowed, has_error, now, refusal};
use crate::base::Baseline;
use crate::check::Check;
use crate::check::steps::packets::{PacketRules, Tasks};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::facts::{Kind, RoleId};
use crate::readers::{Found, Purpose};
use crate::report::{Finding, Report};
use crate::roles::HashRecord;
use crate::source::{Repo, Source, read_if_present};
use crate::text::joined;
use crate::tree::gaps::unguarded;
use crate::tree::{self, Tree, WorkingTable, queue};
use crate::trust::{
    APPROVALS_PATH, Account, ApprovalFiles, Chain, ChainFiles, Link, POLICY_PATH, Policy,
    PolicyFile, PublicKey, Roster, Signer,
};
use crate::writer::{Plan, refuse_link_out_of_repository};

const ATTRIBUTES_PATH: &str = ".agentguard/.gitattributes";
const ATTRIBUTES: &str = "# Signatures cover exact bytes, so git must not convert line ends.\nrosters/** -text\napprovals/** -text\n";

pub(crate) struct Init<'a> {
    pub repo: &'a Repo,
    pub signer: &'a Signer,
    pub signer_name: Option<&'a str>,
    /// The signer's own accounts, and the keys that may attest their replies.
    pub accounts: &'a [Account],
    pub witnesses: &'a [PublicKey],
    pub adopts_packets: bool,
    pub replaces_chain: bool,
    pub questions: &'a dyn Questions,
}

pub(crate) struct Started {
    pub plan: Plan,
    pub roster: Roster,
    pub digest: Digest,
    pub report: Report,
}

impl Init<'_> {
    /// Adds to `plan`. The roster is its last write, so until that is done `init` can be run again.
    pub fn plan(&self, mut plan: Plan) -> Result<Allowed<Started>> {
        let (repo, root) = (self.repo, self.repo.root()?);
        let (mut notes, mut problems) = (Vec::new(), Vec::new());
        refuse_link_out_of_repository(&root.join(POLICY_PATH))?;
        let old_chain = ChainFiles::listed_in(&Source::folder(root))?;
        if old_chain.newest_serial().is_some() && !self.replaces_chain {
            return Err(Error::new("this repository already has a signed roster")
                .with_help("use `agentguard install` for the hooks and `agentguard sign` for changes, or to start a retired guard again; after lost keys, `agentguard init --force`"));
        }
        let old_approvals = ApprovalFiles::listed_in(&Source::folder(root))?;
        for file in old_chain.all().chain(old_approvals.all()).rev() {
            plan.remove(root.join(&file.path));
        }
        repo.except_from_ignore_rules(POLICY_PATH, &mut plan)?;
        match read_if_present(&root.join(POLICY_PATH))? {
            Some(_) if !self.accounts.is_empty() || !self.witnesses.is_empty() => {
                return Err(Error::new(format!("`--account` and `--witness` are for a new policy, and {POLICY_PATH} is there already"))
                    .with_help("put them under its `signers` and `witnesses`, and leave the flags out"));
            }
            Some(kept) => self.keep_policy(kept, &mut plan, &mut notes)?,
            None => self.write_policy(&mut plan, &mut notes)?,
        }
        let source = repo.working_tree_after(&plan)?;
        if source.file(POLICY_PATH)?.report_to(&mut problems).is_none() {
            return Err(Error::new(format!(
                "git ignores {POLICY_PATH}, so no commit would carry the guard"
            ))
            .with_help("add `!.agentguard/` to .gitignore"));
        }
        let Some(policy) = PolicyFile::required(&source)?
            .report_to(&mut problems)
            .map(|file| file.policy)
        else {
            return Ok(Err(refusal(&source, problems)));
        };
        let has_own_floors = self.write_spec(&source, &policy, &mut plan)?;
        let source = repo.working_tree_after(&plan)?;
        let tree = Tree::read(&source, &policy, None)?.report_to(&mut problems);
        policy.grading().apply(&mut problems);
        let floors = if has_own_floors {
            tree.spec.as_ref()
        } else {
            tree.working_table()
        };
        if has_error(&problems) {
            let is_beyond_spec =
                |problem: &Finding| problem.is_error() && problem.path != policy.spec;
            if !has_own_floors
                && tree.working_table().is_none()
                && problems.iter().any(is_beyond_spec)
            {
                // Only for want of a roster to copy is there no table of floors.
                problems.retain(is_beyond_spec);
            }
            advice::reword(&mut problems, &tree, floors, &source);
            return Ok(Err(refusal(&source, problems)));
        }
        let unread_rows = advice::unread_rows(&source, &tree)?;
        let mut roster = tree.draft(None);
        (roster.reason, roster.signed_at) = ("Start the chain".to_owned(), now());
        if self.replaces_chain {
            refuse_to_lose_an_end(&Source::folder(root), &roster)?;
        }
        // An organisation's repository may hold nothing but what it asks of others.
        if !policy.governs_others() && !has_something_to_guard(&roster, &tree) {
            let unread_rows: String = unread_rows
                .iter()
                .map(|note| format!("{note}; or "))
                .collect();
            return Err(Error::new(
                "there is nothing to guard: no role table in AGENTS.md or SPEC.md, no file of an agent client, and no agent in a workflow",
            )
            .with_help(format!(
                "{unread_rows}add a `| Role | Model |` table to AGENTS.md, or name your tables, `registries` or `definitions` in {POLICY_PATH}; for an organisation, write its `require` there"
            )));
        }
        if let Some(working) = &tree.working {
            let record = super::rehash::plan_record(repo, working.hash, &mut plan)?;
            if self.adopts_packets {
                roster.legacy_packets = failing_packets(repo, &source, working, &roster, &record)?;
            }
        }
        if read_if_present(&root.join(ATTRIBUTES_PATH))?.is_none() {
            repo.write_tracked(ATTRIBUTES_PATH, ATTRIBUTES.into(), &mut plan)?;
        }
        let name = policy
            .signer_of(&self.signer.credential())
            .unwrap_or_default();
        let bytes = roster.to_bytes()?;
        let (digest, mut edits) = (Digest::of_bytes(&bytes), Edits::default());
        let documents = vec![Document {
            needs_a_marker: true,
            ..Document::roster(&roster, bytes, name)
        }];
        Proposal {
            documents,
            ..Proposal::new(1, &policy)
        }
        .write(self.signer, false, &mut edits)?;
        edits.add_to(repo, &mut plan)?;
        let mut report = self
            .verify_after(&plan)?
            .with_notes(notes)
            .with_notes(unread_rows);
        report.absorb(unguarded(repo, &source, &policy)?);
        report.notes.extend(self.signer.cautions(repo, &source));
        if !report.ok() {
            advice::reword(&mut report.findings, &tree, floors, &source);
            return Ok(Err(report));
        }
        Ok(Ok(Started {
            plan,
            roster,
            digest,
            report,
        }))
    }

    fn name(&self) -> String {
        let from_git = self
            .repo
            .config("user.name")
            .map(|name| RoleId::loosely(&name).to_string())
            .filter(|name| name.parse::<RoleId>().is_ok());
        self.signer_name
            .map(str::to_owned)
            .or(from_git)
            .unwrap_or_else(|| "maintainer".to_owned())
    }

    /// Adds what the policy leaves out, and the signer.
    fn keep_policy(&self, kept: Vec<u8>, plan: &mut Plan, notes: &mut Vec<String>) -> Result<()> {
        let mut added = Vec::new();
        if !policy_text::states(&kept, "version") {
            added.push("version: 1".to_owned());
        }
        // A policy that does not parse is reported, with its line, when it is read again.
        let draft =
            policy_text::with_lines(&kept, &added).and_then(|bytes| PolicyFile::read_draft(&bytes));
        let Ok(PolicyFile { policy, .. }) = draft else {
            return Ok(());
        };
        let has_signers = policy.keys().next().is_some();
        let is_signer = policy.signer_of(&self.signer.credential()).is_some();
        if has_signers && !is_signer {
            if !self.replaces_chain {
                return Err(Error::new(format!(
                    "this key belongs to none of the signers in {POLICY_PATH}"
                ))
                .with_help("sign with one of their keys, or add this one under `signers`"));
            }
            notes.push(format!(
                "{} is now the only signer, in place of {}",
                self.name(),
                joined(policy.signers.keys())
            ));
        }
        let mut edited = Ok(kept.clone());
        if policy.has_valid_globs() {
            let states = |key: &str| policy_text::states(&kept, key);
            let completed = discover::complete(
                &Source::working_tree(self.repo)?,
                &policy,
                states,
                self.questions,
                notes,
            )?;
            added.extend(policy_text::additions(&policy, &completed));
            if !policy.queues.settled.is_empty() && completed.queues != policy.queues {
                edited = policy_text::with_live_queues(&kept, &completed.queues.live);
                if edited.as_ref().is_ok_and(|edited| *edited != kept) {
                    notes.push(format!(
                        "`queues` had no `live`, so `init` adds {}",
                        joined(&completed.queues.live)
                    ));
                }
            }
        }
        notes.extend(
            added
                .iter()
                .map(|line| format!("the policy left this out, so `init` adds it: {line}")),
        );
        let edited = edited
            .and_then(|bytes| policy_text::with_lines(&bytes, &added))
            .and_then(|bytes| {
                if is_signer {
                    Ok(bytes)
                } else {
                    policy_text::with_sole_signer(
                        &bytes,
                        &self.name(),
                        &self.signer.public,
                        has_signers,
                    )
                }
            });
        if let Ok(edited) = edited {
            plan.edit(self.repo.root()?.join(POLICY_PATH), kept, edited);
        }
        Ok(())
    }

    fn write_policy(&self, plan: &mut Plan, notes: &mut Vec<String>) -> Result<()> {
        let source = Source::working_tree(self.repo)?;
        let mut policy = discover::complete(
            &source,
            &Policy::default(),
            |_| false,
            self.questions,
            notes,
        )?;
        if policy.working_table.is_some() {
            policy.spec.get_or_insert_with(|| "SPEC.md".to_owned());
        }
        policy.witnesses = self.witnesses.to_vec();
        plan.write(
            self.repo.root()?.join(POLICY_PATH),
            policy_text::policy(&policy, &self.name(), &self.signer.public, self.accounts),
        );
        Ok(())
    }

    /// Where the policy names a SPEC that has no table yet, the role table's becomes the floors.
    /// Says whether it had a table of its own.
    #[expect(
        clippy::disallowed_methods,
        reason = "both tables are read again, with their problems, once this is planned"
    )]
    fn write_spec(&self, source: &Source<'_>, policy: &Policy, plan: &mut Plan) -> Result<bool> {
        let Some(path) = &policy.spec else {
            return Ok(false);
        };
        let roster = WorkingTable::read(source, policy)?
            .despite_problems()
            .and_then(|roster| roster.table);
        let existing = source.load(path)?.despite_problems();
        let has_table = tree::read_table(source, Some(path), &policy.tables.spec)?
            .despite_problems()
            .is_some();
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
        Ok(has_table)
    }

    fn verify_after(&self, plan: &Plan) -> Result<Report> {
        let source = self.repo.working_tree_after(plan)?;
        // A forced chain breaks with the base by design.
        let baseline = if self.replaces_chain {
            Baseline::default()
        } else {
            Baseline::lenient(self.repo)?
        };
        let report = Check::new(self.repo, &source, &baseline, &self.repo.next_parents()?).run()?;
        report.ok_or_else(|| {
            Error::new("git ignores the signed rosters")
                .with_help("add `!.agentguard/**` to .gitignore")
        })
    }
}

/// A first roster has no ends, so it would make permanent what the old chain allows only for a time.
fn refuse_to_lose_an_end(with_old_chain: &Source<'_>, roster: &Roster) -> Result<()> {
    let Some(old) = Chain::verified_part(with_old_chain)? else {
        return Ok(());
    };
    let [unapproved, mut temporary] = [Timestamp::MIN, Timestamp::MAX]
        .map(|time| roster.all_changes_since(&old.approved_at(time, None).roster));
    let unapproved = BTreeSet::from_iter(unapproved.iter().map(|change| change.id().digest));
    temporary.retain(|change| change.is_breach() && !unapproved.contains(&change.id().digest));
    if temporary.is_empty() {
        return Ok(());
    }
    let said = joined(
        temporary
            .iter()
            .map(|change| format!("{}: {}", change.owner(), change.words())),
    );
    Err(Error::new(format!("a new chain would make permanent what is approved only for a time ({said})"))
        .with_help(format!("undo that, start the chain, and approve it again with `--until`; or, to keep it for good, remove {APPROVALS_PATH} first")))
}

/// A client's own file counts even while it grants nothing. One that other programs share does not,
/// nor an `AGENTS.md`, whose table may only be mistyped.
fn has_something_to_guard(roster: &Roster, tree: &Tree) -> bool {
    let is_a_clients_own = |found: &Found| {
        let is_shared = matches!(
            found.claim.purpose,
            Purpose::Definition | Purpose::Workflow | Purpose::OtherSettings
        );
        !is_shared && !found.claim.is_loose
    };
    roster
        .subjects
        .all
        .iter()
        .any(|subject| subject.kind != Kind::Unreadable)
        || tree.agent_files.iter().any(is_a_clients_own)
}

/// Packets that pass need no exception.
#[expect(
    clippy::disallowed_methods,
    reason = "what cannot be read is not adopted, so the final check refuses it"
)]
fn failing_packets(
    repo: &Repo,
    source: &Source<'_>,
    working: &WorkingTable,
    roster: &Roster,
    record: &HashRecord,
) -> Result<BTreeSet<Digest>> {
    let link = [std::sync::Arc::new(Link::on_trial(roster.clone()))];
    let packet_rules = PacketRules::new(working, record, &link[0], &link);
    let queued = queue::find(repo, source, &roster.policy, &[])?.despite_problems();
    let files = queue::read(source, &queued, true)?.despite_problems();
    let tasks = Tasks::from_delegates(files.iter());
    Ok(files
        .iter()
        .filter(|file| has_error(&packet_rules.check(file, &tasks)))
        .filter_map(|file| file.digest)
        .collect())
}
