use serde::{Deserialize, Serialize};
use trueshelf_core::change::ChangeType;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku};

/// An entry for the feed, which gets its cursor when its transaction ends.
pub(crate) struct NewChange {
    pub(crate) kind: ChangeType,
    pub(crate) seller_id: Option<SellerId>,
    pub(crate) warehouse: Option<WarehouseId>,
    pub(crate) marketplace_id: Option<MarketplaceId>,
    pub(crate) sku: Option<Sku>,
    pub(crate) data: String,
}

impl NewChange {
    pub(crate) fn new(kind: ChangeType, seller_id: Option<SellerId>, data: &impl Serialize) -> Self {
        Self {
            kind,
            seller_id,
            warehouse: None,
            marketplace_id: None,
            sku: None,
            data: serde_json::to_string(data).expect("our types serialise"),
        }
    }

    /// It is about this warehouse, and about the SKU that its data names, if any.
    pub(crate) fn about(self, warehouse: WarehouseId) -> Self {
        #[derive(Deserialize)]
        struct Named {
            sku: Sku,
        }
        let sku = serde_json::from_str(&self.data).ok().map(|Named { sku }| sku);
        Self { warehouse: Some(warehouse), sku, ..self }
    }

    pub(crate) fn of_listing(self, key: ListingKey) -> Self {
        Self { marketplace_id: Some(key.marketplace_id), sku: Some(key.sku), ..self }
    }
}
