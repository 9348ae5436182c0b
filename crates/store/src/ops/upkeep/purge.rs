//! Erasing all that is stored about one seller, in batches. Each batch leaves a database that passes
//! `verify`, so a backup made meanwhile is good. Cut off, it can simply be run again.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_core::SellerId;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::change::{ChangeType, SellerPurged};
use trueshelf_core::seller::Purged;

use crate::new_change::NewChange;
use crate::ops::listings::rows::key_params;
use crate::ops::{audit, destinations};
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Error, Result, Store};

const BATCH: u64 = 1000;

/// The tables with no index by seller: a column that one has in order, and which of the seller's rows go.
const LOGS: [(&str, &str, &str); 4] = [
    ("audit", "id", "action <> 'seller_purged'"),
    ("inbox", "received_at", "true"),
    ("held", "id", "true"),
    ("changes", "sequence", "type <> 'seller.purged'"),
];
const LISTING: &str = "seller_id, marketplace_id, sku";
/// The tables of listings, with their keys. A snapshot goes with its listing.
const KEYED: [(&str, &str); 6] = [
    ("writes", "number"),
    ("problems", "id"),
    ("listing_history", "seller_id, marketplace_id, sku, revision"),
    ("listing_issues", "code, seller_id, marketplace_id, sku"),
    ("unannounced", LISTING),
    ("listings", LISTING),
];
const SMALL: [&str; 10] = [
    "mutes",
    "unread_periods",
    "node_sellers",
    "accounts",
    "sellers",
    "seller_hours",
    "seller_samples",
    "sweeps",
    "alerts",
    "client_sellers",
];

impl Store {
    /// Erases a seller that no live node lists, and tells the feed. Its notifications are ignored from then on.
    pub async fn purge(&self, seller_id: SellerId, actor: String) -> Result<Purged> {
        let seller = seller_id.clone();
        // First, so that no notification is held behind the batches.
        let marking = self.write(move |tx| {
            refuse_if_listed(tx, &seller)?;
            let sql = "INSERT INTO erased_sellers VALUES (?1) ON CONFLICT DO NOTHING RETURNING 1";
            tx.has_row(sql, params![&seller])
        });
        let is_first_purge = marking.await?;
        match self.purge_rows(seller_id.clone(), actor).await {
            Err(unknown @ Error::NotFound(_)) if is_first_purge => {
                let sql = "DELETE FROM erased_sellers WHERE seller_id = ?1";
                self.write(move |tx| tx.execute(sql, params![&seller_id])).await.and(Err(unknown))
            }
            // An earlier purge may have been cut off just before this step.
            purged @ (Ok(_) | Err(Error::NotFound(_))) => self.scrub().await.and(purged),
            failed => failed,
        }
    }

    /// Whether a live node has the seller in its settings, or has yet to stop reading it.
    pub async fn is_read_by_a_node(&self, seller: SellerId) -> Result<bool> {
        self.read(move |tx| Ok(reading_node(tx, &seller)?.is_some())).await
    }

    async fn purge_rows(&self, seller_id: SellerId, actor: String) -> Result<Purged> {
        let mut rows = BTreeMap::new();
        for log in LOGS {
            rows.insert(log.0, self.purge_log(&seller_id, log).await?);
        }
        for (table, key) in KEYED {
            loop {
                let seller = seller_id.clone();
                let (removed, snapshots) = self.write(move |tx| purge_keys(tx, &seller, table, key)).await?;
                *rows.entry(table).or_default() += removed;
                *rows.entry("snapshots").or_default() += snapshots;
                if removed < BATCH {
                    break;
                }
            }
        }
        self.write(move |tx| {
            refuse_if_listed(tx, &seller_id)?;
            tx.execute("DELETE FROM leases WHERE kind = 'seller' AND subject = ?1", params![&seller_id])?;
            for table in SMALL {
                let sql = format!("DELETE FROM {table} WHERE seller_id = ?1 RETURNING 1");
                rows.insert(table, tx.query(&sql, params![&seller_id])?.len() as u64);
            }
            destinations::skipped::forget_those_not_in_feed(tx)?;
            crate::ops::listings::tallies::fold(tx)?;
            rows.retain(|_, count| *count > 0);
            if rows.is_empty() {
                return Err(Error::NotFound(format!("nothing is stored about the seller {seller_id}")));
            }
            audit::record(tx, &NewAuditEntry::of_seller(&actor, AuditAction::SellerPurged, &seller_id))?;
            let data = SellerPurged { actor: &actor, seller_id: &seller_id };
            tx.changes.push(NewChange::new(ChangeType::SellerPurged, Some(seller_id.clone()), &data));
            Ok(Purged { seller_id, rows })
        })
        .await
    }

