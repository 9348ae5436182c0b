//! Finding the header, and which of its cells is which column.
//!
//! Only spellings that can mean one thing are recognised. "Location" is a building in one system and a
//! bin in the next, so the user maps it.

use super::cell::{Cell, Row, is_total};
use super::line::{HEADER_WITHIN, Line, Lines, SEPARATORS};
use super::{Column, Layout, Mapping, Options, Problems, Remedy, template};
use crate::quoted;
use crate::words::listed;

/// Equal for `max_skus`, `Max SKUs` and `maxSkus`. Separators count, so that the line `bin;;` is no header
/// of a file with commas.
pub(crate) fn folded(header: &str) -> String {
    letters(header).collect()
}

fn letters(header: &str) -> impl Iterator<Item = char> {
    let counts = |c: &char| c.is_alphanumeric() || SEPARATORS.map(char::from).contains(c);
    header.chars().filter(counts).flat_map(char::to_lowercase)
}

/// A search for the header, which remembers the row that came closest.
#[derive(Clone)]
pub(super) struct HeaderSearch<'o> {
    columns: &'o [Column],
    pub(super) options: &'o Options,
    closest: Option<((usize, usize), Problems)>,
    /// Of the header, or until that is found of the closest row.
    pub(super) layout: Layout,
}

impl<'o> HeaderSearch<'o> {
    pub(super) fn new(columns: &'o [Column], options: &'o Options) -> Result<Self, String> {
        let is_column = |name: &str| columns.iter().any(|column| folded(column.name) == folded(name));
        let mapped = options.map.iter().map(|Mapping(name, _)| name.as_str());
        match mapped.chain(options.fill.keys().copied()).find(|name| !is_column(name)) {
            Some(name) => Err(format!(
                "this kind of file has no column {}; its columns are {}",
                quoted(name),
                listed(columns.iter().map(|column| column.name))
            )),
            None => Ok(Self { columns, options, closest: None, layout: Layout::default() }),
        }
    }

    /// Reads up to the header, if there is one.
    pub(super) fn read_to_header(&mut self, lines: Lines<'_>) -> Result<Option<Header<'o>>, String> {
        let mut first_row = None;
        for line in lines.take(HEADER_WITHIN) {
            let line = line?;
            first_row = first_row.or_else(|| template::first_row(&line));
            let (found, missing) = self.match_columns(&line);
            if missing.is_empty() && found.iter().any(|at| !at.is_empty()) {
                self.remember_layout(&line, &found);
                self.closest = Some(((usize::MAX, 0), Problems::default()));
                return Ok(Some(Header { first_row, ..self.header(line, &found)? }));
            }
            let closeness = (found.iter().filter(|at| !at.is_empty()).count(), line.cells.len());
            if self.closest.as_ref().is_none_or(|(best, _)| closeness > *best) {
                self.closest = Some((closeness, self.describe_missing(&line, &missing)));
                self.remember_layout(&line, &found);
            }
        }
        Ok(None)
    }

    fn remember_layout(&mut self, line: &Line, found: &[Vec<usize>]) {
        let header = |at: &usize| line.cells.iter().find(|(position, _)| position == at);
        let found = self.columns.iter().zip(found);
        self.layout.headers = line.cells.iter().map(|(_, cell)| cell.text().to_owned()).collect();
        self.layout.found = found
            .filter_map(|(column, at)| Some((column.name, header(at.first()?)?.1.text().to_owned())))
            .collect();
    }

    /// Where `line` names each column, and the needed ones that it doesn't name.
    fn match_columns(&self, line: &Line) -> (Vec<Vec<usize>>, Vec<&'o Column>) {
        let headers: Vec<_> = line.cells.iter().map(|(at, cell)| (*at, folded(cell.text()))).collect();
        let found: Vec<_> = self.columns.iter().map(|column| self.positions(column, &headers)).collect();
        let missing =
            self.columns.iter().zip(&found).filter(|(column, at)| at.is_empty() && self.needs(column));
        let missing = missing.map(|(column, _)| column).collect();
        (found, missing)
    }

    /// Why no header was found.
    pub(super) fn failure(&mut self) -> Problems {
        self.closest.take().map_or_else(|| "the file is empty".to_owned().into(), |(_, why)| why)
    }

    fn mapped(&self, column: &Column) -> Option<&'o str> {
        let mut map = self.options.map.iter();
        map.rfind(|Mapping(name, _)| folded(name) == folded(column.name))
            .map(|Mapping(_, header)| header.as_str())
    }

    fn needs(&self, column: &Column) -> bool {
        self.mapped(column).is_some() || (column.required && !self.options.fill.contains_key(column.name))
    }

