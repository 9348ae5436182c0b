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
/// As many as the application's quota can serve. A lane with a backlog is always due, and each waking costs it a query.
const WAKES_PER_POLL: usize = 20;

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
        let (mut failing, mut last_woken) = (false, None);
        loop {
            sleep(POLL_EVERY).await;
            let storefronts = self.lanes.lock().keys().cloned().collect();
            let due = store.due_storefronts(storefronts).await;
            if let (Err(error), false) = (&due, std::mem::replace(&mut failing, due.is_err())) {
                tracing::error!("can't see what is due: {}", chain(error));
            }
            for storefront in next_in_turn(due.unwrap_or_default(), last_woken.as_ref()) {
                self.wake(last_woken.insert(storefront));
            }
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

fn next_in_turn<T: Ord>(mut due: Vec<T>, last: Option<&T>) -> Vec<T> {
    due.sort();
    let had_their_turn = due.partition_point(|it| Some(it) <= last);
    due.rotate_left(had_their_turn);
    due.truncate(WAKES_PER_POLL);
    due
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_poll_wakes_all_of_a_few_and_goes_round_many() {
        assert_eq!(next_in_turn(vec![3, 1, 2], Some(&2)), [3, 1, 2]);
        let many = || Vec::from_iter(0..50);
        assert_eq!(next_in_turn(many(), None), Vec::from_iter(0..20));
        assert_eq!(next_in_turn(many(), Some(&39)), Vec::from_iter((40..50).chain(0..10)));
    }
}
