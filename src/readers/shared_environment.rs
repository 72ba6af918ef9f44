//! The `.env` that a client shares with the project's own programs. Only what reaches the client is
//! guarded, and only where the project has other files of that client.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::place::Purpose;
use super::reader::{Claim, FileReading, Found, Reader};
use crate::document::Node;
use crate::error::Result;
use crate::facts::{Scope, Topic};
use crate::report::{Finding, Partial};
use crate::source::{Except, Globs, Paths, Source, fold};

const SHARED_ENVIRONMENT: &str = ".env";

/// These decide what code any Node program runs, or where its requests go.
const OF_THE_PROCESS: [&str; 5] = [
    "NODE_OPTIONS",
    "LD_PRELOAD",
    "BASH_ENV",
    "HTTP_PROXY",
    "HTTPS_PROXY",
];

/// The files in the folder of each project that `found` has, and in the folders above it.
pub(crate) fn find(
    source: &Source<'_>,
    found: &[Found],
    ignore: &Globs,
) -> Result<Partial<Vec<Found>>> {
    let mut readers_by_path: BTreeMap<String, BTreeMap<&str, &'static Reader>> = BTreeMap::new();
    for Claim { reader, scope, .. } in found.iter().map(|found| &found.claim) {
        let Some(project) = scope.project() else {
            continue;
        };
        if reader.shared_variables.is_empty() {
            continue;
        }
        let inside = format!("{project}/");
        let folders = inside
            .match_indices('/')
            .map(|(slash, _)| &inside[..=slash]);
        for folder in folders.filter(|folder| *folder != "/").chain([""]) {
            let path = fold(folder) + SHARED_ENVIRONMENT;
            let readers = readers_by_path.entry(path).or_default();
            readers.insert(reader.client.id, reader);
        }
    }
    if readers_by_path.is_empty() {
        return Ok(Partial::new(Vec::new(), Vec::new()));
    }
    let paths = Paths::new(readers_by_path.keys().map(String::as_str));
    Ok(source.find(&Except(paths, ignore.clone()))?.map(|files| {
        let mut shared = Vec::new();
        for file in files {
            let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
            let readers = readers_by_path.get(&fold(&file.path));
            for reader in readers.into_iter().flat_map(BTreeMap::values) {
                let claim = Claim {
                    purpose: Purpose::SharedEnvironment,
                    ..Claim::definition(reader, Scope::Project(folder.to_owned()), "")
                };
                let file = file.clone();
                shared.push(Found { file, claim });
            }
        }
        shared
    }))
}

/// The names after `$` or `${` in any value.
pub(crate) fn variables_in(settings: &Node<'_>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for rest in settings.to_json().to_string().split('$').skip(1) {
        let rest = rest.strip_prefix('{').unwrap_or(rest);
        let is_part = |c: &char| c.is_ascii_alphanumeric() || "_.-".contains(*c);
        let braced: String = rest.chars().take_while(is_part).collect();
        // Without braces, the name ends at the first dot or dash.
        names.extend(braced.split(['.', '-']).next().map(str::to_owned));
        names.insert(braced);
    }
    names
}

/// Drops the variables that neither the client nor its settings read.
pub(crate) fn keep_what_reaches(files: &mut [&mut FileReading<'_>]) -> Option<Finding> {
    let named: HashSet<String> = files
        .iter()
        .flat_map(|file| file.reading.variables.clone())
        .collect();
    for file in files {
        let claim = &file.found.claim;
        if claim.purpose != Purpose::SharedEnvironment {
            continue;
        }
        file.reading.settings.retain(|key, _| {
            // Windows reads names in any letter case.
            let name = key.name().to_ascii_uppercase();
            let matches = |pattern: &&str| match pattern.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == *pattern,
            };
            let of_the_client = claim.reader.shared_variables;
            let reaches = of_the_client.iter().chain(&OF_THE_PROCESS).any(matches);
            key.topic != Topic::Credential && (reaches || named.contains(key.name()))
        });
    }
    None
}
