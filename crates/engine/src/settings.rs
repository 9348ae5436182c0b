//! The part of the configuration that the tasks use, and that a reload replaces.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use trueshelf_amazon::{Application, SecretSource};
use trueshelf_core::alert::Thresholds;
use trueshelf_core::event::Scope;
use trueshelf_core::sweep::Schedule;
use trueshelf_core::warehouse::MismatchRequest;
use trueshelf_core::{MarketplaceId, Region, SellerId, Storefront};
use trueshelf_store::Retention;

use crate::Destination;

/// What to accept, and what to read.
#[derive(Clone, Default)]
pub struct Settings {
    /// Whom to trust.
    pub scope: Scope,
    /// Absent if nothing is to be read.
    pub amazon: Option<AmazonSettings>,
    /// How to compare listings with bins.
    pub mismatches: MismatchRequest,
    /// How long things are kept.
    pub retention: Retention,
    /// When to raise alerts.
    pub thresholds: Thresholds,
    /// Where to deliver changes.
    pub destinations: Vec<Destination>,
}

/// How to read Amazon.
#[derive(Clone)]
pub struct AmazonSettings {
    /// The user's application.
    pub application: Application,
    /// One for each seller and selling region.
    pub accounts: Vec<AccountSettings>,
    /// Whether a backlog goes by search.
    pub batch: bool,
    /// When to follow up, counted from the first read that disagrees with its notification.
    pub confirm_after: Arc<[Duration]>,
    /// How often to sweep.
    pub sweeps: Schedule,
}

/// One seller in one selling region.
#[derive(Clone)]
pub struct AccountSettings {
    /// Who.
    pub seller_id: SellerId,
    /// Where.
    pub region: Region,
    /// The seller's authorisation.
    pub refresh_token: SecretSource,
    /// The stores to read.
    pub marketplaces: Vec<MarketplaceId>,
}

impl AccountSettings {
    /// The seller in each of its stores.
    pub fn storefronts(&self) -> impl Iterator<Item = Storefront> {
        self.marketplaces
            .iter()
            .map(|id| Storefront { seller_id: self.seller_id.clone(), marketplace_id: id.clone() })
    }
}

impl Settings {
    /// Each seller in each selling region.
    pub fn accounts(&self) -> &[AccountSettings] {
        self.amazon.as_ref().map_or(&[], |amazon| &amazon.accounts)
    }

    pub(crate) fn storefronts(&self) -> BTreeSet<Storefront> {
        self.accounts().iter().flat_map(AccountSettings::storefronts).collect()
    }

    pub(crate) fn sellers(&self) -> BTreeSet<SellerId> {
        self.accounts().iter().map(|account| account.seller_id.clone()).collect()
    }
}
