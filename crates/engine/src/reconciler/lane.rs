//! Reads one storefront: one loop spends the quota for get, another that for search.
//!
//! A loop waits for its permit first and takes its tickets second. The later a ticket is taken, the more
//! events its read covers, and the less likely it is to be overtaken.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Account, CallError, Operation, Permit, Priority, SEARCH_SIZE, search_can_carry};
use trueshelf_core::listing::{Cause, Failure, Observation};
use trueshelf_core::{Credentials, Sku, Storefront};
use trueshelf_store::{Fence, Read, ReadBy, ReadOutcome, Saved, Store, Ticket};

use super::choice;
use super::health::Health;
use super::suspensions::Suspensions;
use crate::{AmazonSettings, Engine, TaskHealth, metrics};

/// For each of the two operations.
const MAX_CALLS_IN_FLIGHT: usize = 32;
/// How long a lane that is stopping waits for its calls. A read that it abandons simply stays due.
const GRACE: Duration = Duration::from_secs(2);
/// How soon the wait of a sweep or a write check for quota gives way to an event. An ordinary wait is over before this.
const LOOK_FOR_EVENTS_EVERY: Duration = Duration::from_millis(250);
const AFTER_FAILED_SAVE: Duration = Duration::from_secs(1);

pub(super) struct Lane {
    store: Store,
    choosing: TaskHealth,
    saving: TaskHealth,
    account: Arc<Account>,
    storefront: Storefront,
    fence: Fence,
    batch: bool,
    confirm_after: Arc<[Duration]>,
    suspensions: Arc<Suspensions>,
    wake_up: watch::Sender<()>,
    /// Locked from the query for what is due until its answer is claimed, so no key is read twice at once.
    in_flight: tokio::sync::Mutex<BTreeSet<Sku>>,
    state: Mutex<State>,
}

struct State {
    rng: fastrand::Rng,
    jumped_last: bool,
    unbuyable_in_a_row: u32,
    health: Health,
}

impl Lane {
    pub(super) fn new(
        engine: &Engine,
        suspensions: Arc<Suspensions>,
        storefront: Storefront,
        fence: Fence,
        settings: &AmazonSettings,
        wake_up: watch::Sender<()>,
        rng: fastrand::Rng,
    ) -> Arc<Self> {
        Arc::new(Self {
            store: engine.store.clone(),
            choosing: engine.task_health(format!("choosing what to read of {storefront}")),
            saving: engine.task_health(format!("saving the reads of {storefront}")),
            account: suspensions.account.clone(),
            suspensions,
            storefront,
            fence,
            batch: settings.batch,
            confirm_after: settings.confirm_after.clone(),
            wake_up,
            in_flight: tokio::sync::Mutex::default(),
            state: State { rng, jumped_last: false, unbuyable_in_a_row: 0, health: Health::default() }.into(),
        })
    }

