//! Bins, and the warehouses that they are in.

use std::collections::{BTreeMap, BTreeSet};

use super::importer::Importer;
use crate::quoted;
use crate::warehouse::error::Result;
use crate::warehouse::files::BinRow;
use crate::warehouse::{Bin, Mode, RuleError, StorageClass, Warehouse, WarehouseId};
use crate::words::listed;

const LOOK_ALIKES_NAMED: usize = 3;

impl Importer<'_, '_> {
    pub(super) fn bins(&mut self, rows: &[(u64, BinRow)], auto: bool) -> Result<()> {
        let before = self.register.directory.clone();
        let mut by_warehouse: BTreeMap<&WarehouseId, Vec<_>> = BTreeMap::new();
        rows.iter()
            .for_each(|numbered| by_warehouse.entry(&numbered.1.warehouse).or_default().push(numbered));
        for (name, rows) in &by_warehouse {
            self.warehouse(name, rows, auto);
            self.register.bins.load_all(name)?;
            self.bins_of_one_warehouse(rows)?;
            self.register.recount_classes(name)?;
        }
        self.check()?;
        self.register.directory.check().map_err(|problem| RuleError::BadFile(problem.into()))?;
        self.register.settle_warehouses(&before)?;
        for name in by_warehouse.keys() {
            let notes = self.notes_on(&self.register.directory.0[*name], before.0.get(name));
            self.report.notes.extend(notes);
        }
        Ok(())
    }

    fn warehouse(&mut self, name: &WarehouseId, rows: &[&(u64, BinRow)], auto: bool) {
        let known = self.register.directory.0.get(name).cloned();
        if let Some(other) = self.register.directory.alike(name).filter(|_| known.is_none()) {
            self.problems.add(
                rows[0].0,
                format!("the warehouses {name} and {other} differ only in case: use one spelling"),
            );
        }
        let mut warehouse = known.unwrap_or_else(|| Warehouse::new(name.clone()));
        let mut ids = rows.iter().filter_map(|(number, row)| Some((*number, row.event_id.as_ref()?)));
        if let Some((first, id)) = ids.next() {
            warehouse.event_id = id.clone();
            if let Some((number, other)) = ids.find(|(_, other)| *other != id) {
                self.problems.add(
                    number,
                    format!("{name} has the event id {other} here and {id} in row {first}: it takes one"),
                );
            }
        }
        let said: BTreeSet<_> = rows.iter().filter_map(|(_, row)| row.countries.as_ref()).collect();
        if said.iter().any(|countries| countries.is_empty()) {
            warehouse.countries.clear();
        } else if !said.is_empty() {
            warehouse.countries = said.into_iter().flatten().cloned().collect();
        }
        if auto {
            warehouse.mode = Mode::Auto;
        }
        self.register.put_warehouse(warehouse);
    }

    fn bins_of_one_warehouse(&mut self, rows: &[&(u64, BinRow)]) -> Result<()> {
        let mut seen = BTreeMap::new();
        let mut resequenced = Vec::new();
        let mut reclassed = 0;
        for (number, row) in rows.iter().copied() {
            if let Some(first) = seen.insert(row.code.folded(), *number) {
                self.problems
                    .add(*number, format!("the bin {} is also in row {first}", quoted(row.code.as_str())));
                continue;
            }
            let before = self.register.bins.get(&row.warehouse, &row.code).cloned();
            let after = row.applied_to(
                before.clone().unwrap_or_else(|| Bin::new(row.warehouse.clone(), row.code.clone())),
            );
            self.count(before.as_ref(), Some(&after));
            if let Some(before) = before.as_ref().filter(|before| before.occupants > 0) {
                if after.retired || after.occupants > after.max_skus {
                    let wish = if after.retired { "be retired" } else { "take fewer SKUs" };
                    let occupants = self.register.name_occupants(before)?;
                    self.problems
                        .add(*number, format!("{} can't {wish} while it has {occupants}", after.code));
                }
                reclassed += u64::from(before.class != after.class);
                resequenced.extend((before.sequence != after.sequence).then(|| after.clone()));
            }
            if before.as_ref() != Some(&after) {
                self.register.bins.put(after);
            }
        }
        let occupants = self.register.source.occupants(&resequenced)?;
        self.register.load_skus(occupants.values().flatten())?;
        for (bin, skus) in occupants {
            skus.iter()
                .for_each(|sku| self.register.mark_to_write(&self.register.assignment(&bin.warehouse, sku)));
        }
        if reclassed > 0 {
            self.report.notes.push(format!(
                "Occupied bins with a new class: {reclassed}. Their SKUs stay; `warehouses check` lists any that no longer fit."
            ));
        }
        Ok(())
    }

    fn notes_on(&self, warehouse: &Warehouse, before: Option<&Warehouse>) -> Vec<String> {
        let Warehouse { name, mode, event_id, countries, default_class, classes } = warehouse;
        let new = if before.is_none() { "new, and " } else { "" };
        let mut notes = vec![match mode {
            Mode::Auto => format!("{name} is {new}in auto mode: each wanted SKU gets a free bin at once."),
            Mode::Manual => format!(
                "{name} is {new}in manual mode, and hands out no bins. Import what is in them today, then turn it on \
                 with `trueshelf warehouses set {name} --auto`."
            ),
        }];
        let before = before.cloned().unwrap_or_else(|| Warehouse::new(name.clone()));
        if (event_id, countries) != (&before.event_id, &before.countries) {
            let countries = if countries.is_empty() { "every country".to_owned() } else { listed(countries) };
            notes.push(format!("{name} is the warehouse that events from {countries} call {event_id}."));
        }
        if default_class.is_none() && classes.iter().any(|class| *class != StorageClass::default()) {
            notes.push(format!(
                "{name} has bins of class {}, so a SKU with no class waits. Import the SKUs' classes, or name one to \
                 assume with `trueshelf warehouses set {name} --default-class CLASS`.",
                listed(classes)
            ));
        }
        let look_alikes =
            Bin::look_alikes(self.register.bins.loaded_in(name)).into_iter().take(LOOK_ALIKES_NAMED);
        notes.extend(look_alikes.map(|codes| format!("In {name}, {} are separate bins.", listed(codes))));
        notes
    }
}
