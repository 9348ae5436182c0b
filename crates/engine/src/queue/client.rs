//! What trueshelf asks of a queue, so that tests can put a simulation in place of SQS.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::timeout;

/// The most messages in one call, of any kind.
pub const BATCH: usize = 10;
/// How long a received message stays hidden, unless that is extended.
pub(super) const HIDE_FOR: Duration = Duration::from_secs(30);
/// How long past its own wait any call may take.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);
/// The attribute that SQS gives a message when it gives up on it.
pub(super) const SOURCE_ARN: &str = "DeadLetterQueueSourceArn";

/// One receipt of one message.
#[derive(Debug, Clone)]
pub struct Message {
    /// The handle for deleting it. It is no part of the event's identity.
    pub receipt: String,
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

impl Message {
    /// Its group, told apart from one of the same name in another queue.
    pub(super) fn group_in(&self, queue: &str) -> Option<String> {
        self.group.as_ref().map(|group| format!("{queue}/{group}"))
    }
}

/// Why a whole call failed, for an operator.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct QueueError(pub String);

/// What became of one entry of a batch. A call can succeed while its entries fail.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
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

    async fn delete(&self, receipts: &[String]) -> Result<Vec<Entry>, QueueError>;

    /// Hides messages for `hide_for` from now; zero gives them back.
    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<Vec<Entry>, QueueError>;
}

/// A connection can stay open and say nothing, whatever the wait that was asked for.
pub(super) async fn with_timeout<T>(
    wait: Duration,
    call: impl Future<Output = Result<T, QueueError>>,
) -> Result<T, QueueError> {
    let limit = wait + CALL_TIMEOUT;
    timeout(limit, call).await.unwrap_or_else(|_| Err(QueueError(format!("no answer within {limit:?}"))))
}
