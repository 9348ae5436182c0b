//! Stores the checks of one request.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use trueshelf_core::change::ChangeType;
use trueshelf_core::listing::State;
use trueshelf_core::sheet::Problems;
use trueshelf_core::write::{NewCheck, Tracked, WriteCheck, WriteId};
use trueshelf_core::{ListingKey, SellerId, quoted};

use super::rows::{self, CHECK};
use crate::sql::{Access, Json, Row, Tx, params};
use crate::{Error, Result, Store};

/// What became of a request's checks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TakenWrites {
    pub accepted: u64,
    pub duplicate: u64,
    /// The stored check of each, in the request's order.
    pub numbers: Vec<u64>,
    /// The latest of their deadlines.
    pub last_deadline: Option<Timestamp>,
}

type Name = (WriteId, SellerId);

/// More checks than this are stored in several transactions, since one long one would hold up notifications and leases.
const STEP: usize = 2000;

impl Store {
    /// Stores the checks durably. One with the id of a different write refuses them all.
    pub async fn add_writes(&self, checks: Vec<NewCheck>, actor: String) -> Result<TakenWrites> {
        self.require_sellers(checks.iter().map(|check| &check.key.seller_id))?;
        let checks = Arc::<[NewCheck]>::from(checks);
        if checks.len() > STEP {
            let checks = checks.clone();
            self.read_in_scope(move |tx| refuse_conflicts(tx, &checks)).await?;
        }
        let mut taken = TakenWrites::default();
        for start in (0..checks.len()).step_by(STEP) {
            let checks = checks.clone();
            let actor = actor.clone();
            let step = start..checks.len().min(start + STEP);
            let access = Access::write_of(step.len());
            taken = self
                .write_in_scope_as(access, move |tx| add(tx, &checks[step], start as u32, &actor, taken))
                .await?;
        }
        Ok(taken)
    }
}

/// Finds what would refuse a later step, before the first is stored.
fn refuse_conflicts(tx: &Tx<'_>, checks: &[NewCheck]) -> Result<()> {
    let named = || checks.iter().filter_map(|new| Some(((new.id.clone()?, new.key.seller_id.clone()), new)));
    let stored = load(tx, named().map(|(name, _)| name).collect::<BTreeSet<_>>().iter())?;
    let mut known: BTreeMap<_, _> = stored.into_iter().map(|(name, (_, check))| (name, check)).collect();
    let mut conflicts = Problems::default();
    for (name, new) in named() {
        let first = known.entry(name).or_insert_with(|| Tracked::new(new, 0, "", tx.now).check);
        if !new.is_same_as(first) {
            conflicts.add(new.row, conflict_over(&first.id));
        }
    }
    conflicts.into_result().map_err(Error::BadFile)
}

fn conflict_over(id: &WriteId) -> String {
    format!("another write has the id {}", quoted(id.as_str()))
}

/// Stores the checks that stand from `start` in their request, and adds them to `taken`.
fn add(
    tx: &mut Tx<'_>,
    checks: &[NewCheck],
    start: u32,
    actor: &str,
    mut taken: TakenWrites,
) -> Result<TakenWrites> {
    let states = states(tx, checks)?;
    let mut names = Vec::new();
    let mut firsts = BTreeMap::new();
    for (new, position) in checks.iter().zip(start..) {
        let mut tracked = Tracked::new(new, position, actor, tx.now);
        tracked.check.key = listing_of(new, &states);
        if states.get(&tracked.check.key).is_none_or(|state| *state == State::Unknown) {
            tracked.read_at_once();
        }
        let name = (tracked.check.id.clone(), tracked.check.key.seller_id.clone());
        firsts.entry(name.clone()).or_insert(tracked);
        names.push(name);
    }
    // Any order will do for the locks, if every request has the same. Made ids are alike only in the same place.
    let mut in_order: Vec<_> = firsts.values().collect();
    in_order.sort_by_key(|it| checks[(it.position - start) as usize].id.is_none().then_some(it.position));
    let added = insert(tx, in_order.into_iter())?;
    let earlier = load(tx, firsts.keys().filter(|name| !added.contains_key(name)))?;

    taken.accepted += added.len() as u64;
    taken.duplicate += (checks.len() - added.len()) as u64;
    let mut conflicts = Problems::default();
    for (new, name) in checks.iter().zip(&names) {
        let stored = added.get(name).map(|number| (*number, &firsts[name].check));
        match stored.or_else(|| earlier.get(name).map(|(number, check)| (*number, check))) {
            Some((number, stored)) if new.is_same_as(stored) => {
                taken.numbers.push(number);
                taken.last_deadline = taken.last_deadline.max(Some(stored.deadline_at));
            }
            _ => conflicts.add(new.row, conflict_over(&name.0)),
        }
    }
    conflicts.into_result().map_err(Error::BadFile)?;

    let refused = added.keys().map(|name| &firsts[name].check).filter(|check| check.settled_at.is_some());
    tx.changes.extend(refused.map(|check| rows::change(ChangeType::WriteSettled, check)));
    Ok(taken)
}

