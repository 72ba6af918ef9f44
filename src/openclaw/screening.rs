//! Holds agent files to the signed roster of the repository that they are in, if it has one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::agent::{AgentFile, found_at};
use super::sources::Sources;
use crate::check::Stance;
use crate::error::Result;
use crate::harness::{Agents, Claim, Harness};
use crate::report::{Finding, Rule};
use crate::rules;
use crate::runtime::gate::Gate;
use crate::source::Repo;

pub(super) fn screen(sources: &mut Sources) -> Result<()> {
    let mut known: HashMap<PathBuf, bool> = HashMap::new();
    let mut root_of = |folder: &Path| {
        let is_top = |folder: &Path| folder.join(".git").exists() || folder.join(".agentguard").exists();
        folder
            .ancestors()
            .find(|folder| *known.entry(folder.to_path_buf()).or_insert_with(|| is_top(folder)))
            .map(Path::to_owned)
    };
    // A folder with no file left in it still has signed agents to miss.
    let mut by_root: BTreeMap<PathBuf, Vec<&mut AgentFile>> =
        sources.complete_folders.iter().filter_map(|folder| Some((root_of(folder)?, Vec::new()))).collect();
    for file in &mut sources.files {
        if let Some(root) = file.path.parent().and_then(&mut root_of) {
            by_root.entry(root).or_default().push(file);
        }
    }
    for (root, mut files) in by_root {
        let repo = Repo::around(&root)?;
        let Some(gate) = Gate::open(&repo, &Stance::lenient(&repo)?, &[])? else { continue };
        let broken = gate.trust.iter().find(|finding| finding.is_error());
        let findings = match (broken, gate.signed()) {
            (None, Some(signed)) => check(&repo, signed, &files),
            _ => {
                sources.complete_folders.retain(|folder| !folder.starts_with(&root));
                let reason = broken.map_or("its chain does not verify", |finding| &finding.message);
                let refusal = |file: &&mut AgentFile| {
                    let finding = Finding::new(
                        broken.map_or(Rule::SignatureInvalid, |finding| finding.rule),
                        format!("the repository cannot vouch for this agent: {reason}"),
                    );
                    finding.in_file(&repo.display_path(&file.path)).help("run `agentguard verify` there")
                };
                files.iter().map(refusal).collect()
            }
        };
        let index: HashMap<String, usize> =
            files.iter().enumerate().map(|(index, file)| (repo.display_path(&file.path), index)).collect();
        for finding in findings {
            let inside = finding.path.clone().unwrap_or_default();
            let location = root.join(&inside);
            let finding = Finding { path: Some(location.to_string_lossy().into_owned()), ..finding };
            match index.get(&inside) {
                Some(&index) => files[index].findings.push(finding),
                None if !location.exists()
                    && sources.complete_folders.iter().any(|folder| location.starts_with(folder)) =>
                {
                    sources.findings.push(finding)
                }
                None => {}
            }
        }
    }
    Ok(())
}

fn check(repo: &Repo, signed: &crate::trust::Link, files: &[&mut AgentFile]) -> Vec<Finding> {
    let (mut agents, mut findings) = (Agents::default(), Vec::new());
    for file in files {
        let path = repo.display_path(&file.path);
        if file.agent.is_some() && Claim::of(&path).is_none_or(|claim| claim.harness != Harness::Openclaw) {
            let finding = Finding::new(
                Rule::DefinitionUnreadable,
                "the guard does not know a file of this name as an OpenClaw agent, so it has no floor",
            );
            findings.push(finding.in_file(&path).help("name it AGENTS.md or NAME.agent.md"));
        }
        if signed.roster.pins.get(&path).is_some_and(|pinned| *pinned != file.digest) {
            findings.push(
                Finding::new(Rule::PinChanged, "the file is pinned, and has changed")
                    .in_file(&path)
                    .help("undo the change, or run `agentguard sign`"),
            );
        }
        let own = Agents::of_file(&found_at(&path, &file.path), &file.bytes, &mut findings);
        agents.definitions.extend(own.definitions);
        agents.unreadable.extend(own.unreadable);
        agents.flaws.extend(own.flaws);
    }
    // Other harnesses' definitions were not read, so they only seem to be missing.
    let is_ours = |finding: &Finding| {
        finding.path.as_deref().and_then(Claim::of).is_some_and(|claim| claim.harness == Harness::Openclaw)
    };
    findings.extend(rules::definitions::check(&agents, signed).into_iter().filter(is_ours));
    signed.roster.policy.apply_levels(&mut findings);
    findings
}
