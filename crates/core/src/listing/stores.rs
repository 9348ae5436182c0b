//! Splits Amazon's one item for several stores into the document that a read of each alone would give.
//!
//! Nothing is guessed. A store has a document only if it has its own summary, and every part of the item that may be
//! its own says whose it is. No store is ever taken to lack the SKU.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::document::with_every_dataset;
use super::item::is_amazons;
use super::{Document, DocumentError};
use crate::json::MAX_JSON_BYTES;
use crate::value::elements;
use crate::{ListingKey, MarketplaceId, SellerId, Sku};

/// The most stores that Amazon takes in one read.
pub const MOST_STORES: usize = 12;

/// Has an entry for each of `stores` that has a summary in `text`. It is none if that store must be read alone.
pub fn split_by_store(
    seller: &SellerId,
    stores: &[MarketplaceId],
    sku: &Sku,
    text: &str,
) -> Result<BTreeMap<MarketplaceId, Option<Document>>, DocumentError> {
    let mut item = with_every_dataset(text).map_err(DocumentError::Unreadable)?;
    if item["sku"] != sku.as_str() {
        return Err(DocumentError::OtherSku(item["sku"].to_string()));
    }
    let summaries = |store: &MarketplaceId| {
        elements(&item["summaries"]).filter(|it| it["marketplaceId"] == store.as_str()).count()
    };
    let summaries: Vec<_> =
        stores.iter().map(|store| (store, summaries(store))).filter(|it| it.1 > 0).collect();

    let mut items = Items::new(stores, sku);
    let is_placed = items.place(&mut item).is_some();
    let document = |(store, summaries): (&MarketplaceId, usize)| {
        let key = ListingKey { seller_id: seller.clone(), marketplace_id: store.clone(), sku: sku.clone() };
        let fits = |item: &Value| text.len() <= MAX_JSON_BYTES || item.to_string().len() <= MAX_JSON_BYTES;
        let item = items.0.remove(store.as_str()).filter(|item| is_placed && summaries == 1 && fits(item));
        (store.clone(), item.and_then(|item| Document::of(&key, item).ok()))
    };
    Ok(summaries.into_iter().map(document).collect())
}

/// Each store's item so far. A method gives none where some part can't be placed.
struct Items<'a>(BTreeMap<&'a str, Value>);

impl<'a> Items<'a> {
    fn new(stores: &'a [MarketplaceId], sku: &Sku) -> Self {
        let empty = json!({
            "sku": sku, "summaries": [], "attributes": {}, "issues": [], "offers": [],
            "fulfillmentAvailability": [], "relationships": [],
        });
        Self(stores.iter().map(|store| (store.as_str(), empty.clone())).collect())
    }

    fn place(&mut self, item: &mut Value) -> Option<()> {
        let mut parts = std::mem::take(item.as_object_mut()?);
        parts.remove("sku");
        let issues = parts.remove("issues")?;
        let attributes = parts.remove("attributes")?;
        let channels = parts.remove("fulfillmentAvailability")?;
        for (dataset, entries) in parts {
            for entry in into_list(entries)? {
                let item = self.0.get_mut(entry["marketplaceId"].as_str()?)?;
                push(&mut item[&dataset], entry);
            }
        }
        into_list(issues)?.iter().try_for_each(|issue| self.place_issue(issue))?;
        let Value::Object(attributes) = attributes else { return None };
        self.place_attributes(attributes)?;
        self.place_channels(into_list(channels)?)
    }

    fn place_issue(&mut self, issue: &Value) -> Option<()> {
        let stores: Option<BTreeSet<_>> = elements(&issue["marketplaceIds"]).map(Value::as_str).collect();
        let mut is_placed = false;
        for store in stores? {
            let Some(item) = self.0.get_mut(store) else { continue };
            let mut issue = issue.clone();
            issue["marketplaceIds"] = json!([store]);
            push(&mut item["issues"], issue);
            is_placed = true;
        }
        is_placed.then_some(())
    }

    fn place_attributes(&mut self, attributes: Map<String, Value>) -> Option<()> {
        for (name, values) in attributes {
            let values = into_list(values)?;
            if values.iter().all(|value| value["marketplace_id"].is_null()) && !values.is_empty() {
                self.place_storeless(&name, &values)?;
                continue;
            }
            for value in values {
                let item = self.0.get_mut(value["marketplace_id"].as_str()?)?;
                push(&mut item["attributes"][&name], value);
            }
        }
        Some(())
    }

    /// Two attributes are known to name no store, and other facts say whose they are.
    fn place_storeless(&mut self, name: &str, values: &[Value]) -> Option<()> {
        let is_shared_stock =
            name == "fulfillment_availability" && are_one_stores(values, "fulfillment_channel_code");
        for value in values {
            let has_theme = |item: &Value| {
                let mut links =
                    elements(&item["relationships"]).flat_map(|it| elements(&it["relationships"]));
                links.any(|link| !value["name"].is_null() && link["variationTheme"]["theme"] == value["name"])
            };
            let is_owner =
                |item: &&mut Value| is_shared_stock || (name == "variation_theme" && has_theme(item));
            let mut owners = self.0.values_mut().filter(is_owner).peekable();
            owners.peek()?;
            for item in owners.filter(|item| !elements(&item["attributes"][name]).any(|it| it == value)) {
                push(&mut item["attributes"][name], value.clone());
            }
        }
        Some(())
    }

    /// A live channel names no store. It goes to those that submitted it or, if none submitted any, to all.
    fn place_channels(&mut self, live: Vec<Value>) -> Option<()> {
        let submitted = |item: &Value| -> Vec<Value> {
            let channels = elements(&item["attributes"]["fulfillment_availability"]);
            channels.map(|it| it["fulfillment_channel_code"].clone()).collect()
        };
        let mut channels: Vec<Value> = Vec::new();
        for channel in live {
            match channels.iter().find(|it| it["fulfillmentChannelCode"] == channel["fulfillmentChannelCode"])
            {
                Some(same) if *same == channel => {}
                Some(_) => return None,
                None => channels.push(channel),
            }
        }
        if self.0.values().all(|item| submitted(item).is_empty()) {
            self.0.values_mut().for_each(|item| item["fulfillmentAvailability"] = channels.clone().into());
            return are_one_stores(&channels, "fulfillmentChannelCode").then_some(());
        }
        self.0.retain(|_, item| channels.is_empty() || !submitted(item).is_empty());
        for channel in channels {
            let is_owner = |item: &&mut Value| submitted(item).contains(&channel["fulfillmentChannelCode"]);
            let mut owners = self.0.values_mut().filter(is_owner).peekable();
            owners.peek()?;
            owners.for_each(|item| push(&mut item["fulfillmentAvailability"], channel.clone()));
        }
        Some(())
    }
}

/// Whether these channels could be any one store's: none has two figures, and they are all Amazon's or all the seller's.
fn are_one_stores(channels: &[Value], code: &str) -> bool {
    let is_fba = |channel: &Value| channel[code].as_str().is_some_and(is_amazons);
    let agree = |one: &Value, other: &Value| {
        is_fba(one) == is_fba(other) && (one[code] != other[code] || one == other)
    };
    channels.iter().all(|one| channels.iter().all(|other| agree(one, other)))
}

fn into_list(value: Value) -> Option<Vec<Value>> {
    match value {
        Value::Array(entries) => Some(entries),
        _ => None,
    }
}

fn push(list: &mut Value, entry: Value) {
    match list {
        Value::Array(entries) => entries.push(entry),
        _ => *list = vec![entry].into(),
    }
}
