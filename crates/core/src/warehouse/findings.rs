//! What is odd in a warehouse. None of it stops an assignment, and all of it is worth a look.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::{Assignment, Bin, BinCode, Source, State, Warehouse, WarehouseId, barcode_key, barcode_problem};
use crate::words::listed;
use crate::{Sku, quoted};

/// The kinds of finding, from the most pressing to the least.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    /// A SKU is in a bin of another class.
    WrongClass,
    /// A SKU is in a blocked bin.
    BlockedBin,
    /// Two live SKUs have one barcode.
    SharedBarcode,
    /// A barcode is empty or invalid.
    BadBarcode,
    /// A SKU has a bin, and the catalogue has never mentioned it.
    NoSnapshot,
    /// Two SKUs differ only in case or spaces.
    SimilarSkus,
    /// Two bins differ only in leading zeros.
    SimilarBins,
}

/// Something odd in a warehouse, which is worth a look.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    pub warehouse: WarehouseId,
    pub kind: FindingKind,
    /// The SKU that the finding is about, if any.
    pub sku: Option<Sku>,
    /// The bin that the finding is about, if any.
    pub bin: Option<BinCode>,
    /// What is odd, in words for a person to read.
    pub detail: String,
}

impl Warehouse {
    pub fn findings(&self, source: &dyn Source) -> Result<BTreeSet<Finding>> {
        let live = source.skus_in(&self.name, &[State::Assigned, State::Draining, State::Waiting])?;
        let records = source.skus(live.iter().collect())?;
        let bins: BTreeMap<_, _> =
            source.bins_of(&self.name)?.into_iter().map(|bin| (bin.code.clone(), bin)).collect();

        let mut found = BTreeSet::new();
        let mut add = |kind, sku: Option<&Sku>, bin: Option<&BinCode>, detail: String| {
            let warehouse = self.name.clone();
            found.insert(Finding { warehouse, kind, sku: sku.cloned(), bin: bin.cloned(), detail });
        };
        let mut barcodes = Vec::new();
        let mut spellings = Vec::new();
        for record in records.values() {
            let assignment @ Assignment { sku, bin: home, state, .. } =
                &record.assignments[&self.name].assignment;
            for bin in assignment.bins().filter_map(|code| bins.get(code)) {
                if let Some(class) = record.class.as_ref().filter(|class| **class != bin.class) {
                    let detail = format!("the SKU is {class} and the bin is {}", bin.class);
                    add(FindingKind::WrongClass, Some(sku), Some(&bin.code), detail);
                }
                if let Some(blocked) = bin.blocked {
                    let why =
                        bin.block_reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                    add(
                        FindingKind::BlockedBin,
                        Some(sku),
                        Some(&bin.code),
                        format!("blocked {blocked}{why}"),
                    );
                }
            }
            let mut products =
                record.products.iter().filter(|product| self.serves(&product.key.country)).peekable();
            if products.peek().is_none() && *state == State::Assigned {
                let detail = "no event or import of products has mentioned it".to_owned();
                add(FindingKind::NoSnapshot, Some(sku), home.as_ref(), detail);
            }
            for barcode in products.map(|product| &product.snapshot.barcode) {
                if let Some(problem) = barcode_problem(barcode) {
                    add(FindingKind::BadBarcode, Some(sku), home.as_ref(), problem);
                }
                barcodes.extend(barcode_key(barcode).map(|key| (key, sku)));
            }
            spellings.push((sku.as_str().split_whitespace().collect::<String>().to_lowercase(), sku));
        }

        let names = |skus: &BTreeSet<&Sku>| listed(skus.iter().take(10).map(|sku| quoted(sku.as_str())));
        for (key, skus) in clashes(barcodes) {
            let detail = format!("{} have the barcode {}", names(&skus), quoted(&key));
            add(FindingKind::SharedBarcode, skus.first().copied(), None, detail);
        }
        for (_, skus) in clashes(spellings) {
            let detail = format!("{} differ only in case or spaces", names(&skus));
            add(FindingKind::SimilarSkus, skus.first().copied(), None, detail);
        }
        for codes in Bin::look_alikes(bins.values()) {
            let detail = format!("{} differ only in leading zeros", listed(&codes));
            add(FindingKind::SimilarBins, None, codes.first().copied(), detail);
        }
        Ok(found)
    }
}

impl Bin {
    /// Each set of labels in use, such as `A-1` and `A-01`, that a person could take for one.
    pub fn look_alikes<'a>(bins: impl Iterator<Item = &'a Self>) -> Vec<BTreeSet<&'a BinCode>> {
        let labels = bins.filter(|bin| !bin.retired).map(|bin| (bin.code.natural(), &bin.code));
        clashes(labels).map(|(_, codes)| codes).collect()
    }
}

/// The keys that several values share.
fn clashes<K: Ord, V: Ord>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> impl Iterator<Item = (K, BTreeSet<V>)> {
    let mut groups: BTreeMap<K, BTreeSet<V>> = BTreeMap::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().insert(value);
    }
    groups.into_iter().filter(|(_, values)| values.len() > 1)
}
