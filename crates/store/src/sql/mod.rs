//! What operations need of a database, and the backends that supply it.
//!
//! Statements number their parameters `?1`, `?2`…, and may hold these marks:
//! - `{rows}`: a table of the rows given to [`Tx::batch`], with columns `column1`, `column2`…
//! - `{for update}`, `{for share}`: row locks, where writers run side by side.
//! - `{only due}`, after `listings`: few rows are due. SQLite keeps no statistics here, and can't know that.

mod backup;
mod copy;
mod files;
pub(crate) mod inline;
pub(crate) mod postgres;
mod row;
mod sqlite;
mod value;

use std::any::Any;
use std::collections::BTreeSet;
use std::pin::Pin;
use std::sync::Arc;

use jiff::Timestamp;
use trueshelf_core::{Clock, Storefront};

pub use files::remove_abandoned_copies;
pub(crate) use row::Row;
pub(crate) use value::{Json, Param, params};

use crate::ops::feed::NewChange;
use crate::{Database, Error, Operation, Result};

/// A larger batch is split, so that no one statement runs into the server's time limit.
const STATEMENT_ROWS: usize = 10_000;

/// The most events or reads that make a small write.
const SMALL_WRITE: usize = 256;

/// What a transaction is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// One consistent view, and no writes.
    Read,
    /// The same, over whole tables, and so with no time limit.
    Audit,
    Write,
    /// A write of few rows, which on SQLite may join another's commit.
    SmallWrite,
    /// A write that leases depend on, and so on PostgreSQL must not queue behind the others.
    Lease,
    /// A migration or a copy: one at a time over all nodes, and with no time limit.
    Maintenance,
}

impl Access {
    pub(crate) fn write_of(items: usize) -> Self {
        if items <= SMALL_WRITE { Self::SmallWrite } else { Self::Write }
    }
}

#[derive(Clone)]
pub(crate) enum Backend {
    Sqlite(Arc<sqlite::Sqlite>),
    Postgres(Arc<postgres::Postgres>),
    Inline(inline::Inline),
}

impl Backend {
    pub(crate) async fn connect(database: &Database, clock: Arc<dyn Clock>) -> Result<Self> {
        match database {
            Database::Sqlite(path) => sqlite::Sqlite::open(path.clone(), clock).await.map(Self::Sqlite),
            Database::Postgres(server) => postgres::Postgres::open(server, clock).await.map(Self::Postgres),
        }
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        access: Access,
        operation: impl Operation<T>,
    ) -> Result<T> {
        let boxed = Box::new(|tx: &mut Tx<'_>| Ok(Box::new(operation(tx)?) as AnyValue));
        let value = self.run_boxed(access, boxed).await?;
        Ok(*value.downcast().expect("it is what the operation returned"))
    }

    /// Neither generic nor an `async fn`, so that the backends are compiled once, and not once for each
    /// operation in each crate that calls it.
    fn run_boxed(
        &self,
        access: Access,
        operation: Box<dyn Operation<AnyValue>>,
    ) -> Pin<Box<dyn Future<Output = Result<AnyValue>> + Send + '_>> {
        match self {
            Self::Sqlite(sqlite) if matches!(access, Access::Read | Access::Audit) => {
                Box::pin(sqlite.read(operation))
            }
            Self::Sqlite(sqlite) => Box::pin(sqlite.write(access, operation)),
            Self::Postgres(postgres) => Box::pin(postgres.run(access, operation)),
            Self::Inline(inline) => Box::pin(inline.run(access, operation)),
        }
    }
}

type AnyValue = Box<dyn Any + Send>;

