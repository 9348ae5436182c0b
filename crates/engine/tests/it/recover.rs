//! Draining dead-letter queues of notifications.

use std::time::Duration;

use trueshelf_core::event::MessageKind;
use trueshelf_engine::queue::Recovered;
use trueshelf_sim::{OutgoingMessage, SqsAction, SqsEffect, SqsQueue};

use crate::rig::*;

const SECRET: &str =
    r#"{"payload": {"applicationOAuthClientNewSecret": {"newClientSecret": "amzn1.oa2-cs.v1.abc"}}}"#;

async fn recover(rig: &Rig, queue: &SqsQueue) -> Recovered {
    rig.engine.recover(&dead_letters(queue, MessageKind::Listings), "ops", |_| {}).await
}

#[tokio::test(start_paused = true)]
async fn both_kinds_of_dead_letter_are_taken_in_with_their_causes_and_only_a_secret_stays() {
    let rig = Rig::new().await;
    let dead = rig.sqs.create_queue("dead");
    rig.queue.redrive_to(&dead, 1);
    rig.enqueue(3);
    for _ in 0..2 {
        rig.queue.receive(10, Duration::ZERO, Duration::ZERO).await.unwrap();
    }
    let undelivered = rig.create(SELLER, &[MUG, "CUP"]);
    rig.notify(&undelivered[..1]).await;
    for notification in undelivered {
        let message = OutgoingMessage::new(notification.envelope().to_string());
        dead.send_message(message.with_attribute("ERROR_CODE", "NO_PERMISSIONS")).unwrap();
    }
    dead.send("junk");
    dead.send(SECRET);

    let Recovered { messages, counts, causes, left, error, .. } = recover(&rig, &dead).await;
    assert_eq!((messages, counts.accepted, counts.duplicate, counts.held), (7, 4, 1, 2));
    assert_eq!((left, error, dead.depth().total(), rig.status().await.dirty), (1, None, 1, 5));
    let count = |words: &str| causes.iter().find(|(cause, _)| cause.contains(words)).map(|(_, count)| *count);
    assert_eq!([count(&rig.queue.arn()), count("the queue's policy")], [Some(3), Some(2)], "{causes:?}");
}

#[tokio::test(start_paused = true)]
async fn guarantee_01_a_recovery_that_is_cut_off_or_cannot_store_loses_nothing() {
    let rig = Rig::new().await;
    rig.enqueue(25);
    rig.break_database("INSERT ON inbox");
    let failed = recover(&rig, &rig.queue).await;
    assert!(failed.error.unwrap().contains("disk fault") && failed.left == 25);
    rig.mend_database();
    pass(30.0).await;

    rig.queue.fault(SqsAction::Delete, SqsEffect::Hang, Some(1));
    assert!(tokio::time::timeout(secs(1.0), recover(&rig, &rig.queue)).await.is_err());
    assert_eq!((rig.status().await.inbox, rig.queue.depth().total()), (10, 25));

    // It waits for the batch that was left hidden.
    let Recovered { counts, left, error, .. } = recover(&rig, &rig.queue).await;
    assert_eq!((counts.accepted, counts.duplicate, left, error), (15, 10, 0, None));
    assert_eq!((rig.status().await.inbox, rig.queue.depth().total()), (25, 0));
}

#[tokio::test(start_paused = true)]
async fn what_a_staying_message_withholds_on_a_fifo_queue_is_counted_as_left() {
    let rig = Rig::new().await;
    let dead = rig.sqs.create_queue("dead.fifo");
    for number in 0..10 {
        dead.send_in_group("all", SECRET.replace("abc", &number.to_string()));
    }
    dead.send_in_group("all", rig.create(SELLER, &[MUG])[0].bare().to_string());
    assert_eq!((recover(&rig, &dead).await.left, dead.depth().total()), (11, 11));
}
