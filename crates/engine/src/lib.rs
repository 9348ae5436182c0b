//! The tasks that move data: intake, the queue consumer, the reconciler, sweeps, delivery and housekeeping.
//!
//! Work passes between tasks only through the store. A commit wakes the reconciler, but tells it
//! nothing that it couldn't read back, so a lost wake-up or a restart costs only time.
//!
//! The clock, randomness and the transports to Amazon and SQS are all handed in. Waiting is on tokio's
//! timer, every `select!` is biased, and no hash map is iterated. The seeded simulation in
//! `tests/simulation` relies on all that to replay a history exactly.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod catch_up;
mod clock_watch;
mod delivery;
mod held;
mod housekeeper;
mod intake;
mod listing_files;
mod metrics;
pub mod queue;
mod reconciler;
mod refresh;
mod settings;
mod status;
mod sweeper;
mod tasks;

use std::sync::Arc;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::Transport;
use trueshelf_store::Store;

pub use catch_up::CatchUp;
pub use delivery::{DeliveryClients, Destination, SigningKey, Target, Tested};
pub use held::{HeldCase, Retried, RetryRequest};
pub use intake::{Counts, IntakeError, Source};
pub use listing_files::{ListingExport, ListingFormat, ListingsImported};
pub use refresh::{RefreshError, RefreshRequest, Refreshed};
pub use settings::{AccountSettings, AmazonSettings, Settings};
pub use status::{Seller, Status};
pub use sweeper::{Discovered, SweepRequest, SweepStarted, Swept};
pub use tasks::TaskHealth;

use housekeeper::Housekeeper;
use queue::{Consumer, DeadLetters, QueueSource};
use reconciler::Reconciler;

/// A store, and the settings in force. Clones share both.
#[derive(Clone)]
pub struct Engine {
    store: Store,
    settings: watch::Sender<Arc<Settings>>,
    merger: Arc<intake::Merger>,
    failing_tasks: Arc<tasks::FailingTasks>,
}

/// The world outside, as the background tasks see it.
pub struct World {
    /// The way to Amazon.
    pub amazon: Arc<dyn Transport>,
    /// The queues to consume.
    pub queues: Vec<QueueSource>,
    /// The dead-letter queues to keep an eye on.
    pub dead_letters: Vec<DeadLetters>,
    /// The ways to destinations.
    pub delivery_clients: DeliveryClients,
    /// For the node's id, and for jitter.
    pub rng: fastrand::Rng,
}

impl Engine {
    /// An engine with no task running yet.
    pub fn new(store: Store, settings: Settings) -> Self {
        Self {
            store,
            settings: watch::Sender::new(Arc::new(settings)),
            merger: Arc::default(),
            failing_tasks: Arc::default(),
        }
    }

    /// The store.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Puts new settings in force, for intake at once and for reads within moments.
    pub fn reload(&self, settings: Settings) {
        self.settings.send_replace(Arc::new(settings));
    }

    /// Runs every task until `stop`, then finishes what is in hand and gives up its sellers.
    pub async fn serve(&self, world: World, stop: CancellationToken) {
        // A task that panics ends the process: one that stayed up with nothing polling would look healthy.
        self.start(world, true, stop).join_all().await;
    }

    /// The settings in force.
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().clone()
    }

    /// Runs `work` while reading, as a command does, whichever sellers no service reads.
    async fn while_reading<T>(&self, world: World, work: impl Future<Output = T>) -> T {
        let stop = CancellationToken::new();
        let work = async {
            let _stop_after = stop.clone().drop_guard();
            work.await
        };
        tokio::join!(biased; self.start(world, false, stop.clone()).join_all(), work).1
    }

    /// Not an `async fn`, whose body would be compiled in each calling crate, and with it every task.
    fn start(&self, world: World, lasting: bool, stop: CancellationToken) -> JoinSet<()> {
        let World { amazon, queues, dead_letters, delivery_clients, mut rng } = world;
        let mut tasks = JoinSet::new();
        let consumers: Vec<_> =
            queues.into_iter().map(|source| Consumer::new(self.clone(), source)).collect();
        for consumer in &consumers {
            for _ in 0..consumer.pollers() {
                tasks.spawn(consumer.clone().poll(rng.fork(), stop.clone()));
            }
        }
        let reconciler = Reconciler::new(self.clone(), amazon, consumers, lasting, rng);
        if lasting {
            metrics::start_at_zero();
            tasks.spawn(self.clone().watch_clock(stop.clone()));
            tasks.spawn(self.clone().deliver(delivery_clients, reconciler.node.clone(), stop.clone()));
            tasks.spawn(
                Housekeeper::new(self.clone(), dead_letters, reconciler.keeps_house.subscribe())
                    .run(stop.clone()),
            );
        }
        tasks.spawn(reconciler.run(stop));
        tasks
    }
}
