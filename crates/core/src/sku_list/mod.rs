//! Lists of SKUs: Amazon's all-listings report, as it comes or as a person saved it, and plain lists.
//!
//! Only the SKU is taken. A report can be hours old, so nothing else in it is worth believing.

mod report;

pub use report::ReportReader;

use crate::Sku;
use crate::sheet::{self, Column, HEADER_WITHIN, Options, Problems};

/// The largest report or plain list. A table of another kind has the limits of any sheet.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// The header of the SKU's column, in each language that Amazon has been seen to use.
const COLUMNS: &[Column] = &[Column::required(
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

/// Reads a file that a person brings.
pub fn read(bytes: &[u8], options: &Options) -> Result<Skus, Problems> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(
            format!("the file is over {} MiB: let `sweep` fetch the report", MAX_FILE_BYTES >> 20).into()
        );
    }
    let is_workbook = bytes.starts_with(b"PK\x03\x04");
    let text = if is_workbook { "".into() } else { sheet::decode(bytes, options.encoding.as_deref())? };
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };

    // Amazon's own file has no quoting, and a CSV parser would merge its rows at each inch mark.
    let mut first_lines = text.lines().take(HEADER_WITHIN);
    let header = first_lines.position(|line| line.contains('\t') && report::sku_column(line).is_some());
    if let Some(above) = header.filter(|_| options.map.is_empty()) {
        return Ok(report::read_saved(&text, above)?);
    }
    match sheet::read(bytes, COLUMNS, options, |row| row.key("sku")) {
        Ok(table) => {
            Ok(Skus { skus: table.rows.into_iter().map(|(_, sku)| sku).collect(), ..Skus::default() })
        }
        Err(problems)
            if problems.errors[0].row.is_none() && options.map.is_empty() && is_plain_list(&text) =>
        {
            plain_list(&text)
        }
        Err(problems) => Err(problems),
    }
}

/// A SKU may have a comma in it, but where most lines have a separator they are a table's.
fn is_plain_list(text: &str) -> bool {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let separated =
        lines().filter(|line| report::unquoted(line) == *line && line.contains([',', ';', '|'])).count();
    2 * separated < lines().count() && !lines().any(|line| line.contains('\t'))
}

fn plain_list(text: &str) -> Result<Skus, Problems> {
    let (mut list, mut problems) = (Skus::default(), Problems::default());
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        match report::unquoted(line).parse::<Sku>() {
            Ok(sku) if sheet::is_rounded_number(sku.as_str()) => {
                problems.add(number, format!("a spreadsheet has rounded {sku}"))
            }
            Ok(sku) => list.skus.push(sku),
            Err(error) => problems.add(number, error.to_string()),
        }
    }
    problems.into_result().map(|()| list)
}
