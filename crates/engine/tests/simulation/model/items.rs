//! What one of Amazon's items says, whatever its spelling and order. Null stands for one never found.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub(super) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// None, if it has no summary.
pub(super) fn has_status(item: &Value, status: &str) -> Option<bool> {
    item["summaries"].get(0).map(|summary| list(&summary["status"]).any(|it| it == status))
}

pub(super) fn state(item: &Value) -> &'static str {
    match has_status(item, "BUYABLE") {
        None => "incomplete",
        Some(true) => "buyable",
        Some(false) => "not_buyable",
    }
}

/// One store's part of an item for several, if it has a summary there.
pub(super) fn in_store(item: &Value, store: &str) -> Option<Value> {
    let own =
        |entries: &Value, label: &str| Vec::from_iter(list(entries).filter(|it| it[label] == store).cloned());
    let mut part = json!({"sku": item["sku"], "attributes": {}});
    for dataset in ["summaries", "offers", "relationships"] {
        part[dataset] = own(&item[dataset], "marketplaceId").into();
    }
    let issues = list(&item["issues"]).filter(|issue| list(&issue["marketplaceIds"]).any(|it| it == store));
    part["issues"] = issues.cloned().collect();
    part["issues"].as_array_mut()?.iter_mut().for_each(|issue| issue["marketplaceIds"] = json!([store]));
    for (name, values) in item["attributes"].as_object()? {
        if let values @ [_, ..] = &own(values, "marketplace_id")[..] {
            part["attributes"][name] = values.into();
        }
    }
    let submitted = &part["attributes"]["fulfillment_availability"];
    let is_own = |channel: &&Value| {
        submitted.is_null()
            || list(submitted).any(|it| it["fulfillment_channel_code"] == channel["fulfillmentChannelCode"])
    };
    part["fulfillmentAvailability"] =
        list(&item["fulfillmentAvailability"]).filter(is_own).cloned().collect();
    part["summaries"].get(0).is_some().then_some(part)
}

/// With the lists that stores share in one order, since an answer for several has its own.
pub(super) fn in_order(mut item: Value) -> Value {
    for dataset in ["issues", "fulfillmentAvailability"] {
        item[dataset].as_array_mut().into_iter().for_each(|entries| entries.sort_by_key(Value::to_string));
    }
    item
}

fn consumer_offer(item: &Value) -> Option<&Value> {
    let offer_to = |audience| list(&item["offers"]).find(|offer| offer["audience"]["value"] == audience);
    offer_to("ALL").or(offer_to("BZR"))
}

/// Of a price as Amazon or the copy writes it.
pub(super) fn amount(price: &Value) -> Option<f64> {
    price["amount"].as_str().map(|amount| amount.parse().unwrap())
}

pub(super) fn price(item: &Value) -> Option<f64> {
    amount(&consumer_offer(item)?["price"])
}

pub(super) fn have_same_price(one: &Value, other: &Value) -> bool {
    let currency = |item| consumer_offer(item).map(|offer| &offer["price"]["currencyCode"]);
    price(one) == price(other) && currency(one) == currency(other)
}

pub(super) fn is_amazons(channel: &Value) -> bool {
    let code = channel["fulfillmentChannelCode"].as_str().or(channel["fulfillment_channel_code"].as_str());
    code.is_some_and(|code| code.starts_with("AMAZON_"))
}

/// The live channels or, failing those, the submitted ones.
fn channels(item: &Value) -> impl Iterator<Item = &Value> {
    let live = Some(&item["fulfillmentAvailability"]).filter(|live| live.get(0).is_some());
    list(live.unwrap_or(&item["attributes"]["fulfillment_availability"]))
}

pub(super) fn is_fba(item: &Value) -> bool {
    channels(item).any(is_amazons)
}

pub(super) fn quantity(item: &Value) -> Option<i64> {
    let own = list(&item["fulfillmentAvailability"]).filter(|channel| !is_amazons(channel));
    own.filter_map(|channel| channel["quantity"].as_i64()).reduce(|sum, more| sum + more)
}

