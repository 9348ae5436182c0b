//! Sweeps: how each stands, and making listings due for them.
//!
//! A sweep raises no generation, so a listing that is due only for a sweep stays clean, and goes last.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{Cause, State};
use trueshelf_core::sweep::{Sweep, SweepKind, SweepStatus};
use trueshelf_core::{ListingKey, SellerId, Sku, Storefront};

use super::rows::{IS_DIRTY, key_params};
use crate::small_queries::Asker;
use crate::sql::{Asked, Json, Row, Tx, params};
use crate::{Group, Mergeable, Result, Store};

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
        self.require_everything()?;
        standing(self.query_for_sweep(move |tx| ask_for(tx, &storefront, kind)).await?)
    }

    pub async fn sweeps(&self) -> Result<BTreeMap<SellerId, Vec<SweepStatus>>> {
        self.read(|tx| all(tx)).await
    }

    /// Records how a sweep stands.
    pub async fn save_sweep(&self, storefront: Storefront, kind: SweepKind, sweep: Sweep) -> Result<()> {
        self.require_everything()?;
        self.mergers.sweeps.run(self, SweepToSave { storefront, kind, sweep }).await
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
            let keys = Vec::from_iter(chunk.iter().map(|it| storefront.key(it.sku.clone())));
            let sql = "SELECT sku, state, verified_at FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})";
            let known =
                self.query_for_sweep(move |tx| tx.ask_batch(sql, keys.iter().map(key_params))).await?;
            let unread =
                known.iter().filter(|row| matches!(row.get::<Option<Timestamp>>("verified_at"), Ok(None)));
            let unread = unread.map(|row| row.get("sku")).collect::<Result<_>>()?;
            self.make_due(storefront, unread).await?;
            made_due += self.make_due(storefront, worth_reading(known, chunk)?).await?;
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
            let oldest = self.query_for_sweep(move |tx| {
                let sql = format!(
                    "SELECT sku, verified_at FROM listings AS l WHERE seller_id = ?1 AND marketplace_id = ?2
                     AND verified_at >= ?3 AND verified_at < ?4 AND {} ORDER BY verified_at LIMIT ?6",
                    is_idle("?5")
                );
                tx.ask(
                    &sql,
                    params![&place.seller_id, &place.marketplace_id, from, read_before, tx.now, limit],
                )
            });
            let oldest = oldest.await?;
            let Some(last) = oldest.last() else { break };
            from = last.get("verified_at")?;
            made_due += self
                .make_due(storefront, oldest.iter().map(|row| row.get("sku")).collect::<Result<_>>()?)
                .await?;
        }
        Ok(made_due)
    }

    /// How many listings have been read, and how many of those that aren't due were last read before a time.
    pub async fn count_by_age(&self, storefront: Storefront, read_before: Timestamp) -> Result<(u64, u64)> {
        self.require_everything()?;
        let counting = self.query_for_sweep(move |tx| {
            let count = "SELECT count(*) FROM listings AS l WHERE seller_id = ?1 AND marketplace_id = ?2";
            let sql = format!(
                "SELECT ({count} AND verified_at IS NOT NULL) AS verified, ({count} AND verified_at < ?3 AND {}) AS overdue",
                is_idle("?4")
            );
            tx.ask(&sql, params![&storefront.seller_id, &storefront.marketplace_id, read_before, tx.now])
        });
        let row = &counting.await?[0];
        Ok((row.get("verified")?, row.get("overdue")?))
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
            tx.has_row(sql, params![seller_id, marketplace_id, read_before, tx.now])
        })
        .await
    }

    /// The next SKUs that Amazon had when they were last read.
    pub async fn existing_skus(&self, storefront: Storefront, after: Option<Sku>) -> Result<Vec<Sku>> {
        self.require_everything()?;
        let rows = self.query_for_sweep(move |tx| {
            tx.ask(
                "SELECT sku FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku > ?3
                     AND state NOT IN ('unknown', 'not_found') ORDER BY sku LIMIT ?4",
                params![
                    &storefront.seller_id,
                    &storefront.marketplace_id,
                    after.as_ref().map_or("", Sku::as_str),
                    SWEEP_BATCH as u64
                ],
            )
        });
        rows.await?.iter().map(Row::scalar).collect()
    }

    async fn query_for_sweep(
        &self,
        ask: impl Fn(&Tx<'_>) -> Result<Asked> + Send + Sync + 'static,
    ) -> Result<Vec<Row>> {
        self.query_together(Asker::Sweeper, move |tx| Ok([ask(tx)?])).await.map(|(_, [rows])| rows)
    }

    async fn make_due(&self, storefront: &Storefront, skus: BTreeSet<Sku>) -> Result<u64> {
        if skus.is_empty() {
            return Ok(0);
        }
        self.require_sellers([&storefront.seller_id])?;
        self.mergers.swept.run(self, SkusToRead { storefront: storefront.clone(), skus }).await
    }
}

