//! Looking listings up, and asking for them to be read again.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::change::FeedCursor;
use trueshelf_core::listing::{
    Freshness, ListedListing, Listing, ListingWithDocument, Progress, ReasonCode, State, Step,
};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku};

use super::rows::{self, COLUMNS, IS_DIRTY, JOIN_SNAPSHOTS, StoredListing, key_params};
use super::search;
use crate::ops::feed;
use crate::ops::upkeep::future_times;
use crate::sql::{Access, Conditions, Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

const JOIN_ISSUES: &str = "JOIN listing_issues AS i ON i.seller_id = l.seller_id AND i.marketplace_id = l.marketplace_id AND i.sku = l.sku";

/// Which listings to list. A listing must match one value of each list that isn't empty.
#[derive(Debug, Clone, Default)]
pub struct ListingFilter {
    pub sellers: Vec<SellerId>,
    pub marketplaces: Vec<MarketplaceId>,
    pub sku: Option<Sku>,
    pub asins: Vec<String>,
    pub states: Vec<State>,
    pub freshnesses: Vec<Freshness>,
    pub issue_codes: Vec<String>,
    pub reason_codes: Vec<ReasonCode>,
    /// Only those that can't be bought, whatever the reason.
    pub unbuyable: bool,
    /// Only with this in the SKU, ASIN or title, in either case.
    pub search: Option<String>,
}

impl ListingFilter {
    /// Adds what it asks of a listing `l` and its snapshot `s`, apart from the storefront, the issues and the text.
    pub(super) fn add_tests_of_listing<'p>(&'p self, conditions: &mut Conditions<'p>) {
        conditions.add_if_any("l.sku", &self.sku);
        conditions.add_if_any("l.state", self.states.iter().copied());
        conditions.add_if_any("s.asin", self.asins.iter().map(String::as_str));
        conditions.add_if_any("s.reason_code", self.reason_codes.iter().copied());
        if self.unbuyable {
            conditions.add("s.reason_code IS NOT NULL", []);
        }
        if !self.freshnesses.is_empty() {
            let tests: Vec<_> = self.freshnesses.iter().copied().map(has_freshness).collect();
            conditions.add(&format!("({})", tests.join(" OR ")), []);
        }
    }
}

/// Part of the list of listings.
#[derive(Debug, Clone)]
pub struct ListingPage {
    /// The listings, ordered by seller, marketplace and SKU.
    pub page: Page<ListedListing>,
    /// The end of the feed when the page was read.
    pub feed_cursor: FeedCursor,
}

impl Store {
    pub async fn listings(&self, mut filter: ListingFilter, page: PageRequest) -> Result<ListingPage> {
        let searching = match filter.search {
            Some(_) => Some(self.searching.clone().lock_owned().await),
            None => None,
        };
        self.read_in_scope(move |tx| {
            let _searching = searching;
            tx.name_own_sellers(&mut filter.sellers);
            list(tx, &filter, &page)
        })
        .await
    }

    pub async fn listing(&self, key: ListingKey) -> Result<Option<ListingWithDocument>> {
        if !self.scope.has_seller(&key.seller_id) {
            return Ok(None);
        }
        self.read_in_scope(move |tx| {
            Ok(rows::load(tx, &[&key].into())?.remove(&key).map(StoredListing::with_document))
        })
        .await
    }

