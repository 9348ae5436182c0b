use std::time::Duration;

use trueshelf_core::change::{Change, FeedCursor};
use trueshelf_core::destination::{DestinationStatus, Lane, ReplayFrom};
use trueshelf_core::problem::Moment;
use trueshelf_store::*;

use crate::lived_in::kept_for;
use crate::support::*;

async fn with_destination() -> (Shelf, Fence) {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("BEFORE", fence, stocked(1)).await;
    shelf.record_destinations(vec![("erp".to_owned(), "webhook")]).await.unwrap();
    for name in ["A", "B"] {
        shelf.learn(name, fence, stocked(1)).await;
    }
    (shelf, fence)
}

async fn hold(shelf: &Shelf, node: u64) -> Option<DestinationLease> {
    shelf.hold_destination("erp".to_owned(), service(node, &[]).node).await.unwrap()
}

async fn waiting(shelf: &Shelf, place: DestinationLease) -> Vec<Change> {
    shelf
        .undelivered(DestinationFilter::default(), Lane::All, place.cursor..FeedCursor::MAX, 10)
        .await
        .unwrap()
        .items
}

fn refusal(refused: Option<FeedCursor>) -> FailedAttempt {
    let reply = Some("bad SKU".to_owned());
    FailedAttempt { error: "no".to_owned(), reply, refused, retry_in: Duration::from_secs(1), stops: false }
}

async fn record(
    shelf: &Shelf,
    place: DestinationLease,
    reached: FeedCursor,
    refused: Option<FeedCursor>,
) -> DestinationStatus {
    let failure = refused.map(|_| refusal(refused));
    shelf
        .record_delivery(
            "erp".to_owned(),
            place.fence,
            Delivery { lane: Lane::All, reached, delivered: 0, failure },
        )
        .await
        .unwrap();
    shelf.destinations().await.unwrap().remove(0)
}

/// Has `erp` pass over the oldest change.
pub(crate) async fn skip_a_refusal(shelf: &Shelf) {
    shelf.replay("erp".to_owned(), ReplayFrom::Oldest, "ana".to_owned()).await.unwrap();
    let place = hold(shelf, 0).await.unwrap();
    record(shelf, place, place.cursor, Some(waiting(shelf, place).await[0].cursor)).await;
    shelf.skip("erp".to_owned(), None, "ops".into()).await.unwrap();
}

#[tokio::test]
async fn one_live_node_holds_a_destination_and_one_that_has_lost_it_moves_nothing() {
    let (shelf, _) = with_destination().await;
    for node in [0, 1] {
        shelf.heartbeat(service(node, &[])).await.unwrap();
    }
    let frozen = hold(&shelf, 0).await.unwrap();
    assert_eq!(hold(&shelf, 1).await, None);

    shelf.set_clock(60);
    shelf.heartbeat(service(1, &[])).await.unwrap();
    let (heir, last) = (hold(&shelf, 1).await.unwrap(), shelf.feed_head().await.unwrap());
    assert_eq!(record(&shelf, frozen, last, None).await.behind, 2);
    assert_eq!(record(&shelf, heir, last, None).await.behind, 0);
}

#[tokio::test]
async fn a_skip_or_a_replay_overrules_the_delivery_in_flight() {
    let (shelf, _) = with_destination().await;
    let place = hold(&shelf, 0).await.unwrap();
    let [a, b] = <[Change; 2]>::try_from(waiting(&shelf, place).await).unwrap().map(|change| change.cursor);
    assert_eq!(record(&shelf, place, place.cursor, Some(a)).await.refused, Some(a));
    assert!(matches!(shelf.skip("erp".to_owned(), Some(b), "ops".into()).await, Err(Error::Declined(_))));
    let skipped = shelf.skip("erp".to_owned(), Some(a), "ops".into()).await.unwrap().status;
    assert_eq!((skipped.cursor, skipped.failing), (a, None));

    let place = hold(&shelf, 0).await.unwrap();
    shelf.replay("erp".to_owned(), ReplayFrom::Oldest, "ana".to_owned()).await.unwrap();
    assert_eq!(record(&shelf, place, b, None).await.behind, 3);
}

