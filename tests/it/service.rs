//! `run`, its signals, and commands beside it.

use nix::sys::signal::Signal;
use serde_json::json;
use trueshelf_sim::{Listing, Operation, US};

use crate::rig::{Process, Rig, SELLER, TOKEN, lines, queue_section, seller_section, until};

#[test]
fn sighup_adds_a_seller_takes_in_what_was_held_for_it_and_swaps_tokens() {
    let rig = Rig::new();
    let mut node = rig.start();
    let event = lines(rig.amazon.put("A2NEWCOMER", US, "MUG", Listing::default()));
    assert_eq!(node.push(event.clone())["held"], 1);

    rig.configure(rig.config().replace(TOKEN, "the-next-token") + &seller_section("A2NEWCOMER"));
    node.process.signal(Signal::SIGHUP);
    node.process.await_log("configuration reloaded");

    assert_eq!(node.request("GET", "/v1/status", "").0, 401);
    node.token = "the-next-token";
    until("the held event is taken in", || node.status()["held"] == 0);
    assert_eq!(node.push(event)["duplicate"], 1);
    node.await_clean();
    rig.assert_copy_equals_amazon();
}

#[test]
fn a_bad_file_leaves_the_whole_running_configuration_in_force() {
    let rig = Rig::new();
    let mut node = rig.start();
    let next = rig.config().replace(TOKEN, "the-next-token").replace(SELLER, "A2NEWCOMER");
    let bad_files = [
        (format!("{next}colour = 1\n"), "unknown field `colour`"),
        (next.replace("\"the-next-token\"", "{ env = \"UNSET_TOKEN\" }"), "UNSET_TOKEN"),
        (next.replace("\"Atzr|simulated-A2NEWCOMER\"", "{ file = \"absent.txt\" }"), "absent.txt"),
    ];
    for (case, (text, words)) in bad_files.into_iter().enumerate() {
        rig.configure(text);
        node.process.signal(Signal::SIGHUP);
        node.process.await_log(words);
        assert_eq!(node.push(rig.list_healthy(&format!("MUG-{case}")))["accepted"], 1);
        node.await_clean();
    }
    until("the refusal shows", || {
        node.status()["nodes"][0]["failing_tasks"].to_string().contains("absent.txt")
    });
    rig.run("status").exits(0).prints("FAILS AT").prints("reloading the configuration");
    node.stop(Signal::SIGTERM).exits(0).complains("stays in force").never_says("reloaded");
}

#[test]
fn a_short_token_is_refused_before_an_address_that_other_machines_reach_is_opened() {
    let rig = Rig::new();
    // No machine has this address, which is set aside for documentation.
    rig.configure(rig.config().replace(TOKEN, "x").replace("listen = \"127.0.0.1", "listen = \"192.0.2.1"));
    rig.run("run").exits(2).complains("at least 16 characters");
}

#[test]
fn an_export_is_not_written_under_a_name_that_says_another_format() {
    let rig = Rig::new();
    for command in ["listings export x.parquet", "bins export x.parquet"] {
        rig.run(command).exits(2).complains("parquet");
    }
    assert!(!rig.path("x.parquet").exists());
    rig.run("listings export x.parquet --format csv").exits(0);
}

#[test]
fn sigterm_and_sigint_exit_0_and_free_the_sellers_at_once() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let rig = Rig::new();
        let node = rig.start();
        node.await_ownership();
        node.stop(signal).exits(0);
        let status = rig.json(&["status"]);
        assert_eq!((&status["sellers"][0]["owner"], &status["nodes"]), (&json!(null), &json!([])));
    }
}

#[test]
fn a_queue_is_consumed_and_a_second_node_carries_on_when_the_first_stops() {
    let rig = Rig::new();
    let queue = rig.sqs.create_queue("events");
    rig.configure(rig.config() + &queue_section(&queue.arn()));
    let first = rig.start();
    first.await_ownership();
    let second = rig.start();

    first.stop(Signal::SIGTERM).exits(0);
    queue.send(rig.list_healthy("MUG"));
    until("the queue is empty", || queue.depth().total() == 0);
    second.await_clean();
    rig.assert_copy_equals_amazon();
    rig.cli(&["status"]).exits(0).prints("Service running").prints("queue events:");
}

