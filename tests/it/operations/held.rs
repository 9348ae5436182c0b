use nix::sys::signal::Signal;
use trueshelf_sim::{CA, Listing, US};

use super::{copied, skus};
use crate::rig::{Rig, SELLER, lines, seller_section, until};

fn only_held(rig: &Rig) -> String {
    let page = rig.json(&["held", "list"]);
    let [held] = &page["items"].as_array().unwrap()[..] else { panic!("{page}") };
    held["id"].to_string()
}

#[test]
fn a_retry_takes_in_what_todays_configuration_allows() {
    let rig = Rig::new();
    rig.ingest(lines(rig.amazon.put(SELLER, CA, "MUG", Listing::default())) + "junk\n").exits(3);
    rig.run("held retry --all").exits(3).prints("2 still held");

    rig.edit("[\"US\"]", "['US', 'CA']");
    rig.run("held retry --reason out_of_scope --dry-run").exits(0).prints("1 accepted").prints("dry run");
    assert_eq!(rig.json(&["status"])["held"], 2);
    rig.run("held retry --reason out_of_scope").exits(0).prints("1 accepted");
    assert_eq!(skus(&rig), ["MUG"]);

    let id = only_held(&rig);
    rig.run("held discard").exits(2);
    rig.run(&format!("held discard {id} --all")).exits(2);
    rig.run(&format!("held discard {id} 999")).exits(1).complains("999");
    rig.run(&format!("held discard {id} --actor ana")).exits(0).prints("1 message discarded.");
    rig.run(&format!("held show {id}")).exits(0).prints("discarded by ana");
    rig.run("held list").exits(0).prints("No held messages.");
}

#[test]
fn the_operator_can_name_a_missing_marketplace_if_it_is_configured() {
    let rig = Rig::new();
    let mut event = rig.amazon.put(SELLER, US, "MUG", Listing::default())[0].bare();
    event["Payload"].as_object_mut().unwrap().remove("MarketplaceId").unwrap();
    rig.ingest(event.to_string()).exits(3);

    rig.run("held retry --all --marketplace USA").exits(2).complains("marketplace USA");
    rig.run(&format!("held retry {} --marketplace us", only_held(&rig))).exits(0).prints("1 accepted");
    rig.run("reconcile").exits(0);
    rig.assert_copy_equals_amazon();
}

#[test]
fn a_conflict_is_shown_side_by_side_and_settled_by_a_read() {
    let rig = Rig::new();
    let event = rig.list_healthy("MUG");
    rig.list_healthy("CUP");
    rig.ingest(format!("{event}{}", event.replace("\"MUG\"", "\"CUP\""))).exits(3);

    let id = only_held(&rig);
    rig.run(&format!("held show {id}")).exits(0).prints("STORED HELD").prints("Payload.Sku \"MUG\" \"CUP\"");
    rig.run(&format!("held refresh {id}")).exits(0).prints("will be read again");
    rig.run("reconcile").exits(0);
    rig.assert_copy_equals_amazon();
    assert_eq!(rig.json(&["status"])["held"], 0);
}

#[test]
fn a_seller_is_purged_only_once_no_live_node_lists_it() {
    let rig = copied(&["MUG"]);
    let section = seller_section("A2LEAVING");
    rig.append(&section);
    let mut node = rig.start();
    node.push(lines(rig.amazon.put("A2LEAVING", US, "THEIR-CUP", Listing::default())));
    node.await_clean();
    rig.run("sellers purge A2LEAVING").exits(2).complains("add --yes");
    rig.run("sellers purge A2LEAVING --yes").exits(1).complains("still lists A2LEAVING");

    rig.edit(&section, "");
    node.process.signal(Signal::SIGHUP);
    until("it is let go", || rig.run("sellers purge A2LEAVING --yes").status.success());
    assert_eq!(skus(&rig), ["MUG"]);
    rig.run("changes --json").exits(0).prints("seller.purged").never_says("THEIR-CUP");
    rig.run("sellers purge A2LEAVING --yes").exits(1).complains("nothing is stored");

    node.stop(Signal::SIGTERM).exits(0);
    rig.cli(&["sellers", "purge", SELLER, "--yes"]).exits(0).prints("still in the configuration");
    rig.run("verify").exits(0);
}
