//! Listing and counting checks.

use std::collections::BTreeMap;

use jiff::Timestamp;
use trueshelf_core::write::{BatchName, Verdict, WriteCheck, WriteCount, WriteId, WriteKind};
use trueshelf_core::{MarketplaceId, SellerId, Sku};

use super::rows::{self, CHECK};
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

const COUNTED: &str =
    "seller_id, kind, verdict, CASE WHEN undone_at IS NULL THEN 0 ELSE 1 END AS is_undone, took_seconds";

/// Which checks to list. A check must match one value of each list that isn't empty.
#[derive(Debug, Clone, Default)]
pub struct WriteFilter {
    pub id: Option<WriteId>,
    pub batch: Option<BatchName>,
    pub sellers: Vec<SellerId>,
    pub marketplaces: Vec<MarketplaceId>,
    pub sku: Option<Sku>,
    pub verdicts: Vec<Verdict>,
    pub kinds: Vec<WriteKind>,
    pub only_undone: bool,
    /// Accepted at this time or later.
    pub since: Option<Timestamp>,
}

impl Store {
    /// The latest to be accepted first.
    pub async fn writes(&self, filter: WriteFilter, page: PageRequest) -> Result<Page<WriteCheck>> {
        self.read_in_scope(move |tx| {
            let mut conditions = filter.conditions();
            if let Some((at, number)) = page.after::<(Timestamp, u64)>()? {
                conditions.add("(accepted_at, number) < (?, ?)", params![at, number]);
            }
            let sql = format!(
                "SELECT {CHECK} FROM writes {{by {}}} WHERE {} ORDER BY accepted_at DESC, number DESC LIMIT {}",
                filter.index(tx),
                conditions.sql(),
                page.size() + 1
            );
            let rows = tx.query(&sql, &conditions.params)?;
            let checks = rows.iter().map(numbered).collect::<Result<_>>()?;
            let Page { items, next } = Page::cut(checks, page.size(), |(number, it)| (it.accepted_at, *number));
            Ok(Page { items: items.into_iter().map(|(_, check)| check).collect(), next })
        })
        .await
    }

    pub async fn count_writes(&self, filter: WriteFilter) -> Result<Vec<WriteCount>> {
        let counting = self.counting.clone().lock_owned().await;
        self.read_in_scope(move |tx| {
            let _counting = counting;
            count(tx, filter.index(tx), &filter.conditions())
        })
        .await
    }

    /// The checks that are pending, and those that were settled at `since` or later.
    pub async fn count_recent_writes(&self, since: Timestamp) -> Result<Vec<WriteCount>> {
        self.read_in_scope(move |tx| {
            let [mut pending, mut settled] = [Conditions::default(), Conditions::default()];
            pending.add("settled_at IS NULL AND {own seller seller_id}", []);
            settled.add("settled_at >= ? AND {own seller seller_id}", params![since]);
            let index = if tx.scope.is_everything() { "writes_settled" } else { "writes_by_seller" };
            Ok([count(tx, "writes_pending", &pending)?, count(tx, index, &settled)?].concat())
        })
        .await
    }

    /// How each of these checks stands, as a count of one, less any that has been removed.
    pub async fn write_standings(&self, numbers: Vec<u64>) -> Result<BTreeMap<u64, WriteCount>> {
        self.read(move |tx| {
            let sql = format!(
                "SELECT number, {COUNTED}, CAST(1 AS BIGINT) AS count FROM writes WHERE number IN ({{rows}})"
            );
            let rows = tx.batch(&sql, numbers.iter().map(|number| params![*number]))?;
            rows.iter().map(|row| Ok((row.get("number")?, counted(row)?))).collect()
        })
        .await
    }

    /// These checks, in this order, less any that has been removed.
    pub async fn numbered_writes(&self, numbers: Vec<u64>) -> Result<Vec<WriteCheck>> {
        self.read(move |tx| {
            let sql = format!("SELECT {CHECK} FROM writes WHERE number IN ({{rows}})");
            let rows = tx.batch(&sql, numbers.iter().map(|number| params![*number]))?;
            let mut checks = rows.iter().map(numbered).collect::<Result<BTreeMap<_, _>>>()?;
            Ok(numbers.iter().filter_map(|number| checks.remove(number)).collect())
        })
        .await
    }
}

impl WriteFilter {
    fn conditions(&self) -> Conditions<'_> {
        let mut conditions = Conditions::default();
        conditions.add_if_some("id = ?", self.id.as_ref());
        conditions.add_if_some("batch = ?", self.batch.as_ref());
        conditions.add_if_some("sku = ?", self.sku.as_ref());
        conditions.add_if_any("seller_id", &self.sellers);
        conditions.add("{own seller seller_id}", []);
        conditions.add_if_any("marketplace_id", &self.marketplaces);
        conditions.add_if_any("verdict", self.verdicts.iter().copied());
        conditions.add_if_any("kind", self.kinds.iter().copied());
        conditions.add_if_some("accepted_at >= ?", self.since);
        if self.only_undone {
            conditions.add("undone_at IS NOT NULL", []);
        }
        conditions
    }

    /// The index that passes over the most. Most checks are live.
    fn index(&self, tx: &Tx<'_>) -> &'static str {
        match self {
            Self { id: Some(_), .. } => "writes_by_id",
            Self { sku: Some(_), .. } => "writes_by_sku",
            _ if !tx.scope.is_everything() => "writes_by_seller",
            Self { batch: Some(_), .. } => "writes_by_batch",
            Self { verdicts, .. } if !verdicts.is_empty() && !verdicts.contains(&Verdict::Live) => {
                "writes_by_verdict"
            }
            Self { sellers, .. } if sellers.len() == 1 => "writes_by_seller",
            _ => "writes_by_time",
        }
    }
}

fn numbered(row: &Row) -> Result<(u64, WriteCheck)> {
    Ok((row.get("number")?, rows::check(row)?))
}

fn count(tx: &Tx<'_>, index: &str, conditions: &Conditions<'_>) -> Result<Vec<WriteCount>> {
    let sql = format!(
        "SELECT {COUNTED}, count(*) AS count FROM writes {{by {index}}} WHERE {} GROUP BY 1, 2, 3, 4, 5",
        conditions.sql()
    );
    tx.query(&sql, &conditions.params)?.iter().map(counted).collect()
}

fn counted(row: &Row) -> Result<WriteCount> {
    Ok(WriteCount {
        seller_id: row.get("seller_id")?,
        kind: row.get("kind")?,
        verdict: row.get("verdict")?,
        is_undone: row.get("is_undone")?,
        took_seconds: row.get("took_seconds")?,
        count: row.get("count")?,
    })
}
