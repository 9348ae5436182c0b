//! A database that a release has lived in opens whole.

use serde_json::{Value, json};
use trueshelf_core::listing::{Cause, Freshness, ListingAsOf, State};
use trueshelf_core::warehouse::HistoryOf;
use trueshelf_store::*;

use crate::fixture::*;
use crate::lived_in::{product, unsound};
use crate::support::*;

/// The rows of each table, as the release stored them. `tallies` differs between the engines.
const ROWS: [(&str, i64); 30] = [
    ("accounts", 2),
    ("alerts", 2),
    ("assignments", 6),
    ("barcodes", 2),
    ("bins", 7),
    ("catalog_inbox", 7),
    ("changes", 68),
    ("destinations", 2),
    ("feed", 1),
    ("held", 6),
    ("history", 19),
    ("inbox", 18),
    ("leases", 3),
    ("listing_issues", 2),
    ("listings", 36),
    ("node_sellers", 2),
    ("nodes", 1),
    ("occupants", 5),
    ("products", 4),
    ("register", 1),
    ("samples", 6),
    ("schema_version", 1),
    ("seller_hours", 2),
    ("sellers", 2),
    ("sku_aliases", 1),
    ("sku_classes", 4),
    ("snapshots", 34),
    ("sweeps", 12),
    ("unannounced", 1),
    ("warehouses", 2),
];

/// Seller, store and SKU of each `not_found` listing that Amazon never showed or named.
const PHANTOMS: [(&str, &str, &str); 7] = [
    (SELLER, "CA", "ONLY-IN-US"),
    (SELLER, "MX", "ONLY-IN-US"),
    (SELLER, "US", "PHANTOM-MISTYPED"),
    (SELLER, "US", "PHANTOM-IMPORTED"),
    (SELLER, "CA", "PHANTOM-WRONG-CHOICE"),
    (SECOND_SELLER, "US", "PHANTOM-QUANTITY"),
    (SECOND_SELLER, "US", "PHANTOM-REPORT-?"),
];

/// The feed's entries for what the upgrade found in stored documents.
const RESTATED: [(&str, &str); 6] = [
    ("BUSINESS-ONLY", "listing.content_changed"),
    ("OFFER-CLOSED", "listing.content_changed"),
    ("OFFER-NOT-STARTED", "listing.content_changed"),
    ("SOLD-OUT-BY-LOCATION", "listing.content_changed"),
    ("STOCK-BY-LOCATION", "listing.quantity_changed"),
    ("STOCK-BY-LOCATION", "listing.content_changed"),
];

/// These fields of each item.
fn pick(items: &[impl serde::Serialize], fields: &[&str]) -> Value {
    let of_item = |item: Value| fields.iter().map(|field| item[field].clone()).collect::<Value>();
    items.iter().map(|item| of_item(json!(item))).collect()
}

#[tokio::test]
async fn the_dump_loads_as_the_release_stored_it() {
    let loaded = SCHEMA_5.load().await;
    for (table, rows) in ROWS {
        assert_eq!(loaded.driver.count(table).await, rows, "{table}");
    }
    assert_eq!(loaded.driver.count("schema_version WHERE version = 5").await, 1);
}

#[tokio::test]
async fn opening_the_database_does_not_migrate_it_under_a_live_node_of_the_release() {
    let loaded = SCHEMA_5.load().await;
    let while_it_ran = loaded.saved_at - std::time::Duration::from_mins(1);
    assert!(matches!(open(&loaded.database, move || while_it_ran).await, Err(Error::InUseByOlder(_))));
    assert_eq!(loaded.driver.count("schema_version WHERE version = 5").await, 1);
}

#[tokio::test]
async fn an_upgrade_keeps_every_row_but_the_phantoms_and_verifies() {
    let shelf = SCHEMA_5.open().await;
    assert_eq!(unsound(&shelf).await, [""; 0]);
    for (table, rows) in ROWS {
        let rows = match table {
            "listings" | "snapshots" => rows - PHANTOMS.len() as i64,
            "changes" => rows + RESTATED.len() as i64,
            _ => rows,
        };
        assert_eq!(shelf.driver.count(table).await, rows, "{table}");
    }
    let states = json!({"unknown": 2, "buyable": 18, "not_buyable": 6, "incomplete": 1, "not_found": 2});
    assert_eq!(json!(shelf.overview().await.unwrap().states), states);
}

