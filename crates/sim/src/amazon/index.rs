//! One seller's listings in one marketplace, indexed in each order that a search can ask for.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;

use super::record::Record;

pub(super) type Records<'a> = Box<dyn DoubleEndedIterator<Item = &'a Record> + 'a>;

type DateIndex = BTreeMap<(Timestamp, String), Arc<Record>>;

pub(super) struct ListingIndex {
    by_sku: BTreeMap<String, Arc<Record>>,
    by_created: DateIndex,
    by_updated: DateIndex,
}

impl ListingIndex {
    pub(super) const fn new() -> Self {
        Self { by_sku: BTreeMap::new(), by_created: BTreeMap::new(), by_updated: BTreeMap::new() }
    }

    /// These SKUs, each as the first of `indexes` to have it does.
    pub(super) fn of_skus(skus: &[String], indexes: &[&Self]) -> Self {
        let mut found = Self::new();
        for sku in skus {
            found.set(sku.clone(), indexes.iter().find_map(|index| index.by_sku.get(sku).cloned()));
        }
        found
    }

    pub(super) fn len(&self) -> usize {
        self.by_sku.len()
    }

    pub(super) fn get(&self, sku: &str) -> Option<&Record> {
        self.by_sku.get(sku).map(Arc::as_ref)
    }

    pub(super) fn set(&mut self, sku: String, record: Option<Arc<Record>>) {
        if let Some(old) = self.by_sku.remove(&sku) {
            self.by_created.remove(&(old.created, sku.clone()));
            self.by_updated.remove(&(old.updated, sku.clone()));
        }
        if let Some(record) = record {
            self.by_created.insert((record.created, sku.clone()), Arc::clone(&record));
            self.by_updated.insert((record.updated, sku.clone()), Arc::clone(&record));
            self.by_sku.insert(sku, record);
        }
    }

    /// Every listing as it is now, in SKU order.
    pub(super) fn snapshot(&self) -> Arc<[Arc<Record>]> {
        self.by_sku.values().cloned().collect()
    }

    pub(super) fn in_sku_order(&self) -> Records<'_> {
        Box::new(self.by_sku.values().map(Arc::as_ref))
    }

    pub(super) fn created_within(&self, dates: &RangeInclusive<Timestamp>) -> Records<'_> {
        within(&self.by_created, dates)
    }

    pub(super) fn updated_within(&self, dates: &RangeInclusive<Timestamp>) -> Records<'_> {
        within(&self.by_updated, dates)
    }
}

fn within<'a>(index: &'a DateIndex, dates: &RangeInclusive<Timestamp>) -> Records<'a> {
    if dates.is_empty() {
        return Box::new(std::iter::empty());
    }
    // The empty SKU sorts first, so the range ends where the next instant begins.
    let from = (*dates.start(), String::new());
    let entries = match dates.end().checked_add(std::time::Duration::from_nanos(1)) {
        Ok(next) => index.range(from..(next, String::new())),
        Err(_) => index.range(from..),
    };
    Box::new(entries.map(|(_, record)| record.as_ref()))
}