/// The state of each listing that a check may be of.
fn states(tx: &Tx<'_>, checks: &[NewCheck]) -> Result<BTreeMap<ListingKey, State>> {
    let keys: BTreeSet<_> = checks
        .iter()
        .flat_map(|check| check.stores.iter().map(|store| (&check.key.seller_id, store, &check.key.sku)))
        .collect();
    let rows = tx.batch(
        "SELECT seller_id, marketplace_id, sku, state FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})",
        keys.into_iter().map(|(seller, store, sku)| params![seller, store, sku]),
    )?;
    rows.iter().map(|row| Ok((row.key()?, row.get("state")?))).collect()
}

/// Stock that names no store is read in one that lists the SKU.
fn listing_of(check: &NewCheck, states: &BTreeMap<ListingKey, State>) -> ListingKey {
    let mut keys =
        check.stores.iter().map(|id| ListingKey { marketplace_id: id.clone(), ..check.key.clone() });
    let listed = keys.find(|key| matches!(states.get(key), Some(State::Buyable | State::NotBuyable)));
    listed.unwrap_or_else(|| check.key.clone())
}

/// Gives the numbers of those that were new.
fn insert<'a>(tx: &Tx<'_>, checks: impl Iterator<Item = &'a Tracked>) -> Result<BTreeMap<Name, u64>> {
    let rows = tx.batch(
        "INSERT INTO writes (id, seller_id, marketplace_id, sku, batch, kind, position, actor, submission_id, received_at,
                             accepted_at, deadline_at, verdict, detail, settled_at, next_read_at, watched, memory, fields)
         {rows} ON CONFLICT (id, seller_id) DO NOTHING RETURNING id, seller_id, number",
        checks.map(|tracked| {
            let check = &tracked.check;
            params![
                &check.id,
                &check.key.seller_id,
                &check.key.marketplace_id,
                &check.key.sku,
                check.batch.as_ref(),
                check.kind,
                tracked.position,
                check.actor.as_str(),
                check.submission_id.as_deref(),
                tracked.received_at,
                check.accepted_at,
                check.deadline_at,
                check.verdict,
                check.detail.as_str(),
                check.settled_at,
                tracked.next_read_at,
                tracked.is_watched,
                Json(&tracked.memory),
                Json(&check.fields),
            ]
        }),
    )?;
    rows.iter().map(|row| Ok(((row.get("id")?, row.get("seller_id")?), row.get("number")?))).collect()
}

fn load<'a>(tx: &Tx<'_>, names: impl Iterator<Item = &'a Name>) -> Result<BTreeMap<Name, (u64, WriteCheck)>> {
    let sql = format!("SELECT {CHECK} FROM writes WHERE (id, seller_id) IN ({{rows}})");
    let rows = tx.batch(&sql, names.map(|(id, seller)| params![id, seller]))?;
    let entry =
        |row| Ok(((Row::get(row, "id")?, row.get("seller_id")?), (row.get("number")?, rows::check(row)?)));
    rows.iter().map(entry).collect()
}
