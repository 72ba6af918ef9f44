//! Reads the role table of a Markdown file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::columns::{Columns, Layout};
use super::markdown::{self, Grid};
use super::{RoleId, Roles, cell, stray};
use crate::model::{Assignment, Effort, Model, Verdict};
use crate::report::{Finding, Rule};
use crate::text::{Flaw, Piece, Spot, Stated, Text};

/// Bounds the Markdown parser's memory, which grows with each cell and mark.
const MAX_MARKUP: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub path: String,
    pub header: Spot,
    /// Each role is stated where its name stands.
    pub roles: Roles,
    /// The role column's header, where another column could have been meant.
    pub guessed_role_column: Option<String>,
}

impl Table {
    /// Gives what could be read. With `None`, `problems` says why.
    pub fn read(path: &str, bytes: &[u8], layout: &Layout, problems: &mut Vec<Finding>) -> Option<Self> {
        let unreadable = |flaw| Finding::from_flaw(Rule::TableUnreadable, path, flaw);
        let text = Text::decode(bytes).and_then(within_limits).map_err(|flaw| problems.push(unreadable(flaw))).ok()?;
        let grids = markdown::grids(&text, layout.heading.as_deref());
        let rosters: Vec<(&Grid<'_>, Columns)> = grids
            .iter()
            .filter(|grid| grid.in_section)
            .filter_map(|grid| Some((grid, Columns::find(&grid.header, &grid.rows, layout)?)))
            .collect();
        let mut reader = Reader { path, text: &text, roles: BTreeMap::new(), problems };
        for (grid, columns) in &rosters {
            reader.read_grid(grid, columns);
        }
        let roles = reader.roles;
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
        })
    }
}

fn within_limits(text: Text<'_>) -> Result<Text<'_>, Flaw> {
    let is_markup = |byte: &u8| b"|*_[`<>\n".contains(byte);
    if text.as_str().len() > MAX_MARKUP && text.as_str().bytes().filter(is_markup).count() > MAX_MARKUP {
        let flaw = Flaw::new(Spot::START, "the file holds too much markup", "move the bulk into another file");
        return Err(Flaw { over_limit: true, ..flaw });
    }
    Ok(text)
}

fn no_table(text: &Text<'_>, layout: &Layout) -> Flaw {
    let message = match &layout.heading {
        _ if text.as_str().trim().is_empty() => "the file is empty, so it has no role table".to_owned(),
        Some(heading) => format!("no role table under the heading \"{heading}\""),
        None => "no table with a role column, a model column and at least one row".to_owned(),
    };
    let help = "restore the table (`| Role | Model |`, then `|---|---|`, then a row per role), or name its columns under `tables` in the policy";
    Flaw::new(Spot::START, message, help)
}

struct Reader<'a> {
    path: &'a str,
    text: &'a Text<'a>,
    roles: Roles,
    problems: &'a mut Vec<Finding>,
}

