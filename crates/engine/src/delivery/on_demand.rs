//! Sending one thing now, because an operator asks. It needs no service, and moves no cursor.

use serde::Serialize;
use tokio::time::Instant;
use trueshelf_core::change::{Change, DestinationTest, FeedCursor};
use trueshelf_core::words::refusal;
use trueshelf_store::{Error, MAX_PAGE, Result};

use super::receiver::{Receiver, SendError, message_id};
use super::reporter::Reporter;
use super::slack::Digest;
use super::{DeliveryClients, Destination};
use crate::Engine;

/// The result of sending a destination a test, or a change that was skipped.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Tested {
    /// Whether the receiver accepted the change.
    pub delivered: bool,
    /// Why the change was not delivered, or null if it was.
    pub error: Option<String>,
    /// The start of what the receiver said as it refused, less any word of its URL.
    pub reply: Option<String>,
    /// How long the attempt took, in milliseconds.
    pub elapsed_ms: u64,
}

impl Tested {
    /// How the destination `name` took `what` was sent.
    pub fn in_words(&self, name: &str, what: &str) -> String {
        match &self.error {
            None => format!("{name} took {what} in {} ms.", self.elapsed_ms),
            Some(error) => format!("{name} did not take {what}: {}.", refusal(error, self.reply.as_deref())),
        }
    }

    async fn of(sending: impl Future<Output = Result<(), SendError>>) -> Self {
        Self::new(Instant::now(), sending.await)
    }

    fn new(started: Instant, result: Result<(), SendError>) -> Self {
        let (error, reply) = result.err().map(|failure| (failure.error, failure.reply)).unzip();
        let elapsed_ms = started.elapsed().as_millis() as u64;
        Self { delivered: error.is_none(), error, reply: reply.flatten(), elapsed_ms }
    }
}

impl Engine {
    /// Sends a `destination.test` as a change would be sent.
    pub async fn test_destination(
        &self,
        name: &str,
        actor: &str,
        clients: &DeliveryClients,
    ) -> Result<Tested> {
        let receiver = Receiver::new(&self.destination(name)?, clients, &self.store);
        let data = serde_json::value::to_raw_value(&DestinationTest { actor, destination: name });
        let cursor = self.store.feed_head().await?;
        let at = self.store.now();
        let change =
            Change { cursor, kind: "destination.test".to_owned(), at, data: data.expect("it is JSON") };
        Ok(Tested::of(receiver.send(&change, &format!("test_{}", at.as_nanosecond()), 0)).await)
    }

    /// Sends one seller's latest report, as it would be sent when due.
    pub async fn test_report(&self, name: &str, clients: &DeliveryClients) -> Result<Tested> {
        let destination = self.destination(name)?;
        let receiver = Receiver::new(&destination, clients, &self.store).into();
        let reporter = Reporter::new(self.clone(), &destination, receiver)
            .ok_or_else(|| Error::Declined(format!("{name} has no `report` in the configuration")))?;
        let started = Instant::now();
        Ok(Tested::new(started, reporter.send_sample().await?))
    }

    /// Sends what was skipped, under the id that it had. Once it is taken, it is no longer among the skipped.
    pub async fn resend(&self, name: &str, skipped: FeedCursor, clients: &DeliveryClients) -> Result<Tested> {
        let destination = self.destination(name)?;
        let receiver = Receiver::new(&destination, clients, &self.store);
        let (lane, mut cursor) = self.store.skipped_from(name.to_owned(), skipped).await?;
        let mut digest = Digest::new(&destination.interest);
        let mut last = None;
        loop {
            let page =
                self.store.undelivered(destination.interest.clone(), lane, cursor..skipped, MAX_PAGE).await?;
            // They all fitted in the message that was refused.
            for change in page.items {
                digest.add(&change);
                last = Some(change);
            }
            if !page.more {
                break;
            }
            cursor = page.next;
        }
        let unwanted = || Error::Declined(format!("{name} no longer wants the change {skipped}"));
        let (sent, count) = match (receiver.slack_url(), last.ok_or_else(unwanted)?) {
            (Some(url), _) => {
                (Tested::of(receiver.send_to_slack(url, &digest.message())).await, digest.total())
            }
            (None, change) if change.cursor == skipped => {
                (Tested::of(receiver.send(&change, &message_id(&change), 0)).await, 1)
            }
            (None, _) => return Err(unwanted()),
        };
        if sent.delivered {
            self.store.record_resent(name.to_owned(), skipped, count).await?;
        }
        Ok(sent)
    }

    fn destination(&self, name: &str) -> Result<Destination> {
        let found = self.settings().destinations.iter().find(|it| it.name == name).cloned();
        found.ok_or_else(|| Error::NotFound(format!("no destination named {name:?} is configured")))
    }
}
