//! Muting. A problem carries its own mute, so nothing else is asked when it is listed or sent.

use std::collections::BTreeSet;

use jiff::Timestamp;
use trueshelf_core::problem::{Mute, MuteTarget, Problem, ProblemKind, SkuMute};
use trueshelf_core::{MarketplaceId, SellerId, Sku, quoted};

use super::rows;
use crate::ops::listings::rows::key_params;
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Error, Page, PageRequest, Result, Store};

const COLUMNS: &str = "seller_id, sku, kind, marketplace_id, muted_until, muted_at, muted_by, mute_note";

/// What to mute or unmute.
#[derive(Debug, Clone)]
pub enum MuteScope {
    Problem(u64),
    /// The problems of one kind that a SKU has open now.
    OpenOfSku(MuteTarget),
    /// Those, and any that open later.
    Sku(MuteTarget),
}

/// A mute, less the time at which it is set.
#[derive(Debug, Clone)]
pub struct NewMute {
    pub until: Option<Timestamp>,
    pub note: Option<String>,
    pub by: String,
}

impl Store {
    /// Replaces any earlier mute, and gives the open problems that it concerns.
    pub async fn mute(&self, scope: MuteScope, NewMute { until, note, by }: NewMute) -> Result<Vec<Problem>> {
        self.write_in_scope(move |tx| {
            let mute = Mute { until, note, by, at: tx.now };
            let ids = lock_open(tx, &scope)?;
            match &scope {
                MuteScope::Sku(target) => insert(tx, target, &mute)?,
                MuteScope::OpenOfSku(MuteTarget { sku, kind, .. }) if ids.is_empty() => {
                    return Err(Error::Declined(format!(
                        "{} has no open `{kind}` problem; to mute later ones, give `until`",
                        quoted(sku.as_str())
                    )));
                }
                _ => {}
            }
            set(tx, &ids, Some(&mute))
        })
        .await
    }

    /// Gives the open problems that it concerns.
    pub async fn unmute(&self, scope: MuteScope) -> Result<Vec<Problem>> {
        self.write_in_scope(move |tx| {
            let ids = lock_open(tx, &scope)?;
            if let MuteScope::Sku(target) = &scope {
                delete(tx, target)?;
                refuse_if_still_muted(tx, target)?;
            }
            set(tx, &ids, None)
        })
        .await
    }

    /// The mutes of SKUs that are in force, by seller and SKU.
    pub async fn sku_mutes(
        &self,
        sellers: Vec<SellerId>,
        sku: Option<Sku>,
        page: PageRequest,
    ) -> Result<Page<SkuMute>> {
        self.read_in_scope(move |tx| {
            let after = page.after::<(SellerId, Sku, ProblemKind, Option<MarketplaceId>)>()?;
            let mut conditions = Conditions::default();
            conditions.add("muted_until + 0 > ? AND {own seller seller_id}", params![tx.now]);
            conditions.add_if_any("seller_id", &sellers);
            conditions.add_if_any("sku", &sku);
            if let Some((seller, sku, kind, marketplace)) = &after {
                let marketplace = marketplace.as_ref().map_or("", MarketplaceId::as_str);
                conditions.add(
                    "(seller_id, sku, kind, marketplace_id) > (?, ?, ?, ?)",
                    params![seller, sku, *kind, marketplace],
                );
            }
            let sql = format!(
                "SELECT {COLUMNS} FROM mutes WHERE {} ORDER BY seller_id, sku, kind, marketplace_id LIMIT {}",
                conditions.sql(),
                page.size() + 1
            );
            let mutes = tx.query(&sql, &conditions.params)?.iter().map(sku_mute).collect::<Result<_>>()?;
            Ok(Page::cut(mutes, page.size(), |SkuMute { target, .. }| {
                (target.seller_id.clone(), target.sku.clone(), target.kind, target.marketplace_id.clone())
            }))
        })
        .await
    }
}

pub(super) fn of_skus(tx: &Tx<'_>, skus: BTreeSet<(&SellerId, &Sku)>) -> Result<Vec<SkuMute>> {
    let sql = format!("SELECT {COLUMNS} FROM mutes WHERE (seller_id, sku) IN ({{rows}})");
    tx.batch(&sql, skus.into_iter().map(|(seller, sku)| params![seller, sku]))?.iter().map(sku_mute).collect()
}

fn sku_mute(row: &Row) -> Result<SkuMute> {
    let target = MuteTarget {
        seller_id: row.get("seller_id")?,
        marketplace_id: row.get::<String>("marketplace_id")?.parse().ok(),
        sku: row.get("sku")?,
        kind: row.get("kind")?,
    };
    Ok(SkuMute { target, mute: rows::mute(row)? })
}

