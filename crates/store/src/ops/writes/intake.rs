//! Stores the checks of one request, all or none.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueshelf_core::change::ChangeType;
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

impl Store {
    /// Stores the checks durably. One with the id of a different write refuses them all.
    pub async fn add_writes(&self, checks: Vec<NewCheck>, actor: String) -> Result<TakenWrites> {
        self.require_sellers(checks.iter().map(|check| &check.key.seller_id))?;
        self.write_in_scope_as(Access::write_of(checks.len()), move |tx| add(tx, checks, &actor)).await
    }
}

fn add(tx: &mut Tx<'_>, mut checks: Vec<NewCheck>, actor: &str) -> Result<TakenWrites> {
    choose_stores(tx, &mut checks)?;
    let mut names = Vec::new();
    let mut firsts = BTreeMap::new();
    for (new, position) in checks.iter().zip(0..) {
        let tracked = Tracked::new(new, position, actor, tx.now);
        let name = (tracked.check.id.clone(), tracked.check.key.seller_id.clone());
        firsts.entry(name.clone()).or_insert(tracked);
        names.push(name);
    }
    let added = insert(tx, firsts.values())?;
    let earlier = load(tx, firsts.keys().filter(|name| !added.contains_key(name)))?;

    let mut taken = TakenWrites { accepted: added.len() as u64, ..TakenWrites::default() };
    taken.duplicate = checks.len() as u64 - taken.accepted;
    let mut conflicts = Problems::default();
    for (new, name) in checks.iter().zip(&names) {
        let stored = added.get(name).map(|number| (*number, &firsts[name].check));
        match stored.or_else(|| earlier.get(name).map(|(number, check)| (*number, check))) {
            Some((number, stored)) if new.is_same_as(stored) => {
                taken.numbers.push(number);
                taken.last_deadline = taken.last_deadline.max(Some(stored.deadline_at));
            }
            _ => conflicts.add(new.row, format!("another write has the id {}", quoted(name.0.as_str()))),
        }
    }
    conflicts.into_result().map_err(Error::BadFile)?;

    let refused = added.keys().map(|name| &firsts[name].check).filter(|check| check.settled_at.is_some());
    tx.changes.extend(refused.map(|check| rows::change(ChangeType::WriteSettled, check)));
    Ok(taken)
}

/// Stock that names no store is read in one that lists the SKU.
fn choose_stores(tx: &Tx<'_>, checks: &mut [NewCheck]) -> Result<()> {
    let choosing = checks.iter().filter(|check| check.stores.len() > 1);
    let candidates: BTreeSet<_> = choosing
        .flat_map(|check| check.stores.iter().map(|store| (&check.key.seller_id, store, &check.key.sku)))
        .collect();
    let rows = tx.batch(
        "SELECT seller_id, marketplace_id, sku FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})
             AND state || '' IN ('buyable', 'not_buyable')",
        candidates.into_iter().map(|(seller, store, sku)| params![seller, store, sku]),
    )?;
    let listed = rows.iter().map(|row| row.key()).collect::<Result<BTreeSet<_>>>()?;
    for check in checks.iter_mut().filter(|check| check.stores.len() > 1) {
        let mut keys =
            check.stores.iter().map(|id| ListingKey { marketplace_id: id.clone(), ..check.key.clone() });
        if let Some(key) = keys.find(|key| listed.contains(key)) {
            check.key = key;
        }
    }
    Ok(())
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
