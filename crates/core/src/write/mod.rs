//! Write checks: what a user's software sent to Amazon, and whether it took effect.

pub mod forms;
mod sent;
mod want;

pub use sent::{Answer, BatchName, Sent, WriteId};
pub use want::{Amount, EVERYONE, Entry, Want};
