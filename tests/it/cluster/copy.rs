//! From SQLite to PostgreSQL.

use nix::sys::signal::Signal;
use serde_json::Value;

use super::postgres::Schema;
use super::{list, rig_with, stock};
use crate::rig::Node;

fn answers(node: &Node) -> Vec<Value> {
    let status = node.status();
    let counts =
        ["inbox", "listings", "dirty", "held", "states", "freshness"].map(|name| status[name].clone());
    let lists =
        ["/v1/listings", "/v1/listings?limit=3", "/v1/held", "/v1/changes"].map(|path| node.get(path));
    counts.into_iter().chain(lists).collect()
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn after_a_copy_answers_identities_and_cursors_carry_on_and_the_source_is_closed() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with("shelf.db", 2);
    let node = rig.start();
    // A collation would put these in another order than bytes do.
    let events = ["mug", "MUG-2", "MUG_1", "Tasse ü/1"].map(|sku| stock(&rig, &sellers, sku, 1)).concat();
    node.push(events.clone());
    node.push(b"not \0 an \xff event".as_slice());
    node.await_clean();
    node.await_alert();
    let before = answers(&node);
    let cursor = node.get("/v1/changes")["next"].as_str().unwrap().to_owned();

    let copy = || rig.cli(&["copy", "--to", &schema.url]);
    copy().exits(1).complains("a node is live on the source").complains(&node.process.id().to_string());
    node.stop(Signal::SIGTERM).exits(0);
    copy().exits(0).prints("inbox 8").prints("read back the same");
    rig.cli(&["run"]).exits(1).complains("was copied to postgres://").complains("point `database` there");

    let config = std::fs::read_to_string(rig.path("trueshelf.toml")).unwrap();
    rig.configure(config.replace("shelf.db", &schema.url));
    let node = rig.start();
    assert_eq!(answers(&node), before);
    assert_eq!(node.push(events)["duplicate"], 8);

    node.push(rig.list_healthy("CUP"));
    node.await_clean();
    let since = node.get(&format!("/v1/changes?after={cursor}"));
    assert_eq!(
        list(&since["items"]).iter().map(|change| &change["data"]["sku"]).collect::<Vec<_>>(),
        ["CUP"]
    );
    node.push("nor is this");
    assert_eq!(node.status()["held"], 2);
    rig.assert_copy_equals_amazon();
}
