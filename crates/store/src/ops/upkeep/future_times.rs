//! Repairs what a clock wrote while it was ahead. Once it is put back, those times lie in the future, and
//! whatever waits for them or compares with them would stop until they really came.
//!
//! A clock that is behind now looks the same. Listings and sweeps are repaired regardless, which costs only
//! reads. Any other time is kept if retention's clock has seen it pass, and the feed and the register's history are never changed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::event::NotificationKind;
use trueshelf_core::listing::{Progress, STEP_CHARS, Step, TRAIL_STEPS};
use trueshelf_core::{ListingKey, Storefront};

use crate::ops::listings::due::ANY_CAUSE;
use crate::ops::listings::rows::{self, StoredListing};
use crate::ops::listings::{notification_stats, sweeps};
use crate::ops::writes;
use crate::sql::{Row, Tx, params};
use crate::{Result, Store};

/// Sweeps are timed by their node's clock, which may be a little ahead of the database's.
const TOLERANCE: Duration = Duration::from_mins(1);
/// Small, since each listing is loaded with its document.
const BATCH: u64 = 250;

/// The times of small tables that say when something happened.
const PAST: [(&str, &[&str]); 5] = [
    ("accounts", &["refused_since"]),
    ("sellers", &["last_event_at", "watched_since"]),
    ("alerts", &["raised_at"]),
    ("destinations", &["configured_at", "last_delivered_at", "failing_since", "stopped_at"]),
    ("nodes", &["started_at"]),
];
/// The register's, whose tables are searched only once its own clock is found ahead.
const REGISTER: [(&str, &[&str]); 3] = [
    ("register", &["latest", "last_message_at"]),
    ("products", &["as_of", "changed_at"]),
    ("assignments", &["since"]),
];

impl Store {
    /// Takes stored times that lie in the future as now. The listings of `storefronts` that have any are read
    /// again, and it gives how many those are.
    pub async fn correct_future_times(&self, storefronts: BTreeSet<Storefront>) -> Result<u64> {
        let present = self.write(|tx| {
            sweeps::drop_future_times(tx, TOLERANCE)?;
            let present = tx.now.max(tx.one("SELECT believed FROM retention_clock", params![])?.scalar()?);
            tx.execute("DELETE FROM samples WHERE at > ?1", params![present + TOLERANCE])?;
            tx.execute("DELETE FROM seller_samples WHERE at > ?1", params![present + TOLERANCE])?;
            tx.execute("DELETE FROM seller_hours WHERE hour > ?1", params![present + TOLERANCE])?;
            Ok(present)
        });
        let believed = present.await?;
        // Asked again in each transaction, or what was rightly written since the first would be put back too.
        let present = move |tx: &Tx<'_>| believed.max(tx.now);
        self.write(move |tx| end_problems_by(tx, present(tx))).await?;
        self.write(move |tx| writes::bring_back_to(tx, present(tx), TOLERANCE)).await?;
        // A table at a time, so that no lock is held while another is awaited.
        let by_kind =
            ("sellers", NotificationKind::ALL.iter().map(notification_stats::last_event_column).collect());
        for (table, columns) in
            PAST.map(|(table, columns)| (table, columns.to_vec())).into_iter().chain([by_kind])
        {
            self.write(move |tx| clamp_times(tx, table, &columns, present(tx))).await?;
        }
        self.write(move |tx| {
            let present = present(tx);
            let sql = "SELECT 1 FROM register WHERE latest > ?1 {for update}";
            let is_ahead = tx.has_row(sql, params![present + TOLERANCE])?;
            let mut tables = REGISTER.into_iter().filter(|_| is_ahead);
            tables.try_for_each(|(table, columns)| clamp_times(tx, table, columns, present))
        })
        .await?;

        let mut corrected = 0;
        loop {
            let storefronts = storefronts.clone();
            let keys = self.read(move |tx| listings_ahead(tx, &storefronts)).await?;
            if keys.is_empty() {
                return Ok(corrected);
            }
            corrected += keys.len() as u64;
            self.write(move |tx| correct_listings(tx, keys)).await?;
        }
    }
}

/// Or reports would count them as lasting until that time really came. An open problem is put right by its next read.
fn end_problems_by(tx: &Tx<'_>, present: Timestamp) -> Result<()> {
    // A jump ends every lease, which looks like a time with no service.
    tx.execute("DELETE FROM unread_periods WHERE ended_at > ?1", params![present + TOLERANCE])?;
    tx.execute(
        "UPDATE problems {by problems_closed}
         SET closed_at = ?1, opened_at = CASE WHEN opened_at > ?1 THEN ?1 ELSE opened_at END WHERE closed_at > ?2",
        params![present, present + TOLERANCE],
    )
}

