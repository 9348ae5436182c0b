//! All that the rules can ask of the stored register.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Assignment, Bin, BinCode, BinKey, BinWithOccupants, Directory, HistoryEntry, HistoryOf, LoadResult,
    Product, Rank, State, StorageClass, Warehouse, WarehouseId,
};
use crate::event::Digest;
use crate::event::catalog::Fate;
use crate::{Scope, Sku};

/// All that is stored about one SKU.
#[derive(Debug, Clone, Default)]
pub struct SkuRecord {
    /// In order of country.
    pub products: Vec<Product>,
    pub class: Option<StorageClass>,
    /// Boxed, since a map of one has room for eleven, and a change can hold thousands.
    pub assignments: BTreeMap<WarehouseId, Box<AssignmentRecord>>,
}

#[derive(Debug, Clone)]
pub struct AssignmentRecord {
    pub assignment: Assignment,
    /// The id of the history entry with which it came into its state. Of those that wait, the lowest goes first.
    pub turn: u64,
}

/// The SKUs in each bin that has any.
pub type Occupants = BTreeMap<BinKey, BTreeSet<Sku>>;

/// The fingerprint and fate of each message that has come under an id.
pub type Inbox = BTreeMap<String, Vec<(Digest, Fate)>>;

/// A view of the stored register that doesn't change while the rules use it.
pub trait Source {
    /// What its user may be told of. Only the two searches keep to it by themselves: all else gives the whole register,
    /// which the rules need, and an answer is made from the `visible_` methods.
    fn scope(&self) -> &Scope;

    fn directory(&self) -> LoadResult<Directory>;

    /// A record for each of `skus`, which is empty if nothing is known.
    fn skus(&self, skus: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, SkuRecord>>;

    /// The SKUs that have one of `states` in a warehouse, in order of turn.
    fn skus_in(&self, warehouse: &WarehouseId, states: &[State]) -> LoadResult<Vec<Sku>>;

    /// The first `limit` SKUs, each with its turn, that wait as `no_free_bin` for a bin of `class` and come
    /// after `after_turn`. A SKU with no class has the one that the warehouse assumes.
    fn waiting_for_bin(
        &self,
        warehouse: &Warehouse,
        class: &StorageClass,
        after_turn: u64,
        limit: u32,
    ) -> LoadResult<Vec<(Sku, u64)>>;

    /// Up to `limit` SKUs of the scope that have, or once had, a barcode with this [key](super::barcode_key).
    fn skus_with_barcode(&self, key: &str, limit: u32) -> LoadResult<Vec<Sku>>;

    /// Up to `limit` SKUs of the scope that have `lower_case` in them, in any letter case. The shortest come first.
    fn skus_containing(&self, lower_case: &str, limit: u32) -> LoadResult<Vec<Sku>>;

    /// The SKU that each of `aliases` stands for, if any.
    fn aliases(&self, aliases: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, Sku>>;

    /// Gives `visit` every product, in order of key.
    fn each_product(&self, visit: &mut dyn FnMut(Product)) -> LoadResult<()>;

    /// Those of `keys` that exist, in any order.
    fn bins(&self, keys: BTreeSet<BinKey>) -> LoadResult<Vec<Bin>>;

    /// The labels of a warehouse's bins that are not retired.
    fn bin_labels(&self, warehouse: &WarehouseId) -> LoadResult<Vec<BinCode>>;

    /// How many of those there are of each class.
    fn bin_classes(&self, warehouse: &WarehouseId) -> LoadResult<BTreeMap<StorageClass, i64>>;

    /// The first `limit` open bins of a class that rank after `after`, in order of rank. The cost of this must
    /// not grow with the warehouse.
    fn open_bins(
        &self,
        warehouse: &WarehouseId,
        class: &StorageClass,
        after: &Rank,
        limit: u32,
    ) -> LoadResult<Vec<Bin>>;

    fn occupants(&self, bins: &[Bin]) -> LoadResult<Occupants>;

    fn with_occupants(&self, bins: Vec<Bin>) -> LoadResult<Vec<BinWithOccupants>> {
        let mut occupants = self.occupants(&bins)?;
        let fill =
            |bin: Bin| BinWithOccupants { skus: occupants.remove(&bin.key()).unwrap_or_default(), bin };
        Ok(bins.into_iter().map(fill).collect())
    }

    /// The last `limit` entries, newest first.
    fn latest_history(&self, of: &HistoryOf, limit: u32) -> LoadResult<Vec<HistoryEntry>>;
}
