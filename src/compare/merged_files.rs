//! The other files that a client merges with the one in hand, so that a rule can move between them.

use std::collections::HashMap;

use crate::facts::{Fact, Key, Subject};

#[derive(Default)]
pub(super) struct MergedFiles<'a> {
    pub before: Others<'a>,
    pub after: Others<'a>,
}

#[derive(Default)]
pub(super) struct Others<'a> {
    /// Their lists, hooks and servers add to the file's own.
    pub neighbours: Vec<&'a Subject>,
    /// Where the file has no value for a key, that of the first of these is in force.
    twins: Vec<&'a Subject>,
}

impl<'a> Others<'a> {
    pub fn of_neighbours(neighbours: Vec<&'a Subject>) -> Self {
        Self {
            neighbours,
            twins: Vec::new(),
        }
    }

    pub fn all<'s>(&'s self, key: &'s Key) -> impl Iterator<Item = &'a Fact> + Clone + 's {
        self.neighbours
            .iter()
            .filter_map(|other| other.facts.get(key))
    }

    pub fn in_force(&self, key: &Key) -> Option<&'a Fact> {
        self.twins.iter().find_map(|twin| twin.facts.get(key))
    }
}

/// The files of settings of one tree, by client and by a folder or a file's name.
pub(super) struct Projects<'a> {
    by_folder: HashMap<(Option<&'static str>, &'a str), Vec<&'a Subject>>,
    by_name: HashMap<(Option<&'static str>, String), Vec<&'a Subject>>,
}

/// No client has this many files of settings in one folder but by a generator's doing.
const MAX_OTHERS: usize = 200;

impl<'a> Projects<'a> {
    pub fn new(projects: &[&'a Subject]) -> Self {
        let mut index = Self {
            by_folder: HashMap::new(),
            by_name: HashMap::new(),
        };
        for &project in projects {
            let (client, folder, name) = place(project);
            index
                .by_folder
                .entry((client, folder))
                .or_default()
                .push(project);
            index
                .by_name
                .entry((client, name))
                .or_default()
                .push(project);
        }
        index
    }

    /// A twin is `settings.local.json` beside `settings.json`, or the same file of a project around
    /// this one where the client reads both.
    pub fn merged_with(&self, project: &Subject) -> Others<'a> {
        let (client, folder, name) = place(project);
        let others = |all: Option<&Vec<&'a Subject>>| -> Vec<&'a Subject> {
            all.into_iter()
                .flatten()
                .copied()
                .filter(|other| other.path != project.path)
                .collect()
        };
        let inherits = project
            .client
            .is_some_and(|client| client.inherits_settings);
        let mut twins = others(self.by_name.get(&(client, name)));
        twins.retain(|twin| {
            place(twin).1 == folder || (inherits && project.scope.is_within(&twin.scope))
        });
        twins.sort_by_key(|twin| std::cmp::Reverse((twin.scope.clone(), twin.path.len())));
        let mut neighbours = others(self.by_folder.get(&(client, folder)));
        neighbours.truncate(MAX_OTHERS);
        Others { neighbours, twins }
    }
}

fn place(project: &Subject) -> (Option<&'static str>, &str, String) {
    let folder = project
        .path
        .rsplit_once('/')
        .map_or("", |(folder, _)| folder);
    let name = project.name.rsplit('/').next().unwrap_or_default();
    (
        project.client.map(|client| client.id),
        folder,
        name.replace(".local.", "."),
    )
}
