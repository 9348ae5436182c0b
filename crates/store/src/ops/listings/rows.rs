//! How a listing maps to its rows in `listings`, `snapshots` and `listing_issues`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use trueshelf_core::ListingKey;
use trueshelf_core::change::{ChangeType, Difference, ListingChange, differences};
use trueshelf_core::listing::{
    Announced, Cause, Due, ListedListing, Listing, ListingWithDocument, Loss, Progress, STEP_CHARS, Since,
    Snapshot, TRAIL_STEPS,
};

use super::{history, search_index};
use crate::Result;
use crate::new_change::NewChange;
use crate::sql::{Conditions, Json, Param, Row, Tx, params};

/// What [`StoredListing::from_row`] takes, from `listings AS l` and [`JOIN_SNAPSHOTS`].
pub(crate) const COLUMNS: &str = "
           l.seller_id, l.marketplace_id, l.sku, l.generation, l.applied_generation, l.verified_at, l.due_at,
           l.cause, l.not_before, l.by_get, l.failures, l.error, l.overtaken, l.claim, l.disagreed_at, l.refreshes,
           l.announced, l.doubted, l.waiting_since, l.lost_at, l.loss, l.lost_from, l.in_wave, l.named, l.stock_due_at,
           l.baseline, l.failing_since,
           l.state, s.state_since, s.unbuyable_since, s.reason_since, s.hidden_since, s.version, s.facts, s.document";
pub(crate) const JOIN_SNAPSHOTS: &str = "LEFT JOIN snapshots AS s ON s.seller_id = l.seller_id AND s.marketplace_id = l.marketplace_id AND s.sku = l.sku";

/// Mirrors [`Progress::freshness`], for a listing that isn't failing.
pub(crate) const IS_DIRTY: &str = "(l.verified_at IS NULL OR l.generation > l.applied_generation)";

pub(crate) const EXTEND_TRAIL: &str = "trail = substr(excluded.trail || l.trail, 1, 192)";
const _: () = assert!(TRAIL_STEPS * STEP_CHARS == 192);

pub(crate) struct StoredListing {
    pub(crate) key: ListingKey,
    pub(crate) progress: Progress,
    pub(crate) snapshot: Snapshot,
    /// A notification named it with its marketplace.
    pub(crate) named: bool,
    /// When its stock at Amazon is to be read.
    pub(crate) stock_due_at: Option<Timestamp>,
    /// It was there before trueshelf looked, so the problems that its first read and its stock show are no news.
    pub(crate) baseline: bool,
    /// The first of the reads that have failed since one last worked.
    pub(crate) failing_since: Option<Timestamp>,
    /// The steps to add to its trail.
    pub(crate) new_steps: String,
}

impl StoredListing {
    pub(crate) fn from_row(row: Row) -> Result<Self> {
        let mut stored = Self::without_document(&row)?;
        stored.snapshot.document = row.json::<Option<_>>("document")?.map(Arc::new);
        Ok(stored)
    }

    fn without_document(row: &Row) -> Result<Self> {
        let key = row.key()?;
        let progress = Progress {
            generation: row.get("generation")?,
            applied_generation: row.get("applied_generation")?,
            verified_at: row.get("verified_at")?,
            due: row
                .get::<Option<Timestamp>>("due_at")?
                .zip(row.get::<Option<Cause>>("cause")?)
                .map(|(at, cause)| Due { at, cause }),
            not_before: row.get("not_before")?,
            by_get: row.get("by_get")?,
            failures: row.get("failures")?,
            error: row.get("error")?,
            overtaken: row.get("overtaken")?,
            claim: row.json("claim")?,
            disagreed_at: row.get("disagreed_at")?,
            refreshes: row.json::<Option<_>>("refreshes")?.unwrap_or_default(),
            announced: Announced(row.get("announced")?),
            doubted: row.get("doubted")?,
            waiting_since: row.get("waiting_since")?,
            loss: match (row.get("lost_at")?, row.get("loss")?, row.get("lost_from")?, row.get("in_wave")?) {
                (Some(at), Some(kind), Some(from), in_wave) => Some(Loss { at, kind, from, in_wave }),
                _ => None,
            },
        };
        let named = row.get("named")?;
        let stock_due_at = row.get("stock_due_at")?;
        let snapshot = Snapshot {
            state: row.get("state")?,
            since: since(row)?,
            version: row.get::<Option<u64>>("version")?.unwrap_or(0),
            facts: row.json::<Option<_>>("facts")?.unwrap_or_default(),
            document: None,
        };
        Ok(Self {
            key,
            progress,
            snapshot,
            named,
            stock_due_at,
            baseline: row.get("baseline")?,
            failing_since: row.get("failing_since")?,
            new_steps: String::new(),
        })
    }

    pub(crate) fn listing(&self) -> Listing {
        Listing::new(self.key.clone(), &self.progress, &self.snapshot)
    }

