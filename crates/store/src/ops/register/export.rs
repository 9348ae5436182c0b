//! Taking what an export covers past its writer, a row at a time.

use trueshelf_core::warehouse::{Export, ExportRequest, FileKind, State};

use super::import::register_id;
use super::rows::{self, ASSIGNMENT, BIN, PRODUCT};
use crate::sql::{Conditions, Tx, params};
use crate::{Result, Store};

impl Store {
    /// A whole file, from one consistent view.
    pub async fn export(&self, request: ExportRequest) -> Result<Vec<u8>> {
        if request.kind.is_of_catalogue() {
            self.require_everything()?;
        }
        self.read_in_scope(move |tx| {
            tx.with_long_idle_timeout(|| {
                let mut export = Export::new(&request, register_id(tx)?)?;
                match request.kind {
                    FileKind::Bins => bins(tx, &request, &mut export),
                    FileKind::Assignments => assignments(tx, &request, &mut export),
                    FileKind::Classes => pairs(tx, "sku_classes", ["sku", "class"], &mut export),
                    FileKind::Aliases => pairs(tx, "sku_aliases", ["alias", "sku"], &mut export),
                    FileKind::Products => {
                        let sql = format!("SELECT {PRODUCT} FROM products ORDER BY sku, country");
                        tx.each(&sql, params![], |row| Ok(export.product(&rows::product(&row)?)?))
                    }
                }?;
                Ok(export.finish()?)
            })
        })
        .await
    }
}

fn bins(tx: &Tx<'_>, request: &ExportRequest, export: &mut Export) -> Result<()> {
    let sql = format!("SELECT {BIN} FROM bins WHERE warehouse = ?1 ORDER BY walk");
    tx.visible_directory()?.one_or_all(request.warehouse.as_ref())?.iter().try_for_each(|warehouse| {
        tx.each(&sql, params![&warehouse.name], |row| Ok(export.bin(&rows::bin(&row)?, warehouse)?))
    })
}

fn assignments(tx: &Tx<'_>, request: &ExportRequest, export: &mut Export) -> Result<()> {
    let mut conditions = Conditions::default();
    conditions.add("{own warehouse warehouse}", []);
    conditions.add_if_some("warehouse = ?", request.warehouse.as_ref());
    match request.state {
        Some(state) => conditions.add("state = ?", params![state]),
        None => conditions.add("state <> ?", params![State::Released]),
    }
    let sql = format!(
        "SELECT {ASSIGNMENT} FROM assignments WHERE {} ORDER BY warehouse, walk, sku",
        conditions.sql()
    );
    let mut is_empty = true;
    tx.each(&sql, &conditions.params, |row| {
        is_empty = false;
        Ok(export.assignment(&rows::assignment(&row)?)?)
    })?;
    // SKUs can wait under an id that is no warehouse's, so only an empty answer shows a mistyped name.
    if let Some(name) = request.warehouse.as_ref().filter(|_| is_empty) {
        tx.visible_directory()?.named(name)?;
    }
    Ok(())
}

fn pairs(tx: &Tx<'_>, table: &str, [key, value]: [&str; 2], export: &mut Export) -> Result<()> {
    tx.each(&format!("SELECT {key}, {value} FROM {table} ORDER BY {key}"), params![], |row| {
        Ok(export.pair(&row.get(key)?, &row.get::<String>(value)?)?)
    })
}
