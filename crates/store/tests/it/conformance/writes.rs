//! Write checks: stored once, read when their time comes, and judged with the read.

use std::time::Duration;

use serde_json::{Value, json};
use trueshelf_core::event::Event;
use trueshelf_core::listing::{Cause, Claim, Freshness, LossKind};
use trueshelf_core::write::{Answer, NewCheck, Verdict, Want, WriteCheck, WriteSummary};
use trueshelf_store::*;

use crate::lived_in::{kept_for, unsound};
use crate::support::*;

const HOUR: i64 = 3600;

/// A check that the listing `name` gets this much stock within an hour.
pub(crate) fn check(id: &str, name: &str, quantity: u32) -> NewCheck {
    NewCheck {
        row: 1,
        id: id.parse().ok(),
        batch: "night".parse().ok(),
        key: key(name),
        stores: vec![key(name).marketplace_id],
        wants: vec![Want::quantity(quantity)],
        accepted_at: None,
        deadline: Duration::from_hours(1),
        answer: None,
    }
}

pub(crate) fn stock(submitted: i64, live: i64) -> Value {
    let mut item = stocked(live);
    item["attributes"] = json!({"fulfillment_availability": [{"quantity": submitted}]});
    item
}

impl Shelf {
    async fn check(&self, checks: impl Into<Vec<NewCheck>>) -> Result<TakenWrites> {
        self.add_writes(checks.into(), "repricer".into()).await
    }

    async fn write_check(&self, id: &str) -> WriteCheck {
        let filter = WriteFilter { id: id.parse().ok(), ..WriteFilter::default() };
        self.writes(filter, first(1)).await.unwrap().items.remove(0)
    }

    /// Moves the clock, and has the checks ask for their reads.
    async fn ask_at(&self, second: i64) {
        self.set_clock(second);
        self.make_checked_due(vec![key("A").storefront()]).await.unwrap();
    }

    async fn verdicts_in_feed(&self) -> Vec<String> {
        let of_writes =
            self.feed().await.into_iter().filter(|it| it["type"].as_str().unwrap().starts_with("write."));
        of_writes
            .map(|it| format!("{} {}", it["type"].as_str().unwrap(), it["data"]["verdict"].as_str().unwrap()))
            .collect()
    }
}

#[tokio::test]
async fn guarantee_3_a_repeat_changes_nothing_and_a_conflict_refuses_its_whole_request() {
    let mut shelf = Shelf::new().await;
    let taken =
        shelf.check([check("1", "A", 5), check("1", "A", 5), check("1", "S2/M1/A", 6)]).await.unwrap();
    assert_eq!((taken.accepted, taken.duplicate, taken.numbers[0] == taken.numbers[1]), (2, 1, true));

    shelf.reopen().await;
    shelf.set_clock(9);
    let before = shelf.writes(WriteFilter::default(), first(9)).await.unwrap();
    assert_eq!(shelf.check([check("1", "A", 5)]).await.unwrap().numbers, taken.numbers[..1]);
    let restamped = NewCheck { accepted_at: Some(at(9)), ..check("1", "A", 5) };
    for rival in [check("1", "A", 6), check("1", "B", 5), restamped] {
        let refused = shelf.check([check("2", "A", 5), NewCheck { row: 2, ..rival }]).await;
        assert!(
            matches!(refused, Err(Error::BadFile(it)) if it.to_string() == "row 2: another write has the id \"1\"")
        );
    }
    assert_eq!(shelf.writes(WriteFilter::default(), first(9)).await.unwrap(), before);
}

