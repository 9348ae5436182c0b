//! The simulated Selling Partner API: the truth about listings, and the ways in which reads of it go wrong.
//!
//! A call is handled in one step when it arrives: authorised, charged, answered and recorded. Only the
//! sending of the answer waits, so a change made during a slow read gives a stale answer, as it can at Amazon.

mod auth;
mod call;
mod call_log;
mod cause;
mod destinations;
mod dispatch;
mod expected;
mod faults;
mod flaw;
mod hold;
mod index;
mod inventory;
mod item;
mod listing;
mod notification;
mod operation;
mod options;
mod query;
mod quota;
mod reads;
mod record;
mod reply;
mod report;
mod report_file;
mod reports;
mod routes;
mod search;
mod sellers;
mod setup;
mod shopper;
mod simulator;
mod state;
mod subscriptions;
mod truth;
mod writes;

pub use self::call_log::{Calls, Request};
pub use self::cause::Cause;
pub use self::destinations::{Destination, DestinationResource};
pub use self::expected::Expected;
pub use self::faults::{Effect, Fault};
pub use self::flaw::Flaw;
pub use self::hold::Hold;
pub use self::listing::{FbaStock, Issue, Listing, Location, Sale, Variation};
pub use self::notification::Notification;
pub use self::operation::Operation;
pub use self::options::AmazonOptions;
pub use self::report_file::{ByteOrderMark, Charset, ReportLayout, ReportOutcome, ReportPlan};
pub use self::sellers::Role;
pub use self::shopper::ShopperView;
pub use self::simulator::Amazon;
pub use self::subscriptions::Subscription;
pub use self::writes::{Fate, Submission, Write};
