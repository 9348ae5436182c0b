//! The handle on a simulated Amazon: changing its listings, and seeing the calls that it got.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::time::Instant;

use super::state::State;
use super::truth::Key;
use super::{AmazonOptions, Calls, Expected, Listing, Notification, Operation, Request, item, writes};
use crate::clock::Clock;

/// A simulated Amazon. Clones share it. Marketplaces are named by id.
#[derive(Clone)]
pub struct Amazon {
    clock: Clock,
    state: Arc<Mutex<State>>,
}

impl fmt::Debug for Amazon {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Amazon").finish_non_exhaustive()
    }
}

impl Amazon {
    /// An Amazon with no sellers.
    pub fn new(options: AmazonOptions) -> Self {
        let state = State::new(&options);
        Self { clock: state.clock, state: Arc::new(Mutex::new(state)) }
    }

    /// Locks the state, and brings it up to the present.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        writes::take_due_steps(&mut state);
        state
    }

    /// The simulator's wall-clock time.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Makes the seller's [`refresh_token`](crate::refresh_token) valid.
    pub fn add_seller(&self, seller: &str) {
        self.state().auth.add_seller(seller);
    }

    /// Creates or replaces a listing, adds its seller, and returns what Amazon would send about the change.
    /// Nothing is delivered: the caller sends the notifications or drops them.
    ///
    /// A change to the issues alone leaves `lastUpdatedDate` as it was, as users of Amazon report.
    pub fn put(&self, seller: &str, marketplace: &str, sku: &str, listing: Listing) -> Vec<Notification> {
        self.put_dated(seller, marketplace, sku, listing, self.now())
    }

    /// As [`put`](Self::put), with `date` in place of the present for `createdDate` and `lastUpdatedDate`.
    pub fn put_dated(
        &self,
        seller: &str,
        marketplace: &str,
        sku: &str,
        listing: Listing,
        date: Timestamp,
    ) -> Vec<Notification> {
        let key = Key { seller, marketplace, sku };
        let mut state = self.state();
        state.auth.add_seller(seller);
        state.replace(key, Some(listing), date, Instant::now())
    }

    /// Deletes a listing and returns the notification of it, or nothing if there was no such listing.
    pub fn delete(&self, seller: &str, marketplace: &str, sku: &str) -> Vec<Notification> {
        self.state().replace(Key { seller, marketplace, sku }, None, self.now(), Instant::now())
    }

    /// A new status notification that tells the present truth: `DELETED` if there is no such listing.
    pub fn announce(&self, seller: &str, marketplace: &str, sku: &str) -> Notification {
        let key = Key { seller, marketplace, sku };
        let state = &mut *self.state();
        match state.truth.get(key) {
            Some(record) => state.notifier.status(key, record),
            None => state.notifier.deleted(key, None),
        }
    }

    /// The listing as it truly is, whatever the lag.
    pub fn listing(&self, seller: &str, marketplace: &str, sku: &str) -> Option<Listing> {
        self.state().truth.get(Key { seller, marketplace, sku }).map(|record| record.listing.clone())
    }

    /// The truth as a get would give it with the datasets `summaries`, `attributes`, `issues`, `offers`,
    /// `fulfillmentAvailability` and `relationships`.
    pub fn item(&self, seller: &str, marketplace: &str, sku: &str) -> Option<Value> {
        let record = self.state().truth.get(Key { seller, marketplace, sku }).cloned()?;
        Some(item::render(&record, marketplace, item::MIRRORED))
    }

    /// What a correct copy says about a listing, whatever the lag and the faults. None if it doesn't exist.
    pub fn expected(&self, seller: &str, marketplace: &str, sku: &str) -> Option<Expected> {
        self.state().truth.get(Key { seller, marketplace, sku }).map(|record| Expected::of(record))
    }

    /// The seller, marketplace and SKU of every listing that exists, in order.
    pub fn keys(&self) -> Vec<(String, String, String)> {
        self.state().truth.keys()
    }

    /// How many calls have arrived.
    pub fn calls(&self) -> Calls {
        self.state().call_log.calls()
    }

    /// How many calls have arrived about one seller.
    pub fn calls_of(&self, seller: &str) -> Calls {
        self.state().call_log.calls_of(seller)
    }

    /// How many calls of one operation have arrived, whatever their answer.
    pub fn calls_to(&self, operation: Operation) -> u64 {
        self.state().call_log.by_operation().get(&operation).copied().unwrap_or_default()
    }

    /// How many calls have arrived of each operation that has had any.
    pub fn calls_by_operation(&self) -> BTreeMap<Operation, u64> {
        self.state().call_log.by_operation().clone()
    }

    /// The latest 10,000 calls, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.state().call_log.requests()
    }
}
