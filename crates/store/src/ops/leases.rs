//! Who reads which seller, and who does each job that must run only once.
//!
//! A lease lasts as long as its node's row, so one small write renews them all. Each change of holder
//! raises the lease's fence, and a read is saved only under the latest. Expiry alone could not give
//! that: a frozen process doesn't know that its time is up.
//!
//! Leases change hands as a set, so a heartbeat has as many statements for a thousand sellers as for one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::node::{FailingTask, NodeId, QueueReport};
use trueshelf_core::ownership::{self, Candidate};
use trueshelf_core::{Calls, Credentials, MarketplaceId, Region, SellerId};

use super::problems::unread;
use super::roster;
use crate::sql::{Access, Asked, Json, Row, Tx, params};
use crate::{Fence, Result, Store};

/// No kind of node takes a longer lease than this.
pub const LONGEST_LEASE: Duration = Duration::from_secs(30);

/// A node's sign of life.
#[derive(Debug, Clone)]
pub struct Heartbeat {
    pub node: NodeId,
    /// A service, rather than a command that will soon exit.
    pub is_service: bool,
    /// How long its leases last without another heartbeat.
    pub lease: Duration,
    /// The sellers that it can read.
    pub sellers: BTreeSet<SellerId>,
    /// The sellers that it is still reading. These are never taken from it while it lives.
    pub reading: BTreeSet<SellerId>,
    /// What has happened to its sellers' accounts since the last heartbeat.
    pub accounts: Vec<AccountReport>,
    /// How its queues are doing.
    pub queues: Vec<QueueReport>,
    /// Its background tasks whose last pass failed.
    pub failing_tasks: Vec<FailingTask>,
}

/// News of one seller in one selling region.
#[derive(Debug, Clone, PartialEq)]
pub struct AccountReport {
    pub seller_id: SellerId,
    pub region: Region,
    /// The lease under which it was read.
    pub fence: Fence,
    /// What Amazon makes of its credentials.
    pub credentials: Credentials,
    /// Whether Amazon is throttling its reads.
    pub is_throttled: bool,
    /// The stores in which Amazon has suspended its listings; none until Amazon has said.
    pub suspended: Option<BTreeSet<MarketplaceId>>,
    /// Calls made since the last report.
    pub calls: Calls,
}

/// The right to read one seller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lease {
    /// Goes into each ticket.
    pub fence: Fence,
    /// How long ago the last owner handed it over or lost it, and so how long the seller's quota has had to refill.
    pub idle_for: Option<Duration>,
}

/// What a heartbeat tells its node to do.
#[derive(Debug, Clone, Default)]
pub struct HeartbeatReply {
    /// The sellers that it should be reading. It must stop reading any other.
    pub leases: BTreeMap<SellerId, Lease>,
    /// How many sellers all live nodes have configured between them.
    pub all_sellers: usize,
    /// Whether it is the one service that raises alerts and applies retention.
    pub is_housekeeper: bool,
    /// If this isn't the version that the node has, it must load the roster.
    pub roster_version: u64,
}

struct LeaseRow {
    /// Absent unless the node lives.
    holder: Option<NodeId>,
    fence: Fence,
    /// Absent if the last owner died instead.
    released_at: Option<Timestamp>,
    /// When its last owner handed it over or died, or will have without another heartbeat.
    ends_at: Option<Timestamp>,
}

impl Store {
    /// Renews a node's leases, takes those that it should have, and frees those that it shouldn't.
    pub async fn heartbeat(&self, beat: Heartbeat) -> Result<HeartbeatReply> {
        self.write_as(Access::Lease, move |tx| {
            let is_housekeeper = beat.is_service && hold_job(tx, "housekeeping", &beat.node)?;
            clean_up(tx, &beat.node)?;
            cut_overlong_leases(tx, beat.lease)?;
            register(tx, &beat)?;
            let reply = settle_leases(tx, &beat)?;
            record_accounts(tx, &beat.accounts)?;
            Ok(HeartbeatReply { is_housekeeper, ..reply })
        })
        .await
    }

