//! The handlers, a file for each resource.

pub(crate) mod actions;
pub(crate) mod changes;
pub(crate) mod events;
pub(crate) mod files;
pub(crate) mod health;
pub(crate) mod held;
pub(crate) mod listings;
pub(crate) mod register;
pub(crate) mod status;

type Answer<T> = Result<axum::Json<T>, crate::problem::Problem>;
