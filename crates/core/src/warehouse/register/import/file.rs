//! Reading a file, which needs no register, into packed parts of about one step each.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::ImportReport;
use crate::event::Digest;
use crate::quoted;
use crate::sheet::{self, Counted, Options, Row};
use crate::warehouse::error::Result;
use crate::warehouse::files::{
    AliasRow, AssignmentRow, BinRow, ClassRow, FileRow, ProductRow, ReleaseRow, stamped_pair,
};
use crate::warehouse::register::packed::pack;
use crate::warehouse::stamp::{STAMP, Stamp};
use crate::warehouse::{Bin, BinCode, Country, ProductKey, RegisterId, RuleError, Warehouse, WarehouseId};

/// The most assignments that a file of products can ask for.
const MAX_ASSIGNMENTS: usize = 2_000_000;
/// A file of so many parts is checked in the transaction that starts to apply it.
const PARTS_OF_A_SMALL_FILE: usize = 4;

/// What a file is of, and the choices particular to that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Import {
    /// `auto` puts the bins' warehouses in auto mode.
    Bins { auto: bool },
    /// `force` records goods in a blocked bin, or one of another class.
    Assignments { force: bool },
    /// Draining SKUs whose bins were found empty.
    Releases,
    /// SKUs' storage classes.
    Classes,
    /// Amazon's names for SKUs.
    Aliases,
    /// The catalogue `as_of` a time. If it is `complete`, what it lacks in its countries is inactive.
    Products { as_of: Timestamp, complete: bool },
}

#[derive(Debug, Clone)]
pub struct ImportRequest {
    pub import: Import,
    pub bytes: Vec<u8>,
    pub options: Options,
    /// The file's name, for the record of held rows.
    pub origin: String,
    /// Who is recorded as having made its changes.
    pub actor: String,
    pub dry_run: bool,
    /// The digest of a dry run. The import is refused unless it has the same.
    pub previewed: Option<String>,
}

impl Import {
    /// Whether it changes the catalogue, which all warehouses share.
    pub fn is_of_catalogue(self) -> bool {
        match self {
            Self::Bins { .. } | Self::Assignments { .. } | Self::Releases => false,
            Self::Classes | Self::Aliases | Self::Products { .. } => true,
        }
    }

    /// Whether other changes must wait until it ends. Products needn't: the later snapshot wins in any order.
    pub fn is_exclusive(self) -> bool {
        !matches!(self, Self::Products { .. })
    }
}

/// A row with its number, and its stamp if this register exported it.
pub(super) type NumberedRow<T> = (u64, T, Option<Stamp>);

/// A file whose rows are all well formed, less those that are as they were exported or that repeat another.
#[derive(Clone)]
pub struct ImportFile {
    pub(super) import: Import,
    pub(super) step_size: usize,
    pub(super) report: ImportReport,
    /// Each is a packed `Vec` of [`NumberedRow`].
    pub(super) parts: Vec<Vec<u8>>,
    pub(super) unedited: u64,
    /// The stamps of the overstock rows that were left alone.
    pub(super) kept_extras: BTreeSet<Stamp>,
    /// The warehouses that it names, each with its first row.
    pub(super) warehouses: BTreeMap<WarehouseId, u64>,
    /// Of a complete catalogue.
    pub(super) countries: BTreeSet<Country>,
    /// The keys of its stamps, which still name a product whose SKU has lost its zeros.
    pub(super) exported: BTreeSet<u64>,
    /// For each record, its first row and what that says.
    pub(super) records: BTreeMap<Digest, (u32, u32)>,
}

/// What a kind of file makes of one row.
enum Verdict<T> {
    /// It changes about so many assignments.
    Take(T, usize),
    Repeated,
    Unedited,
}

type Judge<T> = fn(&mut ImportFile, u64, T, Option<Stamp>) -> Result<Verdict<T>, String>;

