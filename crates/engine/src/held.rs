//! Dealing with held messages. One is marked resolved only after what it leads to has committed, so
//! being cut off in between costs a duplicate at most.

use std::collections::BTreeMap;

use serde::Serialize;
use trueshelf_core::event::catalog::{self, MessageMetadata};
use trueshelf_core::event::{Event, HeldMessage, HeldReason, MessageKind, Record, Scope, Verdict, decode};
use trueshelf_core::warehouse::ForcedEvent;
use trueshelf_core::{ListingKey, MarketplaceId};
use trueshelf_store::{Error, HeldSelection, Outcome, Resolution, Result, UnresolvedMessage};

use crate::{Engine, Source};

/// The most forced events that one answer spells out.
const FORCED_SHOWN: usize = 100;
const FORCED_AT_ONCE: usize = 256;

/// Which held messages to decode again, and how.
#[derive(Debug, Clone, Default)]
pub struct RetryRequest {
    pub selection: HeldSelection,
    /// The marketplace of any event that names none.
    pub marketplace: Option<MarketplaceId>,
    /// Whether to apply catalogue events that are possibly stale, or in conflict.
    pub force: bool,
    /// Whether only to say what would happen.
    pub dry_run: bool,
}

/// What came of a retry.
#[derive(Debug, Clone, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Retried {
    /// Whether nothing was stored.
    pub dry_run: bool,
    /// Messages that are no longer held as they were. Each is in one of the next four counts.
    pub resolved: u64,
    /// Those now stored or applied. A dry run counts duplicates here too.
    pub accepted: u64,
    /// Those that had come by another way since.
    pub duplicate: u64,
    /// Those of a kind that is now ignored.
    pub ignored: u64,
    /// Those that are now held for another reason, under a new id.
    pub held_anew: u64,
    /// Messages that stay as they were.
    pub still_held: u64,
    /// What the first hundred forced events changed.
    pub forced: Vec<ForcedEvent>,
}

impl Retried {
    fn add(&mut self, outcome: &Outcome) {
        self.resolved += 1;
        *match outcome {
            Outcome::Accepted => &mut self.accepted,
            Outcome::Duplicate => &mut self.duplicate,
            Outcome::Ignored => &mut self.ignored,
            Outcome::Held { .. } => &mut self.held_anew,
        } += 1;
    }
}

/// A held message, with what it takes to decide on it.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct HeldCase {
    #[serde(flatten)]
    pub message: HeldMessage,
    /// What it clashes with: the notification stored under its identity, or its product as an event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_body: Option<String>,
    /// The listings that a conflicting notification names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listings: Vec<ListingKey>,
    /// What forcing a catalogue event would do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_forced: Option<ForcedEvent>,
}

/// What a held message decodes to today.
enum Redecoded {
    Same,
    Notification(Verdict),
    Catalog(catalog::Message),
    Forcible(catalog::Event),
}