#[test]
fn the_service_notices_ingest_and_refresh() {
    let rig = Rig::new();
    let node = rig.start();
    node.await_ownership();
    rig.ingest(rig.list_healthy("MUG")).exits(0);
    node.await_clean();
    rig.assert_copy_equals_amazon();

    // Amazon sends no notification of a new title.
    rig.list("MUG", Listing::new("Blue mug"));
    rig.cli(&["listings", "refresh", "MUG"]).exits(0).prints("is due now");
    node.await_clean();
    rig.assert_copy_equals_amazon();

    rig.list("MUG", Listing::new("Red mug"));
    rig.cli(&["listings", "refresh", "MUG", "--wait"]).exits(0).prints("Red mug");
    assert_eq!(rig.amazon.calls().tokens, 1, "a command signed in beside the service");
}

#[test]
fn reconcile_beside_the_service_waits_for_it_and_makes_no_call() {
    let rig = Rig::new();
    let node = rig.start();
    let hold = rig.amazon.hold_next(Operation::Get);
    node.push(rig.list_healthy("MUG"));
    until("the service's read is in flight", || rig.reads() == 1);

    let mut reconcile = Process::spawn(&mut rig.command(&["reconcile"]));
    until("the command has joined", || node.status()["nodes"].as_array().unwrap().len() == 2);
    assert!(!reconcile.has_ended());
    hold.release();

    reconcile.wait().exits(0).prints("1 listing read.");
    assert_eq!(rig.amazon.calls().tokens, 1, "a command signed in beside the service");
    rig.assert_copy_equals_amazon();
}

#[test]
fn only_beside_the_service_can_a_command_wait_for_a_read_without_credentials() {
    let rig = Rig::new();
    rig.list_healthy("MUG");
    let node = rig.start();
    node.await_ownership();
    rig.configure(
        rig.config().replace(&format!("{:?}", trueshelf_sim::CLIENT_SECRET), r#"{ env = "UNSET" }"#),
    );

    rig.cli(&["listings", "refresh", "MUG", "--wait"]).exits(0).prints("Read from Amazon");
    node.stop(Signal::SIGTERM).exits(0);
    rig.cli(&["reconcile"]).exits(2).complains("UNSET");
}

#[test]
fn changes_follow_prints_the_past_and_then_what_happens() {
    let rig = Rig::new();
    let node = rig.start();
    node.push(rig.list_healthy("MUG"));
    node.await_clean();
    let follower = Process::spawn(&mut rig.command(&["changes", "--follow", "--json", "--limit", "1"]));
    until("the past is printed", || follower.stdout().contains("listing.discovered"));

    node.push(rig.list("MUG", Listing { buyable: false, quantity: Some(0), ..Listing::default() }));
    node.await_clean();

    let feed = node.get("/v1/changes")["items"].as_array().unwrap().clone();
    until("it has caught up", || follower.stdout().lines().count() >= feed.len());
    let printed: Vec<serde_json::Value> =
        follower.stdout().lines().map(|line| line.parse().unwrap()).collect();
    assert!(feed.len() >= 3);
    assert_eq!(printed, feed);
}

#[test]
fn a_port_in_use_is_named() {
    let rig = Rig::new();
    let taken = rig.endpoint.trim_start_matches("http://");
    rig.configure(rig.config().replace("127.0.0.1:0", taken));
    rig.cli(&["run"]).exits(1).complains(&format!("can't listen on {taken}"));
}

#[test]
fn the_service_outlives_the_reader_of_its_log() {
    let rig = Rig::new();
    rig.ingest(rig.list_healthy("MUG")).exits(0);
    let mut service = Process::spawn_with(&mut rig.command(&["run"]), |command| {
        command.stderr(std::io::pipe().unwrap().1);
    });
    until("it reads or ends", || rig.reads() > 0 || service.has_ended());
    service.stop(Signal::SIGTERM).exits(0);
}
