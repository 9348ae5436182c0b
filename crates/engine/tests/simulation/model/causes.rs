//! What one of the simulator's items shows to be wrong with it. Times are in milliseconds.

use jiff::Timestamp;
use serde_json::Value;

use super::items::{self, is_amazons, list};
use super::listing::Known;

fn those<const N: usize>(kinds: [(&'static str, bool); N]) -> Vec<&'static str> {
    kinds.into_iter().filter_map(|(kind, is_so)| is_so.then_some(kind)).collect()
}

/// The causes that stop sales by themselves.
pub(super) fn sure(Known { state, item, stock, .. }: &Known, at: i64) -> Vec<&'static str> {
    let is_sold_out = if items::is_fba(item) {
        stock.is_some_and(|[fulfillable, ..]| fulfillable == 0)
            && items::quantity(item).is_none_or(|own| own <= 0)
    } else {
        items::quantity(item).or(submitted_quantity(item)).is_some_and(|own| own <= 0)
    };
    those([
        ("incomplete", *state == "incomplete"),
        ("suppressed", list(&item["issues"]).any(suppresses)),
        ("variation_parent", is_parent(item)),
        ("offer_closed", has_ended(item, at)),
        ("offer_not_started", !has_ended(item, at) && is_yet_to_start(item, at)),
        ("out_of_stock", is_sold_out),
        ("price_out_of_bounds", is_out_of_bounds(item, at)),
        (
            "no_price",
            list(&item["offers"]).chain(submitted_offers(item)).next().is_none() && has_attributes(item),
        ),
    ])
}

/// Those that may, the likeliest first.
pub(super) fn likely(item: &Value) -> Vec<&'static str> {
    let needs_no_stock =
        items::is_fba(item) || submitted_offers(item).any(|offer| offer["audience"] == "BZR");
    those([
        ("error", list(&item["issues"]).any(|issue| issue["severity"] == "ERROR" && !suppresses(issue))),
        (
            "no_price",
            items::price(item).is_none() && submitted_offers(item).all(|offer| offer["audience"] == "B2B"),
        ),
        (
            "out_of_stock",
            has_attributes(item)
                && !needs_no_stock
                && items::quantity(item).or(submitted_quantity(item)).is_none(),
        ),
    ])
}

/// What can be wrong with a listing that can be bought.
pub(super) fn beside_buying(Known { state, item, .. }: &Known, at: i64) -> Vec<&'static str> {
    let is_for_businesses = list(&item["offers"]).any(|offer| offer["offerType"] == "B2B");
    let is_for_consumers = items::price(item).is_some() && !has_ended(item, at) && !is_yet_to_start(item, at);
    those([
        ("hidden_from_search", items::has_status(item, "DISCOVERABLE") == Some(false)),
        ("business_only", *state == "buyable" && is_for_businesses && !is_for_consumers),
    ])
}

pub(super) fn is_parent(item: &Value) -> bool {
    item["attributes"]["parentage_level"][0]["value"] == "parent"
}

/// Without them, nothing shows that a price or a quantity was never submitted.
fn has_attributes(item: &Value) -> bool {
    item["attributes"].as_object().is_some_and(|it| !it.is_empty())
}

fn suppresses(issue: &Value) -> bool {
    list(&issue["enforcements"]["actions"]).any(|it| it["action"] == "LISTING_SUPPRESSED")
}

fn submitted_offers(item: &Value) -> impl Iterator<Item = &Value> {
    list(&item["attributes"]["purchasable_offer"])
}

fn submitted_quantity(item: &Value) -> Option<i64> {
    let own = list(&item["attributes"]["fulfillment_availability"]).filter(|channel| !is_amazons(channel));
    own.filter_map(|channel| channel["quantity"].as_i64()).reduce(|sum, more| sum + more)
}

fn time(value: &Value) -> Option<i64> {
    Some(value.as_str()?.parse::<Timestamp>().unwrap().as_millisecond())
}

/// The simulator gives all of a listing's offers the same dates.
fn has_ended(item: &Value, at: i64) -> bool {
    submitted_offers(item).any(|offer| time(&offer["end_at"]["value"]).is_some_and(|end| end <= at))
}

fn is_yet_to_start(item: &Value, at: i64) -> bool {
    submitted_offers(item).any(|offer| time(&offer["start_at"]["value"]).is_some_and(|start| start > at))
}

fn is_out_of_bounds(item: &Value, at: i64) -> bool {
    let Some(offer) = submitted_offers(item).find(|offer| offer["audience"] == "ALL") else { return false };
    let amount = |name: &str| {
        let amount = &offer[name][0]["schedule"][0]["value_with_tax"];
        amount.as_f64().or_else(|| amount.as_str()?.parse().ok())
    };
    let sale = &offer["discounted_price"][0]["schedule"][0];
    let is_on_sale =
        time(&sale["start_at"]).zip(time(&sale["end_at"])).is_some_and(|(from, to)| (from..to).contains(&at));
    let price = amount(if is_on_sale { "discounted_price" } else { "our_price" }).unwrap();
    amount("minimum_seller_allowed_price").is_some_and(|least| price < least)
        || amount("maximum_seller_allowed_price").is_some_and(|most| price > most)
}
