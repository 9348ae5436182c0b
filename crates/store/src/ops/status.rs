//! Counts, for people and for commands that wait on the backlog.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::alert::FailingTask;
use trueshelf_core::event::HeldReason;
use trueshelf_core::listing::{Freshness, Progress, State};
use trueshelf_core::{Calls, Credentials, ListingKey, Obstacle, Region, SellerId, Storefront};

use super::listings::lists::has_freshness;
use super::listings::rows::IS_DIRTY;
use super::listings::{stream, sweeps, tallies};
use super::register::{self, RegisterStatus};
use super::{alerts, destinations};
use crate::sql::{Tx, params};
use crate::{DestinationStatus, NodeId, QueueReport, Raised, Result, Store, Stream, SweepStatus};

const CONTENDED_SHOWN: u64 = 10;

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
    pub alerts: Vec<Raised>,
    /// The bin register.
    pub register: RegisterStatus,
    /// The destinations.
    pub destinations: Vec<DestinationStatus>,
    /// The live nodes.
    pub nodes: Vec<NodeStatus>,
}

/// How one seller stands.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct SellerStatus {
    /// The live node that reads it.
    pub owner: Option<NodeId>,
    /// Its events in the inbox.
    pub events: u64,
    /// When the last one came.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub last_event_at: Option<Timestamp>,
    /// Its listings, in every state.
    pub listings: u64,
    /// Its listings with a read ahead.
    #[serde(flatten)]
    pub backlog: Backlog,
    /// How well its notifications come.
    #[serde(flatten)]
    pub stream: Stream,
    /// Its sweeps.
    pub sweeps: Vec<SweepStatus>,
    /// Its standing with Amazon in each selling region.
    pub accounts: Vec<AccountStatus>,
}

/// Counts of listings with a read ahead. One listing may be in several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Backlog {
    /// Never read or changed since, failing or not.
    pub dirty: u64,
    /// Waiting to be read now.
    pub due: u64,
    /// Those of `due` that need a call each.
    #[serde(skip)]
    pub due_by_get: u64,
    /// The last read failed.
    pub failing: u64,
    /// The last read disagrees with the notification.
    pub unconfirmed: u64,
    /// Reads keep being overtaken by new events.
    pub contended: u64,
    /// Since when the longest waiting has gone without its read, whatever reads failed or were dropped meanwhile.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub oldest_due_at: Option<Timestamp>,
    /// Those of `dirty` that aren't failing.
    #[serde(skip)]
    pub only_dirty: u64,
}

/// One seller's standing with Amazon in one selling region.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct AccountStatus {
    /// Where.
    pub region: Region,
    /// What Amazon last made of its credentials.
    pub credentials: Credentials,
    /// Whether that comes from the present owner.
    #[serde(skip)]
    pub current: bool,
    /// Whether Amazon is throttling its reads now.
    pub is_throttled: bool,
    /// Calls made so far.
    pub calls: Calls,
}

impl AccountStatus {
    /// What holds up its reads, if anything does.
    pub fn obstacle(&self) -> Option<Obstacle> {
        match &self.credentials {
            Credentials::Refused(refusal) => Some(Obstacle::Refused(refusal.clone())),
            _ => self.is_throttled.then_some(Obstacle::Throttled),
        }
    }
}

