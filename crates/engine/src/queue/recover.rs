//! Draining a dead-letter queue through the ordinary intake.
//!
//! SQS's own redrive gives each message a new id and time, so that an old catalogue event looks like the
//! newest. Read where it lies, a message keeps its id, and can be known for late.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::time::Instant;
use trueshelf_core::event::catalog::{self, MessageMetadata};
use trueshelf_core::event::{MessageKind, Record};
use trueshelf_core::{chain, quoted};
use trueshelf_store::Outcome;

use super::client::{HIDE_FOR, SOURCE_ARN, with_timeout};
use super::storing::{events_in, may_delete};
use super::{BATCH, Entry, Message, Queue, QueueError, QueueSettings};
use crate::{Counts, Engine, Source};

/// One short or empty answer doesn't prove a queue empty.
const EMPTY_POLLS: u32 = 2;
const POLL_WAIT: Duration = Duration::from_secs(1);
/// No queue keeps a message longer, so none was sent earlier than this before it was given up.
const LONGEST_RETENTION: Duration = Duration::from_hours(14 * 24);
const MAX_CAUSES: usize = 20;

/// A queue of messages that didn't get to us.
#[derive(Clone)]
pub struct DeadLetters {
    /// Its name in logs, alerts and results.
    pub name: String,
    pub queue: Arc<dyn Queue>,
    pub carries: MessageKind,
}

/// The result of draining one dead-letter queue.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct Recovered {
    /// The name of the dead-letter queue.
    pub queue: String,
    /// How many messages were received from it.
    pub messages: u64,
    /// What became of their events.
    #[serde(flatten)]
    pub counts: Counts,
    /// How many messages were in the queue for each cause.
    pub causes: BTreeMap<String, u64>,
    /// How many messages are still in the queue.
    pub left: u64,
    /// What went wrong, if anything did.
    pub error: Option<String>,
}

impl Engine {
    /// Takes in all that a dead-letter queue has. A message is deleted only after its commit.
    pub async fn recover(
        &self,
        from: &DeadLetters,
        actor: &str,
        mut progress: impl FnMut(&Recovered),
    ) -> Recovered {
        let source = Source { carries: from.carries, origin: from.name.clone(), actor: actor.to_owned() };
        let mut recovered = Recovered { queue: from.name.clone(), ..Recovered::default() };
        let mut seen = BTreeSet::new();
        let mut empty_polls = 0;
        let mut active_at = Instant::now();
        let mut drain = async || loop {
            let mut messages =
                with_timeout(POLL_WAIT, from.queue.receive(BATCH, POLL_WAIT, HIDE_FOR)).await?;
            // What was left on purpose comes round again.
            messages.retain(|message| message.id.as_ref().is_none_or(|id| !seen.contains(id)));
            if !messages.is_empty() {
                empty_polls = 0;
                active_at = Instant::now();
                seen.extend(self.recover_batch(from, &source, &messages, &mut recovered).await?);
                progress(&recovered);
                continue;
            }
            empty_polls += 1;
            if empty_polls < EMPTY_POLLS {
                continue;
            }
            // A run that was killed leaves its last batch hidden for a while. The counts can lag or be denied, so
            // they only spare us waiting that out.
            let remaining = QueueSettings::of(&*from.queue).await.ok().map(|it| it.visible + it.hidden);
            if remaining.is_some_and(|count| count <= recovered.left)
                || active_at.elapsed() > HIDE_FOR + POLL_WAIT
            {
                // On a FIFO queue, a message that stays withholds the rest of its group.
                if recovered.left > 0 {
                    recovered.left = recovered.left.max(remaining.unwrap_or(0));
                }
                return Ok::<_, QueueError>(());
            }
        };
        let failure = drain().await.err().map(|error| error.0);
        Recovered { error: failure.or(recovered.error.take()), ..recovered }
    }

