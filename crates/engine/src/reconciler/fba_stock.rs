//! Reads the stock at Amazon of one storefront's unbuyable FBA listings. It runs beside the lane, on a quota
//! of its own, so no listing's read ever waits for it or fails with it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Account, CallError, INVENTORY_SIZE, search_can_carry};
use trueshelf_core::{Credentials, Storefront};
use trueshelf_store::{Fence, StockOutcome, StockTicket, Store};

use crate::TaskHealth;

/// Listings that are read together then share a call. The quota allows one as often.
const GATHER_FOR: Duration = Duration::from_millis(500);
/// After a failure, and so also the longest rest.
const RETRY_IN: Duration = Duration::from_mins(1);

pub(super) struct StockReader {
    pub(super) store: Store,
    pub(super) health: TaskHealth,
    pub(super) account: Arc<Account>,
    pub(super) storefront: Storefront,
    pub(super) fence: Fence,
    /// The lane's, which fires after each of its reads.
    pub(super) wake_up: watch::Receiver<()>,
}

impl StockReader {
    pub(super) async fn run(mut self, stop: CancellationToken) {
        let reading = async {
            loop {
                sleep(GATHER_FOR).await;
                self.wake_up.mark_unchanged();
                // Boxed, so that a reader at rest is small.
                while self.health.note(Box::pin(self.pass()).await).unwrap_or(false) {}
                let _ = timeout(RETRY_IN, self.wake_up.changed()).await;
            }
        };
        stop.run_until_cancelled(reading).await;
    }

    /// Makes one call, if any stock is due, and says whether more may be.
    async fn pass(&self) -> trueshelf_store::Result<bool> {
        // The lane probes for the end of a pause.
        if matches!(self.account.credentials(), Credentials::Refused(_)) {
            return Ok(false);
        }
        let due = self.store.stock_due(self.storefront.clone(), self.fence, INVENTORY_SIZE).await?;
        let is_full = due.len() == INVENTORY_SIZE;
        // A SKU with a comma needs a call to itself.
        let (together, alone): (Vec<_>, Vec<_>) =
            due.into_iter().partition(|it| search_can_carry(&it.key.sku));
        for tickets in [together].into_iter().chain(alone.into_iter().map(|ticket| vec![ticket])) {
            self.read(tickets).await?;
        }
        Ok(is_full)
    }

    async fn read(&self, tickets: Vec<StockTicket>) -> trueshelf_store::Result<()> {
        let Some(first) = tickets.first() else { return Ok(()) };
        let skus: Vec<_> = tickets.iter().map(|ticket| &ticket.key.sku).collect();
        let mut answer =
            self.account.inventory(&self.storefront.marketplace_id, &skus, first.started_at).await;
        if let Err(error) = &answer {
            tracing::warn!("can't read the stock at Amazon of {}: {error}", self.storefront);
        }
        let reads = tickets.into_iter().map(|ticket| {
            let outcome = match &mut answer {
                Ok(found) => StockOutcome::Answered(found.remove(&ticket.key.sku).unwrap_or_default()),
                Err(CallError::Rejected(_)) => StockOutcome::Answered(Vec::new()),
                Err(_) => StockOutcome::RetryIn(RETRY_IN),
            };
            (ticket, outcome)
        });
        self.store.finish_stock_reads(self.fence, reads.collect()).await
    }
}
