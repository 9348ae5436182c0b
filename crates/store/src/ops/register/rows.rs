//! How the register's types are read from their rows.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_core::Sku;
use trueshelf_core::warehouse::{
    Assignment, Bin, BinCode, Directory, Product, ProductKey, StorageClass, Warehouse, WarehouseId,
};

use crate::Result;
use crate::sql::{Row, Tx, params};

pub(super) const BIN: &str =
    "b.warehouse, b.code, b.zone, b.class, b.sequence, b.max_skus, b.occupants, b.auto,
                              b.blocked, b.block_reason, b.retired";
pub(super) const ASSIGNMENT: &str =
    "a.warehouse, a.sku, a.state, a.bin, a.extra_bins, a.reason, a.last_bin, a.origin, a.since, a.version";
pub(super) const PRODUCT: &str =
    "p.sku, p.country, p.snapshot, p.as_of, p.changed_at, p.fifo_group, p.announced";

pub(super) fn bin(mut row: Row) -> Result<Bin> {
    Ok(Bin {
        warehouse: row.take()?,
        code: row.take()?,
        zone: row.take()?,
        class: row.take()?,
        sequence: row.take()?,
        max_skus: row.take()?,
        occupants: row.take()?,
        auto: row.take()?,
        blocked: row.take()?,
        block_reason: row.take()?,
        retired: row.take()?,
    })
}

pub(super) fn assignment(row: &mut Row) -> Result<Assignment> {
    Ok(Assignment {
        warehouse: row.take()?,
        sku: row.take()?,
        state: row.take()?,
        bin: row.take()?,
        extra_bins: row.take_parsed()?,
        reason: row.take()?,
        last_bin: row.take()?,
        origin: row.take()?,
        since: row.take()?,
        version: row.take()?,
    })
}

pub(super) fn product(mut row: Row) -> Result<Product> {
    Ok(Product {
        key: ProductKey { sku: row.take()?, country: row.take()? },
        snapshot: row.take_parsed()?,
        as_of: row.take()?,
        changed_at: row.take()?,
        group: row.take()?,
        announced: row.take()?,
    })
}

pub(super) fn directory(tx: &Tx<'_>) -> Result<Directory> {
    let warehouse = |mut row: Row| {
        let warehouse = Warehouse {
            name: row.take()?,
            mode: row.take()?,
            event_id: row.take()?,
            countries: row.take_parsed()?,
            default_class: row.take()?,
            classes: row.take_parsed()?,
        };
        Ok((warehouse.name.clone(), warehouse))
    };
    let rows = tx
        .query("SELECT name, mode, event_id, countries, default_class, classes FROM warehouses", params![])?;
    rows.into_iter().map(warehouse).collect::<Result<_>>().map(Directory)
}

pub(super) fn bins_of(tx: &Tx<'_>, warehouse: &WarehouseId) -> Result<Vec<Bin>> {
    let sql = format!("SELECT {BIN} FROM bins AS b WHERE warehouse = ?1 ORDER BY walk");
    tx.query(&sql, params![warehouse])?.into_iter().map(bin).collect()
}

/// The bins with these folded codes.
pub(super) fn bins(tx: &Tx<'_>, keys: &BTreeSet<(WarehouseId, String)>) -> Result<Vec<Bin>> {
    let sql = format!("SELECT {BIN} FROM bins AS b WHERE (warehouse, folded) IN ({{rows}})");
    let rows = tx.batch(&sql, keys.iter().map(|(warehouse, folded)| params![warehouse, folded.as_str()]))?;
    rows.into_iter().map(bin).collect()
}

pub(super) fn bin_key(warehouse: &WarehouseId, code: &BinCode) -> (WarehouseId, String) {
    (warehouse.clone(), code.folded())
}

pub(super) type Occupants = BTreeMap<(WarehouseId, BinCode), BTreeSet<Sku>>;

/// The SKUs in each of `bins` that has any.
pub(super) fn occupants<'a>(tx: &Tx<'_>, bins: impl IntoIterator<Item = &'a Bin>) -> Result<Occupants> {
    let keys = bins.into_iter().filter(|bin| bin.occupants > 0).map(|bin| params![&bin.warehouse, &bin.code]);
    let mut found = Occupants::new();
    for mut row in
        tx.batch("SELECT warehouse, bin, sku FROM occupants WHERE (warehouse, bin) IN ({rows})", keys)?
    {
        found.entry((row.take()?, row.take()?)).or_default().insert(row.take()?);
    }
    Ok(found)
}

/// All that is stored about one SKU.
#[derive(Debug, Default)]
pub(super) struct Dossier {
    /// By country.
    pub(super) products: Vec<Product>,
    pub(super) class: Option<StorageClass>,
    /// Each with its turn. Boxed, since a map of one has room for eleven, and an import holds every SKU's.
    pub(super) assignments: BTreeMap<WarehouseId, (Box<Assignment>, u64)>,
}

/// A dossier for each of `skus`, empty if nothing is known.
pub(super) fn dossiers<'a>(
    tx: &Tx<'_>,
    skus: impl IntoIterator<Item = &'a Sku>,
) -> Result<BTreeMap<Sku, Dossier>> {
    let skus: BTreeSet<_> = skus.into_iter().collect();
    let select = |from: &str| {
        tx.batch(&format!("SELECT {from} WHERE sku IN ({{rows}})"), skus.iter().map(|sku| params![*sku]))
    };
    let mut found: BTreeMap<Sku, Dossier> =
        skus.iter().map(|sku| ((*sku).clone(), Dossier::default())).collect();
    for row in select(&format!("{PRODUCT} FROM products AS p"))? {
        let product = product(row)?;
        found.entry(product.key.sku.clone()).or_default().products.push(product);
    }
    for mut row in select("sku, class FROM sku_classes")? {
        let dossier = found.entry(row.take()?).or_default();
        dossier.class = row.take()?;
    }
    for mut row in select(&format!("{ASSIGNMENT}, a.turn FROM assignments AS a"))? {
        let (assignment, turn) = (assignment(&mut row)?, row.take()?);
        let dossier = found.entry(assignment.sku.clone()).or_default();
        dossier.assignments.insert(assignment.warehouse.clone(), (Box::new(assignment), turn));
    }
    found.values_mut().for_each(|dossier| dossier.products.sort_by(|a, b| a.key.cmp(&b.key)));
    Ok(found)
}

/// The SKU that each of `aliases` stands for, if any.
pub(super) fn aliases<'a>(
    tx: &Tx<'_>,
    aliases: impl IntoIterator<Item = &'a Sku>,
) -> Result<BTreeMap<Sku, Sku>> {
    let aliases = aliases.into_iter().map(|alias| params![alias]);
    let rows = tx.batch("SELECT alias, sku FROM sku_aliases WHERE alias IN ({rows})", aliases)?;
    rows.into_iter().map(|mut row| Ok((row.take()?, row.take()?))).collect()
}
