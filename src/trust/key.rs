//! Public keys, and the check of a signature.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::VerifyingKey;
use sha2::{Digest as _, Sha256};
use ssh_key::SshSig;
use ssh_key::public::KeyData;

use crate::digest::Digest;
use crate::stored::stored_as_string;

pub(crate) const NAMESPACE: &str = "agentguard-roster-v1";
const USER_PRESENT: u8 = 0x01;

/// An Ed25519 key, plain or on a security key, that is not weak.
#[derive(Clone, Debug)]
pub(crate) struct PublicKey {
    data: KeyData,
    point: VerifyingKey,
}

impl PublicKey {
    pub(super) fn new(data: &KeyData) -> Result<Self, String> {
        let bytes = data
            .ed25519()
            .or(data.sk_ed25519().map(|key| key.public_key()))
            .ok_or_else(|| unsupported(data.algorithm().as_str()))?;
        match VerifyingKey::from_bytes(&bytes.0) {
            Ok(point) if !point.is_weak() => Ok(Self {
                data: data.clone(),
                point,
            }),
            _ => Err(
                "the key is weak: anyone could sign for it; make another with `agentguard keygen`"
                    .into(),
            ),
        }
    }

    /// A short name for file names and messages. It proves nothing.
    pub fn id(&self) -> String {
        Digest::of_bytes(self.point.as_bytes()).short()
    }

    /// The key that made `signature` over `message`, if the signature is sound.
    pub fn that_signed(message: &[u8], signature: &[u8]) -> Option<Self> {
        let signature = SshSig::from_pem(signature.trim_ascii())
            .ok()
            .filter(|signature| signature.namespace() == NAMESPACE)?;
        let key = Self::new(signature.public_key())
            .ok()
            .filter(|key| key.data.algorithm() == signature.algorithm())?;
        let mut signed = SshSig::signed_data(NAMESPACE, signature.hash_alg(), message).ok()?;
        let (proof, trailer) = signature.signature_bytes().split_first_chunk::<64>()?;
        if let Some(hardware) = key.data.sk_ed25519() {
            // Without the touch flag, any program that reaches the device could have signed.
            trailer.first().filter(|flags| *flags & USER_PRESENT != 0)?;
            signed = [
                &Sha256::digest(hardware.application())[..],
                trailer,
                &Sha256::digest(&signed)[..],
            ]
            .concat();
        }
        key.point
            .verify_strict(&signed, &ed25519_dalek::Signature::from_bytes(proof))
            .ok()
            .map(|()| key)
    }

    /// Whether one secret is behind both, even if one claims to be on a security key.
    pub fn shares_secret_with(&self, other: &Self) -> bool {
        self.point == other.point
    }
}

pub(super) fn unsupported(algorithm: &str) -> String {
    format!(
        "{algorithm} keys are not supported; use ssh-ed25519 (`agentguard keygen PATH`) or sk-ssh-ed25519 (`ssh-keygen -t ed25519-sk`)"
    )
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl FromStr for PublicKey {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let words: Vec<&str> = line.split_whitespace().take(2).collect();
        match (
            ssh_key::PublicKey::from_openssh(&words.join(" ")),
            words.first(),
        ) {
            (Ok(key), _) => Self::new(key.key_data()),
            (Err(_), Some(kind))
                if ["ssh-rsa", "ssh-dss", "ecdsa-", "sk-ecdsa-"]
                    .iter()
                    .any(|known| kind.starts_with(known)) =>
            {
                Err(unsupported(kind))
            }
            (Err(_), _) => {
                Err("expected the line of a `.pub` file, such as `ssh-ed25519 AAAA…`".into())
            }
        }
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &ssh_key::PublicKey::new(self.data.clone(), "")
                .to_openssh()
                .map_err(|_| fmt::Error)?,
        )
    }
}

stored_as_string!(PublicKey, "pattern": r"^(ssh-ed25519|sk-ssh-ed25519@openssh\.com) +[A-Za-z0-9+/=]+( .*)?$");
