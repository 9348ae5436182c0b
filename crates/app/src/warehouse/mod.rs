//! The bin register: which SKU lives in which bin.

mod actions;
mod files;
mod lists;
mod mismatches;

pub use actions::*;
pub use files::*;
pub use lists::*;
pub use mismatches::*;
