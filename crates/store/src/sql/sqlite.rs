//! SQLite: one writing connection with group commit, and a few reading ones.
//!
//! Every commit is synced to disk. To afford that, the small writes that queue up during one commit
//! share the next. Each that joins has a savepoint, so that one that fails takes no other with it. Nothing
//! waits for company: a lone write commits at once.
//!
//! A savepoint keeps several pages in memory for each row written. So any other write starts a
//! transaction, where it needs none.
//!
//! The work runs on tokio's blocking pool and not on a thread of its own, because a paused tokio
//! clock stands still for the former. The engine's tests rely on that.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ErrorCode, ToSql};
use tokio::sync::{Semaphore, oneshot};
use tokio::task::spawn_blocking;
use trueshelf_core::Clock;

use super::row::ColumnNames;
use super::value::Cell;
use super::{Access, Connection, Operation, Param, Row, Tx, params};
use crate::{Error, Result};

const MAX_READERS: usize = 4;
/// Bounds how long the first write of a group waits for the last.
const MAX_GROUP: usize = 256;
/// How many rows an `INSERT` can take. Each size is one more statement to keep prepared.
const INSERT_SIZES: [usize; 3] = [64, 8, 1];
/// About five seconds of [`wait_for_lock`].
const LOCK_ATTEMPTS: i32 = 4500;

pub(crate) struct Sqlite {
    pub(crate) path: PathBuf,
    clock: Arc<dyn Clock>,
    writer: Mutex<Writer>,
    idle_readers: Mutex<Vec<rusqlite::Connection>>,
    reader_slots: Arc<Semaphore>,
}

struct Writer {
    /// Absent while some task is using it to drain the queue.
    connection: Option<rusqlite::Connection>,
    queue: VecDeque<Box<dyn Job>>,
}

impl Sqlite {
    pub(super) async fn open(path: PathBuf, clock: Arc<dyn Clock>) -> Result<Arc<Self>> {
        let opening = spawn_blocking(move || {
            let connection = connect(&path)?;
            // Readers keep the default 2 MB, since each commit empties their caches.
            connection.execute_batch("PRAGMA cache_size = -16384")?;
            let writer = Writer { connection: Some(connection), queue: VecDeque::new() };
            let reader_slots = Arc::new(Semaphore::new(MAX_READERS));
            Ok(Arc::new(Self {
                path,
                clock,
                writer: writer.into(),
                idle_readers: Mutex::default(),
                reader_slots,
            }))
        });
        opening.await.map_err(Error::database)?
    }

    pub(super) async fn read<T: Send + 'static>(self: &Arc<Self>, operation: impl Operation<T>) -> Result<T> {
        let slot = self.reader_slots.clone().acquire_owned().await.map_err(Error::database)?;
        let this = self.clone();
        let reading = spawn_blocking(move || {
            let idle = this.idle_readers.lock().pop();
            let connection = idle.map_or_else(|| connect(&this.path), Ok)?;
            connection.query("BEGIN", &[])?;
            let result = operation(&mut Tx::new(&connection, this.clock.now()));
            connection.query("ROLLBACK", &[])?;
            this.idle_readers.lock().push(connection);
            drop(slot);
            result
        });
        reading.await.map_err(Error::database)?
    }

    pub(super) async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        access: Access,
        operation: impl Operation<T>,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let write = Write { access, operation: Some(operation), value: None, reply };
        let free_connection = {
            let mut writer = self.writer.lock();
            writer.queue.push_back(Box::new(write));
            writer.connection.take()
        };
        if let Some(connection) = free_connection {
            let this = self.clone();
            spawn_blocking(move || this.drain(connection));
        }
        answer.await.map_err(Error::database)?
    }

    fn drain(&self, connection: rusqlite::Connection) {
        loop {
            let mut group: Vec<_> = {
                let mut writer = self.writer.lock();
                if writer.queue.is_empty() {
                    writer.connection = Some(connection);
                    return;
                }
                let size =
                    1 + writer.queue.iter().take(MAX_GROUP).skip(1).take_while(|job| job.is_small()).count();
                writer.queue.drain(..size).collect()
            };
            let committed = self.commit(&connection, &mut group);
            if !connection.is_autocommit()
                && let Err(error) = connection.query("ROLLBACK", &[])
            {
                tracing::error!(error = &error as &dyn std::error::Error, "can't roll back");
            }
            group.into_iter().for_each(|job| job.answer(&committed));
        }
    }

    fn commit(&self, connection: &rusqlite::Connection, group: &mut [Box<dyn Job>]) -> Result<()> {
        for job in group {
            let is_first = connection.is_autocommit();
            connection.query(if is_first { "BEGIN IMMEDIATE" } else { "SAVEPOINT job" }, &[])?;
            let ending: &[&str] = match job.run(&mut Tx::new(connection, self.clock.now())) {
                // Some failures, such as a full disk, make SQLite give up the whole transaction.
                Err(error) if connection.is_autocommit() => return Err(error),
                Err(_) if is_first => &["ROLLBACK"],
                Err(_) => &["ROLLBACK TO job", "RELEASE job"],
                Ok(()) if is_first => &[],
                Ok(()) => &["RELEASE job"],
            };
            ending.iter().try_for_each(|sql| connection.query(sql, &[]).map(drop))?;
        }
        if connection.is_autocommit() { Ok(()) } else { connection.query("COMMIT", &[]).map(drop) }
    }
}

