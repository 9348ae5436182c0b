//! Imports and exports. That a dry run equals the real one is among the invariants.

use super::*;

const PRODUCTS: &str = "country,sku,active,warehouses";

fn counts(report: &ImportReport) -> [u64; 4] {
    let counts = [report.created, report.updated, report.unchanged, report.held];
    assert_eq!(counts.iter().sum::<u64>(), report.rows);
    counts
}

#[tokio::test]
async fn each_kind_is_all_or_nothing_and_its_dry_run_says_the_same_and_stores_nothing() {
    let depot = Depot::with("A1 A2", "X").await;
    depot.hear([inactive("X")]).await;
    let stored = async || {
        let tables = [
            depot.saved(FileKind::Classes, Format::Csv).await,
            depot.saved(FileKind::Aliases, Format::Csv).await,
        ];
        (
            depot.everything().await,
            tables,
            depot.history(HistoryOf::Sku(id("Y"), None), false, first(99)).await.unwrap(),
        )
    };
    for (import, good, bad, cause) in [
        (BINS, "warehouse,bin\nW2,A1", "w1,A1", "row 3: the warehouses w1 and W1 differ only in case"),
        (
            ASSIGNMENTS,
            "warehouse,sku,bin\nW1,Y,A2",
            "W1,Z,A2",
            "row 3: \"Z\" can't go into A2: it is full after row 2",
        ),
        (Import::Releases, "warehouse,sku\nW1,X", "W1,Y", "row 3: \"Y\" is not draining"),
        (Import::Classes, "sku,class\nY,dry", "Y,wet", "row 3: row 2 has the same SKU"),
        (Import::Aliases, "alias,sku\nY.1,Y", "Y.1,X", "row 3: row 2 has the same alias"),
        (
            products(0, true),
            "country,sku,active,warehouses\nMX,Z,yes,W1",
            "mx,Z,no,",
            "row 3: row 2 has the same SKU",
        ),
    ] {
        let before = stored().await;
        depot.assert_rejects(import, &format!("{good}\n{bad}"), cause).await;
        let preview = depot.import(ImportRequest { dry_run: true, ..file(import, good) }).await.unwrap();
        assert_eq!(stored().await, before);
        assert_eq!(preview, ImportReport { dry_run: true, ..depot.load(import, good).await });
        assert_ne!(stored().await, before);
    }
}

#[tokio::test]
async fn a_file_of_assignments_can_swap_bins_and_only_its_result_must_fit() {
    let depot = Depot::with("A1 A2 A3", "X Y").await;
    let rows = "warehouse,sku,bin,role\nW1,X,A3,extra\nW1,X,A2,\nW1,Y,A1,home\nW1,Y,a1,\nW1,Z,,";
    assert_eq!(counts(&depot.load(ASSIGNMENTS, rows).await), [1, 2, 2, 0]);
    assert_eq!(depot.view().await, "X assigned A2+A3, Y assigned A1");
    for (rows, cause) in [
        ("W1,X,A2,\nW1,X,A3,", "row 3: row 2 gives \"X\" the home A2"),
        ("W1,X,A2,extra", "has A2 as its home"),
        ("W1,Z,A2,extra", "has no home bin"),
        ("W1,X,Z9,\nW9,X,A1,", "row 2: W1 has no bin \"Z9\"; row 3: there is no warehouse W9"),
    ] {
        depot.assert_rejects(ASSIGNMENTS, &format!("warehouse,sku,bin,role\n{rows}"), cause).await;
    }
}

#[tokio::test]
async fn goods_that_are_already_in_the_wrong_bin_can_be_recorded_by_force() {
    let (depot, rows) = (Depot::with("A1", "").await, "warehouse,sku,bin\nW1,X,A1");
    depot.work([set_class("X", "frozen")]).await;
    depot.assert_rejects(ASSIGNMENTS, rows, "force the import").await;
    depot.load(Import::Assignments { force: true }, rows).await;
    assert_eq!(depot.oddities().await, [FindingKind::WrongClass, FindingKind::NoSnapshot]);
}

