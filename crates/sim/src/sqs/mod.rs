//! Simulated standard SQS queues, with the duplicates, reordering and partial failures that emulators lack.

mod attributes;
mod batch;
mod error;
mod faults;
mod messages;
mod queue;
mod routes;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

pub use self::error::SqsError;
pub use self::faults::{SqsAction, SqsEffect};
pub use self::messages::{Delivery, Depth, EntryResult};
pub use self::queue::{QueueStats, SqsQueue};
use crate::clock::Clock;

/// How a simulated SQS behaves.
#[derive(Debug, Clone)]
pub struct SqsOptions {
    /// With `start`, decides every identifier and every throw of the dice.
    pub seed: u64,
    /// The wall-clock time at which the simulator is made. Default: now.
    pub start: Timestamp,
    /// How long an answer takes after its call has had its effect. Default: no time.
    pub latency: Duration,
    /// The chance that a message's first delivery leaves a copy behind, with the same id. The copy needs a
    /// delete of its own. Default: 0.
    pub duplicate_chance: f64,
    /// Whether messages come in random order rather than oldest first. Default: false.
    pub reorder: bool,
}

impl Default for SqsOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            start: Timestamp::now(),
            latency: Duration::ZERO,
            duplicate_chance: 0.0,
            reorder: false,
        }
    }
}

/// A simulated SQS. Clones share it.
#[derive(Debug, Clone)]
pub struct Sqs {
    options: SqsOptions,
    clock: Clock,
    queues: Arc<Mutex<BTreeMap<String, SqsQueue>>>,
}

impl Sqs {
    /// An SQS with no queues.
    pub fn new(options: SqsOptions) -> Self {
        Self { clock: Clock::starting_at(options.start), options, queues: Arc::default() }
    }

    /// SQS's JSON protocol at `POST /`. Signatures are not checked.
    pub fn router(&self) -> axum::Router {
        routes::router(self.clone())
    }

    /// The queue of this name, made if there is none.
    pub fn create_queue(&self, name: &str) -> SqsQueue {
        let mut queues = self.queues.lock();
        queues
            .entry(name.to_owned())
            .or_insert_with(|| SqsQueue::new(name, &self.options, self.clock))
            .clone()
    }

    /// The queue of this name, if there is one.
    pub fn queue(&self, name: &str) -> Option<SqsQueue> {
        self.queues.lock().get(name).cloned()
    }
}
