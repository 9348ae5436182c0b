//! What happened to one seller's listings in a period.

mod stretches;
mod sums;

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Period, Problem, ProblemKind};
use crate::schema::Time;
use crate::{MarketplaceId, Region, SellerId, Sku};

/// A shorter break, such as a restart or a retry, is no more than the usual wait for a read.
pub const SHORTEST_UNREAD_PERIOD: Duration = Duration::from_mins(5);

const NOTE: &str = "Times are those of trueshelf's reads. A problem began some time before the read that found it, and \
                    ended some time before the read that found it gone.";

#[derive(Debug, Clone)]
pub struct ReportRequest {
    pub seller_id: SellerId,
    /// None stands for all.
    pub marketplaces: Vec<MarketplaceId>,
    pub period: Period,
    /// If not, muted problems count only in `totals.muted`.
    pub with_muted: bool,
    /// The most items in each list. Totals count everything.
    pub limit: usize,
}

/// As much of a problem as a report's sums need.
#[derive(Debug, Clone)]
pub struct ProblemSpan {
    pub id: u64,
    pub marketplace_id: MarketplaceId,
    pub sku: Sku,
    pub kind: ProblemKind,
    pub opened_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub preexisting: bool,
    pub muted: bool,
}

/// What broke, what was fixed and what is still open, for one seller and period. Variation parents are left out.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "ProblemReport")]
pub struct Report {
    pub seller_id: SellerId,
    /// The time zone whose calendar `days` follows.
    pub time_zone: String,
    #[serde(skip)]
    pub zone: TimeZone,
    /// The period's first instant.
    #[schemars(with = "Time")]
    pub since: Timestamp,
    /// The first instant after the period.
    #[schemars(with = "Time")]
    pub until: Timestamp,
    /// When the report was made. No hours are counted after this.
    #[schemars(with = "Time")]
    pub made_at: Timestamp,
    /// How to read the report's times.
    pub note: &'static str,
    /// Problems that closed before this time are not on record. It is null unless the period starts earlier.
    #[schemars(with = "Option<Time>")]
    pub recorded_since: Option<Timestamp>,
    pub totals: Totals,
    /// The totals of each kind that had any problem, the worst first.
    pub kinds: Vec<KindTotals>,
    /// The totals of each day.
    pub days: Vec<DayTotals>,
    /// The problems that opened in the period, other than preexisting ones: the worst kind first, then the longest.
    pub broke: Vec<ReportedProblem>,
    /// The problems that closed in the period, in the same order.
    pub fixed: Vec<ReportedProblem>,
    /// The problems that were open at the period's end, in the same order but with the muted last.
    pub still_open: Vec<ReportedProblem>,
    /// The listings that couldn't be bought for some of the period, the longest first.
    pub listings: Vec<ListingHours>,
    /// The periods in which listings couldn't be read: those that concern many listings first, then by time.
    pub unread: Vec<UnreadPeriod>,
}

impl Report {
    /// The period's first and last days.
    pub fn dates(&self) -> (Date, Date) {
        let date = |at| self.zone.to_datetime(at).date();
        (date(self.since), date(self.until - Duration::from_nanos(1)))
    }
}

/// The sums of a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "ReportTotals")]
pub struct Totals {
    /// How many problems opened.
    pub broke: u64,
    /// How many problems closed.
    pub fixed: u64,
    /// How many problems were open at the end.
    pub still_open: u64,
    /// How many problems that were open at the end are muted.
    pub muted: u64,
    /// How many listings couldn't be bought for some of the time.
    pub listings_unbuyable: u64,
    /// Their hours together. An hour in which a listing had two problems counts once.
    pub unbuyable_hours: f64,
    /// How many periods there were in which listings couldn't be read.
    pub unread_periods: u64,
}

/// The sums of one kind of problem.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct KindTotals {
    pub kind: ProblemKind,
    pub broke: u64,
    pub fixed: u64,
    pub still_open: u64,
    /// The hours in which it stopped sales, whatever else did too.
    pub unbuyable_hours: f64,
}

/// The sums of one day.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct DayTotals {
    #[schemars(with = "String", extend("format" = "date"))]
    pub date: Date,
    /// How much of the day is in the period. A whole day has 23 or 25 hours when the clocks change.
    pub hours: f64,
    pub broke: u64,
    pub fixed: u64,
    /// The hours of all the listings that couldn't be bought.
    pub unbuyable_hours: f64,
    /// The hours in which at least one listing couldn't be read.
    pub unread_hours: f64,
}

/// A problem as it is now, with its part in the period.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReportedProblem {
    #[serde(flatten)]
    pub problem: Problem,
    /// From its opening, even if that was before the period, to its closing or the period's end.
    pub lasted_hours: f64,
    /// The part of that which is in the period.
    pub hours_in_period: f64,
    /// The part of `hours_in_period` in which the listing couldn't be read.
    pub unread_hours: f64,
}

/// How long one listing couldn't be bought in the period.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ListingHours {
    pub marketplace_id: MarketplaceId,
    pub sku: Sku,
    /// An hour with two causes counts once.
    pub unbuyable_hours: f64,
    /// The part of that in which it couldn't be read, and is only presumed to have stayed unbuyable.
    pub unread_hours: f64,
    /// The hours of each cause, the worst first.
    pub causes: Vec<CauseHours>,
}

/// How long one kind of problem stopped a listing's sales.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct CauseHours {
    pub kind: ProblemKind,
    pub hours: f64,
}

/// A time in which one listing, a selling region or the whole seller couldn't be read.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct UnreadPeriod {
    /// The selling region, if it concerns all of the seller's listings there.
    pub region: Option<Region>,
    /// The listing's marketplace, if it concerns one listing.
    pub marketplace_id: Option<MarketplaceId>,
    /// The listing's SKU, if it concerns one listing.
    pub sku: Option<Sku>,
    #[schemars(with = "Time")]
    pub since: Timestamp,
    /// It is null if the period hasn't ended.
    #[schemars(with = "Option<Time>")]
    pub until: Option<Timestamp>,
    /// What stopped the reads.
    pub why: String,
}

impl UnreadPeriod {
    /// Whether it concerns anything in that marketplace.
    fn touches(&self, marketplace: &MarketplaceId) -> bool {
        self.marketplace_id.as_ref().is_none_or(|id| id == marketplace)
            && self.region.zip(marketplace.region()).is_none_or(|(ours, its)| ours == its)
    }

    /// Which listings it concerns, in words.
    pub fn subject(&self) -> String {
        match (&self.sku, &self.marketplace_id, self.region) {
            (Some(sku), Some(marketplace), _) => format!("{sku} in {}", marketplace.label()),
            (.., Some(region)) => format!("All listings in {region}"),
            _ => "All listings".to_owned(),
        }
    }
}
