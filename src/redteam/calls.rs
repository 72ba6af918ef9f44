//! Makes a run's calls: reviews, debate and synthesis.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::artifact::Artifact;
use super::evidence::Searchable;
use super::packets::Clearance;
use super::review::{IssueStatus, Part, Review, object_with, optional_text, text_of};
use super::run::{RECORD_FILE, REPORT_FILE, Run};
use super::runner::Runner;
use super::synthesis::Synthesis;
use super::{documents, prompts};
use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::writer::Plan;

/// How the calls of a run are made.
pub(crate) struct Caller<'a> {
    pub runner: &'a Runner,
    pub clearance: &'a Clearance,
    pub folder: &'a Path,
    pub security_has_shell: bool,
    pub progress: &'a (dyn Fn(String) + Sync),
}

impl Run {
    /// Reviewers run side by side, and each takes its sections in turn. The record is saved as they
    /// go.
    pub fn execute(&mut self, caller: &Caller<'_>) -> Result<()> {
        self.save(caller)?;
        let (pending, is_whole) = (self.pending_prompts(), self.section_labels().len() == 1);
        let (before, shared) = (self.clone(), Mutex::new(&mut *self));
        let searchable = Searchable::new(&before.artifact);
        let work = |reviewer: usize| -> Result<()> {
            let mut review = before.reviews[reviewer].clone();
            let publish = |review: &Review| {
                let mut run = shared.lock().unwrap_or_else(PoisonError::into_inner);
                (run.reviews[reviewer], run.synthesis) = (review.clone(), None);
                run.save(caller)
            };
            for (_, section, prompt) in pending.iter().filter(|(owner, ..)| *owner == reviewer) {
                let lens = review.persona.lens.clone();
                let (numbered, task) = if is_whole {
                    (None, lens.clone())
                } else {
                    (Some(*section), format!("{lens}-{}", section + 1))
                };
                let part =
                    caller.call(&task, prompt, "findings", lens == "security", |answer| {
                        Part::read(answer, &lens, numbered, &searchable)
                    })?;
                review.parts.insert(*section, part);
                review.rounds_debated = 0;
                publish(&review)?;
            }
            while review.rounds_debated < before.rounds && !review.counted_issues().is_empty() {
                review.debate_failure =
                    debate(&mut review, &before.artifact, is_whole, caller)?.err();
                review.rounds_debated += u8::from(review.debate_failure.is_none());
                publish(&review)?;
                if review.debate_failure.is_some() {
                    break;
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..before.reviews.len())
                .map(|reviewer| scope.spawn(move || work(reviewer)))
                .collect();
            threads.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        let issues = self.counted_issues();
        if self.has_any_review() && !matches!(self.synthesis, Some(Ok(_))) && !issues.is_empty() {
            let prompt = prompts::synthesis(&issues);
            let answer = caller.call("synthesis", &prompt, "summary", false, Synthesis::read)?;
            self.synthesis = Some(answer);
        }
        self.save(caller)?;
        let mut plan = Plan::default();
        let labels = self.section_labels();
        for (review, earlier) in self.reviews.iter().zip(&before.reviews) {
            let name = format!("{}-findings.md", review.persona.lens);
            let path = caller.folder.join(name);
            let document = documents::findings(review, &labels);
            // Someone may have made notes in the file of a reviewer that was not rerun.
            if !path.exists() || document != documents::findings(earlier, &labels) {
                plan.write(path, document);
            }
        }
        let report = documents::consolidated(self, caller.clearance);
        plan.write(caller.folder.join(REPORT_FILE), report);
        plan.apply()
    }

    fn save(&self, caller: &Caller<'_>) -> Result<()> {
        let record = serde_json::to_string(self).context("cannot record the run")?;
        caller.write(RECORD_FILE, record)
    }
}

/// One round: a defender answers each finding, and the reviewer then marks each. A finding stays
/// sustained if a call fails or the reviewer leaves it unmarked. The errors are as in
/// [`Caller::call`].
fn debate(
    review: &mut Review,
    artifact: &Artifact,
    is_whole: bool,
    caller: &Caller<'_>,
) -> Result<Result<(), String>> {
    let (lens, round) = (review.persona.lens.clone(), review.rounds_debated + 1);
    let ask = |step: &str, prompt: &str, key: &str| {
        let task = format!("{lens}-{step}-{round}");
        caller.call(&task, prompt, key, false, |answer| Ok(answer[key].clone()))
    };
    for issue in review.counted_issues_mut() {
        issue.status = IssueStatus::Sustained;
    }
    let prompt = prompts::defence(review, artifact, is_whole);
    let defences = match ask("defence", &prompt, "defences")? {
        Ok(defences) => defences,
        Err(reason) => return Ok(Err(reason)),
    };
    for issue in review.counted_issues_mut() {
        let defence = optional_text(&entry_about(&issue.id, &defences)["defence"]);
        issue.defence = defence.or(issue.defence.take());
    }
    let prompt = prompts::update(review, artifact, is_whole);
    let verdicts = match ask("update", &prompt, "verdicts")? {
        Ok(verdicts) => verdicts,
        Err(reason) => return Ok(Err(reason)),
    };
    for issue in review.counted_issues_mut() {
        if issue.defence.is_some() {
            let verdict = entry_about(&issue.id, &verdicts);
            issue.reply = optional_text(&verdict["reason"]);
            issue.status = match text_of(&verdict["status"]).to_lowercase().as_str() {
                "rebutted" => IssueStatus::Rebutted,
                "contested" => IssueStatus::Contested,
                _ => IssueStatus::Sustained,
            };
        }
    }
    Ok(Ok(()))
}

/// The entry with this `id` in a model's list of defences or verdicts, or null.
fn entry_about<'a>(id: &str, list: &'a Value) -> &'a Value {
    let mut entries = list.as_array().into_iter().flatten();
    let entry = entries.find(|entry| entry["id"] == id);
    entry.unwrap_or(&Value::Null)
}

