//! What is particular to a git server: its options, and the forges that own its hooks folder.

use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::Repo;
use crate::text::{joined, shell_word};
use crate::trust::{ORG_KEY, ORG_TRUST_KEY, OrgChoice};
use crate::writer::Plan;

const EACH_COMMIT_KEY: &str = "agentguard.eachCommit";
const TRUST_KEY: &str = "agentguard.trust";

/// How the pre-receive hook checks. They are kept in git's configuration, which outlives the hook's
/// file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ServerOptions {
    pub each_commit: bool,
    pub trusted: Vec<Digest>,
    pub org: OrgChoice,
}

impl ServerOptions {
    pub fn configured(repo: &Repo) -> Result<Self> {
        let invalid = |key: &str, reason: &str| {
            Error::new(format!("invalid `git config {key}`: {reason}"))
                .with_help("on the server, correct it or remove it with `git config --unset-all`")
        };
        let values = repo.config_all(TRUST_KEY);
        let digests = values
            .iter()
            .flat_map(|list| list.split(','))
            .filter(|digest| !digest.trim().is_empty());
        Ok(Self {
            each_commit: repo
                .config_flag(EACH_COMMIT_KEY)
                .ok_or_else(|| invalid(EACH_COMMIT_KEY, "expected true or false"))?,
            trusted: digests
                .map(str::parse)
                .collect::<Result<_, _>>()
                .map_err(|reason| invalid(TRUST_KEY, reason))?,
            org: OrgChoice::configured(repo)?,
        })
    }

    /// The stricter of the two in every way.
    pub fn and(mut self, other: Self) -> Self {
        self.each_commit |= other.each_commit;
        self.org = other.org.or(self.org);
        for digest in other.trusted {
            if !self.trusted.contains(&digest) {
                self.trusted.push(digest);
            }
        }
        self
    }

    /// The options that a script gives to the check, as flags or in `AGENTGUARD_TRUST`.
    pub fn written_in(script: &str) -> Self {
        let mut options = Self::default();
        let code = script
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let mut words = code
            .flat_map(|line| line.split([' ', '\t', '=']))
            .filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            match word {
                "--each-commit" => options.each_commit = true,
                "--trust" | "AGENTGUARD_TRUST" => options
                    .trusted
                    .extend(words.next().and_then(digests_in).unwrap_or_default()),
                _ => {}
            }
        }
        options
    }

    /// Plans to store these, and keeps every other byte of the configuration.
    pub fn store(&self, repo: &Repo, plan: &mut Plan) -> Result<()> {
        let stored = Self::configured(repo)?;
        if stored == *self {
            return Ok(());
        }
        let digests = |all: &[Digest]| joined(all).replace(' ', "");
        let folder = self
            .org
            .folder
            .as_ref()
            .map(|folder| folder.display().to_string());
        let mut values = vec![
            (
                EACH_COMMIT_KEY,
                self.each_commit != stored.each_commit,
                self.each_commit.to_string(),
            ),
            (
                TRUST_KEY,
                self.trusted != stored.trusted,
                digests(&self.trusted),
            ),
            (
                ORG_KEY,
                self.org.folder != stored.org.folder,
                folder.unwrap_or_default(),
            ),
            (
                ORG_TRUST_KEY,
                self.org.trusted != stored.org.trusted,
                digests(&self.org.trusted),
            ),
        ];
        values.retain(|(_, has_changed, _)| *has_changed);
        let values = Vec::from_iter(values.into_iter().map(|(key, _, value)| (key, value)));
        plan.set_in_git_config(repo, &values)
    }

    /// As the flags of `hook pre-receive`, each after a space.
    pub fn flags(&self) -> String {
        let mut flags = String::from(if self.each_commit {
            " --each-commit"
        } else {
            ""
        });
        flags.extend(
            self.trusted
                .iter()
                .map(|digest| format!(" --trust {digest}")),
        );
        if let Some(folder) = &self.org.folder {
            flags += &format!(" --org {}", shell_word(&folder.to_string_lossy()));
        }
        flags.extend(
            self.org
                .trusted
                .iter()
                .map(|digest| format!(" --org-trust {digest}")),
        );
        flags
    }
}

fn digests_in(word: &str) -> Option<Vec<Digest>> {
    word.trim_end_matches(';')
        .trim_matches(['"', '\''])
        .split(',')
        .map(|digest| digest.parse().ok())
        .collect()
}

/// `pre-receive.d`, if the hook with this text hands each script in it the whole input, as Gitea's
/// and Forgejo's do. They write the hook afresh, and leave that folder alone.
pub(super) fn parts_folder(hook: &Path, text: &str) -> Option<PathBuf> {
    let has = |parts: &[&str]| {
        text.lines().any(|line| {
            !line.trim_start().starts_with('#') && parts.iter().any(|part| line.contains(part))
        })
    };
    // Where the first script uses up the input, ours would see no refs and pass.
    let keeps_input = has(&["$(cat", "`cat", "$(</dev/stdin)"]);
    (has(&[".d/*", ".d\"/*"]) && keeps_input).then(|| hook.with_extension("d"))
}

/// GitLab keeps each repository under a hashed path, and never runs its `hooks` folder.
pub(super) fn is_gitlab(repo: &Repo) -> bool {
    repo.config("gitlab.fullpath").is_some()
        || repo
            .common_dir()
            .iter()
            .any(|name| name == "@hashed" || name == "@cluster")
}

pub(super) fn gitlab_advice(options: &ServerOptions) -> String {
    format!(
        "\
GitLab never runs this repository's hooks/ folder, so nothing is guarded yet. Save this as an executable
custom_hooks/pre-receive.d/agentguard, with the binary's full path if Gitaly's PATH lacks it:

  #!/bin/sh
  exec agentguard hook pre-receive{}

Then, with the repository's other server hooks in custom_hooks/ too, run as git's user:

  tar -cf - custom_hooks | gitaly hooks set --storage STORAGE --repository RELATIVE_PATH --config GITALY_CONFIG",
        options.flags()
    )
}
