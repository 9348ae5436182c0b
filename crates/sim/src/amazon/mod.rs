//! The simulated Selling Partner API: the truth about listings, and the ways in which reads of it go wrong.
//!
//! A call is settled in one step when it arrives: authorised, charged, answered and recorded. Only the
//! sending of the answer waits, so a change made during a slow read gives a stale answer, as it can at Amazon.

mod auth;
mod call;
mod destinations;
mod expected;
mod faults;
mod hold;
mod inventory;
mod item;
mod journal;
mod listing;
mod notification;
mod operation;
mod query;
mod quota;
mod reads;
mod reply;
mod reports;
mod routes;
mod search;
mod sellers;
mod shelf;
mod subscriptions;
mod truth;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;

pub use self::destinations::{Destination, DestinationResource};
pub use self::expected::{Cause, Expected};
pub use self::faults::{Effect, Fault};
pub use self::hold::Hold;
pub use self::journal::{Calls, Request};
pub use self::listing::{FbaStock, Issue, Listing, Location, Sale, Variation};
pub use self::notification::Notification;
pub use self::operation::Operation;
pub use self::reports::{ByteOrderMark, Charset, ReportLayout, ReportOutcome, ReportPlan};
pub use self::sellers::Role;
pub use self::subscriptions::Subscription;
use self::truth::{Key, Record};
use crate::clock::Clock;
use crate::ids::Ids;

/// How a simulated Amazon starts out.
#[derive(Debug, Clone)]
pub struct AmazonOptions {
    /// With `start`, decides every identifier and every throw of the dice.
    pub seed: u64,
    /// The wall-clock time at which the simulator is made. Default: now.
    pub start: Timestamp,
    /// How long every answer takes. Default: no time.
    pub latency: Duration,
    /// How long reads keep showing the old listing after a change. Default: no time.
    pub lag: Duration,
    /// Gets, and searches, a second for each seller. Default: 5. Infinity lifts the limit, and with it the
    /// published limits of the other operations.
    pub rate: f64,
    /// How many gets, and how many searches, a seller can save up. Default: 5.
    pub burst: u32,
    /// Gets, and searches, a second over all sellers, with a second's worth as burst. Default: 100.
    /// Infinity lifts the limit.
    pub application_rate: f64,
    /// How long an access token lasts. Default: an hour.
    pub token_lifetime: Duration,
}

impl Default for AmazonOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            start: Timestamp::now(),
            latency: Duration::ZERO,
            lag: Duration::ZERO,
            rate: 5.0,
            burst: 5,
            application_rate: 100.0,
            token_lifetime: Duration::from_secs(3600),
        }
    }
}

/// A simulated Amazon. Clones share it. Marketplaces are named by id.
#[derive(Clone)]
pub struct Amazon {
    clock: Clock,
    state: Arc<Mutex<State>>,
}

struct State {
    clock: Clock,
    truth: truth::Truth,
    notifier: notification::Notifier,
    auth: auth::Auth,
    quota: quota::Quota,
    sellers: sellers::Sellers,
    reports: reports::Reports,
    destinations: destinations::Destinations,
    subscriptions: subscriptions::Subscriptions,
    page_clock: search::PageClock,
    faults: faults::Faults,
    holds: hold::Holds,
    journal: journal::Journal,
    request_ids: Ids,
    latency: Duration,
}

impl fmt::Debug for Amazon {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Amazon").finish_non_exhaustive()
    }
}

impl Amazon {
    /// An Amazon with no sellers.
    pub fn new(options: AmazonOptions) -> Self {
        // A stream for each purpose, so that one more read doesn't change the next notification's id.
        let ids = |purpose| Ids::new(purpose, options.seed, options.start);
        let clock = Clock::starting_at(options.start);
        let state = State {
            clock,
            truth: truth::Truth::new(options.lag),
            notifier: notification::Notifier::new(clock, ids("notifications")),
            auth: auth::Auth::new(options.token_lifetime, ids("tokens")),
            quota: quota::Quota::new(options.rate, options.burst, options.application_rate),
            sellers: sellers::Sellers::default(),
            reports: reports::Reports::new(clock, ids("reports")),
            destinations: destinations::Destinations::new(ids("destinations")),
            subscriptions: subscriptions::Subscriptions::default(),
            page_clock: search::PageClock::new(),
            faults: faults::Faults::new(options.seed),
            holds: hold::Holds::default(),
            journal: journal::Journal::default(),
            request_ids: ids("requests"),
            latency: options.latency,
        };
        Self { clock, state: Arc::new(Mutex::new(state)) }
    }

    /// Serves each [`Operation`]. Any other call gets 501.
    pub fn router(&self) -> axum::Router {
        routes::router(self.clone())
    }

    /// The simulator's wall-clock time.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Makes the seller's [`refresh_token`](crate::refresh_token) valid.
    pub fn add_seller(&self, seller: &str) {
        self.state.lock().auth.add_seller(seller);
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
        let mut state = self.state.lock();
        state.auth.add_seller(seller);
        let before = state.truth.get(key).cloned();
        let after = Arc::new(Record::after(before.as_deref(), sku, listing, date, self.now()));
        let notifications = state.notifier.changed(key, before.as_deref(), &after);
        state.truth.set(key, Some(after));
        notifications
    }

