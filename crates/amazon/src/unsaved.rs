//! Slows a node's searches to the pace at which its database saves them. Otherwise answers pile up in memory, and on
//! SQLite the heartbeat waits behind them until the leases are lost.

use tokio::sync::watch;

/// About a second of a slow database's work.
pub(crate) const MOST_LISTINGS: usize = 2000;

/// How many listings have been read and are waiting for the database, over all sellers.
#[derive(Clone, Default)]
pub(crate) struct Unsaved(watch::Sender<usize>);

/// Listings that count as unsaved until this is dropped.
pub struct Saving<'a>(&'a Unsaved, usize);

impl Unsaved {
    pub(crate) async fn until_few(&self) {
        let _ = self.0.subscribe().wait_for(|listings| *listings < MOST_LISTINGS).await;
    }

    pub(crate) fn add(&self, listings: usize) -> Saving<'_> {
        self.0.send_modify(|all| *all += listings);
        Saving(self, listings)
    }
}

impl Drop for Saving<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|all| *all -= self.1);
    }
}
