mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, cancelled};
use super::options::DryRun;
use crate::clients::READERS;
use crate::error::{Error, Result};
use crate::facts::Subject;
use crate::lint::Linted;
use crate::lint::colour::{COLOURS, house_colour};
use crate::lint::fix::fix;
use crate::lint::select::Selection;
use crate::readers::Found;
use crate::report::Report;
use crate::rules::Rule;
use crate::source::read_named_file;
use crate::text::joined;
use crate::trust::Profile;
use crate::writer::Plan;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard check-agents\n  agentguard check-agents .claude/agents --profile house --fix"
)]
pub(super) struct CheckAgents {
    /// Files and folders [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also the user-level folders, such as ~/.claude/agents
    #[arg(long)]
    user: bool,
    /// Choose from a list, in a terminal
    #[arg(long)]
    pick: bool,
    /// Which checks to run [default: the policy's `lint`, else default]
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// Quote descriptions that need it, and with the house profile set colours
    #[arg(long)]
    fix: bool,
    /// Ask nothing, and leave a colour alone where keywords do not settle it
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    write: DryRun,
}

impl CheckAgents {
    pub fn run(self, console: &Console) -> Result<Report> {
        let mut selection = Selection::default();
        if self.paths.is_empty() {
            selection.add_project()?;
        }
        for path in &self.paths {
            selection.add_path(path)?;
        }
        if self.user {
            selection.add_user_folders()?;
        }
        let by_policy = selection.policy.as_ref().and_then(|policy| policy.lint);
        let profile = self.profile.or(by_policy).unwrap_or_default();
        let files = selection.take_files();
        let mut report = Report::default();
        let mut all = selection.lint(&files, profile);
        if self.pick {
            pick(console, &mut all)?;
        }
        if self.fix && self.mend(console, &files, &all, &mut report)? {
            let chosen: BTreeSet<String> = all.into_iter().map(|linted| linted.path).collect();
            all = selection.lint(&files, profile);
            all.retain(|linted| chosen.contains(&linted.path));
        }
        match &all[..] {
            [] => console.answer(format!(
                "no agent definitions were found in {}",
                self.places()
            )),
            [one] => summary::describe_one(console, one),
            many => summary::describe_many(console, many, profile),
        }
        let entry = |linted: &Linted| {
            json!({
                "path": linted.path,
                "name": linted.definition.as_ref().map(Subject::label),
                "status": linted.status(),
                "color": linted.colour,
                "recommended_color": linted.recommended_colour(),
                "add": linted.additions,
            })
        };
        report.detail("agents", all.iter().map(entry).collect::<Vec<_>>());
        report.checked.definitions = all.len();
        report
            .findings
            .extend(all.into_iter().flat_map(|linted| linted.findings));
        let (findings, others) = if self.pick {
            Default::default()
        } else {
            selection.lint_others()
        };
        report.findings.extend(findings);
        report.detail("other_files", others);
        report.sort();
        if report.checked.any() || others > 0 {
            console.end_with_verdict();
        }
        Ok(report)
    }

    /// Where it looks for agents.
    fn places(&self) -> String {
        if !self.paths.is_empty() {
            return joined(self.paths.iter().map(|path| path.display()));
        }
        let folders = READERS
            .iter()
            .filter_map(|reader| reader.places.iter().find_map(|place| place.folder()));
        format!(
            "{}, or any folder called agents or subagents; name the folder if they are elsewhere",
            joined(folders)
        )
    }

    /// Says whether anything was written.
    fn mend(
        &self,
        console: &Console,
        files: &[Found],
        all: &[Linted],
        report: &mut Report,
    ) -> Result<bool> {
        let by_path: BTreeMap<&str, &Found> = files
            .iter()
            .map(|found| (found.file.path.as_str(), found))
            .collect();
        let (mut plan, mut shown) = (Plan::default(), BTreeMap::new());
        for linted in all {
            let has = |rule| linted.findings.iter().any(|finding| finding.rule == rule);
            let lacks_colour = has(Rule::ColorMissing) || has(Rule::ColorInvalid);
            let Some(found) = by_path.get(linted.path.as_str()) else {
                continue;
            };
            let needs_a_fix = lacks_colour || has(Rule::YamlInvalid);
            let Some(location) = found.file.location().filter(|_| needs_a_fix) else {
                continue;
            };
            let before = read_named_file(location)?;
            let colour = if lacks_colour {
                self.colour_for(console, linted)?
            } else {
                None
            };
            let fixed = fix(found, &before, colour);
            if fixed.held_back {
                report.notes.push(format!(
                    "{}: a fix was left out, because it would change what the client loads",
                    linted.path
                ));
            }
            let [old, new] = [&before, &fixed.bytes]
                .map(|bytes| String::from_utf8_lossy(bytes).replace('\r', ""));
            let diff = similar::TextDiff::from_lines(&old, &new)
                .unified_diff()
                .context_radius(0)
                .header(&linted.path, &linted.path)
                .to_string();
            // Nobody should be asked to approve a diff that `--quiet` hid.
            for line in diff.lines() {
                if self.yes {
                    console.say(line);
                } else {
                    console.answer(line);
                }
            }
            shown.insert(location.to_owned(), linted.path.clone());
            plan.edit(location.to_owned(), before, fixed.bytes);
        }
        let writes = !plan.is_empty() && !self.write.dry_run;
        if writes && !self.yes && !console.confirm("Apply these changes?")? {
            return Err(cancelled());
        }
        let show = |path: &Path| shown[path].clone();
        console.apply(&plan, self.write.dry_run, report, show)?;
        Ok(writes)
    }

    /// The agent's own colour in lower case, or else the one that fits, or else the user's choice.
    fn colour_for(&self, console: &Console, linted: &Linted) -> Result<Option<&'static str>> {
        let own = linted.colour.as_deref().unwrap_or_default();
        let settled = house_colour(&own.to_lowercase()).or(linted.recommended_colour());
        if settled.is_some() || self.yes || self.write.dry_run {
            return Ok(settled);
        }
        let choices = if linted.fitting_colours.is_empty() {
            joined(COLOURS.map(|(colour, ..)| colour))
        } else {
            joined(&linted.fitting_colours)
        };
        let question = format!("Colour for {} ({choices}; empty to skip):", linted.path);
        while let Some(answer) = console.ask(&question)?.filter(|answer| !answer.is_empty()) {
            if let Some(colour) = house_colour(&answer.to_lowercase()) {
                return Ok(Some(colour));
            }
        }
        Ok(None)
    }
}

fn pick(console: &Console, all: &mut Vec<Linted>) -> Result<()> {
    if !console.can_ask() {
        return Err(Error::new("`--pick` needs a terminal").with_help("name the files instead"));
    }
    let mut rows = Vec::new();
    for (linted, number) in all.iter().zip(1..) {
        rows.push(vec![format!("{number}"), linted.path.clone()]);
    }
    console.table("", &rows);
    while !all.is_empty() {
        let answer = console.ask("Which? Numbers, or empty for all:")?;
        let answer = answer.ok_or_else(cancelled)?;
        let words = answer.split([',', ' ']).filter(|word| !word.is_empty());
        if let Ok(chosen) = words.map(str::parse).collect::<Result<Vec<usize>, _>>()
            && chosen.iter().all(|number| (1..=all.len()).contains(number))
        {
            let mut number = 0;
            all.retain(|_| {
                number += 1;
                chosen.is_empty() || chosen.contains(&number)
            });
            break;
        }
    }
    Ok(())
}
