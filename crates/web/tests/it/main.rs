//! The HTTP API, called in-process through its router.

mod access;
mod events;
mod lists;
mod refresh;
mod register;
mod support;