/// A live node.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct NodeStatus {
    /// Its id.
    pub id: NodeId,
    /// The machine that it runs on.
    pub host: String,
    /// Its process id there.
    pub pid: u32,
    /// A service, rather than a command.
    pub service: bool,
    /// The version of trueshelf that it runs.
    pub version: String,
    /// When it started.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub started_at: Timestamp,
    /// Its queues.
    pub queues: Vec<QueueReport>,
    /// Its background tasks whose last pass failed, up to 20.
    pub failing_tasks: Vec<FailingTask>,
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
    /// How things stand.
    pub async fn overview(&self) -> Result<Overview> {
        let counting = self.counting.clone().lock_owned().await;
        self.read(move |tx| {
            let _counting = counting;
            overview(tx)
        })
        .await
    }

    /// Each seller's standing with Amazon, which is quicker to learn than all of [`overview`](Self::overview).
    pub async fn accounts(&self) -> Result<BTreeMap<SellerId, Vec<AccountStatus>>> {
        self.read(|tx| {
            let mut sellers = BTreeMap::new();
            add_accounts(tx, &mut sellers)?;
            Ok(sellers.into_iter().map(|(id, seller)| (id, seller.accounts)).collect())
        })
        .await
    }

    /// What remains of the work that was due at `since`, with first and second retries within `soon`.
    pub async fn outstanding(
        &self,
        since: Timestamp,
        soon: Duration,
    ) -> Result<BTreeMap<Storefront, Outstanding>> {
        self.read(move |tx| {
            let rows = tx.query(
                "SELECT seller_id, marketplace_id,
                        count(*) FILTER (WHERE due_at <= ?1 OR (due_at <= ?2 AND (failures IN (1, 2) OR overtaken > 0)
                                                                AND coalesce(verified_at, 0) < ?1)),
                        count(error)
                 FROM listings {only due} WHERE due_at IS NOT NULL GROUP BY seller_id, marketplace_id",
                params![since, tx.now + soon],
            )?;
            let entry = |mut row: crate::sql::Row| {
                Ok((row.take_storefront()?, Outstanding { waiting: row.take()?, failing: row.take()? }))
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
    for mut row in tx.query("SELECT seller_id, events, last_event_at FROM sellers", params![])? {
        let seller = sellers.entry(row.take()?).or_default();
        (seller.events, seller.last_event_at) = (row.take()?, row.take()?);
    }
    add_backlogs(tx, &mut sellers)?;
    add_accounts(tx, &mut sellers)?;
    stream::all(tx)?
        .into_iter()
        .for_each(|(seller, stream)| sellers.entry(seller).or_default().stream = stream);
    sweeps::all(tx)?
        .into_iter()
        .for_each(|(seller, sweeps)| sellers.entry(seller).or_default().sweeps = sweeps);

    let contended = tx.query(
        "SELECT seller_id, marketplace_id, sku FROM listings {only due} WHERE due_at IS NOT NULL AND overtaken >= ?1
         ORDER BY overtaken DESC LIMIT ?2",
        params![Progress::CONTENDED_AFTER, CONTENDED_SHOWN],
    )?;
    Ok(Overview {
        now: tx.now,
        states,
        held: super::held::counts(tx)?,
        contended: contended.into_iter().map(|mut row| row.take_key()).collect::<Result<_>>()?,
        sellers,
        alerts: alerts::all(tx)?,
        register: register::status(tx)?,
        destinations: destinations::all(tx)?,
        nodes: nodes(tx)?,
    })
}

fn add_backlogs(tx: &Tx<'_>, sellers: &mut BTreeMap<SellerId, SellerStatus>) -> Result<()> {
    let sql = format!(
        "SELECT seller_id, count(*) FILTER (WHERE {IS_DIRTY}), count(*) FILTER (WHERE due_at <= ?1),
                count(*) FILTER (WHERE due_at <= ?1 AND by_get = 1), count(error), count(*) FILTER (WHERE {}),
                count(*) FILTER (WHERE overtaken >= ?2), min(coalesce(waiting_since, CASE WHEN due_at <= ?1 THEN due_at END)),
                count(*) FILTER (WHERE {})
         FROM listings AS l {{only due}} WHERE due_at IS NOT NULL GROUP BY seller_id",
        has_freshness(Freshness::Unconfirmed),
        has_freshness(Freshness::Dirty),
    );
    for mut row in tx.query(&sql, params![tx.now, Progress::CONTENDED_AFTER])? {
        let seller = sellers.entry(row.take()?).or_default();
        seller.backlog = Backlog {
            dirty: row.take()?,
            due: row.take()?,
            due_by_get: row.take()?,
            failing: row.take()?,
            unconfirmed: row.take()?,
            contended: row.take()?,
            oldest_due_at: row.take()?,
            only_dirty: row.take()?,
        };
    }
    Ok(())
}

fn add_accounts(tx: &Tx<'_>, sellers: &mut BTreeMap<SellerId, SellerStatus>) -> Result<()> {
    const LIVE_LEASES: &str =
        "SELECT l.subject, l.holder, l.fence FROM leases AS l JOIN nodes AS n ON n.id = l.holder
                               WHERE l.kind = 'seller' AND n.expires_at > ?1";
    for mut row in tx.query(LIVE_LEASES, params![tx.now])? {
        let seller = sellers.entry(row.take()?).or_default();
        seller.owner = row.take()?;
    }
    let sql = format!(
        "SELECT a.seller_id, a.region, a.credentials, CASE WHEN live.fence = a.fence THEN 1 ELSE 0 END,
                CASE WHEN live.fence = a.fence THEN a.is_throttled ELSE 0 END, a.gets, a.searches, a.throttled
         FROM accounts AS a LEFT JOIN ({LIVE_LEASES}) AS live ON live.subject = a.seller_id ORDER BY a.region"
    );
    for mut row in tx.query(&sql, params![tx.now])? {
        let seller = sellers.entry(row.take()?).or_default();
        seller.accounts.push(AccountStatus {
            region: row.take()?,
            credentials: row.take_json()?.unwrap_or_default(),
            current: row.take()?,
            is_throttled: row.take()?,
            calls: Calls { gets: row.take()?, searches: row.take()?, throttled: row.take()? },
        });
    }
    Ok(())
}

pub(super) fn nodes(tx: &Tx<'_>) -> Result<Vec<NodeStatus>> {
    let rows = tx.query(
        "SELECT id, host, pid, lasting, program, started_at, queues, failing_tasks FROM nodes WHERE expires_at > ?1
         ORDER BY started_at, id",
        params![tx.now],
    )?;
    let node = |mut row: crate::sql::Row| {
        Ok(NodeStatus {
            id: row.take()?,
            host: row.take()?,
            pid: row.take()?,
            service: row.take()?,
            version: row.take()?,
            started_at: row.take()?,
            queues: row.take_json()?.unwrap_or_default(),
            failing_tasks: row.take_json()?.unwrap_or_default(),
        })
    };
    rows.into_iter().map(node).collect()
}
