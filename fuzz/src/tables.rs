//! What holds for an import, whether it is text or a workbook.

use trueshelf_core::sheet::{self, Format, Mapping, Options, Problems};
use trueshelf_core::sku_list;
use trueshelf_core::warehouse::files::{
    AliasRow, AssignmentRow, BinRow, ClassRow, FileRow, ProductRow, ReleaseRow,
};
use trueshelf_core::warehouse::{Bin, Product, barcode_key, barcode_problem};

/// Reads `file` as the kind of import, and with the options, that `choice` picks.
pub fn import(choice: u8, file: &[u8]) {
    let options = Options {
        fill: (choice & 8 != 0).then(|| ("warehouse", "W1".to_owned())).into_iter().collect(),
        map: if choice & 16 != 0 { Mapping::parse_list("sku=Item").unwrap() } else { Vec::new() },
        encoding: (choice & 128 != 0).then(|| "windows-1252".to_owned()),
        sheet: None,
    };
    match choice & 7 {
        0 => rows::<BinRow>(file, &options).for_each(|row| {
            let bin = row.applied_to(Bin::new(row.warehouse.clone(), row.code.clone()));
            assert!(bin.max_skus > 0 && bin.walk().0.ends_with(bin.code.as_str().as_bytes()));
        }),
        1 => rows::<ProductRow>(file, &options).for_each(check_product),
        2 => rows::<AliasRow>(file, &options).for_each(|row| {
            let sku = row.1.as_ref().map(ToString::to_string).unwrap_or_default();
            assert_eq!(exported_and_read::<AliasRow>(vec![row.0.to_string(), sku]), row);
        }),
        3 => rows::<AssignmentRow>(file, &options).for_each(drop),
        4 => rows::<ClassRow>(file, &options).for_each(drop),
        5 => rows::<ReleaseRow>(file, &options).for_each(drop),
        _ => match sku_list::read(file, &options) {
            Ok(list) => assert!(list.skipped_rows.is_sorted_by(|a, b| a < b)),
            Err(problems) => check_refusal(&problems),
        },
    }
}

fn rows<T: FileRow>(file: &[u8], options: &Options) -> impl Iterator<Item = T> {
    let table = T::read(file, options).inspect_err(check_refusal);
    table.into_iter().flat_map(|table| table.rows).map(|(_, row)| row)
}

/// A refusal says why, in words that are safe to print.
fn check_refusal(problems: &Problems) {
    assert!((1..=problems.error_count.min(100)).contains(&problems.errors.len()));
    assert!(!problems.to_string().contains(char::is_control), "{:?}", problems.to_string());
}

fn check_product(row: ProductRow) {
    let snapshot = row.snapshot(None);
    assert!(barcode_key(&snapshot.barcode).is_some() || barcode_problem(&snapshot.barcode).is_some());
    let (as_of, changed_at) = Default::default();
    let product = Product { key: row.key, snapshot, as_of, changed_at, group: None, announced: false };
    let again = exported_and_read::<ProductRow>(ProductRow::export(&product));
    assert_eq!((&again.key, again.snapshot(None)), (&product.key, product.snapshot));
}

fn exported_and_read<T: FileRow>(cells: Vec<String>) -> T {
    let header: Vec<_> = T::COLUMNS.iter().map(|column| column.name).collect();
    let file = sheet::write(Format::Csv, &header, &[cells]).unwrap();
    let table = T::read(&file, &Options::default()).expect("an export imports again");
    table.rows.into_iter().next().expect("an exported row is read as one").1
}
