//! Checking a file against the register, a part at a time and without changing anything.

use jiff::Timestamp;

use super::report::Review;
use super::{Import, ImportFile, ImportReport};
use crate::sheet::Problems;
use crate::warehouse::error::Result;
use crate::warehouse::register::steps::Work;
use crate::warehouse::stamp::{Stamp, StampedCells};
use crate::warehouse::{Counters, HistoryOf, JobStep, Register, RuleError, Source};

/// A file that nothing can refuse, so long as the register stays as it was checked against.
pub struct CheckedImport {
    /// All but `changed`, which running the steps gives.
    pub report: ImportReport,
    pub steps: Vec<JobStep>,
}

pub(super) struct Check<'s> {
    pub(super) source: &'s dyn Source,
    pub(super) now: Timestamp,
    pub(super) file: ImportFile,
    pub(super) review: Review,
    pub(super) steps: Vec<JobStep>,
}

impl ImportFile {
    /// Says what the file would change, or all that is wrong with it.
    pub fn check(mut self, source: &dyn Source, now: Timestamp) -> Result<CheckedImport> {
        self.check_scope(source)?;
        let parts = std::mem::take(&mut self.parts);
        let mut review = Review::default();
        review.report = std::mem::take(&mut self.report);
        let mut check = Check { source, now, file: self, review, steps: Vec::new() };
        match check.file.import {
            Import::Bins { auto } => check.bins(&parts, auto),
            Import::Assignments { force } => check.assignments(&parts, force),
            Import::Releases => check.releases(&parts),
            Import::Classes => check.classes(&parts),
            Import::Aliases => check.aliases(&parts),
            Import::Products { as_of, .. } => check.products(&parts, as_of),
        }?;
        let mut report = check.review.finish()?;
        if let unedited @ 1.. = check.file.unedited {
            report.unchanged += unedited;
            report
                .notes
                .push(format!("Rows that are as they were exported, and so change nothing: {unedited}."));
        }
        Ok(CheckedImport { report, steps: check.steps })
    }

    /// Under a scope, a file can name only warehouses that are in it and exist. No row is looked at until that is so.
    fn check_scope(&self, source: &dyn Source) -> Result<()> {
        if source.scope().is_everything() {
            return Ok(());
        }
        let directory = source.visible_directory()?;
        let mut problems = Problems::default();
        for (name, first_row) in &self.warehouses {
            if let Err(missing) = directory.named(name) {
                problems.add(*first_row, missing.to_string());
            }
        }
        problems.into_result().map_err(RuleError::BadFile)
    }
}

impl<'s> Check<'s> {
    /// A working copy for one part, which is then dropped.
    pub(super) fn working_copy(&self) -> Result<Register<'s>> {
        Ok(Register::open(self.source, self.source.directory()?, Counters::default(), self.now, ""))
    }

    pub(super) fn add_step(&mut self, work: &Work) {
        self.steps.push(work.packed());
    }

    /// Whether a row is to be applied, given how its record is `stored` and how the row would leave it. An exported row
    /// is applied if the user alone has changed it.
    pub(super) fn applies(
        &mut self,
        (number, stamp): (u64, Option<Stamp>),
        cells: impl FnOnce() -> (Option<StampedCells>, StampedCells),
        record: impl FnOnce() -> (String, Option<HistoryOf>),
    ) -> Result<bool> {
        let Some(stamp) = stamp else { return Ok(true) };
        let (stored, wanted) = cells();
        if stamp.is_unedited(&wanted) {
            self.file.unedited += 1;
            return Ok(false);
        }
        // A row that was copied to make another keeps the first one's stamp.
        if stamp.key != wanted.key() || stored.is_some_and(|stored| stamp.was(&stored) || stored == wanted) {
            return Ok(true);
        }
        let (name, history) = record();
        self.conflict(number, &name, history).map(|()| false)
    }

    pub(super) fn conflict(&mut self, number: u64, name: &str, history: Option<HistoryOf>) -> Result<()> {
        let told = match history.filter(|_| !self.review.problems.is_full()) {
            Some(history) => self.working_copy()?.latest_changes(&history, 1)?,
            None => String::new(),
        };
        self.review.problems.add(
            number,
            format!(
                "conflict: you edited {name}, which has changed since the export{told}. Export it again, or empty the \
                 row's `export_stamp` to overrule that"
            ),
        );
        Ok(())
    }
}