    fn positions(&self, column: &Column, headers: &[(usize, String)]) -> Vec<usize> {
        let headed = |names: &[&str]| -> Vec<usize> {
            let names: Vec<_> = names.iter().map(|name| folded(name)).collect();
            headers.iter().filter(|(_, header)| names.contains(header)).map(|(at, _)| *at).collect()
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

    fn describe_missing(&self, line: &Line, missing: &[&Column]) -> Problems {
        let sought = |column: &&Column| self.mapped(column).map_or(format!("`{}`", column.name), quoted);
        Remedy::MapColumn(missing.first().copied().unwrap_or(&self.columns[0]).name).of(format!(
            "no header has {}. The closest is row {}: {}. If the file calls a column something else, map it",
            listed(missing.iter().map(sought)),
            line.number,
            listed(line.cells.iter().take(30).map(|(_, cell)| quoted(cell.text()))),
        ))
    }

    fn header(&self, line: Line, found: &[Vec<usize>]) -> Result<Header<'o>, String> {
        let mut positions = Vec::new();
        for (column, at) in self.columns.iter().zip(found) {
            if let [first, second, ..] = at[..] {
                let row = line.number;
                let name = column.name;
                let first = first + 1;
                let second = second + 1;
                return Err(format!(
                    "in row {row}, columns {first} and {second} could both be `{name}`: rename one"
                ));
            }
            positions.extend(at.first().map(|position| (*column, *position)));
        }
        let needed = self.columns.iter().find(|column| self.needs(column));
        let names = |column: &Column| match self.mapped(column) {
            Some(header) => vec![folded(header)],
            None => column.also.iter().chain([&column.name]).map(|name| folded(name)).collect(),
        };
        Ok(Header {
            line,
            positions,
            marker_names: needed.map(names).unwrap_or_default(),
            first_row: None,
            search: self.clone(),
        })
    }
}

pub(super) struct Header<'o> {
    line: Line,
    positions: Vec<(Column, usize)>,
    /// The names of one needed column. Only a row with one of them can be a header too.
    marker_names: Vec<String>,
    /// Where the user's rows start, if the file is a template that says so.
    pub(super) first_row: Option<u64>,
    search: HeaderSearch<'o>,
}

impl Header<'_> {
    pub(super) fn notes(&self) -> Vec<String> {
        let unused =
            self.line.cells.iter().filter(|(at, _)| self.positions.iter().all(|(_, used)| used != at));
        let unused = listed(unused.map(|(_, cell)| quoted(cell.text())));
        (!unused.is_empty()).then(|| format!("These columns were not read: {unused}.")).into_iter().collect()
    }

    /// Whether `line` is a header too, as where two files were joined. Right below this one, a header that
    /// names more columns takes its place: this one was a title.
    pub(super) fn takes_as_header(&mut self, line: &Line, is_first: bool) -> Result<bool, String> {
        let is_marker =
            |cell: &Cell| self.marker_names.iter().any(|name| letters(cell.text()).eq(name.chars()));
        if !line.cells.iter().any(|(_, cell)| is_marker(cell)) {
            return Ok(false);
        }
        let (found, missing) = self.search.match_columns(line);
        if !missing.is_empty() {
            return Ok(false);
        }
        let other = self.search.header(line.clone(), &found)?;
        let layout =
            |it: &Self| it.positions.iter().map(|(column, at)| (column.name, *at)).collect::<Vec<_>>();
        if is_first
            && (other.positions.len(), line.cells.len()) > (self.positions.len(), self.line.cells.len())
        {
            *self = Self { first_row: self.first_row, ..other };
        } else if layout(&other) != layout(self) {
            return Err(format!(
                "row {} is a header with other columns than row {}: import each table by itself",
                line.number, self.line.number
            ));
        }
        Ok(true)
    }

    /// Whether `line` has the label of totals, and either lacks what a row needs or has only figures.
    pub(super) fn is_totalled_by(&self, line: &Line) -> bool {
        let is_blank = |position: &usize| line.cells.iter().all(|(at, _)| at != position);
        let is_figure = |(_, cell): &(usize, Cell)| cell.text().parse::<f64>().is_ok();
        matches!(&line.cells[0].1, Cell::Typed(label) if is_total(label))
            && (line.cells[1..].iter().all(is_figure)
                || self.positions.iter().any(|(column, position)| column.required && is_blank(position)))
    }

    pub(super) fn row<'a>(&'a self, line: &'a Line) -> Result<Row<'a>, String> {
        let last = |line: &Line| line.cells.last().map(|(position, _)| *position);
        // A spreadsheet widens the header too, for a remark beside the table. A stray separator doesn't.
        if line.fields > self.line.fields && last(line) > last(&self.line) {
            return Err(
                "it has more cells than the header; a value with the separator in it needs quotes".to_owned()
            );
        }
        // A blank cell can empty a product's warehouses, so a row that was cut short must not pass for one.
        let is_cut_off = |at: usize| line.fields.is_some_and(|fields| at >= fields);
        if let Some((column, _)) =
            self.positions.iter().find(|(column, at)| self.search.needs(column) && is_cut_off(*at))
        {
            return Err(format!(
                "it ends before the column `{}`; even a blank cell needs its separator",
                column.name
            ));
        }
        Ok(Row { positions: &self.positions, cells: &line.cells, fill: &self.search.options.fill })
    }
}
