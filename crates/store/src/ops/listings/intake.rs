//! Stores a batch of messages, and the work that they cause, together.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use trueshelf_core::event::{Digest, Event, Held, HeldReason, MAX_CLOCK_SKEW, Verdict};
use trueshelf_core::listing::{Cause, Claim, Step};
use trueshelf_core::{MarketplaceId, SellerId, Sku, Storefront};

use super::rows::EXTEND_TRAIL;
use super::stream::Measures;
use crate::ops::held;
use crate::sql::{Access, Backend, Json, Tx, params};
use crate::{Result, Store};

/// PostgreSQL gives a transaction one core. From this many messages on, it is worth taking two.
const WORTH_HALVING: usize = 1024;

/// Decoded messages that came by one way.
#[derive(Debug)]
pub struct Arrival {
    /// The queue, route or file, for the record of held messages.
    pub origin: String,
    /// The messages, in the order they came.
    pub verdicts: Vec<Verdict>,
}

/// What became of one message. Whichever it is, the message is dealt with for good.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// It is new: its listings are due, or its product is as it says.
    Accepted,
    /// It was already stored.
    Duplicate,
    /// It is kept for an operator.
    Held {
        /// Why.
        reason: HeldReason,
        /// What exactly is wrong.
        detail: String,
    },
    /// It is of a kind that the user chose to ignore.
    Ignored,
}

impl From<&Held> for Outcome {
    fn from(held: &Held) -> Self {
        Self::Held { reason: held.reason, detail: held.detail.clone() }
    }
}

impl Store {
    /// Stores messages durably, and gives the outcome of each in order. After an error, part of a large
    /// arrival may be stored.
    pub async fn ingest(&self, arrival: Arrival) -> Result<Vec<Outcome>> {
        if arrival.verdicts.len() < WORTH_HALVING || !matches!(self.backend, Backend::Postgres(_)) {
            return self.ingest_at_once(arrival).await;
        }
        let sides = sides(&arrival.verdicts);
        let mut halves = [(); 2].map(|()| Arrival { origin: arrival.origin.clone(), verdicts: Vec::new() });
        sides.iter().zip(arrival.verdicts).for_each(|(side, verdict)| halves[*side].verdicts.push(verdict));
        let [left, right] = halves.map(|half| self.ingest_at_once(half));
        let (left, right) = tokio::join!(left, right);
        let mut outcomes = [left?.into_iter(), right?.into_iter()];
        Ok(sides.into_iter().filter_map(|side| outcomes[side].next()).collect())
    }

    async fn ingest_at_once(&self, arrival: Arrival) -> Result<Vec<Outcome>> {
        self.write_as(Access::write_of(arrival.verdicts.len()), move |tx| ingest(tx, &arrival)).await
    }
}

/// The half for each message. Those whose order matters, being of one identity or one SKU, share one.
fn sides(verdicts: &[Verdict]) -> Vec<usize> {
    let (mut of_identity, mut of_sku) = (HashMap::new(), HashMap::new());
    let sides = verdicts.iter().map(|verdict| {
        let Verdict::Accept(event) = verdict else { return 0 };
        let next = of_sku.len() % 2;
        *of_identity.entry(event.identity.digest().0).or_insert(*of_sku.entry(&event.sku).or_insert(next))
    });
    sides.collect()
}

fn ingest(tx: &mut Tx<'_>, Arrival { origin, verdicts }: &Arrival) -> Result<Vec<Outcome>> {
    let events: Vec<_> = verdicts
        .iter()
        .filter_map(|verdict| match verdict {
            Verdict::Accept(event) => Some((event.identity.digest(), event)),
            _ => None,
        })
        .collect();
    let Inbox { mut added, fingerprints } = add_to_inbox(tx, &events)?;

    let (mut accepted, mut conflicts, mut to_hold) = (Vec::new(), Vec::new(), Vec::new());
    let mut identities = events.iter().map(|(identity, _)| identity);
    let mut outcome = |verdict| match verdict {
        &Verdict::Ignore => Outcome::Ignored,
        Verdict::Hold(held) => {
            to_hold.push(held);
            Outcome::from(held)
        }
        Verdict::Accept(event) => {
            let identity = identities.next().expect("each accepted event has an identity");
            if added.remove(identity) {
                accepted.push(event);
                Outcome::Accepted
            } else if fingerprints.get(identity) == Some(&event.fingerprint) {
                Outcome::Duplicate
            } else {
                Outcome::from(&*conflicts.push_mut(Held::conflict(event)))
            }
        }
    };
    let outcomes = verdicts.iter().map(&mut outcome).collect();

    make_due(tx, &accepted)?;
    held::keep(tx, origin, to_hold.into_iter().chain(&conflicts).map(|held| (held, None)))?;
    let mut measures = Measures::default();
    accepted.iter().for_each(|event| measures.event(event, tx.now));
    measures.save(tx).map(|()| outcomes)
}

