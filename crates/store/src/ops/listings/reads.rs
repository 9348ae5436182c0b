//! Saves reads. This is the only place where a listing's state is set.
//!
//! A read runs outside any transaction, so by the time it ends it may be stale. It is saved only if,
//! in the saving transaction, its ticket's fence is still the latest, and makes the listing clean only
//! if its generation is too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{
    Cause, Failure, Freshness, Observation, Presence, Progress, Snapshot, State, Step,
};
use trueshelf_core::problem::UnreadPeriod;
use trueshelf_core::{ListingKey, SellerId};

use super::notification_stats::StatsUpdate;
use super::rows::{self, StoredListing};
use crate::ops::leases;
use crate::ops::problems::reads::JustRead;
use crate::ops::problems::{self, unread};
use crate::ops::writes::{self, GoodRead};
use crate::sql::{Access, Tx};
use crate::{Group, Mergeable, Result, Store, Ticket};

/// A read that has ended.
#[derive(Debug, Clone)]
pub struct Read {
    pub ticket: Ticket,
    pub outcome: ReadOutcome,
}

#[derive(Debug, Clone)]
pub enum ReadOutcome {
    /// Amazon gave an answer that counts.
    Observed(Observation),
    /// It failed, and the listing backs off.
    Failed {
        failure: Failure,
        /// From 0 to 1: how much to lengthen the backoff.
        jitter: f64,
    },
    /// Amazon refused the seller's credentials. That is no fault of the listing, which doesn't back off.
    Refused(String),
    /// A search didn't settle it, so a get must.
    NeedsGet,
}

/// What the store did with a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Saved {
    /// The listing now is what the read found.
    Applied,
    /// The read was applied, but the listing stays dirty: it was declared changed during this read, as during the last few.
    AppliedButOvertaken,
    /// The read found no such listing, and nothing else says that there ever was one. The key is gone.
    Forgotten,
    /// The read was dropped, since the listing was declared changed while it ran.
    Overtaken,
    /// The read was dropped, since the seller has had another owner.
    Fenced,
    /// The read found nothing to apply, and the listing stays due.
    StillDue,
}

/// Who made the reads, which decides how far they are second-guessed.
#[derive(Debug, Clone, PartialEq)]
pub enum ReadBy {
    /// The reconciler, which reads again whatever is due.
    Reconciler {
        /// Times the follow-ups to a read that disagrees with its notification, or finds a loss.
        confirm_after: Arc<[Duration]>,
    },
    /// The library's caller. Its read is dropped if it was overtaken, and otherwise final.
    Library,
}

impl Store {
    /// Saves the reads whose tickets still hold.
    pub async fn finish_reads(&self, reads: Vec<Read>, by: ReadBy) -> Result<Vec<Saved>> {
        self.require_everything()?;
        self.mergers.reads.run(self, EndedReads { reads, by }).await
    }
}

/// With its document, a read writes about as many pages as this many events.
const WEIGHT: usize = 8;

pub(crate) struct EndedReads {
    reads: Vec<Read>,
    by: ReadBy,
}

impl Mergeable for EndedReads {
    type Answer = Vec<Saved>;
    /// While one group waits for the database, or for a listing's lock, others are worked out.
    const AT_ONCE: usize = 3;

    fn size(&self) -> usize {
        self.reads.len()
    }

    fn goes_with(&self, other: &Self) -> bool {
        self.by == other.by
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<Vec<Saved>>> {
        let reads: usize = group.members().iter().map(|it| it.size()).sum();
        let saving = store.write_as(Access::write_of(reads * WEIGHT), move |tx| {
            let reads: Vec<_> = group.members().iter().flat_map(|it| &it.reads).collect();
            finish(tx, &reads, &group.members()[0].by).map(|saved| group.split(saved))
        });
        saving.await
    }
}

/// What a batch of reads has done so far, apart from what is in their listings.
struct ReadBatch<'a> {
    is_reconciler: bool,
    confirm_after: &'a [Duration],
    /// The snapshots from before the batch.
    replaced: BTreeMap<ListingKey, Snapshot>,
    /// Those whose first read this is, if what it finds is no news.
    baselines: BTreeSet<ListingKey>,
    /// The runs of failed reads that have ended.
    recovered: Vec<(SellerId, UnreadPeriod)>,
    /// The reads that write checks go by.
    good_reads: Vec<GoodRead>,
    stats: StatsUpdate,
}

