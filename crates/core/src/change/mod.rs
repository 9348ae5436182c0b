//! The entries of the change feed.

mod data;
mod differences;
mod kind;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;

pub use crate::cursor::{FeedCursor, InvalidCursor};
pub use data::{
    AssignmentChange, Content, DestinationTest, Detail, EventHeld, IssueDetail, ListingChange, NoDetail,
    SellerPurged,
};
pub use differences::{Difference, differences};
pub use kind::ChangeType;

use crate::listing::Step;
use crate::words::ChangeSummary;

/// One entry of the change feed.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Change {
    /// The entry's place in the feed.
    pub cursor: FeedCursor,
    /// The type of change, such as `listing.state_changed`.
    #[serde(rename = "type")]
    pub kind: String,
    /// When the change was recorded.
    #[schemars(with = "crate::schema::Time")]
    pub at: Timestamp,
    /// What changed. Its shape depends on the type.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub data: Box<RawValue>,
}

impl Change {
    pub fn summary(&self) -> ChangeSummary {
        ChangeSummary::of(&self.kind, self.data.get())
    }
}

/// What has happened to one listing lately. Both lists are newest first.
#[derive(Debug, Clone)]
pub struct Timeline {
    /// Its events and reads.
    pub steps: Vec<(Timestamp, Step)>,
    /// What those reads found.
    pub changes: Vec<Change>,
}
