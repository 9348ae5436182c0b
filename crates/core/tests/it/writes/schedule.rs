//! When a check asks for reads.

use super::*;

/// The seconds at which a check has its listing read, if every read finds `item`.
fn reads(write: Value, item: &Value) -> Vec<i64> {
    let mut story = Story::with_no_baseline(write);
    while let Some(next) = story.checks[0].next_read_at {
        story.read((next.as_millisecond() - at(0).as_millisecond() + 999) / 1000, item.clone());
        assert!(story.reads.len() < 500);
    }
    story.reads.iter().map(|(second, _)| *second).collect()
}

#[test]
fn reads_back_off_from_the_usual_delay_to_the_deadline_and_then_keep_watch() {
    let pending = [60, 120, 180, 240, 300, 360, 540, 810, 1210, 1810, 2710, HOUR];
    let watch = [HOUR + 15 * MINUTE, 2 * HOUR, 7 * HOUR, 25 * HOUR];
    assert_eq!(reads(price("21"), &priced_at(20.0, "20")), [&pending[..], &watch].concat());
    assert_eq!(reads(price("21"), &priced_at(21.0, "21")), [60, HOUR + 300, 24 * HOUR + 300]);
}

#[test]
fn a_pending_check_is_read_at_its_deadline_however_short_or_long() {
    for (deadline, second) in [("0s", 1), ("2s", 2), ("30s", 30), ("7d", 168 * HOUR)] {
        let mut story = Story::with_no_baseline(price("21").with("deadline", deadline));
        let mut last = 0;
        while story.first().verdict == Verdict::Pending {
            let next = story.checks[0].next_read_at.unwrap().as_second() - at(0).as_second();
            last = next.max(last + 1);
            story.read(last, priced_at(20.0, "20"));
        }
        assert_eq!(last, second, "{deadline}");
    }
}

#[test]
fn checks_that_are_sent_one_by_one_fall_due_together() {
    let mut story = Story::default();
    for second in 1..=10 {
        story.send(second, price("21"));
    }
    assert!(story.checks.iter().all(|it| it.next_read_at == Some(at(70))));
}
