//! Daily work.

use serde_json::json;
use trueshelf_sim::Listing;

use super::{changed, event, ingest, places, run, stocked, warehouse_on};
use crate::rig::{Process, Rig};

#[test]
fn ingest_counts_each_outcome_and_exits_3_if_any_event_was_held() {
    let (rig, new) = (warehouse_on("shelf.db", 2), event("PRODUCT_NEW", "MUG", true));
    ingest(&rig, &[new.clone(), new]).exits(0).prints("2 events: 1 accepted, 1 duplicate, 0 held");

    let mut late = changed("MUG", false);
    late["sent_at"] = json!("2020-01-01T00:00:00Z");
    let events = [
        late,
        event("PRODUCT_NEW", "MUG", false),
        event("GONE", "MUG", false),
        json!({}),
        changed("CUP", true),
    ];
    let ended = ingest(&rig, &events).exits(3).prints("1 accepted, 0 duplicate, 4 held");
    let reasons = (1..).zip(["possibly_stale", "conflict", "unsupported_type", "malformed"]);
    reasons.fold(ended, |ended, (line, reason)| ended.complains(&format!("line {line}: held as {reason}")));

    assert_eq!(places(&rig), ["MUG assigned A1", "CUP assigned A2"]);
    run(&rig, "held list --reason possibly_stale").exits(0).prints("a later snapshot");
    run(&rig, "status").exits(0).prints("Warehouses 1 Assignments 2 assigned");
}

#[test]
fn whatever_makes_room_serves_the_waiting_and_says_so() {
    let rig = stocked();
    ingest(&rig, &[changed("CUP", false), changed("LID", true)]).exits(0);
    run(&rig, "bins block --warehouse W1 --bin a2 --direction in --reason leak").exits(0);
    run(&rig, "warehouses check W1").exits(0).prints("blocked_bin CUP A2 blocked in: leak");
    run(&rig, "assignments release --warehouse W1 --bin A2")
        .exits(0)
        .prints("CUP released")
        .never_says("POT");
    run(&rig, "assignments release --warehouse W1 --sku CUP").exits(0).prints("Nothing changed");
    run(&rig, "bins list --blocked").exits(0).prints("A2 standard 0/1 blocked in (leak)").never_says("A1");

    run(&rig, "bins retire --warehouse W1 --bin A2").exits(0).prints("A2 is retired");
    run(&rig, "bins unblock --warehouse W1 --bin A2").exits(0).never_says("POT");
    run(&rig, "bins reinstate --warehouse W1 --bin A2").exits(0).prints("POT assigned in A2");
    run(&rig, "assignments release --warehouse W1 --sku MUG --force").exits(0).prints("LID assigned in A1");
    assert_eq!(
        places(&rig),
        ["LID assigned A1", "POT assigned A2", "PAN assigned A3", "CUP released", "MUG waiting"]
    );
}

#[test]
fn an_extra_bin_is_added_moved_and_counted_as_occupied() {
    let rig = warehouse_on("shelf.db", 3);
    ingest(&rig, &[changed("-MUG", true)]).exits(0);
    run(&rig, "assignments add-bin --warehouse W1 --sku -MUG --bin A3").exits(0).prints("in A1 (also A3)");
    run(&rig, "assignments move --warehouse W1 --sku -MUG --from A3 --to A2").exits(0).prints("(also A2)");
    run(&rig, "bins list --open").exits(0).prints("A3").never_says("A2");
    run(&rig, "lookup --bin a2").exits(0).prints("-MUG, found by bin");
}

#[test]
fn guarantee_11_a_refusal_exits_1_and_wrong_usage_2_and_neither_changes_anything() {
    let rig = stocked();
    let before = (places(&rig), rig.json(&["warehouses", "list"]));
    let attempts = [
        ("assignments move --warehouse W1 --sku POT --to A1", 1, "it is full, with \"MUG\""),
        ("assignments move --warehouse w1 --sku POT --to A1", 1, "but there is W1"),
        ("assignments release --warehouse W1 --sku MUG", 1, "not draining"),
        ("bins retire --warehouse W1 --bin A2", 1, "still has \"CUP\""),
        ("warehouses check W2", 1, "no warehouse W2"),
        ("assignments release --sku MUG", 2, "--warehouse"),
        ("assignments release --warehouse W1", 2, "--sku"),
        ("assignments release --warehouse W1 --sku MUG --force --dry-run", 2, "cannot be used with"),
        ("assignments list --state full", 2, "draining"),
        ("assignments list --after junk", 2, "not a cursor"),
        ("warehouses set W1", 2, "--auto"),
        ("warehouses set W1 --auto --manual", 2, "cannot be used with"),
        ("warehouses set W1 --countries=", 2, "`*` for all"),
        ("warehouses set W1 --countries=,", 2, "`*` for all"),
        ("lookup", 2, "give `sku`"),
        ("mismatches --country US", 2, "`marketplace`"),
    ];
    for (line, code, words) in attempts {
        assert_eq!(run(&rig, line).exits(code).complains(words).stdout, "");
    }
    run(&rig, "lookup 7501234567890").exits(1).prints("Nothing was found; the barcode").prints("check digit");
    assert_eq!((places(&rig), rig.json(&["warehouses", "list"])), before);
}

