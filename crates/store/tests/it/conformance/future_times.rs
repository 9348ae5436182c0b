//! What a clock wrote while it was ahead holds nothing up once it is put back.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use trueshelf_core::event::catalog::Fate;
use trueshelf_core::listing::{Freshness, Observation};
use trueshelf_core::sweep::{Schedule, Sweep, SweepKind};
use trueshelf_core::warehouse::HistoryOf;
use trueshelf_store::*;

use crate::lived_in::{LivedIn, kept_for, product, unsound};
use crate::support::*;

const DAY: i64 = 86_400;
const AHEAD: i64 = 60 * DAY;

async fn correct(shelf: &Shelf) -> u64 {
    shelf.correct_future_times([key("A").storefront()].into()).await.unwrap()
}

#[tokio::test]
async fn a_listing_that_failed_in_the_future_heeds_a_new_event_at_once() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(AHEAD);
    shelf.send([claiming(false, AHEAD)]).await;
    shelf.read("A", fence, failed()).await;

    shelf.set_clock(1);
    shelf.send([claiming(true, 1)]).await;
    assert_eq!(shelf.line(fence).await, ["A"]);
    shelf.read("A", fence, found("A", stocked(1))).await;
    assert_eq!(shelf.get("A").await.freshness, Freshness::Clean);
}

#[tokio::test]
async fn each_listing_with_a_time_in_the_future_is_read_again_and_no_other() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("EARLIER", fence, stocked(1)).await;
    shelf.refresh(key("LATER"), Duration::from_secs(3600)).await.unwrap();
    shelf.set_clock(AHEAD);
    shelf.learn("READ", fence, broken(&["1"])).await;
    shelf.touch(&["DIRTY", "FAILED", "REFUSED"]).await;
    shelf.read("REFUSED", fence, ReadOutcome::Refused("403".to_owned())).await;
    shelf.read("FAILED", fence, failed()).await;
    shelf.refresh(key("ASKED"), Duration::ZERO).await.unwrap();
    shelf.refresh(key("DELAYED"), Duration::from_secs(60)).await.unwrap();

    shelf.set_clock(1200);
    shelf.refresh(key("SOON"), Duration::from_secs(2)).await.unwrap();

    shelf.set_clock(1);
    assert_eq!([correct(&shelf).await, correct(&shelf).await], [7, 0]);
    let mut line = shelf.line(fence).await;
    line.sort();
    assert_eq!(line, ["ASKED", "DELAYED", "DIRTY", "FAILED", "READ", "REFUSED", "SOON"]);
    assert_eq!(shelf.status().await.last_event_at, Some(at(1)));

    shelf.set_clock(2);
    shelf.read("READ", fence, found("READ", broken(&["1"]))).await;
    let read = shelf.get("READ").await;
    assert_eq!([read.verified_at, read.since.state, read.since.reason], [Some(at(2)); 3]);
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn a_refresh_that_was_timed_by_a_wrong_clock_is_repaired_once_and_keeps_its_delay() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(1200);
    shelf.refresh(key("TYPO"), Duration::from_secs(2)).await.unwrap();

    shelf.set_clock(1);
    assert_eq!(correct(&shelf).await, 1);
    shelf.read("TYPO", fence, ReadOutcome::Observed(Observation::NotFound)).await;
    assert_eq!(correct(&shelf).await, 0);
    assert_eq!(shelf.get("TYPO").await.next_read_at, Some(at(3)));
}

#[tokio::test]
async fn a_read_that_started_in_the_future_is_made_again() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    shelf.set_clock(AHEAD);
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", fence).await;

    shelf.set_clock(5);
    assert_eq!(shelf.finish(&ticket, found("A", stocked(2))).await, Saved::StillDue);
    assert_eq!(shelf.get("A").await.verified_at, Some(at(0)));
    assert_eq!(shelf.line(fence).await, ["A"]);
}

#[tokio::test]
async fn a_sweep_that_last_ran_in_the_future_runs_now() {
    let shelf = Shelf::new().await;
    let mut sweep = Sweep { covered_to: Some(at(AHEAD)), ..Sweep::default() };
    sweep.start(at(AHEAD), None);
    sweep.end(at(AHEAD), None);
    shelf.save_sweep(key("A").storefront(), SweepKind::Recent, sweep).await.unwrap();

    correct(&shelf).await;
    let (sweep, _) = shelf.sweep(key("A").storefront(), SweepKind::Recent).await.unwrap();
    assert!(Schedule::default().next_run(SweepKind::Recent, &sweep, None) <= Some(at(0)));
    assert_eq!(sweep.covered_to, Some(at(-DAY)));
}

#[tokio::test]
async fn a_node_that_died_in_the_future_gives_up_its_sellers() {
    let shelf = Shelf::new().await;
    shelf.set_clock(AHEAD);
    shelf.heartbeat(service(0, &["S1"])).await.unwrap();
    for (second, leases) in [(0, 0), (11, 1)] {
        shelf.set_clock(second);
        assert_eq!(shelf.heartbeat(service(1, &["S1"])).await.unwrap().leases.len(), leases);
    }
}

async fn send_product(shelf: &Shelf, active: bool, sent_at: Option<Timestamp>) -> Fate {
    let mut message = product("P1", active);
    message.metadata.id = None;
    message.metadata.sent_at = sent_at;
    let arrival = CatalogArrival { origin: "test".into(), actor: "test".into(), messages: vec![message] };
    shelf.ingest_catalog(arrival).await.unwrap()[0].fate
}

