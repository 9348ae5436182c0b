//! How well each seller's notifications come: when they last did, how late, and what they never told.
//!
//! Amazon's own delay is often twenty minutes, so a sweep can beat a notification that is on its way. A
//! change that a sweep finds counts as missed at once, and as late instead if its notification then comes.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::event::{Event, NotificationKind};
use trueshelf_core::seller::NotificationStats;
use trueshelf_core::words::listed;
use trueshelf_core::{ListingKey, SellerId};

use super::rows::key_params;
use crate::Result;
use crate::sql::{Param, Tx, params};

const HOUR_MS: i64 = 3_600_000;
/// Delays are averaged over this long, and a notification is awaited for as long.
pub(crate) const WINDOW: Duration = Duration::from_hours(24);

#[derive(Default)]
struct Sums {
    events: u64,
    last_of_kind: [Option<Timestamp>; NotificationKind::ALL.len()],
    missed: i64,
    late: u64,
    timed_events: u64,
    amazon_ms: u64,
    queue_ms: u64,
    reads: u64,
    read_ms: u64,
}

/// What one transaction adds to the sellers' statistics.
#[derive(Default)]
pub(crate) struct StatsUpdate {
    sellers: BTreeMap<SellerId, Sums>,
    unannounced: BTreeMap<ListingKey, u64>,
    announced: Vec<ListingKey>,
}

/// The column of `sellers` that has the time of the last notification of this kind. A new one needs a migration.
pub(crate) fn last_event_column(kind: &NotificationKind) -> &'static str {
    match kind {
        NotificationKind::Status => "last_status_at",
        NotificationKind::Issues => "last_issues_at",
        NotificationKind::Quantity => "last_quantity_at",
    }
}

fn millis(from: Timestamp, to: Timestamp) -> u64 {
    (to.as_millisecond() - from.as_millisecond()).try_into().unwrap_or(0)
}

fn hour_of(at: Timestamp) -> i64 {
    at.as_millisecond().div_euclid(HOUR_MS) * HOUR_MS
}

impl StatsUpdate {
    fn of(&mut self, seller: &SellerId) -> &mut Sums {
        if !self.sellers.contains_key(seller) {
            self.sellers.insert(seller.clone(), Sums::default());
        }
        self.sellers.get_mut(seller).expect("it was just added")
    }

    pub(crate) fn event(&mut self, event: &Event, now: Timestamp) {
        let sums = self.of(&event.seller_id);
        sums.events += 1;
        sums.last_of_kind[event.kind as usize] = Some(now);
        // An old file, replayed, says nothing of today's delays.
        if let Some((happened, sent)) =
            event.event_time.zip(event.publish_time).filter(|(at, _)| *at > now - WINDOW)
        {
            sums.timed_events += 1;
            sums.amazon_ms += millis(happened, sent.min(now));
            sums.queue_ms += millis(sent.max(happened), now);
        }
    }

    pub(crate) fn read_for_event(&mut self, key: &ListingKey, due_at: Timestamp, now: Timestamp) {
        let sums = self.of(&key.seller_id);
        sums.reads += 1;
        sums.read_ms += millis(due_at, now);
        self.announced.push(key.clone());
    }

    pub(crate) fn unannounced_change(&mut self, key: &ListingKey) {
        self.of(&key.seller_id).missed += 1;
        *self.unannounced.entry(key.clone()).or_default() += 1;
    }

