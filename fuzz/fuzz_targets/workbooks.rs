//! Every kind of import, as XLSX. A mutated archive only fails its checksums, so the input is what goes
//! into one: a byte as for `imports`, then a line for each part in `FUZZED`.
#![no_main]

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const FUZZED: [&str; 4] =
    ["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml", "xl/workbook.xml"];
const WORKBOOK: &str = r#"<workbook><sheets><sheet name="A" r:id="r1"/></sheets></workbook>"#;
const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, lines @ ..] = input else { return };
    let link = |kind: &str, to: &str| {
        format!(
            r#"<Relationships><Relationship Id="r1" Type="{KINDS}/{kind}" Target="{to}"/></Relationships>"#
        )
    };
    let (root, sheets) =
        (link("officeDocument", "xl/workbook.xml"), link("worksheet", "worksheets/sheet1.xml"));
    let fixed = [("_rels/.rels", root.as_bytes()), ("xl/_rels/workbook.xml.rels", sheets.as_bytes())];
    let mut lines = lines.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    let fuzzed = FUZZED.into_iter().filter_map(|name| {
        Some((name, lines.next().or((name == "xl/workbook.xml").then_some(WORKBOOK.as_bytes()))?))
    });

    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in fuzzed.chain(fixed) {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        archive.write_all(content).unwrap();
    }
    trueshelf_fuzz::tables::import(*choice, archive.finish().unwrap().get_ref());
});
