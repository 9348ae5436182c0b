//! How a listing maps to its rows in `listings`, `snapshots` and `listing_issues`.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueshelf_core::ListingKey;
use trueshelf_core::listing::{
    Cause, Due, Listing, ListingWithDocument, Progress, STEP_CHARS, Snapshot, TRAIL_STEPS,
};

use crate::Result;
use crate::sql::{Json, Param, Row, Tx, params};

/// Selects what [`Stored::from_row`] takes.
pub(crate) const SELECT: &str = "
    SELECT l.seller_id, l.marketplace_id, l.sku, l.generation, l.applied_generation, l.verified_at, l.due_at,
           l.cause, l.not_before, l.by_get, l.failures, l.error, l.overtaken, l.claim, l.disagreed_at, l.refreshes,
           l.state, s.state_since, s.version, s.facts, s.document
    FROM listings AS l
    LEFT JOIN snapshots AS s ON s.seller_id = l.seller_id AND s.marketplace_id = l.marketplace_id AND s.sku = l.sku";

/// Mirrors [`Progress::freshness`], for a listing that isn't failing.
pub(crate) const IS_DIRTY: &str = "(l.verified_at IS NULL OR l.generation > l.applied_generation)";

pub(crate) const EXTEND_TRAIL: &str = "trail = substr(excluded.trail || l.trail, 1, 192)";
const _: () = assert!(TRAIL_STEPS * STEP_CHARS == 192);

pub(crate) struct Stored {
    pub(crate) key: ListingKey,
    pub(crate) progress: Progress,
    pub(crate) snapshot: Snapshot,
    /// The steps to add to its trail.
    pub(crate) new_steps: String,
}

impl Stored {
    pub(crate) fn from_row(mut row: Row) -> Result<Self> {
        let key = row.take_key()?;
        let progress = Progress {
            generation: row.take()?,
            applied_generation: row.take()?,
            verified_at: row.take()?,
            due: row
                .take::<Option<Timestamp>>()?
                .zip(row.take::<Option<Cause>>()?)
                .map(|(at, cause)| Due { at, cause }),
            not_before: row.take()?,
            by_get: row.take()?,
            failures: row.take()?,
            error: row.take()?,
            overtaken: row.take()?,
            claim: row.take_json()?,
            disagreed_at: row.take()?,
            refreshes: row.take_json()?.unwrap_or_default(),
        };
        let snapshot = Snapshot {
            state: row.take()?,
            state_since: row.take()?,
            version: row.take::<Option<u64>>()?.unwrap_or(0),
            facts: row.take_json()?.unwrap_or_default(),
            document: row.take_json()?,
        };
        Ok(Self { key, progress, snapshot, new_steps: String::new() })
    }

    pub(crate) fn listing(&self) -> Listing {
        Listing::new(self.key.clone(), &self.progress, &self.snapshot)
    }

    pub(crate) fn with_document(self) -> ListingWithDocument {
        ListingWithDocument { listing: self.listing(), document: self.snapshot.document }
    }
}

pub(crate) fn key_params(key: &ListingKey) -> [Param<'_>; 3] {
    params![&key.seller_id, &key.marketplace_id, &key.sku]
}

pub(crate) fn load(tx: &Tx<'_>, keys: &BTreeSet<&ListingKey>) -> Result<BTreeMap<ListingKey, Stored>> {
    let sql = format!("{SELECT} WHERE (l.seller_id, l.marketplace_id, l.sku) IN ({{rows}})");
    let rows = tx.batch(&sql, keys.iter().copied().map(key_params))?;
    rows.into_iter().map(|row| Stored::from_row(row).map(|stored| (stored.key.clone(), stored))).collect()
}

/// Loads listings, and keeps other writers off them until the commit.
pub(crate) fn lock(tx: &Tx<'_>, keys: &BTreeSet<&ListingKey>) -> Result<BTreeMap<ListingKey, Stored>> {
    // A statement of its own: one that waited for a lock would still see the snapshot from before the wait.
    tx.lock(
        "SELECT 1 FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})
         ORDER BY seller_id, marketplace_id, sku {for update}",
        keys.iter().copied().map(key_params),
    )?;
    load(tx, keys)
}

