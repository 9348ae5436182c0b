//! Delivers the feed to destinations: at least once, and in order for each record.
//!
//! Each destination has a [`follower`] of its own on one node, so a dead receiver delays no other. The feed is
//! the only queue: a destination is a place in it, and an outbox for each would only copy every change again.

mod destination;
mod digest;
mod fan_out;
mod follower;
mod receiver;
mod signature;

use std::time::Duration;

use serde::Serialize;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use trueshelf_core::change::{Change, DestinationTest};
use trueshelf_core::node::NodeId;
use trueshelf_store::{Error, Result};

pub use destination::{Destination, Target};
pub use receiver::DeliveryClients;
pub use signature::SigningKey;

use crate::Engine;
use follower::Follower;
use receiver::Receiver;

/// The result of sending a test change to a destination.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Tested {
    /// Whether the receiver accepted the change.
    pub delivered: bool,
    /// Why the change was not delivered, or null if it was.
    pub error: Option<String>,
    /// How long the attempt took, in milliseconds.
    pub elapsed_ms: u64,
}

impl Engine {
    /// Gives each of these a place in the feed, at its end, unless it has one.
    pub async fn record_destinations(&self, destinations: &[Destination]) -> Result<()> {
        if destinations.is_empty() {
            return Ok(());
        }
        let named = destinations.iter().map(|it| (it.name.clone(), (&it.target).into()));
        self.store.record_destinations(named.collect()).await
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
        let data = serde_json::value::to_raw_value(&DestinationTest { actor, destination: name });
        let cursor = self.store.feed_head().await?;
        let at = self.store.now();
        let change =
            Change { cursor, kind: "destination.test".to_owned(), at, data: data.expect("it is JSON") };

        let receiver = Receiver::new(destination, delivery_clients, &self.store);
        let started = Instant::now();
        let error =
            receiver.send(&change, &format!("test_{}", at.as_nanosecond()), 0).await.err().map(|it| it.error);
        Ok(Tested { delivered: error.is_none(), error, elapsed_ms: started.elapsed().as_millis() as u64 })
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
            let settings = reloads.borrow_and_update().clone();
            let restart = stop.child_token();
            if health.note(self.record_destinations(&settings.destinations).await).is_none() {
                stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
                continue;
            }
            let mut followers = JoinSet::new();
            for destination in &settings.destinations {
                let receiver = Receiver::new(destination, &delivery_clients, &self.store);
                followers.spawn(
                    Follower::new(self.store.clone(), node.clone(), destination, receiver).run(
                        self.task_health(format!("delivering to {}", destination.name)),
                        restart.clone(),
                    ),
                );
            }
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                _ = reloads.changed() => restart.cancel(),
                Some(Err(panic)) = followers.join_next() => std::panic::resume_unwind(panic.into_panic()),
            }
            followers.join_all().await;
        }
    }
}
