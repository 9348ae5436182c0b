//! Credentials, roles, a real read, and subscriptions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use trueshelf_amazon::{Account, CallError, Destination, Operation, SEARCH_CEILING, SkuQuery};
use trueshelf_core::event::{SUBSCRIPTIONS, Scope};
use trueshelf_core::listing::Observation;
use trueshelf_core::{MarketplaceId, Storefront};
use trueshelf_engine::{AccountSettings, Settings};

use super::checks::{Checks, Verdict};
use crate::config::Config;
use crate::output::counted;
use crate::service;

const RUN_SETUP: &str = "Run `trueshelf setup`";

pub(super) async fn check(
    config: &Config,
    settings: &Settings,
    chosen: &trueshelf_core::Scope,
    checks: &mut Checks,
) -> Result<()> {
    let Some(amazon) = &settings.amazon else { return Ok(()) };
    let missing: Vec<_> = config.missing_credentials(chosen).collect();
    for error in &missing {
        checks.fail("Credentials", error, "Set it; nothing of Amazon's can be checked until then");
    }
    if !missing.is_empty() {
        return Ok(());
    }
    let mut found = Checks::default();
    // What holds for every seller of a region is asked of Amazon once.
    let mut shared_faults = BTreeMap::new();
    let mut destinations = BTreeMap::new();
    for seller @ AccountSettings { seller_id, region, refresh_token, .. } in &amazon.accounts {
        // A client each, so that one seller's pause is not taken for the next one's.
        let client = service::amazon_client(amazon)?;
        let account = client.account(seller_id.clone(), *region, refresh_token.clone(), None);
        let mut exam = Exam { link: format!("Seller {seller_id} ({region})"), account, checks: &mut found };
        if refresh_token().is_err() {
            let problem = "its refresh token can't be decrypted with `secret_key`";
            exam.checks.fail(&exam.link, problem, "Set the key that it was added with, or replace the token");
            continue;
        }
        let joined = match shared_faults.get(region) {
            Some(fault) => Err(CallError::clone(fault)),
            None => exam.account.marketplaces().await,
        };
        if let Some(fault) = joined.as_ref().err().filter(|error| error.concerns_every_seller()) {
            shared_faults.insert(*region, fault.clone());
        }
        if !exam.credentials(seller, joined) {
            continue;
        }
        let mut largest = 0;
        for storefront in seller.storefronts() {
            largest = largest.max(exam.read(&storefront).await);
        }
        exam.reports(largest).await;
        if config.expects_notifications() {
            if !destinations.contains_key(region) {
                destinations
                    .insert(*region, async { client.destinations(*region).await?.list().await }.await);
            }
            match &destinations[region] {
                Ok(destinations) => exam.subscriptions(seller, destinations, &settings.scope, config).await,
                Err(error) => exam.failed("can't list the application's destinations", error.clone()),
            }
        }
    }
    checks.0.extend(found.with_faults_merged(amazon.accounts.len()));
    Ok(())
}

struct Exam<'c> {
    link: String,
    account: Arc<Account>,
    checks: &'c mut Checks,
}

