//! Sweeps: how each stands, and making listings due for them.
//!
//! A sweep raises no generation, so a listing that is due only for a sweep stays clean, and goes last.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{Cause, State};
use trueshelf_core::sweep::{Sweep, SweepKind, SweepStatus};
use trueshelf_core::{SellerId, Sku, Storefront};

use super::rows::IS_DIRTY;
use crate::sql::{Json, Row, Tx, params};
use crate::{Result, Store};

/// The most listings that one transaction of a sweep touches.
pub const SWEEP_BATCH: usize = 1000;

/// A sweep may bring a follow-up forward, but leaves a backoff or a delayed refresh as it is.
fn is_idle(now: &str) -> String {
    format!("(l.due_at IS NULL OR (l.due_at > {now} AND l.error IS NULL AND NOT {IS_DIRTY}))")
}

/// A SKU that a sweep has come across. An unknown one is always added, and due.
#[derive(Debug, Clone)]
pub struct SweptSku {
    pub sku: Sku,
    /// A known SKU is made due if it was last read before this.
    pub read_before: Timestamp,
    /// If set, a known SKU is made due only if its last read didn't find it.
    pub only_if_gone: bool,
}

impl Store {
    /// How a sweep stands, and when it was asked for, if that is unanswered.
    pub async fn sweep(&self, storefront: Storefront, kind: SweepKind) -> Result<(Sweep, Option<Timestamp>)> {
        self.read(move |tx| load(tx, &storefront, kind)).await
    }

    pub async fn sweeps(&self) -> Result<BTreeMap<SellerId, Vec<SweepStatus>>> {
        self.read(|tx| all(tx)).await
    }

    /// Records how a sweep stands.
    pub async fn save_sweep(&self, storefront: Storefront, kind: SweepKind, sweep: Sweep) -> Result<()> {
        self.write(move |tx| {
            let answered = sweep.started_at.filter(|_| sweep.ended_at.is_some());
            tx.execute(
                "INSERT INTO sweeps AS s (seller_id, marketplace_id, kind, progress) VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (seller_id, marketplace_id, kind) DO UPDATE SET progress = excluded.progress,
                     requested_at = CASE WHEN s.requested_at <= ?5 THEN NULL ELSE s.requested_at END",
                params![&storefront.seller_id, &storefront.marketplace_id, kind, Json(&sweep), answered],
            )
        })
        .await
    }

    /// Asks each storefront's owner to list its SKUs, and gives a time after every read so far.
    pub async fn request_discovery(&self, storefronts: BTreeSet<Storefront>) -> Result<Timestamp> {
        self.require_sellers(storefronts.iter().map(|it| &it.seller_id))?;
        self.write_in_scope(move |tx| {
            // A run that a wrong clock dated ahead would pass for the answer.
            drop_future_times(tx, Duration::ZERO)?;
            let at = tx.now + Duration::from_millis(1);
            tx.batch(
                "INSERT INTO sweeps (seller_id, marketplace_id, kind, progress, requested_at) {rows}
                 ON CONFLICT (seller_id, marketplace_id, kind) DO UPDATE SET requested_at = excluded.requested_at",
                storefronts.iter().map(|it| params![&it.seller_id, &it.marketplace_id, SweepKind::Discovery, "{}", at]),
            )?;
            Ok(at)
        })
        .await
    }

    /// Where such a request is unanswered.
    pub async fn requested_discoveries(&self) -> Result<BTreeSet<Storefront>> {
        let sql = "SELECT seller_id, marketplace_id FROM sweeps WHERE requested_at IS NOT NULL";
        self.read(move |tx| tx.query(sql, params![])?.into_iter().map(|row| row.storefront()).collect()).await
    }

    /// Makes due those of `swept` that call for it, and says how many those were.
    pub async fn make_swept_due(&self, storefront: &Storefront, swept: Vec<SweptSku>) -> Result<u64> {
        self.require_sellers([&storefront.seller_id])?;
        let mut made_due = 0;
        for chunk in swept.chunks(SWEEP_BATCH) {
            let place = storefront.clone();
            let chunk = chunk.to_vec();
            let wanted = self.read_in_scope(move |tx| worth_reading(tx, &place, chunk)).await?;
            made_due += self.make_due(storefront, wanted).await?;
        }
        Ok(made_due)
    }

