//! Listings: what a read says, what it changes, and when the next one is due.

mod claim;
mod document;
mod explain;
mod facts;
mod fba_stock;
mod findings;
mod item;
mod loss;
mod offered;
mod presence;
mod price;
mod progress;
mod reason;
mod search;
mod snapshot;
mod state;
mod stores;
mod terms;
mod trail;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

pub use claim::Claim;
pub use document::{DATASETS, Document, DocumentError, Observation};
pub(crate) use facts::SELLER_FULFILLED;
pub use facts::{Facts, Issue};
pub use fba_stock::{FbaStock, InventoryRow};
pub(crate) use item::{Offer, is_amazons};
pub use loss::{Announced, Loss, LossKind};
pub use presence::Presence;
pub use price::Price;
pub use progress::{Cause, Due, Failure, Progress};
pub use reason::ReasonCode;
pub use search::{fold_case, search_text};
pub use snapshot::{Since, Snapshot};
pub use state::{Freshness, State};
pub use stores::{MOST_STORES, split_by_store};
pub use trail::{STEP_CHARS, Step, TRAIL_STEPS};

use crate::{Generation, ListingKey};

/// A listing as the API, the command line and the feed give it.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Listing {
    #[serde(flatten)]
    pub key: ListingKey,
    /// What the last accepted read found.
    pub state: State,
    /// Since when it has been as it is.
    #[serde(flatten)]
    pub since: Since,
    /// How far `state` and the facts can be trusted.
    pub freshness: Freshness,
    /// Why reads are failing.
    pub error: Option<String>,
    /// How many times the listing has been declared changed.
    pub generation: Generation,
    /// The generation that the last accepted read started from.
    pub applied_generation: Generation,
    /// When the last accepted read started.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub verified_at: Option<Timestamp>,
    /// When the next read is due, if one is.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub next_read_at: Option<Timestamp>,
    /// A number that rises with each of its changes in the feed.
    pub version: u64,
    /// What people ask of a listing.
    #[serde(flatten)]
    pub facts: Facts,
}

/// A listing, with Amazon's item as last read.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(rename = "ListingWithDocument")]
pub struct ListingWithDocument<D = Value> {
    #[serde(flatten)]
    pub listing: Listing,
    /// Amazon's item as it was last read. It is null if no read has found the listing.
    #[schemars(with = "Option<Value>")]
    pub document: Option<D>,
}

/// A listing in a list. Its document stays text, which takes a fraction of the memory and time of a tree.
pub type ListedListing = ListingWithDocument<Box<serde_json::value::RawValue>>;

/// What was known of a listing at some time.
#[derive(Debug, Clone, PartialEq)]
pub enum ListingAsOf {
    /// Its fields about reads are those of the read that first found it so.
    Known(Box<ListingWithDocument>),
    /// It was first read at this later time, or what came before is no longer kept.
    KnownOnlySince(Timestamp),
    NeverRead,
}

impl Listing {
    /// The answer for a key that a read at `at` found to be no listing, and that isn't kept.
    pub fn never_listed(key: ListingKey, generation: Generation, at: Timestamp) -> Self {
        let progress = Progress {
            generation,
            applied_generation: generation,
            verified_at: Some(at),
            ..Progress::default()
        };
        let mut snapshot = Snapshot::default().after(&Observation::NotFound, at);
        snapshot.facts.reason = Some("Amazon has no such listing".to_owned());
        Self::new(key, &progress, &snapshot)
    }

    /// Whether it is such an answer. One that is kept has been announced in the feed.
    pub fn is_never_listed(&self) -> bool {
        self.state == State::NotFound && self.version == 0
    }

    /// Puts a listing together from its two halves.
    pub fn new(key: ListingKey, progress: &Progress, snapshot: &Snapshot) -> Self {
        Self {
            key,
            state: snapshot.state,
            since: snapshot.since,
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
