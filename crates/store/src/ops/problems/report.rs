//! Loads what a report is worked out from.

use trueshelf_core::problem::{ProblemKind, ProblemSpan, Report, ReportRequest};

use super::rows::{self, IS_MUTED};
use super::unread;
use crate::sql::{Conditions, Tx, params};
use crate::{Error, Result, Store};

/// They are all in memory at once.
const MOST_PROBLEMS: usize = 500_000;

impl Store {
    pub async fn report(&self, request: ReportRequest) -> Result<Report> {
        self.require_sellers([&request.seller_id])?;
        self.read_in_scope(move |tx| {
            let ReportRequest { seller_id, period, .. } = &request;
            let spans = spans(tx, &request)?;
            let unread = unread::all(tx, seller_id, period.since(), period.until())?;
            let recorded_since = tx.one("SELECT problems_since FROM retention_clock", params![])?.scalar()?;
            Report::new(&request, spans, unread, recorded_since, tx.now, |ids| rows::load(tx, ids))
        })
        .await
    }
}

/// Two ranges of one index, and no row of the table: the open, and those that closed since the period began.
fn spans(
    tx: &Tx<'_>,
    ReportRequest { seller_id, marketplaces, period, .. }: &ReportRequest,
) -> Result<Vec<ProblemSpan>> {
    let mut spans = Vec::new();
    for closed_since in [None, Some(period.since())] {
        let mut conditions = Conditions::default();
        conditions.params.push(tx.now.into());
        conditions.add(
            "seller_id = ? AND opened_at < ? AND kind <> ?",
            params![seller_id, period.until(), ProblemKind::VariationParent],
        );
        match closed_since {
            Some(since) => conditions.add("closed_at >= ?", params![since]),
            None => conditions.add("closed_at IS NULL", []),
        }
        conditions.add_if_any("marketplace_id", marketplaces);
        let sql = format!(
            "SELECT id, marketplace_id, sku, kind, opened_at, closed_at, preexisting,
                    CASE WHEN {} THEN 1 ELSE 0 END AS muted
             FROM problems {{by problems_by_closing}} WHERE {} LIMIT {}",
            IS_MUTED.replace('?', "?1"),
            conditions.sql(),
            MOST_PROBLEMS + 1
        );
        for row in tx.query(&sql, &conditions.params)? {
            spans.push(ProblemSpan {
                id: row.get("id")?,
                marketplace_id: row.get("marketplace_id")?,
                sku: row.get("sku")?,
                kind: row.get("kind")?,
                opened_at: row.get("opened_at")?,
                closed_at: row.get("closed_at")?,
                preexisting: row.get("preexisting")?,
                muted: row.get("muted")?,
            });
        }
        if spans.len() > MOST_PROBLEMS {
            return Err(Error::Declined(format!(
                "a report can cover at most {MOST_PROBLEMS} problems: choose a shorter period, or one marketplace"
            )));
        }
    }
    Ok(spans)
}
