//! The queue consumer, and the bugs that other SQS consumers have had.

use serde_json::json;
use trueshelf_core::event::HeldReason;
use trueshelf_sim::{SqsAction, SqsEffect, SqsQueue};
use trueshelf_store::{HeldFilter, PageRequest};

use crate::rig::*;

fn refusal(status: u16, code: &str) -> SqsEffect {
    SqsEffect::Error { status, code: code.into() }
}

/// Takes any message that is received a second time.
fn strict_dead_letters(rig: &Rig) -> SqsQueue {
    let dead_letters = rig.sqs.create_queue("dead-letters");
    rig.queue.redrive_to(&dead_letters, 1);
    dead_letters
}

fn rotation() -> serde_json::Value {
    json!({
        "notificationType": "APPLICATION_OAUTH_CLIENT_NEW_SECRET",
        "payload": { "applicationOAuthClientNewSecret": { "newClientSecret": "amzn1.oa2-cs.v1.0123abcd" } },
    })
}

#[tokio::test(start_paused = true)]
async fn aws_bug_04_a_bad_message_is_held_and_deleted_and_takes_no_good_one_with_it() {
    let rig = Rig::new().await;
    let dead_letters = strict_dead_letters(&rig);
    ["not JSON", "{\"cut\":", "[]", " "].into_iter().for_each(|body| rig.queue.send(body));
    rig.enqueue(3);
    let _service = rig.serve().await;
    let status = rig.status().await;
    assert_eq!(
        (status.inbox, status.held, rig.queue.depth().total(), dead_letters.depth().total()),
        (3, 4, 0, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn aws_bug_06_entries_that_fail_inside_a_200_are_tried_again() {
    let rig = Rig::new().await;
    rig.queue.fault(SqsAction::Delete, SqsEffect::FailEntries { sender_fault: false }, Some(1));
    rig.queue.fault(SqsAction::Delete, SqsEffect::OmitEntries, Some(1));
    rig.enqueue(4);
    let _service = rig.serve().await;
    pass(3.0).await;
    let report = rig.queue_report().await;
    assert_eq!((report.received, report.deleted, report.delete_failures, report.problem), (4, 4, 0, None));
    assert_eq!(rig.queue.depth().total(), 0);
}

#[tokio::test(start_paused = true)]
async fn aws_bug_07_no_empty_batch_is_sent() {
    let rig = Rig::new().await;
    rig.queue.send(rotation().to_string());
    let _service = rig.serve().await;
    pass(12.0).await;
    let stats = rig.queue.stats();
    assert_eq!((stats.receives, stats.delete_calls, stats.visibility_calls), (4, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_08_one_message_twice_in_a_batch_is_stored_once_and_deleted_twice() {
    let rig = Rig::with(Setup { duplicate_chance: 1.0, ..Setup::default() }).await;
    rig.enqueue(5);
    let _service = rig.serve().await;
    let stats = rig.queue.stats();
    assert_eq!((stats.delete_calls, stats.deleted, rig.status().await.inbox), (1, 10, 5));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_09_a_shutdown_lets_the_open_poll_end_and_finishes_its_messages() {
    let rig = Rig::new().await;
    let service = rig.serve().await;
    tokio::join!(service.stop(), async {
        pass(2.0).await;
        rig.enqueue(13);
    });
    let depth = rig.queue.depth();
    assert_eq!((rig.status().await.inbox, depth.hidden, depth.visible), (10, 0, 3));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_09_a_shutdown_gives_back_what_it_cannot_store_and_does_not_receive_it_again() {
    let rig = Rig::with(Setup { pollers: 4, ..Setup::default() }).await;
    let dead_letters = strict_dead_letters(&rig);
    let service = rig.serve().await;
    rig.break_database("INSERT ON inbox");
    rig.enqueue(3);
    settle().await;
    assert!(service.stop().await <= 5.0);
    pass(1.5).await;
    assert_eq!((rig.queue.depth().visible, dead_letters.depth().total()), (3, 0));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_09_a_shutdown_is_bounded_when_sqs_is_silent() {
    for action in [SqsAction::Receive, SqsAction::Delete] {
        let rig = Rig::new().await;
        rig.queue.fault(action, SqsEffect::Hang, None);
        rig.enqueue(1);
        let took = rig.serve().await.stop().await;
        assert!(took <= 13.0, "{took} s with a silent {action:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn aws_bug_10_a_call_that_never_returns_is_given_up() {
    let rig = Rig::new().await;
    rig.queue.fault(SqsAction::Receive, SqsEffect::Hang, Some(1));
    rig.queue.fault(SqsAction::Delete, SqsEffect::Hang, Some(1));
    rig.enqueue(1);
    let _service = rig.serve().await;
    until(23.0, async || rig.queue.depth().total() == 0).await;
    assert_eq!(rig.queue.stats().deliveries, 1);
}

#[tokio::test(start_paused = true)]
async fn aws_bug_11_polling_outlives_errors_and_status_shows_the_last_good_poll() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.queue.fault(SqsAction::Receive, refusal(500, "InternalError"), None);
    pass(20.0).await;
    let report = rig.queue_report().await;
    assert!(report.problem.unwrap().contains("InternalError"));
    assert_eq!(rig.amazon.now().duration_since(report.last_poll_at.unwrap()).as_secs(), 15);

    rig.queue.clear_faults();
    rig.enqueue(1);
    until(21.0, async || rig.queue_report().await.problem.is_none()).await;
    assert_eq!(rig.queue.depth().total(), 0);
}

#[tokio::test(start_paused = true)]
async fn aws_bug_12_a_missing_queue_is_retried_slowly() {
    let rig = Rig::new().await;
    rig.queue.fault(SqsAction::Receive, refusal(400, "AWS.SimpleQueueService.NonExistentQueue"), None);
    let _service = rig.serve().await;
    pass(60.0).await;
    assert!((5..=10).contains(&rig.queue.stats().receives), "{:?}", rig.queue.stats());
    assert!(rig.queue_report().await.problem.unwrap().contains("NonExistentQueue"));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_13_failing_deletes_show_in_status_though_polls_succeed() {
    let rig = Rig::new().await;
    rig.queue.fault(SqsAction::Delete, refusal(403, "AccessDenied"), None);
    rig.enqueue(2);
    let _service = rig.serve().await;
    pass(20.0).await;
    let report = rig.queue_report().await;
    assert!(report.delete_failures == 2 && report.problem.unwrap().contains("AccessDenied"));

    rig.queue.clear_faults();
    pass(12.0).await;
    assert_eq!(
        (rig.queue_report().await.problem, rig.queue.depth().total(), rig.status().await.inbox),
        (None, 0, 2)
    );
}

#[tokio::test(start_paused = true)]
async fn aws_bug_15_dead_receipts_are_dropped_and_other_retries_are_bounded() {
    for (sender_fault, calls) in [(true, 3), (false, 9)] {
        let rig = Rig::new().await;
        rig.queue.fault(SqsAction::Delete, SqsEffect::FailEntries { sender_fault }, None);
        rig.enqueue(25);
        let _service = rig.serve().await;
        pass(10.0).await;
        assert_eq!((rig.queue.stats().delete_calls, rig.queue_report().await.delete_failures), (calls, 25));
    }
}

#[tokio::test(start_paused = true)]
async fn aws_bug_16_while_nothing_can_be_stored_nothing_more_is_received_or_dead_lettered() {
    let rig = Rig::with(Setup { pollers: 2, ..Setup::default() }).await;
    let dead_letters = strict_dead_letters(&rig);
    rig.break_database("INSERT ON inbox");
    let _service = rig.serve().await;
    rig.enqueue(50);
    pass(100.0).await;
    assert_eq!((rig.queue.stats().receives, rig.queue.depth().hidden), (2, 20));

    rig.mend_database();
    until(2.0, async || rig.queue.depth().total() == 0).await;
    assert_eq!((rig.status().await.inbox, dead_letters.depth().total()), (50, 0));
}

#[tokio::test(start_paused = true)]
async fn an_idle_consumer_stops_polling_while_the_database_is_down() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.break_database("UPDATE ON nodes");
    pass(6.0).await;
    rig.enqueue(3);
    pass(20.0).await;
    assert_eq!((rig.queue.stats().receives, rig.queue.depth().visible), (1, 3));

    rig.mend_database();
    until(1.1, async || rig.queue.depth().total() == 0).await;
    rig.until_verified(1.0).await;
}

#[tokio::test(start_paused = true)]
async fn a_message_in_hand_stays_hidden_and_comes_back_within_30_seconds_of_a_crash() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON inbox");
    rig.queue.fault(SqsAction::ChangeVisibility, SqsEffect::Hang, Some(1));
    rig.enqueue(1);
    let service = rig.serve().await;
    for _ in 0..70 {
        pass(1.0).await;
        assert_eq!(rig.queue.depth().hidden, 1);
    }
    service.kill().await;
    until(30.0, async || rig.queue.depth().visible == 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_left_on_its_queue_and_not_stored() {
    let rig = Rig::new().await;
    rig.queue.send(json!([rig.create(SELLER, &[MUG])[0].envelope(), rotation()]).to_string());
    rig.enqueue(2);
    let _service = rig.serve().await;
    pass(31.0).await;

    assert_eq!((rig.status().await.inbox, rig.queue.depth().total()), (3, 1));
    let held =
        rig.engine.store().held_list(HeldFilter::default(), PageRequest::default()).await.unwrap().items;
    let held: Vec<_> = held.into_iter().map(|it| (it.reason, it.body, it.count)).collect();
    assert_eq!(held, [(HeldReason::Secret, None, 2)]);
}

#[tokio::test(start_paused = true)]
async fn guarantee_01_a_broken_array_in_a_message_is_held_whole() {
    let rig = Rig::new().await;
    let body = format!("[{}, {{\"cut", rig.create(SELLER, &[MUG])[0].envelope());
    rig.queue.send(body.clone());
    let _service = rig.serve().await;
    until(5.0, async || rig.queue.depth().total() == 0).await;
    assert_eq!((rig.held().await.remove(0).body, rig.status().await.inbox), (Some(body), 0));
}