    /// Puts `snapshot` in place, tells the feed how it differs from the listing `before`, and gives back the
    /// one that it replaced, with the types of those changes.
    pub(crate) fn replace_snapshot(
        &mut self,
        tx: &mut Tx<'_>,
        before: &Listing,
        snapshot: Snapshot,
        cause: Cause,
    ) -> (Snapshot, Vec<ChangeType>) {
        let replaced = std::mem::replace(&mut self.snapshot, snapshot);
        let differences = differences(&replaced, &self.snapshot);
        for Difference { kind, detail } in &differences {
            self.snapshot.version += 1;
            let key = &self.key;
            let version = self.snapshot.version;
            let change = ListingChange { key, version, cause, detail, before, after: &self.listing() };
            let change = NewChange::new(*kind, Some(key.seller_id.clone()), &change);
            tx.changes.push(change.of_listing(key.clone()));
        }
        (replaced, differences.iter().map(|difference| difference.kind).collect())
    }

    pub(crate) fn with_document(self) -> ListingWithDocument {
        ListingWithDocument {
            listing: self.listing(),
            document: self.snapshot.document.map(Arc::unwrap_or_clone),
        }
    }
}

/// From a row of `snapshots` or of `listing_history`.
pub(super) fn since(row: &Row) -> Result<Since> {
    Ok(Since {
        state: row.get("state_since")?,
        unbuyable: row.get("unbuyable_since")?,
        reason: row.get("reason_since")?,
        hidden: row.get("hidden_since")?,
    })
}

pub(crate) fn key_params(key: &ListingKey) -> [Param<'_>; 3] {
    params![&key.seller_id, &key.marketplace_id, &key.sku]
}

fn select<'a>(tx: &Tx<'_>, keys: impl Iterator<Item = &'a ListingKey>) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM listings AS l {JOIN_SNAPSHOTS} WHERE (l.seller_id, l.marketplace_id, l.sku) IN ({{rows}})"
    );
    tx.batch(&sql, keys.map(key_params))
}

pub(crate) fn load(tx: &Tx<'_>, keys: &BTreeSet<&ListingKey>) -> Result<BTreeMap<ListingKey, StoredListing>> {
    select(tx, keys.iter().copied())?
        .into_iter()
        .map(|row| StoredListing::from_row(row).map(|stored| (stored.key.clone(), stored)))
        .collect()
}

/// A row of [`COLUMNS`], as a list shows it.
pub(super) fn listed(row: Row) -> Result<ListedListing> {
    Ok(ListedListing {
        listing: StoredListing::without_document(&row)?.listing(),
        document: row.json("document")?,
    })
}

/// In the order of `keys`.
pub(super) fn load_listed(tx: &Tx<'_>, keys: &[ListingKey]) -> Result<Vec<ListedListing>> {
    let rows = select(tx, keys.iter())?.into_iter().map(|row| Ok((row.key()?, listed(row)?)));
    let mut found = rows.collect::<Result<BTreeMap<_, _>>>()?;
    Ok(keys.iter().filter_map(|key| found.remove(key)).collect())
}

/// Hands over all the listings that meet `condition`, in key order, a few at a time since each brings its document.
pub(crate) fn for_each_page(
    tx: &mut Tx<'_>,
    condition: &str,
    mut take: impl FnMut(&mut Tx<'_>, Vec<StoredListing>) -> Result<()>,
) -> Result<()> {
    let mut after: Option<ListingKey> = None;
    loop {
        let mut conditions = Conditions::default();
        conditions.add(condition, []);
        if let Some(key) = &after {
            conditions.add("(l.seller_id, l.marketplace_id, l.sku) > (?, ?, ?)", key_params(key));
        }
        let sql = format!(
            "SELECT {COLUMNS} FROM listings AS l {JOIN_SNAPSHOTS}
             WHERE {} ORDER BY l.seller_id, l.marketplace_id, l.sku LIMIT 250",
            conditions.sql()
        );
        let rows = tx.query(&sql, &conditions.params)?;
        let page = rows.into_iter().map(StoredListing::from_row).collect::<Result<Vec<_>>>()?;
        let Some(last) = page.last() else { return Ok(()) };
        after = Some(last.key.clone());
        take(tx, page)?;
    }
}

/// Loads listings, and keeps other writers off them until the commit.
pub(crate) fn lock(tx: &Tx<'_>, keys: &BTreeSet<&ListingKey>) -> Result<BTreeMap<ListingKey, StoredListing>> {
    // A statement of its own: one that waited for a lock would still see the snapshot from before the wait.
    tx.lock(
        "SELECT 1 FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})
         ORDER BY seller_id, marketplace_id, sku {for update}",
        keys.iter().copied().map(key_params),
    )?;
    load(tx, keys)
}

/// Locks the listings whose keys `rows` hold, has `change` alter each, and saves all but their snapshots.
pub(crate) fn change(tx: &mut Tx<'_>, rows: Vec<Row>, change: impl FnMut(&mut StoredListing)) -> Result<()> {
    let keys = rows.into_iter().map(|row| row.key()).collect::<Result<Vec<_>>>()?;
    let mut listings = lock(tx, &keys.iter().collect())?;
    listings.values_mut().for_each(change);
    save_progress(tx, listings.values())
}

/// Removes keys that have no snapshot.
pub(crate) fn forget<'a>(tx: &Tx<'_>, keys: impl Iterator<Item = &'a ListingKey>) -> Result<()> {
    let sql = "DELETE FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})";
    tx.batch(sql, keys.map(key_params)).map(drop)
}

