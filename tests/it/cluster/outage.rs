//! The server crashes, and comes back.

use std::collections::BTreeSet;
use std::thread;

use parking_lot::Mutex;

use super::postgres::Server;
use super::{await_spread, rig_with, start_together, stock};
use crate::rig::{queue_section, until};

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn guarantee_01_a_crash_of_its_own_server_under_load_loses_nothing_acknowledged_and_needs_no_restart() {
    let server = Server::new();
    // On this default, a crash would lose the latest commits.
    server.sql("ALTER DATABASE postgres SET synchronous_commit = off");
    let (rig, sellers) = rig_with(&server.url(), 2);
    let queue = rig.sqs.create_queue("events");
    rig.configure(
        std::fs::read_to_string(rig.path("trueshelf.toml")).unwrap() + &queue_section(&queue.arn()),
    );
    let mut nodes = start_together::<2>(&rig);
    await_spread(1, &nodes);

    let (acknowledged, refused) = (Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for (pusher, node) in nodes.iter().chain(&nodes).enumerate() {
            let (rig, sellers, acknowledged, refused) = (&rig, &sellers, &acknowledged, &refused);
            scope.spawn(move || {
                for sku in (0..2000).map(|number| format!("MUG-{pusher}-{number}")) {
                    let event = stock(rig, &sellers[pusher % 2..][..1], &sku, 1);
                    match node.request("POST", "/v1/events", event.clone()) {
                        (200, _) => acknowledged.lock().insert(sku),
                        (503, _) => return refused.lock().push(event),
                        other => panic!("{other:?}"),
                    };
                }
            });
        }
        until("the load is under way", || acknowledged.lock().len() >= 100);
        server.crash();
    });
    let refused = refused.into_inner().concat();
    assert_eq!(refused.lines().count(), 4, "the load ended before the crash");

    for node in &mut nodes {
        node.process.await_log("can't write");
        assert_eq!(node.request("POST", "/v1/events", refused.clone()).0, 503);
        assert_eq!(node.request("GET", "/readyz", "").0, 503);
        assert_eq!(node.request("GET", "/healthz", "").0, 200);
    }
    // Polls that were already waiting take a few of these, and keep them hidden.
    const QUEUED: usize = 120;
    (0..QUEUED).for_each(|number| queue.send(rig.list_healthy(&format!("CUP-{number}"))));
    for node in &nodes {
        assert_eq!(node.request("POST", "/v1/events", refused.clone()).0, 503);
    }
    let depth = queue.depth();
    assert!(depth.total() == QUEUED && depth.visible > 0, "{depth:?}");

    server.start();
    let stored: BTreeSet<_> = server.sql("SELECT sku FROM inbox").lines().map(str::to_owned).collect();
    assert_eq!(acknowledged.into_inner().difference(&stored).next(), None);
    for node in &mut nodes {
        node.process.await_log("the database is back");
        until("it is ready", || node.request("GET", "/readyz", "").0 == 200);
        node.push(refused.clone());
    }
    until("the queue is empty", || queue.depth().total() == 0);
    await_spread(1, &nodes);
    nodes[0].await_clean();
    assert_eq!(nodes[1].status()["inbox"], rig.amazon.keys().len());
    rig.assert_copy_equals_amazon();
}
