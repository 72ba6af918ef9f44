//! What `red-team` shows and asks before a run.

use std::path::PathBuf;

use crate::cli::console::{Console, cancelled};
use crate::error::{Error, Result};
use crate::redteam::packets::Clearance;
use crate::redteam::persona::Persona;
use crate::redteam::run::Run;
use crate::redteam::runner::Runner;
use crate::text::{counted, joined, word_for};

pub(super) fn choose_file(console: &Console, phrase: &str, files: &[PathBuf]) -> Result<PathBuf> {
    if !console.can_ask() {
        let names = joined(files.iter().map(|file| file.display()));
        let error = Error::new(format!("several files fit \"{phrase}\""));
        return Err(error.with_help(format!("name one of {names}")));
    }
    let mut rows = Vec::new();
    for (file, number) in files.iter().zip(1..) {
        rows.push(vec![format!("{number}"), file.display().to_string()]);
    }
    console.table("", &rows);
    let answer = console
        .ask("Which one?")?
        .and_then(|answer| answer.parse::<usize>().ok());
    answer
        .and_then(|number| files.get(number.checked_sub(1)?))
        .cloned()
        .ok_or_else(cancelled)
}

pub(super) fn describe(
    console: &Console,
    run: &Run,
    clearance: &Clearance,
    runner: Option<&Runner>,
    folder: &str,
) {
    let mut rows = Vec::new();
    let mut row = |label: &str, value: String| rows.push(vec![label.to_owned(), value]);
    let lines = counted(run.artifact.lines.len(), "line");
    let paths = joined(&run.artifact.paths);
    row("target", format!("{paths} ({lines})"));
    let kind = word_for(run.classification.kind);
    let confidence = &run.classification.confidence;
    let signals = joined(&run.classification.signals);
    row(
        "type",
        format!("{kind}, confidence {confidence} ({signals})"),
    );
    row("sections", joined(run.section_labels()));
    let model = &clearance.model;
    for review in &run.reviews {
        let Persona { lens, origin, .. } = &review.persona;
        row("reviewer", format!("{lens} on {model}, persona {origin}"));
    }
    let command = runner.map(|runner| runner.command(&clearance.wanted(false)).join(" "));
    row("runner", command.unwrap_or("none is set".to_owned()));
    row("output", folder.to_owned());
    console.say_table("", &rows);
}
