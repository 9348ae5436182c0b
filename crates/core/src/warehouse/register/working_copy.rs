//! The part of the register that one change has loaded, and what it has altered there.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::bin_cache::BinCache;
use super::{AssignmentWrite, Counters, STEP_SIZE, Writes};
use crate::change::AssignmentChange;
use crate::warehouse::error::Result;
use crate::warehouse::{
    Assignment, AssignmentRecord, Author, Bin, BinCode, ChangedAssignments, Directory, Misfit,
    NewHistoryEntry, Product, ProductKey, RuleError, SkuRecord, Source, StorageClass, WalkKey, Warehouse,
    WarehouseId, barcode_key,
};
use crate::words::listed;
use crate::{Sku, quoted};

const OCCUPANTS_NAMED: usize = 10;
/// The records, loaded or written, that make a commit, as a multiple of the step size.
const STEPS_IN_A_COMMIT: usize = 8;

/// A working copy of the register, in which a change is made.
///
/// It loads what it needs and writes nothing. So a refusal or a dry run just drops it, and the source
/// stands still beneath it while it pages through bins and waiting SKUs.
pub struct Register<'s> {
    pub(super) source: &'s dyn Source,
    pub(super) now: Timestamp,
    pub(super) author: Author,
    pub(super) directory: Directory,
    pub(super) skus: BTreeMap<Sku, SkuRecord>,
    pub(super) bins: BinCache<'s>,
    pub(super) step_size: usize,
    loaded_assignments: usize,
    /// What has changed since this was last taken.
    pub(super) changed: ChangedAssignments,
    /// These wait behind all that the source has waiting.
    pub(super) back_of_the_line: Vec<(WarehouseId, Sku)>,
    /// All but the warehouses, bins, products and assignments, which are added at the end.
    pub(super) writes: Writes,
    warehouses_to_write: BTreeSet<WarehouseId>,
    products_to_write: BTreeSet<ProductKey>,
    /// Each with the bins that the source has it in.
    assignments_to_write: BTreeMap<(Sku, WarehouseId), Vec<BinCode>>,
}

/// On what terms a SKU goes into a bin.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Admission {
    Checked,
    /// The goods are there already, whatever the bin's class or block.
    Forced,
}

impl<'s> Register<'s> {
    /// Starts a change in the name of `actor`, from the `directory` and `counters` that the last change left.
    pub fn open(
        source: &'s dyn Source,
        directory: Directory,
        counters: Counters,
        now: Timestamp,
        actor: &str,
    ) -> Self {
        // The change before this one may have begun later, and times must not run backwards.
        let now = now.max(counters.time);
        Self {
            source,
            now,
            author: Author { actor: actor.to_owned(), cause: String::new(), message_id: None },
            directory,
            skus: BTreeMap::new(),
            bins: BinCache::new(source),
            step_size: STEP_SIZE,
            loaded_assignments: 0,
            changed: ChangedAssignments::default(),
            back_of_the_line: Vec::new(),
            writes: Writes { counters: Counters { time: now, ..counters }, ..Writes::default() },
            warehouses_to_write: BTreeSet::new(),
            products_to_write: BTreeSet::new(),
            assignments_to_write: BTreeMap::new(),
        }
    }

    pub fn with_step_size(self, step_size: usize) -> Self {
        Self { step_size, ..self }
    }

    /// Names the action or import whose steps are to be run.
    pub fn with_cause(mut self, cause: &str) -> Self {
        self.author.cause = cause.to_owned();
        self
    }

    /// Whether this much should be committed before any more is done.
    pub(super) fn is_full(&self) -> bool {
        let Writes { history, aliases, .. } = &self.writes;
        let records =
            self.skus.len() + self.loaded_assignments + self.bins.len() + history.len() + aliases.len();
        records >= STEPS_IN_A_COMMIT * self.step_size
    }

    pub fn into_writes(mut self) -> Writes {
        let write = |((sku, warehouse), stored_bins): ((Sku, WarehouseId), _)| {
            let record = self.skus.get_mut(&sku).and_then(|it| it.assignments.remove(&warehouse));
            let record = record.expect("only what is loaded is written");
            let home = record.assignment.bin.as_ref().and_then(|code| self.bins.get(&warehouse, code));
            let walk = home.map_or_else(|| WalkKey::off_the_walk(record.turn), Bin::walk);
            AssignmentWrite { record, walk, stored_bins }
        };
        let assignments = self.assignments_to_write.into_iter().map(write).collect();
        let products = self.skus.into_values().flat_map(|record| record.products);
        Writes {
            warehouses: self
                .warehouses_to_write
                .iter()
                .filter_map(|name| self.directory.0.remove(name))
                .collect(),
            bins: self.bins.into_changed(),
            products: products.filter(|product| self.products_to_write.contains(&product.key)).collect(),
            assignments,
            ..self.writes
        }
    }

