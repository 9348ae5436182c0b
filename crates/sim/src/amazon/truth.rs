//! What is so, and what reads show of it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::Listing;
use super::shelf::Shelf;

#[derive(Debug, Clone, Copy)]
pub(super) struct Key<'a> {
    pub(super) seller: &'a str,
    pub(super) marketplace: &'a str,
    pub(super) sku: &'a str,
}

impl Key<'_> {
    fn to_tuple(self) -> (String, String, String) {
        (self.seller.to_owned(), self.marketplace.to_owned(), self.sku.to_owned())
    }
}

/// One version of a listing.
#[derive(Debug)]
pub(super) struct Record {
    pub(super) sku: String,
    pub(super) listing: Listing,
    pub(super) created: Timestamp,
    pub(super) updated: Timestamp,
    pub(super) fba_stock_updated: Timestamp,
    /// The time by which the dates of its offer and its sale are judged.
    pub(super) put_at: Timestamp,
}

impl Record {
    pub(super) fn after(
        before: Option<&Self>,
        sku: &str,
        listing: Listing,
        date: Timestamp,
        now: Timestamp,
    ) -> Self {
        let date = Timestamp::from_millisecond(date.as_millisecond()).unwrap_or(date);
        let unedited = before.filter(|before| !is_edit(&before.listing, &listing));
        let same_stock = before.filter(|before| before.listing.fba_stock == listing.fba_stock);
        Self {
            sku: sku.to_owned(),
            created: before.map_or(date, |before| before.created),
            updated: unedited.map_or(date, |before| before.updated),
            fba_stock_updated: same_stock.map_or(date, |before| before.fba_stock_updated),
            put_at: now,
            listing,
        }
    }
}

/// Whether the change moves `lastUpdatedDate`.
fn is_edit(old: &Listing, new: &Listing) -> bool {
    let compared = Listing {
        issues: old.issues.clone(),
        cause: old.cause,
        fba_stock: old.fba_stock,
        respelled: old.respelled,
        ..new.clone()
    };
    *old != compared
}

struct Change {
    at: Instant,
    key: (String, String, String),
    record: Option<Arc<Record>>,
}

pub(super) struct Truth {
    records: BTreeMap<(String, String, String), Arc<Record>>,
    /// Changes that have not reached the shelves, oldest first.
    lagging: VecDeque<Change>,
    /// What reads show, by seller and marketplace.
    shelves: BTreeMap<(String, String), Shelf>,
    lag: Duration,
}

impl Truth {
    pub(super) fn new(lag: Duration) -> Self {
        Self { records: BTreeMap::new(), lagging: VecDeque::new(), shelves: BTreeMap::new(), lag }
    }

    pub(super) fn get(&self, key: Key<'_>) -> Option<&Arc<Record>> {
        self.records.get(&key.to_tuple())
    }

    pub(super) fn keys(&self) -> Vec<(String, String, String)> {
        self.records.keys().cloned().collect()
    }

    pub(super) fn set(&mut self, key: Key<'_>, record: Option<Arc<Record>>) {
        let key = key.to_tuple();
        match &record {
            Some(record) => self.records.insert(key.clone(), Arc::clone(record)),
            None => self.records.remove(&key),
        };
        self.lagging.push_back(Change { at: Instant::now(), key, record });
        self.catch_up();
    }

    pub(super) fn set_lag(&mut self, lag: Duration) {
        // A longer lag must not hide what a read could already have seen.
        self.catch_up();
        self.lag = lag;
    }

    /// What a read sees now.
    pub(super) fn shelf(&mut self, seller: &str, marketplace: &str) -> &Shelf {
        static EMPTY: Shelf = Shelf::new();
        self.catch_up();
        self.shelves.get(&(seller.to_owned(), marketplace.to_owned())).unwrap_or(&EMPTY)
    }

    fn catch_up(&mut self) {
        while let Some(change) = self.lagging.pop_front_if(|change| change.at.elapsed() >= self.lag) {
            let (seller, marketplace, sku) = change.key;
            self.shelves.entry((seller, marketplace)).or_insert_with(Shelf::new).set(sku, change.record);
        }
    }
}
