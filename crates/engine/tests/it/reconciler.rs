//! What is read, by which call, and when.

use tokio::time::Instant;
use trueshelf_core::Credentials;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_sim::{Effect, Fault, Operation, US, refresh_token};

use crate::rig::*;

#[tokio::test(start_paused = true)]
async fn a_service_is_settled_only_while_it_holds_its_leases() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON nodes");
    let _service = rig.serve().await;
    assert!(!rig.engine.is_settled());

    rig.mend_database();
    pass(1.5).await;
    assert!(rig.engine.is_settled());

    rig.break_database("INSERT ON nodes");
    pass(9.0).await;
    assert!(rig.engine.is_settled());
    pass(1.0).await;
    assert!(!rig.engine.is_settled());
}

#[tokio::test(start_paused = true)]
async fn a_commit_wakes_the_reconciler_with_no_delay() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    pass(0.03).await;
    let committed_at = Instant::now();
    rig.change(MUG, mug()).await;
    settle().await;
    assert_eq!(rig.requests(Operation::Get)[0].at, committed_at);
}

#[tokio::test(start_paused = true)]
async fn a_commit_by_another_process_is_noticed_within_a_second() {
    let rig = Rig::new().await;
    let _service = rig.serve_on(rig.another_engine()).await;
    rig.change(MUG, mug()).await;
    assert!(rig.until_verified(1.0).await < 1.0);
}

