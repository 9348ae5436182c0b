//! A listing's stock in Amazon's warehouses. A read of the listing doesn't give it: getInventorySummaries does.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::words::listed;

/// The units that Amazon holds or expects.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct FbaStock {
    /// The units that are ready to ship.
    pub fulfillable: u64,
    /// The units in shipments to Amazon: being prepared, on their way, or being received.
    pub inbound: u64,
    /// The units that are held for orders, or are being moved or processed.
    pub reserved: u64,
    /// The units that are damaged, expired or otherwise not for sale.
    pub unfulfillable: u64,
    /// When Amazon was asked.
    #[schemars(with = "crate::schema::Time")]
    pub read_at: Timestamp,
}

/// One row of Amazon's inventory for a SKU.
#[derive(Debug, Clone, PartialEq)]
pub struct InventoryRow {
    /// Amazon's label on the units. A SKU that was listed again can have stock under an old one.
    pub fn_sku: Option<String>,
    /// The units with that label.
    pub stock: FbaStock,
}

impl FbaStock {
    /// The stock of the listing whose label is `fn_sku`; unknown if no row is for it.
    pub(super) fn among(rows: &[InventoryRow], fn_sku: Option<&str>) -> Option<Self> {
        let is_ours = |row: &&InventoryRow| row.fn_sku.as_deref().zip(fn_sku).is_none_or(|(a, b)| a == b);
        rows.iter().filter(is_ours).map(|row| row.stock).reduce(|sum, more| Self {
            fulfillable: sum.fulfillable.saturating_add(more.fulfillable),
            inbound: sum.inbound.saturating_add(more.inbound),
            reserved: sum.reserved.saturating_add(more.reserved),
            unfulfillable: sum.unfulfillable.saturating_add(more.unfulfillable),
            read_at: sum.read_at,
        })
    }

    /// The counts alone, which is what can be said to have changed.
    pub(crate) fn units(self) -> [u64; 4] {
        [self.fulfillable, self.inbound, self.reserved, self.unfulfillable]
    }

    /// Such as `40 inbound, 2 reserved`, if there are any such units.
    pub(super) fn not_for_sale(self) -> Option<String> {
        let parts =
            [(self.inbound, "inbound"), (self.reserved, "reserved"), (self.unfulfillable, "unfulfillable")];
        let parts = parts.into_iter().filter(|(units, _)| *units > 0);
        Some(listed(parts.map(|(units, name)| format!("{units} {name}")))).filter(|words| !words.is_empty())
    }
}

impl std::fmt::Display for FbaStock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ready to ship", self.fulfillable)?;
        self.not_for_sale().iter().try_for_each(|rest| write!(f, ", {rest}"))
    }
}
