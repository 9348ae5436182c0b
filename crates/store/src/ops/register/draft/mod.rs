//! A change to the register, worked out in memory.
//!
//! A draft loads what it needs and writes nothing until it is saved. So a refusal or a dry run just
//! drops it, and the tables stand still beneath it while it pages through them.

mod bins;
mod placing;
mod save;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::Sku;
use trueshelf_core::change::ChangeType;
use trueshelf_core::warehouse::{
    Assignment, BinCode, Directory, Product, ProductKey, StorageClass, Warehouse, WarehouseId, barcode_key,
};

pub(super) use bins::Entry;

use super::Changed;
use super::rows::{self, Dossier};
use crate::ops::feed::NewChange;
use crate::sql::{Tx, params};
use crate::{Error, Result};

/// Who is changing the register, and how.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Author {
    pub(super) actor: String,
    pub(super) cause: &'static str,
    pub(super) message_id: Option<String>,
}

impl Author {
    pub(super) fn new(actor: String, cause: &'static str) -> Self {
        Self { actor, cause, message_id: None }
    }
}

pub(super) struct Draft<'t> {
    pub(super) tx: &'t Tx<'t>,
    /// Never earlier than a writer before us, though that one may have begun later.
    pub(super) now: Timestamp,
    pub(super) author: Author,
    pub(super) directory: Directory,
    pub(super) changed: Changed,
    /// The last id in the catalogue's inbox.
    pub(super) messages: u64,
    dossiers: BTreeMap<Sku, Dossier>,
    bins: bins::Bins,
    /// Who waits behind all that the tables have waiting.
    back_of_the_line: Vec<(WarehouseId, Sku)>,
    /// The last id in the history.
    entries: u64,
    unsaved: Unsaved,
}

#[derive(Default)]
struct Unsaved {
    warehouses: BTreeSet<WarehouseId>,
    products: BTreeSet<ProductKey>,
    barcodes: BTreeSet<(String, ProductKey)>,
    classes: BTreeSet<Sku>,
    /// Each with the bins that the tables have it in.
    assignments: BTreeMap<(Sku, WarehouseId), Vec<BinCode>>,
    history: Vec<Record>,
    changes: Vec<NewChange>,
}

/// An entry of the history.
struct Record {
    id: u64,
    sku: Sku,
    subject: &'static str,
    warehouse: Option<WarehouseId>,
    author: Author,
    before: Box<str>,
    after: Box<str>,
}

/// The `data` of `assignment.changed`.
#[derive(Serialize)]
struct AssignmentChange<'a> {
    warehouse: &'a WarehouseId,
    sku: &'a Sku,
    version: u64,
    #[serde(flatten)]
    author: &'a Author,
    before: Option<&'a Assignment>,
    after: &'a Assignment,
}

impl<'t> Draft<'t> {
    /// Starts a draft that will be saved, and keeps other writers off the register until the commit.
    pub(super) fn lock(tx: &'t Tx<'t>, author: Author) -> Result<Self> {
        Self::start(tx, author, "SELECT entries, messages, latest FROM register {for update}")
    }

    /// Starts a draft that will be dropped.
    pub(super) fn preview(tx: &'t Tx<'t>, author: Author) -> Result<Self> {
        Self::start(tx, author, "SELECT entries, messages, latest FROM register")
    }

    fn start(tx: &'t Tx<'t>, author: Author, select: &str) -> Result<Self> {
        let mut row = tx.one(select, params![])?;
        Ok(Self {
            entries: row.take()?,
            messages: row.take()?,
            now: tx.now.max(row.take()?),
            directory: rows::directory(tx)?,
            tx,
            author,
            changed: Changed::default(),
            dossiers: BTreeMap::new(),
            bins: bins::Bins::default(),
            back_of_the_line: Vec::new(),
            unsaved: Unsaved::default(),
        })
    }

