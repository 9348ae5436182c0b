use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ProblemKind;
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
