//! The settings of a simulated SQS.

use std::time::Duration;

use jiff::Timestamp;

#[derive(Debug, Clone)]
pub struct SqsOptions {
    /// With `start`, decides every identifier and every random choice.
    pub seed: u64,
    /// The wall-clock time at which the simulator is made. Default: now.
    pub start: Timestamp,
    /// How long an answer takes after its call has had its effect. Default: no time.
    pub latency: Duration,
    /// The chance that a message's first delivery leaves a copy behind, with the same id. The copy needs a
    /// delete of its own. FIFO queues make none. Default: 0.
    pub duplicate_chance: f64,
    /// Whether messages come in random order rather than oldest first. A FIFO queue shuffles only its
    /// groups. Default: false.
    pub reorder: bool,
}

impl Default for SqsOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            start: Timestamp::now(),
            latency: Duration::ZERO,
            duplicate_chance: 0.0,
            reorder: false,
        }
    }
}
