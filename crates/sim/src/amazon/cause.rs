//! The true reasons why a listing can't be bought.

use serde::{Deserialize, Serialize};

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