#[tokio::test]
async fn guarantee_4_a_check_leaves_its_listing_as_it_is_until_a_read_which_settles_it_in_the_feed() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stock(1, 1)).await;
    let before = shelf.get("A").await;
    shelf.set_clock(10);
    shelf.check([check("1", "A", 5)]).await.unwrap();
    shelf.ask_at(69).await;
    assert_eq!(shelf.get("A").await, before);

    shelf.ask_at(70).await;
    let ticket = shelf.begin("A", fence).await;
    assert_eq!((ticket.due.cause, shelf.get("A").await.freshness), (Cause::Write, Freshness::Clean));
    shelf.finish(&ticket, found("A", stock(5, 5))).await;

    let settled = shelf.write_check("1").await;
    let baseline = settled.fields[0].before.clone().unwrap();
    assert_eq!((settled.verdict, baseline.live, baseline.read_at), (Verdict::Live, json!(1), at(0)));
    let timeline = shelf.timeline(key("A"), first(1)).await.unwrap();
    assert_eq!(json!(timeline.changes[0])["data"], json!(settled));
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn checks_are_read_after_events_and_before_sweeps_and_leave_a_backoff_as_it_is() {
    let (shelf, fence) = Shelf::owned().await;
    for name in ["SWEPT", "BOTH", "FAILING"] {
        shelf.learn(name, fence, stock(1, 1)).await;
    }
    shelf.check(["BOTH", "NEW", "EVENT", "FAILING"].map(|name| check(name, name, 5))).await.unwrap();
    shelf.set_clock(1);
    shelf.sweep_oldest(&key("A").storefront(), at(1), 9).await.unwrap();
    shelf.set_clock(60);
    shelf.touch(&["EVENT"]).await;
    shelf.read("FAILING", fence, failed()).await;
    shelf.ask_at(60).await;
    assert_eq!(shelf.line(fence).await, ["EVENT", "BOTH", "NEW", "SWEPT"]);
}

#[tokio::test]
async fn a_read_that_fails_is_overtaken_or_began_too_soon_gives_no_verdict() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    let too_soon = shelf.begin("A", fence).await;
    shelf.set_clock(1);
    shelf.check([check("1", "A", 5)]).await.unwrap();
    shelf.set_clock(2);
    assert_eq!(shelf.finish(&too_soon, found("A", stock(5, 5))).await, Saved::Applied);

    shelf.ask_at(2 * HOUR).await;
    let is_unchecked = async || {
        let inputs = shelf.alert_inputs(vec![key("A").storefront()]).await.unwrap();
        inputs.sellers[&seller("S1")].has_unchecked_writes
    };
    shelf.read("A", fence, failed()).await;
    let overtaken = shelf.begin("A", fence).await;
    shelf.touch(&["A"]).await;
    shelf.finish(&overtaken, found("A", stock(5, 5))).await;
    assert_eq!((shelf.write_check("1").await.verdict, is_unchecked().await), (Verdict::Pending, true));

    shelf.read("A", fence, found("A", stock(1, 1))).await;
    assert_eq!((shelf.write_check("1").await.verdict, is_unchecked().await), (Verdict::Superseded, false));
}

#[tokio::test]
async fn a_key_that_is_no_listing_is_forgotten_between_its_checks_reads() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.check([check("1", "TYPO", 5)]).await.unwrap();
    for second in [60, HOUR] {
        shelf.ask_at(second).await;
        assert_eq!(shelf.read("TYPO", fence, gone()).await, Saved::Forgotten);
        assert_eq!(shelf.listing(key("TYPO")).await.unwrap(), None);
    }
    assert_eq!(shelf.verdicts_in_feed().await, ["write.settled never_showed"]);
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn a_check_that_is_told_of_late_has_the_baseline_from_before_its_write() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stock(1, 1)).await;
    shelf.set_clock(100);
    shelf.learn("A", fence, stock(5, 5)).await;
    shelf.check([NewCheck { accepted_at: Some(at(10)), ..check("1", "A", 5) }]).await.unwrap();
    shelf.ask_at(101).await;
    shelf.read("A", fence, found("A", stock(5, 5))).await;
    let settled = shelf.write_check("1").await;
    assert_eq!(
        (&*settled.detail, &settled.fields[0].before.as_ref().unwrap().live),
        ("The quantity is 5", &json!(1))
    );
}

#[tokio::test]
async fn any_read_corrects_a_verdict_or_finds_it_undone() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.check([check("1", "A", 5)]).await.unwrap();
    for (hours, quantity) in [(1, 9), (2, 5), (3, 5), (4, 9)] {
        shelf.set_clock(hours * HOUR);
        shelf.learn("A", fence, stock(quantity, quantity)).await;
    }
    let told = [
        "write.settled never_showed",
        "write.settled live",
        "write.settled superseded",
        "write.undone superseded",
    ];
    assert_eq!(shelf.verdicts_in_feed().await, told);
    let undone = WriteFilter { only_undone: true, ..WriteFilter::default() };
    assert_eq!(WriteSummary::of(&shelf.count_writes(undone).await.unwrap()).undone, 1);
}

