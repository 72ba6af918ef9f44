//! What `red-team` shows and asks before a run.

use std::path::PathBuf;

use crate::cli::console::{Console, cancelled};
use crate::error::{Error, Result};
use crate::redteam::packets::Clearance;
use crate::redteam::run::Run;
use crate::redteam::runner::Runner;
use crate::text::{counted, joined, word_for};

pub(super) fn choose_file(console: &Console, phrase: &str, files: &[PathBuf]) -> Result<PathBuf> {
    if !console.can_ask() {
        return Err(
            Error::new(format!("several files fit \"{phrase}\"")).with_help(format!(
                "name one of {}",
                joined(files.iter().map(|file| file.display()))
            )),
        );
    }
    console.table(
        "",
        &files
            .iter()
            .zip(1..)
            .map(|(file, number)| vec![format!("{number}"), file.display().to_string()])
            .collect::<Vec<_>>(),
    );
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
    let model = &clearance.model;
    let classification = &run.classification;
    let mut rows = vec![
        [
            "target".to_owned(),
            format!(
                "{} ({})",
                joined(&run.artifact.paths),
                counted(run.artifact.lines.len(), "line")
            ),
        ],
        [
            "type".to_owned(),
            format!(
                "{}, confidence {} ({})",
                word_for(classification.kind),
                classification.confidence,
                joined(&classification.signals)
            ),
        ],
        ["sections".to_owned(), joined(run.section_labels())],
    ];
    rows.extend(run.reviews.iter().map(|review| {
        [
            "reviewer".to_owned(),
            format!(
                "{} on {model}, persona {}",
                review.persona.lens, review.persona.origin
            ),
        ]
    }));
    rows.push([
        "runner".to_owned(),
        runner.map_or("none is set".to_owned(), |runner| {
            runner.command(&clearance.wanted(false)).join(" ")
        }),
    ]);
    rows.push(["output".to_owned(), folder.to_owned()]);
    console.say_table("", &rows.into_iter().map(Vec::from).collect::<Vec<_>>());
}
