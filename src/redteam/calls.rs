//! Makes a run's calls: reviews, debate and synthesis.

use std::path::Path;
use std::sync::Mutex;

use super::artifact::Artifact;
use super::evidence::Searchable;
use super::packets::Clearance;
use super::review::{Issue, IssueStatus, Part, Review, object_with, text_of};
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
                let mut run = shared
                    .lock()
                    .unwrap_or_else(std::sync::PoisonError::into_inner);
                (run.reviews[reviewer], run.synthesis) = (review.clone(), None);
                run.save(caller)
            };
            for (_, section, prompt) in pending.iter().filter(|(owner, ..)| *owner == reviewer) {
                let (lens, numbered) =
                    (review.persona.lens.clone(), (!is_whole).then_some(*section));
                let task = numbered
                    .map_or_else(|| lens.clone(), |section| format!("{lens}-{}", section + 1));
                let part = caller.call(
                    &task,
                    lens == "security",
                    prompt.clone(),
                    "findings",
                    |answer| Part::read(answer, &lens, numbered, &searchable),
                )?;
                review.parts.insert(*section, part);
                review.rounds_debated = 0;
                publish(&review)?;
            }
            while review.rounds_debated < before.rounds && review.issues().any(Issue::counts) {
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
        if self.has_any_review()
            && !matches!(self.synthesis, Some(Ok(_)))
            && !self.counted_issues().is_empty()
        {
            self.synthesis = Some(caller.call(
                "synthesis",
                false,
                prompts::synthesis(&self.counted_issues()),
                "summary",
                Synthesis::read,
            )?);
        }
        self.save(caller)?;
        let mut plan = Plan::default();
        let labels = self.section_labels();
        let document =
            |review: &Review| documents::findings(review, review.grade(labels.len()), &labels);
        for (review, earlier) in self.reviews.iter().zip(&before.reviews) {
            let path = caller
                .folder
                .join(format!("{}-findings.md", review.persona.lens));
            // Someone may have made notes in the file of a reviewer that was not rerun.
            if !path.exists() || document(review) != document(earlier) {
                plan.write(path, document(review));
            }
        }
        plan.write(
            caller.folder.join(REPORT_FILE),
            documents::consolidated(self, caller.clearance),
        );
        plan.apply()
    }

    fn save(&self, caller: &Caller<'_>) -> Result<()> {
        caller.write(
            RECORD_FILE,
            Some(serde_json::to_string(self).context("cannot record the run")?),
        )
    }
}

/// One round. Whatever goes wrong, and whatever the reviewer leaves unmarked, stays sustained.
fn debate(
    review: &mut Review,
    artifact: &Artifact,
    is_whole: bool,
    caller: &Caller<'_>,
) -> Result<Result<(), String>> {
    let (lens, round) = (review.persona.lens.clone(), review.rounds_debated + 1);
    let about = |answer: &serde_json::Value, id: &str| {
        answer
            .as_array()
            .and_then(|all| all.iter().find(|entry| entry["id"] == id))
            .cloned()
            .unwrap_or_default()
    };
    review
        .issues_mut()
        .filter(|issue| issue.counts())
        .for_each(|issue| issue.status = IssueStatus::Sustained);
    let prompt = prompts::defence(
        &lens,
        artifact,
        is_whole,
        &review
            .issues()
            .filter(|issue| issue.counts())
            .collect::<Vec<_>>(),
    );
    let defences = match caller.call(
        &format!("{lens}-defence-{round}"),
        false,
        prompt,
        "defences",
        Ok,
    )? {
        Ok(answer) => answer,
        Err(reason) => return Ok(Err(reason)),
    };
    for issue in review.issues_mut().filter(|issue| issue.counts()) {
        issue.defence = Some(text_of(&about(&defences["defences"], &issue.id)["defence"]))
            .filter(|defence| !defence.is_empty())
            .or(issue.defence.take());
    }
    let prompt = prompts::update(
        &review.persona,
        artifact,
        is_whole,
        &review
            .issues()
            .filter(|issue| issue.counts())
            .collect::<Vec<_>>(),
    );
    let verdicts = caller.call(
        &format!("{lens}-update-{round}"),
        false,
        prompt,
        "verdicts",
        Ok,
    )?;
    Ok(verdicts.map(|answer| {
        for issue in review
            .issues_mut()
            .filter(|issue| issue.counts() && issue.defence.is_some())
        {
            let verdict = about(&answer["verdicts"], &issue.id);
            issue.reply = Some(text_of(&verdict["reason"])).filter(|reason| !reason.is_empty());
            issue.status = match text_of(&verdict["status"]).to_lowercase().as_str() {
                "rebutted" => IssueStatus::Rebutted,
                "contested" => IssueStatus::Contested,
                _ => IssueStatus::Sustained,
            };
        }
    }))
}

impl Caller<'_> {
    /// The outer error is ours, such as a full disk; the inner one is the runner's.
    fn call<T>(
        &self,
        task: &str,
        is_security: bool,
        prompt: String,
        key: &str,
        read: impl FnOnce(serde_json::Value) -> Result<T, String>,
    ) -> Result<Result<T, String>> {
        let id = format!(
            "{}-{task}",
            self.folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
        );
        let digest = Digest::of_bytes(prompt.as_bytes()).to_string();
        self.write(
            &format!("packets/DELEGATE-{task}.yaml"),
            self.clearance
                .packet("DELEGATE", &id, &[("prompt_sha256", &digest)]),
        )?;
        (self.progress)(format!("{task}: started"));
        let outcome = self
            .runner
            .ask(
                &self
                    .clearance
                    .wanted(is_security && self.security_has_shell),
                prompt.clone(),
            )
            .and_then(|answer| read(object_with(key, &answer, &prompt)?));
        let status = outcome
            .as_ref()
            .map_or_else(|reason| format!("failed: {reason}"), |_| "done".to_owned());
        (self.progress)(format!("{task}: {status}"));
        self.write(
            &format!("packets/HANDBACK-{task}.yaml"),
            self.clearance
                .packet("HANDBACK", &id, &[("status", &status)]),
        )?;
        Ok(outcome)
    }

    fn write(&self, name: &str, text: Option<String>) -> Result<()> {
        let mut plan = Plan::default();
        text.into_iter()
            .for_each(|text| plan.write(self.folder.join(name), text));
        plan.apply()
    }
}
