//! Guarantee 9, the three sweeps, their place in the quota, and what they show of the notifications.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use trueshelf_core::Storefront;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_core::seller::NotificationStats;
use trueshelf_core::sweep::{Schedule, SweepKind};
use trueshelf_engine::SweepRequest;
use trueshelf_sim::{CA, Effect, Fault, Issue, Listing, Operation, US};
use trueshelf_store::{Error, Retention};

use crate::rig::*;

fn with_issue() -> Listing {
    Listing { issues: vec![Issue::default()], ..mug() }
}

/// An edit, an issue that moves no date, a new listing and a deletion.
fn change_much_silently(rig: &Rig) {
    rig.change_silently("SKU-0001", Listing::new("Blue mug"));
    rig.change_silently("SKU-0002", with_issue());
    rig.change_silently("TEAPOT", mug());
    rig.amazon.delete(SELLER, US, "SKU-0003");
}

async fn assert_converged(rig: &Rig) {
    rig.assert_equal_to_amazon().await;
    assert_eq!(rig.listing("SKU-0003").await.state, State::NotFound);
}

async fn import(rig: &Rig, seller: &str, marketplace: &str, count: usize) {
    let storefront =
        Storefront { seller_id: seller.parse().unwrap(), marketplace_id: marketplace.parse().unwrap() };
    let skus = skus(count).iter().map(|sku| sku.parse().unwrap()).collect();
    assert_eq!(rig.engine.import_skus(storefront, skus).await.unwrap(), count as u64);
}

async fn stream(rig: &Rig) -> NotificationStats {
    rig.status().await.sellers.remove(0).status.notifications
}

#[tokio::test(start_paused = true)]
async fn guarantee_09_one_sweep_finds_2500_listings_with_no_event_and_the_next_finds_what_changed() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(2500));
    let reads = || rig.amazon.calls().gets + rig.amazon.calls().searches;
    let swept = rig.sweep().await;
    assert!(swept.is_complete() && swept.storefronts[0].listed == 2500, "{swept:?}");
    assert_eq!(rig.status().await.freshness.clean, 2500);
    let first = reads();
    assert!(first <= 150, "{:?}", rig.amazon.calls());

    change_much_silently(&rig);
    assert!(rig.sweep().await.is_complete());
    assert!(reads() - first <= 150 && rig.amazon.calls().throttled == 0, "{:?}", rig.amazon.calls());
    assert_eq!(rig.listing("SKU-0003").await.state, State::NotFound);
    let sample =
        skus(2500).into_iter().step_by(49).chain(["SKU-0001", "SKU-0002", "TEAPOT"].map(str::to_owned));
    for sku in sample {
        assert_eq!(rig.stored(&sku).await.document, rig.amazon.item(SELLER, US, &sku));
    }
}

#[tokio::test(start_paused = true)]
async fn guarantee_09_the_schedule_alone_converges() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(50));
    rig.schedule(Schedule { discover_every: secs(10.0), max_age: secs(10.0), ..Schedule::default() });
    let _service = rig.serve().await;
    pass(2.0).await;
    rig.assert_equal_to_amazon().await;

    change_much_silently(&rig);
    pass(10.0).await;
    assert_converged(&rig).await;
    assert_eq!(rig.amazon.calls_to(Operation::CreateReport), 0);
}

#[tokio::test(start_paused = true)]
async fn a_deleted_listing_that_is_listed_again_comes_back() {
    let rig = Rig::new().await;
    rig.schedule(Schedule { discover_every: secs(2.0), ..Schedule::default() });
    rig.change_silently(MUG, mug());
    let _service = rig.serve().await;
    rig.amazon.delete(SELLER, US, MUG);
    until(3.0, async || rig.listing(MUG).await.state == State::NotFound).await;
    rig.change_silently(MUG, mug());
    until(3.0, async || rig.listing(MUG).await.state == State::Buyable).await;
}

#[tokio::test(start_paused = true)]
async fn report_03_an_edit_with_no_event_is_found_by_its_date_and_nothing_else_is_read() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.create(SELLER, &skus(3));
    pass(2.0).await;
    rig.schedule(Schedule { recent_every: secs(2.0), ..Schedule::default() });
    let _service = rig.serve().await;
    rig.change_silently("SKU-0001", Listing::new("Blue mug"));
    pass(2.5).await;

    let [change] = rig.changes("listing.content_changed").await.try_into().unwrap();
    assert_eq!([&change["data"]["sku"], &change["data"]["cause"]], ["SKU-0001", "sweep"]);
    // It is read once more, in case Amazon lagged, and not for as long as the search goes on showing it.
    pass(8.0).await;
    assert_eq!((rig.amazon.calls().gets, stream(&rig).await.missed_changes), (3 + 2, 0));
}

