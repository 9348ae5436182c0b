//! Reading the history of SKUs and bins.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{HistoryEntry, HistoryOf, PastRelease, Source, WarehouseId};

use super::rows;
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

const RECENT: Duration = Duration::from_hours(24);
const RECENT_RELEASES: usize = 10;

impl Store {
    pub async fn history(
        &self,
        of: HistoryOf,
        newest_first: bool,
        page: PageRequest,
    ) -> Result<Page<HistoryEntry>> {
        self.read_in_scope(move |tx| {
            let entries = entries(tx, &of, page.after()?, newest_first, page.size() + 1)?;
            Ok(Page::cut(entries, page.size(), |entry: &HistoryEntry| entry.id))
        })
        .await
    }

    /// The last few releases of the past day that could be undone, in one warehouse or in all.
    pub async fn recent_releases(&self, only: Option<WarehouseId>) -> Result<Vec<PastRelease>> {
        self.read_in_scope(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add("cause = 'release' AND {own warehouse warehouse}", []);
            conditions.add_if_some("warehouse = ?", only.as_ref());
            // A release also has an entry for the SKU that then got the bin.
            let sql = format!(
                "SELECT warehouse, sku, at FROM history WHERE {} ORDER BY id DESC LIMIT {}",
                conditions.sql(),
                2 * RECENT_RELEASES
            );
            let mut seen = BTreeSet::new();
            let mut releases = Vec::new();
            for row in tx.query(&sql, &conditions.params)? {
                let key: (WarehouseId, Sku) = (row.get("warehouse")?, row.get("sku")?);
                if row.get::<Timestamp>("at")? > tx.now - RECENT && seen.insert(key.clone()) {
                    releases
                        .extend(last_release(tx, key.0, key.1)?.filter(|it| it.entry.at > tx.now - RECENT));
                }
            }
            releases.truncate(RECENT_RELEASES);
            Ok(releases)
        })
        .await
    }

    pub async fn last_release(&self, warehouse: WarehouseId, sku: Sku) -> Result<Option<PastRelease>> {
        self.read_in_scope(move |tx| last_release(tx, warehouse, sku)).await
    }
}

fn last_release(tx: &Tx<'_>, warehouse: WarehouseId, sku: Sku) -> Result<Option<PastRelease>> {
    Ok(PastRelease::latest(tx.latest_history(&HistoryOf::Assignment(warehouse, sku), PastRelease::WITHIN)?))
}

/// The first `limit` entries, in the order asked for, that come `after` the one with that id.
pub(super) fn entries(
    tx: &Tx<'_>,
    of: &HistoryOf,
    after: Option<u64>,
    newest_first: bool,
    limit: usize,
) -> Result<Vec<HistoryEntry>> {
    let mut conditions = Conditions::default();
    match of {
        HistoryOf::Sku(sku, only) => {
            conditions.add("sku = ?", params![sku]);
            conditions.add_if_some("(warehouse = ? OR warehouse IS NULL)", only.as_ref());
        }
        HistoryOf::Subject(sku, subject) => conditions.add("sku = ? AND subject = ?", params![sku, *subject]),
        HistoryOf::Assignment(warehouse, sku) => {
            conditions.add("sku = ? AND warehouse = ?", params![sku, warehouse])
        }
        HistoryOf::Bin(warehouse, bin) | HistoryOf::BinSettings(warehouse, bin) => {
            conditions.add("h.id = b.entry AND b.warehouse = ? AND b.bin = ?", params![warehouse, bin]);
            conditions
                .add_if_some("h.subject = ?", matches!(of, HistoryOf::BinSettings(..)).then_some("bin"));
        }
    }
    let (from, id) = match of {
        HistoryOf::Bin(..) | HistoryOf::BinSettings(..) => {
            ("bin_history AS b CROSS JOIN history AS h", "b.entry")
        }
        _ => ("history AS h", "h.id"),
    };
    // The changes of a product or a class are in no warehouse, and so in no scope.
    conditions.add("{own warehouse h.warehouse}", []);
    let (beyond, direction) = if newest_first { ("<", "DESC") } else { (">", "ASC") };
    conditions.add_if_some(&format!("{id} {beyond} ?"), after);
    let sql = format!(
        "SELECT id, at, subject, nullif(sku, '') AS sku, h.warehouse, actor, cause, message_id, before, after
         FROM {from} WHERE {} ORDER BY {id} {direction} LIMIT {limit}",
        conditions.sql()
    );
    rows::all(tx.query(&sql, &conditions.params)?, entry)
}

fn entry(row: &Row) -> Result<HistoryEntry> {
    Ok(HistoryEntry {
        id: row.get("id")?,
        at: row.get("at")?,
        subject: row.get("subject")?,
        sku: row.get("sku")?,
        warehouse: row.get("warehouse")?,
        actor: row.get("actor")?,
        cause: row.get("cause")?,
        message_id: row.get("message_id")?,
        before: row.json("before")?,
        after: row.json("after")?,
    })
}
