//! From whatever was typed or scanned to the SKUs and bins that it can mean.

use std::collections::BTreeMap;

use serde::Serialize;
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{
    Assignment, BinCode, Product, StorageClass, WarehouseId, barcode_key, barcode_problem,
};

use super::rows::{self, Dossier};
use super::{BinFilter, BinWithOccupants, lists};
use crate::sql::{Tx, params};
use crate::{MAX_PAGE, PageRequest, Result, Store};

/// What to look for. Whatever matches any of the first three is found.
#[derive(Debug, Clone, Default)]
pub struct Sought {
    /// A SKU, or an alias of one.
    pub sku: Option<Sku>,
    /// A barcode, present or former, with or without its leading zeros.
    pub barcode: Option<String>,
    /// A bin's label.
    pub bin: Option<BinCode>,
    /// Leaves out the other warehouses' bins and assignments.
    pub warehouse: Option<WarehouseId>,
}

impl Sought {
    /// Text that could be any of the three, as from a scanner.
    pub fn anything(text: &str) -> Self {
        Self {
            sku: text.parse().ok(),
            barcode: Some(text.to_owned()),
            bin: text.parse().ok(),
            warehouse: None,
        }
    }
}

/// What was found.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Found {
    /// The SKUs, the surest match first.
    pub skus: Vec<Match>,
    /// The bins with that label.
    pub bins: Vec<BinWithOccupants>,
    /// What is wrong with a barcode that found nothing.
    pub hint: Option<String>,
}

/// One SKU, with all that is known of it.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Match {
    /// Which.
    pub sku: Sku,
    /// By what it was found.
    pub matched: Matched,
    /// Its storage class.
    pub class: Option<StorageClass>,
    /// What each country's catalogue says.
    pub products: Vec<Product>,
    /// Where it is.
    pub assignments: Vec<Assignment>,
}

/// By what a SKU was found, the surest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Matched {
    /// Its own name.
    Sku,
    /// Another name for it.
    Alias,
    /// Its barcode.
    Barcode,
    /// A barcode that it once had.
    FormerBarcode,
    /// A bin that it is in.
    Bin,
}

impl Store {
    /// Looks up a SKU, a barcode or a bin.
    pub async fn look_up(&self, sought: Sought) -> Result<Found> {
        self.read(move |tx| look_up(tx, &sought)).await
    }
}

fn look_up(tx: &Tx<'_>, sought: &Sought) -> Result<Found> {
    let code = sought.barcode.as_deref().and_then(barcode_key);
    let mut labelled: Vec<Sku> = Vec::new();
    for mut row in tx.query(
        "SELECT sku FROM barcodes WHERE code = ?1 LIMIT ?2",
        params![code.as_deref(), MAX_PAGE as u64],
    )? {
        labelled.push(row.take()?);
    }
    let mut bins = Vec::new();
    if sought.bin.is_some() {
        let filter = BinFilter {
            warehouse: sought.warehouse.clone(),
            bin: sought.bin.clone(),
            ..BinFilter::default()
        };
        bins = lists::bins(tx, &filter, &PageRequest { after: None, limit: MAX_PAGE })?.items;
    }
    let aliased = rows::aliases(tx, &sought.sku)?;

    let mut matches: BTreeMap<&Sku, Matched> = BTreeMap::new();
    matches.extend(bins.iter().flat_map(|bin| &bin.skus).map(|sku| (sku, Matched::Bin)));
    matches.extend(labelled.iter().map(|sku| (sku, Matched::FormerBarcode)));
    matches.extend(aliased.values().map(|sku| (sku, Matched::Alias)));
    let dossiers = rows::dossiers(tx, matches.keys().copied().chain(&sought.sku))?;

    let mut skus = Vec::new();
    for (sku, Dossier { products, class, assignments }) in dossiers {
        let is_known = !(products.is_empty() && class.is_none() && assignments.is_empty());
        let is_current = products.iter().any(|product| barcode_key(&product.snapshot.barcode) == code);
        let matched = match matches.get(&sku) {
            _ if is_known && sought.sku.as_ref() == Some(&sku) => Matched::Sku,
            Some(Matched::FormerBarcode) if is_current => Matched::Barcode,
            Some(matched) => *matched,
            None => continue,
        };
        let assignments = assignments.into_values().map(|(assignment, _)| *assignment);
        let assignments =
            assignments.filter(|it| sought.warehouse.iter().all(|only| *only == it.warehouse)).collect();
        skus.push(Match { sku, matched, class, products, assignments });
    }
    skus.sort_by_key(|found| found.matched);
    let unmatched =
        sought.barcode.as_deref().filter(|_| code.is_some() && skus.is_empty() && bins.is_empty());
    Ok(Found { hint: unmatched.and_then(barcode_problem), skus, bins })
}
