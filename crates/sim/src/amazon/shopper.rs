//! What a shopper finds, which is the measure of whether a write went live.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::item::{Audience, live_prices};
use super::record::Record;

/// A listing as shoppers found it, from one change to the next.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct ShopperView {
    pub since: Timestamp,
    /// Whether the SKU exists and has a summary.
    pub listed: bool,
    pub buyable: bool,
    /// The price of the live offer to all shoppers, which is a running sale's if there is one.
    pub price: Option<String>,
    /// The price of the live offer to businesses.
    pub business_price: Option<String>,
    /// The seller's own live stock, by channel.
    pub stock: BTreeMap<String, i64>,
}

impl ShopperView {
    pub(super) fn of(record: Option<&Record>, since: Timestamp) -> Self {
        let Some(record) = record else { return Self { since, ..Self::default() } };
        let listing = &record.listing;
        let price_for = |wanted| live_prices(record).find(|&(audience, _)| audience == wanted);
        Self {
            since,
            listed: listing.has_summary,
            buyable: listing.buyable && listing.has_summary,
            price: price_for(Audience::All).map(|(_, price)| price.to_owned()),
            business_price: price_for(Audience::Business).map(|(_, price)| price.to_owned()),
            stock: listing.own_channels().into_iter().map(|(code, units)| (code.to_owned(), units)).collect(),
        }
    }

    pub(super) fn looks_like(&self, other: &Self) -> bool {
        Self { since: other.since, ..self.clone() } == *other
    }
}
