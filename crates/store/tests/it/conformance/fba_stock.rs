//! Stock at Amazon: when it is due, and what saving it may change.

use std::time::Duration;

use serde_json::{Value, json};
use trueshelf_core::listing::{FbaStock, InventoryRow, ReasonCode};
use trueshelf_store::*;

use crate::support::*;

fn fba(status: &[&str]) -> Value {
    json!({
        "summaries": [{"status": status}],
        "offers": [{"offerType": "B2C", "price": {"currencyCode": "USD", "amount": "12.50"}}],
        "fulfillmentAvailability": [{"fulfillmentChannelCode": "AMAZON_NA"}],
    })
}

fn sold_out(second: i64) -> StockOutcome {
    let stock = FbaStock { fulfillable: 0, inbound: 40, reserved: 0, unfulfillable: 0, read_at: at(second) };
    StockOutcome::Answered(vec![InventoryRow { fn_sku: None, stock }])
}

async fn due(shelf: &Shelf, fence: Fence) -> Vec<StockTicket> {
    shelf.stock_due(key("A").storefront(), fence, 50).await.unwrap()
}

async fn answer(shelf: &Shelf, fence: Fence, outcome: StockOutcome) {
    let ticket = due(shelf, fence).await.remove(0);
    shelf.finish_stock_reads(fence, vec![(ticket, outcome)]).await.unwrap();
}

#[tokio::test]
async fn stock_is_due_for_unbuyable_fba_listings_and_only_new_figures_are_a_change() {
    let (shelf, fence) = Shelf::owned().await;
    for (name, item) in [("A", fba(&[])), ("SELLING", fba(&["BUYABLE"])), ("OWN", broken(&["1"]))] {
        shelf.learn(name, fence, item).await;
    }
    let before = shelf.get("A").await;
    answer(&shelf, fence, sold_out(0)).await;
    let after = shelf.get("A").await;
    assert_eq!((after.facts.reason_code, after.freshness), (Some(ReasonCode::OutOfStock), before.freshness));
    assert_eq!(due(&shelf, fence).await, []);
    assert_eq!(shelf.listing_changes().await[3]["data"]["fields"], json!(["reason", "fba_stock"]));

    shelf.set_clock(60);
    shelf.learn("A", fence, fba(&[])).await;
    answer(&shelf, fence, sold_out(60)).await;
    assert_eq!(
        (shelf.get("A").await.facts.fba_stock.unwrap().read_at, shelf.listing_changes().await.len()),
        (at(60), 4)
    );
}

#[tokio::test]
async fn a_failure_keeps_the_stock_and_a_missing_row_makes_it_unknown() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, fba(&[])).await;
    answer(&shelf, fence, sold_out(0)).await;
    shelf.learn("A", fence, fba(&[])).await;
    answer(&shelf, fence, StockOutcome::RetryIn(Duration::from_secs(60))).await;
    assert!(due(&shelf, fence).await.is_empty() && shelf.get("A").await.facts.fba_stock.is_some());

    shelf.set_clock(60);
    answer(&shelf, fence, StockOutcome::Answered(Vec::new())).await;
    let listing = shelf.get("A").await;
    assert_eq!(
        (listing.facts.fba_stock, listing.facts.reason_code, listing.error),
        (None, Some(ReasonCode::Unexplained), None)
    );
}

#[tokio::test]
async fn stock_that_a_read_of_its_listing_overtook_stays_due_or_is_dropped() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, fba(&[])).await;
    for (second, status, is_wanted) in [(1, &[][..], true), (2, &["BUYABLE"], false)] {
        let ticket = due(&shelf, fence).await.remove(0);
        shelf.set_clock(second);
        shelf.learn("A", fence, fba(status)).await;
        shelf.finish_stock_reads(fence, vec![(ticket, sold_out(0))]).await.unwrap();
        assert_eq!(shelf.get("A").await.facts.fba_stock.is_some(), is_wanted);
        assert_eq!(due(&shelf, fence).await.len(), usize::from(is_wanted));
    }
}
