//! Exports, which import again unchanged and hold no formula.

use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};

use super::archive::check_cost;
use super::cell::protected;
use super::{MAX_FILE_BYTES, workbook};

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
    let mut writer = Writer::new(format, header)?;
    rows.iter().try_for_each(|row| writer.row(row))?;
    writer.finish()
}

/// Makes a file row by row. It refuses to make one that is too large to import again.
pub struct Writer {
    output: Output,
    rows: u32,
    text_bytes: usize,
}

enum Output {
    Csv(Box<csv::Writer<Vec<u8>>>),
    Xlsx(Box<Worksheet>),
}

impl Writer {
    pub fn new(format: Format, header: &[&str]) -> Result<Self, String> {
        let output = match format {
            Format::Csv => {
                let mut writer = csv::Writer::from_writer(Vec::new());
                writer.write_record(header).expect("memory takes any write");
                Output::Csv(writer.into())
            }
            Format::Xlsx => Output::Xlsx(worksheet(header).map_err(no_workbook)?.into()),
        };
        Ok(Self { output, rows: 0, text_bytes: 0 })
    }

    pub fn row(&mut self, cells: &[String]) -> Result<(), String> {
        self.rows += 1;
        self.text_bytes += cells.iter().map(String::len).sum::<usize>();
        let cells = cells.iter().map(|text| protected(text).into_owned());
        match &mut self.output {
            Output::Csv(_) if self.text_bytes > MAX_FILE_BYTES => Err(too_large()),
            Output::Csv(writer) => writer.write_record(cells).map_err(|error| error.to_string()),
            // An import counts apostrophes and its search for the header too.
            Output::Xlsx(_) if self.text_bytes > workbook::MAX_TEXT_BYTES / 10 * 9 => {
                Err(no_workbook("it has too much text"))
            }
            Output::Xlsx(sheet) => {
                sheet.write_row_with_format(self.rows, 0, cells, &as_text()).map(drop).map_err(no_workbook)
            }
        }
    }

    pub fn finish(self) -> Result<Vec<u8>, String> {
        match self.output {
            Output::Csv(writer) => {
                let mut bytes = writer.into_inner().expect("memory takes any write");
                // Excel takes a file with no byte-order mark for the system's own encoding; other tools dislike one.
                if !bytes.is_ascii() {
                    bytes.splice(..0, "\u{feff}".bytes());
                }
                if bytes.len() > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
            }
            Output::Xlsx(sheet) => {
                let mut workbook = Workbook::new();
                workbook.push_worksheet(*sheet);
                let bytes = workbook.save_to_buffer().map_err(no_workbook)?;
                check_cost(&bytes).map(|()| bytes).map_err(|_| no_workbook("it has too many cells"))
            }
        }
    }
}

fn too_large() -> String {
    format!("this is over {} MiB, and couldn't be imported again: export a part of it", MAX_FILE_BYTES >> 20)
}

fn no_workbook(why: impl std::fmt::Display) -> String {
    format!("this doesn't fit a workbook, so export it as CSV: {why}")
}

fn as_text() -> rust_xlsxwriter::Format {
    rust_xlsxwriter::Format::new().set_num_format("@")
}

fn worksheet(header: &[&str]) -> Result<Worksheet, XlsxError> {
    let mut sheet = Worksheet::new();
    for column in (0..).take(header.len()) {
        sheet.set_column_format(column, &as_text())?.set_column_width(column, 18)?;
    }
    sheet
        .write_row_with_format(0, 0, header.iter().copied(), &as_text().set_bold())?
        .set_freeze_panes(1, 0)?;
    Ok(sheet)
}

/// Some rows of a CSV file that is too long to write whole.
pub fn csv_lines<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(|text| protected(&text).into_owned())).expect("memory takes any write");
    }
    writer.into_inner().expect("memory takes any write")
}
