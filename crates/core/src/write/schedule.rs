//! When a check wants its listing read.
//!
//! Each time is rounded to a grid, so that checks which were sent one by one fall due together and share a call.

use std::time::Duration;

use jiff::Timestamp;

/// Amazon says that a write usually shows in one to five minutes.
const USUAL_STEP: Duration = Duration::from_mins(1);
const SHORTEST_STEP: Duration = Duration::from_secs(1);
/// Reads come a step apart for this many, and then back off.
const STEADY_STEPS: u32 = 6;
const LONGEST_GAP: Duration = Duration::from_mins(30);

/// How long a verdict can still change.
pub(super) const WATCHED_FOR: Duration = Duration::from_hours(24);
const AFTER_SUCCESS: [Duration; 2] = [Duration::from_hours(1), WATCHED_FOR];
const AFTER_DOUBT: [Duration; 4] =
    [Duration::from_mins(15), Duration::from_hours(1), Duration::from_hours(6), WATCHED_FOR];
const WATCH_GRID: Duration = Duration::from_mins(5);

/// The reads of a check that is pending.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    pub(super) accepted_at: Timestamp,
    pub(super) deadline_at: Timestamp,
}

impl Schedule {
    /// A short deadline says that the write is expected sooner.
    pub(super) fn step(self) -> Duration {
        (self.deadline_at.duration_since(self.accepted_at).unsigned_abs() / 5)
            .clamp(SHORTEST_STEP, USUAL_STEP)
    }

    pub(super) fn at_once(self) -> Timestamp {
        rounded_up(self.accepted_at + Duration::from_millis(1), self.grid())
    }

    pub(super) fn first(self) -> Timestamp {
        self.by_deadline(self.accepted_at + self.step())
    }

    pub(super) fn after(self, read_at: Timestamp) -> Timestamp {
        let age = read_at.duration_since(self.accepted_at).unsigned_abs();
        let gap = if age < self.step() * STEADY_STEPS { self.step() } else { (age / 2).min(LONGEST_GAP) };
        // A read starts a little after its time, which must not push the next one a whole square on.
        self.by_deadline(read_at + gap - self.grid() / 2)
    }

    fn grid(self) -> Duration {
        self.step() / 6
    }

    fn by_deadline(self, at: Timestamp) -> Timestamp {
        rounded_up(at.min(self.deadline_at), self.grid())
    }
}

/// The next read of a check that was settled at `settled_at`, if its watch has any left.
pub(super) fn watch(settled_at: Timestamp, read_at: Timestamp, is_sure: bool) -> Option<Timestamp> {
    let delays: &[Duration] = if is_sure { &AFTER_SUCCESS } else { &AFTER_DOUBT };
    let next = delays.iter().map(|delay| settled_at + *delay).find(|at| *at > read_at)?;
    Some(rounded_up(next, WATCH_GRID))
}

fn rounded_up(at: Timestamp, grid: Duration) -> Timestamp {
    let past = at.as_millisecond().rem_euclid(grid.as_millis() as i64).cast_unsigned();
    if past == 0 { at } else { at + Duration::from_millis(grid.as_millis() as u64 - past) }
}
