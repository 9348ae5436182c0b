//! Commands by themselves: what they print, and how they exit.

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use trueshelf_sim::{Effect, Fault, Issue, Listing, US};

use crate::rig::{Node, Process, Rig, SELLER, lines, seller_section, until};

/// MUG can be bought, JUG is suppressed, and one message came broken twice.
fn stocked() -> Rig {
    let rig = Rig::new();
    let enforcement = Some("LISTING_SUPPRESSED".to_owned());
    let issues = vec![Issue { enforcement, ..Issue::error("8541", "The brand is wrong.") }];
    let jug = rig.list("JUG", Listing { buyable: false, issues, ..Listing::new("Blue jug") });
    rig.ingest(rig.list_healthy("MUG") + &jug + "oops\noops\n").exits(3);
    rig.cli(&["reconcile"]).exits(0).prints("2 listings read.");
    rig
}

#[test]
fn reconcile_alone_reads_a_backlog_and_then_has_nothing_to_do() {
    let rig = Rig::new();
    let events: String = (0..60).map(|number| rig.list_healthy(&format!("MUG/{number} +%"))).collect();
    rig.write("events.jsonl", events);
    let counts = rig.json(&["ingest", "events.jsonl", "events.jsonl"]);
    assert_eq!(counts, json!({"accepted": 60, "duplicate": 60, "held": 0, "ignored": 0}));

    rig.cli(&["reconcile"]).exits(0).prints("60 listings read.");
    rig.assert_copy_equals_amazon();
    let reads = rig.reads();
    rig.cli(&["reconcile"]).exits(0).prints("Nothing is due.");
    assert_eq!(rig.reads(), reads);
}

#[test]
fn a_failing_read_exits_1_and_is_explained_until_it_succeeds() {
    let rig = stocked();
    rig.amazon.fault(Fault::new(Effect::ServerError).sku("MUG"));
    rig.cli(&["listings", "refresh", "MUG", "--wait", "--timeout", "10ms"]).exits(1).complains("stays due");
    rig.cli(&["reconcile"]).exits(1).prints("1 failing");
    let shown = rig.cli(&["listings", "show", "MUG"]).exits(0).prints("Can be bought Yes");
    shown.prints("reads have been failing").prints("Last error").prints("500");

    rig.amazon.clear_faults();
    rig.cli(&["reconcile"]).exits(0).prints("1 listing read.");
}

#[test]
fn a_refused_seller_is_named() {
    let rig = Rig::new();
    rig.ingest(rig.list_healthy("MUG")).exits(0);
    rig.amazon.revoke(SELLER);
    rig.cli(&["reconcile"]).exits(1).prints(&format!("Seller {SELLER}"));
    rig.cli(&["sellers", "list"]).exits(0).prints(&format!("{SELLER} US refused"));
    rig.cli(&["status"]).exits(0).prints("Sellers 1 refused").prints(&format!("Seller {SELLER}"));
}

#[test]
fn wrong_usage_exits_2_and_stores_nothing() {
    let rig = Rig::new();
    rig.configure(rig.config() + &seller_section("A2OTHER"));
    rig.write("events.jsonl", rig.list_healthy("MUG"));
    let cases = [
        ("reconcil", "reconcile"),
        ("status --config absent.toml", "absent.toml"),
        ("ingest events.jsonl absent.jsonl", "can't read absent.jsonl"),
        ("ingest .", "directory"),
        ("listings list --state gone", "not_buyable"),
        ("listings list --limit 0", "from 1 to 1000"),
        ("listings list --after zz", "not a cursor"),
        ("changes --after zz", "not a cursor"),
        ("changes --type listing.sold", "listing.sold"),
        ("listings refresh MUG", "--seller A2OTHER --marketplace US"),
        ("listings refresh MUG --seller NOBODY --marketplace US", "not configured"),
        ("listings refresh MUG --seller A2OTHER --delay 25h", "24 hours"),
    ];
    for (command, words) in cases {
        let ended = rig.cli(&command.split(' ').collect::<Vec<_>>()).exits(2).complains(words);
        assert_eq!(ended.stdout, "", "{command}");
    }
    assert_eq!(rig.json(&["status"])["listings"], 0);
}

#[test]
fn a_file_that_is_no_database_exits_1_and_is_left_alone() {
    let (rig, text) = (Rig::new(), "sku,quantity\n".repeat(100));
    rig.write("shelf.db", &text);
    rig.cli(&["status"]).exits(1).complains("shelf.db");
    assert_eq!(std::fs::read_to_string(rig.path("shelf.db")).unwrap(), text);
}

#[test]
fn the_exit_code_stays_true_when_no_one_reads_the_output() {
    let rig = Rig::new();
    rig.write("events.jsonl", rig.list_healthy("MUG") + "oops\n");
    rig.amazon.revoke(SELLER);
    let cases: [(&[&str], _); 4] = [
        (&["ingest", "events.jsonl"], 3),
        (&["reconcile"], 1),
        (&["ingest", "."], 2),
        (&["changes", "-f"], 0),
    ];
    for (arguments, code) in cases {
        let closed = || std::io::pipe().unwrap().1;
        let process = Process::spawn_with(&mut rig.command(arguments), |command| {
            command.stdout(closed()).stderr(closed());
        });
        process.wait().exits(code);
    }
}

