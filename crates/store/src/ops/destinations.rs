//! Each destination's place in the feed, and the one node that delivers to it.
//!
//! The place moves only after the receiver has taken what lies before it, and only under the latest fence.
//! So a crash, a frozen node or an operator's replay can repeat a change, and can't lose one.

use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::SellerId;
use trueshelf_core::change::{ChangeType, FeedCursor};
use trueshelf_core::destination::{DeliveryFailure, DestinationStatus, ReplayFrom};
use trueshelf_core::node::NodeId;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::words::ChangeSummary;

use super::feed::{self, FeedRange};
use crate::sql::{Conditions, Param, Row, Tx, params};
use crate::{ChangePage, Error, Fence, Result, Store};

/// How often a holder notes that it still has a destination configured.
const NOTE_EVERY: Duration = Duration::from_secs(10);
/// A destination that no one has noted for this long is in no service's configuration.
pub(super) const UNCONFIGURED_AFTER: Duration = Duration::from_secs(30);

const CLEAR_FAILURE: &str = "failures = 0, failing_since = NULL, error = NULL, reply = NULL, refused = NULL, next_attempt_at = NULL, stopped_at = NULL";

/// Which changes a destination wants. An empty list means all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DestinationFilter {
    pub types: Vec<ChangeType>,
    /// Only about these sellers, or else the warehouses.
    pub sellers: Vec<SellerId>,
    /// Only about these warehouses, or else the sellers.
    pub warehouses: Vec<WarehouseId>,
}

/// The right to deliver to one destination, and where to go on from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DestinationLease {
    /// All that it wants up to here is dealt with.
    pub cursor: FeedCursor,
    /// A delivery is recorded only under the latest.
    pub fence: Fence,
    /// How often an operator has had changes sent again.
    pub replays: u64,
    /// Nothing is to be sent until an operator resumes it.
    pub is_stopped: bool,
}

/// The result of trying to deliver some changes.
#[derive(Debug, Clone)]
pub struct Delivery {
    /// All up to here is dealt with.
    pub reached: FeedCursor,
    /// How many changes the receiver took.
    pub delivered: u64,
    /// Why it got no further, if something failed.
    pub failure: Option<FailedAttempt>,
}

#[derive(Debug, Clone)]
pub struct FailedAttempt {
    /// Shown to operators.
    pub error: String,
    /// What the receiver said.
    pub reply: Option<String>,
    /// The change that wasn't taken, which is where a skip goes on from.
    pub refused: Option<FeedCursor>,
    /// How long until the next attempt.
    pub retry_in: Duration,
    /// The receiver wants nothing more, so there is to be no next attempt.
    pub stops: bool,
}

