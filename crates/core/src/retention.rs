//! The time by which retention judges what is old.
//!
//! A clock that jumps ahead makes everything look expired, and deleting can't be undone. So retention goes by
//! the time that it has seen pass. A jump and a long shutdown look alike, and both are believed only slowly.

use std::time::Duration;

use jiff::Timestamp;

/// A step that is believed at once is at most a tenth of the shortest retention, and within these.
const SMALLEST_JUMP: Duration = Duration::from_mins(5);
const LARGEST_STEP: Duration = Duration::from_hours(24);
/// A clock that has run this long since its jump is right.
const TRUSTED_AFTER: Duration = Duration::from_hours(30 * 24);

/// Retention's own clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RetentionClock {
    /// What the clock said at the last look.
    pub seen: Timestamp,
    /// The time that is believed.
    pub believed: Timestamp,
    /// How long the clock has been seen to run since it got ahead of that.
    pub doubted_for: Duration,
}

impl RetentionClock {
    /// Takes a look at the clock, and gives the time to go by. `shortest` is the shortest retention.
    pub fn advance(&mut self, now: Timestamp, shortest: Duration) -> Timestamp {
        let step = Duration::try_from(now.duration_since(self.seen)).unwrap_or_default();
        let behind = Duration::try_from(self.seen.duration_since(self.believed)).unwrap_or_default();
        if step <= (shortest / 10).clamp(SMALLEST_JUMP, LARGEST_STEP) {
            self.doubted_for += step;
            let caught_up = if self.doubted_for >= TRUSTED_AFTER { now } else { self.believed + 2 * step };
            self.believed = self.believed.max(caught_up.min(now));
        } else if step > behind {
            self.doubted_for = Duration::ZERO;
        }
        if self.believed >= now {
            self.doubted_for = Duration::ZERO;
        }
        self.seen = now;
        self.believed.min(now)
    }
}
