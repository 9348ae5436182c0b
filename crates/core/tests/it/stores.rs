//! Splitting one item for several stores.

use serde_json::{Value, json};
use trueshelf_core::listing::split_by_store;

use crate::support::*;

/// A seller-fulfilled mug in the US and Canada.
fn both() -> Value {
    let in_both = |make: &dyn Fn(&str) -> Value| json!([make(US), make(CA)]);
    json!({
        "sku": "MUG",
        "summaries": in_both(&|store| json!({"marketplaceId": store, "status": ["BUYABLE"]})),
        "offers": in_both(&|store| json!({"marketplaceId": store, "offerType": "B2C"})),
        "attributes": {
            "item_name": in_both(&|store| json!({"marketplace_id": store, "value": store})),
            "fulfillment_availability":
                in_both(&|store| json!({"marketplace_id": store, "fulfillment_channel_code": "DEFAULT"})),
        },
        "fulfillmentAvailability": [{"fulfillmentChannelCode": "DEFAULT", "quantity": 3}],
    })
}

/// For the US and Canada: null if it has no summary, false if it must be read alone, or else its document.
fn split(item: Value) -> [Value; 2] {
    let stores = [US, CA].map(|id| id.parse().unwrap());
    let split =
        split_by_store(&key().seller_id, &stores, &"MUG".parse().unwrap(), &item.to_string()).unwrap();
    stores.map(|store| {
        split.get(&store).map_or(Value::Null, |it| it.as_ref().map_or(false.into(), |it| it.json().clone()))
    })
}

#[test]
fn each_store_gets_its_own_parts_and_those_that_it_shares() {
    let issues = json!([{"code": "1", "marketplaceIds": [US]}, {"code": "2", "marketplaceIds": [US, CA]}]);
    let [us, ca] = split(both().with("issues", issues));
    assert_eq!(
        ca,
        json!({
            "sku": "MUG",
            "summaries": [{"marketplaceId": CA, "status": ["BUYABLE"]}],
            "offers": [{"marketplaceId": CA, "offerType": "B2C"}],
            "issues": [{"code": "2", "marketplaceIds": [CA]}],
            "attributes": {
                "item_name": [{"marketplace_id": CA, "value": CA}],
                "fulfillment_availability": [{"marketplace_id": CA, "fulfillment_channel_code": "DEFAULT"}],
            },
            "fulfillmentAvailability": [{"fulfillmentChannelCode": "DEFAULT", "quantity": 3}],
            "relationships": [],
        })
    );
    assert_eq!(us["issues"].as_array().unwrap().len(), 2);
}

#[test]
fn guarantee_07_a_part_that_names_no_store_has_every_store_read_alone() {
    let second_channel = |code, quantity| json!([both()["fulfillmentAvailability"][0], {"fulfillmentChannelCode": code, "quantity": quantity}]);
    for item in [
        both().with("issues", json!([{"code": "1"}])),
        both().with("issues", json!([{"code": "1", "marketplaceIds": [DE]}])),
        both().with("attributes/brand", json!([{"value": "Acme"}])),
        both().with("attributes/item_name/1/marketplace_id", Value::Null),
        both().with("attributes/item_name/1/marketplace_id", DE),
        both().with("attributes/brand", "Acme"),
        both().with("attributes/variation_theme", json!([{"name": "COLOR"}])),
        both().with("offers/0/marketplaceId", Value::Null),
        both().with("fulfillmentAvailability", second_channel("DEFAULT", 4)),
        both().with("fulfillmentAvailability", second_channel("AMAZON_NA", 3)),
        both()
            .with("fulfillmentAvailability", second_channel("AMAZON_NA", 3))
            .without("attributes/fulfillment_availability"),
        both().with("somethingNew", json!({"a": 1})),
    ] {
        assert_eq!(split(item.clone()), [false, false], "{item}");
    }
}

#[test]
fn a_store_with_no_summary_or_two_gets_no_document() {
    let only_us = json!([both()["summaries"][0]]);
    assert!(matches!(split(both().with("summaries", only_us)), [Value::Object(_), Value::Null]));
    assert_eq!(split(both().with("summaries/1/marketplaceId", US)), [false.into(), Value::Null]);
}

#[test]
fn a_live_channel_goes_to_the_stores_that_submitted_it() {
    let fba = json!({"fulfillmentChannelCode": "AMAZON_NA"});
    let mixed = both()
        .with("attributes/fulfillment_availability/1/fulfillment_channel_code", "AMAZON_NA")
        .with("fulfillmentAvailability", json!([both()["fulfillmentAvailability"][0], fba]));
    let channels = split(mixed).map(|it| it["fulfillmentAvailability"].clone());
    assert_eq!(channels, [both()["fulfillmentAvailability"].clone(), json!([fba])]);

    let only_us = json!([both()["attributes"]["fulfillment_availability"][0]]);
    assert!(matches!(
        split(both().with("attributes/fulfillment_availability", only_us)),
        [Value::Object(_), Value::Bool(false)]
    ));
}

#[test]
fn stock_and_a_theme_that_name_no_store_go_where_other_facts_put_them() {
    let stock = json!([{"fulfillment_channel_code": "DEFAULT", "quantity": 5}]);
    let family = json!([{"marketplaceId": CA, "relationships": [{"variationTheme": {"theme": "COLOR"}}]}]);
    let [us, ca] = split(
        both()
            .with("attributes/fulfillment_availability", stock.clone())
            .with("attributes/variation_theme", json!([{"name": "COLOR"}]))
            .with("relationships", family),
    );
    assert_eq!([&us, &ca].map(|it| &it["attributes"]["fulfillment_availability"]), [&stock; 2]);
    assert_eq!([&us, &ca].map(|it| it["attributes"]["variation_theme"].is_array()), [false, true]);
}
