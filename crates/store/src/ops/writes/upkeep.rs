//! Removing old checks, and mending those that a wrong clock dated.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::rows;
use crate::Result;
use crate::sql::{Row, Tx, params};

/// A pending check stays, however old.
pub(crate) fn expire(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql =
        "SELECT number FROM writes {by writes_settled} WHERE settled_at < ?1 ORDER BY settled_at LIMIT ?2";
    let numbers = locked(tx, tx.query(sql, params![before, batch])?)?;
    tx.batch("DELETE FROM writes WHERE number IN ({rows})", numbers.iter().map(|number| params![*number]))?;
    Ok(numbers.len())
}

/// Takes the times of checks that were taken in or settled after `present` as then. No read would count for such a
/// check, and it would pass for later than every new write of its field.
pub(crate) fn bring_back_to(tx: &Tx<'_>, present: Timestamp, tolerance: Duration) -> Result<()> {
    let sql = "SELECT number FROM writes {by writes_pending} WHERE settled_at IS NULL AND received_at > ?1
               UNION ALL SELECT number FROM writes {by writes_settled} WHERE settled_at > ?1";
    let numbers = locked(tx, tx.query(sql, params![present + tolerance])?)?;
    let clamped = ["received_at", "accepted_at", "settled_at", "live_at", "next_read_at"]
        .map(|time| format!("{time} = CASE WHEN {time} > w.column2 THEN w.column2 ELSE {time} END"));
    let sql = format!(
        "UPDATE writes SET {},
             deadline_at = CASE WHEN accepted_at > w.column2 THEN w.column2 + deadline_at - accepted_at ELSE deadline_at END
         FROM ({{rows}}) AS w WHERE number = w.column1",
        clamped.join(", ")
    );
    tx.batch(&sql, numbers.iter().map(|number| params![*number, present])).map(drop)
}

fn locked(tx: &Tx<'_>, rows: Vec<Row>) -> Result<BTreeSet<u64>> {
    let numbers = rows.iter().map(Row::scalar).collect::<Result<BTreeSet<u64>>>()?;
    rows::lock(tx, &numbers).map(|()| numbers)
}
