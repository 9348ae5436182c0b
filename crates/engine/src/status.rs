//! How things stand: the store's counts, read in the light of the configuration.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use strum::VariantArray;
use trueshelf_amazon::{APPLICATION_RATE, SEARCH_SIZE, SELLER_RATE};
use trueshelf_core::alert::ActiveAlert;
use trueshelf_core::destination::DestinationStatus;
use trueshelf_core::event::HeldReason;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_core::node::NodeStatus;
use trueshelf_core::problem::ProblemCounts;
use trueshelf_core::self_check::{Shortcut, ShortcutState};
use trueshelf_core::seller::SellerStatus;
use trueshelf_core::warehouse::RegisterStatus;
use trueshelf_core::{AccountStatus, Credentials, ListingKey, MarketplaceId, Obstacle, SellerId, Storefront};
use trueshelf_store::Result;

use crate::{AccountSettings, AmazonSettings, Engine};

/// How the whole installation stands. The glossary explains the counts.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Status {
    /// When this was true.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub at: Timestamp,
    /// What needs an operator, oldest first. A running service keeps it up to date.
    pub alerts: Vec<ActiveAlert>,
    /// Events stored, of both kinds.
    pub inbox: u64,
    /// Listings, in every state.
    pub listings: u64,
    /// Listings never read or changed since, failing or not.
    pub dirty: u64,
    /// Messages held.
    pub held: u64,
    /// Listings waiting to be read now.
    pub due: u64,
    /// Since when the longest waiting has gone without its read, whatever reads failed or were dropped meanwhile.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub oldest_due_at: Option<Timestamp>,
    /// How long Amazon's standard quota needs for them, once no seller's `accounts` are refused or throttled.
    /// It counts each store's calls apart, so stores that share calls take less.
    pub catch_up_seconds: u64,
    /// Listings whose reads keep being overtaken by new events.
    pub contended: u64,
    /// The worst few of those.
    pub contended_listings: Vec<ListingKey>,
    /// Listings in each state.
    pub states: BTreeMap<State, u64>,
    /// The open problems of all sellers.
    pub problems: ProblemCounts,
    /// Listings by how far they can be trusted.
    pub freshness: FreshnessCounts,
    /// Held messages for each reason that has any.
    pub held_reasons: BTreeMap<HeldReason, u64>,
    /// The bin register.
    pub catalog: RegisterStatus,
    /// Each seller that is configured, or that anything is stored about.
    pub sellers: Vec<Seller>,
    /// Each destination that a service has ever loaded.
    pub destinations: Vec<DestinationStatus>,
    /// The live nodes.
    pub nodes: Vec<NodeStatus>,
}

/// Listings by freshness. Each is in exactly one.
#[derive(Debug, Clone, Copy, Serialize, schemars::JsonSchema)]
pub struct FreshnessCounts {
    pub failing: u64,
    pub dirty: u64,
    pub unconfirmed: u64,
    pub clean: u64,
}

/// How one seller stands.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Seller {
    pub seller_id: SellerId,
    /// Its stores; none if it is no longer configured.
    pub marketplaces: Vec<MarketplaceId>,
    /// Whether it was added by a command, a route or the console, and not in the configuration file.
    pub stored: bool,
    /// Whether its reads are paused. Its notifications are still taken in.
    pub paused: bool,
    /// When it must next renew its authorisation, if that is known.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub renew_by: Option<Timestamp>,
    /// What is stored about it.
    #[serde(flatten)]
    pub status: SellerStatus,
}

impl FreshnessCounts {
    /// The best first.
    pub fn each(&self) -> [(Freshness, u64); 4] {
        [
            (Freshness::Clean, self.clean),
            (Freshness::Dirty, self.dirty),
            (Freshness::Unconfirmed, self.unconfirmed),
            (Freshness::Failing, self.failing),
        ]
    }
}

impl Seller {
    /// Whether it is configured and not paused.
    pub fn is_read(&self) -> bool {
        !self.marketplaces.is_empty() && !self.paused
    }

    /// What holds up its reads in any region, a refusal first.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let accounts = self.status.accounts.iter().filter(|_| self.is_read());
        accounts.filter_map(AccountStatus::obstacle).min_by_key(|it| *it == Obstacle::Throttled)
    }

    /// The worst of its regions: `not configured`, `paused`, `refused`, `ok` or `untried`.
    pub fn credentials(&self) -> &'static str {
        let states = || self.status.accounts.iter().map(|account| &account.credentials);
        if self.marketplaces.is_empty() {
            "not configured"
        } else if self.paused {
            "paused"
        } else if states().any(|state| matches!(state, Credentials::Refused(_))) {
            "refused"
        } else if states().any(|state| *state == Credentials::Ok) {
            "ok"
        } else {
            "untried"
        }
    }
}