    /// Loads SKUs with every bin that they are or last were in. Whatever takes a SKU needs it loaded.
    pub(super) fn load_skus<'a>(&mut self, skus: impl IntoIterator<Item = &'a Sku>) -> Result<()> {
        let loaded =
            rows::dossiers(self.tx, skus.into_iter().filter(|sku| !self.dossiers.contains_key(sku)))?;
        let assignments = loaded.values().flat_map(|dossier| dossier.assignments.values());
        self.load_bins(
            assignments.flat_map(|(it, _)| it.bins().chain(&it.last_bin).map(|bin| (&it.warehouse, bin))),
        )?;
        self.dossiers.extend(loaded);
        Ok(())
    }

    fn dossier_mut(&mut self, sku: &Sku) -> &mut Dossier {
        self.dossiers.get_mut(sku).expect("the SKU is loaded")
    }

    pub(super) fn warehouse(&self, name: &WarehouseId) -> Result<&Warehouse> {
        self.directory.named(name).map_err(Error::NotFound)
    }

    pub(super) fn put_warehouse(&mut self, warehouse: Warehouse) {
        self.unsaved.warehouses.insert(warehouse.name.clone());
        self.directory.0.insert(warehouse.name.clone(), warehouse);
    }

    pub(super) fn product(&self, key: &ProductKey) -> Option<&Product> {
        self.dossiers[&key.sku].products.iter().find(|product| product.key == *key)
    }

    /// Stores a snapshot, and says whether it differs from the last.
    pub(super) fn put_product(&mut self, mut product: Product) -> bool {
        let (key, before) = (product.key.clone(), self.product(&product.key).cloned());
        let same = before.as_ref().filter(|before| before.snapshot == product.snapshot);
        match same {
            Some(before) => product.changed_at = before.changed_at,
            None => {
                self.remember(&key.sku, "product", None, &before, &product);
                self.unsaved
                    .barcodes
                    .extend(barcode_key(&product.snapshot.barcode).map(|code| (code, key.clone())));
            }
        }
        let products = &mut self.dossier_mut(&key.sku).products;
        match products.binary_search_by(|other| other.key.cmp(&key)) {
            Ok(index) => products[index] = product,
            Err(index) => {
                // Most SKUs have one product, and a vector left to itself makes room for four.
                products.reserve_exact(1);
                products.insert(index, product);
            }
        }
        self.unsaved.products.insert(key);
        same.is_none()
    }

    pub(super) fn class(&self, sku: &Sku) -> Option<&StorageClass> {
        self.dossiers[sku].class.as_ref()
    }

    pub(super) fn put_class(&mut self, sku: &Sku, class: Option<StorageClass>) {
        let before = std::mem::replace(&mut self.dossier_mut(sku).class, class.clone());
        if before != class {
            self.remember(sku, "class", None, &before, &class);
            self.unsaved.classes.insert(sku.clone());
        }
    }

    pub(super) fn assignment(&self, warehouse: &WarehouseId, sku: &Sku) -> Assignment {
        match self.dossiers[sku].assignments.get(warehouse) {
            Some((assignment, _)) => Assignment::clone(assignment),
            None => Assignment::none(warehouse.clone(), sku.clone(), self.now),
        }
    }

    /// Stores an assignment if it differs, and tells the history and the feed. Its bins' counts are
    /// already right.
    fn put_assignment(&mut self, mut after: Assignment) {
        let before = self.assignment(&after.warehouse, &after.sku);
        if after == before {
            return;
        }
        if after.extra_bins != before.extra_bins {
            after
                .extra_bins
                .sort_by_cached_key(|code| self.bin(&after.warehouse, code).map(|bin| bin.walk()));
        }
        let Assignment { warehouse, sku, .. } = &before;
        self.resave(&before);
        let same_state =
            self.dossiers[sku].assignments.get(warehouse).filter(|_| after.state == before.state);
        let turn = same_state.map(|(_, turn)| *turn);
        after.version += 1;
        after.since = turn.map_or(self.now, |_| before.since);

        let known = Some(&before).filter(|before| before.version > 0);
        let id = self.remember(sku, "assignment", Some(warehouse), &known, &after);
        let (version, author) = (after.version, &self.author);
        let data = AssignmentChange { warehouse, sku, version, author, before: known, after: &after };
        self.unsaved
            .changes
            .push(NewChange::new(ChangeType::AssignmentChanged, None, &data).about(warehouse.clone()));
        self.changed.add(&after);
        self.dossier_mut(sku).assignments.insert(warehouse.clone(), (Box::new(after), turn.unwrap_or(id)));
    }

    /// Has an assignment's row written again, as when its home has a new place on the walk.
    pub(super) fn resave(&mut self, stored: &Assignment) {
        let key = (stored.sku.clone(), stored.warehouse.clone());
        self.unsaved.assignments.entry(key).or_insert_with(|| stored.bins().cloned().collect());
    }

    fn remember(
        &mut self,
        sku: &Sku,
        subject: &'static str,
        warehouse: Option<&WarehouseId>,
        before: &impl Serialize,
        after: &impl Serialize,
    ) -> u64 {
        self.entries += 1;
        self.unsaved.history.push(Record {
            id: self.entries,
            sku: sku.clone(),
            subject,
            warehouse: warehouse.cloned(),
            author: self.author.clone(),
            before: serde_json::to_string(before).expect("our types serialise").into(),
            after: serde_json::to_string(after).expect("our types serialise").into(),
        });
        self.entries
    }
}
