//! A listing as it was. Each saving of its snapshot is a revision, and the one that it replaces is kept here.
//!
//! A revision is compressed with the next one as its dictionary, so it takes about the room of their difference.
//! The differences point backwards from the present. So a listing that never changes has no second copy, and
//! retention can drop the oldest revision without touching another. It also means that a snapshot's `facts` and
//! `document` must never be rewritten without [`keep_replaced`].

use std::collections::BTreeMap;
use std::io::{self, Read};

use jiff::Timestamp;
use serde::de::IgnoredAny;
use trueshelf_core::ListingKey;
use trueshelf_core::listing::{Document, Listing, ListingAsOf, ListingWithDocument, Progress, Snapshot};

use super::rows::{self, StoredListing, key_params};
use crate::sql::{Row, Tx, params};
use crate::{Error, Result, Store};

/// One revision in this many needs no other, which bounds the work of going far back.
const WHOLE_EVERY: u64 = 200;
const COMPRESSION_LEVEL: i32 = 3;

const OF_LISTING: &str = "seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3";
const COLUMNS: &str = "revision, saved_at, read_at, read_generation, state_since, unbuyable_since, reason_since, hidden_since, version";

impl Store {
    /// A listing as it was known at `at`.
    pub async fn listing_as_of(&self, key: ListingKey, at: Timestamp) -> Result<ListingAsOf> {
        if !self.scope.has_seller(&key.seller_id) {
            return Ok(ListingAsOf::NeverRead);
        }
        self.read_in_scope(move |tx| as_of(tx, &key, at)).await
    }
}

/// Keeps each stored snapshot that is about to be replaced by its listing's new one.
pub(super) fn keep_replaced(tx: &Tx<'_>, replaced: &[(&StoredListing, &Snapshot)]) -> Result<()> {
    // A listing's first read replaces nothing.
    let replaced = replaced.iter().filter(|(_, old)| old.version > 0);
    let replaced: BTreeMap<_, _> =
        replaced.map(|(stored, old)| (&stored.key, (&stored.snapshot, *old))).collect();
    // The text as it was stored, which another release may have spelled otherwise, is the last revision's dictionary.
    let stored = tx.batch(
        "SELECT seller_id, marketplace_id, sku, revision, saved_at, read_at, read_generation, facts, document
         FROM snapshots WHERE (seller_id, marketplace_id, sku) IN ({rows})",
        replaced.keys().copied().map(key_params),
    )?;
    let mut revisions = Vec::new();
    for row in stored {
        let key = row.key()?;
        let (new, old) = replaced[&key];
        let is_whole = (row.get::<u64>("revision")? + 1).is_multiple_of(WHOLE_EVERY);
        let next = if is_whole { String::new() } else { text_of(new) };
        let content = compress(stored_text(&row)?.as_bytes(), next.as_bytes()).map_err(Error::database)?;
        revisions.push((key, row, old, is_whole, content));
    }
    let rows = revisions.iter().map(|(key, row, old, is_whole, content)| {
        Ok(params![
            &key.seller_id,
            &key.marketplace_id,
            &key.sku,
            row.get::<u64>("revision")?,
            row.get::<Timestamp>("saved_at")?,
            row.get::<Option<Timestamp>>("read_at")?,
            row.get::<u64>("read_generation")?,
            old.since.state,
            old.since.unbuyable,
            old.since.reason,
            old.since.hidden,
            old.version,
            old.state,
            tx.now,
            *is_whole,
            content.as_slice(),
        ])
    });
    let sql = format!(
        "INSERT INTO listing_history (seller_id, marketplace_id, sku, {COLUMNS}, state, replaced_at, is_whole, content) {{rows}}"
    );
    tx.batch(&sql, rows.collect::<Result<Vec<_>>>()?).map(drop)
}

/// Removes revisions that were replaced before `before`, with any older ones that a wrong clock dated later.
pub(crate) fn expire(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "SELECT seller_id, marketplace_id, sku, revision FROM listing_history WHERE replaced_at < ?1
               ORDER BY replaced_at LIMIT ?2";
    let mut latest = BTreeMap::<ListingKey, u64>::new();
    for row in tx.query(sql, params![before, batch])? {
        let revision = latest.entry(row.key()?).or_default();
        *revision = row.get::<u64>("revision")?.max(*revision);
    }
    let removed = tx.batch(
        "DELETE FROM listing_history WHERE (seller_id, marketplace_id, sku, revision) IN (
             SELECT h.seller_id, h.marketplace_id, h.sku, h.revision FROM ({rows}) AS w CROSS JOIN listing_history AS h
             WHERE h.seller_id = w.column1 AND h.marketplace_id = w.column2 AND h.sku = w.column3 AND h.revision <= w.column4)
         RETURNING 1",
        latest.iter().map(|(key, revision)| params![&key.seller_id, &key.marketplace_id, &key.sku, *revision]),
    )?;
    Ok(removed.len())
}

