//! What is reported about one seller.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::node::NodeId;
use crate::problem::ProblemCounts;
use crate::sweep::SweepStatus;
use crate::{AccountStatus, SellerId};

/// The status of one seller.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct SellerStatus {
    /// The live node that reads the seller's listings, if there is one.
    pub owner: Option<NodeId>,
    /// How many of its notifications are stored.
    pub events: u64,
    /// When its last notification came.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub last_event_at: Option<Timestamp>,
    /// How many listings it has, in every state.
    pub listings: u64,
    /// Its open problems.
    pub problems: ProblemCounts,
    #[serde(flatten)]
    pub backlog: Backlog,
    #[serde(flatten)]
    pub notifications: NotificationStats,
    /// The status of each kind of sweep in each of its marketplaces.
    pub sweeps: Vec<SweepStatus>,
    /// The status of its account with Amazon in each selling region.
    pub accounts: Vec<AccountStatus>,
}

/// Counts of the listings that have a read ahead. One listing may be in several counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Backlog {
    /// How many listings were never read or have changed since, whether or not their reads are failing.
    pub dirty: u64,
    /// How many listings are waiting to be read now.
    pub due: u64,
    /// Those of `due` that need a call each.
    #[serde(skip)]
    pub due_by_get: u64,
    /// How many listings' last read failed.
    pub failing: u64,
    /// How many listings' last read disagrees with their notification.
    pub unconfirmed: u64,
    /// How many listings' reads keep being overtaken by new notifications.
    pub contended: u64,
    /// Since when the longest waiting listing has gone without its read. A failed or dropped read doesn't reset it.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub oldest_due_at: Option<Timestamp>,
    /// Those of `dirty` that aren't failing.
    #[serde(skip)]
    pub only_dirty: u64,
}

/// How promptly and completely one seller's notifications come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct NotificationStats {
    /// When the last notification of each type came.
    #[schemars(with = "BTreeMap<String, crate::schema::Time>")]
    pub last_event_by_type: BTreeMap<&'static str, Timestamp>,
    /// How many changes only a sweep found, though Amazon has a type of notification for them.
    pub missed_changes: u64,
    /// How many changes a sweep found before their notification came.
    pub late_changes: u64,
    /// The mean time, over the last day, from a change until Amazon sent its notification.
    pub amazon_delay_ms: Option<u64>,
    /// The mean time from Amazon's sending a notification until trueshelf stored it.
    pub queue_delay_ms: Option<u64>,
    /// The mean time from storing a notification until the read that it asked for was saved.
    pub read_delay_ms: Option<u64>,
}

/// What a purge removed.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Purged {
    /// The seller whose data was erased.
    pub seller_id: SellerId,
    /// How many rows were removed from each table that had any.
    pub rows: BTreeMap<&'static str, u64>,
}
