//! Catching up and refreshing, alone and beside a service.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use trueshelf_core::ListingKey;
use trueshelf_core::listing::{Freshness, Progress, State};
use trueshelf_engine::{CatchUp, RefreshError, RefreshRequest, World};
use trueshelf_sim::{CA, Effect, Fault};

use crate::rig::*;
use crate::wires::AmazonWire;

/// Also says how many seconds it took.
async fn catch_up(rig: &Rig) -> (CatchUp, f64) {
    let start = Instant::now();
    (rig.engine.catch_up(rig.world(), |_| {}).await.unwrap(), start.elapsed().as_secs_f64())
}

fn request(delay: f64, wait: Option<f64>) -> RefreshRequest {
    RefreshRequest { key: key(MUG), delay: secs(delay), wait: wait.map(secs) }
}

#[tokio::test(start_paused = true)]
async fn catch_up_alone_reads_what_is_due_and_leaves() {
    let rig = Rig::new().await;
    rig.backlog(SELLER, 150).await;
    let mut unread = Vec::new();
    let result = rig.engine.catch_up(rig.world(), |progress| unread.push(progress.unread)).await.unwrap();

    assert!(result.is_complete() && result.due == 150, "{result:?}");
    assert!(unread[0] > 0 && unread.is_sorted_by(|a, b| a >= b), "{unread:?}");
    assert!(rig.status().await.nodes.is_empty());
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn catch_up_waits_for_no_follow_up_and_with_nothing_due_makes_no_call() {
    let rig = Rig::new().await;
    rig.amazon.set_lag(secs(60.0));
    rig.change(MUG, mug()).await;
    let (result, took) = catch_up(&rig).await;
    assert!(result.is_complete() && took < 0.1, "{result:?} after {took} s");
    assert_eq!(rig.listing(MUG).await.freshness, Freshness::Unconfirmed);

    let calls = rig.amazon.calls();
    assert_eq!((catch_up(&rig).await.0.due, rig.amazon.calls()), (0, calls));
}

#[tokio::test(start_paused = true)]
async fn catch_up_beside_a_service_waits_for_its_reads() {
    let rig = Rig::new().await;
    let _service = rig.serve_on(rig.another_engine()).await;
    rig.backlog(SELLER, 300).await;
    let own_wire = Arc::new(AmazonWire::new(rig.amazon.router()));
    let result =
        rig.engine.catch_up(World { amazon: own_wire.clone(), ..rig.world() }, |_| {}).await.unwrap();

    assert!(result.is_complete() && own_wire.urls.lock().is_empty(), "{result:?}");
    assert_eq!(rig.status().await.dirty, 0);
}

#[tokio::test(start_paused = true)]
async fn catch_up_takes_over_from_a_service_that_died() {
    let rig = Rig::new().await;
    rig.serve().await.kill().await;
    rig.backlog(SELLER, 3).await;
    let (result, took) = catch_up(&rig).await;
    assert!(result.is_complete() && took < 11.5, "{result:?} after {took} s");
}

#[tokio::test(start_paused = true)]
async fn catch_up_outlasts_a_passing_failure() {
    let login = Fault::new(Effect::ServerError).on(trueshelf_sim::Operation::Token);
    for fault in [Fault::new(Effect::ServerError), login] {
        let rig = Rig::new().await;
        rig.amazon.fault(fault.times(2));
        rig.change(MUG, mug()).await;
        let (result, _) = catch_up(&rig).await;
        assert!(result.is_complete() && result.refused.is_empty(), "{result:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn catch_up_reports_failing_keys_without_waiting_out_their_backoff_and_retries_them_next_time() {
    for bad in [1, 15] {
        let rig = Rig::new().await;
        skus(bad).iter().for_each(|sku| rig.amazon.fault(error_reply(400, "InvalidInput", "", "").sku(sku)));
        rig.backlog(SELLER, 40).await;
        let (result, took) = catch_up(&rig).await;
        assert!(
            !result.is_complete() && result.failing == bad as u64 && took < 35.0,
            "{result:?} after {took} s"
        );
        assert_eq!(rig.status().await.dirty, bad as u64);

        rig.amazon.clear_faults();
        let (result, took) = catch_up(&rig).await;
        assert!(result.is_complete() && took < 3.5, "{result:?} after {took} s");
    }
}

#[tokio::test(start_paused = true)]
async fn catch_up_reaches_a_good_key_behind_a_long_run_of_bad_ones() {
    let rig = Rig::with(Setup { quota_share: 0.05, ..Setup::default() }.get_only()).await;
    rig.amazon.fault(error_reply(400, "InvalidInput", "", "").times(10));
    rig.backlog(SELLER, 11).await;
    let (result, _) = catch_up(&rig).await;
    assert!(result.is_complete(), "{result:?}");
}

#[tokio::test(start_paused = true)]
async fn catch_up_names_a_refused_seller_and_reads_the_others() {
    let rig = Rig::with(Setup::two_sellers()).await;
    rig.backlog(SELLER, 30).await;
    rig.backlog(OTHER, 7).await;
    rig.amazon.revoke(OTHER);
    let (result, took) = catch_up(&rig).await;

    assert!(!result.is_complete() && result.unread == 7 && took < 6.0, "{result:?} after {took} s");
    let refused: Vec<_> =
        result.refused.iter().map(|it| (it.seller_id.as_str(), &*it.refusal.code)).collect();
    assert_eq!(refused, [(OTHER, "refresh_token_invalid")]);
    rig.assert_equal_to_amazon().await;

    rig.amazon.restore(OTHER);
    assert!(catch_up(&rig).await.0.is_complete());
}

#[tokio::test(start_paused = true)]
async fn catch_up_gives_up_when_nothing_gets_through() {
    let rig = Rig::new().await;
    rig.amazon.fault(Fault::new(Effect::Throttle));
    rig.change(MUG, mug()).await;
    let (result, took) = catch_up(&rig).await;
    assert!(result.unread == 1 && took < 31.0, "{result:?} after {took} s");
}

#[tokio::test(start_paused = true)]
async fn a_delayed_refresh_counts_only_a_read_that_starts_after_the_delay() {
    let rig = Rig::new().await;
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    let meanwhile = async {
        pass(1.0).await;
        rig.announce(MUG).await;
        pass(3.0).await;
        rig.change_silently(MUG, unbuyable());
    };
    let (refreshed, ()) = tokio::join!(rig.engine.refresh(request(5.0, Some(1.0))), meanwhile);
    let refreshed = refreshed.unwrap();
    assert_eq!((refreshed.verified, refreshed.listing.listing.state), (true, State::NotBuyable));
    assert_eq!(rig.amazon.calls().gets, 3);
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_no_one_reads_answers_unverified_when_its_wait_is_over() {
    let rig = Rig::new().await;
    for (wait, expected) in [(None, 0), (Some(2.0), 5)] {
        let start = Instant::now();
        let refreshed = rig.engine.refresh(request(3.0, wait)).await.unwrap();
        assert_eq!((refreshed.verified, start.elapsed().as_secs()), (false, expected));
    }
}

#[tokio::test(start_paused = true)]
async fn a_refresh_reads_by_itself_where_no_service_runs() {
    let rig = Rig::new().await;
    rig.change_silently(MUG, mug());
    let refreshed = rig.engine.refresh_and_read(request(0.0, Some(1.0)), rig.world()).await.unwrap();
    assert_eq!((refreshed.verified, refreshed.listing.listing.state), (true, State::Buyable));
    assert!(rig.status().await.nodes.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_could_never_be_read_is_refused() {
    let rig = Rig::new().await;
    let key = ListingKey { marketplace_id: CA.parse().unwrap(), ..key(MUG) };
    let elsewhere = rig.engine.refresh(RefreshRequest { key, ..request(0.0, None) }).await;
    let delay = Progress::LONGEST_REFRESH_DELAY + Duration::from_secs(1);
    let too_late = rig.engine.refresh(RefreshRequest { delay, ..request(0.0, None) }).await;

    assert!(matches!(
        (elsewhere, too_late),
        (Err(RefreshError::NotConfigured(_)), Err(RefreshError::DelayTooLong))
    ));
    assert_eq!(rig.status().await.listings, 0);
}
