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
mod text;
mod workbook;
mod write;

pub use cell::Row;
pub(crate) use cell::{is_formula_error, is_rounded_number, is_total};
pub(crate) use header::folded;
pub(crate) use line::{HEADER_WITHIN, MAX_ROW_BYTES};
pub use options::{Column, Mapping, Options};
pub use problems::{Problem, Problems};
pub(crate) use text::decode;
pub use write::{Format, csv_lines, write};

use header::Header;
use line::Lines;

/// The largest file.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// The most rows below the header.
pub const MAX_ROWS: usize = 250_000;

/// The rows of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Table<T> {
    /// Each row with its number in the file.
    pub rows: Vec<(u64, T)>,
    /// What was passed over, for the user to see.
    pub notes: Vec<String>,
}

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
    let search = header::HeaderSearch::new(columns, options)?;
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
    let mut table = Table { rows: Vec::new(), notes: Vec::new() };
    let mut problems = Problems::default();
    let mut lines = lines.enumerate().peekable();
    while let Some((count, line)) = lines.next() {
        let line = line?;
        if count == MAX_ROWS {
            return Err(format!("the file has over {MAX_ROWS} rows: import it in parts").into());
        } else if header.takes_as_header(&line, count == 0)? {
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
