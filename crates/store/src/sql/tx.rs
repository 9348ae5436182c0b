//! A transaction, as an operation sees it on any database.

use std::collections::BTreeSet;

use jiff::Timestamp;
use trueshelf_core::{Scope, Storefront};

use super::{Asked, Param, Row, own};
use crate::new_change::NewChange;
use crate::{Error, Result};

/// A larger batch is split, so that no one statement runs into the server's time limit.
const STATEMENT_ROWS: usize = 10_000;

/// The most events or reads that make a small write.
pub(crate) const SMALL_WRITE: usize = 256;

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

/// The body of a transaction.
pub(crate) trait Operation<T>: FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static> Operation<T> for F {}

/// A connection that is inside a transaction.
pub(super) trait Connection {
    fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>>;

    /// As [`Tx::each`].
    fn each(&self, sql: &str, params: &[Param<'_>], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

    /// Runs a statement with `{rows}` over at least one row.
    fn batch(&self, sql: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>>;

    /// As [`Tx::insert_new`], over at least one row.
    fn insert_new(&self, sql: &str, key: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>> {
        self.batch(&format!("{sql} ON CONFLICT ({key}) DO NOTHING RETURNING {key}"), rows)
    }

    /// As [`query`](Self::query), except that the rows go to `asked`, which may be later.
    fn send(&self, sql: &str, params: &[Param<'_>], asked: &Asked) -> Result<()> {
        self.query(sql, params).map(|rows| asked.add(rows))
    }

    /// The same, for a [`batch`](Self::batch).
    fn send_batch(&self, sql: &str, rows: &[&[Param<'_>]], asked: &Asked) -> Result<()> {
        self.batch(sql, rows).map(|rows| asked.add(rows))
    }

    /// Waits until `asked` has its rows, or its failure.
    fn wait_for(&self, _asked: &Asked) {}

    /// Whether other writers run beside this one, so that rows have to be locked.
    fn locks_rows(&self) -> bool;

    fn is_sqlite(&self) -> bool {
        false
    }

    fn script(&self, sqlite: &str, postgres: &str) -> Result<()>;

    fn has_table(&self, name: &str) -> Result<bool>;

    fn set_long_idle_timeout(&self, _is_long: bool) -> Result<()> {
        Ok(())
    }

    /// The database's own verdict on its files, where it gives one.
    fn integrity(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

/// One operation's view of its transaction.
pub(crate) struct Tx<'c> {
    pub(super) connection: &'c dyn Connection,
    /// The database's time, to the millisecond. Every stored time comes from here, so that nodes
    /// whose own clocks differ still agree.
    pub(crate) now: Timestamp,
    /// What the handle that runs it may see and touch.
    pub(crate) scope: Scope,
    /// Entries for the feed, appended when the operation ends.
    pub(crate) changes: Vec<NewChange>,
    /// Where to wake the reconciler after the commit.
    pub(crate) woken: BTreeSet<Storefront>,
}

impl<'c> Tx<'c> {
    pub(super) fn new(connection: &'c dyn Connection, now: Timestamp) -> Self {
        let now = Timestamp::from_millisecond(now.as_millisecond()).expect("rounding down stays in range");
        Self { connection, now, scope: Scope::EVERYTHING, changes: Vec::new(), woken: BTreeSet::new() }
    }

    pub(crate) fn query<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<Vec<Row>> {
        let (sql, params) = own::expand(sql, params.as_ref(), &self.scope);
        self.connection.query(&sql, &params)
    }

    /// Gives `visit` a query's rows, with only a few in memory at once. It may run statements, but not another of these.
    pub(crate) fn each<'p>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'p>]>,
        mut visit: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let (sql, params) = own::expand(sql, params.as_ref(), &self.scope);
        self.connection.each(&sql, &params, &mut visit)
    }

    pub(crate) fn execute<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<()> {
        self.ask(sql, params).map(drop)
    }

    /// Sends a query, and doesn't wait for its rows. Several that are sent before any answer is wanted cost one round trip.
    pub(crate) fn ask<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<Asked> {
        let (sql, params) = own::expand(sql, params.as_ref(), &self.scope);
        let asked = Asked::new();
        self.connection.send(&sql, &params, &asked).map(|()| asked)
    }

    /// The same, for a [`batch`](Self::batch).
    pub(crate) fn ask_batch<'p, const N: usize>(
        &self,
        sql: &str,
        rows: impl IntoIterator<Item = [Param<'p>; N]>,
    ) -> Result<Asked> {
        let asked = Asked::new();
        in_chunks(rows, |chunk| self.connection.send_batch(sql, chunk, &asked).map(|()| Vec::new()))?;
        Ok(asked)
    }

    pub(crate) fn answer(&self, asked: Asked) -> Result<Vec<Row>> {
        self.connection.wait_for(&asked);
        asked.into_rows()
    }

    /// The same, of a query that always has a row.
    pub(crate) fn only_answer(&self, asked: Asked) -> Result<Row> {
        self.answer(asked)?.pop().ok_or_else(|| Error::Corrupt("a table of one row has none".to_owned()))
    }

    pub(crate) fn one<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<Row> {
        self.query(sql, params)?.pop().ok_or_else(|| Error::Corrupt(format!("no row for `{sql}`")))
    }

    /// Whether a statement gives any row. It gives them all, so one that could match many needs a `LIMIT`.
    pub(crate) fn has_row<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<bool> {
        self.query(sql, params).map(|rows| !rows.is_empty())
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
        if self.connection.locks_rows() { self.ask_batch(sql, rows).map(drop) } else { Ok(()) }
    }

    /// Runs whichever of the two is in this database's dialect.
    pub(crate) fn script(&self, sqlite: &str, postgres: &str) -> Result<()> {
        self.connection.script(sqlite, postgres)
    }

    /// Runs `work` free of the short limit on pauses between statements. It must lock nothing that
    /// a lease depends on.
    pub(crate) fn with_long_idle_timeout<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.connection.set_long_idle_timeout(true)?;
        let value = work()?;
        self.connection.set_long_idle_timeout(false).map(|()| value)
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
    let rows = Vec::from_iter(rows);
    let mut results = Vec::new();
    for chunk in rows.chunks(STATEMENT_ROWS) {
        results.extend(run(&Vec::from_iter(chunk.iter().map(|row| row.as_slice())))?);
    }
    Ok(results)
}
