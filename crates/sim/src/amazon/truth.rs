//! Every listing as it truly is, and as reads show it while they lag.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::ShopperView;
use super::index::ListingIndex;
use super::record::Record;
use crate::clock::Clock;

const VIEWS_KEPT: usize = 1000;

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

struct Change {
    at: Instant,
    key: (String, String, String),
    record: Option<Arc<Record>>,
}

pub(super) struct Truth {
    records: BTreeMap<(String, String, String), Arc<Record>>,
    /// Changes that have not reached the indexes, oldest first.
    lagging: VecDeque<Change>,
    /// What reads show, by seller and marketplace.
    indexes: BTreeMap<(String, String), ListingIndex>,
    lag: Duration,
    /// Oldest first.
    views: BTreeMap<(String, String, String), VecDeque<ShopperView>>,
    clock: Clock,
}

impl Truth {
    pub(super) fn new(clock: Clock, lag: Duration) -> Self {
        Self {
            records: BTreeMap::new(),
            lagging: VecDeque::new(),
            indexes: BTreeMap::new(),
            lag,
            views: BTreeMap::new(),
            clock,
        }
    }

    pub(super) fn get(&self, key: Key<'_>) -> Option<&Arc<Record>> {
        self.records.get(&key.to_tuple())
    }

    pub(super) fn keys(&self) -> Vec<(String, String, String)> {
        self.records.keys().cloned().collect()
    }

    pub(super) fn shopper_saw(&self, key: Key<'_>) -> Vec<ShopperView> {
        self.views.get(&key.to_tuple()).into_iter().flatten().cloned().collect()
    }

    /// `at` is never before that of an earlier change.
    pub(super) fn set(&mut self, key: Key<'_>, record: Option<Arc<Record>>, at: Instant) {
        let key = key.to_tuple();
        let view = ShopperView::of(record.as_deref(), self.clock.at(at));
        let views = self.views.entry(key.clone()).or_insert_with(|| VecDeque::with_capacity(1));
        if views.back().is_none_or(|last| !last.looks_like(&view)) {
            if views.len() == VIEWS_KEPT {
                views.pop_front();
            }
            views.push_back(view);
        }
        match &record {
            Some(record) => self.records.insert(key.clone(), Arc::clone(record)),
            None => self.records.remove(&key),
        };
        self.lagging.push_back(Change { at, key, record });
        self.catch_up();
    }

    pub(super) fn set_lag(&mut self, lag: Duration) {
        // A longer lag must not hide what a read could already have seen.
        self.catch_up();
        self.lag = lag;
    }

    /// What a read sees now.
    pub(super) fn visible(&mut self, seller: &str, marketplace: &str) -> &ListingIndex {
        self.visible_in(seller, &[marketplace])[0]
    }

    /// The same, in each of several marketplaces.
    pub(super) fn visible_in(&mut self, seller: &str, marketplaces: &[&str]) -> Vec<&ListingIndex> {
        static EMPTY: ListingIndex = ListingIndex::new();
        self.catch_up();
        let index = |id: &&str| self.indexes.get(&(seller.to_owned(), (*id).to_owned())).unwrap_or(&EMPTY);
        marketplaces.iter().map(index).collect()
    }

    fn catch_up(&mut self) {
        while let Some(change) = self.lagging.pop_front_if(|change| change.at.elapsed() >= self.lag) {
            let (seller, marketplace, sku) = change.key;
            self.indexes
                .entry((seller, marketplace))
                .or_insert_with(ListingIndex::new)
                .set(sku, change.record);
        }
    }
}
