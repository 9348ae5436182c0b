use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use nix::sys::signal::Signal;
use serde_json::Value;
use trueshelf_sim::{AmazonOptions, Listing};

use super::receiver::{NEW_SECRET, Receiver, SECRET};
use super::{LISTINGS_ONLY, discover};
use crate::cluster::postgres::Schema;
use crate::rig::{Node, Rig, until};

fn feed(node: &Node) -> Vec<Value> {
    node.get("/v1/changes?type=listing.*&limit=1000")["items"].as_array().unwrap().clone()
}

fn every_change_arrives_through_failures_and_kills(rig: &Rig) {
    // Half of all attempts fail: the first of each change.
    let receiver = Receiver::answering(|body, earlier| {
        let is_retry = earlier.iter().any(|it| it.body["cursor"] == body["cursor"]);
        if is_retry { StatusCode::OK } else { StatusCode::INTERNAL_SERVER_ERROR }.into_response()
    });
    rig.append(&(receiver.section("erp") + LISTINGS_ONLY));
    for quantity in [1, 2] {
        let (node, attempts) = (rig.start(), receiver.attempts().len());
        node.push(
            (0..8)
                .map(|sku| {
                    rig.list(
                        &format!("SKU-{sku}"),
                        Listing { quantity: Some(quantity), ..Listing::default() },
                    )
                })
                .collect::<String>(),
        );
        node.await_clean();
        until("delivery is under way", || receiver.attempts().len() > attempts + 3);
        node.stop(Signal::SIGKILL);
    }
    let node = rig.start();
    let changes = feed(&node);
    assert_eq!(changes.len(), 16);
    until("every change is taken", || changes.iter().all(|change| receiver.taken().contains(change)));

    let (mut ids, mut versions) = (BTreeMap::<String, BTreeSet<_>>::new(), BTreeMap::<String, u64>::new());
    for attempt in receiver.attempts() {
        assert!(attempt.is_signed, "{attempt:?}");
        ids.entry(attempt.body["cursor"].to_string()).or_default().insert(attempt.id);
        let (data, version) = (&attempt.body["data"], attempt.body["data"]["version"].as_u64().unwrap());
        let taken = versions.entry(data["sku"].to_string()).or_default();
        assert!(
            version <= *taken + 1,
            "version {version} of {} was sent before the one before it was taken",
            data["sku"]
        );
        *taken = if attempt.was_taken { version.max(*taken) } else { *taken };
    }
    assert!(ids.values().all(|ids| ids.len() == 1));
    assert_eq!(ids.values().collect::<BTreeSet<_>>().len(), changes.len());
}

#[test]
fn every_change_arrives_signed_and_in_order_through_failures_and_kills() {
    every_change_arrives_through_failures_and_kills(&Rig::new());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn the_same_on_postgres() {
    let database = Schema::new();
    every_change_arrives_through_failures_and_kills(&Rig::on(&database.url, AmazonOptions::default()));
}

#[test]
fn a_dead_receiver_delays_no_other_and_raises_an_alert_that_keeps_its_url_secret() {
    let (rig, alive) = (Rig::new(), Receiver::willing());
    // It accepts connections, and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let other = |name, address: &str| {
        format!("\n[[destinations]]\nname = '{name}'\nkind = 'webhook'\nurl = 'http://{address}/T0KEN'\n")
    };
    rig.append(&(other("silent", &silent.local_addr().unwrap().to_string()) + &other("gone", "127.0.0.1:0")));
    rig.append(&(alive.section("alive") + "types = ['listing.*', 'alert.raised']\n"));
    let node = rig.start();
    discover(&rig, &node, &["MUG", "CUP"]);
    assert_eq!(alive.await_skus(2), ["CUP", "MUG"]);
    assert_eq!(
        node.get("/v1/destinations")["items"][2]["failing"],
        Value::Null,
        "the silent one is still being waited for"
    );

    until("the alert is delivered", || alive.taken().iter().any(|it| it["data"]["subject"] == "gone"));
    assert_eq!(node.status()["alerts"][0]["kind"], "destination_failing");
    assert!(!node.status().to_string().contains("T0KEN"));
    rig.run("destinations list").exits(0).prints("gone webhook failing").never_says("T0KEN");
    node.stop(Signal::SIGTERM).exits(0).complains("go unsigned").never_says("T0KEN");
}

#[test]
fn no_redirect_is_followed_and_retry_after_is_obeyed() {
    let receiver = Receiver::answering(|_, earlier| match earlier.len() {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3")]).into_response(),
        1 => Redirect::temporary("/elsewhere").into_response(),
        _ => StatusCode::NO_CONTENT.into_response(),
    });
    let rig = Rig::new();
    rig.append(&(receiver.section("erp") + LISTINGS_ONLY));
    let node = rig.start();
    discover(&rig, &node, &["MUG"]);
    receiver.await_skus(1);

    let attempts = receiver.attempts();
    assert_eq!(attempts.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(), ["/hook"; 3]);
    assert!(attempts[1].at - attempts[0].at >= Duration::from_secs(3));
}

