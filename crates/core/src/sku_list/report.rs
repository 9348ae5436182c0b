//! The all-listings report, piece by piece: tab-separated, with no quoting, and columns that vary by account.

use std::borrow::Cow;
use std::io::Write;
use std::sync::LazyLock;

use encoding_rs::{Decoder, Encoding, SHIFT_JIS, UTF_8};
use flate2::write::GzDecoder;

use super::encoding::{EncodingWatch, ReportEncoding};
use crate::sheet::{
    Column, MAX_ROW_BYTES, folded, is_formula_error, is_rounded_number, is_total, trimmed, unmarked,
};
use crate::{InvalidId, MarketplaceId, Sku, quoted};

const MAX_LINES: u64 = 10_000_000;
const MAX_TEXT_BYTES: u64 = 16 << 30;

/// The header of the SKU's column, in each language that Amazon has been seen to use.
pub(crate) const COLUMNS: &[Column] = &[Column::required(
    "sku",
    &[
        "seller-sku",
        "Händler-SKU",
        "sku-vendeur",
        "SKU venditore",
        "SKU del vendedor",
        "出品者SKU",
        "卖家 SKU",
        "seller-sku (satıcı sku)",
        "skus",
        "msku",
        "item_sku",
        "contribution_sku#1.value",
    ],
)];

/// The SKUs of a list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skus {
    /// In the list's order.
    pub skus: Vec<Sku>,
    /// The rows of a report that have no SKU that can be trusted.
    pub skipped_rows: Vec<u64>,
}

/// Takes a report in pieces of any size. Its memory is bounded if the SKUs are taken as they come.
pub struct ReportReader {
    gzip: Option<GzDecoder<Vec<u8>>>,
    decoder: Decoder,
    watch: EncodingWatch,
    unfinished_line: String,
    text_bytes: u64,
    rows: Rows,
}

impl ReportReader {
    /// A byte-order mark overrides `charset`. Japan's reports are the ones that can come with neither.
    pub fn new(gzip: bool, charset: Option<&str>, marketplace: &MarketplaceId) -> Self {
        let declared =
            charset.map(|label| Encoding::for_label(label.trim_matches(['"', ';', ' ']).as_bytes()));
        let encoding =
            declared.flatten().unwrap_or(if marketplace.label() == "JP" { SHIFT_JIS } else { UTF_8 });
        Self {
            gzip: gzip.then(|| GzDecoder::new(Vec::new())),
            decoder: encoding.new_decoder(),
            watch: EncodingWatch::new(declared),
            unfinished_line: String::new(),
            text_bytes: 0,
            rows: Rows::default(),
        }
    }

    pub fn feed(&mut self, piece: &[u8]) -> Result<(), String> {
        let Some(gzip) = &mut self.gzip else { return self.decode(piece, false) };
        gzip.write_all(piece).map_err(|error| format!("it isn't whole gzip: {error}"))?;
        let unpacked = std::mem::take(gzip.get_mut());
        self.decode(&unpacked, false)
    }

    /// What has been seen of its encoding so far.
    pub fn encoding(&self) -> ReportEncoding {
        self.watch.seen
    }

    /// How many SKUs are ready to be taken.
    pub fn waiting(&self) -> usize {
        self.rows.found.skus.len()
    }

    /// The SKUs read since the last were taken.
    pub fn take_skus(&mut self) -> Vec<Sku> {
        std::mem::take(&mut self.rows.found.skus)
    }

    /// Ends the report, and gives what is left.
    pub fn finish(&mut self) -> Result<Skus, String> {
        let rest = self.gzip.take().map(GzDecoder::finish).transpose();
        self.decode(&rest.map_err(|error| format!("it is cut short: {error}"))?.unwrap_or_default(), true)?;
        let tabs = self.unfinished_line.matches('\t').count();
        match self.rows.layout {
            // It stops inside a SKU, or may.
            Some((column, width))
                if tabs == column && column + 1 < width && !self.unfinished_line.trim().is_empty() =>
            {
                self.rows.found.skipped_rows.push(self.rows.lines + 1)
            }
            _ => self.rows.line(&self.unfinished_line)?,
        }
        std::mem::take(&mut self.rows).finish()
    }

