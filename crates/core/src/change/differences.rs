//! What the feed must say of two reads. They are compared by value, so another spelling or order of the same
//! facts is no change, and each change is told once.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::{ChangeType, Content, Detail, Edit, IssueDetail, NoDetail};
use crate::listing::{Facts, FbaStock, Issue, Offer, Snapshot, State, is_amazons};
use crate::value::{Order, canonical, elements, whole_number};

/// One way in which a read differs from the one before.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub kind: ChangeType,
    pub detail: Detail,
}

impl From<ChangeType> for Difference {
    fn from(kind: ChangeType) -> Self {
        Self { kind, detail: Detail::None(NoDetail {}) }
    }
}

/// Any difference in the listing's facts gives at least one entry, so that a copy kept from the feed stays
/// equal to ours.
pub fn differences(before: &Snapshot, after: &Snapshot) -> Vec<Difference> {
    if before.state == State::Unknown {
        return vec![ChangeType::Discovered.into()];
    }
    let old = &before.facts;
    let new = &after.facts;
    let reported = Reported { price: old.price != new.price, quantity: old.quantity != new.quantity };
    let mut found = Vec::new();
    if before.state != after.state || old.discoverable != new.discoverable {
        found.push(ChangeType::StateChanged.into());
    }
    found.extend(issues_only_in(new.issues(), old.issues(), ChangeType::IssueOpened));
    found.extend(issues_only_in(old.issues(), new.issues(), ChangeType::IssueResolved));
    found.extend(reported.price.then(|| ChangeType::PriceChanged.into()));
    found.extend(reported.quantity.then(|| ChangeType::QuantityChanged.into()));

    let mut content = content(before, after, reported);
    if found.is_empty() {
        content.fields.extend(derived_fields(old, new, content.attributes.is_empty()));
    }
    if !content.attributes.is_empty() || !content.fields.is_empty() {
        found.push(Difference { kind: ChangeType::ContentChanged, detail: Detail::Content(content) });
    }
    found
}

/// Every attribute that differs between two of a listing's documents.
pub fn edits_between(before: &Value, after: &Value) -> Vec<Edit> {
    edits(&before["attributes"], &after["attributes"], Reported { price: false, quantity: false })
}

/// What is reported by a change of its own, and so is no change of content.
#[derive(Clone, Copy)]
struct Reported {
    price: bool,
    quantity: bool,
}

fn issues_only_in(these: &[Issue], those: &[Issue], kind: ChangeType) -> Vec<Difference> {
    let is_new =
        |&(place, issue): &(usize, &Issue)| !those.iter().chain(&these[..place]).any(|it| it.is(issue));
    let new = these.iter().enumerate().filter(is_new);
    new.map(|(_, issue)| Difference { kind, detail: Detail::Issue(IssueDetail { issue: issue.clone() }) })
        .collect()
}

/// Those of `these` that were neither opened nor resolved, though their wording or force may differ.
fn still_open<'a>(these: &'a [Issue], those: &[Issue]) -> Vec<&'a Issue> {
    these.iter().filter(|issue| those.iter().any(|other| other.is(issue))).collect()
}

fn content(before: &Snapshot, after: &Snapshot, reported: Reported) -> Content {
    let old = &before.facts;
    let new = &after.facts;
    let old_item = before.document.as_deref().unwrap_or(&Value::Null);
    let new_item = after.document.as_deref().unwrap_or(&Value::Null);
    // Most reads find the same spelling, which is quick to see.
    let differs = |dataset: &str, meaning: &dyn Fn(&Value) -> Value| {
        old_item[dataset] != new_item[dataset] && meaning(&old_item[dataset]) != meaning(&new_item[dataset])
    };
    let fields = [
        ("asin", old.asin != new.asin),
        ("title", old.title != new.title),
        ("channel", old.channel != new.channel),
        ("issues", still_open(old.issues(), new.issues()) != still_open(new.issues(), old.issues())),
        ("summaries", differs("summaries", &product)),
        ("offers", differs("offers", &other_offers)),
        ("fulfillmentAvailability", differs("fulfillmentAvailability", &|it| other_stock(it, reported))),
        ("relationships", differs("relationships", &relationships)),
    ];
    let edits = edits(&old_item["attributes"], &new_item["attributes"], reported);
    Content {
        attributes: edits.iter().map(|edit| edit.attribute.clone()).collect(),
        fields: named(fields).collect(),
        edits,
    }
}

