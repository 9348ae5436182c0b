//! Who changes the schema, and programs that don't match it.

use super::postgres::{Schema, Server};
use super::{await_spread, rig_with, start_together, stock, stop_untroubled};
use crate::rig::{Node, until};

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn after_migrate_a_role_with_no_schema_rights_runs_the_service_on_its_own_server() {
    let server = Server::new();
    server.sql("CREATE ROLE shelf LOGIN");
    let (rig, _) = rig_with(&server.url().replace("postgres@", "shelf@"), 1);
    rig.write("owner.toml", format!("database = \"{}\"", server.url()));
    rig.cli(&["run", "--no-migrate"]).exits(1).complains("run `trueshelf migrate`");
    rig.cli(&["run"]).exits(1).complains("permission denied");

    let migrate = || rig.cli(&["--config", "owner.toml", "migrate"]).exits(0);
    migrate().prints("The schema was created");
    migrate().prints("up to date");
    rig.cli(&["run", "--no-migrate"]).exits(1).complains("permission denied");
    server.sql("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO shelf");

    let node = Node::start(&mut rig.command(&["run", "--no-migrate"]));
    node.push(rig.list_healthy("MUG"));
    node.await_clean();
    rig.cli(&["listings", "refresh", "MUG", "--wait"]).exits(0);
    stop_untroubled(node);
    rig.ingest("not an event").exits(3);
    rig.assert_copy_equals_amazon();
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn nodes_started_together_on_an_empty_database_migrate_once() {
    let schema = Schema::new();
    let (rig, _) = rig_with(&schema.url, 4);
    let nodes = start_together::<4>(&rig);
    await_spread(1, &nodes);
    assert_eq!(schema.sql("SELECT count(*) FROM schema_version, feed"), "1");
    nodes.into_iter().for_each(stop_untroubled);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_program_outlives_a_compatible_migration_and_refuses_clearly_once_it_is_too_old() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with(&schema.url, 2);
    let running = rig.start();
    schema.sql("ALTER TABLE listings ADD later BIGINT; UPDATE schema_version SET version = version + 1");
    let mut nodes = [running, rig.start()];
    await_spread(1, &nodes);
    nodes[0].push(stock(&rig, &sellers, "MUG", 1));
    nodes[1].await_clean();
    rig.assert_copy_equals_amazon();

    schema.sql("UPDATE schema_version SET oldest_program = version");
    let event = rig.list_healthy("CUP");
    for node in &mut nodes {
        assert_eq!(node.request("POST", "/v1/events", event.clone()).0, 503);
        until("it isn't ready", || node.request("GET", "/readyz", "").0 == 503);
        node.process.await_log("too old for the database");
    }
    for arguments in [&["run"][..], &["run", "--no-migrate"], &["migrate"], &["status"]] {
        rig.cli(arguments).exits(1).complains("too old for the database").complains("upgrade trueshelf");
    }
}