pub(crate) fn is_exhaustion(error: &(dyn std::error::Error + 'static)) -> bool {
    sqlite::is_exhaustion(error) || postgres::is_exhaustion(error)
}

/// A connection that is inside a transaction.
trait Connection {
    fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>>;

    /// Runs a statement with `{rows}` over at least one row.
    fn batch(&self, sql: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>>;

    /// As [`Tx::insert_new`], over at least one row.
    fn insert_new(&self, sql: &str, key: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>> {
        self.batch(&format!("{sql} ON CONFLICT ({key}) DO NOTHING RETURNING {key}"), rows)
    }

    /// Whether other writers run beside this one, so that rows have to be locked.
    fn locks_rows(&self) -> bool;

    fn script(&self, sqlite: &str, postgres: &str) -> Result<()>;

    fn has_table(&self, name: &str) -> Result<bool>;

    /// The database's own verdict on its files, where it gives one.
    fn integrity(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

/// One operation's view of its transaction.
pub(crate) struct Tx<'c> {
    connection: &'c dyn Connection,
    /// The database's time, to the millisecond. Every stored time comes from here, so that nodes
    /// whose own clocks differ still agree.
    pub(crate) now: Timestamp,
    /// Entries for the feed, appended when the operation ends.
    pub(crate) changes: Vec<NewChange>,
    /// Where to wake the reconciler after the commit.
    pub(crate) woken: BTreeSet<Storefront>,
}

impl<'c> Tx<'c> {
    fn new(connection: &'c dyn Connection, now: Timestamp) -> Self {
        let now = Timestamp::from_millisecond(now.as_millisecond()).expect("rounding down stays in range");
        Self { connection, now, changes: Vec::new(), woken: BTreeSet::new() }
    }

    pub(crate) fn query<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<Vec<Row>> {
        self.connection.query(sql, params.as_ref())
    }

    pub(crate) fn execute<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<()> {
        self.query(sql, params).map(drop)
    }

    pub(crate) fn one<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<Row> {
        self.query(sql, params)?.pop().ok_or_else(|| Error::Corrupt(format!("no row for `{sql}`")))
    }

    /// Runs a statement over many rows. Where it locks, pass them in key order and without repeats.
    pub(crate) fn batch<'p, const N: usize>(
        &self,
        sql: &str,
        rows: impl IntoIterator<Item = [Param<'p>; N]>,
    ) -> Result<Vec<Row>> {
        in_chunks(rows, |chunk| self.connection.batch(sql, chunk))
    }

    /// Runs an `INSERT` of `{rows}` for those whose first column, the unique `key`, is new. Gives their keys.
    pub(crate) fn insert_new<'p, const N: usize>(
        &self,
        sql: &str,
        key: &str,
        rows: impl IntoIterator<Item = [Param<'p>; N]>,
    ) -> Result<Vec<Row>> {
        in_chunks(rows, |chunk| self.connection.insert_new(sql, key, chunk))
    }

    /// Runs a batch whose only purpose is its row locks, where there are any to take.
    pub(crate) fn lock<'p, const N: usize>(
        &self,
        sql: &str,
        rows: impl IntoIterator<Item = [Param<'p>; N]>,
    ) -> Result<()> {
        if self.connection.locks_rows() { self.batch(sql, rows).map(drop) } else { Ok(()) }
    }

    /// Runs whichever of the two is in this database's dialect.
    pub(crate) fn script(&self, sqlite: &str, postgres: &str) -> Result<()> {
        self.connection.script(sqlite, postgres)
    }

    /// Runs `work` free of the short limit on pauses between statements. It must lock nothing that
    /// a lease depends on.
    pub(crate) fn with_long_idle_timeout<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.script("", postgres::LONG_IDLE_TIMEOUT)?;
        let value = work()?;
        self.script("", postgres::SHORT_IDLE_TIMEOUT).map(|()| value)
    }

    pub(crate) fn integrity(&self) -> Result<Option<String>> {
        self.connection.integrity()
    }

    pub(crate) fn has_table(&self, name: &str) -> Result<bool> {
        self.connection.has_table(name)
    }
}

fn in_chunks<'p, const N: usize>(
    rows: impl IntoIterator<Item = [Param<'p>; N]>,
    run: impl Fn(&[&[Param<'p>]]) -> Result<Vec<Row>>,
) -> Result<Vec<Row>> {
    let (rows, mut results) = (Vec::from_iter(rows), Vec::new());
    for chunk in rows.chunks(STATEMENT_ROWS) {
        results.extend(run(&Vec::from_iter(chunk.iter().map(|row| row.as_slice())))?);
    }
    Ok(results)
}

/// A `WHERE` clause made of whichever filters the caller gave.
#[derive(Default)]
pub(crate) struct Conditions<'p> {
    clauses: Vec<String>,
    pub(crate) params: Vec<Param<'p>>,
}

impl<'p> Conditions<'p> {
    /// Adds a clause, with a bare `?` for each parameter.
    pub(crate) fn add(&mut self, clause: &str, params: impl IntoIterator<Item = Param<'p>>) {
        let mut pieces = clause.split('?');
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for (piece, param) in pieces.zip(params) {
            self.params.push(param);
            numbered += &format!("?{}{piece}", self.params.len());
        }
        self.clauses.push(numbered);
    }

    pub(crate) fn add_if_some(&mut self, clause: &str, param: Option<impl Into<Param<'p>>>) {
        if let Some(param) = param {
            self.add(clause, [param.into()]);
        }
    }

    /// Adds that `column` is one of `values`, unless there are none.
    pub(crate) fn add_if_any(&mut self, column: &str, values: impl IntoIterator<Item: Into<Param<'p>>>) {
        let values: Vec<_> = values.into_iter().map(Into::into).collect();
        match values.len() {
            0 => {}
            1 => self.add(&format!("{column} = ?"), values),
            count => self.add(&format!("{column} IN ({})", vec!["?"; count].join(", ")), values),
        }
    }

    pub(crate) fn sql(&self) -> String {
        if self.clauses.is_empty() { "true".to_owned() } else { self.clauses.join(" AND ") }
    }
}
