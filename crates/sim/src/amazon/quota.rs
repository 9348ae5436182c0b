//! Amazon's two levels of token bucket: one for each seller, and, for listings, one for the whole
//! application.

use std::collections::BTreeMap;

use tokio::time::Instant;

use super::Operation;
use crate::marketplace::Region;

/// Rounding must not refuse a client that keeps exactly to the rate.
const ROUNDING: f64 = 1e-9;
const UNLIMITED: Limit = Limit { rate: f64::INFINITY, burst: 1.0 };

#[derive(Clone, Copy)]
struct Limit {
    rate: f64,
    burst: f64,
}

struct Bucket {
    tokens: f64,
    filled: Instant,
}

impl Bucket {
    fn full(limit: Limit) -> Self {
        Self { tokens: limit.burst, filled: Instant::now() }
    }

    fn refill(&mut self, limit: Limit) {
        let now = Instant::now();
        let earned =
            if limit.rate.is_finite() { limit.rate * (now - self.filled).as_secs_f64() } else { limit.burst };
        self.tokens = limit.burst.min(self.tokens + earned);
        self.filled = now;
    }
}

pub(super) struct Quota {
    seller_limit: Limit,
    application_limit: Limit,
    /// These replace `seller_limit` or the published limit.
    overrides: BTreeMap<Operation, Limit>,
    sellers: BTreeMap<(Operation, String, Option<Region>), Bucket>,
    application: BTreeMap<Operation, Bucket>,
}

impl Quota {
    pub(super) fn new(rate: f64, burst: u32, application_rate: f64) -> Self {
        Self {
            seller_limit: Limit { rate, burst: burst.into() },
            application_limit: Limit { rate: application_rate, burst: application_rate.max(1.0) },
            overrides: BTreeMap::new(),
            sellers: BTreeMap::new(),
            application: BTreeMap::new(),
        }
    }

    /// The rate that answers advertise, unless there is no limit.
    pub(super) fn advertised_rate(&self, operation: Operation) -> Option<f64> {
        self.limit(operation).map(|limit| limit.rate).filter(|rate| rate.is_finite())
    }

    pub(super) fn set_rate(&mut self, rate: f64) {
        // Time already passed earns at the old rate.
        for ((operation, ..), bucket) in &mut self.sellers {
            if operation.is_listing_read() && !self.overrides.contains_key(operation) {
                bucket.refill(self.seller_limit);
            }
        }
        self.seller_limit.rate = rate;
    }

    pub(super) fn set_limit(&mut self, operation: Operation, rate: f64, burst: u32) {
        self.sellers.retain(|&(other, ..), _| other != operation);
        self.overrides.insert(operation, Limit { rate, burst: burst.into() });
    }

    /// Takes a token from every bucket that applies, or from none.
    pub(super) fn charge(&mut self, operation: Operation, seller: &str, region: Option<Region>) -> bool {
        let Some(limit) = self.limit(operation) else { return true };
        let shared_limit = match operation.published_application_rate() {
            Some(rate) if self.application_limit.rate.is_finite() => Limit { rate, burst: rate },
            _ if operation.is_listing_read() => self.application_limit,
            _ => UNLIMITED,
        };
        let own =
            self.sellers.entry((operation, seller.to_owned(), region)).or_insert_with(|| Bucket::full(limit));
        let shared = self.application.entry(operation).or_insert_with(|| Bucket::full(shared_limit));
        own.refill(limit);
        shared.refill(shared_limit);
        let allowed = own.tokens.min(shared.tokens) >= 1.0 - ROUNDING;
        if allowed {
            own.tokens -= 1.0;
            shared.tokens -= 1.0;
        }
        allowed
    }

    fn limit(&self, operation: Operation) -> Option<Limit> {
        let published = operation.published_quota().filter(|_| self.seller_limit.rate.is_finite());
        let usual = match published {
            Some((rate, burst)) => Some(Limit { rate, burst: burst.into() }),
            None => operation.is_listing_read().then_some(self.seller_limit),
        };
        self.overrides.get(&operation).copied().or(usual)
    }
}