pub(crate) fn save_progress<'a>(
    tx: &mut Tx<'_>,
    listings: impl IntoIterator<Item = &'a Stored> + Clone,
) -> Result<()> {
    tx.batch(
        &format!("INSERT INTO listings AS l (seller_id, marketplace_id, sku, state, generation, applied_generation, verified_at,
                               due_at, cause, not_before, by_get, failures, error, overtaken, claim, disagreed_at,
                               refreshes, trail)
         {{rows}} ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET
             state = excluded.state, generation = excluded.generation,
             applied_generation = excluded.applied_generation, verified_at = excluded.verified_at,
             due_at = excluded.due_at, cause = excluded.cause, not_before = excluded.not_before,
             by_get = excluded.by_get, failures = excluded.failures, error = excluded.error,
             overtaken = excluded.overtaken, claim = excluded.claim, disagreed_at = excluded.disagreed_at,
             refreshes = excluded.refreshes, {EXTEND_TRAIL}"),
        listings.clone().into_iter().map(|Stored { key, progress, snapshot, new_steps }| {
            params![
                &key.seller_id,
                &key.marketplace_id,
                &key.sku,
                snapshot.state,
                progress.generation,
                progress.applied_generation,
                progress.verified_at,
                progress.due.map(|due| due.at),
                progress.due.map(|due| due.cause),
                progress.not_before,
                progress.by_get,
                progress.failures,
                progress.error.as_deref(),
                progress.overtaken,
                progress.claim.as_ref().map(Json),
                progress.disagreed_at,
                Some(&progress.refreshes).filter(|times| !times.is_empty()).map(Json),
                new_steps.as_str(),
            ]
        }),
    )?;
    let now = tx.now;
    let due_now = listings.into_iter().filter(|stored| stored.progress.due.is_some_and(|due| due.at <= now));
    tx.woken.extend(due_now.map(|stored| stored.key.storefront()));
    Ok(())
}

/// Saves each listing's snapshot in place of the one that it is paired with.
pub(crate) fn save_snapshots(tx: &Tx<'_>, replaced: &[(&Stored, &Snapshot)]) -> Result<()> {
    tx.batch(
        "INSERT INTO snapshots (seller_id, marketplace_id, sku, state_since, version, asin, facts, document) {rows}
         ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET
             state_since = excluded.state_since, version = excluded.version, asin = excluded.asin,
             facts = excluded.facts, document = excluded.document",
        replaced.iter().map(|(Stored { key, snapshot, .. }, _)| {
            let Snapshot { state_since, version, facts, document, .. } = snapshot;
            let [seller, marketplace, sku] = key_params(key);
            let document = document.as_ref().map(Json);
            params![seller, marketplace, sku, *state_since, *version, facts.asin.as_deref(), Json(facts), document]
        }),
    )?;

    let before: BTreeSet<_> =
        replaced.iter().flat_map(|(stored, old)| issue_rows(&stored.key, old)).collect();
    let after: BTreeSet<_> =
        replaced.iter().flat_map(|(stored, _)| issue_rows(&stored.key, &stored.snapshot)).collect();
    tx.batch(
        "DELETE FROM listing_issues WHERE (code, seller_id, marketplace_id, sku) IN ({rows})",
        before.difference(&after).map(issue_params),
    )?;
    tx.batch(
        "INSERT INTO listing_issues (code, seller_id, marketplace_id, sku) {rows} ON CONFLICT DO NOTHING",
        after.difference(&before).map(issue_params),
    )
    .map(drop)
}

fn issue_rows<'a>(
    key: &'a ListingKey,
    snapshot: &'a Snapshot,
) -> impl Iterator<Item = (&'a str, &'a ListingKey)> {
    snapshot.facts.issues().iter().map(move |issue| (issue.code.as_str(), key))
}

fn issue_params<'a>(&(code, key): &(&'a str, &'a ListingKey)) -> [Param<'a>; 4] {
    params![code, &key.seller_id, &key.marketplace_id, &key.sku]
}
