//! Looking after the database itself.

pub(crate) mod future_times;
pub(crate) mod purge;
pub(crate) mod restore;
pub(crate) mod retention;
pub(crate) mod verify;
