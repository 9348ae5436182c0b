//! A listing's latest events and reads, in a form that SQL can add to and cut without reading it.

use jiff::Timestamp;
use strum::VariantArray;

use super::Cause;
use crate::event::NotificationKind;

/// How many steps a listing keeps.
pub const TRAIL_STEPS: usize = 16;
/// A letter, and the time in hexadecimal milliseconds.
pub const STEP_CHARS: usize = 12;

/// Something that happened to a listing. Its value is the letter that it is stored as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
#[repr(u8)]
pub enum Step {
    /// A notification of its status came.
    StatusEvent = b's',
    /// A notification of its issues came.
    IssuesEvent = b'i',
    /// A notification of its quantity came.
    QuantityEvent = b'q',
    /// An operator asked for a read.
    RefreshAsked = b'a',
    /// A read that an operator asked for was saved.
    ReadForRefresh = b'R',
    /// A read that a notification asked for was saved.
    ReadForEvent = b'E',
    /// A follow-up read was saved.
    ReadToFollowUp = b'F',
    /// A read that a write check asked for was saved.
    ReadForWrite = b'W',
    /// A read that a sweep asked for was saved.
    ReadForSweep = b'S',
    /// A read was dropped, since there was news while it ran.
    Overtaken = b'o',
    Failed = b'x',
}

impl Step {
    /// Puts this step at the front of `trail`.
    pub fn record(self, at: Timestamp, trail: &mut String) {
        trail.insert_str(0, &format!("{}{}", self as u8 as char, Self::time_text(at)));
        trail.truncate(TRAIL_STEPS * STEP_CHARS);
    }

    /// A time as it follows a step's letter. Later ones sort later.
    pub fn time_text(at: Timestamp) -> String {
        format!("{:011x}", at.as_millisecond().clamp(0, (1 << 44) - 1))
    }

    /// The steps of a trail, newest first, less any that only a later release knows.
    pub fn all_in(trail: &str) -> Vec<(Timestamp, Self)> {
        let step = |chunk: &[u8]| {
            let step = Self::VARIANTS.iter().find(|step| **step as u8 == chunk[0])?;
            let millis = i64::from_str_radix(str::from_utf8(&chunk[1..]).ok()?, 16).ok()?;
            Some((Timestamp::from_millisecond(millis).ok()?, *step))
        };
        trail.as_bytes().chunks_exact(STEP_CHARS).filter_map(step).collect()
    }
}

impl From<NotificationKind> for Step {
    fn from(kind: NotificationKind) -> Self {
        match kind {
            NotificationKind::Status => Self::StatusEvent,
            NotificationKind::Issues => Self::IssuesEvent,
            NotificationKind::Quantity => Self::QuantityEvent,
        }
    }
}

impl From<Cause> for Step {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Refresh => Self::ReadForRefresh,
            Cause::Event => Self::ReadForEvent,
            Cause::FollowUp => Self::ReadToFollowUp,
            Cause::Write => Self::ReadForWrite,
            Cause::Sweep => Self::ReadForSweep,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trail_keeps_its_newest_steps() {
        let mut trail = String::new();
        let at = |second| Timestamp::from_second(second).unwrap();
        (0..40).for_each(|second| Step::StatusEvent.record(at(second), &mut trail));
        Step::from(Cause::Sweep).record(at(1_800_000_000), &mut trail);

        let steps = Step::all_in(&trail);
        assert_eq!(steps.len(), TRAIL_STEPS);
        assert_eq!(steps[..2], [(at(1_800_000_000), Step::ReadForSweep), (at(39), Step::StatusEvent)]);
    }
}
