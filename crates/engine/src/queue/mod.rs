//! Consuming an SQS queue.

mod client;
mod consumer;
mod health;
mod http_client;
mod recover;
mod settings;
mod sqs;
mod storing;

pub use client::{BATCH, Entry, Message, Queue, QueueError};
pub(crate) use consumer::Consumer;
pub use consumer::QueueSource;
pub use recover::{DeadLetters, Recovered};
pub use settings::QueueSettings;
pub(crate) use sqs::SqsQueue;
pub use sqs::{QueueAddress, Sqs};