    pub(super) async fn run(self: Arc<Self>, stop: CancellationToken) {
        let mut gets = JoinSet::new();
        let mut searches = JoinSet::new();
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            never = self.call_repeatedly(Operation::Get, &mut gets) => match never {},
            never = self.call_repeatedly(Operation::Search, &mut searches), if self.batch => match never {},
        }
        let _ = timeout(GRACE, async { tokio::join!(biased; gets.join_all(), searches.join_all()) }).await;
    }

    async fn call_repeatedly(self: &Arc<Self>, operation: Operation, reads: &mut JoinSet<()>) -> Infallible {
        let mut wake_up = self.wake_up.subscribe();
        loop {
            while let Some(ended) = reads.try_join_next() {
                ended.expect("a read panicked");
            }
            if reads.len() >= MAX_CALLS_IN_FLIGHT {
                reads.join_next().await.transpose().expect("a read panicked");
            }
            wake_up.mark_unchanged();
            let Some(first) = self.choose(operation, false).await.into_iter().next() else {
                let _ = wake_up.changed().await;
                continue;
            };
            let priority =
                if first.due.cause >= Cause::Write { Priority::Background } else { Priority::Normal };
            let permit = tokio::select! {
                biased;
                permit = self.account.permit(operation, priority) => permit,
                () = self.until_urgent(operation), if priority == Priority::Background => continue,
            };
            let tickets = self.choose(operation, true).await;
            if !tickets.is_empty() {
                reads.spawn(self.clone().read(operation, permit, tickets));
                // What is left may now suit the other loop.
                self.wake_up.send_replace(());
            }
        }
    }

    async fn until_urgent(&self, operation: Operation) {
        loop {
            sleep(LOOK_FOR_EVENTS_EVERY).await;
            if self.choose(operation, false).await.first().is_some_and(|it| it.due.cause < Cause::Write) {
                return;
            }
        }
    }

    /// What a call of this operation would ask for now. With `claim`, those keys are then in flight.
    async fn choose(&self, operation: Operation, claim: bool) -> Vec<Ticket> {
        let mut in_flight = self.in_flight.lock().await;
        let limit = in_flight.len() + 2 * SEARCH_SIZE;
        let due = self.store.due(self.storefront.clone(), self.fence, limit).await;
        // After a failure, a later poll wakes this lane again.
        let mut due = self.choosing.note(due).unwrap_or_default();
        for line in [&mut due.searchable, &mut due.by_get, &mut due.newest] {
            line.retain(|ticket| !in_flight.contains(&ticket.key.sku));
        }

        // A probe is wasted on a key that Amazon has rejected before, while there is any other.
        if !due.searchable.is_empty() && matches!(self.account.credentials(), Credentials::Refused(_)) {
            due.by_get.clear();
        }

        let mut state = self.state.lock();
        let searching = self.batch && !state.health.search_is_backing_off();
        let tickets = match operation {
            Operation::Search if searching => choice::for_search(due, self.account.has_quota(Operation::Get)),
            Operation::Get => {
                let Some((ticket, jumps)) = choice::for_get(&due, searching, !state.jumped_last) else {
                    return Vec::new();
                };
                state.jumped_last = if claim { jumps } else { state.jumped_last };
                vec![ticket.clone()]
            }
            _ => Vec::new(),
        };
        if claim {
            in_flight.extend(tickets.iter().map(|ticket| ticket.key.sku.clone()));
        }
        tickets
    }

    async fn read(self: Arc<Self>, operation: Operation, permit: Permit, tickets: Vec<Ticket>) {
        let outcomes = match operation {
            Operation::Get => vec![self.get(permit, &tickets[0]).await],
            _ => self.search(permit, &tickets).await,
        };
        let reads = tickets.iter().zip(outcomes);
        let reads: Vec<_> =
            reads.filter_map(|(ticket, it)| Some(Read { ticket: ticket.clone(), outcome: it? })).collect();
        if !reads.is_empty() {
            self.save(reads).await;
        }

        let mut in_flight = self.in_flight.lock().await;
        for ticket in &tickets {
            in_flight.remove(&ticket.key.sku);
        }
        self.wake_up.send_replace(());
    }

    fn count_unbuyable(&self, reads: &[Read]) {
        let in_a_row = &mut self.state.lock().unbuyable_in_a_row;
        for read in reads {
            match &read.outcome {
                ReadOutcome::Observed(found) if found.is_buyable() => *in_a_row = 0,
                ReadOutcome::Observed(_) => {
                    *in_a_row = in_a_row.saturating_add(1);
                    self.suspensions.suspect(*in_a_row);
                }
                _ => {}
            }
        }
    }

    async fn save(&self, reads: Vec<Read>) {
        self.count_unbuyable(&reads);
        let asked: Vec<_> = reads.iter().map(|read| read.ticket.due).collect();
        let by = ReadBy::Reconciler { confirm_after: self.confirm_after.clone() };
        let Some(saved) = self.saving.note(self.store.finish_reads(reads, by).await) else {
            return sleep(AFTER_FAILED_SAVE).await;
        };
        let now = self.store.now();
        for (due, saved) in asked.iter().zip(saved) {
            if due.cause == Cause::Event && saved == Saved::Applied {
                metrics::count_verified(now.duration_since(due.at).try_into().unwrap_or_default());
            }
        }
    }

    /// No outcome means that nothing is to be recorded, and the key is asked for again.
    async fn get(&self, permit: Permit, ticket: &Ticket) -> Option<ReadOutcome> {
        let call = self.state.lock().health.start();
        let result = permit.get(&ticket.key).await;
        let result = self.state.lock().health.end(call, Operation::Get, result);
        match result {
            Ok(observation) => Some(ReadOutcome::Observed(observation)),
            Err(error) => {
                if matches!(error, CallError::Rejected(_) | CallError::Unavailable(_)) {
                    tracing::warn!("can't read {}: {error}", ticket.key);
                }
                self.outcome_of(&error)
            }
        }
    }

    async fn search(&self, permit: Permit, tickets: &[Ticket]) -> Vec<Option<ReadOutcome>> {
        let skus: Vec<_> =
            tickets.iter().map(|ticket| &ticket.key.sku).filter(|sku| search_can_carry(sku)).collect();
        if skus.is_empty() {
            return vec![Some(ReadOutcome::NeedsGet); tickets.len()];
        }
        let call = self.state.lock().health.start();
        let result = permit.search(&self.storefront, &skus).await;
        let mut result = self.state.lock().health.end(call, Operation::Search, result);
        if let Err(error @ (CallError::Rejected(_) | CallError::Unavailable(_))) = &result {
            tracing::warn!(seller = %self.storefront.seller_id, "a search failed: {error}");
        }

        let outcome = |ticket: &Ticket| match &mut result {
            Ok(found) => Some(match found.remove(&ticket.key.sku) {
                Some(document) => ReadOutcome::Observed(Observation::Found(document)),
                None => ReadOutcome::NeedsGet,
            }),
            Err(CallError::Rejected(_)) => Some(ReadOutcome::NeedsGet),
            Err(_) if !search_can_carry(&ticket.key.sku) => Some(ReadOutcome::NeedsGet),
            Err(error) => self.outcome_of(error),
        };
        tickets.iter().map(outcome).collect()
    }

    fn outcome_of(&self, error: &CallError) -> Option<ReadOutcome> {
        let isolate = match error {
            CallError::Again => return None,
            CallError::Refused(refusal) => return Some(ReadOutcome::Refused(refusal.to_string())),
            CallError::Rejected(_) => true,
            CallError::Unavailable(_) => false,
        };
        let failure = Failure { error: error.to_string(), isolate };
        Some(ReadOutcome::Failed { failure, jitter: self.state.lock().rng.f64() })
    }
}
