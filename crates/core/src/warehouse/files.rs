//! The files that the register imports and exports.
//!
//! A row or a column that a file lacks changes nothing. A blank cell means the default.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::stamp::{Stamp, StampedCells};
use super::{
    Assignment, Bin, BinCode, Blocked, Country, MAX_WAREHOUSES, Product, ProductKey, Snapshot, State,
    StorageClass, Warehouse, WarehouseId,
};
use crate::sheet::{self, Column, Options, Problems, Row, Table};
use crate::words::{listed, or_blank};
use crate::{InvalidId, Sku};

const LONGEST_REMARK: usize = 500;

const WAREHOUSE: Column = Column::required("warehouse", &["warehouse id", "warehouse code"]);
const BIN: Column = Column::required("bin", &["bin code", "bin name", "bin location"]);
const SKU: Column = Column::required("sku", &["product code", "item code"]);

/// A row of some kind of file.
pub trait FileRow: Sized {
    /// The columns, in the order in which an export has them.
    const COLUMNS: &'static [Column];

    fn parse(row: &Row<'_>) -> Result<Self, String>;

    fn read(bytes: &[u8], options: &Options) -> Result<Table<Self>, Problems> {
        sheet::read(bytes, Self::COLUMNS, options, Self::parse)
    }
}

/// A zone or a reason: any text, within a limit.
pub fn remark(text: &str) -> Result<String, String> {
    match text.trim() {
        text if text.len() > LONGEST_REMARK => Err(format!("it is longer than {LONGEST_REMARK} bytes")),
        text if text.contains('\0') => Err("it contains a NUL character".to_owned()),
        text => Ok(text.to_owned()),
    }
}

/// Countries, with spaces or the usual marks between them. `*` is every country, which is the empty set.
pub fn countries(text: &str) -> Result<BTreeSet<Country>, InvalidId> {
    let named = text.split(|c: char| c.is_whitespace() || ",;|/".contains(c)).filter(|name| !name.is_empty());
    if named.clone().any(|name| name == "*") { Ok(BTreeSet::new()) } else { named.map(str::parse).collect() }
}

/// A class, or `unknown` for none.
pub fn class(text: &str) -> Result<Option<StorageClass>, InvalidId> {
    Ok(Some(text.parse::<StorageClass>()?).filter(StorageClass::is_known))
}

fn yes_or_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.to_owned()
}

/// A cell that may be blank. Inside another `Option`, a plain one would come back from JSON as an absent column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct OrBlank<T> {
    value: Option<T>,
}

impl<T: Clone> OrBlank<T> {
    fn of(row: &Row<'_>, column: &str, value: Option<T>) -> Option<Self> {
        row.if_present(column, Self { value })
    }

    fn or(cell: Option<&Self>, stored: Option<T>) -> Option<T> {
        cell.map_or(stored, |cell| cell.value.clone())
    }
}

/// A bin. Each field that is none stands for a column that the file lacks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BinRow {
    pub warehouse: WarehouseId,
    pub code: BinCode,
    zone: Option<OrBlank<String>>,
    class: Option<StorageClass>,
    sequence: Option<OrBlank<u32>>,
    max_skus: Option<u32>,
    auto: Option<bool>,
    blocked: Option<OrBlank<Blocked>>,
    block_reason: Option<OrBlank<String>>,
    retired: Option<bool>,
    /// Countries that its warehouse serves, if the row says; every one, if empty.
    pub countries: Option<BTreeSet<Country>>,
    /// What events call its warehouse.
    pub event_id: Option<WarehouseId>,
}

impl FileRow for BinRow {
    const COLUMNS: &'static [Column] = &[
        WAREHOUSE,
        BIN,
        Column::optional("zone", &["zone name"]),
        Column::optional("class", &["storage class"]),
        Column::optional("sequence", &["walk sequence", "walk order"]),
        Column::optional("max_skus", &[]),
        Column::optional("auto", &[]),
        Column::optional("blocked", &[]),
        Column::optional("country", &["countries"]),
        Column::optional("event_id", &[]),
        Column::optional("block_reason", &[]),
        Column::optional("retired", &[]),
    ];

    fn parse(row: &Row<'_>) -> Result<Self, String> {
        let blocked = row.parsed_by("blocked", |text| match Row::yes_or_no(text) {
            Some(blocked) => Ok(blocked.then_some(Blocked::Both)),
            None => text.to_lowercase().parse().map(Some).map_err(|_| "expected yes, no, in or out"),
        })?;
        let max_skus = row.number("max_skus")?.unwrap_or(1);
        if max_skus == 0 {
            return Err("`max_skus` is 0: a bin takes at least one SKU, unless it is blocked".to_owned());
        }
        Ok(Self {
            warehouse: row.key("warehouse")?,
            code: row.key("bin")?,
            zone: OrBlank::of(row, "zone", row.parsed_by("zone", remark)?),
            class: row.if_present("class", row.id("class")?.unwrap_or_default()),
            sequence: OrBlank::of(row, "sequence", row.number("sequence")?),
            max_skus: row.if_present("max_skus", max_skus),
            auto: row.if_present("auto", row.flag("auto")?.unwrap_or(true)),
            blocked: OrBlank::of(row, "blocked", blocked.flatten()),
            block_reason: OrBlank::of(row, "block_reason", row.parsed_by("block_reason", remark)?),
            retired: row.if_present("retired", row.flag("retired")?.unwrap_or(false)),
            countries: row.parsed_by("country", countries)?,
            event_id: row.id("event_id")?,
        })
    }
}

