//! The catalogue as of a time: a seed or a repair that undoes no later event.

use std::collections::BTreeSet;

use jiff::Timestamp;
use trueshelf_core::event::MAX_CLOCK_SKEW;
use trueshelf_core::event::catalog::{Event, Fate, MessageMetadata};
use trueshelf_core::warehouse::files::ProductRow;
use trueshelf_core::warehouse::{Product, ProductKey, Snapshot, barcode_problem};
use trueshelf_core::words::listed;

use super::Importer;
use crate::ops::register::rows::{self, PRODUCT};
use crate::sql::params;
use crate::{Error, Result};

impl Importer<'_> {
    pub(super) fn products(
        &mut self,
        rows: &[(u64, ProductRow)],
        as_of: Timestamp,
        complete: bool,
    ) -> Result<()> {
        if as_of > self.draft.now + MAX_CLOCK_SKEW {
            return Err(Error::Declined(format!(
                "{as_of} is in the future: every event until then would be held as older"
            )));
        }
        let as_of =
            Timestamp::from_millisecond(as_of.as_millisecond()).expect("rounding down stays in range");
        let rows = self.distinct(rows, "SKU and country", |row| &row.key);
        self.check()?;
        self.draft.load_skus(rows.iter().map(|(_, row)| &row.key.sku))?;

        let (mut changed, mut odd_barcodes) = (Vec::new(), Vec::new());
        for (number, row) in &rows {
            let stored = self.draft.product(&row.key).cloned();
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
            if fate == Fate::Applied && self.put(event.key, event.snapshot, as_of) {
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
        changed.iter().try_for_each(|sku| self.draft.settle_sku(sku))
    }

    fn put(&mut self, key: ProductKey, snapshot: Snapshot, as_of: Timestamp) -> bool {
        let announced = self.draft.product(&key).is_some_and(|stored| stored.announced);
        self.draft.put_product(Product {
            key,
            snapshot,
            as_of,
            changed_at: self.draft.now,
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
            return Err(Error::BadFile(
                "the file has no products, so it is not a complete catalogue".to_owned().into(),
            ));
        }
        let sql = format!("SELECT {PRODUCT} FROM products AS p WHERE country IN ({{rows}})");
        let stored = self.draft.tx.batch(&sql, countries.iter().map(|country| params![*country]))?;
        let mut absent: Vec<_> = stored.into_iter().map(rows::product).collect::<Result<_>>()?;
        absent.retain(|product| !listed_keys.contains(&product.key));
        absent.sort_by(|a, b| a.key.cmp(&b.key));
        let newer = absent.extract_if(.., |product| product.as_of > as_of).count();

        // One that is inactive already takes the file's time too, so that no older event revives it.
        self.draft.load_skus(absent.iter().map(|product| &product.key.sku))?;
        absent
            .retain(|it| self.put(it.key.clone(), Snapshot { active: false, ..it.snapshot.clone() }, as_of));
        self.report.notes.push(format!(
            "Of the products in {} that the file lacks, {} became inactive and {newer} stay as a later event left them.",
            listed(countries),
            absent.len()
        ));
        Ok(absent.into_iter().map(|product| product.key).collect())
    }
}