    /// Hands over all of a node's leases at once, with its last reports.
    pub async fn leave(&self, node: NodeId, accounts: Vec<AccountReport>) -> Result<()> {
        self.write_as(Access::Lease, move |tx| {
            forget(tx, &node)?;
            let leases = leases(tx, Some(&node))?;
            let held = leases.iter().filter(|(_, lease)| lease.holder.as_ref() == Some(&node));
            exchange(tx, "seller", &node, &[], &Vec::from_iter(held.map(|(seller, _)| seller.as_str())))?;
            record_accounts(tx, &accounts)
        })
        .await
    }
}

fn register(tx: &Tx<'_>, beat: &Heartbeat) -> Result<()> {
    let host = gethostname::gethostname();
    tx.execute(
        "INSERT INTO nodes (id, host, pid, lasting, program, started_at, expires_at, queues, failing_tasks)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, queues = excluded.queues,
             failing_tasks = excluded.failing_tasks",
        params![
            &beat.node,
            &*host.to_string_lossy(),
            std::process::id(),
            beat.is_service,
            env!("CARGO_PKG_VERSION"),
            tx.now,
            tx.now + beat.lease,
            Json(&beat.queues),
            Json(&beat.failing_tasks)
        ],
    )?;
    let rows = tx.query("SELECT seller_id FROM node_sellers WHERE node = ?1", params![&beat.node])?;
    if rows.into_iter().map(|row| row.scalar()).collect::<Result<BTreeSet<SellerId>>>()? != beat.sellers {
        tx.execute("DELETE FROM node_sellers WHERE node = ?1", params![&beat.node])?;
        let rows = beat.sellers.iter().map(|seller| params![&beat.node, seller]);
        tx.batch("INSERT INTO node_sellers (node, seller_id) {rows}", rows)?;
    }
    Ok(())
}

/// A node that died while the clock was ahead would keep its sellers until that time really came.
fn cut_overlong_leases(tx: &Tx<'_>, ours: Duration) -> Result<()> {
    let longest = ours.max(LONGEST_LEASE);
    tx.execute(
        "UPDATE nodes SET expires_at = ?1 WHERE expires_at > ?2",
        params![tx.now + ours, tx.now + longest + Duration::from_secs(5)],
    )
}

/// Work that one node does for all.
fn clean_up(tx: &Tx<'_>, node: &NodeId) -> Result<()> {
    // A dead node stays for a while, in case it was only cut off. It stays longer if it is the last to have owned
    // a seller, since it tells when that seller's reads stopped.
    const DEAD: &str = "nodes WHERE expires_at < ?1
        AND NOT EXISTS (SELECT 1 FROM leases WHERE kind = 'seller' AND holder = nodes.id)";
    let long_ago = tx.now - Duration::from_hours(1);
    let any_dead = tx.has_row(&format!("SELECT 1 FROM {DEAD} LIMIT 1"), params![long_ago])?;
    if any_dead && hold_job(tx, "clean-up", node)? {
        let dead = tx.query(&format!("DELETE FROM {DEAD} RETURNING id"), params![long_ago])?;
        dead.iter().try_for_each(|row| forget(tx, &row.scalar()?))?;
    }
    Ok(())
}

/// Whether `node` holds a job's lease or can take it. It is kept for as long as the node lives.
fn hold_job(tx: &Tx<'_>, job: &str, node: &NodeId) -> Result<bool> {
    let mut rows = tx.query(
        "SELECT l.fence, n.id AS holder FROM leases AS l LEFT JOIN nodes AS n ON n.id = l.holder AND n.expires_at > ?2
         WHERE l.kind = 'job' AND l.subject = ?1",
        params![job, tx.now],
    )?;
    let (fence, holder): (Option<Fence>, Option<NodeId>) = match rows.pop() {
        Some(row) => (Some(row.get("fence")?), row.get("holder")?),
        None => (None, None),
    };
    match holder {
        Some(holder) => Ok(holder == *node),
        None => Ok(!exchange(tx, "job", node, &[(job, fence)], &[])?.is_empty()),
    }
}

