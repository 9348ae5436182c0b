//! Consuming an SQS queue.

mod consumer;
mod http_client;
mod recover;
mod settings;
mod sqs;
mod storing;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use trueshelf_core::event::MessageKind;

pub(crate) use consumer::Consumer;
pub use recover::{DeadLetters, Recovered};
pub use settings::QueueSettings;
pub(crate) use sqs::SqsQueue;
pub use sqs::{QueueAddress, Sqs};

/// The most messages in one call, of any kind.
pub const BATCH: usize = 10;

/// A queue to consume.
pub struct QueueSource {
    /// What to call it in logs and in status.
    pub name: String,
    /// The way to it.
    pub queue: Arc<dyn Queue>,
    /// What its messages are.
    pub carries: MessageKind,
    /// How many long polls to keep open.
    pub pollers: usize,
}

/// One receipt of one message.
#[derive(Debug, Clone)]
pub struct Message {
    /// The handle for deleting it. It is no part of the event's identity.
    pub receipt: String,
    /// What was sent.
    pub body: String,
    /// The queue's id for it, which is the same on each delivery.
    pub id: Option<String>,
    /// When the queue took it.
    pub sent_at: Option<Timestamp>,
    /// Its group, on a FIFO queue alone: on any other a group promises no order.
    pub group: Option<String>,
    /// What its sender, or SQS in giving up on it, said of it.
    pub attributes: BTreeMap<String, String>,
}

/// Why a whole call failed, for an operator.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct QueueError(pub String);

/// What became of one entry of a batch. A call can succeed while its entries fail.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    /// It was done.
    Done,
    /// It wasn't, and may be if it is tried again.
    Failed(String),
    /// It never will be: the receipt is spent.
    Refused(String),
}

/// SQS, or a simulation of it. Each batch has from one to [`BATCH`] receipts, and gets as many entries.
#[async_trait]
pub trait Queue: Send + Sync + 'static {
    /// Waits up to `wait` for up to `most` messages, and hides them for `hide_for`.
    async fn receive(
        &self,
        most: usize,
        wait: Duration,
        hide_for: Duration,
    ) -> Result<Vec<Message>, QueueError>;

    /// The queue's settings and counts, by SQS's names for them.
    async fn attributes(&self) -> Result<BTreeMap<String, String>, QueueError>;

    /// Deletes messages.
    async fn delete(&self, receipts: &[String]) -> Result<Vec<Entry>, QueueError>;

    /// Hides messages for `hide_for` from now; zero gives them back.
    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<Vec<Entry>, QueueError>;
}
