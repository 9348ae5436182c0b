//! A change of any size, as steps that each take little time and memory.
//!
//! A [`Register`] does steps until it is full, and leaves the rest in its [`Writes`](super::Writes). Whatever can
//! refuse a change comes before its first step, so steps that are stored can always be finished, by any process. Each
//! leaves every bin within its capacity.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Register;
use super::bin_cache::PoolKey;
use super::import::Placing;
use super::packed::{pack, unpack};
use crate::Sku;
use crate::warehouse::error::Result;
use crate::warehouse::files::{AliasRow, ClassRow, ProductRow, ReleaseRow};
use crate::warehouse::{Bin, ChangedAssignments, ProductKey, State, Warehouse, WarehouseId};

/// About how many assignments one step changes.
pub const STEP_SIZE: usize = 2500;

/// A part of a change that is yet to be made, as it is stored.
#[derive(Debug, Clone)]
pub struct JobStep(pub Vec<u8>);

/// This is stored, so a later release must still read it.
#[derive(Serialize, Deserialize)]
pub(super) enum Work {
    PutBins(Vec<Bin>),
    PutWarehouses(Vec<Warehouse>),
    PutClasses(Vec<ClassRow>),
    PutAliases(Vec<AliasRow>),
    PutProducts {
        as_of: Timestamp,
        rows: Vec<ProductRow>,
    },
    Deactivate {
        as_of: Timestamp,
        products: Vec<ProductKey>,
    },
    Rearrange {
        rows: Vec<Placing>,
        force: bool,
    },
    Release(Vec<ReleaseRow>),
    /// Takes SKUs out of their bins, before their warehouse is removed.
    Evict(WarehouseId, Vec<Sku>),
    RemoveWarehouse(WarehouseId),
    /// Looks again at what waits in a warehouse, once its settings or its classes have changed.
    Reconsider(WarehouseId),
    /// Does what these SKUs' products ask of one warehouse, or of all.
    Settle(Option<WarehouseId>, Vec<Sku>),
    /// Hands out a pool's open bins to those that wait after a turn.
    Serve(PoolKey, u64),
    ServeAll,
}

impl Work {
    pub(super) fn packed(&self) -> JobStep {
        JobStep(pack(self))
    }
}

impl Register<'_> {
    /// Does `steps` in order, and those that follow from them, as far as one commit should go.
    pub fn run(&mut self, steps: Vec<JobStep>) -> Result<ChangedAssignments> {
        self.writes.steps.extend(steps);
        while let Some(step) = self.writes.steps.pop_front() {
            self.work(unpack(&step.0)?)?;
            if self.is_full() {
                break;
            }
        }
        Ok(std::mem::take(&mut self.changed))
    }

    pub fn is_finished(&self) -> bool {
        self.writes.steps.is_empty()
    }

    /// Puts `works` ahead of all other steps.
    pub(super) fn do_next(&mut self, works: impl DoubleEndedIterator<Item = Work>) {
        works.rev().for_each(|work| self.writes.steps.push_front(work.packed()));
    }

    /// A step for each few of the SKUs that have one of `states`, oldest first.
    pub(super) fn do_next_for_each(
        &mut self,
        warehouse: &WarehouseId,
        states: &[State],
        work: impl Fn(Vec<Sku>) -> Work,
    ) -> Result<()> {
        let skus = self.source.skus_in(warehouse, states)?;
        self.do_next(skus.chunks(self.step_size).map(|few| work(few.to_vec())));
        Ok(())
    }

    fn work(&mut self, work: Work) -> Result<()> {
        match work {
            Work::PutBins(bins) => self.put_bins(bins),
            Work::PutWarehouses(warehouses) => self.put_warehouses(warehouses),
            Work::PutClasses(rows) => self.put_classes(rows),
            Work::PutAliases(rows) => {
                self.writes.aliases.extend(rows.into_iter().map(|AliasRow(alias, sku)| (alias, sku)));
                Ok(())
            }
            Work::PutProducts { as_of, rows } => self.put_products(rows, as_of),
            Work::Deactivate { as_of, products } => self.deactivate(products, as_of),
            Work::Rearrange { rows, force } => self.put_placings(&rows, force),
            Work::Release(rows) => self.put_releases(&rows),
            Work::Evict(warehouse, skus) => self.evict(&warehouse, &skus),
            Work::RemoveWarehouse(name) => self.remove_empty_warehouse(name),
            Work::Reconsider(name) => {
                self.do_next_for_each(&name, &[State::Waiting], |skus| Work::Settle(Some(name.clone()), skus))
            }
            Work::Settle(warehouse, skus) => self.settle_some(warehouse, skus),
            Work::Serve(pool, after_turn) => self.serve(pool, after_turn),
            Work::ServeAll => {
                let pools = |it: &Warehouse| {
                    it.classes.iter().map(|class| (it.name.clone(), class.clone())).collect()
                };
                let pools: Vec<PoolKey> = self.directory.0.values().flat_map::<Vec<_>, _>(pools).collect();
                self.do_next(pools.into_iter().map(|pool| Work::Serve(pool, 0)));
                Ok(())
            }
        }
    }
}