/// A queued write, with the type of its result hidden.
trait Job: Send {
    fn is_small(&self) -> bool;

    fn run(&mut self, tx: &mut Tx<'_>) -> Result<()>;

    fn answer(self: Box<Self>, committed: &Result<()>);
}

struct Write<F, T> {
    access: Access,
    operation: Option<F>,
    value: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<F: Operation<T>, T: Send> Job for Write<F, T> {
    fn is_small(&self) -> bool {
        matches!(self.access, Access::SmallWrite | Access::Lease)
    }

    fn run(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        // A caller that gave up has acknowledged nothing, so its work would only delay the others.
        let Some(operation) = self.operation.take().filter(|_| !self.reply.is_closed()) else {
            return Ok(());
        };
        // A panic must not take the one writing connection with it.
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| operation(tx)));
        let result = result.unwrap_or_else(|_| Err(Error::database("the operation panicked")));
        self.value.insert(result).as_ref().map(drop).map_err(Error::clone)
    }

    fn answer(self: Box<Self>, committed: &Result<()>) {
        if let Some(result) = committed.clone().err().map(Err).or(self.value) {
            let _ = self.reply.send(result);
        }
    }
}

pub(super) fn connect(path: &Path) -> Result<rusqlite::Connection> {
    let name = || path.display().to_string();
    super::files::create_private(path)
        .map_err(|error| Error::Open { name: name(), source: Arc::new(error) })?;
    let open = || {
        let mut connection = rusqlite::Connection::open(path)?;
        connection.busy_handler(Some(wait_for_lock))?;
        connection.set_prepared_statement_cache_capacity(192);
        plan_once(&connection)?;
        // Two processes that both switch a new file to WAL can be refused without the handler being asked.
        for attempt in 0.. {
            match connection.execute_batch("PRAGMA journal_mode = WAL") {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && attempt < 3 => {}
                Err(error) => return Err(error),
                Ok(()) => break,
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        // A checkpoint at 64 MB of log, so that a page which many commits wrote is copied once.
        connection.execute_batch(
            "PRAGMA synchronous = FULL;
             PRAGMA fullfsync = ON;
             PRAGMA temp_store = MEMORY;
             PRAGMA wal_autocheckpoint = 16000;
             PRAGMA journal_size_limit = 134217728;",
        )?;
        Ok(connection)
    };
    open()
        .map_err(|error: rusqlite::Error| Error::Open { name: name(), source: Arc::new(SqliteError(error)) })
}

/// Or a statement whose plan could depend on a parameter, as on one in its `LIMIT`, is compiled for each use.
pub(super) fn plan_once(connection: &rusqlite::Connection) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map(drop)
}

/// SQLite's own handler sleeps for up to 100 ms, and so misses the gaps between another process's commits.
fn wait_for_lock(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    attempts < LOCK_ATTEMPTS
}

/// rusqlite's error repeats its own message as its source.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct SqliteError(rusqlite::Error);

pub(super) fn is_exhaustion(error: &(dyn std::error::Error + 'static)) -> bool {
    let code = error.downcast_ref().and_then(|SqliteError(error)| error.sqlite_error_code());
    matches!(code, Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::OutOfMemory))
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::database(SqliteError(error))
    }
}

