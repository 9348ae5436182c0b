//! Stock at Amazon, for the listings that it may explain. Each read of such a listing makes its stock due.
//!
//! Stock never sets a listing's state or freshness: only `fba_stock`, and the reason and problems that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{Cause, InventoryRow};
use trueshelf_core::{ListingKey, Storefront};

use super::rows;
use crate::ops::problems::reads::JustRead;
use crate::ops::{leases, problems};
use crate::small_queries::Asker;
use crate::sql::{Row, Tx, params};
use crate::{Fence, Group, Mergeable, Result, Store};

/// The right to save one listing's stock, for as long as the fence is the latest.
#[derive(Debug, Clone, PartialEq)]
pub struct StockTicket {
    pub key: ListingKey,
    /// When the ticket was issued.
    pub started_at: Timestamp,
    /// If the listing is read again meanwhile this moves, and its stock stays due.
    due_at: Timestamp,
}

/// How a read of stock ended.
#[derive(Debug, Clone)]
pub enum StockOutcome {
    /// Amazon gave these rows for the SKU. With none, as after a refusal, the stock is unknown.
    Answered(Vec<InventoryRow>),
    /// It failed in a way that may pass, and is to be tried again after this long.
    RetryIn(Duration),
}

impl Store {
    /// Up to `limit` tickets, the longest waiting first; none unless `fence` is the seller's live lease.
    pub async fn stock_due(
        &self,
        storefront: Storefront,
        fence: Fence,
        limit: usize,
    ) -> Result<Vec<StockTicket>> {
        self.require_everything()?;
        let place = storefront.clone();
        let looking = self.query_together(Asker::Reader, move |tx| {
            let sql = "SELECT sku, stock_due_at FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2
                       AND stock_due_at <= ?3 ORDER BY stock_due_at LIMIT ?4";
            Ok([
                leases::ask_if_live(tx, &place.seller_id, fence)?,
                tx.ask(sql, params![&place.seller_id, &place.marketplace_id, tx.now, limit as u64])?,
            ])
        });
        let (now, [live, rows]) = looking.await?;
        let ticket = |row: Row| {
            Ok(StockTicket {
                key: storefront.key(row.get("sku")?),
                started_at: now,
                due_at: row.get("stock_due_at")?,
            })
        };
        rows.into_iter().filter(|_| !live.is_empty()).map(ticket).collect()
    }

    /// Whether one listing's stock is due now.
    pub async fn is_stock_due(&self, key: ListingKey) -> Result<bool> {
        self.require_sellers([&key.seller_id])?;
        self.read_in_scope(move |tx| {
            let sql = "SELECT 1 FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3 AND stock_due_at <= ?4";
            tx.has_row(sql, params![&key.seller_id, &key.marketplace_id, &key.sku, tx.now])
        })
        .await
    }

    /// How many listings of these storefronts had their stock due at `by`, and still do.
    pub async fn count_stock_due(&self, storefronts: BTreeSet<Storefront>, by: Timestamp) -> Result<u64> {
        self.read(move |tx| {
            let counts = tx.batch(
                "SELECT (SELECT count(*) FROM listings WHERE seller_id = w.column1 AND marketplace_id = w.column2
                         AND stock_due_at <= w.column3) FROM ({rows}) AS w",
                storefronts.iter().map(|it| params![&it.seller_id, &it.marketplace_id, by.min(tx.now)]),
            )?;
            counts.into_iter().map(|row| row.scalar::<u64>()).sum()
        })
        .await
    }

    /// Saves the stock of one seller's listings, unless the seller has had another owner since `fence`.
    pub async fn finish_stock_reads(
        &self,
        fence: Fence,
        reads: Vec<(StockTicket, StockOutcome)>,
    ) -> Result<()> {
        self.require_everything()?;
        self.mergers.stock_reads.run(self, EndedStockReads { fence, reads }).await
    }
}

pub(crate) struct EndedStockReads {
    fence: Fence,
    reads: Vec<(StockTicket, StockOutcome)>,
}

impl Mergeable for EndedStockReads {
    type Answer = ();
    const AT_ONCE: usize = 1;

    fn size(&self) -> usize {
        self.reads.len()
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<()>> {
        let answers = vec![(); group.members().len()];
        store.write_as(group.access(), move |tx| finish(tx, group.members())).await?;
        Ok(answers)
    }
}

fn finish(tx: &mut Tx<'_>, ended: &[Arc<EndedStockReads>]) -> Result<()> {
    let all =
        || ended.iter().flat_map(|it| it.reads.iter().map(|(ticket, outcome)| (it.fence, ticket, outcome)));
    let fences = leases::hold_fences(tx, &all().map(|(_, ticket, _)| &ticket.key.seller_id).collect())?;
    let owned = || all().filter(|(fence, ticket, _)| fences.get(&ticket.key.seller_id) == Some(fence));
    let mut listings = rows::lock(tx, &owned().map(|(_, ticket, _)| &ticket.key).collect())?;
    // Each listing's snapshot from before, and whether it was a baseline.
    let mut replaced = BTreeMap::new();
    for (_, ticket, outcome) in owned() {
        let Some(stored) = listings.get_mut(&ticket.key) else { continue };
        let is_answer = stored.stock_due_at == Some(ticket.due_at);
        match outcome {
            // Its problems can't wait for stock that may never come.
            StockOutcome::RetryIn(delay) if is_answer => {
                stored.stock_due_at = Some(tx.now + *delay);
                replaced.entry(&ticket.key).or_insert((stored.snapshot.clone(), stored.baseline));
            }
            // With none due, the listing no longer wants its stock, or a later read of it is saved.
            StockOutcome::Answered(inventory) if stored.stock_due_at.is_some() => {
                stored.stock_due_at.take_if(|_| is_answer);
                let before = stored.listing();
                let verified_at = before.verified_at.unwrap_or(tx.now);
                let snapshot = stored.snapshot.with_inventory(&ticket.key, inventory, verified_at);
                let (old, _) = stored.replace_snapshot(tx, &before, snapshot, Cause::FollowUp);
                replaced.entry(&ticket.key).or_insert((old, std::mem::take(&mut stored.baseline)));
            }
            _ => {}
        }
    }
    rows::save_progress(tx, listings.values())?;
    rows::save_snapshots(tx, replaced.iter().map(|(key, (before, _))| (&listings[*key], before)))?;
    let just_read = replaced.iter().map(|(key, (before, is_baseline))| JustRead {
        stored: &listings[*key],
        before,
        awaits_stock: false,
        is_baseline: *is_baseline,
    });
    problems::reads::save(tx, just_read)
}
