//! Samples of what is stored, as evidence on what Amazon doesn't document. Each has a fixed size, however much is stored.

use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{Document, Facts, ListingAsOf, State};
use trueshelf_core::open_questions::{Around, Notifications, OddSku, Stored, needs_documents};
use trueshelf_core::write::WriteCheck;
use trueshelf_core::{ListingKey, Scope, Sku, Storefront};

use super::listings::{history, sweeps};
use super::writes;
use crate::sql::{Access, Tx, params};
use crate::{Result, Store};

const NOTIFICATIONS: u64 = 10_000;
const HELD_MESSAGES: u64 = 1000;
/// Several times the largest real notification.
const MESSAGE_BYTES: u64 = 16 << 10;
const STOREFRONTS: usize = 50;
const LISTINGS: u64 = 2000;
const CHANGES: u64 = 1000;
const WRITES: u64 = 2000;
/// Each of these needs two looks into a listing's history.
const WRITES_WITH_DOCUMENTS: usize = 200;
/// How many keys are looked through for odd SKUs, and how many of each kind are given.
const KEYS: u64 = 100_000;
const ODD_SKUS: usize = 2;

impl Store {
    /// Counts what the sellers of `scope` have seen. Listings are sampled in `storefronts`.
    pub async fn open_questions(&self, scope: Scope, storefronts: Vec<Storefront>) -> Result<Stored> {
        self.require_everything()?;
        let sampling = move |tx: &mut Tx<'_>| {
            tx.scope = scope;
            let step = storefronts.len().div_ceil(STOREFRONTS).max(1);
            let storefronts = Vec::from_iter(storefronts.into_iter().step_by(step));
            let shares = storefronts.len() as u64;
            let mut stored = Stored::default();
            messages(tx, &mut stored)?;
            for storefront in &storefronts {
                listings(tx, storefront, LISTINGS / shares, &mut stored)?;
                odd_skus(tx, storefront, KEYS / shares, &mut stored)?;
            }
            changes(tx, &mut stored)?;
            write_checks(tx, &mut stored)?;
            reports(tx, &mut stored)?;
            self_checks(tx, &mut stored)?;
            Ok(stored)
        };
        self.backend.run(Access::Audit, sampling).await
    }
}

fn messages(tx: &Tx<'_>, stored: &mut Stored) -> Result<()> {
    let mut notifications = Notifications::default();
    // One that was retried is in the inbox, or held again. An untrusted one may not be Amazon's.
    let is_evidence = "reason IN ('conflict', 'out_of_scope', 'missing_marketplace', 'unsupported_type')
                       AND coalesce(resolution, '') <> 'retried'";
    for (name, table, newest_first, most, is_wanted) in [
        ("notifications", "inbox", "received_at DESC", NOTIFICATIONS, "form = 'amazon'"),
        ("held messages", "held", "id DESC", HELD_MESSAGES, is_evidence),
    ] {
        let sql = format!(
            "SELECT body FROM (SELECT * FROM {table} ORDER BY {newest_first} LIMIT ?1) AS latest
             WHERE {is_wanted} AND length(body) <= ?2 AND {{own seller seller_id}}"
        );
        tx.each(&sql, params![most, MESSAGE_BYTES], |row| {
            *stored.sampled.entry(name).or_default() += 1;
            notifications.see(&row.scalar::<Vec<u8>>()?, &mut stored.findings);
            Ok(())
        })?;
    }
    Ok(())
}

fn listings(tx: &Tx<'_>, storefront: &Storefront, most: u64, stored: &mut Stored) -> Result<()> {
    let sql = "SELECT l.sku, l.verified_at, s.facts, s.document
               FROM (SELECT sku, state, verified_at FROM listings {by listings_by_age}
                     WHERE seller_id = ?1 AND marketplace_id = ?2 AND verified_at IS NOT NULL
                     ORDER BY verified_at DESC LIMIT ?3) AS l CROSS JOIN snapshots AS s
               WHERE s.seller_id = ?1 AND s.marketplace_id = ?2 AND s.sku = l.sku AND l.state <> 'not_found'";
    let mut has_fba = false;
    tx.each(sql, params![&storefront.seller_id, &storefront.marketplace_id, most], |row| {
        let key = storefront.key(row.get("sku")?);
        let Ok(document) = Document::of(&key, row.json("document")?) else { return Ok(()) };
        has_fba |= row.json::<Facts>("facts")?.is_fba();
        *stored.sampled.entry("listings").or_default() += 1;
        stored.findings.see_listing(&document, row.get("verified_at")?);
        Ok(())
    })?;
    stored.with_fba.extend(has_fba.then(|| storefront.clone()));
    Ok(())
}

