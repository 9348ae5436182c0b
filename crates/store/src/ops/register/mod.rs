//! The bin register's tables. Its rules are in [`trueshelf_core::warehouse`].

mod export;
mod findings;
mod history;
mod import;
mod jobs;
mod lists;
mod mismatches;
mod reports;
mod rows;
mod save;
mod source;
mod trial_write;
mod update;

pub use lists::{AssignmentFilter, AssignmentPage, BinFilter, ProductFilter};
pub(super) use reports::status;
pub use update::CatalogArrival;
pub(super) use update::after_restore;
