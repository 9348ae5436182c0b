//! Reading stock at Amazon, beside the listings and never in their way.

use std::time::Duration;

use trueshelf_core::listing::{Freshness, ReasonCode};
use trueshelf_sim::{Effect, Fault, FbaStock, Listing, Operation};

use crate::rig::*;

const INVENTORY: Operation = Operation::GetInventorySummaries;

fn sold_out() -> Listing {
    let stock = FbaStock { inbound: 40, reserved: 2, ..FbaStock::default() };
    Listing { fba: true, fba_stock: Some(stock), ..unbuyable() }
}

#[tokio::test(start_paused = true)]
async fn a_sweep_ends_with_the_stock_of_unbuyable_fba_listings_read_fifty_to_a_call() {
    let rig = Rig::new().await;
    skus(100).iter().for_each(|sku| rig.change_silently(sku, sold_out()));
    rig.change_silently("A,B", sold_out());
    rig.change_silently("NO-ROW", Listing { fba_stock: None, ..sold_out() });
    rig.change_silently("SELLING", Listing { buyable: true, ..sold_out() });
    assert!(rig.sweep().await.is_complete());

    let counts = rig.engine.store().unbuyable_counts(None).await.unwrap();
    assert_eq!(counts, [(ReasonCode::OutOfStock, 101), (ReasonCode::Unexplained, 1)].into());
    let reason = rig.listing("A,B").await.facts.reason;
    assert_eq!(reason.as_deref(), Some("Out of stock at Amazon, with 40 inbound, 2 reserved"));
    assert_eq!(rig.listing("SELLING").await.facts.fba_stock, None);
    assert!(rig.amazon.calls_to(INVENTORY) <= 6 && rig.amazon.calls().throttled == 0);
}

#[tokio::test(start_paused = true)]
async fn a_refresh_waits_for_the_stock_that_gives_its_reason() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.change_silently(MUG, sold_out());
    assert_eq!(rig.refresh(MUG).await.listing.listing.facts.reason_code, Some(ReasonCode::OutOfStock));
}

#[tokio::test(start_paused = true)]
async fn stock_that_is_refused_slow_or_failing_holds_up_and_fails_no_listing() {
    let denied = error_reply(403, "Unauthorized", "Access to requested resource is denied.", "");
    let slow = Fault::new(Effect::Delay(Duration::from_secs(8)));
    for (fault, is_retried) in
        [(denied, false), (reply(500, ""), true), (reply(200, "{}"), true), (slow, true)]
    {
        let rig = Rig::new().await;
        let _service = rig.serve().await;
        rig.amazon.fault(fault.on(INVENTORY));
        for sku in skus(5) {
            rig.change(&sku, sold_out()).await;
            assert!(rig.until_verified(1.0).await < 0.1);
            pass(1.0).await;
        }
        let first = async || rig.listing(&skus(1)[0]).await;
        assert_eq!((first().await.freshness, first().await.facts.fba_stock), (Freshness::Clean, None));
        assert_eq!(rig.status().await.sellers[0].obstacle(), None);

        rig.amazon.clear_faults();
        pass(if is_retried { 70.0 } else { 5.0 }).await;
        assert_eq!(first().await.facts.fba_stock.is_some(), is_retried);
    }
}
