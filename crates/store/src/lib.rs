//! Whole domain operations on the database.
//!
//! Each operation is written once, in `ops`, as a plain function of a transaction and in SQL that any
//! supported database takes. `sql` supplies connections, transactions and locks, and the work that is
//! tied to one kind of database: backups, and the copy from SQLite to PostgreSQL.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod database;
mod error;
mod fence;
mod merging;
mod migrate;
mod new_change;
mod ops;
mod scope;
mod small_queries;
mod sql;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{broadcast, watch};
use trueshelf_core::{Clock, Scope, Storefront};

pub use database::Database;
pub use error::{Error, Result};
pub use fence::Fence;
pub use merging::{Group, Mergeable, Merger};
pub use ops::audit::AuditFilter;
pub use ops::destinations::reports::ReportProgress;
pub use ops::destinations::undelivered::DestinationFilter;
pub use ops::destinations::{Delivery, DestinationLease, FailedAttempt};
pub use ops::feed::{ChangeFilter, ChangePage};
pub use ops::held::HeldFilter;
pub use ops::held::work::{HeldMark, HeldSelection, Resolution, UnresolvedMessage};
pub use ops::leases::{AccountReport, Heartbeat, HeartbeatReply, LONGEST_LEASE, Lease};
pub use ops::listings::due::{DueKeys, Ticket};
pub use ops::listings::fba_stock::{StockOutcome, StockTicket};
pub use ops::listings::intake::{Arrival, Outcome};
pub use ops::listings::lists::{ListingFilter, ListingPage};
pub use ops::listings::reads::{Read, ReadBy, ReadOutcome, Saved};
pub use ops::listings::sweeps::{SWEEP_BATCH, SweptSku};
pub use ops::page::{MAX_PAGE, Page, PageRequest};
pub use ops::problems::lists::{ProblemFilter, ProblemPage};
pub use ops::problems::mutes::{MuteScope, NewMute};
pub use ops::register::{AssignmentFilter, AssignmentPage, BinFilter, CatalogArrival, ProductFilter};
pub use ops::status::{Outstanding, Overview};
pub use ops::tokens::{Credential, FoundToken, NewToken};
pub use ops::upkeep::retention::Retention;
pub use ops::writes::{TakenWrites, WriteFilter};

pub use sql::inline::{Executor, Transaction};
pub use sql::postgres::Server;
pub use sql::remove_abandoned_copies;

use sql::inline::Inline;
use sql::{Access, Backend, Operation};

/// A handle on the database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    backend: Backend,
    clock: Arc<dyn Clock>,
    scope: Scope,
    /// What commits through this handle made due.
    committed: broadcast::Sender<Storefront>,
    /// The same, and what other nodes tell of theirs.
    woken: broadcast::Sender<Storefront>,
    writable: watch::Sender<bool>,
    /// Counting many write checks is slow, so it takes one reading connection and leaves the reconciler the rest.
    counting: Arc<tokio::sync::Mutex<()>>,
    /// The same, for searches by text.
    searching: Arc<tokio::sync::Mutex<()>>,
    /// Reading and checking a file takes memory, so few do at once.
    importing: Arc<tokio::sync::Semaphore>,
    /// How many assignments one step of a large change to the register takes.
    step_size: usize,
    feed_watcher: Arc<ops::feed::FeedWatcher>,
    mergers: Arc<Mergers>,
}

/// The lines of the requests that share transactions.
#[derive(Default)]
struct Mergers {
    /// One for each kind of asker.
    queries: [Merger<small_queries::SmallQueries>; 2],
    reads: Merger<ops::listings::reads::EndedReads>,
    stock_reads: Merger<ops::listings::fba_stock::EndedStockReads>,
    sweeps: Merger<ops::listings::sweeps::SweepToSave>,
    swept: Merger<ops::listings::sweeps::SkusToRead>,
    self_checks: Merger<ops::self_checks::ChecksToSave>,
    catalog: Merger<CatalogArrival>,
}

impl Store {
    /// Opens the database and brings its schema up to date, unless an older program is using it. `rng` picks a
    /// new database's feed epoch.
    pub async fn open(database: &Database, clock: Arc<dyn Clock>, rng: &mut fastrand::Rng) -> Result<Self> {
        let store = Self::connect(database, clock).await?;
        store.migrate_unless_in_use(rng).await?;
        Ok(store)
    }

    /// Opens the database, and leaves its schema as it is.
    pub async fn connect(database: &Database, clock: Arc<dyn Clock>) -> Result<Self> {
        Ok(Self::on(Backend::connect(database, clock.clone()).await?, clock))
    }

