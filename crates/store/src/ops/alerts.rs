//! Alerts: what they are judged by, and telling the feed once as each is raised or cleared.

use std::collections::BTreeSet;

use jiff::Timestamp;
use trueshelf_core::alert::{ActiveAlert, Alert, AlertInputs, FLOOD_MESSAGES};
use trueshelf_core::change::ChangeType;
use trueshelf_core::self_check::SelfChecks;
use trueshelf_core::{SellerId, Storefront};

use super::listings::{losses, sweeps};
use super::{destinations, nodes, writes};
use crate::new_change::NewChange;
use crate::sql::{Row, Tx, params};
use crate::{Result, Store};

const COLUMNS: &str = "kind, subject, seller_id, problem, fix, raised_at";

impl Store {
    /// All that the database knows of what alerts are judged by. Backlogs and sweeps are those of `storefronts`.
    pub async fn alert_inputs(&self, storefronts: Vec<Storefront>) -> Result<AlertInputs> {
        self.read(move |tx| alert_inputs(tx, &storefronts)).await
    }

    /// Makes `wanted` the alerts that stand, and gives those newly raised and those cleared.
    pub async fn set_alerts(&self, wanted: Vec<Alert>) -> Result<(Vec<ActiveAlert>, Vec<ActiveAlert>)> {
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
            let cleared = parsed(cleared)?;
            let new = parsed(new)?;
            for (kind, alerts) in [(ChangeType::AlertCleared, &cleared), (ChangeType::AlertRaised, &new)] {
                tx.changes
                    .extend(alerts.iter().map(|it| NewChange::new(kind, it.alert.seller_id.clone(), it)));
            }
            Ok((new, cleared))
        })
        .await
    }

    /// Notes whether notifications of these sellers are `expected`. Silence counts from when they first were. One
    /// that was erased is back.
    pub async fn expect_events(&self, sellers: BTreeSet<SellerId>, expected: bool) -> Result<()> {
        self.write(move |tx| {
            tx.batch("DELETE FROM erased_sellers WHERE seller_id IN ({rows})", sellers.iter().map(|it| params![it]))?;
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

pub(super) fn all(tx: &Tx<'_>) -> Result<Vec<ActiveAlert>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM alerts WHERE {{own seller seller_id}} ORDER BY raised_at, kind, subject"
    );
    parsed(tx.query(&sql, params![])?)
}

fn parsed(rows: Vec<Row>) -> Result<Vec<ActiveAlert>> {
    let raised = |row: Row| {
        let alert = Alert {
            kind: row.get("kind")?,
            subject: row.get("subject")?,
            seller_id: row.get("seller_id")?,
            problem: row.get("problem")?,
            fix: row.get("fix")?,
        };
        Ok(ActiveAlert { alert, raised_at: row.get("raised_at")? })
    };
    rows.into_iter().map(raised).collect()
}

fn alert_inputs(tx: &Tx<'_>, storefronts: &[Storefront]) -> Result<AlertInputs> {
    let held = tx.one(
        "SELECT count(*) AS messages, CAST(coalesce(sum(size), 0) AS BIGINT) AS bytes
         FROM (SELECT length(body) AS size FROM held WHERE resolved_at IS NULL LIMIT ?1) AS first",
        params![FLOOD_MESSAGES],
    )?;
    let raised = all(tx)?.into_iter().map(|it| it.alert).collect();
    let mut inputs = AlertInputs {
        now: tx.now,
        held: held.get("messages")?,
        held_bytes: held.get("bytes")?,
        raised,
        ..AlertInputs::default()
    };

    let active = destinations::all(tx)?
        .into_iter()
        .filter(|it| it.configured_at + destinations::UNCONFIGURED_AFTER > tx.now);
    inputs.failing_destinations = active.filter_map(|it| Some((it.name, it.failing?))).collect();

    let services = nodes::live(tx)?.into_iter().filter(|node| node.service);
    inputs.failing_tasks = services.flat_map(|node| node.failing_tasks).collect();

    let mut sweeps = sweeps::all(tx)?;
    for row in tx.query(
        "SELECT live.seller_id, s.watched_since, s.last_event_at
         FROM (SELECT DISTINCT seller_id FROM node_sellers JOIN nodes ON id = node WHERE expires_at > ?1 AND lasting = 1) AS live
         LEFT JOIN sellers AS s ON s.seller_id = live.seller_id",
        params![tx.now],
    )? {
        let id: SellerId = row.get("seller_id")?;
        let seller = inputs.sellers.entry(id.clone()).or_default();
        seller.watched_since = row.get("watched_since")?;
        seller.last_event_at = row.get("last_event_at")?;
        let is_wanted = |marketplace: &_| storefronts.iter().any(|it| it.seller_id == id && it.marketplace_id == *marketplace);
        let sweeps = sweeps.remove(&id).into_iter().flatten().filter(|it| is_wanted(&it.marketplace_id));
        seller.sweeps = sweeps.map(|it| (it.marketplace_id, it.kind, it.sweep)).collect();
    }
    for (id, losses) in losses::of(tx, inputs.sellers.keys())? {
        inputs.sellers.entry(id).or_default().losses = losses;
    }
    for row in
        tx.query("SELECT seller_id, region, credentials, suspended, self_checks FROM accounts", params![])?
    {
        if let Some(seller) = inputs.sellers.get_mut(&row.get("seller_id")?) {
            let region = row.get("region")?;
            seller.credentials.insert(region, row.json("credentials")?);
            let disabled = row.json::<Option<SelfChecks>>("self_checks")?.unwrap_or_default().disabled;
            seller
                .disabled_shortcuts
                .extend(disabled.into_iter().map(|(shortcut, why)| (region, shortcut, why)));
            seller.suspended.extend(row.json::<Option<Vec<_>>>("suspended")?.into_iter().flatten());
        }
    }
    for id in writes::unchecked_sellers(tx, storefronts)? {
        inputs.sellers.entry(id).and_modify(|seller| seller.has_unchecked_writes = true);
    }
    // One seek in the index for each line in which an event or a refresh can wait.
    let lines = storefronts
        .iter()
        .flat_map(|it| [(false, 0_u32), (false, 1), (true, 0), (true, 1)].map(|line| (it, line)));
    let in_line = tx.batch(
        "SELECT w.column1 AS seller_id, (SELECT min(due_at) FROM listings WHERE seller_id = w.column1 AND marketplace_id = w.column2
                            AND by_get = w.column3 AND cause = w.column4 AND due_at IS NOT NULL) AS since
         FROM ({rows}) AS w",
        lines.map(|(it, (by_get, cause))| params![&it.seller_id, &it.marketplace_id, by_get, cause]),
    )?;
    let put_off = tx.batch(
        "SELECT w.column1 AS seller_id, (SELECT min(waiting_since) FROM listings WHERE seller_id = w.column1
                            AND marketplace_id = w.column2 AND waiting_since IS NOT NULL) AS since
         FROM ({rows}) AS w",
        storefronts.iter().map(|it| params![&it.seller_id, &it.marketplace_id]),
    )?;
    for row in in_line.into_iter().chain(put_off) {
        if let Some(seller) = inputs.sellers.get_mut(&row.get("seller_id")?) {
            seller.oldest_due_at =
                seller.oldest_due_at.into_iter().chain(row.get::<Option<Timestamp>>("since")?).min();
        }
    }
    Ok(inputs)
}