    /// The search can be long, and so is a read, which holds up no one.
    async fn purge_log(
        &self,
        seller_id: &SellerId,
        (table, cursor, which): (&'static str, &'static str, &'static str),
    ) -> Result<u64> {
        let mut removed = 0;
        let mut from = 0_u64;
        loop {
            let seller = seller_id.clone();
            let found = self.read(move |tx| {
                let sql = format!(
                    "SELECT {cursor} FROM {table} WHERE seller_id = ?1 AND {cursor} >= ?2 AND {which}
                     ORDER BY {cursor} LIMIT ?3"
                );
                tx.query(&sql, params![&seller, from, BATCH])?.into_iter().map(|row| row.scalar()).collect()
            });
            let found: Vec<u64> = found.await?;
            let seller = seller_id.clone();
            let Some(last) = found.last() else { return Ok(removed) };
            from = last + 1;
            let removing = self.write(move |tx| {
                refuse_if_listed(tx, &seller)?;
                let mut conditions = Conditions::default();
                conditions.add("seller_id = ?", params![&seller]);
                conditions.add_if_any(cursor, found);
                let sql = format!("DELETE FROM {table} WHERE {} RETURNING 1", conditions.sql());
                let count = tx.query(&sql, &conditions.params)?.len() as u64;
                if table == "inbox" {
                    let sql = "UPDATE sellers SET events = events - ?2 WHERE seller_id = ?1";
                    tx.execute(sql, params![&seller, count])?;
                }
                Ok(count)
            });
            removed += removing.await?;
        }
    }
}

/// Gives how many rows it removed, and how many snapshots with them.
fn purge_keys(tx: &Tx<'_>, seller: &SellerId, table: &str, key: &str) -> Result<(u64, u64)> {
    refuse_if_listed(tx, seller)?;
    let sql = format!(
        "DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} WHERE seller_id = ?1 LIMIT ?2)
         RETURNING {LISTING}"
    );
    let keys = tx.query(&sql, params![seller, BATCH])?.into_iter().map(|row| row.key());
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let snapshots = tx.batch(
        &format!("DELETE FROM snapshots WHERE ({LISTING}) IN ({{rows}}) RETURNING 1"),
        keys.iter().filter(|_| table == "listings").map(key_params),
    )?;
    Ok((keys.len() as u64, snapshots.len() as u64))
}

/// Those of `sellers` that were erased, and not added again.
pub(crate) fn erased_among(tx: &Tx<'_>, sellers: BTreeSet<&SellerId>) -> Result<BTreeSet<SellerId>> {
    let sql = "SELECT seller_id FROM erased_sellers WHERE seller_id IN ({rows})";
    tx.batch(sql, sellers.into_iter().map(|seller| params![seller]))?.iter().map(Row::scalar).collect()
}

fn reading_node(tx: &Tx<'_>, seller: &SellerId) -> Result<Option<Row>> {
    let sql = "SELECT host, pid FROM nodes WHERE expires_at > ?2 AND id IN (
                   SELECT node FROM node_sellers WHERE seller_id = ?1
                   UNION SELECT holder FROM leases WHERE kind = 'seller' AND subject = ?1)";
    Ok(tx.query(sql, params![seller, tx.now])?.pop())
}

fn refuse_if_listed(tx: &Tx<'_>, seller: &SellerId) -> Result<()> {
    let obstacles = [
        ("stored_accounts", "has not been removed: remove it first"),
        // No node lists a paused seller, so none would say that it is still in a configuration.
        ("paused_sellers", "is only paused: take it out of the configuration, and resume it"),
    ];
    for (table, problem) in obstacles {
        if tx.has_row(&format!("SELECT 1 FROM {table} WHERE seller_id = ?1"), params![seller])? {
            return Err(Error::Declined(format!("{seller} {problem}")));
        }
    }
    let Some(node) = reading_node(tx, seller)? else { return Ok(()) };
    let host: String = node.get("host")?;
    let pid: u32 = node.get("pid")?;
    Err(Error::Declined(format!(
        "process {pid} on {host} still lists {seller}: take the seller out of its configuration, and send it SIGHUP"
    )))
}
