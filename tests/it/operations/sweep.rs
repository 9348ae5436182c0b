use trueshelf_sim::{CA, Effect, Fault, Listing, ReportOutcome, ReportPlan, US};

use super::{copied, skus};
use crate::rig::{Rig, SELLER};

#[test]
fn a_sweep_finds_what_no_event_told_alone_and_beside_the_service() {
    let rig = copied(&["CUP", "MUG"]);
    rig.list("MUG", Listing::new("Blue mug"));
    rig.list_healthy("JUG");
    rig.amazon.delete(SELLER, US, "CUP");
    rig.run("sweep").exits(0).prints("Amazon lists 2 SKUs").prints("listings read.");
    rig.assert_copy_equals_amazon();

    let node = rig.start();
    node.await_ownership();
    rig.list("JUG", Listing { buyable: false, ..Listing::default() });
    assert_eq!(rig.json(&["sweep"])["storefronts"][0]["listed"], 2);
    rig.assert_copy_equals_amazon();
    rig.cli(&["sellers", "show", SELLER]).exits(0).prints("US discovery ended");
}

#[test]
fn status_says_that_every_sku_is_listed_only_once_every_storefront_was() {
    let rig = Rig::new();
    rig.edit("[\"US\"]", "['US', 'CA']");
    rig.amazon.put(SELLER, CA, "MUG", Listing::default());
    rig.run("sweep --marketplace DE").exits(2).complains("no configured seller and marketplace");
    rig.run("sweep --marketplace US").exits(0).prints("lists 0 SKUs");
    rig.run("status").exits(0).prints("Sweeps not every SKU listed yet");
    rig.run("sweep --marketplace CA").exits(0);
    rig.run("status").exits(0).prints("Sweeps every SKU listed");
}

#[test]
fn a_sweep_that_is_refused_or_leaves_a_listing_failing_exits_1_and_deletes_nothing() {
    let rig = copied(&["MUG"]);
    rig.amazon.fault(Fault::new(Effect::Forbidden).sku("MUG"));
    rig.run("sweep").exits(1).prints("1 failing").prints("did NOT finish");

    rig.amazon.revoke(SELLER);
    rig.run("sweep").exits(1).prints("invalid_grant").prints("did NOT finish");
    assert_eq!(skus(&rig), ["MUG"]);
    rig.assert_copy_equals_amazon();
}

#[test]
fn a_sweep_whose_report_fails_exits_1() {
    let rig = Rig::new();
    let too_many = r#"{"numberOfResults": 2500, "items": []}"#.to_owned();
    rig.amazon.fault(Fault::new(Effect::Reply { status: 200, body: too_many }));
    rig.amazon.set_report_plan(ReportPlan { outcome: ReportOutcome::Fatal, ..ReportPlan::default() });
    rig.run("sweep").exits(1).prints("could not all be listed").prints("did NOT finish");
    rig.run("status").exits(0).prints("1 failing");
}
