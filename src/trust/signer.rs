//! Private keys: making one, and signing with one wherever it is kept.

use std::io::{IsTerminal, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ssh_key::private::{Ed25519Keypair, KeypairData};
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use super::key::{NAMESPACE, PublicKey, unsupported};
use crate::error::{Context, Error, Result};
use crate::files::expand_home;
use crate::source::{Repo, Source, read_named_file};

pub(crate) struct Signer {
    pub public: PublicKey,
    secret: Secret,
}

enum Secret {
    File(PathBuf, Box<PrivateKey>),
    /// `ssh-keygen` talks to the device that this file stands for.
    SecurityKey(PathBuf),
    Agent,
}

impl Signer {
    /// `key` is a private key, a `.pub` file or a public key's line. The default is git's SSH
    /// signing key.
    pub fn find(repo: &Repo, key: Option<&str>) -> Result<Self> {
        let configured = repo.config("user.signingkey").filter(|key| {
            repo.config("gpg.format")
                .is_some_and(|format| format == "ssh")
                || key.contains(['/', '\\'])
                || key.contains("ssh-")
        });
        let key = key.or(configured.as_deref()).ok_or_else(|| {
            Error::new("no signing key: `--key` is not given, and git has no SSH `user.signingkey`")
                .with_help("pass `--key PATH`; if you have no key yet, `agentguard keygen ~/.ssh/agentguard` makes one")
        })?;
        let literal = key
            .strip_prefix("key::")
            .or(Some(key).filter(|key| key.contains(" AAAA")));
        match literal {
            Some(line) => Ok(Self {
                public: line.parse().map_err(Error::new)?,
                secret: Secret::Agent,
            }),
            None => Self::from_file(&expand_home(key)),
        }
    }

    /// A warning, if the next `git add -A` would commit the private key.
    pub fn exposure(&self, repo: &Repo, tracked: &Source<'_>) -> Option<String> {
        let Secret::File(path, _) = &self.secret else {
            return None;
        };
        let inside = repo.display_path(&path.canonicalize().ok()?);
        #[expect(clippy::disallowed_methods, reason = "only a warning comes of it")]
        let file = tracked.file(&inside).ok()?.despite_problems()?;
        Some(format!(
            "the private key {} is in the working tree: move it out, because whoever reads it can sign",
            file.path
        ))
    }

    fn from_file(path: &Path) -> Result<Self> {
        let bytes = read_named_file(path)?;
        let text = String::from_utf8_lossy(&bytes).replace('\r', "");
        let text = text.trim_start_matches('\u{FEFF}').trim();
        let unusable = |reason: String| Error::io("use the key", path, reason);
        if !text.starts_with("-----BEGIN") {
            let public: PublicKey = text.parse().map_err(unusable)?;
            // As ssh-keygen does, fall back on the private half beside a `.pub` file.
            let private = Some(path.with_extension("")).filter(|private| private != path);
            let beside = private
                .and_then(|private| Self::from_file(&private).ok())
                .filter(|signer| signer.public == public);
            return Ok(beside.unwrap_or(Self {
                public,
                secret: Secret::Agent,
            }));
        }
        let key = PrivateKey::from_openssh(text)
            .map_err(|_| unusable(unsupported("PEM, PGP, RSA and ECDSA")))?;
        let public = PublicKey::new(key.public_key().key_data()).map_err(unusable)?;
        let on_device = key.public_key().key_data().is_sk_ed25519();
        let secret = if on_device {
            Secret::SecurityKey(path.to_owned())
        } else {
            Secret::File(path.to_owned(), Box::new(key))
        };
        Ok(Self { public, secret })
    }

    /// An armoured OpenSSH signature, already checked as `verify` will check it.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = match &self.secret {
            Secret::Agent => self.sign_through_agent(message)?,
            Secret::SecurityKey(path) => ssh_keygen_sign(path, message, Stdio::inherit())?,
            Secret::File(_, key) if !key.is_encrypted() => sign_in_process(key, message)?,
            Secret::File(path, key) => {
                match crate::environment::path("SSH_AUTH_SOCK")
                    .and_then(|_| self.sign_through_agent(message).ok())
                {
                    Some(signature) => signature,
                    None => {
                        let unlocked = key
                            .decrypt(ask_passphrase(path)?)
                            .map_err(|_| Error::io("unlock", path, "wrong passphrase"))?;
                        sign_in_process(&unlocked, message)?
                    }
                }
            }
        };
        if PublicKey::that_signed(message, &signature).as_ref() != Some(&self.public) {
            return Err(Error::new("the new signature does not verify").with_help(
                "a security key must require a touch: make it without `-O no-touch-required`",
            ));
        }
        Ok(signature)
    }

    fn sign_through_agent(&self, message: &[u8]) -> Result<Vec<u8>> {
        let mut file = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        writeln!(file, "{}", self.public).context("cannot write a temporary file")?;
        ssh_keygen_sign(file.path(), message, Stdio::null()).map_err(|error| {
            error.with_help(
                "load the private key into ssh-agent with `ssh-add`, or pass its file to `--key`",
            )
        })
    }
}

