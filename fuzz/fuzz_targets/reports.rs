//! Amazon's all-listings report. The first byte picks its encoding.
#![no_main]

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use trueshelf_core::sku_list::{ReportReader, Skus};
use trueshelf_fuzz::pieces;

const CHARSETS: [Option<&str>; 4] = [None, Some("Cp1252"), Some("Windows-31J"), Some("UTF-16LE")];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, report @ ..] = input else { return };
    let charset = CHARSETS[usize::from(choice & 3)];
    if report.starts_with(b"\x1f\x8b") {
        return assert_eq!(read(true, charset, [report]), read(true, charset, pieces(report)));
    }
    let whole = read(false, charset, [report]);
    assert_eq!(whole, read(false, charset, pieces(report)), "the SKUs depend on the chunking");
    let Some(list) = &whole else { return };

    assert!(list.skipped_rows.is_sorted_by(|a, b| a < b));
    if let (None, Ok(text)) = (charset, str::from_utf8(report)) {
        let tidy = |text: &str| text.trim_matches(['\r', '\u{feff}']).to_owned();
        let mut cells = text.split(['\t', '\n']).map(tidy);
        let is_next_cell = |sku| cells.any(|cell| cell == sku);
        assert!(list.skus.iter().map(|sku| tidy(sku.as_str())).all(is_next_cell), "a SKU was made up");
    }
    if choice & 4 != 0 {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(report).unwrap();
        let packed = gzip.finish().unwrap();
        assert_eq!(whole, read(true, charset, pieces(&packed)), "the SKUs depend on the compression");
        let cut = &packed[..packed.len() * usize::from(*choice) / 256];
        assert_eq!(read(true, charset, [cut]), None, "a download that was cut short passed for whole");
    }
});

fn read<'a>(gzip: bool, charset: Option<&str>, pieces: impl IntoIterator<Item = &'a [u8]>) -> Option<Skus> {
    let mut reader = ReportReader::new(gzip, charset, &"ATVPDKIKX0DER".parse().unwrap());
    let mut skus = Vec::new();
    for piece in pieces {
        reader.feed(piece).ok()?;
        skus.extend(reader.take_skus());
    }
    let rest = reader.finish().ok()?;
    skus.extend(rest.skus);
    Some(Skus { skus, ..rest })
}
