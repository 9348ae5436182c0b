//! Wakes lanes: at once on a commit that the store tells of, and by polling for everything else, which
//! is commands' commits, lost wake-ups and backoffs that have run out.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::sleep;
use trueshelf_core::{SellerId, Storefront, chain};
use trueshelf_store::Store;

const POLL_EVERY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Alarms {
    lanes: Mutex<BTreeMap<Storefront, watch::Sender<()>>>,
    /// Where an operator has asked for a sweep.
    pub(super) sweeps: watch::Sender<BTreeSet<Storefront>>,
}

impl Alarms {
    pub(super) fn set(&self, storefront: Storefront) -> watch::Sender<()> {
        self.lanes.lock().entry(storefront).or_default().clone()
    }

    pub(super) fn remove(&self, seller: &SellerId) {
        self.lanes.lock().retain(|storefront, _| storefront.seller_id != *seller);
    }

    pub(super) async fn ring(&self, store: &Store) -> Infallible {
        tokio::join!(biased; self.on_commits(store), self.on_polls(store), store.relay()).0
    }

    async fn on_commits(&self, store: &Store) -> Infallible {
        let mut commits = store.wake_ups();
        loop {
            // Falling behind loses some, and the next poll makes up for them.
            if let Ok(storefront) = commits.recv().await {
                self.wake(&storefront);
            }
        }
    }

    async fn on_polls(&self, store: &Store) -> Infallible {
        let mut failing = false;
        loop {
            sleep(POLL_EVERY).await;
            let storefronts = self.lanes.lock().keys().cloned().collect();
            let due = store.due_storefronts(storefronts).await;
            if let (Err(error), false) = (&due, std::mem::replace(&mut failing, due.is_err())) {
                tracing::error!("can't see what is due: {}", chain(error));
            }
            due.iter().flatten().for_each(|storefront| self.wake(storefront));
            if let Some(requested) = store.requested_discoveries().await.ok().filter(|it| !it.is_empty()) {
                self.sweeps.send_replace(requested);
            }
        }
    }

    fn wake(&self, storefront: &Storefront) {
        if let Some(alarm) = self.lanes.lock().get(storefront) {
            alarm.send_replace(());
        }
    }
}
