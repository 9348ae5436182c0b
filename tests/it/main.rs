//! The program as its users run it, and the library as they call it.

mod agency;
mod aws;
mod bad_input;
mod cluster;
mod commands;
mod configuration;
mod destinations;
mod faults;
mod layers;
mod library;
mod limits;
mod ministack;
mod mirror;
mod monitoring;
mod operations;
mod register;
mod rig;
mod sellers;
mod service;
mod wiring;
