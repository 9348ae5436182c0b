//! When a destination is sent its reports.
//!
//! A round of reports is named by the local date on which it is due. Each date comes once whatever the clocks do, so
//! a change of daylight saving time can neither repeat a round nor skip one.

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::problem::Period;

/// After a longer outage, the next report leaves out what came before.
const MOST_DAYS: i64 = 31;
/// A change of time zone can put the local date back by up to this.
const WIDEST_ZONE_GAP_DAYS: i64 = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct ReportSchedule {
    /// The day of a weekly report. A daily one has none.
    pub weekday: Option<Weekday>,
    /// A time that the clocks skip is taken as an hour later, and one that they repeat as the first.
    pub at: Time,
    pub zone: TimeZone,
}

/// One report for each seller.
#[derive(Debug, Clone, PartialEq)]
pub struct Round {
    pub date: Date,
    /// The whole days before `date` that no earlier round covered.
    pub period: Period,
}

impl ReportSchedule {
    /// The last round to have come due.
    pub fn latest(&self, now: Timestamp) -> Round {
        let is_due = |date: &Date| {
            self.weekday.is_none_or(|weekday| weekday == date.weekday())
                && self.zone.to_timestamp(date.to_datetime(self.at)).is_ok_and(|at| at <= now)
        };
        let date = self.today(now).series((-1).day()).find(is_due).expect("the calendar goes back further");
        self.round(date - if self.weekday.is_some() { 7.days() } else { 1.day() }, date)
    }

    /// The round that follows the one of `last`, if one is due. It stands for all that were missed.
    pub fn next_after(&self, last: Date, now: Timestamp) -> Option<Round> {
        let Round { date, .. } = self.latest(now);
        (date > last).then(|| self.round(last, date))
    }

    /// Whether a round can have been sent on `date`, or a clock was wrong.
    pub fn has_come(&self, date: Date, now: Timestamp) -> bool {
        date <= self.today(now) + WIDEST_ZONE_GAP_DAYS.days()
    }

    fn today(&self, now: Timestamp) -> Date {
        self.zone.to_datetime(now).date()
    }

    /// The round of `date`, where the one before was on `last`.
    pub fn round(&self, last: Date, date: Date) -> Round {
        let first = last.max(date - MOST_DAYS.days());
        // Only a day that the zone left out of its calendar has no length.
        let mut starts = first.series((-1).day());
        let period = starts.find_map(|first| Period::days(first, date - 1.day(), self.zone.clone()).ok());
        Round { date, period: period.expect("one of two days has a length") }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    fn in_berlin(weekday: Option<Weekday>) -> ReportSchedule {
        ReportSchedule { weekday, at: time(2, 30, 0, 0), zone: TimeZone::get("Europe/Berlin").unwrap() }
    }

    /// When each round is sent by a service that looks every half hour, and how many hours it covers.
    fn rounds(schedule: &ReportSchedule, from: &str, days: usize) -> Vec<(String, i64)> {
        let start: Timestamp = from.parse().unwrap();
        let mut last = schedule.latest(start).date;
        let look = |now| {
            let Round { date, period } = schedule.next_after(last, now)?;
            last = date;
            Some((format!("{now}"), period.until().duration_since(period.since()).as_hours()))
        };
        start.series(30.minutes()).take(48 * days).filter_map(look).collect()
    }

    #[test]
    fn a_time_that_the_clocks_skip_or_repeat_gives_one_round_a_day() {
        let each = |rounds: [(&str, i64); 3]| rounds.map(|(at, hours)| (at.to_owned(), hours));
        assert_eq!(
            rounds(&in_berlin(None), "2026-03-27T12:00Z", 3),
            each([("2026-03-28T01:30:00Z", 24), ("2026-03-29T01:30:00Z", 24), ("2026-03-30T00:30:00Z", 23)])
        );
        assert_eq!(
            rounds(&in_berlin(None), "2026-10-23T12:00Z", 3),
            each([("2026-10-24T00:30:00Z", 24), ("2026-10-25T00:30:00Z", 24), ("2026-10-26T01:30:00Z", 25)])
        );
    }

    #[test]
    fn a_weekly_round_covers_the_seven_days_before_its_weekday() {
        let sent = rounds(&in_berlin(Some(Weekday::Monday)), "2026-03-24T12:00Z", 10);
        assert_eq!(sent, [("2026-03-30T00:30:00Z".to_owned(), 7 * 24 - 1)]);
    }

    #[test]
    fn one_round_stands_for_those_that_an_outage_missed() {
        let now = "2026-06-10T12:00Z".parse().unwrap();
        let start = |last| in_berlin(None).next_after(last, now).unwrap().period.since().to_string();
        assert_eq!(start(date(2026, 6, 7)), "2026-06-06T22:00:00Z");
        assert_eq!(start(date(2020, 1, 1)), "2026-05-09T22:00:00Z");
    }
}
