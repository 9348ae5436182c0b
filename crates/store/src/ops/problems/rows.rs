//! How a problem maps to its row.

use std::collections::BTreeMap;

use jiff::Timestamp;
use trueshelf_core::problem::{Mute, Problem, ProblemRecord};

use crate::Result;
use crate::sql::{Param, Row, Tx, params};

/// What [`record`] takes, of `problems AS p`.
pub(super) const COLUMNS: &str =
    "p.id, p.seller_id, p.marketplace_id, p.sku, p.kind, p.detail, p.issue_codes, p.channel,
    p.opened_at, p.closed_at, p.preexisting, p.muted_until, p.muted_at, p.muted_by, p.mute_note";

/// Mirrors [`Problem::new`]. Its parameter is the time.
pub(super) const IS_MUTED: &str = "coalesce(muted_until, 0) > coalesce(closed_at, ?)";

pub(super) fn record(row: &Row) -> Result<ProblemRecord> {
    Ok(ProblemRecord {
        id: row.get("id")?,
        key: row.key()?,
        kind: row.get("kind")?,
        detail: row.get("detail")?,
        issue_codes: row.json::<Option<_>>("issue_codes")?.unwrap_or_default(),
        channel: row.get("channel")?,
        opened_at: row.get("opened_at")?,
        closed_at: row.get("closed_at")?,
        preexisting: row.get("preexisting")?,
        mute: row.get::<Option<u64>>("muted_until")?.map(|_| mute(row)).transpose()?,
    })
}

pub(super) fn mute(row: &Row) -> Result<Mute> {
    Ok(Mute {
        until: Timestamp::from_millisecond(row.get::<u64>("muted_until")?.cast_signed()).ok(),
        note: row.get("mute_note")?,
        by: row.get("muted_by")?,
        at: row.get("muted_at")?,
    })
}

/// For `muted_until`, `muted_at`, `muted_by` and `mute_note`.
pub(super) fn mute_params(mute: Option<&Mute>) -> [Param<'_>; 4] {
    params![
        mute.map(|mute| mute.until.map_or(i64::MAX, Timestamp::as_millisecond)),
        mute.map(|mute| mute.at),
        mute.map(|mute| mute.by.as_str()),
        mute.and_then(|mute| mute.note.as_deref()),
    ]
}

/// Those of `ids` that are stored, as they are now.
pub(crate) fn load(tx: &Tx<'_>, ids: impl IntoIterator<Item = u64>) -> Result<BTreeMap<u64, Problem>> {
    let sql = format!(
        "SELECT {COLUMNS}, s.asin, s.title FROM problems AS p
         LEFT JOIN snapshots AS s ON s.seller_id = p.seller_id AND s.marketplace_id = p.marketplace_id AND s.sku = p.sku
         WHERE p.id IN ({{rows}})"
    );
    let problem = |row: Row| {
        let problem = Problem::new(record(&row)?, row.get("asin")?, row.get("title")?, tx.now);
        Ok((problem.id, problem))
    };
    tx.batch(&sql, ids.into_iter().map(|id| params![id]))?.into_iter().map(problem).collect()
}

pub(super) fn load_in_order(tx: &Tx<'_>, ids: &[u64]) -> Result<Vec<Problem>> {
    let mut problems = load(tx, ids.iter().copied())?;
    Ok(ids.iter().filter_map(|id| problems.remove(id)).collect())
}
