//! The commands of the bin register.

mod action;
mod assignments;
mod bins;
mod files;
mod jobs;
mod put_away;
mod skus;
mod warehouses;

pub(super) use assignments::Assignments;
pub(super) use bins::Bins;
pub(super) use jobs::once_settled;
pub(super) use put_away::PutAways;
pub(super) use skus::{Aliases, Classes, Products, look_up};
pub(super) use warehouses::{Warehouses, mismatches};