#[tokio::test(start_paused = true)]
async fn report_02_and_18_a_change_that_moves_no_date_is_left_to_the_age_sweep() {
    let rig = Rig::new().await;
    rig.change_silently(MUG, mug());
    pass(2.0).await;
    rig.schedule(Schedule { recent_every: secs(1.0), max_age: secs(10.0), ..Schedule::default() });
    let _service = rig.serve().await;
    rig.change_silently(MUG, with_issue());
    let took = until(10.0, async || rig.feed().await.len() == 2).await;
    assert!(took > 8.0, "{took}");
}

#[tokio::test(start_paused = true)]
async fn more_updates_than_a_search_can_show_make_the_whole_marketplace_due() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.create(SELLER, &skus(5));
    rig.schedule(Schedule { recent_every: secs(3.0), ..Schedule::default() });
    let _service = rig.serve().await;
    change_much_silently(&rig);
    rig.amazon.fault(blind_search(1001).times(1));
    pass(5.0).await;

    assert_converged(&rig).await;
    let (recent, _) = rig.engine.store().sweep(key(MUG).storefront(), SweepKind::Recent).await.unwrap();
    assert!(recent.note.unwrap().contains("1001") && recent.error.is_none());
}

#[tokio::test(start_paused = true)]
async fn every_listing_is_read_again_within_max_age_at_an_even_pace() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(100));
    assert!(rig.sweep().await.is_complete());
    rig.schedule(Schedule { max_age: secs(20.0), ..Schedule::default() });
    let (_service, start) = (rig.serve().await, Instant::now());
    pass(45.0).await;

    let reads: Vec<_> = rig.amazon.requests().into_iter().filter(|it| !it.skus.is_empty()).collect();
    let mut last = BTreeMap::new();
    for (sku, at) in reads.iter().flat_map(|read| read.skus.iter().map(|sku| (sku, read.at))) {
        assert!(last.insert(sku, at).is_none_or(|before| at - before <= secs(20.0)), "{sku}");
    }
    assert!(last.len() == 100 && last.values().all(|at| at.elapsed() <= secs(20.0)));
    let times: Vec<_> = reads.iter().filter(|it| it.at > start).map(|it| it.at - start).collect();
    assert!(times.len() <= 13 && times.windows(2).all(|it| it[1] - it[0] >= secs(2.0)), "{times:?}");
}

#[test]
fn the_age_sweep_reads_no_more_than_it_must_at_any_size() {
    for listings in [30, 500, 5500, 1_000_000] {
        let (mut elapsed, mut reads) = (Duration::ZERO, 0);
        for _ in 0..9 * 24 * 12 {
            let quota;
            (quota, elapsed) = Schedule::default().age_quota(listings, 0, elapsed + Duration::from_mins(5));
            reads += quota;
        }
        // Nine days hold ten rounds.
        assert!(reads.abs_diff(10 * listings) <= 20, "{reads} reads of {listings}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_event_in_mid_sweep_is_verified_within_a_second_and_the_swept_stay_clean() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(300));
    rig.sweep().await;
    let meanwhile = async {
        pass(1.5).await;
        let status = rig.status().await;
        assert!(status.due > 100 && status.freshness.clean == 300, "{status:?}");
        rig.change("SKU-0299", unbuyable()).await;
        rig.until_verified(0.5).await;
    };
    assert!(tokio::join!(rig.sweep(), meanwhile).0.is_complete());
}

#[tokio::test(start_paused = true)]
async fn a_sweep_of_one_marketplace_leaves_the_sellers_quota_to_the_events_of_another() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.configure(|it| it.amazon.as_mut().unwrap().accounts[0].marketplaces.push(CA.parse().unwrap()));
    import(&rig, SELLER, CA, 60).await;
    let _service = rig.serve().await;
    rig.backlog(SELLER, 20).await;
    pass(4.5).await;
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn report_19_an_event_waits_for_no_sellers_sweep_in_the_applications_quota() {
    let sellers: Vec<_> = (0..60).map(|number| format!("SELLER{number:02}")).collect();
    let rig =
        Rig::with(Setup { sellers: sellers.clone(), quota_share: 0.2, ..Setup::default() }.get_only()).await;
    for seller in &sellers {
        import(&rig, seller, US, 5).await;
    }
    let _service = rig.serve().await;
    pass(3.5).await;
    // Its own quota has refilled, and its sweep is two seconds from its next turn.
    let gets = rig.requests(Operation::Get);
    let seller = &gets[gets.len() - 22].seller;
    rig.notify(&rig.create(seller, &[MUG])).await;
    pass(0.4).await;
    assert!(rig.requests(Operation::Get).iter().any(|get| get.skus == [MUG]));
}

#[tokio::test(start_paused = true)]
async fn beside_a_service_a_sweep_is_made_by_the_service() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(45));
    let _service = rig.serve_on(rig.another_engine()).await;
    assert!(rig.sweep().await.is_complete());
    change_much_silently(&rig);
    assert!(rig.sweep().await.is_complete());
    assert_converged(&rig).await;
    assert_eq!(rig.amazon.calls().tokens, 1);
}