#[tokio::test]
async fn a_product_that_arrived_in_the_future_gives_way_to_the_next_event() {
    let shelf = Shelf::new().await;
    shelf.set_clock(AHEAD);
    send_product(&shelf, true, None).await;
    shelf.set_clock(1);
    correct(&shelf).await;
    assert_eq!(send_product(&shelf, false, Some(at(2))).await, Fate::Applied);
}

#[tokio::test]
async fn a_product_that_arrived_during_a_repair_keeps_its_time() {
    let shelf = Shelf::new().await;
    shelf.set_clock(3600);
    send_product(&shelf, true, None).await;

    // Each transaction reads the clock once. So the repair's first is from before the event, and the rest from after.
    let next_reading = Arc::new(Mutex::new(None));
    let reading = next_reading.clone();
    let repairer = open(&shelf.database, move || reading.lock().take().unwrap_or(at(3600))).await.unwrap();
    *next_reading.lock() = Some(at(1));
    repairer.correct_future_times([].into()).await.unwrap();

    assert_eq!(send_product(&shelf, false, Some(at(2))).await, Fate::Stale);
}

#[tokio::test]
async fn a_clock_that_is_behind_backdates_nothing_in_the_register() {
    let LivedIn { shelf, .. } = &LivedIn::new().await;
    let register = async || {
        let assignments = shelf.assignments(AssignmentFilter::default(), first(10)).await.unwrap();
        let products = shelf.products(ProductFilter::default(), first(10)).await.unwrap();
        let history =
            shelf.history(HistoryOf::Sku("P1".parse().unwrap(), None), false, first(10)).await.unwrap();
        serde_json::json!([
            assignments.page.items,
            products.items,
            history.items,
            shelf.status().await.last_event_at
        ])
    };
    let before = register().await;
    for second in [-500 * DAY, 60] {
        shelf.set_clock(second);
        correct(shelf).await;
        shelf.expire(Retention::default(), 10).await.unwrap();
    }
    assert_eq!(register().await, before);
}

#[tokio::test]
async fn retention_deletes_nothing_for_a_jump_and_goes_on_past_what_was_written_in_it() {
    let (shelf, fence) = Shelf::owned().await;
    let expire_at = async |second| {
        shelf.set_clock(second);
        shelf.expire(kept_for(100), 10).await.unwrap();
        (shelf.status().await.events, shelf.feed().await.len())
    };
    shelf.learn("A", fence, stocked(1)).await;
    assert_eq!([expire_at(AHEAD).await, expire_at(AHEAD + 10).await], [(1, 1); 2]);
    shelf.learn("B", fence, stocked(1)).await;

    assert_eq!(expire_at(20).await, (2, 2));
    shelf.learn("C", fence, stocked(1)).await;
    assert_eq!(expire_at(200).await, (1, 0));
}

#[tokio::test]
async fn a_refresh_keeps_its_delay_through_a_repair_by_a_clock_that_was_wrong_too() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(AHEAD);
    shelf.refresh(key("TYPO"), Duration::from_secs(20)).await.unwrap();
    for second in [3 * 3600, 1] {
        shelf.set_clock(second);
        assert_eq!(correct(&shelf).await, 1);
    }
    shelf.read("TYPO", fence, ReadOutcome::Observed(Observation::NotFound)).await;
    assert_eq!(shelf.get("TYPO").await.next_read_at, Some(at(21)));
}

#[tokio::test]
async fn a_refresh_keeps_its_delay_when_another_comes_before_the_repair() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(3600);
    shelf.refresh(key("TYPO"), Duration::from_secs(20)).await.unwrap();
    shelf.set_clock(1);
    shelf.refresh(key("TYPO"), Duration::ZERO).await.unwrap();
    shelf.read("TYPO", fence, ReadOutcome::Observed(Observation::NotFound)).await;
    assert_eq!(shelf.get("TYPO").await.next_read_at, Some(at(21)));
}

#[tokio::test]
async fn a_refresh_is_repaired_though_a_read_came_before_the_repair() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(3600);
    shelf.refresh(key("A"), Duration::from_secs(20)).await.unwrap();
    shelf.set_clock(1);
    shelf.learn("A", fence, stocked(1)).await;
    assert_eq!([correct(&shelf).await, correct(&shelf).await], [1, 0]);
    shelf.read("A", fence, ReadOutcome::Observed(Observation::NotFound)).await;
    assert_eq!(shelf.get("A").await.next_read_at, Some(at(21)));
}

#[tokio::test]
async fn a_key_that_a_sweep_made_due_anew_in_the_future_is_due_now() {
    let shelf = Shelf::new().await;
    shelf.refresh(key("NEW"), Duration::ZERO).await.unwrap();
    shelf.set_clock(3600);
    let swept = SweptSku { sku: key("NEW").sku, read_before: Timestamp::MAX, only_if_gone: false };
    shelf.make_swept_due(&key("NEW").storefront(), vec![swept]).await.unwrap();
    shelf.set_clock(1);
    assert_eq!(correct(&shelf).await, 1);
    assert_eq!(shelf.get("NEW").await.next_read_at, Some(at(1)));
}
