//! The `[amazon]` section.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use trueshelf_amazon::Application;
use trueshelf_core::alert::Thresholds;
use trueshelf_core::event::{OtherMarketplaces, Scope, SellerScope};
use trueshelf_core::roster::SellerEntry;
use trueshelf_core::sweep::Schedule;
use trueshelf_core::{Region, SellerId};
use trueshelf_engine::{AccountSettings, AmazonSettings, ReadSettings, Settings};
use url::Url;

use super::secret::Secret;
use super::values::{Day, Marketplace, Period, Span, http_url};

const LONGEST_FOLLOW_UP: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Amazon {
    application_id: Option<String>,
    client_id: String,
    client_secret: Secret,
    client_secret_expires: Option<Day>,
    aws_account_id: Option<String>,
    notifications: Option<bool>,
    #[serde(default)]
    ignore_types: Vec<String>,
    endpoint: Option<Endpoint>,
    token_endpoint: Option<Endpoint>,
    #[serde(default)]
    sellers: Vec<Seller>,
    #[serde(default)]
    reads: Reads,
    #[serde(default)]
    sweeps: Sweeps,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seller {
    id: SellerId,
    refresh_token: Secret,
    marketplaces: Vec<Marketplace>,
    region: Option<Region>,
    #[serde(default)]
    subscriptions: Vec<String>,
    missing_marketplace: Option<String>,
    #[serde(default)]
    other_marketplaces: OtherMarketplaces,
    authorised_on: Option<Day>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Reads {
    batch: bool,
    several_stores: bool,
    self_checks: bool,
    quota_share: f64,
    confirm_after: Vec<Span>,
}

impl Default for Reads {
    fn default() -> Self {
        let confirm_after = [1, 5, 20].map(|minutes| Span(Duration::from_mins(minutes))).into();
        let ReadSettings { batch, several_stores, self_checks } = ReadSettings::default();
        Self { batch, several_stores, self_checks, quota_share: 1.0, confirm_after }
    }
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
struct Sweeps {
    enabled: Option<bool>,
    recent_every: Option<Span>,
    discover_every: Option<Span>,
    max_age: Option<Span>,
}

impl Sweeps {
    fn schedule(&self) -> Schedule {
        let default = Schedule::default();
        Schedule {
            enabled: self.enabled.unwrap_or(default.enabled),
            recent_every: Period::or(
                self.recent_every.as_ref().map(Period::zero_as_never),
                default.recent_every,
            ),
            discover_every: Period::or(
                self.discover_every.as_ref().map(Period::zero_as_never),
                default.discover_every,
            ),
            max_age: Period::or(self.max_age.as_ref().map(Period::zero_as_never), default.max_age),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Endpoint(Url);

impl TryFrom<String> for Endpoint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        http_url(&text).map(Self)
    }
}

impl Amazon {
    pub(super) fn check(&self) -> Result<()> {
        let Reads { quota_share, confirm_after, .. } = &self.reads;
        ensure!(*quota_share > 0.0 && *quota_share <= 1.0, "`quota_share` must be above 0 and at most 1");
        ensure!(
            confirm_after.iter().all(|span| span.0 <= LONGEST_FOLLOW_UP),
            "`confirm_after` can be at most 30d"
        );
        ensure!(
            self.application_id.is_some() || !self.expects_notifications(),
            "[amazon] lacks `application_id`, which it needs unless `notifications = false`"
        );
        let is_account = |id: &String| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit());
        ensure!(self.aws_account_id.iter().all(is_account), "`aws_account_id` must be 12 digits");

        let mut regions = BTreeSet::new();
        let mut stores = BTreeSet::new();
        for seller in &self.sellers {
            let mut check = || {
                let (region, _) = seller.checked()?;
                ensure!(regions.insert((&seller.id, region)), "it has two entries for the region {region}");
                for Marketplace(id) in &seller.marketplaces {
                    ensure!(stores.insert((&seller.id, id)), "it lists the marketplace {} twice", id.label());
                }
                Ok(())
            };
            check().with_context(|| format!("seller {}", seller.id))?;
        }
        Ok(())
    }

    pub(super) fn settings(&self, folder: &Path) -> Settings {
        let mut scope = Scope {
            application_id: self.application_id.clone(),
            aws_account_id: self.aws_account_id.clone(),
            ignore_types: self.ignore_types.clone(),
            ..Scope::default()
        };
        let mut accounts = Vec::new();
        let mut authorised_at = BTreeMap::new();
        for seller in &self.sellers {
            let (region, entry) = seller.checked().expect("checked at loading");
            let marketplaces = entry.marketplaces.clone();
            scope.sellers.entry(seller.id.clone()).or_default().push(entry);
            authorised_at.extend(seller.authorised_on.map(|day| ((seller.id.clone(), region), day.0)));
            accounts.push(AccountSettings {
                seller_id: seller.id.clone(),
                region,
                refresh_token: seller.refresh_token.source(folder),
                marketplaces,
            });
        }
        let application = Application {
            client_id: self.client_id.clone(),
            client_secret: self.client_secret.source(folder),
            endpoint: self.endpoint.as_ref().map(|endpoint| endpoint.0.clone()),
            token_endpoint: self.token_endpoint.as_ref().map(|endpoint| endpoint.0.clone()),
            quota_share: self.reads.quota_share,
        };
        let confirm_after = self.reads.confirm_after.iter().map(|span| span.0).collect();
        let sweeps = self.sweeps.schedule();
        let default = Thresholds::default();
        Settings {
            scope,
            amazon: Some(AmazonSettings {
                application,
                accounts,
                reads: ReadSettings {
                    batch: self.reads.batch,
                    several_stores: self.reads.several_stores,
                    self_checks: self.reads.self_checks,
                },
                confirm_after,
                sweeps,
            }),
            thresholds: Thresholds {
                silent_after: default.silent_after.filter(|_| self.expects_notifications()),
                secret_expires: self.client_secret_expires.map(|day| day.0),
                authorised_at,
                ..default
            },
            ..Settings::default()
        }
    }

    /// The application's and those of the sellers in `scope`, each with what to call it in an error.
    pub(super) fn secrets(&self, scope: &trueshelf_core::Scope) -> Vec<(String, &Secret)> {
        let sellers = self.sellers.iter().filter(|it| scope.has_seller(&it.id));
        let tokens = sellers.map(|it| (format!("the `refresh_token` of {}", it.id), &it.refresh_token));
        std::iter::once(("`client_secret`".to_owned(), &self.client_secret)).chain(tokens).collect()
    }

    pub(super) fn expects_notifications(&self) -> bool {
        self.notifications.unwrap_or(true)
    }
}

impl Seller {
    fn checked(&self) -> Result<(Region, SellerScope)> {
        let entry = SellerEntry {
            marketplaces: self.marketplaces.iter().map(|marketplace| marketplace.0.clone()).collect(),
            region: self.region,
            subscriptions: self.subscriptions.clone(),
            missing_marketplace: self.missing_marketplace.clone(),
            other_marketplaces: self.other_marketplaces,
        };
        entry.checked().map_err(anyhow::Error::msg)
    }
}
