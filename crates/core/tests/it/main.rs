//! The rules for events, listings and warehouses, through the crate's public items.

mod catalog;
mod decoding;
mod differences;
mod documents;
mod identity;
mod losses;
mod memory_register;
mod mismatches;
mod open_questions;
mod problems;
mod progress;
mod reasons;
mod register;
mod retention;
mod sheets;
mod sku_lists;
mod splitting;
mod stores;
mod support;
mod trust;
mod warehouse;
mod workbooks;
mod write_forms;
mod writes;
