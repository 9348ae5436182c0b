//! Order, repeats and late events.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::net::TcpListener;
use trueshelf_core::event::{HeldReason, MessageKind};
use trueshelf_engine::Source;
use trueshelf_engine::queue::{Entry, Message, Queue, QueueError, Sqs};
use trueshelf_sim::{SqsAction, SqsEffect};

use super::{Site, changed, event};
use crate::rig::*;
use crate::wires::QueueWire;

#[tokio::test(start_paused = true)]
async fn aws_bug_02_a_group_is_applied_in_order_by_many_pollers_on_two_nodes() {
    let site = Site::fifo(1).await;
    let other = site.rig.another_engine();
    let _services =
        (site.serve(4).await, site.serve_on(other, Arc::new(QueueWire(site.queue.clone())), 4).await);
    let skus = ["A", "B", "C", "D", "E"];
    for turn in 0..25 {
        skus.iter().for_each(|sku| drop(site.queue.send_in_group(*sku, changed(sku, turn % 2 == 0))));
    }
    until(6.0, async || site.is_empty()).await;

    let expected: Vec<_> = ["assigned", "draining"].into_iter().cycle().take(25).collect();
    for sku in skus {
        assert_eq!(site.states(sku).await, expected, "{sku}");
    }
    assert_eq!((site.held().await, site.queue.stats().deliveries), (vec![], 125));
}

#[tokio::test(start_paused = true)]
async fn groups_go_side_by_side_while_one_waits_for_its_delete() {
    let site = Site::fifo(5).await;
    site.queue.fault(SqsAction::Delete, SqsEffect::Hang, Some(1));
    let _service = site.serve(2).await;
    site.send("slow", &["A"]);
    settle().await;
    site.send("slow", &["B"]);
    site.send("quick", &["C"]);
    pass(1.0).await;
    assert_eq!(site.assignments().await, ["A assigned A1", "C assigned A2"]);

    until(10.0, async || site.is_empty()).await;
    assert_eq!(site.assignments().await[1], "B assigned A3");
}

#[tokio::test(start_paused = true)]
async fn active_inactive_active_ends_active_though_the_first_and_last_bodies_are_equal() {
    let site = Site::fifo(1).await;
    let _service = site.serve(1).await;
    // In one batch, and then each in its own.
    for (sku, apart) in [("A", false), ("B", true)] {
        for active in [true, false, true] {
            site.queue.send_in_group(sku, changed(sku, active));
            if apart {
                settle().await;
            }
        }
        settle().await;
        assert_eq!(site.states(sku).await, ["assigned", "draining", "assigned"]);
    }
    assert_eq!(site.assignments().await, ["A assigned A1", "B assigned A2"]);
}

#[tokio::test(start_paused = true)]
async fn guarantee_03_a_redelivery_is_known_by_its_message_id_and_changes_nothing() {
    let site = Site::fifo(5).await;
    site.queue.fault(SqsAction::Delete, SqsEffect::FailEntries { sender_fault: true }, Some(1));
    for body in
        [event("PRODUCT_NEW", "A", true), changed("A", false), changed("A", true), changed("A", false)]
    {
        site.queue.send_in_group("A", body);
    }
    let _service = site.serve(1).await;
    until(31.0, async || site.is_empty()).await;

    assert_eq!(site.states("A").await, ["assigned", "draining", "assigned", "draining"]);
    assert_eq!((site.queue.stats().deliveries, site.stored().await, site.held().await), (8, 4, vec![]));
}

