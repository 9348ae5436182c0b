//! The change feed: a reader that follows its cursor misses nothing, or is told that it has.
//!
//! Sequence numbers come from one row, which a writer locks as its last step and holds until it
//! commits. So they are in commit order and have no gaps. A database sequence would be cheaper, but a
//! reader could then pass a number whose transaction has yet to commit.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::value::RawValue;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout};
use trueshelf_core::change::{Change, ChangeType, FeedCursor};
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{SellerId, Sku};

use crate::new_change::NewChange;
use crate::sql::{Asked, Conditions, Row, Tx, params};
use crate::{Error, PageRequest, Result, Store};

/// How far one request looks for changes that match its filters.
pub(super) const MAX_SCAN: u64 = 20_000;
/// An entry has the time at which its transaction began, so it can follow one that is dated later, by up to this.
const LONGEST_TRANSACTION: Duration = Duration::from_mins(30);
/// How soon a waiting reader hears of what another process appended.
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Which entries to list. An entry must match each list that isn't empty.
#[derive(Debug, Clone, Default)]
pub struct ChangeFilter {
    pub types: Vec<ChangeType>,
    pub sellers: Vec<SellerId>,
    pub warehouses: Vec<WarehouseId>,
    pub sku: Option<Sku>,
    /// Only those recorded at or after this time.
    pub since: Option<Timestamp>,
}

/// Part of the feed.
#[derive(Debug, Clone)]
pub struct ChangePage {
    /// The entries, oldest first.
    pub items: Vec<Change>,
    /// How far the feed was scanned.
    pub next: FeedCursor,
    /// Whether the feed goes on past `next`.
    pub more: bool,
}

/// The end of the feed as last seen. All who wait share it, so a thousand cost the database what one does.
#[derive(Default)]
pub(crate) struct FeedWatcher {
    head: watch::Sender<u64>,
    looked_at: Mutex<Option<Instant>>,
}

impl FeedWatcher {
    /// Takes what [`append`] gave, once it is committed.
    pub(crate) fn saw_appended(&self, head: Asked) {
        // The write stands whatever this holds, and a later look would find the head.
        head.into_rows().into_iter().flatten().flat_map(|row| row.scalar()).for_each(|head| self.saw(head));
    }

    fn saw(&self, head: u64) {
        self.head.send_if_modified(|seen| std::mem::replace(seen, head.max(*seen)) < head);
    }
}

impl Store {
    /// The entries after a cursor, or from the oldest that is kept.
    pub async fn changes(&self, filter: ChangeFilter, page: PageRequest) -> Result<ChangePage> {
        self.read_in_scope(move |tx| changes(tx, &filter, &page)).await
    }

    /// Waits until the feed goes on past `cursor`.
    pub async fn until_feed_passes(&self, cursor: FeedCursor) -> Result<()> {
        let mut head = self.feed_watcher.head.subscribe();
        while timeout(LOOK_EVERY, head.wait_for(|head| *head > cursor.sequence)).await.is_err() {
            if let Ok(mut looked_at) = self.feed_watcher.looked_at.try_lock()
                && looked_at.is_none_or(|at| at.elapsed() >= LOOK_EVERY / 2)
            {
                self.feed_watcher.saw(self.feed_head().await?.sequence);
                *looked_at = Some(Instant::now());
            }
        }
        Ok(())
    }

    /// The end of the feed.
    pub async fn feed_head(&self) -> Result<FeedCursor> {
        self.read_in_scope(|tx| head(tx)).await
    }

    /// Whether any entry that is kept is about this seller.
    pub async fn feed_mentions(&self, seller: SellerId) -> Result<bool> {
        if !self.scope.has_seller(&seller) {
            return Ok(false);
        }
        let sql = "SELECT 1 FROM changes WHERE seller_id = ?1 ORDER BY sequence DESC LIMIT 1";
        self.read_in_scope(move |tx| tx.has_row(sql, params![&seller])).await
    }
}

