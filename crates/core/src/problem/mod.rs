//! A problem is one thing that is wrong with one listing, from the read that found it to the read that found it gone.

mod kind;
mod links;
mod mute;
mod period;
mod report;
mod review;
mod tables;

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use kind::ProblemKind;
pub use mute::{Mute, MuteEnd, MuteTarget, SkuMute};
pub use period::{Moment, NamedPeriod, Period, time_zone};
pub use report::{
    CauseHours, DayTotals, KindTotals, ListingHours, ProblemSpan, Report, ReportRequest, ReportedProblem,
    SHORTEST_UNREAD_PERIOD, Totals, UnreadPeriod,
};
pub use review::{Finding, Review, review};
pub use tables::{ReportTable, problems_file};

use crate::ListingKey;
use crate::schema::Time;

/// One thing that is wrong with one listing, from the read that found it to the read that found it gone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ListingProblem")]
pub struct Problem {
    /// The number by which to mute it.
    pub id: u64,
    #[serde(flatten)]
    pub key: ListingKey,
    pub kind: ProblemKind,
    /// The cause in words, as the latest read that found it gave it.
    pub detail: String,
    /// When the read started that found it. It began some time before.
    #[schemars(with = "Time")]
    pub opened_at: Timestamp,
    /// When the read started that found it gone. It is null while the problem is open.
    #[schemars(with = "Option<Time>")]
    pub closed_at: Option<Timestamp>,
    /// Whether it was already there at an upgrade or a first sweep. If so, the feed has no `problem.opened` for it.
    pub preexisting: bool,
    /// Whether it is muted, or was when it closed.
    pub muted: bool,
    /// Who muted it, and why. It is null unless `muted`.
    pub mute: Option<Mute>,
    /// Whether it is open, not muted, and not a `variation_parent`.
    pub needs_attention: bool,
    /// The listing's product.
    pub asin: Option<String>,
    /// The product's name.
    pub title: Option<String>,
    /// Who ships the listing: `DEFAULT` for the seller, or a code such as `AMAZON_NA`.
    pub channel: Option<String>,
    /// Amazon's codes for the issues that cause it.
    pub issue_codes: Vec<String>,
    /// What to do next.
    pub advice: String,
    /// The SKU in its marketplace's Seller Central. It is null for a marketplace that trueshelf doesn't know.
    pub seller_central_url: Option<String>,
    /// The page that shoppers see in its marketplace.
    pub product_url: Option<String>,
}

/// What is stored of a problem. The rest of a [`Problem`] follows from it, its listing and the time.
#[derive(Debug, Clone, PartialEq)]
pub struct ProblemRecord {
    /// Zero until it is stored.
    pub id: u64,
    pub key: ListingKey,
    pub kind: ProblemKind,
    pub detail: String,
    pub issue_codes: Vec<String>,
    pub channel: Option<String>,
    pub opened_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub preexisting: bool,
    /// It may have run out.
    pub mute: Option<Mute>,
}

impl Problem {
    pub fn new(record: ProblemRecord, asin: Option<String>, title: Option<String>, now: Timestamp) -> Self {
        let ProblemRecord {
            id,
            key,
            kind,
            detail,
            issue_codes,
            channel,
            opened_at,
            closed_at,
            preexisting,
            mute,
        } = record;
        let mute = mute.filter(|mute| mute.holds_at(closed_at.unwrap_or(now)));
        Self {
            id,
            kind,
            detail,
            opened_at,
            closed_at,
            preexisting,
            muted: mute.is_some(),
            needs_attention: closed_at.is_none() && mute.is_none() && kind.needs_attention(),
            mute,
            channel,
            issue_codes,
            advice: kind.advice().to_owned(),
            seller_central_url: links::seller_central(&key),
            product_url: asin.as_deref().and_then(|asin| links::product_page(&key.marketplace_id, asin)),
            asin,
            title,
            key,
        }
    }

    /// Whether destinations should hear that it opened or closed.
    pub fn is_worth_telling(&self) -> bool {
        !self.muted && self.kind.needs_attention()
    }
}

/// Counts of open problems. Variation parents are in none of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct ProblemCounts {
    /// How many need attention.
    pub need_attention: u64,
    /// Those, for each kind that has any.
    pub kinds: BTreeMap<ProblemKind, u64>,
    /// How many are muted.
    pub muted: u64,
}

impl ProblemCounts {
    /// Adds `open` problems, of which some are `muted`.
    pub fn add(&mut self, kind: ProblemKind, open: u64, muted: u64) {
        if !kind.needs_attention() {
            return;
        }
        self.muted += muted;
        if open > muted {
            self.need_attention += open - muted;
            *self.kinds.entry(kind).or_default() += open - muted;
        }
    }
}

impl<'a> std::iter::Sum<&'a Self> for ProblemCounts {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            part.kinds.iter().for_each(|(kind, count)| total.add(*kind, *count, 0));
            total.muted += part.muted;
        }
        total
    }
}
