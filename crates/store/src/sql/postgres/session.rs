//! Statements on one PostgreSQL connection, from a blocking thread.

use std::cell::Cell as Flag;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::sql::row::ColumnNames;
use crate::sql::value::Cell;
use crate::sql::{Connection, Param, Row, params, with_index_hints};
use crate::{Error, Result};

const LONG_IDLE_TIMEOUT: &str =
    "SET LOCAL application_name = 'trueshelf bulk'; SET LOCAL idle_in_transaction_session_timeout = '60s'";
const SHORT_IDLE_TIMEOUT: &str =
    "SET LOCAL application_name = 'trueshelf write'; SET LOCAL idle_in_transaction_session_timeout = '3s'";

const ROWS_FETCHED: usize = 5000;

pub(super) struct Session<'c> {
    client: &'c Client,
    runtime: Handle,
    response_timeout: Duration,
    responsive: Flag<bool>,
    blocked: Flag<bool>,
}

type Typed<'p> = (Box<dyn ToSql + Sync + 'p>, Type);

impl<'c> Session<'c> {
    pub(super) fn new(client: &'c Client, runtime: Handle, response_timeout: Duration) -> Self {
        Self { client, runtime, response_timeout, responsive: true.into(), blocked: false.into() }
    }

    /// Whether the server has answered every statement.
    pub(super) fn is_responsive(&self) -> bool {
        self.responsive.get()
    }

    /// Whether a statement ran out of time, most likely behind another transaction's lock.
    pub(super) fn was_blocked(&self) -> bool {
        self.blocked.get()
    }

    /// Runs statements that have no parameters, in one round trip, and gives the last value that they select.
    pub(super) fn simple(&self, sql: &str) -> Result<Option<String>> {
        Ok(self.wait(self.client.simple_query(sql))?.iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        }))
    }

    fn wait<T>(&self, call: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let Ok(answer) =
            self.runtime.block_on(async { tokio::time::timeout(self.response_timeout, call).await })
        else {
            self.responsive.set(false);
            return Err(Error::database(format!("the server said nothing for {:?}", self.response_timeout)));
        };
        answer.map_err(|error| {
            self.blocked
                .set(matches!(error.code(), Some(&SqlState::LOCK_NOT_AVAILABLE | &SqlState::QUERY_CANCELED)));
            Error::database(error)
        })
    }

    fn typed(&self, sql: &str, params: &[Typed<'_>]) -> Result<Vec<Row>> {
        let sql = with_index_hints(sql, |_| String::new())
            .replace('?', "$")
            .replace("{for update}", "FOR UPDATE")
            .replace("{for share}", "FOR SHARE")
            .replace("{only due}", "");
        let params: Vec<_> = params.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect();
        let rows = self.wait(self.client.query_typed(&sql, &params))?;
        let Some(first) = rows.first() else { return Ok(Vec::new()) };
        let names: ColumnNames = first.columns().iter().map(|column| column.name().to_owned()).collect();
        rows.iter().map(|row| Ok(Row::new(names.clone(), cells(row)?))).collect()
    }
}

impl Connection for Session<'_> {
    fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.typed(sql, &params.iter().map(scalar).collect::<Vec<_>>())
    }

    fn each(&self, sql: &str, params: &[Param<'_>], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        // Left alone, the planner takes a cursor for a query of which few rows are wanted.
        self.simple("SET LOCAL cursor_tuple_fraction = 1")?;
        self.query(&format!("DECLARE each_row NO SCROLL CURSOR FOR {sql}"), params)?;
        loop {
            let rows = self.query(&format!("FETCH {ROWS_FETCHED} FROM each_row"), &[])?;
            let is_last = rows.len() < ROWS_FETCHED;
            rows.into_iter().try_for_each(&mut *visit)?;
            if is_last {
                return self.simple("CLOSE each_row").map(drop);
            }
        }
    }

    /// One statement for the whole batch, with an array for each column.
    fn batch(&self, sql: &str, rows: &[&[Param<'_>]]) -> Result<Vec<Row>> {
        let columns: Vec<_> = (0..rows[0].len()).map(|column| array(rows, column)).collect();
        // In a FROM clause, `unnest` would first copy each array into a table.
        let list: Vec<_> = (1..=columns.len()).map(|n| format!("unnest(?{n}) AS column{n}")).collect();
        let table = format!("SELECT {}", list.join(", "));
        self.typed(&sql.replace("{rows}", &table), &columns)
    }

    fn locks_rows(&self) -> bool {
        true
    }

    fn script(&self, _: &str, sql: &str) -> Result<()> {
        self.simple(sql).map(drop)
    }

    fn set_long_idle_timeout(&self, is_long: bool) -> Result<()> {
        self.simple(if is_long { LONG_IDLE_TIMEOUT } else { SHORT_IDLE_TIMEOUT }).map(drop)
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        let sql =
            "SELECT 1 FROM pg_tables WHERE tablename = ?1 AND schemaname = ANY (current_schemas(false))";
        Ok(!self.query(sql, &params![name])?.is_empty())
    }
}

fn scalar<'p>(param: &'p Param<'_>) -> Typed<'p> {
    match param {
        Param::Integer(number) => (Box::new(number), Type::INT8),
        Param::Text(text) => (Box::new(text), Type::TEXT),
        Param::Bytes(bytes) => (Box::new(bytes), Type::BYTEA),
    }
}

fn array<'p>(rows: &'p [&'p [Param<'_>]], column: usize) -> Typed<'p> {
    macro_rules! gather {
        ($variant:ident, $kind:ident) => {{
            let values = rows.iter().map(|row| match &row[column] {
                Param::$variant(value) => value,
                _ => unreachable!("one expression makes a whole column"),
            });
            (Box::new(values.collect::<Vec<_>>()), Type::$kind)
        }};
    }
    match rows[0][column] {
        Param::Integer(_) => gather!(Integer, INT8_ARRAY),
        Param::Text(_) => gather!(Text, TEXT_ARRAY),
        Param::Bytes(_) => gather!(Bytes, BYTEA_ARRAY),
    }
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