pub(crate) fn save_progress<'a>(
    tx: &mut Tx<'_>,
    listings: impl IntoIterator<Item = &'a StoredListing> + Clone,
) -> Result<()> {
    tx.batch(
        &format!("INSERT INTO listings AS l (seller_id, marketplace_id, sku, state, generation, applied_generation, verified_at,
                               due_at, cause, not_before, by_get, failures, error, overtaken, claim, disagreed_at,
                               refreshes, announced, doubted, waiting_since, lost_at, loss, lost_from, in_wave, stock_due_at,
                               baseline, failing_since, trail)
         {{rows}} ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET
             state = excluded.state, generation = excluded.generation,
             applied_generation = excluded.applied_generation, verified_at = excluded.verified_at,
             due_at = excluded.due_at, cause = excluded.cause, not_before = excluded.not_before,
             by_get = excluded.by_get, failures = excluded.failures, error = excluded.error,
             overtaken = excluded.overtaken, claim = excluded.claim, disagreed_at = excluded.disagreed_at,
             refreshes = excluded.refreshes, announced = excluded.announced,
             doubted = excluded.doubted, waiting_since = excluded.waiting_since,
             lost_at = excluded.lost_at, loss = excluded.loss, lost_from = excluded.lost_from,
             in_wave = excluded.in_wave, stock_due_at = excluded.stock_due_at,
             baseline = excluded.baseline, failing_since = excluded.failing_since, {EXTEND_TRAIL}"),
        listings.clone().into_iter().map(|stored| {
            let StoredListing { key, progress, snapshot, .. } = stored;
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
                progress.announced.0,
                progress.doubted.as_deref(),
                progress.waiting_since,
                progress.loss.map(|loss| loss.at),
                progress.loss.map(|loss| loss.kind),
                progress.loss.map(|loss| loss.from),
                progress.loss.is_some_and(|loss| loss.in_wave),
                stored.stock_due_at,
                stored.baseline,
                stored.failing_since,
                stored.new_steps.as_str(),
            ]
        }),
    )?;
    let now = tx.now;
    let due_now = listings.into_iter().filter(|stored| stored.progress.due.is_some_and(|due| due.at <= now));
    tx.woken.extend(due_now.map(|stored| stored.key.storefront()));
    Ok(())
}

/// Saves each listing's snapshot in place of the one that it is paired with, unless they are the same.
pub(crate) fn save_snapshots<'a>(
    tx: &Tx<'_>,
    replaced: impl IntoIterator<Item = (&'a StoredListing, &'a Snapshot)>,
) -> Result<()> {
    let replaced: Vec<_> = replaced.into_iter().filter(|(stored, old)| stored.snapshot != **old).collect();
    history::keep_replaced(tx, &replaced)?;
    let facts = replaced.iter().map(|(stored, old)| (&stored.key, &old.facts, &stored.snapshot.facts));
    search_index::note_changes(tx, facts)?;
    tx.batch(
        "INSERT INTO snapshots AS s (seller_id, marketplace_id, sku, state_since, unbuyable_since, reason_since, hidden_since,
                                     version, asin, facts, document, saved_at, read_at, read_generation)
         {rows} ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET
             state_since = excluded.state_since, unbuyable_since = excluded.unbuyable_since,
             reason_since = excluded.reason_since, hidden_since = excluded.hidden_since, version = excluded.version,
             asin = excluded.asin, facts = excluded.facts, document = excluded.document, revision = s.revision + 1,
             saved_at = excluded.saved_at, read_at = excluded.read_at, read_generation = excluded.read_generation",
        replaced.iter().map(|(StoredListing { key, progress, snapshot, .. }, _)| {
            let Snapshot { since, version, facts, document, .. } = snapshot;
            let [seller, marketplace, sku] = key_params(key);
            params![
                seller,
                marketplace,
                sku,
                since.state,
                since.unbuyable,
                since.reason,
                since.hidden,
                *version,
                facts.asin.as_deref(),
                Json(facts),
                document.as_deref().map(Json),
                tx.now,
                progress.verified_at,
                progress.applied_generation,
            ]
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
    let codes = snapshot.facts.issues().iter().map(|issue| issue.code.as_str());
    codes.filter(|code| !code.is_empty()).map(move |code| (code, key))
}

fn issue_params<'a>(&(code, key): &(&'a str, &'a ListingKey)) -> [Param<'a>; 4] {
    params![code, &key.seller_id, &key.marketplace_id, &key.sku]
}
