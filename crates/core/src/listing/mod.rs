//! Listings: what a read says, what it changes, and when the next one is due.

mod claim;
mod document;
mod facts;
mod progress;
mod trail;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use claim::Claim;
pub(crate) use document::Offer;
pub use document::{DATASETS, Document, DocumentError, Observation};
pub(crate) use facts::SELLER_FULFILLED;
pub use facts::{Facts, Issue, Price, ReasonCode};
pub use progress::{Cause, Due, Failure, Progress};
pub use trail::{STEP_CHARS, Step, TRAIL_STEPS};

use crate::{Generation, ListingKey};

/// What the last accepted read found.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "ListingState")]
pub enum State {
    /// Never read.
    #[default]
    Unknown,
    /// Shoppers can buy it.
    Buyable,
    /// It exists, and can't be bought.
    NotBuyable,
    /// It exists, with no summary: Amazon has matched it to no product.
    Incomplete,
    /// Amazon answered 404. The last document is kept, and the listing can come back.
    NotFound,
}

/// How far a listing's state can be trusted: the first of these that applies.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Freshness {
    /// The last attempt to read it failed.
    Failing,
    /// It was never read, or was declared changed since.
    Dirty,
    /// The read disagrees with the latest notification, and follow-ups remain.
    Unconfirmed,
    /// A read was accepted against the latest generation.
    Clean,
}

/// A listing as the API, the command line and the feed give it.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Listing {
    /// Which listing.
    #[serde(flatten)]
    pub key: ListingKey,
    /// What the last accepted read found.
    pub state: State,
    /// The first read that found this state.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub state_since: Option<Timestamp>,
    /// How far to trust it.
    pub freshness: Freshness,
    /// Why reads are failing.
    pub error: Option<String>,
    /// The latest generation.
    pub generation: Generation,
    /// The generation that the last accepted read started from.
    pub applied_generation: Generation,
    /// When the last accepted read started.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub verified_at: Option<Timestamp>,
    /// When the next read is due, if one is.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub next_read_at: Option<Timestamp>,
    /// Rises with each change in the feed.
    pub version: u64,
    /// What people ask of a listing.
    #[serde(flatten)]
    pub facts: Facts,
}

/// A listing, with Amazon's item as last read.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ListingWithDocument {
    /// The listing.
    #[serde(flatten)]
    pub listing: Listing,
    /// Null if no read has found it.
    pub document: Option<Value>,
}

/// All that reads have established about a listing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    /// What the last accepted read found.
    pub state: State,
    /// The first read that found this state.
    pub state_since: Option<Timestamp>,
    /// Rises with each change in the feed.
    pub version: u64,
    /// What people ask of a listing.
    pub facts: Facts,
    /// Amazon's item as last read.
    pub document: Option<Value>,
}

impl Snapshot {
    /// The snapshot once `observation`, read at `at`, is accepted. Its version is still this one's.
    pub fn after(&self, observation: &Observation, at: Timestamp) -> Self {
        let (state, facts, document) = match observation {
            Observation::Found(document) => {
                (document.state(), Facts::of(document, at), Some(document.json().clone()))
            }
            Observation::NotFound => (State::NotFound, self.facts.clone().once_gone(), self.document.clone()),
        };
        let state_since = if state == self.state { self.state_since } else { Some(at) };
        Self { state, state_since, version: self.version, facts, document }
    }
}

impl Listing {
    /// Puts a listing together from its two halves.
    pub fn new(key: ListingKey, progress: &Progress, snapshot: &Snapshot) -> Self {
        Self {
            key,
            state: snapshot.state,
            state_since: snapshot.state_since,
            freshness: progress.freshness(),
            error: progress.error.clone(),
            generation: progress.generation,
            applied_generation: progress.applied_generation,
            verified_at: progress.verified_at,
            next_read_at: progress.due.map(|due| due.at),
            version: snapshot.version,
            facts: snapshot.facts.clone(),
        }
    }
}
