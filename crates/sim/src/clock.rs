//! Wall-clock time that follows tokio's clock, paused or not.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

pub(crate) const DAY: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    start: Timestamp,
    started: Instant,
}

impl Clock {
    pub(crate) fn starting_at(start: Timestamp) -> Self {
        Self { start, started: Instant::now() }
    }

    /// In whole milliseconds, as on the wire, so that a date that was sent matches itself in a filter.
    pub(crate) fn now(&self) -> Timestamp {
        self.at(Instant::now())
    }

    pub(crate) fn at(&self, instant: Instant) -> Timestamp {
        let exact = self.start + (instant - self.started);
        Timestamp::from_millisecond(exact.as_millisecond()).unwrap_or(exact)
    }
}

/// Amazon's way of writing a time: `2026-03-02T09:14:05.392Z`.
pub(crate) fn with_millis(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// Sleeps, except for no time at all, which tokio would round up to the timer's next tick.
pub(crate) async fn pause(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}
