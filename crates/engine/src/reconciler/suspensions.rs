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
use trueshelf_core::{Credentials, MarketplaceId};

/// Half of the quota, which `doctor` and the user's other software draw on too.
const AT_MOST_EVERY: Duration = Duration::from_mins(2);
/// An application without the role won't have it soon.
const AFTER_REJECTION: Duration = Duration::from_hours(1);
const UNTIL_AUTHORISED: Duration = Duration::from_secs(5);

pub(super) struct Suspensions {
    pub(super) account: Arc<Account>,
    suspected: Notify,
    /// None until Amazon has answered.
    stores: Mutex<Option<BTreeSet<MarketplaceId>>>,
}

impl Suspensions {
    pub(super) fn new(account: Arc<Account>) -> Arc<Self> {
        Arc::new(Self { account, suspected: Notify::new(), stores: Mutex::default() })
    }

    pub(super) fn known(&self) -> Option<BTreeSet<MarketplaceId>> {
        self.stores.lock().clone()
    }

    /// A read has found a listing that can't be bought.
    pub(super) fn suspect(&self) {
        self.suspected.notify_one();
    }

    /// Asks once reads work, and again on suspicion, while a store is suspended, and with each search by date.
    pub(super) async fn watch(self: Arc<Self>, schedule: Schedule, stop: CancellationToken) {
        let watching = async {
            loop {
                while self.account.credentials() != Credentials::Ok {
                    sleep(UNTIL_AUTHORISED).await;
                }
                let rest = Box::pin(self.pass()).await;
                sleep(rest).await;
                let is_all_clear = self.known().is_some_and(|stores| stores.is_empty());
                match (is_all_clear, schedule.enabled) {
                    (false, _) => {}
                    (true, true) => drop(
                        timeout(schedule.recent_every.saturating_sub(rest), self.suspected.notified()).await,
                    ),
                    (true, false) => self.suspected.notified().await,
                }
            }
        };
        stop.run_until_cancelled(watching).await;
    }

    /// Says how long to rest.
    async fn pass(&self) -> Duration {
        match self.account.suspended_marketplaces().await {
            Ok(stores) => *self.stores.lock() = Some(stores),
            Err(error) => {
                tracing::warn!(seller = %self.account.seller_id, "can't tell whether a store is suspended: {error}");
                if matches!(error, CallError::Rejected(_)) {
                    return AFTER_REJECTION;
                }
            }
        }
        AT_MOST_EVERY
    }
}
