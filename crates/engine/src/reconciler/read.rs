//! One of a lane's calls: making it, having its answer checked, and saving what it found.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use trueshelf_amazon::{CallError, Operation, Permit, Shown, search_can_carry};
use trueshelf_core::MarketplaceId;
use trueshelf_core::listing::{Cause, Failure, Observation};
use trueshelf_core::self_check::{Route, SelfChecks, Sighting};
use trueshelf_store::{Read, ReadBy, ReadOutcome, Saved, Ticket};

use super::answer::{Answer, Heard, Lookup, background};
use super::lane::{Lane, Plan};
use crate::metrics;

const AFTER_FAILED_SAVE: Duration = Duration::from_secs(1);
/// After a shared call fails, stores are read alone for this long. Those reads tell whose fault it was.
const SHARING_PAUSE: Duration = Duration::from_secs(5);

/// A key that is given no outcome has nothing recorded, and is asked for again.
impl Lane {
    pub(super) async fn read(&self, Plan { route, stores, tickets, .. }: &Plan, permit: Permit) {
        self.shortcuts.update(SelfChecks::earn);
        let Some(route) = *route else {
            let outcome = self.get(permit, &tickets[0]).await;
            return self.save(tickets.iter().zip([outcome])).await;
        };
        let (carried, for_get): (Vec<_>, Vec<_>) =
            tickets.iter().partition(|it| route == Route::SharedGet || search_can_carry(&it.key.sku));
        let for_get = for_get.into_iter().map(|ticket| (ticket, Some(ReadOutcome::NeedsGet)));
        let mut seen = BTreeSet::new();
        let skus: Vec<_> =
            carried.iter().map(|it| &it.key.sku).filter(|sku| seen.insert(*sku)).cloned().collect();
        if skus.is_empty() {
            drop(permit);
            return self.save(for_get).await;
        }

        let lookup = Lookup { route, stores: stores.clone(), skus };
        let (mut answer, failure) = match self.look_up(lookup, permit, &carried).await {
            Ok(checked) => checked,
            Err(error) => {
                let failed: Vec<_> =
                    carried.into_iter().map(|ticket| (ticket, self.after_failure(route, &error))).collect();
                return self.save(failed.into_iter().chain(for_get)).await;
            }
        };
        let saving = self.shortcuts.while_saving().await;
        let outcomes = carried.into_iter().map(|ticket| {
            let heard = answer.listings.remove(&ticket.key).map_or(Heard::Nothing, |(_, heard)| heard);
            (ticket, self.outcome(route, ticket, heard, failure.as_ref()))
        });
        self.save(outcomes.collect::<Vec<_>>().into_iter().chain(for_get)).await;
        drop(saving);
        if answer.checks > 0 {
            self.shortcuts.save().await;
        }
    }

