//! What reads and notifications do to checks, in the transactions that save them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use trueshelf_core::change::ChangeType;
use trueshelf_core::event::Event;
use trueshelf_core::listing::{Claim, ListingAsOf, ListingWithDocument, LossKind, Snapshot, State};
use trueshelf_core::write::{Baseline, Notice, Reading, Tracked, WriteKind};
use trueshelf_core::{ListingKey, SellerId};

use super::rows;
use crate::Result;
use crate::new_change::NewChange;
use crate::ops::listings::history;
use crate::sql::{Json, Tx, params};

/// A read that was believed.
pub(crate) struct GoodRead {
    pub(crate) key: ListingKey,
    pub(crate) started_at: Timestamp,
    /// When the one before it began.
    pub(crate) previous: Option<Timestamp>,
}

/// Judges the checks of the listings that were read, and gives the feed's entries for their verdicts.
/// `snapshot_of` gives what a read left, and none for a key that is no listing.
pub(crate) fn judge<'a>(
    tx: &Tx<'_>,
    reads: &[GoodRead],
    snapshot_of: impl Fn(&ListingKey) -> Option<&'a Snapshot>,
) -> Result<Vec<NewChange>> {
    // Of two reads of one key, only the later has left its snapshot.
    let reads: BTreeMap<_, _> = reads.iter().map(|read| (&read.key, read)).collect();
    let watched = rows::watched(tx, &reads.keys().map(|key| (&key.seller_id, &key.sku)).collect())?;
    let mut changed = BTreeMap::new();
    let mut changes = Vec::new();
    for (key, read) in reads {
        let Some(group) = watched.get(&(key.seller_id.clone(), key.sku.clone())) else { continue };
        let never_read = Snapshot::default();
        let snapshot = snapshot_of(key).unwrap_or(&never_read);
        let mut reading = Reading::new(key, snapshot, read.started_at);
        reading.is_in_a_wave = snapshot.state == State::NotFound && has_wave_of_404s(tx, &key.seller_id)?;
        let oldest_first = group.numbers.iter().zip(&group.checks).rev();
        for (number, was) in oldest_first.filter(|(_, it)| it.check.key == *key) {
            let baseline = if was.wants_baseline(&reading) { baseline(tx, read, was)? } else { None };
            let now = was.after(&reading, baseline.as_ref(), &group.checks, tx.now);
            if (now.check.verdict, now.check.undone_at) != (was.check.verdict, was.check.undone_at) {
                changes.push(rows::change(ChangeType::WriteSettled, &now.check));
            }
            if now.check.undone_at > was.check.undone_at {
                changes.push(rows::change(ChangeType::WriteUndone, &now.check));
            }
            if now != *was {
                changed.insert(*number, now);
            }
        }
    }
    save(tx, &changed).map(|()| changes)
}

/// The seller's own deletions can make a wave too, and don't count.
fn has_wave_of_404s(tx: &Tx<'_>, seller: &SellerId) -> Result<bool> {
    let sql = "SELECT 1 FROM listings AS l {by listings_lost}
               WHERE seller_id = ?1 AND lost_at IS NOT NULL AND loss = ?2 AND in_wave = 1 AND NOT EXISTS (
                   SELECT 1 FROM writes AS w {by writes_watched}
                   WHERE w.seller_id = l.seller_id AND w.sku = l.sku AND w.watched = 1 AND w.kind = ?3)
               LIMIT 1";
    tx.has_row(sql, params![seller, LossKind::Vanished, WriteKind::Deletion])
}

/// The listing as it was known when the write was accepted.
fn baseline(tx: &Tx<'_>, read: &GoodRead, tracked: &Tracked) -> Result<Option<Baseline>> {
    let Some(previous) = read.previous else { return Ok(None) };
    let accepted_at = tracked.check.accepted_at;
    let was_told_late = previous > accepted_at;
    let known = history::as_of(tx, &read.key, if was_told_late { accepted_at } else { Timestamp::MAX })?;
    let ListingAsOf::Known(known) = known else { return Ok(None) };
    let ListingWithDocument { listing, document } = *known;
    let read_at = listing.verified_at.filter(|_| was_told_late).unwrap_or(previous.min(accepted_at));
    let document = document.map(Into::into);
    let snapshot = Snapshot { state: listing.state, facts: listing.facts, document, ..Snapshot::default() };
    Ok(Some(Baseline::new(&read.key, &snapshot, read_at)))
}

fn save(tx: &Tx<'_>, changed: &BTreeMap<u64, Tracked>) -> Result<()> {
    rows::lock(tx, changed.keys())?;
    tx.batch(
        "UPDATE writes SET verdict = w.column2, detail = w.column3, settled_at = w.column4, live_at = w.column5,
             undone_at = w.column6, took_seconds = w.column7, next_read_at = w.column8, watched = w.column9,
             memory = w.column10, fields = w.column11
         FROM ({rows}) AS w WHERE number = w.column1",
        changed.iter().map(|(number, tracked)| {
            let check = &tracked.check;
            params![
                *number,
                check.verdict,
                check.detail.as_str(),
                check.settled_at,
                check.live_at,
                check.undone_at,
                tracked.took.map(|took| took.as_secs()),
                tracked.next_read_at,
                tracked.is_watched,
                Json(&tracked.memory),
                Json(&check.fields),
            ]
        }),
    )
    .map(drop)
}

/// Notes the notifications that give a quantity which a check wants. By the next read, sales may have lowered it.
pub(crate) fn hear(tx: &Tx<'_>, events: &[&Event]) -> Result<()> {
    let notices = events.iter().filter_map(|event| match (&event.claim, event.event_time) {
        (Some(Claim::Quantity { channel, quantity }), Some(at)) => {
            Some((*event, Notice { channel, quantity: *quantity, at: at.min(tx.now) }))
        }
        _ => None,
    });
    let notices: Vec<_> = notices.collect();
    let mut watched = rows::watched(tx, &notices.iter().map(|(it, _)| (&it.seller_id, &it.sku)).collect())?;
    let mut heard = BTreeMap::new();
    for (event, notice) in &notices {
        let Some(group) = watched.get_mut(&(event.seller_id.clone(), event.sku.clone())) else { continue };
        for (number, tracked) in group.numbers.iter().zip(&mut group.checks) {
            let region = tracked.check.key.marketplace_id.region();
            if event.marketplace_ids.iter().any(|store| store.region() == region) && tracked.hear(notice) {
                heard.insert(*number, tracked.notified.clone());
            }
        }
    }
    rows::lock(tx, heard.keys())?;
    let sql = "UPDATE writes SET notified = w.column2 FROM ({rows}) AS w WHERE number = w.column1";
    tx.batch(sql, heard.iter().map(|(number, channels)| params![*number, Json(channels)])).map(drop)
}