    /// A store for a simulation, whose transactions run when and where `executor` says.
    pub fn inline(executor: Arc<dyn Executor>, clock: Arc<dyn Clock>) -> Self {
        Self::on(Backend::Inline(Inline { executor, clock: clock.clone() }), clock)
    }

    fn on(backend: Backend, clock: Arc<dyn Clock>) -> Self {
        let [committed, woken] = [(); 2].map(|()| broadcast::Sender::new(4096));
        Self {
            backend,
            clock,
            scope: Scope::EVERYTHING,
            committed,
            woken,
            writable: watch::Sender::new(true),
            counting: Arc::default(),
            searching: Arc::default(),
            importing: Arc::new(tokio::sync::Semaphore::new(2)),
            step_size: trueshelf_core::warehouse::STEP_SIZE,
            feed_watcher: Arc::default(),
            mergers: Arc::default(),
        }
    }

    /// For tests, in which a few rows can then make a large change to the register.
    pub fn with_step_size(self, step_size: usize) -> Self {
        Self { step_size, ..self }
    }

    /// The time on the clock that this handle was given.
    pub fn now(&self) -> jiff::Timestamp {
        self.clock.now()
    }

    /// The time on the clock that stored times come from, which on PostgreSQL is the server's.
    pub async fn database_time(&self) -> Result<jiff::Timestamp> {
        self.read_in_scope(|tx| Ok(tx.now)).await
    }

    /// The SQLite file, if it is one.
    pub fn file(&self) -> Option<&Path> {
        match &self.backend {
            Backend::Sqlite(sqlite) => Some(&sqlite.path),
            Backend::Postgres(_) | Backend::Inline(_) => None,
        }
    }

    /// How many times the transactions that have ended waited for a server's answer.
    pub fn round_trips(&self) -> u64 {
        match &self.backend {
            Backend::Postgres(postgres) => postgres.round_trips(),
            Backend::Sqlite(_) | Backend::Inline(_) => 0,
        }
    }

    /// Names each storefront in which a commit makes something due. This is a hint that can be lost, and
    /// other processes' commits are named only while both sides run [`relay`](Self::relay).
    pub fn wake_ups(&self) -> broadcast::Receiver<Storefront> {
        self.woken.subscribe()
    }

    /// Swaps wake-ups with other nodes, on a database that can carry them.
    pub async fn relay(&self) -> std::convert::Infallible {
        match &self.backend {
            Backend::Sqlite(_) | Backend::Inline(_) => std::future::pending().await,
            Backend::Postgres(postgres) => postgres.relay(&self.committed, &self.woken).await,
        }
    }

    /// Whether the database took the latest write.
    pub fn writable(&self) -> watch::Receiver<bool> {
        self.writable.subscribe()
    }

    /// Checks that a write could start now.
    pub async fn ping(&self) -> Result<()> {
        self.backend.run(Access::SmallWrite, |tx| migrate::usable_version(tx).map(drop)).await
    }

    /// Runs `operation` on one consistent view of the data.
    async fn read<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T> {
        self.require_everything()?;
        self.backend.run(Access::Read, operation).await
    }

    /// Runs `operation` all or nothing, and returns only once it is durable.
    async fn write<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T> {
        self.write_as(Access::Write, operation).await
    }

    async fn write_as<T: Send + 'static>(&self, access: Access, operation: impl Operation<T>) -> Result<T> {
        self.require_everything()?;
        self.commit(access, operation).await
    }

    async fn commit<T: Send + 'static>(&self, access: Access, operation: impl Operation<T>) -> Result<T> {
        let is_committing = Arc::new(AtomicBool::new(false));
        let has_run = is_committing.clone();
        let running = self.backend.run(access, move |tx| {
            // Since this handle was opened, the database may have been migrated past us, or moved. The answer comes
            // with the operation's first, and explains any failure better.
            let version = migrate::ask_version(tx)?;
            let value = operation(tx);
            migrate::check_version(tx, version)?;
            let done = (value?, ops::feed::append(tx)?, std::mem::take(&mut tx.woken));
            has_run.store(true, Ordering::SeqCst);
            Ok(done)
        });
        let committed = running.await.map_err(|error| {
            if is_committing.load(Ordering::SeqCst) && !error.is_rejection() {
                error.unconfirmed()
            } else {
                error
            }
        });
        let writable = committed.as_ref().err().is_none_or(Error::is_refusal);
        self.writable.send_if_modified(|was| std::mem::replace(was, writable) != writable);

        let (value, head, woken) = committed?;
        head.into_iter().for_each(|head| self.feed_watcher.saw_appended(head));
        for storefront in woken {
            // No one listens unless a reconciler runs in this process.
            let _ = (self.committed.send(storefront.clone()), self.woken.send(storefront));
        }
        Ok(value)
    }
}
