use std::path::{Path, PathBuf};

use super::console::Console;
use super::options::DryRun;
use crate::error::{Context, Error, Result};
use crate::report::Report;
use crate::source::Repo;
use crate::trust::{generate_key, public_half_of};
use crate::writer::{Access, Plan};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard keygen ~/.ssh/agentguard")]
pub(super) struct Keygen {
    /// Where to write the private key; the public one goes to PATH.pub
    path: PathBuf,
    #[command(flatten)]
    write: DryRun,
}

impl Keygen {
    pub fn run(self, console: &Console) -> Result<Report> {
        let path = std::path::absolute(&self.path)
            .map_err(|cause| Error::io("write", &self.path, cause))?;
        let public_path = path.with_added_extension("pub");
        let taken = |path: &Path| {
            Error::new(format!("{} already exists", path.display()))
                .with_help("choose another path; a key is never overwritten")
        };
        if public_path.symlink_metadata().is_ok() {
            return Err(taken(&public_path));
        }
        let (mut plan, mut report) = (Plan::default(), Report::default());
        let public = if path.symlink_metadata().is_ok() {
            // An earlier run was stopped between its two files.
            let public = public_half_of(&path).ok_or_else(|| taken(&path))?;
            report.notes.push(format!(
                "{} was there already, and is unchanged: only its public half was missing",
                path.display()
            ));
            public
        } else {
            let passphrase = if console.can_ask() && !self.write.dry_run {
                new_passphrase()?
            } else {
                String::new()
            };
            let (private, public) = generate_key(&passphrase)?;
            plan.create(path.clone(), private, Access::OwnerOnly);
            public
        };
        plan.write(public_path, format!("{public} agentguard\n"));
        console.apply(&plan, self.write.dry_run, &mut report, |path| {
            path.display().to_string()
        })?;
        if !self.write.dry_run {
            console.answer(public.to_string());
            report.detail("public_key", &public);
        }
        if path
            .parent()
            .is_some_and(|folder| Repo::around(folder).is_ok_and(|repo| !repo.is_bare()))
        {
            report.notes.push(
                "the key is inside a git working tree: move it out before it is committed"
                    .to_owned(),
            );
        }
        Ok(report)
    }
}

fn new_passphrase() -> Result<String> {
    let ask = |prompt| rpassword::prompt_password(prompt).context("cannot read the passphrase");
    let passphrase = ask("Passphrase (empty for none): ")?;
    if !passphrase.is_empty() && ask("The same again: ")? != passphrase {
        return Err(Error::new("the passphrases differ"));
    }
    Ok(passphrase)
}
