//! Forgetting what is old, a small batch at a time.
//!
//! Work is never in what is removed: an event's lives on in its listing or product, an unresolved held
//! message stays, so does what a destination has yet to take, and a reader behind the feed's floor is told so.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::SellerId;
use trueshelf_core::retention::RetentionClock;

use crate::ops::listings::{self, notification_stats};
use crate::ops::{destinations, uploads, writes};
use crate::sql::{Tx, params};
use crate::{Result, Store};

/// How long things are kept.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Retention {
    /// Events of both kinds, and so how long a repeat is recognised.
    pub identities: Duration,
    pub feed: Duration,
    /// Held messages, once resolved.
    pub held: Duration,
    /// What listings said before, and SKUs' and bins' history in the register.
    pub history: Duration,
    /// Problems, once closed.
    pub problems: Duration,
    /// Write checks, once settled, and so how long a repeat of one is recognised.
    pub writes: Duration,
    /// The audit trail.
    pub audit: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        let [identities, feed, held, history, problems, writes, audit] =
            [45, 30, 7, 400, 400, 30, 400].map(|days| Duration::from_hours(24 * days));
        Self { identities, feed, held, history, problems, writes, audit }
    }
}

impl Retention {
    pub fn shortest(&self) -> Duration {
        let others = [self.feed, self.held, self.history, self.problems, self.writes, self.audit];
        others.into_iter().fold(self.identities, Duration::min)
    }
}

type Step = fn(&Tx<'_>, Timestamp, u64) -> Result<usize>;

impl Store {
    /// Removes up to `batch` expired rows of each kind, and says whether there may be more.
    pub async fn expire(&self, retention: Retention, batch: u64) -> Result<bool> {
        let steps: [(Duration, Step); _] = [
            (retention.identities, inbox),
            (retention.identities, |tx, before, batch| {
                oldest(tx, "catalog_inbox", "received_at", before, batch)
            }),
            (retention.history, history),
            (uploads::KEPT_FOR, uploads::expire),
            (retention.history, listings::history::expire),
            (retention.held, held),
            (retention.problems, problems),
            (retention.problems, unread_periods),
            (retention.writes, writes::expire),
            (retention.audit, |tx, before, batch| oldest(tx, "audit", "at", before, batch)),
            (Duration::ZERO, mutes),
            (notification_stats::WINDOW + Duration::from_hours(1), statistics),
            (retention.feed, feed),
        ];
        let now = self.write(move |tx| believed_time(tx, retention.shortest())).await?;
        let mut more = false;
        for (kept_for, step) in steps {
            more |= self.write(move |tx| step(tx, now.min(tx.now) - kept_for, batch)).await? as u64 >= batch;
        }
        Ok(more)
    }
}

pub(crate) fn start_clock(tx: &Tx<'_>) -> Result<()> {
    tx.execute("INSERT INTO retention_clock (seen, believed, doubted_ms) VALUES (?1, ?1, 0)", params![tx.now])
}

fn believed_time(tx: &Tx<'_>, shortest: Duration) -> Result<Timestamp> {
    let row = tx.one("SELECT seen, believed, doubted_ms FROM retention_clock {for update}", params![])?;
    let mut clock = RetentionClock {
        seen: row.get("seen")?,
        believed: row.get("believed")?,
        doubted_for: Duration::from_millis(row.get("doubted_ms")?),
    };
    let now = clock.advance(tx.now, shortest);
    tx.execute(
        "UPDATE retention_clock SET seen = ?1, believed = ?2, doubted_ms = ?3",
        params![clock.seen, clock.believed, clock.doubted_for.as_millis() as u64],
    )?;
    Ok(now)
}

fn inbox(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let removed = tx.query(
        "DELETE FROM inbox WHERE identity IN (SELECT identity FROM inbox WHERE received_at < ?1 ORDER BY received_at LIMIT ?2)
         RETURNING seller_id",
        params![before, batch],
    )?;
    let total = removed.len();
    let mut counts = BTreeMap::<SellerId, i64>::new();
    for row in removed {
        *counts.entry(row.scalar()?).or_default() -= 1;
    }
    tx.batch(
        "INSERT INTO sellers AS s (seller_id, events) {rows} ON CONFLICT (seller_id) DO UPDATE SET events = s.events + excluded.events",
        counts.iter().map(|(seller, change)| params![seller, *change]),
    )?;
    Ok(total)
}

/// For a table whose ids rise with its times, and so needs no index of them. Rows that a wrong clock dated
/// in the future are passed over.
fn oldest(tx: &Tx<'_>, table: &str, time: &str, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = format!(
        "DELETE FROM {table} WHERE id < (SELECT id FROM {table} WHERE {time} <= ?3 ORDER BY id LIMIT 1) + ?2
             AND {time} < ?1 RETURNING 1"
    );
    Ok(tx.query(&sql, params![before, batch, tx.now])?.len())
}

