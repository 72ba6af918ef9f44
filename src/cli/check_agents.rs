use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::console::cancelled;
use super::{Console, DryRun};
use crate::error::{Error, Result};
use crate::files::Plan;
use crate::harness::Found;
use crate::lint::colour::{COLOURS, house_colour};
use crate::lint::fix::fix;
use crate::lint::select::Selection;
use crate::lint::{Linted, Status, mark_duplicates};
use crate::report::{Finding, Report, Rule};
use crate::source::{in_parallel, read_file_within_limit, read_named_file};
use crate::text::{counted, joined};
use crate::trust::Profile;

/// Lint agent definitions; needs no repository and no key
///
/// An error means that the agent will not load, or will not behave as written.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard check-agents\n  agentguard check-agents .claude/agents --profile house --fix"
)]
pub(super) struct CheckAgents {
    /// Files and folders [default: every definition in the project]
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
        self.paths.iter().try_for_each(|path| selection.add_path(path))?;
        if self.user {
            selection.add_user_folders()?;
        }
        let profile = self.profile.or(selection.policy.as_ref().and_then(|policy| policy.lint)).unwrap_or_default();
        let files = selection.take_files();
        let mut report = Report::default();
        let mut all = lint(&files, &selection, profile);
        if self.pick {
            pick(console, &mut all)?;
        }
        if self.fix && self.mend(console, &files, &all, &mut report)? {
            let chosen: std::collections::BTreeSet<String> = all.into_iter().map(|linted| linted.path).collect();
            all = lint(&files, &selection, profile);
            all.retain(|linted| chosen.contains(&linted.path));
        }
        match &all[..] {
            [] => console.answer("no agent definitions were found"),
            [one] => describe_one(console, one),
            many => describe_many(console, many, profile),
        }
        let entry = |linted: &Linted| {
            let name = linted.definition.as_ref().map(|definition| definition.label());
            json!({ "path": linted.path, "name": name, "status": linted.status(), "color": linted.colour, "recommended_color": linted.recommended_colour(), "add": linted.additions })
        };
        report.detail("agents", all.iter().map(entry).collect::<Vec<_>>());
        report.checked.definitions = all.len();
        report.findings.extend(all.into_iter().flat_map(|linted| linted.findings));
        report.sort();
        if report.checked.any() {
            console.end_with_verdict();
        }
        Ok(report)
    }

    /// Says whether anything was written.
    fn mend(&self, console: &Console, files: &[Found], all: &[Linted], report: &mut Report) -> Result<bool> {
        let by_path: BTreeMap<&str, &Found> = files.iter().map(|found| (found.file.path.as_str(), found)).collect();
        let (mut plan, mut shown) = (Plan::default(), BTreeMap::new());
        for linted in all {
            let has = |rule| linted.findings.iter().any(|finding| finding.rule == rule);
            let lacks_colour = has(Rule::ColorMissing) || has(Rule::ColorInvalid);
            let Some(found) = by_path.get(linted.path.as_str()) else { continue };
            let Some(location) = found.file.location().filter(|_| lacks_colour || has(Rule::YamlInvalid)) else {
                continue;
            };
            let before = read_named_file(location)?;
            let fixed = fix(found, &before, if lacks_colour { self.colour_for(console, linted)? } else { None });
            report.notes.extend(fixed.held_back.then(|| {
                format!("{}: a fix was left out, because it would change what the harness loads", linted.path)
            }));
            let [old, new] = [&before, &fixed.bytes].map(|bytes| String::from_utf8_lossy(bytes).replace('\r', ""));
            let diff = similar::TextDiff::from_lines(&old, &new)
                .unified_diff()
                .context_radius(0)
                .header(&linted.path, &linted.path)
                .to_string();
            // Nobody should be asked to approve a diff that `--quiet` hid.
            diff.lines().for_each(|line| if self.yes { console.say(line) } else { console.answer(line) });
            shown.insert(location.to_owned(), linted.path.clone());
            plan.edit(location.to_owned(), before, fixed.bytes);
        }
        if !(plan.is_empty() || self.yes || self.write.dry_run || console.confirm("Apply these changes?")?) {
            return Err(cancelled());
        }
        console.apply(&plan, self.write.dry_run, report, |path| shown[path].clone())?;
        Ok(!plan.is_empty() && !self.write.dry_run)
    }

    fn colour_for(&self, console: &Console, linted: &Linted) -> Result<Option<&'static str>> {
        let settled = linted
            .colour
            .as_ref()
            .and_then(|colour| house_colour(&colour.to_lowercase()))
            .or(linted.recommended_colour());
        if settled.is_some() || self.yes || self.write.dry_run {
            return Ok(settled);
        }
        let choices = if linted.fitting_colours.is_empty() {
            joined(COLOURS.map(|(colour, ..)| colour))
        } else {
            joined(&linted.fitting_colours)
        };
        while let Some(answer) = console
            .ask(&format!("Colour for {} ({choices}; empty to skip):", linted.path))?
            .filter(|answer| !answer.is_empty())
        {
            if let Some(colour) = house_colour(&answer.to_lowercase()) {
                return Ok(Some(colour));
            }
        }
        Ok(None)
    }
}

