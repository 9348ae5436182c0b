//! Asking for a listing to be read again, and waiting until it has been.

use std::time::Duration;

use serde::Serialize;
use tokio::time::{Instant, sleep};
use trueshelf_core::listing::{Listing, ListingWithDocument, Progress};
use trueshelf_core::{ListingKey, Obstacle, SellerId};

use crate::{Engine, World};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How much longer a refresh waits for the stock at Amazon, which may give the listing's reason.
const WAIT_FOR_STOCK: Duration = Duration::from_secs(2);

/// A request to read a listing again.
#[derive(Debug, Clone)]
pub struct RefreshRequest {
    /// The listing need not be known yet.
    pub key: ListingKey,
    /// How long to give Amazon first, as after a write to it.
    pub delay: Duration,
    /// How long to wait for the read, once the delay is over; none, to answer at once.
    pub wait: Option<Duration>,
}

/// The listing after a refresh.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Refreshed {
    /// Whether the read that was asked for has been saved.
    pub verified: bool,
    /// What holds up that read, if it is still to come and anything does.
    pub obstacle: Option<Obstacle>,
    /// The listing as it stands. Where Amazon has never had it, it is `not_found` with no document, and
    /// isn't kept.
    #[serde(flatten)]
    pub listing: ListingWithDocument,
}

/// Why a refresh was not taken.
#[derive(Debug, thiserror::Error)]
pub enum RefreshError {
    /// Nothing would ever read it.
    #[error("seller {:?} is not configured for marketplace {:?}", .0.seller_id.as_str(), .0.marketplace_id.label())]
    NotConfigured(ListingKey),
    /// Nothing would read it until the seller is resumed.
    #[error("{0} is paused: resume it first")]
    Paused(SellerId),
    /// The delay is over [`Progress::LONGEST_REFRESH_DELAY`].
    #[error("a refresh can be delayed by at most 24 hours")]
    DelayTooLong,
    /// The database failed.
    #[error(transparent)]
    Store(#[from] trueshelf_store::Error),
}

impl Engine {
    /// Makes a listing dirty and first in line. Waiting relies on a service to do the read.
    pub async fn refresh(
        &self,
        RefreshRequest { key, delay, wait }: RefreshRequest,
    ) -> Result<Refreshed, RefreshError> {
        if self.settings().is_paused(&key.seller_id) {
            return Err(RefreshError::Paused(key.seller_id));
        }
        let storefront = key.storefront();
        if self.settings().account_of(&storefront).is_none() {
            return Err(RefreshError::NotConfigured(key));
        }
        if delay > Progress::LONGEST_REFRESH_DELAY {
            return Err(RefreshError::DelayTooLong);
        }
        let (asked, not_before) = self.store.refresh(key.clone(), delay).await?;
        let started = Instant::now();
        let mut verified_at = None;
        loop {
            let Some(current) = self.store.listing(key.clone()).await? else {
                let listing = Listing::never_listed(key, asked.generation, self.store.now());
                let listing = ListingWithDocument { listing, document: None };
                return Ok(Refreshed { verified: true, obstacle: None, listing });
            };
            let listing = &current.listing;
            // A clock that is put back meanwhile dates the read before the request.
            let verified = listing.applied_generation >= asked.generation
                && (delay.is_zero() || listing.verified_at >= Some(not_before));
            let awaits_stock = verified
                && verified_at.get_or_insert_with(Instant::now).elapsed() < WAIT_FOR_STOCK
                && self.store.is_stock_due(key.clone()).await?;
            let is_late = wait.is_none_or(|wait| started.elapsed() >= delay.saturating_add(wait));
            if (verified && !awaits_stock) || is_late {
                let obstacle = if verified { None } else { self.obstacle(&storefront).await? };
                return Ok(Refreshed { verified, obstacle, listing: current });
            }
            sleep(LOOK_EVERY.max(delay.saturating_sub(started.elapsed()))).await;
        }
    }

    /// As [`refresh`](Self::refresh), but does the read itself if no service owns the seller.
    pub async fn refresh_and_read(
        &self,
        request: RefreshRequest,
        world: World,
    ) -> Result<Refreshed, RefreshError> {
        self.while_reading(world, self.refresh(request)).await
    }
}
