//! Getting received messages into the store, through an outage if need be.
//!
//! A catalogue message can also fail by itself. It is then left to come again, and in the end to the
//! queue's dead-letter policy, and nothing behind it in its group is touched.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use trueshelf_core::chain;
use trueshelf_core::event::catalog::{self, MessageMetadata};
use trueshelf_core::event::{HeldReason, MessageKind, Record, Splitter};
use trueshelf_store::{Error, Outcome};

use super::Message;
use super::health::{QueueHealth, Stage};
use crate::{Engine, Source};

const RETRY_EVERY: Duration = Duration::from_secs(1);
/// A message is blamed once it has failed this often while the database took other writes. Once is not
/// enough: an outage may just have ended.
const FAILURES_TO_BLAME: u32 = 2;

/// What came of a batch.
#[derive(Default)]
pub(super) struct Stored {
    /// The receipts to delete.
    pub(super) finished: Vec<String>,
    /// The last message that couldn't be stored.
    pub(super) failure: Option<Failure>,
}

/// A message that is left to come again.
pub(super) struct Failure {
    pub(super) cause: String,
    /// Whether others may wait behind it.
    pub(super) in_group: bool,
}

impl Stored {
    fn add(&mut self, message: &Message, outcomes: &[Outcome]) {
        self.finished.extend(may_delete(outcomes).then(|| message.receipt.clone()));
    }
}

/// A secret's bytes weren't stored, so its message stays for whoever needs them.
pub(super) fn may_delete(outcomes: &[Outcome]) -> bool {
    !outcomes.iter().any(|outcome| matches!(outcome, Outcome::Held { reason: HeldReason::Secret, .. }))
}

/// One poller's work on one batch. Each method gives none if the service stops first.
pub(super) struct BatchWriter<'c> {
    engine: &'c Engine,
    health: &'c QueueHealth,
    stop: &'c CancellationToken,
    source: Source,
    stuck: bool,
}

impl Drop for BatchWriter<'_> {
    fn drop(&mut self) {
        if self.stuck {
            self.health.stuck.send_modify(|count| *count -= 1);
        }
    }
}

impl<'c> BatchWriter<'c> {
    pub(super) fn new(
        engine: &'c Engine,
        carries: MessageKind,
        health: &'c QueueHealth,
        stop: &'c CancellationToken,
    ) -> Self {
        let source = Source { carries, origin: health.name.clone(), actor: health.name.clone() };
        Self { engine, health, stop, source, stuck: false }
    }

    pub(super) async fn store(mut self, messages: &[Message]) -> Option<Stored> {
        let stored = match self.source.carries {
            MessageKind::Listings => self.notifications(messages).await?,
            MessageKind::Catalog => self.catalog(messages).await?,
        };
        self.health.note(Stage::Commit, None);
        Some(stored)
    }

    async fn notifications(&mut self, messages: &[Message]) -> Option<Stored> {
        let events: Vec<_> = messages.iter().map(|message| events_in(&message.body)).collect();
        let outcomes = loop {
            let records = events.iter().flatten().map(|bytes| Record::whole(bytes));
            match self.engine.ingest_records(&self.source.origin, records).await {
                Ok(outcomes) => break outcomes,
                Err(error) => self.wait_out_outage(&error).await?,
            }
        };
        let mut stored = Stored::default();
        let mut outcomes = outcomes.as_slice();
        for (message, events) in messages.iter().zip(&events) {
            stored.add(message, outcomes.split_off(..events.len()).expect("each event has an outcome"));
        }
        Some(stored)
    }

    async fn catalog(&mut self, messages: &[Message]) -> Option<Stored> {
        let decoded = messages.iter().map(|it| self.decode(it)).collect::<Vec<_>>();
        let mut stored = Stored::default();
        if let Ok(outcomes) = self.engine.commit_catalog(&self.source, decoded.clone()).await {
            messages.iter().zip(outcomes).for_each(|(message, outcome)| stored.add(message, &[outcome]));
            return Some(stored);
        }
        let mut failed_groups = BTreeSet::new();
        for (message, decoded) in messages.iter().zip(decoded) {
            if message.group.as_ref().is_some_and(|group| failed_groups.contains(group)) {
                continue;
            }
            match self.store_alone(&decoded).await? {
                Ok(outcomes) => stored.add(message, &outcomes),
                Err(error) => {
                    let id = message.id.as_deref();
                    let group = message.group.as_deref();
                    let cause = chain(&error);
                    let key = decoded.content.as_ref().ok().map(|event| &event.key);
                    let (sku, country) = key.map(|key| (key.sku.as_str(), key.country.as_str())).unzip();
                    let queue = &self.source.origin;
                    tracing::error!(
                        queue,
                        id,
                        group,
                        sku,
                        country,
                        "technical error, to be retried: {cause}"
                    );
                    stored.failure = Some(Failure { cause, in_group: group.is_some() });
                    failed_groups.extend(message.group.as_ref());
                }
            }
        }
        Some(stored)
    }

    fn decode(&self, message: &Message) -> catalog::Message {
        let group = message.group_in(&self.source.origin);
        let metadata =
            MessageMetadata { id: message.id.clone(), sent_at: message.sent_at, sent_by: None, group };
        catalog::decode(Record::whole(message.body.as_bytes()), Some(metadata), self.engine.store.now())
    }

    /// Tries until the message is stored, or is shown to be at fault itself.
    async fn store_alone(&mut self, message: &catalog::Message) -> Option<Result<Vec<Outcome>, Error>> {
        let mut failures = 0;
        loop {
            let error = match self.engine.commit_catalog(&self.source, vec![message.clone()]).await {
                Ok(outcomes) => return Some(Ok(outcomes)),
                Err(error) => error,
            };
            if error.is_passing() || self.engine.store.trial_write().await.is_err() {
                failures = 0;
                self.wait_out_outage(&error).await?;
                continue;
            }
            failures += 1;
            if failures == FAILURES_TO_BLAME {
                return Some(Err(error));
            }
        }
    }

    /// Keeps the queue's other pollers from receiving, and waits a moment.
    async fn wait_out_outage(&mut self, outage: &Error) -> Option<()> {
        self.health.note(Stage::Commit, Some(format!("can't store: {}", chain(outage))));
        if !std::mem::replace(&mut self.stuck, true) {
            self.health.stuck.send_modify(|count| *count += 1);
        }
        self.stop.run_until_cancelled(sleep(RETRY_EVERY)).await
    }
}

/// A message is one event, unless it is an array of them, as from a Pipe. Never empty.
pub(super) fn events_in(body: &str) -> Vec<Vec<u8>> {
    let body = body.trim_start_matches('\u{FEFF}');
    let mut splitter = Splitter::default();
    let mut events = Vec::new();
    let mut keep = |record: Record<'_>| events.push(record.bytes.to_vec());
    let is_array = body.trim_start().starts_with('[')
        && splitter.feed(body.as_bytes(), &mut keep).and_then(|()| splitter.finish(&mut keep)).is_ok();
    // A broken array is held whole.
    if is_array && !events.is_empty() { events } else { vec![body.into()] }
}
