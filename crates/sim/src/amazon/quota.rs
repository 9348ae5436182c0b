//! Amazon's two levels of token bucket: one for each seller, and one for the whole application.

use std::collections::BTreeMap;

use tokio::time::Instant;

use super::Operation;

/// Rounding must not refuse a client that keeps exactly to the rate.
const ROUNDING: f64 = 1e-9;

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
    sellers: BTreeMap<(Operation, String), Bucket>,
    application: BTreeMap<Operation, Bucket>,
}

impl Quota {
    pub(super) fn new(rate: f64, burst: u32, application_rate: f64) -> Self {
        Self {
            seller_limit: Limit { rate, burst: burst.into() },
            application_limit: Limit { rate: application_rate, burst: application_rate.max(1.0) },
            sellers: BTreeMap::new(),
            application: BTreeMap::new(),
        }
    }

    /// The rate that answers advertise, unless there is no limit.
    pub(super) fn advertised_rate(&self) -> Option<f64> {
        Some(self.seller_limit.rate).filter(|rate| rate.is_finite())
    }

    pub(super) fn set_rate(&mut self, rate: f64) {
        // Time already passed earns at the old rate.
        self.sellers.values_mut().for_each(|bucket| bucket.refill(self.seller_limit));
        self.seller_limit.rate = rate;
    }

    /// Takes a token from both buckets, or from neither.
    pub(super) fn charge(&mut self, operation: Operation, seller: &str) -> bool {
        let own = self
            .sellers
            .entry((operation, seller.to_owned()))
            .or_insert_with(|| Bucket::full(self.seller_limit));
        let shared =
            self.application.entry(operation).or_insert_with(|| Bucket::full(self.application_limit));
        own.refill(self.seller_limit);
        shared.refill(self.application_limit);
        let allowed = own.tokens.min(shared.tokens) >= 1.0 - ROUNDING;
        if allowed {
            own.tokens -= 1.0;
            shared.tokens -= 1.0;
        }
        allowed
    }
}
