//! Reads the rows of a role table into roles.

use std::collections::btree_map::Entry;

use super::columns::Columns;
use super::markdown::Grid;
use super::{Roles, cell, rendered, stray};
use crate::facts::RoleId;
use crate::facts::model::{Assignment, Effort, MAX_FALLBACKS, Model, Ranking, Verdict};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Flaw, Located, Piece, Text};

/// A role that stands in several rows counts for each.
const MAX_ROLES: usize = 2000;
/// Of all the cells that are read.
const MAX_BYTES: usize = 256 << 10;

/// A fallback with an effort of its own, as in `opus (low)`.
#[derive(Clone, Debug)]
pub(crate) struct FallbackEffort {
    pub role: RoleId,
    pub model: Model,
    pub effort: Located<Effort>,
}

impl FallbackEffort {
    /// With no floor, only a low effort is.
    pub fn is_below(&self, floor: Option<&Effort>) -> bool {
        floor.map_or(self.effort.is_low(), |floor| !self.effort.meets(floor))
    }
}

type FallbackEfforts = Vec<(Model, Located<Effort>)>;

pub(super) struct Reader<'a> {
    path: &'a str,
    text: &'a Text<'a>,
    pub roles: Roles,
    pub fallback_efforts: Vec<FallbackEffort>,
    /// How many role names, and how many bytes, the rows have held so far.
    names: usize,
    bytes: usize,
    problems: &'a mut Vec<Finding>,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a str, text: &'a Text<'a>, problems: &'a mut Vec<Finding>) -> Self {
        Self {
            path,
            text,
            roles: Roles::new(),
            fallback_efforts: Vec::new(),
            names: 0,
            bytes: 0,
            problems,
        }
    }

    /// An error is a limit that was reached.
    pub fn read_grid(&mut self, grid: &Grid<'_>, columns: &Columns) -> Result<(), Flaw> {
        if let Some(&rival) = columns.rival_models.first() {
            let help = "rename one, or name the model column under `tables` in the policy";
            self.report(
                Rule::TableAmbiguous,
                grid.header[rival],
                "the table has two model columns".into(),
                help,
            );
        }
        for row in &grid.rows {
            let Some(&role_cell) = row.get(columns.role) else {
                continue;
            };
            let model_cell = row
                .get(columns.model)
                .copied()
                .unwrap_or(role_cell.after(role_cell.text.len()));
            let is_subheading = row.iter().filter(|cell| !cell.text.is_empty()).count() == 1
                && (role_cell.text.starts_with("**") || row.len() == 1);
            if is_subheading || cell::is_blank(&cell::plain(role_cell.text)) {
                continue;
            }
            self.read_row(row, role_cell, model_cell, columns)?;
        }
        self.check_rival_role_columns(grid, columns);
        Ok(())
    }

    fn read_row(
        &mut self,
        row: &[Piece<'_>],
        role_cell: Piece<'_>,
        model_cell: Piece<'_>,
        columns: &Columns,
    ) -> Result<(), Flaw> {
        let others = columns
            .efforts
            .iter()
            .chain(&columns.fallbacks)
            .filter_map(|&index| row.get(index).copied());
        let cells: Vec<Piece<'_>> = [role_cell, model_cell].into_iter().chain(others).collect();
        if let Some(long) = cells.iter().find(|cell| cell.text.len() > cell::MAX_CELL) {
            let message = format!("the cell is longer than {} bytes", cell::MAX_CELL);
            return Err(self.limit(
                *long,
                message,
                "keep to names here, and move the rest to a column of notes",
            ));
        }
        self.bytes += cells.iter().map(|cell| cell.text.len()).sum::<usize>();
        if self.bytes > MAX_BYTES {
            let message = format!(
                "the roles and their models take more than {} KiB",
                MAX_BYTES >> 10
            );
            return Err(self.limit(role_cell, message, "shorten the table"));
        }
        let (assignment, fallback_efforts) = self.assignment(row, model_cell, columns)?;
        let asides = cells
            .into_iter()
            .filter_map(|cell| Some((cell, rendered::weaker_aside(cell.text, &assignment)?)));
        // Cells beyond the header's are not rendered. If they start with a role, they are a second
        // row.
        let surplus = row
            .iter()
            .skip(columns.count)
            .find(|cell| !cell.text.is_empty())
            .map(|cell| (*cell, cell::plain(cell.text)));
        for (cell, name) in
            asides.chain(surplus.filter(|(_, text)| rendered::is_weaker(text, &assignment)))
        {
            let message =
                format!("the row also names {name}, where only some readers would see it");
            self.report(
                Rule::TableAmbiguous,
                cell,
                message,
                "remove it, or list it as a fallback",
            );
        }
        // A row that is struck out whole names no model, so it gives nobody anything.
        if rendered::is_struck_out_or_hidden(role_cell.text)
            && !assignment.models.primary.as_str().starts_with('~')
        {
            let message =
                "the role is struck out or hidden, so people read it as gone and programs do not"
                    .to_owned();
            self.report(
                Rule::TableAmbiguous,
                role_cell,
                message,
                "write the name plainly, or delete the row",
            );
        }
        for name in cell::roles(role_cell) {
            self.names += 1;
            if self.names > MAX_ROLES {
                return Err(self.limit(
                    name,
                    format!("the table names more than {MAX_ROLES} roles"),
                    "shorten it",
                ));
            }
            let Some(role) = self.add_role(name, assignment.clone()) else {
                continue;
            };
            if self.roles[&role].models.fallbacks.len() > MAX_FALLBACKS {
                return Err(self.too_many_fallbacks(name));
            }
            for (model, effort) in fallback_efforts.iter().cloned() {
                self.fallback_efforts.push(FallbackEffort {
                    role: role.clone(),
                    model,
                    effort,
                });
            }
        }
        Ok(())
    }

    /// What a row runs on, and the fallbacks in it that state an effort.
    fn assignment(
        &mut self,
        row: &[Piece<'_>],
        model_cell: Piece<'_>,
        columns: &Columns,
    ) -> Result<(Assignment, FallbackEfforts), Flaw> {
        let text = self.text;
        let mut choices = cell::models(model_cell, None).into_iter();
        let primary = choices.next().unwrap_or(cell::Choice {
            model: Model::default(),
            effort: None,
            piece: model_cell,
        });
        let cells = |indexes: &[usize]| {
            indexes
                .iter()
                .filter_map(|&index| row.get(index).copied())
                .collect::<Vec<_>>()
        };
        let mut effort = primary
            .effort
            .map(|effort| text.located(effort, primary.piece.range()));
        for cell in cells(&columns.efforts) {
            let level = cell::plain(cell.text);
            match &effort {
                _ if cell::is_blank(&level) => {}
                Some(stated) if stated.value != Effort::new(&level) => {
                    let message =
                        format!("the row states two efforts, {} and {level}", stated.value);
                    self.report(Rule::TableAmbiguous, cell, message, "keep one of them");
                }
                _ => effort = Some(text.located(Effort::new(&level), cell.range())),
            }
        }
        let listed = cells(&columns.fallbacks)
            .into_iter()
            .flat_map(|cell| cell::fallbacks(cell, &primary.model));
        let others: Vec<cell::Choice<'_>> = choices.chain(listed).collect();
        if let Some(excess) = others.get(MAX_FALLBACKS) {
            return Err(self.too_many_fallbacks(excess.piece));
        }
        let fallbacks = others
            .iter()
            .map(|choice| text.located(choice.model.clone(), choice.piece.range()))
            .collect();
        let assignment = Assignment::new(
            text.located(primary.model, primary.piece.range()),
            effort,
            fallbacks,
        );
        let is_weaker = |choice: &cell::Choice<'_>| {
            assignment.models.judge(&choice.model, Ranking::default()) == Verdict::Downgrade
        };
        if let Some(rival) = others
            .iter()
            .find(|choice| choice.is_marked_default() && is_weaker(choice))
        {
            let message = format!(
                "the row calls {} the default, though its model is stronger",
                rival.model
            );
            self.report(
                Rule::TableAmbiguous,
                rival.piece,
                message,
                "mark it `(fallback)`",
            );
        }
        let efforts = others.into_iter().filter_map(|choice| {
            Some((
                choice.model,
                text.located(choice.effort?, choice.piece.range()),
            ))
        });
        Ok((assignment, efforts.collect()))
    }

    /// `None`, with a problem, if the row cannot be taken.
    fn add_role(&mut self, name: Piece<'_>, assignment: Assignment) -> Option<RoleId> {
        let role: RoleId = match cell::plain(name.text).parse() {
            Ok(role) => role,
            Err(reason) => {
                self.report(
                    Rule::TableUnreadable,
                    name,
                    reason,
                    "type the name again in plain letters",
                );
                return None;
            }
        };
        match self.roles.entry(role.clone()) {
            Entry::Vacant(entry) => {
                entry.insert(self.text.located(assignment, name.range()));
            }
            Entry::Occupied(mut entry) => {
                let first = entry.get_mut();
                let efforts_differ = first.effort.is_some()
                    && assignment.effort.is_some()
                    && first.effort != assignment.effort;
                if first.models.primary != assignment.models.primary || efforts_differ {
                    let (what, at) = match &assignment.effort {
                        Some(effort) if first.models.primary == assignment.models.primary => {
                            (effort.value.to_string(), effort.at)
                        }
                        _ => (
                            assignment.models.label().to_owned(),
                            assignment.models.primary.at,
                        ),
                    };
                    self.problems
                        .push(stray::second_row(self.path, &role, first, &what, at));
                    return None;
                }
                let fallbacks = first
                    .models
                    .fallbacks
                    .iter()
                    .cloned()
                    .chain(assignment.models.fallbacks)
                    .collect();
                let merged = Assignment::new(
                    first.models.primary.clone(),
                    first.effort.clone().or(assignment.effort),
                    fallbacks,
                );
                *first = Located::new(merged, first.at);
            }
        }
        Some(role)
    }

    /// A reader that takes the other column as the key must not get another answer.
    fn check_rival_role_columns(&mut self, grid: &Grid<'_>, columns: &Columns) {
        for row in &grid.rows {
            let assigned = |column: usize| {
                let (role, assignment) =
                    RoleId::loosely(&cell::plain(row.get(column)?.text)).find_in(&self.roles)?;
                Some((role.clone(), assignment.models.primary.clone()))
            };
            let own = assigned(columns.role).map(|(_, model)| model);
            let rival = columns.rival_roles.iter().find_map(|&column| {
                assigned(column)
                    .filter(|(_, model)| Some(model) != own.as_ref())
                    .map(|(role, _)| (role, row[column]))
            });
            if let Some((role, cell)) = rival {
                let message =
                    format!("two columns name roles, and this one gives {role} another model");
                self.report(
                    Rule::TableAmbiguous,
                    cell,
                    message,
                    "name the role column under `tables` in the policy",
                );
            }
        }
    }

    fn too_many_fallbacks(&self, piece: Piece<'_>) -> Flaw {
        self.limit(
            piece,
            format!("the role has more than {MAX_FALLBACKS} fallbacks"),
            "list fewer",
        )
    }

    fn limit(&self, piece: Piece<'_>, message: String, help: &str) -> Flaw {
        Flaw::limit(self.text.spot(piece.range()).unquoted(), message, help)
    }

    fn report(&mut self, rule: Rule, piece: Piece<'_>, message: String, help: &str) {
        self.problems.push(
            Finding::new(rule, message)
                .at(self.path, self.text.spot(piece.range()))
                .help(help),
        );
    }
}
