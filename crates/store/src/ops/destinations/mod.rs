//! Each destination's place in the feed, and the one node that delivers to it.
//!
//! The place moves only after the receiver has taken what lies before it, and only under the latest fence.
//! So a crash, a frozen node or an operator's replay can repeat a change, and can't lose one.

pub(crate) mod reports;
pub(crate) mod skipped;
pub(crate) mod undelivered;

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::change::FeedCursor;
use trueshelf_core::destination::{DeliveryFailure, DestinationStatus, Lane, ReplayFrom};
use trueshelf_core::node::NodeId;
use trueshelf_core::words::ChangeSummary;

use super::audit;
use super::feed::{self, FeedRange};
use crate::sql::{Row, Tx, params};
use crate::{Error, Fence, Result, Store};

/// How often a holder notes that it still has a destination configured.
const NOTE_EVERY: Duration = Duration::from_secs(10);
/// A destination that no one has noted for this long is in no service's configuration.
pub(super) const UNCONFIGURED_AFTER: Duration = Duration::from_secs(30);

const CLEAR_FAILURE: &str = "failures = 0, failing_since = NULL, error = NULL, reply = NULL, refused = NULL,
                             failing_lane = NULL, next_attempt_at = NULL, stopped_at = NULL";

/// The right to deliver to one destination, and where to go on from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DestinationLease {
    /// All that it wants up to here is dealt with, other than problems.
    pub cursor: FeedCursor,
    /// The same for problems.
    pub problem_cursor: FeedCursor,
    /// Where the last attempt failed, if it did.
    pub failing_lane: Option<Lane>,
    /// A delivery is recorded only under the latest.
    pub fence: Fence,
    /// How often an operator has had changes sent again.
    pub replays: u64,
    /// Nothing is to be sent until an operator resumes it.
    pub is_stopped: bool,
}

impl DestinationLease {
    pub fn cursor_in(&self, lane: Lane) -> FeedCursor {
        if lane == Lane::Problems { self.problem_cursor } else { self.cursor }
    }
}

