//! Amazon's quota: a token bucket for each operation, by seller and by application.
//!
//! Callers queue at their seller's bucket, and only the head of each of those lines queues at the
//! application's. Both lines are first come, first served, so busy sellers take turns. A sweep joins
//! its seller's line only while that is empty, and all sweeps together get one place in the application's.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use strum::VariantArray;
use tokio::time::{Instant, sleep, timeout_at};
use trueshelf_core::{Region, SellerId};

use crate::unsaved::Unsaved;

/// Calls a second for one seller and operation, until Amazon's rate header says otherwise.
pub const SELLER_RATE: f64 = 5.0;
/// Calls that one seller may make at once.
pub const SELLER_BURST: usize = 5;
/// Calls a second for one operation, over all sellers.
pub const APPLICATION_RATE: f64 = 100.0;
/// Amazon states no burst for the application, so this one is modest.
const APPLICATION_BURST: f64 = 20.0;

/// Amazon's bucket starts to refill when the first call arrives, which is later than it left. Ours
/// starts this much later, so that a slow first call and a quick sixth don't add up to a 429.
const TRAVEL_MARGIN: Duration = Duration::from_millis(100);

/// A 429 means that someone else is spending this quota too. Each cuts the pace, which then recovers.
const PACE_CUT: f64 = 0.75;
const SLOWEST_PACE: f64 = 0.05;
const PACE_DOUBLES_IN: Duration = Duration::from_secs(8);
/// Below this pace, which takes three 429s close together, a seller counts as throttled for a while.
const THROTTLED_PACE: f64 = 0.5;
const THROTTLED_FOR: Duration = Duration::from_secs(10);

/// For each call, so that a seller whose events never let up is still swept in the end.
const LONGEST_YIELD: Duration = Duration::from_secs(30);

/// An operation with a quota of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Operation {
    /// getListingsItem.
    Get,
    /// searchListingsItems.
    Search,
    CreateReport,
    GetReport,
    GetReports,
    GetReportDocument,
    GetSubscription,
    CreateSubscription,
    /// getMarketplaceParticipations.
    GetParticipations,
    /// getInventorySummaries.
    GetInventory,
}

impl Operation {
    pub(crate) fn reads_listings(self) -> bool {
        matches!(self, Self::Get | Self::Search)
    }

    /// Calls a second for one seller, and how many it may make at once.
    fn limits(self) -> (f64, f64) {
        match self {
            Self::Get | Self::Search => (SELLER_RATE, SELLER_BURST as f64),
            Self::CreateReport | Self::GetReportDocument | Self::GetParticipations => (0.016, 15.0),
            Self::GetReport => (2.0, 15.0),
            Self::GetInventory => (2.0, 2.0),
            Self::GetReports => (0.022, 10.0),
            Self::GetSubscription | Self::CreateSubscription => (1.0, 5.0),
        }
    }
}

/// Whether a call yields to others, its own seller's and other sellers'.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// Someone is waiting for it.
    Normal,
    /// It is a sweep's, or a write check's.
    Background,
}

/// In the order of their declaration, so that `operation as usize` indexes an array that is made from these.
pub(crate) const OPERATIONS: [Operation; Operation::VARIANTS.len()] =
    *Operation::VARIANTS.first_chunk().expect("it has that many");

/// All of a process's buckets. They outlive a reload, as Amazon's do.
pub struct Quotas {
    application: [Arc<Limiter>; OPERATIONS.len()],
    sellers: Mutex<BTreeMap<(SellerId, Region, Operation), Arc<Limiter>>>,
    pub(crate) unsaved: Unsaved,
}

impl Default for Quotas {
    fn default() -> Self {
        let application = OPERATIONS.map(|_| Limiter::new(APPLICATION_RATE, APPLICATION_BURST));
        Self { application, sellers: Mutex::default(), unsaved: Unsaved::default() }
    }
}

impl Quotas {
    /// Limits this process to a part of the application's quota.
    pub fn share_application(&self, share: f64) {
        self.application.iter().for_each(|limiter| limiter.bucket().share = share);
    }

    /// `idle_for` is how long ago another process last spent this seller's quota.
    pub(crate) fn of(
        &self,
        seller: &SellerId,
        region: Region,
        share: f64,
        idle_for: Option<Duration>,
    ) -> [Quota; OPERATIONS.len()] {
        let mut sellers = self.sellers.lock();
        OPERATIONS.map(|operation| {
            let limiter = sellers.entry((seller.clone(), region, operation));
            let (rate, burst) = operation.limits();
            let limiter = limiter.or_insert_with(|| Limiter::new(rate, burst));
            // Only these are ever made as fast as the quota allows.
            let idle_for =
                idle_for.filter(|_| operation.reads_listings() || operation == Operation::GetInventory);
            let mut bucket = limiter.bucket();
            bucket.share = share;
            let refilled =
                idle_for.map(|idle_for| idle_for.saturating_sub(TRAVEL_MARGIN).as_secs_f64() * bucket.rate());
            bucket.tokens = bucket.tokens.min(bucket.capacity()).min(refilled.unwrap_or(f64::INFINITY));
            Quota {
                seller: limiter.clone(),
                application: self.application[operation as usize].clone(),
                unsaved: (operation == Operation::Search).then(|| self.unsaved.clone()),
            }
        })
    }
}