#[tokio::test(start_paused = true)]
async fn an_id_in_the_body_does_not_stand_in_for_the_queues() {
    let site = Site::fifo(1).await;
    for active in [true, false] {
        site.queue.send_in_group("A", changed("A", active).replacen('{', r#"{"id":"the same","#, 1));
    }
    let _service = site.serve(1).await;
    assert_eq!((site.assignments().await, site.held().await), (vec!["A draining A1".into()], vec![]));
}

#[tokio::test(start_paused = true)]
async fn across_groups_the_sent_time_decides_and_the_older_snapshot_is_held() {
    let site = Site::fifo(5).await;
    site.queue.send_in_group("one", changed("A", false));
    // Another consumer takes it, and dies.
    site.queue.receive(1, Duration::ZERO, secs(30.0)).await.unwrap();
    pass(1.0).await;
    site.queue.send_in_group("another", changed("A", true));
    let _service = site.serve(1).await;
    until(31.0, async || site.is_empty()).await;

    assert_eq!(site.states("A").await, ["assigned"]);
    assert_eq!(site.held().await, [(HeldReason::PossiblyStale, 1)]);
}

#[tokio::test(start_paused = true)]
async fn a_message_sent_before_a_pushed_event_is_held_and_one_sent_after_is_applied() {
    let site = Site::fifo(1).await;
    site.queue.send_in_group("A", changed("A", false));
    pass(1.0).await;
    let pushed = Source { carries: MessageKind::Catalog, ..source() };
    site.rig.engine.ingest_body(&pushed, changed("A", true)).await.unwrap();
    let _service = site.serve(1).await;
    assert_eq!(site.held().await, [(HeldReason::PossiblyStale, 1)]);

    site.queue.send_in_group("A", changed("A", false));
    settle().await;
    assert_eq!(site.states("A").await, ["assigned", "draining"]);
}

/// A queue whose clock runs backwards.
struct Backwards(QueueWire, Timestamp);

#[async_trait]
impl Queue for Backwards {
    async fn receive(&self, most: usize, wait: Duration, hide: Duration) -> Result<Vec<Message>, QueueError> {
        let mirrored = |at: Timestamp| self.1 - at.duration_since(self.1);
        let messages = self.0.receive(most, wait, hide).await?.into_iter();
        Ok(messages.map(|it| Message { sent_at: it.sent_at.map(mirrored), ..it }).collect())
    }

    async fn attributes(&self) -> Result<std::collections::BTreeMap<String, String>, QueueError> {
        self.0.attributes().await
    }

    async fn delete(&self, receipts: &[String]) -> Result<Vec<Entry>, QueueError> {
        self.0.delete(receipts).await
    }

    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<Vec<Entry>, QueueError> {
        self.0.hide(receipts, hide_for).await
    }
}

#[tokio::test(start_paused = true)]
async fn within_a_fifo_group_the_queues_order_beats_its_clock_and_on_a_standard_queue_it_does_not() {
    for (suffix, ending, held) in [(".fifo", "A draining A1", 0), ("", "A assigned A1", 1)] {
        let site = Site::new(suffix, 1).await;
        let queue = Backwards(QueueWire(site.queue.clone()), site.rig.amazon.now());
        let _service = site.serve_on(site.rig.engine.clone(), Arc::new(queue), 1).await;
        for active in [true, false] {
            site.queue.send_in_group("A", changed("A", active));
            pass(1.0).await;
        }
        assert_eq!((site.assignments().await, site.held().await.len()), (vec![ending.into()], held));
    }
}

#[tokio::test]
async fn the_sdk_gives_the_id_and_the_sent_time_and_a_group_only_from_a_fifo_queue() {
    let rig = Rig::new().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let sqs = Sqs::simulated(&format!("http://{}", listener.local_addr().unwrap()));
    tokio::spawn(trueshelf_sim::serve(listener, rig.amazon.clone(), rig.sqs.clone(), None));

    for (name, group) in [("catalog.fifo", Some("MX/A")), ("catalog", None)] {
        let queue = rig.sqs.create_queue(name);
        let id = queue.send_in_group("MX/A", changed("A", true));
        let sent_at = queue.receive(1, Duration::ZERO, Duration::ZERO).await.unwrap()[0].sent_at;
        let received = sqs.queue(queue.arn().parse().unwrap()).receive(10, Duration::ZERO, secs(30.0)).await;
        let message = received.unwrap().remove(0);
        assert_eq!((message.id, message.group.as_deref()), (Some(id), group));
        assert_eq!(message.sent_at.map(Timestamp::as_millisecond), Some(sent_at.as_millisecond()));
    }
}
