//! Erasing all that is stored about one seller, in batches. Cut off, it can simply be run again.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use trueshelf_core::SellerId;
use trueshelf_core::change::ChangeType;

use super::feed::NewChange;
use crate::sql::{Tx, params};
use crate::{Error, Result, Store};

const BATCH: u64 = 1000;

/// Each table that can be large, its key, and a column that an index has in order, to go on from.
const LARGE: [(&str, &str, &str); 7] = [
    ("inbox", "identity", "received_at"),
    ("listings", "seller_id, marketplace_id, sku", "CAST(0 AS BIGINT)"),
    ("snapshots", "seller_id, marketplace_id, sku", "CAST(0 AS BIGINT)"),
    ("listing_issues", "code, seller_id, marketplace_id, sku", "CAST(0 AS BIGINT)"),
    ("unannounced", "seller_id, marketplace_id, sku", "CAST(0 AS BIGINT)"),
    ("held", "id", "id"),
    ("changes", "sequence", "sequence"),
];
const SMALL: [&str; 6] = ["node_sellers", "accounts", "sellers", "seller_hours", "sweeps", "alerts"];

/// What a purge removed.
#[derive(Debug, Clone, Serialize)]
pub struct Purged {
    /// Whose.
    pub seller_id: SellerId,
    /// The rows of each table that had any.
    pub rows: BTreeMap<&'static str, u64>,
}

impl Store {
    /// Erases a seller that no live node lists, and tells the feed.
    pub async fn purge(&self, seller_id: SellerId, actor: String) -> Result<Purged> {
        let mut rows = BTreeMap::new();
        for (table, key, cursor) in LARGE {
            let mut from = Some(0);
            while let Some(start) = from {
                let seller = seller_id.clone();
                let removed = self.write(move |tx| {
                    refuse_if_listed(tx, &seller)?;
                    let sql = format!(
                        "DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table}
                         WHERE seller_id = ?1 AND {cursor} >= ?2 ORDER BY {cursor} LIMIT ?3) RETURNING {cursor}"
                    );
                    tx.query(&sql, params![&seller, start, BATCH])?.into_iter().map(|mut row| row.take()).collect()
                });
                let removed: Vec<u64> = removed.await?;
                *rows.entry(table).or_default() += removed.len() as u64;
                from = removed.into_iter().max();
            }
        }
        self.write(move |tx| {
            refuse_if_listed(tx, &seller_id)?;
            tx.execute("DELETE FROM leases WHERE kind = 'seller' AND subject = ?1", params![&seller_id])?;
            for table in SMALL {
                let sql = format!("DELETE FROM {table} WHERE seller_id = ?1 RETURNING 1");
                rows.insert(table, tx.query(&sql, params![&seller_id])?.len() as u64);
            }
            rows.retain(|_, count| *count > 0);
            if rows.is_empty() {
                return Err(Error::NotFound(format!("nothing is stored about the seller {seller_id}")));
            }
            let data = json!({"seller_id": seller_id, "actor": actor});
            tx.changes.push(NewChange::new(ChangeType::SellerPurged, Some(seller_id.clone()), &data));
            Ok(Purged { seller_id, rows })
        })
        .await
    }
}

fn refuse_if_listed(tx: &Tx<'_>, seller: &SellerId) -> Result<()> {
    let sql =
        "SELECT host, pid FROM nodes JOIN node_sellers ON node = id WHERE seller_id = ?1 AND expires_at > ?2";
    let Some(mut node) = tx.query(sql, params![seller, tx.now])?.pop() else { return Ok(()) };
    let (host, pid): (String, u32) = (node.take()?, node.take()?);
    Err(Error::Declined(format!(
        "process {pid} on {host} still lists {seller}: take the seller out of its configuration, and send it SIGHUP"
    )))
}