fn insert(tx: &Tx<'_>, target: &MuteTarget, mute: &Mute) -> Result<()> {
    // One for all marketplaces replaces those for each.
    delete(tx, target)?;
    let marketplace = target.marketplace_id.as_ref().map_or("", MarketplaceId::as_str);
    let [until, at, by, note] = rows::mute_params(Some(mute));
    tx.execute(
        &format!("INSERT INTO mutes ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)"),
        params![&target.seller_id, &target.sku, target.kind, marketplace, until, at, by, note],
    )
}

fn delete(tx: &Tx<'_>, target: &MuteTarget) -> Result<()> {
    let conditions = concerning(target);
    tx.execute(&format!("DELETE FROM mutes WHERE {}", conditions.sql()), &conditions.params)
}

/// Unmuting one marketplace would seem to work, and its next problem would be muted again.
fn refuse_if_still_muted(tx: &Tx<'_>, target: &MuteTarget) -> Result<()> {
    let MuteTarget { seller_id, sku, kind, .. } = target;
    let is_everywhere = |it: &SkuMute| {
        it.target.kind == *kind && it.target.marketplace_id.is_none() && it.mute.holds_at(tx.now)
    };
    if of_skus(tx, [(seller_id, sku)].into())?.iter().any(is_everywhere) {
        return Err(Error::Declined(format!(
            "`{kind}` is muted for {} in every marketplace: unmute it with no `marketplace`",
            quoted(sku.as_str())
        )));
    }
    Ok(())
}

fn listings_of(target: &MuteTarget) -> Conditions<'_> {
    let mut conditions = Conditions::default();
    conditions
        .add("seller_id = ? AND sku = ? AND {own seller seller_id}", params![&target.seller_id, &target.sku]);
    conditions.add_if_any("marketplace_id", &target.marketplace_id);
    conditions
}

fn concerning(target: &MuteTarget) -> Conditions<'_> {
    let mut conditions = listings_of(target);
    conditions.add("kind = ?", params![target.kind]);
    conditions
}

/// Locks the listings concerned, so that no read opens or closes a problem of theirs meanwhile.
fn lock_open(tx: &Tx<'_>, scope: &MuteScope) -> Result<Vec<u64>> {
    let target = match scope {
        MuteScope::Problem(id) => return lock_problem(tx, *id).map(|()| vec![*id]),
        MuteScope::OpenOfSku(target) | MuteScope::Sku(target) => target,
    };
    let listings = listings_of(target);
    let sql = format!(
        "SELECT 1 FROM listings {{by listings_by_sku}} WHERE {} ORDER BY marketplace_id {{for update}}",
        listings.sql()
    );
    if !tx.has_row(&sql, &listings.params)? {
        let place = target.marketplace_id.as_ref().map_or("any marketplace", MarketplaceId::label);
        let sku = quoted(target.sku.as_str());
        return Err(Error::NotFound(format!("{} has no listing {sku} in {place}", target.seller_id)));
    }
    let problems = concerning(target);
    let sql = format!(
        "SELECT id FROM problems {{by problems_by_sku}} WHERE {} AND closed_at IS NULL ORDER BY id",
        problems.sql()
    );
    tx.query(&sql, &problems.params)?.iter().map(Row::scalar).collect()
}

fn lock_problem(tx: &Tx<'_>, id: u64) -> Result<()> {
    let find = || {
        let found = rows::load(tx, [id])?.remove(&id).filter(|it| tx.scope.has_seller(&it.key.seller_id));
        found.ok_or_else(|| Error::NotFound(format!("no problem has the id {id}")))
    };
    let sql = "SELECT 1 FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows}) {for update}";
    tx.lock(sql, [key_params(&find()?.key)])?;
    match find()?.closed_at {
        Some(_) => Err(Error::Declined(format!("problem {id} has closed"))),
        None => Ok(()),
    }
}

fn set(tx: &Tx<'_>, ids: &[u64], mute: Option<&Mute>) -> Result<Vec<Problem>> {
    for id in ids {
        let [until, at, by, note] = rows::mute_params(mute);
        tx.execute(
            "UPDATE problems SET muted_until = ?2, muted_at = ?3, muted_by = ?4, mute_note = ?5 WHERE id = ?1",
            params![*id, until, at, by, note],
        )?;
    }
    rows::load_in_order(tx, ids)
}
