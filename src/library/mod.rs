//! The public API. It is kept for good, so no type of an inner crate shows through it.

mod shelf;
mod types;

pub use shelf::{Shelf, Ticket};
pub use types::{Counts, Error, Finished, Ingested, Key, Listing, ReadResult};
