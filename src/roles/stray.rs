//! Rows outside the roster that a line-based orchestrator would still read, the last one winning.

use std::collections::HashSet;

use super::columns::Columns;
use super::markdown::Grid;
use super::rendered::visible_text;
use super::{Roles, cell};
use crate::facts::RoleId;
use crate::facts::model::{Assignment, Effort, Model};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Located, Piece, Spot, Text};

/// Each mention of a role has its whole line read. This bounds those bytes, over the file.
const MAX_BYTES_READ: usize = 1 << 20;

pub(super) fn conflicts(
    path: &str,
    text: &Text<'_>,
    grids: &[Grid<'_>],
    rosters: &[(&Grid<'_>, Columns)],
    roles: &Roles,
) -> Vec<Finding> {
    let Some((_, columns)) = rosters.first() else {
        return Vec::new();
    };
    let (mut findings, mut bytes_read) = (Vec::new(), 0);
    for line in text
        .lines()
        .filter(|line| line.text.contains('|') || line.text.contains("</td>"))
    {
        let roster = rosters.partition_point(|(grid, _)| grid.range.end <= line.start);
        let grid = grids.partition_point(|grid| grid.range.end <= line.start);
        let is_shown = grids
            .get(grid)
            .is_some_and(|grid| grid.range.contains(&line.start));
        let mut cells = if line.text.contains('|') {
            cell::split_row(without_comment_marks(line))
        } else {
            html_cells(line)
        };
        let is_hidden = match rosters
            .get(roster)
            .filter(|(grid, _)| grid.range.contains(&line.start))
        {
            // Cells beyond the header's are not rendered.
            Some((_, own)) => {
                cells.drain(..own.count.min(cells.len()));
                true
            }
            None => !is_shown,
        };
        for (index, name) in cells.iter().enumerate() {
            for name in cell::roles(*name) {
                let named = |text: String| RoleId::loosely(&text).find_in(roles);
                let known =
                    named(cell::plain(name.text)).or_else(|| named(without_html(name.text)?));
                let Some((role, first)) = known else { continue };
                bytes_read += line.text.len();
                if bytes_read > MAX_BYTES_READ {
                    let finding = Finding::new(
                        Rule::LimitExceeded,
                        "too many other rows name a role to check them all",
                    )
                    .at(path, text.spot(name.range()))
                    .help("move the other tables into another file");
                    return vec![finding];
                }
                if let Some((what, piece)) = (Row {
                    cells: &cells,
                    role: index,
                    is_hidden,
                })
                .contradiction(columns, first)
                {
                    findings.push(second_row(
                        path,
                        role,
                        first,
                        &what,
                        text.spot(piece.range()),
                    ));
                }
            }
        }
    }
    findings
}

/// See [`super::Table::rows_beside`]. Examples in code fences are left out.
pub(super) fn unread_rows(text: &Text<'_>, roles: &Roles) -> Vec<String> {
    let lines_read: HashSet<u32> = roles.values().map(|row| row.at.line).collect();
    let (mut rows, mut is_fenced) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        is_fenced ^= ["```", "~~~"]
            .iter()
            .any(|fence| line.text.trim_start().starts_with(fence));
        if is_fenced || !line.text.contains('|') || line.text.len() > cell::MAX_CELL {
            continue;
        }
        let is_a_model = |cell: &Piece<'_>| {
            cell::models(*cell, None).first().is_some_and(|choice| {
                let name = choice.model.as_str();
                choice.model.is_recognised()
                    || (looks_like_an_id(name)
                        && name.contains('-')
                        && name.contains(char::is_numeric))
            })
        };
        let after_comment = line
            .text
            .find("-->")
            .filter(|at| !line.text[..*at].contains('|'));
        let cells = cell::split_row(after_comment.map_or(line, |at| line.after(at + "-->".len())));
        let (models, others): (Vec<_>, Vec<_>) = cells.into_iter().partition(is_a_model);
        let mut names = others.iter().map(|cell| cell::plain(cell.text));
        if let Some(name) = names.find(|name| name.contains(char::is_alphabetic))
            && !models.is_empty()
            && !lines_read.contains(&number)
            && RoleId::loosely(&name).find_in(roles).is_none()
        {
            rows.push(format!("line {number} ({name:.60})"));
        }
    }
    rows
}

pub(super) fn second_row(
    path: &str,
    role: &RoleId,
    first: &Located<Assignment>,
    what: &str,
    at: Spot,
) -> Finding {
    Finding::new(Rule::TableAmbiguous, format!("a second row gives {role} {what}"))
        .at(path, at)
        .role(role)
        .values(first.models.label(), what)
        .label(format!("line {} says otherwise", first.at.line))
        .help("delete this row or make it agree: line-based orchestrators read rows in comments, fences and other tables too")
}

/// `None` for a cell with no tag or entity.
fn without_html(cell: &str) -> Option<String> {
    cell.contains(['<', '&']).then(|| visible_text(cell))
}

fn without_comment_marks(line: Piece<'_>) -> Piece<'_> {
    let line = line
        .text
        .find("<!--")
        .filter(|&at| !line.text[..at].contains('|'))
        .map_or(line, |at| line.after(at + 4));
    line.text
        .trim_end()
        .strip_suffix("-->")
        .map_or(line, |rest| line.slice(0..rest.len()))
}

fn html_cells(line: Piece<'_>) -> Vec<Piece<'_>> {
    let mut start = 0;
    let cells = line.text.match_indices("</td>").filter_map(|(end, _)| {
        let cell = line.slice(std::mem::replace(&mut start, end)..end);
        let tag = cell.text.find("<td")?;
        Some(cell.after(tag + cell.text[tag..].find('>')? + 1).trim())
    });
    cells.collect()
}

struct Row<'a> {
    cells: &'a [Piece<'a>],
    role: usize,
    is_hidden: bool,
}

impl<'a> Row<'a> {
    fn contradiction(&self, columns: &Columns, first: &Assignment) -> Option<(String, Piece<'a>)> {
        let aligned = |column: usize| {
            self.cells
                .get((self.role + column).checked_sub(columns.role)?)
                .copied()
        };
        let primary = |cell: Piece<'a>| {
            let shown = without_html(cell.text)
                .map(|text| Model::new(&text))
                .filter(Model::is_recognised);
            let shown = shown.map(|model| cell::Choice {
                model,
                effort: None,
                piece: cell,
            });
            shown.or_else(|| cell::models(cell, None).into_iter().next())
        };
        // A row shaped like the role table's needs no catalogued name to be believed.
        let mimics =
            self.is_hidden && (self.cells.len() == columns.count || columns.role == self.role);
        let believed = |choice: &cell::Choice<'_>| {
            choice.model.is_recognised()
                || (mimics
                    && (choice.model.is_unpinned() || looks_like_an_id(choice.model.as_str())))
        };
        let elsewhere = self.cells.iter().enumerate().filter(|(index, _)| {
            *index != self.role
                && (self.is_hidden || (*index > self.role) == (columns.model > columns.role))
        });
        let choice = aligned(columns.model)
            .and_then(primary)
            .filter(believed)
            .or_else(|| {
                elsewhere
                    .filter_map(|(_, cell)| primary(*cell))
                    .find(|choice| choice.model.is_recognised())
            })?;
        let summarises =
            choice.model.is_alias() && choice.model.shares_tier_with(&first.models.primary);
        if choice.model != first.models.primary.value && !summarises {
            return Some((choice.model.to_string(), choice.piece));
        }
        if mimics {
            let beside = aligned(columns.model)
                .into_iter()
                .flat_map(|cell| cell::models(cell, None).into_iter().skip(1));
            let listed = columns
                .fallbacks
                .iter()
                .filter_map(|&column| aligned(column));
            for other in
                beside.chain(listed.flat_map(|cell| cell::fallbacks(cell, &first.models.primary)))
            {
                let is_listed = other.model == first.models.primary.value
                    || first.models.lists_fallback(&other.model);
                let has_less_effort = other
                    .effort
                    .as_ref()
                    .zip(first.effort.as_deref())
                    .is_some_and(|(own, row)| own < row);
                if believed(&other) && (!is_listed || has_less_effort) {
                    return Some((
                        format!("the fallback {}", cell::plain(other.piece.text)),
                        other.piece,
                    ));
                }
            }
        }
        let in_column = columns
            .efforts
            .iter()
            .filter(|_| mimics)
            .filter_map(|&column| aligned(column));
        let efforts =
            in_column.filter_map(|cell| Some((Effort::named(&cell::plain(cell.text))?, cell)));
        let stated = &first.effort.as_ref()?.value;
        let (effort, piece) = efforts
            .chain(choice.effort.map(|effort| (effort, choice.piece)))
            .find(|(effort, _)| effort != stated)?;
        Some((format!("effort {effort}"), piece))
    }
}

/// `llama-3-8b`, but not `5000`, `20k`, `<model>` or a sentence.
fn looks_like_an_id(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && !text.contains(' ')
        && text.contains(|c: char| c.is_ascii_digit() || "-/".contains(c))
}
