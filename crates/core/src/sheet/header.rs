//! Finding the header, and which of its cells is which column.
//!
//! Only spellings that can mean one thing are recognised. "Location" is a building in one system and a
//! bin in the next, so the user maps it.

use super::cell::{Cell, Row};
use super::{HEADER_WITHIN, Line, Lines, Mapping, Options};
use crate::quoted;
use crate::warehouse::listed;

/// A column that a kind of file has.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    /// What we call it.
    pub name: &'static str,
    /// Other headers that mean it, where the file has none by that name.
    pub also: &'static [&'static str],
    /// Whether a file must have it.
    pub required: bool,
}

impl Column {
    pub(crate) const fn required(name: &'static str, also: &'static [&'static str]) -> Self {
        Self { name, also, required: true }
    }

    pub(crate) const fn optional(name: &'static str, also: &'static [&'static str]) -> Self {
        Self { name, also, required: false }
    }
}

/// Equal for `max_skus`, `Max SKUs` and `maxSkus`.
pub(crate) fn folded(header: &str) -> String {
    header.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A search for the header, which remembers the row that came closest.
pub(super) struct Search<'o> {
    columns: &'static [Column],
    pub(super) options: &'o Options,
    closest: Option<((usize, usize), String)>,
}

impl<'o> Search<'o> {
    pub(super) fn new(columns: &'static [Column], options: &'o Options) -> Result<Self, String> {
        let is_column = |name: &str| columns.iter().any(|column| folded(column.name) == folded(name));
        let mapped = options.map.iter().map(|Mapping(name, _)| name.as_str());
        match mapped.chain(options.fill.keys().copied()).find(|name| !is_column(name)) {
            Some(name) => Err(format!(
                "this kind of file has no column {}; its columns are {}",
                quoted(name),
                listed(columns.iter().map(|column| column.name))
            )),
            None => Ok(Self { columns, options, closest: None }),
        }
    }

    /// Reads up to the header, if there is one.
    pub(super) fn through(&mut self, lines: Lines<'_>) -> Result<Option<Header<'o>>, String> {
        for line in lines.take(HEADER_WITHIN) {
            let line = line?;
            let found: Vec<_> = self.columns.iter().map(|column| self.positions(column, &line)).collect();
            let missing =
                self.columns.iter().zip(&found).filter(|(column, at)| at.is_empty() && self.needs(column));
            let missing: Vec<_> = missing.map(|(column, _)| column).collect();
            if missing.is_empty() && found.iter().any(|at| !at.is_empty()) {
                return self.header(line, &found).map(Some);
            }
            let closeness = (found.iter().filter(|at| !at.is_empty()).count(), line.cells.len());
            if self.closest.as_ref().is_none_or(|(best, _)| closeness > *best) {
                self.closest = Some((closeness, self.lack(&line, &missing)));
            }
        }
        Ok(None)
    }

    /// Why no header was found.
    pub(super) fn failure(self) -> String {
        self.closest.map_or_else(|| "the file is empty".to_owned(), |(_, why)| why)
    }

    fn mapped(&self, column: &Column) -> Option<&'o str> {
        let mut map = self.options.map.iter();
        map.rfind(|Mapping(name, _)| folded(name) == folded(column.name))
            .map(|Mapping(_, header)| header.as_str())
    }

    fn needs(&self, column: &Column) -> bool {
        self.mapped(column).is_some() || (column.required && !self.options.fill.contains_key(column.name))
    }

    fn positions(&self, column: &Column, line: &Line) -> Vec<usize> {
        let headed = |names: &[&str]| -> Vec<usize> {
            let is_named = |cell: &Cell| names.iter().any(|name| folded(name) == folded(cell.text()));
            line.cells.iter().filter(|(_, cell)| is_named(cell)).map(|(position, _)| *position).collect()
        };
        if let Some(header) = self.mapped(column) {
            return headed(&[header]);
        }
        // A header that the user gave to one column is no longer another's.
        let taken =
            headed(&self.options.map.iter().map(|Mapping(_, header)| header.as_str()).collect::<Vec<_>>());
        let free =
            |names: &[&str]| headed(names).into_iter().filter(|at| !taken.contains(at)).collect::<Vec<_>>();
        Some(free(&[column.name])).filter(|found| !found.is_empty()).unwrap_or_else(|| free(column.also))
    }

    fn lack(&self, line: &Line, missing: &[&Column]) -> String {
        let sought = |column: &&Column| self.mapped(column).map_or(format!("`{}`", column.name), quoted);
        format!(
            "no header has {}. The closest is row {}: {}. If the file calls a column something else, map it, as in \
             --map '{}=Its Header'",
            listed(missing.iter().map(sought)),
            line.number,
            listed(line.cells.iter().take(30).map(|(_, cell)| quoted(cell.text()))),
            missing.first().copied().unwrap_or(&self.columns[0]).name,
        )
    }

    fn header(&self, line: Line, found: &[Vec<usize>]) -> Result<Header<'o>, String> {
        let mut positions = Vec::new();
        for (column, at) in self.columns.iter().zip(found) {
            if let [first, second, ..] = at[..] {
                let (row, name, first, second) = (line.number, column.name, first + 1, second + 1);
                return Err(format!(
                    "in row {row}, columns {first} and {second} could both be `{name}`: rename one"
                ));
            }
            positions.extend(at.first().map(|position| (*column, *position)));
        }
        Ok(Header { line, positions, options: self.options, ends_with_last_cell: false })
    }
}

pub(super) struct Header<'o> {
    line: Line,
    positions: Vec<(Column, usize)>,
    options: &'o Options,
    /// In a text file, a cell beyond the header means that a separator has shifted the row.
    pub(super) ends_with_last_cell: bool,
}

impl Header<'_> {
    pub(super) fn notes(&self) -> Vec<String> {
        let unused =
            self.line.cells.iter().filter(|(at, _)| self.positions.iter().all(|(_, used)| used != at));
        let unused = listed(unused.map(|(_, cell)| quoted(cell.text())));
        (!unused.is_empty()).then(|| format!("These columns were not read: {unused}.")).into_iter().collect()
    }

    /// As where two files were joined.
    pub(super) fn is_repeated_by(&self, line: &Line) -> bool {
        line.cells == self.line.cells
    }

    pub(super) fn is_totalled_by(&self, line: &Line) -> bool {
        let is_blank = |position: &usize| line.cells.iter().all(|(at, _)| at != position);
        matches!(folded(line.cells[0].1.text()).as_str(), "total" | "totals" | "grandtotal")
            && self.positions.iter().any(|(column, position)| column.required && is_blank(position))
    }

    pub(super) fn row<'a>(&'a self, line: &'a Line) -> Result<Row<'a>, String> {
        let last = |line: &Line| line.cells.last().map(|(position, _)| *position);
        if self.ends_with_last_cell && last(line) > last(&self.line) {
            return Err(
                "it has more cells than the header; a value with the separator in it needs quotes".to_owned()
            );
        }
        Ok(Row { positions: &self.positions, cells: &line.cells, fill: &self.options.fill })
    }
}
