//! Imports and exports.

use std::fs::{self, File};

use rust_xlsxwriter::Workbook;
use serde_json::json;

use super::{changed, ingest, places, run, stocked};
use crate::rig::Process;

#[test]
fn a_bad_file_exits_1_with_its_rows_named_and_wrong_usage_exits_2() {
    let rig = stocked();
    rig.write("bad.csv", "warehouse,bin,max_skus\nW1,B1,1\nW1,,1\nW1,B3,many\n");
    let ended = run(&rig, "bins import bad.csv").exits(1).complains("bad.csv: row 3: `bin` is empty");
    assert_eq!(ended.complains("row 4: `max_skus`").complains("the file has 2 errors").stdout, "");
    let problems = run(&rig, "bins import bad.csv --json").exits(1).json();
    assert_eq!(json!([problems["error_count"], problems["errors"][1]["row"]]), json!([2, 4]));

    run(&rig, "bins import missing.csv").exits(2).complains("can't read missing.csv");
    run(&rig, "bins import .").exits(2).complains("can't read .");
    run(&rig, "bins import bad.csv --map bin").exits(2).complains("COLUMN=HEADER");
    run(&rig, "products import bad.csv").exits(2).complains("--as-of");
    run(&rig, "products import bad.csv --as-of 2020-01-01").exits(2).complains("offset");
    run(&rig, "bins list").exits(0).never_says("B1");
}

#[test]
fn a_workbook_is_read_from_standard_input_by_sheet_and_map_and_a_dry_run_stores_nothing() {
    let (rig, mut workbook) = (stocked(), Workbook::new());
    for (name, bin) in [("Old", "X1"), ("New", "007")] {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write_row_matrix(0, 0, [["Place", "Area"], [bin, "loft"]]).unwrap();
    }
    workbook.save(rig.path("bins.xlsx")).unwrap();
    let import = |more: &[&str]| {
        let mut command =
            rig.command(&["bins", "import", "-", "--warehouse=W1", "--map=bin=Place", "--map=zone=Area"]);
        Process::spawn(command.args(more).stdin(File::open(rig.path("bins.xlsx")).unwrap())).wait()
    };
    import(&[]).exits(1).complains("--sheet");
    import(&["--sheet=New", "--dry-run"]).exits(0).prints("POT assigned in 007").prints("nothing was stored");
    assert_eq!(places(&rig)[3], "POT waiting");

    import(&["--sheet=New"]).exits(0).prints("1 row: 1 new").prints("W1 is in auto mode");
    run(&rig, "bins list --zone loft").prints("W1 007 loft standard 1/1 POT");
}

#[test]
fn products_older_than_an_event_are_held_with_exit_3_and_a_dry_run_says_that_they_would_be() {
    let rig = stocked();
    rig.write("products.tsv", "sku\tactive\twarehouses\nMUG\tno\tW1\nCUP\tyes\tW1\n");
    let import = |more| run(&rig, &format!("products import products.tsv --country us --as-of {more}"));
    import("2020-01-01T00:00Z --dry-run").exits(3).prints("1 to be held").never_says("held list");
    assert_eq!(rig.json(&["status"])["held"], 0);
    import("2020-01-01T00:00Z").exits(3).prints("1 held as older");
    assert_eq!(rig.json(&["status"])["held"], 1);

    import("now --complete").exits(0).prints("2 became inactive");
    assert_eq!(places(&rig), ["MUG draining A1", "CUP assigned A2", "PAN draining A3", "POT released"]);
}

#[test]
fn the_export_of_what_drains_is_the_file_that_releases_it() {
    let rig = stocked();
    ingest(&rig, &[changed("PAN", false), changed("CUP", false)]).exits(0);
    run(&rig, "assignments export empty.csv --state draining --warehouse W1").exits(0);
    run(&rig, "assignments release --file empty.csv --dry-run").exits(0).prints("nothing was stored");
    run(&rig, "assignments release --file empty.csv")
        .exits(0)
        .prints("2 changed")
        .prints("POT assigned in A2");
    run(&rig, "assignments release --file empty.csv").exits(0).prints("2 unchanged");
}

#[test]
fn every_export_imports_again_unchanged_in_the_format_that_its_name_asks() {
    let rig = stocked();
    ingest(&rig, &[changed("=1+1", true), changed("00123", true)]).exits(0);
    run(&rig, "classes set --sku =1+1 --class frozen").exits(0);
    rig.write("aliases.csv", "alias,sku\nMÜG,MUG\n");
    run(&rig, "aliases import aliases.csv").exits(0);
    for (kind, rows) in [("bins", 3), ("assignments", 6), ("products", 6), ("classes", 1), ("aliases", 1)] {
        for (file, is_workbook) in [("out.csv", false), ("out.XLSX", true)] {
            run(&rig, &format!("{kind} export {file}")).exits(0);
            assert_eq!(fs::read(rig.path(file)).unwrap().starts_with(b"PK"), is_workbook);
            let as_of = if kind == "products" { " --as-of now" } else { "" };
            let ended = run(&rig, &format!("{kind} import {file}{as_of}")).exits(0);
            ended.prints(&format!("0 new, 0 changed, {rows} unchanged."));
        }
    }
    assert!(
        run(&rig, "classes export").exits(0).stdout.starts_with("sku,class,export_stamp\n'=1+1,frozen,x")
    );
}

#[test]
fn an_export_that_cannot_be_what_was_asked_fails_and_leaves_the_file_alone() {
    let rig = stocked();
    for (file, more, code, words) in [
        ("old.tsv", "", 2, ".csv or .xlsx"),
        ("old.xls", "", 2, ".csv or .xlsx"),
        ("old.csv", " --warehouse W2", 1, "no warehouse W2"),
    ] {
        rig.write(file, "old");
        run(&rig, &format!("bins export {file}{more}")).exits(code).complains(words);
        assert_eq!(fs::read_to_string(rig.path(file)).unwrap(), "old");
    }
    run(&rig, "bins export nowhere/bins.csv").exits(1).complains("can't write nowhere/bins.csv");
}