fn finish(tx: &mut Tx<'_>, reads: &[&Read], by: &ReadBy) -> Result<Vec<Saved>> {
    let fences = leases::hold_fences(tx, &reads.iter().map(|read| &read.ticket.key.seller_id).collect())?;
    let owned = |ticket: &Ticket| fences.get(&ticket.key.seller_id) == Some(&ticket.fence);
    let keys: BTreeSet<_> =
        reads.iter().map(|read| &read.ticket).filter(|t| owned(t)).map(|t| &t.key).collect();
    let mut listings = rows::lock(tx, &keys)?;

    let (is_reconciler, confirm_after) = match by {
        ReadBy::Reconciler { confirm_after } => (true, &**confirm_after),
        ReadBy::Library => (false, &[][..]),
    };
    let mut batch = ReadBatch {
        is_reconciler,
        confirm_after,
        replaced: BTreeMap::new(),
        baselines: BTreeSet::new(),
        recovered: Vec::new(),
        good_reads: Vec::new(),
        stats: StatsUpdate::default(),
    };
    let mut forgotten = BTreeSet::new();
    let mut outcomes = Vec::new();
    for Read { ticket, outcome } in reads {
        let saved = match listings.get_mut(&ticket.key).filter(|_| owned(ticket)) {
            Some(stored) => {
                let error = stored.progress.error.clone();
                let saved = batch.save(tx, stored, ticket, outcome);
                batch.follow_failures(stored, error.as_deref(), tx.now);
                saved
            }
            None => Saved::Fenced,
        };
        if saved == Saved::Forgotten {
            listings.remove(&ticket.key);
            forgotten.insert(&ticket.key);
        }
        outcomes.push(saved);
    }

    rows::forget(tx, forgotten.into_iter())?;
    rows::save_progress(tx, listings.values())?;
    // Before the snapshots are saved, so that the stored one is still what the listing was before this read.
    let settled = writes::judge(tx, &batch.good_reads, |key| listings.get(key).map(|it| &it.snapshot))?;
    rows::save_snapshots(tx, batch.replaced.iter().map(|(key, before)| (&listings[key], before)))?;
    let just_read = batch.replaced.iter().map(|(key, before)| JustRead {
        stored: &listings[key],
        before,
        awaits_stock: is_reconciler && listings[key].stock_due_at.is_some(),
        is_baseline: batch.baselines.contains(key),
    });
    problems::reads::save(tx, just_read)?;
    tx.changes.extend(settled);
    unread::end(tx, batch.recovered.iter().map(|(seller, period)| (seller, period)))?;
    batch.stats.save(tx).map(|()| outcomes)
}