pub(super) fn head(tx: &Tx<'_>) -> Result<FeedCursor> {
    let row = tx.one("SELECT epoch, head FROM feed", params![])?;
    Ok(FeedCursor { epoch: row.get("epoch")?, sequence: row.get("head")? })
}

/// Asks for the new head, if there was anything to append. The entries are numbered back from it by the database, so
/// that nothing waits for an answer while the feed is locked.
pub(crate) fn append(tx: &mut Tx<'_>) -> Result<Option<Asked>> {
    let changes = std::mem::take(&mut tx.changes);
    if changes.is_empty() {
        return Ok(None);
    }
    let count = changes.len() as u64;
    let head = tx.ask("UPDATE feed SET head = head + ?1 RETURNING head", params![count])?;
    let rows = changes.iter().zip((0..count).rev()).map(|(change, followers)| {
        let NewChange { kind, seller_id, warehouse, marketplace_id, sku, data } = change;
        params![
            followers,
            *kind,
            tx.now,
            seller_id.as_ref(),
            warehouse.as_ref(),
            marketplace_id.as_ref(),
            sku.as_ref(),
            data.as_str()
        ]
    });
    tx.batch(
        "INSERT INTO changes (sequence, type, at, seller_id, warehouse, marketplace_id, sku, data)
         SELECT (SELECT head FROM feed) - column1, column2, column3, column4, column5, column6, column7, column8
         FROM ({rows}) AS w",
        rows,
    )?;
    Ok(Some(head))
}

/// The cursors that a reader can go on from.
pub(super) struct FeedRange {
    pub(super) floor: FeedCursor,
    pub(super) head: FeedCursor,
}

impl FeedRange {
    pub(super) fn of(tx: &Tx<'_>) -> Result<Self> {
        let row = tx.one("SELECT epoch, head, floor FROM feed", params![])?;
        let head = FeedCursor { epoch: row.get("epoch")?, sequence: row.get("head")? };
        Ok(Self { floor: FeedCursor { sequence: row.get("floor")?, ..head }, head })
    }

    pub(super) fn check(&self, cursor: FeedCursor) -> Result<FeedCursor> {
        if (self.floor..=self.head).contains(&cursor) { Ok(cursor) } else { Err(Error::CursorGone) }
    }
}

fn changes(tx: &Tx<'_>, filter: &ChangeFilter, page: &PageRequest) -> Result<ChangePage> {
    let mut conditions = Conditions::default();
    conditions.add_if_any("seller_id || ''", &filter.sellers);
    conditions.add_if_any("warehouse || ''", &filter.warehouses);
    conditions.add_if_any("type", filter.types.iter().copied());
    conditions.add_if_some("sku = ?", filter.sku.as_ref());
    conditions.add_if_some("at + 0 >= ?", filter.since);
    let after = match (&page.after, filter.since) {
        (Some(cursor), _) => Some(cursor.parse()?),
        (None, Some(since)) if tx.scope.is_everything() => Some(cursor_before(tx, since)?),
        (None, Some(since)) => cursor_well_before(tx, since)?,
        (None, None) => None,
    };
    if filter.sku.is_some() {
        // An index leads straight to one SKU's entries.
        conditions.add("({own seller seller_id || ''} OR {own warehouse warehouse || ''})", []);
        scan(tx, after, conditions, page.size(), u64::MAX)
    } else if tx.scope.is_everything() {
        scan(tx, after, conditions, page.size(), MAX_SCAN)
    } else {
        merge_own(tx, after, &conditions, page.size())
    }
}

