//! The error for "could not check", as opposed to a finding.

use std::fmt::Display;
use std::path::Path;

/// The check could not be made. Treat it as a refusal, never as a pass.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    help: Option<String>,
}

/// The result of anything that may be unable to check.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
        }
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn io(action: &str, path: &Path, cause: impl Display) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// For a file of settings, where a flaw is no finding but leaves nothing to go on.
    pub(crate) fn of_flaw(path: &Path, flaw: crate::text::Flaw) -> Self {
        Self::new(format!(
            "{}:{}:{}: {}",
            path.display(),
            flaw.at.line,
            flaw.at.column,
            flaw.message
        ))
        .with_help(flaw.help)
    }

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

/// Turns a library's error, with its whole chain of causes, into ours.
pub(crate) trait Context<T> {
    fn context(self, what: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{what}: {:#}", anyhow::Error::new(cause))))
    }
}
