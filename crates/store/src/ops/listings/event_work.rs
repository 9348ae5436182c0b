//! The work that events cause: which listings they make due, and from when.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueshelf_core::event::{Event, MAX_CLOCK_SKEW};
use trueshelf_core::listing::{Announced, Cause, Claim, Progress, Step};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku, Storefront};

use super::rows::EXTEND_TRAIL;
use crate::Result;
use crate::sql::{Json, Tx, params};

type Key<'a> = (&'a SellerId, &'a MarketplaceId, &'a Sku);

/// What a batch's events, taken together, do to one listing.
#[derive(Default)]
struct ListingUpdate<'a> {
    events: u64,
    named: bool,
    announced: Announced,
    latest: Option<Timestamp>,
    claim: Option<&'a Claim>,
    trail: String,
}

pub(super) fn make_due(tx: &mut Tx<'_>, events: &[&Event]) -> Result<()> {
    let listed = listed_keys(tx, events)?;
    let mut listed: BTreeSet<Key<'_>> =
        listed.iter().map(|key| (&key.seller_id, &key.marketplace_id, &key.sku)).collect();
    if events.iter().any(|event| has_stores_to_choose(event)) {
        listed.extend(events.iter().filter(|event| event.names_marketplace).flat_map(|event| keys(event)));
    }
    let mut work: BTreeMap<Key<'_>, ListingUpdate<'_>> = BTreeMap::new();
    let horizon = tx.now + MAX_CLOCK_SKEW;
    for event in events {
        let mut times = event.event_time.into_iter().chain(event.publish_time);
        let time = Some(times.find(|time| *time <= horizon).unwrap_or(tx.now));
        let everywhere = !has_stores_to_choose(event) || !keys(event).any(|key| listed.contains(&key));
        for key in keys(event).filter(|key| everywhere || listed.contains(key)) {
            let work = work.entry(key).or_default();
            Step::from(event.kind).record(tx.now, &mut work.trail);
            work.events += 1;
            work.named |= event.names_marketplace;
            work.announced.0 |= Announced::by(event.kind, event.claim.as_ref()).0;
            if time >= work.latest {
                work.latest = time;
                work.claim = event.claim.as_ref();
            }
        }
    }
    tx.batch(
        &upsert(),
        work.iter().map(|(&(seller, marketplace, sku), work)| {
            let ListingUpdate { events, named, announced, latest, claim, trail } = work;
            params![
                seller,
                marketplace,
                sku,
                *events,
                *named,
                announced.0,
                tx.now,
                Cause::Event,
                claim.map(Json),
                *latest,
                trail.as_str()
            ]
        }),
    )?;

    let storefronts: BTreeSet<_> =
        work.keys().map(|&(seller, marketplace, _)| (seller, marketplace)).collect();
    for (seller, marketplace) in storefronts {
        tx.woken.insert(Storefront { seller_id: seller.clone(), marketplace_id: marketplace.clone() });
    }
    Ok(())
}

/// A listing that already waits for an event or a refresh keeps its place in line. Any other is due now,
/// or as soon as its backoff allows, but never later than it already was.
///
/// `excluded.due_at` is now. A backoff or a claim that lies further ahead than it can is from a wrong clock.
fn upsert() -> String {
    let keeps_place = "l.due_at <= excluded.due_at AND l.cause <= excluded.cause";
    let longest_hold = Progress::LONGEST_HOLD.as_millis();
    let backs_off =
        format!("l.not_before > excluded.due_at AND l.not_before <= excluded.due_at + {longest_hold} + 1000");
    let skew = MAX_CLOCK_SKEW.as_millis();
    let keeps_claim =
        format!("l.claim_time > excluded.claim_time AND l.claim_time <= excluded.due_at + {skew}");
    format!(
        "INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation, named, announced, due_at, cause, claim,
                                    claim_time, trail)
         {{rows}} ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET {EXTEND_TRAIL},
             generation = l.generation + excluded.generation,
             named = l.named | excluded.named,
             announced = l.announced | excluded.announced,
             due_at = CASE WHEN {keeps_place} THEN l.due_at
                           WHEN {backs_off} AND l.due_at < l.not_before THEN l.due_at
                           WHEN {backs_off} THEN l.not_before
                           ELSE excluded.due_at END,
             cause = CASE WHEN {keeps_place} THEN l.cause ELSE excluded.cause END,
             claim = CASE WHEN {keeps_claim} THEN l.claim ELSE excluded.claim END,
             disagreed_at = CASE WHEN {keeps_claim} THEN l.disagreed_at END,
             claim_time = CASE WHEN {keeps_claim} THEN l.claim_time ELSE excluded.claim_time END"
    )
}

/// Stock is shared among a region's stores, so its event concerns whichever of them list the SKU.
fn has_stores_to_choose(event: &Event) -> bool {
    event.kind.definition().is_regional && event.marketplace_ids.len() > 1
}

fn keys(event: &Event) -> impl Iterator<Item = Key<'_>> {
    event.marketplace_ids.iter().map(|marketplace| (&event.seller_id, marketplace, &event.sku))
}

/// Those of the stores to choose from that have the SKU, or have a read ahead which may find it.
fn listed_keys(tx: &Tx<'_>, events: &[&Event]) -> Result<Vec<ListingKey>> {
    let choosing = events.iter().filter(|event| has_stores_to_choose(event));
    let candidates: BTreeSet<_> = choosing.flat_map(|event| keys(event)).collect();
    let rows = tx.batch(
        "SELECT seller_id, marketplace_id, sku FROM listings WHERE (seller_id, marketplace_id, sku) IN ({rows})
             AND (state <> 'not_found' OR due_at IS NOT NULL)",
        candidates.into_iter().map(|(seller, marketplace, sku)| params![seller, marketplace, sku]),
    )?;
    rows.into_iter().map(|row| row.key()).collect()
}