fn history(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let removed = oldest(tx, "history", "at", before, batch)?;
    if removed > 0 {
        let sql = "DELETE FROM bin_history WHERE entry < coalesce((SELECT min(id) FROM history), (SELECT entries + 1 FROM register))";
        tx.execute(sql, params![])?;
    }
    Ok(removed)
}

/// The outer condition spares a message that has just come again.
fn held(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "DELETE FROM held WHERE resolved_at < ?1 AND id IN (SELECT id FROM held WHERE resolved_at < ?1 LIMIT ?2) RETURNING 1";
    Ok(tx.query(sql, params![before, batch])?.len())
}

fn problems(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "DELETE FROM problems WHERE id IN
               (SELECT id FROM problems {by problems_closed} WHERE closed_at < ?1 ORDER BY closed_at LIMIT ?2) RETURNING 1";
    let removed = tx.query(sql, params![before, batch])?.len();
    if removed > 0 {
        tx.execute(
            "UPDATE retention_clock SET problems_since = ?1 WHERE problems_since < ?1",
            params![before],
        )?;
    }
    Ok(removed)
}

fn unread_periods(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "DELETE FROM unread_periods WHERE id IN (SELECT id FROM unread_periods WHERE ended_at < ?1 LIMIT ?2) RETURNING 1";
    Ok(tx.query(sql, params![before, batch])?.len())
}

/// The outer condition spares one that has just been set again.
fn mutes(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "DELETE FROM mutes WHERE muted_until < ?1 AND (seller_id, sku, kind, marketplace_id) IN
               (SELECT seller_id, sku, kind, marketplace_id FROM mutes WHERE muted_until < ?1 LIMIT ?2) RETURNING 1";
    Ok(tx.query(sql, params![before, batch])?.len())
}

fn statistics(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "DELETE FROM unannounced WHERE (seller_id, marketplace_id, sku) IN
               (SELECT seller_id, marketplace_id, sku FROM unannounced WHERE found_at < ?1 LIMIT ?2) RETURNING 1";
    let removed = tx.query(sql, params![before, batch])?.len();
    tx.execute(
        "DELETE FROM samples WHERE at < ?1 AND at < (SELECT max(at) FROM samples WHERE at < ?1)",
        params![before],
    )?;
    tx.execute(
        "DELETE FROM seller_samples AS s
         WHERE at < ?1 AND at < (SELECT max(at) FROM seller_samples WHERE seller_id = s.seller_id AND at < ?1)",
        params![before],
    )?;
    tx.execute("DELETE FROM seller_hours WHERE hour < ?1", params![before]).map(|()| removed)
}

/// Only from the front, since the floor tells a reader that all up to it is gone and all after it is there.
fn feed(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let wanted_after = destinations::slowest(tx, before)?.unwrap_or(u64::MAX);
    let old_floor: u64 = tx.one("SELECT floor FROM feed", params![])?.scalar()?;
    let mut floor = old_floor;
    // A change that a wrong clock dated in the future goes with the next one that is old.
    let sql = "SELECT sequence, at FROM changes WHERE at + 0 <= ?1 ORDER BY sequence LIMIT ?2";
    for row in tx.query(sql, params![tx.now, batch])? {
        let sequence = row.get("sequence")?;
        if row.get::<Timestamp>("at")? >= before || sequence > wanted_after {
            break;
        }
        floor = sequence;
    }
    if floor == old_floor {
        return Ok(0);
    }
    let sql = "DELETE FROM changes WHERE sequence <= ?1 RETURNING 1";
    let removed = tx.query(sql, params![floor])?.len();
    destinations::skipped::forget_those_not_in_feed(tx)?;
    tx.execute("UPDATE feed SET floor = ?1 WHERE floor < ?1", params![floor])?;
    Ok(removed)
}
