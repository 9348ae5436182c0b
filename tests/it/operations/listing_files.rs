use serde_json::{Value, json};
use trueshelf_sim::Listing;

use super::{copied, skus};
use crate::rig::{Ended, Rig, SELLER};

fn import(rig: &Rig, content: impl AsRef<[u8]>) -> Ended {
    rig.write("list.txt", content);
    rig.run(&format!("listings import list.txt --seller {SELLER} --marketplace US"))
}

#[test]
fn an_imported_report_only_has_its_skus_read() {
    let rig = Rig::new();
    rig.list_healthy("MUG");
    rig.list_healthy("007");
    let report =
        "\u{feff}item-name\tseller-sku\tstatus\r\n\"Big mug\tMUG\tInactive\r\nTray 12\"\t007\tActive\r\n";
    import(&rig, report).exits(0).prints("2 SKUs will be read");
    assert_eq!(rig.json(&["status"])["states"]["unknown"], 2);
    rig.run("reconcile").exits(0).prints("2 listings read.");
    rig.assert_copy_equals_amazon();
}

#[test]
fn an_import_that_leaves_anything_out_says_so_and_fails() {
    let rig = Rig::new();
    import(&rig, "name,price\nMug,3\n").exits(1).complains("--map").complains("nothing was imported");
    import(&rig, "MUG\n7.50123E+12\n").exits(1).complains("row 2: a spreadsheet has rounded");
    rig.write("list.txt", "MUG\n");
    rig.run("listings import list.txt --seller A2OTHER --marketplace US").exits(2);
    rig.run(&format!("listings import absent.txt --seller {SELLER} --marketplace US")).exits(2);
    assert_eq!(skus(&rig), [""; 0]);

    let stray_tab = "item-name\tseller-sku\tstatus\nRed\tmug\tMUG\tActive\nCup\tCUP\tActive\n";
    import(&rig, stray_tab).exits(1).prints("1 row had no SKU");
    assert_eq!(skus(&rig), ["CUP"]);
}

#[test]
fn an_export_has_no_formula_and_imports_again() {
    let rig = Rig::new();
    let awkward =
        ["=1+1", "+MUG", "-7", "@home", "A,B", "12\" tray", " padded ", "1.5E+10", "Tasse ü", "007"];
    let events = awkward.map(|sku| rig.list(sku, Listing::new("=HYPERLINK(1)\tsku\tx")));
    rig.ingest(events.concat()).exits(0);
    rig.run("reconcile").exits(0);

    rig.run("listings export all.csv").exits(0).complains("Wrote 10 listings to all.csv");
    let csv = rig.read("all.csv");
    assert_eq!(csv.strip_prefix('\u{feff}').unwrap(), rig.run("listings export").exits(0).stdout);
    assert!(
        !csv.split([',', '\n']).any(|cell| cell.trim_start_matches('"').starts_with(['=', '+', '-', '@']))
    );

    let other = Rig::new();
    import(&other, csv).exits(0);
    assert_eq!(skus(&other), skus(&rig));
}

#[test]
fn json_lines_are_the_apis_listings_on_every_page() {
    let rig = copied(&["MUG"]);
    import(&rig, (0..600).map(|number| format!("CUP-{number}\n")).collect::<String>()).exits(0);
    for name in ["all.jsonl", "ALL.JSON"] {
        rig.cli(&["listings", "export", name]).exits(0);
        let lines: Value = rig.read(name).lines().map(|line| line.parse::<Value>().unwrap()).collect();
        assert_eq!(lines, rig.json(&["listings", "list", "--limit", "1000"])["items"]);
    }
    assert_eq!(rig.json(&["listings", "export", "--state", "buyable"])["sku"], json!("MUG"));
}

#[test]
fn an_export_replaces_neither_the_database_nor_a_workbook() {
    let rig = copied(&["MUG"]);
    rig.run("listings export ./shelf.db").exits(2).complains("the database itself");
    rig.run("listings export all.xlsx").exits(2).complains("name a .csv file");
    assert!(!rig.path("all.xlsx").exists());
    assert_eq!(skus(&rig), ["MUG"]);
}
