//! trueshelf's types and rules, with no I/O and no clock of their own.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

#[macro_use]
mod ids;

mod account;
pub mod activity;
pub mod alert;
pub mod audit;
mod chain;
pub mod change;
pub mod client;
mod clock;
mod cursor;
pub mod database;
pub mod destination;
mod duration;
pub mod event;
mod json;
pub mod listing;
mod marketplace;
pub mod node;
pub mod open_questions;
pub mod ownership;
pub mod problem;
mod quoted;
pub mod retention;
pub mod roster;
pub mod schema;
mod scope;
pub mod self_check;
pub mod seller;
pub mod sheet;
pub mod sku_list;
pub mod sweep;
pub mod token;
mod value;
pub mod warehouse;
pub mod wave;
pub mod words;
pub mod write;

pub use account::{AccountStatus, Calls, Credentials, Obstacle, Refusal};
pub use chain::chain;
pub use clock::Clock;
pub use duration::{parse_duration, parse_time};
pub use ids::{Generation, InvalidId, ListingKey, MarketplaceId, SellerId, Sku, Storefront};
pub use json::{MAX_JSON_BYTES, MAX_JSON_DEPTH};
pub use marketplace::Region;
pub use quoted::quoted;
pub use scope::Scope;
