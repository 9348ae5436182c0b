//! Statements on one PostgreSQL connection, from a blocking thread.
//!
//! They are pipelined: each is sent at once, and answers are waited for only when rows are wanted. That changes no
//! outcome, since the server runs them in order, and after one fails it refuses the rest and makes `COMMIT` roll back.

use std::cell::{Cell as Flag, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::runtime::Handle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::sql::row::ColumnNames;
use crate::sql::value::Cell;
use crate::sql::{Asked, Connection, Param, Row, params, with_index_hints};
use crate::{Error, Result};

const LONG_IDLE_TIMEOUT: &str =
    "SET LOCAL application_name = 'trueshelf bulk'; SET LOCAL idle_in_transaction_session_timeout = '60s'";
const SHORT_IDLE_TIMEOUT: &str =
    "SET LOCAL application_name = 'trueshelf write'; SET LOCAL idle_in_transaction_session_timeout = '3s'";

const ROWS_FETCHED: usize = 5000;

/// Bounds the memory of a writer that is faster than its server.
const MOST_BYTES_AHEAD: usize = 16 << 20;

pub(super) struct Session<'c> {
    client: &'c Client,
    runtime: Handle,
    response_timeout: Duration,
    responsive: Flag<bool>,
    blocked: Flag<bool>,
    /// Oldest first.
    unanswered: RefCell<VecDeque<Sent<'c>>>,
    /// Why the transaction can't go on.
    failure: RefCell<Option<Error>>,
    round_trips: Flag<u64>,
}

struct Sent<'c> {
    call: Call<'c>,
    asked: Asked,
    bytes: usize,
    /// How many round trips had been waited for when it left. It travels with the next.
    after_trips: u64,
}

type Call<'c> = Pin<Box<dyn Future<Output = Result<Vec<tokio_postgres::Row>, tokio_postgres::Error>> + 'c>>;
type Typed = (Box<dyn ToSql + Sync>, Type);

impl<'c> Session<'c> {
    pub(super) fn new(client: &'c Client, runtime: Handle, response_timeout: Duration) -> Self {
        Self {
            client,
            runtime,
            response_timeout,
            responsive: true.into(),
            blocked: false.into(),
            unanswered: RefCell::default(),
            failure: RefCell::default(),
            round_trips: 0.into(),
        }
    }

    /// Whether the server has answered every statement.
    pub(super) fn is_responsive(&self) -> bool {
        self.responsive.get()
    }

    /// Whether a statement ran out of time, most likely behind another transaction's lock.
    pub(super) fn was_blocked(&self) -> bool {
        self.blocked.get()
    }

    pub(super) fn round_trips(&self) -> u64 {
        self.round_trips.get()
    }

