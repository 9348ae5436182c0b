//! Wakes lanes: at once on a commit that the store tells of, and by polling for everything else, which
//! is commands' commits, lost wake-ups and backoffs that have run out.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::sleep;
use trueshelf_core::{SellerId, Storefront};
use trueshelf_store::Store;

use crate::TaskHealth;

const POLL_EVERY: Duration = Duration::from_millis(200);
const CHECKS_EVERY: Duration = Duration::from_secs(1);
/// As many as the application's quota can serve. A lane with a backlog is always due, and each waking costs it a query.
const REMINDERS_PER_POLL: usize = 20;

#[derive(Default)]
pub(super) struct WakeUps {
    lanes: Mutex<BTreeMap<Storefront, watch::Sender<()>>>,
    /// Where an operator has asked for a sweep.
    pub(super) sweeps: watch::Sender<BTreeSet<Storefront>>,
}

impl WakeUps {
    pub(super) fn register(&self, storefront: Storefront, lane: watch::Sender<()>) {
        self.lanes.lock().insert(storefront, lane);
    }

    pub(super) fn remove(&self, seller: &SellerId) {
        self.lanes.lock().retain(|storefront, _| storefront.seller_id != *seller);
    }

    pub(super) async fn run(&self, store: &Store, health: TaskHealth) -> Infallible {
        tokio::join!(biased; self.on_commits(store), self.on_polls(store, health), store.relay()).0
    }

    /// Makes listings due as the times of their write checks come. That commit wakes their lanes.
    pub(super) async fn serve_write_checks(&self, store: &Store, health: TaskHealth) -> Infallible {
        loop {
            sleep(CHECKS_EVERY).await;
            let storefronts = self.lanes.lock().keys().cloned().collect();
            health.note(store.make_checked_due(storefronts).await);
        }
    }

    async fn on_commits(&self, store: &Store) -> Infallible {
        let mut commits = store.wake_ups();
        loop {
            // Falling behind loses some, and polling makes up for them.
            if let Ok(storefront) = commits.recv().await {
                self.wake(&storefront);
            }
        }
    }

    async fn on_polls(&self, store: &Store, health: TaskHealth) -> Infallible {
        let mut round_robin = RoundRobin::new();
        loop {
            sleep(POLL_EVERY).await;
            health.note(self.poll(store, &mut round_robin).await);
        }
    }

    async fn poll(
        &self,
        store: &Store,
        round_robin: &mut RoundRobin<Storefront>,
    ) -> trueshelf_store::Result<()> {
        let storefronts = self.lanes.lock().keys().cloned().collect();
        let due = store.due_storefronts(storefronts).await?;
        round_robin.next(due.into_iter().collect()).iter().for_each(|storefront| self.wake(storefront));
        let requested = store.requested_discoveries().await?;
        if !requested.is_empty() {
            self.sweeps.send_replace(requested);
        }
        Ok(())
    }

    fn wake(&self, storefront: &Storefront) {
        if let Some(wake_up) = self.lanes.lock().get(storefront) {
            wake_up.send_replace(());
        }
    }
}

/// Which of the lanes that are due a poll wakes: all that have just become so, and the others in turn.
struct RoundRobin<T> {
    was_due: BTreeSet<T>,
    last_reminded: Option<T>,
}

impl<T: Ord + Clone> RoundRobin<T> {
    fn new() -> Self {
        Self { was_due: BTreeSet::new(), last_reminded: None }
    }

    fn next(&mut self, due: BTreeSet<T>) -> Vec<T> {
        let mut still_due: Vec<_> = due.intersection(&self.was_due).cloned().collect();
        let had_their_turn = still_due.partition_point(|it| Some(it) <= self.last_reminded.as_ref());
        still_due.rotate_left(had_their_turn);
        still_due.truncate(REMINDERS_PER_POLL);
        self.last_reminded = still_due.last().cloned();
        let woken = due.difference(&self.was_due).cloned().chain(still_due).collect();
        self.was_due = due;
        woken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_poll_wakes_what_is_newly_due_and_goes_round_the_rest() {
        let mut round_robin = RoundRobin::new();
        assert_eq!(round_robin.next((0..50).collect()), Vec::from_iter(0..50));
        assert_eq!(round_robin.next((0..50).collect()), Vec::from_iter(0..20));
        assert_eq!(round_robin.next((0..51).collect()), Vec::from_iter((50..51).chain(20..40)));
        assert_eq!(round_robin.next((0..50).collect()), Vec::from_iter((40..50).chain(0..10)));
        assert_eq!(round_robin.next((0..3).collect()), [0, 1, 2]);
    }
}
