//! Amazon's item, checked to be about the listing that was asked for.
//!
//! A [`Document`] can only be made by that check, so no doubtful answer can reach the store.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::{Value, json};

use super::State;
use crate::ListingKey;
use crate::json::{Json, MAX_JSON_BYTES};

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

/// Why an answer doesn't count.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    /// It is over the size limit.
    #[error("the item is {0} bytes long; the limit is {MAX_JSON_BYTES}")]
    TooLarge(usize),
    /// It isn't JSON, is nested too deeply, or isn't shaped like an item.
    #[error("the answer is not a listings item: {0}")]
    Unreadable(serde_json::Error),
    /// It names another SKU.
    #[error("the answer is about another SKU, {0:?}")]
    OtherSku(String),
    /// It names another store.
    #[error("the answer is about another marketplace, {0:?}")]
    OtherMarketplace(String),
}

/// One listing in one marketplace, as Amazon described it.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    json: Value,
    pub(super) item: Box<Item>,
}

impl Document {
    /// Checks that `text` is an item within the JSON limits, and about `key` alone.
    pub fn parse(key: &ListingKey, text: &str) -> Result<Self, DocumentError> {
        if text.len() > MAX_JSON_BYTES {
            return Err(DocumentError::TooLarge(text.len()));
        }
        let json = with_every_dataset(text).map_err(DocumentError::Unreadable)?;
        let item = Box::<Item>::deserialize(&json).map_err(DocumentError::Unreadable)?;
        if item.sku != key.sku.as_str() {
            return Err(DocumentError::OtherSku(item.sku));
        }
        match item.other_marketplace(key.marketplace_id.as_str()) {
            Some(other) => Err(DocumentError::OtherMarketplace(other.clone())),
            None => Ok(Self { json, item }),
        }
    }

    /// The item, with every field that Amazon sent.
    pub fn json(&self) -> &Value {
        &self.json
    }

    pub(super) fn state(&self) -> State {
        match self.item.has_status("BUYABLE") {
            None => State::Incomplete,
            Some(true) => State::Buyable,
            Some(false) => State::NotBuyable,
        }
    }

    /// When an exemption next runs out. Amazon then enforces the issue, and may announce nothing.
    pub(super) fn next_expiry(&self, after: Timestamp) -> Option<Timestamp> {
        let expiries = self.item.issues.iter().filter_map(|issue| issue.enforcements.as_ref()?.expiry());
        expiries.filter(|expiry| *expiry > after).min()
    }
}

/// Amazon may leave out an empty dataset; readers of the document shouldn't have to care.
fn with_every_dataset(text: &str) -> serde_json::Result<Value> {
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

/// The parts of Amazon's item that trueshelf reads.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Item {
    sku: String,
    pub(super) summaries: Vec<Summary>,
    pub(super) issues: Vec<ItemIssue>,
    pub(super) offers: Vec<Offer>,
    pub(super) fulfillment_availability: Vec<Availability>,
    pub(super) relationships: Vec<Relationships>,
}

impl Item {
    /// `None` if there is no summary to tell.
    pub(super) fn has_status(&self, wanted: &str) -> Option<bool> {
        self.summaries.first().map(|summary| summary.status.iter().any(|status| status == wanted))
    }

    pub(super) fn quantity(&self, channel: &str) -> Option<i64> {
        self.fulfillment_availability.iter().find(|stock| stock.fulfillment_channel_code == channel)?.quantity
    }

    fn other_marketplace(&self, ours: &str) -> Option<&String> {
        let summaries = self.summaries.iter().map(|summary| &summary.marketplace_id);
        let offers = self.offers.iter().filter_map(|offer| offer.marketplace_id.as_ref());
        let relationships = self.relationships.iter().filter_map(|group| group.marketplace_id.as_ref());
        // One issue may concern several stores; it is foreign only if ours isn't among them.
        let issues = self.issues.iter().filter_map(|issue| issue.marketplace_ids.as_ref());
        let issues = issues.filter(|ids| !ids.iter().any(|id| id == ours)).flatten();
        summaries.chain(offers).chain(relationships).chain(issues).find(|id| *id != ours)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    marketplace_id: String,
    status: Vec<String>,
    pub(super) asin: Option<String>,
    pub(super) item_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ItemIssue {
    pub(super) code: String,
    pub(super) severity: String,
    pub(super) message: Option<String>,
    pub(super) attribute_names: Option<Vec<String>>,
    pub(super) categories: Option<Vec<String>>,
    pub(super) enforcements: Option<Enforcements>,
    marketplace_ids: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(super) struct Enforcements {
    #[serde(default)]
    actions: Vec<Action>,
    exemption: Option<Exemption>,
}

impl Enforcements {
    pub(super) fn actions(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().map(|action| &action.action)
    }

    pub(super) fn apply_at(&self, at: Timestamp) -> bool {
        match self.exemption.as_ref().map(|exemption| exemption.status.as_str()) {
            Some("EXEMPT") => false,
            Some("EXEMPT_UNTIL_EXPIRY_DATE") => self.expiry().is_some_and(|expiry| expiry <= at),
            _ => true,
        }
    }

    fn expiry(&self) -> Option<Timestamp> {
        self.exemption.as_ref()?.expiry_date.as_ref()?.parse().ok()
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct Action {
    action: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exemption {
    status: String,
    expiry_date: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Offer {
    marketplace_id: Option<String>,
    offer_type: String,
    audience: Option<Audience>,
    pub(super) price: Option<Money>,
}

impl Offer {
    pub(crate) fn is_for_consumers(&self) -> bool {
        let audience = self.audience.as_ref().and_then(|audience| audience.value.as_deref());
        self.offer_type == "B2C" && matches!(audience, None | Some("ALL"))
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct Audience {
    value: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Money {
    pub(super) currency_code: String,
    /// A decimal string by Amazon's model, but a number is no reason to fail a read.
    pub(super) amount: Value,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Availability {
    pub(super) fulfillment_channel_code: String,
    quantity: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Relationships {
    marketplace_id: Option<String>,
    #[serde(default)]
    relationships: Vec<Value>,
}

impl Relationships {
    pub(super) fn has_variations(&self) -> bool {
        self.relationships
            .iter()
            .any(|link| link["type"] == "VARIATION" && link["childSkus"].get(0).is_some())
    }
}
