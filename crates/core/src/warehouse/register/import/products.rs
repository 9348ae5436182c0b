//! The catalogue as of a time: a seed or a repair that undoes no later event.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::Edit;
use super::check::Check;
use super::file::{NumberedRow, product_key};
use crate::event::MAX_CLOCK_SKEW;
use crate::event::catalog::{Event, Fate, MessageMetadata};
use crate::warehouse::error::Result;
use crate::warehouse::files::ProductRow;
use crate::warehouse::register::packed::unpack;
use crate::warehouse::register::steps::Work;
use crate::warehouse::{
    HistoryOf, JobStep, Product, ProductKey, Register, RuleError, Snapshot, WaitReason, barcode_problem,
};
use crate::words::listed;

const UNKNOWN_NAMED: usize = 10;

impl Check<'_> {
    pub(super) fn products(&mut self, parts: &[Vec<u8>], as_of: Timestamp) -> Result<()> {
        if as_of > self.now + MAX_CLOCK_SKEW {
            return Err(RuleError::Declined(format!(
                "{as_of} is in the future: every event until then would be held as older"
            )));
        }
        let as_of =
            Timestamp::from_millisecond(as_of.as_millisecond()).expect("rounding down stays in range");
        let directory = self.source.directory()?;
        let mut settling = Vec::new();
        let mut odd_barcodes = (0, None);
        let mut unknown = BTreeSet::new();
        for part in parts {
            let rows = self.product_rows(unpack(part)?, as_of)?;
            for (number, row) in &rows {
                let barcode = row.snapshot(None).barcode;
                if let Some(problem) = barcode_problem(&barcode).filter(|_| !barcode.is_empty()) {
                    odd_barcodes = (odd_barcodes.0 + 1, odd_barcodes.1.or(Some((*number, problem))));
                }
                let is_unknown =
                    |id: &&_| directory.resolve(&row.key.country, id) == Err(WaitReason::UnknownWarehouse);
                let room = UNKNOWN_NAMED.saturating_sub(unknown.len());
                unknown.extend(row.warehouses.iter().filter(is_unknown).take(room).cloned());
            }
            settling
                .push(Work::Settle(None, rows.iter().map(|(_, row)| row.key.sku.clone()).collect()).packed());
            self.add_step(&Work::PutProducts { as_of, rows: rows.into_iter().map(|(_, row)| row).collect() });
        }
        let notes = &mut self.review.report.notes;
        if let (count, Some((number, problem))) = odd_barcodes {
            notes.push(format!("Odd barcodes, kept as they are: {count}. In row {number}, {problem}."));
        }
        if !unknown.is_empty() {
            notes.push(format!(
                "No warehouse has these ids, so active products wait under them: {}.",
                listed(unknown)
            ));
        }
        if self.file.is_complete() {
            settling.extend(self.deactivate_the_rest(as_of)?);
        }
        // Only now, so that a SKU whose country changes never drains in between.
        self.steps.extend(settling);
        Ok(())
    }

    /// Counts the rows, and gives those that are to be applied or held.
    fn product_rows(
        &mut self,
        rows: Vec<NumberedRow<ProductRow>>,
        as_of: Timestamp,
    ) -> Result<Vec<(u64, ProductRow)>> {
        let records = self.source.skus(rows.iter().map(|(_, row, _)| &row.key.sku).collect())?;
        let mut taken = Vec::new();
        for (number, row, stamp) in rows {
            let key = &row.key;
            let stored = records[&key.sku].products.iter().find(|product| product.key == *key);
            let before = stored.map(|stored| &stored.snapshot);
            let after = row.snapshot(before);
            let cells = || (before.map(|it| ProductRow::stamped(key, it)), ProductRow::stamped(key, &after));
            let record = || (key.to_string(), Some(HistoryOf::Subject(key.sku.clone(), "product")));
            if !self.applies((number, stamp), cells, record)? {
                continue;
            }
            if before == Some(&after) {
                self.review.report.unchanged += 1;
            } else if stored.is_some_and(|stored| stored.as_of > as_of) {
                self.review.report.held += 1;
            } else {
                // The words leave out the end of a long list or barcode.
                let cells =
                    before.into_iter().chain([&after]).flat_map(|it| ProductRow::stamped(key, it).cells);
                self.review.add_to_digest(Vec::from_iter(cells).iter().map(String::as_str));
                let what = format!("{} in {}", key.sku, key.country);
                self.review.count_change(
                    number,
                    what,
                    before.map(Snapshot::to_string),
                    Some(after.to_string()),
                );
            }
            taken.push((number, row));
        }
        Ok(taken)
    }

    /// Only in the file's own countries: an export is often of one. Gives the steps that settle those SKUs.
    fn deactivate_the_rest(&mut self, as_of: Timestamp) -> Result<Vec<JobStep>> {
        if self.file.countries.is_empty() {
            let problem = "the file has no products, so it is not a complete catalogue".to_owned();
            return Err(RuleError::BadFile(problem.into()));
        }
        let mut absent = Vec::new();
        let mut settling = Vec::new();
        let mut add_steps = |check: &mut Self, products: Vec<ProductKey>| {
            settling.push(Work::Settle(None, products.iter().map(|key| key.sku.clone()).collect()).packed());
            check.add_step(&Work::Deactivate { as_of, products });
        };
        let mut deactivated = 0;
        let mut newer = 0;
        self.source.each_product(&mut |Product { key, snapshot, as_of: stored_as_of, .. }| {
            let file = &self.file;
            let is_exported = || file.exported.contains(&ProductRow::stamped(&key, &snapshot).key());
            if !file.countries.contains(&key.country)
                || file.records.contains_key(&product_key(&key))
                || is_exported()
            {
                return;
            } else if stored_as_of > as_of {
                return newer += 1;
            }
            // One that is inactive already takes the file's time too, so that no older event revives it.
            if snapshot.active {
                deactivated += 1;
                let what = format!("{} in {}", key.sku, key.country);
                self.review.add(Edit {
                    row: None,
                    what,
                    from: Some("active".into()),
                    to: Some("inactive".into()),
                });
            }
            absent.push(key);
            if absent.len() == self.file.step_size {
                add_steps(self, std::mem::take(&mut absent));
            }
        })?;
        add_steps(self, absent);
        self.review.report.notes.push(format!(
            "Of the products in {} that the file lacks, {deactivated} became inactive and {newer} stay as a later event \
             left them.",
            listed(&self.file.countries),
        ));
        Ok(settling)
    }
}

