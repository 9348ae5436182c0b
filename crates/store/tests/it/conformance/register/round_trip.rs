//! An export, edited and imported, applies only the edits.

use std::collections::{BTreeMap, BTreeSet};

use super::invariants::{LAYOUT, Script, apply, seeds};
use super::*;

type Row = Vec<String>;

impl Depot {
    async fn exported(&self, kind: FileKind) -> String {
        String::from_utf8(self.saved(kind, Format::Csv).await).unwrap()
    }
}

fn rows(file: &str) -> Vec<Row> {
    file.lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

fn joined(rows: &[Row]) -> String {
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

/// Each kind of file: how it is imported, how many of a row's first cells the register is to keep, and an edit that
/// nothing else in the script can make or stand in the way of.
type Kind = (FileKind, Import, usize, fn(&mut Row, usize));

fn kinds() -> [Kind; 4] {
    [
        (FileKind::Assignments, Import::Assignments { force: true }, 5, |row, n| row[2] = format!("S{n}")),
        (FileKind::Bins, MANUAL_BINS, 12, |row, n| row[2] = format!("zone {n}")),
        (FileKind::Classes, Import::Classes, 2, |row, n| row[1] = format!("class{n}")),
        (FileKind::Products, products(0, false), 6, |row, n| row[5] = format!("code{n}")),
    ]
}

#[tokio::test]
async fn with_work_and_events_in_between_only_the_edited_rows_take_effect() {
    let mut outcomes = BTreeMap::<_, u32>::new();
    for seed in seeds() {
        let mut script = Script::new(seed);
        let depot = Depot::from(LAYOUT).await;
        let in_steps = Store::clone(&depot).with_step_size(1 + 100 * (seed as usize % 2));
        let mut edits = 0;
        for (round, (kind, import, kept, edit)) in kinds().into_iter().cycle().take(24).enumerate() {
            let context = format!("in round {round} of seed {seed}");
            let mut file = rows(&depot.exported(kind).await);
            for _ in 0..8 {
                apply(&depot, script.next(), 9, false).await;
            }

            // The rows as exported, by the number of each that is edited.
            let mut edited = BTreeMap::new();
            for (number, row) in (1_u64..).zip(&mut file).skip(1) {
                let is_in_a_bin = kind != FileKind::Assignments || !row[2].is_empty();
                if is_in_a_bin && script.rng.u8(..5) == 0 {
                    edited.insert(number, row[..kept].to_vec());
                    edits += 1;
                    edit(row, edits);
                    if kind == FileKind::Assignments {
                        depot.load(MANUAL_BINS, format!("warehouse,bin,auto\n{},S{edits},no", row[0])).await;
                    }
                }
            }
            let stored = async || -> BTreeSet<Row> {
                rows(&depot.exported(kind).await).into_iter().map(|row| row[..kept].to_vec()).collect()
            };
            let before = stored().await;
            let conflicts: Vec<_> =
                edited.iter().filter(|(_, row)| !before.contains(*row)).map(|(n, _)| Some(*n)).collect();

            match in_steps.import(super::file(import, joined(&file))).await {
                Err(Error::BadFile(problems)) => {
                    assert_eq!(
                        Vec::from_iter(problems.errors.iter().map(|it| it.row)),
                        conflicts,
                        "{problems} {context}"
                    );
                    assert!(
                        problems.errors.iter().all(|it| it.message.starts_with("conflict: ")),
                        "{context}"
                    );
                    assert_eq!(stored().await, before, "{context}");
                    *outcomes.entry("conflict").or_default() += 1;
                }
                imported => {
                    assert_eq!(
                        (imported.unwrap().updated, conflicts),
                        (edited.len() as u64, Vec::new()),
                        "{context}"
                    );
                    let mut expected = before.clone();
                    for (number, row) in &edited {
                        expected.remove(row);
                        expected.insert(file[*number as usize - 1][..kept].to_vec());
                    }
                    let mut after = stored().await;
                    if kind == FileKind::Assignments {
                        // What waited may get a bin that an edit has freed, and a person's word outweighs silence.
                        let waited =
                            |row: &Row| before.iter().any(|it| it[..2] == row[..2] && it[2].is_empty());
                        let places = |rows: BTreeSet<Row>| {
                            rows.into_iter().filter(|row| !waited(row)).map(|row| row[..4].to_vec()).collect()
                        };
                        [after, expected] = [after, expected].map(places);
                    }
                    assert_eq!(after, expected, "{context}");
                    let had_changed = file
                        .iter()
                        .zip(1..)
                        .any(|(row, n)| !edited.contains_key(&n) && !before.contains(&row[..kept]));
                    *outcomes.entry("applied beside a change").or_default() +=
                        u32::from(had_changed && !edited.is_empty());
                }
            }
        }
    }
    assert!(outcomes.len() == 2 && outcomes.values().all(|count| *count > 0), "{outcomes:?}");
}

#[tokio::test]
async fn an_edited_overstock_row_moves_that_bin_and_a_copied_one_adds_another() {
    let depot = Depot::with("A1 A2 A3 A4 A5 A6", "X").await;
    depot.work([add_bin("X", "A2"), add_bin("X", "A3")]).await;
    let file = depot.exported(FileKind::Assignments).await;
    let copy = file.lines().last().unwrap().replace(",A3,", ",A5,");
    let report = depot.load(ASSIGNMENTS, file.replace(",A2,", ",A4,") + &copy).await;
    assert_eq!(depot.view().await, "X assigned A1+A3+A4+A5");
    let edits = json!([
        {"row": 3, "what": "X in W1", "from": "overstock in A2", "to": "overstock in A4"},
        {"row": 5, "what": "X in W1", "from": null, "to": "overstock in A5"},
    ]);
    assert_eq!(json!(report.edits), edits);

    // With no column of roles, the stamp still says which row was overstock.
    let mut file = rows(&depot.exported(FileKind::Assignments).await.replace(",A4,", ",A6,"));
    file.iter_mut().for_each(|row| drop(row.drain(3..6)));
    depot.load(ASSIGNMENTS, joined(&file)).await;
    assert_eq!(depot.view().await, "X assigned A1+A3+A5+A6");
}

#[tokio::test]
async fn a_conflict_names_who_made_the_other_change_and_an_empty_stamp_overrules_it() {
    let depot = Depot::with("A1 A2 A3 A4", "X Y").await;
    let file = depot.exported(FileKind::Assignments).await;
    depot.work([relocate("X", "A3")]).await;
    let cause = "row 2: conflict: you edited \"X\" in W1, which has changed since the export: assigned in A1 -> assigned in A3, by ana";
    depot.assert_rejects(ASSIGNMENTS, &file.replace(",A1,", ",A4,"), cause).await;
    let exchanged = file.replace(",X,", ",_,").replace(",Y,", ",X,").replace(",_,", ",Y,");
    depot.assert_rejects(ASSIGNMENTS, &exchanged, "row 3: conflict: you edited \"X\"").await;
    assert_eq!(depot.load(ASSIGNMENTS, file.replace(",A1,", ",A3,")).await.unchanged, 2);

    let mut file = rows(&file.replace(",A1,", ",A4,"));
    file[1][6].clear();
    depot.load(ASSIGNMENTS, joined(&file)).await;
    assert_eq!(depot.view().await, "X assigned A4, Y assigned A2");
}

#[tokio::test]
async fn zeros_that_a_spreadsheet_drops_and_columns_that_a_user_deletes_are_no_edits() {
    let depot = Depot::with("01 02", "").await;
    depot.hear([wanted("007").with("barcode", "036000291452")]).await;
    let bins = rows(&depot.exported(FileKind::Bins).await);
    depot.work([block("02", Blocked::Both)]).await;
    let before = depot.everything().await;
    for (kind, import) in [
        (FileKind::Products, products(0, true)),
        (FileKind::Assignments, ASSIGNMENTS),
        (FileKind::Bins, MANUAL_BINS),
    ] {
        depot.load(import, depot.exported(kind).await.replace(",00", ",").replace(",0", ",")).await;
    }
    let fewer: Vec<Row> = bins.iter().map(|row| [&row[..2], &row[7..]].concat()).collect();
    depot.load(MANUAL_BINS, joined(&fewer)).await;
    assert_eq!(depot.everything().await, before);
}

#[tokio::test]
async fn the_export_of_another_database_states_all_of_its_rows() {
    let old = Depot::with("A1 A2", "X Y").await;
    let new = Depot(Shelf::new().await);
    new.load(MANUAL_BINS, old.saved(FileKind::Bins, Format::Xlsx).await).await;
    let report = new.load(ASSIGNMENTS, old.saved(FileKind::Assignments, Format::Csv).await).await;
    assert!(report.notes[0].contains("exported from another database"));
    assert_eq!(new.view().await, old.view().await);
}

#[tokio::test]
async fn what_is_imported_is_what_was_previewed() {
    let depot = Depot::with("A1 A2 A3 A4 A5", "X Y").await;
    let request = file(ASSIGNMENTS, "warehouse,sku,bin\nW1,X,A1\nW1,Y,A5");
    let preview = async || {
        let digest = depot.import(ImportRequest { dry_run: true, ..request.clone() }).await.unwrap().digest;
        ImportRequest { previewed: Some(digest), ..request.clone() }
    };
    let stale = preview().await;
    depot.work([relocate("X", "A4")]).await;
    depot.assert_refuses(depot.import(stale), "no longer make the edits that were previewed").await;

    let fresh = preview().await;
    depot.work([block("A3", Blocked::Both)]).await;
    assert_eq!(depot.import(fresh).await.unwrap().updated, 2);
    assert_eq!(depot.load(BINS, "warehouse,bin\nW1,A1\nW2,A1").await.new_warehouses, [id("W2")]);
}
