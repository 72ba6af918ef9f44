//! Reads the role table of a Markdown file.

use super::columns::{Columns, Layout};
use super::markdown::{self, Grid};
use super::rows::{FallbackEffort, Reader};
use super::{Roles, cell, role_subjects, stray};
use crate::facts::Subject;
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::text::{Flaw, Spot, Text};

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub path: String,
    pub header: Spot,
    /// Each role is stated where its name stands.
    pub roles: Roles,
    /// The role column's header, where another column could have been meant.
    pub guessed_role_column: Option<String>,
    pub fallback_efforts: Vec<FallbackEffort>,
}

impl Table {
    pub fn subjects(&self) -> Vec<Subject> {
        role_subjects(&self.roles, &self.path)
    }

    /// Each row of the file that gives a model to a name which `table` lacks, as "line 9 (Designer)".
    pub fn rows_beside(table: Option<&Self>, bytes: &[u8]) -> Vec<String> {
        let Ok(text) = Text::decode(bytes) else {
            return Vec::new();
        };
        stray::unread_rows(&text, table.map_or(&Roles::new(), |table| &table.roles))
    }

    /// Gives what could be read. With `None`, a problem says why.
    pub fn read(path: &str, bytes: &[u8], layout: &Layout) -> Partial<Option<Self>> {
        let mut problems = Vec::new();
        Partial::new(
            Self::read_noting(path, bytes, layout, &mut problems),
            problems,
        )
    }

    fn read_noting(
        path: &str,
        bytes: &[u8],
        layout: &Layout,
        problems: &mut Vec<Finding>,
    ) -> Option<Self> {
        let unreadable = |flaw| Finding::from_flaw(Rule::TableUnreadable, path, flaw);
        let text = Text::decode(bytes)
            .and_then(|text| text.check_markup().map(|()| text))
            .map_err(|flaw| problems.push(unreadable(flaw)))
            .ok()?;
        let mut grids = markdown::grids(&text, layout.heading.as_deref());
        let is_roster = |grid: &Grid<'_>| {
            grid.in_section && Columns::find(&grid.header, &grid.rows, layout).is_some()
        };
        // Beside a plain role table, one in a looser form is more likely a summary of it.
        let mut layout = layout.clone();
        if !grids.iter().any(is_roster) {
            grids.iter_mut().for_each(Grid::drop_title_row);
            layout = layout.or_plural_headers(&grids);
        }
        let layout = &layout;
        let rosters: Vec<(&Grid<'_>, Columns)> = grids
            .iter()
            .filter(|grid| grid.in_section)
            .filter_map(|grid| Some((grid, Columns::find(&grid.header, &grid.rows, layout)?)))
            .collect();
        let mut reader = Reader::new(path, &text, problems);
        let read = rosters
            .iter()
            .try_for_each(|(grid, columns)| reader.read_grid(grid, columns));
        let Reader {
            roles,
            fallback_efforts,
            ..
        } = reader;
        read.map_err(|limit| problems.push(unreadable(limit)))
            .ok()?;
        let Some((first, columns)) = rosters.first().filter(|_| !roles.is_empty()) else {
            problems.push(unreadable(no_table(&text, layout)));
            return None;
        };
        problems.extend(stray::conflicts(path, &text, &grids, &rosters, &roles));
        Some(Self {
            path: path.to_owned(),
            header: text.spot(first.header[columns.role].range()),
            roles,
            guessed_role_column: (!columns.rival_roles.is_empty())
                .then(|| cell::plain(first.header[columns.role].text)),
            fallback_efforts,
        })
    }
}

fn no_table(text: &Text<'_>, layout: &Layout) -> Flaw {
    let message = match &layout.heading {
        _ if text.as_str().trim().is_empty() => {
            "the file is empty, so it has no role table".to_owned()
        }
        Some(heading) => format!("no role table under the heading \"{heading}\""),
        None => "no table with a role column, a model column and at least one row".to_owned(),
    };
    let help = "restore the table (`| Role | Model |`, then `|---|---|`, then a row per role), or name its columns under `tables` in the policy";
    Flaw::new(Spot::START, message, help)
}
