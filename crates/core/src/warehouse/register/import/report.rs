//! What an import did or would do, and how that is counted row by row.

use serde::Serialize;

use crate::event::Digest;
use crate::sheet::Problems;
use crate::warehouse::{ChangedAssignments, RuleError, WarehouseId};

const EDITS_SHOWN: usize = 100;

/// What an import did, or would do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ImportReport {
    /// Whether this was a preview, which stored nothing.
    pub dry_run: bool,
    /// The number of rows that were read. Each is in one of the next four counts.
    pub rows: u64,
    /// The number of rows that add something.
    pub created: u64,
    /// The number of rows that alter something.
    pub updated: u64,
    /// The number of rows that say what was already known, or are as an export had them.
    pub unchanged: u64,
    /// The number of rows that are older than what is stored, and were held instead.
    pub held: u64,
    /// The first 100 things that the file itself changes, in order of row.
    pub edits: Vec<Edit>,
    /// The warehouses that it creates.
    pub new_warehouses: Vec<WarehouseId>,
    /// Stands for all of its edits. Give it as `previewed`, to import the file only if those are still the same.
    pub digest: String,
    /// The assignments that changed, including those of waiting SKUs that got a bin as a result.
    pub changed: ChangedAssignments,
    /// Remarks on the file and its effects, in sentences for a person to read.
    pub notes: Vec<String>,
}

impl ImportReport {
    pub fn check_is_as_previewed(&self, previewed: Option<&str>) -> Result<(), RuleError> {
        match previewed {
            Some(digest) if digest != self.digest => Err(RuleError::Declined(
                "nothing was imported, since the file would no longer make the edits that were previewed: preview it again"
                    .to_owned(),
            )),
            _ => Ok(()),
        }
    }
}

/// One thing that a file changes, in words for a person to read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[schemars(rename = "ImportEdit")]
pub struct Edit {
    /// The row that says so; null if it follows from the whole file.
    pub row: Option<u64>,
    /// The SKU, bin or warehouse that changes.
    pub what: String,
    /// How it is; null if it is new.
    pub from: Option<String>,
    /// How it will be; null if it is forgotten.
    pub to: Option<String>,
}

/// What has been found of a file so far.
#[derive(Default)]
pub(super) struct Review {
    pub(super) report: ImportReport,
    pub(super) problems: Problems,
    /// A sum, so that the order in which rows are checked doesn't matter.
    digest: u128,
}

impl Review {
    /// Counts a row by what it changes, if anything.
    pub(super) fn count(&mut self, row: u64, what: String, from: Option<String>, to: Option<String>) {
        if from == to { self.report.unchanged += 1 } else { self.count_change(row, what, from, to) }
    }

    pub(super) fn count_change(&mut self, row: u64, what: String, from: Option<String>, to: Option<String>) {
        *if from.is_some() { &mut self.report.updated } else { &mut self.report.created } += 1;
        self.add(Edit { row: Some(row), what, from, to });
    }

    pub(super) fn add(&mut self, edit: Edit) {
        let parts = [Some(&edit.what), edit.from.as_ref(), edit.to.as_ref()];
        self.add_to_digest(parts.map(|part| part.map_or("", String::as_str)));
        let edits = &mut self.report.edits;
        edits.insert(edits.partition_point(|other| other.row <= edit.row), edit);
        edits.truncate(EDITS_SHOWN);
    }

    pub(super) fn add_to_digest<'a>(&mut self, parts: impl IntoIterator<Item = &'a str>) {
        let digest = Digest::of(parts.into_iter().map(str::as_bytes));
        self.digest = self.digest.wrapping_add(u128::from_le_bytes(digest.0));
    }

    pub(super) fn finish(self) -> Result<ImportReport, Problems> {
        let digest = format!("{:016x}", self.digest as u64);
        self.problems.into_result().map(|()| ImportReport { digest, ..self.report })
    }
}
