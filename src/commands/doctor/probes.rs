//! The few reads that `doctor --report` makes of Amazon. Their number doesn't grow with the number of sellers.

use std::collections::BTreeSet;
use std::slice::from_ref;
use std::sync::Arc;

use anyhow::Result;
use trueshelf_amazon::{Account, CallError, Client, Destination, Operation, search_can_carry, with_retries};
use trueshelf_core::listing::Observation;
use trueshelf_core::open_questions::{Findings, OddSku, Question, Stored};
use trueshelf_core::{ListingKey, Region, Sku, Storefront};
use trueshelf_engine::{AccountSettings, AmazonSettings};

use crate::service::{amazon_client, clock};

const NO_ANSWER: &str = "no answer: throttled, failing or not authorised";
const UNKNOWN_SKU: &str = "TRUESHELF-DOCTOR";

pub(super) async fn run(amazon: &AmazonSettings, stored: &mut Stored) -> Result<()> {
    let Stored { findings, odd_skus, with_fba, .. } = stored;
    let client = amazon_client(amazon)?;
    let open = |it: &AccountSettings| {
        client.account(it.seller_id.clone(), it.region, it.refresh_token.clone(), None)
    };
    let accounts = Vec::from_iter(amazon.accounts.iter().map(|settings| (settings, open(settings))));
    // A paused seller has none.
    let account_for = |storefront: &Storefront| {
        let mut accounts = accounts.iter();
        accounts.find(|(it, _)| it.storefronts().any(|own| own == *storefront)).map(|(_, account)| account)
    };
    for (kind, key) in odd_skus {
        if let Some(account) = account_for(&key.storefront()) {
            let outcome = known_sku(account, *kind, key).await;
            findings.count(Question::SkuEncoding, &[kind.words(), "known"], outcome);
        }
    }
    // Amazon refuses a seller that doesn't use FBA whatever the SKU, so one that does tells more.
    let all = amazon.accounts.iter().flat_map(AccountSettings::storefronts);
    let best = with_fba.iter().cloned().chain(all).find_map(|it| Some((account_for(&it)?, it)));
    if let Some((account, storefront)) = best {
        for &kind in OddSku::ALL {
            let Some(sku) = kind.made_up() else { continue };
            let outcome = made_up_sku(account, &storefront.key(sku)).await;
            findings.count(Question::SkuEncoding, &[kind.words(), "made up"], outcome);
        }
        let store = if with_fba.contains(&storefront) {
            "in a store with FBA"
        } else {
            "in a store with no known FBA"
        };
        let outcome = stock(account, &storefront, UNKNOWN_SKU.parse()?).await;
        findings.count(Question::FbaInventory, &["the stock of a made-up SKU", store], outcome);
    }
    destinations(&client, amazon.accounts.iter().map(|it| it.region).collect(), findings).await;
    Ok(())
}

async fn get(account: &Arc<Account>, key: &ListingKey) -> Result<Observation, CallError> {
    with_retries(|| async { account.try_permit(Operation::Get).await?.get(key).await }).await
}

async fn is_found_by_search(account: &Arc<Account>, key: &ListingKey) -> Result<bool, CallError> {
    let search = || async {
        account
            .try_permit(Operation::Search)
            .await?
            .search(from_ref(&key.marketplace_id), from_ref(&key.sku))
            .await
    };
    Ok(!with_retries(search).await?.is_empty())
}

/// A search tells a get that went wrong from a listing that is gone.
async fn known_sku(account: &Arc<Account>, kind: OddSku, key: &ListingKey) -> &'static str {
    if kind == OddSku::Dots {
        return match is_found_by_search(account, key).await {
            Ok(true) => "a search found it",
            Ok(false) => "a search didn't find it",
            Err(CallError::Rejected(_)) => "a search was refused",
            Err(_) => NO_ANSWER,
        };
    }
    let is_refused = match get(account, key).await {
        Ok(Observation::Found(_)) => return "a get found it",
        Ok(Observation::NotFound) => false,
        Err(CallError::Rejected(_)) => true,
        Err(_) => return NO_ANSWER,
    };
    let is_listed = search_can_carry(&key.sku) && is_found_by_search(account, key).await.unwrap_or(false);
    match (is_refused, is_listed) {
        (false, true) => "a get said 404, though a search found it",
        (false, false) => "a get said 404, and no search found it",
        (true, true) => "a get was refused or about another SKU, though a search found it",
        (true, false) => "a get was refused or about another SKU, and no search found it",
    }
}

async fn made_up_sku(account: &Arc<Account>, key: &ListingKey) -> &'static str {
    match get(account, key).await {
        Ok(Observation::NotFound) => "a get said 404, and named no other SKU",
        Ok(Observation::Found(_)) => "a get found it",
        Err(CallError::Rejected(_)) => "a get was refused or about another SKU",
        Err(_) => NO_ANSWER,
    }
}

async fn stock(account: &Arc<Account>, storefront: &Storefront, sku: Sku) -> &'static str {
    match account.inventory(&storefront.marketplace_id, &[&sku], clock().now()).await {
        Ok(rows) if rows.is_empty() => "no row with a fulfillable quantity",
        Ok(_) => "a row",
        Err(CallError::Rejected(_)) => "refused",
        Err(_) => NO_ANSWER,
    }
}

async fn destinations(client: &Arc<Client>, regions: BTreeSet<Region>, findings: &mut Findings) {
    let mut earlier: Vec<Destination> = Vec::new();
    for region in regions {
        let mut count = |outcome| findings.count(Question::DestinationsByRegion, &[region.into()], outcome);
        let Ok(mut listed) = async { client.destinations(region).await?.list().await }.await else {
            count(NO_ANSWER);
            continue;
        };
        listed.retain(|destination| destination.event_bridge().is_some());
        if listed.is_empty() {
            count("no EventBridge destination");
        }
        listed.iter().for_each(|destination| count(compared(destination, &earlier)));
        earlier.append(&mut listed);
    }
}

/// `earlier` are those of the regions before its own.
fn compared(destination: &Destination, earlier: &[Destination]) -> &'static str {
    let aws_account = |it: &Destination| it.event_bridge().map(|target| target.account_id.clone());
    if earlier.iter().any(|it| it.id == destination.id) {
        "an EventBridge destination that another region lists too"
    } else if earlier.iter().any(|it| it.event_bridge() == destination.event_bridge()) {
        "an EventBridge destination with the AWS account and AWS region of another region's"
    } else if earlier.iter().any(|it| aws_account(it) == aws_account(destination)) {
        "an EventBridge destination with the AWS account of another region's"
    } else {
        "an EventBridge destination"
    }
}
