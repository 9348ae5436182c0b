//! Alerts: what they are judged by, and telling the feed once as each is raised or cleared.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::alert::{Alert, FLOOD_MESSAGES, Vitals};
use trueshelf_core::change::ChangeType;
use trueshelf_core::{SellerId, Storefront};

use super::feed::NewChange;
use super::listings::{losses, sweeps};
use super::{destinations, status};
use crate::sql::{Row, Tx, params};
use crate::{Result, Store};

const COLUMNS: &str = "kind, subject, seller_id, problem, fix, raised_at";

/// An alert that stands.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Raised {
    /// What is wrong.
    #[serde(flatten)]
    pub alert: Alert,
    /// Since when.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub raised_at: Timestamp,
}

impl Store {
    /// All that the database knows of what alerts are judged by. Backlogs and sweeps are those of `storefronts`.
    pub async fn vitals(&self, storefronts: Vec<Storefront>) -> Result<Vitals> {
        self.read(move |tx| vitals(tx, &storefronts)).await
    }

    /// Makes `wanted` the alerts that stand, and gives those newly raised and those cleared.
    pub async fn set_alerts(&self, wanted: Vec<Alert>) -> Result<(Vec<Raised>, Vec<Raised>)> {
        self.write(move |tx| {
            let name = |alert: &Alert| (alert.kind.clone(), alert.subject.clone());
            let kept: BTreeSet<_> = wanted.iter().map(name).collect();
            let over: Vec<_> =
                all(tx)?.iter().map(|it| name(&it.alert)).filter(|name| !kept.contains(name)).collect();
            let cleared = tx.batch(
                &format!("DELETE FROM alerts WHERE (kind, subject) IN ({{rows}}) RETURNING {COLUMNS}"),
                over.iter().map(|(kind, subject)| params![kind.as_str(), subject.as_str()]),
            )?;
            let new = tx.batch(
                &format!(
                    "INSERT INTO alerts ({COLUMNS}) {{rows}} ON CONFLICT DO NOTHING RETURNING {COLUMNS}"
                ),
                wanted.iter().map(|Alert { kind, subject, seller_id, problem, fix }| {
                    params![
                        kind.as_str(),
                        subject.as_str(),
                        seller_id.as_ref(),
                        problem.as_str(),
                        fix.as_str(),
                        tx.now
                    ]
                }),
            )?;
            let (cleared, new) = (parsed(cleared)?, parsed(new)?);
            for (kind, alerts) in [(ChangeType::AlertCleared, &cleared), (ChangeType::AlertRaised, &new)] {
                tx.changes
                    .extend(alerts.iter().map(|it| NewChange::new(kind, it.alert.seller_id.clone(), it)));
            }
            Ok((new, cleared))
        })
        .await
    }

    /// Notes whether notifications of these sellers are `expected`. Silence counts from when they first were.
    pub async fn expect_events(&self, sellers: BTreeSet<SellerId>, expected: bool) -> Result<()> {
        self.write(move |tx| {
            tx.batch(
                "INSERT INTO sellers AS s (seller_id, events, watched_since) {rows}
                 ON CONFLICT (seller_id) DO UPDATE SET watched_since =
                     CASE WHEN excluded.watched_since IS NOT NULL THEN coalesce(s.watched_since, excluded.watched_since) END",
                sellers.iter().map(|seller| params![seller, 0_u32, expected.then_some(tx.now)]),
            )
            .map(drop)
        })
        .await
    }
}

pub(super) fn all(tx: &Tx<'_>) -> Result<Vec<Raised>> {
    parsed(tx.query(&format!("SELECT {COLUMNS} FROM alerts ORDER BY raised_at, kind, subject"), params![])?)
}

fn parsed(rows: Vec<Row>) -> Result<Vec<Raised>> {
    let raised = |mut row: Row| {
        let alert = Alert {
            kind: row.take()?,
            subject: row.take()?,
            seller_id: row.take()?,
            problem: row.take()?,
            fix: row.take()?,
        };
        Ok(Raised { alert, raised_at: row.take()? })
    };
    rows.into_iter().map(raised).collect()
}