    /// Gives the ids of the messages that stay.
    async fn recover_batch(
        &self,
        from: &DeadLetters,
        source: &Source,
        messages: &[Message],
        recovered: &mut Recovered,
    ) -> Result<Vec<String>, QueueError> {
        let mut finished = Vec::new();
        let mut staying = Vec::new();
        let mut failed_groups = BTreeSet::new();
        for message in messages {
            recovered.messages += 1;
            let cause = Some(cause(message))
                .filter(|it| recovered.causes.len() < MAX_CAUSES || recovered.causes.contains_key(it));
            *recovered.causes.entry(cause.unwrap_or_else(|| "Other causes".to_owned())).or_default() += 1;
            // Stored now, it would be undone by the older one when that is recovered.
            if message.group.as_ref().is_some_and(|group| failed_groups.contains(group)) {
                staying.push(message);
                continue;
            }
            match self.take_in_late(source, message).await {
                Ok(outcomes) => {
                    outcomes.iter().for_each(|outcome| recovered.counts.add(outcome));
                    if may_delete(&outcomes) { &mut finished } else { &mut staying }.push(message);
                }
                Err(error) if error.is_passing() || self.store.trial_write().await.is_err() => {
                    return Err(QueueError(chain(&error)));
                }
                Err(error) => {
                    recovered.error = Some(format!("a message still can't be stored: {}", chain(&error)));
                    failed_groups.extend(&message.group);
                    staying.push(message);
                }
            }
        }
        let receipts: Vec<_> = finished.iter().map(|message| message.receipt.clone()).collect();
        if !receipts.is_empty() {
            for (message, entry) in
                finished.into_iter().zip(with_timeout(Duration::ZERO, from.queue.delete(&receipts)).await?)
            {
                if let Entry::Failed(cause) | Entry::Refused(cause) = entry {
                    recovered.error = Some(format!("a stored message can't be deleted: {cause}"));
                    staying.push(message);
                }
            }
        }
        recovered.left += staying.len() as u64;
        Ok(staying.into_iter().filter_map(|message| message.id.clone()).collect())
    }

    async fn take_in_late(
        &self,
        source: &Source,
        message: &Message,
    ) -> trueshelf_store::Result<Vec<Outcome>> {
        if source.carries == MessageKind::Listings {
            let events = events_in(&message.body);
            return self
                .ingest_records(&source.origin, events.iter().map(|bytes| Record::whole(bytes)))
                .await;
        }
        // Only a standard queue's dead letter keeps the time it was sent. Any other has the time it was given up.
        let now = self.store.now();
        let kept_its_time = message.group.is_none() && message.attributes.contains_key(SOURCE_ARN);
        let stamped = message.sent_at.unwrap_or(now);
        let metadata = MessageMetadata {
            id: message.id.clone(),
            sent_at: Some(if kept_its_time { stamped } else { stamped - LONGEST_RETENTION }),
            sent_by: Some(stamped),
            group: message.group_in(&source.origin),
        };
        let message = catalog::decode(Record::whole(message.body.as_bytes()), Some(metadata), now);
        self.commit_catalog(source, vec![message]).await
    }
}

/// Why a message is in a dead-letter queue.
fn cause(message: &Message) -> String {
    let attribute = |name: &str| message.attributes.get(name).map(|text| quoted(text));
    if let Some(source) = attribute(SOURCE_ARN) {
        format!("Received from {source} too often without being stored")
    } else if attribute("RULE_ARN").or(attribute("ERROR_CODE")).is_some() {
        let fix = match message.attributes.get("ERROR_CODE").map(String::as_str) {
            Some("NO_PERMISSIONS") => "; the queue's policy must let events.amazonaws.com send to it",
            Some("NO_RESOURCE") => "; the rule's target doesn't exist",
            _ => "",
        };
        let said =
            ["ERROR_CODE", "ERROR_MESSAGE", "EXHAUSTED_RETRY_CONDITION"].into_iter().filter_map(attribute);
        format!(
            "EventBridge couldn't deliver it{}{fix}",
            said.map(|text| format!(", {text}")).collect::<String>()
        )
    } else if message.body.contains("\"failedMessages\"") {
        "EventBridge kept only a record of the failure; replay the events from the bus, or sweep".to_owned()
    } else {
        "It doesn't say".to_owned()
    }
}