fn forget(tx: &Tx<'_>, node: &NodeId) -> Result<()> {
    tx.execute("DELETE FROM nodes WHERE id = ?1", params![node])?;
    tx.execute("DELETE FROM node_sellers WHERE node = ?1", params![node])
}

fn settle_leases(tx: &Tx<'_>, beat: &Heartbeat) -> Result<HeartbeatReply> {
    let mut candidates = candidates(tx)?;
    let leases = leases(tx, None)?;
    let (roster_version, is_spreading) = roster::latest_change(tx)?;
    if is_spreading {
        leave_out_disputed(tx, &mut candidates, &leases)?;
    }
    let holders = leases.iter().filter_map(|(seller, lease)| Some((seller.clone(), lease.holder.clone()?.0)));
    let plan = ownership::plan(&candidates, &holders.collect());

    let mut owned = BTreeMap::new();
    let mut wanted = Vec::new();
    let mut unwanted = Vec::new();
    for seller in leases.keys().chain(&beat.sellers).collect::<BTreeSet<_>>() {
        let lease = leases.get(seller);
        let fence = lease.map(|lease| lease.fence);
        match (plan.get(seller) == Some(&beat.node.0.as_str()), lease.and_then(|it| it.holder.as_ref())) {
            (true, None) => wanted.push((seller.as_str(), fence)),
            (true, Some(holder)) if *holder == beat.node => {
                owned.extend(fence.map(|it| (seller.clone(), it)))
            }
            (false, Some(holder)) if *holder == beat.node && !beat.reading.contains(seller) => {
                unwanted.push(seller.as_str())
            }
            _ => {}
        }
    }
    let mut unowned = Vec::new();
    for row in exchange(tx, "seller", &beat.node, &wanted, &unwanted)? {
        let seller: SellerId = row.get("subject")?;
        let period = unread::unowned_since(tx, leases.get(&seller).and_then(|lease| lease.ends_at));
        unowned.extend(period.map(|period| (seller.clone(), period)));
        owned.insert(seller, row.get("fence")?);
    }
    unread::end(tx, unowned.iter().map(|(seller, period)| (seller, period)))?;

    let lease = |(seller, fence)| {
        // An owner that is cut off may go on checking its last answers until its lease ends.
        let released_at =
            leases.get(&seller).and_then(|it| if it.holder.is_some() { it.released_at } else { it.ends_at });
        let idle_for = released_at.map(|at| tx.now.duration_since(at).try_into().unwrap_or_default());
        (seller, Lease { fence, idle_for })
    };
    let leases = owned.into_iter().map(lease).collect();
    Ok(HeartbeatReply { leases, all_sellers: plan.len(), roster_version, is_housekeeper: false })
}

/// While a change of the roster is spreading, a seller that only some services list gets no new owner. Else the first
/// node to hear of a new seller would take it, and then hand over another to even the load.
fn leave_out_disputed(
    tx: &Tx<'_>,
    candidates: &mut [Candidate],
    leases: &BTreeMap<SellerId, LeaseRow>,
) -> Result<()> {
    let sql = "SELECT count(*) FROM nodes WHERE lasting = ?1 AND expires_at > ?2";
    let services: u64 = tx.one(sql, params![true, tx.now])?.scalar()?;
    let mut listed_by = BTreeMap::<SellerId, u64>::new();
    for seller in candidates.iter().filter(|it| it.is_service).flat_map(|it| &it.sellers) {
        *listed_by.entry(seller.clone()).or_default() += 1;
    }
    for Candidate { node, sellers, .. } in candidates {
        let holds = |seller: &SellerId| {
            leases.get(seller).and_then(|it| it.holder.as_ref()).is_some_and(|it| it.0 == *node)
        };
        sellers.retain(|seller| listed_by.get(seller).copied().unwrap_or(0) >= services || holds(seller));
    }
    Ok(())
}

