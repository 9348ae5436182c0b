//! A listing's life: an event or a sweep makes it due, a read saves it, and the rest reports on it.

pub(crate) mod backlog;
pub(crate) mod due;
mod event_work;
pub(crate) mod fba_stock;
pub(crate) mod history;
pub(crate) mod intake;
pub(crate) mod lists;
pub(crate) mod losses;
pub(crate) mod notification_stats;
pub(crate) mod reads;
pub(crate) mod recompute;
pub(crate) mod rows;
mod search;
pub(crate) mod search_index;
pub(crate) mod sweeps;
pub(crate) mod tallies;
mod timeline;
pub(crate) mod triage;