    fn decode(&mut self, bytes: &[u8], last: bool) -> Result<(), String> {
        self.watch.see(bytes);
        let text = &mut self.unfinished_line;
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).expect("a piece is small"));
        let _ = self.decoder.decode_to_string(bytes, text, last);
        let whole_lines = text.rfind('\n').map_or(0, |at| at + 1);
        text[..whole_lines].lines().try_for_each(|line| self.rows.line(line))?;
        text.drain(..whole_lines);
        self.text_bytes += bytes.len() as u64;
        if text.len() > MAX_ROW_BYTES || self.text_bytes > MAX_TEXT_BYTES {
            return Err(format!("it, or its row {}, is too long", self.rows.lines + 1));
        }
        Ok(())
    }
}

/// Holds a list that is in memory to the limits of one that is streamed.
pub(super) fn check_lines(text: &str) -> Result<(), String> {
    (1..).zip(text.lines()).try_for_each(|(number, line)| check_line(number, line))
}

fn check_line(number: u64, line: &str) -> Result<(), String> {
    if number > MAX_LINES {
        Err(format!("it has over {MAX_LINES} lines"))
    } else if line.len() > MAX_ROW_BYTES {
        Err(format!("its row {number} is too long"))
    } else {
        Ok(())
    }
}

/// A report that may have been through a spreadsheet, with its header after `above` lines.
pub(super) fn read_saved(text: &str, above: usize) -> Result<Skus, String> {
    let mut rows = Rows { lines: above as u64, saved: true, ..Rows::default() };
    let mut lines = text.lines().skip(above);
    while let Some(line) = lines.next() {
        let mut row = Cow::from(line);
        let mut joined = 0;
        while let Some(count) = rest_of_cell(&row, lines.clone()) {
            row.to_mut().extend(lines.by_ref().take(count).flat_map(|line| ["\n", line]));
            joined += count as u64;
        }
        let ends_in_totals = rows.broken.is_none()
            && rows.layout.is_some_and(|(column, _)| is_row_of_totals(&row, column))
            && lines.clone().all(|line| line.trim().is_empty());
        if ends_in_totals {
            break;
        }
        rows.line(&row)?;
        rows.lines += joined;
    }
    rows.finish()
}

/// How many more lines a quoted cell at the end of `row` takes. It can't pass a tab, and so no row
/// of Amazon's own is swallowed by a quote that is only a character.
fn rest_of_cell<'t>(row: &str, lines: impl Iterator<Item = &'t str>) -> Option<usize> {
    let is_odd = |cell: &str| cell.matches('"').count() % 2 == 1;
    row.rsplit('\t').next().filter(|cell| cell.starts_with('"') && is_odd(cell))?;
    let (last, line) = lines.enumerate().find(|(_, line)| line.contains('\t') || is_odd(line))?;
    line.split('\t').next().filter(|cell| cell.ends_with('"') && is_odd(cell)).map(|_| last + 1)
}

#[derive(Default)]
struct Rows {
    /// The SKU's column, and how many there are.
    layout: Option<(usize, usize)>,
    lines: u64,
    saved: bool,
    /// A row that ended before its SKU, as at a line break in a description: its line, and its tabs so far.
    broken: Option<(u64, usize)>,
    found: Skus,
}

