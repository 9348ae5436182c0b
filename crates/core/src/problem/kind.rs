use serde::{Deserialize, Serialize};

use crate::listing::ReasonCode;

/// What is wrong with a listing. The worst come first.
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
    strum::VariantArray,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemKind {
    /// Amazon has suppressed the offer or removed the product.
    Suppressed,
    /// Amazon has no such listing.
    NotFound,
    /// Amazon has matched it to no product.
    Incomplete,
    /// It can't be bought, and an error is the likeliest cause.
    Error,
    /// Its price is outside the seller's own minimum and maximum.
    PriceOutOfBounds,
    /// It has no consumer price.
    NoPrice,
    /// It can't be bought, and nothing in the item explains why.
    Unexplained,
    /// Shoppers can't find it.
    HiddenFromSearch,
    /// Its offer has ended.
    OfferClosed,
    /// Neither the seller nor Amazon has stock to ship.
    OutOfStock,
    /// Businesses can buy it, and consumers can't.
    BusinessOnly,
    /// Its offer, or the product's release, is still to come.
    OfferNotStarted,
    /// It only groups its variations. This never needs attention.
    VariationParent,
}

impl ProblemKind {
    pub fn needs_attention(self) -> bool {
        self != Self::VariationParent
    }

    /// Whether it is why something that is meant for sale can't be bought.
    pub fn stops_sales(self) -> bool {
        !matches!(self, Self::HiddenFromSearch | Self::BusinessOnly | Self::VariationParent)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Suppressed => "Suppressed by Amazon",
            Self::NotFound => "Not on Amazon",
            Self::Incomplete => "Not matched to a product",
            Self::Error => "Has an error",
            Self::PriceOutOfBounds => "Price out of bounds",
            Self::NoPrice => "No price",
            Self::Unexplained => "No reason given",
            Self::HiddenFromSearch => "Hidden from search",
            Self::OfferClosed => "Offer closed",
            Self::OutOfStock => "Out of stock",
            Self::BusinessOnly => "For businesses only",
            Self::OfferNotStarted => "Offer not started",
            Self::VariationParent => "Variation parent",
        }
    }

    /// What to do next.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Suppressed | Self::Error => {
                "Fix what the issue names in Seller Central, then refresh the listing."
            }
            Self::NotFound => "If it should be for sale, list it again. Its last known details are kept.",
            Self::Incomplete => "Complete its product details in Seller Central.",
            Self::PriceOutOfBounds => "Change its price, or its minimum or maximum price.",
            Self::NoPrice => "Give it a price for consumers.",
            Self::Unexplained => "Look at it in Seller Central, and at the account's health.",
            Self::HiddenFromSearch => {
                "Fix what its issues name, which is often a missing image or attribute."
            }
            Self::OfferClosed => "If it should be for sale, relist it or remove the offer's end date.",
            Self::OutOfStock => "Give it a quantity or, if Amazon ships it, send stock there.",
            Self::BusinessOnly => "If consumers should be able to buy it, give it a standard price.",
            Self::OfferNotStarted => {
                "It goes on sale by itself on that date. To sell it now, change the date."
            }
            Self::VariationParent => "There is nothing to do: only its children are sold.",
        }
    }
}

impl From<ReasonCode> for ProblemKind {
    fn from(reason: ReasonCode) -> Self {
        match reason {
            ReasonCode::NotFound => Self::NotFound,
            ReasonCode::Incomplete => Self::Incomplete,
            ReasonCode::Suppressed => Self::Suppressed,
            ReasonCode::VariationParent => Self::VariationParent,
            ReasonCode::OfferClosed => Self::OfferClosed,
            ReasonCode::OfferNotStarted => Self::OfferNotStarted,
            ReasonCode::OutOfStock => Self::OutOfStock,
            ReasonCode::PriceOutOfBounds => Self::PriceOutOfBounds,
            ReasonCode::NoPrice => Self::NoPrice,
            ReasonCode::Error => Self::Error,
            ReasonCode::Unexplained => Self::Unexplained,
        }
    }
}
