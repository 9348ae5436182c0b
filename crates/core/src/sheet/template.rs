//! Amazon's listing templates, whose top rows are Amazon's own: settings, labels, attribute names and an example.

use super::line::Line;

/// If `line` has a template's settings, the row at which the seller's rows start.
///
/// The oldest templates have no `dataRow`. Their last own row names the attributes, and is read as a second header.
pub(super) fn first_row(line: &Line) -> Option<u64> {
    let mut cells = line.cells.iter().map(|(_, cell)| cell.text());
    cells.clone().any(is_settings).then_some(())?;
    let data_row = cells.find_map(|cell| {
        let (_, after) = cell.split_once("dataRow=")?;
        after.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u16>().ok()
    });
    Some(line.sheet_row + u64::from(data_row.unwrap_or(1)) - 1)
}

/// Whether `text` starts as a cell of a template's first row does.
pub(crate) fn is_settings(text: &str) -> bool {
    ["templatetype=", "settings="]
        .iter()
        .any(|start| text.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start)))
}