fn odd_skus(tx: &Tx<'_>, storefront: &Storefront, most: u64, stored: &mut Stored) -> Result<()> {
    let sql = "SELECT sku FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2 ORDER BY sku LIMIT ?3";
    tx.each(sql, params![&storefront.seller_id, &storefront.marketplace_id, most], |row| {
        let sku: Sku = row.scalar()?;
        // With two kinds of character, a failure could be either's.
        let mut kinds = OddSku::ALL.iter().filter(|kind| kind.fits(&sku));
        if let (Some(&kind), None) = (kinds.next(), kinds.next())
            && stored.odd_skus.iter().filter(|(found, _)| *found == kind).count() < ODD_SKUS
        {
            stored.odd_skus.push((kind, storefront.key(sku)));
        }
        Ok(())
    })
}

fn changes(tx: &Tx<'_>, stored: &mut Stored) -> Result<()> {
    history::each_latest_change(tx, CHANGES, |before, after| {
        *stored.sampled.entry("changes of listings").or_default() += 1;
        stored.findings.see_change(before, after);
    })
}

fn write_checks(tx: &Tx<'_>, stored: &mut Stored) -> Result<()> {
    let sql = format!(
        "SELECT {}, took_seconds
         FROM (SELECT * FROM writes WHERE settled_at IS NOT NULL ORDER BY settled_at DESC LIMIT ?1) AS latest
         WHERE {{own seller seller_id}}",
        writes::CHECK
    );
    let mut looks_left = WRITES_WITH_DOCUMENTS;
    tx.each(&sql, params![WRITES], |row| {
        let check = writes::check(&row)?;
        *stored.sampled.entry("write checks").or_default() += 1;
        if let Some(seconds) = row.get("took_seconds")? {
            stored.findings.see_write_time(&check, Duration::from_secs(seconds));
        }
        if looks_left > 0 && needs_documents(&check) {
            looks_left -= 1;
            around(tx, &check)?.iter().for_each(|around| stored.findings.see_write_effect(&check, around));
        }
        Ok(())
    })
}

fn around(tx: &Tx<'_>, check: &WriteCheck) -> Result<Option<Around>> {
    let Some(settled_at) = check.settled_at else { return Ok(None) };
    let Some(after) = document_as_of(tx, &check.key, settled_at)? else { return Ok(None) };
    Ok(Some(Around { before: document_as_of(tx, &check.key, check.accepted_at)?, after, settled_at }))
}

fn document_as_of(tx: &Tx<'_>, key: &ListingKey, at: Timestamp) -> Result<Option<Document>> {
    Ok(match history::as_of(tx, key, at)? {
        ListingAsOf::Known(known) if known.listing.state != State::NotFound => {
            known.document.and_then(|json| Document::of(key, json).ok())
        }
        _ => None,
    })
}

fn reports(tx: &Tx<'_>, stored: &mut Stored) -> Result<()> {
    for status in sweeps::all(tx)?.into_values().flatten() {
        if let Some(encoding) = status.sweep.report_encoding {
            *stored.sampled.entry("reports").or_default() += 1;
            stored.findings.see_report(&status.marketplace_id, encoding);
        }
    }
    Ok(())
}

fn self_checks(tx: &Tx<'_>, stored: &mut Stored) -> Result<()> {
    let sql = "SELECT self_checks FROM accounts WHERE self_checks IS NOT NULL AND {own seller seller_id}";
    tx.each(sql, params![], |row| {
        row.json("self_checks").map(|checks| stored.findings.see_self_checks(&checks))
    })
}