/// Events can come between the check and these steps, so each product's time is compared again.
impl Register<'_> {
    pub(in crate::warehouse::register) fn put_products(
        &mut self,
        rows: Vec<ProductRow>,
        as_of: Timestamp,
    ) -> Result<()> {
        self.load_skus(rows.iter().map(|row| &row.key.sku))?;
        for row in rows {
            let stored = self.product(&row.key);
            let snapshot = row.snapshot(stored.map(|stored| &stored.snapshot));
            match stored.filter(|stored| stored.as_of > as_of) {
                None => self.put_snapshot(row.key, snapshot, as_of),
                Some(newer) if newer.snapshot == snapshot => {}
                Some(_) => {
                    let (reason, problem) = Fate::Stale.objection().expect("a stale snapshot is held");
                    let metadata = MessageMetadata { sent_at: Some(as_of), ..MessageMetadata::default() };
                    let held = Event::changed(row.key, snapshot).hold(&metadata, reason, problem);
                    self.writes.held.push((held, metadata));
                }
            }
        }
        Ok(())
    }

    pub(in crate::warehouse::register) fn deactivate(
        &mut self,
        keys: Vec<ProductKey>,
        as_of: Timestamp,
    ) -> Result<()> {
        self.load_skus(keys.iter().map(|key| &key.sku))?;
        for key in keys {
            if let Some(stored) = self.product(&key).filter(|stored| stored.as_of <= as_of) {
                self.put_snapshot(key, Snapshot { active: false, ..stored.snapshot.clone() }, as_of);
            }
        }
        Ok(())
    }

    fn put_snapshot(&mut self, key: ProductKey, snapshot: Snapshot, as_of: Timestamp) {
        let announced = self.product(&key).is_some_and(|stored| stored.announced);
        self.put_product(Product { key, snapshot, as_of, changed_at: self.now, group: None, announced });
    }
}