impl BinRow {
    /// `bin` with what this row says of it.
    pub fn applied_to(&self, bin: Bin) -> Bin {
        let blocked = OrBlank::or(self.blocked.as_ref(), bin.blocked);
        Bin {
            zone: OrBlank::or(self.zone.as_ref(), bin.zone),
            class: self.class.clone().unwrap_or(bin.class),
            sequence: OrBlank::or(self.sequence.as_ref(), bin.sequence),
            max_skus: self.max_skus.unwrap_or(bin.max_skus),
            auto: self.auto.unwrap_or(bin.auto),
            blocked,
            block_reason: blocked.and(OrBlank::or(self.block_reason.as_ref(), bin.block_reason)),
            retired: self.retired.unwrap_or(bin.retired),
            ..bin
        }
    }

    /// The row that an export would have if this one were applied to `bin` and its `warehouse`.
    pub(super) fn stamped_after(&self, bin: Bin, warehouse: Warehouse) -> StampedCells {
        let countries = self.countries.clone().unwrap_or(warehouse.countries);
        let event_id = self.event_id.clone().unwrap_or(warehouse.event_id);
        Self::stamped(&self.applied_to(bin), &Warehouse { countries, event_id, ..warehouse })
    }

    pub(super) fn stamped(bin: &Bin, warehouse: &Warehouse) -> StampedCells {
        StampedCells { cells: Self::export(bin, warehouse), key_cells: 2 }
    }

    /// The row that says all there is of a bin.
    pub fn export(bin: &Bin, warehouse: &Warehouse) -> Vec<String> {
        vec![
            bin.warehouse.to_string(),
            bin.code.to_string(),
            or_blank(bin.zone.as_ref()),
            bin.class.to_string(),
            or_blank(bin.sequence),
            bin.max_skus.to_string(),
            yes_or_no(bin.auto),
            bin.blocked.map_or(yes_or_no(false), |blocked| blocked.to_string()),
            listed(&warehouse.countries).replace(',', ""),
            or_blank(Some(&warehouse.event_id).filter(|id| **id != warehouse.name)),
            or_blank(bin.block_reason.as_ref()),
            yes_or_no(bin.retired),
        ]
    }
}

/// A SKU in a bin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AssignmentRow {
    pub warehouse: WarehouseId,
    pub sku: Sku,
    /// None for a SKU that has no bin yet, as an export lists those that wait.
    pub bin: Option<BinCode>,
    /// Whether the bin is overstock, rather than home, if the row says.
    pub extra: Option<bool>,
}

impl FileRow for AssignmentRow {
    /// The last two are for the reader of an export: the catalogue decides both.
    const COLUMNS: &'static [Column] = &[
        WAREHOUSE,
        SKU,
        BIN,
        Column::optional("role", &[]),
        Column::optional("state", &[]),
        Column::optional("reason", &[]),
    ];

    fn parse(row: &Row<'_>) -> Result<Self, String> {
        let extra = row.parsed_by("role", |text| match text.to_lowercase().as_str() {
            "home" => Ok(false),
            "extra" | "overstock" => Ok(true),
            _ => Err("expected home or extra"),
        })?;
        Ok(Self {
            warehouse: row.key("warehouse")?,
            sku: row.key("sku")?,
            bin: row.id("bin")?,
            extra: row.if_present("role", extra.unwrap_or(false)),
        })
    }
}

impl AssignmentRow {
    /// A row for its home, or for its lack of one, and a row for each extra bin.
    pub(super) fn of(assignment: &Assignment) -> impl Iterator<Item = Self> {
        let Assignment { warehouse, sku, bin, extra_bins, .. } = assignment;
        let places =
            [(bin.clone(), false)].into_iter().chain(extra_bins.iter().map(|bin| (Some(bin.clone()), true)));
        places.map(|(bin, extra)| Self {
            warehouse: warehouse.clone(),
            sku: sku.clone(),
            bin,
            extra: Some(extra),
        })
    }

    pub(super) fn is_extra(&self) -> bool {
        self.extra == Some(true)
    }

    /// The cells that an import reads.
    pub(super) fn stamped(&self) -> StampedCells {
        let role = if self.is_extra() { "extra" } else { "home" };
        let cells =
            [self.warehouse.as_str(), self.sku.as_str(), self.bin.as_ref().map_or("", BinCode::as_str), role];
        StampedCells { cells: cells.map(str::to_owned).into(), key_cells: 2 }
    }

    /// A stamp carries the role and the state, since a user may delete their columns.
    pub(super) fn stamp_extra(&self, state: State) -> u8 {
        (state as u8) << 1 | u8::from(self.is_extra())
    }

