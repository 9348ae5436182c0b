//! A listing's fulfilment channels: as submitted in `fulfillment_availability`, and as live.

use serde_json::{Value, json};

use crate::amazon::{Listing, Variation};
use crate::marketplace::Marketplace;

pub(super) fn live(listing: &Listing, marketplace: &str) -> Value {
    let quantity = listing.quantity.filter(|_| !listing.fba);
    let is_parent = matches!(listing.variation, Some(Variation::Parent { .. }));
    let main = (quantity.is_some() || !is_parent).then(|| (main_channel(listing, marketplace), quantity));
    let locations = listing.locations.iter().map(|location| (&*location.code, Some(location.quantity)));
    main.into_iter().chain(locations).map(|channel| entry("fulfillmentChannelCode", channel)).collect()
}

pub(super) fn submitted(listing: &Listing, marketplace: &str) -> Vec<Value> {
    // Haul listings don't take this attribute.
    if listing.haul_price.is_some() && listing.price.is_none() {
        return Vec::new();
    }
    let quantity = listing.submitted_quantity;
    let main = (quantity.is_some() || listing.fba).then(|| (main_channel(listing, marketplace), quantity));
    let locations = listing.locations.iter().filter_map(|it| Some((&*it.code, Some(it.submitted_quantity?))));
    let in_store = |channel| {
        let mut entry = entry("fulfillment_channel_code", channel);
        entry["marketplace_id"] = marketplace.into();
        entry
    };
    main.into_iter().chain(locations).map(in_store).collect()
}

fn entry(code_key: &str, (code, quantity): (&str, Option<i64>)) -> Value {
    let mut entry = json!({ code_key: code });
    if let Some(quantity) = quantity {
        entry["quantity"] = quantity.into();
    }
    entry
}

fn main_channel(listing: &Listing, marketplace: &str) -> &'static str {
    if listing.fba { Marketplace::like(marketplace).fba_channel } else { "DEFAULT" }
}