impl Exam<'_> {
    fn failed(&mut self, what: &str, error: CallError) {
        self.report(Verdict::Failed, what, error);
    }

    fn report(&mut self, verdict: Verdict, what: &str, error: CallError) {
        let (problem, fix) = match (error.problem_and_fix(), &error) {
            ((problem, Some(fix)), _) => (problem, fix),
            ((problem, None), CallError::Rejected(_)) => {
                (problem, "Check the seller's `id` and `marketplaces`".to_owned())
            }
            ((problem, None), CallError::Again) => {
                (problem, "Something else may be spending this seller's quota: try again".to_owned())
            }
            ((problem, None), _) => (problem, "Check the network and `endpoint`, and try again".to_owned()),
        };
        self.checks.add(&self.link, verdict, format!("{what}: {problem}"), Some(fix));
    }

    /// Says whether there is any point in going on.
    fn credentials(
        &mut self,
        seller: &AccountSettings,
        joined: Result<BTreeSet<MarketplaceId>, CallError>,
    ) -> bool {
        let joined = match joined {
            Ok(joined) => joined,
            Err(error @ CallError::Rejected(_)) => {
                self.report(Verdict::Warning, "can't see which marketplaces it sells in", error);
                return true;
            }
            Err(error @ CallError::Unavailable(_)) => {
                self.failed("Amazon can't be reached, or is failing", error);
                return false;
            }
            Err(error) => {
                self.failed("the credentials don't work", error);
                return false;
            }
        };
        self.checks.ok(&self.link, "Amazon accepts the credentials");
        for marketplace in seller.marketplaces.iter().filter(|id| !joined.contains(id)) {
            self.checks.fail(
                &self.link,
                format!("it doesn't sell in {}", marketplace.label()),
                "Take that out of `marketplaces`",
            );
        }
        true
    }

    /// Gives how many listings there are.
    async fn read(&mut self, storefront: &Storefront) -> u64 {
        let store = storefront.marketplace_id.label();
        let mut pages = self.account.list_skus(storefront, SkuQuery::All);
        let read = async {
            let Some(first) = pages.next_page().await?.into_iter().flatten().next() else {
                return Ok(None);
            };
            self.account.try_permit(Operation::Get).await?.get(&storefront.key(first.sku)).await.map(Some)
        };
        let found = read.await;
        let has = format!("it has {} in {store}", counted(pages.total(), "listing"));
        match found {
            Ok(Some(Observation::Found(_))) => self.checks.ok(&self.link, format!("{has}, and one was read")),
            // A service beside us may have the quota.
            Err(CallError::Again) => self.checks.ok(
                &self.link,
                format!("{has}; a get of one was throttled, which shows that it is allowed"),
            ),
            Ok(Some(Observation::NotFound)) => self.checks.warn(
                &self.link,
                format!("{has}, but a get said 404 for one that a search had just shown"),
                "Try again, since it may have just been deleted. If this lasts, check `endpoint` and any proxy; \
                 otherwise the fault is Amazon's",
            ),
            Ok(None) => self.checks.warn(
                &self.link,
                format!("it has no listings in {store}"),
                "Check `marketplaces`, if it should have",
            ),
            Err(error) => self.failed(&format!("can't read its listings in {store}"), error),
        }
        pages.total()
    }

    async fn reports(&mut self, listings: u64) {
        match self.account.check_reports().await {
            Ok(()) => self.checks.ok(&self.link, "it may order the all-listings report"),
            Err(error @ CallError::Unavailable(_)) => self.report(
                Verdict::Warning,
                "can't tell whether it may order the all-listings report",
                error,
            ),
            Err(error) if listings > SEARCH_CEILING => {
                self.failed("its SKUs are too many to search, and the report is denied", error)
            }
            Err(error) => self.report(Verdict::Warning, "past 1,000 listings it will need the report", error),
        }
    }

    async fn subscriptions(
        &mut self,
        seller: &AccountSettings,
        destinations: &[Destination],
        scope: &Scope,
        config: &Config,
    ) {
        let mut applications = destinations.iter().filter_map(Destination::application);
        if let Some(own) = applications.find(|own| Some(*own) != scope.application_id.as_deref()) {
            let problem = format!("Amazon calls the application {own}, so its events won't be trusted");
            self.checks.fail(&self.link, problem, "Correct `application_id`");
        }
        let mut entries = scope.sellers.get(&seller.seller_id).into_iter().flatten();
        let trusted = entries
            .find(|entry| entry.marketplaces == seller.marketplaces)
            .map_or(&[][..], |entry| &entry.subscriptions);
        for (kind, version) in
            SUBSCRIPTIONS.into_iter().filter(|(kind, version)| !scope.ignores(kind, Some(version)))
        {
            let subscription = match self.account.subscription(kind, version).await {
                Ok(Some(subscription)) => subscription,
                Ok(None) => {
                    let is_old = version != "1.0"
                        && matches!(self.account.subscription(kind, "1.0").await, Ok(Some(_)));
                    let problem = if is_old { ", only to version 1.0, which Amazon has ended" } else { "" };
                    self.checks.fail(
                        &self.link,
                        format!("it isn't subscribed to {kind} {version}{problem}"),
                        RUN_SETUP,
                    );
                    continue;
                }
                Err(error) => return self.failed("can't see its subscriptions", error),
            };
            let target = destinations
                .iter()
                .find(|it| it.id == subscription.destination)
                .and_then(Destination::event_bridge);
            let (problem, fix) = match target {
                None => (
                    "goes to no EventBridge destination".to_owned(),
                    "Delete that subscription, and run `trueshelf setup`",
                ),
                Some(target) if scope.aws_account_id.iter().any(|ours| *ours != target.account_id) => (
                    format!("goes to the AWS account {}", target.account_id),
                    "Correct `aws_account_id`, or subscribe anew",
                ),
                Some(_) if !trusted.is_empty() && !trusted.contains(&subscription.id) => (
                    format!("is {}, which isn't trusted", subscription.id),
                    "Add it to the seller's `subscriptions`",
                ),
                Some(target) => {
                    self.checks.ok(
                        &self.link,
                        format!("it is subscribed to {kind} {version}, in {}", target.region),
                    );
                    if config.listing_queues().next().is_some()
                        && !config.listing_queues().any(|queue| queue.may_be_in(&target.region))
                    {
                        let problem =
                            format!("{kind} goes to {}, where no configured queue is", target.region);
                        self.checks.warn(
                            &self.link,
                            problem,
                            "Run `trueshelf setup`, unless a rule forwards it",
                        );
                    }
                    continue;
                }
            };
            self.checks.fail(&self.link, format!("its subscription to {kind} {problem}"), fix);
        }
    }
}
