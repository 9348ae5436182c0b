//! A node is one running process that uses the database.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The id of one run of one process.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
pub struct NodeId(pub String);

impl NodeId {
    pub fn random(rng: &mut fastrand::Rng) -> Self {
        Self(format!("{:012x}", rng.u64(..1 << 48)))
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A running process that uses the database.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct NodeStatus {
    pub id: NodeId,
    /// The name of the machine that it runs on.
    pub host: String,
    /// Its process id on that machine.
    pub pid: u32,
    /// Whether it is a service, rather than a command that will soon exit.
    pub service: bool,
    /// The version of trueshelf that it runs.
    pub version: String,
    /// When it started.
    #[schemars(with = "crate::schema::Time")]
    pub started_at: Timestamp,
    /// The queues that it consumes.
    pub queues: Vec<QueueReport>,
    /// Up to 20 of its background tasks whose last pass failed.
    pub failing_tasks: Vec<FailingTask>,
}

/// How one node's consumer of one queue is doing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct QueueReport {
    /// The queue, as the configuration names it.
    pub queue: String,
    /// When a poll last succeeded.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub last_poll_at: Option<Timestamp>,
    /// How many messages it has received.
    pub received: u64,
    /// How many messages it has deleted from the queue.
    pub deleted: u64,
    /// How many messages it stored but couldn't delete. They will come again as duplicates.
    pub delete_failures: u64,
    /// What is wrong now, if anything is.
    pub problem: Option<String>,
}

/// A background task whose last pass failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct FailingTask {
    /// What the task does.
    pub task: String,
    /// When the first of its failures in a row happened.
    #[schemars(with = "crate::schema::Time")]
    pub since: Timestamp,
    /// Why the last pass failed.
    pub error: String,
}
