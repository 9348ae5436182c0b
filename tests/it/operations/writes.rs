use std::time::Duration;

use serde_json::json;
use trueshelf_sim::{Fate, US, Write};

use crate::rig::{Rig, SELLER, until};

fn reprice(rig: &Rig, sku: &str, fate: Fate) -> serde_json::Value {
    rig.list_healthy(sku);
    rig.amazon.submit(SELLER, US, sku, &Write::price("21.50"), fate)
}

fn at_once() -> Fate {
    Fate::live_after(Duration::ZERO)
}

#[test]
fn waiting_with_no_service_names_what_did_not_go_live_and_exits_1() {
    let rig = Rig::new();
    reprice(&rig, "MUG", at_once());
    reprice(&rig, "CUP", Fate::Recorded { after: Duration::ZERO });
    rig.write("prices.csv", "id;SKU;Price\nm;MUG;21,50\nc;CUP;21,50\n");
    let check = "writes check prices.csv --batch night --deadline 2s --wait";
    rig.run(check)
        .exits(1)
        .complains("2 writes: 2 pending")
        .prints("recorded, not live")
        .prints("2 writes: 1 live, 1 never showed.")
        .never_says("MUG");
    // Sent again, they are the same checks.
    assert_eq!(rig.run(&format!("{check} --json")).exits(1).json()["not_live"][0]["id"], "c");

    rig.run("writes list --verdict never_showed").exits(0).prints("CUP").never_says("MUG");
    rig.run("writes show c").exits(0).prints("21.50 USD").prints("never_showed");
    rig.run("writes summary --batch night").exits(0).prints("1 live").prints("9 IN 10 WITHIN");
    rig.run("writes summary --batch nihgt").exits(1).complains("no write is of the batch");
    rig.run("listings show CUP").exits(0).prints("you last submitted 21.50");
    rig.run("changes --type write.*").exits(0).prints("Write m, live");
}

#[test]
fn a_patch_with_its_answer_is_left_to_a_service_beside_the_command() {
    let rig = Rig::new();
    let node = rig.start();
    rig.write("answer.json", reprice(&rig, "MUG", at_once()).to_string());
    rig.write("patch.json", Write::price("21.50").body().unwrap().to_string());
    rig.run("writes check patch.json --answer answer.json --deadline 5s --wait")
        .exits(0)
        .prints("1 write: 1 live.");
    assert!(node.get("/v1/writes?sku=MUG")["items"][0]["submission_id"].is_string());
}

#[test]
fn a_check_by_route_is_settled_by_the_service() {
    let rig = Rig::new();
    let node = rig.start();
    reprice(&rig, "MUG", at_once());
    let check = json!({"id": "r-17", "seller": SELLER, "marketplace": "US", "sku": "MUG", "price": "21.5", "deadline": "5s"});
    let (status, answer) = node.request("POST", "/v1/writes", check.to_string());
    assert_eq!((status, &answer["accepted"]), (200, &json!(1)));
    until("it is live", || node.get("/v1/writes/show?id=r-17")["verdict"] == "live");
}

#[test]
fn a_bad_row_is_named_and_nothing_is_stored() {
    let rig = Rig::new();
    rig.write("prices.csv", "sku,price\nMUG,21.50\nCUP,free\n");
    rig.run("writes check prices.csv").exits(1).complains("prices.csv: row 3");
    rig.run("writes list").exits(0).prints("No writes.");
}
