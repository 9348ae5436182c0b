//! A private copy of some tables, in a temporary SQLite file, on which a change can be tried and then forgotten.
//!
//! Trying it in a transaction that is rolled back would keep the real database's locks for as long.

use jiff::Timestamp;

use super::value::Cell;
use super::{Connection, Param, Tx, params};
use crate::Result;
use crate::migrate::migrate;

pub(crate) struct Scratch {
    connection: rusqlite::Connection,
    now: Timestamp,
}

impl Scratch {
    /// Has all of the schema, and the rows of `tables` as `source` sees them.
    pub(crate) fn copy_of(source: &Tx<'_>, tables: &[&str]) -> Result<Self> {
        // With no name, SQLite deletes the file when it is closed.
        let connection = rusqlite::Connection::open("")?;
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; BEGIN")?;
        connection.set_prepared_statement_cache_capacity(64);
        let scratch = Self { connection, now: source.now };
        migrate(&mut scratch.tx(), 0)?;
        for table in tables {
            scratch.tx().execute(&format!("DELETE FROM {table}"), params![])?;
            let mut insert = None;
            source.each(&format!("SELECT * FROM {table}"), params![], |row| {
                let insert = insert.get_or_insert_with(|| {
                    let marks = vec!["?"; row.names().len()].join(", ");
                    format!("INSERT INTO {table} ({}) VALUES ({marks})", row.names().join(", "))
                });
                scratch.connection.query(insert, &row.cells().iter().map(param).collect::<Vec<_>>()).map(drop)
            })?;
        }
        Ok(scratch)
    }

    pub(crate) fn tx(&self) -> Tx<'_> {
        Tx::new(&self.connection, self.now)
    }
}

fn param(cell: &Cell) -> Param<'_> {
    match cell {
        Cell::Null => Param::Integer(None),
        Cell::Integer(number) => Param::Integer(Some(*number)),
        Cell::Text(text) => Param::Text(Some(text.into())),
        Cell::Bytes(bytes) => Param::Bytes(Some(bytes)),
    }
}
