//! The all-listings report as Amazon sends it, and lists of SKUs as people save them.

use std::io::Write;

use encoding_rs::{SHIFT_JIS, WINDOWS_1252};
use flate2::write::GzEncoder;
use trueshelf_core::MarketplaceId;
use trueshelf_core::sheet::{self, Format, Mapping, Options};
use trueshelf_core::sku_list::{self, DeclaredCharset, ReportEncoding, ReportReader, ReportText, Skus};

const SKUS: [&str; 4] = ["MUG-RED", "007", "Tasse ü/1", "12\" tray"];
const REPORT: &str = "item-name\tlisting-id\tseller-sku\tstatus\n\
    \"Big mug\t1\tMUG-RED\tActive\n\
    Tray 12\"\t2\t007\tInactive\n\
    \t3\tTasse ü/1\tIncomplete\n\
    Tray, flat; grey\t4\t12\" tray\tActive\n";

fn parts(list: Skus) -> (Vec<String>, Vec<u64>) {
    (list.skus.iter().map(ToString::to_string).collect(), list.skipped_rows)
}

#[track_caller]
fn whole(list: Skus) -> Vec<String> {
    let (skus, skipped) = parts(list);
    assert_eq!(skipped, [0; 0]);
    skus
}

fn stream(
    bytes: &[u8],
    piece: usize,
    gzip: bool,
    charset: Option<&str>,
    store: &str,
) -> Result<Skus, String> {
    let mut reader = ReportReader::new(gzip, charset, &MarketplaceId::from_code_or_id(store).unwrap());
    let mut skus = Vec::new();
    for piece in bytes.chunks(piece) {
        reader.feed(piece)?;
        skus.extend(reader.take_skus());
    }
    let rest = reader.finish()?;
    Ok(Skus { skus: [skus, rest.skus].concat(), ..rest })
}

