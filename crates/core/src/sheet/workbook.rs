//! XLSX, read cell by cell.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};

use super::archive::{check_cost, too_large, unreadable};
use super::cell::Cell;
use super::header::{Header, HeaderSearch};
use super::line::{Line, Lines, MAX_CELLS, too_wide};
use super::{Problems, Remedy};
use crate::quoted;
use crate::words::listed;

/// Cells can share one long text, so a small workbook can stand for any amount of it.
pub(super) const MAX_TEXT_BYTES: usize = 128 << 20;
/// A spreadsheet allows 255 characters.
const LONGEST_FORMAT: usize = 1024;
/// A spreadsheet keeps 15 digits of a number.
const ROUNDED_FROM: f64 = 1e15;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn read<T>(
    bytes: &[u8],
    search: &mut HeaderSearch<'_>,
    below: impl FnOnce(Header<'_>, Lines<'_>) -> Result<T, Problems>,
) -> Result<T, Problems> {
    check_cost(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut with_table = Vec::new();
    let mut text_bytes = 0;
    let mut templates = Vec::new();
    search.layout.sheets = candidates(&workbook, None)?;
    for name in candidates(&workbook, search.options.sheet.as_deref())? {
        let header = search.read_to_header(&mut lines(&mut workbook, &name, &mut text_bytes)?)?;
        match header {
            Some(header) if header.first_row.is_some() => templates.push(name),
            Some(_) => with_table.push(name),
            None => {}
        }
    }
    // A template's other sheets explain its columns, and so name them too.
    match if templates.is_empty() { with_table.as_slice() } else { &templates } {
        [] => Err(search.failure()),
        [name] => {
            let merged = workbook.merge_cells_by_sheet_name(name).map_err(unreadable)?;
            let mut lines = lines(&mut workbook, name, &mut text_bytes)?;
            let header = search.read_to_header(&mut lines)?.expect("it was just found");
            below(header, &mut filled_down(lines, &merged))
        }
        several => {
            let names = listed(several.iter().map(|name| quoted(name)));
            Err(Remedy::ChooseSheet.of(format!("the sheets {names} each have such a table: choose one")))
        }
    }
}

fn candidates(workbook: &Workbook<'_>, chosen: Option<&str>) -> Result<Vec<String>, String> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = sheets.filter(|sheet| match chosen {
        Some(chosen) => sheet.name.to_lowercase() == chosen.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    match (names.map(|sheet| sheet.name.clone()).collect::<Vec<_>>(), chosen) {
        (names, Some(chosen)) if names.is_empty() => {
            let names = listed(workbook.sheet_names().iter().map(|name| quoted(name)));
            Err(format!("there is no sheet {}; there are {names}", quoted(chosen)))
        }
        (names, _) => Ok(names),
    }
}

fn lines(
    workbook: &mut Workbook<'_>,
    name: &str,
    text_bytes: &mut usize,
) -> Result<impl Iterator<Item = Result<Line, String>>, String> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut open = None::<Line>;
    let mut ended = false;
    let mut next_line = move || {
        while !ended && let Some((found, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            let cell = cell(found.get_value(), format.map_or("", |format| &format.format_code));
            *text_bytes += match found.get_value() {
                // Also if it is blank, which takes as long to find out.
                DataRef::SharedString(text) => text.len(),
                _ => cell.as_ref().map_or(0, |cell| cell.text().len()),
            };
            if *text_bytes > MAX_TEXT_BYTES {
                return Err(too_large());
            }
            let Some(cell) = cell else { continue };
            let (row, column) = found.get_position();
            let number = u64::from(row) + 1;
            let finished = open.take_if(|line| line.number != number);
            let line =
                open.get_or_insert(Line { number, sheet_row: number, fields: None, cells: Vec::new() });
            line.cells.push((column as usize, cell));
            if line.cells.len() > MAX_CELLS {
                return Err(too_wide(number));
            }
            if finished.is_some() {
                return Ok(finished);
            }
        }
        ended = true;
        Ok(open.take())
    };
    Ok(std::iter::from_fn(move || next_line().transpose()))
}

/// A cell that is merged over several rows is stored in the first, and meant for each.
fn filled_down(
    lines: impl Iterator<Item = Result<Line, String>>,
    merged: &[Dimensions],
) -> impl Iterator<Item = Result<Line, String>> {
    let span = |it: &Dimensions| ((u64::from(it.start.0) + 1, it.start.1 as usize), u64::from(it.end.0) + 1);
    let last_rows: BTreeMap<_, _> = merged.iter().map(span).collect();
    let mut carried = BTreeMap::<usize, (u64, Cell)>::new();
    let mut text_bytes = 0;
    lines.map(move |line| {
        let mut line = line?;
        carried.retain(|_, (last_row, _)| *last_row >= line.number);
        line.cells.retain(|(column, _)| !carried.contains_key(column));
        text_bytes += carried.values().map(|(_, cell)| size_of_val(cell) + cell.text().len()).sum::<usize>();
        line.cells.extend(carried.iter().map(|(column, (_, cell))| (*column, cell.clone())));
        line.cells.sort_by_key(|(column, _)| *column);
        for (column, cell) in &line.cells {
            carried
                .extend(last_rows.get(&(line.number, *column)).map(|last| (*column, (*last, cell.clone()))));
        }
        if text_bytes > MAX_TEXT_BYTES { Err(too_large()) } else { Ok(line) }
    })
}

fn cell(value: &DataRef<'_>, format: &str) -> Option<Cell> {
    let damaged =
        |what: &str| Some(Cell::Damaged(format!("{what}: format the column as text, and enter it again")));
    match value {
        DataRef::Empty => None,
        DataRef::String(text) => Cell::of(text),
        DataRef::SharedString(text) => Cell::of(text),
        DataRef::Bool(flag) => Cell::of(if *flag { "TRUE" } else { "FALSE" }),
        DataRef::Int(number) => cell(&DataRef::Float(*number as f64), format),
        DataRef::Float(number) if number.abs() >= ROUNDED_FROM => {
            Cell::of(&format!("{number:E}").replace('E', "E+"))
        }
        DataRef::Float(number) => match as_shown(*number, format) {
            Some(text) => Cell::of(&text),
            None => damaged(&format!("the number {number}, shown as {}", quoted(format))),
        },
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => {
            damaged("stored as a date")
        }
        DataRef::Error(error) => Some(Cell::formula_error(error)),
    }
}

/// The SKU `00123` is often the number 123 under the format `00000`, and the bin `1.10` a number under `0.00`.
/// None where the format adds letters or zeros in some other way, so that what is shown is not what is stored.
fn as_shown(number: f64, format: &str) -> Option<String> {
    if format.len() > LONGEST_FORMAT {
        return None;
    }
    let format = format.split(';').next().unwrap_or_default();
    let (whole, decimals) = format.split_once('.').unwrap_or((format, ""));
    let is_plain = format.starts_with('0') && whole.bytes().chain(decimals.bytes()).all(|byte| byte == b'0');
    if is_plain && format.len() <= 32 {
        return Some(format!("{number:0width$.decimals$}", width = format.len(), decimals = decimals.len()));
    }
    // Colours and locales are in brackets.
    let shown: String = whole.split(['[', ']']).step_by(2).collect::<String>().to_lowercase();
    let is_decorated =
        shown.matches('0').count() > 1 || shown.replace("general", "").contains(char::is_alphabetic);
    (!is_decorated).then(|| number.to_string())
}
