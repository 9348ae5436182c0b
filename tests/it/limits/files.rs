//! Imports from text files.

use super::{IMPORTING, MIB, STREAMING, run, write_endless, write_file};
use crate::rig::{Rig, SELLER};

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |file, number| file + &row(number) + "\n")
}

fn import_listings() -> String {
    format!("listings import file --seller {SELLER} --marketplace US")
}

#[test]
fn an_endless_file_is_refused_having_been_read_only_to_the_limit() {
    let rig = Rig::new();
    write_endless(&rig, "file");
    run(&rig, STREAMING + 256 * MIB, "bins import file").exits(1).complains("over 256 MiB");
    run(&rig, IMPORTING, &import_listings()).exits(1).complains("over 256 MiB");
}

#[test]
fn each_name_in_a_file_has_its_limit() {
    let rig = Rig::new();
    for (line, file, limit) in [
        ("bins import file", "warehouse,bin\nNAME,A1", 256),
        ("bins import file", "warehouse,bin\nW1,NAME", 200),
        ("bins import file", "warehouse,bin,country\nW2,A1,NAME", 64),
        ("classes import file", "sku,class\nNAME,dry", 1024),
        ("classes import file", "sku,class\nMUG,NAME", 64),
    ] {
        rig.write("file", file.replace("NAME", &"7".repeat(limit)));
        run(&rig, STREAMING, line).exits(0);
        for length in [limit + 1, 500_000] {
            rig.write("file", file.replace("NAME", &"7".repeat(length)));
            let ended = run(&rig, STREAMING, line).exits(1).complains(&format!("longer than {limit} bytes"));
            assert!(ended.stderr.len() < 1000);
        }
    }
}

#[test]
fn an_answer_spells_out_1000_assignments_and_the_feed_has_them_all() {
    let rig = Rig::new();
    rig.write("file", table("warehouse,bin", 1200, |number| format!("W1,A{number}")));
    rig.run("bins import file").exits(0);
    rig.write("file", table("warehouse,sku,bin", 1200, |number| format!("W1,S{number},A{number}")));
    let report = run(&rig, STREAMING, "assignments import file --json").exits(0).json();
    assert_eq!(report["changed"]["assignments"].as_array().unwrap().len(), 1000);
    assert_eq!(
        rig.run("changes --json --limit 1000").exits(0).stdout.matches("assignment.changed").count(),
        1000
    );
}

#[test]
fn a_catalogue_that_asks_for_too_many_assignments_is_refused_before_any_work() {
    let rig = Rig::new();
    let warehouses = table("0", 999, |number| (number + 1).to_string()).replace('\n', "|");
    rig.write(
        "file",
        table("country,sku,active,warehouses", 2001, |number| format!("US,S{number},yes,{warehouses}")),
    );
    run(&rig, STREAMING, "products import file --as-of now")
        .exits(1)
        .complains("asks for 2001000 assignments");
}

#[test]
fn a_row_can_be_as_wide_as_a_spreadsheet() {
    let rig = Rig::new();
    write_file(&rig, "file", &[("sku,class", 1), (",x", 16_382), ("\nMUG,dry", 1), (",x", 16_382)]);
    run(&rig, STREAMING, "classes import file").exits(0);
    write_file(&rig, "file", &[("sku,class\nMUG,dry", 1), (",x", 16_383)]);
    run(&rig, STREAMING, "classes import file").exits(1).complains("row 2 has over 16384 cells");
    write_file(&rig, "file", &[("sku,class\nMUG,dry", 1), (",x", 8 * MIB)]);
    run(&rig, STREAMING, "classes import file").exits(1).complains("row 2 is over 1 MiB");
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_files_of_250000_rows_and_64_mib_are_imported() {
    let rig = Rig::new();
    let padded = |row: String| format!("{row:x<267}");
    type Row = fn(usize) -> String;
    let files: [(&str, &str, Row); 3] = [
        ("bins import file --auto", "warehouse,bin,notes", |n| format!("W1,A{n},")),
        ("classes import file", "sku,class,notes", |n| format!("S{n},standard,")),
        ("products import file --as-of now", "country,sku,active,warehouses,notes", |n| {
            format!("US,S{n},yes,W1,")
        }),
    ];
    for (line, header, row) in files {
        let file = table(header, 250_000, |number| padded(row(number)));
        assert!((63 * MIB..64 * MIB).contains(&file.len()));
        rig.write("file", file);
        assert_eq!(run(&rig, STREAMING, &format!("{line} --json")).exits(0).json()["created"], 250_000);
    }
    assert_eq!(rig.json(&["status"])["catalog"]["assignments"]["assigned"], 250_000);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_64_mib_in_any_other_shape_is_refused() {
    let (rig, dashes) = (Rig::new(), format!("{}\n", format!("{},", "-".repeat(79)).repeat(13_000)));
    for (start, filling, words) in [
        ("warehouse,bin\n", "W,A\n", "over 250000 rows"),
        ("warehouse,bin\n", ",", "over 1 MiB"),
        ("warehouse,bin\n", "\"\n\",", "over 1 MiB"),
        ("warehouse,bin\nW,\"", "x", "over 1 MiB"),
        ("x", "x,", "over 1 MiB"),
        ("x\n", &dashes, "no header has"),
    ] {
        write_file(&rig, "file", &[(start, 1), (filling, (64 * MIB - start.len()) / filling.len())]);
        run(&rig, IMPORTING, "bins import file").exits(1).complains(words);
    }
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_a_saved_report_can_be_256_mib() {
    let rig = Rig::new();
    rig.write(
        "file",
        table("item-description\tseller-sku", 262_143, |number| format!("{:1015}\t{number:07}", "x")),
    );
    assert_eq!(run(&rig, IMPORTING, &(import_listings() + " --json")).exits(0).json()["made_due"], 262_143);

    for (start, filling, words) in [
        ("A\n", "A\n", "over 10000000 lines"),
        ("name\tseller-sku\n", "\tA\n", "over 10000000 lines"),
        ("seller-sku", "\t", "too long"),
        ("x", ",", "too long"),
    ] {
        write_file(&rig, "file", &[(start, 1), (filling, (256 * MIB - start.len()) / filling.len())]);
        run(&rig, IMPORTING, &import_listings()).exits(1).complains(words);
    }
}
