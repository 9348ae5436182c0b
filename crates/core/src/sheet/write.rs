//! Exports, which import again unchanged and hold no formula.

use rust_xlsxwriter::{Workbook, XlsxError};

use super::cell::protected;

/// The kind of file to write.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "SheetFormat")]
pub enum Format {
    /// Commas and UTF-8.
    #[default]
    Csv,
    /// A workbook of text cells, in which a spreadsheet keeps leading zeros.
    Xlsx,
}

/// A whole file.
pub fn write(format: Format, header: &[&str], rows: &[Vec<String>]) -> Result<Vec<u8>, String> {
    match format {
        Format::Csv => csv(header, rows).map_err(|error| error.to_string()),
        Format::Xlsx => xlsx(header, rows).map_err(|error| format!("this doesn't fit a workbook: {error}")),
    }
}

fn csv(header: &[&str], rows: &[Vec<String>]) -> std::io::Result<Vec<u8>> {
    // Excel takes a file with no byte-order mark for the system's own encoding; other tools dislike one.
    let mark = if rows.iter().flatten().all(|text| text.is_ascii()) { "" } else { "\u{feff}" };
    let mut writer = csv::Writer::from_writer(Vec::from(mark));
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.iter().map(|text| protected(text).into_owned()))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}

fn xlsx(header: &[&str], rows: &[Vec<String>]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let text = rust_xlsxwriter::Format::new().set_num_format("@");
    for column in (0..).take(header.len()) {
        sheet.set_column_format(column, &text)?.set_column_width(column, 18)?;
    }
    sheet
        .write_row_with_format(0, 0, header.iter().copied(), &text.clone().set_bold())?
        .set_freeze_panes(1, 0)?;
    for (number, row) in (1..).zip(rows) {
        sheet.write_row_with_format(number, 0, row.iter().map(|cell| protected(cell).into_owned()), &text)?;
    }
    workbook.save_to_buffer()
}

/// Some rows of a CSV file that is too long to write whole.
pub fn csv_lines<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(|text| protected(&text).into_owned())).expect("memory takes any write");
    }
    writer.into_inner().expect("memory takes any write")
}
