//! The library's public face, for orchestrators written in Rust.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::check::{Anchors, not_guarded};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::facts::RoleId;
use crate::facts::model::Model;
use crate::report::{Finding, Report};
use crate::roles::{Layout, Table};
use crate::runtime::gate::Gate;
use crate::source::{Repo, read_named_file};

/// Answers whether a role may run on a model in one repository.
///
/// Each question reads the chain and the role table afresh, so a guard can be kept for the
/// life of a process and shared between threads. It never scans the queue.
///
/// ```
/// use agentguard::{Guard, Request, Rule};
/// # let scratch = agentguard::internal::example_repository()?;
/// # let repository = scratch.path();
///
/// // Here the signed roster holds the security engineer to claude-opus-4.7.
/// let guard = Guard::open(repository)?;
/// assert!(guard.check(&Request::new("Security Engineer", "claude-opus-4-7"))?.is_allowed());
///
/// let decision = guard.check(&Request::new("Security Engineer", "claude-haiku-4-5"))?;
/// assert!(!decision.is_allowed());
/// assert_eq!(decision.findings()[0].rule, Rule::ModelDowngrade);
/// # Ok::<(), agentguard::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Guard {
    root: PathBuf,
    trusted: Vec<Digest>,
}

/// An invocation that an orchestrator is about to make.
#[derive(Clone, Debug)]
pub struct Request {
    role: String,
    model: String,
    effort: Option<String>,
    sha: Option<String>,
    exact: bool,
}

/// A guard's answer.
#[derive(Clone, Debug)]
#[must_use = "a refusal is a decision, not an error"]
pub struct Decision(Vec<Finding>);

impl Guard {
    /// Opens the repository that holds `path`. Fails if there is none, or if it has no signed
    /// roster.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let guard = Self {
            root: Repo::around(path.as_ref())?.root()?.to_owned(),
            trusted: Vec::new(),
        };
        guard.ask(|_| Ok(Report::default())).map(|_| guard)
    }

    /// Also requires the chain to hold the roster with this digest, as `--trust` does.
    pub fn trusting(mut self, digest: &str) -> Result<Self> {
        self.trusted.push(
            digest
                .parse()
                .map_err(|reason| Error::new(format!("invalid roster digest: {reason}")))?,
        );
        Ok(self)
    }

    /// Checks a role and a model, as `agentguard gate --role … --model …` does.
    pub fn check(&self, request: &Request) -> Result<Decision> {
        let Request {
            role,
            model,
            effort,
            sha,
            exact,
        } = request;
        self.ask(|gate| gate.check_request(role, model, effort.as_deref(), sha.as_deref(), *exact))
    }

    /// Checks the text of a packet, as `agentguard gate -` does.
    ///
    /// ```
    /// # let scratch = agentguard::internal::example_repository()?;
    /// # let repository = scratch.path();
    /// let sha = agentguard::generate_agents_sha256(repository.join("AGENTS.md"))?;
    /// let packet =
    ///     format!("type: DELEGATE\nrole: security-engineer\nmodel_verification_sha: {sha}\n");
    /// assert!(agentguard::Guard::open(repository)?.check_packet(&packet)?.is_allowed());
    /// # Ok::<(), agentguard::Error>(())
    /// ```
    pub fn check_packet(&self, packet: impl AsRef<[u8]>) -> Result<Decision> {
        self.ask(|gate| gate.check_packet("<packet>", packet.as_ref(), false))
    }

    fn ask(&self, question: impl FnOnce(&Gate<'_>) -> Result<Report>) -> Result<Decision> {
        let repo = Repo::around(&self.root)?;
        let anchors = Anchors {
            trusted: self.trusted.clone(),
            ..Anchors::configured(&repo)?
        };
        let gate = Gate::open(&repo, &anchors)?.ok_or_else(not_guarded)?;
        Ok(Decision(question(&gate)?.findings))
    }
}

