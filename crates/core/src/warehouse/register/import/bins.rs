//! Bins, and the warehouses that they are in.

use std::collections::{BTreeMap, BTreeSet};

use super::Edit;
use super::check::Check;
use super::file::NumberedRow;
use crate::warehouse::error::Result;
use crate::warehouse::files::BinRow;
use crate::warehouse::register::packed::unpack;
use crate::warehouse::register::steps::Work;
use crate::warehouse::{
    Bin, BinCode, Country, HistoryOf, Mode, Register, RuleError, StorageClass, Warehouse, WarehouseId,
};
use crate::words::listed;

const LOOK_ALIKES_NAMED: usize = 3;

/// What a file's rows say of one warehouse.
#[derive(Default)]
struct Said {
    /// With the first row that gives it.
    event_id: Option<(u64, WarehouseId)>,
    countries: BTreeSet<BTreeSet<Country>>,
    /// How many more bins of each class are in use.
    more_in_use: BTreeMap<StorageClass, i64>,
    new_labels: Vec<BinCode>,
    /// Occupied bins that get another class.
    reclassed: u64,
}

impl Check<'_> {
    pub(super) fn bins(&mut self, parts: &[Vec<u8>], auto: bool) -> Result<()> {
        let mut said = BTreeMap::new();
        for part in parts {
            let bins = self.bin_rows(unpack(part)?, &mut said)?;
            self.add_step(&Work::PutBins(bins));
        }
        if let reclassed @ 1.. = said.values().map(|it: &Said| it.reclassed).sum::<u64>() {
            self.review.report.notes.push(format!(
                "Occupied bins with a new class: {reclassed}. Their SKUs stay, and the warehouse's check lists any that \
                 no longer fit."
            ));
        }
        let mut directory = self.source.directory()?;
        let mut warehouses = Vec::new();
        for (name, first_row) in std::mem::take(&mut self.file.warehouses) {
            let before = directory.0.get(&name).cloned();
            if let Some(other) = directory.alike(&name).filter(|_| before.is_none()) {
                let problem =
                    format!("the warehouses {name} and {other} differ only in case: use one spelling");
                self.review.problems.add(first_row, problem);
            }
            let said = said.remove(&name).unwrap_or_default();
            // The rows of a warehouse that was removed since its export don't bring it back.
            if before.is_some() || !said.new_labels.is_empty() {
                let events_of = |it: &Warehouse| (it.event_id.clone(), it.countries.clone());
                let events = before.as_ref().map(events_of);
                let after = self.warehouse(name, before, said, auto)?;
                if !self.source.scope().is_everything() && events != Some(events_of(&after)) {
                    let name = &after.name;
                    let problem = format!(
                        "the event id and countries of {name} concern the whole installation: leave them as they are"
                    );
                    self.review.problems.add(first_row, problem);
                }
                directory.0.insert(after.name.clone(), after.clone());
                warehouses.push(after);
            }
        }
        if self.review.problems.error_count == 0 {
            directory.check().map_err(|problem| RuleError::BadFile(problem.into()))?;
        }
        self.add_step(&Work::PutWarehouses(warehouses));
        self.add_step(&Work::ServeAll);
        Ok(())
    }

    /// Gives the bins that the rows add or change.
    fn bin_rows(
        &mut self,
        rows: Vec<NumberedRow<BinRow>>,
        said: &mut BTreeMap<WarehouseId, Said>,
    ) -> Result<Vec<Bin>> {
        let mut register = self.working_copy()?;
        register.bins.load(rows.iter().map(|(_, row, _)| (&row.warehouse, &row.code)))?;
        let mut changed = Vec::new();
        for (number, row, stamp) in rows {
            let before = register.bins.get(&row.warehouse, &row.code);
            let blank = Bin::new(row.warehouse.clone(), row.code.clone());
            let start = before.unwrap_or(&blank);
            let what = format!("{} in {}", start.code, row.warehouse);
            let cells = || {
                let known = register.directory.0.get(&row.warehouse).cloned();
                let warehouse = known.unwrap_or_else(|| Warehouse::new(row.warehouse.clone()));
                (
                    before.map(|bin| BinRow::stamped(bin, &warehouse)),
                    row.stamped_after(start.clone(), warehouse),
                )
            };
            let history = || HistoryOf::BinSettings(row.warehouse.clone(), start.code.clone());
            if !self.applies((number, stamp), cells, || (format!("the bin {what}"), Some(history())))? {
                continue;
            }
            let said = said.entry(row.warehouse.clone()).or_default();
            self.note_settings(number, &row, said);

            let after = row.applied_to(start.clone());
            if after.occupants > 0 && (after.retired || after.occupants > after.max_skus) {
                let wish = if after.retired { "be retired" } else { "take fewer SKUs" };
                let occupants = register.name_occupants(start)?;
                self.review
                    .problems
                    .add(number, format!("{} can't {wish} while it has {occupants}", after.code));
            }
            let [from, to] = start.differences(&after);
            match before {
                Some(before) if *before == after => {
                    self.review.report.unchanged += 1;
                    continue;
                }
                Some(_) => self.review.count_change(number, what, Some(from), Some(to)),
                None => {
                    let to = ["a bin", &to].join(if to.is_empty() { "" } else { ": " });
                    self.review.count_change(number, what, None, Some(to));
                    said.new_labels.push(after.code.clone());
                }
            }
            said.reclassed += u64::from(after.occupants > 0 && start.class != after.class);
            for (bin, more) in before.map(|it| (it, -1)).into_iter().chain([(&after, 1)]) {
                *said.more_in_use.entry(bin.class.clone()).or_default() += if bin.retired { 0 } else { more };
            }
            changed.push(after);
        }
        Ok(changed)
    }

    fn note_settings(&mut self, number: u64, row: &BinRow, said: &mut Said) {
        said.countries.extend(row.countries.clone());
        let Some(id) = &row.event_id else { return };
        let (first, first_id) = said.event_id.get_or_insert((number, id.clone()));
        if first_id != id {
            let name = &row.warehouse;
            let problem =
                format!("{name} has the event id {id} here and {first_id} in row {first}: it takes one");
            self.review.problems.add(number, problem);
        }
    }

    /// The warehouse as the file leaves it, which is also told in the report.
    fn warehouse(
        &mut self,
        name: WarehouseId,
        before: Option<Warehouse>,
        said: Said,
        auto: bool,
    ) -> Result<Warehouse> {
        let mut after = before.clone().unwrap_or_else(|| Warehouse::new(name.clone()));
        after.event_id = said.event_id.map_or(after.event_id, |(_, id)| id);
        if said.countries.iter().any(BTreeSet::is_empty) {
            after.countries.clear();
        } else if !said.countries.is_empty() {
            after.countries = said.countries.into_iter().flatten().collect();
        }
        if auto {
            after.mode = Mode::Auto;
        }
        let mut in_use = self.source.bin_classes(&name)?;
        said.more_in_use.into_iter().for_each(|(class, more)| *in_use.entry(class).or_default() += more);
        after.classes = in_use.into_iter().filter(|(_, count)| *count > 0).map(|(class, _)| class).collect();

        let settings =
            |it: &Warehouse| format!("{} mode, event id {} in {}", it.mode, it.event_id, countries(it));
        let [from, to] = [before.as_ref(), Some(&after)].map(|it| it.map(settings));
        if from != to {
            self.review.add(Edit { row: None, what: format!("the warehouse {name}"), from, to });
        }
        let report = &mut self.review.report;
        report.new_warehouses.extend(before.is_none().then(|| name.clone()));
        report.notes.extend(notes_on(&after, before));

        let mut labels = said.new_labels;
        labels.extend(self.source.bin_labels(&name)?);
        let look_alikes = BinCode::look_alikes(&labels).into_iter().take(LOOK_ALIKES_NAMED);
        report
            .notes
            .extend(look_alikes.map(|codes| format!("In {name}, {} are separate bins.", listed(codes))));
        Ok(after)
    }
}

