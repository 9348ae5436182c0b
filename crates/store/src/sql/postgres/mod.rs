//! PostgreSQL: a pool, and one transaction for each operation.
//!
//! Nothing outlives a transaction: no prepared statement, setting or session lock. So all of it works
//! through a pooler in transaction mode, at the price of planning each statement afresh.
//!
//! A node can freeze while it holds locks. The time limits below add up to less than a lease, so its
//! locks are gone before another node takes over its sellers. Its last statements are sent together with
//! `COMMIT`, so the locks that those take, among them the feed's, never wait for the network.

mod relay;
mod server;
mod session;
mod tls;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use deadpool::managed::{Manager, Metrics, Object, Pool, PoolError, RecycleError, RecycleResult};
use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio_postgres::Client;
use tokio_postgres::error::Severity;
use trueshelf_core::Clock;

pub use server::Server;

use super::{Access, Operation, Tx, params};
use crate::{Error, Result};
use session::Session;

const READERS: usize = 4;
const WRITERS: usize = 8;
/// How long the server may say nothing. It is over every limit that the server itself enforces.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(10);
/// Counts over millions of listings are slow, but block no one.
const READ_RESPONSE_TIMEOUT: Duration = Duration::from_secs(40);

const BEGIN_READ: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL jit = off; SET LOCAL statement_timeout = '30s'; SET LOCAL idle_in_transaction_session_timeout = '3s'";

/// A waiter outlasts an idle holder, and a statement that was sent before a freeze ends within five
/// seconds and then idles for three.
const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL jit = off; SET LOCAL application_name = 'trueshelf write';
    SET LOCAL idle_in_transaction_session_timeout = '3s'; SET LOCAL lock_timeout = '4s';
    SET LOCAL statement_timeout = '5s'";

/// The number is `trueshel` in ASCII. Once it is ours, no statement may make others queue for long.
const BEGIN_MAINTENANCE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '60s'; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
    SELECT pg_advisory_xact_lock(8390898134333023596); SET LOCAL lock_timeout = '4s'";

/// Follows each `BEGIN`: a commit must be durable whatever the server's default, and we need the time.
const PRELUDE: &str = "
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') <> 'remote_apply';
    SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

/// No timeout of the server's fires for a client that froze half-way through sending or reading a message.
const END_STALLED_WRITERS: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND application_name = 'trueshelf write'
        AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < clock_timestamp() - interval '3 seconds'";

pub(crate) struct Postgres {
    server: Server,
    pool: Pool<Server>,
    /// The pool has one connection more than these allow, which is thus always there for a heartbeat.
    readers: Arc<Semaphore>,
    writers: Arc<Semaphore>,
    /// Replaces the server's clock, in tests.
    clock: Option<Arc<dyn Clock>>,
    round_trips: Arc<AtomicU64>,
}

impl Postgres {
    pub(super) async fn open(server: &Server, clock: Arc<dyn Clock>) -> Result<Arc<Self>> {
        let this = Arc::new(Self {
            server: server.clone(),
            pool: Pool::builder(server.clone())
                .max_size(READERS + WRITERS + 1)
                .build()
                .map_err(Error::database)?,
            readers: Arc::new(Semaphore::new(READERS)),
            writers: Arc::new(Semaphore::new(WRITERS)),
            clock: Some(clock).filter(|_| server.uses_given_clock),
            round_trips: Arc::default(),
        });
        match this.run(Access::Read, |tx| check_server(tx)).await {
            Err(Error::Database(source)) => Err(Error::Open { name: server.to_string(), source }),
            checked => checked.map(|()| this),
        }
    }

    pub(crate) fn round_trips(&self) -> u64 {
        self.round_trips.load(Ordering::Relaxed)
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        access: Access,
        operation: impl Operation<T>,
    ) -> Result<T> {
        let slot = match access {
            Access::Read | Access::Audit => Some(self.readers.clone().acquire_owned().await),
            Access::Write | Access::SmallWrite => Some(self.writers.clone().acquire_owned().await),
            Access::Lease | Access::Maintenance => None,
        };
        // Connecting holds kilobytes of TLS state, which every task that uses a store would carry.
        let client = Box::pin(self.pool.get()).await.map_err(|error| match error {
            PoolError::Backend(error) => error,
            other => Error::database(other.to_string()),
        })?;
        let runtime = Handle::current();
        let clock = self.clock.clone();
        let round_trips = self.round_trips.clone();
        // Operations are plain functions, shared with SQLite, so they wait for the server on a thread.
        let running = spawn_blocking(move || {
            let mut borrowed = Borrowed { client: Some(client), clean: false };
            let session = Session::new(
                &borrowed.client.as_ref().expect("it is taken only on drop").client,
                runtime,
                response_timeout(access),
            );
            let result = transact(&session, access, clock.as_deref(), operation);
            let rolled_back = || session.is_responsive() && session.roll_back().is_ok();
            let clean = result.is_ok() || rolled_back();
            if clean && session.was_blocked() {
                let _ = session.simple(END_STALLED_WRITERS);
            }
            let clean = clean && session.is_responsive();
            round_trips.fetch_add(session.round_trips(), Ordering::Relaxed);
            drop(session);
            borrowed.clean = clean;
            drop((borrowed, slot));
            result
        });
        running.await.map_err(Error::database)?
    }
}

