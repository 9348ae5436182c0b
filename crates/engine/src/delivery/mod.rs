//! Delivers the feed to destinations: at least once, and in order for each record.
//!
//! Each destination has a [`follower`] of its own on one node, so a dead receiver delays no other. The feed is
//! the only queue: a destination is a place in it, and an outbox for each would only copy every change again.

mod digest;
mod fan_out;
mod follower;
mod receiver;
mod signature;

use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use serde::Serialize;
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::Transport;
use trueshelf_store::{Change, DestinationStatus, Error, FeedCursor, Interest, NodeId, ReplayFrom, Result};

pub use signature::SigningKey;

use crate::Engine;
use crate::queue::{QueueAddress, Sqs};
use follower::Follower;
use receiver::Receiver;

/// The ways out to receivers.
#[derive(Clone)]
pub struct DeliveryClients {
    /// For webhooks and Slack. It must follow no redirect.
    pub http: Arc<dyn Transport>,
    /// For queues.
    pub sqs: Sqs,
}

/// Somewhere to deliver changes.
#[derive(Clone)]
pub struct Destination {
    /// Keys its place in the feed.
    pub name: String,
    /// Which changes.
    pub interest: Interest,
    /// Where to.
    pub target: Target,
}

/// What receives a destination's changes. A URL often has a token in it, and so is kept as a secret.
#[derive(Clone, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Target {
    /// A request for each change, signed if there is a key.
    Webhook(SecretString, Option<SigningKey>),
    /// Slack's incoming webhook, with a message for each burst.
    Slack(SecretString),
    /// A message for each change.
    Sqs(QueueAddress),
}

/// What came of a test.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Tested {
    /// Whether the receiver took it.
    pub delivered: bool,
    /// Why not.
    pub error: Option<String>,
    /// How long it took to answer.
    pub elapsed_ms: u64,
}

impl Engine {
    /// Gives each of these a place in the feed, at its end, unless it has one.
    pub async fn record_destinations(&self, destinations: &[Destination]) -> Result<()> {
        if destinations.is_empty() {
            return Ok(());
        }
        let named = destinations.iter().map(|it| (it.name.clone(), (&it.target).into()));
        self.store.enrol_destinations(named.collect()).await
    }

    /// Sends a `destination.test` as a change would be sent, and moves no cursor.
    pub async fn test_destination(
        &self,
        name: &str,
        actor: &str,
        delivery_clients: &DeliveryClients,
    ) -> Result<Tested> {
        let settings = self.settings();
        let unknown = || Error::NotFound(format!("no destination named {name:?} is configured"));
        let destination = settings.destinations.iter().find(|it| it.name == name).ok_or_else(unknown)?;
        let data = serde_json::value::to_raw_value(&json!({"destination": name, "actor": actor}));
        let (cursor, at) = (self.store.feed_head().await?, self.store.now());
        let change =
            Change { cursor, kind: "destination.test".to_owned(), at, data: data.expect("it is JSON") };

        let (receiver, started) = (Receiver::new(destination, delivery_clients, &self.store), Instant::now());
        let error =
            receiver.send(&change, &format!("test_{}", at.as_nanosecond()), 0).await.err().map(|it| it.error);
        Ok(Tested { delivered: error.is_none(), error, elapsed_ms: started.elapsed().as_millis() as u64 })
    }

    /// Has a destination go on from another place.
    pub async fn replay_destination(
        &self,
        name: String,
        from: ReplayFrom,
        actor: &str,
    ) -> Result<DestinationStatus> {
        let moved = self.store.replay(name, from).await?;
        tracing::info!(actor, destination = moved.name, "replay after {}", moved.cursor);
        Ok(moved)
    }

    /// Passes over what a destination refuses, if that is `expected` or nothing in particular is.
    pub async fn skip_refused(
        &self,
        name: String,
        expected: Option<FeedCursor>,
        actor: &str,
    ) -> Result<DestinationStatus> {
        let moved = self.store.skip(name, expected).await?;
        tracing::warn!(actor, destination = moved.name, "skipped {}", moved.cursor);
        Ok(moved)
    }

    /// Keeps a follower running for each configured destination. A reload starts them all afresh, which also
    /// ends any backoff.
    pub(crate) async fn deliver(
        self,
        delivery_clients: DeliveryClients,
        node: NodeId,
        stop: CancellationToken,
    ) {
        let mut reloads = self.settings.subscribe();
        let health = self.task_health("giving destinations their place in the feed");
        while !stop.is_cancelled() {
            let (settings, retire) = (reloads.borrow_and_update().clone(), stop.child_token());
            if health.note(self.record_destinations(&settings.destinations).await).is_none() {
                stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
                continue;
            }
            let mut followers = JoinSet::new();
            for destination in &settings.destinations {
                let receiver = Receiver::new(destination, &delivery_clients, &self.store);
                followers.spawn(
                    Follower::new(self.store.clone(), node.clone(), destination, receiver)
                        .run(self.task_health(format!("delivering to {}", destination.name)), retire.clone()),
                );
            }
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                _ = reloads.changed() => retire.cancel(),
                Some(Err(panic)) = followers.join_next() => std::panic::resume_unwind(panic.into_panic()),
            }
            followers.join_all().await;
        }
    }
}