#[tokio::test]
async fn an_upgrade_has_no_write_checks_and_a_sweeps_reads_stay_a_sweeps() {
    let loaded = SCHEMA_5.load().await;
    let swept = loaded.driver.count("listings WHERE due_at IS NOT NULL AND cause = 3").await;
    let shelf = SCHEMA_5.open().await;
    assert_eq!(shelf.driver.count("writes").await, 0);
    for (cause, listings) in [(Cause::Write, 0), (Cause::Sweep, swept)] {
        let due = format!("listings WHERE due_at IS NOT NULL AND cause = {}", cause as u8);
        assert_eq!(shelf.driver.count(&due).await, listings);
    }
}

#[tokio::test]
async fn listings_keep_their_state_and_freshness() {
    let shelf = SCHEMA_5.open().await;
    for (sku, state, freshness) in [
        ("IN-EVERY-STORE", State::Buyable, Freshness::Clean),
        ("ODD 'SKU', 50%/é", State::Buyable, Freshness::Clean),
        ("REASON-CHANGED", State::NotBuyable, Freshness::Clean),
        ("INCOMPLETE", State::Incomplete, Freshness::Clean),
        ("SHOWN-THEN-DELETED", State::NotFound, Freshness::Clean),
        ("NAMED-NEVER-FOUND", State::NotFound, Freshness::Clean),
        ("UNCONFIRMED", State::Buyable, Freshness::Unconfirmed),
        ("DIRTY-BY-EVENT", State::Buyable, Freshness::Dirty),
        ("DIRTY-BY-REFRESH", State::Buyable, Freshness::Dirty),
        ("DIRTY-NEVER-READ", State::Unknown, Freshness::Dirty),
        ("FAILING", State::Buyable, Freshness::Failing),
        ("FAILING-NEVER-READ", State::Unknown, Freshness::Failing),
    ] {
        let listing = shelf.in_us(sku).await;
        assert_eq!((listing.state, listing.freshness), (state, freshness), "{sku}");
    }
    for (seller_id, store, sku) in PHANTOMS {
        assert_eq!(shelf.find(seller_id, store, sku).await, None, "{sku} in {store}");
    }
}

#[tokio::test]
async fn listings_keep_their_facts_and_documents() {
    let shelf = SCHEMA_5.open().await;
    for (sku, field, expected) in [
        ("IN-EVERY-STORE", "/price", json!({"amount": "14.25", "currency": "USD"})),
        ("IN-EVERY-STORE", "/quantity", json!(7)),
        ("REASON-CHANGED", "/reason_code", json!("suppressed")),
        ("REASON-CHANGED", "/issues/0/code", json!("90220")),
        ("HIDDEN-FROM-SEARCH", "/discoverable", json!(false)),
        ("NO-PRICE", "/reason_code", json!("no_price")),
        ("FBA-UNBUYABLE", "/channel", json!("AMAZON_NA")),
        ("SHOWN-THEN-DELETED", "/document/sku", json!("SHOWN-THEN-DELETED")),
        ("STOCK-BY-LOCATION", "/document/fulfillmentAvailability/1/quantity", json!(10)),
        ("BUSINESS-ONLY", "/document/offers/0/offerType", json!("B2B")),
        // The release didn't understand these, and no read has been made since.
        ("OFFER-CLOSED", "/reason", json!("The offer ended on 2025-06-30")),
        ("OFFER-NOT-STARTED", "/reason_code", json!("offer_not_started")),
        ("SOLD-OUT-BY-LOCATION", "/reason_code", json!("out_of_stock")),
        ("STOCK-BY-LOCATION", "/quantity", json!(14)),
        ("STOCK-BY-LOCATION", "/channel", json!("DEFAULT")),
        ("BUSINESS-ONLY", "/business_only", json!(true)),
        ("IN-EVERY-STORE", "/business_only", json!(false)),
    ] {
        let listing = json!(shelf.listing(listing_key(SELLER, "US", sku)).await.unwrap());
        assert_eq!(listing.pointer(field), Some(&expected), "{field} of {sku}");
    }
}

