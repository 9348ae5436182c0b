//! What the catalogue last said of a product.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Country, WarehouseId};
use crate::words::{listed, or_blank, shortened};
use crate::{Sku, quoted};

/// The most warehouses that one product can list.
pub const MAX_WAREHOUSES: usize = 1000;

/// What names a product.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ProductKey {
    pub sku: Sku,
    /// The country whose catalogue the product is in.
    pub country: Country,
}

impl fmt::Display for ProductKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", quoted(self.sku.as_str()), self.country)
    }
}

/// All that the catalogue says of a product.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Snapshot {
    /// Whether it is traded at all.
    pub active: bool,
    /// Whether its page is shown. Goods come before a launch, so this has no effect on bins.
    pub published: bool,
    /// The warehouses that stock it, by the ids that events use.
    pub warehouses: BTreeSet<WarehouseId>,
    /// The barcode as the catalogue gave it, which may be empty.
    pub barcode: String,
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { active, published, warehouses, barcode } = self;
        let active = if *active { "active" } else { "inactive" };
        let published = if *published { "published" } else { "unpublished" };
        let warehouses = if warehouses.is_empty() {
            "no warehouse".to_owned()
        } else {
            shortened(&listed(warehouses), 60)
        };
        let barcode = (!barcode.is_empty()).then(|| format!(", barcode {}", shortened(barcode, 30)));
        write!(f, "{active}, {published}, in {warehouses}{}", or_blank(barcode))
    }
}

/// A product's last snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Product {
    #[serde(flatten)]
    pub key: ProductKey,
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The time at which the snapshot was true. An older snapshot is not applied.
    #[schemars(with = "crate::schema::Time")]
    pub as_of: Timestamp,
    /// When a different snapshot was last stored.
    #[schemars(with = "crate::schema::Time")]
    pub changed_at: Timestamp,
    /// The FIFO group by which the snapshot came.
    #[serde(skip)]
    pub group: Option<String>,
    /// Whether any event has announced it, rather than only imports.
    #[serde(skip)]
    pub announced: bool,
}
