//! Saves reads. This is the only place where a listing's state is set.
//!
//! A read runs outside any transaction, so by the time it ends it may be stale. It is saved only if,
//! in the saving transaction, its ticket's fence and generation are still the latest.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use trueshelf_core::change::{ListingChange, differences};
use trueshelf_core::listing::{Cause, Failure, Freshness, Observation, Progress, Snapshot, State, Step};

use super::rows::{self, Stored};
use super::stream::Measures;
use crate::ops::feed::NewChange;
use crate::ops::leases;
use crate::sql::{Access, Tx};
use crate::{Result, Store, Ticket};

/// A read that has ended.
#[derive(Debug, Clone)]
pub struct Read {
    /// What it started from.
    pub ticket: Ticket,
    /// How it ended.
    pub outcome: ReadOutcome,
}

/// How a read ended.
#[derive(Debug, Clone)]
pub enum ReadOutcome {
    /// Amazon gave an answer that counts.
    Observed(Observation),
    /// It failed, and the listing backs off.
    Failed {
        /// Why.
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
    /// The read was dropped, since the listing was declared changed while it ran.
    Overtaken,
    /// The read was dropped, since the seller has had another owner.
    Fenced,
    /// The read found nothing to apply, and the listing stays due.
    StillDue,
}

impl Store {
    /// Saves the reads whose tickets still hold. `confirm_after` times the follow-ups to any that
    /// disagree with their notification.
    pub async fn finish_reads(&self, reads: Vec<Read>, confirm_after: Arc<[Duration]>) -> Result<Vec<Saved>> {
        self.write_as(Access::write_of(reads.len()), move |tx| finish(tx, &reads, &confirm_after)).await
    }
}

fn finish(tx: &mut Tx<'_>, reads: &[Read], confirm_after: &[Duration]) -> Result<Vec<Saved>> {
    let fences = leases::hold_fences(tx, &reads.iter().map(|read| &read.ticket.key.seller_id).collect())?;
    let owned = |ticket: &Ticket| fences.get(&ticket.key.seller_id) == Some(&ticket.fence);
    let keys: BTreeSet<_> =
        reads.iter().map(|read| &read.ticket).filter(|t| owned(t)).map(|t| &t.key).collect();
    let mut listings = rows::lock(tx, &keys)?;

    let (mut replaced, mut measures) = (BTreeMap::new(), Measures::default());
    let mut save = |Read { ticket, outcome }: &Read| {
        let Some(stored) = listings.get_mut(&ticket.key).filter(|_| owned(ticket)) else {
            return Saved::Fenced;
        };
        let progress = &mut stored.progress;
        if is_superseded(ticket, outcome, progress) {
            return Saved::Overtaken;
        }
        match outcome {
            ReadOutcome::Observed(_) if progress.generation != ticket.generation => {
                progress.overtake(tx.now);
                Step::Overtaken.record(tx.now, &mut stored.new_steps);
                return Saved::Overtaken;
            }
            ReadOutcome::Observed(observation) => {
                let before = apply(tx, stored, ticket, observation, confirm_after, &mut measures);
                replaced.entry(ticket.key.clone()).or_insert(before);
                return Saved::Applied;
            }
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
    };
    let saved = reads.iter().map(&mut save).collect();

    rows::save_progress(tx, listings.values())?;
    let pairs = replaced.iter().map(|(key, before)| (&listings[key], before));
    rows::save_snapshots(
        tx,
        &pairs.filter(|(stored, before)| stored.snapshot != **before).collect::<Vec<_>>(),
    )?;
    measures.save(tx).map(|()| saved)
}

/// Whether a later read is already saved, which only happens to one that its owner abandoned.
fn is_superseded(ticket: &Ticket, outcome: &ReadOutcome, progress: &Progress) -> bool {
    // Within one millisecond times can't tell, but a listing with no read ahead has none left to fail.
    let nothing_to_fail = progress.due.is_none() && !matches!(outcome, ReadOutcome::Observed(_));
    let saved = (progress.applied_generation, progress.verified_at);
    nothing_to_fail || saved > (ticket.generation, Some(ticket.started_at))
}

/// Makes the listing what the read found, tells the feed, and gives back the snapshot that it replaced.
fn apply(
    tx: &mut Tx<'_>,
    stored: &mut Stored,
    ticket: &Ticket,
    observation: &Observation,
    confirm_after: &[Duration],
    measures: &mut Measures,
) -> Snapshot {
    let before = stored.listing();
    let snapshot = stored.snapshot.after(observation, ticket.started_at);
    let replaced = std::mem::replace(&mut stored.snapshot, snapshot);
    stored.progress.accept(observation, ticket.started_at, confirm_after);
    Step::from(ticket.due.cause).record(tx.now, &mut stored.new_steps);

    if ticket.due.cause == Cause::Event {
        measures.read_for_event(&stored.key, ticket.due.at, tx.now);
    }
    if stored.snapshot.state == State::NotFound && !matches!(replaced.state, State::NotFound | State::Unknown)
    {
        measures.vanished(&stored.key);
    }
    for difference in &differences(&replaced, &stored.snapshot) {
        if ticket.due.cause == Cause::Sweep
            && before.freshness == Freshness::Clean
            && difference.kind.is_announced()
        {
            measures.unannounced_change(&stored.key);
        }
        stored.snapshot.version += 1;
        let (key, version, cause) = (&stored.key, stored.snapshot.version, ticket.due.cause);
        let change =
            ListingChange { key, version, cause, difference, before: &before, after: &stored.listing() };
        tx.changes.push(
            NewChange::new(difference.kind, Some(key.seller_id.clone()), &change).of_listing(key.clone()),
        );
    }
    replaced
}
