//! Imports: all or nothing, with errors by row.
//!
//! A file is first read (`file`), which needs no register. It is then checked against the register (`check`, and a
//! module for each kind), which changes nothing and gives the report and the steps that apply it.

mod assignments;
mod bins;
mod check;
mod file;
mod groups;
mod placings;
mod products;
mod releases;
mod report;
mod skus;

pub use check::CheckedImport;
pub use file::{Import, ImportFile, ImportRequest};
pub(super) use placings::Placing;
pub use report::{Edit, ImportReport};
