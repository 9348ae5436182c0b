//! The HTTP API and the console, called in-process through its router.

mod access;
mod clients;
mod connections;
mod console;
mod events;
mod filters;
mod held;
mod history;
mod lists;
mod long_poll;
mod openapi;
mod problems;
mod refresh;
mod register;
mod scope;
mod stored_tokens;
mod support;
mod upkeep;
mod walk;
mod writes;
