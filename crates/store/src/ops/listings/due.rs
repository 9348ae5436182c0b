//! Finding what is due, and issuing the tickets that reads start from.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{Cause, Claim, Due};
use trueshelf_core::{Generation, ListingKey, MarketplaceId, SellerId, Storefront};

use super::rows::{self, IS_DIRTY, StoredListing, key_params};
use crate::ops::leases;
use crate::small_queries::Asker;
use crate::sql::{Conditions, Row, params};
use crate::{Fence, Page, PageRequest, Result, Store};

/// Naming each cause lets the index skip straight past the reads that aren't due yet.
pub(crate) const ANY_CAUSE: &str = "cause IN (0, 1, 2, 3, 4)";
const TICKET: &str = "seller_id, marketplace_id, sku, generation, due_at, cause, verified_at, claim";

/// The right to save one read, for as long as the generation and the fence are still the latest.
#[derive(Debug, Clone, PartialEq)]
pub struct Ticket {
    pub key: ListingKey,
    /// The listing's generation when the read started.
    pub generation: Generation,
    /// The lease that the reader held.
    pub fence: Fence,
    pub started_at: Timestamp,
    /// Why, and since when, the listing was due.
    pub due: Due,
    /// When the last accepted read started.
    pub last_read_at: Option<Timestamp>,
    /// What the latest notification said, unless a read has borne it out.
    pub claim: Option<Claim>,
}

/// The front and the back of a seller's line of due listings, in some of its stores.
#[derive(Debug, Clone, Default)]
pub struct DueKeys {
    /// The first of those that a search may carry: by cause, then longest waiting.
    pub searchable: Vec<Ticket>,
    /// The first of those that need a get, in the same order.
    pub by_get: Vec<Ticket>,
    /// The searchable ones that events made due most recently, newest first.
    pub newest: Vec<Ticket>,
}

