//! Whether the chain under check continues the base's, and so which roster is in force.

use super::Check;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::report::{Finding, Grading};
use crate::rules::Rule;
use crate::source::{ObjectId, Source, Tip};
use crate::text::shell_word;
use crate::trust::{Chain, ChainFiles, Link, Policy, PublicKey, ROSTERS_PATH, roster_path};

/// How many of the newest rosters are verified even where the base has the same bytes.
const ALWAYS_VERIFIED: u32 = 4;

pub(crate) struct ChainStatus {
    /// Its newest roster is the one in force: the anchor's, where trust is broken.
    /// `None`, with a finding, if not even the first roster verifies.
    pub chain: Option<Chain>,
    /// Not yet graded.
    pub problems: Vec<Finding>,
    /// The rosters that `--trust` names, and the chain lacks.
    pub missing_anchors: Vec<Digest>,
    /// For work in progress: the branch may be behind the base, or await a signature.
    pub may_be_unfinished: bool,
}

impl ChainStatus {
    pub fn is_behind(&self) -> bool {
        self.problems
            .iter()
            .any(|finding| finding.rule == Rule::RosterBehind)
    }

    /// By the policy in force.
    pub fn grading(&self) -> Grading<'_> {
        let policy = self
            .chain
            .as_ref()
            .map(|chain| &chain.newest().roster.policy);
        Grading {
            allows_unfinished_chain: self.may_be_unfinished,
            ..policy.map_or(Grading::PLAIN, Policy::grading)
        }
    }

    pub(super) fn ungraded(&self) -> Vec<Finding> {
        let missing = self
            .missing_anchors
            .iter()
            .map(|digest| missing_anchor(*digest));
        self.problems.iter().cloned().chain(missing).collect()
    }

    /// For a command that checks nothing but the chain.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.ungraded();
        self.grading().apply(&mut findings);
        findings
    }

    /// For where only a finished approval counts.
    pub fn without_pending(self) -> Self {
        Self {
            chain: self.chain.and_then(Chain::without_pending),
            ..self
        }
    }
}

/// The chain of a commit that is already trusted.
struct Anchor<'r> {
    source: Source<'r>,
    files: ChainFiles,
}