impl Status {
    /// What keeps the backlog from being read in `catch_up_seconds`, and whose part of it.
    pub fn obstacles(&self) -> impl Iterator<Item = (&Seller, Obstacle)> {
        let waiting = self.sellers.iter().filter(|seller| seller.status.backlog.due > 0);
        waiting.filter_map(|seller| Some((seller, seller.obstacle()?)))
    }
}

impl Engine {
    /// What holds up a storefront's reads, if anything does.
    pub async fn obstacle(&self, storefront: &Storefront) -> Result<Option<Obstacle>> {
        let settings = self.settings();
        let Some(AccountSettings { seller_id, region, .. }) = settings.account_of(storefront) else {
            return Ok(None);
        };
        let accounts = self.store.accounts().await?.remove(seller_id).unwrap_or_default();
        Ok(accounts.iter().find(|account| account.region == *region).and_then(AccountStatus::obstacle))
    }

    /// How things stand.
    pub async fn status(&self) -> Result<Status> {
        let settings = self.settings();
        let mut overview = self.store.overview().await?;
        let mut marketplaces: BTreeMap<&SellerId, Vec<MarketplaceId>> = BTreeMap::new();
        let reads = settings.reads();
        for account in settings.accounts_even_paused() {
            let seller = overview.sellers.entry(account.seller_id.clone()).or_default();
            for status in seller.accounts.iter_mut().filter(|it| it.region == account.region) {
                status.shortcuts.retain(|it| reads.checks(it.shortcut, account));
            }
            marketplaces.entry(&account.seller_id).or_default().extend_from_slice(&account.marketplaces);
        }
        let sellers = overview.sellers.into_iter().map(|(seller_id, status)| Seller {
            marketplaces: marketplaces.remove(&seller_id).unwrap_or_default(),
            stored: settings.stored.contains(&seller_id),
            paused: settings.is_paused(&seller_id),
            renew_by: settings.thresholds.renewal_of(&seller_id),
            seller_id,
            status,
        });
        let sellers: Vec<_> = sellers.collect();

        let sum =
            |count: fn(&SellerStatus) -> u64| sellers.iter().map(|seller| count(&seller.status)).sum::<u64>();
        let listings = sum(|it| it.listings);
        let failing = sum(|it| it.backlog.failing);
        let dirty = sum(|it| it.backlog.only_dirty);
        let unconfirmed = sum(|it| it.backlog.unconfirmed);
        let count_of = |state: &State| (*state, overview.states.get(state).copied().unwrap_or(0));
        Ok(Status {
            at: overview.now,
            alerts: overview.alerts,
            inbox: sum(|it| it.events) + overview.register.events,
            listings,
            dirty: sum(|it| it.backlog.dirty),
            held: overview.held.values().sum(),
            due: sum(|it| it.backlog.due),
            oldest_due_at: sellers.iter().filter_map(|seller| seller.status.backlog.oldest_due_at).min(),
            catch_up_seconds: settings
                .amazon
                .as_ref()
                .map_or(0, |amazon| seconds_to_catch_up(amazon, &sellers)),
            contended: sum(|it| it.backlog.contended),
            contended_listings: overview.contended,
            states: State::VARIANTS.iter().map(count_of).collect(),
            problems: sellers.iter().map(|seller| &seller.status.problems).sum(),
            freshness: FreshnessCounts {
                failing,
                dirty,
                unconfirmed,
                clean: listings - failing - dirty - unconfirmed,
            },
            held_reasons: overview.held,
            catalog: overview.register,
            sellers,
            destinations: overview.destinations,
            nodes: overview.nodes,
        })
    }
}

impl AmazonSettings {
    /// The calls a second of each kind that Amazon's standard quota allows all the sellers together.
    pub fn allowed_rate(&self) -> f64 {
        (self.accounts.len() as f64 * SELLER_RATE).min(APPLICATION_RATE) * self.application.quota_share
    }
}

/// Whichever takes longest: the busiest seller on its own quota, or all of them on the application's.
fn seconds_to_catch_up(amazon: &AmazonSettings, sellers: &[Seller]) -> u64 {
    let calls = sellers.iter().filter(|seller| seller.is_read()).map(|seller| {
        let backlog = seller.status.backlog;
        let mut shortcuts = seller.status.accounts.iter().flat_map(|account| &account.shortcuts);
        let is_off =
            shortcuts.any(|it| (it.shortcut, it.state) == (Shortcut::Search, ShortcutState::Disabled));
        let gets = if amazon.reads.batch && !is_off { backlog.due_by_get } else { backlog.due };
        gets.max((backlog.due - gets).div_ceil(SEARCH_SIZE as u64)) as f64
    });
    let seconds =
        (calls.clone().fold(0.0, f64::max) / SELLER_RATE).max(calls.sum::<f64>() / APPLICATION_RATE);
    (seconds / amazon.application.quota_share).ceil() as u64
}
