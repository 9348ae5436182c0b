//! Finding out which SKUs a seller has.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use trueshelf_core::{MarketplaceId, Sku, Storefront};

use crate::error::doubtful;
use crate::listings::{encoded, encoded_list};
use crate::{Account, CallError, Operation, SEARCH_SIZE};

/// The most results that one search can be paged through.
pub const SEARCH_CEILING: u64 = 1000;

/// A good page token is sometimes refused for a few seconds.
const TOKEN_RETRIES: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

/// Which listings to page through.
#[derive(Debug, Clone, Copy)]
pub enum SkuQuery<'a> {
    /// All, by SKU.
    All,
    /// The same, and which of these other stores have each.
    AllAndWhere(&'a [MarketplaceId]),
    /// Those that shoppers can't find, which takes in those that have no summary.
    Hidden,
    /// Those that Amazon has marked as updated since then, which is not all that changed.
    UpdatedSince(Timestamp),
    /// All, the latest created first.
    Newest,
}

/// A SKU in a search's results.
#[derive(Debug, Clone, PartialEq)]
pub struct ListedSku {
    pub sku: Sku,
    /// When Amazon says it was last updated.
    pub updated_at: Option<Timestamp>,
    /// The stores in which the result has a summary of it.
    pub stores: Vec<MarketplaceId>,
}

/// A search that is being paged through.
pub struct SkuPages {
    account: Arc<Account>,
    path: String,
    /// The parameter that asks for the next page; none once there is no more.
    next: Option<String>,
    seen: BTreeSet<Sku>,
    total: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    number_of_results: u64,
    items: Vec<Value>,
    #[serde(default)]
    pagination: Value,
}

impl Account {
    /// Starts a search. It makes no call yet.
    pub fn list_skus(
        self: &Arc<Self>,
        Storefront { seller_id, marketplace_id }: &Storefront,
        which: SkuQuery<'_>,
    ) -> SkuPages {
        let choice = match which {
            SkuQuery::All | SkuQuery::AllAndWhere(_) => "sortBy=sku&sortOrder=ASC".to_owned(),
            SkuQuery::Hidden => "withoutStatus=DISCOVERABLE".to_owned(),
            SkuQuery::UpdatedSince(since) => {
                format!("sortBy=sku&sortOrder=ASC&lastUpdatedAfter={}", encoded(&format!("{since:.0}")))
            }
            SkuQuery::Newest => "sortBy=createdDate&sortOrder=DESC".to_owned(),
        };
        let seller = encoded(seller_id.as_str());
        let others = if let SkuQuery::AllAndWhere(others) = which { others } else { &[] };
        let marketplaces =
            encoded_list([marketplace_id].into_iter().chain(others).map(MarketplaceId::as_str));
        let path = format!(
            "/listings/2021-08-01/items/{seller}?marketplaceIds={marketplaces}&includedData=summaries\
             &pageSize={SEARCH_SIZE}&{choice}"
        );
        SkuPages { account: self.clone(), path, next: Some(String::new()), seen: BTreeSet::new(), total: 0 }
    }
}

impl SkuPages {
    /// How many listings match, as of the latest page.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// Whether the pages so far hold them all.
    pub fn is_complete(&self) -> bool {
        self.seen.len() as u64 >= self.total
    }

    /// The next page, until there is none or one adds nothing.
    pub async fn next_page(&mut self) -> Result<Option<Vec<ListedSku>>, CallError> {
        let Some(token) = self.next.take() else { return Ok(None) };
        let path = format!("{}{token}", self.path);
        let mut retries = TOKEN_RETRIES.into_iter().filter(|_| !token.is_empty());
        let results: Results = loop {
            match self.account.call_json(Operation::Search, &path, None).await {
                Err(CallError::Rejected(_)) if let Some(pause) = retries.next() => {
                    tokio::time::sleep(pause).await
                }
                answer => break answer?.ok_or_else(|| doubtful("it knows no such seller or marketplace"))?,
            }
        };
        let listed = results.items.iter().filter_map(|item| {
            let updated_at =
                item["summaries"][0]["lastUpdatedDate"].as_str().and_then(|text| text.parse().ok());
            let summaries = item["summaries"].as_array().into_iter().flatten();
            let stores = summaries.filter_map(|it| it["marketplaceId"].as_str()?.parse().ok()).collect();
            Some(ListedSku { sku: item["sku"].as_str()?.parse().ok()?, updated_at, stores })
        });
        let new: Vec<_> = listed.filter(|it| self.seen.insert(it.sku.clone())).collect();
        let goes_on = !new.is_empty() && (self.seen.len() as u64) < SEARCH_CEILING;
        let token = results.pagination["nextToken"].as_str().filter(|_| goes_on);
        self.next = token.map(|token| format!("&pageToken={}", encoded(token)));
        self.total = results.number_of_results;
        Ok(Some(new))
    }
}
