//! The operations, each a method of [`Store`](crate::Store).
//!
//! Writers take their locks in one order, so that none can deadlock with another: the roster, jobs' leases, nodes,
//! sellers' leases, accounts, the register, inbox, listings and their problems, write checks, held messages,
//! sellers and their hours, destinations, clients, tokens, and last the feed; within a table, in key order.

pub(crate) mod activity;
pub(crate) mod alerts;
pub(crate) mod audit;
pub(crate) mod clients;
pub(crate) mod destinations;
pub(crate) mod feed;
pub(crate) mod held;
pub(crate) mod leases;
pub(crate) mod listings;
pub(crate) mod nodes;
mod open_questions;
pub(crate) mod page;
pub(crate) mod problems;
pub(crate) mod register;
mod roster;
pub(crate) mod self_checks;
mod sessions;
pub(crate) mod status;
pub(crate) mod tokens;
pub(crate) mod upkeep;
mod uploads;
pub(crate) mod writes;
