//! Backups, which on PostgreSQL are its own tools' work.

use std::process::Command;

use nix::sys::signal::Signal;

use super::postgres::{Schema, succeed};
use super::rig_with;

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn after_pg_restore_marking_makes_listings_dirty_and_old_cursors_void() {
    let schema = Schema::new();
    let (rig, _) = rig_with(&schema.url, 1);
    rig.run("backup monday.db").exits(2).complains("pg_dump").complains("restore --mark");
    rig.run("restore monday.db").exits(2).complains("restore --mark");
    rig.run("restore --mark").exits(1).complains("none of trueshelf's tables");

    rig.ingest(rig.list_healthy("MUG")).exits(0);
    rig.run("reconcile").exits(0);
    let (dump, name) = (rig.path("monday.dump"), schema.sql("SELECT current_schema()"));
    succeed(
        Command::new("pg_dump")
            .args(["--format=custom", "--schema", &name, &schema.url, "--file"])
            .arg(&dump),
    );

    let node = rig.start();
    node.push(rig.list_healthy("CUP"));
    node.await_clean();
    let old = format!("/v1/changes?after={}", node.get("/v1/changes")["next"].as_str().unwrap());
    rig.run("restore --mark").exits(1).complains("a node is live");
    node.stop(Signal::SIGTERM).exits(0);

    succeed(
        Command::new("pg_restore").args(["--clean", "--exit-on-error", "--dbname", &schema.url]).arg(&dump),
    );
    rig.run("restore --mark").exits(0).prints("1 listing will be read again");
    let status = rig.json(&["status"]);
    assert_eq!([&status["listings"], &status["dirty"]], [1, 1]);

    let node = rig.start();
    rig.run("sweep").exits(0);
    assert_eq!(node.request("GET", &old, "").0, 410);
    rig.assert_copy_equals_amazon();
    rig.run("verify").exits(0).prints("The database is sound.");
}
