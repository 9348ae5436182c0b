//! From whatever was typed or scanned to the SKUs and bins that it can mean.

use std::collections::BTreeMap;

use serde::Serialize;

use super::error::Result;
use super::{
    Assignment, BinCode, BinKey, BinWithOccupants, Product, SkuRecord, Source, StorageClass, WarehouseId,
    barcode_key, barcode_problem,
};
use crate::Sku;

/// The most SKUs that one barcode finds, and the most bins that one label does.
const MAX_MATCHES: u32 = 1000;

/// Whatever matches any of `sku`, `barcode` and `bin` is found.
#[derive(Debug, Clone, Default)]
pub struct LookupRequest {
    /// A SKU, or an alias of one.
    pub sku: Option<Sku>,
    /// A barcode, present or former, with or without its leading zeros.
    pub barcode: Option<String>,
    pub bin: Option<BinCode>,
    /// Leaves out the other warehouses' bins and assignments.
    pub warehouse: Option<WarehouseId>,
}

/// The SKUs and bins that a look-up found.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct LookupResult {
    /// The SKUs that match, with the surest match first.
    pub skus: Vec<SkuMatch>,
    /// The bins that have the label.
    pub bins: Vec<BinWithOccupants>,
    /// What is wrong with a barcode that found nothing.
    pub hint: Option<String>,
}

/// A SKU that a look-up found, with all that is known of it.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct SkuMatch {
    pub sku: Sku,
    pub matched: MatchedBy,
    /// The SKU's storage class, if it has one.
    pub class: Option<StorageClass>,
    /// What each country's catalogue says of the SKU.
    pub products: Vec<Product>,
    /// Where the SKU stands in each warehouse.
    pub assignments: Vec<Assignment>,
}

/// How a SKU was found, from the surest way to the least sure.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MatchedBy {
    /// By its own name.
    Sku,
    /// By another name for it.
    Alias,
    /// By its barcode.
    Barcode,
    /// By a barcode that it once had.
    FormerBarcode,
    /// By a bin that it is in.
    Bin,
}

impl LookupRequest {
    /// Text that could be a SKU, a barcode or a bin, as from a scanner.
    pub fn anything(text: &str) -> Self {
        Self {
            sku: text.parse().ok(),
            barcode: Some(text.to_owned()),
            bin: text.parse().ok(),
            warehouse: None,
        }
    }

    pub fn find(&self, source: &dyn Source) -> Result<LookupResult> {
        let code = self.barcode.as_deref().and_then(barcode_key);
        let labelled = code.as_ref().map(|code| source.skus_with_barcode(code, MAX_MATCHES)).transpose()?;
        let bins = self.find_bins(source)?;
        let aliased = source.aliases(self.sku.iter().collect())?;

        // A surer match replaces a less sure one.
        let mut matches: BTreeMap<&Sku, MatchedBy> = BTreeMap::new();
        matches.extend(bins.iter().flat_map(|bin| &bin.skus).map(|sku| (sku, MatchedBy::Bin)));
        matches.extend(labelled.iter().flatten().map(|sku| (sku, MatchedBy::FormerBarcode)));
        matches.extend(aliased.values().map(|sku| (sku, MatchedBy::Alias)));
        let records = source.skus(matches.keys().copied().chain(&self.sku).collect())?;

        let mut skus = Vec::new();
        for (sku, SkuRecord { products, class, assignments }) in records {
            let is_known = !(products.is_empty() && class.is_none() && assignments.is_empty());
            let is_current = products.iter().any(|product| barcode_key(&product.snapshot.barcode) == code);
            let matched = match matches.get(&sku) {
                _ if is_known && self.sku.as_ref() == Some(&sku) => MatchedBy::Sku,
                Some(MatchedBy::FormerBarcode) if is_current => MatchedBy::Barcode,
                Some(matched) => *matched,
                None => continue,
            };
            let assignments = assignments.into_values().map(|record| record.assignment);
            let assignments =
                assignments.filter(|it| self.warehouse.iter().all(|only| *only == it.warehouse)).collect();
            skus.push(SkuMatch { sku, matched, class, products, assignments });
        }
        skus.sort_by_key(|found| found.matched);
        let unmatched =
            self.barcode.as_deref().filter(|_| code.is_some() && skus.is_empty() && bins.is_empty());
        Ok(LookupResult { hint: unmatched.and_then(barcode_problem), skus, bins })
    }

    fn find_bins(&self, source: &dyn Source) -> Result<Vec<BinWithOccupants>> {
        let Some(code) = &self.bin else { return Ok(Vec::new()) };
        let keys = match &self.warehouse {
            Some(name) => [BinKey::new(name, code)].into(),
            None => source.directory()?.0.keys().map(|name| BinKey::new(name, code)).collect(),
        };
        let mut bins = source.bins(keys)?;
        bins.sort_by(|a, b| a.warehouse.cmp(&b.warehouse));
        bins.truncate(MAX_MATCHES as usize);
        Ok(source.with_occupants(bins)?)
    }
}
