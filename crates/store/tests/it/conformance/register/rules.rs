//! What each situation does to the register, numbered as in the table of rules.

use super::*;

fn new(sku: &str, ids: &str) -> Value {
    changed(sku, ids).with("type", "PRODUCT_NEW")
}

#[tokio::test]
async fn rule_01_a_new_product_is_placed_in_each_warehouse_and_adopts_its_imported_bin() {
    let depot = Depot::from("warehouse,bin\nW1,A1\nW1,A2\nW2,B1").await;
    depot.load(ASSIGNMENTS, "warehouse,sku,bin\nW1,X,A2").await;
    assert_eq!(depot.hear([new("X", "W1 W2")]).await, [Fate::Applied]);
    assert_eq!(depot.view().await, "X assigned A2, W2/X assigned B1");
}

#[tokio::test]
async fn rule_02_a_second_announcement_changes_nothing_and_is_held_if_it_differs() {
    let depot = Depot::with("A1", "X").await;
    assert_eq!(depot.hear([new("X", "W1"), new("X", "W2")]).await, [Fate::Repeated, Fate::AlreadyExists]);
    assert_eq!(
        (depot.view().await, depot.reasons().await),
        ("X assigned A1".into(), vec![HeldReason::Conflict])
    );
}

#[tokio::test]
async fn rule_03_a_change_creates_an_unknown_product_and_an_identical_one_changes_nothing() {
    let depot = Depot::with("A1", "X").await;
    let before = depot.everything().await;
    assert_eq!(depot.hear([wanted("X")]).await, [Fate::Applied]);
    assert_eq!((depot.view().await, depot.everything().await), ("X assigned A1".into(), before));
}

#[tokio::test]
async fn rule_04_a_wanted_sku_gets_its_previous_bin_or_else_the_emptiest_first_on_the_walk() {
    let depot = Depot::from("warehouse,bin,max_skus,sequence\nW1,A1,2,\nW1,B1,2,5").await;
    depot.hear([wanted("X"), wanted("Y"), inactive("X"), inactive("Y")]).await;
    depot.work([release("X"), release("Y")]).await;
    depot.hear(["Y", "Z", "Q"].map(wanted)).await;
    assert_eq!(depot.view().await, "Q assigned B1, X released, Y assigned A1, Z assigned B1");
}

#[tokio::test]
async fn rule_05_an_event_never_moves_a_sku_to_a_better_bin() {
    let depot = Depot::with("B1", "X").await;
    depot.load(BINS, "warehouse,bin,blocked\nW1,A1,no\nW1,B1,yes").await;
    depot.hear([wanted("X").with("barcode", "NEW")]).await;
    assert_eq!(depot.view().await, "X assigned B1");
}

#[tokio::test]
async fn rule_06_a_draining_sku_that_is_wanted_again_keeps_its_bin() {
    let depot = Depot::with("A1", "X Y").await;
    depot.hear([inactive("X"), wanted("X")]).await;
    assert_eq!(depot.view().await, "X assigned A1, Y waiting no_free_bin");
}

#[tokio::test]
async fn rule_07_an_assigned_sku_drains_once_no_country_wants_it() {
    let depot = Depot::with("A1 A2 A3", "X Y Z").await;
    depot.hear([wanted("Z").with("country", "CO"), inactive("X"), changed("Y", ""), inactive("Z")]).await;
    assert_eq!(depot.view().await, "X draining A1, Y draining A2, Z assigned A3");
}

#[tokio::test]
async fn rule_08_a_waiting_sku_that_is_no_longer_wanted_is_released() {
    let depot = Depot::with("A1", "X Y").await;
    depot.hear([inactive("Y"), inactive("NEVER")]).await;
    assert_eq!(depot.view().await, "X assigned A1, Y released");
}

#[tokio::test]
async fn rule_09_a_full_warehouse_is_no_error_and_holds_up_no_other() {
    let depot = Depot::from("warehouse,bin\nW1,A1\nW2,B1").await;
    assert_eq!(depot.hear([wanted("X"), changed("Y", "W1 W2")]).await, [Fate::Applied; 2]);
    assert_eq!(depot.view().await, "X assigned A1, Y waiting no_free_bin, W2/Y assigned B1");
}

