//! Looking listings up, and asking for them to be read again.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::listing::{Freshness, Listing, ListingWithDocument, Progress, ReasonCode, State, Step};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku};

use super::rows::{self, IS_DIRTY, SELECT, Stored, key_params};
use crate::ops::feed;
use crate::sql::{Access, Conditions, Tx, params};
use crate::{FeedCursor, Page, PageRequest, Result, Store};

const JOIN_ISSUES: &str = "JOIN listing_issues AS i ON i.seller_id = l.seller_id AND i.marketplace_id = l.marketplace_id AND i.sku = l.sku";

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
    /// Only those that can't be bought for this reason.
    pub reason_code: Option<ReasonCode>,
    /// Only those that can't be bought, whatever the reason.
    pub unbuyable: bool,
    /// Only with this in the SKU, ASIN or title, in either case of ASCII's letters.
    pub search: Option<String>,
}

/// Part of the list of listings.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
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
        let searching = match filter.search {
            Some(_) => Some(self.searching.clone().lock_owned().await),
            None => None,
        };
        self.read(move |tx| {
            let _searching = searching;
            list(tx, &filter, &page)
        })
        .await
    }

    /// One listing.
    pub async fn listing(&self, key: ListingKey) -> Result<Option<ListingWithDocument>> {
        self.read(move |tx| Ok(rows::load(tx, &[&key].into())?.remove(&key).map(Stored::with_document))).await
    }

    /// Makes a listing dirty, adding it if it is new. Also gives the time from which a read counts.
    pub async fn refresh(&self, key: ListingKey, delay: Duration) -> Result<(Listing, Timestamp)> {
        self.write_as(Access::SmallWrite, move |tx| {
            // An update that changes nothing takes the row's lock, so that no read can have it forgotten meanwhile.
            tx.execute(
                "INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation) VALUES (?1, ?2, ?3, 0)
                 ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET generation = l.generation",
                key_params(&key),
            )?;
            let mut stored =
                rows::load(tx, &BTreeSet::from([&key]))?.remove(&key).expect("it was just added");
            stored.progress.correct_future_times(tx.now);
            let at =
                tx.now + Duration::from_millis(delay.min(Progress::LONGEST_REFRESH_DELAY).as_millis() as u64);
            stored.progress.refresh(tx.now, at);
            Step::RefreshAsked.record(tx.now, &mut stored.new_steps);
            rows::save_progress(tx, [&stored])?;
            Ok((stored.listing(), at))
        })
        .await
    }
}

fn list(tx: &Tx<'_>, filter: &ListingFilter, page: &PageRequest) -> Result<ListingPage> {
    let after = page.after::<(SellerId, MarketplaceId, Sku)>()?;
    // The page is read off the smallest index that is already in key order.
    let (join, k) = match filter {
        ListingFilter { issue_code: Some(_), .. } => (JOIN_ISSUES, "i"),
        ListingFilter { reason_code: Some(_), .. } | ListingFilter { unbuyable: true, .. } => ("", "s"),
        _ => ("", "l"),
    };
    let mut conditions = Conditions::default();
    // SQLite seeks to the cursor only if it leaves out the leading columns that the filter fixes.
    match &after {
        Some((seller, marketplace, sku)) if filter.seller.as_ref() != Some(seller) => conditions.add(
            &format!("({k}.seller_id, {k}.marketplace_id, {k}.sku) > (?, ?, ?)"),
            params![seller, marketplace, sku],
        ),
        Some((_, marketplace, sku)) if filter.marketplace.as_ref() != Some(marketplace) => {
            conditions.add(&format!("({k}.marketplace_id, {k}.sku) > (?, ?)"), params![marketplace, sku]);
        }
        Some((.., sku)) => conditions.add(&format!("{k}.sku > ?"), params![sku]),
        None => {}
    }
    conditions.add_if_some(&format!("{k}.seller_id = ?"), filter.seller.as_ref());
    // Told that the key's middle column alone is fixed, SQLite sorts instead of following the key.
    let opaque = if filter.seller.is_none() { " || ''" } else { "" };
    conditions.add_if_some(&format!("{k}.marketplace_id{opaque} = ?"), filter.marketplace.as_ref());
    conditions.add_if_some("l.sku = ?", filter.sku.as_ref());
    conditions.add_if_some("l.state = ?", filter.state);
    conditions.add_if_some("s.asin = ?", filter.asin.as_deref());
    conditions.add_if_some("i.code = ?", filter.issue_code.as_deref());
    conditions.add_if_some("s.reason_code = ?", filter.reason_code);
    if filter.unbuyable {
        conditions.add("s.reason_code IS NOT NULL", []);
    }
    if let Some(text) = &filter.search {
        let literal = text.to_ascii_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let tests = ["l.sku", "s.asin", "s.title"].map(|column| format!("lower({column}) LIKE ? ESCAPE '!'"));
        conditions
            .add(&format!("({})", tests.join(" OR ")), tests.iter().map(|_| format!("%{literal}%").into()));
    }
    let mut select = SELECT.to_owned();
    if let Some(freshness) = filter.freshness {
        conditions.add(&has_freshness(freshness), []);
        if freshness != Freshness::Clean && k == "l" && few_are_due(tx)? {
            select = select.replace("listings AS l", "listings AS l {only due}");
        }
    }
    let sql = format!(
        "{select} {join} WHERE {} ORDER BY {k}.seller_id, {k}.marketplace_id, {k}.sku LIMIT {}",
        conditions.sql(),
        page.size() + 1
    );
    let rows = tx.query(&sql, &conditions.params)?.into_iter();
    let items = rows.map(|row| Stored::from_row(row).map(Stored::with_document)).collect::<Result<_>>()?;
    let key = |item: &ListingWithDocument| {
        let ListingKey { seller_id, marketplace_id, sku } = item.listing.key.clone();
        (seller_id, marketplace_id, sku)
    };
    Ok(ListingPage { page: Page::cut(items, page.size(), key), feed_cursor: feed::head(tx)? })
}

/// Few enough to sort. Among many, a walk in key order soon fills its page.
fn few_are_due(tx: &Tx<'_>) -> Result<bool> {
    const FEW: u64 = 10_000;
    let sql =
        "SELECT count(*) FROM (SELECT 1 FROM listings {only due} WHERE due_at IS NOT NULL LIMIT ?1) AS due";
    Ok(tx.one(sql, params![FEW])?.take::<u64>()? < FEW)
}

/// All but a clean listing are due, and saying so leaves the database free to use that small index.
pub(crate) fn has_freshness(freshness: Freshness) -> String {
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