pub(crate) struct SkusToRead {
    storefront: Storefront,
    skus: BTreeSet<Sku>,
}

impl Mergeable for SkusToRead {
    /// How many became due.
    type Answer = u64;
    const AT_ONCE: usize = 1;
    const LARGEST_GROUP: usize = SWEEP_BATCH;

    fn size(&self) -> usize {
        self.skus.len()
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<u64>> {
        store.write(move |tx| make_due(tx, group.members())).await
    }
}

fn make_due(tx: &mut Tx<'_>, wanted: &[Arc<SkusToRead>]) -> Result<Vec<u64>> {
    let discoveries = wanted.iter().map(|it| ask_for(tx, &it.storefront, SweepKind::Discovery));
    // Each with the first caller that wants it, and whether that is its storefront's first sweep.
    let mut keys = BTreeMap::<ListingKey, (usize, bool)>::new();
    for (caller, asked) in discoveries.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
        let is_first_sweep = standing(tx.answer(asked)?)?.0.succeeded_at.is_none();
        let SkusToRead { storefront, skus } = &*wanted[caller];
        for sku in skus {
            keys.entry(storefront.key(sku.clone())).or_insert((caller, is_first_sweep));
        }
    }
    // A key that is no listing yet may have a read in flight from before Amazon had it, whose 404 would have it
    // forgotten. Being due anew drops that read.
    let sql = format!(
        "INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation, due_at, cause, baseline) {{rows}}
         ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET due_at = excluded.due_at,
             cause = CASE WHEN l.due_at <= excluded.due_at THEN l.cause ELSE excluded.cause END
         WHERE {} OR (l.verified_at IS NULL AND l.named = 0 AND l.due_at <= excluded.due_at)
         RETURNING seller_id, marketplace_id, sku",
        is_idle("excluded.due_at")
    );
    let rows = keys.iter().map(|(key, &(_, is_first_sweep))| {
        params![&key.seller_id, &key.marketplace_id, &key.sku, 0_u32, tx.now, Cause::Sweep, is_first_sweep]
    });
    let mut made_due = vec![0; wanted.len()];
    for row in tx.batch(&sql, rows)? {
        made_due[keys[&row.key()?].0] += 1;
    }
    tx.woken.extend(wanted.iter().map(|it| it.storefront.clone()));
    Ok(made_due)
}

pub(crate) struct SweepToSave {
    storefront: Storefront,
    kind: SweepKind,
    sweep: Sweep,
}

impl Mergeable for SweepToSave {
    type Answer = ();
    const AT_ONCE: usize = 1;

    fn size(&self) -> usize {
        1
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<()>> {
        let saving = store.write_as(group.access(), move |tx| {
            // In key order, as they are locked. The sort is stable, so the last word on a sweep stands.
            let mut members = Vec::from_iter(group.members());
            members.sort_by_key(|it| (&it.storefront, <&str>::from(it.kind)));
            for Self { storefront, kind, sweep } in members.iter().map(|it| &***it) {
                let answered = sweep.started_at.filter(|_| sweep.ended_at.is_some());
                tx.execute(
                    "INSERT INTO sweeps AS s (seller_id, marketplace_id, kind, progress) VALUES (?1, ?2, ?3, ?4)
                     ON CONFLICT (seller_id, marketplace_id, kind) DO UPDATE SET progress = excluded.progress,
                         requested_at = CASE WHEN s.requested_at <= ?5 THEN NULL ELSE s.requested_at END",
                    params![&storefront.seller_id, &storefront.marketplace_id, *kind, Json(sweep), answered],
                )?;
            }
            Ok(vec![(); members.len()])
        });
        saving.await
    }
}

fn ask_for(tx: &Tx<'_>, storefront: &Storefront, kind: SweepKind) -> Result<Asked> {
    let sql = "SELECT progress, requested_at FROM sweeps WHERE seller_id = ?1 AND marketplace_id = ?2 AND kind = ?3";
    tx.ask(sql, params![&storefront.seller_id, &storefront.marketplace_id, kind])
}

fn standing(mut found: Vec<Row>) -> Result<(Sweep, Option<Timestamp>)> {
    found.pop().map_or(Ok(Default::default()), |row| Ok((row.json("progress")?, row.get("requested_at")?)))
}

fn worth_reading(rows: Vec<Row>, swept: &[SweptSku]) -> Result<BTreeSet<Sku>> {
    let known = |row: Row| Ok((row.get("sku")?, (row.get("state")?, row.get("verified_at")?)));
    let known: BTreeMap<Sku, (State, Option<Timestamp>)> =
        rows.into_iter().map(known).collect::<Result<_>>()?;
    let is_wanted = |it: &&SweptSku| {
        known.get(&it.sku).is_none_or(|(state, read_at)| {
            read_at.is_some_and(|at| at < it.read_before) && (!it.only_if_gone || *state == State::NotFound)
        })
    };
    Ok(swept.iter().filter(is_wanted).map(|it| it.sku.clone()).collect())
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
