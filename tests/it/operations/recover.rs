use std::time::Duration;

use nix::sys::signal::Signal;
use trueshelf_sim::{OutgoingMessage, Sqs, SqsAction, SqsEffect, SqsOptions, SqsQueue};

use crate::rig::{Process, Rig, queue_section, runtime, until};

fn with_dead_letters() -> (Rig, SqsQueue) {
    let rig = Rig::new();
    let dead = rig.sqs.create_queue("dead");
    rig.append(&queue_section(&rig.sqs.create_queue("events").arn()));
    rig.append(&format!("dead_letters = [{:?}]\n", dead.arn()));
    (rig, dead)
}

/// Saves waiting for a killed process's first batch: a queue of the same name gives the same receipts.
fn reveal_first_batch(queue: &SqsQueue) {
    runtime().block_on(async {
        let twin = Sqs::new(SqsOptions::default()).create_queue(queue.name());
        (0..10).for_each(|_| twin.send("{}"));
        let batch = twin.receive(10, Duration::ZERO, Duration::ZERO).await.unwrap();
        let receipts: Vec<_> = batch.into_iter().map(|delivery| delivery.receipt).collect();
        queue.change_visibility(&receipts, Duration::ZERO).await.unwrap();
    });
    assert_eq!(queue.depth().hidden, 0);
}

#[test]
fn kill_9_loses_nothing() {
    let (rig, dead) = with_dead_letters();
    (0..35).for_each(|number| dead.send(rig.list_healthy(&format!("MUG-{number}"))));
    dead.fault(SqsAction::Delete, SqsEffect::Hang, Some(1));
    let recover = Process::spawn(&mut rig.command(&["recover"]));
    until("it asks to delete", || dead.stats().delete_calls == 1);
    recover.stop(Signal::SIGKILL);
    assert_eq!(rig.json(&["status"])["inbox"], 10, "it would have deleted what it hadn't stored");

    reveal_first_batch(&dead);
    rig.run("recover").exits(0).prints("25 accepted, 10 duplicate");
    assert_eq!(dead.depth().total(), 0);
    rig.run("reconcile").exits(0);
    rig.assert_copy_equals_amazon();
}

#[test]
fn it_says_why_messages_were_there_and_exits_3_if_some_are_held() {
    let (rig, dead) = with_dead_letters();
    let undelivered =
        OutgoingMessage::new(rig.list_healthy("MUG")).with_attribute("ERROR_CODE", "NO_PERMISSIONS");
    dead.send_message(undelivered).unwrap();
    dead.send("junk");
    rig.run("recover")
        .exits(3)
        .prints("NO_PERMISSIONS")
        .prints("queue's policy")
        .prints("1 accepted, 0 duplicate, 1 held");
    assert_eq!(dead.depth().total(), 0);
}

#[test]
fn it_fails_without_a_queue_to_drain() {
    Rig::new().run("recover").exits(2).complains("`dead_letters`");
    let (rig, _) = with_dead_letters();
    rig.edit(":dead", ":absent");
    rig.run("recover").exits(1).prints("NOT drained");
}
