//! Records the problems that listings already had when the database first got a place for them.

use jiff::Timestamp;
use serde_json::Value;
use trueshelf_core::listing::{Cause, State};
use trueshelf_core::problem::ProblemKind;

use super::reads::{self, JustRead};
use crate::Result;
use crate::ops::listings::rows::{self, key_params};
use crate::sql::{Tx, params};

pub(crate) fn record_all(tx: &mut Tx<'_>) -> Result<()> {
    tx.execute("UPDATE retention_clock SET problems_since = ?1", params![tx.now])?;
    // What these reads will find is no news either.
    tx.execute(
        "UPDATE listings SET baseline = 1 WHERE stock_due_at IS NOT NULL OR (state = 'unknown' AND cause = ?1)",
        params![Cause::Sweep],
    )?;
    let is_troubled = r#"(s.reason_code IS NOT NULL OR s.hidden_since IS NOT NULL OR s.facts LIKE '%"business_only":true%')"#;
    rows::for_each_page(tx, is_troubled, |tx, page| {
        let reads = page.iter().map(|stored| JustRead {
            stored,
            before: &stored.snapshot,
            awaits_stock: stored.stock_due_at.is_some(),
            is_baseline: true,
        });
        reads::save(tx, reads)
    })
}

/// The first read, before this one, that is known to have shown a preexisting problem.
pub(super) fn earliest_known(
    tx: &Tx<'_>,
    read: &JustRead<'_>,
    kind: ProblemKind,
) -> Result<Option<Timestamp>> {
    let since = read.before.since;
    if read.before.state == State::Unknown {
        return Ok(None);
    } else if read.stored.snapshot.facts.reason_code.map(ProblemKind::from) == Some(kind) {
        return Ok(since.reason);
    } else if kind == ProblemKind::HiddenFromSearch {
        return Ok(since.hidden);
    }
    let rows = tx.query(
        "SELECT data FROM changes WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3 AND type LIKE 'listing.%'
         ORDER BY sequence DESC",
        key_params(&read.stored.key),
    )?;
    let changes = rows.iter().map(|row| row.json("data")).collect::<Result<Vec<Value>>>()?;
    let read_at = |change: &Value| change["after"]["verified_at"].as_str()?.parse::<Timestamp>().ok();
    // It may have been the listing's reason, until a surer one came. Failing that, it was so at the last change.
    let name: &str = kind.into();
    let became_the_reason =
        changes.iter().filter(|change| read_at(change) >= since.unbuyable).find(|change| {
            since.unbuyable.is_some()
                && change["after"]["reason_code"] == name
                && change["before"]["reason_code"] != name
        });
    Ok(became_the_reason.or(changes.first()).and_then(read_at).or(since.reason).or(since.state))
}
