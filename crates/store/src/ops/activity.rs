//! What has been going on, for charts. Totals are sampled, so work done by any node or command shows.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::activity::Activity;
use trueshelf_core::seller::Backlog;
use trueshelf_core::{Calls, SellerId};

use super::listings::{backlog, tallies};
use crate::sql::{Param, Row, Tx, params};
use crate::{Result, Store};

const COLUMNS: &str = "events, reads, read_ms, gets, searches, throttled, due";

/// Six running totals and the backlog, as in [`COLUMNS`].
type Sample = [u64; 7];

impl Store {
    /// Notes the totals, and tidies the counts of listings, unless nothing has happened.
    pub async fn sample(&self) -> Result<()> {
        let reading = self.read(|tx| {
            let backlogs = backlog::all(tx)?;
            let current = current(tx, backlogs.values().map(|backlog| backlog.due).sum())?;
            let has_changed = last_before(tx, None, Timestamp::MAX)? != Some(current);
            has_changed.then(|| Ok((current, changed_sellers(tx, &backlogs)?))).transpose()
        });
        let Some((current, sellers)) = reading.await? else { return Ok(()) };
        self.write(move |tx| {
            tallies::fold(tx)?;
            let values: Vec<_> = [Param::from(tx.now)].into_iter().chain(current.map(Param::from)).collect();
            let sql = format!("INSERT INTO samples (at, {COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO NOTHING");
            tx.execute(&sql, values)?;
            // A seller may have been erased since it was read.
            let sql = format!(
                "INSERT INTO seller_samples (seller_id, at, {COLUMNS}) SELECT * FROM ({{rows}}) AS w
                 WHERE w.column1 IN (SELECT seller_id FROM sellers UNION SELECT seller_id FROM accounts UNION SELECT seller_id FROM tallies)
                 ON CONFLICT DO NOTHING"
            );
            let rows = sellers.iter().map(|&(ref seller, [events, reads, read_ms, gets, searches, throttled, due])| {
                params![seller, tx.now, events, reads, read_ms, gets, searches, throttled, due]
            });
            tx.batch(&sql, rows).map(drop)
        })
        .await
    }

    /// The last `count` stretches of `step`, oldest first. The last is still going on.
    pub async fn activity(&self, step: Duration, count: u32) -> Result<Vec<Activity>> {
        self.read_in_scope(move |tx| {
            let into_step = tx.now.as_millisecond().rem_euclid(step.as_millis() as i64).cast_unsigned();
            let start = tx.now - Duration::from_millis(into_step) - step * (count - 1);
            let mut sums = vec![Sample::default(); count as usize];
            for seller in tx.scope.sellers().map_or(vec![None], |own| own.iter().map(Some).collect()) {
                for (sum, more) in sums.iter_mut().zip(stretches(tx, seller, start, step, count)?) {
                    *sum = std::array::from_fn(|i| sum[i] + more[i]);
                }
            }
            let activity =
                |(index, [events, reads, read_ms, gets, searches, throttled, due]): (u32, Sample)| Activity {
                    from: start + step * index,
                    events,
                    reads,
                    read_ms,
                    calls: Calls { gets, searches, throttled },
                    due,
                };
            Ok((0..).zip(sums).map(activity).collect())
        })
        .await
    }
}

/// One seller's samples, or the whole installation's: a table with the test that chooses them, and its parameter.
fn samples_of(seller: Option<&SellerId>) -> (&'static str, Vec<Param<'_>>) {
    match seller {
        Some(seller) => ("seller_samples WHERE seller_id = ?1", vec![seller.into()]),
        None => ("samples WHERE ?1 = ''", vec!["".into()]),
    }
}

