//! The tables, the policy, the agent files and the code of a tree.

use super::code::{self, Named};
use crate::clients::READERS;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Coverage, Subject, Subjects};
use crate::readers::{Found, Search, Terms, read_all};
use crate::report::{Finding, Partial, Rule};
use crate::roles::{HashRecord, Layout, RECORD_PATH, Table};
use crate::source::{File, Globs, Source};
use crate::trust::{POLICY_PATH, Policy, PolicyFile, Roster};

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

fn read_registries(source: &Source<'_>, policy: &Policy) -> Result<Partial<Vec<Subject>>> {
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

impl Policy {
    /// A file that can be read in two ways is read as `signed` has it, if that has the same
    /// coverage.
    pub fn search<'a>(
        &'a self,
        coverage: Coverage,
        signed: Option<&'a Roster>,
    ) -> Result<Search<'a>> {
        Ok(Search {
            also: Globs::new(&self.definitions)?,
            ignore: Globs::new(&self.ignore)?,
            terms: Terms::new(coverage, &self.inert),
            signed: signed
                .filter(|roster| roster.coverage == coverage)
                .map(|roster| &roster.subjects),
            ..Search::new(READERS)
        })
    }
}

/// All but the packets, which can be many.
pub(crate) struct Scan<'p> {
    pub policy: &'p Policy,
    pub coverage: Coverage,
    pub spec: Option<Table>,
    pub working: Option<WorkingTable>,
    pub agent_files: Vec<Found>,
    /// Those that a client runs unasked.
    pub code_files: Vec<File>,
    pub pinned_files: Vec<File>,
    /// All but the roles, which are in the tables.
    pub subjects: Subjects,
}

impl<'p> Scan<'p> {
    pub fn read(
        source: &Source<'_>,
        policy: &'p Policy,
        coverage: Coverage,
        signed: Option<&Roster>,
    ) -> Result<Partial<Self>> {
        let mut problems = Vec::new();
        let search = policy.search(coverage, signed)?;
        let agent_files = search.files(source)?.report_to(&mut problems);
        let spec = read_table(source, policy.spec.as_deref(), &policy.tables.spec)?
            .report_to(&mut problems);
        let working = WorkingTable::read(source, policy)?.report_to(&mut problems);
        let mut subjects =
            coverage.narrow(read_all(source, &agent_files, search.terms)?.report_to(&mut problems));
        let (mut code, mut code_files) = (Vec::new(), Vec::new());
        if coverage > Coverage::One {
            let named = Named::by(subjects.all.iter(), &agent_files);
            code_files = named
                .files(source, &agent_files, &search.ignore)?
                .report_to(&mut problems);
            code = named
                .subjects(source, &code_files)?
                .report_to(&mut problems);
            subjects
                .all
                .extend(read_registries(source, policy)?.report_to(&mut problems));
        }
        let pinned_files = code::pinned_files(source, policy)?.report_to(&mut problems);
        let pins = code::digests(source, &pinned_files, coverage)?.report_to(&mut problems);
        subjects.all.extend(code::with_pins(code, pins));
        Ok(Partial::new(
            Self {
                policy,
                coverage,
                spec,
                working,
                agent_files,
                code_files,
                pinned_files,
                subjects,
            },
            problems,
        ))
    }

    pub fn working_table(&self) -> Option<&Table> {
        self.working.as_ref()?.table.as_ref()
    }

    /// Its subjects, and the rows of each of its tables.
    pub fn with_roles(&self) -> Subjects {
        let mut subjects = self.subjects.clone();
        subjects.all.extend(self.tables().flat_map(Table::subjects));
        subjects
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.spec.iter().chain(self.working_table())
    }
}
