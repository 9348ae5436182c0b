//! The register as files that import again unchanged.

use super::error::Result;
use super::files::{AliasRow, AssignmentRow, BinRow, ClassRow, FileRow, ProductRow};
use super::{Assignment, RuleError, Source, State, WarehouseId};
use crate::sheet::{self, Format};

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

#[derive(Debug, Clone)]
pub struct ExportRequest {
    pub kind: FileKind,
    pub format: Format,
    /// Only this warehouse's bins or assignments.
    pub warehouse: Option<WarehouseId>,
    /// Only assignments in this state; if absent, all but the released.
    pub state: Option<State>,
}

impl ExportRequest {
    pub fn bin_rows(&self, source: &dyn Source) -> Result<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        for warehouse in source.directory()?.one_or_all(self.warehouse.as_ref())? {
            rows.extend(source.bins_of(&warehouse.name)?.iter().map(|bin| BinRow::export(bin, &warehouse)));
        }
        Ok(rows)
    }

    /// The rows for the assignments that this request was `found` to cover.
    pub fn assignment_rows(&self, source: &dyn Source, found: Vec<Assignment>) -> Result<Vec<Vec<String>>> {
        // SKUs can wait under an id that is no warehouse's, so only an empty answer shows a mistyped name.
        if let Some(name) = self.warehouse.as_ref().filter(|_| found.is_empty()) {
            source.directory()?.named(name)?;
        }
        Ok(found.iter().flat_map(AssignmentRow::export).collect())
    }

    /// The whole file: `rows` under this kind's header.
    pub fn write(&self, rows: &[Vec<String>]) -> Result<Vec<u8>> {
        let columns = match self.kind {
            FileKind::Bins => BinRow::COLUMNS,
            FileKind::Assignments => AssignmentRow::COLUMNS,
            FileKind::Classes => ClassRow::COLUMNS,
            FileKind::Aliases => AliasRow::COLUMNS,
            FileKind::Products => ProductRow::COLUMNS,
        };
        let header: Vec<_> = columns.iter().map(|column| column.name).collect();
        sheet::write(self.format, &header, rows).map_err(RuleError::Declined)
    }
}
