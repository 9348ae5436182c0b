//! CSV and TSV.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::cell::Cell;
use super::header::{Header, HeaderSearch};
use super::line::{Line, Lines, MAX_CELLS, MAX_ROW_BYTES, SEPARATORS, too_wide};
use super::{Problems, Remedy};
use crate::quoted;

/// Added as a last line, which no file can have. The parser ends an open quote silently, and this then
/// shows up inside it.
const END: &str = "\n\0";

pub(super) fn read<T>(
    bytes: &[u8],
    search: &mut HeaderSearch<'_>,
    below: impl FnOnce(Header<'_>, Lines<'_>) -> Result<T, Problems>,
) -> Result<T, Problems> {
    let text = decode(bytes, search.options.encoding.as_deref())?;
    let mut unreadable = None;
    for separator in SEPARATORS {
        let mut lines = lines(&text, separator);
        match search.read_to_header(&mut lines) {
            Ok(Some(header)) => return below(header, &mut lines),
            Ok(None) => {}
            // Quotes that are wrong for one separator can be right for the next.
            Err(problem) => unreadable = unreadable.or(Some(problem)),
        }
    }
    Err(unreadable.map_or_else(|| search.failure(), Problems::from))
}

pub(crate) fn decode<'a>(
    bytes: &'a [u8],
    label: Option<&str>,
) -> Result<std::borrow::Cow<'a, str>, Problems> {
    let named = |label: &str| {
        Encoding::for_label(label.as_bytes()).ok_or_else(|| format!("{} is no known encoding", quoted(label)))
    };
    let (text, encoding, has_errors) = label.map_or(Ok(UTF_8), named)?.decode(bytes);
    match text.find(|c| c == '\0' || (has_errors && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text),
        Some(at) => Err(Remedy::NameEncoding.of(format!(
            "line {} is not {} text: save the file as CSV UTF-8, or name its encoding",
            line_breaks(&text[..at]) + 1,
            encoding.name()
        ))),
    }
}

fn line_breaks(text: &str) -> u64 {
    (text.matches(['\r', '\n']).count() - text.matches("\r\n").count()) as u64
}

fn lines(text: &str, separator: u8) -> impl Iterator<Item = Result<Line, String>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(text.as_bytes().chain(END.as_bytes()).take(0));
    let mut record = csv::StringRecord::new();
    let mut counted_to = 0;
    let mut number = 1;
    let mut breaks_in_cells = 0;
    let mut next_line = move || {
        while (reader.position().byte() as usize) < text.len() {
            // The parser's own count misses lone carriage returns, and the blank lines before a record.
            let from = reader.position().byte() as usize;
            let start = text.len() - text[from..].trim_start_matches(['\r', '\n']).len();
            number += line_breaks(&text[counted_to..start]);
            counted_to = start;

            // The parser takes many times a row's length in memory, so it gets little more than one can be.
            reader.get_mut().set_limit((start - from + MAX_ROW_BYTES + 2) as u64);
            let read = reader.read_record(&mut record);
            if reader.position().byte() as usize > start + MAX_ROW_BYTES + 1 {
                return Err(format!(
                    "row {number} is over {} MiB long, or has a quote that is never closed",
                    MAX_ROW_BYTES >> 20
                ));
            }
            read.expect("text in memory can be read, and rows may have any length");
            match record.iter().next_back().and_then(|last| last.strip_suffix('\0')) {
                Some("") => break,
                Some(_) => return Err(format!("a quote in row {number} is never closed")),
                None if record.len() > MAX_CELLS => return Err(too_wide(number)),
                None => {}
            }
            let cells =
                record.iter().enumerate().filter_map(|(position, text)| Some((position, cell(text)?)));
            let sheet_row = number - breaks_in_cells;
            let line = Line { number, sheet_row, fields: Some(record.len()), cells: cells.collect() };
            if record.as_slice().contains(['\r', '\n']) {
                breaks_in_cells += line_breaks(record.as_slice());
            }
            if !line.cells.is_empty() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    };
    // After an error the parser may be inside a row, or a character.
    let mut failed = false;
    std::iter::from_fn(move || {
        let line = if failed { None } else { next_line().transpose() };
        failed |= matches!(line, Some(Err(_)));
        line
    })
}

/// After a space, the parser takes quotes for part of the value.
fn cell(text: &str) -> Option<Cell> {
    let padded = text.strip_prefix(' ').and_then(|text| text.trim().strip_prefix('"')?.strip_suffix('"'));
    padded.map_or_else(|| Cell::of(text), |inside| Cell::of(&inside.replace("\"\"", "\"")))
}
