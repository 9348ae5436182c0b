use serde::Serialize;
use trueshelf_core::change::ChangeType;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{ListingKey, SellerId};

/// An entry for the feed, which gets its cursor when its transaction ends.
pub(crate) struct NewChange {
    pub(crate) kind: ChangeType,
    pub(crate) seller_id: Option<SellerId>,
    pub(crate) warehouse: Option<WarehouseId>,
    pub(crate) listing: Option<ListingKey>,
    pub(crate) data: String,
}

impl NewChange {
    pub(crate) fn new(kind: ChangeType, seller_id: Option<SellerId>, data: &impl Serialize) -> Self {
        Self {
            kind,
            seller_id,
            warehouse: None,
            listing: None,
            data: serde_json::to_string(data).expect("our types serialise"),
        }
    }

    pub(crate) fn about(self, warehouse: WarehouseId) -> Self {
        Self { warehouse: Some(warehouse), ..self }
    }

    pub(crate) fn of_listing(self, key: ListingKey) -> Self {
        Self { listing: Some(key), ..self }
    }
}
