//! A simulated Amazon Selling Partner API and a simulated SQS, for the demo, tests and benchmarks.
//!
//! This crate is internal to trueshelf: its API can change in any release.
//!
//! It shares no wire types with the client, so that one mistake can't agree with itself. All time is
//! [`tokio::time`] and all chance is seeded, so a run on a paused clock replays from its seed and start.

mod accounts;
mod amazon;
mod catalog;
mod clock;
mod control;
mod ids;
mod marketplace;
mod server;
mod sqs;

pub use accounts::{APPLICATION_ID, AWS_ACCOUNT_ID, CLIENT_ID, CLIENT_SECRET, refresh_token};
pub use amazon::{
    Amazon, AmazonOptions, ByteOrderMark, Calls, Cause, Charset, Destination, DestinationResource, Effect,
    Expected, Fate, Fault, FbaStock, Flaw, Hold, Issue, Listing, Location, Notification, Operation,
    ReportLayout, ReportOutcome, ReportPlan, Request, Role, Sale, ShopperView, Submission, Subscription,
    Variation, Write,
};
pub use catalog::Catalog;
pub use marketplace::{CA, DE, EUROPE, JP, MX, Region, UK, US};
pub use server::serve;
pub use sqs::{
    Delivery, Depth, EntryResult, MessageAttribute, OutgoingMessage, QueueStats, SentMessage, Sqs, SqsAction,
    SqsEffect, SqsError, SqsOptions, SqsQueue,
};