impl ReadBatch<'_> {
    fn save(
        &mut self,
        tx: &mut Tx<'_>,
        stored: &mut StoredListing,
        ticket: &Ticket,
        outcome: &ReadOutcome,
    ) -> Saved {
        let progress = &mut stored.progress;
        if is_superseded(ticket, outcome, progress, tx.now) {
            return Saved::Overtaken;
        }
        match outcome {
            ReadOutcome::Observed(observation) => return self.observe(tx, stored, ticket, observation),
            ReadOutcome::Failed { failure, jitter } => {
                progress.fail(failure, tx.now, *jitter);
                Step::Failed.record(tx.now, &mut stored.new_steps);
                if progress.generation != ticket.generation {
                    progress.shorten_backoff();
                }
            }
            ReadOutcome::Refused(error) => progress.error = Some(error.clone()),
            ReadOutcome::NeedsGet => progress.by_get = true,
        }
        Saved::StillDue
    }

    /// `error` is why its reads were failing before this one.
    fn follow_failures(&mut self, stored: &mut StoredListing, error: Option<&str>, now: Timestamp) {
        if stored.progress.failures > 0 {
            stored.failing_since = Some(stored.failing_since.map_or(now, |since| since.min(now)));
        } else if let Some(since) = stored.failing_since.take() {
            let period = unread::of_listing(&stored.key, since, error.unwrap_or_default());
            self.recovered.push((stored.key.seller_id.clone(), period));
        }
    }

    fn observe(
        &mut self,
        tx: &mut Tx<'_>,
        stored: &mut StoredListing,
        ticket: &Ticket,
        observation: &Observation,
    ) -> Saved {
        let StoredListing { progress, snapshot, named, new_steps, .. } = stored;
        // The clock was put back while it ran, so its age is unknown. Dated now, it would pass for a read that
        // started after a sweep did.
        if self.is_reconciler && ticket.started_at > tx.now {
            progress.correct_future_times(tx.now);
            progress.stop_waiting(tx.now);
            return Saved::StillDue;
        }
        let is_no_listing =
            *observation == Observation::NotFound && snapshot.state == State::Unknown && !*named;
        let is_overtaken = progress.generation != ticket.generation;
        if is_overtaken && (is_no_listing || !self.is_reconciler || !progress.is_contended()) {
            progress.overtake(tx.now);
            Step::Overtaken.record(tx.now, new_steps);
            return Saved::Overtaken;
        }
        if is_no_listing {
            self.good_reads.push(GoodRead {
                key: ticket.key.clone(),
                started_at: ticket.started_at,
                previous: None,
            });
            Step::from(ticket.due.cause).record(tx.now, new_steps);
            return if progress.wait_for_refresh(ticket.started_at) {
                Saved::StillDue
            } else {
                Saved::Forgotten
            };
        }
        if let Some(part) = snapshot.newly_missing(observation).filter(|_| self.is_reconciler)
            && !progress.is_confirmed_missing(&part, tx.now)
        {
            Step::Failed.record(tx.now, new_steps);
            return Saved::StillDue;
        }
        self.apply(tx, stored, ticket, observation, is_overtaken);
        if is_overtaken { Saved::AppliedButOvertaken } else { Saved::Applied }
    }

    /// Makes the listing what the read found, and tells the feed.
    fn apply(
        &mut self,
        tx: &mut Tx<'_>,
        stored: &mut StoredListing,
        ticket: &Ticket,
        observation: &Observation,
        is_overtaken: bool,
    ) {
        let before = stored.listing();
        let presence = Presence::in_snapshot(&stored.snapshot);
        // The clock may have been put back while the library's caller read.
        let read_at = ticket.started_at.min(tx.now);
        let cause = ticket.due.cause;
        self.good_reads.push(GoodRead {
            key: ticket.key.clone(),
            started_at: read_at,
            previous: before.verified_at,
        });
        stored.progress.correct_future_times(tx.now);
        match is_overtaken {
            true => {
                stored.progress.accept_overtaken(ticket.generation, presence, observation, read_at, tx.now)
            }
            false => stored.progress.accept(presence, observation, read_at, self.confirm_after),
        }
        Step::from(cause).record(tx.now, &mut stored.new_steps);

        let snapshot = stored.snapshot.after(observation, read_at);
        stored.stock_due_at = snapshot.wants_fba_stock().then_some(tx.now);
        let is_first_read = before.state == State::Unknown;
        // A notification may be about the very thing that the read finds.
        stored.baseline &= cause != Cause::Event && !(is_first_read && stored.named);
        if stored.baseline && is_first_read {
            self.baselines.insert(stored.key.clone());
        }
        stored.baseline &= stored.stock_due_at.is_some();
        let (replaced, changes) = stored.replace_snapshot(tx, &before, snapshot, cause);
        self.replaced.entry(stored.key.clone()).or_insert(replaced);

        if cause == Cause::Event {
            self.stats.read_for_event(&stored.key, ticket.due.at, tx.now);
        } else if cause == Cause::Sweep && before.freshness == Freshness::Clean && !is_overtaken {
            let announceable = changes.into_iter().filter(|kind| kind.is_announced());
            announceable.for_each(|_| self.stats.unannounced_change(&stored.key));
        }
    }
}

/// Whether a later read is already saved, which only happens to one that its owner abandoned.
fn is_superseded(ticket: &Ticket, outcome: &ReadOutcome, progress: &Progress, now: Timestamp) -> bool {
    // Within one millisecond times can't tell, but a listing with no read ahead has none left to fail.
    let nothing_to_fail = progress.due.is_none() && !matches!(outcome, ReadOutcome::Observed(_));
    // That read may have had the key forgotten. If it has been added since, its generations began again.
    let is_due_anew = progress.due.is_some_and(|due| due != ticket.due && due.at > ticket.started_at);
    let was_added_again = progress.generation < ticket.generation
        || (progress.generation == ticket.generation && progress.verified_at.is_none() && is_due_anew);
    // No read was made in the future, whatever a wrong clock wrote.
    let saved = (progress.applied_generation, progress.verified_at.filter(|at| *at <= now));
    nothing_to_fail || was_added_again || saved > (ticket.generation, Some(ticket.started_at))
}
