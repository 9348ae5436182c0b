//! Every kind of import as people save it, and exports that read back unchanged.

use std::fmt::Debug;

use proptest::prelude::*;
use rust_xlsxwriter::Workbook;
use trueshelf_core::sheet::{self, Format, MAX_FILE_BYTES, MAX_ROWS, Mapping, Options};
use trueshelf_core::warehouse::Blocked;
use trueshelf_core::warehouse::files::*;
use trueshelf_core::words::listed;

use crate::warehouse::{bin, id, product};

pub(crate) fn rows_with<T: FileRow>(file: impl AsRef<[u8]>, options: &Options) -> Result<Vec<T>, String> {
    let table = T::read(file.as_ref(), options).map_err(|problems| problems.to_string())?;
    Ok(table.rows.into_iter().map(|(_, row)| row).collect())
}

pub(crate) fn rows<T: FileRow>(file: impl AsRef<[u8]>) -> Result<Vec<T>, String> {
    rows_with(file, &Options::default())
}

#[track_caller]
pub(crate) fn assert_refused<T: FileRow + Debug>(file: impl AsRef<[u8]>, cause: &str) {
    let refusal = rows::<T>(file).unwrap_err();
    assert!(refusal.contains(cause), "expected {cause:?} in {refusal:?}");
}

pub(crate) fn in_w1() -> Options {
    Options { fill: [("warehouse", "W1".to_owned())].into(), ..Options::default() }
}