pub(crate) fn as_of(tx: &Tx<'_>, key: &ListingKey, at: Timestamp) -> Result<ListingAsOf> {
    let ListingKey { seller_id, marketplace_id, sku } = key;
    let sql = format!(
        "SELECT {COLUMNS}, facts, document, (SELECT state FROM listings WHERE {OF_LISTING}) AS state
         FROM snapshots WHERE {OF_LISTING}"
    );
    let Some(latest) = tx.query(&sql, key_params(key))?.pop() else { return Ok(ListingAsOf::NeverRead) };
    let mut text = stored_text(&latest)?.into_bytes();
    if latest.get::<Timestamp>("saved_at")? <= at {
        return revision(key, &latest, &text);
    }

    let sql = format!(
        "SELECT {COLUMNS}, state FROM listing_history WHERE {OF_LISTING} AND saved_at <= ?4 ORDER BY revision DESC LIMIT 1"
    );
    let Some(wanted) = tx.query(&sql, params![seller_id, marketplace_id, sku, at])?.pop() else {
        let sql =
            format!("SELECT saved_at FROM listing_history WHERE {OF_LISTING} ORDER BY revision LIMIT 1");
        let oldest = tx.query(&sql, key_params(key))?.pop().unwrap_or(latest);
        return Ok(ListingAsOf::KnownOnlySince(oldest.get("saved_at")?));
    };
    let sql = format!(
        "SELECT content FROM listing_history WHERE {OF_LISTING} AND revision >= ?4 AND revision <= coalesce(
             (SELECT revision FROM listing_history WHERE {OF_LISTING} AND revision >= ?4 AND is_whole = 1
              ORDER BY revision LIMIT 1), ?5)
         ORDER BY revision DESC"
    );
    let first: u64 = wanted.get("revision")?;
    let last: u64 = latest.get("revision")?;
    // A whole revision makes no use of the dictionary that it is given.
    for row in tx.query(&sql, params![seller_id, marketplace_id, sku, first, last])? {
        text = decompress(&row.scalar::<Vec<u8>>()?, &text).map_err(|error| corrupt(key, error))?;
    }
    revision(key, &wanted, &text)
}

/// Looks through the `most` latest revisions for each listing's last, and gives `visit` its document and the one that
/// replaced it, each with the time of its read.
pub(crate) fn each_latest_change(
    tx: &Tx<'_>,
    most: u64,
    mut visit: impl FnMut((&Document, Timestamp), (&Document, Timestamp)),
) -> Result<()> {
    let sql = "SELECT s.seller_id, s.marketplace_id, s.sku, s.facts, s.document, h.content,
                      coalesce(h.read_at, h.saved_at) AS before_at, coalesce(s.read_at, s.saved_at) AS after_at
               FROM (SELECT * FROM listing_history ORDER BY replaced_at DESC LIMIT ?1) AS h CROSS JOIN snapshots AS s
               WHERE s.seller_id = h.seller_id AND s.marketplace_id = h.marketplace_id AND s.sku = h.sku
                   AND s.revision = h.revision + 1 AND {own seller h.seller_id}";
    tx.each(sql, params![most], |row| {
        let key = row.key()?;
        let text = decompress(&row.get::<Vec<u8>>("content")?, stored_text(&row)?.as_bytes());
        let text = text.map_err(|error| corrupt(&key, error))?;
        let (IgnoredAny, before) = serde_json::from_slice(&text).map_err(|error| corrupt(&key, error))?;
        if let (Ok(before), Ok(after)) =
            (Document::of(&key, before), Document::of(&key, row.json("document")?))
        {
            visit((&before, row.get("before_at")?), (&after, row.get("after_at")?));
        }
        Ok(())
    })
}

fn revision(key: &ListingKey, row: &Row, text: &[u8]) -> Result<ListingAsOf> {
    let (facts, document) = serde_json::from_slice(text).map_err(|error| corrupt(key, error))?;
    let since = rows::since(row)?;
    let snapshot =
        Snapshot { state: row.get("state")?, since, version: row.get("version")?, facts, document: None };
    let generation = row.get("read_generation")?;
    let progress = Progress {
        generation,
        applied_generation: generation,
        verified_at: row.get("read_at")?,
        ..Progress::default()
    };
    let listing = Listing::new(key.clone(), &progress, &snapshot);
    Ok(ListingAsOf::Known(ListingWithDocument { listing, document }.into()))
}

/// What [`stored_text`] will give once the snapshot is saved.
fn text_of(snapshot: &Snapshot) -> String {
    serde_json::to_string(&(&snapshot.facts, snapshot.document.as_deref())).expect("our types serialise")
}

fn stored_text(snapshot: &Row) -> Result<String> {
    let facts: String = snapshot.get("facts")?;
    let document: Option<String> = snapshot.get("document")?;
    Ok(format!("[{facts},{}]", document.as_deref().unwrap_or("null")))
}

fn compress(text: &[u8], next: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::with_dictionary(COMPRESSION_LEVEL, next)?;
    // With it, a wrong dictionary is an error and not a wrong listing.
    compressor.include_checksum(true)?;
    compressor.compress(text)
}

fn decompress(content: &[u8], next: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    zstd::Decoder::with_dictionary(content, next)?.read_to_end(&mut text)?;
    Ok(text)
}

fn corrupt(key: &ListingKey, error: impl std::fmt::Display) -> Error {
    Error::Corrupt(format!("{error} in the history of {key}"))
}