/// Both levels of quota for one seller and operation.
pub(crate) struct Quota {
    seller: Arc<Limiter>,
    application: Arc<Limiter>,
    /// Only searches bring listings faster than a database saves them.
    unsaved: Option<Unsaved>,
}

impl Quota {
    /// Waits for the right to make one call. Nothing is spent if the wait is abandoned.
    pub(crate) async fn take(&self, priority: Priority) {
        let _places = match priority {
            Priority::Normal => None,
            Priority::Background => {
                Some((self.seller.background.lock().await, self.wait_for_spare_quota().await))
            }
        };
        let _head_of_seller = self.seller.line.lock().await;
        self.seller.until_ready().await;
        let _head_of_application = self.application.line.lock().await;
        // At the head of the line, so that those behind keep their turns, and don't all leave at once.
        if let Some(unsaved) = &self.unsaved {
            unsaved.until_few().await;
        }
        self.application.until_ready().await;
        self.seller.bucket().take();
        self.application.bucket().take();
    }

    /// Waits for the sweeps' place in the application's line, at a moment when the seller has quota to spare.
    /// Gives none if that moment doesn't come.
    async fn wait_for_spare_quota(&self) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        let give_up_at = Instant::now() + LONGEST_YIELD;
        loop {
            let to_spare = async {
                drop(self.seller.line.lock().await);
                self.seller.until_ready().await;
            };
            let _ = timeout_at(give_up_at, to_spare).await;
            let place = self.application.background.lock().await;
            if self.seller.line.try_lock().is_ok() && self.seller.bucket().wait().is_none() {
                return Some(place);
            } else if Instant::now() >= give_up_at {
                return None;
            }
        }
    }

    pub(crate) fn give_back(&self) {
        self.seller.bucket().tokens += 1.0;
        self.application.bucket().tokens += 1.0;
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.seller.bucket().wait().is_none() && self.application.bucket().wait().is_none()
    }

    pub(crate) fn follow_header(&self, rate: f64) {
        self.seller.bucket().full_rate = rate;
    }

    pub(crate) fn throttled(&self) {
        let mut bucket = self.seller.bucket();
        bucket.tokens = bucket.tokens.min(0.0);
        bucket.pace = (bucket.pace * PACE_CUT).max(SLOWEST_PACE);
        if bucket.pace < THROTTLED_PACE {
            bucket.throttled_until = Instant::now() + THROTTLED_FOR;
        }
    }

    pub(crate) fn is_throttled(&self) -> bool {
        self.seller.bucket().throttled_until > Instant::now()
    }
}

struct Limiter {
    /// Callers wait here in the order in which they came.
    line: tokio::sync::Mutex<()>,
    /// Sweeps wait here first, so that only one of them is in `line`.
    background: tokio::sync::Mutex<()>,
    bucket: Mutex<Bucket>,
}

impl Limiter {
    fn new(full_rate: f64, burst: f64) -> Arc<Self> {
        let now = Instant::now();
        let bucket = Bucket {
            full_rate,
            burst,
            share: 1.0,
            pace: 1.0,
            throttled_until: now,
            tokens: burst,
            as_of: now,
        };
        Arc::new(Self {
            line: tokio::sync::Mutex::default(),
            background: tokio::sync::Mutex::default(),
            bucket: bucket.into(),
        })
    }

    /// The bucket, brought up to date.
    fn bucket(&self) -> parking_lot::MutexGuard<'_, Bucket> {
        let mut bucket = self.bucket.lock();
        bucket.refill();
        bucket
    }

    async fn until_ready(&self) {
        loop {
            let Some(wait) = self.bucket().wait() else { return };
            sleep(wait).await;
        }
    }
}

struct Bucket {
    full_rate: f64,
    burst: f64,
    /// The part of the quota that is this process's to spend.
    share: f64,
    /// 1, or less after a 429.
    pace: f64,
    throttled_until: Instant,
    tokens: f64,
    /// When `tokens` was right. It may lie ahead: see [`TRAVEL_MARGIN`].
    as_of: Instant,
}

impl Bucket {
    fn rate(&self) -> f64 {
        self.full_rate * self.share * self.pace
    }

    fn capacity(&self) -> f64 {
        (self.burst * self.share).max(1.0)
    }

    fn refill(&mut self) {
        let elapsed = self.as_of.elapsed();
        self.as_of += elapsed;
        self.tokens = (self.tokens + elapsed.as_secs_f64() * self.rate()).min(self.capacity());
        self.pace = (self.pace * elapsed.div_duration_f64(PACE_DOUBLES_IN).exp2()).min(1.0);
    }

