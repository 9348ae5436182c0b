//! Stores a batch of messages, and the work that they cause, together.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_core::Scope;
use trueshelf_core::event::{Digest, Event, Held, HeldReason, Verdict};

use super::event_work::make_due;
use super::notification_stats::StatsUpdate;
use crate::ops::upkeep::purge;
use crate::ops::{held, writes};
use crate::sql::{Access, Tx, params};
use crate::{Error, Result, Store};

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
    Held { reason: HeldReason, detail: String },
    /// It is of a kind that the user chose to ignore, or its seller was erased.
    Ignored,
}

impl From<&Held> for Outcome {
    fn from(held: &Held) -> Self {
        Self::Held { reason: held.reason, detail: held.detail.clone() }
    }
}

impl Store {
    /// Stores all of the messages durably or none, and gives the outcome of each in order.
    pub async fn ingest(&self, arrival: Arrival) -> Result<Vec<Outcome>> {
        check_are_own(&arrival.verdicts, &self.scope)?;
        self.write_in_scope_as(Access::write_of(arrival.verdicts.len()), move |tx| ingest(tx, &arrival)).await
    }
}

/// A message from outside the scope can't even be held: a retry would take it in as another seller's.
fn check_are_own(verdicts: &[Verdict], scope: &Scope) -> Result<()> {
    let is_own = |verdict: &Verdict| match verdict {
        Verdict::Accept(event) => scope.has_seller(&event.seller_id),
        Verdict::Hold(held) => {
            held.seller_id.as_ref().map_or(scope.is_everything(), |id| scope.has_seller(id))
        }
        Verdict::Ignore => true,
    };
    match verdicts.iter().position(|verdict| !is_own(verdict)) {
        Some(index) => Err(Error::Declined(format!(
            "event {} can't be read as one of your sellers', so none was stored",
            index + 1
        ))),
        None => Ok(()),
    }
}

fn ingest(tx: &mut Tx<'_>, Arrival { origin, verdicts }: &Arrival) -> Result<Vec<Outcome>> {
    let events: Vec<_> = verdicts
        .iter()
        .filter_map(|verdict| match verdict {
            Verdict::Accept(event) => Some((event.identity.digest(), event)),
            _ => None,
        })
        .collect();
    let Inbox { added, fingerprints } = add_to_inbox(tx, &events)?;

    let named = verdicts.iter().filter_map(|verdict| match verdict {
        Verdict::Hold(held) => held.seller_id.as_ref(),
        _ => None,
    });
    let erased = purge::erased_among(tx, named.collect())?;

    let mut accepted = Vec::new();
    let mut conflicts = Vec::new();
    let mut to_hold = Vec::new();
    let mut identities = events.iter().map(|(identity, _)| identity).zip(added);
    let mut outcome = |verdict| match verdict {
        &Verdict::Ignore => Outcome::Ignored,
        Verdict::Hold(Held { seller_id: Some(seller), .. }) if erased.contains(seller) => Outcome::Ignored,
        Verdict::Hold(held) => {
            to_hold.push(held);
            Outcome::from(held)
        }
        Verdict::Accept(event) => {
            let (identity, is_added) = identities.next().expect("each accepted event has an identity");
            if is_added {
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
    writes::hear(tx, &accepted)?;
    held::keep(tx, origin, to_hold.into_iter().chain(&conflicts).map(|held| (held, None)))?;
    let mut stats = StatsUpdate::default();
    accepted.iter().for_each(|event| stats.event(event, tx.now));
    stats.save(tx).map(|()| outcomes)
}

struct Inbox {
    /// For each event, whether it is the one that was stored under a new identity.
    added: Vec<bool>,
    /// The content now stored under the identity of each of the others.
    fingerprints: BTreeMap<Digest, Digest>,
}

fn add_to_inbox(tx: &Tx<'_>, events: &[(Digest, &Event)]) -> Result<Inbox> {
    // The first delivery of each identity, by its place in the batch. Numbers sort as their bytes do, and faster.
    let number = |digest: &Digest| u128::from_be_bytes(digest.0);
    let mut firsts = Vec::from_iter(events.iter().map(|(digest, _)| number(digest)).zip(0_usize..));
    firsts.sort_unstable();
    firsts.dedup_by_key(|(identity, _)| *identity);
    let inserted = tx.insert_new(
        "INSERT INTO inbox (identity, form, source, subscription, notification_id, fingerprint, kind, seller_id,
                            marketplace_id, sku, event_time, publish_time, received_at, body)
         {rows}",
        "identity",
        firsts.iter().map(|&(_, place)| {
            let (digest, event) = &events[place];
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
                event.marketplace_ids.first().filter(|_| event.names_marketplace),
                &event.sku,
                event.event_time,
                event.publish_time,
                tx.now,
                event.body.as_slice(),
            ]
        }),
    )?;
    let mut added = vec![false; events.len()];
    for row in inserted {
        let identity = number(&row.scalar()?);
        added[firsts[firsts.partition_point(|(other, _)| *other < identity)].1] = true;
    }

    let others = events.iter().zip(&added).filter(|(_, is_added)| !**is_added);
    let others = BTreeSet::from_iter(others.map(|((digest, _), _)| digest));
    let mut fingerprints = BTreeMap::new();
    let sql = "SELECT identity, fingerprint FROM inbox WHERE identity IN ({rows})";
    for row in tx.batch(sql, others.into_iter().map(|digest| params![digest]))? {
        fingerprints.insert(row.get("identity")?, row.get("fingerprint")?);
    }
    Ok(Inbox { added, fingerprints })
}
