//! What a correct copy says about a listing.

use serde::{Deserialize, Serialize};

use super::Amazon;
use super::item::{Audience, live_prices};
use super::truth::Key;

/// Why a listing can't be bought. In JSON, each is spelt as trueshelf's reason code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// It matched no catalogue item.
    Incomplete,
    /// Amazon has suppressed the offer or removed the product.
    Suppressed,
    /// It only groups its variations.
    VariationParent,
    /// The offer's end date has passed.
    OfferClosed,
    /// The offer's start date is yet to come.
    OfferNotStarted,
    /// The seller has no stock, or Amazon has none that it can fulfil.
    OutOfStock,
    /// The price is outside the range that the seller allows.
    PriceOutOfBounds,
    /// It has no offer.
    NoPrice,
    /// An error blocks it, though the error names no enforcement.
    Error,
    /// Nothing that Amazon shows gives the cause away.
    Unexplained,
}

impl Cause {
    /// trueshelf's reason code for it.
    pub fn code(self) -> &'static str {
        match self {
            Self::Incomplete => "incomplete",
            Self::Suppressed => "suppressed",
            Self::VariationParent => "variation_parent",
            Self::OfferClosed => "offer_closed",
            Self::OfferNotStarted => "offer_not_started",
            Self::OutOfStock => "out_of_stock",
            Self::PriceOutOfBounds => "price_out_of_bounds",
            Self::NoPrice => "no_price",
            Self::Error => "error",
            Self::Unexplained => "unexplained",
        }
    }
}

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

impl Amazon {
    /// What a correct copy says about a listing, whatever the lag and the faults. None if it doesn't exist.
    pub fn expected(&self, seller: &str, marketplace: &str, sku: &str) -> Option<Expected> {
        let record = self.state.lock().truth.get(Key { seller, marketplace, sku }).cloned()?;
        let listing = &record.listing;
        let is_buyable = listing.buyable && listing.has_summary;
        let consumer_offer = live_prices(&record).find(|&(audience, _)| audience != Audience::Business);
        Some(Expected {
            state: match (listing.has_summary, listing.buyable) {
                (false, _) => "incomplete",
                (true, false) => "not_buyable",
                (true, true) => "buyable",
            },
            reason_code: listing.cause.filter(|_| !is_buyable).map(Cause::code),
            price: consumer_offer.map(|(_, price)| price.to_owned()),
            quantity: listing.own_quantity(),
            business_only: is_buyable && consumer_offer.is_none() && live_prices(&record).next().is_some(),
        })
    }
}
