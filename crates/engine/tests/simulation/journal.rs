//! What each transaction wrote, as told by triggers and so with none of the store's own code.

use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value;

use crate::model::Key;

/// Each message that is sent carries a serial number, which finds it again in any stored form.
const SERIAL: &str =
    r#"CAST(substr(CAST(new.body AS TEXT), instr(CAST(new.body AS TEXT), '"serial":') + 9) AS INTEGER)"#;
const KEY: &str = "json_array(new.seller_id, new.marketplace_id, new.sku)";
const WRITTEN: &[&str] = &["INSERT", "UPDATE"];

/// The tables whose writes can be made to fail, in the middle of a transaction.
pub(crate) const BREAKABLE: [&str; 9] = [
    "inbox",
    "listings",
    "snapshots",
    "problems",
    "held",
    "changes",
    "catalog_inbox",
    "assignments",
    "writes",
];

#[derive(Debug, Deserialize)]
pub(crate) enum Row {
    Event {
        serial: usize,
        marketplace: Option<String>,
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
    ListingRemoved(Key),
    Snapshot(Key, SnapshotRow),
    Problem(Key, ProblemRow),
    Write(WriteRow),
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
    pub(crate) overtaken: u32,
    pub(crate) has_claim: bool,
    pub(crate) unconfirmed: bool,
    pub(crate) in_wave: bool,
    pub(crate) stock_due_at: Option<i64>,
}

impl Default for ListingRow {
    fn default() -> Self {
        Self {
            state: "unknown".into(),
            generation: 0,
            applied: 0,
            verified_at: None,
            due_at: None,
            error: None,
            overtaken: 0,
            has_claim: false,
            unconfirmed: false,
            in_wave: false,
            stock_due_at: None,
        }
    }
}

impl ListingRow {
    pub(crate) fn is_dirty(&self) -> bool {
        self.verified_at.is_none() || self.generation > self.applied
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct SnapshotRow {
    document: Option<String>,
    facts: String,
}

impl SnapshotRow {
    pub(crate) fn document(&self) -> Value {
        self.document.as_ref().map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
    }

    pub(crate) fn facts(&self) -> Value {
        without_read_time(serde_json::from_str(&self.facts).unwrap())
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct ProblemRow {
    pub(crate) id: u64,
    pub(crate) kind: String,
    pub(crate) opened_at: i64,
    pub(crate) closed_at: Option<i64>,
    pub(crate) preexisting: u8,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct WriteRow {
    pub(crate) number: u64,
    pub(crate) id: String,
    pub(crate) accepted_at: i64,
    pub(crate) verdict: String,
    pub(crate) watched: u8,
}

/// When the stock was read is the one fact that may change without an entry in the feed.
pub(crate) fn without_read_time(mut facts: Value) -> Value {
    if let Some(Value::Object(stock)) = facts.get_mut("fba_stock") {
        stock.remove("read_at");
    }
    facts
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(crate) struct AssignmentRow {
    pub(crate) warehouse: String,
    pub(crate) sku: String,
    pub(crate) state: String,
    pub(crate) bin: Option<String>,
    pub(crate) extra_bins: Vec<String>,
    pub(crate) version: u64,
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
                "CREATE TEMP TRIGGER [{table} {write}] AFTER {write} ON {table} WHEN {when} BEGIN
                     SELECT raise(ABORT, 'a simulated fault') FROM broken WHERE name = '{table}';
                     INSERT INTO journal VALUES (json_object('{variant}', {content}));
                 END"
            );
            database.execute_batch(&trigger).unwrap();
        }
    };
    let serial = format!("json_object('serial', {SERIAL})");
    let event = format!("json_object('serial', {SERIAL}, 'marketplace', new.marketplace_id)");
    record("inbox", &["INSERT"], "true", "Event", &event);
    record("catalog_inbox", &["INSERT"], "true", "CatalogEvent", &serial);
    let held =
        format!("json_object('serial', {SERIAL}, 'reason', new.reason, 'body', CAST(new.body AS TEXT))");
    record("held", &["INSERT"], "true", "Held", &held);
    let flag = |condition| format!("json(iif({condition}, 'true', 'false'))");
    let listing = format!(
        "json_array({KEY}, json_object('state', new.state, 'generation', new.generation, 'applied',
             new.applied_generation, 'verified_at', new.verified_at, 'due_at', new.due_at, 'error', new.error,
             'overtaken', new.overtaken, 'has_claim', {}, 'unconfirmed', {}, 'in_wave', {},
             'stock_due_at', new.stock_due_at))",
        flag("new.claim IS NOT NULL"),
        flag("new.disagreed_at IS NOT NULL"),
        flag("new.in_wave"),
    );
    record("listings", WRITTEN, "true", "Listing", &listing);
    record("listings", &["DELETE"], "true", "ListingRemoved", &KEY.replace("new.", "old."));
    let snapshot = format!("json_array({KEY}, json_object('document', new.document, 'facts', new.facts))");
    record("snapshots", WRITTEN, "true", "Snapshot", &snapshot);
    let problem = format!(
        "json_array({KEY}, json_object('id', new.id, 'kind', new.kind, 'opened_at', new.opened_at,
             'closed_at', new.closed_at, 'preexisting', new.preexisting))"
    );
    record("problems", WRITTEN, "true", "Problem", &problem);
    let write = "json_object('number', new.number, 'id', new.id, 'accepted_at', new.accepted_at,
                     'verdict', new.verdict, 'watched', new.watched, 'detail', new.detail)";
    record("writes", WRITTEN, "true", "Write", write);
    let assignment =
        "json_object('warehouse', new.warehouse, 'sku', new.sku, 'state', new.state, 'bin', new.bin,
                          'extra_bins', json(new.extra_bins), 'version', new.version)";
    record("assignments", WRITTEN, "true", "Assignment", assignment);
    let change = "json_object('sequence', new.sequence, 'kind', new.type, 'data', new.data)";
    record("changes", &["INSERT"], "true", "Change", change);
    record("changes", &["DELETE"], "true", "ChangeExpired", "json_object('sequence', old.sequence)");
    // Repairing a node's times after a wrong clock renews no lease.
    record("nodes", &["INSERT", "UPDATE OF queues"], "true", "Heartbeat", "json_object()");
    let lease = "json_object('seller', new.subject, 'held', new.holder IS NOT NULL, 'fence', new.fence)";
    record("leases", WRITTEN, "new.kind = 'seller'", "Lease", lease);

    let lost = |table, write, when| {
        record(table, &[write], when, "Lost", &format!("json_object('table', '{table}')"));
    };
    lost("inbox", "UPDATE", "true");
    // A time from a clock that was ahead is brought back.
    lost("catalog_inbox", "UPDATE", "new.received_at >= old.received_at OR new.body IS NOT old.body");
    for table in
        ["inbox", "catalog_inbox", "held", "history", "snapshots", "problems", "writes", "assignments"]
    {
        lost(table, "DELETE", "true");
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
