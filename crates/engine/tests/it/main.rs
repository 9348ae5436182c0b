//! The engine and the Amazon client, end to end against the simulator.
//!
//! All but those of the SDK run on a paused clock, so the times that they assert are exact.

mod alerts;
mod catalog;
mod commands;
mod credentials;
mod guarantees;
mod held;
mod intake;
mod queue;
mod quota;
mod reading;
mod reconciler;
mod recover;
mod reports;
mod rig;
mod sdk;
mod sweeps;
mod wires;