#[tokio::test]
async fn rule_10_no_warehouse_is_invented_or_used_by_default() {
    let depot = Depot::from("warehouse,bin,country\nW1,A1,ES").await;
    depot.hear([changed("X", "W1 W9")]).await;
    assert_eq!(depot.view().await, "X waiting country_not_served, W9/X waiting unknown_warehouse");
    assert_eq!(depot.warehouses(first(9)).await.unwrap().items.len(), 1);
}

#[tokio::test]
async fn rule_11_published_is_recorded_and_has_no_effect_on_bins() {
    let depot = Depot::with("A1", "X").await;
    let before = depot.all().await;
    depot.hear([wanted("X").with("published", false)]).await;
    let stored = depot.products(ProductFilter::default(), first(9)).await.unwrap().items;
    assert_eq!((stored[0].snapshot.published, depot.all().await), (false, before));
}

#[tokio::test]
async fn rule_12_a_new_barcode_keeps_the_bin_and_the_old_code() {
    let depot = Depot::with("A1 A2", "").await;
    depot.hear(["OLD", "NEW"].map(|code| wanted("X").with("barcode", code))).await;
    assert_eq!([depot.view().await, depot.scan("OLD").await], ["X assigned A1", "X by former_barcode"]);
}

#[tokio::test]
async fn rule_13_an_empty_invalid_or_shared_barcode_is_reported_and_stops_nothing() {
    let depot = Depot::with("A1 A2 A3 A4", "W").await;
    let barcodes = [("X", ""), ("Y", "7501234567890"), ("Z", "W")];
    depot.hear(barcodes.map(|(sku, code)| wanted(sku).with("barcode", code))).await;
    assert_eq!(depot.view().await, "W assigned A1, X assigned A2, Y assigned A3, Z assigned A4");
    assert_eq!(
        depot.oddities().await,
        [FindingKind::SharedBarcode, FindingKind::BadBarcode, FindingKind::BadBarcode]
    );
}

#[tokio::test]
async fn rule_14_another_type_is_held_with_its_body() {
    let (depot, event) = (Depot::with("A1", "X").await, inactive("X").with("type", "PRODUCT_DELETED"));
    assert_eq!(depot.hear([&event]).await[0].error(), Some("UnprocessableEventTypeError"));
    let held = depot.held().await.remove(0);
    assert_eq!((held.reason, held.body), (HeldReason::UnsupportedType, Some(event.to_string())));
    assert_eq!(depot.view().await, "X assigned A1");
}

#[tokio::test]
async fn rule_15_a_missing_status_drains_nothing_and_spares_its_neighbours() {
    let depot = Depot::with("A1 A2", "X").await;
    let without = |field| wanted("X").with(field, Value::Null).to_string();
    let fates = depot
        .hear([without("active"), without("activeWarehouses"), "{\0".into(), wanted("Y").to_string()])
        .await;
    assert_eq!(fates, [Fate::Malformed, Fate::Malformed, Fate::Malformed, Fate::Applied]);
    assert_eq!(depot.view().await, "X assigned A1, Y assigned A2");
    assert_eq!(depot.reasons().await, [HeldReason::Malformed; 3]);
}

#[tokio::test]
async fn rule_16_the_list_is_a_set_and_extra_fields_are_ignored() {
    let depot = Depot::from("warehouse,bin\nW1,A1\nW1,A2\nW2,B1").await;
    let fates = depot.hear([new("X", "W1 W2 W1"), new("X", "W2 W1").with("trace", 7)]).await;
    assert_eq!(fates, [Fate::Applied, Fate::Repeated]);
    assert_eq!(depot.view().await, "X assigned A1, W2/X assigned B1");
}

#[tokio::test]
async fn rule_17_a_storage_failure_rolls_all_back_and_the_retry_is_no_redelivery() {
    let (database, scratch) = empty_database();
    let depot = Depot(Shelf::on(database.clone(), Box::new(())).await);
    depot.load(BINS, "warehouse,bin\nW1,A1").await;
    let (before, events) = (depot.everything().await, || [wanted("X").with("id", "1"), json!({})]);
    for table in ["occupants", "history", "held", "changes"] {
        execute(&database, &*scratch, &format!("ALTER TABLE {table} RENAME TO away"));
        assert!(
            matches!(depot.ingest_catalog(batch(events(), None)).await, Err(Error::Database(_))),
            "{table}"
        );
        execute(&database, &*scratch, &format!("ALTER TABLE away RENAME TO {table}"));
        assert_eq!(depot.everything().await, before, "{table}");
    }
    assert_eq!(depot.hear(events()).await, [Fate::Applied, Fate::Malformed]);
}