#[tokio::test]
async fn a_file_of_bins_maps_its_warehouse_and_a_star_is_every_country() {
    let depot = Depot::from("warehouse,bin,country,event_id\nW1,A1,ES,7\nW1,A2,FR,").await;
    depot.hear([changed("X", "7").with("country", "FR"), changed("Y", "7")]).await;
    depot.load(BINS, "warehouse,bin,country,event_id\nW1,A3,,").await;
    assert_eq!(depot.view().await, "7/Y waiting country_not_served, X assigned A1");
    depot.load(BINS, "warehouse,bin,country\nW1,A1,*").await;
    assert_eq!(depot.view().await, "7/Y released, X assigned A1, Y assigned A2");
    depot.assert_rejects(BINS, "warehouse,bin,event_id\nW1,A1,7\nW1,A2,8", "it takes one").await;
    depot.assert_rejects(BINS, "warehouse,bin,event_id\nW2,A1,7", "would both be").await;
}

#[tokio::test]
async fn an_import_of_products_undoes_no_later_event_and_keeps_what_it_has_no_column_for() {
    let depot = Depot::with("A1 A2 A3 A4", "X Y").await;
    depot.hear([wanted("Z").with("published", false).with("barcode", "Z-1").sent(-20)]).await;
    let rows = format!("{PRODUCTS}\nMX,X,no,W1\nMX,Y,yes,W1\nMX,Z,no,W1\nMX,N,yes,W1");
    assert_eq!(counts(&depot.load(products(-10, false), rows).await), [1, 1, 1, 1]);
    assert_eq!(depot.view().await, "N assigned A4, X assigned A1, Y assigned A2, Z draining A3");
    assert!(depot.unstamped(FileKind::Products).await.ends_with("\nMX,Z,no,W1,no,Z-1\n"));
    depot.assert_rejects(products(7200, false), PRODUCTS, "in the future").await;
}

#[tokio::test]
async fn a_complete_catalogue_deactivates_what_it_lacks_in_its_own_countries_and_time() {
    let depot = Depot::with("A1 A2 A3 A4", "LATER").await;
    let events = [wanted("GONE"), wanted("KEPT"), wanted("ABROAD").with("country", "CO"), inactive("OFF")];
    depot.hear(events.map(|event| event.sent(-30))).await;
    depot.assert_rejects(products(-10, true), PRODUCTS, "no products").await;
    depot.load(products(-10, true), format!("{PRODUCTS}\nMX,KEPT,yes,W1")).await;
    assert_eq!(depot.hear(["GONE", "OFF"].map(|sku| wanted(sku).sent(-20))).await, [Fate::Stale; 2]);
    assert_eq!(
        depot.view().await,
        "ABROAD assigned A4, GONE draining A2, KEPT assigned A3, LATER assigned A1"
    );
}

#[tokio::test]
async fn a_blank_forgets_a_class_or_an_alias() {
    let depot = Depot::with("A1", "").await;
    for (import, kind, header) in
        [(Import::Classes, FileKind::Classes, "sku,class"), (Import::Aliases, FileKind::Aliases, "alias,sku")]
    {
        depot.load(import, format!("{header}\nX,a\nY,b\nZ,c")).await;
        assert_eq!(counts(&depot.load(import, format!("{header}\nX,\nY,d\nN,")).await), [0, 2, 1, 0]);
        assert_eq!(depot.unstamped(kind).await, format!("{header}\nY,d\nZ,c\n"));
    }
}

#[tokio::test]
async fn every_export_imports_again_unchanged() {
    let depot = Depot::from(
        "warehouse,bin,zone,class,sequence,max_skus,auto,blocked,country,event_id,retired\n\
         W1,01,=Baño,,7,3,,,MX ES,7,\nW1,-2,,,,,no,,,,\nW1,3,,frozen,,,,in,,,\nW2,A,,,,,,,,,yes",
    )
    .await;
    depot.load(Import::Classes, "sku,class\n=X,standard\n007,standard").await;
    depot.load(Import::Aliases, "alias,sku\n+1,007").await;
    depot.hear([changed("=X", "7 a,b"), changed("007", "7"), changed(" Y\n", "7"), changed("007", "")]).await;
    depot.work([add_bin("=X", "-2"), block("01", Blocked::Both)]).await;
    let before = depot.everything().await;
    for format in [Format::Csv, Format::Xlsx] {
        for (kind, import, rows) in [
            (FileKind::Bins, MANUAL_BINS, 4),
            (FileKind::Assignments, ASSIGNMENTS, 5),
            (FileKind::Classes, Import::Classes, 2),
            (FileKind::Aliases, Import::Aliases, 1),
            (FileKind::Products, products(0, true), 3),
        ] {
            assert_eq!(
                counts(&depot.load(import, depot.saved(kind, format).await).await),
                [0, 0, rows, 0],
                "{kind}"
            );
        }
    }
    assert_eq!(depot.everything().await, before);
}