fn candidates(tx: &Tx<'_>) -> Result<Vec<Candidate>> {
    let rows = tx.query(
        "SELECT n.id, n.lasting, s.seller_id FROM nodes AS n JOIN node_sellers AS s ON s.node = n.id
         WHERE n.expires_at > ?1",
        params![tx.now],
    )?;
    let mut candidates: BTreeMap<String, Candidate> = BTreeMap::new();
    for row in rows {
        let node: String = row.get("id")?;
        let blank =
            Candidate { node: node.clone(), is_service: row.get("lasting")?, sellers: BTreeSet::new() };
        candidates.entry(node).or_insert(blank).sellers.insert(row.get("seller_id")?);
    }
    Ok(candidates.into_values().collect())
}

/// Every seller's lease. `leaving` counts as alive.
fn leases(tx: &Tx<'_>, leaving: Option<&NodeId>) -> Result<BTreeMap<SellerId, LeaseRow>> {
    let rows = tx.query(
        "SELECT l.subject, CASE WHEN n.expires_at > ?1 OR l.holder = ?2 THEN l.holder END AS holder, l.fence,
                CASE WHEN n.expires_at > ?1 OR l.holder IS NULL THEN l.released_at END AS released_at,
                CASE WHEN l.holder IS NULL THEN l.released_at ELSE n.expires_at END AS ends_at
         FROM leases AS l LEFT JOIN nodes AS n ON n.id = l.holder WHERE l.kind = 'seller'",
        params![tx.now, leaving],
    )?;
    let lease = |row: Row| {
        Ok((
            row.get("subject")?,
            LeaseRow {
                holder: row.get("holder")?,
                fence: row.get("fence")?,
                released_at: row.get("released_at")?,
                ends_at: row.get("ends_at")?,
            },
        ))
    };
    rows.into_iter().map(lease).collect()
}

/// Frees the `unwanted` leases of `node`, and takes each of the `wanted` unless another node has done so since its fence,
/// if it had one, was seen. Both are in key order. Gives the `subject` and `fence` of each that it took.
fn exchange(
    tx: &Tx<'_>,
    kind: &str,
    node: &NodeId,
    wanted: &[(&str, Option<Fence>)],
    unwanted: &[&str],
) -> Result<Vec<Row>> {
    let seen = || wanted.iter().filter_map(|&(subject, fence)| Some((subject, fence?)));
    let to_change: BTreeSet<_> = seen().map(|(subject, _)| subject).chain(unwanted.iter().copied()).collect();
    tx.lock(
        "SELECT 1 FROM leases WHERE (kind, subject) IN ({rows}) ORDER BY subject {for update}",
        to_change.into_iter().map(|subject| params![kind, subject]),
    )?;
    // Before any row is changed, since an insert waits for whoever has changed the row that it meets.
    let added = tx.ask_batch(
        "INSERT INTO leases (kind, subject, holder, fence) {rows} ON CONFLICT DO NOTHING RETURNING subject, fence",
        wanted.iter().filter(|(_, seen)| seen.is_none()).map(|&(subject, _)| params![kind, subject, node, Fence(1)]),
    )?;
    let taken = tx.ask_batch(
        "UPDATE leases SET holder = w.column3, fence = fence + 1, released_at = CASE WHEN holder IS NULL THEN released_at END
         FROM ({rows}) AS w WHERE kind = w.column1 AND subject = w.column2 AND fence = w.column4 RETURNING subject, fence",
        seen().map(|(subject, fence)| params![kind, subject, node, fence]),
    )?;
    tx.batch(
        "UPDATE leases SET holder = NULL, released_at = w.column4
         FROM ({rows}) AS w WHERE kind = w.column1 AND subject = w.column2 AND holder = w.column3",
        unwanted.iter().map(|&subject| params![kind, subject, node, tx.now]),
    )?;
    Ok(tx.answer(added)?.into_iter().chain(tx.answer(taken)?).collect())
}

