//! The rows of a file as its format gives them, and their limits.

use super::cell::Cell;

/// The longest row of a text file.
pub(crate) const MAX_ROW_BYTES: usize = 1 << 20;
/// The most cells in a row, as in a spreadsheet.
pub(super) const MAX_CELLS: usize = 16_384;
/// How far down a header is sought.
pub(crate) const HEADER_WITHIN: usize = 50;
pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

/// A row that isn't blank, before it is known what its columns are.
#[derive(Clone)]
pub(super) struct Line {
    pub(super) number: u64,
    /// The same, but a text file's cell that has line breaks in it counts as one row.
    pub(super) sheet_row: u64,
    /// In a text file, how many cells it has, the blank ones included.
    pub(super) fields: Option<usize>,
    /// The cells that aren't blank, by position.
    pub(super) cells: Vec<(usize, Cell)>,
}

pub(super) fn too_wide(row: u64) -> String {
    format!("row {row} has over {MAX_CELLS} cells")
}

pub(super) type Lines<'a> = &'a mut dyn Iterator<Item = Result<Line, String>>;
