use serde::{Deserialize, Serialize};

use super::Want;

/// What became of a write.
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
#[schemars(rename = "WriteVerdict")]
// In the order in which one field's verdict outweighs another's.
pub enum Verdict {
    /// Amazon refused it, or it isn't live and a new error names the field.
    Rejected,
    /// No read has settled it yet.
    Pending,
    /// A good read after the deadline doesn't have it.
    NeverShowed,
    /// The reads can't tell.
    Unclear,
    /// A later write of the same field has replaced it.
    Superseded,
    /// Shoppers get it.
    Live,
    /// Amazon has stored it, and has no live view of that field.
    Recorded,
}

impl Verdict {
    /// Whether the write took effect, as far as Amazon shows that.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Live | Self::Recorded)
    }

    /// As it goes into a sentence.
    pub fn words(self) -> String {
        self.to_string().replace('_', " ")
    }
}

/// What a write is about.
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
// A write that has several is of the first.
pub enum WriteKind {
    /// It deletes the listing.
    Deletion,
    /// It puts a whole listing, new or not.
    Creation,
    /// It sets a price, and perhaps more.
    Price,
    /// It sets the stock that the seller ships, and no price.
    Quantity,
    /// It sets only other attributes.
    Attribute,
}

impl WriteKind {
    pub(super) fn of(wants: &[Want]) -> Self {
        let kinds = wants.iter().map(|want| match want {
            Want::Price { .. } => Self::Price,
            Want::Quantity { .. } => Self::Quantity,
            Want::Attribute { .. } => Self::Attribute,
            Want::Creation => Self::Creation,
            Want::Deletion => Self::Deletion,
        });
        kinds.min().unwrap_or(Self::Attribute)
    }
}
