//! The service, on the simulator's FIFO queue.

use nix::sys::signal::Signal;
use serde_json::json;

use super::{changed, consume, event, run, stocked, warehouse_on};
use crate::rig::until;

#[test]
fn business_errors_are_logged_by_name_with_context_and_successes_with_time_and_counts() {
    let rig = warehouse_on("shelf.db", 2);
    let queue = rig.sqs.create_queue("catalog.fifo");
    consume(&rig, &queue.arn(), 1);
    let bodies = [
        event("PRODUCT_NEW", "MUG", true),
        event("PRODUCT_NEW", "MUG", true),
        event("PRODUCT_NEW", "MUG", false),
        event("PRODUCT_DELETED", "MUG", false),
        json!({"type": "PRODUCT_NEW"}),
    ];
    let ids = bodies.map(|body| queue.send_in_group("US/MUG", body.to_string()));
    let mut node = rig.start();
    until("the queue is empty", || queue.depth().total() == 0);
    let mut late = changed("MUG", false);
    (late["id"], late["sent_at"]) = (json!("late"), json!("2020-01-01T00:00:00Z"));
    assert_eq!(node.request("POST", "/v1/catalog-events", late.to_string()).1["held"], 1);

    let success = node.process.await_log("catalogue events processed");
    let counts = "origin=\"queue catalog.fifo\" accepted=1 duplicate=1 held=3 assignments=1 elapsed_ms=";
    assert!(success.trim().strip_prefix(counts).is_some_and(|time| time.parse::<u64>().is_ok()), "{success}");
    let (log, product) =
        (node.stop(Signal::SIGTERM).exits(0).never_says("ERROR").stderr, "sku=\"MUG\" country=\"US\"");
    let expected = [
        (&*ids[1], "AlreadyExistsAssignmentError", product),
        (&ids[2], "AlreadyExistsAssignmentError", "held as conflict"),
        (&ids[3], "UnprocessableEventTypeError", "PRODUCT_DELETED"),
        (&ids[4], "MalformedMessageError", "origin=\"queue catalog.fifo\""),
        ("late", "StaleSnapshotError", product),
    ];
    for (id, name, context) in expected {
        let line = log.lines().find(|line| line.contains(&format!("id={id:?}"))).expect(&log);
        assert!([" WARN ", name, context].iter().all(|words| line.contains(words)), "{line}");
    }
    run(&rig, "assignments history --sku MUG").prints(&format!("queue catalog.fifo event {}", ids[0]));
}

#[test]
fn what_a_token_changes_is_logged_with_its_name() {
    let rig = stocked();
    let node = rig.start();
    for target in ["/v1/bins/import?dry_run=true", "/v1/bins/import"] {
        assert_eq!(node.request("POST", target, "warehouse,bin\nW1,B1").0, 200);
    }
    assert_eq!(node.request("POST", "/v1/bins/block?warehouse=W1&bin=B1", "").0, 200);
    let log = node.process.stderr();
    let lines: Vec<_> = log.lines().filter(|line| line.contains("actor=\"ops\"")).collect();
    assert!(
        lines.len() == 2 && lines[0].contains("rows=1 held=0 assignments=1") && lines[1].contains("B1"),
        "{log}"
    );
}

#[test]
fn json_has_the_shapes_of_the_api() {
    let rig = stocked();
    let node = rig.start();
    run(&rig, "classes set --sku MUG --class frozen").exits(0);
    let pairs = [
        ("warehouses list", "warehouses"),
        ("warehouses check", "warehouses/check"),
        ("bins list --limit 2", "bins?limit=2"),
        ("products list", "products"),
        ("assignments list", "assignments?order=walk"),
        ("assignments list --order sku", "assignments"),
        ("assignments history --sku MUG", "assignments/history?sku=MUG"),
        ("lookup A2", "lookup?q=A2"),
        ("mismatches", "mismatches"),
    ];
    for (line, target) in pairs {
        assert_eq!(
            run(&rig, &format!("{line} --json")).exits(0).json(),
            node.get(&format!("/v1/{target}")),
            "{line}"
        );
    }
    rig.write("more.csv", "warehouse,bin\nW1,A1\nW2,A1\n");
    let report = node.request("POST", "/v1/bins/import?dry_run=true", "warehouse,bin\nW1,A1\nW2,A1\n").1;
    assert_eq!(run(&rig, "bins import more.csv --dry-run --json").exits(0).json(), report);
}