    async fn get(&self, permit: Permit, ticket: &Ticket) -> Option<ReadOutcome> {
        let result = self.watched(&ticket.key.marketplace_id, Operation::Get, permit.get(&ticket.key)).await;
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

    /// Gives the answer, and why samples that it needs couldn't be taken, if so.
    async fn look_up(
        &self,
        lookup: Lookup,
        permit: Permit,
        tickets: &[&Ticket],
    ) -> Result<(Answer, Option<CallError>), CallError> {
        let result = match lookup.route {
            Route::Search => self.watched(&lookup.stores[0], Operation::Search, lookup.ask(permit)).await,
            Route::SharedSearch | Route::SharedGet => lookup.ask(permit).await,
        };
        if let Err(error @ (CallError::Rejected(_) | CallError::Unavailable(_))) = &result {
            let call = if lookup.route.is_shared() { "a read of several stores" } else { "a search" };
            tracing::warn!(seller = %self.account.seller_id, "{call} failed: {error}");
        }
        self.shortcuts.update(|checks| note_sightings(checks, &lookup, &result));
        let (shown, rejection) = match result {
            Ok(shown) => (shown.unwrap_or_default(), None),
            Err(CallError::Rejected(error)) => (Shown::new(), Some(error)),
            Err(error) => return Err(error),
        };
        let mut answer =
            Answer::new(lookup, tickets.iter().map(|it| (it.key.clone(), background(it))), shown);
        if answer.lookup.route.is_shared() {
            self.sampler.check_use(&mut answer, rejection.as_deref()).await;
        }
        let failure =
            if self.shortcuts.are_checked() { self.sampler.check(&mut answer).await.err() } else { None };
        Ok((answer, failure))
    }

    /// A call for one store, which that store's [`Health`](super::health::Health) is told of.
    async fn watched<T>(
        &self,
        store: &MarketplaceId,
        operation: Operation,
        calling: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let call = self.state.lock().health.entry(store.clone()).or_default().start();
        let result = calling.await;
        self.state.lock().health.entry(store.clone()).or_default().end(call, operation, result)
    }

    fn outcome(
        &self,
        route: Route,
        ticket: &Ticket,
        heard: Heard,
        failure: Option<&CallError>,
    ) -> Option<ReadOutcome> {
        let is_trusted =
            |kinds| !self.shortcuts.are_checked() || self.shortcuts.look(|it| it.trusts(route, kinds));
        match (heard, failure) {
            (Heard::Got(observation), _) => Some(ReadOutcome::Observed(observation)),
            (Heard::Shown(document, ref kinds), _) if is_trusted(kinds) => {
                Some(ReadOutcome::Observed(Observation::Found(document)))
            }
            _ if !self.shortcuts.allows(route) => None,
            (
                Heard::Shown(..) | Heard::Nothing,
                Some(CallError::Rejected(error) | CallError::Unavailable(error)),
            ) => {
                let error = format!("a search's answer couldn't be checked: {error}");
                self.after_failure(route, &CallError::Unavailable(error))
            }
            (Heard::Shown(..) | Heard::Nothing, Some(error)) => self.after_failure(route, error),
            (Heard::Nothing, None) => None,
            (Heard::Shown(..) | Heard::Unsettled, _) if route.is_shared() => {
                self.state.lock().leftovers.insert(ticket.key.clone());
                None
            }
            (Heard::Shown(..) | Heard::Unsettled, _) => Some(ReadOutcome::NeedsGet),
        }
    }

    fn after_failure(&self, route: Route, error: &CallError) -> Option<ReadOutcome> {
        if route.is_shared() && matches!(error, CallError::Unavailable(_)) {
            self.state.lock().no_sharing_until = Instant::now() + SHARING_PAUSE;
            return None;
        }
        self.outcome_of(error)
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

    async fn save(&self, outcomes: impl Iterator<Item = (&Ticket, Option<ReadOutcome>)>) {
        let reads: Vec<_> =
            outcomes.filter_map(|(ticket, it)| Some(Read { ticket: ticket.clone(), outcome: it? })).collect();
        if reads.is_empty() {
            return;
        }
        self.count_unbuyable(&reads);
        let asked: Vec<_> = reads.iter().map(|read| read.ticket.due).collect();
        let by = ReadBy::Reconciler { confirm_after: self.confirm_after.clone() };
        let saved = {
            let _unsaved = self.account.count_unsaved(reads.len());
            self.store.finish_reads(reads, by).await
        };
        let Some(saved) = self.saving.note(saved) else {
            return sleep(AFTER_FAILED_SAVE).await;
        };
        let now = self.store.now();
        for (due, saved) in asked.iter().zip(saved) {
            if due.cause == Cause::Event && saved == Saved::Applied {
                metrics::count_verified(now.duration_since(due.at).try_into().unwrap_or_default());
            }
        }
    }

    fn count_unbuyable(&self, reads: &[Read]) {
        let by_store = &mut self.state.lock().unbuyable_in_a_row;
        for Read { ticket, outcome } in reads {
            let ReadOutcome::Observed(found) = outcome else { continue };
            let in_a_row = by_store.entry(ticket.key.marketplace_id.clone()).or_default();
            *in_a_row = if found.is_buyable() { 0 } else { in_a_row.saturating_add(1) };
            if *in_a_row > 0 {
                self.suspensions.suspect(*in_a_row);
            }
        }
    }
}

fn note_sightings(checks: &mut SelfChecks, lookup: &Lookup, result: &Result<Option<Shown>, CallError>) {
    match (lookup.route, result) {
        (Route::Search, Ok(Some(shown))) => {
            checks.see(Sighting::LeftOutOfSearch, lookup.skus.len() - shown.len());
            checks.see(
                Sighting::SearchedWithoutSummary,
                shown.values().flatten().filter(|it| !it.has_summary()).count(),
            );
        }
        (Route::Search, _) => {}
        (route, Ok(Some(shown))) => {
            let is_partial = route == Route::SharedGet && shown.len() < lookup.stores.len();
            checks.see(Sighting::SharedGetPartlyAnswered, is_partial.into());
            checks.see(Sighting::StoreNotPlaced, shown.values().filter(|it| it.is_none()).count());
        }
        (_, Ok(None)) => checks.see(Sighting::SharedGetNotFound, 1),
        (_, Err(CallError::Rejected(_))) => checks.see(Sighting::SharedCallRejected, 1),
        (_, Err(_)) => {}
    }
}
