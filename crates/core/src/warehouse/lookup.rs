//! From whatever was typed or scanned to the SKUs and bins that it can mean.

use std::collections::BTreeMap;

use serde::Serialize;

use super::error::Result;
use super::{
    Assignment, Bin, BinCode, BinKey, BinWithOccupants, Product, SkuRecord, Source, StorageClass,
    WarehouseId, barcode_key, barcode_problem,
};
use crate::Sku;
use crate::sheet::trimmed;

/// The most SKUs that one barcode finds, and the most bins that one label does.
const MAX_MATCHES: u32 = 1000;
/// The most SKUs that a part of one finds.
const MAX_SIMILAR: u32 = 50;

/// Whatever matches any of `sku`, `barcode` and `bin` is found.
#[derive(Debug, Clone, Default)]
pub struct LookupRequest {
    /// A SKU, or an alias of one.
    pub sku: Option<Sku>,
    /// A barcode, present or former, with or without its leading zeros.
    pub barcode: Option<String>,
    pub bin: Option<BinCode>,
    /// If nothing else is found, SKUs that have this in them, whatever its case and the spaces around it.
    pub similar: Option<String>,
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
    /// The bins of those assignments.
    pub bins: Vec<Bin>,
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
    /// By its name in another letter case, or with other spaces around it.
    SimilarSku,
    /// By a part of its name.
    PartOfSku,
}

impl SkuMatch {
    /// Whether the text stands for this SKU, rather than for its bin or for a part of its name.
    pub fn is_named(&self) -> bool {
        !matches!(self.matched, MatchedBy::Bin | MatchedBy::PartOfSku)
    }
}

impl LookupRequest {
    /// Text that could be a SKU, a barcode or a bin, as from a scanner.
    pub fn anything(text: &str) -> Self {
        Self {
            sku: text.parse().ok(),
            barcode: Some(text.to_owned()),
            bin: text.parse().ok(),
            similar: Some(text.to_owned()),
            warehouse: None,
        }
    }

    pub fn find(&self, source: &dyn Source) -> Result<LookupResult> {
        let found = self.find_exactly(source)?;
        let text = self.similar.as_deref().map(trimmed).filter(|text| !text.is_empty());
        match text {
            Some(text) if found.skus.is_empty() && found.bins.is_empty() => {
                let skus = self.find_similar(source, text)?;
                Ok(LookupResult { hint: found.hint.filter(|_| skus.is_empty()), skus, bins: Vec::new() })
            }
            _ => Ok(found),
        }
    }

    fn find_similar(&self, source: &dyn Source, text: &str) -> Result<Vec<SkuMatch>> {
        let Ok(sku) = text.parse::<Sku>() else { return Ok(Vec::new()) };
        let lower_case = text.to_lowercase();
        let mut matches = BTreeMap::new();
        for found in source.skus_containing(&lower_case, MAX_SIMILAR)? {
            let is_whole = trimmed(found.as_str()).to_lowercase() == lower_case;
            matches.insert(found, if is_whole { MatchedBy::SimilarSku } else { MatchedBy::PartOfSku });
        }
        matches
            .extend(source.visible_aliases([&sku].into())?.into_values().map(|sku| (sku, MatchedBy::Alias)));
        let records = source.visible_skus(matches.keys().collect())?;
        self.described(source, records.into_iter().map(|(sku, record)| (matches[&sku], sku, record)))
    }

    fn find_exactly(&self, source: &dyn Source) -> Result<LookupResult> {
        let code = self.barcode.as_deref().and_then(barcode_key);
        let labelled = code.as_ref().map(|code| source.skus_with_barcode(code, MAX_MATCHES)).transpose()?;
        let bins = self.find_bins(source)?;
        let aliased = source.visible_aliases(self.sku.iter().collect())?;

        // A surer match replaces a less sure one.
        let mut matches: BTreeMap<&Sku, MatchedBy> = BTreeMap::new();
        matches.extend(bins.iter().flat_map(|bin| &bin.skus).map(|sku| (sku, MatchedBy::Bin)));
        matches.extend(labelled.iter().flatten().map(|sku| (sku, MatchedBy::FormerBarcode)));
        matches.extend(aliased.values().map(|sku| (sku, MatchedBy::Alias)));
        let records = source.visible_skus(matches.keys().copied().chain(&self.sku).collect())?;

        let found = records.into_iter().filter_map(|(sku, record)| {
            let SkuRecord { products, class, assignments } = &record;
            let is_known = !(products.is_empty() && class.is_none() && assignments.is_empty());
            let is_current = products.iter().any(|product| barcode_key(&product.snapshot.barcode) == code);
            let matched = match matches.get(&sku) {
                _ if is_known && self.sku.as_ref() == Some(&sku) => MatchedBy::Sku,
                Some(MatchedBy::FormerBarcode) if is_current => MatchedBy::Barcode,
                matched => *matched?,
            };
            Some((matched, sku, record))
        });
        let skus = self.described(source, found)?;
        let unmatched =
            self.barcode.as_deref().filter(|_| code.is_some() && skus.is_empty() && bins.is_empty());
        Ok(LookupResult { hint: unmatched.and_then(barcode_problem), skus, bins })
    }

    /// With the surest match first.
    fn described(
        &self,
        source: &dyn Source,
        found: impl Iterator<Item = (MatchedBy, Sku, SkuRecord)>,
    ) -> Result<Vec<SkuMatch>> {
        let describe = |(matched, sku, SkuRecord { products, class, assignments })| {
            let assignments = assignments.into_values().map(|record| record.assignment);
            let assignments =
                assignments.filter(|it| self.warehouse.iter().all(|only| *only == it.warehouse)).collect();
            SkuMatch { sku, matched, class, products, assignments, bins: Vec::new() }
        };
        let keys = |found: &SkuMatch| -> Vec<BinKey> {
            found
                .assignments
                .iter()
                .flat_map(|it| it.bins().map(|bin| BinKey::new(&it.warehouse, bin)))
                .collect()
        };
        let mut skus: Vec<_> = found.map(describe).collect();
        let bins = source.bins(skus.iter().flat_map(keys).collect())?;
        let bins: BTreeMap<_, _> = bins.into_iter().map(|bin| (bin.key(), bin)).collect();
        for found in &mut skus {
            found.bins = keys(found).iter().filter_map(|key| bins.get(key).cloned()).collect();
        }
        skus.sort_by_key(|found| found.matched);
        Ok(skus)
    }

    fn find_bins(&self, source: &dyn Source) -> Result<Vec<BinWithOccupants>> {
        let Some(code) = &self.bin else { return Ok(Vec::new()) };
        let keys = match &self.warehouse {
            Some(name) if !source.scope().has_warehouse(name) => return Ok(Vec::new()),
            Some(name) => [BinKey::new(name, code)].into(),
            None => source.visible_directory()?.0.keys().map(|name| BinKey::new(name, code)).collect(),
        };
        let mut bins = source.bins(keys)?;
        bins.sort_by(|a, b| a.warehouse.cmp(&b.warehouse));
        bins.truncate(MAX_MATCHES as usize);
        Ok(source.with_occupants(bins)?)
    }
}
