//! Tables as people save them: CSV with any usual separator, TSV, or XLSX.
//!
//! A table is found by its header, wherever that is, so a title above it, a sheet of notes before it
//! and the choice of separator need no rule of their own. Every cell is text until a column says otherwise.

mod archive;
mod cell;
mod header;
mod text;
mod workbook;
mod write;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

pub use cell::Row;
pub(crate) use cell::{is_formula_error, is_rounded_number, is_total};
pub use header::Column;
pub(crate) use header::folded;
pub(crate) use text::decode;
pub use write::{Format, csv_lines, write};

use cell::Cell;
use header::Header;

/// The largest file.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// The most rows below the header.
pub const MAX_ROWS: usize = 250_000;
/// The longest row of a text file.
pub(crate) const MAX_ROW_BYTES: usize = 1 << 20;
/// The most cells in a row, as in a spreadsheet.
const MAX_CELLS: usize = 16_384;
/// The most errors that are reported of one file.
const MAX_PROBLEMS: usize = 100;
/// How far down a header is sought.
pub(crate) const HEADER_WITHIN: usize = 50;

/// How to read a file that isn't laid out as expected.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// For some columns, the header that the file has instead.
    pub map: Vec<Mapping>,
    /// For some columns that the file lacks or leaves blank, the value.
    pub fill: BTreeMap<&'static str, String>,
    /// Which sheet of a workbook, where several would do.
    pub sheet: Option<String>,
    /// The encoding of a text file that isn't UTF-8 and has no byte-order mark.
    pub encoding: Option<String>,
}

/// A column of ours, and what a file calls it.
#[derive(Debug, Clone, PartialEq)]
pub struct Mapping(String, String);

impl Mapping {
    /// Reads `COLUMN=HEADER`, or several of them with commas between.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let mut mappings: Vec<Self> = Vec::new();
        for piece in text.split(',') {
            match (piece.split_once('='), mappings.last_mut()) {
                (Some((column, header)), _) => {
                    mappings.push(Self(column.trim().into(), header.trim().into()))
                }
                (None, Some(Self(_, header))) => *header += &format!(",{piece}"),
                (None, None) => {
                    return Err(r#"expected COLUMN=HEADER, such as bin="Location Name""#.to_owned());
                }
            }
        }
        Ok(mappings)
    }
}

/// One thing wrong with a file.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(rename = "RowProblem")]
pub struct Problem {
    /// The row, as a spreadsheet or an editor numbers it; null if it is about the whole file.
    pub row: Option<u64>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.row {
            Some(row) => write!(f, "row {row}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// All that is wrong with a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, thiserror::Error, schemars::JsonSchema)]
#[error("{}", .errors.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "))]
pub struct Problems {
    /// The first of them.
    pub errors: Vec<Problem>,
    /// How many there are.
    pub error_count: usize,
}

impl Problems {
    /// Adds what is wrong with a row.
    pub fn add(&mut self, row: u64, message: impl Into<String>) {
        self.error_count += 1;
        if !self.is_full() {
            self.errors.push(Problem { row: Some(row), message: message.into() });
        }
    }

    /// Whether any more would only be counted.
    pub fn is_full(&self) -> bool {
        self.errors.len() >= MAX_PROBLEMS
    }

    /// Fails if there are any.
    pub fn into_result(mut self) -> Result<(), Self> {
        self.errors.sort_by_key(|problem| problem.row);
        if self.error_count == 0 { Ok(()) } else { Err(self) }
    }
}

impl From<String> for Problems {
    fn from(message: String) -> Self {
        Self { errors: vec![Problem { row: None, message }], error_count: 1 }
    }
}

/// The rows of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Table<T> {
    /// Each with its number.
    pub rows: Vec<(u64, T)>,
    /// What was passed over, for the user to see.
    pub notes: Vec<String>,
}

/// A row that isn't blank, before it is known what its columns are.
#[derive(Clone)]
struct Line {
    number: u64,
    /// In a text file, how many cells it has, the blank ones included.
    fields: Option<usize>,
    /// The cells that aren't blank, by position.
    cells: Vec<(usize, Cell)>,
}

fn too_wide(row: u64) -> String {
    format!("row {row} has over {MAX_CELLS} cells")
}

/// Lines, in order.
type Lines<'a> = &'a mut dyn Iterator<Item = Result<Line, String>>;

/// Reads the table that has `columns`, all or nothing.
pub fn read<T>(
    bytes: &[u8],
    columns: &'static [Column],
    options: &Options,
    parse: impl Fn(&Row<'_>) -> Result<T, String>,
) -> Result<Table<T>, Problems> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("the file is over {} MiB: import it in parts", MAX_FILE_BYTES >> 20).into());
    }
    let search = header::Search::new(columns, options)?;
    let below = |header: Header<'_>, lines: Lines<'_>| rows(header, lines, &parse);
    match bytes {
        [b'P', b'K', 3, 4, ..] => workbook::read(bytes, search, below),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            Err("this is an old .xls workbook, or has a password: save it as plain XLSX or CSV"
                .to_owned()
                .into())
        }
        _ => text::read(bytes, search, below),
    }
}

fn rows<T>(
    mut header: Header<'_>,
    lines: Lines<'_>,
    parse: impl Fn(&Row<'_>) -> Result<T, String>,
) -> Result<Table<T>, Problems> {
    let (mut table, mut problems) = (Table { rows: Vec::new(), notes: Vec::new() }, Problems::default());
    let mut lines = lines.enumerate().peekable();
    while let Some((count, line)) = lines.next() {
        let line = line?;
        if count == MAX_ROWS {
            return Err(format!("the file has over {MAX_ROWS} rows: import it in parts").into());
        } else if header.absorbs(&line, count == 0)? {
            continue;
        } else if lines.peek().is_none() && header.is_totalled_by(&line) {
            table.notes.push(format!("Row {} was left out, as a row of totals.", line.number));
            continue;
        }
        match header.row(&line).and_then(|row| parse(&row)) {
            Ok(row) => table.rows.push((line.number, row)),
            Err(message) => problems.add(line.number, message),
        }
    }
    table.notes.splice(..0, header.notes());
    problems.into_result().map(|()| table)
}
