//! What has been going on, for the console's charts.

use jiff::Timestamp;

use crate::Calls;

/// The work done in one interval of time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Activity {
    pub from: Timestamp,
    /// New notifications and catalogue events.
    pub events: u64,
    /// Reads that events asked for.
    pub reads: u64,
    /// How long those took in all, from being due to being saved.
    pub read_ms: u64,
    pub calls: Calls,
    /// The most listings that were seen due.
    pub due: u64,
}
