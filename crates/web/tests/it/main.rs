//! The HTTP API, called in-process through its router.

mod access;
mod events;
mod held;
mod lists;
mod refresh;
mod register;
mod support;