impl Reader<'_> {
    fn read_grid(&mut self, grid: &Grid<'_>, columns: &Columns) {
        if let Some(&rival) = columns.rival_models.first() {
            let help = "rename one, or name the model column under `tables` in the policy";
            self.report(Rule::TableAmbiguous, grid.header[rival], "the table has two model columns".into(), help);
        }
        for row in &grid.rows {
            let Some(&role_cell) = row.get(columns.role) else { continue };
            let model_cell = row.get(columns.model).copied().unwrap_or(role_cell.after(role_cell.text.len()));
            let is_subheading = row.iter().filter(|cell| !cell.text.is_empty()).count() == 1
                && (role_cell.text.starts_with("**") || row.len() == 1);
            if is_subheading || cell::is_blank(&cell::plain(role_cell.text)) {
                continue;
            }
            let assignment = self.assignment(row, model_cell, columns);
            for name in cell::roles(role_cell) {
                self.add_role(name, assignment.clone());
            }
        }
        self.check_rival_role_columns(grid, columns);
    }

    fn assignment(&mut self, row: &[Piece<'_>], model_cell: Piece<'_>, columns: &Columns) -> Assignment {
        let text = self.text;
        let mut choices = cell::models(model_cell, None).into_iter();
        let primary =
            choices.next().unwrap_or(cell::Choice { model: Model::default(), effort: None, piece: model_cell });
        let cells = |indexes: &[usize]| indexes.iter().filter_map(|&index| row.get(index).copied()).collect::<Vec<_>>();
        let mut effort = primary.effort.map(|effort| text.stated(effort, primary.piece.range()));
        for cell in cells(&columns.efforts) {
            let level = cell::plain(cell.text);
            match &effort {
                _ if cell::is_blank(&level) => {}
                Some(stated) if stated.value != Effort::new(&level) => {
                    let message = format!("the row states two efforts, {} and {level}", stated.value);
                    self.report(Rule::TableAmbiguous, cell, message, "keep one of them");
                }
                _ => effort = Some(text.stated(Effort::new(&level), cell.range())),
            }
        }
        let listed = cells(&columns.fallbacks).into_iter().flat_map(|cell| cell::fallbacks(cell, &primary.model));
        let others: Vec<cell::Choice<'_>> = choices.chain(listed).collect();
        let fallbacks = others.iter().map(|choice| text.stated(choice.model.clone(), choice.piece.range())).collect();
        let assignment = Assignment::new(text.stated(primary.model, primary.piece.range()), effort, fallbacks);
        let is_weaker = |choice: &cell::Choice<'_>| assignment.judge(&choice.model, &[]) == Verdict::Downgrade;
        if let Some(rival) = others.iter().find(|choice| choice.is_marked_default() && is_weaker(choice)) {
            let message = format!("the row calls {} the default, though its model is stronger", rival.model);
            self.report(Rule::TableAmbiguous, rival.piece, message, "mark it `(fallback)`");
        }
        assignment
    }

    fn add_role(&mut self, name: Piece<'_>, assignment: Assignment) {
        let role: RoleId = match cell::plain(name.text).parse() {
            Ok(role) => role,
            Err(reason) => {
                return self.report(Rule::TableUnreadable, name, reason, "type the name again in plain letters");
            }
        };
        match self.roles.entry(role.clone()) {
            Entry::Vacant(entry) => {
                entry.insert(self.text.stated(assignment, name.range()));
            }
            Entry::Occupied(mut entry) => {
                let first = entry.get_mut();
                let efforts_differ =
                    first.effort.is_some() && assignment.effort.is_some() && first.effort != assignment.effort;
                if first.model != assignment.model || efforts_differ {
                    let (what, at) = match &assignment.effort {
                        Some(effort) if first.model == assignment.model => (effort.value.to_string(), effort.at),
                        _ => (assignment.model_label().to_owned(), assignment.model.at),
                    };
                    self.problems.push(stray::second_row(self.path, &role, first, &what, at));
                    return;
                }
                let fallbacks = first.fallbacks.iter().cloned().chain(assignment.fallbacks).collect();
                let merged =
                    Assignment::new(first.model.clone(), first.effort.clone().or(assignment.effort), fallbacks);
                *first = Stated::new(merged, first.at);
            }
        }
    }

    /// A reader that takes the other column as the key must not get another answer.
    fn check_rival_role_columns(&mut self, grid: &Grid<'_>, columns: &Columns) {
        for row in &grid.rows {
            let assigned = |column: usize| {
                let (role, assignment) = RoleId::loosely(&cell::plain(row.get(column)?.text)).find_in(&self.roles)?;
                Some((role.clone(), assignment.model.clone()))
            };
            let own = assigned(columns.role).map(|(_, model)| model);
            let rival = columns.rival_roles.iter().find_map(|&column| {
                assigned(column).filter(|(_, model)| Some(model) != own.as_ref()).map(|(role, _)| (role, row[column]))
            });
            if let Some((role, cell)) = rival {
                let message = format!("two columns name roles, and this one gives {role} another model");
                self.report(Rule::TableAmbiguous, cell, message, "name the role column under `tables` in the policy");
            }
        }
    }

    fn report(&mut self, rule: Rule, piece: Piece<'_>, message: String, help: &str) {
        self.problems.push(Finding::new(rule, message).at(self.path, self.text.spot(piece.range())).help(help));
    }
}
