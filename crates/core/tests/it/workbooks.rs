//! What only a workbook has: typed cells, number formats, merged cells and several sheets.

use std::io::{Cursor, Write, read_to_string};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet, XlsxError};
use trueshelf_core::sheet::{self, Options};
use trueshelf_core::warehouse::files::{AliasRow, BinRow, ClassRow};

use crate::sheets::{AWKWARD, assert_refused, export, in_w1, rows, rows_with};

type Written<'s> = Result<&'s mut Worksheet, XlsxError>;

fn workbook(fill: impl FnOnce(&mut Worksheet) -> Written<'_>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet()).unwrap();
    workbook.save_to_buffer().unwrap()
}

fn number_as_sku(number: f64, format: &str) -> Vec<u8> {
    let format = Format::new().set_num_format(format);
    workbook(|sheet| sheet.write_row(1, 0, ["sku", "class"])?.write_with_format(3, 0, number, &format))
}

#[test]
fn a_number_is_the_identifier_that_the_sheet_shows() {
    for (number, format, shown) in [
        (7501234567893.0, "General", "7501234567893"),
        (123.0, "00000", "00123"),
        (123.0, "00000;;", "00123"),
        (1.1, "0.00", "1.10"),
        (1.1, "@", "1.1"),
        (1200.0, "[Blue]#,##0", "1200"),
    ] {
        assert_eq!(rows::<ClassRow>(number_as_sku(number, format)).unwrap()[0].0.as_str(), shown);
    }
}

#[test]
fn what_a_spreadsheet_rounded_or_dressed_up_is_refused_by_row() {
    assert_refused::<ClassRow>(number_as_sku(1234567890123456.0, "0"), "rounded");
    assert_refused::<ClassRow>(number_as_sku(46024.0, "d-mmm"), "row 4: `sku` is stored as a date");
    for format in [r#""A"000"#, r"00\-00", r"\B0"] {
        assert_refused::<ClassRow>(number_as_sku(7.0, format), "row 4: `sku` is the number 7, shown as");
    }
}

#[test]
fn a_formula_counts_as_its_result_and_an_unread_column_may_hold_anything() {
    let with_result = |result| {
        let (date, shown) =
            (ExcelDateTime::from_ymd(2026, 1, 2).unwrap(), Format::new().set_num_format("d-mmm"));
        workbook(|sheet| {
            sheet.write_row(0, 0, ["sku", "class", "counted"])?.write_with_format(1, 2, &date, &shown)?;
            sheet.write(1, 0, Formula::new("=Z1").set_result(result))
        })
    };
    assert_eq!(rows::<ClassRow>(with_result("X")), rows("sku,class\nX,"));
    assert_refused::<ClassRow>(with_result("#N/A"), "row 2: `sku` is #N/A, a formula's error");
}

#[test]
fn a_cell_merged_over_rows_is_meant_for_each_of_them() {
    let file = workbook(|sheet| {
        sheet.merge_range(0, 0, 0, 2, "Cold store", &Format::new())?.write_row(1, 0, ["class", "bin"])?;
        sheet.merge_range(2, 0, 4, 0, "frozen", &Format::new())?.write_column(2, 1, ["F1", "F2", "", "A1"])
    });
    assert_eq!(
        rows_with::<BinRow>(file, &in_w1()),
        rows_with("class,bin\nfrozen,F1\nfrozen,F2\n,A1", &in_w1())
    );
}

#[test]
fn a_title_that_names_a_column_is_not_the_header() {
    let file = workbook(|sheet| {
        sheet.write(0, 0, "Bin location")?.write_row_matrix(2, 0, [["bin", "class"], ["F1", "frozen"]])
    });
    assert_eq!(rows_with::<BinRow>(file, &in_w1()), rows_with("bin,class\nF1,frozen", &in_w1()));
}

#[test]
fn of_several_visible_tables_the_user_chooses_one() {
    let mut workbook = Workbook::new();
    for name in ["May", "June", "Old"] {
        let sheet = workbook.add_worksheet().set_hidden(name == "Old").set_name(name).unwrap();
        sheet.write_row_matrix(0, 0, [["sku", "class"], [name, "dry"]]).unwrap();
    }
    let file = workbook.save_to_buffer().unwrap();
    assert_refused::<ClassRow>(&file, r#"the sheets "May", "June" each have such a table"#);
    let chosen = |name: &str| {
        rows_with::<ClassRow>(&file, &Options { sheet: Some(name.into()), ..Options::default() })
    };
    assert_eq!(chosen("june"), rows("sku,class\nJune,dry"));
    assert!(chosen("July").unwrap_err().contains("there is no sheet"));
}

#[test]
fn a_small_workbook_cannot_stand_for_any_amount_of_text() {
    let long = "x".repeat(32_000);
    let file = workbook(|sheet| {
        sheet.write_row(0, 0, ["sku", "class"])?.write_column(1, 0, ["X"; 4500])?;
        sheet.merge_range(1, 2, 4500, 2, &long, &Format::new())
    });
    assert_refused::<ClassRow>(file, "too large once unpacked");
}

#[test]
fn an_exported_workbook_has_only_text_cells() {
    let file = export::<AliasRow>(sheet::Format::Xlsx, &AWKWARD.map(|text| vec![text.to_owned(); 2]));
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).unwrap();
    let xml = read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    assert_eq!((xml.matches(r#" t="s">"#).count(), xml.contains("<f>")), (2 + 2 * AWKWARD.len(), false));
}

#[test]
fn what_a_damaged_workbook_holds_reaches_its_refusal_inert() {
    let mut sound = zip::ZipArchive::new(Cursor::new(number_as_sku(1.0, "0"))).unwrap();
    let mut damaged = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..sound.len() {
        let mut part = sound.by_index(index).unwrap();
        let xml = read_to_string(&mut part).unwrap().replace("<t>", "<t>&\u{1b}[2J;");
        damaged.start_file(part.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        damaged.write_all(xml.as_bytes()).unwrap();
    }
    assert_refused::<ClassRow>(damaged.finish().unwrap().into_inner(), r"\u{1b}[2J");
}
