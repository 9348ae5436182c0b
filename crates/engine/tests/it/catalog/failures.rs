//! Business errors, technical errors and outages.

use std::sync::Arc;

use trueshelf_core::event::HeldReason;
use trueshelf_sim::{SqsAction, SqsEffect};

use super::{Site, changed, event};
use crate::rig::*;
use crate::wires::QueueWire;

/// Fails every message, and leaves the node's heartbeat alone.
const REGISTER: &str = "UPDATE ON register";

#[tokio::test(start_paused = true)]
async fn aws_bug_01_a_group_stops_at_its_first_failure() {
    let site = Site::fifo(5).await;
    site.poison("BAD");
    site.send("one", &["BEFORE", "BAD", "BEHIND"]);
    let _service = site.serve(4).await;
    pass(70.0).await;
    assert_eq!(site.assignments().await, ["BEFORE assigned A1"]);
    assert_eq!((site.queue.stats().deleted, site.queue.depth().total(), site.stored().await), (1, 2, 1));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_03_a_failure_fails_no_other_group_in_its_batch_or_after_it() {
    let site = Site::fifo(5).await;
    site.poison("BAD");
    site.send("one", &["A"]);
    site.send("two", &["BAD", "BEHIND"]);
    site.send("three", &["B", "C"]);
    let _service = site.serve(1).await;
    assert_eq!(site.assignments().await, ["A assigned A1", "B assigned A2", "C assigned A3"]);

    site.send("three", &["D", "E"]);
    settle().await;
    assert_eq!((site.stored().await, site.queue.depth().total()), (5, 2));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_04_business_errors_are_deleted_and_held_and_their_group_goes_on() {
    let site = Site::fifo(1).await;
    let bodies = [
        event("PRODUCT_NEW", "A", true),
        event("PRODUCT_NEW", "A", true),
        event("PRODUCT_NEW", "A", false),
        event("PRODUCT_DELETED", "A", false),
        "not JSON".to_owned(),
        changed("A", false).replace("\"active\":false", "\"active\":null"),
        format!("[{}]", changed("A", false)),
        changed("B", true),
    ];
    bodies.into_iter().for_each(|body| drop(site.queue.send_in_group("one", body)));
    let _service = site.serve(1).await;

    assert_eq!(site.assignments().await, ["A assigned A1", "B assigned A2"]);
    let mut held = site.held().await;
    held.sort();
    let malformed = (HeldReason::Malformed, 1);
    assert_eq!(
        held,
        [malformed, malformed, malformed, (HeldReason::Conflict, 1), (HeldReason::UnsupportedType, 1)]
    );
    assert_eq!((site.stored().await, site.is_empty(), site.dead().await), (8, true, vec![]));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_04_a_message_that_keeps_failing_is_dead_lettered_alone_and_those_behind_it_are_applied() {
    for (max_receives, pollers) in [(2, 1), (5, 4)] {
        let site = Site::fifo(max_receives).await;
        site.poison("BAD");
        site.send("one", &["BAD", "X", "Y"]);
        let _service = site.serve(pollers).await;
        pass(20.0).await;
        site.send("two", &["OTHER"]);
        pass(2.0).await;
        assert_eq!(site.assignments().await, ["OTHER assigned A1"]);
        let problem = site.rig.queue_report().await.problem.unwrap();
        assert!(problem.contains("holds up its group") && problem.contains("disk fault"), "{problem}");

        until(f64::from(max_receives) * 30.0, async || site.is_empty()).await;
        assert_eq!(site.dead().await, [changed("BAD", true)]);
        assert_eq!(site.assignments().await, ["OTHER assigned A1", "X assigned A2", "Y assigned A3"]);
        until(25.0, async || site.rig.queue_report().await.problem.is_none()).await;
    }
}

#[tokio::test(start_paused = true)]
async fn aws_bug_04_on_two_nodes_those_behind_a_failing_message_are_spared_too() {
    let site = Site::fifo(5).await;
    site.poison("BAD");
    site.send("one", &["BAD", "X"]);
    let first = site.serve(1).await;
    // The second has seen no failure when the message comes again.
    first.stop().await;
    let other = site.rig.another_engine();
    let _services =
        (site.serve_on(other, Arc::new(QueueWire(site.queue.clone())), 2).await, site.serve(2).await);
    until(160.0, async || site.is_empty()).await;
    assert_eq!(site.dead().await, [changed("BAD", true)]);
    assert_eq!(site.assignments().await, ["X assigned A1"]);
}

#[tokio::test(start_paused = true)]
async fn aws_bug_05_a_group_that_failed_is_tried_again_and_full_batches_return() {
    let site = Site::fifo(5).await;
    site.poison("BAD");
    site.send("one", &["BAD", "BEHIND"]);
    let _service = site.serve(1).await;
    site.rig.mend_database();
    until(31.0, async || site.is_empty()).await;
    assert_eq!(site.assignments().await, ["BAD assigned A1", "BEHIND assigned A2"]);

    pass(25.0).await;
    let before = site.queue.stats().delete_calls;
    site.send("one", &["C"; 10]);
    settle().await;
    assert_eq!((site.is_empty(), site.queue.stats().delete_calls - before), (true, 1));
}

#[tokio::test(start_paused = true)]
async fn on_a_standard_queue_a_failure_holds_up_nothing_and_batches_stay_full() {
    let site = Site::new("", 2).await;
    site.poison("BAD");
    site.send("tenant", &["BAD", "BEHIND"]);
    let _service = site.serve(1).await;
    assert_eq!(site.assignments().await, ["BEHIND assigned A1"]);

    site.send("tenant", &["C"; 10]);
    pass(2.0).await;
    assert_eq!((site.stored().await, site.queue.stats().delete_calls), (11, 2));
    assert!(site.rig.queue_report().await.problem.unwrap().starts_with("a message can't be stored: "));
    until(60.0, async || site.is_empty()).await;
    assert_eq!(site.dead().await, [changed("BAD", true)]);
}

#[tokio::test(start_paused = true)]
async fn aws_bug_14_visibility_is_extended_while_a_message_is_held_so_that_its_delete_succeeds() {
    let site = Site::fifo(1).await;
    site.rig.break_database(REGISTER);
    site.send("one", &["A", "B"]);
    let _service = site.serve(1).await;
    for _ in 0..100 {
        pass(1.0).await;
        assert_eq!(site.queue.depth().hidden, 2);
    }
    site.rig.mend_database();
    until(1.1, async || site.is_empty()).await;
    assert_eq!((site.queue.stats().deliveries, site.queue.stats().deleted), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_14_an_extension_that_fails_is_tried_again_before_the_message_shows() {
    let effects = [
        SqsEffect::Error { status: 500, code: "InternalError".into() },
        SqsEffect::FailEntries { sender_fault: false },
        SqsEffect::OmitEntries,
    ];
    for effect in effects {
        let site = Site::fifo(1).await;
        site.rig.break_database(REGISTER);
        site.queue.fault(SqsAction::ChangeVisibility, effect.clone(), Some(5));
        site.send("one", &["A"]);
        let _service = site.serve(1).await;
        pass(45.0).await;
        assert_eq!(site.queue.depth().hidden, 1, "{effect:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn aws_bug_14_an_expired_receipt_is_not_fatal_and_is_not_hammered() {
    let site = Site::fifo(2).await;
    site.rig.break_database(REGISTER);
    site.queue.fault(SqsAction::ChangeVisibility, SqsEffect::FailEntries { sender_fault: true }, None);
    [true, false].into_iter().for_each(|active| drop(site.queue.send_in_group("A", changed("A", active))));
    let _service = site.serve(1).await;
    pass(140.0).await;
    assert!(site.queue.depth().visible == 2 && site.queue.stats().visibility_calls <= 25);

    site.rig.mend_database();
    until(2.0, async || site.is_empty()).await;
    assert_eq!(site.states("A").await, ["assigned", "draining"]);
    assert_eq!((site.queue.stats().deliveries, site.dead().await), (4, vec![]));
}

#[tokio::test(start_paused = true)]
async fn aws_bug_16_an_outage_of_any_length_sends_nothing_to_the_dead_letter_queue() {
    let every_write = "UPDATE schema_version SET moved_to = 'elsewhere'";
    let refusing =
        |writes| format!("CREATE TRIGGER fault BEFORE {writes} BEGIN SELECT raise(ABORT, 'fault'); END");
    let outages = [
        (every_write.to_owned(), "UPDATE schema_version SET moved_to = NULL", 900.0),
        (refusing(REGISTER), "DROP TRIGGER fault", 100.0),
        (refusing("INSERT ON catalog_inbox"), "DROP TRIGGER fault", 100.0),
        (refusing("INSERT ON assignments"), "DROP TRIGGER fault", 100.0),
    ];
    for (start, end, seconds) in outages {
        // A second delivery of any message would be its last.
        let site = Site::fifo(1).await;
        let _service = site.serve(2).await;
        site.rig.sql(&start);
        skus(35).iter().for_each(|sku| site.send(sku, &[sku]));
        pass(seconds).await;
        assert_eq!((site.queue.depth().total(), site.queue.stats().deliveries), (35, 20), "{start}");

        site.rig.sql(end);
        until(3.0, async || site.is_empty()).await;
        assert_eq!((site.assignments().await.len(), site.dead().await), (35, vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_in_an_outage_gives_a_group_back_whole_and_in_order() {
    let site = Site::fifo(2).await;
    site.rig.break_database(REGISTER);
    site.send("one", &["C", "B", "A"]);
    assert!(site.serve(4).await.stop().await <= 5.0);

    site.rig.mend_database();
    let _service = site.serve(4).await;
    until(6.1, async || site.is_empty()).await;
    assert_eq!(site.assignments().await, ["A assigned A3", "B assigned A2", "C assigned A1"]);
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_left_to_the_dead_letter_policy_and_takes_nothing_with_it() {
    let site = Site::fifo(2).await;
    let secret = r#"{"clientSecret": "amzn1.oa2-cs.v1.0123abcd"}"#;
    site.queue.send_in_group("one", secret);
    site.send("one", &["A"]);
    let _service = site.serve(1).await;
    until(61.0, async || site.is_empty()).await;
    assert_eq!(site.assignments().await, ["A assigned A1"]);
    assert_eq!((site.held().await, site.dead().await), (vec![(HeldReason::Secret, 2)], vec![secret.into()]));
}

#[tokio::test(start_paused = true)]
async fn a_fault_in_any_one_table_is_an_outage_and_no_messages_fault() {
    for writes in
        ["UPDATE ON bins", "INSERT ON occupants", "INSERT ON held", "INSERT ON history", "INSERT ON changes"]
    {
        let site = Site::fifo(1).await;
        site.rig.break_database(writes);
        site.queue.send_in_group("a", "junk");
        site.send("a", &["MUG"]);
        let _service = site.serve(1).await;
        tokio::time::sleep(std::time::Duration::from_secs(35)).await;
        site.rig.mend_database();
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;

        assert_eq!(
            (site.assignments().await, site.dead().await),
            (vec!["MUG assigned A1".to_owned()], vec![]),
            "{writes}"
        );
    }
}
