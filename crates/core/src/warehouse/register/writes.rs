//! What a change to the register leaves to be stored.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;
use serde_json::value::RawValue;

use super::JobStep;
use crate::Sku;
use crate::event::Held;
use crate::event::catalog::MessageMetadata;
use crate::warehouse::{
    AssignmentRecord, Bin, BinCode, NewHistoryEntry, Product, ProductKey, StorageClass, WalkKey, Warehouse,
    WarehouseId,
};

/// What each change takes over from the one before.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counters {
    pub last_history_id: u64,
    pub last_inbox_id: u64,
    /// The time of the latest change.
    pub time: Timestamp,
}

/// To be stored all or nothing. Each item replaces any that has its key.
#[derive(Debug, Default)]
pub struct Writes {
    pub counters: Counters,
    pub warehouses: Vec<Warehouse>,
    /// These go with all their bins, which are empty. Each has the name of who removed it.
    pub removed_warehouses: Vec<(WarehouseId, String)>,
    pub bins: Vec<Bin>,
    pub products: Vec<Product>,
    /// Barcodes' keys. A product's earlier ones stay, since goods with an old label stay on the shelf.
    pub barcodes: BTreeSet<(String, ProductKey)>,
    /// None forgets the SKU's class.
    pub classes: BTreeMap<Sku, Option<StorageClass>>,
    /// The SKU that each alias stands for. None forgets the alias.
    pub aliases: BTreeMap<Sku, Option<Sku>>,
    pub assignments: Vec<AssignmentWrite>,
    pub history: Vec<NewHistoryEntry>,
    /// The JSON of each [`AssignmentChange`](crate::change::AssignmentChange), in order.
    pub feed: Vec<(WarehouseId, Box<RawValue>)>,
    /// The rows of an import that are older than what is stored.
    pub held: Vec<(Held, MessageMetadata)>,
    /// What is left of the change, in order. It goes ahead of any steps that are stored.
    pub steps: VecDeque<JobStep>,
}

#[derive(Debug)]
pub struct AssignmentWrite {
    pub record: Box<AssignmentRecord>,
    /// Its home's place in walk order, or else its turn.
    pub walk: WalkKey,
    /// The bins that the source has it in.
    pub stored_bins: Vec<BinCode>,
}
