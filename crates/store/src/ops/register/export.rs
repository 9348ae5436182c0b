//! Loading what an export covers.

use trueshelf_core::warehouse::files::ProductRow;
use trueshelf_core::warehouse::{Assignment, ExportRequest, FileKind, State};

use super::rows::{self, ASSIGNMENT, PRODUCT};
use crate::sql::{Conditions, Tx, params};
use crate::{Result, Store};

impl Store {
    /// A whole file, from one consistent view.
    pub async fn export(&self, request: ExportRequest) -> Result<Vec<u8>> {
        self.read(move |tx| tx.with_long_idle_timeout(|| Ok(request.write(&file_rows(tx, &request)?)?))).await
    }
}

fn file_rows(tx: &Tx<'_>, request: &ExportRequest) -> Result<Vec<Vec<String>>> {
    let pairs = |table: &str, key: &str, value: &str| {
        let found = tx.query(&format!("SELECT {key}, {value} FROM {table} ORDER BY {key}"), params![])?;
        rows::all(found, |row| Ok(vec![row.get(key)?, row.get(value)?]))
    };
    match request.kind {
        FileKind::Bins => Ok(request.bin_rows(tx)?),
        FileKind::Assignments => Ok(request.assignment_rows(tx, assignments(tx, request)?)?),
        FileKind::Classes => pairs("sku_classes", "sku", "class"),
        FileKind::Aliases => pairs("sku_aliases", "alias", "sku"),
        FileKind::Products => {
            let found =
                tx.query(&format!("SELECT {PRODUCT} FROM products ORDER BY sku, country"), params![])?;
            rows::all(found, |row| Ok(ProductRow::export(&rows::product(row)?)))
        }
    }
}

fn assignments(tx: &Tx<'_>, request: &ExportRequest) -> Result<Vec<Assignment>> {
    let mut conditions = Conditions::default();
    conditions.add_if_some("warehouse = ?", request.warehouse.as_ref());
    match request.state {
        Some(state) => conditions.add("state = ?", params![state]),
        None => conditions.add("state <> ?", params![State::Released]),
    }
    let sql = format!(
        "SELECT {ASSIGNMENT} FROM assignments WHERE {} ORDER BY warehouse, walk, sku",
        conditions.sql()
    );
    rows::all(tx.query(&sql, &conditions.params)?, rows::assignment)
}
