//! The forms in which a write is told of, besides the short one: Amazon's own bodies, a feed and a table.

pub mod feed;
pub mod request;
pub mod table;
mod typed_price;
