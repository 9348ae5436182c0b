//! Simulated SQS queues, standard and FIFO, with the duplicates, reordering and failures that emulators lack.

mod attributes;
mod batch;
mod error;
mod faults;
mod fifo;
mod limits;
mod message;
mod messages;
mod options;
mod queue;
mod routes;
mod simulator;
mod wire_message;

pub use self::error::SqsError;
pub use self::faults::{SqsAction, SqsEffect};
pub use self::message::{Delivery, MessageAttribute, OutgoingMessage, SentMessage};
pub use self::messages::{Depth, EntryResult};
pub use self::options::SqsOptions;
pub use self::queue::{QueueStats, SqsQueue};
pub use self::simulator::Sqs;
