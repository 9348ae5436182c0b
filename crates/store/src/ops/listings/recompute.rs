//! After an upgrade, draws every listing's facts from its stored document again, so that none has to wait
//! for a sweep to get today's.

use jiff::Timestamp;
use serde::Deserialize;
use trueshelf_core::listing::{Cause, ReasonCode, Since, Snapshot, State};

use super::rows::{self, StoredListing, key_params};
use crate::Result;
use crate::ops::feed;
use crate::sql::Tx;

pub(crate) fn all(tx: &mut Tx<'_>) -> Result<()> {
    rows::for_each_page(tx, "true", |tx, mut page| {
        page.retain(|stored| stored.snapshot.state != State::Unknown);
        let stored_before: Vec<_> = page.iter().map(|stored| stored.snapshot.clone()).collect();
        page.iter_mut().try_for_each(|stored| recompute(tx, stored))?;
        rows::save_progress(tx, page.iter().filter(|stored| stored.stock_due_at.is_some()))?;
        rows::save_snapshots(tx, page.iter().zip(&stored_before))?;
        feed::append(tx).map(drop)
    })
}

fn recompute(tx: &mut Tx<'_>, stored: &mut StoredListing) -> Result<()> {
    let verified_at = stored.progress.verified_at.unwrap_or(tx.now);
    let facts = stored.snapshot.recomputed_facts(&stored.key, verified_at);
    stored.snapshot.since = since_by_the_feed(tx, stored)?;
    // That a field is new is no change to the listing.
    let old = &mut stored.snapshot.facts;
    old.submitted_price.clone_from(&facts.submitted_price);
    old.business_only = facts.business_only.map(|_| false);

    let before = stored.listing();
    let snapshot = Snapshot { facts, ..stored.snapshot.clone() };
    stored.stock_due_at = snapshot.wants_fba_stock().then_some(tx.now);
    stored.replace_snapshot(tx, &before, snapshot, Cause::FollowUp);
    Ok(())
}

/// What every release has written of a listing in a change.
#[derive(Deserialize)]
struct ListingInChange {
    state: State,
    reason_code: Option<ReasonCode>,
    discoverable: Option<bool>,
    verified_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct BeforeAndAfter {
    before: ListingInChange,
    after: ListingInChange,
}

/// Where the feed no longer has the change, the state's own time is the nearest that is known.
fn since_by_the_feed(tx: &Tx<'_>, StoredListing { key, snapshot, .. }: &StoredListing) -> Result<Since> {
    let reason = snapshot.facts.reason_code;
    if reason.is_none() && !snapshot.is_hidden() {
        return Ok(snapshot.since);
    }
    let rows = tx.query(
        "SELECT data FROM changes WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3 ORDER BY sequence DESC",
        key_params(key),
    )?;
    let changes = rows.into_iter().map(|row| row.json("data")).collect::<Result<Vec<BeforeAndAfter>>>()?;
    let since = |holds: &dyn Fn(&ListingInChange) -> bool| {
        let began = changes.iter().find(|change| holds(&change.after) && !holds(&change.before));
        began.and_then(|change| change.after.verified_at).or(snapshot.since.state)
    };
    let is_hidden =
        |side: &ListingInChange| side.discoverable == Some(false) && side.state != State::NotFound;
    Ok(Since {
        state: snapshot.since.state,
        unbuyable: reason.and_then(|_| since(&|side| side.reason_code.is_some())),
        reason: reason.and_then(|_| since(&|side| side.reason_code == reason)),
        hidden: snapshot.is_hidden().then(|| since(&is_hidden)).flatten(),
    })
}
