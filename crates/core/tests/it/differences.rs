//! What the feed says of two reads.

use serde_json::{Value, json};
use trueshelf_core::change::ChangeType::{self, *};
use trueshelf_core::change::differences;
use trueshelf_core::listing::{Observation, Snapshot};

use crate::support::*;

fn kinds(before: &Snapshot, observation: &Observation) -> Vec<ChangeType> {
    differences(before, &before.after(observation, at(60))).iter().map(|found| found.kind).collect()
}

fn between(before: Value, after: Value) -> Vec<ChangeType> {
    kinds(&snapshot(before), &found(after))
}

fn parent_of(children: [&str; 2]) -> Value {
    item().with("relationships", json!([{"relationships": [{"type": "VARIATION", "childSkus": children}]}]))
}

#[test]
fn the_first_read_is_a_discovery_alone() {
    for observation in [found(item().with("issues", [issue("1", "ERROR")])), Observation::NotFound] {
        assert_eq!(kinds(&Snapshot::default(), &observation), [Discovered]);
    }
}

#[test]
fn guarantee_10_each_kind_of_difference_is_one_change() {
    for (after, kind) in [
        (item().with("summaries/0/status", ["DISCOVERABLE"]), StateChanged),
        (item().with("summaries/0/status", ["BUYABLE"]), StateChanged),
        (item().with("issues", [issue("1", "WARNING")]), IssueOpened),
        (item().with("offers/0/price/amount", "13.00"), PriceChanged),
        (item().with("offers/0/price/currencyCode", "CAD"), PriceChanged),
        (item().with("fulfillmentAvailability/0/quantity", 6), QuantityChanged),
        (item().with("attributes/color/0/value", "red"), ContentChanged),
    ] {
        assert_eq!(between(item(), after), [kind]);
    }
    assert_eq!(kinds(&snapshot(item()), &Observation::NotFound), [StateChanged]);
}

#[test]
fn dates_and_order_alone_are_no_change() {
    let (one, two) = (issue("1", "ERROR"), issue("2", "ERROR").with("attributeNames", ["a", "b"]));
    let shuffled = [two.clone().with("attributeNames", ["b", "a"]), one.clone()];
    let offers = |amounts: [&str; 2]| item().with("offers", amounts.map(|amount| offer("B2B", amount)));
    for (before, after) in [
        (item(), item().with("summaries/0/lastUpdatedDate", "2027-01-01T00:00:00Z")),
        (item(), item().with("summaries/0/status", ["DISCOVERABLE", "BUYABLE"])),
        (item().with("issues", [one, two]), item().with("issues", shuffled)),
        (offers(["1", "2"]), offers(["2", "1"])),
        (parent_of(["S", "L"]), parent_of(["L", "S"])),
    ] {
        assert_eq!(between(before, after.clone()), [], "{after}");
    }
}

#[test]
fn an_issue_is_its_code_and_attribute_names() {
    let about = |name: &str| issue("1", "ERROR").with("attributeNames", [name]);
    let before = snapshot(item().with("issues", [about("color"), about("size")]));
    let after = snapshot(item().with("issues", [about("size"), about("brand"), about("weight")]));
    let told: Vec<_> = differences(&before, &after)
        .into_iter()
        .map(|found| (found.kind, found.issue.unwrap().attribute_names.concat()))
        .collect();
    let expected = [(IssueOpened, "brand"), (IssueOpened, "weight"), (IssueResolved, "color")];
    assert_eq!(told, expected.map(|(kind, name)| (kind, name.to_owned())));
}

#[test]
fn a_content_change_names_the_attributes_that_differ() {
    let before = snapshot(item().with("attributes", json!({"edited": [1], "kept": [1], "removed": [1]})));
    let after = snapshot(item().with("attributes", json!({"added": [1], "edited": [2], "kept": [1]})));
    let told = json!([{"attributes": ["added", "edited", "removed"], "fields": []}]);
    assert_eq!(json!(differences(&before, &after)), told);
}

#[test]
fn guarantee_10_what_no_other_change_tells_is_a_content_change() {
    let beside = |other: Value| item().with("offers", [offer("B2C", "12.50"), other]);
    let members = |amount| beside(offer("B2C", amount).with("audience/value", "MEMBERS"));
    let graded = |severity| item().with("issues", [issue("1", severity)]);
    let at_amazon = |quantity: i64| {
        let stock = json!({"fulfillmentChannelCode": "AMAZON_NA", "quantity": quantity});
        item().with("fulfillmentAvailability", [stock])
    };
    for (before, after, field) in [
        (item(), item().with("summaries/0/asin", "B0OTHER"), "asin"),
        (item(), item().with("summaries/0/itemName", "Lamp"), "title"),
        (item(), item().with("summaries/0/productType", "LIGHT"), "summaries"),
        (graded("WARNING"), graded("ERROR"), "issues"),
        (item(), beside(offer("B2B", "9.00")), "offers"),
        (members("11.00"), members("10.00"), "offers"),
        (item(), item().with("offers/0/points/pointsNumber", 5), "offers"),
        (at_amazon(1), at_amazon(2), "fulfillmentAvailability"),
        (parent_of(["S", "L"]), parent_of(["S", "M"]), "relationships"),
    ] {
        let told = differences(&snapshot(before), &snapshot(after));
        assert_eq!(json!(told), json!([{"attributes": [], "fields": [field]}]));
    }
}

#[test]
fn a_filter_names_types_or_families() {
    assert_eq!(ChangeType::matching("event.held, listing.discovered"), Ok(vec![EventHeld, Discovered]));
    assert_eq!(ChangeType::matching("listing.issue_*"), Ok(vec![IssueOpened, IssueResolved]));
    for unknown in ["", "listing", "order.*", "event.held,"] {
        assert!(ChangeType::matching(unknown).is_err(), "{unknown:?}");
    }
}
