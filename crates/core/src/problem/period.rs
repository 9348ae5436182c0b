//! Times and stretches of time as people name them, by the calendar of a time zone.

use std::str::FromStr;
use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ToSpan};

use crate::{parse_duration, parse_time, quoted};

const MOST_DAYS: u64 = 400;
const OUT_OF_RANGE: &str = "that time is too far away";

/// Finds a time zone by its IANA name. The rules are built in, so that every node has the same, with the old names
/// that browsers still give and that some systems leave out.
pub fn time_zone(name: &str) -> Result<TimeZone, String> {
    let zone = TimeZoneDatabase::bundled().get(name.trim()).ok().filter(|zone| zone.iana_name().is_some());
    zone.ok_or_else(|| {
        format!("{} is no time zone; expected a name such as Europe/Berlin or UTC", quoted(name))
    })
}

/// A time that may depend on when and where it is said.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    At(Timestamp),
    Day(Date),
    /// This long from now, in whichever direction makes sense.
    FromNow(Duration),
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("now") {
            return Ok(Self::FromNow(Duration::ZERO));
        }
        // Parsed freely, a time with no offset would pass for its date.
        let day = Date::strptime("%Y-%m-%d", text).ok().map(Self::Day);
        day.or_else(|| parse_time(text, Timestamp::UNIX_EPOCH).ok().map(Self::At))
            .or_else(|| parse_duration(text).ok().map(Self::FromNow))
            .ok_or_else(|| {
                "expected a date such as 2026-09-16, a time with its offset such as 2026-09-16T10:00:00Z, or a \
                 length of time such as 24h"
                    .to_owned()
            })
    }
}

impl Moment {
    /// As the start of something past: a day's first instant, or that long ago.
    pub fn as_start(self, now: Timestamp, zone: &TimeZone) -> Result<Timestamp, String> {
        match self {
            Self::At(at) => Ok(at),
            Self::Day(date) => start_of(date, zone),
            Self::FromNow(length) => now.checked_sub(length).map_err(|_| OUT_OF_RANGE.to_owned()),
        }
    }

    /// As the end of something past. A day is included whole.
    pub fn as_end(self, now: Timestamp, zone: &TimeZone) -> Result<Timestamp, String> {
        match self {
            Self::Day(date) => end_of(date, zone),
            other => other.as_start(now, zone),
        }
    }

    /// As the end of something that starts now.
    pub fn as_deadline(self, now: Timestamp, zone: &TimeZone) -> Result<Timestamp, String> {
        match self {
            Self::FromNow(length) => now.checked_add(length).map_err(|_| OUT_OF_RANGE.to_owned()),
            other => other.as_end(now, zone),
        }
    }
}

/// Whole days, named by the calendar. A week starts on Monday.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum NamedPeriod {
    Today,
    Yesterday,
    /// Today is the last of them.
    #[default]
    SevenDays,
    ThisWeek,
    LastWeek,
    ThisMonth,
    LastMonth,
    /// The month that starts on this date.
    Month(Date),
}

impl FromStr for NamedPeriod {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text.trim() {
            "today" => Self::Today,
            "yesterday" => Self::Yesterday,
            "this_week" => Self::ThisWeek,
            "last_week" => Self::LastWeek,
            "this_month" => Self::ThisMonth,
            "last_month" => Self::LastMonth,
            month => Self::Month(Date::strptime("%Y-%m-%d", format!("{month}-01")).map_err(|_| {
                "expected today, yesterday, this_week, last_week, this_month, last_month, or a month such as 2026-09"
            })?),
        })
    }
}

impl NamedPeriod {
    pub fn resolve(self, now: Timestamp, zone: TimeZone) -> Result<Period, String> {
        let today = zone.to_datetime(now).date();
        let monday = today - i64::from(today.weekday().to_monday_zero_offset()).days();
        let month = |date: Date| (date.first_of_month(), date.last_of_month());
        let (first, last) = match self {
            Self::Today => (today, today),
            Self::Yesterday => (today - 1.day(), today - 1.day()),
            Self::SevenDays => (today - 6.days(), today),
            Self::ThisWeek => (monday, monday + 6.days()),
            Self::LastWeek => (monday - 7.days(), monday - 1.day()),
            Self::ThisMonth => month(today),
            Self::LastMonth => month(today.first_of_month() - 1.day()),
            Self::Month(first) => month(first),
        };
        Period::days(first, last, zone)
    }
}

/// A stretch of time, and the time zone whose days it is counted in.
#[derive(Debug, Clone, PartialEq)]
pub struct Period {
    since: Timestamp,
    until: Timestamp,
    zone: TimeZone,
}

impl Period {
    /// `until` is the first instant after it.
    pub fn new(since: Timestamp, until: Timestamp, zone: TimeZone) -> Result<Self, String> {
        if until <= since {
            Err("the period ends before it starts".to_owned())
        } else if until.duration_since(since).unsigned_abs() > Duration::from_hours(24 * MOST_DAYS + 1) {
            Err(format!("a period can be at most {MOST_DAYS} days"))
        } else {
            Ok(Self { since, until, zone })
        }
    }

    /// From the start of `first` to the end of `last`.
    pub fn days(first: Date, last: Date, zone: TimeZone) -> Result<Self, String> {
        Self::new(start_of(first, &zone)?, end_of(last, &zone)?, zone)
    }

    pub fn since(&self) -> Timestamp {
        self.since
    }

    pub fn until(&self) -> Timestamp {
        self.until
    }

    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Each date that it touches, with the part of the period that falls on it. A day isn't always 24 hours long.
    pub(super) fn each_day(&self) -> Vec<(Date, Timestamp, Timestamp)> {
        let mut days = Vec::new();
        let mut start = self.since;
        for date in self.zone.to_datetime(self.since).date().series(1.day()) {
            if start >= self.until {
                break;
            }
            let end = end_of(date, &self.zone).map_or(self.until, |end| end.clamp(start, self.until));
            days.push((date, start, end));
            start = end;
        }
        days
    }
}

fn start_of(date: Date, zone: &TimeZone) -> Result<Timestamp, String> {
    zone.to_timestamp(date.at(0, 0, 0, 0)).map_err(|_| OUT_OF_RANGE.to_owned())
}

fn end_of(date: Date, zone: &TimeZone) -> Result<Timestamp, String> {
    start_of(date.tomorrow().map_err(|_| OUT_OF_RANGE)?, zone)
}
