//! Which column of a table holds what.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cell;
use super::markdown::Grid;
use crate::facts::RoleId;
use crate::stored::is_default;
use crate::text::Piece;

/// Names a table's heading and columns where the usual English headers do not settle them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Layout {
    /// Only tables in the section with this heading are read.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: Option<String>,
    /// The header of the column that names the role.
    #[serde(skip_serializing_if = "is_default")]
    pub role: Option<String>,
    /// The header of the model column.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// The header of the effort column.
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    /// The header of the fallback column.
    #[serde(skip_serializing_if = "is_default")]
    pub fallbacks: Option<String>,
}

impl Layout {
    /// This layout, with the columns of the first table that has `Roles` before `Models`, or the like.
    /// `Model | Agents` lists who uses each model, and is no role table.
    pub(super) fn or_plural_headers(mut self, grids: &[Grid<'_>]) -> Self {
        for grid in grids.iter().filter(|grid| grid.in_section) {
            let headers: Vec<String> = grid
                .header
                .iter()
                .map(|cell| cell::plain(cell.text))
                .collect();
            let position = |is_header: fn(&str) -> bool| {
                headers
                    .iter()
                    .position(|header| is_header(words_of(header).trim_end_matches('s')))
            };
            if let Some((role, model)) = position(is_role_header).zip(position(is_model_header))
                && role < model
            {
                self.role.get_or_insert_with(|| headers[role].clone());
                self.model.get_or_insert_with(|| headers[model].clone());
                break;
            }
        }
        self
    }
}

pub(super) struct Columns {
    pub role: usize,
    /// Columns that could have been the role's, where the policy does not say.
    pub rival_roles: Vec<usize>,
    pub model: usize,
    pub rival_models: Vec<usize>,
    pub efforts: Vec<usize>,
    pub fallbacks: Vec<usize>,
    pub count: usize,
}

impl Columns {
    /// `None` if the table is no roster.
    pub fn find(header: &[Piece<'_>], rows: &[Vec<Piece<'_>>], layout: &Layout) -> Option<Self> {
        let headers: Vec<String> = header.iter().map(|cell| cell::plain(cell.text)).collect();
        let words: Vec<String> = headers.iter().map(|header| words_of(header)).collect();
        let matching = |named: &Option<String>, usual: fn(&str) -> bool| -> Vec<usize> {
            let by_name = |&index: &usize| {
                named
                    .as_ref()
                    .is_some_and(|name| same_title(name, &headers[index]))
            };
            let found: Vec<usize> = (0..headers.len()).filter(by_name).collect();
            if found.is_empty() {
                (0..headers.len())
                    .filter(|&index| usual(&words[index]))
                    .collect()
            } else {
                found
            }
        };
        let is_statistics = words
            .iter()
            .any(|header| ["count", "percentage", "percent", "share"].contains(&header.as_str()));
        let mut roles = matching(&layout.role, is_role_header);
        let mut models = matching(&layout.model, is_model_header);
        roles.sort_by_cached_key(|&index| {
            (
                unfitness_as_key(rows, index),
                !words[index].starts_with("role"),
            )
        });
        let (&role, &model) = roles.first().zip(models.first())?;
        if is_statistics && model < role && layout.heading.is_none() {
            return None;
        }
        Some(Self {
            role,
            rival_roles: roles.split_off(1),
            model,
            rival_models: models.split_off(1),
            efforts: matching(&layout.effort, is_effort_header),
            fallbacks: matching(&layout.fallbacks, is_fallback_header),
            count: headers.len(),
        })
    }
}

pub(super) fn same_title(a: &str, b: &str) -> bool {
    RoleId::loosely(a) == RoleId::loosely(b)
}

/// The header in lower case, less any remark in brackets.
fn words_of(header: &str) -> String {
    RoleId::loosely(header.split('(').next().unwrap_or(header)).to_string()
}

fn is_role_header(header: &str) -> bool {
    [
        "role",
        "agent",
        "name",
        "role-name",
        "agent-name",
        "agent-role",
        "role-agent",
        "agent-id",
        "subagent",
    ]
    .contains(&header)
}

fn is_model_header(header: &str) -> bool {
    let names_model = ["model", "model-id", "model-name"].iter().any(|name| {
        header
            .strip_suffix(name)
            .is_some_and(|qualifier| qualifier.is_empty() || qualifier.ends_with('-'))
    });
    let is_other = ["escalation", "previous", "old", "former"]
        .iter()
        .any(|word| header.starts_with(word));
    names_model && !is_other && !is_fallback_header(header)
}

fn is_effort_header(header: &str) -> bool {
    [
        "effort",
        "reasoning-effort",
        "effort-level",
        "default-effort",
        "thinking-effort",
    ]
    .contains(&header)
}

fn is_fallback_header(header: &str) -> bool {
    header.contains("fallback") || header.starts_with("multi-model") || header.starts_with("backup")
}

/// A key column has no repeated cells, and they read as short titles where a description reads as a
/// sentence.
fn unfitness_as_key(rows: &[Vec<Piece<'_>>], column: usize) -> (usize, usize) {
    let names: Vec<String> = rows
        .iter()
        .filter_map(|row| row.get(column))
        .map(|cell| cell::plain(cell.text))
        .collect();
    let distinct: std::collections::BTreeSet<&String> = names.iter().collect();
    let weight = |(index, word): (usize, &str)| {
        1 + usize::from(index > 0 && word.starts_with(char::is_lowercase))
    };
    (
        names.len() - distinct.len(),
        names
            .iter()
            .flat_map(|name| name.split_whitespace().enumerate().map(weight))
            .sum(),
    )
}
