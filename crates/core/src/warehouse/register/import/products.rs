//! The catalogue as of a time: a seed or a repair that undoes no later event.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::importer::Importer;
use crate::event::MAX_CLOCK_SKEW;
use crate::event::catalog::{Event, Fate, MessageMetadata};
use crate::warehouse::error::Result;
use crate::warehouse::files::ProductRow;
use crate::warehouse::{Product, ProductKey, RuleError, Snapshot, barcode_problem};
use crate::words::listed;

impl Importer<'_, '_> {
    pub(super) fn products(
        &mut self,
        rows: &[(u64, ProductRow)],
        as_of: Timestamp,
        complete: bool,
    ) -> Result<()> {
        if as_of > self.register.now + MAX_CLOCK_SKEW {
            return Err(RuleError::Declined(format!(
                "{as_of} is in the future: every event until then would be held as older"
            )));
        }
        let as_of =
            Timestamp::from_millisecond(as_of.as_millisecond()).expect("rounding down stays in range");
        let rows = self.distinct(rows, "SKU and country", |row| &row.key);
        self.check()?;
        self.register.load_skus(rows.iter().map(|(_, row)| &row.key.sku))?;

        let mut changed = Vec::new();
        let mut odd_barcodes = Vec::new();
        for (number, row) in &rows {
            let stored = self.register.product(&row.key).cloned();
            let before = stored.as_ref().map(|stored| &stored.snapshot);
            let event = Event::changed(row.key.clone(), row.snapshot(before));
            let barcode = Some(&event.snapshot.barcode).filter(|barcode| !barcode.is_empty());
            odd_barcodes.extend(
                barcode.and_then(|barcode| barcode_problem(barcode)).map(|problem| (number, problem)),
            );

            let fate = event.fate(stored.as_ref(), as_of, None);
            if let Some((reason, problem)) = fate.objection() {
                let metadata = MessageMetadata { sent_at: Some(as_of), ..MessageMetadata::default() };
                self.held.push((event.hold(&metadata, reason, problem), metadata));
                self.report.held += 1;
                continue;
            }
            self.count(before, Some(&event.snapshot));
            if fate == Fate::Applied && self.put_snapshot(event.key, event.snapshot, as_of) {
                changed.push(row.key.sku.clone());
            }
        }
        if let Some((number, problem)) = odd_barcodes.first() {
            let count = odd_barcodes.len();
            self.report
                .notes
                .push(format!("Odd barcodes, kept as they are: {count}. In row {number}, {problem}."));
        }
        if complete {
            let absent = self.deactivate_all_but(&rows.iter().map(|(_, row)| &row.key).collect(), as_of)?;
            changed.extend(absent.into_iter().map(|key| key.sku));
        }
        // Only now, so that a SKU whose country changes never drains in between.
        changed.iter().try_for_each(|sku| self.register.settle_sku(sku))
    }

    /// Says whether the snapshot differs from the stored one.
    fn put_snapshot(&mut self, key: ProductKey, snapshot: Snapshot, as_of: Timestamp) -> bool {
        let announced = self.register.product(&key).is_some_and(|stored| stored.announced);
        self.register.put_product(Product {
            key,
            snapshot,
            as_of,
            changed_at: self.register.now,
            group: None,
            announced,
        })
    }

    /// Only in the file's own countries: an export is often of one.
    fn deactivate_all_but(
        &mut self,
        listed_keys: &BTreeSet<&ProductKey>,
        as_of: Timestamp,
    ) -> Result<Vec<ProductKey>> {
        let countries: BTreeSet<_> = listed_keys.iter().map(|key| &key.country).collect();
        if countries.is_empty() {
            return Err(RuleError::BadFile(
                "the file has no products, so it is not a complete catalogue".to_owned().into(),
            ));
        }
        let mut absent = self.register.source.products_in(&countries)?;
        absent.retain(|product| !listed_keys.contains(&product.key));
        absent.sort_by(|a, b| a.key.cmp(&b.key));
        let newer = absent.extract_if(.., |product| product.as_of > as_of).count();

        // One that is inactive already takes the file's time too, so that no older event revives it.
        self.register.load_skus(absent.iter().map(|product| &product.key.sku))?;
        absent.retain(|it| {
            self.put_snapshot(it.key.clone(), Snapshot { active: false, ..it.snapshot.clone() }, as_of)
        });
        self.report.notes.push(format!(
            "Of the products in {} that the file lacks, {} became inactive and {newer} stay as a later event left them.",
            listed(countries),
            absent.len()
        ));
        Ok(absent.into_iter().map(|product| product.key).collect())
    }
}