impl Engine {
    /// Decodes held messages again under today's configuration, and takes in those that now come out otherwise.
    pub async fn retry_held(&self, request: RetryRequest, actor: &str) -> Result<Retried> {
        let RetryRequest { selection, marketplace, force, dry_run } = request;
        let scope = marketplace.iter().fold(self.settings().scope.clone(), Scope::assuming);
        let mut retried = Retried { dry_run, ..Retried::default() };
        let mut pages = HeldPages::new(self, selection).await?;
        let mut to_force = BTreeMap::new();
        while let Some(page) = pages.next_page().await? {
            let mut taken_in = Vec::new();
            for kept in page {
                let outcome = match self.decode_again(&kept, &scope) {
                    Redecoded::Forcible(event) if force => {
                        let sent_at = kept.metadata.and_then(|it| it.sent_at).unwrap_or(kept.first_at);
                        to_force.insert((sent_at, kept.id), catalog::Event { body: Vec::new(), ..event });
                        continue;
                    }
                    Redecoded::Same | Redecoded::Forcible(_) => {
                        retried.still_held += 1;
                        continue;
                    }
                    Redecoded::Notification(Verdict::Ignore) => vec![Outcome::Ignored],
                    Redecoded::Notification(Verdict::Hold(held))
                    | Redecoded::Catalog(catalog::Message { content: Err(held), .. })
                        if dry_run =>
                    {
                        vec![Outcome::from(&held)]
                    }
                    _ if dry_run => vec![Outcome::Accepted],
                    Redecoded::Notification(verdict) => {
                        self.commit_notifications(&kept.origin, vec![verdict]).await?
                    }
                    Redecoded::Catalog(message) => {
                        let source = Source {
                            carries: MessageKind::Catalog,
                            origin: kept.origin,
                            actor: actor.to_owned(),
                        };
                        self.commit_catalog(&source, vec![message]).await?
                    }
                };
                outcome.iter().for_each(|outcome| retried.add(outcome));
                taken_in.push(kept.id);
            }
            if !dry_run {
                self.store.resolve(taken_in, Resolution::Retried, actor.to_owned()).await?;
            }
        }
        // In the order of sending, which ids don't keep, so that a product ends as its latest event has it.
        for batch in Vec::from_iter(to_force).chunks(FORCED_AT_ONCE) {
            let (ids, events) = batch.iter().map(|((_, id), event)| (*id, event.clone())).unzip();
            let forced = self.store.force_catalog(events, actor.to_owned(), dry_run).await?;
            forced.iter().for_each(|_| retried.add(&Outcome::Accepted));
            retried.forced.extend(forced.into_iter().take(FORCED_SHOWN - retried.forced.len()));
            if !dry_run {
                self.store.resolve(ids, Resolution::Forced, actor.to_owned()).await?;
            }
        }
        Ok(retried)
    }

    /// Gives messages up, and says how many.
    pub async fn discard_held(&self, selection: HeldSelection, actor: &str) -> Result<u64> {
        let mut discarded = 0;
        let mut pages = HeldPages::new(self, selection).await?;
        while let Some(page) = pages.next_page().await? {
            discarded += page.len() as u64;
            self.store
                .resolve(page.iter().map(|kept| kept.id).collect(), Resolution::Discarded, actor.to_owned())
                .await?;
        }
        Ok(discarded)
    }

    /// Settles a conflict by asking Amazon, and gives the listings that will be read.
    pub async fn refresh_held(&self, id: u64, actor: &str) -> Result<Vec<ListingKey>> {
        let keys = self.conflicting(&self.unresolved(id).await?).as_ref().map(keys_of).unwrap_or_default();
        if keys.is_empty() {
            return Err(Error::Declined(format!(
                "held message {id} is not a conflict about a configured listing"
            )));
        }
        for key in &keys {
            self.store.refresh(key.clone(), std::time::Duration::ZERO).await?;
        }
        self.store.resolve(vec![id], Resolution::Refreshed, actor.to_owned()).await.map(|()| keys)
    }

    /// One held message, resolved or not.
    pub async fn held_case(&self, id: u64) -> Result<Option<HeldCase>> {
        let Some(message) = self.store.held_get(id).await? else { return Ok(None) };
        let mut case = HeldCase { message, stored_body: None, listings: Vec::new(), if_forced: None };
        let Some(kept) = self.find_unresolved(id).await? else {
            return Ok(Some(case));
        };
        let stored = if let Some(event) = self.conflicting(&kept) {
            case.listings = keys_of(&event);
            self.store.stored_notification(&event.identity).await?
        } else if let Redecoded::Forcible(event) = self.decode_again(&kept, &self.settings().scope) {
            case.if_forced = self.store.force_catalog(vec![event], String::new(), true).await?.pop();
            let before = case.if_forced.as_ref().and_then(|forced| forced.before.clone());
            before.map(|product| catalog::Event::changed(product.key, product.snapshot).body)
        } else {
            None
        };
        Ok(Some(HeldCase {
            stored_body: stored.map(|body| String::from_utf8_lossy(&body).into_owned()),
            ..case
        }))
    }

