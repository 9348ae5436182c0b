//! Reading a file, which needs no register, and then importing its rows.

use jiff::Timestamp;

use super::importer::{ImportReport, Importer};
use crate::event::Held;
use crate::event::catalog::MessageMetadata;
use crate::sheet::{Options, Problems, Table};
use crate::warehouse::Register;
use crate::warehouse::error::Result;
use crate::warehouse::files::FileRow;

/// What a file is of, and the choices particular to that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Import {
    /// `auto` puts the bins' warehouses in auto mode.
    Bins { auto: bool },
    /// `force` records goods in a blocked bin, or one of another class.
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

#[derive(Debug, Clone)]
pub struct ImportRequest {
    pub import: Import,
    pub bytes: Vec<u8>,
    pub options: Options,
    /// The file's name, for the record of held rows.
    pub origin: String,
    /// Who is recorded as having made its changes.
    pub actor: String,
    pub dry_run: bool,
}

type ApplyRows = Box<dyn FnOnce(&mut Importer<'_, '_>) -> Result<()> + Send>;

/// A file whose rows are all well formed.
pub struct ImportFile {
    report: ImportReport,
    apply_rows: ApplyRows,
}

impl ImportFile {
    pub fn read(import: Import, bytes: &[u8], options: &Options) -> Result<Self> {
        match import {
            Import::Bins { auto } => Self::of(bytes, options, move |it, rows| it.bins(rows, auto)),
            Import::Assignments { force } => {
                Self::of(bytes, options, move |it, rows| it.assignments(rows, force))
            }
            Import::Releases => Self::of(bytes, options, |it, rows| it.releases(rows)),
            Import::Classes => Self::of(bytes, options, |it, rows| it.classes(rows)),
            Import::Aliases => Self::of(bytes, options, |it, rows| it.aliases(rows)),
            Import::Products { as_of, complete } => {
                Self::of(bytes, options, move |it, rows| it.products(rows, as_of, complete))
            }
        }
    }

    fn of<T: FileRow + Send + 'static>(
        bytes: &[u8],
        options: &Options,
        apply: impl FnOnce(&mut Importer<'_, '_>, &[(u64, T)]) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let Table { rows, notes } = T::read(bytes, options)?;
        let report = ImportReport { rows: rows.len() as u64, notes, ..ImportReport::default() };
        Ok(Self { report, apply_rows: Box::new(move |importer| apply(importer, &rows)) })
    }
}

impl Register<'_> {
    /// Imports a file, or says all that is wrong with it. Also gives the rows that are to be held.
    pub fn import(&mut self, file: ImportFile) -> Result<(ImportReport, Vec<(Held, MessageMetadata)>)> {
        self.author.cause = "import";
        let mut importer =
            Importer { register: self, report: file.report, problems: Problems::default(), held: Vec::new() };
        (file.apply_rows)(&mut importer)?;
        importer.check()?;
        let Importer { report, held, .. } = importer;
        self.serve_waiting()?;
        Ok((ImportReport { changed: std::mem::take(&mut self.changed), ..report }, held))
    }
}
