//! Which problems a destination hears of, and when.

use std::time::Duration;

use jiff::Timestamp;

use crate::problem::{Problem, ProblemKind};

/// A part of the feed that a destination follows with a position of its own. While a problem waits to have lasted
/// long enough it holds back later problems, which must wait longer anyway, and no alert or other change.
#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Lane {
    /// Every change, where no problem waits.
    All,
    /// The `problem.*` changes. This lane is never ahead of the other.
    Problems,
    Others,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ProblemInterest {
    /// None stands for all.
    pub kinds: Vec<ProblemKind>,
    /// Of a problem that ends sooner, neither the start nor the end is sent.
    pub min_duration: Duration,
}

/// What to do with a `problem.*` change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sending {
    Now,
    Never,
    /// The problem is open, and has yet to last long enough.
    NotYet,
}

impl ProblemInterest {
    /// `told` is the problem as the feed told of it at `told_at`, and `current` is how it stands `now`.
    pub fn judge(&self, told: &Problem, told_at: Timestamp, current: &Problem, now: Timestamp) -> Sending {
        let is_wanted = self.kinds.is_empty() || self.kinds.contains(&told.kind);
        if !(is_wanted && told.is_worth_telling() && current.is_worth_telling()) {
            return Sending::Never;
        }
        // A read closes a problem as of its start, and the opening may have been sent while that read ran. So a
        // closing goes by when it was saved, and no one is left thinking that the problem goes on.
        let end = if told.closed_at.is_some() { Some(told_at) } else { current.closed_at };
        // An opening in the future is from a clock that was wrong, and mustn't wait for that time to come.
        let lasted = end.unwrap_or(now).duration_since(told.opened_at).unsigned_abs();
        match end {
            _ if lasted >= self.min_duration => Sending::Now,
            Some(_) => Sending::Never,
            None => Sending::NotYet,
        }
    }
}
