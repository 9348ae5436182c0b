//! What has been going on, for charts. Totals are sampled, so work done by any node or command shows.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::Calls;
use trueshelf_core::activity::Activity;

use crate::sql::{Param, Row, Tx, params};
use crate::{Result, Store};

const COLUMNS: &str = "events, reads, read_ms, gets, searches, throttled, due";

/// Six running totals and the backlog, as in [`COLUMNS`].
type Sample = [u64; 7];

impl Store {
    /// Notes the totals, and tidies the counts of listings, unless nothing has happened.
    pub async fn sample(&self) -> Result<()> {
        let (current, last) = self.read(|tx| Ok((current(tx)?, last_before(tx, Timestamp::MAX)?))).await?;
        if last == Some(current) {
            return Ok(());
        }
        self.write(move |tx| {
            super::listings::tallies::fold(tx)?;
            let values: Vec<_> = [Param::from(tx.now)].into_iter().chain(current.map(Param::from)).collect();
            let sql = format!("INSERT INTO samples (at, {COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO NOTHING");
            tx.execute(&sql, values)
        })
        .await
    }

    /// The last `count` stretches of `step`, oldest first. The last is still going on.
    pub async fn activity(&self, step: Duration, count: u32) -> Result<Vec<Activity>> {
        self.read(move |tx| {
            let step_ms = step.as_millis() as i64;
            let into_step = tx.now.as_millisecond().rem_euclid(step_ms).cast_unsigned();
            let start = tx.now - Duration::from_millis(into_step) - step * (count - 1);
            let rows = tx.query(
                &format!(
                    "SELECT stretch, most, {COLUMNS} FROM samples JOIN (
                         SELECT (at - ?1) / ?2 AS stretch, max(at) AS last, max(due) AS most FROM samples WHERE at >= ?1 GROUP BY 1
                     ) AS stretches ON at = last"
                ),
                params![start, step_ms],
            )?;
            let ends = rows.into_iter().map(|row| Ok((row.get("stretch")?, (row.get("most")?, sample(row)?))));
            let ends: BTreeMap<u32, (u64, Sample)> = ends.collect::<Result<_>>()?;

            // Totals from before the very first sample belong to no stretch.
            let first = tx.query(&format!("SELECT {COLUMNS} FROM samples ORDER BY at LIMIT 1"), params![])?.pop();
            let first = first.map(sample).transpose()?.map(|[totals @ .., _]| std::array::from_fn(|i| *totals.get(i).unwrap_or(&0)));
            let mut previous: Sample = last_before(tx, start)?.or(first).unwrap_or_default();
            let stretch = |index| {
                let (due, end) = ends.get(&index).copied().unwrap_or((previous[6], previous));
                // A purge lowers the totals.
                let [events, reads, read_ms, gets, searches, throttled] = std::array::from_fn(|i| end[i].saturating_sub(previous[i]));
                previous = end;
                Activity { from: start + step * index, events, reads, read_ms, calls: Calls { gets, searches, throttled }, due }
            };
            Ok((0..count).map(stretch).collect())
        })
        .await
    }
}

fn current(tx: &Tx<'_>) -> Result<Sample> {
    let sum = |column: &str, table: &str| {
        format!("(SELECT CAST(coalesce(sum({column}), 0) AS BIGINT) FROM {table}) AS {column}")
    };
    let sql = format!(
        "SELECT messages + arrived AS events, totals.* FROM register,
             (SELECT {}, {}, {}, {}, {}, {}, (SELECT count(*) FROM listings WHERE due_at <= ?1) AS due) AS totals",
        sum("arrived", "sellers"),
        sum("reads", "sellers"),
        sum("read_ms", "sellers"),
        sum("gets", "accounts"),
        sum("searches", "accounts"),
        sum("throttled", "accounts"),
    );
    sample(tx.one(&sql, params![tx.now])?)
}

fn last_before(tx: &Tx<'_>, at: Timestamp) -> Result<Option<Sample>> {
    let sql = format!("SELECT {COLUMNS} FROM samples WHERE at < ?1 ORDER BY at DESC LIMIT 1");
    tx.query(&sql, params![at])?.pop().map(sample).transpose()
}

fn sample(row: Row) -> Result<Sample> {
    let mut sample = Sample::default();
    for (value, column) in sample.iter_mut().zip(COLUMNS.split(", ")) {
        *value = row.get(column)?;
    }
    Ok(sample)
}
