//! Counts, for people and for commands that wait on the backlog.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::alert::ActiveAlert;
use trueshelf_core::destination::DestinationStatus;
use trueshelf_core::event::HeldReason;
use trueshelf_core::listing::State;
use trueshelf_core::node::NodeStatus;
use trueshelf_core::self_check::SelfChecks;
use trueshelf_core::seller::SellerStatus;
use trueshelf_core::warehouse::RegisterStatus;
use trueshelf_core::{AccountStatus, Calls, ListingKey, SellerId, Storefront};

use super::listings::{backlog, notification_stats, sweeps, tallies};
use super::register;
use super::{alerts, destinations, nodes, problems};
use crate::sql::{Row, Tx, params};
use crate::{Result, Store};

/// Everything that the store can say of how things stand.
#[derive(Debug, Clone)]
pub struct Overview {
    /// The database's time.
    pub now: Timestamp,
    /// Listings in each state that has any.
    pub states: BTreeMap<State, u64>,
    /// Held messages for each reason that has any.
    pub held: BTreeMap<HeldReason, u64>,
    /// Some of the listings whose reads keep being overtaken.
    pub contended: Vec<ListingKey>,
    /// Each seller that anything is stored about.
    pub sellers: BTreeMap<SellerId, SellerStatus>,
    /// The alerts that stand, oldest first.
    pub alerts: Vec<ActiveAlert>,
    pub register: RegisterStatus,
    pub destinations: Vec<DestinationStatus>,
    /// The live nodes.
    pub nodes: Vec<NodeStatus>,
}

/// What remains in one storefront of the work that was due at some moment.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Outstanding {
    /// Not read since, and due now or soon.
    pub waiting: u64,
    /// Failing, whether or not also waiting.
    pub failing: u64,
}

impl Store {
    /// Counts and statuses of everything, from one consistent view.
    pub async fn overview(&self) -> Result<Overview> {
        self.read_in_scope(|tx| overview(tx)).await
    }

    /// Each seller's standing with Amazon, which is quicker to learn than all of [`overview`](Self::overview).
    pub async fn accounts(&self) -> Result<BTreeMap<SellerId, Vec<AccountStatus>>> {
        self.read_in_scope(|tx| {
            let mut sellers = BTreeMap::new();
            add_accounts(tx, &mut sellers)?;
            Ok(sellers.into_iter().map(|(id, seller)| (id, seller.accounts)).collect())
        })
        .await
    }

    /// Those of `sellers` that a node lists, or that have listings, an account, a sweep, notifications or an
    /// unresolved held message. The feed isn't searched.
    pub async fn known_sellers(&self, mut sellers: BTreeSet<SellerId>) -> Result<BTreeSet<SellerId>> {
        sellers.retain(|seller| self.scope.has_seller(seller));
        let tests = ["tallies", "sellers", "accounts", "sweeps", "node_sellers"]
            .map(|table| format!("EXISTS (SELECT 1 FROM {table} WHERE seller_id = w.column1)"));
        let sql = format!(
            "SELECT w.column1 FROM ({{rows}}) AS w
             WHERE {} OR EXISTS (SELECT 1 FROM held WHERE seller_id = w.column1 AND resolved_at IS NULL)",
            tests.join(" OR ")
        );
        self.read_in_scope(move |tx| {
            tx.batch(&sql, sellers.iter().map(|seller| params![seller]))?.iter().map(Row::scalar).collect()
        })
        .await
    }

    /// What remains of the work that was due at `since`, with first and second retries within `soon`.
    pub async fn outstanding(
        &self,
        since: Timestamp,
        soon: Duration,
    ) -> Result<BTreeMap<Storefront, Outstanding>> {
        self.read_in_scope(move |tx| {
            let rows = tx.query(
                "SELECT seller_id, marketplace_id,
                        count(*) FILTER (WHERE due_at <= ?1 OR (due_at <= ?2 AND (failures IN (1, 2) OR overtaken > 0)
                                                                AND coalesce(verified_at, 0) < ?1)) AS waiting,
                        count(error) AS failing
                 FROM listings {only due} WHERE due_at IS NOT NULL AND {own seller seller_id}
                 GROUP BY seller_id, marketplace_id",
                params![since, tx.now + soon],
            )?;
            let entry = |row: Row| {
                Ok((row.storefront()?, Outstanding { waiting: row.get("waiting")?, failing: row.get("failing")? }))
            };
            rows.into_iter().map(entry).collect()
        })
        .await
    }
}

