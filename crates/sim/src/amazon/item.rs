//! A listing as the Listings Items API writes it.

use serde_json::{Value, json};

use super::truth::Record;
use super::{Issue, Listing};
use crate::clock::with_millis;
use crate::marketplace::Marketplace;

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
            "attributes" => attributes(listing, marketplace),
            "issues" => listing.issues.iter().map(|each| issue(each, marketplace)).collect(),
            "offers" => listing.price.iter().map(|price| offer(price, marketplace)).collect(),
            "fulfillmentAvailability" => json!([availability(listing, marketplace)]),
            "summaries" if listing.has_summary => json!([summary(record, marketplace)]),
            "relationships" if listing.has_summary => {
                json!([{ "marketplaceId": marketplace, "relationships": [] }])
            }
            "productTypes" => json!([{ "marketplaceId": marketplace, "productType": PRODUCT_TYPE }]),
            // Only vendors have it.
            "procurement" => continue,
            _ => json!([]),
        };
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

fn attributes(listing: &Listing, marketplace: &str) -> Value {
    let mut attributes = json!({
        "condition_type": [{ "value": "new_new", "marketplace_id": marketplace }],
        "item_name": [{ "value": listing.title, "language_tag": "en_US", "marketplace_id": marketplace }],
    });
    // A price is a number here and a string in the offer.
    if let Some(price) = listing.price.as_ref().and_then(|price| price.parse::<f64>().ok()) {
        attributes["purchasable_offer"] = json!([{
            "audience": "ALL",
            "currency": Marketplace::like(marketplace).currency,
            "marketplace_id": marketplace,
            "our_price": [{ "schedule": [{ "value_with_tax": price }] }],
        }]);
    }
    if let Some(quantity) = listing.submitted_quantity {
        attributes["fulfillment_availability"] =
            json!([{ "fulfillment_channel_code": channel(listing, marketplace), "quantity": quantity }]);
    }
    attributes
}

fn issue(issue: &Issue, marketplace: &str) -> Value {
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

fn offer(price: &str, marketplace: &str) -> Value {
    json!({
        "marketplaceId": marketplace,
        "offerType": "B2C",
        "price": { "currencyCode": Marketplace::like(marketplace).currency, "amount": price },
        "audience": { "value": "ALL", "displayName": "Sell on Amazon" },
    })
}

fn availability(listing: &Listing, marketplace: &str) -> Value {
    let mut availability = json!({ "fulfillmentChannelCode": channel(listing, marketplace) });
    if let Some(quantity) = listing.seller_fulfilled_quantity() {
        availability["quantity"] = quantity.into();
    }
    availability
}

fn channel(listing: &Listing, marketplace: &str) -> &'static str {
    if listing.fba { Marketplace::like(marketplace).fba_channel } else { "DEFAULT" }
}
