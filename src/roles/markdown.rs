//! Finds the tables that a Markdown renderer would show.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::cell;
use super::columns::same_title;
use crate::text::{Piece, Text};

pub(super) struct Grid<'a> {
    pub header: Vec<Piece<'a>>,
    pub rows: Vec<Vec<Piece<'a>>>,
    /// Whole lines, from the header to the last row.
    pub range: Range<usize>,
    pub in_section: bool,
}

impl Grid<'_> {
    /// Where the header has only one text, that is a title, and the first row has the real headers.
    pub fn drop_title_row(&mut self) {
        let texts = self.header.iter().filter(|cell| !cell.text.is_empty());
        if texts.count() <= 1 && !self.rows.is_empty() {
            self.header = self.rows.remove(0);
        }
    }
}

/// With no `heading`, the whole file is the section.
pub(super) fn grids<'a>(text: &'a Text<'_>, heading: Option<&str>) -> Vec<Grid<'a>> {
    let mut grids: Vec<Grid<'a>> = Vec::new();
    let mut section: Option<HeadingLevel> = None;
    let cells = |range: Range<usize>| {
        let line = text.line_around(range.start);
        cell::split_row(line.after((range.start - line.start).min(line.text.len())))
    };
    for (event, range) in Parser::new_ext(text.as_str(), Options::ENABLE_TABLES).into_offset_iter()
    {
        match (event, grids.last_mut()) {
            (Event::End(TagEnd::Heading(level)), _) if section.is_none_or(|open| level <= open) => {
                let title =
                    cell::plain(text.line_around(range.start).text.trim_matches(['#', ' ']));
                section = heading
                    .is_some_and(|heading| same_title(heading.trim_start_matches('#'), &title))
                    .then_some(level);
            }
            (Event::Start(Tag::Table(_)), _) => grids.push(Grid {
                header: cells(range.clone()),
                rows: Vec::new(),
                range: text.line_around(range.start).start..range.end,
                in_section: heading.is_none() || section.is_some(),
            }),
            (Event::Start(Tag::TableRow), Some(grid)) => grid.rows.push(cells(range)),
            _ => {}
        }
    }
    grids
}
