//! How many listings each seller has in each state, for each reason and in each part of its backlog, and how many
//! problems of each kind. The schema's triggers keep count.

use trueshelf_core::SellerId;
use trueshelf_core::listing::{ReasonCode, State};
use trueshelf_core::problem::ProblemKind;

use crate::Result;
use crate::sql::{FromCell, Tx, params};

pub(crate) fn states(tx: &Tx<'_>) -> Result<Vec<(SellerId, State, u64)>> {
    sums(tx, "state")
}

pub(crate) fn reasons(tx: &Tx<'_>) -> Result<Vec<(SellerId, ReasonCode, u64)>> {
    sums(tx, "reason")
}

/// The open ones, muted or not.
pub(crate) fn problems(tx: &Tx<'_>) -> Result<Vec<(SellerId, ProblemKind, u64)>> {
    sums(tx, "problem")
}

/// Each by the name that [`backlog`](super::backlog) reads.
pub(super) fn backlogs(tx: &Tx<'_>) -> Result<Vec<(SellerId, String, u64)>> {
    sums(tx, "backlog")
}

fn sums<T: FromCell>(tx: &Tx<'_>, kind: &str) -> Result<Vec<(SellerId, T, u64)>> {
    let rows = tx.query(
        "SELECT seller_id, name, CAST(sum(count) AS BIGINT) AS total FROM tallies WHERE kind = ?1 AND {own seller seller_id}
         GROUP BY seller_id, name HAVING sum(count) > 0",
        params![kind],
    )?;
    rows.iter().map(|row| Ok((row.get("seller_id")?, row.get("name")?, row.get("total")?))).collect()
}

/// Leaves one row for each count, and none for a count of zero.
pub(crate) fn fold(tx: &Tx<'_>) -> Result<()> {
    tx.script(
        "DELETE FROM tallies WHERE count = 0",
        "WITH parts AS (
             DELETE FROM tallies WHERE (seller_id, kind, name) IN (
                 SELECT seller_id, kind, name FROM tallies GROUP BY 1, 2, 3 HAVING count(*) > 1 OR sum(count) = 0)
             RETURNING *)
         INSERT INTO tallies SELECT seller_id, kind, name, sum(count) FROM parts GROUP BY 1, 2, 3 HAVING sum(count) <> 0",
    )
}
