//! Keeping the text that a search looks in.
//!
//! Indexing a listing costs more than taking in its event. So a new or renamed listing only joins a queue, which
//! every search reads whole, and a running service keeps that queue short by indexing it in batches.

use serde::Deserialize;
use trueshelf_core::ListingKey;
use trueshelf_core::listing::{Facts, search_text};

use super::rows::key_params;
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Result, Store};

const UPGRADE_BATCH: u64 = 1000;

impl Store {
    /// Indexes up to `batch` listings if more than `may_wait` are waiting, and says whether it did.
    pub async fn index_for_search(&self, batch: u64, may_wait: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM search_queue ORDER BY seller_id, marketplace_id, sku LIMIT 1 OFFSET ?1";
        if !self.read(move |tx| tx.has_row(sql, params![may_wait])).await? {
            return Ok(false);
        }
        self.write(move |tx| {
            // It waits for no lock, and so has no place in their order.
            let sql = format!(
                "SELECT * FROM search_queue ORDER BY seller_id, marketplace_id, sku LIMIT {batch} {}",
                tx.skip_locked()
            );
            let texts = tx.query(&sql, params![])?.iter().map(text_of).collect::<Result<Vec<_>>>()?;
            let sql = "DELETE FROM search_queue WHERE (seller_id, marketplace_id, sku) IN ({rows})";
            tx.batch(sql, texts.iter().map(|(key, _)| key_params(key)))?;
            index(tx, &texts).map(|()| !texts.is_empty())
        })
        .await
    }
}

/// The key and text of a row of either table.
pub(super) fn text_of(row: &Row) -> Result<(ListingKey, String)> {
    let key = row.key()?;
    let text = row.get::<Option<String>>("text")?.unwrap_or_else(|| search_text(&key.sku, None, None));
    Ok((key, text))
}

/// Queues the listings whose ASIN or title differs between the facts that they had and those that they have.
pub(super) fn note_changes<'a>(
    tx: &Tx<'_>,
    listings: impl Iterator<Item = (&'a ListingKey, &'a Facts, &'a Facts)>,
) -> Result<()> {
    let renamed =
        Vec::from_iter(listings.filter(|(_, old, new)| old.asin != new.asin || old.title != new.title));
    // The queue first: if its row is being indexed, this statement waits, and the next one finds the old text.
    tx.batch(
        "INSERT INTO search_queue (seller_id, marketplace_id, sku, text) {rows}
         ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET text = excluded.text",
        renamed.iter().map(|(key, _, facts)| {
            let text = search_text(&key.sku, facts.asin.as_deref(), facts.title.as_deref());
            params![&key.seller_id, &key.marketplace_id, &key.sku, text]
        }),
    )?;
    let sql = "DELETE FROM search_texts WHERE (seller_id, marketplace_id, sku) IN ({rows})";
    tx.batch(sql, renamed.iter().map(|(key, ..)| key_params(key))).map(drop)
}

/// For the upgrade that brings the index.
pub(crate) fn index_all(tx: &Tx<'_>) -> Result<()> {
    #[derive(Default, Deserialize)]
    struct Names {
        asin: Option<String>,
        title: Option<String>,
    }
    let with_text = |row: &Row| {
        let key = row.key()?;
        let Names { asin, title } = row.json::<Option<_>>("facts")?.unwrap_or_default();
        let text = search_text(&key.sku, asin.as_deref(), title.as_deref());
        Ok((key, text))
    };
    let mut after: Option<ListingKey> = None;
    loop {
        let mut conditions = Conditions::default();
        if let Some(key) = &after {
            conditions.add("(seller_id, marketplace_id, sku) > (?, ?, ?)", key_params(key));
        }
        let sql = format!(
            "SELECT seller_id, marketplace_id, sku, (SELECT facts FROM snapshots AS s
                 WHERE s.seller_id = l.seller_id AND s.marketplace_id = l.marketplace_id AND s.sku = l.sku) AS facts
             FROM listings AS l WHERE {} ORDER BY seller_id, marketplace_id, sku LIMIT {UPGRADE_BATCH}",
            conditions.sql()
        );
        let mut texts =
            tx.query(&sql, &conditions.params)?.iter().map(with_text).collect::<Result<Vec<_>>>()?;
        index(tx, &texts)?;
        let Some((last, _)) = texts.pop() else { return Ok(()) };
        after = Some(last);
    }
}

fn index(tx: &Tx<'_>, texts: &[(ListingKey, String)]) -> Result<()> {
    tx.batch(
        "INSERT INTO search_texts (seller_id, marketplace_id, sku, text) {rows}",
        texts.iter().map(|(key, text)| params![&key.seller_id, &key.marketplace_id, &key.sku, text.as_str()]),
    )?;
    tx.index_new_texts(texts.len())
}
