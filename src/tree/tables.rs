//! Loads the files that a policy names one by one: role tables, registries and the hash record; and
//! the policy itself.

use crate::digest::Digest;
use crate::error::Result;
use crate::facts::Subject;
use crate::report::{Finding, Partial};
use crate::roles::{HashRecord, Layout, RECORD_PATH, Table};
use crate::rules::Rule;
use crate::source::{File, Source};
use crate::trust::{POLICY_PATH, Policy, PolicyFile};

/// The role table that the team works from. The policy calls it `roster`.
pub(crate) struct WorkingTable {
    pub file: File,
    pub hash: Digest,
    pub table: Option<Table>,
}

impl WorkingTable {
    /// `None` if the policy names none, or with a problem if the file cannot be had.
    pub fn read(source: &Source<'_>, policy: &Policy) -> Result<Partial<Option<Self>>> {
        let mut problems = Vec::new();
        let working = load_table_file(source, policy.working_table.as_deref(), &mut problems)?.map(
            |(file, bytes)| {
                let table =
                    Table::read(&file.path, &bytes, &policy.tables.roster).report_to(&mut problems);
                Self {
                    file,
                    hash: Digest::of_text(&bytes),
                    table,
                }
            },
        );
        Ok(Partial::new(working, problems))
    }
}

pub(crate) fn read_table(
    source: &Source<'_>,
    path: Option<&str>,
    layout: &Layout,
) -> Result<Partial<Option<Table>>> {
    let mut problems = Vec::new();
    let loaded = load_table_file(source, path, &mut problems)?;
    let table = loaded
        .and_then(|(file, bytes)| Table::read(&file.path, &bytes, layout).report_to(&mut problems));
    Ok(Partial::new(table, problems))
}

pub(super) fn read_registries(
    source: &Source<'_>,
    policy: &Policy,
) -> Result<Partial<Vec<Subject>>> {
    let (mut roles, mut problems) = (Vec::new(), Vec::new());
    for registry in &policy.registries {
        if let Some((file, bytes)) = load_table_file(source, Some(&registry.file), &mut problems)? {
            roles.extend(registry.read(&file.path, &bytes).report_to(&mut problems));
        }
    }
    Ok(Partial::new(roles, problems))
}

fn load_table_file(
    source: &Source<'_>,
    path: Option<&str>,
    problems: &mut Vec<Finding>,
) -> Result<Option<(File, Vec<u8>)>> {
    let Some(path) = path else { return Ok(None) };
    let known = problems.len();
    let loaded = source.load(path)?.report_to(problems);
    if loaded.is_none() && problems.len() == known {
        let help = "restore it and `git add` it; to stop guarding it, change the policy and run `agentguard sign --allow-weaker --reason \"…\"`";
        problems.push(
            Finding::new(Rule::TableUnreadable, format!("{path} is missing"))
                .in_file(path)
                .help(help),
        );
    }
    Ok(loaded)
}

pub(crate) fn read_record(source: &Source<'_>) -> Result<Partial<Option<HashRecord>>> {
    Ok(source
        .load(RECORD_PATH)?
        .map(|loaded| loaded.map(|(_, bytes)| HashRecord::read(&bytes))))
}

/// The editable policy. It is `None` with no problem only if there is no such file.
pub(crate) fn read_policy(source: &Source<'_>) -> Result<Partial<Option<PolicyFile>>> {
    let mut problems = Vec::new();
    let Some((file, bytes)) = source.load(POLICY_PATH)?.report_to(&mut problems) else {
        return Ok(Partial::new(None, problems));
    };
    // A limit that is reached here must not be a rule that the policy itself can lower.
    let invalid = |flaw| Finding {
        rule: Rule::PolicyUnsigned,
        ..Finding::from_flaw(Rule::PolicyUnsigned, &file.path, flaw)
    };
    let policy = PolicyFile::read(&bytes)
        .map_err(|flaw| problems.push(invalid(flaw)))
        .ok();
    Ok(Partial::new(policy, problems))
}

impl PolicyFile {
    /// The policy of a guarded repository, where a missing one is a problem too.
    pub fn required(source: &Source<'_>) -> Result<Partial<Option<Self>>> {
        let mut problems = Vec::new();
        let file = read_policy(source)?.report_to(&mut problems);
        if file.is_none()
            && !problems
                .iter()
                .any(|problem| problem.rule == Rule::PolicyUnsigned)
        {
            let missing = Finding::new(Rule::PolicyUnsigned, "the policy file is missing");
            problems.push(missing.in_file(POLICY_PATH).help("restore it from git"));
        }
        Ok(Partial::new(file, problems))
    }
}
