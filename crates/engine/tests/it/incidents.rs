//! Amazon's own incidents, and listings that never rest.

use std::time::Duration;

use trueshelf_core::Obstacle;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_sim::{Effect, Fault};

use crate::rig::*;

/// The last of the rig's `confirm_after`.
const INTERVAL: f64 = 30.0;

#[tokio::test(start_paused = true)]
async fn after_an_incident_every_listing_is_right_within_one_follow_up_interval() {
    for (effect, alert) in [(Effect::NotFound, "not_found_wave"), (Effect::EmptyStatus, "unbuyable_wave")] {
        let rig = Rig::new().await;
        rig.create(SELLER, &skus(40));
        rig.change_silently(MUG, unbuyable());
        rig.sweep().await;
        let service = rig.serve().await;
        rig.amazon.fault(Fault::new(effect));
        rig.sweep().await;
        pass(5.0).await;
        assert_eq!(
            (rig.alerts().await, rig.status().await.freshness.unconfirmed),
            (vec![alert.to_owned()], 41)
        );

        // Most of the two hours are skipped, with no service to spend them polling.
        service.stop().await;
        pass(7200.0).await;
        let _service = rig.serve().await;
        pass(2.0 * INTERVAL).await;
        assert_eq!(
            (rig.alerts().await, rig.status().await.freshness.unconfirmed),
            (vec![alert.to_owned()], 41)
        );

        rig.amazon.clear_faults();
        until(INTERVAL + 1.0, async || rig.status().await.freshness.clean == 41).await;
        rig.assert_equal_to_amazon().await;
        assert_eq!(rig.status().await.states[&State::Buyable], 40);
        until(3.0, async || rig.alerts().await.is_empty()).await;
        assert_eq!(rig.changes("alert.*").await.len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn an_incident_is_a_wave_though_few_of_many_listings_were_read_in_it() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(200));
    rig.sweep().await;
    pass(3.0 * 3600.0).await;
    let _service = rig.serve().await;
    rig.amazon.fault(Fault::new(Effect::EmptyStatus));
    for sku in skus(10) {
        assert_eq!(rig.refresh(&sku).await.listing.listing.freshness, Freshness::Unconfirmed);
    }
    until(5.0, async || rig.alerts().await == ["unbuyable_wave"]).await;
}

#[tokio::test(start_paused = true)]
async fn guarantee_05_a_listing_whose_events_never_pause_for_a_read_is_still_updated() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.change(MUG, mug()).await;
    rig.until_verified(1.0).await;
    rig.amazon.set_latency(Duration::from_millis(300));
    rig.change_silently(MUG, unbuyable());
    for _ in 0..30 {
        rig.announce(MUG).await;
        pass(0.1).await;
    }
    let listing = rig.listing(MUG).await;
    assert_eq!((listing.state, listing.freshness), (State::NotBuyable, Freshness::Dirty));
    rig.until_verified(6.0).await;
}

#[tokio::test(start_paused = true)]
async fn a_refresh_and_the_status_say_that_amazon_throttles_or_refuses() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.change(MUG, mug()).await;
    rig.until_verified(1.0).await;
    let obstacle = async || rig.status().await.obstacles().next().map(|(_, obstacle)| obstacle);

    rig.amazon.fault(Fault::new(Effect::Throttle));
    rig.announce(MUG).await;
    until(5.0, async || obstacle().await == Some(Obstacle::Throttled)).await;
    assert_eq!(rig.refresh(MUG).await.obstacle, Some(Obstacle::Throttled));

    rig.amazon.clear_faults();
    rig.amazon.revoke(SELLER);
    until(10.0, async || matches!(obstacle().await, Some(Obstacle::Refused(_)))).await;
    assert!(matches!(rig.refresh(MUG).await.obstacle, Some(Obstacle::Refused(_))));

    rig.amazon.restore(SELLER);
    until(40.0, async || rig.status().await.sellers[0].obstacle().is_none()).await;
}