impl Caller<'_> {
    /// Asks the model, and gives `read` the JSON object with `key` from its answer. The outer error
    /// ends the run, as a full disk does. The inner one says why only this call failed.
    fn call<T>(
        &self,
        task: &str,
        prompt: &str,
        key: &str,
        is_security: bool,
        read: impl FnOnce(Value) -> Result<T, String>,
    ) -> Result<Result<T, String>> {
        let digest = Digest::of_bytes(prompt.as_bytes()).to_string();
        self.write_packet("DELEGATE", task, ("prompt_sha256", &digest))?;
        (self.progress)(format!("{task}: started"));
        let has_shell = is_security && self.security_has_shell;
        let wanted = self.clearance.wanted(has_shell);
        let answer = self.runner.ask(&wanted, prompt.to_owned());
        let outcome = answer.and_then(|answer| read(object_with(key, &answer, prompt)?));
        let status = match &outcome {
            Ok(_) => "done".to_owned(),
            Err(reason) => format!("failed: {reason}"),
        };
        (self.progress)(format!("{task}: {status}"));
        self.write_packet("HANDBACK", task, ("status", &status))?;
        Ok(outcome)
    }

    /// Only a guarded repository gets packets.
    fn write_packet(&self, kind: &str, task: &str, field: (&str, &str)) -> Result<()> {
        let run = self.folder.file_name().unwrap_or_default().display();
        match self.clearance.packet(kind, &format!("{run}-{task}"), field) {
            Some(packet) => self.write(&format!("packets/{kind}-{task}.yaml"), packet),
            None => Ok(()),
        }
    }

    fn write(&self, name: &str, text: String) -> Result<()> {
        let mut plan = Plan::default();
        plan.write(self.folder.join(name), text);
        plan.apply()
    }
}
