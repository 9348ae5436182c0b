//! Slows a node's searches to the pace at which its database saves them. Otherwise answers pile up in memory, and on
//! SQLite the heartbeat waits behind them until the leases are lost.

use tokio::sync::watch;

/// About a second of a slow database's work.
const MOST_LISTINGS: usize = 2000;

/// How many listings have been read and are waiting for the database, over all lanes.
#[derive(Clone, Default)]
pub(super) struct Unsaved(watch::Sender<usize>);

pub(super) struct Saving<'a>(&'a Unsaved, usize);

impl Unsaved {
    pub(super) async fn until_few(&self) {
        let _ = self.0.subscribe().wait_for(|listings| *listings < MOST_LISTINGS).await;
    }

    /// They count until the guard is dropped.
    pub(super) fn add(&self, listings: usize) -> Saving<'_> {
        self.0.send_modify(|all| *all += listings);
        Saving(self, listings)
    }
}

impl Drop for Saving<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|all| *all -= self.1);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::timeout;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn searches_wait_while_many_listings_are_unsaved() {
        let unsaved = Unsaved::default();
        let may_search = async || timeout(Duration::from_secs(1), unsaved.until_few()).await.is_ok();
        let first = unsaved.add(MOST_LISTINGS - 1);
        assert!(may_search().await);
        let _second = unsaved.add(1);
        assert!(!may_search().await);
        drop(first);
        assert!(may_search().await);
    }
}
