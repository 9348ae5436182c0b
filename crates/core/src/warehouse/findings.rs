//! What is odd in a warehouse. None of it stops an assignment, and all of it is worth a look.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

use super::{
    Bin, BinCode, Country, State, StorageClass, Warehouse, WarehouseId, barcode_key, barcode_problem,
};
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
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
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

/// A SKU that a warehouse has or waits for, with one of its products if it has any.
pub struct LiveSku {
    pub sku: Sku,
    pub state: State,
    pub home: Option<BinCode>,
    /// The product's country and barcode.
    pub product: Option<(Country, String)>,
}

/// Looks a warehouse over as its rows go by, and keeps only one page of what it finds.
pub struct Inspection<'a> {
    warehouse: &'a Warehouse,
    kind: Option<FindingKind>,
    after: Option<&'a Finding>,
    limit: usize,
    found: BTreeSet<Finding>,
    skus: Vec<Sku>,
    /// Each barcode's key, with the index of a SKU that has it.
    barcodes: Vec<(String, usize)>,
    /// The home of the last of `skus`, while it is assigned and none of its products has been seen.
    unheard_of: Option<Option<BinCode>>,
}

impl<'a> Inspection<'a> {
    /// For the first `limit` findings that come `after` one, and are of `kind` if that is given.
    pub fn new(
        warehouse: &'a Warehouse,
        kind: Option<FindingKind>,
        after: Option<&'a Finding>,
        limit: usize,
    ) -> Self {
        let found = BTreeSet::new();
        Self {
            warehouse,
            kind,
            after,
            limit,
            found,
            skus: Vec::new(),
            barcodes: Vec::new(),
            unheard_of: None,
        }
    }

    /// Whether a finding of one of these kinds could still be on the page.
    pub fn wants(&self, kinds: std::ops::RangeInclusive<FindingKind>) -> bool {
        let last = self.found.last().filter(|_| self.found.len() == self.limit);
        self.kind.is_none_or(|kind| kinds.contains(&kind))
            && last.is_none_or(|last| *kinds.start() <= last.kind)
            && self.after.is_none_or(|it| (&it.warehouse, it.kind) <= (&self.warehouse.name, *kinds.end()))
    }

    fn add(&mut self, kind: FindingKind, sku: Option<&Sku>, bin: Option<&BinCode>, detail: String) {
        let is_too_late = |last: &Finding| (last.kind, last.sku.as_ref()) < (kind, sku);
        if !self.wants(kind..=kind)
            || (self.found.len() == self.limit && self.found.last().is_some_and(is_too_late))
        {
            return;
        }
        let warehouse = self.warehouse.name.clone();
        let finding = Finding { warehouse, kind, sku: sku.cloned(), bin: bin.cloned(), detail };
        if self.after.is_none_or(|after| finding > *after) {
            self.found.insert(finding);
        }
        if self.found.len() > self.limit {
            self.found.pop_last();
        }
    }

    pub fn occupant(&mut self, sku: &Sku, class: Option<StorageClass>, bin: &Bin) {
        if let Some(class) = class.filter(|class| *class != bin.class) {
            let detail = format!("the SKU is {class} and the bin is {}", bin.class);
            self.add(FindingKind::WrongClass, Some(sku), Some(&bin.code), detail);
        }
        if let Some(blocked) = bin.blocked {
            let why = bin.block_reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            self.add(FindingKind::BlockedBin, Some(sku), Some(&bin.code), format!("blocked {blocked}{why}"));
        }
    }

    /// These must come in order of SKU, and be followed by [`end_of_skus`](Self::end_of_skus).
    pub fn sku(&mut self, LiveSku { sku, state, home, product }: LiveSku) {
        let is_next = self.skus.last() != Some(&sku);
        if is_next {
            self.end_of_products();
        }
        let barcode =
            product.filter(|(country, _)| self.warehouse.serves(country)).map(|(_, barcode)| barcode);
        if let Some(barcode) = &barcode {
            self.unheard_of = None;
            if let Some(problem) = barcode_problem(barcode) {
                self.add(FindingKind::BadBarcode, Some(&sku), home.as_ref(), problem);
            }
        } else if is_next && state == State::Assigned {
            self.unheard_of = Some(home);
        }
        self.skus.extend(is_next.then_some(sku));
        self.barcodes.extend(barcode.as_deref().and_then(barcode_key).map(|key| (key, self.skus.len() - 1)));
    }

    fn end_of_products(&mut self) {
        if let Some(home) = self.unheard_of.take() {
            let detail = "no event or import of products has mentioned it".to_owned();
            self.add(FindingKind::NoSnapshot, self.skus.last().cloned().as_ref(), home.as_ref(), detail);
        }
    }

    pub fn end_of_skus(&mut self) {
        self.end_of_products();
        let skus = std::mem::take(&mut self.skus);
        let names = |skus: &[&Sku]| listed(skus.iter().take(10).map(|sku| quoted(sku.as_str())));

        let barcodes = std::mem::take(&mut self.barcodes);
        for sharing in clashes(&barcodes, |(key, _)| key.as_str()) {
            let mut owners: Vec<_> = sharing.iter().map(|(_, index)| &skus[*index]).collect();
            owners.dedup();
            if owners.len() > 1 {
                let detail = format!("{} have the barcode {}", names(&owners), quoted(&sharing[0].0));
                self.add(FindingKind::SharedBarcode, Some(owners[0]), None, detail);
            }
        }
        for alike in clashes(&skus, |sku| sku.as_str().to_lowercase().replace(char::is_whitespace, "")) {
            let detail = format!("{} differ only in case or spaces", names(&alike));
            self.add(FindingKind::SimilarSkus, Some(alike[0]), None, detail);
        }
    }

    /// The labels of all the bins that are in use.
    pub fn labels(&mut self, labels: &[BinCode]) {
        for codes in BinCode::look_alikes(labels) {
            let detail = format!("{} differ only in leading zeros", listed(&codes));
            self.add(FindingKind::SimilarBins, None, codes.first().copied(), detail);
        }
    }

    pub fn finish(self) -> BTreeSet<Finding> {
        self.found
    }
}

impl BinCode {
    /// Each set of labels, such as `A-1` and `A-01`, that a person could take for one.
    pub(super) fn look_alikes(labels: &[Self]) -> BTreeSet<BTreeSet<&Self>> {
        clashes(labels, Self::natural).into_iter().map(BTreeSet::from_iter).collect()
    }
}

/// Each group of several items that have one key, in the items' order. Only the keys' hashes are held all at once.
fn clashes<'a, T, K: std::hash::Hash + Ord>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<Vec<&'a T>> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut hashes: Vec<_> = items.iter().map(|item| hasher.hash_one(key(item))).zip(0..).collect();
    hashes.sort_unstable();
    let mut groups = Vec::new();
    for suspects in hashes.chunk_by(|a, b| a.0 == b.0).filter(|suspects| suspects.len() > 1) {
        let mut suspects: Vec<&T> = suspects.iter().map(|&(_, index): &(u64, usize)| &items[index]).collect();
        suspects.sort_by_cached_key(|item| key(item));
        groups
            .extend(suspects.chunk_by(|a, b| key(a) == key(b)).filter(|it| it.len() > 1).map(<[_]>::to_vec));
    }
    groups
}