    /// Runs statements that have no parameters, in one round trip, and gives the last value that they select. Nothing
    /// else may be unanswered.
    pub(super) fn simple(&self, sql: &str) -> Result<Option<String>> {
        self.round_trips.update(|trips| trips + 1);
        Ok(self.wait(self.client.simple_query(sql))?.iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        }))
    }

    /// Sends `COMMIT` behind whatever is unanswered, and waits for all of it.
    pub(super) fn commit(&self) -> Result<()> {
        self.run_script("COMMIT")
    }

    pub(super) fn roll_back(&self) -> Result<()> {
        self.unanswered.take();
        self.simple("ROLLBACK").map(drop)
    }

    fn run_script(&self, sql: &str) -> Result<()> {
        self.rows_of(|asked| self.send_script(sql, asked)).map(drop)
    }

    fn rows_of(&self, send: impl FnOnce(&Asked) -> Result<()>) -> Result<Vec<Row>> {
        let asked = Asked::new();
        send(&asked)?;
        self.wait_for(&asked);
        asked.into_rows()
    }

    fn send_script(&self, sql: &str, asked: &Asked) -> Result<()> {
        let client = self.client;
        let sql = sql.to_owned();
        self.start(Box::pin(async move { client.batch_execute(&sql).await.map(|()| Vec::new()) }), asked, 0)
    }

    fn send_typed(&self, sql: &str, params: Vec<Typed>, bytes: usize, asked: &Asked) -> Result<()> {
        let sql = with_index_hints(sql, |_| String::new())
            .replace('?', "$")
            .replace("{for update}", "FOR UPDATE")
            .replace("{for share}", "FOR SHARE")
            .replace("{only due}", "");
        while self.unanswered.borrow().iter().map(|sent| sent.bytes).sum::<usize>() > MOST_BYTES_AHEAD {
            self.take_oldest_answer();
        }
        let client = self.client;
        let call = async move { client.query_typed_raw(&sql, params).await?.try_collect().await };
        self.start(Box::pin(call), asked, bytes)
    }

    /// A call is sent when it is first polled.
    fn start(&self, mut call: Call<'c>, asked: &Asked, bytes: usize) -> Result<()> {
        self.failure.borrow().clone().map_or(Ok(()), Err)?;
        let call = match call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Pending => call,
            Poll::Ready(Ok(rows)) => Box::pin(std::future::ready(Ok(rows))),
            // The server may never have had it, and would then commit the rest without it.
            Poll::Ready(Err(error)) => {
                while !self.unanswered.borrow().is_empty() {
                    self.take_oldest_answer();
                }
                return Err(self.failure.borrow_mut().get_or_insert_with(|| self.failed_with(error)).clone());
            }
        };
        self.unanswered.borrow_mut().push_back(Sent {
            call,
            asked: asked.clone(),
            bytes,
            after_trips: self.round_trips(),
        });
        Ok(())
    }

    fn take_oldest_answer(&self) {
        let Some(Sent { call, asked, after_trips, .. }) = self.unanswered.borrow_mut().pop_front() else {
            return;
        };
        self.round_trips.update(|trips| trips.max(after_trips + 1));
        match self.wait(call) {
            Ok(rows) => named(&rows).map_or_else(|error| asked.fail(error), |rows| asked.add(rows)),
            Err(error) => {
                // What the server says of the rest is only that this one failed.
                let later = self.unanswered.take().into_iter().map(|sent| sent.asked);
                later.chain([asked]).for_each(|asked| asked.fail(error.clone()));
                self.failure.replace(Some(error));
            }
        }
    }

    fn wait<T>(&self, call: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let Ok(answer) =
            self.runtime.block_on(async { tokio::time::timeout(self.response_timeout, call).await })
        else {
            self.responsive.set(false);
            return Err(Error::database(format!("the server said nothing for {:?}", self.response_timeout)));
        };
        answer.map_err(|error| self.failed_with(error))
    }

    fn failed_with(&self, error: tokio_postgres::Error) -> Error {
        self.blocked
            .set(matches!(error.code(), Some(&SqlState::LOCK_NOT_AVAILABLE | &SqlState::QUERY_CANCELED)));
        Error::database(error)
    }
}