#[tokio::test]
async fn the_feed_tells_of_the_facts_that_the_upgrade_corrected() {
    let feed = SCHEMA_5.open().await.feed().await;
    let added = feed[68..].iter().map(|change| json!([change["data"]["sku"], change["type"]]));
    assert_eq!(Value::from_iter(added), json!(RESTATED));
}

#[tokio::test]
async fn each_since_is_found_in_the_feed_and_stock_at_amazon_is_due() {
    let shelf = SCHEMA_5.open().await;
    let changed = shelf.in_us("REASON-CHANGED").await.since;
    assert!(changed.unbuyable == changed.state && changed.unbuyable < changed.reason, "{changed:?}");
    let hidden = shelf.in_us("HIDDEN-FROM-SEARCH").await.since;
    assert!(hidden.state < hidden.hidden && hidden.reason.is_none(), "{hidden:?}");
    assert_eq!(
        shelf.driver.count("snapshots WHERE reason_code IS NOT NULL AND reason_since IS NULL").await,
        0
    );

    assert_eq!(shelf.driver.count("listings WHERE stock_due_at IS NOT NULL").await, 1);
    assert!(shelf.is_stock_due(listing_key(SELLER, "US", "FBA-UNBUYABLE")).await.unwrap());
}

#[tokio::test]
async fn a_phantom_with_news_is_still_read() {
    let loaded = SCHEMA_5.load().await;
    let news = "UPDATE listings SET generation = generation + 1, due_at = 1, cause = 1 WHERE sku = 'PHANTOM-MISTYPED'";
    loaded.driver.execute(news).await;
    let shelf = loaded.open().await;
    let listing = shelf.in_us("PHANTOM-MISTYPED").await;
    assert_eq!((listing.state, listing.freshness), (State::Unknown, Freshness::Dirty));
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn a_listings_history_starts_at_its_last_change_before_the_upgrade() {
    let shelf = SCHEMA_5.open().await;
    let key = listing_key(SELLER, "US", "ONLY-IN-US");
    let changed_at = shelf.timeline(key.clone(), first(1)).await.unwrap().changes[0].at;
    let today = shelf.listing(key.clone()).await.unwrap().unwrap();
    let ListingAsOf::Known(then) = shelf.listing_as_of(key.clone(), changed_at).await.unwrap() else {
        panic!()
    };
    assert_eq!((then.listing.version, then.document), (today.listing.version, today.document));
    let earlier = changed_at - std::time::Duration::from_millis(1);
    assert_eq!(shelf.listing_as_of(key, earlier).await.unwrap(), ListingAsOf::KnownOnlySince(changed_at));
}

#[tokio::test]
async fn an_assignments_changes_from_before_the_upgrade_are_found_by_sku() {
    let shelf = SCHEMA_5.open().await;
    let old = shelf.feed().await.into_iter().find(|change| change["type"] == "assignment.changed").unwrap();
    let filter =
        ChangeFilter { sku: old["data"]["sku"].as_str().unwrap().parse().ok(), ..ChangeFilter::default() };
    let found = shelf.changes(filter, first(MAX_PAGE)).await.unwrap().items;
    assert!(found.iter().any(|change| json!(change) == old));
}

#[tokio::test]
async fn the_feed_and_its_readers_keep_their_places() {
    let shelf = SCHEMA_5.open().await;
    let timeline = shelf.timeline(listing_key(SELLER, "US", "ONLY-IN-US"), first(10)).await.unwrap();
    assert_eq!(
        pick(&timeline.changes, &["type"]),
        json!([["listing.quantity_changed"], ["listing.discovered"]])
    );
    assert_eq!(timeline.steps.len(), 4);

    let feed = shelf.feed().await;
    let destinations = shelf.destinations().await.unwrap();
    assert_eq!(
        pick(&destinations, &["name", "delivered", "refused"]),
        json!([["erp", 68, null], ["refusing", 0, feed[25]["cursor"]]])
    );
    assert_eq!(json!(destinations[0].cursor), feed[67]["cursor"]);
    assert!(destinations[1].failing.is_some());
}

#[tokio::test]
async fn held_messages_alerts_and_sweeps_are_kept() {
    let shelf = SCHEMA_5.open().await;
    let overview = shelf.overview().await.unwrap();
    assert_eq!(
        json!(overview.held),
        json!({"malformed": 1, "conflict": 1, "out_of_scope": 1, "possibly_stale": 1})
    );
    let conflict = shelf.held().await.into_iter().find(|held| held.count == 2).unwrap();
    assert!(conflict.body.unwrap().contains(r#""Sku":"CONFLICT""#));
    assert_eq!(pick(&overview.alerts, &["kind"]), json!([["messages_held"], ["destination_failing"]]));

    let status = &overview.sellers[&seller(SELLER)];
    assert_eq!((status.events, status.notifications.missed_changes, status.sweeps.len()), (16, 1, 9));
    assert!(status.sweeps.iter().all(|it| it.sweep.succeeded_at.is_some()));
}

#[tokio::test]
async fn the_register_is_kept() {
    let shelf = SCHEMA_5.open().await;
    let assignments = shelf.assignments(AssignmentFilter::default(), first(MAX_PAGE)).await.unwrap();
    assert_eq!(
        pick(&assignments.page.items, &["warehouse", "sku", "state", "bin", "extra_bins"]),
        json!([
            ["RENO", "ICE-PACK", "released", null, []],
            ["RENO", "KETTLE", "draining", "A-10", []],
            ["RENO", "MUG", "assigned", "A-1", ["TOP-1"]],
            ["RENO", "TEAPOT", "assigned", "A-2", []],
            ["TORONTO", "MUG", "assigned", "T-1", []],
            ["TORONTO", "TEAPOT", "waiting", null, []],
        ])
    );
    let blocked = BinFilter { blocked: Some(true), ..BinFilter::default() };
    let bins = shelf.bins(blocked, first(MAX_PAGE)).await.unwrap().items;
    assert_eq!(pick(&bins, &["bin", "block_reason"]), json!([["TOP-2", "Broken shelf"]]));

    let history = shelf
        .history(HistoryOf::Sku("ICE-PACK".parse().unwrap(), None), false, first(MAX_PAGE))
        .await
        .unwrap()
        .items;
    let release = history.iter().find(|entry| entry.after["state"] == "released").unwrap();
    assert_eq!((release.actor.as_str(), &release.before["bin"]), ("operator", &json!("F-1")));
}

#[tokio::test]
async fn work_goes_on_from_where_the_release_left_it() {
    let shelf = SCHEMA_5.open().await;
    let standing = shelf.heartbeat(service(0, &[SELLER])).await.unwrap();
    let fence = standing.leases[&seller(SELLER)].fence;
    let name = format!("{SELLER}/ATVPDKIKX0DER/DIRTY-NEVER-READ");
    assert_eq!(shelf.read(&name, fence, found(&name, broken(&[]))).await, Saved::Applied);
    // The notification that the release stored says that it can be bought.
    assert_eq!(shelf.get(&name).await.freshness, Freshness::Unconfirmed);

    // Each of these takes the next number of a counter that the release has used.
    let last_held = shelf.held_mark().await.unwrap().last_id;
    shelf.send([junk("{")]).await;
    assert!(shelf.held_mark().await.unwrap().last_id > last_held);
    let messages = vec![product("NEW", true)];
    let arrival = CatalogArrival { origin: "test".into(), actor: "test".into(), messages };
    shelf.ingest_catalog(arrival).await.unwrap();
    assert_eq!(shelf.overview().await.unwrap().register.events, 8);
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn bins_get_the_history_of_their_skus_and_nothing_is_left_to_put_away() {
    let shelf = SCHEMA_5.open().await;
    let assignments =
        shelf.assignments(AssignmentFilter::default(), first(MAX_PAGE)).await.unwrap().page.items;
    assert_eq!(assignments.iter().flat_map(|it| it.bins()).count(), 5);
    for it in assignments {
        assert!(!it.to_put_away);
        for bin in it.bins() {
            let history =
                shelf.history(HistoryOf::Bin(it.warehouse.clone(), bin.clone()), true, first(99)).await;
            assert!(history.unwrap().items.iter().any(|entry| entry.sku.as_ref() == Some(&it.sku)), "{bin}");
        }
    }
}
