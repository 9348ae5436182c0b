//! Simulated SQS queues, standard and FIFO, with the duplicates, reordering and failures that emulators lack.

mod attributes;
mod batch;
mod error;
mod faults;
mod fifo;
mod message;
mod messages;
mod queue;
mod routes;
mod wire_message;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

pub use self::error::SqsError;
pub use self::faults::{SqsAction, SqsEffect};
pub use self::message::{Delivery, MessageAttribute, OutgoingMessage, SentMessage};
pub use self::messages::{Depth, EntryResult};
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
    /// delete of its own. FIFO queues make none. Default: 0.
    pub duplicate_chance: f64,
    /// Whether messages come in random order rather than oldest first. A FIFO queue shuffles only its
    /// groups. Default: false.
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

    /// The queue of this name, made if there is none. A name that ends in `.fifo` makes a FIFO queue.
    pub fn create_queue(&self, name: &str) -> SqsQueue {
        let mut queues = self.queues.lock();
        queues
            .entry(name.to_owned())
            .or_insert_with(|| SqsQueue::new(name, &self.options, self.clock))
            .clone()
    }

    /// `CreateQueue`, with attributes such as `("ContentBasedDeduplication", "true")`.
    pub fn create_queue_with(&self, name: &str, attributes: &[(&str, &str)]) -> Result<SqsQueue, SqsError> {
        let given = attributes.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        attributes::create_queue(self, name, given)
    }

    /// `StartMessageMoveTask`, finished at once: sends each visible message of `dead_letters` again, with a new
    /// id and time, to `destination` or else to the queue that it came from. Returns how many moved.
    pub fn move_messages(
        &self,
        dead_letters: &SqsQueue,
        destination: Option<&SqsQueue>,
    ) -> Result<usize, SqsError> {
        let feeds_it =
            |queue: &SqsQueue| queue.redrive().is_some_and(|(to, _)| to.name() == dead_letters.name());
        if !self.queues.lock().values().any(feeds_it) {
            return Err(SqsError::invalid_parameter(
                "Source queue must be configured as a Dead Letter Queue.",
            ));
        }
        if destination.is_some_and(|queue| queue.is_fifo() != dead_letters.is_fifo()) {
            return Err(SqsError::invalid_parameter("The two queues must be of the same type."));
        }
        Ok(dead_letters.send_again(|source| destination.cloned().or_else(|| self.queue_at(source?))))
    }

    fn queue_at(&self, arn: &str) -> Option<SqsQueue> {
        self.queue(arn.rsplit(':').next()?)
    }

    /// The queue of this name, if there is one.
    pub fn queue(&self, name: &str) -> Option<SqsQueue> {
        self.queues.lock().get(name).cloned()
    }
}
