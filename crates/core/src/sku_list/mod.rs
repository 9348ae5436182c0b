//! Lists of SKUs: Amazon's all-listings report, as it comes or as a person saved it, and plain lists.
//!
//! Only the SKU is taken. A report can be hours old, so nothing else in it is worth believing.

mod encoding;
mod report;

pub use encoding::{DeclaredCharset, ReportEncoding, ReportText};
pub(crate) use report::COLUMNS;
pub use report::{ReportReader, Skus};

use std::cmp::Reverse;

use crate::sheet::{self, HEADER_WITHIN, MAX_FILE_BYTES, Options, Problems};

/// Reads a file that a person brings.
pub fn read(bytes: &[u8], options: &Options) -> Result<Skus, Problems> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(
            format!("the file is over {} MiB: let `sweep` fetch the report", MAX_FILE_BYTES >> 20).into()
        );
    }
    let as_table = || {
        let table = sheet::read(bytes, report::COLUMNS, options, |row| row.key("sku"))?;
        Ok(Skus { skus: table.rows.into_iter().map(|(_, sku)| sku).collect(), ..Skus::default() })
    };
    let is_workbook = bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0");
    if is_workbook || !options.map.is_empty() {
        return as_table();
    }
    let text = sheet::decode(bytes, options.encoding.as_deref())?;
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    if let Err(excess) = report::check_lines(&text) {
        // What looks like one long line can be a table whose rows end in carriage returns.
        return as_table().map_err(|_: Problems| excess.into());
    }

    if is_template(&text) {
        return as_table();
    }
    // Amazon's own file has no quoting, and a CSV parser would merge its rows at each inch mark.
    if let Some(above) = tabbed_header(&text, report::named_column) {
        return Ok(report::read_saved(&text, above)?);
    }
    as_table().or_else(|problems: Problems| match tabbed_header(&text, report::sku_column) {
        _ if problems.errors[0].row.is_some() => Err(problems),
        Some(above) => Ok(report::read_saved(&text, above)?),
        None if is_plain_list(&text) => plain_list(&text),
        None => Err(problems),
    })
}

/// Whether it is one of Amazon's listing templates, which are saved by a spreadsheet and so have quoting.
fn is_template(text: &str) -> bool {
    let mut lines =
        text.lines().take(HEADER_WITHIN).map(|line| line.trim_start_matches(['"', ',', ';', '\t', ' ']));
    lines.any(sheet::is_settings)
}

/// How many lines are above it. A title that mentions SKUs has fewer cells than the header below it.
fn tabbed_header(text: &str, column: fn(&str) -> Option<usize>) -> Option<usize> {
    let cells = |line: &str| line.split('\t').filter(|cell| !cell.trim().is_empty()).count();
    // Below a CSV file's header, a tab is only a character.
    let heads_csv = |line: &str| {
        let tabbed = line.replace([',', ';', '|'], "\t");
        !line.contains('\t') && cells(&tabbed) > 1 && report::named_column(&tabbed).is_some()
    };
    let lines = text.lines().take(HEADER_WITHIN).take_while(|line| !heads_csv(line)).enumerate();
    let headers = lines.filter(|(_, line)| line.contains('\t') && column(line).is_some());
    headers.min_by_key(|(_, line)| Reverse(cells(line))).map(|(above, _)| above)
}

/// A SKU may have a comma in it, but where most lines have a separator they are a table's.
fn is_plain_list(text: &str) -> bool {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let separated =
        lines().filter(|line| report::unquoted(line) == *line && line.contains([',', ';', '|'])).count();
    2 * separated < lines().count() && !lines().any(|line| line.contains('\t'))
}

fn plain_list(text: &str) -> Result<Skus, Problems> {
    let mut list = Skus::default();
    let mut problems = Problems::default();
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
        match report::typed(line) {
            Ok(_) if report::named_column(line).is_some() => {}
            Ok(sku) => list.skus.push(sku),
            Err(problem) => problems.add(number, problem),
        }
    }
    problems.into_result().map(|()| list)
}