/// A file that cannot be read is a finding of its own, and hides no other.
fn lint(files: &[Found], selection: &Selection, profile: Profile) -> Vec<Linted> {
    let one = |buffer: &mut Vec<u8>, found: &Found| {
        let mut linted = match read_file_within_limit(&found.file, buffer) {
            Ok(()) => Linted::of(found, buffer, profile, selection.named.contains(&found.file.path))?,
            Err(problem) => Linted::unread(*problem),
        };
        found
            .file
            .location()
            .and_then(|location| std::path::absolute(location).ok())
            .into_iter()
            .for_each(|location| linted.check_skills(&location));
        Some(linted)
    };
    let mut all: Vec<Linted> = in_parallel(files, Vec::new, one).flatten().collect();
    all.extend(selection.problems.iter().cloned().map(Linted::unread));
    mark_duplicates(&mut all);
    for (policy, linted) in selection.policy.iter().cycle().zip(&mut all) {
        policy.apply_levels(&mut linted.findings);
    }
    all
}

fn pick(console: &Console, all: &mut Vec<Linted>) -> Result<()> {
    if !console.can_ask() {
        return Err(Error::new("`--pick` needs a terminal").with_help("name the files instead"));
    }
    console.table(
        "",
        &all.iter()
            .enumerate()
            .map(|(index, linted)| vec![(index + 1).to_string(), linted.path.clone()])
            .collect::<Vec<_>>(),
    );
    while !all.is_empty() {
        let answer = console.ask("Which? Numbers, or empty for all:")?.ok_or_else(cancelled)?;
        let numbers = answer
            .split([',', ' '])
            .filter(|word| !word.is_empty())
            .map(|word| word.parse().ok().filter(|number| (1..=all.len()).contains(number)));
        if let Some(chosen) = numbers.collect::<Option<Vec<usize>>>() {
            let mut numbers = 1..;
            all.retain(|_| numbers.next().is_some_and(|number| chosen.is_empty() || chosen.contains(&number)));
            break;
        }
    }
    Ok(())
}

fn area(rule: Rule) -> &'static str {
    match rule {
        Rule::ColorMissing | Rule::ColorInvalid | Rule::ColorMismatch => "colour",
        Rule::FenceUnclosed | Rule::HeadingMissing | Rule::HeadingMismatch => "Markdown",
        Rule::HouseName | Rule::DefinitionShadowed => "name",
        Rule::ModelUnknown
        | Rule::ToolUnknown
        | Rule::ToolConflict
        | Rule::SkillMissing
        | Rule::SectionMissing
        | Rule::BodyNotEnglish => "practice",
        _ => "header",
    }
}

/// The worst severity and the rules, or "ok".
fn outcome<'a>(findings: impl Iterator<Item = &'a Finding> + Clone) -> [String; 2] {
    let worst =
        findings.clone().map(|finding| finding.severity).min().map_or("ok".to_owned(), |severity| severity.to_string());
    [worst, joined(findings.map(|finding| finding.rule).collect::<std::collections::BTreeSet<_>>())]
}

fn describe_one(console: &Console, linted: &Linted) {
    console.say(&linted.path);
    let row = |name: &str| {
        [name.to_owned()]
            .into_iter()
            .chain(outcome(linted.findings.iter().filter(|finding| area(finding.rule) == name)))
            .collect()
    };
    console.say_table("  ", &["header", "colour", "Markdown", "name", "practice"].map(row));
    console.say("");
    if !linted.additions.is_empty() {
        console.after_findings(
            ["Lines to add:".to_owned()].into_iter().chain(linted.additions.iter().map(|line| format!("  {line}"))),
        );
    }
}

fn describe_many(console: &Console, all: &[Linted], profile: Profile) {
    let row = |linted: &Linted| {
        let [worst, rules] = outcome(linted.findings.iter());
        vec![worst, linted.path.clone(), rules]
    };
    console.say_table("", &all.iter().map(row).collect::<Vec<_>>());
    console.say("");
    let kinds = [
        (Status::Compliant, "compliant"),
        (Status::MissingColor, "missing colour"),
        (Status::InvalidColor, "invalid colour"),
        (Status::Other, "other errors"),
    ];
    let totals = kinds.map(|(status, label)| {
        let count = all.iter().filter(|linted| linted.status() == status).count();
        format!("{count} {label} ({:.0}%)", 100.0 * count as f64 / all.len() as f64)
    });
    console.after_findings([format!("{}: {}", counted(all.len(), "agent"), joined(totals))]);
    let lacks_colour = |linted: &&Linted| {
        profile == Profile::House && matches!(linted.status(), Status::MissingColor | Status::InvalidColor)
    };
    for (colour, purpose, _) in COLOURS {
        let paths = all
            .iter()
            .filter(lacks_colour)
            .filter(|linted| linted.recommended_colour() == Some(colour))
            .map(|linted| &linted.path);
        console.after_findings(
            Some(joined(paths))
                .filter(|paths| !paths.is_empty())
                .map(|paths| format!("recommended {colour} ({purpose}): {paths}")),
        );
    }
}