#[tokio::test]
async fn a_notification_of_the_wanted_stock_outlasts_the_sale_that_follows_it() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.check([check("1", "A", 5)]).await.unwrap();
    shelf.set_clock(30);
    let stock_event = |quantity: i64, second| Event {
        claim: Some(Claim::Quantity { channel: "DEFAULT".into(), quantity }),
        event_time: Some(at(second)),
        ..event(&quantity.to_string(), "A")
    };
    shelf.send([stock_event(5, 20), stock_event(4, 21)]).await;
    shelf.read("A", fence, found("A", stock(5, 4))).await;
    assert_eq!(shelf.write_check("1").await.verdict, Verdict::Live);
}

#[tokio::test]
async fn stock_is_read_in_a_store_that_lists_the_sku_and_superseded_from_any() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("S1/M2/A", fence, stock(1, 1)).await;
    let stores = ["M1", "M2"].map(|id| id.parse().unwrap()).to_vec();
    shelf.check([NewCheck { stores, ..check("1", "A", 5) }, check("2", "A", 6)]).await.unwrap();
    shelf.set_clock(60);
    shelf.learn("S1/M2/A", fence, stock(1, 1)).await;
    let earlier = shelf.write_check("1").await;
    assert_eq!((earlier.key, earlier.verdict), (key("S1/M2/A"), Verdict::Superseded));
}

#[tokio::test]
async fn lists_page_by_time_and_a_summary_counts_verdicts_and_times() {
    let (shelf, fence) = Shelf::owned().await;
    let answer = Some(Answer { is_accepted: false, submission_id: None, issues: Vec::new() });
    shelf.check([NewCheck { answer, batch: None, ..check("refused", "R", 5) }]).await.unwrap();
    shelf.set_clock(1);
    shelf.check(["A", "B", "C"].map(|name| check(name, name, 5))).await.unwrap();
    for (second, name) in [(61, "A"), (201, "B")] {
        shelf.set_clock(second);
        shelf.learn(name, fence, stock(5, 5)).await;
    }
    let ids = |page: &Page<WriteCheck>| page.items.iter().map(|it| it.id.to_string()).collect::<Vec<_>>();
    let page = shelf.writes(WriteFilter::default(), first(2)).await.unwrap();
    let rest = shelf.writes(WriteFilter::default(), after(page.next.as_ref().unwrap(), 2)).await.unwrap();
    assert_eq!([ids(&page), ids(&rest)], [["C", "B"], ["A", "refused"]]);
    let unsettled =
        WriteFilter { verdicts: vec![Verdict::Pending, Verdict::Rejected], ..WriteFilter::default() };
    assert_eq!(ids(&shelf.writes(unsettled, first(9)).await.unwrap()), ["C", "refused"]);

    let night = WriteFilter { batch: "night".parse().ok(), ..WriteFilter::default() };
    let summary = WriteSummary::of(&shelf.count_writes(night).await.unwrap());
    let times = &summary.time_to_live[0];
    assert_eq!(
        (summary.words(), times.median_seconds, times.p90_seconds),
        ("2 live, 1 pending".into(), 60, 200)
    );
    assert_eq!(
        WriteSummary::of(&shelf.count_recent_writes(at(100)).await.unwrap()).words(),
        "1 live, 1 pending"
    );
}

#[tokio::test]
async fn retention_removes_settled_checks_and_keeps_pending_ones() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.check([check("settled", "A", 5), check("pending", "B", 5)]).await.unwrap();
    shelf.set_clock(60);
    shelf.learn("A", fence, stock(5, 5)).await;
    for (second, left) in [(150, 2), (200, 1)] {
        shelf.set_clock(second);
        shelf.expire(kept_for(100), 10).await.unwrap();
        assert_eq!(shelf.writes(WriteFilter::default(), first(9)).await.unwrap().items.len(), left);
    }
    assert_eq!(shelf.write_check("pending").await.verdict, Verdict::Pending);
}

#[tokio::test]
async fn a_check_that_a_wrong_clock_dated_ahead_starts_again_from_now() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(1000 * HOUR);
    shelf.check([check("1", "A", 5)]).await.unwrap();
    shelf.set_clock(10);
    shelf.correct_future_times([key("A").storefront()].into()).await.unwrap();
    assert_eq!(shelf.write_check("1").await.deadline_at, at(10 + HOUR));
    shelf.ask_at(11).await;
    shelf.read("A", fence, found("A", stock(5, 5))).await;
    assert_eq!(shelf.write_check("1").await.verdict, Verdict::Live);
}