    pub(super) fn with_role_from(self, stamp: Stamp) -> Self {
        Self { extra: self.extra.or(Some(stamp.extra & 1 == 1)), ..self }
    }
}

/// The row of a file of classes or aliases.
pub(super) fn stamped_pair(key: &Sku, value: Option<impl ToString>) -> StampedCells {
    StampedCells { cells: vec![key.to_string(), or_blank(value)], key_cells: 1 }
}

/// A SKU's class; none, to forget it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassRow(pub Sku, pub Option<StorageClass>);

impl FileRow for ClassRow {
    const COLUMNS: &'static [Column] = &[SKU, Column::required("class", &["storage class"])];

    fn parse(row: &Row<'_>) -> Result<Self, String> {
        Ok(Self(row.key("sku")?, row.id("class")?.filter(StorageClass::is_known)))
    }
}

/// A SKU on Amazon, and the warehouse's SKU that it stands for; none, to forget it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AliasRow(pub Sku, pub Option<Sku>);

impl FileRow for AliasRow {
    const COLUMNS: &'static [Column] = &[Column::required("alias", &["amazon sku", "seller sku"]), SKU];

    fn parse(row: &Row<'_>) -> Result<Self, String> {
        Ok(Self(row.key("alias")?, row.id("sku")?))
    }
}

/// A product's snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProductRow {
    pub key: ProductKey,
    active: bool,
    pub(super) warehouses: BTreeSet<WarehouseId>,
    published: Option<bool>,
    barcode: Option<String>,
}

impl FileRow for ProductRow {
    const COLUMNS: &'static [Column] = &[
        Column::required("country", &[]),
        SKU,
        Column::required("active", &[]),
        Column::required("warehouses", &["active warehouses", "warehouse"]),
        Column::optional("published", &[]),
        Column::optional("barcode", &["ean", "upc", "gtin"]),
    ];

    fn parse(row: &Row<'_>) -> Result<Self, String> {
        row.check_unrounded("warehouses")?;
        Ok(Self {
            key: ProductKey { sku: row.key("sku")?, country: row.key("country")? },
            active: row.flag("active")?.ok_or("`active` is empty: expected yes or no")?,
            warehouses: row.parsed_by("warehouses", Self::warehouses)?.unwrap_or_default(),
            published: row.if_present("published", row.flag("published")?.unwrap_or(true)),
            barcode: row.if_present("barcode", row.text("barcode")?.unwrap_or_default().to_owned()),
        })
    }
}

impl ProductRow {
    fn warehouses(text: &str) -> Result<BTreeSet<WarehouseId>, String> {
        let ids: BTreeSet<_> = if text.starts_with('[') {
            serde_json::from_str(text).map_err(|_| "expected W1|W2, or a JSON array of strings")?
        } else {
            let ids = text.split([',', ';', '|', '\n']).map(str::trim).filter(|id| !id.is_empty());
            ids.map(str::parse).collect::<Result<_, InvalidId>>().map_err(|error| error.to_string())?
        };
        if ids.len() > MAX_WAREHOUSES {
            Err(format!("that is over {MAX_WAREHOUSES} warehouses"))
        } else {
            Ok(ids)
        }
    }

    /// The snapshot, with what the file has no column for taken from the `stored` one.
    pub fn snapshot(&self, stored: Option<&Snapshot>) -> Snapshot {
        Snapshot {
            active: self.active,
            published: self.published.or(stored.map(|stored| stored.published)).unwrap_or(true),
            warehouses: self.warehouses.clone(),
            barcode: self
                .barcode
                .as_ref()
                .or(stored.map(|stored| &stored.barcode))
                .cloned()
                .unwrap_or_default(),
        }
    }

    /// The row that says all there is of a product.
    pub fn export(product: &Product) -> Vec<String> {
        Self::stamped(&product.key, &product.snapshot).cells
    }

    pub(super) fn stamped(key: &ProductKey, snapshot: &Snapshot) -> StampedCells {
        let ids = &snapshot.warehouses;
        let plain = Some(ids.iter().map(WarehouseId::as_str).collect::<Vec<_>>().join("|"));
        let warehouses = plain.filter(|plain| Self::warehouses(plain).as_ref() == Ok(ids));
        let cells = vec![
            key.country.to_string(),
            key.sku.to_string(),
            yes_or_no(snapshot.active),
            warehouses.unwrap_or_else(|| serde_json::json!(ids).to_string()),
            yes_or_no(snapshot.published),
            snapshot.barcode.clone(),
        ];
        StampedCells { cells, key_cells: 2 }
    }
}

/// A draining SKU whose bins were found empty: all of them, or the one named.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReleaseRow {
    pub warehouse: WarehouseId,
    pub sku: Sku,
    pub bin: Option<BinCode>,
}

impl FileRow for ReleaseRow {
    const COLUMNS: &'static [Column] = &[WAREHOUSE, SKU, Column { required: false, ..BIN }];

    fn parse(row: &Row<'_>) -> Result<Self, String> {
        Ok(Self { warehouse: row.key("warehouse")?, sku: row.key("sku")?, bin: row.id("bin")? })
    }
}
