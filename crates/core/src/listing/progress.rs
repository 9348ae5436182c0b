//! When a listing is read next. Every outcome of a read is a step of this one state machine.
//!
//! The step for a new event is the exception: it runs as SQL, on whole batches, in the store's intake.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::loss::next_follow_up;
use super::{Announced, Claim, Freshness, Loss, Observation, Presence};
use crate::Generation;

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5 * 60);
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
    /// The last read disagreed with a notification or found a loss, or a date in the listing has come.
    FollowUp = 2,
    /// A write to it is being checked.
    Write = 3,
    /// A sweep listed it, missed it, or found its copy old.
    Sweep = 4,
}

/// A read that is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Due {
    pub at: Timestamp,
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
    /// What the last answer suddenly lacked, until another read agrees or doesn't.
    pub doubted: Option<String>,
    /// Reads that were overtaken since the last one that wasn't.
    pub overtaken: u32,
    /// What the latest notification said, until a read agrees or the follow-ups run out.
    pub claim: Option<Claim>,
    /// The losses that notifications have told of meanwhile.
    pub announced: Announced,
    /// The first read that disagreed with the claim or found the loss, while follow-ups remain.
    pub disagreed_at: Option<Timestamp>,
    /// What a read found lost, until it is made good or has lasted a day.
    pub loss: Option<Loss>,
    /// Since when a read has been wanted, where `due` has since been moved and no longer tells.
    pub waiting_since: Option<Timestamp>,
    /// Delayed refreshes that no read has served yet, earliest first.
    pub refreshes: Vec<Timestamp>,
}

