//! What only SQLite does, and faults that only a second connection to its file can cause.

use std::sync::{Arc, mpsc};
use std::task::{Context, Waker};

use parking_lot::Mutex;
use rusqlite::Connection;
use trueshelf_core::Generation;
use trueshelf_core::listing::State;
use trueshelf_store::{Arrival, ChangeFilter, Database, Error, Outcome, Read, Result, Saved};

use crate::support::*;

fn beside(database: &Database) -> Connection {
    let Database::Sqlite(path) = database else { panic!("these tests are for SQLite") };
    Connection::open(path).unwrap()
}

fn run(database: &Database, sql: &str) {
    beside(database).execute_batch(sql).unwrap();
}

fn number(database: &Database, sql: &str) -> i64 {
    beside(database).query_row(sql, (), |row| row.get(0)).unwrap()
}

fn rows(database: &Database, table: &str) -> i64 {
    number(database, &format!("SELECT count(*) FROM {table}"))
}

/// `ABORT` fails one statement; `ROLLBACK` gives up the transaction, as a full disk can.
fn fail_inserts(database: &Database, table: &str, when: &str, how: &str) {
    let sql = format!(
        "CREATE TRIGGER fault BEFORE INSERT ON {table} WHEN {when} BEGIN SELECT RAISE({how}, 'no'); END"
    );
    run(database, &sql);
}

fn singly<const N: usize>(skus: [&str; N]) -> [Arrival; N] {
    skus.map(|sku| arrival([event(sku, sku)]))
}

