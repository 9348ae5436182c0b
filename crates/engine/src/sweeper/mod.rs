//! Looks for what no notification told, in one storefront. It runs beside its account's lane, on the
//! node that owns the seller.
//!
//! A sweep only makes listings due, and the lane reads them like any other, last. So a list that is old,
//! short or wrong can cost calls, and can never change a listing.

mod discovery;
mod on_demand;
mod shared_lists;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Account, CallError, ListedSku, SEARCH_CEILING, SkuQuery};
use trueshelf_core::sweep::{Schedule, Sweep, SweepKind};
use trueshelf_core::{Storefront, chain};
use trueshelf_store::{Store, SweptSku};

use crate::TaskHealth;

pub use on_demand::{Discovered, SweepRequest, SweepStarted, Swept};
pub(crate) use shared_lists::SharedLists;

/// Amazon's search and its reads can each be this far behind a change.
const AMAZON_LAG: Duration = Duration::from_mins(5);
const AFTER_DATABASE_FAILED: Duration = Duration::from_secs(1);
/// Also bounds how long a jump of the clock goes unnoticed.
const LONGEST_SLEEP: Duration = Duration::from_mins(1);

/// Why a run couldn't finish.
#[derive(Debug, thiserror::Error)]
enum SweepError {
    #[error(transparent)]
    Amazon(#[from] CallError),
    #[error(transparent)]
    Store(#[from] trueshelf_store::Error),
    #[error("{0}")]
    Incomplete(String),
}

pub(crate) struct Sweeper {
    pub(crate) store: Store,
    /// For each kind, in their order. A run that Amazon fails is recorded with the sweep instead.
    pub(crate) health: [TaskHealth; 3],
    pub(crate) account: Arc<Account>,
    pub(crate) storefront: Storefront,
    pub(crate) schedule: Schedule,
    /// Its account's.
    pub(crate) lists: Arc<SharedLists>,
    /// Where an operator's request is unanswered.
    pub(crate) requests: watch::Receiver<BTreeSet<Storefront>>,
}

impl Sweeper {
    /// The three run side by side, since a report can take an hour.
    pub(crate) async fn run(self, stop: CancellationToken) {
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            never = self.repeat(SweepKind::Discovery) => match never {},
            never = self.repeat(SweepKind::Recent) => match never {},
            never = self.repeat(SweepKind::Age) => match never {},
        }
    }

    async fn repeat(&self, kind: SweepKind) -> Infallible {
        let mut requests = self.requests.clone();
        loop {
            let rest =
                self.health[kind as usize].note(self.pass(kind).await).unwrap_or(AFTER_DATABASE_FAILED);
            let requested = async {
                while kind == SweepKind::Discovery && requests.changed().await.is_ok() {
                    if requests.borrow_and_update().contains(&self.storefront) {
                        return;
                    }
                }
                std::future::pending().await
            };
            let _ = tokio::time::timeout(rest, requested).await;
        }
    }

    /// Runs the sweep if it is time to, and says how long to rest.
    async fn pass(&self, kind: SweepKind) -> trueshelf_store::Result<Duration> {
        let (mut sweep, requested_at) = self.store.sweep(self.storefront.clone(), kind).await?;
        let now = self.store.now();
        match self.schedule.next_run(kind, &sweep, requested_at) {
            None => return Ok(LONGEST_SLEEP),
            Some(at) if at > now && requested_at.is_none() => {
                return Ok(at.duration_since(now).unsigned_abs().min(LONGEST_SLEEP));
            }
            Some(_) => sweep.start(now, requested_at),
        }
        // Boxed, so that a sweeper at rest is small.
        let result = match kind {
            SweepKind::Discovery => Box::pin(self.discover(&mut sweep, now, requested_at)).await,
            SweepKind::Recent => Box::pin(self.recent(&mut sweep, now)).await,
            SweepKind::Age => Box::pin(self.age(&mut sweep, now)).await,
        };
        let error = result.err().map(|error| chain(&error));
        let storefront = &self.storefront;
        match &error {
            Some(error) => tracing::warn!("the {kind} sweep of {storefront} couldn't finish: {error}"),
            None if kind == SweepKind::Discovery => {
                tracing::info!(sweep.listed, sweep.made_due, "listed the SKUs of {storefront}")
            }
            None => {
                tracing::debug!(sweep.listed, sweep.made_due, "the {kind} sweep of {storefront} has ended")
            }
        }
        sweep.end(self.store.now(), error);
        self.store.save_sweep(storefront.clone(), kind, sweep).await.map(|()| Duration::ZERO)
    }

    /// Only a quick way to many edits: some don't move the date, and a deletion has none.
    async fn recent(&self, sweep: &mut Sweep, now: Timestamp) -> Result<(), SweepError> {
        let Some(since) = sweep.covered_to else {
            sweep.covered_to = Some(now);
            return Ok(());
        };
        let mut pages = self.account.list_skus(&self.storefront, SkuQuery::UpdatedSince(since));
        let settled_after = AMAZON_LAG.min(self.schedule.recent_every);
        while let Some(page) = pages.next_page().await?.filter(|_| pages.total() <= SEARCH_CEILING) {
            sweep.listed += page.len() as u64;
            let swept = |ListedSku { sku, updated_at, .. }| {
                let read_before =
                    updated_at.and_then(|at: Timestamp| at.checked_add(settled_after).ok()).unwrap_or(now);
                SweptSku { sku, read_before: read_before.min(now), only_if_gone: false }
            };
            sweep.made_due +=
                self.store.make_swept_due(&self.storefront, page.into_iter().map(swept).collect()).await?;
        }
        if pages.is_complete() {
            sweep.covered_to = Some(since.max(now - AMAZON_LAG));
            return Ok(());
        }
        sweep.note =
            Some(format!("a search can't show all {} updated listings, so every one is due", pages.total()));
        sweep.made_due += self.store.sweep_oldest(&self.storefront, now, u64::MAX).await?;
        // New SKUs may be among them.
        self.store.request_discovery([self.storefront.clone()].into()).await?;
        sweep.covered_to = Some(now);
        Ok(())
    }

    async fn age(&self, sweep: &mut Sweep, now: Timestamp) -> Result<(), SweepError> {
        let elapsed = now.duration_since(*sweep.covered_to.get_or_insert(now)).try_into().unwrap_or_default();
        let (listings, overdue) =
            self.store.count_by_age(self.storefront.clone(), self.schedule.overdue_before(now)).await?;
        let (quota, unspent) = self.schedule.age_quota(listings, overdue, elapsed);
        sweep.made_due = self.store.sweep_oldest(&self.storefront, now, quota).await?;
        sweep.covered_to = Some(now - unspent);
        Ok(())
    }
}