fn countries(warehouse: &Warehouse) -> String {
    if warehouse.countries.is_empty() { "every country".to_owned() } else { listed(&warehouse.countries) }
}

fn notes_on(warehouse: &Warehouse, before: Option<Warehouse>) -> Vec<String> {
    let Warehouse { name, mode, event_id, default_class, classes, .. } = warehouse;
    let new = if before.is_none() { "new, and " } else { "" };
    let mut notes = vec![match mode {
        Mode::Auto => format!("{name} is {new}in auto mode: each wanted SKU gets a free bin at once."),
        Mode::Manual => format!(
            "{name} is {new}in manual mode, and hands out no bins. Import what is in them today, then switch it to auto."
        ),
    }];
    let before = before.unwrap_or_else(|| Warehouse::new(name.clone()));
    if (event_id, &warehouse.countries) != (&before.event_id, &before.countries) {
        notes.push(format!(
            "{name} is the warehouse that events from {} call {event_id}.",
            countries(warehouse)
        ));
    }
    if default_class.is_none() && classes.iter().any(|class| *class != StorageClass::default()) {
        notes.push(format!(
            "{name} has bins of class {}, so a SKU with no class waits. Import the SKUs' classes, or give {name} a \
             default class.",
            listed(classes)
        ));
    }
    notes
}

impl Register<'_> {
    pub(in crate::warehouse::register) fn put_bins(&mut self, bins: Vec<Bin>) -> Result<()> {
        self.bins.load(bins.iter().map(|bin| (&bin.warehouse, &bin.code)))?;
        let mut resequenced = Vec::new();
        for bin in bins {
            let before = self.bins.get(&bin.warehouse, &bin.code);
            resequenced.extend(before.filter(|before| before.sequence != bin.sequence).cloned());
            self.put_bin(bin);
        }
        let occupants = self.source.occupants(&resequenced)?;
        self.load_skus(occupants.values().flatten())?;
        for (bin, skus) in occupants {
            skus.iter().for_each(|sku| self.mark_to_write(&self.assignment(&bin.warehouse, sku)));
        }
        Ok(())
    }

    pub(in crate::warehouse::register) fn put_warehouses(
        &mut self,
        warehouses: Vec<Warehouse>,
    ) -> Result<()> {
        let before = self.directory.clone();
        warehouses.into_iter().for_each(|warehouse| self.put_warehouse(warehouse));
        self.settle_warehouses(&before)
    }
}
