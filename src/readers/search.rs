//! Finds every client's files in a tree.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::filters::{Markdown, Near, Referenced, UsualPlaces};
use super::outcome::Outcome;
use super::place::Purpose;
use super::reader::{Claim, Found, ReadOptions, Reader, Reference};
use super::{parts, shared_environment};
use crate::error::Result;
use crate::facts::{Scope, Subjects};
use crate::report::{Finding, Partial};
use crate::source::{Except, File, Globs, Paths, Source, fold};

pub(crate) struct Search<'a> {
    pub readers: &'a [&'static Reader],
    /// Further definitions, in the format of the first of `readers`.
    pub also: Globs,
    pub ignore: Globs,
    pub options: ReadOptions<'a>,
    /// Settles whose a file is, where its name does not.
    pub signed: Option<&'a Subjects>,
    /// Look only around these files, which is quicker in a large tree.
    pub near: Option<&'a Paths>,
}

/// A file can have several claims, since being referred to never takes it from another reader.
type Claims = BTreeMap<String, Vec<Found>>;

impl<'a> Search<'a> {
    pub fn new(readers: &'a [&'static Reader]) -> Self {
        let (also, ignore) = Default::default();
        Self {
            readers,
            also,
            ignore,
            options: ReadOptions::for_the_guard(),
            signed: None,
            near: None,
        }
    }

    /// Every claimed file, by path.
    pub fn files(&self, source: &Source<'_>) -> Result<Partial<Vec<Found>>> {
        let mut problems = Vec::new();
        let mut found = Claims::new();
        let usual = UsualPlaces::new(self.readers);
        for file in self.in_usual_places(source)?.report_to(&mut problems) {
            if let Some(claim) = usual.claim(&file.path) {
                found.insert(file.path.clone(), vec![Found { claim, file }]);
            }
        }
        let (of_agents, of_parts): (Vec<_>, Vec<_>) =
            (self.references(source, &found)?.into_iter())
                .partition(|reference| reference.claim.purpose == Purpose::Definition);
        self.add_referenced(source, &of_agents, &mut found, &mut problems)?;
        if !self.also.is_empty() {
            for file in source
                .find(&Except(Markdown(self.also.clone()), self.ignore.clone()))?
                .report_to(&mut problems)
            {
                let claims = found.entry(file.path.clone()).or_default();
                let yields = |known: &Found| {
                    known.claim.is_loose
                        || known.claim.purpose == Purpose::Instructions
                        || known.claim.reader.is_a_row
                };
                if claims.iter().all(yields) {
                    let scope = Scope::Folder(
                        file.path
                            .rsplit_once('/')
                            .map_or("", |(folder, _)| folder)
                            .to_owned(),
                    );
                    *claims = vec![named_after_its_file(
                        file,
                        &Claim::definition(self.readers[0], scope, ""),
                    )];
                }
            }
        }
        if !of_parts.is_empty() {
            for part in parts::find(source, &of_parts, &self.ignore)?.report_to(&mut problems) {
                let claims = found.entry(part.file.path.clone()).or_default();
                // A file that is read for what it means is not also signed whole.
                claims.retain(|known| known.claim.purpose != Purpose::Code);
                if claims
                    .iter()
                    .all(|known| known.claim.purpose != part.claim.purpose)
                {
                    claims.push(part);
                }
            }
        }
        let mut found: Vec<Found> = found.into_values().flatten().collect();
        for sort_out in self.readers.iter().filter_map(|reader| reader.sort_out) {
            sort_out(source, &mut found, self.signed)?;
        }
        drop_links_to_other_clients(&mut found);
        drop_links_to_outer_projects(&mut found);
        parts::drop_linked_skills(&mut found, self.readers);
        let shared = shared_environment::find(source, &found, &self.ignore)?;
        found.extend(shared.report_to(&mut problems));
        Ok(Partial::new(found, problems))
    }

    /// With `near`, those files are listed too.
    pub fn in_usual_places(&self, source: &Source<'_>) -> Result<Partial<Vec<File>>> {
        let usual = UsualPlaces::new(self.readers);
        match self.near {
            Some(paths) => source.find(&Except(Near(usual, paths.clone()), self.ignore.clone())),
            None => source.find(&Except(usual, self.ignore.clone())),
        }
    }

    fn add_referenced(
        &self,
        source: &Source<'_>,
        references: &[Arc<Reference>],
        found: &mut Claims,
        problems: &mut Vec<Finding>,
    ) -> Result<()> {
        // A path that a guarded file spells out is read, even where the policy ignores it.
        let (ignorable, firm): (Vec<_>, Vec<_>) = references
            .iter()
            .partition(|reference| reference.is_default);
        let mut seen = BTreeSet::new();
        for (references, ignore) in [(firm, &Globs::default()), (ignorable, &self.ignore)] {
            if references.is_empty() {
                continue;
            }
            let referenced = Referenced::new(&references);
            for file in source
                .find(&Except(referenced.clone(), ignore.clone()))?
                .report_to(problems)
            {
                let Some(Reference { claim, path, .. }) = referenced
                    .reference_to(&fold(&file.path))
                    .map(AsRef::as_ref)
                else {
                    continue;
                };
                if !seen.insert(file.path.clone()) {
                    continue;
                }
                let claims = found.entry(file.path.clone()).or_default();
                let is_same_agent = |known: &Claim| {
                    known.is_by(claim.reader)
                        && known.purpose == Purpose::Definition
                        && known.scope == claim.scope
                };
                claims.retain(|known| !known.claim.is_loose && !is_same_agent(&known.claim));

                let mut found = named_after_its_file(file, claim);
                let depth = path.split('/').count();
                let inside = found.file.path.splitn(depth + 1, '/').nth(depth);
                let subfolder = inside.and_then(|inside| inside.rsplit_once('/'));
                found.claim.subfolder = subfolder.map_or("", |(folders, _)| folders).to_owned();
                claims.push(found);
            }
        }
        Ok(())
    }

    fn references(&self, source: &Source<'_>, found: &Claims) -> Result<Vec<Arc<Reference>>> {
        let manifests: Vec<&Found> = found
            .values()
            .flatten()
            .filter(|found| found.claim.purpose == Purpose::Manifest)
            .collect();
        // Each manifest is read again for its facts, and its problems are reported then.
        let read = Outcome::read_each(source, &manifests, self.options)?.report_to(&mut Vec::new());
        let mut references = Vec::from_iter(
            read.into_iter()
                .flat_map(|(_, outcome)| outcome.reading.references),
        );
        // Where a plugin's own manifest lists its agents, a marketplace cannot bring back the usual
        // folder.
        let is_of_agents = |reference: &Reference| reference.claim.purpose == Purpose::Definition;
        let has_own_list = |reference: &&Arc<Reference>| {
            is_of_agents(reference) && !reference.is_second_hand && !reference.is_default
        };
        let listing: BTreeSet<Scope> = references
            .iter()
            .filter(has_own_list)
            .map(|reference| reference.claim.scope.clone())
            .collect();
        references.retain(|reference| {
            !(is_of_agents(reference)
                && reference.is_second_hand
                && reference.is_default
                && listing.contains(&reference.claim.scope))
        });
        // A later reference wins, and a plugin for several clients is read as the first of them.
        references.sort_by_cached_key(|reference| {
            let position = self
                .readers
                .iter()
                .position(|reader| reference.claim.is_by(reader));
            let other_plugin = position.filter(|_| reference.claim.reader.is_a_row);
            (std::cmp::Reverse(other_plugin), !reference.is_second_hand)
        });
        Ok(references)
    }
}

