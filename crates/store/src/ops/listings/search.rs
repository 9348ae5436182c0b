//! Finding the listings that have some text, in key order.
//!
//! The index gives every match, in no order, and so is quick only for a rare text. A walk in key order soon fills a
//! page with a common one. So a search starts by walking, and turns to the index once its finds prove too few.

use trueshelf_core::ListingKey;
use trueshelf_core::listing::fold_case;

use super::lists::{self, ListingFilter};
use super::rows::{JOIN_SNAPSHOTS, key_params};
use super::search_index::text_of;
use crate::Result;
use crate::sql::{Conditions, Param, Tx};

const STRETCH: usize = 1000;
/// How far a walk may go, times the root of the number wanted. Among a million listings, a text that is any rarer
/// has so few matches that sorting them all is quicker.
const REACH: usize = 3000;
/// The same through `listings`, which lets a filter lead the way, but costs ten times as much for each.
const FILTERED_REACH: usize = 300;

const KEY_AND_TEXT: &str = "l.seller_id, l.marketplace_id, l.sku, coalesce(
    (SELECT text FROM search_texts AS t WHERE t.seller_id = l.seller_id AND t.marketplace_id = l.marketplace_id AND t.sku = l.sku),
    (SELECT text FROM search_queue AS t WHERE t.seller_id = l.seller_id AND t.marketplace_id = l.marketplace_id AND t.sku = l.sku)
) AS text";

/// The first `wanted` listings past `after` that have `text` and pass the filter.
pub(super) fn keys(
    tx: &Tx<'_>,
    filter: &ListingFilter,
    text: &str,
    mut after: Option<ListingKey>,
    wanted: usize,
) -> Result<Vec<ListingKey>> {
    let search = Search { tx, filter, text: &fold_case(text) };
    let mut found = Vec::new();
    let mut walked = 0;
    while found.len() < wanted {
        let would_fill = |reach: usize| found.len() * reach * wanted.isqrt() >= walked * wanted;
        if !would_fill(FILTERED_REACH) {
            let left = wanted - found.len();
            let mut rest = match &after {
                Some(after) if would_fill(REACH) => {
                    search.in_next_texts(after, REACH * wanted.isqrt(), left)?
                }
                _ => Vec::new(),
            };
            if rest.len() < left {
                rest = search.in_index(after.as_ref(), left)?;
            }
            rest.extend(search.in_queue(after, left)?);
            rest.sort();
            found.extend(rest);
            break;
        }
        let rows = lists::in_key_order(tx, filter, KEY_AND_TEXT, after.as_ref(), STRETCH)?;
        for row in &rows {
            let (key, text) = text_of(row)?;
            found.extend(text.contains(search.text).then_some(key));
        }
        let Some(last) = rows.get(STRETCH - 1) else { break };
        after = Some(last.key()?);
        walked += STRETCH;
    }
    found.truncate(wanted);
    Ok(found)
}

struct Search<'a> {
    tx: &'a Tx<'a>,
    filter: &'a ListingFilter,
    /// With its case folded.
    text: &'a str,
}

impl Search<'_> {
    fn in_index(&self, after: Option<&ListingKey>, wanted: usize) -> Result<Vec<ListingKey>> {
        let (candidates, query) = self.tx.text_candidates(self.text);
        self.among(candidates, vec![query], after, wanted)
    }

    fn in_next_texts(&self, after: &ListingKey, reach: usize, wanted: usize) -> Result<Vec<ListingKey>> {
        let candidates = format!(
            "(SELECT * FROM search_texts WHERE (seller_id, marketplace_id, sku) > (?1, ?2, ?3)
              ORDER BY seller_id, marketplace_id, sku LIMIT {reach})"
        );
        self.among(&candidates, key_params(after).into(), None, wanted)
    }

    /// `candidates` is a table of rows of `search_texts`, which takes `params`.
    fn among<'p>(
        &'p self,
        candidates: &str,
        params: Vec<Param<'p>>,
        after: Option<&'p ListingKey>,
        wanted: usize,
    ) -> Result<Vec<ListingKey>> {
        let mut conditions = Conditions::default();
        conditions.params = params;
        conditions.add(&format!("{}(h.text, ?) > 0", self.tx.position_function()), [Param::from(self.text)]);
        self.narrow(&mut conditions, after);
        let sql = format!(
            "SELECT seller_id, marketplace_id, sku FROM {candidates} AS h WHERE {}
             ORDER BY seller_id, marketplace_id, sku LIMIT {wanted}",
            conditions.sql()
        );
        self.tx.query(&sql, &conditions.params)?.iter().map(|row| row.key()).collect()
    }

    /// A database folds only ASCII, so it hands over any other SKU that has no text yet.
    fn in_queue(&self, mut after: Option<ListingKey>, wanted: usize) -> Result<Vec<ListingKey>> {
        let may_match = format!(
            "({}(coalesce(h.text, lower(h.sku)), ?) > 0 OR (h.text IS NULL AND octet_length(h.sku) > length(h.sku)))",
            self.tx.position_function()
        );
        let mut found = Vec::new();
        while found.len() < wanted {
            let mut conditions = Conditions::default();
            conditions.add(&may_match, [Param::from(self.text)]);
            self.narrow(&mut conditions, after.as_ref());
            let sql = format!(
                "SELECT * FROM search_queue AS h WHERE {} ORDER BY seller_id, marketplace_id, sku LIMIT {STRETCH}",
                conditions.sql()
            );
            let rows = self.tx.query(&sql, &conditions.params)?;
            for row in &rows {
                let (key, text) = text_of(row)?;
                found.extend(text.contains(self.text).then_some(key));
            }
            let Some(last) = rows.get(STRETCH - 1) else { break };
            after = Some(last.key()?);
        }
        Ok(found)
    }

    /// Holds the keys of the table `h` to the cursor, the scope and the filter.
    fn narrow<'p>(&'p self, conditions: &mut Conditions<'p>, after: Option<&'p ListingKey>) {
        if let Some(key) = after {
            conditions.add("(h.seller_id, h.marketplace_id, h.sku) > (?, ?, ?)", key_params(key));
        }
        conditions.add("{own seller h.seller_id}", []);
        conditions.add_if_any("h.seller_id", &self.filter.sellers);
        conditions.add_if_any("h.marketplace_id || ''", &self.filter.marketplaces);
        // Unlike EXISTS, this is never planned as a join that reads every listing.
        let of_listing = format!(
            "(SELECT 1 FROM listings AS l {JOIN_SNAPSHOTS}
              WHERE l.seller_id = h.seller_id AND l.marketplace_id = h.marketplace_id AND l.sku = h.sku AND {{}}) = 1"
        );
        conditions.add_nested(&of_listing, |conditions| {
            self.filter.add_tests_of_listing(conditions);
            let codes = &self.filter.issue_codes;
            conditions.add_nested(
                "EXISTS (SELECT 1 FROM listing_issues AS i
                         WHERE i.seller_id = l.seller_id AND i.marketplace_id = l.marketplace_id AND i.sku = l.sku AND {})",
                |conditions| conditions.add_if_any("i.code", codes.iter().map(String::as_str)),
            );
        });
    }
}