/// The parts that it had `before`, lacks `after`, and can't do without.
pub(super) fn lost_parts(before: &Value, after: &Value) -> BTreeSet<&'static str> {
    let mut lost = &parts(before) - &parts(after);
    if state(after) != "buyable" {
        lost.retain(|part| !matches!(*part, "offers" | "availability"));
    }
    lost
}

fn parts(item: &Value) -> BTreeSet<&'static str> {
    let parts = [
        ("summary", item["summaries"][0].is_object()),
        ("status", item["summaries"][0]["status"].is_array()),
        ("attributes", item["attributes"].as_object().is_some_and(|it| !it.is_empty())),
        ("offers", item["offers"][0].is_object()),
        ("availability", item["fulfillmentAvailability"][0].is_object()),
    ];
    parts.into_iter().filter(|(_, is_there)| *is_there).map(|(part, _)| part).collect()
}

/// By what identifies each: its code and its attributes.
pub(super) fn issues(item: &Value) -> BTreeMap<String, Value> {
    let identity = |issue: &Value| by_value(&json!([[issue["code"]], issue["attributeNames"]])).to_string();
    list(&item["issues"]).map(|issue| (identity(issue), by_value(issue))).collect()
}

/// Whether they differ in more than status, issues, consumer price and quantity.
pub(super) fn differ_in_content(before: &Value, after: &Value) -> bool {
    let same_price = have_same_price(before, after);
    let same_quantity = quantity(before) == quantity(after);
    before != after && content(before, same_price, same_quantity) != content(after, same_price, same_quantity)
}

/// What was submitted, and where the stock is, belong to a new price or quantity if there is one.
fn content(item: &Value, same_price: bool, same_quantity: bool) -> Value {
    let mut attributes = item["attributes"].clone();
    if let Some(Value::Array(offers)) = attributes.get_mut("purchasable_offer").filter(|_| !same_price) {
        for offer in offers.iter_mut().filter(|offer| offer["audience"] != "B2B") {
            let is_for_everyone = offer["audience"] == "ALL";
            offer.as_object_mut().unwrap().retain(|name, _| match name.as_str() {
                "our_price" | "discounted_price" | "currency" | "marketplace_id" => false,
                "audience" => !is_for_everyone,
                _ => true,
            });
        }
    }
    if let Some(Value::Array(submitted)) = attributes.get_mut("fulfillment_availability") {
        submitted.retain(|channel| same_quantity || is_amazons(channel));
    }
    let other_offers = list(&item["offers"]).filter(|offer| Some(*offer) != consumer_offer(item));
    let places = list(&item["fulfillmentAvailability"])
        .filter(|channel| same_quantity && channel["quantity"].as_i64().is_some_and(|units| units != 0));
    by_value(&json!({
        "asin": item["summaries"][0]["asin"],
        "title": item["summaries"][0]["itemName"],
        "fba": channels(item).map(is_amazons).max(),
        "attributes": attributes,
        "offers": other_offers.collect::<Vec<_>>(),
        "places": places.collect::<Vec<_>>(),
        "relationships": item["relationships"][0]["relationships"],
    }))
}

/// With each number in one form, each list in one order, and nothing that is empty.
fn by_value(value: &Value) -> Value {
    match value {
        Value::Array(members) => {
            let mut members: Vec<_> = members.iter().map(by_value).filter(|it| !it.is_null()).collect();
            members.sort_by_cached_key(Value::to_string);
            if members.is_empty() { Value::Null } else { members.into() }
        }
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, field)| (name, by_value(field)));
            let fields: BTreeMap<_, _> = fields.filter(|(_, field)| !field.is_null()).collect();
            if fields.is_empty() { Value::Null } else { json!(fields) }
        }
        Value::String(text) => text.parse::<f64>().map_or_else(|_| value.clone(), Value::from),
        Value::Number(number) => number.as_f64().into(),
        _ => value.clone(),
    }
}
