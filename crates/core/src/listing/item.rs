//! The parts of Amazon's item that trueshelf reads, apart from its attributes.
//!
//! Only the SKU and each summary's store are required. Any other field that is absent, or not of the
//! type in Amazon's model, is lost alone.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Price;
use crate::value::decimal_text;

fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(field: D) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(field)?).unwrap_or_default())
}

/// Whether a fulfilment channel is Amazon's own. Any other code is the seller's, or one of its locations.
pub(crate) fn is_amazons(channel: &str) -> bool {
    channel.starts_with("AMAZON_")
}

/// The sum of the figures that are given, if any is.
pub(super) fn total(quantities: impl Iterator<Item = Option<i64>>) -> Option<i64> {
    quantities.flatten().reduce(i64::saturating_add)
}

/// Who an offer is for, the widest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Audience {
    Everyone,
    /// Amazon Haul, a shop for consumers whose listings have no other offer.
    Haul,
    Businesses,
    Other,
}

impl Audience {
    pub(super) fn of(code: Option<&str>) -> Self {
        match code {
            None | Some("ALL") => Self::Everyone,
            Some("BZR") => Self::Haul,
            Some(code) if code.starts_with("B2B") => Self::Businesses,
            Some(_) => Self::Other,
        }
    }

    pub(super) fn is_consumers(self) -> bool {
        self <= Self::Haul
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Item {
    pub(super) sku: String,
    pub(super) summaries: Vec<Summary>,
    pub(super) issues: Vec<ItemIssue>,
    pub(super) offers: Vec<Offer>,
    pub(super) fulfillment_availability: Vec<Availability>,
    relationships: Vec<Relationships>,
}

impl Item {
    /// `None` if there is no summary to tell.
    pub(super) fn has_status(&self, wanted: &str) -> Option<bool> {
        self.summaries.first().map(|summary| summary.status.iter().any(|status| status == wanted))
    }

    /// The live stock in one channel or location.
    pub(super) fn quantity_in(&self, channel: &str) -> Option<i64> {
        self.fulfillment_availability.iter().find(|stock| stock.fulfillment_channel_code == channel)?.quantity
    }

    /// The live stock that the seller ships, from all its locations.
    pub(super) fn own_quantity(&self) -> Option<i64> {
        let own = self.fulfillment_availability.iter().filter(|it| !is_amazons(&it.fulfillment_channel_code));
        total(own.map(|stock| stock.quantity))
    }

    pub(super) fn has_variations(&self) -> bool {
        let mut links = self.relationships.iter().flat_map(|group| &group.relationships);
        links.any(|link| link["type"] == "VARIATION" && link["childSkus"].get(0).is_some())
    }

    pub(super) fn other_marketplace(&self, ours: &str) -> Option<&String> {
        let summaries = self.summaries.iter().map(|summary| &summary.marketplace_id);
        let offers = self.offers.iter().filter_map(|offer| offer.marketplace_id.as_ref());
        let relationships = self.relationships.iter().filter_map(|group| group.marketplace_id.as_ref());
        // One issue may concern several stores; it is foreign only if ours isn't among them.
        let issues = self.issues.iter().map(|issue| &issue.marketplace_ids);
        let issues = issues.filter(|ids| !ids.iter().any(|id| id == ours)).flatten();
        summaries.chain(offers).chain(relationships).chain(issues).find(|id| *id != ours)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    marketplace_id: String,
    #[serde(default, deserialize_with = "or_default")]
    status: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) asin: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) item_name: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) fn_sku: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ItemIssue {
    /// Text by Amazon's model, and mostly digits.
    pub(super) code: Value,
    #[serde(deserialize_with = "or_default")]
    pub(super) severity: String,
    #[serde(deserialize_with = "or_default")]
    pub(super) message: String,
    #[serde(deserialize_with = "or_default")]
    pub(super) attribute_names: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(super) categories: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(super) enforcements: Enforcements,
    #[serde(deserialize_with = "or_default")]
    marketplace_ids: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Enforcements {
    #[serde(deserialize_with = "or_default")]
    actions: Vec<Value>,
    exemption: Value,
}

impl Enforcements {
    pub(super) fn actions(&self) -> impl Iterator<Item = &str> {
        self.actions.iter().filter_map(|action| action["action"].as_str())
    }

    pub(super) fn apply_at(&self, at: Timestamp) -> bool {
        match self.exemption["status"].as_str() {
            Some("EXEMPT") => false,
            Some("EXEMPT_UNTIL_EXPIRY_DATE") => self.expiry().is_some_and(|expiry| expiry <= at),
            _ => true,
        }
    }

    pub(super) fn expiry(&self) -> Option<Timestamp> {
        crate::value::time(&self.exemption["expiryDate"])
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Offer {
    #[serde(deserialize_with = "or_default")]
    marketplace_id: Option<String>,
    offer_type: Value,
    audience: Value,
    price: Value,
}

impl Offer {
    /// The place among `offers` of the one whose price is the listing's.
    pub(crate) fn for_consumers(offers: &[Self]) -> Option<usize> {
        let priced = offers.iter().enumerate().filter(|(_, offer)| offer.price().is_some());
        let widest = priced.min_by_key(|(_, offer)| offer.audience());
        widest.filter(|(_, offer)| offer.audience().is_consumers()).map(|(place, _)| place)
    }

    pub(super) fn audience(&self) -> Audience {
        match self.offer_type == "B2B" {
            true => Audience::Businesses,
            false => Audience::of(self.audience["value"].as_str()),
        }
    }

    /// Its audience as the attributes spell it.
    pub(super) fn audience_code(&self) -> &str {
        let of_type = if self.offer_type == "B2B" { "B2B" } else { crate::write::EVERYONE };
        let is_named = |code: &&str| self.offer_type != "B2B" || code.starts_with("B2B");
        self.audience["value"].as_str().filter(is_named).unwrap_or(of_type)
    }

    pub(super) fn price(&self) -> Option<Price> {
        let currency = self.price["currencyCode"].as_str().or(self.price["currency"].as_str());
        Some(Price {
            amount: decimal_text(&self.price["amount"])?,
            currency: currency.unwrap_or_default().to_owned(),
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Availability {
    #[serde(deserialize_with = "or_default")]
    pub(super) fulfillment_channel_code: String,
    #[serde(deserialize_with = "whole_number")]
    quantity: Option<i64>,
}

fn whole_number<'de, D: Deserializer<'de>>(field: D) -> Result<Option<i64>, D::Error> {
    Ok(crate::value::whole_number(&Value::deserialize(field)?))
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Relationships {
    #[serde(deserialize_with = "or_default")]
    marketplace_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    relationships: Vec<Value>,
}
