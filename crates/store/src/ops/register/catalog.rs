//! Stores a batch of catalogue messages, with all that they do to the register, in one transaction.

use std::collections::BTreeMap;

use trueshelf_core::event::catalog::{Event, Fate, Message};
use trueshelf_core::event::{Digest, Held, HeldReason};
use trueshelf_core::warehouse::{Product, ProductKey};

use super::draft::Author;
use super::{Draft, Tally};
use crate::ops::held;
use crate::sql::{Access, Tx, params};
use crate::{Outcome, Result, Store};

/// Decoded messages that came by one way.
#[derive(Debug)]
pub struct CatalogArrival {
    /// The queue, route or file.
    pub origin: String,
    /// Who is recorded as having done what they do.
    pub actor: String,
    /// The messages, in the order they came.
    pub messages: Vec<Message>,
}

/// What became of one message.
#[derive(Debug, Clone, PartialEq)]
pub struct Receipt {
    /// In the terms that both kinds of event share.
    pub outcome: Outcome,
    /// In the catalogue's own.
    pub fate: Fate,
    /// Its id, if it has one.
    pub id: Option<String>,
    /// Its product, if it could be read.
    pub product: Option<ProductKey>,
    /// The assignments that it changed.
    pub changed: Tally,
}

impl Store {
    /// Stores and applies messages durably, and gives what became of each in order.
    pub async fn ingest_catalog(&self, arrival: CatalogArrival) -> Result<Vec<Receipt>> {
        self.write_as(Access::write_of(arrival.messages.len()), move |tx| ingest(tx, &arrival)).await
    }
}

/// The content and fate of each message that has come under an id.
type Inbox = BTreeMap<String, Vec<(Digest, Fate)>>;

pub(super) fn ingest(
    tx: &mut Tx<'_>,
    CatalogArrival { origin, actor, messages }: &CatalogArrival,
) -> Result<Vec<Receipt>> {
    let mut draft = Draft::lock(tx, Author::new(actor.clone(), "event"))?;
    draft.load_skus(messages.iter().filter_map(|message| Some(&message.content.as_ref().ok()?.key.sku)))?;
    let mut inbox = load_inbox(tx, messages)?;

    let (mut receipts, mut added, mut to_hold) = (Vec::new(), Vec::new(), Vec::new());
    for message @ Message { metadata, content } in messages {
        let fingerprint = content.as_ref().map_or_else(|held| held.digest, Event::fingerprint);
        let mut unnamed = Vec::new();
        let earlier = metadata.id.clone().map_or(&mut unnamed, |id| inbox.entry(id).or_default());
        let fate = match earlier.iter().find(|(stored, _)| *stored == fingerprint) {
            // What was held is held again, and so counted.
            Some((_, fate)) if content.is_err() || fate.objection().is_some() => *fate,
            Some(_) => Fate::Redelivered,
            None => {
                let fate = handle(&mut draft, message, earlier)?;
                earlier.push((fingerprint, fate));
                draft.messages += 1;
                added.push((draft.messages, message, fingerprint, fate));
                fate
            }
        };
        let held = to_be_held(message, fate);
        let unheld = if fate == Fate::Applied { Outcome::Accepted } else { Outcome::Duplicate };
        receipts.push(Receipt {
            outcome: held.as_ref().map_or(unheld, Outcome::from),
            fate,
            id: metadata.id.clone(),
            product: content.as_ref().ok().map(|event| event.key.clone()),
            changed: std::mem::take(&mut draft.changed).counts,
        });
        to_hold.extend(held.map(|held| (held, metadata)));
    }

    tx.batch(
        "INSERT INTO catalog_inbox (id, message_id, fingerprint, origin, sent_at, received_at, outcome, body) {rows}",
        added.iter().map(|(id, Message { metadata, content }, fingerprint, fate)| {
            let body = content.as_ref().ok().map(|event| event.body.as_slice());
            params![*id, metadata.id.as_deref(), fingerprint, origin.as_str(), metadata.sent_at, draft.now, *fate, body]
        }),
    )?;
    let changes = draft.save()?;
    tx.changes.extend(changes);
    held::keep(tx, origin, to_hold.iter().map(|(held, metadata)| (held, Some(*metadata))))?;
    Ok(receipts)
}

fn load_inbox(tx: &Tx<'_>, messages: &[Message]) -> Result<Inbox> {
    let ids = messages.iter().filter_map(|message| Some(params![message.metadata.id.as_deref()?]));
    let mut inbox = Inbox::new();
    for mut row in tx.batch(
        "SELECT message_id, fingerprint, outcome FROM catalog_inbox WHERE message_id IN ({rows})",
        ids,
    )? {
        inbox.entry(row.take()?).or_default().push((row.take()?, row.take()?));
    }
    Ok(inbox)
}

fn handle(
    draft: &mut Draft<'_>,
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
    let (stored, sent_at) = (draft.product(&event.key), metadata.sent_at.unwrap_or(draft.now));
    let fate = event.fate(stored, sent_at, metadata.group.as_deref());
    if fate == Fate::Applied {
        // A snapshot of uncertain age must give way to nothing that may be older.
        let sent_by = metadata.sent_by.unwrap_or(sent_at);
        let product = Product {
            key: event.key.clone(),
            snapshot: event.snapshot.clone(),
            as_of: stored.map_or(sent_by, |stored| stored.as_of.max(sent_by)),
            changed_at: draft.now,
            group: metadata.group.clone(),
            announced: true,
        };
        draft.author.message_id.clone_from(&metadata.id);
        if draft.put_product(product) {
            draft.settle_sku(&event.key.sku)?;
        }
    }
    Ok(fate)
}

fn to_be_held(Message { metadata, content }: &Message, fate: Fate) -> Option<Held> {
    match content {
        Ok(event) => fate.objection().map(|(reason, problem)| event.hold(metadata, reason, problem)),
        Err(held) => Some(held.clone()),
    }
}
