//! A SKU's history: an entry for each change to its products, its class or its assignments.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::WarehouseId;
use crate::Sku;

/// Who made a change, and how.
#[derive(Debug, Clone)]
pub struct Author {
    pub actor: String,
    pub cause: &'static str,
    pub message_id: Option<String>,
}

/// Something that happened to a SKU.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct HistoryEntry {
    /// A later entry has a higher id.
    pub id: u64,
    #[schemars(with = "crate::schema::Time")]
    pub at: Timestamp,
    /// What changed: the SKU's `product`, its `class` or an `assignment`.
    pub subject: String,
    /// The warehouse, if the subject is an assignment.
    pub warehouse: Option<WarehouseId>,
    /// The user, token or queue that made the change.
    pub actor: String,
    /// How it was made: `event`, `import`, or the name of an action.
    pub cause: String,
    /// The id of the catalogue event that caused it, if one did.
    pub message_id: Option<String>,
    /// The subject before the change, or null if there was none.
    pub before: Value,
    /// The subject after the change.
    pub after: Value,
}

/// A [`HistoryEntry`] that is yet to be stored. `before` and `after` are JSON.
#[derive(Debug)]
pub struct NewHistoryEntry {
    pub id: u64,
    pub sku: Sku,
    pub subject: &'static str,
    pub warehouse: Option<WarehouseId>,
    pub author: Author,
    pub before: Box<str>,
    pub after: Box<str>,
}