impl Store {
    /// Up to `limit` tickets of each sort from each store; none unless `fence` is the seller's live lease.
    pub async fn due(
        &self,
        seller: SellerId,
        stores: Vec<MarketplaceId>,
        fence: Fence,
        limit: usize,
    ) -> Result<DueKeys> {
        self.require_everything()?;
        let looking = self.query_together(Asker::Reader, move |tx| {
            let lines = [
                format!("by_get = 0 AND {ANY_CAUSE} ORDER BY cause, due_at"),
                format!("by_get = 1 AND {ANY_CAUSE} ORDER BY cause, due_at"),
                format!("by_get = 0 AND cause = {} ORDER BY due_at DESC", Cause::Event as u8),
            ];
            // One statement, with a seek in the index for each line of each store.
            let mut params = params![&seller, tx.now, limit as u64].to_vec();
            let mut selects = Vec::new();
            for store in &stores {
                params.extend(params![store]);
                selects.extend(lines.iter().enumerate().map(|(line, clause)| {
                    format!(
                        "SELECT * FROM (SELECT CAST({line} AS BIGINT) AS line, {TICKET} FROM listings WHERE seller_id = ?1
                             AND marketplace_id = ?{} AND due_at <= ?2 AND {clause} LIMIT ?3) AS front",
                        params.len()
                    )
                }));
            }
            Ok([leases::ask_if_live(tx, &seller, fence)?, tx.ask(&selects.join(" UNION ALL "), params)?])
        });
        let (now, [live, rows]) = looking.await?;
        let mut due = DueKeys::default();
        for row in rows.into_iter().filter(|_| !live.is_empty()) {
            let line = match row.get("line")? {
                0_u32 => &mut due.searchable,
                1 => &mut due.by_get,
                _ => &mut due.newest,
            };
            line.push(ticket(now, fence, &row)?);
        }
        due.searchable.sort_by_key(Ticket::place);
        due.by_get.sort_by_key(Ticket::place);
        due.newest.sort_by_key(|ticket| Reverse(ticket.due.at));
        Ok(due)
    }

    /// Tickets for those of `keys` that are due now, wherever they are in the line. `newest` is left empty.
    pub async fn due_among(&self, keys: Vec<ListingKey>, fence: Fence) -> Result<DueKeys> {
        self.require_everything()?;
        let looking = self.query_together(Asker::Reader, move |tx| {
            let sql = format!(
                "SELECT {TICKET}, by_get FROM listings
                 WHERE (seller_id, marketplace_id, sku) IN ({{rows}}) AND due_at IS NOT NULL"
            );
            Ok([tx.ask_batch(&sql, keys.iter().map(key_params))?])
        });
        let (now, [rows]) = looking.await?;
        let mut due = DueKeys::default();
        for row in rows {
            let line = if row.get("by_get")? { &mut due.by_get } else { &mut due.searchable };
            line.extend(Some(ticket(now, fence, &row)?).filter(|it| it.due.at <= now));
        }
        Ok(due)
    }

    /// Those of `storefronts` in which something is due now.
    pub async fn due_storefronts(&self, storefronts: Vec<Storefront>) -> Result<Vec<Storefront>> {
        self.read(move |tx| {
            let sql = format!(
                "SELECT w.column1 AS seller_id, w.column2 AS marketplace_id FROM ({{rows}}) AS w WHERE EXISTS (
                     SELECT 1 FROM listings WHERE seller_id = w.column1 AND marketplace_id = w.column2
                         AND by_get IN (0, 1) AND {ANY_CAUSE} AND due_at <= w.column3)"
            );
            let wanted = storefronts.iter().map(|one| params![&one.seller_id, &one.marketplace_id, tx.now]);
            tx.batch(&sql, wanted)?.into_iter().map(|row| row.storefront()).collect()
        })
        .await
    }

    /// A ticket for one listing, whatever its backoff; none if it has no read ahead.
    pub async fn ticket(&self, key: ListingKey, fence: Fence) -> Result<Option<Ticket>> {
        self.read(move |tx| {
            let sql = format!(
                "SELECT {TICKET} FROM listings
                 WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3 AND due_at IS NOT NULL"
            );
            tx.query(&sql, key_params(&key))?.pop().map(|row| ticket(tx.now, fence, &row)).transpose()
        })
        .await
    }

    /// Listings that were never read or have changed since, in key order.
    pub async fn dirty_keys(&self, page: PageRequest) -> Result<Page<ListingKey>> {
        self.read(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add(&format!("l.due_at IS NOT NULL AND {IS_DIRTY}"), []);
            let after = page.after::<ListingKey>()?;
            if let Some(key) = &after {
                conditions.add("(seller_id, marketplace_id, sku) > (?, ?, ?)", key_params(key));
            }
            let sql = format!(
                "SELECT seller_id, marketplace_id, sku FROM listings AS l WHERE {}
                 ORDER BY seller_id, marketplace_id, sku LIMIT {}",
                conditions.sql(),
                page.size() + 1
            );
            let keys = tx.query(&sql, &conditions.params)?.into_iter().map(|row| row.key());
            Ok(Page::cut(keys.collect::<Result<_>>()?, page.size(), ListingKey::clone))
        })
        .await
    }

    /// Ends the backoff of these sellers' failing listings, and gives the time at which it did.
    pub async fn retry_failing(&self, sellers: BTreeSet<SellerId>) -> Result<Timestamp> {
        self.require_sellers(&sellers)?;
        self.write_in_scope(move |tx| {
            let rows = tx.batch(
                "SELECT seller_id, marketplace_id, sku FROM listings {only due}
                 WHERE seller_id IN ({rows}) AND due_at IS NOT NULL AND error IS NOT NULL",
                sellers.iter().map(|seller| params![seller]),
            )?;
            let now = tx.now;
            rows::change(tx, rows, |StoredListing { progress, .. }| {
                progress.stop_waiting(now);
            })?;
            Ok(now)
        })
        .await
    }
}

fn ticket(now: Timestamp, fence: Fence, row: &Row) -> Result<Ticket> {
    Ok(Ticket {
        key: row.key()?,
        generation: row.get("generation")?,
        fence,
        started_at: now,
        due: Due { at: row.get("due_at")?, cause: row.get("cause")? },
        last_read_at: row.get("verified_at")?,
        claim: row.json("claim")?,
    })
}

impl Ticket {
    /// Its place in the line: the lowest is read first.
    pub fn place(&self) -> (Cause, Timestamp) {
        (self.due.cause, self.due.at)
    }

    /// How long the listing had been due when the ticket was issued.
    pub fn waited(&self) -> Duration {
        self.started_at.duration_since(self.due.at).try_into().unwrap_or_default()
    }
}
