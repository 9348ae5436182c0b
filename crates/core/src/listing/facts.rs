//! What people ask of a listing, drawn from Amazon's item.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::State;
use super::document::{Document, ItemIssue};

pub(crate) const SELLER_FULFILLED: &str = "DEFAULT";

/// The plain facts of a listing. Each is null where it is unknown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Facts {
    /// The product that the listing is attached to.
    pub asin: Option<String>,
    /// The product's name.
    pub title: Option<String>,
    /// Whether shoppers can find it.
    pub discoverable: Option<bool>,
    /// The consumer offer's price.
    pub price: Option<Price>,
    /// The live, seller-fulfilled stock.
    pub quantity: Option<i64>,
    /// The stock that the seller last submitted, which sales don't lower.
    pub submitted_quantity: Option<i64>,
    /// Who ships it: `DEFAULT` for the seller, or a code such as `AMAZON_NA`.
    pub channel: Option<String>,
    /// What Amazon has against it, ordered by code.
    pub issues: Option<Vec<Issue>>,
    /// Why it can't be bought, in words.
    pub reason: Option<String>,
    /// Why it can't be bought, for programs.
    pub reason_code: Option<ReasonCode>,
}

/// An amount of money, as the decimal text that Amazon gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Price {
    /// Such as `12.50`.
    pub amount: String,
    /// Such as `USD`.
    pub currency: String,
}

/// One of Amazon's objections to a listing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Issue {
    /// Amazon's code.
    pub code: String,
    /// The attributes at fault. With the code, they identify the issue.
    pub attribute_names: Vec<String>,
    /// `ERROR`, `WARNING` or `INFO`.
    pub severity: String,
    /// Amazon's explanation.
    pub message: String,
    /// Amazon's grouping, such as `MISSING_IMAGE`.
    pub categories: Vec<String>,
    /// What Amazon is doing about it, less anything that the listing is exempt from.
    pub enforcements: Vec<String>,
}

/// Why a listing can't be bought.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReasonCode {
    /// Amazon has no such listing.
    NotFound,
    /// Amazon has matched it to no product.
    Incomplete,
    /// Amazon has suppressed the offer or removed the product.
    Suppressed,
    /// It only groups its variations.
    VariationParent,
    /// The seller has no stock.
    OutOfStock,
    /// It has no consumer price.
    NoPrice,
    /// It has an error, which is the likeliest cause.
    Error,
    /// Nothing in the item explains it.
    Unexplained,
}

impl Facts {
    pub(super) fn of(document: &Document, at: Timestamp) -> Self {
        let item = &document.item;
        let summary = item.summaries.first();
        let money =
            item.offers.iter().find(|offer| offer.is_for_consumers()).and_then(|offer| offer.price.as_ref());
        let mut submitted =
            document.json()["attributes"]["fulfillment_availability"].as_array().into_iter().flatten();
        let facts = Self {
            asin: summary.and_then(|summary| summary.asin.clone()),
            title: summary.and_then(|summary| summary.item_name.clone()),
            discoverable: item.has_status("DISCOVERABLE"),
            price: money.map(|money| Price {
                amount: money.amount.as_str().map_or_else(|| money.amount.to_string(), str::to_owned),
                currency: money.currency_code.clone(),
            }),
            quantity: item.quantity(SELLER_FULFILLED),
            submitted_quantity: submitted
                .find(|stock| stock["fulfillment_channel_code"] == SELLER_FULFILLED)
                .and_then(|stock| stock["quantity"].as_i64()),
            // Where a SKU has both, Amazon's own channel ships first, and it also sorts first.
            channel: item
                .fulfillment_availability
                .iter()
                .map(|stock| &stock.fulfillment_channel_code)
                .min()
                .cloned(),
            issues: Some(sorted(item.issues.iter().map(|issue| Issue::of(issue, at)))),
            reason: None,
            reason_code: None,
        };
        let (reason_code, reason) = facts.explain(document).unzip();
        Self { reason, reason_code, ..facts }
    }

    /// The facts of a listing that Amazon no longer has. The rest stay as last seen, like its document.
    pub(super) fn once_gone(self) -> Self {
        Self {
            discoverable: Some(false),
            reason: Some("Amazon has no such listing: it was deleted, or never created".to_owned()),
            reason_code: Some(ReasonCode::NotFound),
            ..self
        }
    }

    /// The issues, or none if they are unknown.
    pub fn issues(&self) -> &[Issue] {
        self.issues.as_deref().unwrap_or_default()
    }

    /// An error alone doesn't stop sales, so it is blamed only when nothing surer explains it.
    fn explain(&self, document: &Document) -> Option<(ReasonCode, String)> {
        let enforcing =
            |action| self.issues().iter().find(|issue| issue.enforcements.iter().any(|a| a == action));
        let error = self.issues().iter().find(|issue| issue.severity == "ERROR");
        let citing = |words: &str, issue: Option<&Issue>| match issue {
            Some(issue) => format!("{words}: {} (issue {})", issue.message, issue.code),
            None => words.to_owned(),
        };
        let fulfilled_by_amazon = self.channel.as_ref().is_some_and(|channel| channel != SELLER_FULFILLED);

        Some(match document.state() {
            State::Buyable => return None,
            State::Incomplete => {
                (ReasonCode::Incomplete, citing("Amazon has not matched it to a product", error))
            }
            _ if let issue @ Some(_) = enforcing("CATALOG_ITEM_REMOVED") => {
                (ReasonCode::Suppressed, citing("Amazon removed the product from its catalogue", issue))
            }
            _ if let issue @ Some(_) = enforcing("LISTING_SUPPRESSED") => {
                (ReasonCode::Suppressed, citing("Suppressed by Amazon", issue))
            }
            _ if document.item.relationships.iter().any(|group| group.has_variations()) => {
                (ReasonCode::VariationParent, "A variation parent: only its children are sold".to_owned())
            }
            _ if self.quantity == Some(0) && !fulfilled_by_amazon => {
                (ReasonCode::OutOfStock, "Out of stock".to_owned())
            }
            _ if error.is_some() => (ReasonCode::Error, citing("Amazon reports an error", error)),
            _ if self.price.is_none() => (ReasonCode::NoPrice, "It has no price".to_owned()),
            _ if fulfilled_by_amazon => {
                (ReasonCode::Unexplained, "Amazon gives no reason; check its stock at Amazon".to_owned())
            }
            _ => (ReasonCode::Unexplained, "Amazon gives no reason".to_owned()),
        })
    }
}

impl Issue {
    fn of(issue: &ItemIssue, at: Timestamp) -> Self {
        let applied = issue.enforcements.iter().filter(|enforcements| enforcements.apply_at(at));
        Self {
            code: issue.code.clone(),
            attribute_names: sorted(issue.attribute_names.iter().flatten().cloned()),
            severity: issue.severity.clone(),
            message: issue.message.clone().unwrap_or_default(),
            categories: sorted(issue.categories.iter().flatten().cloned()),
            enforcements: sorted(applied.flat_map(|enforcements| enforcements.actions().cloned())),
        }
    }

    pub(crate) fn identity(&self) -> (&str, &[String]) {
        (&self.code, &self.attribute_names)
    }
}

/// Amazon promises no order, and a reshuffle must not look like a change.
fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items.dedup();
    items
}
