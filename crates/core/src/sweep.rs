//! When each sweep runs. A sweep only makes listings due: it sets no state and deletes nothing.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::MarketplaceId;
use crate::sku_list::ReportEncoding;

const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_hours(1);
/// A listing is made due at this share of its greatest age, which leaves the rest for the read.
const DUE_AT_SHARE: f64 = 0.9;
/// Old listings are made due as many at a time as one search reads.
const BATCH: u64 = 20;
const SEARCHED_AGAIN_AFTER_JUMP: Duration = Duration::from_hours(24);

/// A way of looking for what no notification told.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SweepKind {
    /// Lists every SKU.
    Discovery,
    /// Searches by update date.
    Recent,
    /// Reads whatever has gone unread longest.
    Age,
}

/// How often to sweep.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Schedule {
    /// Without it, only a sweep that was asked for runs.
    pub enabled: bool,
    /// Between searches by update date.
    pub recent_every: Duration,
    /// Between lists of every SKU.
    pub discover_every: Duration,
    /// The longest that a listing goes unread.
    pub max_age: Duration,
}

impl Default for Schedule {
    fn default() -> Self {
        let day = Duration::from_hours(24);
        Self { enabled: true, recent_every: Duration::from_mins(15), discover_every: day, max_age: day }
    }
}

/// How one kind of sweep stands in one storefront. It is all that a restart needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Sweep {
    /// When the latest run began.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub started_at: Option<Timestamp>,
    /// When it ended, well or not; null while it runs.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub ended_at: Option<Timestamp>,
    /// When a run last ended well.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub succeeded_at: Option<Timestamp>,
    /// How many runs have failed since one ended well.
    pub failures: u32,
    /// Why the last run failed.
    pub error: Option<String>,
    /// What is worth knowing of a run that ended well.
    pub note: Option<String>,
    /// How many SKUs the latest run found.
    pub listed: u64,
    /// How many listings the latest run made due.
    pub made_due: u64,
    /// The report that it is waiting for.
    pub report_id: Option<String>,
    /// How the last report that it read was encoded. It is left out until one has been read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_encoding: Option<ReportEncoding>,
    /// Where the next run starts from: an update date, the time up to which old listings were paced, or
    /// when the listing of SKUs began that failures have since been repeating.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub covered_to: Option<Timestamp>,
}

/// The status of one kind of sweep in one marketplace.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct SweepStatus {
    pub marketplace_id: MarketplaceId,
    pub kind: SweepKind,
    #[serde(flatten)]
    pub sweep: Sweep,
}

impl Schedule {
    /// When a sweep should next run, if ever. `requested_at` is when an operator last asked for it.
    pub fn next_run(
        &self,
        kind: SweepKind,
        sweep: &Sweep,
        requested_at: Option<Timestamp>,
    ) -> Option<Timestamp> {
        if !sweep.answers(requested_at) {
            return requested_at;
        }
        let every = match kind {
            SweepKind::Discovery => self.discover_every,
            SweepKind::Recent => self.recent_every,
            SweepKind::Age => (self.max_age / 100).clamp(Duration::from_millis(200), Duration::from_mins(5)),
        };
        let next = match (sweep.started_at.zip(sweep.ended_at), sweep.failures.checked_sub(1)) {
            (None, _) => Timestamp::MIN,
            (Some((started_at, _)), None) => started_at + every,
            (Some((_, ended_at)), Some(times)) => {
                ended_at
                    + FIRST_BACKOFF
                        .saturating_mul(2_u32.saturating_pow(times))
                        .min(LONGEST_BACKOFF)
                        .min(every)
            }
        };
        self.enabled.then_some(next)
    }

    /// Listings last read before this are due for their age, whatever the pace.
    pub fn overdue_before(&self, now: Timestamp) -> Timestamp {
        now - self.max_age.mul_f64(DUE_AT_SHARE)
    }

    /// How many of the longest unread to make due, `elapsed` after the last were: enough to get through all
    /// `listings` in time at an even pace, and all that are `overdue`, in whole searches. With it comes the
    /// part of `elapsed` that is left for next time.
    pub fn age_quota(&self, listings: u64, overdue: u64, elapsed: Duration) -> (u64, Duration) {
        let round = self.max_age.mul_f64(DUE_AT_SHARE);
        let paced = (listings as f64 * elapsed.div_duration_f64(round)) as u64;
        match (paced - paced % BATCH).max(overdue.next_multiple_of(BATCH)) {
            quota if quota >= listings => (listings, Duration::ZERO),
            quota => (quota, elapsed.saturating_sub(round.mul_f64(quota as f64 / listings as f64))),
        }
    }
}

impl Sweep {
    /// Whether a run that began after the request has ended.
    pub fn answers(&self, requested_at: Option<Timestamp>) -> bool {
        requested_at.is_none() || (self.started_at >= requested_at && self.ended_at.is_some())
    }

    /// Starts a run. One that was cut off goes on with its report, unless that is from before the request.
    pub fn start(&mut self, now: Timestamp, requested_at: Option<Timestamp>) {
        if self.started_at < requested_at {
            self.report_id = None;
        }
        self.started_at = Some(now).max(requested_at);
        self.ended_at = None;
        self.listed = 0;
        self.made_due = 0;
        self.note = None;
    }

    /// Drops times from after `latest`, which a wrong clock wrote, so that the sweep runs again at once.
    /// Says whether there were any.
    pub fn drop_future_times(&mut self, kind: SweepKind, latest: Timestamp, now: Timestamp) -> bool {
        let times = [self.started_at, self.ended_at, self.succeeded_at, self.covered_to];
        if times.into_iter().all(|at| at <= Some(latest)) {
            return false;
        }
        self.started_at = None;
        self.ended_at = None;
        self.succeeded_at = self.succeeded_at.map(|at| at.min(now));
        // Meanwhile the search by date asked about the future, and found nothing.
        let covered_to = if kind == SweepKind::Recent { now - SEARCHED_AGAIN_AFTER_JUMP } else { now };
        self.covered_to = self.covered_to.map(|at| at.min(covered_to));
        true
    }

    pub fn end(&mut self, now: Timestamp, error: Option<String>) {
        match error {
            Some(_) => self.failures = self.failures.saturating_add(1),
            None => {
                self.failures = 0;
                self.succeeded_at = Some(now);
            }
        }
        self.ended_at = Some(now);
        self.error = error;
    }
}
