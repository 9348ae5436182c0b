//! The register as files that can be edited and imported again.

use super::error::Result;
use super::files::{AliasRow, AssignmentRow, BinRow, ClassRow, FileRow, ProductRow, stamped_pair};
use super::stamp::{STAMP, Stamp, StampedCells};
use super::{Assignment, Bin, Product, RegisterId, RuleError, State, Warehouse, WarehouseId};
use crate::Sku;
use crate::sheet::{Format, Writer};
use crate::words::or_blank;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum FileKind {
    Bins,
    Assignments,
    /// SKUs' storage classes.
    Classes,
    /// Amazon's names for SKUs.
    Aliases,
    Products,
}

impl FileKind {
    /// Whether it is of the catalogue, which all warehouses share.
    pub fn is_of_catalogue(self) -> bool {
        !matches!(self, Self::Bins | Self::Assignments)
    }
}

#[derive(Debug, Clone)]
pub struct ExportRequest {
    pub kind: FileKind,
    pub format: Format,
    /// Only this warehouse's bins or assignments.
    pub warehouse: Option<WarehouseId>,
    /// Only assignments in this state; if absent, all but the released.
    pub state: Option<State>,
}

/// A file that is being written. It takes the records of its own kind.
pub struct Export {
    writer: Writer,
    register: RegisterId,
}

impl Export {
    pub fn new(request: &ExportRequest, register: RegisterId) -> Result<Self> {
        let columns = match request.kind {
            FileKind::Bins => BinRow::COLUMNS,
            FileKind::Assignments => AssignmentRow::COLUMNS,
            FileKind::Classes => ClassRow::COLUMNS,
            FileKind::Aliases => AliasRow::COLUMNS,
            FileKind::Products => ProductRow::COLUMNS,
        };
        let header: Vec<_> = columns.iter().chain([&STAMP]).map(|column| column.name).collect();
        Ok(Self { writer: Writer::new(request.format, &header).map_err(RuleError::Declined)?, register })
    }

    pub fn bin(&mut self, bin: &Bin, warehouse: &Warehouse) -> Result<()> {
        self.row(BinRow::stamped(bin, warehouse), 0, [])
    }

    pub fn assignment(&mut self, assignment: &Assignment) -> Result<()> {
        AssignmentRow::of(assignment).try_for_each(|row| {
            let for_the_reader = [assignment.state.to_string(), or_blank(assignment.reason)];
            self.row(row.stamped(), row.stamp_extra(assignment.state), for_the_reader)
        })
    }

    pub fn product(&mut self, product: &Product) -> Result<()> {
        self.row(ProductRow::stamped(&product.key, &product.snapshot), 0, [])
    }

    /// A SKU and its class, or an alias and its SKU.
    pub fn pair(&mut self, key: &Sku, value: &str) -> Result<()> {
        self.row(stamped_pair(key, Some(value)), 0, [])
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        self.writer.finish().map_err(RuleError::Declined)
    }

    fn row<const N: usize>(&mut self, mut row: StampedCells, extra: u8, unread: [String; N]) -> Result<()> {
        let stamp = Stamp::new(self.register, &row, extra);
        row.cells.extend(unread.into_iter().chain([stamp.to_string()]));
        self.writer.row(&row.cells).map_err(RuleError::Declined)
    }
}
