use serde::{Deserialize, Serialize};

/// What the last accepted read found.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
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
#[schemars(rename = "ListingState")]
pub enum State {
    /// It has never been read.
    #[default]
    Unknown,
    /// Shoppers can buy it.
    Buyable,
    /// It exists, and can't be bought.
    NotBuyable,
    /// It exists, with no summary: Amazon has matched it to no product.
    Incomplete,
    /// Amazon answered 404. The last document is kept, and the listing can come back.
    NotFound,
}

/// How far a listing's state can be trusted: the first of these that applies.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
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
pub enum Freshness {
    /// The last attempt to read it failed.
    Failing,
    /// It was never read, or was declared changed since.
    Dirty,
    /// The read disagrees with the latest notification or found a loss that none told, and follow-ups remain.
    Unconfirmed,
    /// A read was accepted against the latest generation.
    Clean,
}
