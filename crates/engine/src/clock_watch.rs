//! Notices that the clock was put back, and has the store repair the times that it wrote while it was ahead.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use trueshelf_store::Result;

use crate::Engine;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A step back that no look saw, and a write that raced with the repair, are caught by repairing regardless.
const REPAIR_EVERY: Duration = Duration::from_mins(1);

impl Engine {
    pub(crate) async fn watch_clock(self, stop: CancellationToken) {
        let health = self.task_health("watching the clock");
        let watching = async {
            let mut last_seen = None;
            let mut repair_at = Instant::now();
            loop {
                health.note(self.look_at_clock(&mut last_seen, &mut repair_at).await);
                sleep(LOOK_EVERY).await;
            }
        };
        stop.run_until_cancelled(watching).await;
    }

    async fn look_at_clock(&self, last_seen: &mut Option<Timestamp>, repair_at: &mut Instant) -> Result<()> {
        let now = self.store.database_time().await?;
        if last_seen.replace(now) > Some(now) {
            *repair_at = Instant::now();
        }
        if Instant::now() >= *repair_at {
            self.correct_future_times().await?;
            *repair_at = Instant::now() + REPAIR_EVERY;
        }
        Ok(())
    }

    pub(crate) async fn correct_future_times(&self) -> Result<()> {
        // It repairs every seller's times, so a caller with a scope leaves it to the service.
        if !self.store.scope().is_everything() {
            return Ok(());
        }
        let listings = self.store.correct_future_times(self.settings().storefronts()).await?;
        if listings > 0 {
            tracing::warn!(
                listings,
                "the clock has been put back; listings with times in the future are read again"
            );
        }
        Ok(())
    }
}