fn clamp_times(tx: &Tx<'_>, table: &str, columns: &[&str], present: Timestamp) -> Result<()> {
    let each = |clause: fn(&&str) -> String, separator| {
        columns.iter().map(clause).collect::<Vec<_>>().join(separator)
    };
    let set = each(|column| format!("{column} = CASE WHEN {column} > ?1 THEN ?1 ELSE {column} END"), ", ");
    let is_ahead = each(|column| format!("{column} > ?2"), " OR ");
    tx.execute(&format!("UPDATE {table} SET {set} WHERE {is_ahead}"), params![present, present + TOLERANCE])
}

/// Some of those that were read, or were given their next read or that of their stock, at a time in the future.
fn listings_ahead(tx: &Tx<'_>, storefronts: &BTreeSet<Storefront>) -> Result<Vec<Row>> {
    let select = "SELECT seller_id, marketplace_id, sku, trail FROM listings";
    let here = "seller_id = ?1 AND marketplace_id = ?2";
    // Only a follow-up, a delayed refresh and a retry can wait for long, and the last two have a limit.
    let waits_too_long =
        "CASE WHEN cause = 2 THEN FALSE WHEN cause = 0 AND refreshes IS NOT NULL THEN due_at > ?7
                               ELSE failures = 0 OR due_at > ?9 END";
    let asked_at = time_of_last_refresh();
    let sql = format!(
        "{select} WHERE {here} AND verified_at > ?3
         UNION ALL {select} WHERE {here} AND stock_due_at > ?4
         UNION ALL {select} {{only due}} WHERE {here} AND by_get IN (0, 1) AND {ANY_CAUSE} AND due_at > ?5
             AND (substr(trail, 2, 11) > ?6 OR {waits_too_long} OR (cause = 0 AND {asked_at} > ?6))
         LIMIT ?8"
    );
    let latest_stock = tx.now + 2 * TOLERANCE;
    let latest_hold = tx.now + Progress::LONGEST_HOLD + Duration::from_secs(1);
    let latest_step = Step::time_text(tx.now);
    let latest_refresh = tx.now + Progress::LONGEST_REFRESH_DELAY + TOLERANCE;
    for Storefront { seller_id, marketplace_id } in storefronts {
        let step = latest_step.as_str();
        let keys = tx.query(
            &sql,
            params![
                seller_id,
                marketplace_id,
                tx.now,
                latest_stock,
                latest_hold,
                step,
                latest_refresh,
                BATCH,
                tx.now + Progress::LONGEST_RETRY + TOLERANCE
            ],
        )?;
        if !keys.is_empty() {
            return Ok(keys);
        }
    }
    Ok(Vec::new())
}

/// Comes before a new refresh, which would hide that the last was asked of a wrong clock.
pub(crate) fn correct_refreshes(tx: &mut Tx<'_>, key: &ListingKey) -> Result<()> {
    let sql = format!(
        "SELECT seller_id, marketplace_id, sku, trail FROM listings
         WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3 AND refreshes IS NOT NULL AND {} > ?4",
        time_of_last_refresh()
    );
    let now = Step::time_text(tx.now);
    let ahead = tx.query(&sql, params![&key.seller_id, &key.marketplace_id, &key.sku, now.as_str()])?;
    correct_listings(tx, ahead)
}

/// SQL for when a refresh was last asked for, as the trail spells it.
fn time_of_last_refresh() -> String {
    let steps = (1..TRAIL_STEPS * STEP_CHARS).step_by(STEP_CHARS);
    let cases = steps.map(|at| format!("WHEN substr(trail, {at}, 1) THEN substr(trail, {}, 11) ", at + 1));
    format!("CASE '{}' {}END", Step::RefreshAsked as u8 as char, String::from_iter(cases))
}

fn correct_listings(tx: &mut Tx<'_>, keys: Vec<Row>) -> Result<()> {
    let now = tx.now;
    let mut asked_at = BTreeMap::new();
    for row in &keys {
        let steps = Step::all_in(&row.get::<String>("trail")?);
        let asked = steps.into_iter().find(|(_, step)| *step == Step::RefreshAsked);
        asked_at.insert(row.key()?, asked.map_or(now, |(at, _)| at));
    }
    rows::change(tx, keys, |StoredListing { key, progress, stock_due_at, new_steps, .. }| {
        progress.count_delays_from(now, asked_at[key]);
        // This clock may be wrong too, and the next repair must know where the delays now count from.
        if asked_at[key] > now && !progress.refreshes.is_empty() {
            Step::RefreshAsked.record(now, new_steps);
        }
        progress.correct_future_times(now);
        progress.stop_waiting(now);
        *stock_due_at = stock_due_at.map(|at| at.min(now));
    })
}
