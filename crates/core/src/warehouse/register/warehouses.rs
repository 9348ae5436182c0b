//! What follows when a warehouse's settings or the classes of its bins change, or it is removed.

use std::collections::BTreeSet;

use super::Register;
use super::steps::Work;
use crate::Sku;
use crate::warehouse::error::Result;
use crate::warehouse::{Directory, Mode, RuleError, State, Warehouse, WarehouseId};
use crate::words::counted;

impl Register<'_> {
    /// Puts every warehouse in manual mode, since a backup doesn't know which bins have been filled since it
    /// was made. Gives how many warehouses there are.
    pub fn after_restore(&mut self) -> Result<u64> {
        self.author.cause = "restore".to_owned();
        let before = self.directory.clone();
        for warehouse in before.0.values() {
            self.put_warehouse(Warehouse { mode: Mode::Manual, ..warehouse.clone() });
        }
        self.settle_warehouses(&before)?;
        self.run(Vec::new())?;
        Ok(before.0.len() as u64)
    }

    pub(super) fn recount_classes(&mut self, name: &WarehouseId) -> Result<()> {
        self.put_warehouse(Warehouse {
            classes: self.bins.classes(name)?,
            ..self.directory.named(name)?.clone()
        });
        Ok(())
    }

    /// Removes a warehouse whose bins are `holding` just so many SKUs.
    pub(super) fn remove_warehouse(&mut self, name: &WarehouseId, holding: u64) -> Result<()> {
        const IN_BINS: &[State] = &[State::Assigned, State::Draining];
        let warehouse = self.directory.named(name)?.clone();
        let held = self.source.skus_in(name, IN_BINS)?.len() as u64;
        if held != holding {
            return Err(RuleError::Declined(format!(
                "{name} has {} in its bins, and not {holding}: removing it forgets where they are, so that number \
                 must be confirmed, as `holding`",
                counted(held, "SKU")
            )));
        }
        self.put_warehouse(Warehouse { mode: Mode::Manual, ..warehouse });
        self.do_next([Work::RemoveWarehouse(name.clone())].into_iter());
        self.do_next_for_each(name, IN_BINS, |skus| Work::Evict(name.clone(), skus))
    }

    pub(super) fn evict(&mut self, warehouse: &WarehouseId, skus: &[Sku]) -> Result<()> {
        self.load_skus(skus)?;
        for sku in skus {
            let mut assignment = self.assignment(warehouse, sku);
            while let Some(home) = assignment.bin.clone() {
                self.bins.leave(warehouse, &home);
                assignment.vacate(&home);
            }
            self.settle(assignment)?;
        }
        Ok(())
    }

    pub(super) fn remove_empty_warehouse(&mut self, name: WarehouseId) -> Result<()> {
        let before = self.directory.clone();
        self.directory.0.remove(&name);
        self.writes.removed_warehouses.push((name, self.author.actor.clone()));
        self.settle_warehouses(&before)
    }

    /// Has the next steps do whatever follows from how the warehouses differ from those `before`.
    pub(super) fn settle_warehouses(&mut self, before: &Directory) -> Result<()> {
        self.directory.check().map_err(RuleError::Declined)?;
        let after = self.directory.clone();
        let mut changed = Vec::new();
        let removed = before.0.values().filter(|old| !after.0.contains_key(&old.name));
        let mut remapped: BTreeSet<_> = removed.flat_map(|old| [&old.name, &old.event_id]).collect();
        for (name, new) in &after.0 {
            match before.0.get(name) {
                Some(old) if old == new => {}
                Some(old) if old.event_id == new.event_id && old.countries == new.countries => {
                    changed.push(name)
                }
                old => remapped.extend(old.into_iter().chain([new]).map(|warehouse| &warehouse.event_id)),
            }
        }
        // An id's SKUs stand under the warehouses that answer to it, or else under the id itself.
        let answering = after.0.values().filter(|warehouse| remapped.contains(&warehouse.event_id));
        let names: BTreeSet<_> =
            answering.map(|warehouse| &warehouse.name).chain(remapped.iter().copied()).collect();
        // These are listed now, before any step releases one under its old name.
        for name in names.iter().rev() {
            let live = [State::Assigned, State::Draining, State::Waiting];
            self.do_next_for_each(name, &live, |skus| Work::Settle(None, skus))?;
        }
        // Those already in a line are served before those who only now join it.
        self.do_next(changed.into_iter().chain(names).cloned().map(Work::Reconsider));
        Ok(())
    }
}
