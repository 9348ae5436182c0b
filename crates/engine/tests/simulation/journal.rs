//! What each transaction wrote, as told by triggers and so with none of the store's own code.

use rusqlite::Connection;
use serde::Deserialize;

use crate::model::Key;

/// Each message that is sent carries a serial number, which finds it again in any stored form.
const SERIAL: &str =
    r#"CAST(substr(CAST(new.body AS TEXT), instr(CAST(new.body AS TEXT), '"serial":') + 9) AS INTEGER)"#;
const KEY: &str = "json_array(new.seller_id, new.marketplace_id, new.sku)";
const WRITTEN: &[&str] = &["INSERT", "UPDATE"];

/// The tables whose writes can be made to fail, in the middle of a transaction.
pub(crate) const BREAKABLE: [&str; 7] =
    ["inbox", "listings", "snapshots", "held", "changes", "catalog_inbox", "assignments"];

#[derive(Debug, Deserialize)]
pub(crate) enum Row {
    Event {
        serial: usize,
    },
    CatalogEvent {
        serial: usize,
    },
    Held {
        serial: Option<usize>,
        reason: String,
        body: Option<String>,
    },
    Listing(Key, ListingRow),
    Snapshot(Key, Option<String>),
    Assignment(AssignmentRow),
    Change {
        sequence: usize,
        kind: String,
        data: String,
    },
    ChangeExpired {
        sequence: usize,
    },
    Heartbeat {},
    Lease {
        seller: String,
        held: u8,
        fence: u64,
    },
    /// A row that should stay as it is, for as long as a history lasts.
    Lost {
        table: String,
    },
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(crate) struct ListingRow {
    pub(crate) state: String,
    pub(crate) generation: u64,
    pub(crate) applied: u64,
    pub(crate) verified_at: Option<i64>,
    pub(crate) due_at: Option<i64>,
    pub(crate) error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(crate) struct AssignmentRow {
    pub(crate) warehouse: String,
    pub(crate) sku: String,
    pub(crate) state: String,
    pub(crate) bin: Option<String>,
    pub(crate) extra_bins: Vec<String>,
}

/// A database with no schema yet.
pub(crate) fn open() -> Connection {
    let database = Connection::open_in_memory().unwrap();
    database.set_prepared_statement_cache_capacity(256);
    let tables = "PRAGMA temp_store = MEMORY;
                  CREATE TEMP TABLE journal (line TEXT);
                  CREATE TEMP TABLE broken (name TEXT);";
    database.execute_batch(tables).unwrap();
    database
}

/// Starts to record. The journal is a table, so a rollback takes its lines too.
pub(crate) fn watch(database: &Connection) {
    let record = |table: &str, writes: &[&str], when: &str, variant: &str, content: &str| {
        for write in writes {
            let trigger = format!(
                "CREATE TEMP TRIGGER {table}_{write} AFTER {write} ON {table} WHEN {when} BEGIN
                     SELECT raise(ABORT, 'a simulated fault') FROM broken WHERE name = '{table}';
                     INSERT INTO journal VALUES (json_object('{variant}', {content}));
                 END"
            );
            database.execute_batch(&trigger).unwrap();
        }
    };
    let serial = format!("json_object('serial', {SERIAL})");
    record("inbox", &["INSERT"], "true", "Event", &serial);
    record("catalog_inbox", &["INSERT"], "true", "CatalogEvent", &serial);
    let held =
        format!("json_object('serial', {SERIAL}, 'reason', new.reason, 'body', CAST(new.body AS TEXT))");
    record("held", &["INSERT"], "true", "Held", &held);
    let listing = format!(
        "json_array({KEY}, json_object('state', new.state, 'generation', new.generation, 'applied',
             new.applied_generation, 'verified_at', new.verified_at, 'due_at', new.due_at, 'error', new.error))"
    );
    record("listings", WRITTEN, "true", "Listing", &listing);
    record("snapshots", WRITTEN, "true", "Snapshot", &format!("json_array({KEY}, new.document)"));
    let assignment =
        "json_object('warehouse', new.warehouse, 'sku', new.sku, 'state', new.state, 'bin', new.bin,
                          'extra_bins', json(new.extra_bins))";
    record("assignments", WRITTEN, "true", "Assignment", assignment);
    let change = "json_object('sequence', new.sequence, 'kind', new.type, 'data', new.data)";
    record("changes", &["INSERT"], "true", "Change", change);
    record("changes", &["DELETE"], "true", "ChangeExpired", "json_object('sequence', old.sequence)");
    record("nodes", WRITTEN, "true", "Heartbeat", "json_object()");
    let lease = "json_object('seller', new.subject, 'held', new.holder IS NOT NULL, 'fence', new.fence)";
    record("leases", WRITTEN, "new.kind = 'seller'", "Lease", lease);

    let lost =
        |table, writes| record(table, writes, "true", "Lost", &format!("json_object('table', '{table}')"));
    for table in ["inbox", "catalog_inbox"] {
        lost(table, &["UPDATE", "DELETE"]);
    }
    for table in ["held", "listings", "snapshots", "assignments"] {
        lost(table, &["DELETE"]);
    }
}

/// The lines since it was last asked, each a [`Row`] in JSON.
pub(crate) fn take(database: &Connection) -> Vec<String> {
    let mut select = database.prepare_cached("SELECT line FROM journal ORDER BY rowid").unwrap();
    let lines = select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    database.prepare_cached("DELETE FROM journal").unwrap().execute([]).unwrap();
    lines
}

/// Makes every write to one table fail, or to none.
pub(crate) fn break_table(database: &Connection, table: Option<&str>) {
    database.execute("DELETE FROM broken", []).unwrap();
    database.execute("INSERT INTO broken VALUES (?1)", [table]).unwrap();
}