fn named_after_its_file(file: File, claim: &Claim) -> Found {
    let mut claim = Claim {
        is_miscased: file.path.ends_with(".MD"),
        ..claim.clone()
    };
    if claim.default_name.is_empty() {
        claim.default_name = file
            .name()
            .rsplit_once('.')
            .map_or(file.name(), |(stem, _)| stem)
            .to_owned();
    }
    Found { file, claim }
}

/// Teams link `.kiro` or `.agents/agents` to `.claude`, so that every client finds the same files. Each
/// is judged once, by the client whose file it is.
fn drop_links_to_other_clients(found: &mut Vec<Found>) {
    let is_second_hand =
        |found: &Found| found.claim.reader.is_a_row || found.claim.purpose == Purpose::Unknown;
    let is_a_link = |found: &Found| found.file.real_path() != found.file.path.as_bytes();
    if found.iter().any(is_a_link) {
        let originals = found
            .iter()
            .filter(|found| !is_a_link(found) && found.claim.purpose != Purpose::Instructions);
        let originals =
            BTreeSet::from_iter(originals.map(|found| found.file.real_path().to_owned()));
        found.retain(|found| {
            !(is_second_hand(found)
                && is_a_link(found)
                && originals.contains(found.file.real_path()))
        });
    }
}

/// A package that links to the files of the project around it brings nothing of its own. With
/// another project between the two it does, since its link then wins over that project's files.
fn drop_links_to_outer_projects(found: &mut Vec<Found>) {
    if found
        .iter()
        .all(|found| found.file.real_path() == found.file.path.as_bytes())
    {
        return;
    }
    let mut by_project: HashMap<(&str, &str), HashMap<&str, &[u8]>> = HashMap::new();
    for found in found.iter() {
        if let Some((project, inside)) = place_in_project(found) {
            let files = by_project
                .entry((found.claim.reader.client.id, project))
                .or_default();
            files.insert(inside, found.file.real_path());
        }
    }
    let is_repeat = |found: &Found| {
        let Some((project, inside)) =
            place_in_project(found).filter(|(project, _)| !project.is_empty())
        else {
            return false;
        };
        let mut outer = project
            .rmatch_indices('/')
            .map(|(slash, _)| &project[..slash])
            .chain([""]);
        let nearest =
            outer.find_map(|folder| by_project.get(&(found.claim.reader.client.id, folder)));
        nearest.is_some_and(|files| files.get(inside) == Some(&found.file.real_path()))
    };
    let repeats: Vec<bool> = found.iter().map(is_repeat).collect();
    let mut repeats = repeats.into_iter();
    found.retain(|_| repeats.next() == Some(false));
}

/// The project's folder, and the file's path from there.
fn place_in_project(found: &Found) -> Option<(&str, &str)> {
    let project = found.claim.scope.project()?;
    Some((
        project,
        found
            .file
            .path
            .strip_prefix(project)?
            .trim_start_matches('/'),
    ))
}
