//! The store's promises.

/// What every database must do, shown through `Store`'s public operations alone.
mod conformance {
    mod feed;
    mod intake;
    mod leases;
    mod lists;
    mod reads;
    pub(crate) mod register;
    mod scheduling;
    mod upgrade;
}
mod copy;
mod postgres;
mod sqlite;
mod support;
