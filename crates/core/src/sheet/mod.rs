//! Tables as people save them: CSV with any usual separator, TSV, or XLSX.
//!
//! A table is found by its header, wherever that is, so a title above it, a sheet of notes before it
//! and the choice of separator need no rule of their own. Every cell is text until a column says otherwise.

mod archive;
mod cell;
mod header;
mod line;
mod options;
mod problems;
mod template;
mod text;
mod workbook;
mod write;

pub use cell::Row;
pub(crate) use cell::{is_formula_error, is_rounded_number, is_total, trimmed, unmarked};
pub(crate) use header::folded;
pub(crate) use line::{HEADER_WITHIN, MAX_ROW_BYTES};
pub use options::{Column, Layout, Mapping, Options};
pub use problems::{Problem, Problems, Remedy};
pub(crate) use template::is_settings;
pub(crate) use text::decode;
pub use write::{Format, Writer, csv_lines, write};

use header::{Header, HeaderSearch};
use line::Lines;

/// The largest file.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The most rows that count towards an import.
pub const MAX_ROWS: usize = 250_000;

/// The rows of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Table<T> {
    /// Each row with its number in the file.
    pub rows: Vec<(u64, T)>,
    /// What was passed over, for the user to see.
    pub notes: Vec<String>,
}

/// Whether a row counts towards [`MAX_ROWS`].
#[derive(PartialEq)]
pub enum Counted {
    Yes,
    No,
}

/// Reads the table that has `columns`, all or nothing.
pub fn read<T>(
    bytes: &[u8],
    columns: &[Column],
    options: &Options,
    parse: impl Fn(&Row<'_>) -> Result<T, String>,
) -> Result<Table<T>, Problems> {
    let mut rows = Vec::new();
    let notes = read_each(bytes, columns, options, &mut |number, row| {
        rows.push((number, parse(row)?));
        Ok(Counted::Yes)
    })?;
    Ok(Table { rows, notes })
}

type RowVisitor<'v> = &'v mut dyn FnMut(u64, &Row<'_>) -> Result<Counted, String>;

/// Gives `visit` each row with its number, and keeps none. Says what was passed over, or all that is wrong.
pub fn read_each(
    bytes: &[u8],
    columns: &[Column],
    options: &Options,
    visit: RowVisitor<'_>,
) -> Result<Vec<String>, Problems> {
    open(bytes, &mut HeaderSearch::new(columns, options)?, |header, lines| rows(header, lines, visit))
}

/// As much as can be told of a file, even of one that can't be read with these `options`.
pub fn layout(bytes: &[u8], columns: &[Column], options: &Options) -> Layout {
    let Ok(mut search) = HeaderSearch::new(columns, options) else { return Layout::default() };
    let _ = open(bytes, &mut search, |_, _| Ok(()));
    search.layout
}

fn open<T>(
    bytes: &[u8],
    search: &mut HeaderSearch<'_>,
    below: impl FnOnce(Header<'_>, Lines<'_>) -> Result<T, Problems>,
) -> Result<T, Problems> {
    match bytes {
        _ if bytes.len() > MAX_FILE_BYTES => {
            Err(format!("the file is over {} MiB: import it in parts", MAX_FILE_BYTES >> 20).into())
        }
        [b'P', b'K', 3, 4, ..] => workbook::read(bytes, search, below),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            Err("this is an old .xls workbook, or has a password: save it as plain XLSX or CSV"
                .to_owned()
                .into())
        }
        _ => text::read(bytes, search, below),
    }
}

fn rows(mut header: Header<'_>, lines: Lines<'_>, visit: RowVisitor<'_>) -> Result<Vec<String>, Problems> {
    let mut notes = Vec::new();
    let mut problems = Problems::default();
    let mut counted = 0;
    let mut lines = lines.enumerate().peekable();
    while let Some((index, line)) = lines.next() {
        let line = line?;
        let is_amazons = header.first_row.is_some_and(|first| line.sheet_row < first);
        let outcome = if is_amazons || header.takes_as_header(&line, index == 0)? {
            Ok(Counted::Yes)
        } else if lines.peek().is_none() && header.is_totalled_by(&line) {
            notes.push(format!("Row {} was left out, as a row of totals.", line.number));
            Ok(Counted::No)
        } else {
            header.row(&line).and_then(|row| visit(line.number, &row))
        };
        counted += usize::from(outcome != Ok(Counted::No));
        if counted > MAX_ROWS {
            return Err(format!("the file has over {MAX_ROWS} rows: import it in parts").into());
        } else if let Err(message) = outcome {
            problems.add(line.number, message);
        }
    }
    notes.splice(..0, header.notes());
    problems.into_result().map(|()| notes)
}