fn download(text: &str) -> Result<Skus, String> {
    stream(text.as_bytes(), 7, false, None, "US")
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn saved(bytes: impl AsRef<[u8]>) -> Result<Skus, String> {
    sku_list::read(bytes.as_ref(), &Options::default()).map_err(|problems| problems.to_string())
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_report_reads_the_same_in_pieces_of_any_size() {
    let marked = REPORT.lines().map(|line| format!("\u{feff}{line}\r\n")).collect::<Vec<_>>().concat();
    for text in [REPORT, REPORT.trim_end(), &marked] {
        for (bytes, gzip) in [(text.as_bytes().to_vec(), false), (gzipped(text.as_bytes()), true)] {
            for piece in 1..=bytes.len() {
                assert_eq!(
                    whole(stream(&bytes, piece, gzip, None, "US").unwrap()),
                    SKUS,
                    "{piece} at a time"
                );
            }
        }
    }
}

#[test]
fn reports_27_and_28_the_sku_is_found_in_every_layout() {
    for header in [
        "Händler-SKU",
        "sku-vendeur",
        "SKU venditore",
        "SKU del vendedor",
        "出品者SKU",
        "卖家 SKU",
        "seller-sku (satıcı sku)",
        "SKU van verkoper",
    ] {
        let text = REPORT.replace("seller-sku", header);
        assert_eq!(whole(download(&text).unwrap()), SKUS, "{header}");
        assert_eq!(whole(saved(&text).unwrap()), SKUS, "{header}");
    }
    let deprecated = "Deprecated column\tseller-sku\tDeprecated column\tparent-sku\n\tMUG\t\tMUGS\n\tCUP\n";
    assert_eq!(whole(download(deprecated).unwrap()), ["MUG", "CUP"]);
    assert_eq!(whole(download("seller-sku\tstatus\n").unwrap()), [""; 0]);
}

#[test]
fn a_row_of_totals_is_no_listing_but_a_product_named_total_is() {
    assert_eq!(whole(saved(format!("{REPORT}Total\t10\t\t\n")).unwrap()), SKUS);
    assert_eq!(whole(saved("seller-sku\tprice\nMUG\t3\nTOTAL:\t1,003.50\n").unwrap()), ["MUG"]);
    assert_eq!(whole(saved("seller-sku\tstatus\nTotal\tActive\n").unwrap()), ["Total"]);
    assert_eq!(whole(saved("seller-sku\tprice\nTOTAL\t9\nMUG\t3\n").unwrap()), ["TOTAL", "MUG"]);
    assert_eq!(whole(saved("item-name\tseller-sku\nTotal\t007\n").unwrap()), ["007"]);
}

#[test]
fn rows_that_are_left_out_are_named_in_order() {
    let cut_after_a_broken_row = "item-name\tseller-sku\tprice\nMug\nRuler\tRUL";
    assert_eq!(download(cut_after_a_broken_row).unwrap().skipped_rows, [2, 3]);
}

#[test]
fn a_report_with_no_one_column_of_skus_fails_and_shows_its_header() {
    assert!(download("item-name\tasin1\nMug\tB01\n").unwrap_err().contains("asin1"));
    assert!(download("old-sku\tnew-sku\nA\tB\n").unwrap_err().contains("new-sku"));
    assert!(download("").unwrap_err().contains("empty"));
}

#[test]
fn report_25_the_declared_charset_is_used_unless_a_byte_order_mark_says_otherwise() {
    let read = |bytes: &[u8], charset, store| whole(stream(bytes, 1, false, charset, store).unwrap());
    assert_eq!(read(&WINDOWS_1252.encode(REPORT).0, Some("Cp1252"), "DE"), SKUS);
    assert_eq!(read(format!("\u{feff}{REPORT}").as_bytes(), Some("Cp1252"), "DE"), SKUS);
    let japanese = SHIFT_JIS.encode("商品名\t出品者SKU\n表\tマグ①\n").0;
    assert_eq!(read(&japanese, Some("Windows-31J"), "US"), ["マグ①"]);
    assert_eq!(read(&japanese, None, "JP"), ["マグ①"]);

    let mislabelled = stream(&WINDOWS_1252.encode(REPORT).0, 9, false, Some("UTF-8"), "DE").unwrap();
    assert_eq!(mislabelled.skipped_rows, [4]);
}

#[test]
fn report_26_a_report_that_is_cut_short_fails_or_at_least_invents_no_sku() {
    let bytes = gzipped(REPORT.as_bytes());
    for length in 0..bytes.len() {
        assert!(stream(&bytes[..length], 16, true, None, "US").is_err(), "{length} bytes");
    }
    for length in REPORT.find('\n').unwrap()..REPORT.len() {
        let (skus, _) = parts(stream(&REPORT.as_bytes()[..length], 16, false, None, "US").unwrap());
        assert_eq!(skus, SKUS[..skus.len()]);
    }
}

#[test]
fn a_line_break_in_a_title_is_mended_and_a_tab_costs_only_its_row() {
    let text = "item-name\tnote\tseller-sku\tstatus\nRed\n\nmug\ttwo\nlines\tMUG\tActive\nA\ttab\t\tCUP\tActive\n\t\tPAN\tActive\n";
    assert_eq!(parts(download(text).unwrap()), (vec!["MUG".to_owned(), "PAN".to_owned()], vec![6]));
}

#[test]
fn a_row_without_end_is_not_kept_in_memory() {
    assert!(stream(&vec![b'x'; 3 << 20], 1 << 18, false, None, "US").unwrap_err().contains("too long"));
}

#[test]
fn a_list_gives_the_same_skus_however_it_was_saved() {
    let commas =
        "Title,Seller SKU\n\"Mug, big\",MUG-RED\nTray,007\n,Tasse ü/1\n\"Two\nlines\",\"12\"\" tray\"\n";
    let semicolons = commas.replace(',', ";");
    let tabs = "seller-sku\tnote\tstatus\nMUG-RED\t\"two\nlines\"\tActive\n007\t\"and\n\nthree\"\t\n\t\t\n\
        Tasse ü/1\t\t\n\"12\"\" tray\"\t\t\n";
    let (plain, joined) =
        (SKUS.join("\n"), REPORT.replace("\t3", "\u{feff}item-name\tlisting-id\tseller-sku\tstatus\n\t3"));
    let texts = [
        REPORT,
        &joined,
        commas,
        &semicolons,
        tabs,
        &plain,
        &plain.replace('\n', " \n\n\u{feff}"),
        &format!("SKU\n{plain}\n"),
        &format!("All listings by SKU\t\t\t\nSKUs\t\t\t\n\t\t\t\n{REPORT}"),
        &format!("Our SKU list;\n\n{semicolons}"),
    ];
    for text in texts {
        let crlf = text.replace('\n', "\r\n");
        for bytes in
            [text.into(), format!("\u{feff}{crlf}").into(), utf16(&crlf), text.replace('\n', "\r").into()]
        {
            assert_eq!(saved(&bytes).map(whole), Ok(SKUS.map(str::to_owned).into()), "{text}");
        }
    }
    let rows = SKUS.map(|sku| vec!["Title".to_owned(), sku.to_owned()]);
    assert_eq!(
        whole(saved(sheet::write(Format::Xlsx, &["item-name", "seller-sku"], &rows).unwrap()).unwrap()),
        SKUS
    );
}

#[test]
fn what_only_looks_like_a_header_or_a_separator_is_not_taken_for_one() {
    assert_eq!(whole(saved("SKU-1\nA,B\nSKU-2\n").unwrap()), ["SKU-1", "A,B", "SKU-2"]);
    assert_eq!(whole(saved("sku,title\nMUG,Our\tSKU\nCUP,Cup\n").unwrap()), ["MUG", "CUP"]);
    assert_eq!(whole(saved("sku\n\"MUG\nCUP\n").unwrap()), ["\"MUG", "CUP"]);
    assert!(saved("SKU-1\tMug\nSKU-2\tCup\n").unwrap_err().contains("no header"));
    assert!(saved("MUG,3\nCUP,4\n").unwrap_err().contains("no header"));
}

#[test]
fn what_a_spreadsheet_has_spoiled_is_never_taken_for_a_sku() {
    for spoiled in ["7.50123E+12", "#N/A", "#N/D", "#REF!"] {
        assert!(saved(format!("MUG\n{spoiled}\n")).unwrap_err().starts_with("row 2"));
        assert!(saved(format!("sku;price\n{spoiled};3\n")).unwrap_err().starts_with("row 2"));
        assert_eq!(parts(saved(format!("sku\tprice\n{spoiled}\t3\n")).unwrap()), (vec![], vec![2]));
    }
}

#[test]
fn a_file_that_needs_an_option_names_it_and_reads_with_it() {
    let western = WINDOWS_1252.encode(REPORT).0;
    assert!(saved(&western).unwrap_err().contains("name its encoding"));
    let options = Options { encoding: Some("windows-1252".to_owned()), ..Options::default() };
    assert_eq!(whole(sku_list::read(&western, &options).unwrap()), SKUS);

    let foreign = "Item number;Price\nMUG;3\n";
    assert!(saved(foreign).unwrap_err().contains("map it"));
    let options = Options { map: Mapping::parse_list("sku=Item number").unwrap(), ..Options::default() };
    assert_eq!(whole(sku_list::read(foreign.as_bytes(), &options).unwrap()), ["MUG"]);

    assert!(saved(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1").unwrap_err().contains("old .xls"));
    assert!(saved("\n").unwrap_err().contains("empty"));
}

#[test]
fn of_amazons_listing_templates_only_the_sellers_rows_are_read() {
    let templates = [
        "TemplateType=fptcustom\tsettings=labelRow=2&attributeRow=3&dataRow=4\nKind\tSeller SKU\nfeed_product_type\titem_sku",
        "TemplateType=Home\tVersion=2015.0408\nArt\tVerkäufer-SKU\nfeed_product_type\titem_sku",
        "TemplateType=Offer\tVersion=2014.0703\nprice\tsku",
        "settings=labelRow=4&attributeRow=5&dataRow=8\n\"Keep\nthese rows\"\n\nProduct Type\tSKU\n\
         product_type#1.value\tcontribution_sku#1.value\nSHIRT\tABC123\nYour saved preferences apply",
    ];
    for top in templates {
        let tabbed = format!("{top}\ncup\tMUG-1\ncup\t'007\n");
        for file in [tabbed.clone(), tabbed.replace('\t', ";").replace('\n', "\r\n"), format!("\n{tabbed}")] {
            assert_eq!(
                whole(sku_list::read(file.as_bytes(), &Options::default()).unwrap()),
                ["MUG-1", "007"],
                "{file}"
            );
        }
    }

    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_column(0, 0, ["Field Name", "item_sku", "brand_name"]).unwrap();
    let cells = ["settings=attributeRow=3&dataRow=5", "SKU", "contribution_sku#1.value", "ABC123", "MUG-1"];
    workbook.add_worksheet().write_column(0, 0, cells).unwrap();
    assert_eq!(
        whole(sku_list::read(&workbook.save_to_buffer().unwrap(), &Options::default()).unwrap()),
        ["MUG-1"]
    );
}

#[test]
fn a_list_or_a_saved_report_loses_the_marks_that_keep_numbers_as_text() {
    for file in ["'007\n=\"008\"\n", "name\tseller-sku\nMug\t'007\nCup\t\"=\"\"008\"\"\"\n"] {
        assert_eq!(whole(sku_list::read(file.as_bytes(), &Options::default()).unwrap()), ["007", "008"]);
    }
}

#[test]
fn a_report_tells_its_encoding_in_whichever_pieces_it_comes() {
    use {DeclaredCharset as Declared, ReportText as Text};
    let marked = format!("\u{feff}{REPORT}");
    let cases: [(&[u8], _, _, _, _); _] = [
        (b"sku\nA\n", None, Declared::Absent, false, Text::Ascii),
        ("\u{feff}sku\n\u{feff}A\n".as_bytes(), Some("utf-8"), Declared::Utf8, true, Text::Ascii),
        (REPORT.as_bytes(), Some("klingon"), Declared::Other, false, Text::Utf8),
        (marked.as_bytes(), Some("cp1252"), Declared::Windows1252, true, Text::Utf8),
        (b"sku\n\xC3\xBC\n\x83\x7D\n", Some("windows-31j"), Declared::ShiftJis, false, Text::NotUtf8),
    ];
    for (bytes, charset, declared, byte_order_mark, text) in cases {
        for (piece, gzip) in [(1, false), (2, false), (1000, false), (1000, true)] {
            let mut reader = ReportReader::new(gzip, charset, &"M1".parse().unwrap());
            let bytes = if gzip { gzipped(bytes) } else { bytes.to_vec() };
            bytes.chunks(piece).for_each(|piece| reader.feed(piece).unwrap());
            reader.finish().unwrap();
            assert_eq!(reader.encoding(), ReportEncoding { declared, byte_order_mark, text }, "{charset:?}");
        }
    }
}