    /// The listings that it names must be locked.
    pub(crate) fn save(mut self, tx: &Tx<'_>) -> Result<()> {
        let explained = tx.batch(
            "DELETE FROM unannounced AS u WHERE (seller_id, marketplace_id, sku) IN ({rows})
                 AND found_at >= (SELECT claim_time FROM listings AS l WHERE l.seller_id = u.seller_id
                                  AND l.marketplace_id = u.marketplace_id AND l.sku = u.sku)
             RETURNING seller_id, changes",
            self.announced.iter().map(key_params),
        )?;
        for row in explained {
            let changes: u32 = row.get("changes")?;
            let sums = self.of(&row.get("seller_id")?);
            sums.missed -= i64::from(changes);
            sums.late += u64::from(changes);
        }
        tx.batch(
            "INSERT INTO unannounced (seller_id, marketplace_id, sku, found_at, changes) {rows}
             ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET found_at = excluded.found_at, changes = excluded.changes",
            self.unannounced.iter().map(|(key, changes)| params![&key.seller_id, &key.marketplace_id, &key.sku, tx.now, *changes]),
        )?;
        self.save_totals(tx)?;
        tx.batch(
            "INSERT INTO seller_hours AS h (seller_id, hour, events, amazon_ms, queue_ms, reads, read_ms) {rows}
             ON CONFLICT (seller_id, hour) DO UPDATE SET events = h.events + excluded.events,
                 amazon_ms = h.amazon_ms + excluded.amazon_ms, queue_ms = h.queue_ms + excluded.queue_ms,
                 reads = h.reads + excluded.reads, read_ms = h.read_ms + excluded.read_ms",
            self.sellers.iter().filter(|(_, it)| it.timed_events + it.reads > 0).map(|(seller, it)| {
                params![seller, hour_of(tx.now), it.timed_events, it.amazon_ms, it.queue_ms, it.reads, it.read_ms]
            }),
        )?;
        Ok(())
    }

    fn save_totals(&self, tx: &Tx<'_>) -> Result<()> {
        const COLUMNS: usize = 8 + NotificationKind::ALL.len();
        static UPSERT: LazyLock<String> = LazyLock::new(|| {
            let times = || NotificationKind::ALL.iter().map(last_event_column).chain(["last_event_at"]);
            format!(
                "INSERT INTO sellers AS s (seller_id, events, missed, late, arrived, reads, read_ms, {})
                 {{rows}} ON CONFLICT (seller_id) DO UPDATE SET events = s.events + excluded.events,
                     missed = s.missed + excluded.missed, late = s.late + excluded.late, arrived = s.arrived + excluded.arrived,
                     reads = s.reads + excluded.reads, read_ms = s.read_ms + excluded.read_ms, {}",
                listed(times()),
                listed(times().map(|time| format!("{time} = coalesce(excluded.{time}, s.{time})"))),
            )
        });
        let changed =
            self.sellers.iter().filter(|(_, it)| it.events + it.late + it.reads > 0 || it.missed != 0);
        let rows = changed.map(|(seller, it)| {
            let counts = params![seller, it.events, it.missed, it.late, it.events, it.reads, it.read_ms];
            let times = it.last_of_kind.into_iter().chain([(it.events > 0).then_some(tx.now)]);
            let row = Vec::from_iter(counts.into_iter().chain(times.map(Param::from)));
            <[Param<'_>; COLUMNS]>::try_from(row).expect("there is a value for each column")
        });
        tx.batch(&UPSERT, rows).map(drop)
    }
}

pub(crate) fn all(tx: &Tx<'_>) -> Result<BTreeMap<SellerId, NotificationStats>> {
    let mut by_seller: BTreeMap<SellerId, NotificationStats> = BTreeMap::new();
    for row in tx.query("SELECT * FROM sellers WHERE {own seller seller_id}", params![])? {
        let stats = by_seller.entry(row.get("seller_id")?).or_default();
        for kind in NotificationKind::ALL {
            let last: Option<Timestamp> = row.get(last_event_column(kind))?;
            stats.last_event_by_type.extend(last.map(|at| (kind.into(), at)));
        }
        stats.missed_changes = row.get("missed")?;
        stats.late_changes = row.get("late")?;
    }
    let mean =
        |sum: &str, count: &str| format!("CAST(sum({sum}) / nullif(sum({count}), 0) AS BIGINT) AS {sum}");
    let means =
        [mean("amazon_ms", "events"), mean("queue_ms", "events"), mean("read_ms", "reads")].join(", ");
    let sql = format!(
        "SELECT seller_id, {means} FROM seller_hours WHERE hour >= ?1 AND {{own seller seller_id}} GROUP BY seller_id"
    );
    for row in tx.query(&sql, params![hour_of(tx.now - WINDOW)])? {
        let stats = by_seller.entry(row.get("seller_id")?).or_default();
        stats.amazon_delay_ms = row.get("amazon_ms")?;
        stats.queue_delay_ms = row.get("queue_ms")?;
        stats.read_delay_ms = row.get("read_ms")?;
    }
    Ok(by_seller)
}