impl Connection for rusqlite::Connection {
    fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.batch(sql, &[params])
    }

    fn each(&self, sql: &str, params: &[Param<'_>], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        run_for_each(self, sql, &[params], visit)
    }

    fn batch(&self, sql: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>> {
        if sql.starts_with("INSERT")
            && !sql.contains("({rows})")
            && !sql.contains("RETURNING")
            && rows.len() > 1
        {
            return insert_together(self, sql, rows).map(|()| Vec::new());
        }
        let mut results = Vec::new();
        run_for_each(self, sql, rows, &mut |row| {
            results.push(row);
            Ok(())
        })?;
        Ok(results)
    }

    /// `RETURNING` would cost each row a temporary table and a journal.
    fn insert_new(&self, sql: &str, key: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>> {
        let sql = format!("{} ON CONFLICT ({key}) DO NOTHING", in_dialect(sql, rows[0].len(), 1));
        let mut statement = self.prepare_cached(&sql)?;
        let names = ColumnNames::from([key.to_owned()]);
        let mut added = Vec::new();
        for params in rows {
            if statement.execute(rusqlite::params_from_iter(*params))? > 0 {
                added.push(Row::new(names.clone(), vec![Cell::from(&params[0])]));
            }
        }
        Ok(added)
    }

    fn locks_rows(&self) -> bool {
        false
    }

    fn is_sqlite(&self) -> bool {
        true
    }

    fn script(&self, sql: &str, _: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    fn integrity(&self) -> Result<Option<String>> {
        self.query("PRAGMA integrity_check(1)", &[])?.first().map(Row::scalar).transpose()
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        Ok(!self.query("SELECT 1 FROM sqlite_schema WHERE name = ?1", &params![name])?.is_empty())
    }
}

/// With no network in between, a prepared statement run for each row of parameters is the fast way.
fn run_for_each(
    connection: &rusqlite::Connection,
    sql: &str,
    rows: &[&[Param<'_>]],
    visit: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<()> {
    let mut statement = connection.prepare_cached(&in_dialect(sql, rows[0].len(), 1))?;
    // Asked of a row, since a statement is compiled again if the schema has changed.
    let mut names: Option<ColumnNames> = None;
    for params in rows {
        let mut found = statement.query(rusqlite::params_from_iter(*params))?;
        while let Some(row) = found.next()? {
            let names = names.get_or_insert_with(|| row.as_ref().column_names().map(String::from).collect());
            visit(Row::new(names.clone(), cells(row)?))?;
        }
    }
    Ok(())
}

/// A statement that may have to be undone first copies each page that it changes, so rows that share one are cheaper.
fn insert_together(connection: &rusqlite::Connection, sql: &str, mut rows: &[&[Param<'_>]]) -> Result<()> {
    for size in INSERT_SIZES {
        let chunks = rows.chunks_exact(size);
        let rest = chunks.remainder();
        if rows.len() >= size {
            let mut statement = connection.prepare_cached(&in_dialect(sql, rows[0].len(), size))?;
            for chunk in chunks {
                statement.execute(rusqlite::params_from_iter(chunk.iter().copied().flatten()))?;
            }
        }
        rows = rest;
    }
    Ok(())
}

fn in_dialect(sql: &str, columns: usize, rows: usize) -> std::borrow::Cow<'_, str> {
    if !sql.contains('{') {
        return sql.into();
    }
    let row = format!("({})", vec!["?"; columns].join(", "));
    let values = format!("VALUES {}", vec![row.as_str(); rows].join(", "));
    // The one writer already has the whole database to itself.
    super::with_index_hints(sql, |index| format!("INDEXED BY {index}"))
        .replace("{rows}", &values)
        .replace("{for update}", "")
        .replace("{for share}", "")
        .replace("{only due}", "INDEXED BY listings_due")
        .into()
}

pub(super) fn cells(row: &rusqlite::Row<'_>) -> rusqlite::Result<Vec<Cell>> {
    let cell = |column| match row.get_ref(column)? {
        ValueRef::Null => Ok(Cell::Null),
        ValueRef::Integer(number) => Ok(Cell::Integer(number)),
        ValueRef::Blob(bytes) => Ok(Cell::Bytes(bytes.to_vec())),
        ValueRef::Text(_) | ValueRef::Real(_) => row.get(column).map(Cell::Text),
    };
    (0..row.as_ref().column_count()).map(cell).collect()
}

impl ToSql for Param<'_> {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Integer(number) => number.to_sql(target),
            Self::Text(text) => text.to_sql(target),
            Self::Bytes(bytes) => bytes.to_sql(target),
        }
    }
}