fn overview(tx: &Tx<'_>) -> Result<Overview> {
    let mut sellers: BTreeMap<SellerId, SellerStatus> = BTreeMap::new();
    let mut states = BTreeMap::new();
    for (seller, state, count) in tallies::states(tx)? {
        *states.entry(state).or_default() += count;
        sellers.entry(seller).or_default().listings += count;
    }
    for row in tx.query(
        "SELECT seller_id, events, last_event_at FROM sellers WHERE {own seller seller_id}",
        params![],
    )? {
        let seller = sellers.entry(row.get("seller_id")?).or_default();
        seller.events = row.get("events")?;
        seller.last_event_at = row.get("last_event_at")?;
    }
    for (seller, counts) in problems::lists::counts(tx)? {
        sellers.entry(seller).or_default().problems = counts;
    }
    for (seller, backlog) in backlog::all(tx)? {
        sellers.entry(seller).or_default().backlog = backlog;
    }
    add_accounts(tx, &mut sellers)?;
    for (seller, stats) in notification_stats::all(tx)? {
        sellers.entry(seller).or_default().notifications = stats;
    }
    for (seller, sweeps) in sweeps::all(tx)? {
        sellers.entry(seller).or_default().sweeps = sweeps;
    }

    Ok(Overview {
        now: tx.now,
        states,
        held: super::held::counts(tx)?,
        contended: backlog::most_contended(tx)?,
        sellers,
        alerts: alerts::all(tx)?,
        register: register::status(tx)?,
        destinations: if tx.scope.is_everything() { destinations::all(tx)? } else { Vec::new() },
        nodes: if tx.scope.is_everything() { nodes::live(tx)? } else { Vec::new() },
    })
}

fn add_accounts(tx: &Tx<'_>, sellers: &mut BTreeMap<SellerId, SellerStatus>) -> Result<()> {
    const LIVE_LEASES: &str =
        "SELECT l.subject AS seller_id, l.holder, l.fence FROM leases AS l JOIN nodes AS n ON n.id = l.holder
                               WHERE l.kind = 'seller' AND n.expires_at > ?1 AND {own seller l.subject}";
    for row in tx.query(LIVE_LEASES, params![tx.now])? {
        let seller = sellers.entry(row.get("seller_id")?).or_default();
        seller.owner = row.get("holder")?;
    }
    let sql = format!(
        "SELECT a.seller_id, a.region, a.credentials, CASE WHEN live.fence = a.fence THEN 1 ELSE 0 END AS is_current,
                CASE WHEN live.fence = a.fence THEN a.is_throttled ELSE 0 END AS is_throttled, a.gets, a.searches, a.throttled,
                a.self_checks
         FROM accounts AS a LEFT JOIN ({LIVE_LEASES}) AS live ON live.seller_id = a.seller_id
         WHERE {{own seller a.seller_id}} ORDER BY a.region"
    );
    for row in tx.query(&sql, params![tx.now])? {
        let seller = sellers.entry(row.get("seller_id")?).or_default();
        let self_checks: SelfChecks = row.json::<Option<_>>("self_checks")?.unwrap_or_default();
        seller.accounts.push(AccountStatus {
            shortcuts: self_checks.statuses(),
            self_checks,
            region: row.get("region")?,
            credentials: row.json::<Option<_>>("credentials")?.unwrap_or_default(),
            current: row.get("is_current")?,
            is_throttled: row.get("is_throttled")?,
            calls: Calls {
                gets: row.get("gets")?,
                searches: row.get("searches")?,
                throttled: row.get("throttled")?,
            },
        });
    }
    Ok(())
}