#[tokio::test(start_paused = true)]
async fn a_few_keys_go_at_once_by_get_and_more_by_search() {
    for (listings, gets, searches) in [(5, 5, 0), (6, 0, 1), (43, 3, 2)] {
        let rig = Rig::new().await;
        let _service = rig.serve().await;
        rig.backlog(SELLER, listings).await;
        settle().await;
        let calls = rig.amazon.calls();
        assert_eq!((calls.gets, calls.searches, rig.status().await.dirty), (gets, searches, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_fresh_event_and_a_refresh_pass_a_backlog_by_get() {
    let rig = Rig::new().await;
    rig.amazon.set_latency(secs(0.15));
    rig.backlog(SELLER, 500).await;
    let _service = rig.serve().await;
    pass(1.0).await;

    rig.change(MUG, mug()).await;
    until(0.3, async || rig.listing(MUG).await.freshness == Freshness::Clean).await;
    assert!(rig.refresh("SKU-0499").await.verified);
    let by_get: Vec<_> = rig.requests(Operation::Get).into_iter().flat_map(|get| get.skus).collect();
    assert_eq!(by_get, [MUG, "SKU-0499"]);
    assert!(rig.status().await.dirty > 200);
}

#[tokio::test(start_paused = true)]
async fn a_fresh_event_for_a_key_deep_in_the_backlog_is_covered_by_one_read() {
    let rig = Rig::new().await;
    rig.backlog(SELLER, 200).await;
    let _service = rig.serve().await;
    pass(0.5).await;
    rig.change("SKU-0199", unbuyable()).await;
    rig.until_verified(1.0).await;
    assert_eq!(rig.amazon.requests().iter().map(|call| call.skus.len()).sum::<usize>(), 200);
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn a_key_that_search_omits_goes_by_get_and_only_its_404_means_not_found() {
    let rig = Rig::new().await;
    rig.backlog(SELLER, 10).await;
    rig.amazon.fault(Fault::new(Effect::OmitFromSearch).sku("SKU-0001"));
    rig.notify(&rig.amazon.delete(SELLER, US, "SKU-0002")).await;
    let gets = [rig.amazon.hold_next(Operation::Get), rig.amazon.hold_next(Operation::Get)];
    let _service = rig.serve().await;
    let states = async || [rig.listing("SKU-0001").await.state, rig.listing("SKU-0002").await.state];
    assert_eq!(states().await, [State::Unknown; 2]);

    drop(gets);
    settle().await;
    assert_eq!(states().await, [State::Buyable, State::NotFound]);
}

#[tokio::test(start_paused = true)]
async fn without_batch_nothing_is_searched() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.backlog(SELLER, 25).await;
    let _service = rig.serve().await;
    rig.until_verified(4.3).await;
    assert_eq!((rig.amazon.calls().gets, rig.amazon.calls().searches), (25, 0));
}

/// The key's fault strikes each search that names it, too.
async fn one_bad_key_among_200(fault: Fault, limit: f64) {
    let rig = Rig::new().await;
    rig.amazon.fault(fault.sku("SKU-0003"));
    rig.backlog(SELLER, 200).await;
    let _service = rig.serve().await;
    pass(1.5).await;
    assert!(rig.status().await.freshness.clean >= 180);
    until(limit, async || rig.status().await.freshness.clean == 199).await;
    until(20.0, async || rig.listing("SKU-0003").await.freshness == Freshness::Failing).await;

    let before = rig.amazon.requests().len();
    pass(30.0).await;
    assert!(rig.amazon.requests().len() - before <= 5, "it should back off");
}

#[tokio::test(start_paused = true)]
async fn a_key_that_gets_400_stalls_no_other() {
    one_bad_key_among_200(error_reply(400, "InvalidInput", "Bad SKU.", ""), 3.0).await;
}

#[tokio::test(start_paused = true)]
async fn a_key_that_gets_500_stalls_no_other() {
    one_bad_key_among_200(Fault::new(Effect::ServerError), 10.0).await;
}

#[tokio::test(start_paused = true)]
async fn a_key_that_hangs_stalls_no_other() {
    one_bad_key_among_200(Fault::new(Effect::Hang), 18.0).await;
}

#[tokio::test(start_paused = true)]
async fn searches_that_fail_together_cost_no_rest() {
    let rig = Rig::new().await;
    rig.amazon.set_latency(secs(0.1));
    rig.amazon.fault(Fault::new(Effect::ServerError).times(5));
    rig.backlog(SELLER, 400).await;
    let _service = rig.serve().await;
    rig.until_verified(5.0).await;
    assert!(rig.amazon.calls().gets <= 5, "{:?}", rig.amazon.calls());
}

#[tokio::test(start_paused = true)]
async fn a_backlog_is_read_by_get_while_search_is_down() {
    let rig = Rig::new().await;
    rig.amazon.fault(Fault::new(Effect::ServerError).on(Operation::Search));
    rig.backlog(SELLER, 60).await;
    let _service = rig.serve().await;
    rig.until_verified(20.0).await;
    assert!(rig.amazon.calls().searches <= 12, "{:?}", rig.amazon.calls());
}

#[tokio::test(start_paused = true)]
async fn after_an_outage_a_backlog_still_goes_by_search() {
    let rig = Rig::new().await;
    rig.amazon.fault(Fault::new(Effect::ServerError));
    rig.backlog(SELLER, 400).await;
    let _service = rig.serve().await;
    pass(40.0).await;
    rig.amazon.clear_faults();
    let before = rig.amazon.calls().gets;
    until(5.0, async || rig.status().await.due == 0).await;
    rig.until_verified(60.0).await;
    assert!(rig.amazon.calls().gets - before <= 50, "{:?}", rig.amazon.calls());
}

#[tokio::test(start_paused = true)]
async fn one_bad_seller_stalls_no_other() {
    let hang = || Fault::new(Effect::Hang);
    let faults = [Effect::Forbidden, Effect::ServerError, Effect::Throttle].map(Fault::new);
    for fault in faults.into_iter().chain([hang(), hang().on(Operation::Token)]) {
        let rig = Rig::with(Setup::two_sellers()).await;
        rig.amazon.fault(fault.seller(OTHER));
        rig.backlog(OTHER, 60).await;
        let _service = rig.serve().await;
        pass(2.0).await;
        rig.backlog(SELLER, 23).await;
        settle().await;
        rig.assert_equal_to_amazon().await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_lags_its_notification_is_unconfirmed_until_a_follow_up_agrees() {
    let rig = Rig::new().await;
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    rig.amazon.set_lag(secs(10.0));
    rig.change(MUG, unbuyable()).await;
    pass(14.0).await;
    let (listing, status) = (rig.listing(MUG).await, rig.status().await);
    assert_eq!((listing.state, status.freshness.unconfirmed, status.dirty), (State::Buyable, 1, 0));

    pass(30.0).await;
    let listing = rig.listing(MUG).await;
    assert_eq!((listing.state, listing.freshness), (State::NotBuyable, Freshness::Clean));
    assert_eq!(rig.amazon.calls().gets, 1 + 3);
}

#[tokio::test(start_paused = true)]
async fn a_contended_key_backs_off_and_shows_in_status() {
    let rig = Rig::new().await;
    rig.amazon.set_latency(secs(0.3));
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    for _ in 0..100 {
        pass(0.2).await;
        rig.announce(MUG).await;
    }
    let status = rig.status().await;
    assert_eq!((status.contended, status.contended_listings), (1, vec![key(MUG)]));
    assert!(rig.amazon.calls().gets <= 10, "{:?}", rig.amazon.calls());

    rig.until_verified(6.0).await;
    assert_eq!(rig.status().await.contended, 0);
}

#[tokio::test(start_paused = true)]
async fn a_reload_drops_and_adds_sellers_and_keeps_their_data() {
    let rig = Rig::with(Setup::two_sellers()).await;
    let _service = rig.serve().await;
    let mut without_other = rig.settings.clone();
    without_other.amazon.as_mut().unwrap().accounts.pop();
    rig.engine.reload(without_other);
    settle().await;
    rig.backlog(SELLER, 2).await;
    rig.backlog(OTHER, 3).await;
    pass(2.0).await;
    let status = rig.status().await;
    assert_eq!((status.dirty, &status.sellers[1].status.owner), (3, &None));

    rig.engine.reload(rig.settings.clone());
    rig.until_verified(0.0).await;
}

#[tokio::test(start_paused = true)]
async fn a_reload_with_good_credentials_ends_a_pause_at_once() {
    let rig = Rig::new().await;
    let mut wrong = rig.settings.clone();
    wrong.amazon.as_mut().unwrap().accounts[0].refresh_token = secret(&refresh_token("NOBODY"));
    rig.engine.reload(wrong);
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(8.0).await;
    assert!(matches!(rig.credentials().await, Credentials::Refused(_)));

    rig.engine.reload(rig.settings.clone());
    rig.until_verified(0.0).await;
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_saves_the_reads_in_hand_and_frees_the_seller() {
    let rig = Rig::with(Setup { pollers: 0, ..Setup::default() }).await;
    rig.amazon.fault(Fault::new(Effect::Delay(secs(1.0))).sku("SKU-0000"));
    rig.amazon.fault(Fault::new(Effect::Hang).sku("SKU-0001"));
    rig.backlog(SELLER, 2).await;
    assert!(rig.serve().await.stop().await < 2.1);

    let status = rig.status().await;
    assert_eq!((status.freshness.clean, status.due, status.nodes.len()), (1, 1, 0));
    assert_eq!(status.sellers[0].status.accounts[0].calls.gets, 2);
}
