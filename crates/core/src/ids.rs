//! Identifiers. Unless one says otherwise it is opaque text: case matters, and nothing is trimmed.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why some text can't be an identifier.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the {what} {problem}")]
pub struct InvalidId {
    what: &'static str,
    problem: String,
}

pub(crate) fn check_id(what: &'static str, text: &str, max_bytes: usize) -> Result<(), InvalidId> {
    let problem = if text.trim().is_empty() {
        "is empty".to_owned()
    } else if text.len() > max_bytes {
        format!("is longer than {max_bytes} bytes")
    } else if text.contains('\0') {
        "contains a NUL character".to_owned()
    } else {
        return Ok(());
    };
    Err(InvalidId { what, problem })
}

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident, $what:literal, $max_bytes:literal $(, $tidy:expr)?) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(inline)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = $crate::InvalidId;

            fn try_from(text: String) -> Result<Self, $crate::InvalidId> {
                $(let text = $tidy(&text);)?
                $crate::ids::check_id($what, &text, $max_bytes).map(|()| Self(text))
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InvalidId;

            fn from_str(text: &str) -> Result<Self, $crate::InvalidId> {
                text.to_owned().try_into()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

// The lengths are far beyond anything Amazon issues, and keep a whole key inside one index entry.
text_id!(
    /// Amazon's merchant id.
    SellerId, "seller id", 256
);
text_id!(
    /// Amazon's id for one of its stores, such as `ATVPDKIKX0DER`.
    MarketplaceId, "marketplace id", 256
);
text_id!(
    /// A seller's own name for a product.
    Sku, "SKU", 1024
);

/// One seller in one marketplace.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Storefront {
    /// The seller's merchant id.
    pub seller_id: SellerId,
    /// Amazon's id for the marketplace.
    pub marketplace_id: MarketplaceId,
}

impl Storefront {
    /// The key of `sku` in this storefront.
    pub fn key(&self, sku: Sku) -> ListingKey {
        ListingKey { seller_id: self.seller_id.clone(), marketplace_id: self.marketplace_id.clone(), sku }
    }

    /// Whether it passes a filter, in which an empty list stands for all.
    pub fn is_among(&self, sellers: &[SellerId], marketplaces: &[MarketplaceId]) -> bool {
        (sellers.is_empty() || sellers.contains(&self.seller_id))
            && (marketplaces.is_empty() || marketplaces.contains(&self.marketplace_id))
    }
}

impl fmt::Display for Storefront {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.seller_id, self.marketplace_id.label())
    }
}

/// What names a listing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ListingKey {
    /// The seller's merchant id.
    pub seller_id: SellerId,
    /// Amazon's id for the marketplace.
    pub marketplace_id: MarketplaceId,
    /// The seller's own name for the product.
    pub sku: Sku,
}

impl ListingKey {
    /// The storefront that the listing is in.
    pub fn storefront(&self) -> Storefront {
        Storefront { seller_id: self.seller_id.clone(), marketplace_id: self.marketplace_id.clone() }
    }
}

impl fmt::Display for ListingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} in {}", self.sku.as_str(), self.seller_id, self.marketplace_id.label())
    }
}

/// How many times a listing has been declared changed. It is our counter, not a revision of Amazon's.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Generation(pub u64);

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
