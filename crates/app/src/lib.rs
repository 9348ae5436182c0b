//! What a user can ask for, by the API, the console or a command.
//!
//! Each request is a type that implements [`Operation`], and [`App::call`] is the only way to run one. That checks
//! the caller's role, and hides whatever is outside its scope; the operation then validates its input, acts, and records who asked.
//!
//! A request's fields are declared once. `clap` makes a command's flags of them, `serde` the parameters of a route
//! or a form, and `schemars` their part of the OpenAPI document. So a doc comment on a request or one of its fields
//! is text that users read.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod access;
mod app;
pub mod audit;
pub mod changes;
pub mod clients;
pub mod database;
pub mod destinations;
mod error;
pub mod events;
mod filters;
mod guessing;
pub mod held;
mod last_use;
pub mod listing_files;
pub mod listings;
mod paging;
pub mod problems;
pub mod refresh;
pub mod seller_changes;
pub mod sellers;
mod sessions;
pub mod status;
pub mod stored_tokens;
mod tokens;
mod upload;
pub mod values;
pub mod warehouse;
pub mod work;
pub mod writes;

pub use access::{Access, Caller, Concerns, Role};
pub use app::{App, Call, Operation, Outside};
pub use error::{Error, Result};
pub use paging::{FeedPage, Page, Paging};
pub use tokens::{SESSION_LASTS, Token, Tokens};
pub use upload::{SheetOptions, Upload};
