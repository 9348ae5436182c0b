//! The report that compares every listing with its product and its bins.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::error::Result;
use super::{Bin, BinKey, Check, Comparison, Directory, Mismatch, Source, Supply, WarehouseSide};
use crate::listing::Listing;
use crate::{MarketplaceId, Scope, SellerId, Sku, Storefront};

#[derive(Debug, Clone, Default)]
pub struct MismatchRequest {
    /// Which warehouses and catalogue serve each marketplace.
    pub supplies: Vec<Supply>,
    /// How long both sides must have been as they are.
    pub grace: Duration,
    /// Only these sellers' listings. In each of these three, an empty list stands for all.
    pub sellers: Vec<SellerId>,
    pub marketplaces: Vec<MarketplaceId>,
    /// Only these kinds of mismatch. The counts are still of every kind.
    pub checks: Vec<Check>,
}

/// One page of the mismatches between listings and bins, with counts of all the listings that were compared.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct MismatchReport {
    /// The mismatches, with the most pressing first.
    pub items: Vec<Mismatch>,
    /// The cursor of the next page, or null on the last page.
    pub next: Option<String>,
    /// The number of mismatches of each kind that has any.
    pub counts: BTreeMap<Check, u64>,
    /// The number of listings with nothing to check.
    pub agreeing: u64,
    /// The number of listings that are left out because Amazon holds their goods.
    pub fulfilled_by_amazon: u64,
    /// The number of listings that are unread or due to be read, have no known channel, or have a bin and
    /// no product.
    pub unknown: u64,
    /// The number of listings that disagree, but changed within the grace period.
    pub too_recent: u64,
    /// The storefronts that have listings, and for which no warehouses are configured.
    pub not_compared: Vec<Storefront>,
}

impl MismatchRequest {
    /// Gives an empty report, and those of `storefronts` whose listings are to be compared and added to it.
    pub fn start(
        &self,
        mut storefronts: Vec<Storefront>,
        directory: &Directory,
        scope: &Scope,
    ) -> Result<(MismatchReport, Vec<(Storefront, Supply)>)> {
        storefronts.retain(|it| it.is_among(&self.sellers, &self.marketplaces));
        let mut report = MismatchReport::default();
        let mut supplied = Vec::new();
        for storefront in storefronts {
            // Compared with only some of its warehouses, a listing would look withdrawn.
            let is_visible =
                |supply: &&Supply| supply.warehouses.iter().all(|name| scope.has_warehouse(name));
            let Some(supply) = Supply::of(&storefront, &self.supplies).filter(is_visible) else {
                report.not_compared.push(storefront);
                continue;
            };
            // A mistyped name would make every listing look withdrawn.
            supply.warehouses.iter().try_for_each(|name| directory.named(name).map(drop))?;
            supplied.push((storefront, supply.clone()));
        }
        Ok((report, supplied))
    }
}

impl MismatchReport {
    /// Counts a comparison, and lists its mismatch unless `only` other kinds are asked for.
    pub fn add(&mut self, comparison: Comparison, only: &[Check]) {
        match comparison {
            Comparison::Agrees => self.agreeing += 1,
            Comparison::FulfilledByAmazon => self.fulfilled_by_amazon += 1,
            Comparison::Unknown => self.unknown += 1,
            Comparison::TooRecent => self.too_recent += 1,
            Comparison::Differs(mismatch) => {
                *self.counts.entry(mismatch.check).or_default() += 1;
                self.items.extend(Some(*mismatch).filter(|it| only.is_empty() || only.contains(&it.check)));
            }
        }
    }
}

impl Supply {
    /// Compares listings with this supply. Disagreements that began after `settled_by` are too recent.
    pub fn compare(
        &self,
        source: &dyn Source,
        listings: &[Listing],
        settled_by: Timestamp,
    ) -> Result<Vec<Comparison>> {
        let aliases = source.visible_aliases(listings.iter().map(|listing| &listing.key.sku).collect())?;
        let skus: Vec<_> =
            listings.iter().map(|it| aliases.get(&it.key.sku).unwrap_or(&it.key.sku)).collect();
        let records = source.visible_skus(skus.iter().copied().collect())?;
        let assignments = |sku: &Sku| {
            let record = &records[sku];
            self.warehouses.iter().filter_map(|name| Some(&record.assignments.get(name)?.assignment))
        };
        let occupied =
            |sku| assignments(sku).flat_map(|it| it.bins().map(|code| BinKey::new(&it.warehouse, code)));
        let bins = source.bins(skus.iter().copied().flat_map(occupied).collect())?;
        let pickable: BTreeSet<_> = bins.iter().filter(|bin| bin.can_be_picked()).map(Bin::key).collect();

        let compared = listings.iter().zip(&skus).map(|(listing, &sku)| {
            let side = WarehouseSide {
                sku: sku.clone(),
                product: records[sku].products.iter().find(|it| it.key.country == self.country).cloned(),
                assignments: assignments(sku).cloned().collect(),
                can_be_picked: occupied(sku).any(|key| pickable.contains(&key)),
            };
            side.compare(listing, settled_by)
        });
        Ok(compared.collect())
    }
}
