//! Plans an agent's prompt file, without ever writing over someone else's.

use std::path::{Path, PathBuf};

use super::{Round, Sync};
use crate::digest::Digest;
use crate::error::Result;
use crate::openclaw::agent::{Agent, AgentFile, PROMPT_FILE};
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::read_if_present;

impl Sync<'_> {
    /// Says whether the prompt is to be written.
    pub(super) fn plan_prompt<'a>(
        &mut self,
        file: &'a AgentFile,
        agent: &Agent,
        round: &mut Round<'a>,
    ) -> Result<bool> {
        let path = agent.workspace.join(PROMPT_FILE);
        if path == file.path {
            return Ok(false);
        }
        let now = read_if_present(&path)?;
        let digest = Digest::of_bytes(&agent.prompt);
        let recorded = self.before.prompts.get(&path).copied();
        let is_right = now.as_deref().unwrap_or_default() == agent.prompt;
        let is_edited =
            !is_right && now.is_some() && now.as_deref().map(Digest::of_bytes) != recorded;
        // Once its agent has gone, a changed prompt is no drift but someone's own file.
        let known = self.before.agents.get(&agent.id);
        let workspace = &agent.entry.fields["workspace"];
        let is_in_use = known.is_some_and(|known| known.entry.fields["workspace"] == *workspace);
        let is_ours = recorded.is_some() && (is_in_use || !is_edited);
        let first_user = *round.prompted.entry(path.clone()).or_insert(&file.path);
        if is_right {
            if is_ours {
                self.after.prompts.insert(path, digest);
            }
            return Ok(false);
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let source = round.sources.get(real.as_path());
        let is_source = source.is_some_and(|source| source.is_definition());
        if real == file.path {
            return Ok(false);
        }
        if !is_ours {
            self.after.prompts.remove(&path);
        }
        if first_user != file.path || is_source || path.is_symlink() || (now.is_some() && !is_ours)
        {
            let message = format!(
                "{} is someone else's, so this file's body is not the agent's prompt",
                path.display()
            );
            let help = "move that file away, or give the agent a workspace of its own";
            let finding = Finding::new(Rule::OpenclawPromptKept, message).in_file(&file.shown());
            self.findings.push(finding.help(help));
            return Ok(false);
        }
        if is_edited && let Some(edited) = now.clone() {
            self.prompts.write(backup_for(&path, &edited), edited);
        }
        self.after.prompts.insert(path.clone(), digest);
        self.prompts.edit_or_create(path, now, agent.prompt.clone());
        Ok(true)
    }
}

/// The first name that is free, or that has these very bytes, so that no earlier edit is lost.
fn backup_for(prompt: &Path, edited: &[u8]) -> PathBuf {
    let mut path = prompt.with_added_extension("agentguard-backup");
    for number in 2_u64.. {
        let is_same = || read_if_present(&path).is_ok_and(|kept| kept.as_deref() == Some(edited));
        if path.symlink_metadata().is_err() || (!path.is_symlink() && is_same()) {
            break;
        }
        path = prompt.with_added_extension(format!("agentguard-backup-{number}"));
    }
    path
}
