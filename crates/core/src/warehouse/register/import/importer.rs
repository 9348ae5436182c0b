//! An import under way: its counts, and what is wrong with its rows.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::Serialize;

use crate::event::Held;
use crate::event::catalog::MessageMetadata;
use crate::sheet::Problems;
use crate::warehouse::error::Result;
use crate::warehouse::{ChangedAssignments, Register};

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
    /// The number of rows that say what was already known.
    pub unchanged: u64,
    /// The number of rows that are older than what is stored, and were held instead.
    pub held: u64,
    /// The assignments that changed, including those of waiting SKUs that got a bin as a result.
    pub changed: ChangedAssignments,
    /// Remarks on the file and its effects, in sentences for a person to read.
    pub notes: Vec<String>,
}

pub(super) struct Importer<'r, 's> {
    pub(super) register: &'r mut Register<'s>,
    pub(super) report: ImportReport,
    pub(super) problems: Problems,
    pub(super) held: Vec<(Held, MessageMetadata)>,
}

impl Importer<'_, '_> {
    /// Counts a row by what it changes, if anything.
    pub(super) fn count<T: PartialEq>(&mut self, before: Option<&T>, after: Option<&T>) {
        *match before {
            _ if before == after => &mut self.report.unchanged,
            Some(_) => &mut self.report.updated,
            None => &mut self.report.created,
        } += 1;
    }

    /// Leaves out each row that repeats an earlier one, and objects to any that contradicts it.
    pub(super) fn distinct<'r, T: PartialEq, K: Ord>(
        &mut self,
        rows: &'r [(u64, T)],
        what: &str,
        key: impl Fn(&'r T) -> K,
    ) -> Vec<&'r (u64, T)> {
        let mut seen = BTreeMap::new();
        let mut kept = Vec::new();
        for numbered @ (number, row) in rows {
            match seen.entry(key(row)) {
                Entry::Vacant(free) => kept.push(*free.insert(numbered)),
                Entry::Occupied(first) if first.get().1 == *row => self.report.unchanged += 1,
                Entry::Occupied(first) => {
                    self.problems
                        .add(*number, format!("row {} has the same {what}, and differs", first.get().0));
                }
            }
        }
        kept
    }

    /// Stops if any row so far is at fault.
    pub(super) fn check(&mut self) -> Result<()> {
        Ok(std::mem::take(&mut self.problems).into_result()?)
    }
}
