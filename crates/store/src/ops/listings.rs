//! Looking listings up, and asking for them to be read again.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::listing::{Freshness, Listing, ListingWithDocument, State};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku};

use super::feed;
use super::listing_rows::{self, IS_DIRTY, SELECT, Stored, key_params};
use crate::sql::{Conditions, Tx, params};
use crate::{FeedCursor, Page, PageRequest, Result, Store};

/// Which listings to list.
#[derive(Debug, Clone, Default)]
pub struct ListingFilter {
    /// Only this seller's.
    pub seller: Option<SellerId>,
    /// Only in this store.
    pub marketplace: Option<MarketplaceId>,
    /// Only with this SKU.
    pub sku: Option<Sku>,
    /// Only of this product.
    pub asin: Option<String>,
    /// Only in this state.
    pub state: Option<State>,
    /// Only this fresh.
    pub freshness: Option<Freshness>,
    /// Only with this issue.
    pub issue_code: Option<String>,
}

/// Part of the list of listings.
#[derive(Debug, Clone, Serialize)]
pub struct ListingPage {
    /// The listings, ordered by seller, marketplace and SKU.
    #[serde(flatten)]
    pub page: Page<ListingWithDocument>,
    /// The end of the feed when the page was read.
    pub feed_cursor: FeedCursor,
}

impl Store {
    /// Listings that match `filter`.
    pub async fn listings(&self, filter: ListingFilter, page: PageRequest) -> Result<ListingPage> {
        self.read(move |tx| list(tx, &filter, &page)).await
    }

    /// One listing.
    pub async fn listing(&self, key: ListingKey) -> Result<Option<ListingWithDocument>> {
        self.read(move |tx| {
            Ok(listing_rows::load(tx, &[&key].into())?.remove(&key).map(Stored::with_document))
        })
        .await
    }

    /// Makes a listing dirty, adding it if it is new. Also gives the time from which a read counts.
    pub async fn refresh(&self, key: ListingKey, delay: Duration) -> Result<(Listing, Timestamp)> {
        self.write(move |tx| {
            let [seller, marketplace, sku] = key_params(&key);
            tx.execute(
                "INSERT INTO listings (seller_id, marketplace_id, sku, generation) VALUES (?1, ?2, ?3, 0)
                 ON CONFLICT DO NOTHING",
                [seller, marketplace, sku],
            )?;
            let mut stored =
                listing_rows::lock(tx, &BTreeSet::from([&key]))?.remove(&key).expect("it was just added");
            let at = tx.now + Duration::from_millis(delay.as_millis().try_into().unwrap_or(u64::MAX));
            stored.progress.refresh(tx.now, at);
            listing_rows::save_progress(tx, [&stored])?;
            Ok((stored.listing(), at))
        })
        .await
    }
}

fn list(tx: &Tx<'_>, filter: &ListingFilter, page: &PageRequest) -> Result<ListingPage> {
    let after = page.after::<(SellerId, MarketplaceId, Sku)>()?;
    let mut conditions = Conditions::default();
    if let Some((seller, marketplace, sku)) = &after {
        conditions
            .add("(l.seller_id, l.marketplace_id, l.sku) > (?, ?, ?)", params![seller, marketplace, sku]);
    }
    conditions.add_if_some("l.seller_id = ?", filter.seller.as_ref());
    conditions.add_if_some("l.marketplace_id = ?", filter.marketplace.as_ref());
    conditions.add_if_some("l.sku = ?", filter.sku.as_ref());
    conditions.add_if_some("l.state = ?", filter.state);
    conditions.add_if_some("s.asin = ?", filter.asin.as_deref());
    conditions.add_if_some(
        "(l.seller_id, l.marketplace_id, l.sku) IN
             (SELECT seller_id, marketplace_id, sku FROM listing_issues WHERE code = ?)",
        filter.issue_code.as_deref(),
    );
    if let Some(freshness) = filter.freshness {
        conditions.add(&has_freshness(freshness), []);
    }
    let sql = format!(
        "{SELECT} WHERE {} ORDER BY l.seller_id, l.marketplace_id, l.sku LIMIT {}",
        conditions.sql(),
        page.limit + 1
    );
    let rows = tx.query(&sql, &conditions.params)?.into_iter();
    let items = rows.map(|row| Stored::from_row(row).map(Stored::with_document)).collect::<Result<_>>()?;
    let key = |item: &ListingWithDocument| {
        let ListingKey { seller_id, marketplace_id, sku } = item.listing.key.clone();
        (seller_id, marketplace_id, sku)
    };
    Ok(ListingPage { page: Page::cut(items, page.limit, key), feed_cursor: feed::head(tx)? })
}

/// All but a clean listing are due, and saying so lets the database use that small index.
pub(super) fn has_freshness(freshness: Freshness) -> String {
    match freshness {
        Freshness::Failing => "l.due_at IS NOT NULL AND l.error IS NOT NULL".to_owned(),
        Freshness::Dirty => format!("l.due_at IS NOT NULL AND l.error IS NULL AND {IS_DIRTY}"),
        Freshness::Unconfirmed => {
            format!(
                "l.due_at IS NOT NULL AND l.error IS NULL AND NOT {IS_DIRTY} AND l.disagreed_at IS NOT NULL"
            )
        }
        Freshness::Clean => format!("l.error IS NULL AND NOT {IS_DIRTY} AND l.disagreed_at IS NULL"),
    }
}
