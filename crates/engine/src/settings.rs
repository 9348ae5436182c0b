//! The part of the configuration that the tasks use, and that a reload replaces.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use trueshelf_amazon::{Application, SecretSource};
use trueshelf_core::alert::Thresholds;
use trueshelf_core::event::Scope;
use trueshelf_core::self_check::Shortcut;
use trueshelf_core::sweep::Schedule;
use trueshelf_core::warehouse::MismatchRequest;
use trueshelf_core::{MarketplaceId, Region, SellerId, Storefront};
use trueshelf_store::Retention;

use crate::{Destination, SecretKeys};

/// What to accept, and what to read.
#[derive(Clone, Default)]
pub struct Settings {
    /// Which senders, sellers and marketplaces intake accepts.
    pub scope: Scope,
    /// Absent if nothing is to be read.
    pub amazon: Option<AmazonSettings>,
    /// How to compare listings with bins.
    pub mismatches: MismatchRequest,
    /// How long things are kept.
    pub retention: Retention,
    /// When to raise alerts.
    pub thresholds: Thresholds,
    pub destinations: Vec<Destination>,
    pub secret_keys: SecretKeys,
    /// The sellers that come from the database, and not from the configuration.
    pub stored: BTreeSet<SellerId>,
    /// Accounts that aren't to be read for now, and so aren't among `amazon`'s. `scope` still has them.
    pub paused: Vec<AccountSettings>,
}

/// How to read Amazon.
#[derive(Clone)]
pub struct AmazonSettings {
    pub application: Application,
    /// One for each seller and selling region.
    pub accounts: Vec<AccountSettings>,
    pub reads: ReadSettings,
    /// When to follow up, counted from the first read that disagrees with its notification.
    pub confirm_after: Arc<[Duration]>,
    pub sweeps: Schedule,
}

/// Which shortcuts reads may take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReadSettings {
    /// Whether a backlog goes by search.
    pub batch: bool,
    /// Whether one call may cover several stores.
    pub several_stores: bool,
    /// Whether samples of both are compared with a plain get.
    pub self_checks: bool,
}

impl Default for ReadSettings {
    fn default() -> Self {
        Self { batch: true, several_stores: true, self_checks: true }
    }
}

impl ReadSettings {
    /// Whether the account's reads take the shortcut, unless its samples show a fault.
    pub fn checks(self, shortcut: Shortcut, account: &AccountSettings) -> bool {
        self.self_checks && self.uses(shortcut, account)
    }

    pub(crate) fn uses(self, shortcut: Shortcut, account: &AccountSettings) -> bool {
        match shortcut {
            Shortcut::Search => self.batch,
            // Nothing but an account's own samples can vouch for it.
            Shortcut::SeveralStores => {
                self.several_stores && self.self_checks && account.marketplaces.len() > 1
            }
        }
    }
}

/// One seller in one selling region.
#[derive(Clone)]
pub struct AccountSettings {
    pub seller_id: SellerId,
    pub region: Region,
    pub refresh_token: SecretSource,
    /// The stores to read.
    pub marketplaces: Vec<MarketplaceId>,
}

impl AmazonSettings {
    pub(crate) fn accounts_of(&self, seller: &SellerId) -> impl Iterator<Item = &AccountSettings> {
        self.accounts.iter().filter(move |account| account.seller_id == *seller)
    }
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
    /// As they would be if nothing outside `scope` were configured.
    pub fn within(&self, scope: &trueshelf_core::Scope) -> Self {
        let mut settings = self.clone();
        if let Some(amazon) = &mut settings.amazon {
            amazon.accounts.retain(|account| scope.has_seller(&account.seller_id));
        }
        settings.paused.retain(|account| scope.has_seller(&account.seller_id));
        settings.stored.retain(|seller| scope.has_seller(seller));
        settings.thresholds.authorised_at.retain(|(seller, _), _| scope.has_seller(seller));
        settings.scope.sellers.retain(|seller, _| scope.has_seller(seller));
        settings.destinations.clear();
        settings
    }

    /// Each seller in each selling region.
    pub fn accounts(&self) -> &[AccountSettings] {
        self.amazon.as_ref().map_or(&[], |amazon| &amazon.accounts)
    }

    /// The account that reads a storefront, unless it is paused.
    pub(crate) fn account_of(&self, storefront: &Storefront) -> Option<&AccountSettings> {
        self.accounts().iter().find(|account| account.storefronts().any(|it| it == *storefront))
    }

    pub(crate) fn reads(&self) -> ReadSettings {
        self.amazon.as_ref().map(|amazon| amazon.reads).unwrap_or_default()
    }

    pub fn accounts_even_paused(&self) -> impl Iterator<Item = &AccountSettings> {
        self.accounts().iter().chain(&self.paused)
    }

    pub fn is_paused(&self, seller: &SellerId) -> bool {
        self.paused.iter().any(|account| account.seller_id == *seller)
    }

    pub fn storefronts(&self) -> BTreeSet<Storefront> {
        self.accounts().iter().flat_map(AccountSettings::storefronts).collect()
    }

    /// Those of these sellers, in these marketplaces. An empty list stands for all.
    pub fn storefronts_among(
        &self,
        sellers: &[SellerId],
        marketplaces: &[MarketplaceId],
    ) -> BTreeSet<Storefront> {
        self.storefronts().into_iter().filter(|it| it.is_among(sellers, marketplaces)).collect()
    }

    /// Where any of these sellers is configured to sell, or any at all if the list is empty.
    pub fn marketplaces_of(&self, sellers: &[SellerId]) -> BTreeSet<MarketplaceId> {
        self.storefronts_among(sellers, &[]).into_iter().map(|it| it.marketplace_id).collect()
    }

    pub fn sellers(&self) -> BTreeSet<SellerId> {
        self.accounts().iter().map(|account| account.seller_id.clone()).collect()
    }
}
