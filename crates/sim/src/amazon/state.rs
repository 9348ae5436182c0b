//! Everything that a simulated Amazon knows, behind its one lock.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::auth::Auth;
use super::call_log::CallLog;
use super::destinations::Destinations;
use super::faults::Faults;
use super::hold::Holds;
use super::notification::Notifier;
use super::options::AmazonOptions;
use super::quota::Quota;
use super::record::Record;
use super::reports::Reports;
use super::search::PageClock;
use super::sellers::Sellers;
use super::subscriptions::Subscriptions;
use super::truth::{Key, Truth};
use super::writes::Writes;
use super::{Listing, Notification};
use crate::clock::Clock;
use crate::ids::Ids;

pub(super) struct State {
    pub(super) clock: Clock,
    pub(super) truth: Truth,
    pub(super) writes: Writes,
    pub(super) notifier: Notifier,
    pub(super) auth: Auth,
    pub(super) quota: Quota,
    pub(super) sellers: Sellers,
    pub(super) reports: Reports,
    pub(super) destinations: Destinations,
    pub(super) subscriptions: Subscriptions,
    pub(super) page_clock: PageClock,
    pub(super) faults: Faults,
    pub(super) holds: Holds,
    pub(super) call_log: CallLog,
    pub(super) request_ids: Ids,
    pub(super) latency: Duration,
}

impl State {
    pub(super) fn new(options: &AmazonOptions) -> Self {
        // A stream for each purpose, so that one more read doesn't change the next notification's id.
        let ids = |purpose| Ids::new(purpose, options.seed, options.start);
        let clock = Clock::starting_at(options.start);
        Self {
            clock,
            truth: Truth::new(clock, options.lag),
            writes: Writes::new(ids("submissions")),
            notifier: Notifier::new(clock, ids("notifications")),
            auth: Auth::new(options.token_lifetime, ids("tokens")),
            quota: Quota::new(options.rate, options.burst, options.application_rate),
            sellers: Sellers::default(),
            reports: Reports::new(clock, ids("reports")),
            destinations: Destinations::new(ids("destinations")),
            subscriptions: Subscriptions::default(),
            page_clock: PageClock::new(),
            faults: Faults::new(options.seed),
            holds: Holds::default(),
            call_log: CallLog::default(),
            request_ids: ids("requests"),
            latency: options.latency,
        }
    }

    /// Puts or deletes a listing at the moment `at`, and gives the notifications of that. `date` is for
    /// `createdDate` and `lastUpdatedDate`.
    pub(super) fn replace(
        &mut self,
        key: Key<'_>,
        listing: Option<Listing>,
        date: Timestamp,
        at: Instant,
    ) -> Vec<Notification> {
        let before = self.truth.get(key).cloned();
        let before = before.as_deref();
        let after = listing.map(|it| Arc::new(Record::after(before, key.sku, it, date, self.clock.at(at))));
        let notifications = match (before, &after) {
            (None, None) => return Vec::new(),
            (_, None) => vec![self.notifier.deleted(key, before)],
            (_, Some(after)) => self.notifier.changed(key, before, after),
        };
        self.truth.set(key, after, at);
        notifications
    }
}