#[tokio::test]
async fn retention_keeps_what_a_destination_awaits_only_while_it_is_configured() {
    let (shelf, _) = with_destination().await;
    shelf.run_clock_to(1000).await;
    shelf.record_destinations(vec![("erp".to_owned(), "webhook")]).await.unwrap();
    while shelf.expire(kept_for(100), 10).await.unwrap() {}
    assert_eq!(shelf.feed().await.len(), 2);

    shelf.run_clock_to(2000).await;
    while shelf.expire(kept_for(100), 10).await.unwrap() {}
    let cursor = shelf.destinations().await.unwrap()[0].cursor;
    assert!(matches!(
        shelf.undelivered(DestinationFilter::default(), Lane::All, cursor..FeedCursor::MAX, 10).await,
        Err(Error::CursorGone)
    ));
    assert!(matches!(
        shelf.replay("erp".to_owned(), ReplayFrom::After(cursor), "ana".to_owned()).await,
        Err(Error::CursorGone)
    ));
    assert!(*shelf.writable().borrow(), "a refusal is no outage");
}

#[tokio::test]
async fn a_destination_can_filter_on_thousands_of_sellers() {
    let (shelf, fence) = Shelf::owned().await;
    let start = shelf.feed_head().await.unwrap();
    shelf.learn("S1/M1/A", fence, stocked(1)).await;
    shelf.learn("S2/M1/A", fence, stocked(1)).await;
    let interest = DestinationFilter {
        sellers: (2..3000).map(|n| seller(&format!("S{n}"))).collect(),
        ..DestinationFilter::default()
    };
    assert_eq!(
        shelf.undelivered(interest, Lane::All, start..FeedCursor::MAX, 10).await.unwrap().items.len(),
        1
    );
}

#[tokio::test]
async fn a_skipped_change_is_listed_with_its_reply_until_it_is_sent_or_leaves_the_feed() {
    let (shelf, _) = with_destination().await;
    let erp = || "erp".to_owned();
    for _ in 0..2 {
        let place = hold(&shelf, 0).await.unwrap();
        record(&shelf, place, place.cursor, Some(waiting(&shelf, place).await[0].cursor)).await;
        shelf.skip(erp(), None, "ops".into()).await.unwrap();
    }
    let listed = async || shelf.skipped_changes(erp(), first(10)).await.unwrap().items;
    let [b, a] = <[_; 2]>::try_from(listed().await).unwrap();
    assert!(b.summary.starts_with("B (S1 M1): First read"), "{b:?}");
    assert_eq!((b.reply.as_deref(), b.actor.as_str()), (Some("bad SKU"), "ops"));
    assert_eq!(shelf.skipped_from(erp(), b.cursor).await.unwrap(), (Lane::All, a.cursor));

    shelf.record_resent(erp(), b.cursor, 1).await.unwrap();
    assert!(matches!(shelf.skipped_from(erp(), b.cursor).await, Err(Error::Declined(_))));
    assert_eq!(listed().await, std::slice::from_ref(&a));
    shelf.run_clock_to(1000).await;
    while shelf.expire(kept_for(100), 10).await.unwrap() {}
    assert!(matches!(shelf.skipped_from(erp(), a.cursor).await, Err(Error::Declined(_))));
}

#[tokio::test]
async fn a_stopped_destination_stays_so_until_resumed_and_holds_the_feed_back_no_longer_than_retention() {
    let (shelf, _) = with_destination().await;
    let place = hold(&shelf, 0).await.unwrap();
    let failure = Some(FailedAttempt { stops: true, ..refusal(None) });
    let delivery = Delivery { lane: Lane::All, reached: place.cursor, delivered: 0, failure };
    shelf.record_delivery("erp".to_owned(), place.fence, delivery).await.unwrap();

    shelf.run_clock_to(1000).await;
    assert!(hold(&shelf, 0).await.unwrap().is_stopped);
    while shelf.expire(kept_for(100), 10).await.unwrap() {}
    assert!(shelf.feed().await.is_empty());
    shelf.resume("erp".to_owned(), "ana".to_owned()).await.unwrap();
    assert!(!hold(&shelf, 0).await.unwrap().is_stopped);
}

#[tokio::test]
async fn a_replay_can_start_at_a_time() {
    let (shelf, fence) = with_destination().await;
    shelf.set_clock(5);
    shelf.learn("LATE", fence, stocked(1)).await;
    for (second, behind) in [(-1, 4), (1, 1), (5, 1), (6, 0)] {
        assert_eq!(
            shelf
                .replay("erp".to_owned(), ReplayFrom::Since(Moment::At(at(second))), "ana".to_owned())
                .await
                .unwrap()
                .behind,
            behind
        );
    }
}
