//! The change feed: a reader that follows its cursor misses nothing, or is told that it has.
//!
//! Sequence numbers come from one row, which a writer locks as its last step and holds until it
//! commits. So they are in commit order and have no gaps. A database sequence would be cheaper, but a
//! reader could then pass a number whose transaction has yet to commit.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use trueshelf_core::SellerId;
use trueshelf_core::change::ChangeType;
use trueshelf_core::warehouse::WarehouseId;

use crate::sql::{Conditions, Param, Tx, params};
use crate::{Error, PageRequest, Result, Store};

/// How far one request looks for changes that match its filters.
const MAX_SCAN: u64 = 20_000;

/// A place in the feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FeedCursor {
    epoch: u32,
    sequence: u64,
}

impl fmt::Display for FeedCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}{:012x}", self.epoch, self.sequence)
    }
}

impl FromStr for FeedCursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let well_formed = text.len() == 20 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
            let (epoch, sequence) = well_formed.then(|| text.split_at(8))?;
            Some(Self {
                epoch: u32::from_str_radix(epoch, 16).ok()?,
                sequence: u64::from_str_radix(sequence, 16).ok()?,
            })
        };
        parse().ok_or(Error::InvalidCursor)
    }
}

impl Serialize for FeedCursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One entry of the feed.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// Its place.
    pub cursor: FeedCursor,
    /// Such as `listing.state_changed`.
    #[serde(rename = "type")]
    pub kind: String,
    /// When it was recorded.
    pub at: Timestamp,
    /// What changed.
    pub data: Box<RawValue>,
}

/// Which entries to list.
#[derive(Debug, Clone, Default)]
pub struct ChangeFilter {
    /// Only these types; all, if empty.
    pub types: Vec<ChangeType>,
    /// Only those about this seller.
    pub seller: Option<SellerId>,
    /// Only those about this warehouse.
    pub warehouse: Option<String>,
}

/// Part of the feed.
#[derive(Debug, Clone, Serialize)]
pub struct ChangePage {
    /// The entries, oldest first.
    pub items: Vec<Change>,
    /// How far the feed was scanned.
    pub next: FeedCursor,
    /// Whether the feed goes on past `next`.
    pub more: bool,
}

pub(crate) struct NewChange {
    kind: ChangeType,
    seller_id: Option<SellerId>,
    warehouse: Option<WarehouseId>,
    data: String,
}

impl NewChange {
    pub(super) fn new(kind: ChangeType, seller_id: Option<SellerId>, data: &impl Serialize) -> Self {
        Self {
            kind,
            seller_id,
            warehouse: None,
            data: serde_json::to_string(data).expect("our types serialise"),
        }
    }

    pub(super) fn about(self, warehouse: WarehouseId) -> Self {
        Self { warehouse: Some(warehouse), ..self }
    }
}

impl Store {
    /// The entries after a cursor, or from the oldest that is kept.
    pub async fn changes(&self, filter: ChangeFilter, page: PageRequest) -> Result<ChangePage> {
        self.read(move |tx| changes(tx, &filter, &page)).await
    }

    /// The end of the feed.
    pub async fn feed_head(&self) -> Result<FeedCursor> {
        self.read(|tx| head(tx)).await
    }
}

pub(super) fn head(tx: &Tx<'_>) -> Result<FeedCursor> {
    let mut row = tx.one("SELECT epoch, head FROM feed", params![])?;
    Ok(FeedCursor { epoch: row.take()?, sequence: row.take()? })
}

pub(crate) fn append(tx: &mut Tx<'_>) -> Result<()> {
    let changes = std::mem::take(&mut tx.changes);
    if changes.is_empty() {
        return Ok(());
    }
    let count = changes.len() as u64;
    let head: u64 = tx.one("UPDATE feed SET head = head + ?1 RETURNING head", params![count])?.take()?;
    let rows = changes.iter().zip(head - count + 1..).map(
        |(NewChange { kind, seller_id, warehouse, data }, sequence)| {
            params![
                sequence,
                <&str>::from(kind),
                tx.now,
                seller_id.as_ref(),
                warehouse.as_ref(),
                data.as_str()
            ]
        },
    );
    tx.batch("INSERT INTO changes (sequence, type, at, seller_id, warehouse, data) {rows}", rows).map(drop)
}

fn changes(tx: &Tx<'_>, filter: &ChangeFilter, page: &PageRequest) -> Result<ChangePage> {
    let mut row = tx.one("SELECT epoch, head, floor FROM feed", params![])?;
    let (epoch, head, floor): (u32, u64, u64) = (row.take()?, row.take()?, row.take()?);
    let from = match page.after.as_deref().map(FeedCursor::from_str).transpose()? {
        None => floor,
        Some(cursor) if cursor.epoch == epoch && (floor..=head).contains(&cursor.sequence) => cursor.sequence,
        Some(_) => return Err(Error::CursorGone),
    };
    let until = head.min(from + MAX_SCAN);

    let mut conditions = Conditions::default();
    conditions.add("sequence > ? AND sequence <= ?", params![from, until]);
    conditions.add_if_some("seller_id = ?", filter.seller.as_ref());
    conditions.add_if_some("warehouse = ?", filter.warehouse.as_deref());
    conditions.add_if_any("type", filter.types.iter().map(|kind| Param::from(<&str>::from(kind))));
    let sql = format!(
        "SELECT sequence, type, at, data FROM changes WHERE {} ORDER BY sequence LIMIT {}",
        conditions.sql(),
        page.size()
    );
    let mut items = Vec::new();
    for mut row in tx.query(&sql, &conditions.params)? {
        let (sequence, kind, at) = (row.take()?, row.take()?, row.take()?);
        let data = RawValue::from_string(row.take()?).map_err(|error| Error::Corrupt(error.to_string()))?;
        items.push(Change { cursor: FeedCursor { epoch, sequence }, kind, at, data });
    }
    let sequence =
        items.last().filter(|_| items.len() == page.size()).map_or(until, |last| last.cursor.sequence);
    Ok(ChangePage { items, next: FeedCursor { epoch, sequence }, more: sequence < head })
}
