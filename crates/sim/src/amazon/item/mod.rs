//! A listing as the Listings Items API writes it.

mod content;
mod merge;
mod offers;
mod spelling;
mod stock;
mod variations;

use serde_json::{Map, Value, json};

pub(super) use self::merge::merge;
pub(super) use self::offers::{Audience, live_prices};
use super::faults::Distortion;
use super::record::Record;
use super::{Issue, Listing};
use crate::clock::with_millis;

/// Every value of `includedData`.
pub(super) const DATASETS: &[&str] = &[
    "summaries",
    "attributes",
    "issues",
    "offers",
    "fulfillmentAvailability",
    "relationships",
    "procurement",
    "productTypes",
];

/// The datasets that a copy of a seller's listing needs.
pub(super) const MIRRORED: &[&str] = DATASETS.split_at(6).0;

const PRODUCT_TYPE: &str = "PRODUCT";

pub(super) fn render(record: &Record, marketplace: &str, datasets: &[&str]) -> Value {
    let listing = &record.listing;
    let mut item = json!({ "sku": record.sku });
    for &dataset in datasets {
        item[dataset] = match dataset {
            "attributes" => attributes(listing, marketplace).into(),
            "issues" => listing.issues.iter().map(|each| issue(each, marketplace)).collect(),
            "offers" => offers::live(record, marketplace),
            "fulfillmentAvailability" => stock::live(listing, marketplace),
            "summaries" if listing.has_summary => json!([summary(record, marketplace)]),
            "relationships" if listing.has_summary => {
                let relationships: Value = listing.variation.iter().map(variations::relationship).collect();
                json!([{ "marketplaceId": marketplace, "relationships": relationships }])
            }
            "productTypes" => json!([{ "marketplaceId": marketplace, "productType": PRODUCT_TYPE }]),
            // Only vendors have it.
            "procurement" => continue,
            _ => json!([]),
        };
    }
    if listing.respelled {
        spelling::respell(&mut item);
    }
    item
}

/// As a read gives it, which during an incident is not the truth.
pub(super) fn answer(
    record: &Record,
    marketplace: &str,
    datasets: &[&str],
    distortion: &Distortion,
) -> Value {
    let mut item = render(record, marketplace, datasets);
    if distortion.without_status.contains(&record.sku)
        && let Some(status) = item.pointer_mut("/summaries/0/status")
    {
        *status = json!([]);
    }
    item
}

fn summary(record: &Record, marketplace: &str) -> Value {
    json!({
        "marketplaceId": marketplace,
        "asin": record.listing.asin,
        "productType": PRODUCT_TYPE,
        "conditionType": "new_new",
        "status": record.listing.status(),
        "itemName": record.listing.title,
        "createdDate": with_millis(record.created),
        "lastUpdatedDate": with_millis(record.updated),
    })
}

pub(super) fn attributes(listing: &Listing, marketplace: &str) -> Map<String, Value> {
    let mut attributes = Map::new();
    content::add_attributes(&mut attributes, listing, marketplace);
    let condition = json!({ "value": "new_new", "marketplace_id": marketplace });
    let name = json!({ "value": listing.title, "language_tag": "en_US", "marketplace_id": marketplace });
    let haul = listing.haul_price.iter().map(|_| json!({ "value": true, "marketplace_id": marketplace }));
    for (attribute, values) in [
        ("condition_type", vec![condition]),
        ("item_name", vec![name]),
        ("is_value_store_item", haul.collect()),
        ("purchasable_offer", offers::submitted(listing, marketplace)),
        ("fulfillment_availability", stock::submitted(listing, marketplace)),
    ] {
        if !values.is_empty() {
            attributes.insert(attribute.into(), values.into());
        }
    }
    if let Some(variation) = &listing.variation {
        variations::add_attributes(&mut attributes, variation, marketplace);
    }
    attributes.extend(listing.attributes.clone());
    attributes.retain(|_, value| !value.is_null());
    attributes
}

pub(super) fn issue(issue: &Issue, marketplace: &str) -> Value {
    let mut written = json!({
        "code": issue.code,
        "message": issue.message,
        "severity": issue.severity,
        "categories": [],
        "marketplaceIds": [marketplace],
    });
    if !issue.attribute_names.is_empty() {
        written["attributeNames"] = json!(issue.attribute_names);
        written["categories"] = json!(["INVALID_ATTRIBUTE"]);
    }
    if let Some(action) = &issue.enforcement {
        written["enforcements"] =
            json!({ "actions": [{ "action": action }], "exemption": { "status": "NOT_EXEMPT" } });
    }
    written
}