#[test]
fn a_warehouse_is_mapped_to_an_id_and_countries() {
    let (rig, mut product) = (warehouse_on("shelf.db", 1), changed("MUG", true));
    product["data"]["statusInfo"]["activeWarehouses"] = json!(["7"]);
    ingest(&rig, &[product]).exits(0);
    run(&rig, "assignments list --reason unknown_warehouse")
        .exits(0)
        .prints("7 MUG waiting")
        .prints("--event-id");
    run(&rig, "warehouses set W1 --event-id 7 --countries es,fr").exits(0).prints("country_not_served");
    run(&rig, "warehouses list").exits(0).prints("W1 auto 7 ES, FR");
    run(&rig, "warehouses set W1 --countries *").exits(0).prints("W1 MUG assigned in A1");
}

#[test]
fn the_actor_is_the_option_or_else_the_variable_or_else_the_login_name() {
    let rig = stocked();
    let (login, variable) = (("USER", "login"), ("TRUESHELF_ACTOR", "variable"));
    let ways = [
        (vec![login, variable], vec!["--actor", "option"]),
        (vec![login, variable], vec![]),
        (vec![login], vec![]),
    ];
    for (environment, option) in ways {
        let swap = ["assignments", "swap", "--warehouse", "W1", "--sku", "MUG", "--with", "CUP"];
        Process::spawn(rig.command(&swap).args(option).envs(environment)).wait().exits(0);
    }
    run(&rig, "assignments history --sku MUG")
        .prints("command line event W1: assigned in A1")
        .prints("option swap W1: assigned in A1 -> assigned in A2")
        .prints("variable swap W1: assigned in A2 -> assigned in A1")
        .prints("login swap");
    run(&rig, "changes --warehouse W1").prints("by variable");
}

#[test]
fn text_from_outside_cannot_steer_the_terminal() {
    let (rig, sku) = (warehouse_on("shelf.db", 1), "MUG\u{1b}[2J");
    let mut product = changed(sku, true);
    product["id"] = json!(sku);
    product["data"]["statusInfo"]["activeWarehouses"] = json!(["W1", sku]);
    ingest(&rig, &[product]).exits(0);
    run(&rig, &format!("bins block --warehouse W1 --bin A1 --reason {sku}")).exits(0);
    let lines = [
        format!("classes set --sku {sku} --class {sku} --actor {sku}"),
        "bins retire --warehouse W1 --bin A1".to_owned(),
        format!("assignments history --sku {sku}"),
        format!("lookup {sku}"),
    ];
    let lists = ["assignments list", "bins list", "products list", "warehouses check", "changes"];
    for line in lines.iter().map(String::as_str).chain(lists) {
        let ended = run(&rig, line).never_says("\u{1b}");
        assert!((ended.stdout + &ended.stderr).contains("[2J"), "{line}");
    }
}

#[test]
fn mismatches_name_each_kind_once_the_marketplace_is_tied_to_a_warehouse() {
    let rig = stocked();
    rig.configure(rig.config());
    ingest(&rig, &[changed("CUP", false)]).exits(0);
    let healthy = ["MUG", "CUP", "POT", "MUG.1"].map(|sku| rig.list_healthy(sku)).concat();
    rig.ingest(healthy + &rig.list("PAN", Listing { buyable: false, ..Listing::default() })).exits(0);
    run(&rig, "reconcile").exits(0);
    run(&rig, "mismatches").exits(0).prints("NOT compared").prints("[[mismatches.marketplaces]]");

    let by_options = "mismatches --marketplace US --country US --warehouse";
    run(&rig, &format!("{by_options} W1")).exits(0).prints("4 changed too lately");
    run(&rig, &format!("{by_options} W2")).exits(2).complains("warehouse \"W2\"; try W1");

    let served =
        "[[mismatches.marketplaces]]\nmarketplace = \"US\"\ncountry = \"US\"\nwarehouses = [\"W1\"]\n";
    rig.configure(rig.config() + "[mismatches]\ngrace = \"0s\"\n" + served);
    let counts =
        json!({"selling_withdrawn": 1, "nowhere_to_pick": 1, "cannot_be_bought": 1, "no_product": 1});
    assert_eq!(rig.json(&["mismatches"])["counts"], counts);
    assert_eq!(rig.start().get("/v1/mismatches")["counts"], counts);

    rig.write("aliases.csv", "alias,sku\nMUG.1,MUG\n");
    run(&rig, "aliases import aliases.csv").exits(0);
    let ended = run(&rig, "mismatches --check no_product").exits(0).prints("3 to check, 2 in agreement");
    ended.prints("none of those").never_says("No mismatches");

    rig.configure(rig.config() + served + served);
    run(&rig, "mismatches").exits(2).complains("US twice");
}

#[test]
fn the_demos_bins_follow_its_catalogue() {
    let report = Rig::new().json(&["demo"]);
    let (warehouse, count) = (&report["warehouse"], |value: &serde_json::Value| value.as_u64().unwrap());
    assert_eq!(warehouse["differences"], json!([]));
    let states =
        ["assigned", "draining", "waiting", "released"].map(|state| count(&warehouse["assignments"][state]));
    assert!(states.iter().all(|count| *count > 0), "{warehouse}");
    assert_eq!((states[0] + states[1], states.iter().sum()), (280, 300));
    assert!(count(&warehouse["events"]) > 300 && count(&warehouse["mismatches"]) > 0, "{warehouse}");
    assert_eq!(report["stored"], report["notifications"]);
}