    /// Makes due up to `most` of the listings last read before a time, the longest unread first.
    pub async fn sweep_oldest(
        &self,
        storefront: &Storefront,
        read_before: Timestamp,
        most: u64,
    ) -> Result<u64> {
        self.require_sellers([&storefront.seller_id])?;
        let mut made_due = 0;
        let mut from = Timestamp::UNIX_EPOCH;
        while made_due < most {
            let place = storefront.clone();
            let limit = (most - made_due).min(SWEEP_BATCH as u64);
            let oldest = self.read_in_scope(move |tx| {
                let sql = format!(
                    "SELECT sku, verified_at FROM listings AS l WHERE seller_id = ?1 AND marketplace_id = ?2
                     AND verified_at >= ?3 AND verified_at < ?4 AND {} ORDER BY verified_at LIMIT ?6",
                    is_idle("?5")
                );
                let rows = tx.query(
                    &sql,
                    params![&place.seller_id, &place.marketplace_id, from, read_before, tx.now, limit],
                )?;
                rows.into_iter()
                    .map(|row| Ok((row.get("sku")?, row.get("verified_at")?)))
                    .collect::<Result<Vec<(Sku, Timestamp)>>>()
            });
            let oldest = oldest.await?;
            let Some((_, last)) = oldest.last() else { break };
            from = *last;
            made_due += self.make_due(storefront, oldest.into_iter().map(|(sku, _)| sku).collect()).await?;
        }
        Ok(made_due)
    }

    /// How many listings have been read, and how many of those that aren't due were last read before a time.
    pub async fn count_by_age(&self, storefront: Storefront, read_before: Timestamp) -> Result<(u64, u64)> {
        self.read(move |tx| {
            let count = "SELECT count(*) FROM listings AS l WHERE seller_id = ?1 AND marketplace_id = ?2";
            let sql = format!(
                "SELECT ({count} AND verified_at IS NOT NULL) AS verified, ({count} AND verified_at < ?3 AND {}) AS overdue",
                is_idle("?4")
            );
            let row = tx
                .one(&sql, params![&storefront.seller_id, &storefront.marketplace_id, read_before, tx.now])?;
            Ok((row.get("verified")?, row.get("overdue")?))
        })
        .await
    }

    /// How many listings were last read at a time or since.
    pub async fn count_read_since(&self, storefront: Storefront, since: Timestamp) -> Result<u64> {
        self.read(move |tx| count_read_since(tx, &storefront, since, u64::MAX)).await
    }

    /// Whether any listing that was last read before a time is due now.
    pub async fn has_older_due(&self, storefront: Storefront, read_before: Timestamp) -> Result<bool> {
        self.read(move |tx| {
            let sql = "SELECT 1 FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2
                       AND verified_at < ?3 AND due_at <= ?4 LIMIT 1";
            let Storefront { seller_id, marketplace_id } = &storefront;
            Ok(!tx.query(sql, params![seller_id, marketplace_id, read_before, tx.now])?.is_empty())
        })
        .await
    }

    /// The next SKUs that Amazon had when they were last read.
    pub async fn existing_skus(&self, storefront: Storefront, after: Option<Sku>) -> Result<Vec<Sku>> {
        self.read(move |tx| {
            let rows = tx.query(
                "SELECT sku FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku > ?3
                     AND state NOT IN ('unknown', 'not_found') ORDER BY sku LIMIT ?4",
                params![
                    &storefront.seller_id,
                    &storefront.marketplace_id,
                    after.as_ref().map_or("", Sku::as_str),
                    SWEEP_BATCH as u64
                ],
            )?;
            rows.into_iter().map(|row| row.scalar()).collect()
        })
        .await
    }

