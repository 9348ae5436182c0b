//! The bin register: which SKU lives in which bin.

mod actions;
mod bin_actions;
mod files;
mod history;
mod kept_files;
mod lists;
mod mismatches;

pub use actions::*;
pub use bin_actions::*;
pub use files::*;
pub use history::*;
pub use kept_files::*;
pub use lists::*;
pub use mismatches::*;
