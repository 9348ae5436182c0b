//! The rules for events and listings, through the crate's public items.

mod decoding;
mod differences;
mod documents;
mod identity;
mod progress;
mod sku_lists;
mod splitting;
mod support;
mod trust;