    async fn make_due(&self, storefront: &Storefront, skus: BTreeSet<Sku>) -> Result<u64> {
        if skus.is_empty() {
            return Ok(0);
        }
        self.require_sellers([&storefront.seller_id])?;
        let place = storefront.clone();
        self.write_in_scope(move |tx| {
            let sql = format!(
                "INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation, due_at, cause, baseline) {{rows}}
                 ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET due_at = excluded.due_at, cause = excluded.cause
                 WHERE {} RETURNING 1",
                is_idle("excluded.due_at")
            );
            let is_first_sweep = load(tx, &place, SweepKind::Discovery)?.0.succeeded_at.is_none();
            let rows = skus.iter().map(|sku| {
                params![&place.seller_id, &place.marketplace_id, sku, 0_u32, tx.now, Cause::Sweep, is_first_sweep]
            });
            let made_due = tx.batch(&sql, rows)?.len() as u64;
            tx.woken.insert(place);
            Ok(made_due)
        })
        .await
    }
}

fn load(tx: &Tx<'_>, storefront: &Storefront, kind: SweepKind) -> Result<(Sweep, Option<Timestamp>)> {
    let sql = "SELECT progress, requested_at FROM sweeps WHERE seller_id = ?1 AND marketplace_id = ?2 AND kind = ?3";
    let found = tx.query(sql, params![&storefront.seller_id, &storefront.marketplace_id, kind])?.pop();
    found.map_or(Ok(Default::default()), |row| Ok((row.json("progress")?, row.get("requested_at")?)))
}

fn worth_reading(tx: &Tx<'_>, storefront: &Storefront, swept: Vec<SweptSku>) -> Result<BTreeSet<Sku>> {
    let rows = tx.batch(
        "SELECT sku, state, verified_at FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})",
        swept.iter().map(|it| params![&storefront.seller_id, &storefront.marketplace_id, &it.sku]),
    )?;
    let known = |row: Row| Ok((row.get("sku")?, (row.get("state")?, row.get("verified_at")?)));
    let known: BTreeMap<Sku, (State, Option<Timestamp>)> =
        rows.into_iter().map(known).collect::<Result<_>>()?;
    let is_wanted = |it: &SweptSku| {
        known.get(&it.sku).is_none_or(|(state, read_at)| {
            read_at.is_some_and(|at| at < it.read_before) && (!it.only_if_gone || *state == State::NotFound)
        })
    };
    Ok(swept.into_iter().filter(is_wanted).map(|it| it.sku).collect())
}

/// Counts no further than `most`.
pub(super) fn count_read_since(
    tx: &Tx<'_>,
    storefront: &Storefront,
    since: Timestamp,
    most: u64,
) -> Result<u64> {
    let sql = "SELECT count(*) FROM (SELECT 1 FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2
                                     AND verified_at >= ?3 LIMIT ?4) AS lately";
    tx.one(sql, params![&storefront.seller_id, &storefront.marketplace_id, since, most])?.scalar()
}

/// Has each sweep run again that has a time further ahead than `tolerance`.
pub(crate) fn drop_future_times(tx: &Tx<'_>, tolerance: Duration) -> Result<()> {
    let latest = tx.now + tolerance + Duration::from_millis(1);
    for (seller, sweeps) in all(tx)? {
        for SweepStatus { marketplace_id, kind, mut sweep } in sweeps {
            if sweep.drop_future_times(kind, latest, tx.now) {
                tx.execute(
                    "UPDATE sweeps SET progress = ?4 WHERE seller_id = ?1 AND marketplace_id = ?2 AND kind = ?3",
                    params![&seller, &marketplace_id, kind, Json(&sweep)],
                )?;
            }
        }
    }
    tx.execute("UPDATE sweeps SET requested_at = ?1 WHERE requested_at > ?2", params![tx.now, latest])
}

pub(crate) fn all(tx: &Tx<'_>) -> Result<BTreeMap<SellerId, Vec<SweepStatus>>> {
    let mut sweeps: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in
        tx.query("SELECT seller_id, marketplace_id, kind, progress FROM sweeps WHERE {own seller seller_id} ORDER BY 1, 2, 3", params![])?
    {
        let of_seller = sweeps.entry(row.get("seller_id")?).or_default();
        of_seller.push(SweepStatus {
            marketplace_id: row.get("marketplace_id")?,
            kind: row.get("kind")?,
            sweep: row.json("progress")?,
        });
    }
    Ok(sweeps)
}
