//! trueshelf's core, for programs that bring their own adapters to Amazon and to their queue.
//!
//! A [`Shelf`] stores each event together with the work that it causes, and saves a read only if no
//! event came while the read ran. It uses the same database as the `trueshelf` program, whose commands
//! can look into it. Its methods need a tokio runtime.
//!
//! ```
//! use trueshelf::{Finished, Ingested, ReadResult, Shelf};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("shelf.db");
//! let shelf = Shelf::open(path).await?;
//! let event = r#"{"schema_version": 1, "source": "my-bus", "subscription": "listings",
//!     "notification_id": "n-1", "seller_id": "A1EXAMPLESELLER", "sku": "MUG-RED",
//!     "marketplace_id": "ATVPDKIKX0DER", "notification_type": "listing_status_changed",
//!     "event_time": "2026-03-02T09:14:05Z", "payload": {}}"#;
//! assert_eq!(shelf.ingest(event).await?, Ingested::Accepted);
//! // Only now may the message be deleted from its queue.
//!
//! for key in shelf.dirty_keys().await? {
//!     let Some(ticket) = shelf.begin_read(&key).await? else { continue };
//!     let item = r#"{"sku": "MUG-RED", "summaries": []}"#; // from your own getListingsItem
//!     assert_eq!(shelf.finish_read(ticket, ReadResult::found(key, item)).await?, Finished::Applied);
//! }
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod library;

pub use library::{Counts, Error, Finished, Ingested, Key, Listing, ReadResult, Shelf, Ticket};
