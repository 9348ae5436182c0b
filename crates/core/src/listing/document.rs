//! Amazon's item, checked to be about the listing that was asked for.
//!
//! A [`Document`] can only be made by that check, so no doubtful answer can reach the store.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::{Value, json};

use super::State;
use super::item::Item;
use super::terms::Terms;
use crate::json::{Json, MAX_JSON_BYTES};
use crate::value::elements;
use crate::{ListingKey, MarketplaceId};

/// A date further ahead than this is left to a later read to see. Some offers end in 2099.
const DATES_WATCHED_FOR: Duration = Duration::from_hours(7 * 24);
/// Amazon's reads can take this long to show that a date has passed.
const DATE_SHOWS_WITHIN: Duration = Duration::from_mins(5);

/// The datasets that every document has.
pub const DATASETS: [&str; 6] =
    ["summaries", "attributes", "issues", "offers", "fulfillmentAvailability", "relationships"];

/// What a successful read found.
#[derive(Debug, Clone, PartialEq)]
pub enum Observation {
    /// The listing exists.
    Found(Document),
    /// getListingsItem said that it does not.
    NotFound,
}

impl Observation {
    /// Whether it found a listing that shoppers can buy.
    pub fn is_buyable(&self) -> bool {
        matches!(self, Self::Found(document) if document.is_buyable())
    }
}

/// Why an answer doesn't count.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error("the item is {0} bytes long; the limit is {MAX_JSON_BYTES}")]
    TooLarge(usize),
    /// It isn't JSON, is nested too deeply, or isn't shaped like an item.
    #[error("the answer is not a listings item: {0}")]
    Unreadable(serde_json::Error),
    #[error("the answer is about another SKU, {0:?}")]
    OtherSku(String),
    #[error("the answer is about another marketplace, {0:?}")]
    OtherMarketplace(String),
}

/// One listing in one marketplace, as Amazon described it.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    /// Shared with the snapshot that is made of it.
    pub(super) json: Arc<Value>,
    marketplace: MarketplaceId,
    pub(super) item: Box<Item>,
}

impl Document {
    /// Checks that `text` is an item within the JSON limits, and about `key` alone.
    pub fn parse(key: &ListingKey, text: &str) -> Result<Self, DocumentError> {
        if text.len() > MAX_JSON_BYTES {
            return Err(DocumentError::TooLarge(text.len()));
        }
        Self::of(key, with_every_dataset(text).map_err(DocumentError::Unreadable)?)
    }

    /// The same for an item that has every dataset, as a stored one does.
    pub fn of(key: &ListingKey, json: Value) -> Result<Self, DocumentError> {
        Self::sharing(key, Arc::new(json))
    }

    pub(super) fn sharing(key: &ListingKey, json: Arc<Value>) -> Result<Self, DocumentError> {
        let item = Box::<Item>::deserialize(&*json).map_err(DocumentError::Unreadable)?;
        if item.sku != key.sku.as_str() {
            return Err(DocumentError::OtherSku(item.sku));
        }
        match item.other_marketplace(key.marketplace_id.as_str()) {
            Some(other) => Err(DocumentError::OtherMarketplace(other.clone())),
            None => Ok(Self { json, marketplace: key.marketplace_id.clone(), item }),
        }
    }

    /// The item, with every field that Amazon sent.
    pub fn json(&self) -> &Value {
        &self.json
    }

    pub fn is_buyable(&self) -> bool {
        self.state() == State::Buyable
    }

    pub fn has_summary(&self) -> bool {
        !self.item.summaries.is_empty()
    }

    /// Whether shoppers can at least buy or find it.
    pub fn has_any_status(&self) -> bool {
        self.is_buyable() || self.item.has_status("DISCOVERABLE") == Some(true)
    }

    pub fn has_variations(&self) -> bool {
        self.item.has_variations()
    }

    pub fn has_issues(&self) -> bool {
        !self.item.issues.is_empty()
    }

    pub(crate) fn state(&self) -> State {
        match self.item.has_status("BUYABLE") {
            None => State::Incomplete,
            Some(true) => State::Buyable,
            Some(false) => State::NotBuyable,
        }
    }

    pub(super) fn terms(&self) -> Terms<'_> {
        Terms { attributes: &self.json["attributes"], marketplace: self.marketplace.as_str() }
    }

    /// When the listing next changes by the calendar, which Amazon may not announce: an exemption runs out,
    /// or a sale or an offer starts or ends.
    pub(super) fn next_dated_change(&self, after: Timestamp) -> Option<Timestamp> {
        let expiries = self.item.issues.iter().filter_map(|issue| issue.enforcements.expiry());
        let near = self.terms().turning_points().filter(|at| *at <= after + DATES_WATCHED_FOR);
        let reads = near.flat_map(|at| [at, at + DATE_SHOWS_WITHIN]);
        expiries.chain(reads).filter(|at| *at > after).min()
    }
}

/// The parts that the item had `before`, that it lacks `after`, and that a listing like it can't do without.
pub(super) fn lost_essentials(before: &Value, after: &Value) -> Vec<&'static str> {
    let is_buyable = elements(&after["summaries"][0]["status"]).any(|status| status == "BUYABLE");
    let has =
        |item: &Value, part: &str| item.pointer(part).is_some_and(|it| !it.is_null() && *it != json!({}));
    let parts = [
        ("summary", "/summaries/0", true),
        ("status", "/summaries/0/status", has(after, "/summaries/0")),
        ("attributes", "/attributes", true),
        ("offer", "/offers/0", is_buyable),
        ("fulfilment channel", "/fulfillmentAvailability/0", is_buyable),
    ];
    let lost =
        parts.into_iter().filter(|(_, part, is_needed)| *is_needed && has(before, part) && !has(after, part));
    lost.map(|(name, ..)| name).collect()
}

/// Amazon may leave out an empty dataset; readers of the document shouldn't have to care.
pub(super) fn with_every_dataset(text: &str) -> serde_json::Result<Value> {
    let unreadable = |problem: &str| Err(serde_json::Error::custom(problem));
    let tree = Json::parse(text)?;
    if tree.repeated_key().is_some() {
        return unreadable("it gives a key twice");
    }
    let Value::Object(mut item) = serde_json::to_value(tree)? else {
        return unreadable("it is not an object");
    };
    for name in DATASETS {
        let dataset = item.entry(name).or_insert(Value::Null);
        if dataset.is_null() {
            *dataset = if name == "attributes" { json!({}) } else { json!([]) };
        }
    }
    if !item["attributes"].is_object() {
        return unreadable("`attributes` is not an object");
    }
    Ok(item.into())
}
