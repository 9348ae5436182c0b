use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use trueshelf_core::Generation;
use trueshelf_core::event::Event;
use trueshelf_core::listing::Cause;
use trueshelf_core::listing::Freshness::{self, Clean, Dirty, Unconfirmed};
use trueshelf_store::{Fence, Outstanding, Saved};

use crate::support::*;

/// Reads `A` as buyable at `seconds`, and gives its freshness and next read.
async fn read_at(shelf: &Shelf, fence: Fence, seconds: i64) -> (Freshness, Option<Timestamp>) {
    shelf.set_clock(seconds);
    assert_eq!(shelf.read("A", fence, found("A", stocked(1))).await, Saved::Applied);
    let listing = shelf.get("A").await;
    (listing.freshness, listing.next_read_at)
}

/// A store in which `A` has failed until its next read is at 128 s.
async fn backing_off() -> (Shelf, Fence) {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    for _ in 0..8 {
        shelf.read("A", fence, failed()).await;
    }
    assert_eq!(shelf.get("A").await.next_read_at, Some(at(128)));
    (shelf, fence)
}

#[tokio::test]
async fn refreshes_go_first_then_events_by_age_then_follow_ups() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([claiming(false, 0)]).await;
    read_at(&shelf, fence, 0).await;
    for (seconds, name) in [(61, "OLD"), (62, "NEW"), (63, "OLD"), (63, "S1/M2/ELSEWHERE")] {
        shelf.set_clock(seconds);
        shelf.touch(&[name]).await;
    }
    shelf.refresh(key("ASKED"), Duration::ZERO).await.unwrap();
    shelf.touch(&["ASKED"]).await;

    assert_eq!(shelf.line(fence).await, ["ASKED", "OLD", "NEW", "A"]);
    let due = shelf.due(key("A").seller_id, vec![key("A").marketplace_id], fence, 2).await.unwrap();
    assert_eq!([skus(&due.searchable), skus(&due.newest)], [["ASKED", "OLD"], ["NEW", "OLD"]]);
    assert_eq!(due.searchable[1].waited(), Duration::from_secs(2));
}

#[tokio::test]
async fn only_storefronts_with_something_due_now_are_named() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A", "S1/M2/A", "S2/M2/UNASKED"]).await;
    shelf.read("A", fence, failed()).await;
    let asked = ["A", "S1/M2/A", "S2/M1/A"].map(|name| key(name).storefront());
    assert_eq!(shelf.due_storefronts(asked.to_vec()).await.unwrap(), asked[1..2]);
    shelf.set_clock(1);
    assert_eq!(shelf.due_storefronts(asked.to_vec()).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_read_that_disagrees_is_followed_up_and_then_stands() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([claiming(false, 0)]).await;
    assert_eq!(read_at(&shelf, fence, 10).await, (Unconfirmed, Some(at(70))));
    assert_eq!(shelf.begin("A", fence).await.due.cause, Cause::FollowUp);
    assert_eq!(read_at(&shelf, fence, 70).await, (Unconfirmed, Some(at(310))));
    assert_eq!(read_at(&shelf, fence, 310).await, (Clean, None));
}

#[tokio::test]
async fn a_follow_up_that_agrees_is_the_last() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([claiming(true, 0)]).await;
    shelf.read("A", fence, found("A", broken(&[]))).await;
    assert_eq!(read_at(&shelf, fence, 60).await, (Clean, None));
    assert_eq!(shelf.listing_changes().await[1]["data"]["cause"], "follow_up");
}

#[tokio::test]
async fn the_claim_with_the_latest_event_time_counts_however_events_arrive() {
    let (old, new) = (|| claiming(false, -20), || claiming(true, -10));
    for batches in [vec![vec![old(), new()]], vec![vec![new(), old()]], vec![vec![new()], vec![old()]]] {
        let (shelf, fence) = Shelf::owned().await;
        for batch in batches {
            shelf.send(batch).await;
        }
        assert_eq!(read_at(&shelf, fence, 0).await, (Clean, None));
        shelf.send([claiming(false, -15)]).await;
        assert_eq!(read_at(&shelf, fence, 1).await, (Clean, None));
    }
}

#[tokio::test]
async fn only_a_later_claim_starts_the_follow_ups_again() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([claiming(false, 0)]).await;
    read_at(&shelf, fence, 0).await;
    shelf.send([claiming(false, -5)]).await;
    assert_eq!(shelf.line(fence).await, ["A"]);
    assert_eq!(read_at(&shelf, fence, 10).await, (Unconfirmed, Some(at(60))));
    shelf.send([claiming(false, 5)]).await;
    assert_eq!(read_at(&shelf, fence, 20).await, (Unconfirmed, Some(at(80))));
}

#[tokio::test]
async fn an_event_time_far_ahead_does_not_silence_later_claims() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([Event { event_time: Some(Timestamp::MAX), ..claiming(true, 0) }]).await;
    read_at(&shelf, fence, 10).await;
    shelf.send([claiming(false, 5)]).await;
    assert_eq!(read_at(&shelf, fence, 10).await.0, Unconfirmed);
}

#[tokio::test]
async fn an_exemption_that_lasts_to_the_end_of_time_is_stored() {
    let (shelf, fence) = Shelf::owned().await;
    let mut item = broken(&["1"]);
    let exemption = json!({"status": "EXEMPT_UNTIL_EXPIRY_DATE", "expiryDate": Timestamp::MAX});
    item["issues"][0]["enforcements"] = json!({"exemption": exemption});
    shelf.learn("A", fence, item).await;
    assert_eq!(shelf.get("A").await.freshness, Clean);
}