impl ImportFile {
    pub fn read(
        import: Import,
        bytes: &[u8],
        options: &Options,
        register: RegisterId,
        step_size: usize,
    ) -> Result<Self> {
        let file = Self {
            import,
            step_size,
            report: ImportReport::default(),
            parts: Vec::new(),
            unedited: 0,
            kept_extras: BTreeSet::new(),
            warehouses: BTreeMap::new(),
            countries: BTreeSet::new(),
            exported: BTreeSet::new(),
            records: BTreeMap::new(),
        };
        match import {
            Import::Bins { .. } => file.fill(bytes, options, register, Self::bin),
            Import::Assignments { .. } => file.fill(bytes, options, register, Self::assignment),
            Import::Releases => file.fill(bytes, options, register, Self::release),
            Import::Classes => file.fill(bytes, options, register, Self::class),
            Import::Aliases => file.fill(bytes, options, register, Self::alias),
            Import::Products { .. } => file.fill(bytes, options, register, Self::product),
        }
    }

    /// Whether checking it is quick enough to keep every other writer waiting.
    pub fn is_small(&self) -> bool {
        self.parts.len() <= PARTS_OF_A_SMALL_FILE && !self.is_complete()
    }

    pub(super) fn is_complete(&self) -> bool {
        matches!(self.import, Import::Products { complete: true, .. })
    }