/// Reads each seller and warehouse of the scope off its own index, so that no one else's entries are passed over.
fn merge_own(
    tx: &Tx<'_>,
    after: Option<FeedCursor>,
    conditions: &Conditions<'_>,
    limit: usize,
) -> Result<ChangePage> {
    let range = FeedRange::of(tx)?;
    let from = range.check(after.unwrap_or(range.floor))?;
    let sellers = tx.scope.sellers().into_iter().flatten().map(|id| ("seller_id = ?", params![id]));
    let warehouses = tx.scope.warehouses().into_iter().flatten().map(|name| ("warehouse = ?", params![name]));
    let mut items: Vec<Change> = Vec::new();
    let mut next = range.head;
    for (test, member) in sellers.chain(warehouses) {
        let mut conditions = conditions.clone();
        conditions.add(test, member);
        conditions.add("sequence > ? AND sequence <= ?", params![from.sequence, next.sequence]);
        items.extend(select(tx, from, &conditions, "ASC", limit)?);
        items.sort_by_key(|change| change.cursor.sequence);
        items.truncate(limit);
        next = items.last().filter(|_| items.len() == limit).map_or(next, |last| last.cursor);
    }
    Ok(ChangePage { items, next, more: next < range.head })
}

/// The cursor that every entry since `time` follows.
pub(super) fn cursor_before(tx: &Tx<'_>, time: Timestamp) -> Result<FeedCursor> {
    let head = head(tx)?;
    let sql = "SELECT min(sequence + 0) FROM changes
               WHERE at >= ?1 AND at <= (SELECT min(at) FROM changes WHERE at >= ?1) + ?2";
    let first: Option<u64> = tx.one(sql, params![time, LONGEST_TRANSACTION.as_millis() as u64])?.scalar()?;
    Ok(first.map_or(head, |first| FeedCursor { sequence: first - 1, ..head }))
}

/// As [`cursor_before`], but further back than need be, and found without going through everyone's entries.
fn cursor_well_before(tx: &Tx<'_>, time: Timestamp) -> Result<Option<FeedCursor>> {
    let head = head(tx)?;
    let sql = "SELECT sequence FROM changes WHERE at < ?1 ORDER BY at DESC LIMIT 1";
    let earlier = time.as_millisecond() - LONGEST_TRANSACTION.as_millis() as i64;
    let found = tx.query(sql, params![earlier])?.pop();
    found.map(|row| Ok(FeedCursor { sequence: row.scalar()?, ..head })).transpose()
}

/// Those of the next `reach` entries that meet `conditions`, from the oldest that is kept unless `after` says otherwise.
pub(super) fn scan(
    tx: &Tx<'_>,
    after: Option<FeedCursor>,
    mut conditions: Conditions<'_>,
    limit: usize,
    reach: u64,
) -> Result<ChangePage> {
    let range = FeedRange::of(tx)?;
    let from = range.check(after.unwrap_or(range.floor))?;
    let until = range.head.min(FeedCursor { sequence: from.sequence.saturating_add(reach), ..from });
    conditions.add("sequence > ? AND sequence <= ?", params![from.sequence, until.sequence]);
    let items = select(tx, from, &conditions, "ASC", limit)?;
    let next = items.last().filter(|_| items.len() == limit).map_or(until, |last| last.cursor);
    Ok(ChangePage { items, next, more: next < range.head })
}

pub(super) fn select(
    tx: &Tx<'_>,
    FeedCursor { epoch, .. }: FeedCursor,
    conditions: &Conditions<'_>,
    direction: &str,
    limit: usize,
) -> Result<Vec<Change>> {
    let sql = format!(
        "SELECT sequence, type, at, data FROM changes WHERE {} ORDER BY sequence {direction} LIMIT {limit}",
        conditions.sql()
    );
    let change = |row: Row| {
        let data =
            RawValue::from_string(row.get("data")?).map_err(|error| Error::Corrupt(error.to_string()))?;
        Ok(Change {
            cursor: FeedCursor { epoch, sequence: row.get("sequence")? },
            kind: row.get("type")?,
            at: row.get("at")?,
            data,
        })
    };
    tx.query(&sql, &conditions.params)?.into_iter().map(change).collect()
}
