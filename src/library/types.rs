//! What goes into a [`Shelf`](crate::Shelf), and what comes out.

use std::fmt;

use trueshelf_core::{InvalidId, ListingKey};

/// What names a listing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub(super) ListingKey);

impl Key {
    /// Each part is taken exactly as given. Fails if one is empty, holds a NUL or is absurdly long.
    pub fn new(seller_id: &str, marketplace_id: &str, sku: &str) -> Result<Self, Error> {
        let parse = || -> Result<_, InvalidId> {
            Ok(ListingKey {
                seller_id: seller_id.parse()?,
                marketplace_id: marketplace_id.parse()?,
                sku: sku.parse()?,
            })
        };
        parse().map(Self).map_err(|error| Error::InvalidKey(error.to_string()))
    }

    /// Amazon's merchant id.
    pub fn seller_id(&self) -> &str {
        self.0.seller_id.as_str()
    }

    /// Amazon's id for the store.
    pub fn marketplace_id(&self) -> &str {
        self.0.marketplace_id.as_str()
    }

    /// The seller's name for the product.
    pub fn sku(&self) -> &str {
        self.0.sku.as_str()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What became of an event.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ingested {
    /// It is new, and its listing is dirty.
    Accepted,
    /// It was already stored, and nothing changed.
    Duplicate,
    /// It is kept apart for an operator, and no listing changed.
    #[non_exhaustive]
    Held {
        /// Such as `conflict` or `malformed`.
        reason: &'static str,
        /// What exactly is wrong.
        detail: String,
    },
}

/// How your adapter's read ended.
#[derive(Debug, Clone)]
pub struct ReadResult {
    pub(super) key: Key,
    pub(super) answer: Answer,
}

#[derive(Debug, Clone)]
pub(super) enum Answer {
    Found(String),
    NotFound,
    Failed(String),
}

impl ReadResult {
    /// Amazon gave this item, as JSON, for `key`.
    pub fn found(key: Key, item: impl Into<String>) -> Self {
        Self { key, answer: Answer::Found(item.into()) }
    }

    /// getListingsItem answered `NOT_FOUND` for `key`.
    pub fn not_found(key: Key) -> Self {
        Self { key, answer: Answer::NotFound }
    }

    /// The read failed. `error` is stored, so keep secrets out of it.
    pub fn failed(key: Key, error: impl Into<String>) -> Self {
        Self { key, answer: Answer::Failed(error.into()) }
    }
}

/// What became of a read. After any but the first, the listing is as it was and stays dirty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finished {
    /// The listing now is what the read found.
    Applied,
    /// An event came while the read ran.
    Overtaken,
    /// The read took so long that the seller has had another owner.
    OwnershipLost,
    /// The read had failed.
    Failed,
}

/// A listing as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// `unknown`, `buyable`, `not_buyable`, `incomplete` or `not_found`.
    pub state: &'static str,
    /// `failing`, `dirty`, `unconfirmed` or `clean`.
    pub freshness: &'static str,
    /// How many times it has been declared changed.
    pub generation: u64,
    /// The generation that the last accepted read started from.
    pub applied_generation: u64,
    /// Amazon's item as last read, as JSON.
    pub document: Option<String>,
}

/// How much is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Events.
    pub inbox: u64,
    /// Listings, in every state.
    pub listings: u64,
    /// Listings never read, or changed since.
    pub dirty: u64,
    /// Held messages.
    pub held: u64,
}

/// Why a call did nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The parts don't make a key.
    #[error("invalid key: {0}")]
    InvalidKey(String),
    /// A ticket for this key is still out.
    #[error("{0} is already being read")]
    AlreadyReading(Key),
    /// Another process, such as `trueshelf run`, is reading this key's seller.
    #[error("another process is reading the seller of {0}")]
    OwnedElsewhere(Key),
    /// The result is for another key than its ticket, isn't an item, or is past the JSON limits.
    #[error("the result was refused: {0}")]
    ResultRefused(String),
    /// The database failed. Don't acknowledge an event that met this.
    #[error(transparent)]
    Storage(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(super) fn storage(error: trueshelf_store::Error) -> Self {
        Self::Storage(error.into())
    }
}
