//! Small XLSX files that stand for a great deal.

use std::fs::File;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{IMPORTING, MIB, Repeats, run, write_repeats};
use crate::rig::{Ended, Rig};

const SHEET: &str = "xl/worksheets/sheet1.xml";
const STRINGS: &str = "xl/sharedStrings.xml";
const STYLES: &str = "xl/styles.xml";
const WORKBOOK: &str = "xl/workbook.xml";

const START: &str =
    r#"<worksheet><sheetData><row><c t="str"><v>sku</v></c><c t="str"><v>class</v></c></row>"#;
const ROW: &str = r#"<row><c><v>7</v></c><c t="str"><v>dry</v></c></row>"#;
const END: &str = "</sheetData></worksheet>";
const ONE_SHEET: &str = r#"<sheet name="A" r:id="r1"/>"#;
const TOO_LARGE: &str = "too large once unpacked";

/// Imports a workbook of one row, with `parts` in place of its own.
#[track_caller]
fn import(parts: &[(&str, Repeats<'_>)]) -> Ended {
    let link = |kind: &str, to: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{to}"/></Relationships>"#)
    };
    let usual: [(&str, Repeats<'_>); 4] = [
        ("_rels/.rels", &[(&link("officeDocument", WORKBOOK), 1)]),
        ("xl/_rels/workbook.xml.rels", &[(&link("worksheet", "worksheets/sheet1.xml"), 1)]),
        (WORKBOOK, &[("<workbook><sheets>", 1), (ONE_SHEET, 1), ("</sheets></workbook>", 1)]),
        (SHEET, &[(START, 1), (ROW, 1), (END, 1)]),
    ];
    let rig = Rig::new();
    let mut archive = ZipWriter::new(File::create(rig.path("file")).unwrap());
    for (name, content) in
        usual.iter().filter(|(name, _)| parts.iter().all(|part| part.0 != *name)).chain(parts)
    {
        archive.start_file(*name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        write_repeats(&mut archive, content);
    }
    archive.finish().unwrap();
    run(&rig, IMPORTING, "classes import file --json")
}

/// Styles that all have one number format of this length.
#[track_caller]
fn with_styles(count: usize, format_length: usize) -> Ended {
    let start = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode=""#;
    let (middle, end) = (r#""/></numFmts><cellXfs>"#, "</cellXfs></styleSheet>");
    import(&[(
        STYLES,
        &[(start, 1), ("#", format_length), (middle, 1), (r#"<xf numFmtId="164"/>"#, count), (end, 1)],
    )])
}

#[test]
fn a_workbook_can_have_as_many_styles_as_a_spreadsheet_allows() {
    with_styles(65_490, 255).exits(0);
    with_styles(20_000, 500_000).exits(1).complains(TOO_LARGE);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_cells_that_share_one_long_blank_text_are_refused() {
    import(&[
        (STRINGS, &[(r#"<sst><si><t xml:space="preserve">"#, 1), (" ", MIB), ("x</t></si></sst>", 1)]),
        (SHEET, &[(START, 1), (r#"<row><c t="s"><v>0</v></c></row>"#, 100_000), (END, 1)]),
    ])
    .exits(1)
    .complains(TOO_LARGE);
}

#[test]
fn one_sheet_listed_over_and_over_is_not_read_each_time() {
    import(&[
        (WORKBOOK, &[("<workbook><sheets>", 1), (ONE_SHEET, 9000), ("</sheets></workbook>", 1)]),
        (SHEET, &[("<worksheet><sheetData>", 1), ("<row/>", 200_000), (END, 1)]),
    ])
    .exits(1)
    .complains(TOO_LARGE);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_a_workbook_can_have_250000_rows_and_unpack_to_256_mib() {
    let row = ROW.replace("</row>", &format!("{}</row>", "<c><v>1</v></c>".repeat(68)));
    assert!((255 * MIB..256 * MIB).contains(&(row.len() * 250_000)));
    assert_eq!(import(&[(SHEET, &[(START, 1), (&row, 250_000), (END, 1)])]).exits(0).json()["rows"], 250_000);
    import(&[(SHEET, &[(START, 1), (ROW, 4_000_000), (END, 1)])]).exits(1).complains("over 250000 rows");
    import(&[(SHEET, &[(START, 1), (" ", 4000 * MIB), (END, 1)])]).exits(1).complains(TOO_LARGE);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_250_mib_of_any_one_thing_in_a_workbook_stays_within_the_cap() {
    let (in_row, after_rows) = (format!("{START}<row>"), format!("{START}{ROW}</sheetData><mergeCells>"));
    for (part, start, filling, end, refusal) in [
        (
            SHEET,
            in_row.as_str(),
            r#"<c r="A2"><v>1</v></c>"#,
            "</row></sheetData></worksheet>",
            Some("over 16384 cells"),
        ),
        (SHEET, &after_rows, r#"<mergeCell ref="C1:C2"/>"#, "</mergeCells></worksheet>", Some(TOO_LARGE)),
        (STRINGS, "<sst>", "<si><t>x</t></si>", "</sst>", Some(TOO_LARGE)),
        (STRINGS, "<sst><si><t>", "x", "</t></si></sst>", None),
        (STRINGS, "<sst>", "<a>", "</sst>", Some(TOO_LARGE)),
        (STYLES, "<styleSheet><fonts>", "<font/>", "</fonts></styleSheet>", Some(TOO_LARGE)),
        (STYLES, "<styleSheet><cellXfs>", "<xf/>", "</cellXfs></styleSheet>", Some(TOO_LARGE)),
        (WORKBOOK, "<workbook><sheets>", ONE_SHEET, "</sheets></workbook>", Some(TOO_LARGE)),
    ] {
        let ended = import(&[(part, &[(start, 1), (filling, 250 * MIB / filling.len()), (end, 1)])]);
        match refusal {
            Some(words) => ended.exits(1).complains(words),
            None => ended.exits(0),
        };
    }
}
