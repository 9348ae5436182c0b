use std::time::Duration;

use tokio::time::{Instant, advance, sleep};
use trueshelf_sim::{Delivery, EntryResult, OutgoingMessage, Sqs, SqsOptions, SqsQueue};

use crate::support::SECOND;

const HIDDEN_FOR: Duration = Duration::from_secs(5);

/// Each body's first letter is its group.
fn send_all(queue: &SqsQueue, bodies: &str) {
    for body in bodies.split(' ') {
        queue.send_in_group(&body[..1], body);
    }
}

fn queue_with(bodies: &str) -> SqsQueue {
    let queue = Sqs::new(SqsOptions::default()).create_queue("catalog.fifo");
    send_all(&queue, bodies);
    queue
}

async fn take(queue: &SqsQueue, max: usize) -> Vec<Delivery> {
    queue.receive(max, Duration::ZERO, HIDDEN_FOR).await.unwrap()
}

fn bodies(deliveries: &[Delivery]) -> String {
    deliveries.iter().map(|delivery| delivery.body.as_str()).collect::<Vec<_>>().join(" ")
}

fn receipts(deliveries: &[Delivery]) -> Vec<String> {
    deliveries.iter().map(|delivery| delivery.receipt.clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_group_is_withheld_until_all_that_was_received_is_deleted() {
    let queue = queue_with("a1 b1 a2 a3 c1 b2");
    let held = take(&queue, 2).await;
    assert_eq!((bodies(&held), bodies(&take(&queue, 10).await)), ("a1 a2".into(), "b1 b2 c1".into()));
    queue.delete(&receipts(&held[..1])).await.unwrap();

    let began = Instant::now();
    let (woken, ()) = tokio::join!(queue.receive(10, 20 * SECOND, HIDDEN_FOR), async {
        sleep(SECOND).await;
        queue.delete(&receipts(&held[1..])).await.unwrap();
    });
    assert_eq!((bodies(&woken.unwrap()), began.elapsed()), ("a3".into(), SECOND));
}

#[tokio::test(start_paused = true)]
async fn only_the_messages_before_the_first_hidden_one_return() {
    for (released, returns) in [(0..1, "a1"), (2..3, ""), (0..3, "a1 a2 a3 a4")] {
        let queue = queue_with("a1 a2 a3 a4");
        let held = take(&queue, 3).await;
        queue.change_visibility(&receipts(&held[released]), Duration::ZERO).await.unwrap();
        assert_eq!(bodies(&take(&queue, 10).await), returns);
    }
    let queue = queue_with("a1 a2 a3");
    let held = take(&queue, 3).await;
    queue.change_visibility(&receipts(&held[1..2]), 60 * SECOND).await.unwrap();
    advance(HIDDEN_FOR).await;
    assert_eq!(bodies(&take(&queue, 10).await), "a1");
}

#[tokio::test(start_paused = true)]
async fn an_expired_receipt_fails_and_a_used_one_succeeds() {
    let queue = queue_with("a1");
    let expired = [EntryResult::Failed { code: "InvalidParameterValue".into(), sender_fault: true }];
    let old = receipts(&take(&queue, 1).await);
    advance(HIDDEN_FOR).await;
    assert_eq!(queue.delete(&old).await.unwrap(), expired);
    let new = receipts(&take(&queue, 1).await);
    for _ in 0..2 {
        assert_eq!(queue.delete(&old).await.unwrap(), expired);
        assert_eq!(queue.delete(&new).await.unwrap(), [EntryResult::Ok]);
    }
    assert_eq!(queue.depth().total(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_repeat_is_dropped_for_five_minutes_even_after_a_delete() {
    let sqs = Sqs::new(SqsOptions::default());
    let queue = sqs.create_queue_with("catalog.fifo", &[("ContentBasedDeduplication", "true")]).unwrap();
    let message = |body| OutgoingMessage::new(body).in_group("a");
    let first = queue.send_message(message("A")).unwrap();
    queue.delete(&receipts(&take(&queue, 1).await)).await.unwrap();
    advance(299 * SECOND).await;
    assert_eq!(queue.send_message(message("A")).unwrap(), first);
    for body in ["A", "B"] {
        queue.send_message(message(body).deduplicated_by("given")).unwrap();
    }
    advance(SECOND).await;
    queue.send_message(message("A")).unwrap();
    assert_eq!(bodies(&take(&queue, 10).await), "A A");

    let strict = sqs.create_queue("strict.fifo");
    assert_eq!(strict.send_message(message("A")).unwrap_err().code, "InvalidParameterValue");
    assert_eq!(strict.send_message(OutgoingMessage::new("A")).unwrap_err().code, "MissingParameter");
}

#[tokio::test(start_paused = true)]
async fn a_repeated_attempt_gets_the_same_batch_until_it_is_touched() {
    let queue = queue_with("a1 a2 b1");
    let attempt =
        || async { queue.receive_attempt(Some("try"), 2, Duration::ZERO, HIDDEN_FOR).await.unwrap() };
    let lost = attempt().await;
    advance(4 * SECOND).await;
    assert_eq!(attempt().await, lost);
    advance(4 * SECOND).await;
    assert_eq!(queue.delete(&receipts(&lost[..1])).await.unwrap(), [EntryResult::Ok]);
    assert_eq!(bodies(&attempt().await), "b1");
}

#[tokio::test(start_paused = true)]
async fn a_dead_letter_keeps_its_id_until_it_is_moved_back() {
    let sqs = Sqs::new(SqsOptions::default());
    let queue = sqs.create_queue("catalog.fifo");
    let dead_letters = sqs.create_queue("dead.fifo");
    queue.redrive_to(&dead_letters, 1);
    queue.send_message(OutgoingMessage::new("a1").in_group("a").deduplicated_by("given")).unwrap();
    send_all(&queue, "a2");
    let first = take(&queue, 1).await.remove(0);
    advance(HIDDEN_FOR).await;
    let successor = take(&queue, 10).await;
    assert_eq!(bodies(&successor), "a2");

    let dead = take(&dead_letters, 1).await.remove(0);
    assert_eq!((&dead.message_id, dead.group_id.as_deref()), (&first.message_id, Some("a")));
    assert_eq!((dead.deduplication_id, dead.sent_at), (Some(dead.message_id), first.sent_at + HIDDEN_FOR));
    assert_eq!(dead.dead_letter_source, Some(queue.arn()));

    queue.delete(&receipts(&successor)).await.unwrap();
    advance(HIDDEN_FOR).await;
    assert_eq!(sqs.move_messages(&queue, None).unwrap_err().code, "InvalidParameterValue");
    assert_eq!(sqs.move_messages(&dead_letters, None), Ok(1));
    let back = take(&queue, 1).await.remove(0);
    assert!(back.message_id != first.message_id && back.sequence_number > successor[0].sequence_number);
    assert_eq!((back.body.as_str(), back.receive_count), ("a1", 1));
}

#[tokio::test(start_paused = true)]
async fn chance_never_repeats_or_reorders_inside_a_group() {
    let options = SqsOptions { reorder: true, duplicate_chance: 1.0, ..Default::default() };
    let queue = Sqs::new(options).create_queue("catalog.fifo");
    for number in 0..2_000 {
        queue.send_in_group((number % 50).to_string(), number.to_string());
    }
    let mut received: Vec<u32> = Vec::new();
    while queue.depth().total() > 0 {
        let batch = take(&queue, 7).await;
        queue.delete(&receipts(&batch)).await.unwrap();
        received.extend(batch.iter().map(|delivery| delivery.body.parse::<u32>().unwrap()));
    }
    assert_eq!(received.len(), 2_000);
    assert!((0..50).all(|group| received.iter().filter(|&number| number % 50 == group).is_sorted()));
}

#[tokio::test(start_paused = true)]
async fn a_group_on_a_standard_queue_locks_nothing() {
    let queue = Sqs::new(SqsOptions::default()).create_queue("events");
    send_all(&queue, "a1 a2");
    take(&queue, 1).await;
    let second = take(&queue, 1).await.remove(0);
    assert_eq!((second.group_id.as_deref(), second.sequence_number), (Some("a"), None));
}
