//! Reading what is due and then stopping, as the `reconcile` command does.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::{Instant, sleep};
use trueshelf_core::{Credentials, Refusal, Region, SellerId, Storefront};
use trueshelf_store::Result;

use crate::{Engine, World};

const LOOK_EVERY: Duration = Duration::from_millis(50);
const LOOK_AT_CREDENTIALS_EVERY: Duration = Duration::from_secs(1);
/// Covers a key's first two backoffs, and a refused seller's first two probes.
const SHORT_BACKOFF: Duration = Duration::from_secs(3);
/// Longer than a dead node's lease and a call's time limit together.
pub(crate) const GIVE_UP_AFTER: Duration = Duration::from_secs(30);

/// How far the reading of the listings that were due has come.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct CatchUp {
    /// Listings that were due at the start.
    pub due: u64,
    /// Listings that were due at the start and have not been read yet.
    pub unread: u64,
    /// Listings whose last read failed.
    pub failing: u64,
    /// The sellers that have listings left because Amazon refuses them.
    pub refused: Vec<RefusedAccount>,
}

/// A seller whose reads are paused.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct RefusedAccount {
    pub seller_id: SellerId,
    pub region: Region,
    #[serde(flatten)]
    pub refusal: Refusal,
}

impl CatchUp {
    /// Whether all that was due has been read.
    pub fn is_complete(&self) -> bool {
        self.unread == 0 && self.failing == 0
    }
}

impl Engine {
    /// Gets everything read that is due or failing now: by a service where one owns the seller, else here.
    pub async fn catch_up(&self, world: World, progress: impl FnMut(&CatchUp)) -> Result<CatchUp> {
        let storefronts = self.settings().storefronts();
        let (since, state) = self.retry_failing().await?;
        if state.due == 0 && self.stock_due().await? == 0 {
            return Ok(state);
        }
        let reading = async {
            let state = self.watch_backlog(&storefronts, since, state, progress).await?;
            self.wait_for_stock(&storefronts, &state).await.map(|()| state)
        };
        self.while_reading(world, reading).await
    }

    /// The same where a service does the reading, waiting for it no longer than `wait`.
    pub async fn wait_to_catch_up(&self, wait: Duration) -> Result<CatchUp> {
        let storefronts = self.settings().storefronts();
        let (since, mut latest) = self.retry_failing().await?;
        let watching =
            self.watch_backlog(&storefronts, since, latest.clone(), |state| latest = state.clone());
        tokio::time::timeout(wait, watching).await.unwrap_or(Ok(latest))
    }

    /// How many listings wait for their stock at Amazon to be read.
    pub async fn stock_due(&self) -> Result<u64> {
        self.store.count_stock_due(self.settings().storefronts(), Timestamp::MAX).await
    }

    /// Waits for the stock at Amazon of the listings that were just read, since it gives many their reason.
    pub(crate) async fn wait_for_stock(
        &self,
        storefronts: &BTreeSet<Storefront>,
        reads: &CatchUp,
    ) -> Result<()> {
        let mut storefronts = storefronts.clone();
        storefronts.retain(|it| reads.refused.iter().all(|account| account.seller_id != it.seller_id));
        let by = self.store.now() + LOOK_EVERY;
        let mut fewest = u64::MAX;
        let mut moved_at = Instant::now();
        while fewest > 0 && moved_at.elapsed() < GIVE_UP_AFTER {
            let left = self.store.count_stock_due(storefronts.clone(), by).await?;
            if left < fewest {
                fewest = left;
                moved_at = Instant::now();
            }
            sleep(LOOK_EVERY * u32::from(left > 0)).await;
        }
        Ok(())
    }

    async fn retry_failing(&self) -> Result<(Timestamp, CatchUp)> {
        self.correct_future_times().await?;
        self.store.make_checked_due(self.settings().storefronts().into_iter().collect()).await?;
        let since = self.store.retry_failing(self.settings().sellers()).await?;
        let mut state = CatchUp::default();
        self.count_outstanding(&self.settings().storefronts(), since, &mut state).await?;
        Ok((since, CatchUp { due: state.unread, ..state }))
    }

    pub(crate) async fn watch_backlog(
        &self,
        storefronts: &BTreeSet<Storefront>,
        since: Timestamp,
        mut state: CatchUp,
        mut progress: impl FnMut(&CatchUp),
    ) -> Result<CatchUp> {
        let mut fewest = u64::MAX;
        let mut most_failing = 0;
        let [mut moved_at, mut credentials_at, mut unrefused_at] = [Instant::now(); 3];
        loop {
            // Counting a long backlog is slow, and it is far from its end anyway.
            sleep(LOOK_EVERY.max(Duration::from_micros(state.unread * 10)).min(SHORT_BACKOFF)).await;
            if credentials_at.elapsed() >= LOOK_AT_CREDENTIALS_EVERY {
                state.refused = self.refused_accounts().await?;
                credentials_at = Instant::now();
            }
            let readable = self.count_outstanding(storefronts, since, &mut state).await?;
            progress(&state);
            // A key's first failure is progress too: there may be good keys behind it.
            if readable < fewest || state.failing > most_failing {
                fewest = fewest.min(readable);
                most_failing = most_failing.max(state.failing);
                moved_at = Instant::now();
            }
            if state.refused.is_empty() {
                unrefused_at = Instant::now();
            }
            let refusals_last = unrefused_at.elapsed() >= SHORT_BACKOFF;
            if state.unread == 0 || (readable == 0 && refusals_last) || moved_at.elapsed() >= GIVE_UP_AFTER {
                return Ok(state);
            }
        }
    }

    /// Updates the counts, and says how many unread listings belong to sellers that aren't refused.
    pub(crate) async fn count_outstanding(
        &self,
        storefronts: &BTreeSet<Storefront>,
        since: Timestamp,
        state: &mut CatchUp,
    ) -> Result<u64> {
        let mut outstanding = self.store.outstanding(since, SHORT_BACKOFF).await?;
        outstanding.retain(|storefront, _| storefronts.contains(storefront));
        let mut readable = 0;
        let mut unfinished = BTreeSet::new();
        state.unread = 0;
        state.failing = 0;
        let settings = self.settings();
        for account in settings.accounts() {
            let name = (&account.seller_id, account.region);
            let refused = state.refused.iter().any(|it| (&it.seller_id, it.region) == name);
            for counts in account.storefronts().filter_map(|storefront| outstanding.get(&storefront)) {
                state.unread += counts.waiting;
                state.failing += counts.failing;
                readable += if refused { 0 } else { counts.waiting };
                if counts.waiting + counts.failing > 0 {
                    unfinished.insert(name);
                }
            }
        }
        state.refused.retain(|it| unfinished.contains(&(&it.seller_id, it.region)));
        Ok(readable)
    }

    async fn refused_accounts(&self) -> Result<Vec<RefusedAccount>> {
        let mut refused = Vec::new();
        for (seller_id, accounts) in self.store.accounts().await? {
            for account in accounts.into_iter().filter(|account| account.current) {
                if let Credentials::Refused(refusal) = account.credentials {
                    refused.push(RefusedAccount {
                        seller_id: seller_id.clone(),
                        region: account.region,
                        refusal,
                    });
                }
            }
        }
        Ok(refused)
    }
}
