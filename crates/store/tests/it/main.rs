//! The store's promises.

/// What every database must do, shown through `Store`'s public operations alone.
mod conformance {
    pub(crate) mod access;
    mod alerts;
    mod backlog;
    mod change_data;
    mod console;
    mod destination_filters;
    pub(crate) mod destinations;
    mod fba_stock;
    mod feed;
    mod future_times;
    mod history;
    mod intake;
    mod leases;
    mod lists;
    mod losses;
    pub(crate) mod merging;
    mod phantoms;
    mod problems;
    mod reads;
    pub(crate) mod register;
    mod released;
    mod scheduling;
    mod search;
    mod sweeps;
    mod upgrade;
    mod upkeep;
    pub(crate) mod writes;
}
mod backup;
mod copy;
mod fixture;
mod lived_in;
mod plans;
mod postgres;
mod round_trips;
mod sqlite;
mod support;
