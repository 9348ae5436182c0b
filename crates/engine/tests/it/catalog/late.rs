//! Catalogue events that come back from a dead-letter queue, and forcing those that are held.

use std::time::Duration;

use trueshelf_core::event::{HeldReason, MessageKind};
use trueshelf_engine::{Counts, Retried, RetryRequest, Source};

use super::{Site, changed};
use crate::rig::*;

impl Site {
    /// Has the queue give up on these events.
    async fn give_up_on(&self, events: &[(&str, bool)]) {
        for (sku, active) in events {
            self.queue.send_in_group(*sku, changed(sku, *active));
            for _ in 0..2 {
                self.queue.receive(10, Duration::ZERO, Duration::ZERO).await.unwrap();
            }
            pass(1.0).await;
        }
    }

    async fn push(&self, events: String) {
        self.rig
            .engine
            .ingest_body(&Source { carries: MessageKind::Catalog, ..source() }, events)
            .await
            .unwrap();
    }

    async fn recover(&self) -> Counts {
        let queue = dead_letters(&self.dead_letters, MessageKind::Catalog);
        let recovered = self.rig.engine.recover(&queue, "ops", |_| {}).await;
        assert_eq!((recovered.error, self.dead_letters.depth().total()), (None, 0));
        recovered.counts
    }

    async fn retry(&self, force: bool, dry_run: bool) -> Retried {
        self.rig
            .engine
            .retry_held(RetryRequest { force, dry_run, ..RetryRequest::default() }, "ops")
            .await
            .unwrap()
    }
}

#[tokio::test(start_paused = true)]
async fn a_recovered_event_that_may_be_stale_is_held_with_a_preview_until_it_is_forced() {
    for suffix in [".fifo", ""] {
        let site = Site::new(suffix, 1).await;
        site.give_up_on(&[("A", false), ("B", true), ("B", false)]).await;
        site.push(changed("A", true)).await;
        assert_eq!(site.recover().await, Counts { accepted: 2, held: 1, ..Counts::default() });
        assert_eq!(site.held().await, [(HeldReason::PossiblyStale, 1)]);

        let case = site.rig.engine.held_case(1).await.unwrap().unwrap();
        let preview = case.if_forced.unwrap();
        assert!(case.stored_body.unwrap().contains(r#""active":true"#) && !preview.after.snapshot.active);
        assert_eq!(site.retry(false, false).await.still_held, 1);
        assert_eq!(site.retry(true, true).await.forced[0].changed.counts, preview.changed.counts);
        assert_eq!(site.assignments().await, ["A assigned A1", "B draining A2"]);

        assert_eq!(site.retry(true, false).await.forced[0].changed.counts, preview.changed.counts);
        assert_eq!((site.assignments().await[0].as_str(), site.held().await), ("A draining A1", vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_letter_newer_than_its_product_applies_only_where_its_queue_kept_its_time() {
    for (suffix, ending) in [("", "A draining A1"), (".fifo", "A assigned A1")] {
        let site = Site::new(suffix, 1).await;
        site.push(changed("A", true)).await;
        pass(1.0).await;
        site.give_up_on(&[("A", false)]).await;
        site.recover().await;
        assert_eq!(site.assignments().await, [ending]);
    }
}

#[tokio::test(start_paused = true)]
async fn recovery_leaves_what_follows_a_failing_message_in_its_group() {
    let site = Site::fifo(1).await;
    site.poison("BAD");
    for sku in ["BEFORE", "BAD", "BEHIND"] {
        site.dead_letters.send_in_group("one", changed(sku, true));
    }

    let queue = dead_letters(&site.dead_letters, MessageKind::Catalog);
    assert_eq!(site.rig.engine.recover(&queue, "ops", |_| {}).await.left, 2);
    assert_eq!(site.assignments().await, ["BEFORE assigned A1"]);
}

#[tokio::test(start_paused = true)]
async fn events_are_forced_in_the_order_in_which_they_were_sent() {
    let site = Site::fifo(1).await;
    site.push(changed("A", true)).await;
    for day in [3, 1, 2] {
        let marks = format!(r#"{{"sent_at":"2026-01-0{day}T00:00:00Z","#);
        site.push(
            changed("A", true)
                .replacen('{', &marks, 1)
                .replace(r#""barcode":"""#, &format!(r#""barcode":"{day}""#)),
        )
        .await;
    }
    let forced = site.retry(true, false).await.forced;
    assert_eq!(forced.iter().map(|it| &it.after.snapshot.barcode).collect::<Vec<_>>(), ["1", "2", "3"]);
}

#[tokio::test(start_paused = true)]
async fn a_recovered_event_is_not_undone_by_one_that_may_be_older() {
    let site = Site::fifo(1).await;
    site.give_up_on(&[("A", true)]).await;
    site.recover().await;

    site.push(changed("A", false).replacen('{', r#"{"sent_at":"2026-03-01T09:00:00Z","#, 1)).await;
    assert_eq!(site.assignments().await, ["A assigned A1"]);
    assert_eq!(site.held().await, [(HeldReason::PossiblyStale, 1)]);
}

#[tokio::test(start_paused = true)]
async fn a_retry_does_not_fault_a_queues_message_for_an_id_that_the_queue_ignores() {
    let site = Site::fifo(1).await;
    site.queue.send_in_group("A", r#"{"type": "PRODUCT_DELETED", "id": 123, "data": {}}"#);
    let _service = site.serve(1).await;
    pass(1.0).await;

    assert_eq!(site.retry(false, false).await.still_held, 1);
    assert_eq!(site.held().await, [(HeldReason::UnsupportedType, 1)]);
}
