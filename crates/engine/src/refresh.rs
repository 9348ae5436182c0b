//! Asking for a listing to be read again, and waiting until it has been.

use std::time::Duration;

use serde::Serialize;
use tokio::time::{Instant, sleep};
use trueshelf_core::ListingKey;
use trueshelf_core::listing::ListingWithDocument;

use crate::{Engine, World};

/// The longest that a refresh can be put off.
pub const MAX_REFRESH_DELAY: Duration = Duration::from_secs(24 * 3600);

const LOOK_EVERY: Duration = Duration::from_millis(50);

/// A request to read a listing again.
#[derive(Debug, Clone)]
pub struct RefreshRequest {
    /// Which. It need not be known yet.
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
    /// The listing as it stands.
    #[serde(flatten)]
    pub listing: ListingWithDocument,
}

/// Why a refresh was not taken.
#[derive(Debug, thiserror::Error)]
pub enum RefreshError {
    /// Nothing would ever read it.
    #[error("seller {:?} is not configured for marketplace {:?}", .0.seller_id.as_str(), .0.marketplace_id.label())]
    NotConfigured(ListingKey),
    /// The delay is over [`MAX_REFRESH_DELAY`].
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
        let storefront = key.storefront();
        if !self.settings().accounts().iter().any(|account| account.storefronts().any(|it| it == storefront))
        {
            return Err(RefreshError::NotConfigured(key));
        }
        if delay > MAX_REFRESH_DELAY {
            return Err(RefreshError::DelayTooLong);
        }
        let (asked, not_before) = self.store.refresh(key.clone(), delay).await?;
        let started = Instant::now();
        loop {
            let unread = || ListingWithDocument { listing: asked.clone(), document: None };
            let current = self.store.listing(key.clone()).await?.unwrap_or_else(unread);
            let verified = current.listing.applied_generation >= asked.generation
                && current.listing.verified_at >= Some(not_before);
            if verified || wait.is_none_or(|wait| started.elapsed() >= delay.saturating_add(wait)) {
                return Ok(Refreshed { verified, listing: current });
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
