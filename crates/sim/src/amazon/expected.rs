//! What a correct copy says about a listing.

use serde::Serialize;

use super::Cause;
use super::item::{Audience, live_prices};
use super::record::Record;

/// The facts to compare a copy with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Expected {
    /// `buyable`, `not_buyable`, or `incomplete` if it has no summary.
    pub state: &'static str,
    /// The code of its recorded [`cause`](crate::Listing::cause), if it can't be bought.
    pub reason_code: Option<&'static str>,
    /// The price of the live consumer offer: a running sale's, or the Haul offer's if there is no other.
    pub price: Option<String>,
    /// The seller's own live stock over all locations. None for FBA, and where it is unknown.
    pub quantity: Option<i64>,
    /// Whether it can be bought, but only by businesses.
    pub business_only: bool,
}

impl Expected {
    pub(super) fn of(record: &Record) -> Self {
        let listing = &record.listing;
        let is_buyable = listing.buyable && listing.has_summary;
        let consumer_offer = live_prices(record).find(|&(audience, _)| audience != Audience::Business);
        Self {
            state: match (listing.has_summary, listing.buyable) {
                (false, _) => "incomplete",
                (true, false) => "not_buyable",
                (true, true) => "buyable",
            },
            reason_code: listing.cause.filter(|_| !is_buyable).map(Cause::code),
            price: consumer_offer.map(|(_, price)| price.to_owned()),
            quantity: listing.own_quantity(),
            business_only: is_buyable && consumer_offer.is_none() && live_prices(record).next().is_some(),
        }
    }
}
