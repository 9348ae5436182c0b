//! The time that retention believes.

use std::time::Duration;

use trueshelf_core::retention::RetentionClock;

use crate::support::at;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// The time believed after a look at each of these, all in seconds.
fn believed_after(looks: impl IntoIterator<Item = i64>) -> i64 {
    let mut clock = RetentionClock { seen: at(0), believed: at(0), doubted_for: Duration::ZERO };
    let believed = looks.into_iter().map(|second| clock.advance(at(second), Duration::from_hours(7 * 24)));
    believed.reduce(|_, latest| latest).unwrap().duration_since(at(0)).as_secs()
}

fn hourly(from: i64, days: i64) -> impl Iterator<Item = i64> {
    (0..=days * 24).map(move |hour| from + hour * HOUR)
}

#[test]
fn a_steady_clock_is_believed() {
    assert_eq!(believed_after(hourly(0, 3)), 3 * DAY);
}

#[test]
fn a_jump_is_not_believed_and_costs_nothing_once_it_is_put_back() {
    assert_eq!(believed_after([60 * DAY]), 0);
    assert_eq!(believed_after(hourly(20_000 * DAY, 1)), 2 * DAY);
    assert_eq!(believed_after(hourly(60 * DAY, 1).chain(hourly(DAY, 2))), 3 * DAY);
    assert_eq!(believed_after([-20_000 * DAY, HOUR, 2 * HOUR]), 2 * HOUR);
}

#[test]
fn a_long_shutdown_is_made_up_for_in_as_long_again_or_a_month() {
    assert_eq!(believed_after(hourly(3 * DAY, 3)), 6 * DAY);
    assert_eq!(believed_after(hourly(20_000 * DAY, 30)), 20_030 * DAY);
}
