//! Walking through the listings for the report of mismatches.

use trueshelf_core::listing::Listing;
use trueshelf_core::warehouse::{Mismatch, MismatchReport, MismatchRequest};
use trueshelf_core::{Sku, Storefront};

use super::rows;
use crate::ops::listings::rows::{COLUMNS, JOIN_SNAPSHOTS, StoredListing};
use crate::sql::{Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

/// Each read is short, so that a long report holds nothing back.
const LISTINGS_PER_READ: u32 = 2000;

impl Store {
    /// Compares every listing that `request` covers.
    pub async fn mismatches(&self, request: MismatchRequest, page: PageRequest) -> Result<MismatchReport> {
        let (storefronts, directory) =
            self.read_in_scope(|tx| Ok((storefronts(tx)?, tx.visible_directory()?))).await?;
        let (mut report, supplied) = request.start(storefronts, &directory, &self.scope)?;
        for (storefront, supply) in supplied {
            let mut after = None;
            loop {
                let storefront = storefront.clone();
                let supply = supply.clone();
                let reading = self.read_in_scope(move |tx| {
                    let listings = next_listings(tx, &storefront, after)?;
                    let settled_by =
                        tx.now.saturating_sub(request.grace).expect("a duration has no calendar units");
                    let last = listings.last().map(|listing| listing.key.sku.clone());
                    Ok((supply.compare(tx, &listings, settled_by)?, last))
                });
                let (compared, last @ Some(_)) = reading.await? else { break };
                compared.into_iter().for_each(|comparison| report.add(comparison, &request.checks));
                after = last;
            }
        }
        let key = |mismatch: &Mismatch| (mismatch.priority, mismatch.check, mismatch.listing.clone());
        report.items.sort_by_cached_key(key);
        let Page { items, next } = page.of_sorted(report.items, key)?;
        Ok(MismatchReport { items, next, ..report })
    }
}

fn storefronts(tx: &Tx<'_>) -> Result<Vec<Storefront>> {
    let sql = "SELECT DISTINCT seller_id, marketplace_id FROM listings WHERE {own seller seller_id}
               ORDER BY seller_id, marketplace_id";
    rows::all(tx.query(sql, params![])?, Row::storefront)
}

fn next_listings(tx: &Tx<'_>, storefront: &Storefront, after: Option<Sku>) -> Result<Vec<Listing>> {
    let without_documents = COLUMNS.replace("s.document", "NULL AS document");
    let sql = format!(
        "SELECT {without_documents} FROM listings AS l {JOIN_SNAPSHOTS}
         WHERE l.seller_id = ?1 AND l.marketplace_id = ?2 AND l.sku > ?3 ORDER BY l.sku LIMIT ?4"
    );
    let after = after.as_ref().map_or("", Sku::as_str);
    let found =
        tx.query(&sql, params![&storefront.seller_id, &storefront.marketplace_id, after, LISTINGS_PER_READ])?;
    found.into_iter().map(|row| Ok(StoredListing::from_row(row)?.listing())).collect()
}
