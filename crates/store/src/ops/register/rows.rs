//! How the register's types are read from their rows.

use trueshelf_core::warehouse::{Assignment, Bin, Product, ProductKey, Warehouse};

use crate::Result;
use crate::sql::Row;

pub(super) const WAREHOUSE: &str = "name, mode, event_id, countries, default_class, classes";
pub(super) const BIN: &str = "warehouse, code, zone, class, sequence, max_skus, occupants, auto, blocked, block_reason, retired, version";
pub(super) const ASSIGNMENT: &str =
    "warehouse, sku, state, bin, extra_bins, reason, last_bin, origin, to_put_away, since, version";
pub(super) const PRODUCT: &str = "sku, country, snapshot, as_of, changed_at, fifo_group, announced";

/// Frees each row as it is read, since there can be a catalogue's worth.
pub(super) fn all<T, C: FromIterator<T>>(rows: Vec<Row>, read: impl Fn(&Row) -> Result<T>) -> Result<C> {
    rows.into_iter().map(|row| read(&row)).collect()
}

pub(super) fn warehouse(row: &Row) -> Result<Warehouse> {
    Ok(Warehouse {
        name: row.get("name")?,
        mode: row.get("mode")?,
        event_id: row.get("event_id")?,
        countries: row.json("countries")?,
        default_class: row.get("default_class")?,
        classes: row.json("classes")?,
    })
}

pub(super) fn bin(row: &Row) -> Result<Bin> {
    Ok(Bin {
        warehouse: row.get("warehouse")?,
        code: row.get("code")?,
        zone: row.get("zone")?,
        class: row.get("class")?,
        sequence: row.get("sequence")?,
        max_skus: row.get("max_skus")?,
        occupants: row.get("occupants")?,
        auto: row.get("auto")?,
        blocked: row.get("blocked")?,
        block_reason: row.get("block_reason")?,
        retired: row.get("retired")?,
        version: row.get("version")?,
    })
}

pub(super) fn assignment(row: &Row) -> Result<Assignment> {
    Ok(Assignment {
        warehouse: row.get("warehouse")?,
        sku: row.get("sku")?,
        state: row.get("state")?,
        bin: row.get("bin")?,
        extra_bins: row.json("extra_bins")?,
        reason: row.get("reason")?,
        last_bin: row.get("last_bin")?,
        origin: row.get("origin")?,
        to_put_away: row.get("to_put_away")?,
        since: row.get("since")?,
        version: row.get("version")?,
    })
}

pub(super) fn product(row: &Row) -> Result<Product> {
    Ok(Product {
        key: ProductKey { sku: row.get("sku")?, country: row.get("country")? },
        snapshot: row.json("snapshot")?,
        as_of: row.get("as_of")?,
        changed_at: row.get("changed_at")?,
        group: row.get("fifo_group")?,
        announced: row.get("announced")?,
    })
}