/// With a sheet of notes first, a title, a margin, and numbers and flags as such.
fn as_workbook(clean: &str) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me: sku and bin are text").unwrap();
    let sheet = workbook.add_worksheet().write(0, 0, "Stocktake").unwrap();
    for (row, line) in (3..).step_by(2).zip(clean.lines()) {
        for (column, text) in (1..).zip(line.split(',')) {
            match text.parse::<u32>() {
                Ok(number) if !text.starts_with('0') => sheet.write(row, column, number),
                _ if matches!(text, "yes" | "no") => sheet.write(row, column, text == "yes"),
                _ => sheet.write(row, column, text),
            }
            .unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn assert_read_however_saved<T: FileRow + PartialEq + Debug>(clean: &str) {
    let expected = rows::<T>(clean).unwrap();
    let (header, body) = clean.split_once('\n').unwrap();
    assert_eq!(expected.len(), body.lines().count());
    let each_line =
        |edit: &dyn Fn(&str) -> String| clean.lines().map(|line| edit(line) + "\n").collect::<String>();
    let layouts = [
        clean.to_owned(),
        format!("{}\n{body}", header.to_uppercase().replace('_', " ")),
        format!("\n\n{header}\n,,\n{}\n\n,,\n", body.replace('\n', "\n \n")),
        format!("Warehouse report\n\"Printed: May 3, 2026\",,\n\n{clean}"),
        format!("sep=,\n{clean}"),
        format!("{header}\n\u{feff}{}\n{body}", header.to_uppercase()),
        format!("{clean}\nTotal,{}", expected.len()),
        clean.replace("yes", "TRUE").replace(",no", ",Falso"),
        each_line(&|line| format!(" {}\u{a0}", line.replace(',', " , "))),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(&|line| format!(",{line},,")),
        each_line(&|line| format!("{line},{}", if line == header { "" } else { "a remark" })),
        each_line(&|line| line.split(',').chain(["other"]).rev().collect::<Vec<_>>().join(",")),
    ];
    for layout in &layouts {
        for (separator, line_end) in [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n")] {
            let text = layout.replace(',', separator).replace('\n', line_end);
            assert_eq!(rows::<T>(&text).as_ref(), Ok(&expected), "{text:?}");
        }
    }
    let marked = format!("\u{feff}{clean}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    for file in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), marked.clone().into(), as_workbook(clean)]
    {
        assert_eq!(rows::<T>(file).as_ref(), Ok(&expected));
    }
}

#[test]
fn every_kind_of_file_reads_the_same_however_it_was_saved() {
    assert_read_however_saved::<BinRow>(
        "warehouse,bin,zone,class,sequence,max_skus,auto,blocked,country,event_id\n\
         W1,01,Baño,frozen,1200,2,yes,out,ES,7\nW1,12,,,,,no,no,,",
    );
    assert_read_however_saved::<AssignmentRow>("warehouse,sku,bin,role\nW1,00123,01,home\n7,CAFÉ,12,extra");
    assert_read_however_saved::<ReleaseRow>("warehouse,sku,bin\nW1,00123,01\n7,CAFÉ,");
    assert_read_however_saved::<ClassRow>("sku,class\n00123,frozen\nCAFÉ,");
    assert_read_however_saved::<AliasRow>("alias,sku\n00123.1,00123\nCAFÉ,45");
    assert_read_however_saved::<ProductRow>(
        "country,sku,active,warehouses,published,barcode\nMX,00123,yes,7,no,7501234567893\nES,CAFÉ,no,,yes,036000291452",
    );
}

#[test]
fn a_blank_cell_means_the_default_and_an_absent_column_changes_nothing() {
    let apply = |file: &str, bin| rows::<BinRow>(file).unwrap()[0].applied_to(bin);
    let header = "warehouse,bin,zone,class,sequence,max_skus,auto,blocked,block_reason,retired";
    let set = apply(&format!("{header}\nW1,A,Cold,Frozen,5.0,2,no,OUT,leak,yes"), bin("A"));
    assert_eq!(
        (set.zone.as_deref(), set.class.as_str(), set.sequence, set.max_skus),
        (Some("Cold"), "frozen", Some(5), 2)
    );
    assert_eq!(
        (set.auto, set.blocked, set.block_reason.as_deref(), set.retired),
        (false, Some(Blocked::Out), Some("leak"), true)
    );
    assert_eq!(apply("warehouse,bin\nW1,A", set.clone()), set);
    assert_eq!(apply(&format!("{header}\nW1,A,,,,,,,,"), set), bin("A"));
}

#[test]
fn a_list_of_one_column_is_not_confused_by_separators_or_a_title() {
    let expected = rows::<BinRow>("warehouse,bin\nW1,A1\nW1,A2");
    for file in [
        "bin\nA1\nA2",
        "bin;;\nA1;;\nA2;;",
        ";bin\n;A1\n;A2",
        "bin|#\nA1|1\nA2|2",
        "Bin location\n\nn,bin\n1,A1\n2,A2",
    ] {
        assert_eq!(rows_with(file, &in_w1()), expected, "{file:?}");
    }
}

#[test]
fn other_headers_are_mapped_and_what_is_left_out_is_said() {
    let file = "Bin,\"Location, full\",Qty\nW1,A1,4\nTotal:,,4";
    assert_refused::<BinRow>(file, "no header has `warehouse`. The closest is row 1");
    let mapped = |map| Options { map: Mapping::parse_list(map).unwrap(), ..Options::default() };
    let table = BinRow::read(file.as_bytes(), &mapped("warehouse=bin,bin=Location, full")).unwrap();
    assert_eq!(table.rows, BinRow::read(b"warehouse,bin\nW1,A1", &Options::default()).unwrap().rows);
    assert_eq!(
        table.notes,
        ["These columns were not read: \"Qty\".", "Row 3 was left out, as a row of totals."]
    );
    assert!(rows_with::<BinRow>(file, &mapped("shelf=Bin")).unwrap_err().contains("has no column \"shelf\""));
}

#[test]
fn ambiguous_input_names_its_cause_and_its_row_whatever_the_line_ends() {
    for (row, cause) in [
        ("W1,B,1.000", "row 7: `sequence` is \"1.000\""),
        ("W1,B,\"1,000\"", "row 7: `sequence` is \"1,000\""),
        ("W1,B,-1", "row 7: `sequence`"),
        ("W1,B,1,0", "row 7: `max_skus` is 0"),
        ("W1,B,1,1,maybe", "row 7: `auto` is \"maybe\""),
        ("W1,,1", "row 7: `bin` is empty"),
        ("W1,\"1,2E+11\"", "row 7: `bin` is \"1,2E+11\": a spreadsheet has rounded it"),
        ("W1,\"B\nW1,C\"", "row 7: `bin` is \"B"),
        ("W1,B,1,1,yes,Dry, north", "row 7: it has more cells than the header"),
        ("W1,\"B\nW1,C", "a quote in row 7 is never closed"),
        ("bin,warehouse\nB,W1", "row 7 is a header with other columns than row 3"),
        ("W1,B\0", "line 7 is not UTF-8"),
    ] {
        let file =
            format!("Title\n\nwarehouse,bin,sequence,max_skus,auto,zone\nW1,A,,,,\"two\nlines\"\n\n{row}\n");
        for line_end in ["\n", "\r\n", "\r"] {
            assert_refused::<BinRow>(file.replace('\n', line_end), cause);
        }
    }
    assert_refused::<ClassRow>("sku,class,SKU\nA,dry,B", "columns 1 and 3 could both be `sku`");
    assert_refused::<AssignmentRow>("warehouse,sku,bin,role\nW1,X,A,pick", "row 2: `role`");
    assert_refused::<ProductRow>("country,sku,active,warehouses\nMX,X,,W1", "row 2: `active` is empty");
    assert_refused::<ProductRow>(
        "country,sku,active,warehouses\nMX,X,yes",
        "row 2: it ends before the column `warehouses`",
    );
    assert_refused::<ClassRow>(
        "sku,class\nX,dry\nPrinted on Monday",
        "row 3: it ends before the column `class`",
    );
    assert_refused::<ClassRow>(" \n", "the file is empty");
    assert_refused::<ClassRow>(b"\xD0\xCF\x11\xE0", "old .xls");
    assert_refused::<ClassRow>(b"PK\x03\x04", "can't be read as an XLSX");
}

#[test]
fn a_spreadsheets_damage_is_never_taken_for_a_value_in_any_column() {
    for error in ["#N/A", "#REF!", "#¡VALOR!"] {
        let cause = format!("is {error}, a formula's error");
        for column in ["bin", "zone", "class", "country", "event_id"] {
            assert_refused::<BinRow>(format!("warehouse,bin code,{column}\nW1,A,{error}"), &cause);
        }
        for cells in [format!("{error},"), format!("W1,{error}")] {
            assert_refused::<ProductRow>(
                format!("country,sku,active,warehouses,barcode\nMX,X,yes,{cells}"),
                &cause,
            );
        }
    }
    assert_refused::<ProductRow>("country,sku,active,warehouses\nMX,X,yes,1.2E+11", "rounded");
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let file = b"sku,class\nCAF\xC9,dry";
    assert_refused::<ClassRow>(file, "line 2 is not UTF-8 text");
    let named =
        |encoding: &str| rows_with(file, &Options { encoding: Some(encoding.into()), ..Options::default() });
    assert_eq!(named("windows-1252"), Ok(vec![ClassRow(id("CAFÉ"), Some(id("dry")))]));
    assert!(named("ansi").unwrap_err().contains("no known encoding"));
}

#[test]
fn a_products_warehouses_are_a_list_in_any_usual_spelling() {
    for list in ["W1|W2", "W2; W1;", "W1, W2", "W1\r\nW2", r#"[""W1"",""W2""]"#] {
        let row =
            &rows::<ProductRow>(format!("country,sku,active,warehouses\nMX,X,yes,\"{list}\"")).unwrap()[0];
        assert_eq!(listed(row.snapshot(None).warehouses), "W1, W2");
    }
}

#[test]
fn a_file_its_rows_and_its_errors_each_have_a_limit() {
    assert_refused::<ClassRow>(vec![0; MAX_FILE_BYTES + 1], "over 256 MiB");
    let list = |count| format!("bin\n{}", "7\n".repeat(count));
    let too_long = sheet::read(list(MAX_ROWS + 1).as_bytes(), BinRow::COLUMNS, &in_w1(), |_| Ok(()));
    assert!(too_long.unwrap_err().to_string().contains("over 250000 rows"));
    let problems =
        ClassRow::read(format!("sku,class\n{}", ",dry\n".repeat(150)).as_bytes(), &Options::default());
    assert_eq!(problems.map_err(|it| (it.errors.len(), it.error_count)), Err((100, 150)));
}

pub(crate) const AWKWARD: [&str; 30] = [
    "00123",
    "=1+1",
    "+1",
    "-1",
    "@A",
    "＝1",
    "\t=1",
    "'",
    "'=1",
    "'90s",
    "'007",
    "''007",
    "`007",
    "=\"007\"",
    "\u{200c}007",
    " a ",
    "a,b;c|d",
    "\"a\"",
    " \"a\"",
    "a\nb",
    "a\r\nb",
    "ñ😀",
    "\u{feff}a",
    "1.2E+11",
    "#N/A",
    "_x000D_",
    "<a>&amp;",
    "[\"a\"]",
    "TRUE",
    "Total",
];

pub(crate) fn export<T: FileRow>(format: Format, rows: &[Vec<String>]) -> Vec<u8> {
    sheet::write(format, &T::COLUMNS.iter().map(|column| column.name).collect::<Vec<_>>(), rows).unwrap()
}

#[test]
fn awkward_text_comes_back_from_an_export_unchanged() {
    let products = AWKWARD.map(|text| {
        let mut product = product("MX", true, &[text]);
        (product.key.sku, product.snapshot.barcode) = (id(text), text.to_owned());
        product
    });
    for format in [Format::Csv, Format::Xlsx] {
        let read =
            rows::<ProductRow>(export::<ProductRow>(format, &products.each_ref().map(ProductRow::export)));
        let read: Vec<_> = read.unwrap().iter().map(|row| (row.key.clone(), row.snapshot(None))).collect();
        assert_eq!(read, products.clone().map(|it| (it.key, it.snapshot)), "{format}");

        let read = rows(export::<AliasRow>(format, &AWKWARD.map(|text| vec![text.into(), "7".into()])));
        assert_eq!(read, Ok(AWKWARD.map(|text| AliasRow(id(text), Some(id("7")))).into()), "{format}");
    }
}

proptest! {
    #[test]
    fn any_text_survives_a_csv_export_and_starts_no_formula(text in "[ '\"=+@,;\t\r\n\u{4}a1é-]{0,5}[a'=][ '\"\t\r\n\u{4}]{0,2}") {
        let file = export::<AliasRow>(Format::Csv, &[vec![text.clone(), text.clone()]]);
        let record = csv::Reader::from_reader(file.as_slice()).into_records().next().unwrap().unwrap();
        prop_assert!(!record[0].trim_start().starts_with(['=', '+', '-', '@']));
        prop_assert_eq!(rows(file), Ok(vec![AliasRow(id(&text), Some(id(&text)))]));
    }
}

#[test]
fn each_way_of_marking_a_value_as_text_is_taken_off() {
    let sku = |cell: &str| rows::<ClassRow>(format!("sku,class\n{cell},dry")).unwrap()[0].0.to_string();
    for marked in [
        "'004160",
        "\"'004160\"",
        "=\"004160\"",
        "\"=\"\"004160\"\"\"",
        "=T(\"004160\")",
        "`004160",
        "\t004160",
        "004160\t",
        "\u{200c}004160",
        "\u{202d}004160\u{202c}",
    ] {
        assert_eq!(sku(marked), "004160", "{marked}");
    }
    for (cell, meant) in
        [("'12E3", "12E3"), ("'01-02", "01-02"), ("=\"MUG\"", "MUG"), ("'90s", "'90s"), ("''007", "'007")]
    {
        assert_eq!(sku(cell), meant);
    }
    assert_eq!(rows::<ClassRow>("sku,class\nMUG,=\"\"").unwrap()[0].1, None);
}

#[test]
fn a_files_layout_is_told_even_if_its_columns_are_not_known() {
    let layout =
        sheet::layout(b"Stock\nItem;Bin Code;Site\nMUG;A1;W1", AssignmentRow::COLUMNS, &Options::default());
    assert_eq!(layout.headers, ["Item", "Bin Code", "Site"]);
    assert_eq!(layout.found, [("bin", "Bin Code".to_owned())].into());
}
