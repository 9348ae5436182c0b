//! A draft's bins, and which of them is handed out next.
//!
//! The best open bin is either one that the draft has loaded, or the first in the index that it has
//! not. So the cost of choosing doesn't grow with the warehouse, however full it is.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_core::warehouse::{Bin, BinCode, Misfit, StorageClass, WalkKey, WarehouseId};
use trueshelf_core::words::listed;
use trueshelf_core::{Sku, quoted};

use super::Draft;
use crate::Result;
use crate::ops::register::rows::{self, BIN, bin_key};
use crate::sql::params;

const FIRST_PAGE: u32 = 4;
const LARGEST_PAGE: u32 = 4096;
const OCCUPANTS_NAMED: usize = 10;

type BinKey = (WarehouseId, String);
pub(super) type PoolKey = (WarehouseId, StorageClass);
type Rank = (u32, WalkKey);

#[derive(Default)]
pub(super) struct Bins {
    pub(super) loaded: BTreeMap<BinKey, Bin>,
    pub(super) unsaved: BTreeSet<BinKey>,
    /// Where a bin has opened, so that someone who waits may now be served.
    pub(super) opened: BTreeSet<PoolKey>,
    pools: BTreeMap<PoolKey, Pool>,
}

/// The open bins of one class in one warehouse.
#[derive(Default)]
struct Pool {
    loaded: BTreeMap<Rank, BinCode>,
    /// Every stored bin up to this rank is loaded.
    frontier: Option<Rank>,
    fetched: u32,
    exhausted: bool,
}

fn pool_key(bin: &Bin) -> PoolKey {
    (bin.warehouse.clone(), bin.class.clone())
}

impl Bins {
    fn insert(&mut self, bin: Bin) -> Option<Bin> {
        let key = bin_key(&bin.warehouse, &bin.code);
        if let Some(old) = self.loaded.get(&key).filter(|old| old.is_open()) {
            self.pools.entry(pool_key(old)).or_default().loaded.remove(&old.rank());
        }
        if bin.is_open() {
            self.pools.entry(pool_key(&bin)).or_default().loaded.insert(bin.rank(), bin.code.clone());
        }
        self.loaded.insert(key, bin)
    }

    /// The draft's own copy of a bin is the newer.
    fn absorb(&mut self, stored: Vec<Bin>) {
        for bin in stored {
            if !self.loaded.contains_key(&bin_key(&bin.warehouse, &bin.code)) {
                self.insert(bin);
            }
        }
    }
}

/// On what terms a SKU goes into a bin.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entry {
    Checked,
    /// The goods are there already, whatever the bin's class or block.
    AsFound,
}

impl Draft<'_> {
    pub(crate) fn load_bins<'a>(
        &mut self,
        codes: impl IntoIterator<Item = (&'a WarehouseId, &'a BinCode)>,
    ) -> Result<()> {
        let keys = codes.into_iter().map(|(warehouse, code)| bin_key(warehouse, code));
        let wanted = keys.filter(|key| !self.bins.loaded.contains_key(key)).collect();
        self.bins.absorb(rows::bins(self.tx, &wanted)?);
        Ok(())
    }

    pub(crate) fn load_all_bins(&mut self, warehouse: &WarehouseId) -> Result<()> {
        self.bins.absorb(rows::bins_of(self.tx, warehouse)?);
        Ok(())
    }

    pub(crate) fn loaded_bins(&self, warehouse: &WarehouseId) -> impl Iterator<Item = &Bin> {
        let from_first = self.bins.loaded.range((warehouse.clone(), String::new())..).map(|(_, bin)| bin);
        from_first.take_while(move |bin| bin.warehouse == *warehouse)
    }

    /// A loaded bin, by any spelling of its label.
    pub(crate) fn bin(&self, warehouse: &WarehouseId, code: &BinCode) -> Option<&Bin> {
        self.bins.loaded.get(&bin_key(warehouse, code))
    }

    /// As [`bin`](Self::bin), or what to tell the person who named it.
    pub(crate) fn named_bin(&self, warehouse: &WarehouseId, code: &BinCode) -> Result<&Bin, String> {
        self.directory.named(warehouse)?;
        self.bin(warehouse, code).ok_or_else(|| format!("{warehouse} has no bin {}", quoted(code.as_str())))
    }

    pub(crate) fn put_bin(&mut self, bin: Bin) {
        let (opens, key) = (bin.is_open().then(|| pool_key(&bin)), bin_key(&bin.warehouse, &bin.code));
        let was_open_in = self.bins.insert(bin).filter(Bin::is_open).as_ref().map(pool_key);
        self.bins.opened.extend(opens.filter(|pool| Some(pool) != was_open_in.as_ref()));
        self.bins.unsaved.insert(key);
    }

    /// Takes a place in a loaded bin, or says why not.
    pub(crate) fn enter(
        &mut self,
        warehouse: &WarehouseId,
        code: &BinCode,
        sku: &Sku,
        entry: Entry,
    ) -> Result<(), Misfit> {
        let bin = self.bin(warehouse, code).expect("the bin is loaded").clone();
        match bin.admits(self.class(sku)) {
            Err(Misfit::Blocked | Misfit::Class(..)) if entry == Entry::AsFound => {}
            verdict => verdict?,
        }
        self.put_bin(Bin { occupants: bin.occupants + 1, ..bin });
        Ok(())
    }

    /// Gives up a place in a bin.
    pub(crate) fn leave(&mut self, warehouse: &WarehouseId, code: &BinCode) {
        let bin = self.bin(warehouse, code).expect("a SKU's bins are loaded with it").clone();
        self.put_bin(Bin { occupants: bin.occupants - 1, ..bin });
    }

    /// The SKUs that the tables have in a bin.
    pub(crate) fn stored_occupants(&self, bin: &Bin) -> Result<BTreeSet<Sku>> {
        Ok(rows::occupants(self.tx, [bin])?.into_values().next().unwrap_or_default())
    }

    /// The same, for a sentence.
    pub(crate) fn name_occupants(&self, bin: &Bin) -> Result<String> {
        let skus = self.stored_occupants(bin)?;
        let more = if skus.len() > OCCUPANTS_NAMED { " and more" } else { "" };
        Ok(listed(skus.iter().take(OCCUPANTS_NAMED).map(|sku| quoted(sku.as_str()))) + more)
    }

    /// The best ranked open bin of a class.
    pub(super) fn best_open(&mut self, key @ (warehouse, class): &PoolKey) -> Result<Option<BinCode>> {
        loop {
            let pool = self.bins.pools.entry(key.clone()).or_default();
            let best = pool.loaded.first_key_value();
            if pool.exhausted || best.is_some_and(|(rank, _)| Some(rank) <= pool.frontier.as_ref()) {
                return Ok(best.map(|(_, code)| code.clone()));
            }
            let (occupants, walk) = pool.frontier.take().unwrap_or((0, WalkKey(Vec::new())));
            let limit = pool.fetched.clamp(FIRST_PAGE, LARGEST_PAGE);
            let sql = format!(
                "SELECT {BIN} FROM bins AS b WHERE warehouse = ?1 AND class = ?2 AND open = 1
                 AND (occupants, walk) > (?3, ?4) ORDER BY occupants, walk LIMIT ?5"
            );
            let page = self.tx.query(&sql, params![warehouse, class, occupants, &walk, limit])?;
            let page: Vec<_> = page.into_iter().map(rows::bin).collect::<Result<_>>()?;
            (pool.frontier, pool.exhausted) = (page.last().map(Bin::rank), page.len() < limit as usize);
            pool.fetched += limit;
            self.bins.absorb(page);
        }
    }
}