/// Facts that can change while the item doesn't: by the calendar, or from another source.
fn derived_fields(old: &Facts, new: &Facts, same_attributes: bool) -> impl Iterator<Item = &'static str> {
    named([
        ("reason", old.reason != new.reason),
        ("fba_stock", old.fba_stock.map(FbaStock::units) != new.fba_stock.map(FbaStock::units)),
        ("business_only", old.business_only != new.business_only),
        ("submitted_price", same_attributes && old.submitted_price != new.submitted_price),
        ("submitted_quantity", same_attributes && old.submitted_quantity != new.submitted_quantity),
    ])
}

fn named<const N: usize>(fields: [(&'static str, bool); N]) -> impl Iterator<Item = &'static str> {
    fields.into_iter().filter_map(|(name, differs)| differs.then_some(name))
}

fn edits(old: &Value, new: &Value, reported: Reported) -> Vec<Edit> {
    let names: BTreeSet<_> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
    let is_edited = |name: &&String| {
        old[name] != new[name]
            && attribute(name, &old[name], reported) != attribute(name, &new[name], reported)
    };
    let edit =
        |name: &String| Edit { attribute: name.clone(), before: old[name].clone(), after: new[name].clone() };
    names.into_iter().filter(is_edited).map(edit).collect()
}

/// What an attribute says, less the selectors that Amazon fills in and what another change tells.
fn attribute(name: &str, values: &Value, reported: Reported) -> Value {
    if !values.is_array() {
        return canonical(values, Order::Any);
    }
    let rest = |entry: &Value| {
        let mut entry = without(entry, &["marketplace_id"]);
        match name {
            "purchasable_offer" => {
                let is_for_everyone = entry["audience"].is_null() || entry["audience"] == "ALL";
                if reported.price && (is_for_everyone || entry["audience"] == "BZR") {
                    entry = without(&entry, &["our_price", "discounted_price", "currency"]);
                }
                if is_for_everyone { without(&entry, &["audience"]) } else { entry }
            }
            "fulfillment_availability"
                if reported.quantity && !is_shipped_by_amazon(&entry["fulfillment_channel_code"]) =>
            {
                beyond(without(&entry, &["quantity"]), "fulfillment_channel_code")
            }
            _ => entry,
        }
    };
    canonical(&elements(values).map(rest).collect(), Order::of_attribute(name))
}

/// The summary's own content. Its dates are left out: they move without a change, and the reverse.
fn product(summaries: &Value) -> Value {
    let fields = ["productType", "conditionType", "mainImage", "fnSku"];
    canonical(&fields.into_iter().map(|field| (field, summaries[0][field].clone())).collect(), Order::Any)
}

/// All that the offers say, less the consumer price.
fn other_offers(offers: &Value) -> Value {
    let consumers =
        Vec::deserialize(offers).ok().and_then(|offers: Vec<Offer>| Offer::for_consumers(&offers));
    let rest = |(place, offer): (usize, &Value)| {
        let mut rest = without(offer, &["marketplaceId", "audience", "price"]);
        if Some(place) == consumers {
            return without(&rest, &["offerType"]);
        }
        let audience = &offer["audience"]["value"];
        if let Some(rest) = rest.as_object_mut() {
            rest.insert("amount".to_owned(), offer["price"]["amount"].clone());
            // An audience that only repeats the type is often left out.
            let is_implied = *audience == "ALL" || *audience == offer["offerType"];
            rest.extend((!is_implied).then(|| ("audience".to_owned(), audience.clone())));
        }
        rest
    };
    canonical(&elements(offers).enumerate().map(rest).collect(), Order::Any)
}

/// The stock that Amazon ships, where it gives a figure, and where the seller's is if there is as much.
fn other_stock(channels: &Value, reported: Reported) -> Value {
    let is_unreported = |stock: &&Value| match whole_number(&stock["quantity"]) {
        Some(_) if is_shipped_by_amazon(&stock["fulfillmentChannelCode"]) => true,
        Some(quantity) => quantity != 0 && !reported.quantity,
        None => false,
    };
    canonical(&elements(channels).filter(is_unreported).cloned().collect(), Order::Any)
}

fn relationships(groups: &Value) -> Value {
    canonical(
        &elements(groups).flat_map(|group| elements(&group["relationships"])).cloned().collect(),
        Order::Any,
    )
}

fn is_shipped_by_amazon(channel: &Value) -> bool {
    channel.as_str().is_some_and(is_amazons)
}

fn without(entry: &Value, keys: &[&str]) -> Value {
    let mut rest = entry.clone();
    if let Some(members) = rest.as_object_mut() {
        members.retain(|key, _| !keys.contains(&key.as_str()));
    }
    rest
}

/// `entry`, or null if it has nothing but its `selector`.
fn beyond(entry: Value, selector: &str) -> Value {
    if canonical(&without(&entry, &[selector]), Order::Any).is_null() { Value::Null } else { entry }
}
