//! What the feed says of two reads.

use serde_json::{Value, json};
use trueshelf_core::change::ChangeType::{self, *};
use trueshelf_core::change::{Difference, differences};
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

fn details(differences: &[Difference]) -> Value {
    differences.iter().map(|difference| json!(difference.detail)).collect()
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
        .map(|found| (found.kind, json!(found.detail)["issue"]["attribute_names"].clone()))
        .collect();
    let expected = [(IssueOpened, "brand"), (IssueOpened, "weight"), (IssueResolved, "color")];
    assert_eq!(told, expected.map(|(kind, name)| (kind, json!([name]))));
}

#[test]
fn a_content_change_names_the_attributes_that_differ() {
    let before = snapshot(item().with("attributes", json!({"edited": [1], "kept": [1], "removed": [1]})));
    let after = snapshot(item().with("attributes", json!({"added": [1], "edited": [2], "kept": [1]})));
    let edits = json!([
        {"attribute": "added", "before": null, "after": [1]},
        {"attribute": "edited", "before": [1], "after": [2]},
        {"attribute": "removed", "before": [1], "after": null},
    ]);
    let told = json!([{"attributes": ["added", "edited", "removed"], "edits": edits, "fields": []}]);
    assert_eq!(details(&differences(&before, &after)), told);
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
        assert_eq!(details(&told), json!([{"attributes": [], "edits": [], "fields": [field]}]));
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

#[test]
fn another_spelling_of_the_same_facts_is_no_change() {
    let terms = |entry: Value| item().with("attributes/purchasable_offer", [entry]);
    let attribute = |name: &str, value: Value| item().with(&format!("attributes/{name}"), value);
    let ends = |date: &str| terms(submitted("ALL", 12.5).with("end_at/value", date));
    let beside = |other: Value| item().with("offers", [offer("B2C", "12.50"), other]);
    let located = |channels| item().with("fulfillmentAvailability", stock_in(channels));
    let as_text = submitted("ALL", 1.0).with("our_price/0/schedule/0/value_with_tax", "12.50");
    for (before, after) in [
        (item(), item().with("offers/0/price/amount", "12.5")),
        (item(), item().with("offers/0/price/amount", 12.5)),
        (item(), item().with("offers/0/audience/value", "ALL").with("offers/0/price/currency", "USD")),
        (beside(offer("B2B", "9.00")), beside(offer("B2B", "9.0").with("audience/value", "B2B"))),
        (terms(submitted("ALL", 12.5)), terms(as_text)),
        (
            terms(submitted("ALL", 12.5)),
            terms(submitted("ALL", 12.5).without("audience").without("marketplace_id")),
        ),
        (terms(submitted("ALL", 12.5)), terms(submitted("ALL", 12.5).with("end_at", json!({"value": null})))),
        (ends("2099-01-01T00:00:00.000Z"), ends("2098-12-31T16:00:00-08:00")),
        (attribute("weight", json!([{"value": 400}])), attribute("weight", json!([{"value": 400.0}]))),
        (
            attribute("style", json!([{"value": "a"}, {"value": "b"}])),
            attribute("style", json!([{"value": "b"}, {"value": "a"}])),
        ),
        (item(), attribute("style", json!([]))),
        (
            attribute("list_price", json!([{"currency": "USD", "value": "30.00"}])),
            attribute("list_price", json!([{"currency": "USD", "value": 30}])),
        ),
        (located(&[("north", 10), ("south", 4)]), located(&[("south", 4), ("DEFAULT", 0), ("north", 10)])),
        (item(), item().with("relationships", json!([{"marketplaceId": US, "relationships": []}]))),
    ] {
        let before = snapshot(before);
        let read = before.after(&found(after.clone()), at(60));
        assert_eq!((differences(&before, &read), &read.facts), (Vec::new(), &before.facts), "{after}");
    }
}

#[test]
fn text_that_only_looks_like_the_same_number_and_the_order_of_bullet_points_are_changes() {
    let attribute = |name: &str, values: &[&str]| {
        item()
            .with(&format!("attributes/{name}"), Vec::from_iter(values.iter().map(|it| json!({"value": it}))))
    };
    for (name, before, after) in [
        ("model_number", &["1.10"][..], &["1.1"][..]),
        ("part_number", &["007"], &["7"]),
        ("bullet_point", &["a", "b"], &["b", "a"]),
    ] {
        assert_eq!(between(attribute(name, before), attribute(name, after)), [ContentChanged], "{name}");
    }
}

#[test]
fn a_new_price_or_quantity_is_one_change_though_its_attribute_changes_too() {
    let selling = |amount: f64, quantity: i64| {
        item()
            .with("offers/0/price/amount", amount.to_string())
            .with("attributes/purchasable_offer", [submitted("ALL", amount)])
            .with("fulfillmentAvailability", stock_in(&[("DEFAULT", 0), ("north", quantity), ("south", 4)]))
            .with(
                "attributes/fulfillment_availability",
                [json!({"fulfillment_channel_code": "north", "quantity": quantity})],
            )
    };
    assert_eq!(between(selling(12.5, 10), selling(13.0, 10)), [PriceChanged]);
    assert_eq!(between(selling(12.5, 10), selling(12.5, 9)), [QuantityChanged]);

    let with_floor =
        selling(13.0, 10).with("attributes/purchasable_offer/0/minimum_seller_allowed_price", priced(5.0));
    assert_eq!(between(selling(12.5, 10), with_floor), [PriceChanged, ContentChanged]);
    let not_live_yet = selling(13.0, 10).with("offers/0/price/amount", "12.5");
    assert_eq!(between(selling(12.5, 10), not_live_yet), [ContentChanged]);
    let moved = selling(12.5, 10).with("fulfillmentAvailability", stock_in(&[("north", 9), ("south", 5)]));
    assert_eq!(between(selling(12.5, 10), moved), [ContentChanged]);
}

#[test]
fn an_issue_that_loses_its_code_is_neither_resolved_nor_opened() {
    let with = |issue: Value| item().with("issues", [issue]);
    assert_eq!(
        between(with(issue("1", "ERROR")), with(issue("1", "ERROR").without("code"))),
        [ContentChanged]
    );
}