fn vitals(tx: &Tx<'_>, storefronts: &[Storefront]) -> Result<Vitals> {
    let mut held = tx.one(
        "SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT)
         FROM (SELECT length(body) AS size FROM held WHERE resolved_at IS NULL LIMIT ?1) AS first",
        params![FLOOD_MESSAGES],
    )?;
    let raised = all(tx)?.into_iter().map(|it| it.alert).collect();
    let mut vitals =
        Vitals { now: tx.now, held: held.take()?, held_bytes: held.take()?, raised, ..Vitals::default() };

    let active =
        destinations::all(tx)?.into_iter().filter(|it| it.configured_at + destinations::HAND_OVER > tx.now);
    vitals.stuck = active.filter_map(|it| Some((it.name, it.failing?))).collect();

    let services = status::nodes(tx)?.into_iter().filter(|node| node.service);
    vitals.failing_tasks = services.flat_map(|node| node.failing_tasks).collect();

    let mut sweeps = sweeps::all(tx)?;
    for mut row in tx.query(
        "SELECT live.seller_id, s.watched_since, s.last_event_at
         FROM (SELECT DISTINCT seller_id FROM node_sellers JOIN nodes ON id = node WHERE expires_at > ?1 AND lasting = 1) AS live
         LEFT JOIN sellers AS s ON s.seller_id = live.seller_id",
        params![tx.now],
    )? {
        let id: SellerId = row.take()?;
        let seller = vitals.sellers.entry(id.clone()).or_default();
        seller.watched_since = row.take()?;
        seller.last_event_at = row.take()?;
        let is_wanted = |marketplace: &_| storefronts.iter().any(|it| it.seller_id == id && it.marketplace_id == *marketplace);
        let sweeps = sweeps.remove(&id).into_iter().flatten().filter(|it| is_wanted(&it.marketplace_id));
        seller.sweeps = sweeps.map(|it| (it.marketplace_id, it.kind, it.sweep)).collect();
    }
    for (id, losses) in losses::of(tx, vitals.sellers.keys())? {
        vitals.sellers.entry(id).or_default().losses = losses;
    }
    for mut row in tx.query("SELECT seller_id, region, credentials, suspended FROM accounts", params![])? {
        if let Some(seller) = vitals.sellers.get_mut(&row.take()?) {
            seller.credentials.insert(row.take()?, row.take_parsed()?);
            seller.suspended.extend(row.take_json::<Vec<_>>()?.into_iter().flatten());
        }
    }
    // One seek in the index for each line in which an event or a refresh can wait.
    let lines = storefronts
        .iter()
        .flat_map(|it| [(false, 0_u32), (false, 1), (true, 0), (true, 1)].map(|line| (it, line)));
    let in_line = tx.batch(
        "SELECT w.column1, (SELECT min(due_at) FROM listings WHERE seller_id = w.column1 AND marketplace_id = w.column2
                            AND by_get = w.column3 AND cause = w.column4 AND due_at IS NOT NULL)
         FROM ({rows}) AS w",
        lines.map(|(it, (by_get, cause))| params![&it.seller_id, &it.marketplace_id, by_get, cause]),
    )?;
    let put_off = tx.batch(
        "SELECT w.column1, (SELECT min(waiting_since) FROM listings WHERE seller_id = w.column1
                            AND marketplace_id = w.column2 AND waiting_since IS NOT NULL)
         FROM ({rows}) AS w",
        storefronts.iter().map(|it| params![&it.seller_id, &it.marketplace_id]),
    )?;
    for mut row in in_line.into_iter().chain(put_off) {
        if let Some(seller) = vitals.sellers.get_mut(&row.take()?) {
            seller.oldest_due_at =
                seller.oldest_due_at.into_iter().chain(row.take::<Option<Timestamp>>()?).min();
        }
    }
    Ok(vitals)
}
