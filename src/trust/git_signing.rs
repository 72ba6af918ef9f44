//! The key and the program with which git itself would sign.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::key::PublicKey;
use crate::error::{Context, Error, Result};
use crate::source::{Repo, read_if_present};
use crate::text::Text;
use crate::writer::{Plan, expand_home};

/// Where `init` keeps the key that it was given.
pub(super) const REMEMBERED_KEY: &str = "agentguard.key";
const KEY: &str = "user.signingkey";
const PROGRAM: &str = "gpg.ssh.program";
const KEY_COMMAND: &str = "gpg.ssh.defaultKeyCommand";

pub(super) enum NamedKey {
    /// The line of a public key, whose private half is in an agent.
    Literal(String),
    File(PathBuf),
}

impl NamedKey {
    pub fn of_argument(key: &str) -> Self {
        Self::literal(key).unwrap_or_else(|| Self::File(expand_home(key)))
    }

    fn literal(key: &str) -> Option<Self> {
        let line = key
            .strip_prefix("key::")
            .or(Some(key).filter(|key| key.contains(" AAAA")))?;
        Some(Self::Literal(line.to_owned()))
    }

    /// `None` also where the configured key is one of GnuPG's.
    fn configured(repo: &Repo) -> Option<Self> {
        let key = repo.config(KEY).filter(|key| !key.is_empty())?;
        if let Some(literal) = Self::literal(&key) {
            return Some(literal);
        }
        let is_for_ssh =
            repo.config("gpg.format").as_deref() == Some("ssh") || key.contains(['/', '\\']);
        // Git signs from the top of the working tree.
        let top = repo.root().unwrap_or(Path::new(""));
        let path = top.join(repo.config_path(KEY)?);
        is_for_ssh.then_some(Self::File(path))
    }

    pub fn of_git(repo: &Repo) -> Result<Self> {
        if let Some(key) = Self::configured(repo) {
            return Ok(key);
        }
        let command = repo.own_config(KEY_COMMAND).ok_or_else(|| {
            Error::new("no signing key: `--key` is not given, and git has no SSH `user.signingkey`")
                .with_help("pass `--key PATH`; if you have no key yet, `agentguard keygen ~/.ssh/agentguard` makes one, and `agentguard request` asks a signer")
        })?;
        let failed = || {
            Error::new(format!("{KEY_COMMAND} gave no public key"))
                .with_help("load a key into the agent, or pass `--key PATH`")
        };
        let words = shlex::split(&command).unwrap_or_default();
        let (program, arguments) = words.split_first().ok_or_else(failed)?;
        let output = Command::new(program)
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .context(format_args!("cannot run {KEY_COMMAND}"))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let first = printed.lines().next().filter(|_| output.status.success());
        first.and_then(Self::literal).ok_or_else(failed)
    }
}

/// The program that signs in place of `ssh-keygen`, such as a password manager.
pub(super) fn program(repo: &Repo) -> Option<PathBuf> {
    repo.own_config(PROGRAM).as_deref().map(expand_home)
}

/// A note for each program that git would run and agentguard does not, because a file other than
/// the user's own configuration names the program.
pub(super) fn passed_over(repo: &Repo) -> impl Iterator<Item = String> {
    [PROGRAM, KEY_COMMAND]
        .into_iter()
        .filter(|key| repo.config(key).filter(|value| !value.is_empty()) != repo.own_config(key))
        .map(|key| format!("{key} is not run, since a file that is not your own sets it"))
}

/// Plans to keep `key`, as `--key` gave it, in the clone's own configuration.
pub(crate) fn remember_key(repo: &Repo, key: &str, plan: &mut Plan) -> Result<()> {
    let value = match NamedKey::of_argument(key) {
        NamedKey::Literal(line) => format!("key::{line}"),
        NamedKey::File(path) => {
            let whole = std::path::absolute(path).context("cannot find the key's folder")?;
            // `../key` must still be found once a linked worktree is gone.
            let folder = whole.parent().and_then(|folder| folder.canonicalize().ok());
            let whole = folder
                .zip(whole.file_name())
                .map_or(whole.clone(), |(folder, name)| folder.join(name));
            whole.to_string_lossy().into_owned()
        }
    };
    if repo.own_config(REMEMBERED_KEY).as_ref() == Some(&value) {
        return Ok(());
    }
    plan.set_in_git_config(repo, &[(REMEMBERED_KEY, value)])
}

/// The user's own public key, where that can be told without a program or a private key.
pub(crate) fn own_key(repo: &Repo) -> Option<PublicKey> {
    let remembered = repo
        .own_config(REMEMBERED_KEY)
        .map(|key| NamedKey::of_argument(&key));
    match remembered.or_else(|| NamedKey::configured(repo))? {
        NamedKey::Literal(line) => line.parse().ok(),
        NamedKey::File(path) => public_half(&path),
    }
}

/// The key in a `.pub` file, which is `path` or lies beside it.
pub(super) fn public_half(path: &Path) -> Option<PublicKey> {
    let mut file = path.to_owned();
    if path.extension().is_none_or(|ending| ending != "pub") {
        file.add_extension("pub");
    }
    let bytes = read_if_present(&file).ok()??;
    Text::decode(&bytes).ok()?.as_str().parse().ok()
}