struct Inbox {
    /// The identities that were new.
    added: BTreeSet<Digest>,
    /// The content now stored under each identity of the batch.
    fingerprints: BTreeMap<Digest, Digest>,
}

fn add_to_inbox(tx: &Tx<'_>, events: &[(Digest, &Event)]) -> Result<Inbox> {
    // Reversed, so that the first of an identity's deliveries is the one left in the map.
    let firsts: BTreeMap<Digest, &Event> = events.iter().rev().copied().collect();
    let inserted = tx.insert_new(
        "INSERT INTO inbox (identity, form, source, subscription, notification_id, fingerprint, kind, seller_id,
                            marketplace_id, sku, event_time, publish_time, received_at, body)
         {rows}",
        "identity",
        firsts.iter().map(|(digest, event)| {
            let identity = &event.identity;
            params![
                digest,
                <&str>::from(identity.form),
                identity.source.as_str(),
                identity.subscription.as_str(),
                identity.notification_id.as_str(),
                &event.fingerprint,
                <&str>::from(event.kind),
                &event.seller_id,
                event.marketplace_ids.first().filter(|_| event.marketplace_ids.len() == 1),
                &event.sku,
                event.event_time,
                event.publish_time,
                tx.now,
                event.body.as_slice(),
            ]
        }),
    )?;
    let added: BTreeSet<Digest> = inserted.into_iter().map(|mut row| row.take()).collect::<Result<_>>()?;

    let mut fingerprints: BTreeMap<_, _> =
        added.iter().map(|digest| (*digest, firsts[digest].fingerprint)).collect();
    let known = firsts.keys().filter(|digest| !added.contains(digest)).map(|digest| params![digest]);
    for mut row in tx.batch("SELECT identity, fingerprint FROM inbox WHERE identity IN ({rows})", known)? {
        fingerprints.insert(row.take()?, row.take()?);
    }
    Ok(Inbox { added, fingerprints })
}

/// What a batch's events, taken together, do to one listing.
struct Work<'a> {
    events: u64,
    latest: Timestamp,
    claim: Option<&'a Claim>,
    trail: String,
}

fn make_due(tx: &mut Tx<'_>, events: &[&Event]) -> Result<()> {
    let mut work: BTreeMap<(&SellerId, &MarketplaceId, &Sku), Work<'_>> = BTreeMap::new();
    let horizon = tx.now + MAX_CLOCK_SKEW;
    for event in events {
        let mut times = event.event_time.into_iter().chain(event.publish_time);
        let time = times.find(|time| *time <= horizon).unwrap_or(tx.now);
        for marketplace in &event.marketplace_ids {
            let key = (&event.seller_id, marketplace, &event.sku);
            let work = work.entry(key).or_insert(Work {
                events: 0,
                latest: time,
                claim: None,
                trail: String::new(),
            });
            Step::from(event.kind).record(tx.now, &mut work.trail);
            work.events += 1;
            if time >= work.latest {
                (work.latest, work.claim) = (time, event.claim.as_ref());
            }
        }
    }
    // A listing that already waits for an event or a refresh keeps its place in line. Any other is due
    // now, or as soon as its backoff allows, but never later than it already was.
    tx.batch(
        &format!("INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation, due_at, cause, claim, claim_time, trail)
         {{rows}} ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET {EXTEND_TRAIL},
             generation = l.generation + excluded.generation,
             due_at = CASE WHEN l.due_at <= excluded.due_at AND l.cause <= excluded.cause THEN l.due_at
                           WHEN l.not_before > excluded.due_at AND l.due_at < l.not_before THEN l.due_at
                           WHEN l.not_before > excluded.due_at THEN l.not_before
                           ELSE excluded.due_at END,
             cause = CASE WHEN l.due_at <= excluded.due_at AND l.cause <= excluded.cause THEN l.cause
                          ELSE excluded.cause END,
             claim = CASE WHEN l.claim_time > excluded.claim_time THEN l.claim ELSE excluded.claim END,
             disagreed_at = CASE WHEN l.claim_time > excluded.claim_time THEN l.disagreed_at END,
             claim_time = CASE WHEN l.claim_time > excluded.claim_time THEN l.claim_time
                               ELSE excluded.claim_time END"),
        work.iter().map(|(&(seller, marketplace, sku), work)| {
            let Work { events, latest, claim, trail } = work;
            params![seller, marketplace, sku, *events, tx.now, Cause::Event, claim.map(Json), *latest, trail.as_str()]
        }),
    )?;

    let storefronts: BTreeSet<_> =
        work.keys().map(|&(seller, marketplace, _)| (seller, marketplace)).collect();
    for (seller, marketplace) in storefronts {
        tx.woken.insert(Storefront { seller_id: seller.clone(), marketplace_id: marketplace.clone() });
    }
    Ok(())
}