    /// Makes a listing dirty, adding it if it is new. Also gives the time from which a read counts.
    pub async fn refresh(&self, key: ListingKey, delay: Duration) -> Result<(Listing, Timestamp)> {
        self.require_sellers([&key.seller_id])?;
        self.write_in_scope_as(Access::SmallWrite, move |tx| {
            // An update that changes nothing takes the row's lock, so that no read can have it forgotten meanwhile.
            tx.execute(
                "INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation) VALUES (?1, ?2, ?3, 0)
                 ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET generation = l.generation",
                key_params(&key),
            )?;
            future_times::correct_refreshes(tx, &key)?;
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

type CursorKey = (SellerId, MarketplaceId, Sku);

fn list(tx: &Tx<'_>, filter: &ListingFilter, page: &PageRequest) -> Result<ListingPage> {
    let after = page.after::<CursorKey>()?;
    let after = after.map(|(seller_id, marketplace_id, sku)| ListingKey { seller_id, marketplace_id, sku });
    let limit = page.size() + 1;
    let items = match &filter.search {
        Some(text) => rows::load_listed(tx, &search::keys(tx, filter, text, after, limit)?)?,
        None => {
            let found = in_key_order(tx, filter, COLUMNS, after.as_ref(), limit)?;
            found.into_iter().map(rows::listed).collect::<Result<_>>()?
        }
    };
    let key = |item: &ListedListing| {
        let ListingKey { seller_id, marketplace_id, sku } = item.listing.key.clone();
        (seller_id, marketplace_id, sku)
    };
    Ok(ListingPage { page: Page::cut(items, page.size(), key), feed_cursor: feed::head(tx)? })
}

/// Some columns of the first listings past `after` that pass the filter, whatever text it has.
pub(super) fn in_key_order(
    tx: &Tx<'_>,
    filter: &ListingFilter,
    columns: &str,
    after: Option<&ListingKey>,
    limit: usize,
) -> Result<Vec<Row>> {
    // One seller at a time: given a list of them, a database can't also seek to the cursor.
    let sellers: BTreeSet<_> = match filter.sellers.as_slice() {
        [] => [None].into(),
        sellers => {
            sellers.iter().filter(|id| after.is_none_or(|key| **id >= key.seller_id)).map(Some).collect()
        }
    };
    let mut rows = Vec::new();
    for seller in sellers {
        rows.extend(select(tx, filter, columns, seller, after, limit - rows.len())?);
        if rows.len() == limit {
            break;
        }
    }
    Ok(rows)
}

/// `only_seller` stands in for the filter's sellers.
fn select(
    tx: &Tx<'_>,
    filter: &ListingFilter,
    columns: &str,
    only_seller: Option<&SellerId>,
    after: Option<&ListingKey>,
    limit: usize,
) -> Result<Vec<Row>> {
    // The page is read off the smallest index that is already in key order. `k` is the table that has it.
    let (join, k) = match filter.issue_codes.len() {
        1 => (JOIN_ISSUES, "i"),
        _ if filter.unbuyable || !filter.reason_codes.is_empty() => ("", "s"),
        _ => ("", "l"),
    };
    let mut conditions = Conditions::default();
    // SQLite seeks to the cursor only if it leaves out the leading columns that the filter fixes.
    match after.map(|key| (&key.seller_id, &key.marketplace_id, &key.sku)) {
        Some((seller, marketplace, sku)) if only_seller != Some(seller) => conditions.add(
            &format!("({k}.seller_id, {k}.marketplace_id, {k}.sku) > (?, ?, ?)"),
            params![seller, marketplace, sku],
        ),
        Some((_, marketplace, sku)) if filter.marketplaces != std::slice::from_ref(marketplace) => {
            conditions.add(&format!("({k}.marketplace_id, {k}.sku) > (?, ?)"), params![marketplace, sku]);
        }
        Some((.., sku)) => conditions.add(&format!("{k}.sku > ?"), params![sku]),
        None => {}
    }
    match only_seller {
        Some(seller) if tx.scope.has_seller(seller) => {
            conditions.add_if_any(&format!("{k}.seller_id"), [seller])
        }
        None if tx.scope.is_everything() => {}
        _ => return Ok(Vec::new()),
    }
    // Unless the key's first two columns are both fixed, a test of the second stops SQLite following the key.
    let opaque = if only_seller.is_some() && filter.marketplaces.len() == 1 { "" } else { " || ''" };
    conditions.add_if_any(&format!("{k}.marketplace_id{opaque}"), &filter.marketplaces);
    filter.add_tests_of_listing(&mut conditions);
    match filter.issue_codes.as_slice() {
        [] => {}
        [code] => conditions.add("i.code = ?", params![code.as_str()]),
        // A join would give a listing once for each of its codes.
        codes => conditions.add(
            &format!(
                "({k}.seller_id, {k}.marketplace_id, {k}.sku) IN
                     (SELECT seller_id, marketplace_id, sku FROM listing_issues WHERE code IN ({}) AND {{own seller seller_id}})",
                vec!["?"; codes.len()].join(", ")
            ),
            codes.iter().map(|code| code.as_str().into()),
        ),
    }
    let all_are_due = !filter.freshnesses.is_empty() && !filter.freshnesses.contains(&Freshness::Clean);
    let mut hint = "";
    if all_are_due && k == "l" && few_are_due(tx)? {
        conditions.add("l.due_at IS NOT NULL", []);
        hint = "{only due}";
    }
    let sql = format!(
        "SELECT {columns} FROM listings AS l {hint} {JOIN_SNAPSHOTS} {join}
         WHERE {} ORDER BY {k}.seller_id, {k}.marketplace_id, {k}.sku LIMIT {limit}",
        conditions.sql()
    );
    tx.query(&sql, &conditions.params)
}

/// Few enough to sort. Among many, a walk in key order soon fills its page.
fn few_are_due(tx: &Tx<'_>) -> Result<bool> {
    const FEW: u64 = 10_000;
    let sql = "SELECT count(*) FROM (SELECT 1 FROM listings {only due} WHERE due_at IS NOT NULL AND {own seller seller_id} LIMIT ?1) AS due";
    Ok(tx.one(sql, params![FEW])?.scalar::<u64>()? < FEW)
}

/// All but a clean listing are due, and saying so leaves the database free to use that small index.
fn has_freshness(freshness: Freshness) -> String {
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
