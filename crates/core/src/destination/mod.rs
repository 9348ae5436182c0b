//! A destination, such as a webhook, follows the change feed from its own cursor.

mod problems;
mod reports;

use jiff::Timestamp;
use serde::Serialize;

pub use problems::{Lane, ProblemInterest, Sending};
pub use reports::{ReportSchedule, Round};

use crate::cursor::FeedCursor;
use crate::node::NodeId;
use crate::problem::Moment;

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
    /// How many entries the feed has that it has yet to look at, whether or not it wants them. Problems that are
    /// waiting out its `min_duration` aren't counted.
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
    /// That change in words.
    pub refused_summary: Option<String>,
    /// When a service last had it configured.
    #[schemars(with = "crate::schema::Time")]
    pub configured_at: Timestamp,
}

impl DestinationStatus {
    /// Whether it gets nothing until an operator resumes it.
    pub fn is_stopped(&self) -> bool {
        self.failing.as_ref().is_some_and(|failure| failure.stopped_at.is_some())
    }

    /// The status in a word or two.
    pub fn condition(&self) -> &'static str {
        match self {
            _ if self.is_stopped() => "stopped",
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
    /// The start of what the receiver said then, less any word of its URL.
    pub reply: Option<String>,
    /// When the next attempt is due, unless the destination is stopped.
    #[schemars(with = "crate::schema::Time")]
    pub next_attempt_at: Timestamp,
    /// When the receiver answered 410 Gone, which stops the destination until it is resumed.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub stopped_at: Option<Timestamp>,
}

/// A destination that has just passed over a change.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Skipped {
    #[serde(flatten)]
    pub status: DestinationStatus,
    /// What it passed over, and why.
    pub change: SkippedChange,
}

/// A change that an operator had a destination pass over, and that can still be sent.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct SkippedChange {
    /// The destination's name in the configuration.
    pub destination: String,
    /// The change's place in the feed. For Slack, it is the last of those that the message summed up.
    pub cursor: FeedCursor,
    /// The change in words.
    pub summary: String,
    /// Why it wasn't delivered.
    pub error: String,
    /// The start of what the receiver said, less any word of its URL.
    pub reply: Option<String>,
    /// The user or token that skipped it.
    pub actor: String,
    /// When it was skipped.
    #[schemars(with = "crate::schema::Time")]
    pub skipped_at: Timestamp,
}

/// Where a replay starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReplayFrom {
    /// With the oldest change that is kept.
    Oldest,
    /// With the next change to happen.
    Now,
    After(FeedCursor),
    /// With the first change that is kept of those since this time.
    Since(Moment),
}

impl std::str::FromStr for ReplayFrom {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "oldest" => Ok(Self::Oldest),
            "now" => Ok(Self::Now),
            _ => {
                let time = |_| text.parse().map(Self::Since);
                let start = text.parse().map(Self::After).or_else(time);
                start.map_err(|_| "expected a cursor of the feed, a time, `oldest` or `now`")
            }
        }
    }
}
