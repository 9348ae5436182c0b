use serde_json::json;
use trueshelf_sim::{AWS_ACCOUNT_ID, DestinationResource, Listing, Region, US};

use super::{ADDED, add, event, files_with, with_key};
use crate::cluster::postgres::Schema;
use crate::destinations::receiver::Receiver;
use crate::rig::{Rig, SELLER, lines, seller_section, until};
use crate::wiring::with_aws_account;

const MARK: &str = "MARKED-SKU";

fn erase(rig: &Rig) {
    rig.run(&format!("sellers remove {ADDED} --yes")).exits(0);
    rig.run(&format!("sellers purge {ADDED} --yes")).exits(0);
}

#[test]
fn a_purge_leaves_no_byte_in_sqlites_file_or_log_while_the_service_runs() {
    let rig = with_key(Rig::new());
    let node = rig.start();
    let products =
        |number| event(&rig, &format!("{MARK}-{number}")) + &rig.list_healthy(&format!("MUG-{number}"));
    // Some are held first, and then taken in.
    assert_eq!(node.push((0..5).map(products).collect::<String>())["held"], 5);
    add(&rig).exits(0);
    node.push((5..60).map(products).collect::<String>());
    until("all is read", || ["held", "dirty"].map(|count| node.status()[count].clone()) == [0, 0]);
    assert!(!files_with(&rig, MARK).is_empty());

    rig.run(&format!("sellers purge {ADDED} --yes")).exits(1).complains("remove it first");
    erase(&rig);
    assert_eq!(node.push(event(&rig, MARK))["ignored"], 1);
    assert_eq!(files_with(&rig, MARK), [""; 0]);
    assert_eq!(node.push(rig.list_healthy("JUG"))["accepted"], 1);
    node.await_clean();
    assert_eq!((&node.status()["listings"], &node.status()["sellers"][1]), (&json!(61), &json!(null)));
    rig.run("verify").exits(0);
}

#[test]
fn an_erased_sellers_notifications_are_ignored_until_it_is_added_again() {
    let rig = with_key(Rig::new());
    rig.run(&format!("sellers purge {ADDED} --yes")).exits(1).complains("nothing is stored");
    rig.ingest(event(&rig, "CUP")).exits(3);
    rig.run(&format!("sellers purge {ADDED} --yes")).exits(0);
    rig.ingest(event(&rig, "PLATE")).exits(0).prints("1 ignored");
    add(&rig).exits(0);
    rig.ingest(event(&rig, "BOWL")).exits(0).prints("1 accepted");

    erase(&rig);
    rig.append(&seller_section(ADDED));
    let node = rig.start();
    let elsewhere = |sku: &str| lines(rig.amazon.put(ADDED, trueshelf_sim::CA, sku, Listing::default()));
    assert_eq!(node.push(lines(rig.amazon.put(ADDED, US, "JUG", Listing::default())))["accepted"], 1);
    until("it is like any other seller", || {
        node.push(elsewhere(&fastrand::u64(..).to_string()))["held"] == 1
    });
}

#[test]
fn a_purge_reaches_each_destination_that_had_the_sellers_data_on_sqlite() {
    a_purge_reaches_each_destination_that_had_the_sellers_data(Rig::new());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_purge_reaches_each_destination_that_had_the_sellers_data_on_postgresql() {
    let schema = Schema::new();
    a_purge_reaches_each_destination_that_had_the_sellers_data(Rig::on(&schema.url, Default::default()));
}

fn a_purge_reaches_each_destination_that_had_the_sellers_data(rig: Rig) {
    let rig = with_key(rig);
    let [by_type, by_client, anothers] = [(); 3].map(|()| Receiver::willing());
    add(&rig).exits(0);
    rig.run(&format!("clients add acme --sellers {ADDED}")).exits(0);
    rig.append(&(by_type.section("by-type") + "types = ['listing.*']\n"));
    rig.append(&(by_client.section("by-client") + "clients = ['acme']\ntypes = ['listing.*']\n"));
    rig.append(&(anothers.section("anothers") + &format!("sellers = ['{SELLER}']\n")));
    let node = rig.start();
    node.push(event(&rig, "CUP"));
    by_client.await_skus(1);

    erase(&rig);
    for receiver in [by_type, by_client] {
        until("it hears", || receiver.taken().last().is_some_and(|it| it["type"] == "seller.purged"));
    }
    assert_eq!(node.push(event(&rig, "PLATE"))["ignored"], 1);
    node.push(rig.list_healthy("MUG"));
    assert_eq!(anothers.await_skus(1), ["MUG"]);
}

#[test]
fn removing_deletes_only_that_sellers_subscriptions_that_go_to_our_destination() {
    let rig = with_key(with_aws_account());
    add(&rig).exits(0);
    let destination = |account| {
        rig.amazon.add_destination(
            Region::Na,
            account,
            DestinationResource::event_bridge(account, "us-east-1"),
        )
    };
    let (ours, theirs) = (destination(AWS_ACCOUNT_ID), destination("999999999999"));
    let subscribe = |seller, kind, to: &str| rig.amazon.add_subscription(Region::Na, seller, kind, "1.0", to);
    subscribe(ADDED, "LISTINGS_ITEM_STATUS_CHANGE", &ours);
    let kept = [
        subscribe(ADDED, "LISTINGS_ITEM_MFN_QUANTITY_CHANGE", &theirs),
        subscribe(SELLER, "LISTINGS_ITEM_STATUS_CHANGE", &ours),
    ];
    let remove = format!("sellers remove {ADDED} --yes --unsubscribe");
    rig.amazon.revoke(ADDED);
    rig.run(&remove).exits(1).complains("can't be deleted");
    rig.amazon.restore(ADDED);
    rig.run(&remove).exits(0).prints("Deleted 1 subscription.");
    assert_eq!(Vec::from_iter(rig.amazon.subscriptions().into_iter().map(|it| it.id)), kept);

    rig.run(&format!("sellers remove {SELLER} --yes")).exits(1).complains("in the configuration file");
    rig.run(&format!("sellers unsubscribe {SELLER}")).exits(0).prints("Deleted 1 subscription.");
}
