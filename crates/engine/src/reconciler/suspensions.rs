//! Asks Amazon whether it has suspended all of an account's listings in a store. No listing says so: each
//! is simply unbuyable.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Account, CallError};
use trueshelf_core::sweep::Schedule;
use trueshelf_core::{Credentials, MarketplaceId, Storefront, chain};
use trueshelf_store::Store;

/// Half of the quota, which `doctor` and the user's other software draw on too.
const AT_MOST_EVERY: Duration = Duration::from_mins(2);
/// An application without the role won't have it soon.
const AFTER_REJECTION: Duration = Duration::from_hours(1);
const UNTIL_AUTHORISED: Duration = Duration::from_secs(5);
/// So many reads in a row of one store, with nothing to buy, have Amazon asked at once.
const UNBUYABLE_IN_A_ROW: u32 = 5;
/// A suspension's end is reported once its listings have had this long to be read, or they would be a wave.
const READ_AGAIN_WITHIN: Duration = Duration::from_secs(10);

pub(super) struct Suspensions {
    pub(super) account: Arc<Account>,
    suspected: Notify,
    likely: Notify,
    /// None until Amazon has answered.
    stores: Mutex<Option<BTreeSet<MarketplaceId>>>,
}

impl Suspensions {
    pub(super) fn new(account: Arc<Account>) -> Arc<Self> {
        Arc::new(Self { account, suspected: Notify::new(), likely: Notify::new(), stores: Mutex::default() })
    }

    pub(super) fn known(&self) -> Option<BTreeSet<MarketplaceId>> {
        self.stores.lock().clone()
    }

    /// A read has found a listing that can't be bought, as have the `in_a_row - 1` before it in its store.
    pub(super) fn suspect(&self, in_a_row: u32) {
        if in_a_row == UNBUYABLE_IN_A_ROW { &self.likely } else { &self.suspected }.notify_one();
    }

    /// Asks once reads work, and again on suspicion, while a store is suspended, and with each search by date.
    pub(super) async fn watch(self: Arc<Self>, store: Store, schedule: Schedule, stop: CancellationToken) {
        let watching = async {
            // Never twice in a row: the quota takes a quarter of an hour to refill, and the next owner needs it too.
            let mut may_ask_early = true;
            loop {
                while self.account.credentials() != Credentials::Ok {
                    let _ = timeout(UNTIL_AUTHORISED, self.suspected.notified()).await;
                }
                let rest = Box::pin(self.pass(&store)).await;
                may_ask_early = tokio::select! {
                    biased;
                    () = self.likely.notified(), if may_ask_early && rest != AFTER_REJECTION => false,
                    () = self.until_next(rest, schedule) => true,
                };
            }
        };
        stop.run_until_cancelled(watching).await;
    }

    async fn until_next(&self, rest: Duration, schedule: Schedule) {
        sleep(rest).await;
        if self.known().is_some_and(|stores| stores.is_empty()) {
            let longest =
                if schedule.enabled { schedule.recent_every.saturating_sub(rest) } else { Duration::MAX };
            let _ = timeout(longest, self.suspected.notified()).await;
        }
    }

    /// Says how long to rest.
    async fn pass(&self, store: &Store) -> Duration {
        let seller_id = &self.account.seller_id;
        let suspended = match self.account.suspended_marketplaces().await {
            Ok(suspended) => suspended,
            Err(error) => {
                tracing::warn!(seller = %seller_id, "can't tell whether a store is suspended: {error}");
                return if matches!(error, CallError::Rejected(_)) { AFTER_REJECTION } else { AT_MOST_EVERY };
            }
        };
        // Amazon may announce nothing as the listings come back.
        for marketplace_id in self.known().unwrap_or_default().difference(&suspended).cloned() {
            let storefront = Storefront { seller_id: seller_id.clone(), marketplace_id };
            if let Err(error) = store.sweep_oldest(&storefront, store.now(), u64::MAX).await {
                tracing::warn!("can't have {storefront} read again, now that it sells: {}", chain(&error));
                return AT_MOST_EVERY;
            }
            sleep(READ_AGAIN_WITHIN).await;
        }
        *self.stores.lock() = Some(suspended);
        AT_MOST_EVERY
    }
}
