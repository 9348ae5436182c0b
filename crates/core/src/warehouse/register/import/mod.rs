//! Imports: all or nothing, with errors by row.

mod assignments;
mod bins;
mod file;
mod importer;
mod products;
mod skus;

pub use file::{Import, ImportFile, ImportRequest};
pub use importer::ImportReport;
