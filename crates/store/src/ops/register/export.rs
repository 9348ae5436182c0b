//! The register as files that import again unchanged.

use trueshelf_core::sheet::{self, Column, Format};
use trueshelf_core::warehouse::files::{AliasRow, AssignmentRow, BinRow, ClassRow, FileRow, ProductRow};
use trueshelf_core::warehouse::{State, WarehouseId};

use super::rows::{self, ASSIGNMENT, PRODUCT};
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Error, Result, Store};

/// What a file is of.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum FileKind {
    /// Bins.
    Bins,
    /// SKUs in bins.
    Assignments,
    /// SKUs' storage classes.
    Classes,
    /// Amazon's names for SKUs.
    Aliases,
    /// The catalogue.
    Products,
}

/// What to export.
#[derive(Debug, Clone)]
pub struct Export {
    /// What it is of.
    pub kind: FileKind,
    /// How it is written.
    pub format: Format,
    /// Only this warehouse's bins or assignments.
    pub warehouse: Option<WarehouseId>,
    /// Only assignments in this state; if absent, all but the released.
    pub state: Option<State>,
}

impl Store {
    /// A whole file, from one consistent view.
    pub async fn export(&self, export: Export) -> Result<Vec<u8>> {
        self.read(move |tx| {
            tx.with_long_idle_timeout(|| {
                let (columns, rows) = table(tx, &export)?;
                let header: Vec<_> = columns.iter().map(|column| column.name).collect();
                sheet::write(export.format, &header, &rows).map_err(Error::Declined)
            })
        })
        .await
    }
}

type Cells = Vec<Vec<String>>;

fn table(tx: &Tx<'_>, export: &Export) -> Result<(&'static [Column], Cells)> {
    let pairs = |sql: &str| -> Result<Cells> {
        tx.query(sql, params![])?.into_iter().map(|mut row: Row| Ok(vec![row.take()?, row.take()?])).collect()
    };
    Ok(match export.kind {
        FileKind::Bins => (BinRow::COLUMNS, bins(tx, export.warehouse.as_ref())?),
        FileKind::Assignments => (AssignmentRow::COLUMNS, assignments(tx, export)?),
        FileKind::Classes => (ClassRow::COLUMNS, pairs("SELECT sku, class FROM sku_classes ORDER BY sku")?),
        FileKind::Aliases => (AliasRow::COLUMNS, pairs("SELECT alias, sku FROM sku_aliases ORDER BY alias")?),
        FileKind::Products => {
            let all =
                tx.query(&format!("SELECT {PRODUCT} FROM products AS p ORDER BY sku, country"), params![])?;
            let cells = all.into_iter().map(|row| Ok(ProductRow::export(&rows::product(row)?)));
            (ProductRow::COLUMNS, cells.collect::<Result<_>>()?)
        }
    })
}

fn bins(tx: &Tx<'_>, only: Option<&WarehouseId>) -> Result<Cells> {
    let (directory, mut cells) = (rows::directory(tx)?, Vec::new());
    only.map(|name| directory.named(name)).transpose().map_err(Error::NotFound)?;
    for warehouse in directory.0.values().filter(|warehouse| only.is_none_or(|only| *only == warehouse.name))
    {
        cells.extend(rows::bins_of(tx, &warehouse.name)?.iter().map(|bin| BinRow::export(bin, warehouse)));
    }
    Ok(cells)
}

fn assignments(tx: &Tx<'_>, Export { warehouse, state, .. }: &Export) -> Result<Cells> {
    let (mut conditions, mut cells) = (Conditions::default(), Vec::new());
    conditions.add_if_some("warehouse = ?", warehouse.as_ref());
    match state {
        Some(state) => conditions.add("state = ?", params![*state]),
        None => conditions.add("state <> ?", params![State::Released]),
    }
    let sql = format!(
        "SELECT {ASSIGNMENT} FROM assignments AS a WHERE {} ORDER BY warehouse, walk, sku",
        conditions.sql()
    );
    for mut row in tx.query(&sql, &conditions.params)? {
        cells.extend(AssignmentRow::export(&rows::assignment(&mut row)?));
    }
    // SKUs can wait under an id that is no warehouse's, so only an empty answer shows a mistyped name.
    if let Some(name) = warehouse.as_ref().filter(|_| cells.is_empty()) {
        rows::directory(tx)?.named(name).map_err(Error::NotFound)?;
    }
    Ok(cells)
}