impl Progress {
    /// After this many overtaken reads in a row, a listing is contended: it backs off, and its reads are
    /// saved though they are overtaken.
    pub const CONTENDED_AFTER: u32 = 3;
    /// The longest that a backoff delays a listing with news.
    pub const LONGEST_HOLD: Duration = Duration::from_secs(5);
    /// The longest that a failed read waits to be tried again, with its jitter.
    pub const LONGEST_RETRY: Duration = Duration::from_secs(LONGEST_BACKOFF.as_secs() * 3 / 2);
    /// The longest that a refresh can be put off.
    pub const LONGEST_REFRESH_DELAY: Duration = Duration::from_hours(24);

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
            self.waiting_since = self.waiting_since.or(self.awaited_since(now));
            self.due = Some(Due { at, cause: Cause::Refresh });
        }
    }

    /// A read of the latest generation, started at `started_at`, found `observation` where the last found
    /// `before`.
    pub fn accept(
        &mut self,
        before: Presence,
        observation: &Observation,
        started_at: Timestamp,
        confirm_after: &[Duration],
    ) {
        let loss = self.loss_after(before, observation, started_at);
        let loss_follow_up = loss.and_then(|loss| loss.follow_up(started_at, confirm_after));
        let claim = self.claim.take().filter(|claim| !claim.agrees_with(observation));
        let since = self.disagreed_at.unwrap_or(started_at);
        let claim_follow_up = claim.as_ref().and_then(|_| next_follow_up(since, started_at, confirm_after));
        let dated = match observation {
            Observation::Found(document) => document.next_dated_change(started_at),
            Observation::NotFound => None,
        };
        self.refreshes.retain(|at| *at > started_at);

        *self = Self {
            generation: self.generation,
            applied_generation: self.generation,
            verified_at: Some(started_at),
            claim: claim_follow_up.and(claim),
            announced: claim_follow_up.map(|_| self.announced).unwrap_or_default(),
            disagreed_at: claim_follow_up
                .map(|_| since)
                .or(loss_follow_up.and(loss).and_then(Loss::doubted_since)),
            loss,
            refreshes: std::mem::take(&mut self.refreshes),
            ..Self::default()
        };
        let next = [claim_follow_up, loss_follow_up, dated].into_iter().flatten().min();
        self.schedule(next.map(|at| Due { at, cause: Cause::FollowUp }), started_at);
    }

    /// Whether events come so fast that waiting for a read which none overtakes could take for ever.
    pub fn is_contended(&self) -> bool {
        self.overtaken >= Self::CONTENDED_AFTER
    }

    /// As [`accept`](Self::accept), for a contended listing's read of an older `generation`. The listing
    /// stays dirty, and its claim waits for a read that came after it.
    pub fn accept_overtaken(
        &mut self,
        generation: Generation,
        before: Presence,
        observation: &Observation,
        started_at: Timestamp,
        now: Timestamp,
    ) {
        self.refreshes.retain(|at| *at > started_at);
        *self = Self {
            applied_generation: generation,
            verified_at: Some(started_at),
            by_get: false,
            failures: 0,
            error: None,
            doubted: None,
            loss: self.loss_after(before, observation, started_at),
            waiting_since: Some(started_at),
            ..std::mem::take(self)
        };
        self.overtake(now);
    }

    /// A read, started at `started_at`, found that a key which is no listing yet still isn't one. Says
    /// whether a delayed refresh remains to ask again; if none does, the key is to be forgotten.
    pub fn wait_for_refresh(&mut self, started_at: Timestamp) -> bool {
        self.refreshes.retain(|at| *at > started_at);
        let refreshes = std::mem::take(&mut self.refreshes);
        *self = Self { generation: self.generation, refreshes, ..Self::default() };
        self.schedule(None, started_at);
        self.due.is_some()
    }

    /// Its loss turns out to be one of a wave.
    pub fn join_wave(&mut self, confirm_after: &[Duration]) {
        let Some((loss, read_at)) = self.loss.as_mut().zip(self.verified_at) else { return };
        loss.in_wave = true;
        let Some(at) = loss.follow_up(read_at, confirm_after) else { return };
        self.disagreed_at = self.disagreed_at.or(loss.doubted_since());
        if self.due.is_none_or(|due| due.at > at && self.error.is_none()) {
            self.due = Some(Due { at, cause: Cause::FollowUp });
        }
    }

    /// An answer suddenly lacks `part`. Says whether to believe it, which is when the last did too.
    pub fn is_confirmed_missing(&mut self, part: &str, now: Timestamp) -> bool {
        let agrees = self.doubted.replace(part.to_owned()).is_some_and(|doubted| doubted == part);
        if !agrees {
            let error = format!("Amazon's answer suddenly has no {part}, which a second read must confirm");
            self.fail(&Failure { error, isolate: true }, now, 0.0);
        }
        agrees
    }

    /// A read failed. `jitter`, from 0 to 1, spreads out keys that failed together.
    pub fn fail(&mut self, failure: &Failure, now: Timestamp, jitter: f64) {
        let backoff = doubled(FIRST_BACKOFF, self.failures).min(LONGEST_BACKOFF).mul_f64(1.0 + jitter / 2.0);
        self.failures = self.failures.saturating_add(1);
        self.error = Some(failure.error.clone());
        self.by_get |= failure.isolate;
        self.not_before = Some(now + backoff.min(Self::LONGEST_HOLD));
        self.try_again(now + backoff, now);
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
            Some(times) => doubled(FIRST_OVERTAKEN_HOLD, times).min(Self::LONGEST_HOLD),
            None => Duration::ZERO,
        };
        self.not_before = Some(now + hold);
        self.try_again(now + hold, now);
    }

    /// If a read is ahead, it is due now at the latest.
    pub fn stop_waiting(&mut self, now: Timestamp) {
        self.due = self.due.map(|due| Due { at: due.at.min(now), ..due });
    }

    /// If the latest refresh was `asked_at` a time in the future, its delay runs from `now` instead.
    pub fn count_delays_from(&mut self, now: Timestamp, asked_at: Timestamp) {
        for at in self.refreshes.iter_mut().filter(|at| asked_at > now && **at > asked_at) {
            *at = now + at.duration_since(asked_at);
        }
        self.refreshes.sort_unstable();
    }

    /// Takes each time that only a wrong clock could have written as `now`. What such a clock vouched for
    /// is read again.
    pub fn correct_future_times(&mut self, now: Timestamp) {
        let latest_refresh = now + Self::LONGEST_REFRESH_DELAY;
        if self.verified_at > Some(now) || self.not_before > Some(now + Self::LONGEST_HOLD) {
            let due = self.due.unwrap_or(Due { at: now, cause: Cause::Sweep });
            self.due = Some(Due { at: due.at.min(now), ..due });
            self.not_before = None;
        }
        self.refreshes.retain(|at| *at <= latest_refresh);
        let past = [&mut self.verified_at, &mut self.disagreed_at, &mut self.waiting_since];
        for at in past.into_iter().flatten().chain(self.loss.as_mut().map(|loss| &mut loss.at)) {
            *at = now.min(*at);
        }
    }

    fn loss_after(&self, before: Presence, observation: &Observation, at: Timestamp) -> Option<Loss> {
        let is_first_read = self.verified_at.is_none();
        Loss::after(self.loss, self.announced, self.claim.as_ref(), is_first_read, before, observation, at)
    }

    /// Since when an event or a refresh has been waiting in line.
    fn awaited_since(&self, now: Timestamp) -> Option<Timestamp> {
        self.due.filter(|due| due.cause <= Cause::Event && due.at <= now).map(|due| due.at)
    }

    fn try_again(&mut self, at: Timestamp, now: Timestamp) {
        self.waiting_since = self.waiting_since.or(self.awaited_since(now)).or(Some(now));
        let cause = self.due.map_or(Cause::Event, |due| due.cause);
        self.schedule(Some(Due { at, cause }), now);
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
