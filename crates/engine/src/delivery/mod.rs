//! Delivers the feed to destinations: at least once, and in order for each record.
//!
//! Each destination has a [`follower`] of its own on one node, so a dead receiver delays no other. The feed is
//! the only queue: a destination is a place in it, and an outbox for each would only copy every change again.

mod destination;
mod fan_out;
mod follower;
mod on_demand;
mod receiver;
mod reply;
mod reporter;
mod signature;
mod slack;

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use trueshelf_core::node::NodeId;
use trueshelf_store::Result;

pub use destination::{Destination, Target};
pub use on_demand::Tested;
pub use receiver::DeliveryClients;
pub use signature::SigningKey;

use crate::Engine;
use follower::Follower;
use receiver::Receiver;
use reporter::Reporter;

impl Engine {
    /// Gives each of these a place in the feed, at its end, unless it has one.
    pub async fn record_destinations(&self, destinations: &[Destination]) -> Result<()> {
        if destinations.is_empty() {
            return Ok(());
        }
        let named = destinations.iter().map(|it| (it.name.clone(), (&it.target).into()));
        self.store.record_destinations(named.collect()).await
    }

    /// Keeps a follower running for each configured destination. A reload starts them all afresh, which also
    /// ends any backoff.
    pub(crate) async fn deliver(
        self,
        delivery_clients: DeliveryClients,
        node: NodeId,
        mut rng: fastrand::Rng,
        stop: CancellationToken,
    ) {
        let mut reloads = self.configured.subscribe();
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
                let receiver = Arc::new(Receiver::new(destination, &delivery_clients, &self.store));
                let reporter = Reporter::new(self.clone(), destination, receiver.clone());
                let follower =
                    Follower::new(self.store.clone(), node.clone(), destination, receiver, rng.fork());
                let health = self.task_health(format!("delivering to {}", destination.name));
                followers.spawn(follower.run(reporter, health, restart.clone()));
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
