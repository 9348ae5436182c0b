//! Whole domain operations on the database.
//!
//! Each operation is written once, in `ops`, as a plain function of a transaction and in SQL that any
//! supported database takes. A backend in `sql` supplies only connections, transactions and locks.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod error;
mod migrate;
mod ops;
mod sql;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{broadcast, watch};
use trueshelf_core::{Clock, Storefront};

pub use error::{Error, Result};
pub use ops::due::{DueKeys, Ticket};
pub use ops::feed::{Change, ChangeFilter, ChangePage, FeedCursor};
pub use ops::held::{HeldFilter, HeldMessage};
pub use ops::intake::{Arrival, Outcome};
pub use ops::leases::{AccountReport, Calls, Fence, Heartbeat, Lease, NodeId, QueueReport, Standing};
pub use ops::listings::{ListingFilter, ListingPage};
pub use ops::page::{MAX_PAGE, Page, PageRequest};
pub use ops::reads::{Read, ReadOutcome, Saved};
pub use ops::status::{AccountStatus, Backlog, NodeStatus, Outstanding, Overview, SellerStatus};

use sql::{Backend, Tx};

/// Where the data lives.
#[derive(Debug, Clone, PartialEq)]
pub enum Database {
    /// A SQLite file, created if it is absent.
    Sqlite(PathBuf),
}

/// A handle on the database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    backend: Backend,
    clock: Arc<dyn Clock>,
    woken: broadcast::Sender<Storefront>,
    writable: watch::Sender<bool>,
}

impl Store {
    /// Opens the database and brings its schema up to date. `rng` picks a new database's feed epoch.
    pub async fn open(database: &Database, clock: Arc<dyn Clock>, rng: &mut fastrand::Rng) -> Result<Self> {
        let backend = Backend::connect(database, clock.clone()).await?;
        let store =
            Self { backend, clock, woken: broadcast::Sender::new(4096), writable: watch::Sender::new(true) };
        store.migrate(rng.u32(..)).await?;
        Ok(store)
    }

    /// The time on the clock that this handle was given.
    pub fn now(&self) -> jiff::Timestamp {
        self.clock.now()
    }

    /// Names each storefront in which a commit through this handle makes something due.
    pub fn wake_ups(&self) -> broadcast::Receiver<Storefront> {
        self.woken.subscribe()
    }

    /// Whether the latest write committed.
    pub fn writable(&self) -> watch::Receiver<bool> {
        self.writable.subscribe()
    }

    /// Checks that a write could start now.
    pub async fn ping(&self) -> Result<()> {
        self.backend.write(|_| Ok(())).await
    }

    /// Runs `operation` on one consistent view of the data.
    async fn read<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T> {
        self.backend.read(operation).await
    }

    /// Runs `operation` all or nothing, and returns only once it is durable.
    async fn write<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T> {
        let committed = self
            .backend
            .write(|tx| {
                let value = operation(tx)?;
                ops::feed::append(tx)?;
                Ok((value, std::mem::take(&mut tx.woken)))
            })
            .await;
        let writable = committed.is_ok();
        self.writable.send_if_modified(|was| std::mem::replace(was, writable) != writable);

        let (value, woken) = committed?;
        for storefront in woken {
            // No one listens unless a reconciler runs in this process.
            let _ = self.woken.send(storefront);
        }
        Ok(value)
    }
}

/// The body of a transaction.
trait Operation<T>: FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static> Operation<T> for F {}