#[test]
fn listings_show_says_why_since_when_and_how_sure() {
    let rig = stocked();
    let show = |sku| rig.cli(&["listings", "show", sku]);
    show("MUG").exits(0).prints("Can be bought Yes").prints("Price 12.50 USD").never_says("Why not");
    show("JUG")
        .exits(0)
        .prints("Blue jug")
        .prints("Can be bought No, though shoppers can still see it Why not")
        .prints("ago), when a read first showed it")
        .prints("no news of it has come since")
        .prints("ERROR 8541: The brand is wrong. [LISTING_SUPPRESSED]");
    show("POT").exits(1).complains("nothing is known of \"POT\"");

    rig.ingest(rig.list_healthy("POT") + &lines(rig.amazon.delete(SELLER, US, "MUG"))).exits(0);
    show("POT").prints("Can be bought Not known").prints("never been read");
    show("MUG").prints("Can be bought Yes").prints("It may be out of date");
    rig.cli(&["listings", "refresh", "MUG", "--wait"])
        .exits(0)
        .prints("bought No Why not")
        .never_says("Price");
}

#[test]
fn tables_tell_what_is_stored() {
    let rig = stocked();
    let cli = |command: &str| rig.cli(&command.split(' ').collect::<Vec<_>>()).exits(0);
    cli("status")
        .prints("Service not running")
        .prints("Listings 2: 1 buyable, 1 not buyable")
        .prints("Backlog none Held 1 malformed Sellers 1 ok");
    cli("sellers list").prints(&format!("{SELLER} US ok"));
    cli("listings list --state not_buyable").prints("US JUG not_buyable clean").never_says("MUG");
    cli("listings list --asin B0NONE").prints("No listings.");
    cli("held list").prints("1 malformed 2");
    cli("held list --reason conflict").prints("No held messages.");
    cli("held show 1").prints("What to do").prints("Came by standard input").prints("2 times in all oops");
    rig.cli(&["held", "show", "2"]).exits(1).complains("no held message");
    cli("changes --type listing.*").prints("US): First read: not buyable").never_says("event.held");
    cli("changes --from-now").prints("No changes.");

    let first = cli("listings list --limit 1").prints("JUG").prints("There is more: add --after");
    let cursor = first.stdout.split_whitespace().last().unwrap();
    cli(&format!("listings list --after {cursor}")).prints("MUG").never_says("JUG").never_says("more");
}

/// The keys and types of a value, for answers that change from moment to moment.
fn shape(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), shape(value))).collect(),
        Value::Array(items) => items.iter().map(shape).collect(),
        Value::String(_) => "".into(),
        Value::Number(_) => 0.into(),
        other => other.clone(),
    }
}

#[test]
fn json_output_is_what_the_api_answers() {
    let rig = stocked();
    let node = rig.start();
    node.await_ownership();
    node.await_alert();
    let mug = format!("seller={SELLER}&marketplace=US&sku=MUG");
    assert_eq!(rig.json(&["listings", "list", "--limit", "1"]), node.get("/v1/listings?limit=1"));
    assert_eq!(rig.json(&["listings", "show", "MUG"]), node.get(&format!("/v1/listings/show?{mug}")));
    assert_eq!(rig.json(&["held", "list"]), node.get("/v1/held"));
    assert_eq!(rig.json(&["held", "show", "1"]), node.get("/v1/held/1"));
    assert_eq!(rig.json(&["changes"]), node.get("/v1/changes"));

    let (_, refreshed) = node.request("POST", &format!("/v1/listings/refresh?{mug}&wait=true"), "");
    assert_eq!(shape(&rig.json(&["listings", "refresh", "MUG", "--wait"])), shape(&refreshed));
    assert_eq!(shape(&rig.json(&["sellers", "list"])), shape(&node.get("/v1/sellers")));
    assert_eq!(shape(&rig.json(&["status"])), shape(&node.status()));
}

#[test]
fn the_demo_needs_no_configuration_and_ends_equal_to_amazon() {
    let rig = Rig::new();
    std::fs::remove_file(rig.path("trueshelf.toml")).unwrap();
    rig.cli(&["demo"])
        .exits(0)
        .prints("offer_closed")
        .prints("The copy equals Amazon")
        .prints("500 new prices, and 4 never went live")
        .prints("rejected")
        .prints("Each verdict agrees");
    assert_eq!(std::fs::read_dir(rig.path("")).unwrap().count(), 0, "it left files behind");
}

#[test]
fn what_simulate_prints_runs_a_service_against_it() {
    let rig = Rig::new();
    let options = ["simulate", "--listen", "127.0.0.1:0", "--listings", "30", "--changes-per-second", "0"];
    let mut simulator = Process::spawn(&mut rig.command(&options));
    let exports = simulator.await_log("export ");
    rig.configure(simulator.stdout().replace("\"127.0.0.1:8420\"", "\"127.0.0.1:0\""));

    let environment = exports.split(' ').map(|pair| pair.split_once('=').unwrap());
    let mut node = Node::start(rig.command(&["run"]).envs(environment));
    node.token = "simulated";
    until("all 30 are verified", || node.status()["freshness"]["clean"] == 30);
    assert_eq!(node.status()["held"], 0);
    node.stop(Signal::SIGKILL).never_says("WARN").never_says("ERROR");
}
