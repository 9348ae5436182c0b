//! Starts the background tasks: all of them for a service, and only the reading for a command.

use std::sync::Arc;

use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::Transport;

use crate::housekeeper::Housekeeper;
use crate::queue::{Consumer, DeadLetters, QueueSource};
use crate::reconciler::Reconciler;
use crate::{DeliveryClients, Engine, metrics};

/// The world outside, as the background tasks see it.
pub struct World {
    pub amazon: Arc<dyn Transport>,
    pub queues: Vec<QueueSource>,
    /// The dead-letter queues whose depth raises an alert.
    pub dead_letters: Vec<DeadLetters>,
    pub delivery_clients: DeliveryClients,
    /// For the node's id, and for jitter.
    pub rng: fastrand::Rng,
}

impl Engine {
    /// Runs every task until `stop`, then finishes what is in hand and gives up its sellers.
    pub async fn serve(&self, world: World, stop: CancellationToken) {
        // A task that panics ends the process: one that stayed up with nothing polling would look healthy.
        self.start(world, true, stop).join_all().await;
    }

    /// Runs `work` while reading, as a command does, whichever sellers no service reads.
    pub(crate) async fn while_reading<T>(&self, world: World, work: impl Future<Output = T>) -> T {
        let stop = CancellationToken::new();
        let work = async {
            let _stop_after = stop.clone().drop_guard();
            work.await
        };
        tokio::join!(biased; self.start(world, false, stop.clone()).join_all(), work).1
    }

    /// Not an `async fn`, whose body would be compiled in each calling crate, and with it every task.
    fn start(&self, world: World, is_service: bool, stop: CancellationToken) -> JoinSet<()> {
        let World { amazon, queues, dead_letters, delivery_clients, mut rng } = world;
        let mut tasks = JoinSet::new();
        let consumers: Vec<_> =
            queues.into_iter().map(|source| Consumer::new(self.clone(), source)).collect();
        for consumer in &consumers {
            for _ in 0..consumer.pollers() {
                tasks.spawn(consumer.clone().poll(rng.fork(), stop.clone()));
            }
        }
        let reconciler = Reconciler::new(self.clone(), amazon, consumers, is_service, rng.clone());
        if is_service {
            *self.settled_until.lock() = Some(Instant::now());
            metrics::start_at_zero();
            tasks.spawn(self.clone().watch_clock(stop.clone()));
            tasks.spawn(self.clone().deliver(delivery_clients, reconciler.node.clone(), rng, stop.clone()));
            tasks.spawn(
                Housekeeper::new(self.clone(), dead_letters, reconciler.is_housekeeper.subscribe())
                    .run(stop.clone()),
            );
        }
        tasks.spawn(reconciler.run(stop));
        tasks
    }
}