impl Request {
    /// Both may be in any spelling.
    pub fn new(role: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            role: role.into(),
            model: model.into(),
            effort: None,
            sha: None,
            exact: false,
        }
    }

    /// Also holds this reasoning effort to the role table's.
    pub fn effort(self, effort: impl Into<String>) -> Self {
        Self {
            effort: Some(effort.into()),
            ..self
        }
    }

    /// Also requires this to be the role table's current hash.
    pub fn sha(self, sha: impl Into<String>) -> Self {
        Self {
            sha: Some(sha.into()),
            ..self
        }
    }

    /// Also refuses a model that is stronger than the role table's.
    pub fn exact(self) -> Self {
        Self {
            exact: true,
            ..self
        }
    }
}

impl Decision {
    /// Whether the agent may be invoked. There may still be warnings.
    pub fn is_allowed(&self) -> bool {
        !self.0.iter().any(Finding::is_error)
    }

    /// Errors first, then warnings.
    pub fn findings(&self) -> &[Finding] {
        &self.0
    }
}

/// The roster hash of a file: SHA-256 in lower-case hex, with CRLF and CR read as LF.
///
/// ```
/// # let scratch = agentguard::internal::example_repository()?;
/// # let repository = scratch.path();
/// assert_eq!(agentguard::generate_agents_sha256(repository.join("AGENTS.md"))?.len(), 64);
/// assert!(agentguard::generate_agents_sha256(repository.join("missing.md")).is_err());
/// # Ok::<(), agentguard::Error>(())
/// ```
pub fn generate_agents_sha256(path: impl AsRef<Path>) -> Result<String> {
    Ok(Digest::of_text(&read_named_file(path.as_ref())?).to_string())
}

/// Whether each document in the text of a packet carries `sha`. A packet with no hash, or one that
/// is ambiguous or unreadable, does not.
///
/// ```
/// let sha = "ab".repeat(32);
/// let packet = format!("role: lead\nmodel_verification_sha: {sha}\n");
/// assert!(agentguard::verify_sha_matches(packet, &sha));
/// assert!(!agentguard::verify_sha_matches("role: lead\n", &sha));
/// ```
#[must_use]
pub fn verify_sha_matches(packet: impl AsRef<[u8]>, sha: &str) -> bool {
    let carries = |sha: Digest| {
        crate::roles::packet::read("", packet.as_ref())
            .is_ok_and(|all| all.iter().all(|packet| packet.digest() == Some(&sha)))
    };
    sha.parse().is_ok_and(carries)
}

/// Each role of the table in a Markdown file, in kebab case, with its model as written.
///
/// This reads the file alone and checks no signature; [`Guard`] does.
///
/// ```
/// # let scratch = agentguard::internal::example_repository()?;
/// # let repository = scratch.path();
/// let models = agentguard::load_agents_manifest(repository.join("AGENTS.md"))?;
/// assert_eq!(models["security-engineer"], "claude-opus-4.7");
/// # Ok::<(), agentguard::Error>(())
/// ```
pub fn load_agents_manifest(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    Ok(read_table(path.as_ref())?
        .roles
        .iter()
        .map(|(role, row)| (role.to_string(), row.models.primary.to_string()))
        .collect())
}

/// Whether the table in a Markdown file gives exactly this model to this role, in any spelling of
/// either.
///
/// This reads the file alone and checks no signature; [`Guard`] does.
///
/// ```
/// # let scratch = agentguard::internal::example_repository()?;
/// # let roster = scratch.path().join("AGENTS.md");
/// assert!(agentguard::validate_agent_in_roster("security_engineer", "Opus 4.7", &roster)?);
/// assert!(!agentguard::validate_agent_in_roster("security_engineer", "Opus 4.8", &roster)?);
/// # Ok::<(), agentguard::Error>(())
/// ```
pub fn validate_agent_in_roster(role: &str, model: &str, path: impl AsRef<Path>) -> Result<bool> {
    let table = read_table(path.as_ref())?;
    Ok(role.parse::<RoleId>().is_ok_and(|role| {
        role.find_in(&table.roles)
            .is_some_and(|(_, row)| row.models.primary.value == Model::new(model))
    }))
}

fn read_table(path: &Path) -> Result<Table> {
    let table = Table::read(
        &path.to_string_lossy(),
        &read_named_file(path)?,
        &Layout::default(),
    )
    .complete()?;
    table.ok_or_else(|| Error::io("read", path, "it has no role table"))
}