    async fn find_unresolved(&self, id: u64) -> Result<Option<UnresolvedMessage>> {
        let selection = HeldSelection { ids: vec![id], ..HeldSelection::default() };
        Ok(self.store.unresolved_messages(selection, 0).await?.pop())
    }

    async fn unresolved(&self, id: u64) -> Result<UnresolvedMessage> {
        let kept = self.find_unresolved(id).await?;
        kept.ok_or_else(|| Error::NotFound(format!("no unresolved held message has the id {id}")))
    }

    fn conflicting(&self, kept: &UnresolvedMessage) -> Option<Event> {
        let body = kept
            .body
            .as_deref()
            .filter(|_| kept.reason == HeldReason::Conflict && kept.metadata.is_none())?;
        let Verdict::Accept(event) = decode(Record::whole(body), &self.settings().scope) else { return None };
        Some(event)
    }

    fn decode_again(&self, kept: &UnresolvedMessage, scope: &Scope) -> Redecoded {
        // Only the start of an oversized message was kept, and nothing of a secret.
        let Some(body) = kept.body.as_deref().filter(|_| kept.reason != HeldReason::TooLarge) else {
            return Redecoded::Same;
        };
        let record = Record::whole(body);
        let now = self.store.now();
        let clashes = matches!(kept.reason, HeldReason::Conflict | HeldReason::PossiblyStale);
        match &kept.metadata {
            None if clashes => Redecoded::Same,
            None => match decode(record, scope) {
                Verdict::Hold(held) if held.reason == kept.reason => Redecoded::Same,
                verdict => Redecoded::Notification(verdict),
            },
            Some(metadata) if clashes => catalog::decode(record, Some(metadata.clone()), now)
                .content
                .map_or(Redecoded::Same, Redecoded::Forcible),
            Some(stored) => {
                // A queue's message is read under its metadata, and any other with the one in its body.
                let [queued, own] =
                    [Some(stored.clone()), None].map(|metadata| catalog::decode(record, metadata, now));
                if [&queued, &own]
                    .iter()
                    .any(|it| it.content.as_ref().is_err_and(|held| held.reason == kept.reason))
                {
                    return Redecoded::Same;
                }
                // It is as old as it was, and no longer in its group's order.
                let sent_at = stored.sent_at.or(own.metadata.sent_at).or(Some(kept.first_at));
                Redecoded::Catalog(catalog::Message {
                    metadata: MessageMetadata { sent_at, group: None, ..stored.clone() },
                    ..own
                })
            }
        }
    }
}

fn keys_of(Event { seller_id, sku, marketplace_ids, .. }: &Event) -> Vec<ListingKey> {
    let key = |id: &MarketplaceId| ListingKey {
        seller_id: seller_id.clone(),
        marketplace_id: id.clone(),
        sku: sku.clone(),
    };
    marketplace_ids.iter().map(key).collect()
}

/// A selection, page by page. It ends where it did at the start, however many messages come meanwhile.
struct HeldPages<'e> {
    engine: &'e Engine,
    selection: HeldSelection,
    after: u64,
    last: u64,
}

impl<'e> HeldPages<'e> {
    /// A mistyped id is found before anything is done.
    async fn new(engine: &'e Engine, selection: HeldSelection) -> Result<Self> {
        for id in &selection.ids {
            engine.unresolved(*id).await?;
        }
        Ok(Self { engine, selection, after: 0, last: engine.store.held_mark().await?.last_id })
    }

    async fn next_page(&mut self) -> Result<Option<Vec<UnresolvedMessage>>> {
        let mut page = self.engine.store.unresolved_messages(self.selection.clone(), self.after).await?;
        page.retain(|kept| kept.id <= self.last);
        let Some(last) = page.last() else { return Ok(None) };
        self.after = last.id;
        Ok(Some(page))
    }
}
