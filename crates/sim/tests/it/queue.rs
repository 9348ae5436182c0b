use std::time::Duration;

use tokio::time::{Instant, advance, sleep, timeout};
use trueshelf_sim::{Delivery, Depth, EntryResult, Sqs, SqsAction, SqsEffect, SqsOptions, SqsQueue};

use crate::support::SECOND;

const HIDDEN_FOR: Duration = Duration::from_secs(5);

fn queue_with(options: SqsOptions, bodies: impl IntoIterator<Item = impl Into<String>>) -> SqsQueue {
    let queue = Sqs::new(options).create_queue("events");
    bodies.into_iter().for_each(|body| queue.send(body));
    queue
}

async fn poll(queue: &SqsQueue) -> Vec<Delivery> {
    queue.receive(10, 20 * SECOND, HIDDEN_FOR).await.unwrap()
}

fn receipts(deliveries: &[Delivery]) -> Vec<String> {
    deliveries.iter().map(|delivery| delivery.receipt.clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_long_poll_wakes_on_a_send_an_expiry_or_a_release() {
    let queue = queue_with(SqsOptions::default(), [""; 0]);
    let began = Instant::now();
    assert_eq!((poll(&queue).await.len(), began.elapsed()), (0, 20 * SECOND));

    let (first, ()) = tokio::join!(poll(&queue), async {
        sleep(SECOND).await;
        queue.send("a");
    });
    assert_eq!((first[0].receive_count, began.elapsed()), (1, 21 * SECOND));
    let second = poll(&queue).await;
    assert_eq!((second[0].receive_count, began.elapsed()), (2, 26 * SECOND));

    let (third, ()) = tokio::join!(poll(&queue), async {
        sleep(SECOND).await;
        queue.change_visibility(&receipts(&second), Duration::ZERO).await.unwrap();
    });
    assert_eq!((third[0].receive_count, began.elapsed()), (3, 27 * SECOND));
}

#[tokio::test(start_paused = true)]
async fn only_the_newest_receipt_deletes_but_any_succeeds() {
    let queue = queue_with(SqsOptions::default(), ["a"]);
    let old = receipts(&poll(&queue).await);
    let new = receipts(&poll(&queue).await);
    assert_eq!(queue.delete(&old).await.unwrap(), [EntryResult::Ok]);
    assert_eq!(queue.depth(), Depth { visible: 0, hidden: 1 });
    advance(HIDDEN_FOR).await;
    assert_eq!(queue.depth(), Depth { visible: 1, hidden: 0 });
    for _ in 0..2 {
        assert_eq!(queue.delete(&new).await.unwrap(), [EntryResult::Ok]);
    }
    assert_eq!((queue.depth().total(), queue.stats().delete_calls, queue.stats().deleted), (0, 3, 1));
}

#[tokio::test(start_paused = true)]
async fn hiding_counts_from_the_call_and_ends_twelve_hours_after_the_receive() {
    let queue = queue_with(SqsOptions::default(), ["a"]);
    let held = receipts(&poll(&queue).await);
    advance(SECOND).await;
    let refused = EntryResult::Failed { code: "InvalidParameterValue".into(), sender_fault: true };
    assert_eq!(queue.change_visibility(&held, 43_200 * SECOND).await.unwrap(), [refused]);
    queue.change_visibility(&held, 10 * SECOND).await.unwrap();
    let extended = Instant::now();
    assert_eq!((poll(&queue).await.len(), extended.elapsed()), (1, 10 * SECOND));
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_shares_its_id_and_needs_its_own_delete() {
    let queue = queue_with(SqsOptions { duplicate_chance: 1.0, ..Default::default() }, ["a"]);
    let both = poll(&queue).await;
    assert_eq!((both.len(), &both[0].message_id), (2, &both[1].message_id));
    queue.delete(&receipts(&both[..1])).await.unwrap();
    assert_eq!(queue.depth().total(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_large_reordered_queue_delivers_everything_once() {
    let sent: Vec<_> = (0..20_000).map(|number| format!("{number:05}")).collect();
    let queue = queue_with(SqsOptions { reorder: true, ..Default::default() }, &sent);
    let mut received = Vec::new();
    while queue.depth().total() > 0 {
        let batch = poll(&queue).await;
        queue.delete(&receipts(&batch)).await.unwrap();
        received.extend(batch.into_iter().map(|delivery| delivery.body));
    }
    assert!(!received.is_sorted());
    received.sort();
    assert_eq!(received, sent);
}

#[tokio::test(start_paused = true)]
async fn the_receive_after_the_last_allowed_one_moves_a_message() {
    let sqs = Sqs::new(SqsOptions::default());
    let queue = sqs.create_queue("events");
    let dead_letters = sqs.create_queue("dead");
    queue.redrive_to(&dead_letters, 1);
    queue.send("a");
    let first = poll(&queue).await.remove(0);
    advance(HIDDEN_FOR).await;
    assert_eq!(dead_letters.depth().total(), 0);
    assert!(poll(&queue).await.is_empty());
    let moved = poll(&dead_letters).await.remove(0);
    assert_eq!((moved.message_id, moved.receive_count), (first.message_id, 2));
    assert_eq!(moved.dead_letter_source, Some(queue.arn()));
}

#[tokio::test(start_paused = true)]
async fn a_struck_call_changes_nothing() {
    let queue = queue_with(SqsOptions { latency: SECOND, ..Default::default() }, ["a"]);
    let began = Instant::now();
    let held = receipts(&poll(&queue).await);
    assert_eq!(began.elapsed(), SECOND);
    let throttled = SqsEffect::Error { status: 400, code: "RequestThrottled".into() };
    for effect in [throttled, SqsEffect::FailEntries { sender_fault: false }, SqsEffect::OmitEntries] {
        queue.fault(SqsAction::Delete, effect, Some(1));
    }
    queue.fault(SqsAction::Delete, SqsEffect::Hang, None);

    assert_eq!(queue.delete(&held).await.unwrap_err().code, "RequestThrottled");
    assert!(matches!(queue.delete(&held).await.unwrap()[0], EntryResult::Failed { sender_fault: false, .. }));
    assert_eq!(queue.delete(&held).await.unwrap(), [EntryResult::Unlisted]);
    assert!(timeout(600 * SECOND, queue.delete(&held)).await.is_err());
    assert_eq!(queue.depth().total(), 1);
    queue.clear_faults();
    queue.delete(&held).await.unwrap();
    assert_eq!(queue.depth().total(), 0);
}
