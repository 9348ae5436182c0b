//! The bins that a change has loaded, and which bin is handed out next.
//!
//! The best open bin is either one that is loaded, or the first in the source's index that is not. So the
//! cost of choosing doesn't grow with the warehouse, however full it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::warehouse::error::Result;
use crate::warehouse::{Bin, BinCode, BinKey, Rank, Source, StorageClass, WarehouseId};

const FIRST_PAGE: u32 = 4;
/// A batch of events may need no bin at all, so its size says only so much.
const LARGEST_FIRST_PAGE: u32 = 64;
const LARGEST_PAGE: u32 = 4096;

pub(super) type PoolKey = (WarehouseId, StorageClass);

pub(super) struct BinCache<'s> {
    source: &'s dyn Source,
    loaded: BTreeMap<BinKey, Bin>,
    changed: BTreeSet<BinKey>,
    pools: BTreeMap<PoolKey, Pool>,
    first_page: u32,
    /// How many more bins are in use than the source has.
    more_in_use: BTreeMap<PoolKey, i64>,
    /// Where a bin has opened, so that a SKU that waits may now be served.
    pub(super) opened: BTreeSet<PoolKey>,
}

/// The open bins of one class in one warehouse.
#[derive(Default)]
struct Pool {
    loaded: BTreeMap<Rank, BinCode>,
    /// Every stored bin up to this rank is loaded.
    loaded_up_to: Rank,
    fetched: u32,
    exhausted: bool,
}

fn pool_key(bin: &Bin) -> PoolKey {
    (bin.warehouse.clone(), bin.class.clone())
}

impl<'s> BinCache<'s> {
    pub(super) fn new(source: &'s dyn Source) -> Self {
        Self {
            source,
            loaded: BTreeMap::new(),
            changed: BTreeSet::new(),
            pools: BTreeMap::new(),
            first_page: FIRST_PAGE,
            more_in_use: BTreeMap::new(),
            opened: BTreeSet::new(),
        }
    }

    /// Has about this many open bins loaded at once, since each page is a round trip under the register's lock.
    pub(super) fn expect_to_hand_out(&mut self, bins: usize) {
        self.first_page = u32::try_from(bins).unwrap_or(u32::MAX).clamp(FIRST_PAGE, LARGEST_FIRST_PAGE);
    }

    pub(super) fn load<'a>(
        &mut self,
        codes: impl IntoIterator<Item = (&'a WarehouseId, &'a BinCode)>,
    ) -> Result<()> {
        let keys = codes.into_iter().map(|(warehouse, code)| BinKey::new(warehouse, code));
        let missing = keys.filter(|key| !self.loaded.contains_key(key)).collect();
        self.add_stored(self.source.bins(missing)?);
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.loaded.len()
    }

    /// The classes of a warehouse's bins that are not retired, with this change.
    pub(super) fn classes(&self, warehouse: &WarehouseId) -> Result<BTreeSet<StorageClass>> {
        let mut counts = self.source.bin_classes(warehouse)?;
        for ((_, class), more) in self.more_in_use.iter().filter(|((name, _), _)| name == warehouse) {
            *counts.entry(class.clone()).or_default() += more;
        }
        Ok(counts.into_iter().filter(|(_, count)| *count > 0).map(|(class, _)| class).collect())
    }

    /// A loaded bin, by any spelling of its label.
    pub(super) fn get(&self, warehouse: &WarehouseId, code: &BinCode) -> Option<&Bin> {
        self.loaded.get(&BinKey::new(warehouse, code))
    }

    pub(super) fn put(&mut self, bin: Bin) {
        self.changed.insert(bin.key());
        let is_open_in = bin.is_open().then(|| pool_key(&bin));
        let was_open_in = self.insert(bin).filter(Bin::is_open).as_ref().map(pool_key);
        self.opened.extend(is_open_in.filter(|pool| Some(pool) != was_open_in.as_ref()));
    }

    /// As [`put`](Self::put), for a bin that may be new, retired or of another class.
    pub(super) fn put_settings(&mut self, bin: Bin) {
        let before = self.loaded.get(&bin.key());
        for (it, more) in
            before.map(|it| (it, -1)).into_iter().chain([(&bin, 1)]).filter(|(it, _)| !it.retired)
        {
            *self.more_in_use.entry(pool_key(it)).or_default() += more;
        }
        self.put(bin);
    }

    /// Counts one more entry in a loaded bin's history.
    pub(super) fn raise_version(&mut self, warehouse: &WarehouseId, code: &BinCode) {
        let key = BinKey::new(warehouse, code);
        self.loaded.get_mut(&key).expect("a SKU's bins are loaded with it").version += 1;
        self.changed.insert(key);
    }

    /// Gives up a place in a bin.
    pub(super) fn leave(&mut self, warehouse: &WarehouseId, code: &BinCode) {
        let bin = self.get(warehouse, code).expect("a SKU's bins are loaded with it").clone();
        self.put(Bin { occupants: bin.occupants - 1, ..bin });
    }

    /// The best ranked open bin of a class.
    pub(super) fn best_open(&mut self, key @ (warehouse, class): &PoolKey) -> Result<Option<BinCode>> {
        loop {
            let pool = self.pools.entry(key.clone()).or_default();
            let best = pool.loaded.first_key_value();
            if pool.exhausted || best.is_some_and(|(rank, _)| *rank <= pool.loaded_up_to) {
                return Ok(best.map(|(_, code)| code.clone()));
            }
            let limit = pool.fetched.clamp(self.first_page, LARGEST_PAGE);
            let page = self.source.open_bins(warehouse, class, &pool.loaded_up_to, limit)?;
            pool.loaded_up_to = page.last().map(Bin::rank).unwrap_or_default();
            pool.exhausted = page.len() < limit as usize;
            pool.fetched += limit;
            self.add_stored(page);
        }
    }

    pub(super) fn into_changed(self) -> Vec<Bin> {
        self.loaded.into_iter().filter(|(key, _)| self.changed.contains(key)).map(|(_, bin)| bin).collect()
    }

    /// A bin that is already loaded stays as it is, since that copy is the newer.
    fn add_stored(&mut self, stored: Vec<Bin>) {
        for bin in stored {
            if !self.loaded.contains_key(&bin.key()) {
                self.insert(bin);
            }
        }
    }

    fn insert(&mut self, bin: Bin) -> Option<Bin> {
        let key = bin.key();
        if let Some(old) = self.loaded.get(&key).filter(|old| old.is_open()) {
            self.pools.entry(pool_key(old)).or_default().loaded.remove(&old.rank());
        }
        if bin.is_open() {
            self.pools.entry(pool_key(&bin)).or_default().loaded.insert(bin.rank(), bin.code.clone());
        }
        self.loaded.insert(key, bin)
    }
}
