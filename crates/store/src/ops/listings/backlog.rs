//! Each seller's backlog, at a cost that doesn't depend on its length.
//!
//! Triggers tally the listings that have a read ahead. But a listing falls due with no write, so how many are due
//! now comes from the index of due times, in which each line is sorted.

use std::collections::BTreeMap;

use jiff::Timestamp;
use trueshelf_core::listing::Progress;
use trueshelf_core::seller::Backlog;
use trueshelf_core::{ListingKey, MarketplaceId, SellerId};

use super::tallies;
use crate::sql::{Param, Row, Tx, params};
use crate::{Error, Result};

// The bits of `listings.backlog`.
const DIRTY: u32 = 1;
const FAILING: u32 = 2;
const DISAGREES: u32 = 4;
const CONTENDED: u32 = 8;
const BY_GET: u32 = 16;
const CAUSE: u32 = 32;
const _: () = assert!(Progress::CONTENDED_AFTER == 3, "the schema has this number too");

const CONTENDED_SHOWN: u64 = 10;
const IN_LINE: &str = "FROM listings {only due}
    WHERE seller_id = w.column2 AND marketplace_id = w.column3 AND by_get = w.column4 AND cause = w.column5";

/// The listings that stand together in the index of due times.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    seller_id: SellerId,
    marketplace_id: MarketplaceId,
    by_get: bool,
    cause: u32,
}

/// Of the sellers that have a read ahead.
pub(crate) fn all(tx: &Tx<'_>) -> Result<BTreeMap<SellerId, Backlog>> {
    let mut backlogs = BTreeMap::<SellerId, Backlog>::new();
    let mut lengths = BTreeMap::<Line, u64>::new();
    for (seller_id, name, count) in tallies::backlogs(tx)? {
        let (bits, marketplace_id) =
            parse(&name).ok_or_else(|| Error::Corrupt(format!("`{name}` names no backlog")))?;
        let count_if = |tested: u32, wanted: u32| if bits & tested == wanted { count } else { 0 };
        let backlog = backlogs.entry(seller_id.clone()).or_default();
        backlog.dirty += count_if(DIRTY, DIRTY);
        backlog.failing += count_if(FAILING, FAILING);
        backlog.only_dirty += count_if(FAILING | DIRTY, DIRTY);
        backlog.unconfirmed += count_if(FAILING | DIRTY | DISAGREES, DISAGREES);
        backlog.contended += count_if(CONTENDED, CONTENDED);
        let line = Line { seller_id, marketplace_id, by_get: bits & BY_GET != 0, cause: bits / CAUSE };
        *lengths.entry(line).or_default() += count;
    }

    let lines = Vec::from_iter(lengths);
    let mut due = vec![0; lines.len()];
    let mut partly_due = Vec::new();
    let ends = format!(
        "SELECT w.column1 AS line, (SELECT min(due_at) {IN_LINE} AND due_at IS NOT NULL) AS first_at,
                (SELECT max(due_at) {IN_LINE} AND due_at IS NOT NULL) AS last_at,
                (SELECT min(waiting_since) FROM listings WHERE seller_id = w.column2 AND marketplace_id = w.column3
                     AND waiting_since IS NOT NULL) AS waiting_since
         FROM ({{rows}}) AS w"
    );
    for row in tx.batch(&ends, (0..lines.len()).map(|number| line_params(tx, &lines, number)))? {
        let number = line_number(&row)?;
        let (line, length) = &lines[number];
        let due_since = row.get::<Option<Timestamp>>("first_at")?.filter(|at| *at <= tx.now);
        let oldest = &mut backlogs.entry(line.seller_id.clone()).or_default().oldest_due_at;
        *oldest = [*oldest, due_since, row.get("waiting_since")?].into_iter().flatten().min();
        match (due_since, row.get::<Option<Timestamp>>("last_at")? > Some(tx.now)) {
            (Some(_), true) => partly_due.push(number),
            (Some(_), false) => due[number] = *length,
            (None, _) => {}
        }
    }
    count_shorter_sides(tx, &lines, partly_due, &mut due)?;
    for ((line, _), due) in lines.into_iter().zip(due) {
        let backlog = backlogs.entry(line.seller_id).or_default();
        backlog.due += due;
        backlog.due_by_get += if line.by_get { due } else { 0 };
    }
    Ok(backlogs)
}

/// The worst few of the listings whose reads keep being overtaken.
pub(crate) fn most_contended(tx: &Tx<'_>) -> Result<Vec<ListingKey>> {
    let sql = "SELECT seller_id, marketplace_id, sku FROM listings {by listings_contended}
               WHERE overtaken >= 3 AND {own seller seller_id || ''}
               ORDER BY overtaken DESC, seller_id, marketplace_id, sku LIMIT ?1";
    tx.query(sql, params![CONTENDED_SHOWN])?.iter().map(Row::key).collect()
}

/// A line's length is known, so either side of the present tells how much of it is due. This counts each side in
/// turn, further every time, until one of them ends.
fn count_shorter_sides(
    tx: &Tx<'_>,
    lines: &[(Line, u64)],
    mut uncounted: Vec<usize>,
    due: &mut [u64],
) -> Result<()> {
    let mut limit = 64_u64;
    let mut counts_later = true;
    while !uncounted.is_empty() {
        let side = if counts_later { ">" } else { "<=" };
        let sql = format!(
            "SELECT w.column1 AS line, (SELECT count(*) FROM (
                 SELECT 1 {IN_LINE} AND due_at {side} w.column6 ORDER BY due_at LIMIT {limit}) AS side) AS found
             FROM ({{rows}}) AS w"
        );
        let asked = std::mem::take(&mut uncounted);
        for row in tx.batch(&sql, asked.into_iter().map(|number| line_params(tx, lines, number)))? {
            let number = line_number(&row)?;
            match row.get::<u64>("found")? {
                found if found == limit => uncounted.push(number),
                found if counts_later => due[number] = lines[number].1.saturating_sub(found),
                found => due[number] = found,
            }
        }
        limit *= if counts_later { 1 } else { 4 };
        counts_later = !counts_later;
    }
    Ok(())
}

fn parse(name: &str) -> Option<(u32, MarketplaceId)> {
    let (bits, marketplace) = name.split_once(' ')?;
    Some((bits.parse().ok()?, marketplace.parse().ok()?))
}

fn line_params<'a>(tx: &Tx<'_>, lines: &'a [(Line, u64)], number: usize) -> [Param<'a>; 6] {
    let (line, _) = &lines[number];
    params![number as u64, &line.seller_id, &line.marketplace_id, line.by_get, line.cause, tx.now]
}

fn line_number(row: &Row) -> Result<usize> {
    Ok(row.get::<u32>("line")? as usize)
}
