use std::time::Duration;

use trueshelf_core::event::{Event, NotificationKind};
use trueshelf_core::listing::{Freshness, Observation};
use trueshelf_core::seller::NotificationStats;
use trueshelf_core::sweep::{Sweep, SweepKind};
use trueshelf_core::{Generation, Storefront};
use trueshelf_store::{ReadOutcome, SweptSku};

use crate::support::*;

const GONE: ReadOutcome = ReadOutcome::Observed(Observation::NotFound);

fn store() -> Storefront {
    key("A").storefront()
}

async fn sight(shelf: &Shelf, names: &[&str], read_before: i64, only_if_gone: bool) -> u64 {
    let sighting = |name: &&str| SweptSku { sku: key(name).sku, read_before: at(read_before), only_if_gone };
    shelf.make_swept_due(&store(), names.iter().map(sighting).collect()).await.unwrap()
}

#[tokio::test]
async fn a_request_stands_until_a_run_that_began_after_it_has_ended() {
    let shelf = Shelf::new().await;
    let requested = shelf.request_discovery([store()].into()).await.unwrap();
    for (started, ended, stands) in [(0, Some(2), true), (1, None, true), (1, Some(2), false)] {
        let sweep = Sweep { started_at: Some(at(started)), ended_at: ended.map(at), ..Sweep::default() };
        shelf.save_sweep(store(), SweepKind::Discovery, sweep.clone()).await.unwrap();
        assert_eq!(shelf.status().await.sweeps[0].sweep, sweep);
        assert_eq!(
            shelf.sweep(store(), SweepKind::Discovery).await.unwrap(),
            (sweep, stands.then_some(requested))
        );
        assert_eq!(shelf.requested_discoveries().await.unwrap().contains(&store()), stands);
    }
    assert_eq!(shelf.sweep(store(), SweepKind::Age).await.unwrap(), Default::default());
}

#[tokio::test]
async fn a_sighting_adds_the_unknown_and_makes_due_only_what_was_read_before_it_and_behind_events() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("OLD", fence, stocked(1)).await;
    shelf.touch(&["GONE"]).await;
    shelf.read("GONE", fence, GONE).await;
    shelf.set_clock(5);
    shelf.learn("FRESH", fence, stocked(1)).await;

    assert_eq!(sight(&shelf, &["OLD", "GONE", "FRESH", "NEW", "NEW"], 5, true).await, 2);
    shelf.set_clock(6);
    assert_eq!(sight(&shelf, &["OLD", "GONE", "FRESH", "NEW"], 5, false).await, 1);
    shelf.touch(&["EVENT"]).await;
    let mut line = shelf.line(fence).await;
    line[1..3].sort();
    assert_eq!(line, ["EVENT", "GONE", "NEW", "OLD"]);
    let (old, new) = (shelf.get("OLD").await, shelf.get("NEW").await);
    assert_eq!(
        (old.freshness, new.freshness, new.generation),
        (Freshness::Clean, Freshness::Dirty, Generation(0))
    );

    let existing =
        async |after: Option<&str>| shelf.existing_skus(store(), after.map(|it| key(it).sku)).await.unwrap();
    assert_eq!(existing(None).await, [key("FRESH").sku, key("OLD").sku]);
    assert_eq!(existing(Some("FRESH")).await, [key("OLD").sku]);
}

#[tokio::test]
async fn guarantee_09_an_old_copy_that_is_already_due_is_not_taken_for_swept() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    shelf.set_clock(5);
    shelf.refresh(key("A"), Duration::from_secs(1)).await.unwrap();
    assert!(!shelf.has_older_due(store(), at(5)).await.unwrap());

    shelf.set_clock(6);
    assert_eq!(shelf.sweep_oldest(&store(), at(5), 10).await.unwrap(), 0);
    assert!(shelf.has_older_due(store(), at(5)).await.unwrap());
    assert!(!shelf.has_older_due(store(), at(0)).await.unwrap());
}

#[tokio::test]
async fn the_longest_unread_go_first_and_neither_a_backoff_nor_a_delayed_refresh_is_cut_short() {
    let (shelf, fence) = Shelf::owned().await;
    for (second, name) in (0..).zip(["FAILING", "DELAYED", "S2/M1/OTHER", "C", "B", "A"]) {
        shelf.set_clock(second);
        shelf.learn(name, fence, stocked(1)).await;
    }
    shelf.touch(&["FAILING"]).await;
    shelf.read("FAILING", fence, failed()).await;
    shelf.refresh(key("DELAYED"), Duration::from_mins(1)).await.unwrap();

    assert_eq!(shelf.count_by_age(store(), at(5)).await.unwrap(), (5, 2));
    assert_eq!(sight(&shelf, &["FAILING", "DELAYED"], 5, false).await, 0);
    assert_eq!(shelf.sweep_oldest(&store(), at(5), 1).await.unwrap(), 1);
    assert_eq!(shelf.line(fence).await, ["C"]);
    shelf.read("C", fence, found("C", stocked(1))).await;
    assert_eq!(shelf.sweep_oldest(&store(), at(5), u64::MAX).await.unwrap(), 1);
    assert_eq!(shelf.line(fence).await, ["B"]);
}

#[tokio::test]
async fn a_change_is_missed_until_a_notification_from_before_its_finding_comes() {
    let (shelf, fence) = Shelf::owned().await;
    for name in ["A", "B"] {
        shelf.set_clock(0);
        shelf.learn(name, fence, stocked(1)).await;
        shelf.set_clock(10);
        sight(&shelf, &[name], 10, false).await;
        shelf.read(name, fence, found(name, stocked(2))).await;
    }
    assert_eq!(shelf.status().await.notifications.missed_changes, 2);

    shelf.set_clock(30);
    let timed = |name, happened: i64| Event {
        kind: NotificationKind::Quantity,
        event_time: Some(at(happened)),
        publish_time: Some(at(26)),
        ..event(name, name)
    };
    shelf.send([timed("A", 5), timed("B", 15)]).await;
    shelf.set_clock(32);
    for name in ["A", "B"] {
        shelf.read(name, fence, found(name, stocked(2))).await;
    }
    let expected = NotificationStats {
        last_event_by_type: [
            (NotificationKind::Status.into(), at(0)),
            (NotificationKind::Quantity.into(), at(30)),
        ]
        .into(),
        missed_changes: 1,
        late_changes: 1,
        amazon_delay_ms: Some(16_000),
        queue_delay_ms: Some(4000),
        read_delay_ms: Some(1000),
    };
    assert_eq!(shelf.status().await.notifications, expected);

    shelf.set_clock(26 * 3600);
    assert_eq!(shelf.status().await.notifications.amazon_delay_ms, None);
}

#[tokio::test]
async fn the_last_notification_of_every_kind_is_recorded() {
    let shelf = Shelf::new().await;
    let mut expected = std::collections::BTreeMap::new();
    for (second, &kind) in (0..).zip(NotificationKind::ALL) {
        shelf.set_clock(second);
        shelf.send([Event { kind, ..event(kind.into(), "A") }]).await;
        expected.insert(kind.into(), at(second));
    }
    assert_eq!(shelf.status().await.notifications.last_event_by_type, expected);
}
