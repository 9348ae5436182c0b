//! Write checks: what a user's software sent to Amazon, and whether it took effect.
//!
//! Every form of input becomes a [`Sent`], and with the request's defaults a [`NewCheck`]. That is stored as a
//! [`Tracked`] check, which each read of its listing then judges, a field at a time.

mod check;
mod compare;
mod envelope;
mod field;
pub mod forms;
mod input;
mod judge;
mod new_check;
mod reading;
mod schedule;
mod sent;
mod summary;
mod tracked;
mod verdict;
mod want;

pub use check::{Evidence, FieldCheck, WriteCheck};
pub(crate) use field::{OFFER, STOCK};
pub use input::{MAX_CHECKS, Parts, read};
pub use new_check::{Defaults, NewCheck, checks_of};
pub use reading::{Baseline, Reading};
pub use sent::{Answer, BatchName, Sent, WriteId};
pub use summary::{TimeToLive, Times, WriteCount, WriteSummary};
pub use tracked::{Memory, Notice, Tracked};
pub use verdict::{Verdict, WriteKind};
pub use want::{Amount, EVERYONE, Entry, Want};