    /// How long to sleep before looking again; at most a second, since the rate may rise meanwhile.
    fn wait(&self) -> Option<Duration> {
        let refill = || Duration::from_secs_f64(((1.0 - self.tokens) / self.rate()).clamp(0.001, 1.0));
        (self.tokens < 1.0).then(|| self.as_of.duration_since(Instant::now()) + refill())
    }

    fn take(&mut self) {
        // Amazon's bucket runs ahead of ours by the margin, so it is full while ours is only nearly so.
        if self.tokens >= (self.capacity() + 1.0) / 2.0 {
            // A bucket of one would be full for every call, and pay the margin each time.
            let margin = if self.capacity() >= 2.0 { TRAVEL_MARGIN } else { TRAVEL_MARGIN / 10 };
            let until_full = (self.capacity() - self.tokens) / self.rate();
            let owed = Duration::from_secs_f64((margin.as_secs_f64() - until_full).max(0.0));
            self.as_of = self.as_of.max(Instant::now() + owed);
        }
        self.tokens -= 1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_quota(quotas: &Quotas, seller: &str, share: f64, idle_for: Option<Duration>) -> Quota {
        let [get, ..] = quotas.of(&seller.parse().unwrap(), Region::Na, share, idle_for);
        get
    }

    async fn seconds_for(quota: &Quota, calls: usize) -> f64 {
        let start = Instant::now();
        for _ in 0..calls {
            quota.take(Priority::Normal).await;
        }
        (start.elapsed().as_secs_f64() * 10.0).round() / 10.0
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_owner_waits_for_the_quota_of_stock() {
        let quotas = Quotas::default().of(&"A".parse().unwrap(), Region::Na, 1.0, Some(Duration::ZERO));
        assert!(seconds_for(&quotas[Operation::GetInventory as usize], 1).await >= 0.5);
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_goes_at_once_and_the_rest_at_the_rate() {
        let quota = get_quota(&Quotas::default(), "A", 1.0, None);
        assert_eq!(seconds_for(&quota, 5).await, 0.0);
        assert_eq!(seconds_for(&quota, 95).await, 19.1);
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_from_a_bucket_that_is_nearly_full_keeps_the_margin() {
        let quota = get_quota(&Quotas::default(), "A", 1.0, None);
        quota.take(Priority::Normal).await;
        sleep(Duration::from_millis(290)).await;
        assert_eq!(seconds_for(&quota, 6).await, 0.3);
    }

    #[tokio::test(start_paused = true)]
    async fn a_sweep_gets_one_call_in_half_a_minute_while_events_never_let_up() {
        let quota = get_quota(&Quotas::default(), "A", 1.0, Some(Duration::ZERO));
        let start = Instant::now();
        tokio::select! {
            biased;
            _ = seconds_for(&quota, 1000) => {}
            () = quota.take(Priority::Background) => {}
        }
        assert_eq!(start.elapsed().as_secs(), 30);
    }

    #[tokio::test(start_paused = true)]
    async fn searches_that_are_already_in_line_stop_while_many_listings_are_unsaved_and_keep_their_turns() {
        let quotas = Quotas::default();
        let served = Arc::new(Mutex::new(Vec::new()));
        for number in 0..100 {
            let [_, search, ..] = quotas.of(&format!("A{number}").parse().unwrap(), Region::Na, 1.0, None);
            let served = served.clone();
            tokio::spawn(async move {
                search.take(Priority::Normal).await;
                served.lock().push(number);
            });
        }
        sleep(Duration::from_millis(1)).await;
        assert_eq!(served.lock().len(), 20);

        let saving = quotas.unsaved.add(crate::unsaved::MOST_LISTINGS);
        sleep(Duration::from_secs(10)).await;
        assert_eq!(served.lock().len(), 21);
        assert_eq!(seconds_for(&get_quota(&quotas, "A0", 1.0, None), 1).await, 0.0);

        drop(saving);
        sleep(Duration::from_secs(1)).await;
        assert_eq!(*served.lock(), Vec::from_iter(0..100));
    }

    #[tokio::test(start_paused = true)]
    async fn a_share_scales_rate_and_burst() {
        let quota = get_quota(&Quotas::default(), "A", 0.4, None);
        assert_eq!(seconds_for(&quota, 22).await, 10.1);
    }

    #[tokio::test(start_paused = true)]
    async fn a_seller_just_handed_over_has_no_burst() {
        let quota = get_quota(&Quotas::default(), "A", 1.0, Some(Duration::ZERO));
        assert_eq!(seconds_for(&quota, 5).await, 1.0);
    }

    #[tokio::test(start_paused = true)]
    async fn the_pace_drops_after_429s_and_recovers_unaided() {
        let quota = get_quota(&Quotas::default(), "A", 1.0, None);
        (0..5).for_each(|_| quota.throttled());
        assert!(seconds_for(&quota, 5).await > 3.0);
        sleep(Duration::from_secs(20)).await;
        assert_eq!(seconds_for(&quota, 10).await, 1.1);
    }
}