    /// Loads SKUs with every bin that they are or last were in. Any method that takes a SKU needs it loaded.
    pub(super) fn load_skus<'a>(&mut self, skus: impl IntoIterator<Item = &'a Sku>) -> Result<()> {
        let loaded =
            self.source.skus(skus.into_iter().filter(|sku| !self.skus.contains_key(sku)).collect())?;
        let assignments = loaded.values().flat_map(|it| it.assignments.values()).map(|it| &it.assignment);
        self.bins
            .load(assignments.flat_map(|it| it.bins().chain(&it.last_bin).map(|bin| (&it.warehouse, bin))))?;
        self.loaded_assignments += loaded.values().map(|it| it.assignments.len()).sum::<usize>();
        self.skus.extend(loaded);
        Ok(())
    }

    pub(super) fn sku_mut(&mut self, sku: &Sku) -> &mut SkuRecord {
        self.skus.get_mut(sku).expect("the SKU is loaded")
    }

    pub(super) fn put_warehouse(&mut self, warehouse: Warehouse) {
        self.warehouses_to_write.insert(warehouse.name.clone());
        self.directory.0.insert(warehouse.name.clone(), warehouse);
    }

    /// Stores a bin's settings if they differ, and tells the history unless it is new.
    pub(super) fn put_bin(&mut self, after: Bin) {
        match self.bins.get(&after.warehouse, &after.code).cloned() {
            Some(before) if before == after => {}
            Some(before) => {
                let after = Bin { occupants: before.occupants, version: before.version + 1, ..after };
                self.add_history(None, "bin", Some(&after.warehouse), &before, &after)
                    .bins
                    .push(after.code.clone());
                self.bins.put_settings(after);
            }
            None => self.bins.put_settings(after),
        }
    }

    /// The loaded bin that a person means.
    pub(super) fn named_bin(&self, warehouse: &WarehouseId, code: &BinCode) -> Result<&Bin> {
        self.directory.named(warehouse)?;
        let missing = || RuleError::NotFound(format!("{warehouse} has no bin {}", quoted(code.as_str())));
        self.bins.get(warehouse, code).ok_or_else(missing)
    }

    /// Takes a place in a loaded bin.
    pub(super) fn enter(
        &mut self,
        warehouse: &WarehouseId,
        code: &BinCode,
        sku: &Sku,
        admission: Admission,
    ) -> Result<(), Misfit> {
        let bin = self.bins.get(warehouse, code).expect("the bin is loaded").clone();
        match bin.admits(self.class(sku)) {
            Err(Misfit::Blocked | Misfit::Class(..)) if admission == Admission::Forced => {}
            verdict => verdict?,
        }
        self.bins.put(Bin { occupants: bin.occupants + 1, ..bin });
        Ok(())
    }

    /// The SKUs that were in a bin before this change.
    pub(super) fn stored_occupants(&self, bin: &Bin) -> Result<BTreeSet<Sku>> {
        Ok(self.source.occupants(std::slice::from_ref(bin))?.into_values().next().unwrap_or_default())
    }

    /// The same, for a sentence.
    pub(super) fn name_occupants(&self, bin: &Bin) -> Result<String> {
        let skus = self.stored_occupants(bin)?;
        let more = if skus.len() > OCCUPANTS_NAMED { " and more" } else { "" };
        Ok(listed(skus.iter().take(OCCUPANTS_NAMED).map(|sku| quoted(sku.as_str()))) + more)
    }

    pub(super) fn product(&self, key: &ProductKey) -> Option<&Product> {
        self.skus[&key.sku].products.iter().find(|product| product.key == *key)
    }

    /// Stores a product, and says whether its snapshot differs from the last.
    pub(super) fn put_product(&mut self, mut product: Product) -> bool {
        let key = product.key.clone();
        let before = self.product(&key).cloned();
        let same = before.as_ref().filter(|before| before.snapshot == product.snapshot);
        match same {
            Some(before) => product.changed_at = before.changed_at,
            None => {
                self.add_history(Some(&key.sku), "product", None, &before, &product);
                let barcode = barcode_key(&product.snapshot.barcode);
                self.writes.barcodes.extend(barcode.map(|code| (code, key.clone())));
            }
        }
        let products = &mut self.sku_mut(&key.sku).products;
        match products.binary_search_by(|other| other.key.cmp(&key)) {
            Ok(index) => products[index] = product,
            Err(index) => {
                // Most SKUs have one product, and a vector left to itself makes room for four.
                products.reserve_exact(1);
                products.insert(index, product);
            }
        }
        self.products_to_write.insert(key);
        same.is_none()
    }

    pub(super) fn class(&self, sku: &Sku) -> Option<&StorageClass> {
        self.skus[sku].class.as_ref()
    }

    pub(super) fn put_class(&mut self, sku: &Sku, class: Option<StorageClass>) {
        let before = std::mem::replace(&mut self.sku_mut(sku).class, class.clone());
        if before != class {
            self.add_history(Some(sku), "class", None, &before, &class);
            self.writes.classes.insert(sku.clone(), class);
        }
    }

    pub(super) fn assignment(&self, warehouse: &WarehouseId, sku: &Sku) -> Assignment {
        match self.skus[sku].assignments.get(warehouse) {
            Some(record) => record.assignment.clone(),
            None => Assignment::none(warehouse.clone(), sku.clone(), self.now),
        }
    }

    /// Stores an assignment if it differs, and tells the history and the feed. Its bins' counts are
    /// already right.
    pub(super) fn put_assignment(&mut self, mut after: Assignment) {
        let before = self.assignment(&after.warehouse, &after.sku);
        if after == before {
            return;
        }
        let Assignment { warehouse, sku, .. } = &before;
        if after.extra_bins != before.extra_bins {
            after.extra_bins.sort_by_cached_key(|code| self.bins.get(warehouse, code).map(Bin::walk));
        }
        self.mark_to_write(&before);
        let same_state = self.skus[sku].assignments.get(warehouse).filter(|_| after.state == before.state);
        let kept_turn = same_state.map(|record| record.turn);
        after.version += 1;
        after.since = kept_turn.map_or(self.now, |_| before.since);

        let known = Some(&before).filter(|before| before.version > 0);
        let bins = concerned_bins(&before, &after);
        bins.iter().for_each(|bin| self.bins.raise_version(warehouse, bin));
        let entry = self.add_history(Some(sku), "assignment", Some(warehouse), &known, &after);
        entry.bins = bins;
        let history_id = entry.id;
        let change = AssignmentChange {
            warehouse,
            sku,
            version: after.version,
            actor: &self.author.actor,
            cause: &self.author.cause,
            message_id: self.author.message_id.as_deref(),
            before: known,
            after: &after,
        };
        let change = serde_json::value::to_raw_value(&change).expect("our types serialise");
        self.writes.feed.push((warehouse.clone(), change));
        if self.source.scope().has_warehouse(warehouse) {
            self.changed.add(&after);
        }
        let record = AssignmentRecord { assignment: after, turn: kept_turn.unwrap_or(history_id) };
        self.sku_mut(sku).assignments.insert(warehouse.clone(), record.into());
    }

    /// Has an assignment written even if it doesn't change, as when its home has a new place in walk order.
    pub(super) fn mark_to_write(&mut self, stored: &Assignment) {
        let key = (stored.sku.clone(), stored.warehouse.clone());
        self.assignments_to_write.entry(key).or_insert_with(|| stored.bins().cloned().collect());
    }

    fn add_history(
        &mut self,
        sku: Option<&Sku>,
        subject: &'static str,
        warehouse: Option<&WarehouseId>,
        before: &impl Serialize,
        after: &impl Serialize,
    ) -> &mut NewHistoryEntry {
        let Writes { counters, history, .. } = &mut self.writes;
        counters.last_history_id += 1;
        history.push_mut(NewHistoryEntry {
            id: counters.last_history_id,
            sku: sku.cloned(),
            subject,
            bins: Vec::new(),
            warehouse: warehouse.cloned(),
            author: self.author.clone(),
            before: serde_json::to_string(before).expect("our types serialise").into(),
            after: serde_json::to_string(after).expect("our types serialise").into(),
        })
    }
}

/// The bins in which the SKU is new, gone or otherwise than it was.
fn concerned_bins(before: &Assignment, after: &Assignment) -> Vec<BinCode> {
    let in_bin = |it: &Assignment, bin: &BinCode| {
        it.occupies(bin).then(|| (it.state, (it.bin.as_ref() == Some(bin)).then_some(it.to_put_away)))
    };
    let all = before.bins().chain(after.bins().filter(|bin| !before.occupies(bin)));
    all.filter(|bin| in_bin(before, bin) != in_bin(after, bin)).cloned().collect()
}
