//! Imports: all or nothing, with errors by row. A dry run works out the same draft, and drops it.

mod assignments;
mod bins;
mod products;
mod skus;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::event::Held;
use trueshelf_core::event::catalog::MessageMetadata;
use trueshelf_core::sheet::{Options, Problems, Table};
use trueshelf_core::warehouse::files::FileRow;

use super::draft::Author;
use super::{Changed, Draft};
use crate::ops::held;
use crate::sql::Tx;
use crate::{Error, Result, Store};

/// What a file is of, and the choices particular to that.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Import {
    /// Bins. `auto` has their warehouses hand them out.
    Bins { auto: bool },
    /// SKUs in bins. `force` records goods in a blocked bin, or one of another class.
    Assignments { force: bool },
    /// Draining SKUs whose bins were found empty.
    Releases,
    /// SKUs' storage classes.
    Classes,
    /// Amazon's names for SKUs.
    Aliases,
    /// The catalogue `as_of` a time. If it is `complete`, what it lacks in its countries is inactive.
    Products { as_of: Timestamp, complete: bool },
}

/// A file to import.
#[derive(Debug, Clone)]
pub struct ImportRequest {
    /// What it is of.
    pub import: Import,
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// How to read it.
    pub options: Options,
    /// Its name, for the record of held rows.
    pub origin: String,
    /// Who is recorded as having done what it does.
    pub actor: String,
    /// Whether only to say what would happen.
    pub dry_run: bool,
}

/// What an import did, or would do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ImportReport {
    /// Whether nothing was stored.
    pub dry_run: bool,
    /// Rows read. Each is in one of the next four counts.
    pub rows: u64,
    /// Those that add something.
    pub created: u64,
    /// Those that alter something.
    pub updated: u64,
    /// Those that say what was known.
    pub unchanged: u64,
    /// Those that are older than what is stored, and were held instead.
    pub held: u64,
    /// The assignments that changed, whether the file names them or they were served from the line.
    pub changed: Changed,
    /// What else the user should know.
    pub notes: Vec<String>,
}

/// An import under way.
struct Importer<'t> {
    draft: Draft<'t>,
    report: ImportReport,
    problems: Problems,
    held: Vec<(Held, MessageMetadata)>,
}

impl Importer<'_> {
    /// Counts a row by what it changes, if anything.
    fn count<T: PartialEq>(&mut self, before: Option<&T>, after: Option<&T>) {
        *match before {
            _ if before == after => &mut self.report.unchanged,
            Some(_) => &mut self.report.updated,
            None => &mut self.report.created,
        } += 1;
    }

    /// Leaves out each row that repeats an earlier one, and objects to any that contradicts it.
    fn distinct<'r, T: PartialEq, K: Ord>(
        &mut self,
        rows: &'r [(u64, T)],
        what: &str,
        key: impl Fn(&'r T) -> K,
    ) -> Vec<&'r (u64, T)> {
        let (mut seen, mut kept) = (BTreeMap::new(), Vec::new());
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
    fn check(&mut self) -> Result<()> {
        Ok(std::mem::take(&mut self.problems).into_result()?)
    }
}

impl Store {
    /// Imports a file, or says all that is wrong with it.
    pub async fn import(&self, request: ImportRequest) -> Result<ImportReport> {
        match request.import {
            Import::Bins { auto } => self.import_rows(request, move |it, rows| it.bins(rows, auto)).await,
            Import::Assignments { force } => {
                self.import_rows(request, move |it, rows| it.assignments(rows, force)).await
            }
            Import::Releases => self.import_rows(request, |it, rows| it.releases(rows)).await,
            Import::Classes => self.import_rows(request, |it, rows| it.classes(rows)).await,
            Import::Aliases => self.import_rows(request, |it, rows| it.aliases(rows)).await,
            Import::Products { as_of, complete } => {
                self.import_rows(request, move |it, rows| it.products(rows, as_of, complete)).await
            }
        }
    }

    async fn import_rows<T: FileRow + Send + 'static>(
        &self,
        ImportRequest { bytes, options, origin, actor, dry_run, .. }: ImportRequest,
        apply: impl FnOnce(&mut Importer<'_>, &[(u64, T)]) -> Result<()> + Send + 'static,
    ) -> Result<ImportReport> {
        let reading = tokio::task::spawn_blocking(move || T::read(&bytes, &options));
        let Table { rows, notes } = reading.await.map_err(Error::database)??;
        let report = ImportReport { dry_run, rows: rows.len() as u64, notes, ..ImportReport::default() };

        let import = move |tx: &mut Tx<'_>| {
            let (report, changes, held) = tx.with_long_idle_timeout(|| {
                let author = Author::new(actor, "import");
                let draft = if dry_run { Draft::preview(tx, author) } else { Draft::lock(tx, author) }?;
                let mut importer =
                    Importer { draft, report, problems: Problems::default(), held: Vec::new() };
                apply(&mut importer, &rows)?;
                importer.check()?;
                let Importer { mut draft, mut report, held, .. } = importer;
                draft.serve_waiting()?;
                report.changed = std::mem::take(&mut draft.changed);
                drop(rows);
                Ok(if dry_run { (report, Vec::new(), Vec::new()) } else { (report, draft.save()?, held) })
            })?;
            tx.changes.extend(changes);
            held::keep(tx, &origin, held.iter().map(|(held, metadata)| (held, Some(metadata))))?;
            Ok(report)
        };
        if dry_run { self.read(import).await } else { self.write(import).await }
    }
}
