//! What reaches the dead-letter queue of a catalogue's FIFO queue, and what doesn't.

use super::postgres::{Schema, Server, psql};
use crate::register::fifo::{Fifo, Relay};
use crate::register::{changed, consume, places, warehouse_on};
use crate::rig::{Process, until};

#[test]
#[ignore = "needs PostgreSQL and MiniStack: run scripts/test"]
fn a_message_that_keeps_failing_is_logged_and_dead_lettered_while_other_groups_go_on() {
    let (schema, dead_letters, relay) = (Schema::new(), Fifo::create(None), Relay::new());
    let (rig, queue) = (warehouse_on(&schema.url, 5), Fifo::create(Some((&dead_letters, 3))));
    schema.sql("ALTER TABLE products ADD CONSTRAINT fault CHECK (sku <> 'BAD')");
    consume(&rig, &queue.arn, 1);
    queue.send("one", &["BEFORE", "BAD", "BEHIND"].map(|sku| changed(sku, true)));
    queue.send("two", &[changed("OTHER", true)]);

    let mut node = relay.start(&rig);
    let logged = node.process.await_log("technical error, to be retried");
    let context = ["\"fault\"", " id=", "group=\"one\"", "sku=\"BAD\" country=\"US\""];
    assert!(context.iter().all(|words| logged.contains(words)), "{logged}");

    until("the queue is empty", || queue.depth() == 0);
    assert_eq!(dead_letters.receive(), [changed("BAD", true)]);
    assert_eq!(places(&rig), ["BEFORE assigned A1", "OTHER assigned A2", "BEHIND assigned A3"]);
    assert_eq!(node.process.stderr().matches("technical error").count(), 3);
}

#[test]
#[ignore = "needs PostgreSQL and MiniStack: run scripts/test"]
fn a_crash_of_its_own_server_sends_nothing_to_the_dead_letter_queue() {
    let (server, dead_letters, relay) = (Server::new(), Fifo::create(None), Relay::new());
    let (rig, queue) = (warehouse_on(&server.url(), 30), Fifo::create(Some((&dead_letters, 2))));
    consume(&rig, &queue.arn, 1);
    let mut node = relay.start(&rig);
    // With the register locked the first batch is in hand, and unstored, when the server goes.
    let locking = "BEGIN; SELECT 1 FROM register FOR UPDATE; SELECT pg_sleep(60)";
    let _holder = Process::spawn(&mut psql(&server.url(), locking));
    let waiting_for = |event| server.sql(&format!("SELECT 1 FROM pg_stat_activity WHERE {event}"));
    until("the register is locked", || !waiting_for("wait_event = 'PgSleep'").is_empty());
    let events: Vec<_> = (1..=30).map(|number| changed(&format!("P{number}"), true)).collect();
    queue.send("US", &events);
    until("a batch waits for it", || !waiting_for("wait_event_type = 'Lock'").is_empty());
    server.crash();

    node.process.await_log("can't store");
    let receives = relay.count("ReceiveMessage");
    // That takes 10 s, in which a node that went on polling would receive them five times.
    until("it extends their visibility", || relay.count("ChangeMessageVisibilityBatch") > 0);
    assert_eq!((relay.count("ReceiveMessage"), queue.depth(), dead_letters.depth()), (receives, 30, 0));

    server.start();
    until("the queue is empty", || queue.depth() == 0);
    let expected: Vec<_> = (1..=30).map(|number| format!("P{number} assigned A{number}")).collect();
    assert_eq!((places(&rig), dead_letters.depth()), (expected, 0));
    assert!(!node.process.stderr().contains("technical error"));
}
