//! Moves everything from SQLite to PostgreSQL.
//!
//! The source is locked against writers from start to end, and the target is filled in one
//! transaction, so a copy that fails changes neither. Tables and columns come from the source's own
//! catalogue: a later migration can't add one that is left behind.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use trueshelf_core::Clock;
use trueshelf_core::database::Copied;

use super::value::Cell;
use super::{Access, Param, Tx, params, sqlite};
use crate::migrate::usable_version;
use crate::ops::nodes::any_live_node;
use crate::{Database, Error, Result, Store};

/// What a node or a migration writes to a database that has no data yet.
const BOOKKEEPING: [&str; 20] = [
    "destination_sellers",
    "schema_version",
    "feed",
    "register",
    "uploads",
    "nodes",
    "node_sellers",
    "leases",
    "accounts",
    "sweeps",
    "alerts",
    "destinations",
    "skipped_changes",
    "samples",
    "seller_samples",
    "ended_sessions",
    "retention_clock",
    "tallies",
    "sellers",
    "changes",
];
const BATCH_ROWS: usize = 5000;
const BATCH_BYTES: usize = 8 << 20;

struct Table {
    name: String,
    /// Each column's name and declared type.
    columns: Vec<(String, String)>,
    rows: u64,
}

/// Stands for a set of rows, in whatever order.
#[derive(Default, PartialEq)]
struct Checksum {
    rows: u64,
    sum: u64,
    /// Of the largest row, roughly.
    widest: usize,
}

impl Checksum {
    /// Gives the row's rough size.
    fn add(&mut self, row: &[Cell]) -> usize {
        let size = |cell: &Cell| match cell {
            Cell::Text(text) => text.len(),
            Cell::Bytes(bytes) => bytes.len(),
            Cell::Null | Cell::Integer(_) => 8,
        };
        let size = row.iter().map(size).sum();
        self.rows += 1;
        self.sum = self.sum.wrapping_add(BuildHasherDefault::<DefaultHasher>::default().hash_one(row));
        self.widest = self.widest.max(size);
        size
    }
}

impl Store {
    /// Copies `source` into an empty `target`, reads it all back to check it, and marks `source` as moved.
    /// `progress` gets the rows written or checked so far, and their total.
    pub async fn copy(
        source: &Database,
        target: &Database,
        clock: Arc<dyn Clock>,
        rng: &mut fastrand::Rng,
        progress: impl FnMut(u64, u64) + Send + 'static,
    ) -> Result<Copied> {
        let (Database::Sqlite(path), Database::Postgres(server)) = (source, target) else {
            return Err(Error::CopyRefused("a copy goes from SQLite to PostgreSQL".to_owned()));
        };
        if !path.exists() {
            return Err(Error::CopyRefused(format!("there is no database at {}", path.display())));
        }
        Self::open(source, clock.clone(), rng).await?;
        let destination = Self::open(target, clock.clone(), rng).await?;
        let path = path.clone();

        let filling = destination.backend.run(Access::Maintenance, move |target| {
            let source = sqlite::connect(&path)?;
            source.execute_batch("BEGIN IMMEDIATE")?;
            let tables = fill(&source, &Tx::new(&source, clock.now()), target, progress)?;
            Ok((source, tables))
        });
        let (source, tables) = filling.await?;

        let copied = Copied { target: server.to_string(), tables };
        let marking = tokio::task::spawn_blocking(move || {
            source.execute("UPDATE schema_version SET moved_to = ?1", [&copied.target])?;
            source.execute_batch("COMMIT")?;
            Ok(copied)
        });
        marking.await.map_err(Error::database)?
    }
}

fn fill(
    connection: &rusqlite::Connection,
    source: &Tx<'_>,
    target: &Tx<'_>,
    mut progress: impl FnMut(u64, u64),
) -> Result<BTreeMap<String, u64>> {
    let tables = tables(source)?;
    let names = tables.iter().map(|table| table.name.as_str()).collect::<Vec<_>>().join(", ");
    target.execute(&format!("LOCK TABLE {names} IN EXCLUSIVE MODE"), params![])?;
    check_ready(source, target, &tables)?;

    let mut done = 0;
    let total = 2 * tables.iter().map(|table| table.rows).sum::<u64>();
    let mut advance = |rows: usize| {
        done += rows as u64;
        progress(done, total);
    };
    for table in &tables {
        target.execute(&format!("DELETE FROM {}", table.name), params![])?;
        let written = table.write(connection, target, &mut advance)?;
        if table.read_back(target, written.widest, &mut advance)? != written {
            return Err(Error::CopyRefused(format!("the table `{}` read back differently", table.name)));
        }
    }
    let counters =
        "SELECT s.name, s.seq, c.name AS counted FROM sqlite_sequence AS s, pragma_table_info(s.name) AS c
                    WHERE s.seq > 0 AND c.pk = 1";
    for row in source.query(counters, params![])? {
        let sql = "SELECT setval(pg_get_serial_sequence(?1, ?2), ?3)";
        target.execute(
            sql,
            params![row.get::<String>("name")?, row.get::<String>("counted")?, row.get::<u64>("seq")?],
        )?;
    }
    target.execute(&format!("ANALYZE {names}"), params![])?;
    Ok(tables.into_iter().map(|table| (table.name, table.rows)).collect())
}

