//! What catalogue messages do to the register, as they come or when an operator forces them.

use jiff::Timestamp;
use serde::Serialize;

use super::Register;
use crate::event::catalog::{Event, Fate, Message};
use crate::event::{Digest, Held, HeldReason};
use crate::warehouse::error::Result;
use crate::warehouse::{ChangedAssignments, Inbox, Product, ProductKey, StateCounts};

/// What became of one catalogue message.
#[derive(Debug, Clone, PartialEq)]
pub struct EventResult {
    pub fate: Fate,
    /// What is to be kept for an operator, if anything.
    pub held: Option<Held>,
    /// The message's id, if it has one.
    pub id: Option<String>,
    /// None if the message couldn't be read.
    pub product: Option<ProductKey>,
    /// The assignments that it changed.
    pub changed: StateCounts,
}

/// A message that has not come before, and is to be added to the inbox.
#[derive(Debug)]
pub struct InboxEntry {
    pub id: u64,
    /// Its place among the messages that were applied.
    pub position: usize,
    pub fingerprint: Digest,
    pub received_at: Timestamp,
    pub fate: Fate,
}

/// What forcing a held catalogue event did, or would do.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ForcedEvent {
    /// The product before the event, or null if it was unknown.
    pub before: Option<Product>,
    /// The product after the event.
    pub after: Product,
    pub changed: ChangedAssignments,
}

impl Register<'_> {
    /// Applies messages in order, each in the name of its actor. `inbox` has what has come under their ids before.
    /// Gives a result for each, and the new entries of the inbox.
    pub fn apply_messages(
        &mut self,
        messages: &[(&str, &Message)],
        mut inbox: Inbox,
    ) -> Result<(Vec<EventResult>, Vec<InboxEntry>)> {
        self.author.cause = "event".to_owned();
        self.load_skus(messages.iter().filter_map(|(_, it)| Some(&it.content.as_ref().ok()?.key.sku)))?;
        self.bins.expect_to_hand_out(messages.len());

        let mut results = Vec::new();
        let mut entries = Vec::new();
        for (position, &(actor, message @ Message { metadata, content })) in messages.iter().enumerate() {
            actor.clone_into(&mut self.author.actor);
            let fingerprint = content.as_ref().map_or_else(|held| held.digest, Event::fingerprint);
            let mut without_id = Vec::new();
            let earlier = metadata.id.clone().map_or(&mut without_id, |id| inbox.entry(id).or_default());
            let fate = match earlier.iter().find(|(stored, _)| *stored == fingerprint) {
                // What was held is held again, and so counted.
                Some((_, fate)) if content.is_err() || fate.objection().is_some() => *fate,
                Some(_) => Fate::Redelivered,
                None => {
                    let fate = self.apply_new_message(message, earlier)?;
                    earlier.push((fingerprint, fate));
                    self.writes.counters.last_inbox_id += 1;
                    let id = self.writes.counters.last_inbox_id;
                    entries.push(InboxEntry { id, position, fingerprint, received_at: self.now, fate });
                    fate
                }
            };
            results.push(EventResult {
                fate,
                held: match content {
                    Ok(event) => {
                        fate.objection().map(|(reason, problem)| event.hold(metadata, reason, problem))
                    }
                    Err(held) => Some(held.clone()),
                },
                id: metadata.id.clone(),
                product: content.as_ref().ok().map(|event| event.key.clone()),
                changed: std::mem::take(&mut self.changed).counts,
            });
        }
        Ok((results, entries))
    }

    /// `earlier` is what else has come under the message's id.
    fn apply_new_message(
        &mut self,
        Message { metadata, content }: &Message,
        earlier: &[(Digest, Fate)],
    ) -> Result<Fate> {
        let event = match content {
            Ok(event) => event,
            Err(held) if held.reason == HeldReason::UnsupportedType => return Ok(Fate::Unprocessable),
            Err(_) => return Ok(Fate::Malformed),
        };
        // A message that couldn't be read leaves its id free for the corrected one.
        if earlier.iter().any(|(_, fate)| !matches!(fate, Fate::Malformed | Fate::Unprocessable)) {
            return Ok(Fate::IdTaken);
        }
        let stored = self.product(&event.key);
        let sent_at = metadata.sent_at.unwrap_or(self.now);
        let fate = event.fate(stored, sent_at, metadata.group.as_deref());
        if fate == Fate::Applied {
            // A snapshot of uncertain age must give way to nothing that may be older.
            let sent_by = metadata.sent_by.unwrap_or(sent_at);
            let product = Product {
                key: event.key.clone(),
                snapshot: event.snapshot.clone(),
                as_of: stored.map_or(sent_by, |stored| stored.as_of.max(sent_by)),
                changed_at: self.now,
                group: metadata.group.clone(),
                announced: true,
            };
            self.author.message_id.clone_from(&metadata.id);
            if self.put_product(product) {
                self.settle_sku(&event.key.sku)?;
            }
        }
        Ok(fate)
    }

    /// Applies events in order, whatever their time or type.
    pub fn force_events(&mut self, events: Vec<Event>) -> Result<Vec<ForcedEvent>> {
        self.author.cause = "forced_retry".to_owned();
        self.load_skus(events.iter().map(|event| &event.key.sku))?;
        let force = |Event { key, snapshot, .. }| {
            let before = self.product(&key).cloned();
            // It takes the group and the time of the snapshot that it replaces, so events still on their way apply.
            let as_of = before.as_ref().map_or(self.now, |before| before.as_of);
            let group = before.as_ref().and_then(|before| before.group.clone());
            let after = Product { key, snapshot, as_of, changed_at: self.now, group, announced: true };
            self.put_product(after.clone());
            self.settle_sku(&after.key.sku)?;
            Ok(ForcedEvent { before, after, changed: std::mem::take(&mut self.changed) })
        };
        events.into_iter().map(force).collect()
    }
}
