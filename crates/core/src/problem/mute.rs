use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Moment, ProblemKind};
use crate::schema::Time;
use crate::{ListingKey, MarketplaceId, SellerId, Sku};

/// Someone's decision that a problem needs no attention.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mute {
    /// When it ends by itself, if it does.
    #[schemars(with = "Option<Time>")]
    pub until: Option<Timestamp>,
    /// Why, for other people.
    pub note: Option<String>,
    /// The user or token that set it.
    pub by: String,
    /// When it was set.
    #[schemars(with = "Time")]
    pub at: Timestamp,
}

impl Mute {
    pub fn holds_at(&self, at: Timestamp) -> bool {
        self.until.is_none_or(|until| at < until)
    }
}

/// When a mute is to end, as people say it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MuteEnd {
    /// With the problems that are open now.
    Closed,
    /// Only when someone ends it.
    Unmuted,
    At(Moment),
}

impl FromStr for MuteEnd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "closed" => Ok(Self::Closed),
            "unmuted" => Ok(Self::Unmuted),
            moment => moment
                .parse()
                .map(Self::At)
                .map_err(|expected| format!("{expected}; or `closed` or `unmuted`")),
        }
    }
}

impl MuteEnd {
    /// For [`Mute::until`].
    pub fn time(self, now: Timestamp, zone: &TimeZone) -> Result<Option<Timestamp>, String> {
        let Self::At(moment) = self else { return Ok(None) };
        match moment.as_deadline(now, zone)? {
            until if until > now => Ok(Some(until)),
            _ => Err("that time has passed".to_owned()),
        }
    }
}

/// One kind of problem of one SKU.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct MuteTarget {
    pub seller_id: SellerId,
    /// It is null for all of the seller's marketplaces.
    pub marketplace_id: Option<MarketplaceId>,
    pub sku: Sku,
    pub kind: ProblemKind,
}

impl MuteTarget {
    pub fn covers(&self, key: &ListingKey, kind: ProblemKind) -> bool {
        self.kind == kind
            && self.seller_id == key.seller_id
            && self.sku == key.sku
            && self.marketplace_id.as_ref().is_none_or(|id| *id == key.marketplace_id)
    }
}

/// A mute of one kind of problem for one SKU, which also mutes the problems that open while it lasts.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SkuMute {
    #[serde(flatten)]
    pub target: MuteTarget,
    #[serde(flatten)]
    pub mute: Mute,
}

impl SkuMute {
    /// The one of `mutes` that a problem gets if it opens `at` that time: the one that lasts longest.
    pub fn for_problem(mutes: &[Self], key: &ListingKey, kind: ProblemKind, at: Timestamp) -> Option<Mute> {
        let covering = mutes.iter().filter(|it| it.target.covers(key, kind) && it.mute.holds_at(at));
        covering.map(|it| &it.mute).max_by_key(|mute| mute.until.unwrap_or(Timestamp::MAX)).cloned()
    }
}
