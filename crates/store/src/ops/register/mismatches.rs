//! Every listing against its product and its bins. It only reads.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use trueshelf_core::listing::Listing;
use trueshelf_core::warehouse::{Check, Comparison, Holding, Mismatch, Supply};
use trueshelf_core::{MarketplaceId, SellerId, Sku, Storefront};

use super::rows;
use crate::ops::listings::rows::{SELECT, Stored};
use crate::sql::{Row, Tx, params};
use crate::{Error, Page, PageRequest, Result, Store};

/// Each read is short, so that a long report holds nothing back.
const LISTINGS_PER_READ: u32 = 2000;

/// What to compare.
#[derive(Debug, Clone, Default)]
pub struct MismatchRequest {
    /// Which warehouses and catalogue serve each marketplace.
    pub supplies: Vec<Supply>,
    /// How long both sides must have been as they are.
    pub grace: Duration,
    /// Only this seller's listings.
    pub seller: Option<SellerId>,
    /// Only in this marketplace.
    pub marketplace: Option<MarketplaceId>,
    /// Only this kind of mismatch.
    pub check: Option<Check>,
}

/// The mismatches, and what couldn't be judged.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct MismatchReport {
    /// The mismatches, the most pressing first.
    #[serde(flatten)]
    pub page: Page<Mismatch>,
    /// How many there are of each kind that has any.
    pub counts: BTreeMap<Check, u64>,
    /// Listings with nothing to check.
    pub agreeing: u64,
    /// Listings left out since Amazon holds their goods.
    pub fulfilled_by_amazon: u64,
    /// Listings that are unread or due to be read, have no known channel, or have a bin and no snapshot.
    pub unknown: u64,
    /// Listings that disagree, but within the grace period.
    pub too_recent: u64,
    /// Where there are listings, and no word of which warehouses serve them.
    pub not_compared: Vec<Storefront>,
}

impl Store {
    /// Compares every listing that `request` covers.
    pub async fn mismatches(&self, request: MismatchRequest, page: PageRequest) -> Result<MismatchReport> {
        let (mut storefronts, directory) =
            self.read(|tx| Ok((storefronts(tx)?, rows::directory(tx)?))).await?;
        storefronts.retain(|it| request.seller.iter().all(|seller| *seller == it.seller_id));
        storefronts
            .retain(|it| request.marketplace.iter().all(|marketplace| *marketplace == it.marketplace_id));
        let mut report = MismatchReport {
            page: Page { items: Vec::new(), next: None },
            counts: BTreeMap::new(),
            agreeing: 0,
            fulfilled_by_amazon: 0,
            unknown: 0,
            too_recent: 0,
            not_compared: Vec::new(),
        };
        for storefront in storefronts {
            let Some(supply) = Supply::of(&storefront, &request.supplies) else {
                report.not_compared.push(storefront);
                continue;
            };
            // A mistyped name would make every listing look withdrawn.
            supply
                .warehouses
                .iter()
                .try_for_each(|name| directory.named(name).map(drop))
                .map_err(Error::NotFound)?;
            let mut after = Some(None);
            while let Some(from) = after {
                let (storefront, supply, grace) = (storefront.clone(), supply.clone(), request.grace);
                let (compared, last) =
                    self.read(move |tx| compare(tx, &storefront, from, &supply, grace)).await?;
                compared.into_iter().for_each(|comparison| report.add(comparison));
                after = last.map(Some);
            }
        }

        let mut found = std::mem::take(&mut report.page.items);
        found.retain(|mismatch| request.check.is_none_or(|check| check == mismatch.check));
        let key = |mismatch: &Mismatch| (mismatch.priority, mismatch.check, mismatch.listing.clone());
        found.sort_by_cached_key(key);
        Ok(MismatchReport { page: page.of_sorted(found, key)?, ..report })
    }
}

impl MismatchReport {
    fn add(&mut self, comparison: Comparison) {
        *match comparison {
            Comparison::Agrees => &mut self.agreeing,
            Comparison::FulfilledByAmazon => &mut self.fulfilled_by_amazon,
            Comparison::Unknown => &mut self.unknown,
            Comparison::TooRecent => &mut self.too_recent,
            Comparison::Differs(mismatch) => {
                self.counts.entry(self.page.items.push_mut(*mismatch).check).or_default()
            }
        } += 1;
    }
}

fn storefronts(tx: &Tx<'_>) -> Result<Vec<Storefront>> {
    let sql = "SELECT DISTINCT seller_id, marketplace_id FROM listings ORDER BY seller_id, marketplace_id";
    tx.query(sql, params![])?.iter().map(Row::storefront).collect()
}

/// Compares the next listings, and gives the last one's SKU.
fn compare(
    tx: &Tx<'_>,
    Storefront { seller_id, marketplace_id }: &Storefront,
    after: Option<Sku>,
    supply: &Supply,
    grace: Duration,
) -> Result<(Vec<Comparison>, Option<Sku>)> {
    let without_documents = SELECT.replace("s.document", "NULL");
    let sql = format!(
        "{without_documents} WHERE l.seller_id = ?1 AND l.marketplace_id = ?2 AND l.sku > ?3 ORDER BY l.sku LIMIT ?4"
    );
    let found = tx.query(
        &sql,
        params![seller_id, marketplace_id, after.as_ref().map_or("", Sku::as_str), LISTINGS_PER_READ],
    )?;
    let listings: Vec<Listing> =
        found.into_iter().map(|row| Ok(Stored::from_row(row)?.listing())).collect::<Result<_>>()?;

    let aliases = rows::aliases(tx, listings.iter().map(|listing| &listing.key.sku))?;
    let skus: Vec<_> = listings.iter().map(|it| aliases.get(&it.key.sku).unwrap_or(&it.key.sku)).collect();
    let dossiers = rows::dossiers(tx, skus.iter().copied())?;
    let assignments = |sku: &Sku| {
        let dossier = &dossiers[sku];
        supply.warehouses.iter().filter_map(|name| Some(&*dossier.assignments.get(name)?.0))
    };
    let occupied =
        |sku| assignments(sku).flat_map(|it| it.bins().map(|code| rows::bin_key(&it.warehouse, code)));
    let bins = rows::bins(tx, &skus.iter().copied().flat_map(occupied).collect())?;
    let pickable: BTreeSet<_> = bins
        .iter()
        .filter(|bin| bin.can_be_picked())
        .map(|bin| rows::bin_key(&bin.warehouse, &bin.code))
        .collect();

    let settled_by = tx.now.saturating_sub(grace).expect("a duration has no calendar units");
    let compared = listings.iter().zip(&skus).map(|(listing, &sku)| {
        let holding = Holding {
            sku: sku.clone(),
            product: dossiers[sku]
                .products
                .iter()
                .find(|product| product.key.country == supply.country)
                .cloned(),
            assignments: assignments(sku).cloned().collect(),
            can_be_picked: occupied(sku).any(|key| pickable.contains(&key)),
        };
        holding.compare(listing, settled_by)
    });
    Ok((compared.collect(), listings.last().map(|listing| listing.key.sku.clone())))
}