/// Queues the arrivals while another write is held inside its transaction. Gives their
/// results, and how many events another connection could see as each of them started.
async fn behind_one_write(
    database: &Database,
    arrivals: [Arrival; 3],
) -> (Vec<Result<Vec<Outcome>>>, Vec<i64>) {
    let ((entered, has_entered), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let (gate, seen) = (Arc::new(Mutex::new(None::<mpsc::Receiver<()>>)), Arc::new(Mutex::new(Vec::new())));
    // Each operation reads the clock once, inside its transaction.
    let clock = {
        let (gate, seen, database) = (gate.clone(), seen.clone(), database.clone());
        move || {
            match gate.lock().take() {
                Some(released) => drop((entered.send(()), released.recv())),
                None => seen.lock().push(rows(&database, "inbox")),
            }
            at(0)
        }
    };
    let store = open(database, clock).await.unwrap();
    seen.lock().clear();
    *gate.lock() = Some(released);

    let queue = |arrival| {
        let mut write = Box::pin(store.ingest(arrival));
        assert!(write.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        write
    };
    let ahead = queue(arrival([event("AHEAD", "AHEAD")]));
    has_entered.recv().unwrap();
    let writes = arrivals.map(queue);
    drop(release);

    ahead.await.unwrap();
    let mut results = Vec::new();
    for write in writes {
        results.push(write.await);
    }
    (results, seen.lock().clone())
}

#[tokio::test]
async fn guarantee_01_commits_are_fully_synced() {
    let shelf = Shelf::new().await;
    // The setting belongs to a connection, so the store's own has to report it.
    run(
        &shelf.database,
        "CREATE TABLE probe (synchronous);
         CREATE TRIGGER look AFTER INSERT ON inbox BEGIN INSERT INTO probe SELECT * FROM pragma_synchronous; END",
    );
    shelf.touch(&["A"]).await;
    const FULL: i64 = 2;
    assert_eq!(number(&shelf.database, "SELECT synchronous FROM probe"), FULL);
    assert_eq!(number(&shelf.database, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
}

#[tokio::test]
async fn guarantee_01_writers_that_wait_together_share_one_commit() {
    let shelf = Shelf::new().await;
    let (results, seen) = behind_one_write(&shelf.database, singly(["A", "B", "C"])).await;
    assert!(results.iter().all(Result::is_ok));
    assert_eq!((seen, rows(&shelf.database, "inbox")), (vec![1, 1, 1], 4));
}

#[tokio::test]
async fn guarantee_02_a_failing_write_does_not_take_its_group_with_it() {
    for skus in [["BAD", "B", "C"], ["A", "BAD", "C"], ["A", "B", "BAD"]] {
        let shelf = Shelf::new().await;
        fail_inserts(&shelf.database, "listings", "NEW.sku = 'BAD'", "ABORT");
        let (results, _) = behind_one_write(&shelf.database, singly(skus)).await;
        assert_eq!(Vec::from_iter(results.iter().map(Result::is_ok)), skus.map(|sku| sku != "BAD"));
        assert_eq!(["inbox", "listings"].map(|table| rows(&shelf.database, table)), [3, 3]);
    }
}

#[tokio::test]
async fn a_large_write_starts_a_transaction_and_so_needs_no_savepoint() {
    let shelf = Shelf::new().await;
    let [before, after] = singly(["A", "B"]);
    let large = arrival((0..300).map(|number| event(&number.to_string(), "C")));
    let (_, seen) = behind_one_write(&shelf.database, [before, large, after]).await;
    assert_eq!((seen, rows(&shelf.database, "inbox")), (vec![1, 2, 2], 303));
}

#[tokio::test]
async fn guarantee_01_no_write_of_a_lost_transaction_is_acknowledged() {
    let shelf = Shelf::new().await;
    fail_inserts(&shelf.database, "listings", "NEW.sku = 'BAD'", "ROLLBACK");
    let (results, _) = behind_one_write(&shelf.database, singly(["A", "BAD", "C"])).await;
    assert!(results.iter().all(Result::is_err));
    assert_eq!(rows(&shelf.database, "inbox"), 1);
}

#[tokio::test]
async fn guarantee_02_a_storage_failure_rolls_back_inbox_and_work_together() {
    let tables = ["inbox", "listings", "held", "sellers", "changes"];
    for table in tables {
        let shelf = Shelf::new().await;
        let (writable, mut wake_ups) = (shelf.writable(), shelf.wake_ups());
        let messages = || [event("1", "A").verdict(), junk("x")];
        fail_inserts(&shelf.database, table, "true", "ABORT");
        assert!(shelf.ingest(arrival(messages())).await.is_err());
        assert_eq!(tables.map(|table| rows(&shelf.database, table)), [0; 5], "{table} failing");
        assert!(!*writable.borrow() && wake_ups.try_recv().is_err());

        run(&shelf.database, "DROP TRIGGER fault");
        assert_eq!(shelf.send(messages()).await[0], Outcome::Accepted);
        assert_eq!(shelf.get("A").await.generation, Generation(1));
        assert!(*writable.borrow());
    }
}

#[tokio::test]
async fn guarantee_10_a_change_that_the_feed_cannot_take_is_not_made() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    let head = shelf.feed_head().await.unwrap();
    let read = Read { ticket: shelf.begin("A", fence).await, outcome: found("A", stocked(1)) };
    fail_inserts(&shelf.database, "changes", "true", "ABORT");
    assert!(shelf.finish_reads(vec![read.clone()], by_reconciler()).await.is_err());
    assert_eq!((shelf.get("A").await.state, shelf.feed_head().await.unwrap()), (State::Unknown, head));

    run(&shelf.database, "DROP TRIGGER fault");
    assert_eq!(shelf.finish(&read.ticket, read.outcome).await, Saved::Applied);
}

#[tokio::test]
async fn guarantee_10_a_cursor_that_retention_has_passed_is_gone() {
    let shelf = Shelf::new().await;
    let start = shelf.feed_head().await.unwrap();
    shelf.send(["x", "y"].map(junk)).await;
    run(&shelf.database, "DELETE FROM changes WHERE sequence = 1; UPDATE feed SET floor = 1");
    assert!(matches!(shelf.changes(ChangeFilter::default(), after(start, 9)).await, Err(Error::CursorGone)));
    assert_eq!(shelf.feed().await.len(), 1);
}

#[tokio::test]
async fn guarantee_10_a_filtered_reader_crosses_a_long_stretch_of_other_entries() {
    let shelf = Shelf::new().await;
    run(
        &shelf.database,
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20001)
         INSERT INTO changes SELECT i, 'event.held', 0, iif(i = 20001, 'S1', NULL), NULL, '{}', NULL, NULL FROM n;
         UPDATE feed SET head = 20001",
    );
    let filter = || ChangeFilter { sellers: vec![seller("S1")], ..ChangeFilter::default() };
    let one = shelf.changes(filter(), first(9)).await.unwrap();
    let two = shelf.changes(filter(), after(one.next, 9)).await.unwrap();
    assert_eq!([one, two].map(|page| (page.items.len(), page.more)), [(0, true), (1, false)]);
}

#[tokio::test]
async fn opening_and_reading_do_not_wait_for_another_writer() {
    let mut shelf = Shelf::new().await;
    shelf.touch(&["A"]).await;
    let writer = beside(&shelf.database);
    writer.execute_batch("BEGIN IMMEDIATE; DELETE FROM listings").unwrap();
    shelf.reopen().await;
    assert_eq!(shelf.status().await.listings, 1);
}

#[tokio::test]
async fn a_later_schema_is_used_only_if_it_allows_this_program() {
    let mut shelf = Shelf::new().await;
    run(&shelf.database, "UPDATE schema_version SET version = 999");
    shelf.reopen().await;
    assert_eq!(number(&shelf.database, "SELECT version FROM schema_version"), 999);

    run(&shelf.database, "UPDATE schema_version SET oldest_program = 998");
    assert!(matches!(open(&shelf.database, || at(0)).await, Err(Error::ProgramTooOld { needed: 998, .. })));
}

#[tokio::test]
async fn a_file_that_is_not_a_database_is_named_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (notes, text) = (folder.path().join("notes.txt"), "not a database\n".repeat(20));
    std::fs::write(&notes, &text).unwrap();
    for file in [notes.clone(), folder.path().join("absent/shelf.db")] {
        let opened = open(&Database::Sqlite(file.clone()), || at(0)).await;
        assert!(matches!(opened, Err(Error::Open { name, .. }) if file == *name));
    }
    assert_eq!(std::fs::read_to_string(notes).unwrap(), text);
}

#[test]
fn what_is_meant_for_a_server_is_not_taken_for_a_file() {
    let parse = |text| Database::parse(text, "/data".as_ref());
    for text in ["user=me password=hunter2 host=db", "postgres:me:hunter2@db/shelf", "mysql://me:hunter2@db"]
    {
        assert!(parse(text).is_err_and(|error| error.contains("postgres://") && !error.contains("hunter2")));
    }
    assert_eq!(parse("my shelf.db"), Ok(Database::Sqlite("/data/my shelf.db".into())));
}

#[tokio::test]
async fn dead_nodes_are_cleared_away_by_whichever_one_node_holds_that_job() {
    let shelf = Shelf::new().await;
    let lasting = |node| trueshelf_store::Heartbeat {
        lease: std::time::Duration::from_hours(24),
        ..service(node, &["S1"])
    };
    let nodes_after = async |hours: i64, beat: trueshelf_store::Heartbeat| {
        shelf.set_clock(hours * 3600);
        // A dead node stays until its sellers have another owner, which the first of these gives them.
        shelf.heartbeat(beat.clone()).await.unwrap();
        shelf.heartbeat(beat).await.unwrap();
        rows(&shelf.database, "nodes")
    };
    assert_eq!(nodes_after(0, service(8, &["S1"])).await, 1);
    assert_eq!(nodes_after(2, lasting(1)).await, 1);
    assert_eq!(nodes_after(2, service(9, &["S1"])).await, 2);
    // A node with an ordinary lease has just cut that long one short.
    assert_eq!(nodes_after(2, lasting(1)).await, 2);
    assert_eq!(nodes_after(4, lasting(2)).await, 3, "the job is the first node's");
    assert_eq!(nodes_after(28, lasting(2)).await, 1, "the job passes on when its holder dies");
    assert_eq!(rows(&shelf.database, "node_sellers"), 1);
}