impl Rows {
    fn line(&mut self, line: &str) -> Result<(), String> {
        let line = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
        self.lines += 1;
        check_line(self.lines, line)?;
        if line.trim().is_empty() {
            return Ok(());
        }
        let tabs = line.matches('\t').count();
        let Some((column, width)) = self.layout else {
            let missing = || format!("no column is the SKU's in the header {}", quoted(line));
            self.layout = Some((sku_column(line).ok_or_else(missing)?, tabs + 1));
            return Ok(());
        };
        // As where two files were joined.
        if self.saved && tabs + 1 == width && line.split('\t').nth(column).and_then(named_column).is_some() {
            return Ok(());
        }
        self.found
            .skipped_rows
            .extend(self.broken.take_if(|(_, before)| *before + tabs >= width).map(|(row, _)| row));
        let (row, before) = self.broken.take().unwrap_or((self.lines, 0));
        if before + tabs < column {
            self.broken = Some((row, before + tabs));
            return Ok(());
        }
        // Free text comes before the SKU, so in a row with a tab too many it could be anywhere.
        let mut cells = line.split('\t');
        let cell = cells.nth(column - before).filter(|cell| !cell.contains(char::REPLACEMENT_CHARACTER));
        let cell = cell.filter(|_| cells.skip(width - column - 1).all(|extra| extra.trim().is_empty()));
        match cell.and_then(|cell| if self.saved { typed(cell).ok() } else { cell.parse().ok() }) {
            Some(sku) => self.found.skus.push(sku),
            None => self.found.skipped_rows.push(row),
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Skus, String> {
        self.found.skipped_rows.extend(self.broken.map(|(row, _)| row));
        self.found.skipped_rows.sort_unstable();
        self.layout.map(|_| self.found).ok_or_else(|| "it is empty".to_owned())
    }
}

/// The label, then only figures, and none of them where a SKU could be.
fn is_row_of_totals(line: &str, sku_column: usize) -> bool {
    let mut cells = line.split('\t').map(unquoted).enumerate().filter(|(_, cell)| !cell.is_empty());
    cells.next().is_some_and(|(_, label)| is_total(&label))
        && cells.all(|(column, cell)| column != sku_column && cell.replace(',', "").parse::<f64>().is_ok())
}

/// The column with a known header.
pub(super) fn named_column(header: &str) -> Option<usize> {
    static KNOWN: LazyLock<Vec<String>> =
        LazyLock::new(|| COLUMNS[0].also.iter().chain([&COLUMNS[0].name]).map(|name| folded(name)).collect());
    let headers: Vec<_> = header.split('\t').map(folded).collect();
    KNOWN.iter().find_map(|name| headers.iter().position(|header| header == name))
}

/// That or, failing it, the only one that mentions a SKU. With a digit, such as `SKU-001`, it is no header.
pub(super) fn sku_column(header: &str) -> Option<usize> {
    named_column(header).or_else(|| {
        let is_mention = |header: &str| header.contains("sku") && !header.contains(|c: char| c.is_numeric());
        let mut mentions = header.split('\t').enumerate().filter(|(_, header)| is_mention(&folded(header)));
        mentions.next().filter(|_| mentions.next().is_none()).map(|(column, _)| column)
    })
}

/// The SKU in a cell that may have been through a spreadsheet.
pub(super) fn typed(cell: &str) -> Result<Sku, String> {
    let text = unquoted(cell);
    if let Some(exact) = unmarked(&text) {
        return exact.parse().map_err(|error: InvalidId| error.to_string());
    }
    let text = trimmed(&text);
    if is_rounded_number(text) {
        return Err(format!(
            "a spreadsheet has rounded {text}; format the column as text, and enter it again"
        ));
    } else if is_formula_error(text) || (text.starts_with('#') && text.ends_with(['!', '?'])) {
        return Err(format!("{} is a formula's error", quoted(text)));
    } else if text.contains(char::is_control) {
        return Err(format!("{} has a line break or another control character in it", quoted(text)));
    }
    text.parse().map_err(|error: InvalidId| error.to_string())
}

/// A cell, less what an editor or a spreadsheet put around it.
pub(super) fn unquoted(cell: &str) -> Cow<'_, str> {
    let inside = cell.trim().strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
    inside.map_or(cell.trim().into(), |inside| inside.replace("\"\"", "\"").into())
}
