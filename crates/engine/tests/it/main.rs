//! The engine and the Amazon client, end to end against the simulator.
//!
//! All but those of the SDK run on a paused clock, so the times that they assert are exact.

mod alerts;
mod catalog;
mod clock;
mod commands;
mod credentials;
mod database;
mod delivery;
mod fba_stock;
mod guarantees;
mod held;
mod incidents;
mod intake;
mod queue;
mod quota;
mod reading;
mod reconciler;
mod recover;
mod reports;
mod rig;
mod sdk;
mod shortcuts;
mod stores;
mod sweeps;
mod wires;
mod writes;
