//! What people ask of a listing, drawn from Amazon's item.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::document::Document;
use super::item::{Audience, ItemIssue, Offer, is_amazons};
use super::reason::any_stops_sales;
use super::{FbaStock, Price, ReasonCode, State};
use crate::value::decimal_text;

pub(crate) const SELLER_FULFILLED: &str = "DEFAULT";

// The feed's entries from release 0.1.0 lack the fields that the schema doesn't require.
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
    /// The regular consumer price that the seller last submitted, which a sale doesn't lower.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub submitted_price: Option<Price>,
    /// Whether businesses can buy it and consumers can't.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub business_only: Option<bool>,
    /// The live stock that the seller ships, over all its locations.
    pub quantity: Option<i64>,
    /// The stock that the seller last submitted, which sales don't lower.
    pub submitted_quantity: Option<i64>,
    /// Who ships it: `DEFAULT` for the seller, or a code such as `AMAZON_NA`.
    pub channel: Option<String>,
    /// Its stock in Amazon's warehouses, read only while it can't be bought.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub fba_stock: Option<FbaStock>,
    /// What Amazon has against it, ordered by code.
    pub issues: Option<Vec<Issue>>,
    /// Why it can't be bought, in words.
    pub reason: Option<String>,
    /// Why it can't be bought, for programs.
    pub reason_code: Option<ReasonCode>,
}

/// One of Amazon's objections to a listing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Issue {
    /// Amazon's code; empty if it gave none.
    pub code: String,
    /// The attributes at fault. With the code, they identify the issue.
    pub attribute_names: Vec<String>,
    /// The severity is `ERROR`, `WARNING` or `INFO`.
    pub severity: String,
    /// Amazon's explanation.
    pub message: String,
    /// Amazon's grouping, such as `MISSING_IMAGE`.
    pub categories: Vec<String>,
    /// What Amazon is doing about it, less anything that the listing is exempt from.
    pub enforcements: Vec<String>,
}

impl Facts {
    /// `earlier` is what the last read found. Stock at Amazon is carried over from it, and so is the
    /// spelling of a price that is the same.
    pub(super) fn without_reason(document: &Document, earlier: &Self, at: Timestamp) -> Self {
        let item = &document.item;
        let terms = document.terms();
        let summary = item.summaries.first();
        let price = Offer::for_consumers(&item.offers).and_then(|place| item.offers[place].price());
        let price = price.map(|price| price.spelled_like(earlier.price.as_ref()));

        let open_to_consumers = price.is_some() && terms.closure(at).is_none();
        let open_to_businesses = item.offers.iter().any(|offer| offer.audience() == Audience::Businesses);
        let live_channels =
            item.fulfillment_availability.iter().map(|it| it.fulfillment_channel_code.as_str());
        let mut facts = Self {
            asin: summary.and_then(|summary| summary.asin.clone()),
            title: summary.and_then(|summary| summary.item_name.clone()),
            discoverable: item.has_status("DISCOVERABLE"),
            price,
            submitted_price: terms.consumer_offer().and_then(|offer| offer.price(at)),
            business_only: item
                .has_status("BUYABLE")
                .map(|buyable| buyable && open_to_businesses && !open_to_consumers),
            quantity: item.own_quantity(),
            submitted_quantity: terms.own_quantity(),
            channel: channel(live_channels).or_else(|| channel(terms.channels())),
            fba_stock: None,
            issues: Some(sorted(item.issues.iter().map(|issue| Issue::of(issue, at)))),
            reason: None,
            reason_code: None,
        };
        facts.fba_stock = earlier.fba_stock.filter(|_| facts.wants_fba_stock(document.state()));

        facts
    }

    /// The facts of a listing that Amazon no longer has. The rest stay as last seen, like its document.
    pub(super) fn once_gone(self) -> Self {
        Self {
            discoverable: Some(false),
            business_only: self.business_only.map(|_| false),
            fba_stock: None,
            reason: Some("Amazon has no such listing: it was deleted, or never created".to_owned()),
            reason_code: Some(ReasonCode::NotFound),
            ..self
        }
    }

    /// The issues, or none if they are unknown.
    pub fn issues(&self) -> &[Issue] {
        self.issues.as_deref().unwrap_or_default()
    }

    /// Whether Amazon ships it.
    pub fn is_fba(&self) -> bool {
        self.channel.as_deref().is_some_and(is_amazons)
    }

    pub(super) fn wants_fba_stock(&self, state: State) -> bool {
        self.is_fba() && matches!(state, State::NotBuyable | State::Incomplete)
    }
}

/// Where a SKU has both kinds of channel, Amazon's ships first.
fn channel<'a>(codes: impl Iterator<Item = &'a str>) -> Option<String> {
    // `AMAZON_` sorts before `DEFAULT`.
    let codes = codes.filter(|code| !code.is_empty());
    codes.map(|code| if is_amazons(code) { code } else { SELLER_FULFILLED }).min().map(str::to_owned)
}

impl Issue {
    fn of(issue: &ItemIssue, at: Timestamp) -> Self {
        let enforcements = &issue.enforcements;
        let applied = enforcements.actions().filter(|_| enforcements.apply_at(at));
        Self {
            code: issue.code.as_str().map(str::to_owned).or(decimal_text(&issue.code)).unwrap_or_default(),
            attribute_names: sorted(issue.attribute_names.iter().cloned()),
            severity: issue.severity.clone(),
            message: issue.message.clone(),
            categories: sorted(issue.categories.iter().cloned()),
            enforcements: sorted(applied.map(str::to_owned)),
        }
    }

    pub(super) fn stops_sales(&self) -> bool {
        any_stops_sales(&self.enforcements)
    }

    /// Whether both are one issue. Where a code is missing, the message has to tell.
    pub(crate) fn is(&self, other: &Self) -> bool {
        let has_codes = !self.code.is_empty() && !other.code.is_empty();
        self.attribute_names == other.attribute_names
            && if has_codes { self.code == other.code } else { self.message == other.message }
    }
}

impl std::fmt::Display for Issue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.code.as_str() {
            "" => f.write_str(&self.message),
            code => write!(f, "{} (issue {code})", self.message),
        }
    }
}

/// Amazon promises no order, and a reshuffle must not look like a change.
fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items.dedup();
    items
}