/// The classes "insufficient resources" and "system error".
pub(super) fn is_exhaustion(error: &(dyn std::error::Error + 'static)) -> bool {
    let state = error.downcast_ref().and_then(tokio_postgres::Error::code);
    state.is_some_and(|state| ["53", "58"].iter().any(|class| state.code().starts_with(class)))
}

/// A worse error ends the session, which can follow a commit. The class "connection exception" can be a pooler's.
pub(super) fn is_rejection(error: &(dyn std::error::Error + 'static)) -> bool {
    let said = error.downcast_ref().and_then(tokio_postgres::Error::as_db_error);
    said.is_some_and(|it| {
        it.parsed_severity() == Some(Severity::Error) && !it.code().code().starts_with("08")
    })
}

fn response_timeout(access: Access) -> Duration {
    match access {
        Access::Read => READ_RESPONSE_TIMEOUT,
        Access::Write | Access::SmallWrite | Access::Lease => RESPONSE_TIMEOUT,
        Access::Audit | Access::Maintenance => Duration::MAX,
    }
}

/// An error from `COMMIT` leaves the outcome unknown. It is reported as a failure, so that nothing is
/// acknowledged; if the commit did happen, the next delivery is a duplicate.
fn transact<T>(
    session: &Session<'_>,
    access: Access,
    clock: Option<&dyn Clock>,
    operation: impl Operation<T>,
) -> Result<T> {
    let begin = match access {
        Access::Read => BEGIN_READ,
        Access::Audit => &format!("{BEGIN_READ}; SET LOCAL statement_timeout = 0"),
        Access::Write | Access::SmallWrite | Access::Lease => BEGIN_WRITE,
        Access::Maintenance => BEGIN_MAINTENANCE,
    };
    let millis = session.simple(&format!("{begin};{PRELUDE}"))?;
    let server_time = millis.and_then(|millis| Timestamp::from_millisecond(millis.parse().ok()?).ok());
    let now =
        clock.map(Clock::now).or(server_time).ok_or_else(|| Error::database("the server gave no time"))?;
    let value = operation(&mut Tx::new(session, now))?;
    session.commit().map(|()| value)
}

fn check_server(tx: &Tx<'_>) -> Result<()> {
    let sql = "SELECT current_setting('server_version_num')::bigint AS version, current_setting('server_encoding') AS encoding";
    let row = tx.one(sql, params![])?;
    match (row.get::<u32>("version")?, row.get::<String>("encoding")?.as_str()) {
        (..150_000, _) => Err(Error::database("trueshelf needs PostgreSQL 15 or later")),
        (_, "UTF8") => Ok(()),
        (_, other) => {
            Err(Error::database(format!("its encoding is {other}; create it with ENCODING 'UTF8'")))
        }
    }
}

/// A pooled connection, which goes back only if it is known to be outside any transaction.
struct Borrowed {
    client: Option<Object<Server>>,
    clean: bool,
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        drop(self.client.take().filter(|_| !self.clean).map(Object::take));
    }
}

/// A client, and the task that carries its messages.
pub struct PooledClient {
    client: Client,
    io_task: tokio::task::AbortHandle,
}

impl Drop for PooledClient {
    fn drop(&mut self) {
        // Left alone it would wait for answers from a server that has gone silent.
        self.io_task.abort();
    }
}

impl Manager for Server {
    type Type = PooledClient;
    type Error = Error;

    async fn create(&self) -> Result<PooledClient> {
        let (client, connection) = self.connect().await?;
        Ok(PooledClient { client, io_task: tokio::spawn(connection).abort_handle() })
    }

    async fn recycle(&self, pooled: &mut PooledClient, _: &Metrics) -> RecycleResult<Error> {
        if pooled.client.is_closed() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}