    /// Deletes a listing and returns the notification of it, or nothing if there was no such listing.
    pub fn delete(&self, seller: &str, marketplace: &str, sku: &str) -> Vec<Notification> {
        let key = Key { seller, marketplace, sku };
        let mut state = self.state.lock();
        let Some(before) = state.truth.get(key).cloned() else { return Vec::new() };
        state.truth.set(key, None);
        vec![state.notifier.deleted(key, Some(&before))]
    }

    /// A new status notification that tells the present truth: `DELETED` if there is no such listing.
    pub fn announce(&self, seller: &str, marketplace: &str, sku: &str) -> Notification {
        let key = Key { seller, marketplace, sku };
        let state = &mut *self.state.lock();
        match state.truth.get(key) {
            Some(record) => state.notifier.status(key, record),
            None => state.notifier.deleted(key, None),
        }
    }

    /// The listing as it truly is, whatever the lag.
    pub fn listing(&self, seller: &str, marketplace: &str, sku: &str) -> Option<Listing> {
        self.state.lock().truth.get(Key { seller, marketplace, sku }).map(|record| record.listing.clone())
    }

    /// The truth as a get would give it with the datasets `summaries`, `attributes`, `issues`, `offers`,
    /// `fulfillmentAvailability` and `relationships`.
    pub fn item(&self, seller: &str, marketplace: &str, sku: &str) -> Option<Value> {
        let record = self.state.lock().truth.get(Key { seller, marketplace, sku }).cloned()?;
        Some(item::render(&record, marketplace, item::MIRRORED))
    }

    /// The seller, marketplace and SKU of every listing that exists, in order.
    pub fn keys(&self) -> Vec<(String, String, String)> {
        self.state.lock().truth.keys()
    }

    /// How many calls have arrived.
    pub fn calls(&self) -> Calls {
        self.state.lock().journal.calls()
    }

    /// How many calls have arrived about one seller.
    pub fn calls_of(&self, seller: &str) -> Calls {
        self.state.lock().journal.calls_of(seller)
    }

    /// How many calls of one operation have arrived, whatever their answer.
    pub fn calls_to(&self, operation: Operation) -> u64 {
        self.state.lock().journal.by_operation().get(&operation).copied().unwrap_or_default()
    }

    /// How many calls have arrived of each operation that has had any.
    pub fn calls_by_operation(&self) -> BTreeMap<Operation, u64> {
        self.state.lock().journal.by_operation().clone()
    }

    /// The latest 10,000 calls, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().journal.requests()
    }

    /// Changes [`AmazonOptions::rate`].
    pub fn set_rate(&self, rate: f64) {
        self.state.lock().quota.set_rate(rate);
    }

    /// Gives one operation another limit for each seller, with full buckets. Token requests and downloads have
    /// no limit to replace.
    pub fn set_quota(&self, operation: Operation, rate: f64, burst: u32) {
        self.state.lock().quota.set_limit(operation, rate, burst);
    }

    /// Changes [`AmazonOptions::latency`] for calls yet to arrive.
    pub fn set_latency(&self, latency: Duration) {
        self.state.lock().latency = latency;
    }

    /// Changes [`AmazonOptions::lag`], also for changes that reads don't show yet.
    pub fn set_lag(&self, lag: Duration) {
        self.state.lock().truth.set_lag(lag);
    }

    /// Ends the life of every access token issued so far.
    pub fn expire_tokens(&self) {
        self.state.lock().auth.expire_tokens();
    }

    /// Ends the life of every page token issued so far. Otherwise a search's lasts 24 hours.
    pub fn expire_page_tokens(&self) {
        self.state.lock().page_clock.expire_tokens();
    }

    /// Withdraws a seller's consent: its refresh token gets `invalid_grant` and its access tokens get 403.
    pub fn revoke(&self, seller: &str) {
        self.state.lock().auth.revoke(seller);
    }

    /// Undoes [`revoke`](Self::revoke).
    pub fn restore(&self, seller: &str) {
        self.state.lock().auth.restore(seller);
    }

    /// Replaces the client secret. An old one still buys tokens, but every call with them gets 403.
    pub fn rotate_secret(&self, new: &str) {
        self.state.lock().auth.rotate_secret(new);
    }

    /// Adds a fault. Calls meet faults only once they have passed authorisation and the quota.
    ///
    /// Delays, omissions and incidents add up. Of the faults that replace the answer, a call meets only the
    /// oldest that matches, so a run of them with [`Fault::times`] plays in order.
    pub fn fault(&self, fault: Fault) {
        self.state.lock().faults.add(fault);
    }

    /// Removes every fault. A call that already hangs stays hung.
    pub fn clear_faults(&self) {
        self.state.lock().faults.clear();
    }

    /// Removes the faults that have this effect and leaves the others, as when one incident ends.
    pub fn clear_faults_with(&self, effect: &Effect) {
        self.state.lock().faults.clear_with(effect);
    }

    /// Makes the next call of `operation` settle its answer and then wait until the hold is released.
    pub fn hold_next(&self, operation: Operation) -> Hold {
        self.state.lock().holds.add(operation)
    }
}