impl Check<'_> {
    /// `None` if there is no chain on either side.
    pub fn chain_status(&self) -> Result<Option<ChainStatus>> {
        let mut findings = Vec::new();
        let files = ChainFiles::list(self.source)?.report_to(&mut findings);
        let base = self
            .baseline
            .base
            .as_ref()
            .map(|base| Ok::<_, Error>((base, self.anchor(base.commit)?)))
            .transpose()?;
        let base = base.filter(|(_, anchor)| anchor.files.newest_serial().is_some());
        if files.newest_serial().is_none() && base.is_none() && self.trusted.is_empty() {
            return Ok(None);
        }
        let first = match &base {
            Some((_, anchor))
                if self.skips_old_rosters && !self.baseline.strict && self.trusted.is_empty() =>
            {
                let last_skippable = files
                    .newest_serial()
                    .unwrap_or(0)
                    .saturating_sub(ALWAYS_VERIFIED);
                (1..=last_skippable)
                    .find(|&serial| {
                        !files.repeats(&anchor.files, serial)
                            || !anchor.files.repeats(&files, serial)
                    })
                    .unwrap_or(last_skippable + 1)
            }
            _ => 1,
        };
        let mut chain = Chain::verify(self.source, &files, first)?.report_to(&mut findings);
        findings.extend(chain.as_ref().and_then(Chain::pending).map(pending));
        let mut missing_anchors = self.trusted.to_vec();
        missing_anchors.retain(|digest| !chain.as_ref().is_some_and(|chain| chain.holds(*digest)));
        // The base's newest roster may be one that a partial clone has not fetched.
        let next = files.newest_serial().unwrap_or(0) + 1;
        if let Some((base, anchor)) = &base
            && anchor.source.unfetched().contains(&roster_path(next))
            && !self.source.unfetched().contains(&roster_path(next))
        {
            findings.push(behind(base, next, &files));
        }
        if let Some((base, anchor)) = base
            && let Some(serial) = self.lacking(&anchor, &files, chain.as_ref())?
        {
            match self.broken_anchor(base, anchor, &files, chain.as_ref())? {
                Some((anchor, serial)) => {
                    findings.push(broken(base, serial));
                    chain = Chain::verified_part(&anchor.source)?;
                }
                None => findings.push(behind(base, serial, &files)),
            }
        }
        Ok(Some(ChainStatus {
            chain: chain.map(|chain| self.joined(chain)),
            problems: findings,
            missing_anchors,
            may_be_unfinished: !self.baseline.strict,
        }))
    }

    /// The base's rosters that have all their signatures.
    pub fn chain_of_base(&self) -> Result<Option<Chain>> {
        let Some(base) = &self.baseline.base else {
            return Ok(None);
        };
        let chain = Chain::verified_part(&self.source_at(base.commit)?)?;
        Ok(chain
            .and_then(Chain::without_pending)
            .map(|chain| self.joined(chain)))
    }

    fn joined(&self, mut chain: Chain) -> Chain {
        if let Some(organisation) = self.org {
            chain.join(organisation);
        }
        chain
    }

    fn anchor(&self, commit: ObjectId) -> Result<Anchor<'_>> {
        let source = self.source_at(commit)?;
        Ok(Anchor {
            files: ChainFiles::listed_in(&source)?,
            source,
        })
    }

    /// The serial of the anchor's newest roster, if the chain lacks it or one of its signatures.
    fn lacking(
        &self,
        anchor: &Anchor<'_>,
        files: &ChainFiles,
        chain: Option<&Chain>,
    ) -> Result<Option<u32>> {
        let Some(newest) = anchor
            .files
            .newest_serial()
            .filter(|&serial| !files.repeats(&anchor.files, serial))
        else {
            return Ok(None);
        };
        let holds = |serial: u32, digest: Digest, keys: &[PublicKey]| {
            let ours = chain.and_then(|chain| chain.link(serial));
            ours.is_some_and(|ours| {
                ours.digest == digest && keys.iter().all(|key| ours.keys.contains(key))
            })
        };
        let theirs = anchor.files.read(&anchor.source, newest)?;
        if theirs.is_ok_and(|theirs| {
            theirs.roster.serial == newest && holds(newest, theirs.digest, &theirs.keys)
        }) {
            return Ok(None);
        }
        // Files that never verified anchor nothing, so that removing them is a repair.
        Ok(
            match Chain::verified_part(&anchor.source)?
                .as_ref()
                .map(Chain::newest)
            {
                Some(link) => (!holds(link.roster.serial, link.digest, &link.keys))
                    .then_some(link.roster.serial),
                None => (anchor.files.digest_of(&anchor.source, 1)?
                    != files.digest_of(self.source, 1)?)
                .then_some(1),
            },
        )
    }

    /// For a chain that lacks the base's newest roster: the anchor that it once had and gave up, if
    /// any.
    fn broken_anchor<'r>(
        &'r self,
        base: &Tip,
        anchor: Anchor<'r>,
        files: &ChainFiles,
        chain: Option<&Chain>,
    ) -> Result<Option<(Anchor<'r>, u32)>> {
        let forks = self.forks()?;
        if forks.is_empty() && self.baseline.strict && self.repo.is_shallow() {
            return Err(Error::new(format!(
                "this shallow clone lacks the history that joins it to {}",
                base.name
            ))
            .with_help(format!(
                "run `git fetch --unshallow {}`",
                shell_word(&self.repo.main_remote())
            )));
        }
        // An unrelated history with a chain of its own is foreign. One with none, such as a site's
        // branch, is not.
        if forks.is_empty() && files.newest_serial().is_some() && !self.repo.is_shallow() {
            return Ok(self
                .lacking(&anchor, files, chain)?
                .map(|serial| (anchor, serial)));
        }
        for &fork in forks {
            let anchor = self.anchor(fork)?;
            if let Some(serial) = self.lacking(&anchor, files, chain)? {
                return Ok(Some((anchor, serial)));
            }
        }
        Ok(None)
    }
}

fn missing_anchor(digest: Digest) -> Finding {
    let message = format!("the chain lacks the trusted roster {}", digest.short());
    let help = "restore the chain from git; after a deliberate new chain, update `--trust` or AGENTGUARD_TRUST";
    Finding {
        expected: Some(digest.to_string()),
        ..Finding::new(Rule::TrustBroken, message)
            .in_file(&roster_path(1))
            .help(help)
    }
}

fn pending(link: &Link) -> Finding {
    let awaited = link.awaits.as_deref().unwrap_or_default();
    Finding::new(Rule::RosterPending, format!("roster {} still needs the signature of {awaited}", link.roster.serial))
        .in_file(&roster_path(link.roster.serial))
        .help("have them run `agentguard sign` on this branch (with `--allow-weaker` if it weakens anything or adds a signer), and commit the signature")
}

fn broken(base: &Tip, serial: u32) -> Finding {
    Finding::new(Rule::TrustBroken, format!("the chain lacks roster {serial} of {}, or one of its signatures", base.name))
        .in_file(&roster_path(serial))
        .help(format!("run `git checkout {} -- {ROSTERS_PATH}`; keys and floors change only by `agentguard sign`, with a key that is already trusted", base.commit.to_hex_with_len(12)))
}

fn behind(base: &Tip, serial: u32, files: &ChainFiles) -> Finding {
    let (message, then) = match files.newest_serial() {
        None => (
            format!("{} is guarded, and this history predates that", base.name),
            "a tag or a branch that will never be merged needs nothing",
        ),
        Some(_) => (
            format!("{} has roster {serial}, which this branch lacks", base.name),
            "if both sides signed, then run `agentguard sign --rebase`",
        ),
    };
    Finding::new(Rule::RosterBehind, message)
        .in_file(&roster_path(serial))
        .help(format!("merge {}; {then}", shell_word(&base.name)))
}
