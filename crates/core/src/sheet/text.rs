//! CSV and TSV.

use encoding_rs::{Encoding, UTF_8};

use super::cell::Cell;
use super::header::{Header, Search};
use super::{Line, Lines, Problems};
use crate::quoted;

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";
/// Added as a last line, which no file can have. The parser ends an open quote silently, and this then
/// shows up inside it.
const END: &str = "\0";

pub(super) fn read<T>(
    bytes: &[u8],
    mut search: Search<'_>,
    below: impl FnOnce(Header<'_>, Lines<'_>) -> Result<T, Problems>,
) -> Result<T, Problems> {
    let text = format!("{}\n{END}", decode(bytes, search.options.encoding.as_deref())?);
    let mut unreadable = None;
    for separator in SEPARATORS {
        let mut lines = lines(&text, separator);
        match search.through(&mut lines) {
            Ok(Some(header)) => return below(header, &mut lines),
            Ok(None) => {}
            // Quotes that are wrong for one separator can be right for the next.
            Err(problem) => unreadable = unreadable.or(Some(problem)),
        }
    }
    Err(unreadable.unwrap_or_else(|| search.failure()).into())
}

pub(crate) fn decode<'a>(bytes: &'a [u8], label: Option<&str>) -> Result<std::borrow::Cow<'a, str>, String> {
    let named = |label: &str| {
        Encoding::for_label(label.as_bytes()).ok_or_else(|| format!("{} is no known encoding", quoted(label)))
    };
    let (text, encoding, has_errors) = label.map_or(Ok(UTF_8), named)?.decode(bytes);
    match text.find(|c| c == '\0' || (has_errors && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text),
        Some(at) => Err(format!(
            "line {} is not {} text: save the file as CSV UTF-8, or name its encoding, as in --encoding windows-1252",
            line_breaks(&text[..at]) + 1,
            encoding.name()
        )),
    }
}

fn line_breaks(text: &str) -> u64 {
    (text.matches(['\r', '\n']).count() - text.matches("\r\n").count()) as u64
}

fn lines(text: &str, separator: u8) -> impl Iterator<Item = Result<Line, String>> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut counted_to, mut number) = (0, 1);
    reader.into_records().filter_map(move |record| {
        let record = record.expect("text in memory can be read, and rows may have any length");
        // The parser's own count misses lone carriage returns, and the blank lines before a record.
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[from..].trim_start_matches(['\r', '\n']).len();
        number += line_breaks(&text[counted_to..start]);
        counted_to = start;

        match record.iter().next_back().and_then(|last| last.strip_suffix(END)) {
            Some("") => return None,
            Some(_) => return Some(Err(format!("a quote in row {number} is never closed"))),
            None => {}
        }
        let cells = record.iter().enumerate().filter_map(|(position, text)| Some((position, cell(text)?)));
        let line = Line { number, fields: Some(record.len()), cells: cells.collect() };
        (!line.cells.is_empty()).then_some(Ok(line))
    })
}

/// After a space, the parser takes quotes for part of the value.
fn cell(text: &str) -> Option<Cell> {
    let padded = text.strip_prefix(' ').and_then(|text| text.trim().strip_prefix('"')?.strip_suffix('"'));
    padded.map_or_else(|| Cell::of(text), |inside| Cell::of(&inside.replace("\"\"", "\"")))
}