#[tokio::test]
async fn a_404_proves_no_deletion_while_listings_that_no_one_deleted_vanish_in_a_wave() {
    let (shelf, fence) = Shelf::owned().await;
    let names = ["FIRST", "SECOND", "THIRD", "KEPT"];
    for name in names {
        shelf.learn(name, fence, stock(1, 1)).await;
    }
    let deletion = |name: &&str| NewCheck { wants: vec![Want::Deletion], ..check(name, name, 0) };
    shelf.check(names[..3].iter().map(deletion).collect::<Vec<_>>()).await.unwrap();
    shelf.set_clock(60);
    shelf.sweep_oldest(&key("A").storefront(), at(1), 9).await.unwrap();
    for name in ["FIRST", "SECOND", "KEPT", "THIRD"] {
        shelf.read(name, fence, gone()).await;
        shelf.join_wave(&seller("S1"), LossKind::Vanished, &confirm_after()).await.unwrap();
    }
    for (name, verdict) in [("SECOND", Verdict::Live), ("THIRD", Verdict::Pending)] {
        assert_eq!(shelf.write_check(name).await.verdict, verdict, "{name}");
    }
    shelf.ask_at(HOUR).await;
    shelf.read("THIRD", fence, gone()).await;
    assert_eq!(shelf.write_check("THIRD").await.verdict, Verdict::Unclear);
}

#[tokio::test]
async fn a_check_that_was_settled_under_a_wrong_clock_supersedes_no_later_write() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(1000 * HOUR);
    shelf.check([check("ahead", "A", 5)]).await.unwrap();
    shelf.set_clock(1001 * HOUR);
    shelf.learn("A", fence, stock(5, 5)).await;
    shelf.set_clock(10);
    shelf.correct_future_times([key("A").storefront()].into()).await.unwrap();
    shelf.set_clock(20);
    shelf.check([check("later", "A", 6)]).await.unwrap();
    shelf.set_clock(80);
    shelf.learn("A", fence, stock(5, 5)).await;
    let (ahead, later) = (shelf.write_check("ahead").await, shelf.write_check("later").await);
    assert_eq!((ahead.settled_at, later.verdict), (Some(at(10)), Verdict::Pending));
}

#[tokio::test]
async fn a_listing_that_was_never_read_is_read_at_once_so_that_a_later_error_is_known_to_be_new() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.check([check("1", "A", 5)]).await.unwrap();
    shelf.ask_at(10).await;
    shelf.read("A", fence, found("A", stock(1, 1))).await;
    let mut faulted = stock(1, 1);
    faulted["issues"] =
        json!([{"code": "1", "severity": "ERROR", "attributeNames": ["fulfillment_availability"]}]);
    shelf.ask_at(70).await;
    shelf.read("A", fence, found("A", faulted)).await;
    assert_eq!(shelf.write_check("1").await.verdict, Verdict::Rejected);
}

#[tokio::test]
async fn checks_with_no_id_are_listed_in_the_order_of_their_request() {
    let shelf = Shelf::new().await;
    let skus = ["E", "A", "D", "B", "C"];
    shelf.check(skus.map(|sku| NewCheck { id: None, ..check("", sku, 5) })).await.unwrap();
    let listed = shelf.writes(WriteFilter::default(), first(9)).await.unwrap().items;
    assert!(listed.iter().rev().map(|it| it.key.sku.as_str()).eq(skus));
}

#[tokio::test]
async fn a_conflict_at_the_end_of_a_large_request_refuses_its_start_too() {
    let shelf = Shelf::new().await;
    shelf.check([check("stored", "A", 5)]).await.unwrap();
    let many: Vec<_> = (0..2100).map(|number| check(&number.to_string(), &format!("K{number}"), 5)).collect();
    for rival in ["stored", "0"] {
        assert!(matches!(
            shelf.check([&many[..], &[check(rival, "B", 5)]].concat()).await,
            Err(Error::BadFile(_))
        ));
    }
    let taken = shelf.check([&many[..], &many[..1]].concat()).await.unwrap();
    assert_eq!((taken.accepted, taken.duplicate, taken.numbers[0]), (2100, 1, taken.numbers[2100]));
}