#[test]
fn a_new_destination_starts_when_it_is_loaded_and_keeps_its_place_when_its_url_changes() {
    let (rig, first, second) = (Rig::new(), Receiver::willing(), Receiver::willing());
    let mut node = rig.start();
    discover(&rig, &node, &["BEFORE"]);
    rig.append(&first.section("erp"));
    node.process.signal(Signal::SIGHUP);
    node.process.await_log("configuration reloaded");
    discover(&rig, &node, &["AFTER"]);
    assert_eq!(first.await_skus(1), ["AFTER"]);
    node.stop(Signal::SIGTERM).exits(0);

    rig.ingest(rig.list_healthy("WHILE-DOWN")).exits(0);
    rig.run("reconcile").exits(0);
    rig.edit(&first.url, &second.url);
    let _node = rig.start();
    assert_eq!(second.await_skus(1), ["WHILE-DOWN"]);
}

#[test]
fn filters_choose_by_seller_or_warehouse() {
    let (rig, of_seller, of_warehouse) = (Rig::new(), Receiver::willing(), Receiver::willing());
    rig.append(&(of_seller.section("seller") + "sellers = ['A1EXAMPLESELLER']\n"));
    rig.append(&(of_warehouse.section("warehouse") + "warehouses = ['W2']\n"));
    let node = rig.start();
    for (sku, warehouse) in [("IN-W1", "W1"), ("IN-W2", "W2")] {
        let file = format!("country,sku,active,warehouses\nUS,{sku},yes,{warehouse}");
        assert_eq!(node.request("POST", "/v1/products/import?as_of=now", file).0, 200);
    }
    discover(&rig, &node, &["LISTED"]);
    until("both are at the end", || {
        node.get("/v1/destinations")["items"].as_array().unwrap().iter().all(|it| it["behind"] == 0)
    });
    assert_eq!(
        (of_seller.await_skus(1), of_warehouse.await_skus(1)),
        (vec!["LISTED".to_owned()], vec!["IN-W2".to_owned()])
    );
}

#[test]
fn a_user_and_password_in_the_url_are_sent_as_basic_authentication() {
    let (rig, receiver) = (Rig::new(), Receiver::willing());
    rig.append(&receiver.section("erp").replace("http://", "http://ops:p%40ss@"));

    rig.run("destinations test erp").exits(0);
    assert_eq!(receiver.attempts()[0].authorization.as_ref().unwrap(), "Basic b3BzOnBAc3M=");
}

#[test]
fn during_a_rotation_a_receiver_can_verify_with_either_key() {
    let rig = Rig::new();
    let receiver = Receiver::willing();
    rig.append(
        &receiver.section("erp").replace("secret =", &format!("secret = {NEW_SECRET:?}\nprevious_secret =")),
    );
    rig.run("destinations test erp").exits(0);
    // A key that is too short can still be rotated out.
    rig.edit(SECRET, "whsec_c2hvcnQ=");
    rig.run("destinations test erp").exits(0);
    let verified: Vec<_> =
        receiver.attempts().iter().map(|it| (it.is_signed, it.has_new_signature)).collect();
    assert_eq!(verified, [(true, true), (false, true)]);
}

#[test]
fn a_410_stops_the_destination_across_a_restart_and_raises_an_alert_until_it_is_resumed() {
    let rig = Rig::new();
    let gone = Receiver::answering(|_, _| StatusCode::GONE.into_response());
    let witness = Receiver::willing();
    rig.append(&(gone.section("erp") + LISTINGS_ONLY + &witness.section("witness") + LISTINGS_ONLY));
    let node = rig.start();
    discover(&rig, &node, &["MUG"]);
    node.await_alert();
    assert_eq!(node.status()["alerts"][0]["kind"], "destination_stopped");
    node.stop(Signal::SIGTERM).exits(0);

    let heir = Receiver::willing();
    rig.edit(&gone.url, &heir.url);
    let node = rig.start();
    discover(&rig, &node, &["CUP"]);
    witness.await_skus(2);
    rig.run("destinations list").exits(0).prints("erp webhook stopped").prints("destinations resume erp");
    assert_eq!((gone.attempts().len(), heir.attempts().len()), (1, 0));

    rig.run("destinations resume erp").exits(0);
    assert_eq!(heir.await_skus(2), ["CUP", "MUG"]);
    until("the alert clears", || node.status()["alerts"][0].is_null());
}