#[tokio::test]
async fn an_event_shortens_a_long_backoff_without_ending_it() {
    let (shelf, _) = backing_off().await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.get("A").await.next_read_at, Some(at(5)));

    let (shelf, fence) = backing_off().await;
    shelf.set_clock(50);
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.line(fence).await, ["A"]);
}

#[tokio::test]
async fn an_event_during_a_failing_read_shortens_the_backoff_too() {
    let (shelf, fence) = backing_off().await;
    shelf.set_clock(128);
    let ticket = shelf.begin("A", fence).await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.finish(&ticket, failed()).await, Saved::StillDue);
    assert_eq!(shelf.get("A").await.next_read_at, Some(at(133)));
}

#[tokio::test]
async fn retrying_ends_the_backoffs_of_the_sellers_named() {
    let (shelf, fence) = backing_off().await;
    shelf.retry_failing([seller("S2")].into()).await.unwrap();
    assert!(shelf.line(fence).await.is_empty());
    assert_eq!(shelf.retry_failing([seller("S1")].into()).await.unwrap(), at(0));
    assert_eq!(shelf.line(fence).await, ["A"]);
}

#[tokio::test]
async fn a_contended_key_backs_off_and_shows_until_a_read_gets_through() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    for _ in 0..3 {
        assert_eq!(shelf.overview().await.unwrap().contended, []);
        assert_eq!(shelf.line(fence).await, ["A"]);
        let ticket = shelf.begin("A", fence).await;
        shelf.touch(&["A"]).await;
        shelf.finish(&ticket, found("A", stocked(1))).await;
    }
    shelf.touch(&["A"]).await;
    assert!(shelf.line(fence).await.is_empty());
    assert_eq!(shelf.overview().await.unwrap().contended, [key("A")]);
    assert_eq!(shelf.status().await.backlog.contended, 1);

    assert_eq!(read_at(&shelf, fence, 1).await, (Clean, None));
    assert_eq!(shelf.overview().await.unwrap().contended, []);
}

#[tokio::test]
async fn guarantee_05_a_refresh_adds_its_listing_and_overtakes_a_read() {
    let (shelf, fence) = Shelf::owned().await;
    let mut wake_ups = shelf.wake_ups();
    let (listing, from) = shelf.refresh(key("A"), Duration::ZERO).await.unwrap();
    assert_eq!((listing.generation, listing.freshness, from), (Generation(1), Dirty, at(0)));
    assert_eq!(wake_ups.try_recv().unwrap(), key("A").storefront());

    let ticket = shelf.begin("A", fence).await;
    shelf.refresh(key("A"), Duration::ZERO).await.unwrap();
    assert_eq!(shelf.finish(&ticket, found("A", stocked(1))).await, Saved::Overtaken);
}

#[tokio::test]
async fn a_delayed_refresh_waits_and_outlives_an_earlier_read() {
    let (shelf, fence) = Shelf::owned().await;
    assert_eq!(shelf.refresh(key("A"), Duration::from_secs(30)).await.unwrap().1, at(30));
    assert!(shelf.line(fence).await.is_empty());
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.line(fence).await, ["A"]);
    assert_eq!(read_at(&shelf, fence, 1).await.1, Some(at(30)));
    assert_eq!(read_at(&shelf, fence, 30).await, (Clean, None));
}

#[tokio::test]
async fn a_refresh_with_an_absurd_delay_is_no_storage_failure() {
    let (shelf, _) = Shelf::owned().await;
    let (listing, from) = shelf.refresh(key("A"), Duration::MAX).await.unwrap();
    assert_eq!(from, at(24 * 3600));
    assert_eq!(shelf.get("A").await, listing);
}

#[tokio::test]
async fn outstanding_work_is_what_was_due_then_and_retries_that_come_soon() {
    let (shelf, fence) = backing_off().await;
    shelf.touch(&["WAITING", "RETRIED", "DONE"]).await;
    shelf.set_clock(1);
    shelf.touch(&["LATER"]).await;
    shelf.read("RETRIED", fence, failed()).await;
    shelf.read("DONE", fence, found("DONE", stocked(1))).await;

    let outstanding = shelf.outstanding(at(0), Duration::from_secs(5)).await.unwrap();
    assert_eq!(outstanding, [(key("A").storefront(), Outstanding { waiting: 2, failing: 2 })].into());
}

#[tokio::test]
async fn the_line_of_several_stores_is_one_and_any_due_key_can_be_found_in_it() {
    let shelf = Shelf::new().await;
    let fence = shelf.heartbeat(service(1, &["S1"])).await.unwrap().leases[&seller("S1")].fence;
    let elsewhere = |sku| trueshelf_core::ListingKey { marketplace_id: "OTHER".parse().unwrap(), ..key(sku) };
    for (second, key) in (1..).zip([key("A"), elsewhere("B"), key("C"), elsewhere("A")]) {
        shelf.set_clock(second);
        let swept =
            trueshelf_store::SweptSku { sku: key.sku.clone(), read_before: at(0), only_if_gone: false };
        shelf.make_swept_due(&key.storefront(), vec![swept]).await.unwrap();
    }
    let keys = |due: trueshelf_store::DueKeys| Vec::from_iter(due.searchable.into_iter().map(|it| it.key));
    let stores = vec![elsewhere("A").marketplace_id, key("A").marketplace_id];
    assert_eq!(keys(shelf.due(seller("S1"), stores, fence, 1).await.unwrap()), [key("A"), elsewhere("B")]);
    assert_eq!(
        keys(shelf.due_among(vec![elsewhere("A"), elsewhere("C")], fence).await.unwrap()),
        [elsewhere("A")]
    );
}
