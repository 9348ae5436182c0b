//! What follows when a warehouse's settings, or the classes of its bins, change.

use std::collections::BTreeSet;

use super::Register;
use crate::warehouse::error::Result;
use crate::warehouse::{Directory, Mode, RuleError, Warehouse, WarehouseId};

impl Register<'_> {
    /// Puts every warehouse in manual mode, since a backup doesn't know which bins have been filled since it
    /// was made. Gives how many warehouses there are.
    pub fn after_restore(&mut self) -> Result<u64> {
        self.author.cause = "restore";
        let before = self.directory.clone();
        for warehouse in before.0.values() {
            self.put_warehouse(Warehouse { mode: Mode::Manual, ..warehouse.clone() });
        }
        self.settle_warehouses(&before)?;
        Ok(before.0.len() as u64)
    }

    pub(super) fn recount_classes(&mut self, name: &WarehouseId) -> Result<()> {
        self.bins.load_all(name)?;
        let classes = self.bins.loaded_in(name).filter(|bin| !bin.retired).map(|bin| bin.class.clone());
        self.put_warehouse(Warehouse { classes: classes.collect(), ..self.directory.named(name)?.clone() });
        Ok(())
    }

    /// Does whatever follows from how the warehouses differ from those `before`.
    pub(super) fn settle_warehouses(&mut self, before: &Directory) -> Result<()> {
        self.directory.check().map_err(RuleError::Declined)?;
        let after = self.directory.clone();
        let mut remapped = BTreeSet::new();
        for (name, new) in &after.0 {
            match before.0.get(name) {
                Some(old) if old == new => {}
                Some(old) if old.event_id == new.event_id && old.countries == new.countries => {
                    self.reconsider(name)?;
                }
                old => remapped.extend(old.into_iter().chain([new]).map(|warehouse| &warehouse.event_id)),
            }
        }
        // An id's SKUs stand under the warehouses that answer to it, or else under the id itself.
        let answering = after.0.values().filter(|warehouse| remapped.contains(&warehouse.event_id));
        self.remap(&answering.map(|warehouse| &warehouse.name).chain(remapped.iter().copied()).collect())
    }
}
