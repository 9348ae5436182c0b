//! Either database, seen from outside the program.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::Connection;
use tempfile::TempDir;

use crate::cluster::postgres::Schema;

pub(super) enum Database {
    Sqlite(TempDir),
    Postgres(Schema),
}

impl Database {
    pub(super) fn sqlite() -> Self {
        Self::Sqlite(tempfile::tempdir().unwrap())
    }

    pub(super) fn postgres() -> Self {
        Self::Postgres(Schema::new())
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "SQLite",
            Self::Postgres(_) => "PostgreSQL",
        }
    }

    /// The value of `database` in the configuration.
    pub(super) fn setting(&self) -> String {
        match self {
            Self::Sqlite(folder) => file(folder).display().to_string(),
            // The name tells this test's connections from those of others on the server.
            Self::Postgres(schema) => {
                format!("{}&application_name={}", schema.url, schema.sql("SELECT current_schema"))
            }
        }
    }

    /// Runs one statement, and gives its first column, which must be text.
    pub(super) fn column(&self, statement: &str) -> Vec<String> {
        match self {
            Self::Sqlite(folder) => {
                let connection = connect(folder);
                let mut statement = connection.prepare(statement).unwrap();
                statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
            }
            Self::Postgres(schema) => schema.sql(statement).lines().map(str::to_owned).collect(),
        }
    }

    /// Keeps the program from storing events for a while.
    pub(super) fn lock_for(&self, time: Duration) {
        match self {
            Self::Sqlite(folder) => hold(folder, "BEGIN IMMEDIATE", time),
            Self::Postgres(schema) => {
                schema.sql(&format!("LOCK inbox; SELECT pg_sleep({})", time.as_secs()));
            }
        }
    }

    /// On SQLite, a long reader keeps the log from being reused. On PostgreSQL, every connection breaks.
    pub(super) fn upset_for(&self, time: Duration) {
        match self {
            Self::Sqlite(folder) => hold(folder, "BEGIN; SELECT count(*) FROM feed", time),
            Self::Postgres(schema) => {
                let ours = "pg_stat_activity WHERE application_name = current_schema";
                assert!(schema.sql(&format!("SELECT pg_terminate_backend(pid) FROM {ours}")).contains('t'));
            }
        }
    }

    /// The size of the write-ahead log, where that is the program's to keep small.
    pub(super) fn log_bytes(&self) -> Option<u64> {
        let Self::Sqlite(folder) = self else { return None };
        Some(file(folder).with_extension("db-wal").metadata().unwrap().len())
    }
}

fn file(folder: &TempDir) -> PathBuf {
    folder.path().join("shelf.db")
}

fn connect(folder: &TempDir) -> Connection {
    let connection = Connection::open(file(folder)).unwrap();
    connection.busy_timeout(Duration::from_secs(60)).unwrap();
    connection
}

fn hold(folder: &TempDir, statements: &str, time: Duration) {
    let connection = connect(folder);
    connection.execute_batch(statements).unwrap();
    std::thread::sleep(time);
}