/// The result of trying to deliver some changes.
#[derive(Debug, Clone)]
pub struct Delivery {
    pub lane: Lane,
    /// All of that lane up to here is dealt with.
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
            let rows = destinations.iter().map(|(name, kind)| params![name.as_str(), *kind, head, head, tx.now]);
            tx.batch(
                "INSERT INTO destinations (name, kind, position, problem_position, configured_at, fence, replays, delivered, skipped, failures)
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
                    "SELECT d.position, d.problem_position, d.fence, d.replays, d.failing_lane, d.stopped_at, d.configured_at,
                            holder.id AS holder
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
                         WHERE name = ?1 AND fence = ?3 RETURNING position, problem_position, fence, replays, failing_lane, stopped_at",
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

    /// Moves a destination's place, unless its fence has risen since.
    pub async fn record_delivery(&self, name: String, fence: Fence, delivery: Delivery) -> Result<()> {
        let Delivery { lane, reached, delivered, failure } = delivery;
        self.write(move |tx| {
            let name = name.as_str();
            let reached = reached.sequence;
            tx.execute(
                &format!(
                    "UPDATE destinations SET {}, {CLEAR_FAILURE} WHERE name = ?1 AND fence = ?3 AND {} < ?2",
                    set_positions(lane),
                    position_column(lane)
                ),
                params![name, reached, fence],
            )?;
            count_delivered(tx, name, delivered)?;
            let Some(FailedAttempt { error, reply, refused, retry_in, stops }) = failure else { return Ok(()) };
            let refused = refused.map(|it| it.sequence);
            // A stop raises the fence, so that no delivery in flight can undo it.
            tx.execute(
                "UPDATE destinations SET failures = failures + 1, failing_since = coalesce(failing_since, ?3), error = ?4,
                     refused = ?5, next_attempt_at = ?6, reply = ?7, stopped_at = ?8, failing_lane = ?9,
                     fence = fence + ?10
                 WHERE name = ?1 AND fence = ?2",
                params![name, fence, tx.now, error, refused, tx.now + retry_in, reply, stops.then_some(tx.now), lane, stops],
            )
        })
        .await
    }

    /// Every destination that a service has ever loaded, by name.
    pub async fn destinations(&self) -> Result<Vec<DestinationStatus>> {
        self.read(|tx| all(tx)).await
    }

    /// Has a destination go on from another place.
    pub async fn replay(&self, name: String, from: ReplayFrom, actor: String) -> Result<DestinationStatus> {
        self.write(move |tx| {
            // Retention takes the same lock, and so can't remove what is about to be wanted again.
            lock(tx, &name)?;
            let range = FeedRange::of(tx)?;
            let cursor = match from {
                ReplayFrom::Oldest => range.floor,
                ReplayFrom::Now => range.head,
                ReplayFrom::After(cursor) => range.check(cursor)?,
                ReplayFrom::Since(time) => {
                    feed::cursor_before(tx, time.as_start(tx.now, &TimeZone::UTC).map_err(Error::Declined)?)?
                }
            };
            let entry = NewAuditEntry::new(&actor, AuditAction::DestinationReplayed, &name);
            audit::record(tx, &entry.with(format!("after {cursor}")))?;
            move_to(tx, &name, Lane::All, cursor, "replays")
        })
        .await
    }

    /// Has a destination that is stopped or failing try again now, from where it is.
    pub async fn resume(&self, name: String, actor: String) -> Result<DestinationStatus> {
        self.write(move |tx| {
            lock(tx, &name)?;
            let sql = format!("UPDATE destinations SET fence = fence + 1, {CLEAR_FAILURE} WHERE name = ?1");
            tx.execute(&sql, params![name.as_str()])?;
            audit::record(tx, &NewAuditEntry::new(&actor, AuditAction::DestinationResumed, &name))?;
            named(tx, &name)
        })
        .await
    }
}

fn count_delivered(tx: &Tx<'_>, name: &str, delivered: u64) -> Result<()> {
    let sql = "UPDATE destinations SET delivered = delivered + ?2, last_delivered_at = ?3 WHERE name = ?1";
    if delivered > 0 { tx.execute(sql, params![name, delivered, tx.now]) } else { Ok(()) }
}

fn lease(tx: &Tx<'_>, row: &Row) -> Result<DestinationLease> {
    let cursor = FeedCursor { sequence: row.get("position")?, ..feed::head(tx)? };
    let is_stopped = row.get::<Option<Timestamp>>("stopped_at")?.is_some();
    Ok(DestinationLease {
        cursor,
        problem_cursor: FeedCursor { sequence: row.get("problem_position")?, ..cursor },
        failing_lane: row.get("failing_lane")?,
        fence: row.get("fence")?,
        replays: row.get("replays")?,
        is_stopped,
    })
}

fn lock(tx: &Tx<'_>, name: &str) -> Result<DestinationStatus> {
    tx.lock("SELECT 1 FROM destinations WHERE name IN ({rows}) {for update}", [params![name]])?;
    named(tx, name)
}

fn move_to(
    tx: &Tx<'_>,
    name: &str,
    lane: Lane,
    cursor: FeedCursor,
    count: &str,
) -> Result<DestinationStatus> {
    let sql = format!(
        "UPDATE destinations SET {}, fence = fence + 1, {count} = {count} + 1, {CLEAR_FAILURE} WHERE name = ?1",
        set_positions(lane)
    );
    tx.execute(&sql, params![name, cursor.sequence])?;
    named(tx, name)
}

fn position_column(lane: Lane) -> &'static str {
    if lane == Lane::Problems { "problem_position" } else { "position" }
}

/// Moves a lane to `?2`.
fn set_positions(lane: Lane) -> String {
    match lane {
        Lane::All => "position = ?2, problem_position = ?2".to_owned(),
        lane => format!("{} = ?2", position_column(lane)),
    }
}

fn named(tx: &Tx<'_>, name: &str) -> Result<DestinationStatus> {
    let unknown = || Error::NotFound(format!("no service has loaded a destination named {name:?}"));
    all(tx)?.into_iter().find(|it| it.name == name).ok_or_else(unknown)
}

pub(super) fn all(tx: &Tx<'_>) -> Result<Vec<DestinationStatus>> {
    let head = feed::head(tx)?;
    let rows = tx.query(
        "SELECT d.name, d.kind, n.id AS node, d.position, d.problem_position, d.delivered, d.skipped, d.last_delivered_at,
                d.refused, d.configured_at, d.failures, d.failing_since, d.error, d.reply, d.next_attempt_at, d.stopped_at,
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
            cursor: FeedCursor { sequence: row.get("problem_position")?, ..head },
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
        "SELECT problem_position FROM destinations WHERE configured_at >= ?1 AND (stopped_at IS NULL OR stopped_at >= ?1)
         ORDER BY name {for share}",
        params![before.min(tx.now - UNCONFIGURED_AFTER)],
    )?;
    Ok(rows.into_iter().map(|row| row.scalar()).collect::<Result<Vec<u64>>>()?.into_iter().min())
}
