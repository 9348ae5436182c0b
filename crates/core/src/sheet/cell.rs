//! Cells, and the values in them.
//!
//! An export puts an apostrophe before any text that a spreadsheet would run as a formula, or that an
//! import would trim or refuse. Other systems mark a number as text in ways of their own. An import takes
//! each of these marks off, and leaves any other apostrophe.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use super::Column;
use crate::quoted;

const NUMBER_MARKS: [char; 2] = ['\'', '`'];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Cell {
    Typed(String),
    /// It was protected, and is meant to the letter.
    Exact(String),
    /// A spreadsheet has made something else of what was typed.
    Damaged(String),
}

impl Cell {
    /// None if it is blank.
    pub(super) fn of(text: &str) -> Option<Self> {
        match unmarked(text) {
            Some(exact) if exact.is_empty() => None,
            Some(exact) => Some(Self::Exact(exact.into_owned())),
            None => match trimmed(text) {
                "" => None,
                text if is_formula_error(text) => Some(Self::formula_error(text)),
                text => Some(Self::Typed(text.to_owned())),
            },
        }
    }

    pub(super) fn formula_error(error: impl Display) -> Self {
        Self::Damaged(format!("{error}, a formula's error"))
    }

    pub(super) fn text(&self) -> &str {
        let (Self::Typed(text) | Self::Exact(text) | Self::Damaged(text)) = self;
        text
    }
}

/// The text of a cell that is marked as text: `'=1`, `'007`, `` `007 ``, `="007"` or `=T("007")`.
pub(crate) fn unmarked(cell: &str) -> Option<Cow<'_, str>> {
    if let Some(rest) = cell.trim_start().strip_prefix('\'').filter(|rest| needs_protection(rest)) {
        return Some(rest.into());
    }
    let cell = trimmed(cell);
    let formula = |start, end| cell.strip_prefix(start)?.strip_suffix(end);
    match formula("=\"", "\"").or_else(|| formula("=T(\"", "\")")) {
        Some(text) => (!text.replace("\"\"", "").contains('"')).then(|| text.replace("\"\"", "\"").into()),
        None => cell.strip_prefix(NUMBER_MARKS).filter(|rest| is_numeric(rest)).map(Cow::from),
    }
}

/// Whether a spreadsheet could take it for a number or a date, such as `007`, `12E3` or `01-02`.
fn is_numeric(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && text.ends_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || ".,-+/:eE ".contains(c))
}

/// Less spaces, and the invisible characters with which some exports keep a number from being one.
pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
    })
}

fn needs_protection(text: &str) -> bool {
    let bare = text.trim_start_matches(NUMBER_MARKS);
    let is_marked_number = bare != text && is_numeric(bare);
    let text = text.trim_start_matches('\'');
    is_marked_number
        || text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text != trimmed(text)
        || damage(text).is_some()
        || is_formula_error(text)
        || is_total(text)
}

/// As a spreadsheet saves one in a text file, in English or Spanish.
pub(crate) fn is_formula_error(text: &str) -> bool {
    const ERRORS: &str = "N/A REF! VALUE! NAME? DIV/0! NUM! NULL! SPILL! CALC! ERROR! \
                          N/D ¡REF! ¡VALOR! ¿NOMBRE? ¡DIV/0! ¡NUM! ¡NULO!";
    text.strip_prefix('#').is_some_and(|name| ERRORS.split(' ').any(|error| error == name))
}

/// The label of a row of totals.
pub(crate) fn is_total(text: &str) -> bool {
    ["total", "totals", "grand total"]
        .iter()
        .any(|label| label.eq_ignore_ascii_case(text.trim_end_matches(':')))
}

pub(super) fn protected(text: &str) -> Cow<'_, str> {
    if needs_protection(text) { format!("'{text}").into() } else { text.into() }
}

