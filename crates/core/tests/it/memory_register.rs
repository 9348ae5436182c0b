//! A register that is stored in memory, on which the warehouse's rules run with no database.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use trueshelf_core::Sku;
use trueshelf_core::warehouse::*;

use crate::support::at;

#[derive(Default)]
pub(crate) struct MemoryRegister {
    counters: Counters,
    directory: Directory,
    bins: BTreeMap<BinKey, Bin>,
    skus: BTreeMap<Sku, SkuRecord>,
    barcodes: BTreeSet<(String, ProductKey)>,
    aliases: BTreeMap<Sku, Option<Sku>>,
    /// How many bins `open_bins` has given.
    pub(crate) open_bins_read: Cell<usize>,
    /// Whether loading SKUs fails.
    pub(crate) is_broken: bool,
}

impl MemoryRegister {
    pub(crate) fn open(&self) -> Register<'_> {
        Register::open(self, self.directory().unwrap(), self.counters, at(0), "ana")
    }

    /// Makes a change, and stores it unless it fails.
    pub(crate) fn change<T>(
        &mut self,
        change: impl FnOnce(&mut Register<'_>) -> Result<T, RuleError>,
    ) -> Result<T, RuleError> {
        let mut register = self.open();
        let value = change(&mut register)?;
        let writes = register.into_writes();
        self.counters = writes.counters;
        self.directory.0.extend(writes.warehouses.into_iter().map(|it| (it.name.clone(), it)));
        self.bins.extend(writes.bins.into_iter().map(|bin| (bin.key(), bin)));
        self.barcodes.extend(writes.barcodes);
        self.aliases.extend(writes.aliases);
        for product in writes.products {
            let products = &mut self.skus.entry(product.key.sku.clone()).or_default().products;
            products.retain(|other| other.key != product.key);
            products.insert(products.partition_point(|other| other.key < product.key), product);
        }
        for (sku, class) in writes.classes {
            self.skus.entry(sku).or_default().class = class;
        }
        for AssignmentWrite { record, .. } in writes.assignments {
            let assignments = &mut self.skus.entry(record.assignment.sku.clone()).or_default().assignments;
            assignments.insert(record.assignment.warehouse.clone(), record);
        }
        Ok(value)
    }

    fn bins_in_use(&self, warehouse: &WarehouseId) -> impl Iterator<Item = &Bin> {
        self.bins.values().filter(move |bin| bin.warehouse == *warehouse && !bin.retired)
    }

    /// In order of turn.
    pub(crate) fn assignments_in(&self, warehouse: &WarehouseId) -> Vec<AssignmentRecord> {
        let stored = self.skus.values().filter_map(|sku| sku.assignments.get(warehouse));
        let mut records: Vec<_> = stored.map(|record| AssignmentRecord::clone(record)).collect();
        records.sort_by_key(|record| record.turn);
        records
    }
}

impl Source for MemoryRegister {
    fn scope(&self) -> &trueshelf_core::Scope {
        static EVERYTHING: trueshelf_core::Scope = trueshelf_core::Scope::EVERYTHING;
        &EVERYTHING
    }

    fn directory(&self) -> LoadResult<Directory> {
        Ok(self.directory.clone())
    }

    fn skus(&self, skus: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, SkuRecord>> {
        if self.is_broken {
            return Err(std::io::Error::other("the disk is gone").into());
        }
        Ok(skus
            .into_iter()
            .map(|sku| (sku.clone(), self.skus.get(sku).cloned().unwrap_or_default()))
            .collect())
    }

    fn skus_in(&self, warehouse: &WarehouseId, states: &[State]) -> LoadResult<Vec<Sku>> {
        let all = self.assignments_in(warehouse).into_iter().map(|record| record.assignment);
        Ok(all.filter(|it| states.contains(&it.state)).map(|it| it.sku).collect())
    }

    fn waiting_for_bin(
        &self,
        warehouse: &Warehouse,
        class: &StorageClass,
        after_turn: u64,
        limit: u32,
    ) -> LoadResult<Vec<(Sku, u64)>> {
        let waits = |AssignmentRecord { assignment, turn }: &AssignmentRecord| {
            let needed = self.skus[&assignment.sku].class.clone().or(warehouse.assumed_class());
            *turn > after_turn
                && assignment.reason == Some(WaitReason::NoFreeBin)
                && needed.as_ref() == Some(class)
        };
        let waiting = self.assignments_in(&warehouse.name).into_iter().filter(waits);
        Ok(waiting.take(limit as usize).map(|it| (it.assignment.sku, it.turn)).collect())
    }

    fn skus_with_barcode(&self, key: &str, limit: u32) -> LoadResult<Vec<Sku>> {
        let labelled = self.barcodes.iter().filter(|(code, _)| code == key);
        Ok(labelled.take(limit as usize).map(|(_, product)| product.sku.clone()).collect())
    }

    fn aliases(&self, aliases: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, Sku>> {
        Ok(aliases.into_iter().filter_map(|it| Some((it.clone(), self.aliases.get(it)?.clone()?))).collect())
    }

    fn skus_containing(&self, lower_case: &str, limit: u32) -> LoadResult<Vec<Sku>> {
        let found = self.skus.keys().filter(|sku| sku.as_str().to_lowercase().contains(lower_case));
        Ok(found.take(limit as usize).cloned().collect())
    }

    fn each_product(&self, visit: &mut dyn FnMut(Product)) -> LoadResult<()> {
        self.skus.values().flat_map(|sku| sku.products.clone()).for_each(visit);
        Ok(())
    }

    fn bins(&self, keys: BTreeSet<BinKey>) -> LoadResult<Vec<Bin>> {
        Ok(keys.iter().filter_map(|key| self.bins.get(key).cloned()).collect())
    }

    fn bin_labels(&self, warehouse: &WarehouseId) -> LoadResult<Vec<BinCode>> {
        Ok(self.bins_in_use(warehouse).map(|bin| bin.code.clone()).collect())
    }

    fn bin_classes(&self, warehouse: &WarehouseId) -> LoadResult<BTreeMap<StorageClass, i64>> {
        let mut counts = BTreeMap::new();
        self.bins_in_use(warehouse).for_each(|bin| *counts.entry(bin.class.clone()).or_default() += 1);
        Ok(counts)
    }

    fn open_bins(
        &self,
        warehouse: &WarehouseId,
        class: &StorageClass,
        after: &Rank,
        limit: u32,
    ) -> LoadResult<Vec<Bin>> {
        let mut bins = Vec::from_iter(self.bins_in_use(warehouse).cloned());
        bins.retain(|bin| bin.is_open() && bin.class == *class && bin.rank() > *after);
        bins.sort_by_cached_key(Bin::rank);
        bins.truncate(limit as usize);
        self.open_bins_read.update(|count| count + bins.len());
        Ok(bins)
    }

    fn occupants(&self, bins: &[Bin]) -> LoadResult<Occupants> {
        let occupants = |bin: &Bin| {
            let all = self.assignments_in(&bin.warehouse).into_iter().map(|record| record.assignment);
            (bin.key(), all.filter(|it| it.occupies(&bin.code)).map(|it| it.sku).collect())
        };
        Ok(bins.iter().filter(|bin| bin.occupants > 0).map(occupants).collect())
    }

    /// None is kept, as when it has all expired.
    fn latest_history(&self, _: &HistoryOf, _: u32) -> LoadResult<Vec<HistoryEntry>> {
        Ok(Vec::new())
    }
}