fn sign_in_process(key: &PrivateKey, message: &[u8]) -> Result<Vec<u8>> {
    let armoured = key
        .sign(NAMESPACE, HashAlg::Sha512, message)
        .and_then(|signature| signature.to_pem(LineEnding::LF));
    Ok(armoured.context("cannot sign")?.into_bytes())
}

fn ssh_keygen_sign(key: &Path, message: &[u8], prompts: Stdio) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let file = folder.path().join("roster");
    std::fs::write(&file, message).context("cannot write a temporary file")?;
    let mut command = Command::new("ssh-keygen");
    command
        .args(["-Y", "sign", "-n", NAMESPACE, "-f"])
        .arg(key)
        .arg(&file)
        .stdout(Stdio::null())
        .stderr(prompts);
    if !command
        .status()
        .context("cannot run ssh-keygen, which agents and security keys need")?
        .success()
    {
        return Err(Error::new("ssh-keygen could not sign with that key"));
    }
    read_named_file(&file.with_extension("sig"))
}

fn ask_passphrase(path: &Path) -> Result<String> {
    let prompt = format!("Passphrase for {}: ", path.display());
    if std::io::stdin().is_terminal() {
        return rpassword::prompt_password(prompt).context("cannot read the passphrase");
    }
    let program = crate::environment::path("SSH_ASKPASS").ok_or_else(|| {
        Error::io(
            "unlock",
            path,
            "it needs a passphrase, and there is no terminal",
        )
        .with_help("load it with `ssh-add`, or set SSH_ASKPASS")
    })?;
    let answer = Command::new(program)
        .arg(prompt)
        .stdin(Stdio::null())
        .output()
        .context("cannot run SSH_ASKPASS")?;
    Ok(String::from_utf8_lossy(&answer.stdout)
        .trim_end_matches(['\r', '\n'])
        .to_owned())
}

/// A new private key in OpenSSH's format, and its public half. An empty passphrase leaves it plain.
pub(crate) fn generate_key(passphrase: &str) -> Result<(Vec<u8>, PublicKey)> {
    let mut seed = [0; 32];
    ssh_key::getrandom::fill(&mut seed)
        .map_err(|cause| Error::new(format!("the system gives no randomness: {cause}")))?;
    let mut key = PrivateKey::new(
        KeypairData::Ed25519(Ed25519Keypair::from_seed(&seed)),
        "agentguard",
    )
    .context("cannot make a key")?;
    let public = PublicKey::new(key.public_key().key_data()).map_err(Error::new)?;
    if !passphrase.is_empty() {
        key = key
            .encrypt(&mut ssh_key::getrandom::SysRng, passphrase)
            .context("cannot encrypt the key")?;
    }
    Ok((
        key.to_openssh(LineEnding::LF)
            .context("cannot encode the key")?
            .as_bytes()
            .to_vec(),
        public,
    ))
}
