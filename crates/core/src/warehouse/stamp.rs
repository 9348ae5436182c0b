//! The mark on each row of an export, by which an import tells the user's edits from what has changed since.
//!
//! A stamp is a few digests of its own row. So nothing is stored when a file is exported, a row that was left alone
//! is known without a query, and rows can be sorted, deleted or pasted into another file.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::event::Digest;
use crate::sheet::Column;

pub(super) const STAMP: Column = Column::optional("export_stamp", &[]);

/// The hexadecimal digits that each part of a stamp takes.
const DIGITS: [usize; 5] = [6, 10, 7, 7, 1];

/// Tells a register from any other, and from itself before a restore. Another's stamps say nothing about this one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RegisterId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp {
    register: u64,
    /// Of the cells that say which record the row is about.
    pub(super) key: u64,
    row: u64,
    /// Of the row as a spreadsheet saves it once it has taken `007` for a number.
    row_without_zeros: u64,
    /// What the row's kind must know even if its column is deleted.
    pub(super) extra: u8,
}

/// A row as an export has it, of which the first `key_cells` name its record.
#[derive(Debug, PartialEq)]
pub(super) struct StampedCells {
    pub(super) cells: Vec<String>,
    pub(super) key_cells: usize,
}

impl StampedCells {
    pub(super) fn key(&self) -> u64 {
        digest(self.cells[..self.key_cells].iter().map(|cell| without_zeros(cell)), DIGITS[1])
    }

    fn digest(&self) -> u64 {
        digest(self.cells.iter().map(String::as_str), DIGITS[2])
    }
}

impl Stamp {
    pub(super) fn new(register: RegisterId, row: &StampedCells, extra: u8) -> Self {
        Self {
            register: cut(register.0.into(), DIGITS[0]),
            key: row.key(),
            row: row.digest(),
            row_without_zeros: digest(row.cells.iter().map(|cell| without_zeros(cell)), DIGITS[3]),
            extra,
        }
    }

    pub(super) fn is_from(self, register: RegisterId) -> bool {
        self.register == cut(register.0.into(), DIGITS[0])
    }

    /// Whether the register had exactly this when the row was exported.
    pub(super) fn was(self, row: &StampedCells) -> bool {
        self.row == row.digest()
    }

    /// Whether the user has left the row alone.
    pub(super) fn is_unedited(self, row: &StampedCells) -> bool {
        [self.row, self.row_without_zeros].contains(&row.digest()) && self.key == row.key()
    }
}

fn digest<'a>(cells: impl Iterator<Item = &'a str>, digits: usize) -> u64 {
    cut(u128::from_le_bytes(Digest::of(cells.map(str::as_bytes)).0) as u64, digits)
}

fn cut(number: u64, digits: usize) -> u64 {
    number % (1 << (4 * digits))
}

fn without_zeros(cell: &str) -> &str {
    let is_number = !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    if is_number {
        &cell[(cell.len() - cell.trim_start_matches('0').len()).min(cell.len() - 1)..]
    } else {
        cell
    }
}

/// It starts with a letter, so that no spreadsheet takes it for a number.
impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [self.register, self.key, self.row, self.row_without_zeros, self.extra.into()];
        f.write_str("x")?;
        parts.into_iter().zip(DIGITS).try_for_each(|(part, digits)| write!(f, "{part:0digits$x}"))
    }
}

impl FromStr for Stamp {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const WRONG: &str =
            "no export wrote that; leave it as it was exported, or empty for a row of your own";
        let mut rest = text.strip_prefix(['x', 'X']).ok_or(WRONG)?;
        let mut parts = [0; 5];
        for (part, digits) in parts.iter_mut().zip(DIGITS) {
            let hex;
            (hex, rest) = rest.split_at_checked(digits).ok_or(WRONG)?;
            *part = u64::from_str_radix(hex, 16).map_err(|_| WRONG)?;
        }
        let [register, key, row, row_without_zeros, extra] = parts;
        rest.is_empty()
            .then_some(Self { register, key, row, row_without_zeros, extra: extra as u8 })
            .ok_or(WRONG)
    }
}