    fn fill<T: FileRow + Serialize>(
        mut self,
        bytes: &[u8],
        options: &Options,
        register: RegisterId,
        judge: Judge<T>,
    ) -> Result<Self> {
        let mut part: Vec<NumberedRow<T>> = Vec::new();
        let mut in_part = 0;
        let mut in_all = 0;
        let mut is_foreign = false;
        let mut visit = |number, row: &Row<'_>| {
            let stamp = row.parsed_by(STAMP.name, str::parse::<Stamp>)?;
            is_foreign |= stamp.is_some_and(|stamp| !stamp.is_from(register));
            let stamp = stamp.filter(|stamp| stamp.is_from(register));
            self.report.rows += 1;
            match judge(&mut self, number, T::parse(row)?, stamp)? {
                Verdict::Take(row, assignments) => {
                    part.push((number, row, stamp));
                    in_part += assignments.max(1);
                    in_all += assignments;
                }
                Verdict::Repeated => self.report.unchanged += 1,
                Verdict::Unedited => {
                    self.unedited += 1;
                    return Ok(Counted::No);
                }
            }
            if in_part >= self.step_size {
                self.parts.push(pack(&std::mem::take(&mut part)));
                in_part = 0;
            }
            Ok(Counted::Yes)
        };
        self.report.notes = sheet::read_each(bytes, &[T::COLUMNS, &[STAMP]].concat(), options, &mut visit)?;
        if in_all > MAX_ASSIGNMENTS {
            let problem = format!(
                "the file asks for {in_all} assignments, and one import takes {MAX_ASSIGNMENTS}: import it in parts"
            );
            return Err(RuleError::BadFile(problem.into()));
        }
        self.parts.extend((!part.is_empty()).then(|| pack(&part)));
        self.report.notes.extend(is_foreign.then(|| {
            "The file was exported from another database, or before a restore, so each of its rows counts.".to_owned()
        }));
        if !self.is_complete() {
            self.records.clear();
        }
        Ok(self)
    }

    /// Remembers what a row says of its record. If an earlier row is about that too: which, and whether they agree.
    fn earlier(&mut self, key: Digest, number: u64, row: &impl Serialize) -> Option<(u32, bool)> {
        let json = serde_json::to_vec(row).expect("our types serialise");
        let content = u128::from_le_bytes(Digest::of([json.as_slice()]).0) as u32;
        match self.records.entry(key) {
            Entry::Occupied(first) => return Some((first.get().0, first.get().1 == content)),
            Entry::Vacant(free) => free.insert((number as u32, content)),
        };
        None
    }

    /// Takes the first row about a record, and objects to any that contradicts it.
    fn once<T: Serialize>(
        &mut self,
        what: &str,
        key: Digest,
        number: u64,
        row: T,
    ) -> Result<Verdict<T>, String> {
        match self.earlier(key, number, &row) {
            None => Ok(Verdict::Take(row, 1)),
            Some((_, true)) => Ok(Verdict::Repeated),
            Some((first, false)) => Err(format!("row {first} has the same {what}, and differs")),
        }
    }

    fn bin(&mut self, number: u64, row: BinRow, stamp: Option<Stamp>) -> Result<Verdict<BinRow>, String> {
        self.warehouses.entry(row.warehouse.clone()).or_insert(number);
        let alone = || {
            row.stamped_after(
                Bin::new(row.warehouse.clone(), row.code.clone()),
                Warehouse::new(row.warehouse.clone()),
            )
        };
        if stamp.is_some_and(|stamp| stamp.is_unedited(&alone())) {
            return Ok(Verdict::Unedited);
        }
        match self.earlier(key([row.warehouse.as_str(), &row.code.folded()]), number, &()) {
            Some((first, _)) => Err(format!("the bin {} is also in row {first}", quoted(row.code.as_str()))),
            None => Ok(Verdict::Take(row, 1)),
        }
    }

    fn assignment(
        &mut self,
        number: u64,
        row: AssignmentRow,
        stamp: Option<Stamp>,
    ) -> Result<Verdict<AssignmentRow>, String> {
        self.warehouses.entry(row.warehouse.clone()).or_insert(number);
        let Some(stamp) = stamp else { return Ok(Verdict::Take(row, 1)) };
        let row = row.with_role_from(stamp);
        if !stamp.is_unedited(&row.stamped()) {
            return Ok(Verdict::Take(row, 1));
        }
        self.kept_extras.extend(row.is_extra().then_some(stamp));
        Ok(Verdict::Unedited)
    }

    /// The rows of an export that are left in the file are the ones to release, so their stamps play no part.
    fn release(
        &mut self,
        number: u64,
        row: ReleaseRow,
        _: Option<Stamp>,
    ) -> Result<Verdict<ReleaseRow>, String> {
        self.warehouses.entry(row.warehouse.clone()).or_insert(number);
        let bin = row.bin.as_ref().map(BinCode::folded).unwrap_or_default();
        Ok(match self.earlier(key([row.warehouse.as_str(), row.sku.as_str(), &bin]), number, &()) {
            Some(_) => Verdict::Repeated,
            None => Verdict::Take(row, 1),
        })
    }

    fn class(
        &mut self,
        number: u64,
        row: ClassRow,
        stamp: Option<Stamp>,
    ) -> Result<Verdict<ClassRow>, String> {
        if stamp.is_some_and(|stamp| stamp.is_unedited(&stamped_pair(&row.0, row.1.as_ref()))) {
            return Ok(Verdict::Unedited);
        }
        self.once("SKU", key([row.0.as_str()]), number, row)
    }

    fn alias(
        &mut self,
        number: u64,
        row: AliasRow,
        stamp: Option<Stamp>,
    ) -> Result<Verdict<AliasRow>, String> {
        if stamp.is_some_and(|stamp| stamp.is_unedited(&stamped_pair(&row.0, row.1.as_ref()))) {
            return Ok(Verdict::Unedited);
        }
        self.once("alias", key([row.0.as_str()]), number, row)
    }

    fn product(
        &mut self,
        number: u64,
        row: ProductRow,
        stamp: Option<Stamp>,
    ) -> Result<Verdict<ProductRow>, String> {
        let cells = || ProductRow::stamped(&row.key, &row.snapshot(None));
        if self.is_complete() {
            self.countries.insert(row.key.country.clone());
            self.exported.extend(stamp.map(|stamp| stamp.key).filter(|key| *key == cells().key()));
        }
        if stamp.is_some_and(|stamp| stamp.is_unedited(&cells())) {
            return Ok(Verdict::Unedited);
        }
        let assignments = row.warehouses.len();
        Ok(match self.once("SKU and country", product_key(&row.key), number, row)? {
            Verdict::Take(row, _) => Verdict::Take(row, assignments),
            other => other,
        })
    }
}

fn key<const N: usize>(parts: [&str; N]) -> Digest {
    Digest::of(parts.map(str::as_bytes))
}

pub(super) fn product_key(product: &ProductKey) -> Digest {
    key([product.sku.as_str(), product.country.as_str()])
}
