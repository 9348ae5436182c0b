//! getListingsItem and searchListingsItems.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Response, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;
use trueshelf_core::listing::{DATASETS, Document, Observation};
use trueshelf_core::{ListingKey, Sku, Storefront};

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

impl Permit {
    /// Reads one listing. Only this can find that a listing doesn't exist.
    pub async fn get(self, key: &ListingKey) -> Result<Observation, CallError> {
        debug_assert_eq!(self.operation, Operation::Get);
        if matches!(key.sku.as_str(), "." | "..") {
            return self.get_by_search(key).await;
        }
        let url = self.url(&key.storefront(), &format!("/{}", encoded(key.sku.as_str())));
        let response = self.call(url, Some(&key.sku), None).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return not_found(key, &response);
        }
        let text = str::from_utf8(response.body()).map_err(doubtful)?;
        Document::parse(key, text).map(Observation::Found).map_err(doubtful)
    }

    /// Reads up to [`SEARCH_SIZE`] listings. One that is left out of the result may well exist.
    pub async fn search(
        self,
        storefront: &Storefront,
        skus: &[&Sku],
    ) -> Result<BTreeMap<Sku, Document>, CallError> {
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
        let identifiers: Vec<_> = skus.iter().map(|sku| encoded(sku.as_str()).to_string()).collect();
        let url = self.url(storefront, "");
        let url =
            format!("{url}&identifiersType=SKU&identifiers={}&pageSize={SEARCH_SIZE}", identifiers.join(","));
        let response = self.call(url, None, None).await?;
        if response.status() != StatusCode::OK {
            return Err(CallError::Rejected(describe(&response)));
        }
        let results: Results<'_> = serde_json::from_slice(response.body()).map_err(doubtful)?;

        let mut found: BTreeMap<Sku, Option<Document>> = BTreeMap::new();
        for item in results.items {
            let Ok(Named { sku }) = serde_json::from_str(item.get()) else { continue };
            if skus.contains(&&sku) {
                let document = Document::parse(&storefront.key(sku.clone()), item.get()).ok();
                // Of two items with one SKU, neither can be trusted.
                found.entry(sku).and_modify(|twice| *twice = None).or_insert(document);
            }
        }
        Ok(found.into_iter().filter_map(|(sku, document)| Some((sku, document?))).collect())
    }

    /// In a path, `.` and `..` mean something else, however they are encoded.
    async fn get_by_search(self, key: &ListingKey) -> Result<Observation, CallError> {
        let account = self.account.clone();
        drop(self);
        let mut found = account
            .permit(Operation::Search, Priority::Normal)
            .await
            .search(&key.storefront(), &[&key.sku])
            .await?;
        found.remove(&key.sku).map(Observation::Found).ok_or_else(|| {
            CallError::Rejected("a search didn't find this SKU, and no URL can name it for a get".to_owned())
        })
    }

    fn url(&self, storefront: &Storefront, rest_of_path: &str) -> String {
        let host = self.account.client.application.host(self.account.region);
        format!(
            "{host}/listings/2021-08-01/items/{}{rest_of_path}?marketplaceIds={}&includedData={}&issueLocale={ISSUE_LOCALE}",
            encoded(storefront.seller_id.as_str()),
            encoded(storefront.marketplace_id.as_str()),
            DATASETS.join(","),
        )
    }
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