impl Store {
    /// Notes that these destinations, each a name and a kind, are configured. A new one starts from now.
    pub async fn record_destinations(&self, mut destinations: Vec<(String, &'static str)>) -> Result<()> {
        destinations.sort();
        self.write(move |tx| {
            let head = feed::head(tx)?.sequence;
            let rows = destinations.iter().map(|(name, kind)| params![name.as_str(), *kind, head, tx.now]);
            tx.batch(
                "INSERT INTO destinations (name, kind, position, configured_at, fence, replays, delivered, skipped, failures)
                 SELECT new.*, 0, 0, 0, 0, 0 FROM ({rows}) AS new WHERE true
                 ON CONFLICT (name) DO UPDATE SET kind = excluded.kind, configured_at = excluded.configured_at",
                rows,
            )
            .map(drop)
        })
        .await
    }

    /// The destination's place, if `node` lives and either holds it or can take it.
    pub async fn hold_destination(&self, name: String, node: NodeId) -> Result<Option<DestinationLease>> {
        let looked_up = name.clone();
        let me = node.clone();
        let look = self.read(move |tx| {
            let Some(row) = tx
                .query(
                    "SELECT d.position, d.fence, d.replays, d.stopped_at, d.configured_at, holder.id AS holder
                     FROM destinations AS d JOIN nodes AS me ON me.id = ?2 AND me.expires_at > ?3
                     LEFT JOIN nodes AS holder ON holder.id = d.holder AND holder.expires_at > ?3 WHERE d.name = ?1",
                    params![looked_up.as_str(), &me, tx.now],
                )?
                .pop()
            else {
                return Ok(None);
            };
            let lease = lease(tx, &row)?;
            let noted_at: Timestamp = row.get("configured_at")?;
            let holder: Option<NodeId> = row.get("holder")?;
            let is_settled = holder.is_some() && noted_at + NOTE_EVERY > tx.now;
            Ok(holder.is_none_or(|holder| holder == me).then_some((lease, is_settled)))
        });
        match look.await? {
            None => Ok(None),
            Some((lease, true)) => Ok(Some(lease)),
            Some((seen, false)) => {
                self.write(move |tx| {
                    let mut taken = tx.query(
                        "UPDATE destinations SET fence = fence + CASE WHEN holder = ?2 THEN 0 ELSE 1 END, holder = ?2,
                             configured_at = ?4
                         WHERE name = ?1 AND fence = ?3 RETURNING position, fence, replays, stopped_at",
                        params![name.as_str(), &node, seen.fence, tx.now],
                    )?;
                    taken.pop().map(|row| lease(tx, &row)).transpose()
                })
                .await
            }
        }
    }

    /// Lets another node have a destination that `node` no longer has configured.
    pub async fn release_destination(&self, name: String, node: NodeId) -> Result<()> {
        let sql = "UPDATE destinations SET holder = NULL WHERE name = ?1 AND holder = ?2";
        self.write(move |tx| tx.execute(sql, params![name.as_str(), &node])).await
    }

    /// The changes of `filter` after a cursor. A reset is everyone's: it says that their copy may be wrong.
    pub async fn undelivered(
        &self,
        filter: DestinationFilter,
        after: FeedCursor,
        limit: usize,
    ) -> Result<ChangePage> {
        self.read(move |tx| {
            let DestinationFilter { types, sellers, warehouses } = &filter;
            let reset = <&str>::from(ChangeType::FeedReset);
            let mut conditions = Conditions::default();
            if !types.is_empty() {
                conditions.add_if_any("type", types.iter().copied().chain([ChangeType::FeedReset]));
            }
            if !(sellers.is_empty() && warehouses.is_empty()) {
                // Lists, since SQLite refuses a chain of a thousand `OR`s.
                let among = |column, count| format!("{column} IN (NULL{})", ", ?".repeat(count));
                let tests = [among("seller_id || ''", sellers.len()), among("warehouse", warehouses.len())];
                let subjects = sellers.iter().map(Param::from).chain(warehouses.iter().map(Param::from));
                conditions.add(&format!("(type = '{reset}' OR {})", tests.join(" OR ")), subjects);
            }
            feed::scan(tx, Some(after), conditions, limit, feed::MAX_SCAN)
        })
        .await
    }

    /// Moves a destination's place, unless its fence has risen since.
    pub async fn record_delivery(&self, name: String, fence: Fence, delivery: Delivery) -> Result<()> {
        let Delivery { reached, delivered, failure } = delivery;
        self.write(move |tx| {
            let name = name.as_str();
            let reached = reached.sequence;
            tx.execute(
                &format!("UPDATE destinations SET position = ?3, {CLEAR_FAILURE} WHERE name = ?1 AND fence = ?2 AND position < ?3"),
                params![name, fence, reached],
            )?;
            count_delivered(tx, name, delivered)?;
            let Some(FailedAttempt { error, reply, refused, retry_in, stops }) = failure else { return Ok(()) };
            tx.execute(
                "UPDATE destinations SET failures = failures + 1, failing_since = coalesce(failing_since, ?3), error = ?4,
                     refused = ?5, next_attempt_at = ?6, reply = ?7, stopped_at = ?8
                 WHERE name = ?1 AND fence = ?2",
                params![name, fence, tx.now, error, refused.map(|it| it.sequence), tx.now + retry_in, reply, stops.then_some(tx.now)],
            )
        })
        .await
    }

    /// Every destination that a service has ever loaded, by name.
    pub async fn destinations(&self) -> Result<Vec<DestinationStatus>> {
        self.read(|tx| all(tx)).await
    }

    /// Has a destination go on from another place.
    pub async fn replay(&self, name: String, from: ReplayFrom) -> Result<DestinationStatus> {
        self.write(move |tx| {
            // Retention takes the same lock, and so can't remove what is about to be wanted again.
            lock(tx, &name)?;
            let range = FeedRange::of(tx)?;
            let cursor = match from {
                ReplayFrom::Oldest => range.floor,
                ReplayFrom::Now => range.head,
                ReplayFrom::After(cursor) => range.check(cursor)?,
                ReplayFrom::Since(time) => feed::cursor_before(tx, time)?,
            };
            move_to(tx, &name, cursor, "replays")
        })
        .await
    }

    /// Has a destination that is stopped or failing try again now, from where it is.
    pub async fn resume(&self, name: String) -> Result<DestinationStatus> {
        self.write(move |tx| {
            lock(tx, &name)?;
            let sql = format!("UPDATE destinations SET fence = fence + 1, {CLEAR_FAILURE} WHERE name = ?1");
            tx.execute(&sql, params![name.as_str()])?;
            named(tx, &name)
        })
        .await
    }
}

pub(super) fn count_delivered(tx: &Tx<'_>, name: &str, delivered: u64) -> Result<()> {
    let sql = "UPDATE destinations SET delivered = delivered + ?2, last_delivered_at = ?3 WHERE name = ?1";
    if delivered > 0 { tx.execute(sql, params![name, delivered, tx.now]) } else { Ok(()) }
}

fn lease(tx: &Tx<'_>, row: &Row) -> Result<DestinationLease> {
    let cursor = FeedCursor { sequence: row.get("position")?, ..feed::head(tx)? };
    let is_stopped = row.get::<Option<Timestamp>>("stopped_at")?.is_some();
    Ok(DestinationLease { cursor, fence: row.get("fence")?, replays: row.get("replays")?, is_stopped })
}

pub(super) fn lock(tx: &Tx<'_>, name: &str) -> Result<DestinationStatus> {
    tx.lock("SELECT 1 FROM destinations WHERE name IN ({rows}) {for update}", [params![name]])?;
    named(tx, name)
}

pub(super) fn move_to(tx: &Tx<'_>, name: &str, cursor: FeedCursor, count: &str) -> Result<DestinationStatus> {
    let sql = format!(
        "UPDATE destinations SET position = ?2, fence = fence + 1, {count} = {count} + 1, {CLEAR_FAILURE} WHERE name = ?1"
    );
    tx.execute(&sql, params![name, cursor.sequence])?;
    named(tx, name)
}

pub(super) fn named(tx: &Tx<'_>, name: &str) -> Result<DestinationStatus> {
    let unknown = || Error::NotFound(format!("no service has loaded a destination named {name:?}"));
    all(tx)?.into_iter().find(|it| it.name == name).ok_or_else(unknown)
}

pub(super) fn all(tx: &Tx<'_>) -> Result<Vec<DestinationStatus>> {
    let head = feed::head(tx)?;
    let rows = tx.query(
        "SELECT d.name, d.kind, n.id AS node, d.position, d.delivered, d.skipped, d.last_delivered_at, d.refused, d.configured_at,
                d.failures, d.failing_since, d.error, d.reply, d.next_attempt_at, d.stopped_at,
                (SELECT type FROM changes WHERE sequence = d.refused) AS type,
                (SELECT data FROM changes WHERE sequence = d.refused) AS data
         FROM destinations AS d LEFT JOIN nodes AS n ON n.id = d.holder AND n.expires_at > ?1 ORDER BY d.name",
        params![tx.now],
    )?;
    let status = |row: Row| {
        let position = row.get("position")?;
        let refused = row.get::<Option<String>>("type")?.zip(row.get::<Option<String>>("data")?);
        Ok(DestinationStatus {
            name: row.get("name")?,
            kind: row.get("kind")?,
            node: row.get("node")?,
            cursor: FeedCursor { sequence: position, ..head },
            behind: head.sequence.saturating_sub(position),
            delivered: row.get("delivered")?,
            skipped: row.get("skipped")?,
            last_delivered_at: row.get("last_delivered_at")?,
            refused: row.get::<Option<u64>>("refused")?.map(|sequence| FeedCursor { sequence, ..head }),
            refused_summary: refused.map(|(kind, data)| ChangeSummary::of(&kind, &data).to_string()),
            configured_at: row.get("configured_at")?,
            failing: match row.get("failures")? {
                0 => None,
                failures => Some(DeliveryFailure {
                    failures,
                    since: row.get("failing_since")?,
                    error: row.get("error")?,
                    reply: row.get("reply")?,
                    next_attempt_at: row.get("next_attempt_at")?,
                    stopped_at: row.get("stopped_at")?,
                }),
            },
        })
    };
    rows.into_iter().map(status).collect()
}

/// The place of the destination that is furthest behind, of those that were configured and not stopped at any time
/// since `before`.
pub(super) fn slowest(tx: &Tx<'_>, before: Timestamp) -> Result<Option<u64>> {
    let rows = tx.query(
        "SELECT position FROM destinations WHERE configured_at >= ?1 AND (stopped_at IS NULL OR stopped_at >= ?1)
         ORDER BY name {for share}",
        params![before.min(tx.now - UNCONFIGURED_AFTER)],
    )?;
    Ok(rows.into_iter().map(|row| row.scalar()).collect::<Result<Vec<u64>>>()?.into_iter().min())
}
