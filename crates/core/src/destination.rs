//! A destination, such as a webhook, follows the change feed from its own cursor.

use jiff::Timestamp;
use serde::Serialize;

use crate::cursor::FeedCursor;
use crate::node::NodeId;

/// How far delivery to one destination has got.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct DestinationStatus {
    /// The destination's name in the configuration.
    pub name: String,
    /// The kind of destination: `webhook`, `slack` or `sqs`.
    pub kind: String,
    /// The live node that delivers to it, if there is one.
    pub node: Option<NodeId>,
    /// Every change that it wants up to this cursor was delivered or skipped.
    pub cursor: FeedCursor,
    /// How many entries the feed has after that cursor, whether or not the destination wants them.
    pub behind: u64,
    /// How many changes it has taken.
    pub delivered: u64,
    /// How many times an operator has skipped a change that it refused.
    pub skipped: u64,
    /// When it last took a change.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub last_delivered_at: Option<Timestamp>,
    /// Why delivery is failing. It is null unless the last attempt failed.
    pub failing: Option<DeliveryFailure>,
    /// The cursor of the change that it didn't take.
    pub refused: Option<FeedCursor>,
    /// When a service last had it configured.
    #[schemars(with = "crate::schema::Time")]
    pub configured_at: Timestamp,
}

impl DestinationStatus {
    /// The status in a word or two.
    pub fn condition(&self) -> &'static str {
        match self {
            Self { node: None, .. } => "not running",
            Self { failing: Some(_), .. } => "failing",
            Self { behind: 0, .. } => "up to date",
            _ => "delivering",
        }
    }
}

/// Why a destination isn't getting past one change.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct DeliveryFailure {
    /// How many attempts in a row have failed.
    pub failures: u32,
    /// When the first of them failed.
    #[schemars(with = "crate::schema::Time")]
    pub since: Timestamp,
    /// Why the last of them failed.
    pub error: String,
    /// When the next attempt is due.
    #[schemars(with = "crate::schema::Time")]
    pub next_attempt_at: Timestamp,
}

/// Where a replay starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReplayFrom {
    /// With the oldest change that is kept.
    Oldest,
    /// With the next change to happen.
    Now,
    After(FeedCursor),
}

impl std::str::FromStr for ReplayFrom {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "oldest" => Ok(Self::Oldest),
            "now" => Ok(Self::Now),
            _ => {
                text.parse().map(Self::After).map_err(|_| "expected a cursor of the feed, `oldest` or `now`")
            }
        }
    }
}