/// Such as `7.50123E+12`, which is how a spreadsheet saves a long number.
pub(crate) fn is_rounded_number(text: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once("E+").is_some_and(|(mantissa, exponent)| {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
        whole.len() == 1 && exponent.len() == 2 && [whole, fraction, exponent].into_iter().all(is_digits)
    })
}

/// Why some text can't be the identifier that was typed.
fn damage(text: &str) -> Option<&'static str> {
    if is_rounded_number(text) {
        Some("a spreadsheet has rounded it; format the column as text, and enter it again")
    } else if text.contains(char::is_control) {
        Some("it has a line break or another control character in it; is a quote out of place?")
    } else {
        None
    }
}

/// One row, by column. Each getter gives none for a blank cell, and for a column that the file lacks.
pub struct Row<'a> {
    pub(super) positions: &'a [(Column, usize)],
    pub(super) cells: &'a [(usize, Cell)],
    pub(super) fill: &'a BTreeMap<&'static str, String>,
}

impl Row<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.positions.iter().find(|(column, _)| column.name == name).map(|(_, position)| *position)
    }

    fn cell(&self, name: &str) -> Option<&Cell> {
        let position = self.position(name)?;
        self.cells.iter().find(|(at, _)| *at == position).map(|(_, cell)| cell)
    }

    /// `value` if the file has the column at all: an absent one changes nothing.
    pub fn if_present<T>(&self, name: &str, value: T) -> Option<T> {
        self.has(name).then_some(value)
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>, String> {
        match self.cell(name) {
            Some(Cell::Damaged(what)) => Err(format!("`{name}` is {what}")),
            cell => Ok(cell.map(Cell::text).or(self.fill.get(name).map(String::as_str))),
        }
    }

    /// A value that `parse` makes of the text, or else says what was expected.
    pub fn parsed_by<T, E: Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        parse(text).map(Some).map_err(|error| format!("`{name}` is {}: {error}", quoted(text)))
    }

    pub fn id<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, String> {
        self.parsed_by(name, |text| match (self.cell(name), damage(text)) {
            (Some(Cell::Typed(_)), Some(damage)) => Err(damage.to_owned()),
            _ => text.parse().map_err(|error: T::Err| error.to_string()),
        })
    }

    /// Fails if a cell that lists identifiers is one that a spreadsheet took for a number, and rounded.
    pub(crate) fn check_unrounded(&self, name: &str) -> Result<(), String> {
        match self.text(name)? {
            Some(text) if is_rounded_number(text) => self.id::<String>(name).map(drop),
            _ => Ok(()),
        }
    }

    /// An identifier that each row must have.
    pub fn key<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, String> {
        self.id(name)?.ok_or_else(|| format!("`{name}` is empty"))
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>, String> {
        self.parsed_by(name, |text| Self::yes_or_no(text).ok_or("expected yes or no"))
    }

    pub(crate) fn yes_or_no(text: &str) -> Option<bool> {
        // A spreadsheet saves its own TRUE and FALSE in the user's language.
        match text.to_lowercase().trim_end_matches('.') {
            "yes" | "y" | "true" | "t" | "1" | "1.0" | "x" | "on" | "sí" | "si" | "sim" | "ja" | "oui"
            | "verdadero" | "verdadeiro" | "wahr" | "vrai" | "vero" => Some(true),
            "no" | "n" | "false" | "f" | "0" | "0.0" | "off" | "não" | "nein" | "non" | "falso"
            | "falsch" | "faux" => Some(false),
            _ => None,
        }
    }

    /// A whole number. `1.000` and `1,000` are refused, since each can be one or a thousand.
    pub fn number(&self, name: &str) -> Result<Option<u32>, String> {
        self.parsed_by(name, |text| {
            let whole = text.rsplit_once(['.', ',']).filter(|(_, zeros)| matches!(*zeros, "0" | "00"));
            let whole = whole.map_or(text, |(whole, _)| whole);
            whole
                .parse()
                .map_err(|_| "expected a whole number in plain digits, with no separator of thousands")
        })
    }
}