impl Connection for Session<'_> {
    fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.rows_of(|asked| self.send(sql, params, asked))
    }

    fn send(&self, sql: &str, params: &[Param<'_>], asked: &Asked) -> Result<()> {
        self.send_typed(sql, params.iter().map(scalar).collect(), size_of_all(params), asked)
    }

    fn wait_for(&self, asked: &Asked) {
        while self.unanswered.borrow().iter().any(|sent| sent.asked.is(asked)) {
            self.take_oldest_answer();
        }
    }

    fn each(&self, sql: &str, params: &[Param<'_>], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        // Left alone, the planner takes a cursor for a query of which few rows are wanted.
        self.send_script("SET LOCAL cursor_tuple_fraction = 1", &Asked::new())?;
        self.send(&format!("DECLARE each_row NO SCROLL CURSOR FOR {sql}"), params, &Asked::new())?;
        loop {
            let rows = self.query(&format!("FETCH {ROWS_FETCHED} FROM each_row"), &[])?;
            let is_last = rows.len() < ROWS_FETCHED;
            rows.into_iter().try_for_each(&mut *visit)?;
            if is_last {
                return self.send_script("CLOSE each_row", &Asked::new());
            }
        }
    }

    fn batch(&self, sql: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>> {
        match gives_no_rows(sql) {
            true => self.send_batch(sql, rows, &Asked::new()).map(|()| Vec::new()),
            false => self.rows_of(|asked| self.send_batch(sql, rows, asked)),
        }
    }

    /// One statement for the whole batch, with an array for each column.
    fn send_batch(&self, sql: &str, rows: &[&[Param<'_>]], asked: &Asked) -> Result<()> {
        let columns: Vec<_> = (0..rows[0].len()).map(|column| array(rows, column)).collect();
        // In a FROM clause, `unnest` would first copy each array into a table.
        let list: Vec<_> = (1..=columns.len()).map(|n| format!("unnest(?{n}) AS column{n}")).collect();
        let table = format!("SELECT {}", list.join(", "));
        let bytes = rows.iter().map(|row| size_of_all(row)).sum();
        self.send_typed(&sql.replace("{rows}", &table), columns, bytes, asked)
    }

    fn locks_rows(&self) -> bool {
        true
    }

    fn script(&self, _: &str, sql: &str) -> Result<()> {
        self.run_script(sql)
    }

    fn set_long_idle_timeout(&self, is_long: bool) -> Result<()> {
        self.send_script(if is_long { LONG_IDLE_TIMEOUT } else { SHORT_IDLE_TIMEOUT }, &Asked::new())
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        let sql =
            "SELECT 1 FROM pg_tables WHERE tablename = ?1 AND schemaname = ANY (current_schemas(false))";
        Ok(!self.query(sql, &params![name])?.is_empty())
    }
}

fn gives_no_rows(sql: &str) -> bool {
    ["INSERT ", "UPDATE ", "DELETE "].iter().any(|verb| sql.starts_with(verb)) && !sql.contains("RETURNING")
}

fn size_of_all(params: &[Param<'_>]) -> usize {
    let size = |param: &Param<'_>| match param {
        Param::Text(Some(text)) => text.len(),
        Param::Bytes(Some(bytes)) => bytes.len(),
        _ => size_of::<i64>(),
    };
    params.iter().map(size).sum()
}

fn scalar(param: &Param<'_>) -> Typed {
    match param {
        Param::Integer(number) => (Box::new(*number), Type::INT8),
        Param::Text(text) => (Box::new(text.as_deref().map(str::to_owned)), Type::TEXT),
        Param::Bytes(bytes) => (Box::new(bytes.map(<[u8]>::to_vec)), Type::BYTEA),
    }
}

fn array(rows: &[&[Param<'_>]], column: usize) -> Typed {
    macro_rules! gather {
        ($variant:ident, $kind:ident, $owned:expr) => {{
            let values = rows.iter().map(|row| match &row[column] {
                Param::$variant(value) => value.as_ref().map($owned),
                _ => unreachable!("one expression makes a whole column"),
            });
            (Box::new(values.collect::<Vec<_>>()), Type::$kind)
        }};
    }
    match rows[0][column] {
        Param::Integer(_) => gather!(Integer, INT8_ARRAY, |number| *number),
        Param::Text(_) => gather!(Text, TEXT_ARRAY, |text| String::from(&**text)),
        Param::Bytes(_) => gather!(Bytes, BYTEA_ARRAY, |bytes| bytes.to_vec()),
    }
}

fn named(rows: &[tokio_postgres::Row]) -> Result<Vec<Row>> {
    let Some(first) = rows.first() else { return Ok(Vec::new()) };
    let names: ColumnNames = first.columns().iter().map(|column| column.name().to_owned()).collect();
    rows.iter().map(|row| Ok(Row::new(names.clone(), cells(row)?))).collect()
}

fn cells(row: &tokio_postgres::Row) -> Result<Vec<Cell>> {
    let cell = |(index, column): (usize, &tokio_postgres::Column)| {
        let cell = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Integer),
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(|number| Cell::Integer(number.into())),
            Type::BYTEA => row.try_get::<_, Option<Vec<u8>>>(index)?.map(Cell::Bytes),
            _ => row.try_get::<_, Option<String>>(index)?.map(Cell::Text),
        };
        Ok::<_, tokio_postgres::Error>(cell.unwrap_or(Cell::Null))
    };
    row.columns().iter().enumerate().map(cell).collect::<Result<_, _>>().map_err(Error::database)
}
