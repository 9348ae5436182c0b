//! A problem's life: a read opens it, people mute it or list it, a read closes it, and reports sum it.
//!
//! Whoever writes a listing's problems first locks that listing.

pub(crate) mod lists;
pub(crate) mod mutes;
pub(crate) mod reads;
mod report;
pub(crate) mod rows;
pub(crate) mod unread;
pub(crate) mod upgrade;
