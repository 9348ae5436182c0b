//! getListingsItem and searchListingsItems.

use std::collections::BTreeMap;
use std::slice;

use bytes::Bytes;
use http::{Response, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;
use trueshelf_core::listing::{DATASETS, Document, DocumentError, Observation, split_by_store};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku};

use crate::error::{ApiError, describe, doubtful};
use crate::{CallError, Operation, Permit, Priority};

/// The most SKUs in one search.
pub const SEARCH_SIZE: usize = 20;

/// Left to itself, Amazon words issues in the store's language, and a change of it would look like news.
const ISSUE_LOCALE: &str = "en_US";

/// URLs are put together by hand: URL builders leave `+` and `,` bare, or write a space as `+`.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Amazon splits a list at every comma, encoded or not.
pub fn search_can_carry(sku: &Sku) -> bool {
    !sku.as_str().contains(',')
}

/// In a path, `.` and `..` mean something else, however they are encoded.
pub fn get_can_carry(sku: &Sku) -> bool {
    !matches!(sku.as_str(), "." | "..")
}

/// What a search, or a get for several stores, has shown. A listing that is left out may well exist. One with no
/// document is in an item that can't be trusted or split.
pub type Shown = BTreeMap<ListingKey, Option<Document>>;

/// What a search can filter by.
#[derive(Debug, Clone, Copy)]
pub enum Trouble {
    Issues,
    Unbuyable,
}

impl Permit {
    /// Reads one listing. Only this can find that a listing doesn't exist.
    pub async fn get(self, key: &ListingKey) -> Result<Observation, CallError> {
        debug_assert_eq!(self.operation, Operation::Get);
        if !get_can_carry(&key.sku) {
            return self.get_by_search(key).await;
        }
        let url = self.url(slice::from_ref(&key.marketplace_id), Some(&key.sku));
        let response = self.call(url, Some(&key.sku), None).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return not_found(key, &response);
        }
        let text = str::from_utf8(response.body()).map_err(doubtful)?;
        Document::parse(key, text).map(Observation::Found).map_err(doubtful)
    }

    /// Reads one SKU in up to [`MOST_STORES`](trueshelf_core::listing::MOST_STORES) stores. Gives none for a 404.
    pub async fn get_in_stores(
        self,
        stores: &[MarketplaceId],
        sku: &Sku,
    ) -> Result<Option<Shown>, CallError> {
        debug_assert_eq!(self.operation, Operation::Get);
        let seller = self.account.seller_id.clone();
        let url = self.url(stores, Some(sku));
        // A 403 may be about any one of the stores, so it is no evidence against the seller.
        let response = self.call(url, None, None).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let text = str::from_utf8(response.body()).map_err(doubtful)?;
        listings_in(&seller, stores, sku, text).map(Some).map_err(doubtful)
    }

    /// Reads up to [`SEARCH_SIZE`] SKUs, in one store or several.
    pub async fn search(self, stores: &[MarketplaceId], skus: &[Sku]) -> Result<Shown, CallError> {
        let choice =
            format!("identifiersType=SKU&identifiers={}", encoded_list(skus.iter().map(Sku::as_str)));
        let mut shown = self.search_page(stores, &choice).await?;
        shown.retain(|key, _| skus.contains(&key.sku));
        Ok(shown)
    }

    /// Reads up to [`SEARCH_SIZE`] of the listings that Amazon says have this trouble.
    pub async fn search_for(self, store: &MarketplaceId, trouble: Trouble) -> Result<Shown, CallError> {
        let choice = match trouble {
            Trouble::Issues => "withIssueSeverity=WARNING,ERROR",
            Trouble::Unbuyable => "withoutStatus=BUYABLE",
        };
        self.search_page(slice::from_ref(store), choice).await
    }

    async fn search_page(self, stores: &[MarketplaceId], choice: &str) -> Result<Shown, CallError> {
        #[derive(Deserialize)]
        struct Results<'a> {
            #[serde(borrow)]
            items: Vec<&'a RawValue>,
        }
        #[derive(Deserialize)]
        struct Named {
            sku: Sku,
        }

        debug_assert_eq!(self.operation, Operation::Search);
        let seller = self.account.seller_id.clone();
        let url = format!("{}&{choice}&pageSize={SEARCH_SIZE}", self.url(stores, None));
        let response = self.call(url, None, None).await?;
        if response.status() != StatusCode::OK {
            return Err(CallError::Rejected(describe(&response)));
        }
        let results: Results<'_> = serde_json::from_slice(response.body()).map_err(doubtful)?;

        let mut shown = Shown::new();
        for item in results.items {
            let Ok(Named { sku }) = serde_json::from_str(item.get()) else { continue };
            for (key, document) in listings_in(&seller, stores, &sku, item.get()).unwrap_or_default() {
                // Of two items for one listing, neither can be trusted.
                shown.entry(key).and_modify(|twice| *twice = None).or_insert(document);
            }
        }
        Ok(shown)
    }

    async fn get_by_search(self, key: &ListingKey) -> Result<Observation, CallError> {
        let account = self.account.clone();
        drop(self);
        let permit = account.permit(Operation::Search, Priority::Normal).await;
        let mut shown =
            permit.search(slice::from_ref(&key.marketplace_id), slice::from_ref(&key.sku)).await?;
        shown.remove(key).flatten().map(Observation::Found).ok_or_else(|| {
            CallError::Rejected("a search didn't find this SKU, and no URL can name it for a get".to_owned())
        })
    }

    fn url(&self, stores: &[MarketplaceId], sku: Option<&Sku>) -> String {
        let host = self.account.client.application.host(self.account.region);
        format!(
            "{host}/listings/2021-08-01/items/{}{}?marketplaceIds={}&includedData={}&issueLocale={ISSUE_LOCALE}",
            encoded(self.account.seller_id.as_str()),
            sku.map(|sku| format!("/{}", encoded(sku.as_str()))).unwrap_or_default(),
            encoded_list(stores.iter().map(MarketplaceId::as_str)),
            DATASETS.join(","),
        )
    }
}

fn listings_in(
    seller: &SellerId,
    stores: &[MarketplaceId],
    sku: &Sku,
    item: &str,
) -> Result<Shown, DocumentError> {
    let key = |marketplace_id| ListingKey { seller_id: seller.clone(), marketplace_id, sku: sku.clone() };
    Ok(match stores {
        [store] => [(key(store.clone()), Document::parse(&key(store.clone()), item).ok())].into(),
        _ => split_by_store(seller, stores, sku, item)?
            .into_iter()
            .map(|(store, it)| (key(store), it))
            .collect(),
    })
}

pub(crate) fn encoded_list<'a>(members: impl Iterator<Item = &'a str>) -> String {
    members.map(|member| encoded(member).to_string()).collect::<Vec<_>>().join(",")
}

pub(crate) fn encoded(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

/// A SKU that was mangled on its way also gets a 404. Amazon's message says which SKU and store it
/// looked for.
fn not_found(key: &ListingKey, response: &Response<Bytes>) -> Result<Observation, CallError> {
    let message = ApiError::of(response).message;
    match message.strip_prefix("SKU '").and_then(|rest| rest.rsplit_once("' not found")) {
        Some((sku, _)) if sku != key.sku.as_str() => {
            Err(doubtful(format_args!("its 404 is about another SKU, {sku:?}")))
        }
        Some((_, rest)) if rest.contains("marketplace ") && !rest.contains(key.marketplace_id.as_str()) => {
            Err(doubtful(format_args!("its 404 is about another marketplace:{rest}")))
        }
        _ => Ok(Observation::NotFound),
    }
}
