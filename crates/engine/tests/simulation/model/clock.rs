//! The database's clock, which can jump ahead and be put back while true time goes on.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use crate::stage::START;

/// Retention takes a step of up to this for time that has passed.
const BELIEVED_AT_ONCE: Duration = Duration::from_mins(5);

pub(super) struct Clock {
    pub(super) started: Instant,
    pub(super) ahead: Duration,
    first_jump: Option<Instant>,
    small_jumps: Duration,
}

impl Clock {
    pub(super) fn new() -> Self {
        Self { started: Instant::now(), ahead: Duration::ZERO, first_jump: None, small_jumps: Duration::ZERO }
    }

    pub(super) fn now(&self) -> Timestamp {
        START + self.started.elapsed() + self.ahead
    }

    pub(super) fn jump(&mut self, by: Duration) {
        self.ahead = by;
        self.first_jump.get_or_insert_with(Instant::now);
        if by <= BELIEVED_AT_ONCE {
            self.small_jumps += by;
        }
    }

    /// How much older than it is retention may take something to be. It can't tell a jump from a long
    /// shutdown, so it catches up by at most a second each second.
    pub(super) fn retention_error(&self) -> Duration {
        self.small_jumps + self.first_jump.map_or(Duration::ZERO, |at| at.elapsed())
    }
}
