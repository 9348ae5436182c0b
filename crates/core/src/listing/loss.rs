//! A read that finds less of a listing than there was.
//!
//! In Amazon's own incidents every get says 404, or every status is empty, for hours, and no notification
//! marks the start or the end. So a loss that no one announced is saved, and then checked again.

use std::time::Duration;

use jiff::Timestamp;

use super::{Claim, Observation, Presence};
use crate::event::NotificationKind;

/// After reads have agreed for this long, a loss is taken as lasting.
const SETTLED_AFTER: Duration = Duration::from_hours(24);

/// The losses that notifications have told of, as a bit for each [`Presence`]. One change sends several
/// notifications in any order, so each adds to these, where only the latest has its [`Claim`] kept.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Announced(pub u32);

impl Announced {
    /// Those of one notification. One that says only that the status changed bears out any.
    pub fn by(kind: NotificationKind, claim: Option<&Claim>) -> Self {
        let any = &[Presence::Gone, Presence::Incomplete, Presence::Hidden, Presence::Discoverable];
        let losses =
            claim.map_or(if kind == NotificationKind::Status { &any[..] } else { &[] }, Claim::losses);
        Self(losses.iter().map(|loss| 1 << *loss as u32).sum())
    }

    fn has(self, loss: Presence) -> bool {
        self.0 & 1 << loss as u32 != 0
    }
}

/// What was lost, and whether anyone said so.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum LossKind {
    /// It can't be bought or has no status left, and no notification said so.
    Unbuyable,
    /// It is gone, and no notification said so.
    Vanished,
    /// It is gone, as a notification said.
    Deleted,
    /// Reads have yet to show what a notification promised, or a new listing has no status. That is common, so
    /// it starts no wave, but it joins one.
    Lagging,
}

/// A loss that has neither been made good nor lasted a day.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Loss {
    /// The read that found it.
    pub at: Timestamp,
    pub kind: LossKind,
    /// What there was before, and will be once it recovers.
    pub from: Presence,
    /// It is one of many, and so is read again for as long as it lasts.
    pub in_wave: bool,
}

impl Loss {
    /// The loss that stands once a read at `at` has found `observation`, where the last found `before`.
    pub(super) fn after(
        last: Option<Self>,
        announced: Announced,
        claim: Option<&Claim>,
        is_first_read: bool,
        before: Presence,
        observation: &Observation,
        at: Timestamp,
    ) -> Option<Self> {
        let found = Presence::of(observation);
        let standing = last.filter(|loss| found < loss.from && at < loss.at + SETTLED_AFTER);
        let is_announced = announced.has(found);
        let lost = standing.filter(|loss| loss.kind != LossKind::Lagging);
        let had = lost.map_or(before, |loss| loss.from.max(before));
        let is_new_and_hidden = is_first_read && found == Presence::Hidden && !is_announced;
        let usual = if is_new_and_hidden { Presence::Discoverable } else { Presence::Gone };
        let promised = claim.map_or(usual, |claim| claim.presence().max(usual));

        let kind = match standing.map(|loss| loss.kind) {
            Some(kind) if found == before && !is_announced => kind,
            Some(LossKind::Lagging) if found >= before => (!is_announced).then_some(LossKind::Lagging)?,
            _ if found >= had => (found < promised).then_some(LossKind::Lagging)?,
            _ if found > Presence::Gone => (!is_announced).then_some(LossKind::Unbuyable)?,
            _ if is_announced => LossKind::Deleted,
            _ => LossKind::Vanished,
        };
        Some(Self {
            at: standing.filter(|_| found >= before).map_or(at, |loss| loss.at),
            kind,
            from: if kind == LossKind::Lagging {
                standing.map_or(promised, |it| it.from.max(promised))
            } else {
                had
            },
            in_wave: standing.is_some_and(|loss| loss.in_wave),
        })
    }

    /// None where a notification bears it out, though a wave has it read again all the same.
    pub(super) fn doubted_since(self) -> Option<Timestamp> {
        (self.kind != LossKind::Deleted).then_some(self.at)
    }

    /// When to check on it, after a read at `read_at`.
    pub(super) fn follow_up(self, read_at: Timestamp, confirm_after: &[Duration]) -> Option<Timestamp> {
        let is_unannounced = matches!(self.kind, LossKind::Unbuyable | LossKind::Vanished);
        let first_checks = next_follow_up(self.at, read_at, confirm_after).filter(|_| is_unannounced);
        let interval = confirm_after.iter().max().filter(|_| self.in_wave);
        let wave_check = interval.and_then(|interval| next_follow_up(read_at, read_at, &[*interval]));
        first_checks.into_iter().chain(wave_check).min()
    }
}

/// The first of the follow-ups, counted from `since`, that comes after the read at `read_at`.
pub(super) fn next_follow_up(since: Timestamp, read_at: Timestamp, delays: &[Duration]) -> Option<Timestamp> {
    delays.iter().filter_map(|delay| since.checked_add(*delay).ok()).filter(|at| *at > read_at).min()
}
