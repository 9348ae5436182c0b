//! The handle on a simulated SQS: making and finding its queues.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::attributes::{Attributes, REDRIVE, check_values, invalid_value, redrive_policy};
use super::batch::is_plain_name;
use super::limits::LONGEST_NAME;
use super::{SqsError, SqsOptions, SqsQueue, fifo};
use crate::clock::Clock;

/// A simulated SQS. Clones share it.
#[derive(Debug, Clone)]
pub struct Sqs {
    pub(super) options: SqsOptions,
    clock: Clock,
    queues: Arc<Mutex<BTreeMap<String, SqsQueue>>>,
}

impl Sqs {
    /// An SQS with no queues.
    pub fn new(options: SqsOptions) -> Self {
        Self { clock: Clock::starting_at(options.start), options, queues: Arc::default() }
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
        self.create_checked(name, given)
    }

    /// Makes the queue, or accepts that it exists if it has the same attributes.
    pub(super) fn create_checked(&self, name: &str, mut given: Attributes) -> Result<SqsQueue, SqsError> {
        let is_fifo = name.ends_with(fifo::SUFFIX);
        if name.len() > LONGEST_NAME || !is_plain_name(name.strip_suffix(fifo::SUFFIX).unwrap_or(name)) {
            return Err(SqsError::invalid_parameter(
                "A queue name has 1 to 80 letters, digits, hyphens and underscores, and may end in .fifo.",
            ));
        }
        check_values(&given, is_fifo)?;
        let redrive = given.get(REDRIVE).map(|policy| {
            let redrive =
                self.parse_redrive(policy).filter(|(dead_letters, _)| dead_letters.is_fifo() == is_fifo);
            redrive.ok_or_else(|| invalid_value(REDRIVE))
        });
        let redrive = redrive.transpose()?;
        if let Some((dead_letters, max_receives)) = &redrive {
            given.insert(REDRIVE.into(), redrive_policy(&dead_letters.arn(), *max_receives));
        }

        if let Some(queue) = self.queue(name) {
            let existing = queue.attributes();
            return match given.iter().find(|&(attribute, value)| existing.get(attribute) != Some(value)) {
                Some((attribute, _)) => {
                    let why = format!("A queue of this name exists with another value of {attribute}.");
                    Err(SqsError::new("QueueAlreadyExists", why))
                }
                None => Ok(queue),
            };
        }
        let queue = self.create_queue(name);
        queue.set_given_attributes(given);
        if let Some((dead_letters, max_receives)) = redrive {
            queue.redrive_to(&dead_letters, max_receives);
        }
        Ok(queue)
    }

    fn parse_redrive(&self, policy: &str) -> Option<(SqsQueue, u32)> {
        let policy: Value = serde_json::from_str(policy).ok()?;
        let dead_letters = self.queue_at(policy["deadLetterTargetArn"].as_str()?)?;
        let max_receives = match &policy["maxReceiveCount"] {
            Value::Null => 10,
            Value::String(text) => text.parse().ok()?,
            number => number.as_u64()?.try_into().ok()?,
        };
        (1..=1_000).contains(&max_receives).then_some((dead_letters, max_receives))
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

    pub(super) fn queue_at(&self, arn: &str) -> Option<SqsQueue> {
        self.queue(arn.rsplit(':').next()?)
    }

    /// The queue of this name, if there is one.
    pub fn queue(&self, name: &str) -> Option<SqsQueue> {
        self.queues.lock().get(name).cloned()
    }
}
