//! When a listing is read next. Every outcome of a read is a step of this one state machine.
//!
//! The step for a new event is the exception: it runs as SQL, on whole batches, in the store's intake.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Claim, Freshness, Observation};
use crate::Generation;

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5 * 60);
/// The longest that a backoff delays a listing with news.
const LONGEST_HOLD: Duration = Duration::from_secs(5);
const FIRST_OVERTAKEN_HOLD: Duration = Duration::from_millis(500);
/// Past this many delayed refreshes of one listing, the latest ones share a read.
const MAX_DELAYED_REFRESHES: usize = 64;

/// Why a listing is due. Earlier variants are read first.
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
    strum::FromRepr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Cause {
    /// An operator asked.
    Refresh = 0,
    /// A notification came.
    Event = 1,
    /// The last read disagreed with a notification, or an exemption ran out.
    FollowUp = 2,
    /// A sweep listed it, missed it, or found its copy old.
    Sweep = 3,
}

/// A read that is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Due {
    /// From when.
    pub at: Timestamp,
    /// Why.
    pub cause: Cause,
}

/// A read that failed, or whose answer was doubtful.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    /// What went wrong, for an operator.
    pub error: String,
    /// The fault may lie with this key, which is then kept out of searches for its neighbours' sake.
    pub isolate: bool,
}

/// The work outstanding on one listing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progress {
    /// The latest generation.
    pub generation: Generation,
    /// The generation that the last accepted read started from.
    pub applied_generation: Generation,
    /// When the last accepted read started.
    pub verified_at: Option<Timestamp>,
    /// The next read.
    pub due: Option<Due>,
    /// A new event brings the next read no earlier than this.
    pub not_before: Option<Timestamp>,
    /// The next read must be a getListingsItem.
    pub by_get: bool,
    /// Reads that failed since the last accepted one.
    pub failures: u32,
    /// Why the last of them failed.
    pub error: Option<String>,
    /// Reads that were overtaken since the last accepted one.
    pub overtaken: u32,
    /// What the latest notification said, until a read agrees or the follow-ups run out.
    pub claim: Option<Claim>,
    /// The first read that disagreed with the claim.
    pub disagreed_at: Option<Timestamp>,
    /// Delayed refreshes that no read has served yet, earliest first.
    pub refreshes: Vec<Timestamp>,
}

impl Progress {
    /// From this many overtaken reads in a row, a listing backs off and is shown as contended.
    pub const CONTENDED_AFTER: u32 = 3;

    /// How far the listing's state can be trusted.
    pub fn freshness(&self) -> Freshness {
        if self.error.is_some() {
            Freshness::Failing
        } else if self.verified_at.is_none() || self.generation > self.applied_generation {
            Freshness::Dirty
        } else if self.disagreed_at.is_some() {
            Freshness::Unconfirmed
        } else {
            Freshness::Clean
        }
    }

    /// An operator wants a read that starts at `at` or later.
    pub fn refresh(&mut self, now: Timestamp, at: Timestamp) {
        self.generation.0 += 1;
        if at > now {
            self.refreshes.push(at);
            self.refreshes.sort_unstable();
            if self.refreshes.len() > MAX_DELAYED_REFRESHES {
                self.refreshes.remove(MAX_DELAYED_REFRESHES - 1);
            }
        }
        if at <= now || self.due.is_none_or(|due| due.at > at) {
            self.due = Some(Due { at, cause: Cause::Refresh });
        }
    }

    /// A read of the latest generation, started at `started_at`, found `observation`.
    pub fn accept(&mut self, observation: &Observation, started_at: Timestamp, confirm_after: &[Duration]) {
        let claim = self.claim.take().filter(|claim| !claim.agrees_with(observation));
        let since = self.disagreed_at.unwrap_or(started_at);
        let follow_ups = confirm_after
            .iter()
            .filter_map(|delay| since.checked_add(*delay).ok())
            .filter(|at| *at > started_at);
        let follow_up = follow_ups.min().filter(|_| claim.is_some());
        let expiry = match observation {
            Observation::Found(document) => document.next_expiry(started_at),
            Observation::NotFound => None,
        };
        self.refreshes.retain(|at| *at > started_at);

        *self = Self {
            generation: self.generation,
            applied_generation: self.generation,
            verified_at: Some(started_at),
            claim: follow_up.and(claim),
            disagreed_at: follow_up.map(|_| since),
            refreshes: std::mem::take(&mut self.refreshes),
            ..Self::default()
        };
        let next = follow_up.into_iter().chain(expiry).min();
        self.schedule(next.map(|at| Due { at, cause: Cause::FollowUp }), started_at);
    }

    /// A read failed. `jitter`, from 0 to 1, spreads out keys that failed together.
    pub fn fail(&mut self, failure: &Failure, now: Timestamp, jitter: f64) {
        let backoff = doubled(FIRST_BACKOFF, self.failures).min(LONGEST_BACKOFF).mul_f64(1.0 + jitter / 2.0);
        self.failures = self.failures.saturating_add(1);
        self.error = Some(failure.error.clone());
        self.by_get |= failure.isolate;
        self.not_before = Some(now + backoff.min(LONGEST_HOLD));
        let cause = self.due.map_or(Cause::Event, |due| due.cause);
        self.schedule(Some(Due { at: now + backoff, cause }), now);
    }

    /// There was news while the failed read ran: its backoff holds only as long as it would against news
    /// that came just after.
    pub fn shorten_backoff(&mut self) {
        if let Some((due, not_before)) = self.due.as_mut().zip(self.not_before) {
            due.at = due.at.min(not_before);
        }
    }

    /// A read was dropped because the generation moved on while it ran.
    pub fn overtake(&mut self, now: Timestamp) {
        self.overtaken = self.overtaken.saturating_add(1);
        let hold = match self.overtaken.checked_sub(Self::CONTENDED_AFTER) {
            Some(times) => doubled(FIRST_OVERTAKEN_HOLD, times).min(LONGEST_HOLD),
            None => Duration::ZERO,
        };
        self.not_before = Some(now + hold);
        let cause = self.due.map_or(Cause::Event, |due| due.cause);
        self.schedule(Some(Due { at: now + hold, cause }), now);
    }

    /// Sets the next read to `wanted`, or to a delayed refresh that comes sooner.
    fn schedule(&mut self, wanted: Option<Due>, now: Timestamp) {
        let refresh =
            self.refreshes.iter().find(|at| **at > now).map(|&at| Due { at, cause: Cause::Refresh });
        self.due = wanted.into_iter().chain(refresh).min();
    }
}

fn doubled(base: Duration, times: u32) -> Duration {
    base.saturating_mul(2_u32.saturating_pow(times))
}