/// One statement can change a row only once, so an account's second report goes in a second round, and so on.
fn record_accounts(tx: &Tx<'_>, reports: &[AccountReport]) -> Result<()> {
    let mut reports: Vec<_> = reports.iter().collect();
    reports.sort_by_key(|report| (&report.seller_id, report.region, report.fence));
    let by_account = || reports.chunk_by(|a, b| (&a.seller_id, a.region) == (&b.seller_id, b.region));
    for round in 0..by_account().map(<[_]>::len).max().unwrap_or(0) {
        let accounts = record_round(tx, by_account().filter_map(|reports| reports.get(round).copied()))?;
        unread::follow_credentials(tx, &accounts)?;
    }
    Ok(())
}

/// A reader that has just started has tried nothing, which doesn't undo that the last call was accepted.
fn record_round<'a>(tx: &Tx<'_>, reports: impl Iterator<Item = &'a AccountReport>) -> Result<Vec<Row>> {
    let [ok, untried] = [Credentials::Ok, Credentials::Untried]
        .map(|it| serde_json::to_string(&it).expect("our types serialise"));
    let sql = format!(
        "INSERT INTO accounts AS a (seller_id, region, fence, credentials, is_throttled, suspended, gets, searches, throttled)
         {{rows}} ON CONFLICT (seller_id, region) DO UPDATE SET
             fence = CASE WHEN a.fence > excluded.fence THEN a.fence ELSE excluded.fence END,
             credentials = CASE WHEN a.fence > excluded.fence OR (a.credentials = '{ok}' AND excluded.credentials = '{untried}')
                                THEN a.credentials ELSE excluded.credentials END,
             is_throttled = CASE WHEN a.fence > excluded.fence THEN a.is_throttled ELSE excluded.is_throttled END,
             suspended = CASE WHEN a.fence > excluded.fence THEN a.suspended
                              ELSE coalesce(excluded.suspended, a.suspended) END,
             gets = a.gets + excluded.gets, searches = a.searches + excluded.searches,
             throttled = a.throttled + excluded.throttled
         RETURNING seller_id, region, credentials, refused_since"
    );
    let rows = reports.map(|report| {
        let AccountReport { seller_id, region, fence, credentials, is_throttled, suspended, calls } = report;
        params![
            seller_id,
            *region,
            *fence,
            Json(credentials),
            *is_throttled,
            suspended.as_ref().map(Json),
            calls.gets,
            calls.searches,
            calls.throttled,
        ]
    });
    tx.batch(&sql, rows)
}

/// The answer has a row if `fence` is the seller's live lease.
pub(super) fn ask_if_live(tx: &Tx<'_>, seller: &SellerId, fence: Fence) -> Result<Asked> {
    tx.ask(
        "SELECT 1 FROM leases AS l JOIN nodes AS n ON n.id = l.holder
         WHERE l.kind = 'seller' AND l.subject = ?1 AND l.fence = ?2 AND n.expires_at > ?3",
        params![seller, fence, tx.now],
    )
}

/// The fences of those of `sellers` that have a holder. None can change before the commit.
pub(super) fn hold_fences(tx: &Tx<'_>, sellers: &BTreeSet<&SellerId>) -> Result<BTreeMap<SellerId, Fence>> {
    let rows = tx.batch(
        "SELECT subject, fence FROM leases WHERE kind = 'seller' AND subject IN ({rows}) AND holder IS NOT NULL
         ORDER BY subject {for share}",
        sellers.iter().map(|&seller| params![seller]),
    )?;
    rows.into_iter().map(|row| Ok((row.get("subject")?, row.get("fence")?))).collect()
}
