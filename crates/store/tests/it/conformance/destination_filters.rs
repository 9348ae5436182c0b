//! Which changes a destination is given, and how far its reports have got.

use std::time::Duration;

use jiff::civil::date;
use serde_json::{Value, json};
use trueshelf_core::change::{ChangeType, FeedCursor};
use trueshelf_core::destination::{Lane, ProblemInterest};
use trueshelf_core::problem::ProblemKind;
use trueshelf_store::*;

use crate::lived_in::kept_for;
use crate::support::*;

fn sold_out() -> Value {
    let mut item = stocked(0);
    item["summaries"][0]["status"] = json!(["DISCOVERABLE"]);
    item
}

fn healthy() -> Value {
    let mut item = stocked(1);
    item["summaries"][0]["status"] = json!(["BUYABLE", "DISCOVERABLE"]);
    item
}

fn of_problems(problems: ProblemInterest) -> DestinationFilter {
    DestinationFilter {
        types: ChangeType::matching("problem.*,event.held").unwrap(),
        problems,
        ..Default::default()
    }
}

/// The type and SKU of each change, and how far the page reaches.
async fn sent(shelf: &Shelf, filter: &DestinationFilter, lane: Lane) -> (Vec<String>, u64) {
    let start = FeedCursor { sequence: 0, ..shelf.feed_head().await.unwrap() };
    let page = shelf.undelivered(filter.clone(), lane, start..FeedCursor::MAX, 100).await.unwrap();
    let words =
        page.items.iter().map(|it| format!("{} {}", it.kind, json!(it.data)["sku"].as_str().unwrap_or("-")));
    (words.collect(), page.next.sequence)
}

#[tokio::test]
async fn kinds_and_marketplaces_narrow_only_the_changes_that_have_them() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("S1/M1/HERE", fence, sold_out()).await;
    shelf.learn("S1/M2/THERE", fence, sold_out()).await;
    shelf.learn("S1/M1/BROKEN", fence, broken(&["1"])).await;
    shelf.send([junk("x")]).await;
    let kinds = of_problems(ProblemInterest { kinds: vec![ProblemKind::OutOfStock], ..Default::default() });
    let filter = DestinationFilter { marketplaces: vec!["M1".parse().unwrap()], ..kinds };
    assert_eq!(sent(&shelf, &filter, Lane::All).await.0, ["problem.opened HERE", "event.held -"]);
}

#[tokio::test]
async fn a_problem_is_sent_once_it_has_lasted_unless_it_ends_or_is_muted_first() {
    let (shelf, fence) = Shelf::owned().await;
    let filter = of_problems(ProblemInterest { min_duration: Duration::from_secs(60), ..Default::default() });
    for name in ["LASTING", "BRIEF", "MUTED"] {
        shelf.learn(name, fence, sold_out()).await;
    }
    shelf.send([junk("x")]).await;
    shelf.set_clock(59);
    shelf.learn("BRIEF", fence, healthy()).await;
    let muted = shelf.feed().await.iter().filter_map(|it| it["data"]["id"].as_u64()).nth(2).unwrap();
    shelf
        .mute(MuteScope::Problem(muted), NewMute { until: None, note: None, by: "ops".into() })
        .await
        .unwrap();
    assert_eq!(sent(&shelf, &filter, Lane::Problems).await, (vec![], 1));
    assert_eq!(sent(&shelf, &filter, Lane::Others).await.0, ["event.held -"]);

    shelf.set_clock(60);
    assert_eq!(sent(&shelf, &filter, Lane::Problems).await.0, ["problem.opened LASTING"]);
    for name in ["LASTING", "MUTED"] {
        shelf.learn(name, fence, healthy()).await;
    }
    assert_eq!(
        sent(&shelf, &filter, Lane::Problems).await.0,
        ["problem.opened LASTING", "problem.closed LASTING"]
    );
}

#[tokio::test]
async fn retention_keeps_a_problem_that_a_destination_has_put_off() {
    let (shelf, fence) = Shelf::owned().await;
    let erp = || "erp".to_owned();
    shelf.record_destinations(vec![(erp(), "webhook")]).await.unwrap();
    shelf.learn("A", fence, sold_out()).await;
    let place = shelf.hold_destination(erp(), service(0, &[]).node).await.unwrap().unwrap();
    let reached = shelf.feed_head().await.unwrap();
    let delivery = Delivery { lane: Lane::Others, reached, delivered: 1, failure: None };
    shelf.record_delivery(erp(), place.fence, delivery).await.unwrap();

    shelf.run_clock_to(1000).await;
    let place = shelf.hold_destination(erp(), service(0, &[]).node).await.unwrap().unwrap();
    while shelf.expire(kept_for(100), 10).await.unwrap() {}
    assert_eq!((place.cursor, place.problem_cursor.sequence, shelf.feed().await.len()), (reached, 0, 2));
}

#[tokio::test]
async fn a_node_that_has_fallen_behind_cannot_put_a_round_of_reports_back() {
    let (shelf, _) = Shelf::owned().await;
    let erp = || "erp".to_owned();
    shelf.record_destinations(vec![(erp(), "webhook")]).await.unwrap();
    assert_eq!(shelf.configured_sellers().await.unwrap(), [seller("S1"), seller("S2")].into());
    let steps = [
        ReportProgress::default(),
        ReportProgress { date: Some(date(2026, 3, 1)), under_way: None },
        ReportProgress { date: Some(date(2026, 3, 1)), under_way: Some((date(2026, 3, 2), seller("S1"))) },
        ReportProgress { date: Some(date(2026, 3, 2)), under_way: None },
    ];
    for (from, to, expected) in [(0, 1, 1), (1, 2, 2), (1, 3, 2), (2, 3, 3), (1, 2, 3)] {
        shelf.record_report_progress(erp(), steps[from].clone(), steps[to].clone()).await.unwrap();
        assert_eq!(shelf.report_progress(erp()).await.unwrap(), steps[expected]);
    }
}