fn tables(source: &Tx<'_>) -> Result<Vec<Table>> {
    // The target's triggers add to `tallies` as the others are filled, so it is replaced last. The index of
    // texts, whose tables are of other types, is the target's own work.
    let names = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'
                 AND name NOT GLOB '_*' ORDER BY name = 'tallies', name";
    let table = |row: super::Row| {
        let name: String = row.scalar()?;
        let columns = source.query("SELECT name, type FROM pragma_table_info(?1)", params![name.as_str()])?;
        let columns =
            columns.into_iter().map(|row| Ok((row.get("name")?, row.get("type")?))).collect::<Result<_>>()?;
        let rows = source.one(&format!("SELECT count(*) FROM {name}"), params![])?.scalar()?;
        Ok(Table { name, columns, rows })
    };
    // Replication tools keep tables of their own, named with a leading underscore.
    source.query(names, params![])?.into_iter().map(table).collect()
}

fn check_ready(source: &Tx<'_>, target: &Tx<'_>, tables: &[Table]) -> Result<()> {
    if usable_version(source)? != usable_version(target)? {
        return Err(Error::CopyRefused("the two schemas differ: use the latest trueshelf".to_owned()));
    }
    for (side, tx) in [("source", source), ("target", target)] {
        if let Some(node) = any_live_node(tx)? {
            return Err(Error::CopyRefused(format!(
                "a node is live on the {side} ({node}): stop it, or wait 10 seconds if it was killed"
            )));
        }
    }
    for Table { name, .. } in tables.iter().filter(|table| !BOOKKEEPING.contains(&table.name.as_str())) {
        if target.has_row(&format!("SELECT 1 FROM {name} LIMIT 1"), params![])? {
            return Err(Error::CopyRefused(format!("the target already holds data, in `{name}`")));
        }
    }
    Ok(())
}

impl Table {
    fn column_list(&self) -> String {
        self.columns.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
    }

    fn write(
        &self,
        source: &rusqlite::Connection,
        target: &Tx<'_>,
        advance: &mut impl FnMut(usize),
    ) -> Result<Checksum> {
        let mut select = source.prepare(&format!("SELECT {} FROM {}", self.column_list(), self.name))?;
        let insert = format!("INSERT INTO {} ({}) {{rows}}", self.name, self.column_list());
        let mut rows = select.query([])?;
        let mut checksum = Checksum::default();
        loop {
            let mut batch = Vec::new();
            let mut bytes = 0;
            while checksum.rows < self.rows && batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
                let row =
                    rows.next()?.ok_or_else(|| Error::Corrupt(format!("`{}` ended early", self.name)))?;
                bytes += checksum.add(batch.push_mut(sqlite::cells(row)?));
            }
            if batch.is_empty() {
                return Ok(checksum);
            }
            let params: Vec<Vec<_>> =
                batch.iter().map(|row| row.iter().zip(&self.columns).map(param).collect()).collect();
            target.connection.batch(&insert, &params.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
            advance(batch.len());
        }
    }

    fn read_back(&self, target: &Tx<'_>, widest: usize, advance: &mut impl FnMut(usize)) -> Result<Checksum> {
        target.execute(
            &format!("DECLARE copied CURSOR FOR SELECT {} FROM {}", self.column_list(), self.name),
            params![],
        )?;
        let fetch = format!("FETCH {} FROM copied", (8 * BATCH_BYTES / widest.max(1)).clamp(1, BATCH_ROWS));
        let mut checksum = Checksum::default();
        loop {
            let rows = target.query(&fetch, params![])?;
            if rows.is_empty() {
                return target.execute("CLOSE copied", params![]).map(|()| checksum);
            }
            for row in &rows {
                checksum.add(row.cells());
            }
            advance(rows.len());
        }
    }
}

fn param<'a>((cell, (_, declared)): (&'a Cell, &(String, String))) -> Param<'a> {
    match (cell, declared.as_str()) {
        (Cell::Integer(number), _) => Param::Integer(Some(*number)),
        (Cell::Text(text), _) => Param::Text(Some(text.into())),
        (Cell::Bytes(bytes), _) => Param::Bytes(Some(bytes)),
        (Cell::Null, "INTEGER") => Param::Integer(None),
        (Cell::Null, "BLOB") => Param::Bytes(None),
        (Cell::Null, _) => Param::Text(None),
    }
}
