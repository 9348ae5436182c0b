use serde::{Deserialize, Serialize};

/// The enforcements that stop sales, each with its wording.
pub(super) const BLOCKING: [(&str, &str); 2] = [
    ("CATALOG_ITEM_REMOVED", "Amazon removed the product from its catalogue"),
    ("LISTING_SUPPRESSED", "Suppressed by Amazon"),
];

pub(super) fn any_stops_sales(enforcements: &[String]) -> bool {
    BLOCKING.iter().any(|(blocking, _)| enforcements.iter().any(|action| action == blocking))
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
    /// Its offer has ended.
    OfferClosed,
    /// Its offer, or the product's release, is still to come.
    OfferNotStarted,
    /// Neither the seller nor Amazon has stock to ship.
    OutOfStock,
    /// Its price is outside the seller's own minimum and maximum.
    PriceOutOfBounds,
    /// It has no consumer price.
    NoPrice,
    /// It has an error, which is the likeliest cause.
    Error,
    /// Nothing in the item explains it.
    Unexplained,
}