#[tokio::test(start_paused = true)]
async fn a_sweep_of_a_refused_seller_fails_soon_and_one_of_an_unknown_seller_does_not_start() {
    let rig = Rig::new().await;
    let request = SweepRequest { sellers: vec![OTHER.parse().unwrap()], ..SweepRequest::default() };
    assert!(matches!(rig.engine.sweep(request, rig.world(), |_| {}).await, Err(Error::NotFound(_))));

    import(&rig, SELLER, US, 3).await;
    rig.amazon.revoke(SELLER);
    let (start, swept) = (Instant::now(), rig.sweep().await);
    assert!(swept.storefronts[0].error.as_ref().unwrap().contains("refresh"), "{swept:?}");
    assert!(swept.reads.refused.len() == 1 && start.elapsed() < secs(10.0), "{swept:?}");
}

#[tokio::test(start_paused = true)]
async fn report_04_a_change_that_only_a_sweep_found_is_missed_until_its_notification_comes_late() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(3));
    let _service = rig.serve().await;
    rig.sweep().await;
    let [delayed, _lost, on_time] = [0, 1, 2].map(|n| rig.amazon.put(SELLER, US, &skus(3)[n], unbuyable()));
    rig.notify(&on_time).await;
    pass(1.0).await;
    rig.sweep().await;
    let counts = async || stream(&rig).await;
    assert_eq!((counts().await.missed_changes, counts().await.late_changes), (2, 0));

    // A notification of a later change explains nothing.
    rig.change("SKU-0001", mug()).await;
    rig.notify(&delayed).await;
    rig.until_verified(2.0).await;
    assert_eq!((counts().await.missed_changes, counts().await.late_changes), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn amazons_delay_is_told_apart_from_the_queues_and_from_ours() {
    let rig = Rig::new().await;
    let mut notification = rig.create(SELLER, &[MUG])[0].bare();
    pass(60.0).await;
    notification["NotificationMetadata"]["PublishTime"] = json!(rig.amazon.now());
    pass(7.0).await;
    rig.engine.ingest_body(&source(), notification.to_string()).await.unwrap();
    pass(2.0).await;
    let _service = rig.serve().await;

    let NotificationStats { amazon_delay_ms, queue_delay_ms, read_delay_ms, .. } = stream(&rig).await;
    let seconds = [amazon_delay_ms, queue_delay_ms, read_delay_ms].map(|ms| (ms.unwrap() + 500) / 1000);
    assert_eq!((seconds, rig.listing(MUG).await.freshness), ([60, 7, 2], Freshness::Clean));
}

#[tokio::test(start_paused = true)]
async fn under_steady_traffic_the_database_stops_growing() {
    let rig = Rig::new().await;
    let period = secs(2.0);
    let retention = Retention {
        identities: period,
        feed: period,
        held: period,
        history: period,
        problems: period,
        writes: period,
        audit: period,
    };
    rig.configure(|settings| settings.retention = retention);
    let (_service, mut pages) = (rig.serve().await, Vec::new());
    for turn in 0..36 {
        let listing = Listing { buyable: turn % 2 == 0, ..mug() };
        let events: Vec<_> =
            skus(10).iter().flat_map(|sku| rig.amazon.put(SELLER, US, sku, listing.clone())).collect();
        rig.notify(&events).await;
        rig.engine.ingest_body(&source(), format!("junk {turn} {}", "x".repeat(3000))).await.unwrap();
        rig.engine.discard_held(Default::default(), "test").await.unwrap();
        pass(0.5).await;
        pages.push(rig.database_pages());
    }
    assert!(pages[4] > pages[0] + 10 && pages[35] <= pages[15] + 1, "{pages:?}");
}

#[tokio::test(start_paused = true)]
async fn guarantee_09_a_sku_that_a_sweep_lists_is_not_forgotten_for_an_older_404() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.amazon.fault(Fault::new(Effect::Delay(secs(8.0))).on(Operation::Get).times(1));
    assert!(!rig.refresh(MUG).await.verified);
    rig.change_silently(MUG, mug());
    assert!(rig.sweep().await.is_complete());
    rig.assert_equal_to_amazon().await;
}
