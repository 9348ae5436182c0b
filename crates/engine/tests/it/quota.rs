//! Guarantee 8: the quota is respected, and also used.

use trueshelf_sim::{Effect, Fault, Operation};

use crate::rig::*;

fn many_sellers() -> Vec<String> {
    (0..30).map(|number| format!("SELLER{number:02}")).collect()
}

#[tokio::test(start_paused = true)]
async fn guarantee_08_a_seller_gets_a_burst_and_then_five_calls_a_second() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.backlog(SELLER, 30).await;
    let _service = rig.serve().await;
    assert_eq!(rig.amazon.calls().gets, 5);
    assert!(rig.until_verified(5.3).await >= 5.0);
    assert_eq!((rig.amazon.calls().gets, rig.amazon.calls().throttled), (30, 0));
}

#[tokio::test(start_paused = true)]
async fn guarantee_08_quota_share_leaves_the_rest_to_other_software() {
    let rig = Rig::with(Setup { quota_share: 0.4, ..Setup::default() }.get_only()).await;
    rig.backlog(SELLER, 22).await;
    assert_eq!(rig.status().await.catch_up_seconds, 11);
    let _service = rig.serve().await;
    assert!(rig.until_verified(10.3).await >= 10.0);
}

#[tokio::test(start_paused = true)]
async fn guarantee_08_the_rate_header_is_followed_down_and_up() {
    for (rate, listings) in [(1.0, 10), (20.0, 105)] {
        let rig = Rig::with(Setup::default().get_only()).await;
        rig.amazon.set_rate(rate);
        rig.backlog(SELLER, listings).await;
        let _service = rig.serve().await;
        rig.until_verified(5.5).await;
        assert_eq!(rig.amazon.calls().throttled, 0, "at {rate} a second");
    }
}

#[tokio::test(start_paused = true)]
async fn guarantee_08_429s_slow_the_calls_and_fail_no_key() {
    let rig = Rig::new().await;
    rig.amazon.fault(Fault::new(Effect::Throttle));
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(30.0).await;
    let (status, calls) = (rig.status().await, rig.amazon.calls());
    assert!(calls.gets <= 25, "{calls:?}");
    assert_eq!((status.freshness.failing, status.due), (0, 1));
    assert!(status.sellers[0].status.accounts[0].calls.throttled >= calls.throttled - 1);

    rig.amazon.clear_faults();
    rig.until_verified(4.0).await;
}

#[tokio::test(start_paused = true)]
async fn guarantee_08_neither_a_restart_nor_a_reload_brings_a_new_burst() {
    let rig = Rig::with(Setup { pollers: 0, ..Setup::default() }.get_only()).await;
    rig.backlog(SELLER, 30).await;
    rig.serve().await.stop().await;
    let _service = rig.serve().await;
    pass(1.0).await;
    rig.engine.reload(rig.settings.clone());
    rig.until_verified(5.0).await;
    assert_eq!((rig.amazon.calls().gets, rig.amazon.calls().throttled), (30, 0));
}

#[tokio::test(start_paused = true)]
async fn guarantee_08_two_nodes_keep_to_one_application_quota() {
    let rig =
        Rig::with(Setup { sellers: many_sellers(), quota_share: 0.2, ..Setup::default() }.get_only()).await;
    let _first = rig.serve().await;
    let _second = rig.serve_on(rig.another_engine()).await;
    pass(3.0).await;
    let notifications: Vec<_> = many_sellers().iter().flat_map(|id| rig.create(id, &skus(8))).collect();
    rig.notify(&notifications).await;
    pass(1.0).await;
    let before = rig.amazon.calls().gets;
    pass(5.0).await;
    let calls = rig.amazon.calls().gets - before;
    assert!((95..=102).contains(&calls), "{calls} calls in 5 s, at 20 a second");
}

#[tokio::test(start_paused = true)]
async fn report_19_thirty_busy_sellers_fill_the_application_quota_and_share_it_fairly() {
    let rig = Rig::with(Setup { sellers: many_sellers(), ..Setup::default() }.get_only()).await;
    let notifications: Vec<_> = many_sellers().iter().flat_map(|id| rig.create(id, &skus(20))).collect();
    rig.notify(&notifications).await;
    let _service = rig.serve().await;
    pass(4.0).await;

    let calls = rig.amazon.calls();
    assert!((380..=420).contains(&calls.gets) && calls.throttled == 0, "{calls:?}");
    let each: Vec<_> = many_sellers().iter().map(|seller| rig.amazon.calls_of(seller).gets).collect();
    assert!(each.iter().max().unwrap() - each.iter().min().unwrap() <= 2, "{each:?}");
}

#[tokio::test(start_paused = true)]
async fn two_thousand_listings_are_verified_as_fast_as_the_search_quota_allows() {
    let rig = Rig::new().await;
    rig.backlog(SELLER, 2000).await;
    assert_eq!(rig.status().await.catch_up_seconds, 20);
    let _service = rig.serve().await;
    pass(19.0 * 1.03).await;

    let calls = rig.amazon.calls();
    assert_eq!(rig.status().await.freshness.clean, 2000);
    assert!(calls.tokens + calls.gets + calls.searches <= 111 && calls.throttled == 0, "{calls:?}");
    assert!(rig.requests(Operation::Search).iter().all(|search| search.skus.len() == 20));
}
