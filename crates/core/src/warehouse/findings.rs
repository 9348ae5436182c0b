//! What is odd in a warehouse. None of it stops an assignment, and all of it is worth a look.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    Assignment, Bin, BinCode, Product, State, StorageClass, Warehouse, WarehouseId, barcode_key,
    barcode_problem,
};
use crate::words::listed;
use crate::{Sku, quoted};

/// A kind of oddity, the most pressing first.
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

/// One oddity.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    /// Where.
    pub warehouse: WarehouseId,
    /// Of what kind.
    pub kind: FindingKind,
    /// The SKU that it is about.
    pub sku: Option<Sku>,
    /// The bin that it is about.
    pub bin: Option<BinCode>,
    /// In words.
    pub detail: String,
}

/// All that is known of one warehouse.
#[derive(Debug)]
pub struct Survey {
    /// The warehouse.
    pub warehouse: Warehouse,
    /// Its bins.
    pub bins: BTreeMap<BinCode, Bin>,
    /// Its assignments, less the released.
    pub assignments: Vec<Assignment>,
    /// Their SKUs' products.
    pub products: BTreeMap<Sku, Vec<Product>>,
    /// Their SKUs' classes.
    pub classes: BTreeMap<Sku, StorageClass>,
}

impl Survey {
    /// Everything odd, in order.
    pub fn findings(&self) -> BTreeSet<Finding> {
        let mut found = BTreeSet::new();
        let mut add = |kind, sku: Option<&Sku>, bin: Option<&BinCode>, detail: String| {
            let warehouse = self.warehouse.name.clone();
            found.insert(Finding { warehouse, kind, sku: sku.cloned(), bin: bin.cloned(), detail });
        };
        let (mut barcodes, mut spellings) = (Vec::new(), Vec::new());
        for assignment @ Assignment { sku, bin: home, state, .. } in &self.assignments {
            for bin in assignment.bins().filter_map(|code| self.bins.get(code)) {
                if let Some(class) = self.classes.get(sku).filter(|class| **class != bin.class) {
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
            let products = self.products.get(sku).into_iter().flatten();
            let mut products =
                products.filter(|product| self.warehouse.serves(&product.key.country)).peekable();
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
        for codes in Bin::look_alikes(self.bins.values()) {
            let detail = format!("{} differ only in leading zeros", listed(&codes));
            add(FindingKind::SimilarBins, None, codes.first().copied(), detail);
        }
        found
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