/// How much each total grew in each stretch, and the longest that the backlog was.
fn stretches(
    tx: &Tx<'_>,
    seller: Option<&SellerId>,
    start: Timestamp,
    step: Duration,
    count: u32,
) -> Result<Vec<Sample>> {
    let (samples, whose) = samples_of(seller);
    let rows = tx.query(
        &format!(
            "SELECT stretch, most, {COLUMNS} FROM (
                 SELECT (at - ?2) / ?3 AS stretch, max(at) AS last, max(due) AS most FROM {samples} AND at >= ?2 GROUP BY 1
             ) AS stretches CROSS JOIN {samples} AND at = last"
        ),
        [whose.as_slice(), &params![start, step.as_millis() as i64]].concat(),
    )?;
    let ends = rows.into_iter().map(|row| Ok((row.get("stretch")?, (row.get("most")?, sample(row)?))));
    let ends: BTreeMap<u32, (u64, Sample)> = ends.collect::<Result<_>>()?;

    // Totals from before the very first sample belong to no stretch.
    let first = tx.query(&format!("SELECT {COLUMNS} FROM {samples} ORDER BY at LIMIT 1"), &whose)?.pop();
    let first = first
        .map(sample)
        .transpose()?
        .map(|[totals @ .., _]| std::array::from_fn(|i| *totals.get(i).unwrap_or(&0)));
    let mut previous: Sample = last_before(tx, seller, start)?.or(first).unwrap_or_default();
    let stretch = |index| {
        let (due, end) = ends.get(&index).copied().unwrap_or((previous[6], previous));
        // A purge lowers the totals.
        let mut grown: Sample = std::array::from_fn(|i| end[i].saturating_sub(previous[i]));
        grown[6] = due;
        previous = end;
        grown
    };
    Ok((0..count).map(stretch).collect())
}

/// The sellers whose numbers are not as they were last noted.
fn changed_sellers(tx: &Tx<'_>, backlogs: &BTreeMap<SellerId, Backlog>) -> Result<Vec<(SellerId, Sample)>> {
    let totals = || COLUMNS.split(", ").filter(|column| *column != "due");
    let sql = format!(
        "SELECT now.*, (SELECT CASE WHEN {} THEN last.due END FROM seller_samples AS last
                        WHERE last.seller_id = now.seller_id ORDER BY at DESC LIMIT 1) AS noted_due
         FROM (SELECT seller_id, {}, 0 AS due FROM (
             SELECT seller_id, arrived AS events, reads, read_ms, 0 AS gets, 0 AS searches, 0 AS throttled FROM sellers
             UNION ALL SELECT seller_id, 0, 0, 0, gets, searches, throttled FROM accounts
             UNION ALL SELECT seller_id, 0, 0, 0, 0, 0, 0 FROM tallies
         ) AS parts GROUP BY seller_id) AS now",
        Vec::from_iter(totals().map(|it| format!("last.{it} = now.{it}"))).join(" AND "),
        Vec::from_iter(totals().map(|it| format!("CAST(sum({it}) AS BIGINT) AS {it}"))).join(", "),
    );
    let mut changed = Vec::new();
    for row in tx.query(&sql, params![])? {
        let seller = row.get("seller_id")?;
        let due = backlogs.get(&seller).map_or(0, |backlog| backlog.due);
        // It is null if any total has changed.
        if row.get::<Option<u64>>("noted_due")? != Some(due) {
            let mut sample = sample(row)?;
            sample[6] = due;
            changed.push((seller, sample));
        }
    }
    Ok(changed)
}

fn current(tx: &Tx<'_>, due: u64) -> Result<Sample> {
    let sum = |column: &str, table: &str| {
        format!("(SELECT CAST(coalesce(sum({column}), 0) AS BIGINT) FROM {table}) AS {column}")
    };
    let sql = format!(
        "SELECT messages + arrived AS events, totals.* FROM register,
             (SELECT {}, {}, {}, {}, {}, {}, ?1 AS due) AS totals",
        sum("arrived", "sellers"),
        sum("reads", "sellers"),
        sum("read_ms", "sellers"),
        sum("gets", "accounts"),
        sum("searches", "accounts"),
        sum("throttled", "accounts"),
    );
    sample(tx.one(&sql, params![due])?)
}

fn last_before(tx: &Tx<'_>, seller: Option<&SellerId>, at: Timestamp) -> Result<Option<Sample>> {
    let (samples, whose) = samples_of(seller);
    let sql = format!("SELECT {COLUMNS} FROM {samples} AND at < ?2 ORDER BY at DESC LIMIT 1");
    tx.query(&sql, [whose.as_slice(), &params![at]].concat())?.pop().map(sample).transpose()
}

fn sample(row: Row) -> Result<Sample> {
    let mut sample = Sample::default();
    for (value, column) in sample.iter_mut().zip(COLUMNS.split(", ")) {
        *value = row.get(column)?;
    }
    Ok(sample)
}
