//! What only PostgreSQL can get wrong: writers side by side, its own clock, and sessions that stall.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::task::JoinSet;
use trueshelf_core::Generation;
use trueshelf_store::*;

use crate::conformance::merging::{ended_reads, save_at_once};
use crate::support::*;

/// A schema of its own on the tests' server, dropped with this.
pub(crate) struct Schema {
    name: String,
    pub(crate) url: String,
}

impl Schema {
    pub(crate) fn new() -> Self {
        let server =
            std::env::var("TRUESHELF_TEST_POSTGRES").expect("scripts/test starts a server and sets this");
        let name = format!("test_{:x}", fastrand::u64(..));
        let url = format!(
            "{server}{}application_name={name}&options=-csearch_path%3D{name}",
            if server.contains('?') { '&' } else { '?' }
        );
        let schema = Self { name, url };
        schema.sql(&format!("CREATE SCHEMA {}", schema.name));
        schema
    }

    pub(crate) fn on_own_clock(&self) -> Database {
        Database::parse(&self.url, Path::new("")).unwrap()
    }

    pub(crate) fn on_given_clock(&self) -> Database {
        let Database::Postgres(mut server) = self.on_own_clock() else {
            panic!("expected a postgres:// URL")
        };
        server.uses_given_clock = true;
        Database::Postgres(server)
    }

    fn psql(&self) -> Command {
        let mut psql = Command::new("psql");
        psql.args([
            "--no-psqlrc",
            "--quiet",
            "--tuples-only",
            "--no-align",
            "--set=ON_ERROR_STOP=1",
            &self.url,
        ]);
        psql
    }

    pub(crate) fn sql(&self, sql: &str) -> String {
        let output = self.psql().args(["--command", sql]).output().expect("psql is on PATH");
        assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Runs `body` in a trigger, before each row goes into the inbox.
    fn before_each_event(&self, body: &str) {
        self.sql(&format!(
            "CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; RETURN NEW; END $$;
             CREATE TRIGGER watch BEFORE INSERT ON inbox FOR EACH ROW EXECUTE FUNCTION watch()"
        ));
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        let _ = self.psql().args(["--command", &format!("DROP SCHEMA {} CASCADE", self.name)]).output();
    }
}

async fn shelf_on(schema: &Schema) -> Shelf {
    Shelf::on(schema.on_given_clock(), Box::new(())).await
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn the_conformance_suite_passes() {
    let suite = Command::new(std::env::current_exe().unwrap())
        .arg("conformance::")
        .env(ON_POSTGRES, "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&suite.stdout);
    assert!(suite.status.success() && !report.contains("ok. 0 passed"), "{report}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_01_commits_are_synchronous_whatever_the_default() {
    let mut schema = Schema::new();
    schema.url += "%20-csynchronous_commit%3Doff";
    let shelf = shelf_on(&schema).await;
    assert_eq!(schema.sql("SHOW synchronous_commit"), "off");
    schema.before_each_event("NEW.source = current_setting('synchronous_commit')");

    shelf.touch(&["A"]).await;
    assert_eq!(schema.sql("SELECT source FROM inbox"), "on");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_01_a_commit_whose_answer_is_lost_is_not_acknowledged() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    schema.sql(
        "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END $$;
         CREATE CONSTRAINT TRIGGER die AFTER INSERT ON inbox INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die()",
    );
    assert!(shelf.ingest(arrival([event("1", "A")])).await.is_err());

    schema.sql("DROP TRIGGER die ON inbox");
    assert_eq!(shelf.send([event("1", "A")]).await, [Outcome::Accepted]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_06_reads_whose_shared_commit_may_have_happened_are_not_saved_again() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    let fence = shelf.heartbeat(service(1, &["S1"])).await.unwrap().leases[&seller("S1")].fence;
    let callers = ended_reads(&shelf, fence, &["A", "LAST"]).await;
    schema.sql(
        "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END $$;
         CREATE CONSTRAINT TRIGGER die AFTER INSERT ON snapshots INITIALLY DEFERRED
             FOR EACH ROW WHEN (NEW.sku = 'LAST') EXECUTE FUNCTION die()",
    );
    assert_eq!(save_at_once(&shelf, callers).await, [None, None]);
    assert_eq!(shelf.line(fence).await, ["A", "LAST"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_05_nodes_that_grab_for_the_same_leases_neither_deadlock_nor_share_any() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    let sellers = Vec::from_iter((0..300).map(|number| format!("S{number}")));
    let mut granted = BTreeSet::new();
    // Each round's nodes are new to each other, and want both new leases and those of the last round's dead.
    for round in 0..3 {
        shelf.set_clock(60 * round as i64);
        let sellers = Vec::from_iter(sellers.iter().step_by(3 - round).map(String::as_str));
        let beats = (0..6).map(|node| shelf.heartbeat(service((6 * round + node) as u64, &sellers)));
        for reply in futures_util::future::try_join_all(beats).await.unwrap() {
            assert!(reply.leases.into_iter().all(|(seller, _)| granted.insert((round, seller))));
        }
        assert_eq!(granted.iter().filter(|(of, _)| *of == round).count(), sellers.len());
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_02_a_storage_failure_rolls_back_inbox_and_work_together() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    schema.sql("ALTER TABLE sellers ADD CHECK (false)");

    assert!(shelf.ingest(arrival([event("1", "A")])).await.is_err());
    assert_eq!(schema.sql("SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM listings)"), "0");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_03_writers_with_the_same_events_in_any_order_neither_deadlock_nor_count_twice() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    let mut writers = JoinSet::new();
    for seed in 0..6 {
        let store = Store::clone(&shelf);
        writers.spawn(async move {
            let mut numbers: Vec<_> = (0..300).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut numbers);
            let mut accepted = 0;
            for chunk in numbers.chunks(30) {
                let events = chunk.iter().map(|n| event(&n.to_string(), &format!("K{}", n % 20)));
                let outcomes = store.ingest(arrival(events)).await.unwrap();
                accepted += outcomes.iter().filter(|outcome| **outcome == Outcome::Accepted).count();
            }
            accepted
        });
    }

    assert_eq!(writers.join_all().await.iter().sum::<usize>(), 300);
    for n in 0..20 {
        assert_eq!(shelf.get(&format!("K{n}")).await.generation, Generation(15));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_10_a_reader_beside_concurrent_writers_ends_with_exactly_the_feed() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    // Commits take uneven times, so they would overtake each other if anything let them.
    schema.sql(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN PERFORM pg_sleep(random() / 200); RETURN NEW; END $$;
         CREATE TRIGGER dawdle AFTER INSERT ON changes EXECUTE FUNCTION dawdle()",
    );
    let mut writers = JoinSet::new();
    for writer in 0..6 {
        let store = Store::clone(&shelf);
        writers.spawn(async move {
            for n in 0..25 {
                store.ingest(arrival([junk(format!("junk {writer} {n}"))])).await.unwrap();
            }
        });
    }

    let (mut seen, mut request) = (Vec::new(), first(7));
    loop {
        while writers.try_join_next().transpose().unwrap().is_some() {}
        let page = shelf.changes(ChangeFilter::default(), request).await.unwrap();
        seen.extend(page.items.iter().map(|change| change.data.get().to_owned()));
        if writers.is_empty() && !page.more {
            break;
        }
        request = after(page.next, 7);
    }
    assert_eq!(seen.len(), 150);
    assert_eq!(seen.join("\n"), schema.sql("SELECT data FROM changes ORDER BY sequence"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_batch_is_one_statement_for_each_table() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    schema.before_each_event("NEW.source = statement_timestamp()::text");

    shelf.send((0..500).map(|n| event(&n.to_string(), &format!("K{n}")))).await;
    assert_eq!(schema.sql("SELECT count(*), count(DISTINCT source) FROM inbox"), "500|1");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn keys_compare_by_bytes_whatever_the_servers_collation() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    let names = ["A-2", "A1", "B", "_", "a", "é"];
    shelf.touch(&names).await;

    let listed = shelf.listings(ListingFilter::default(), first(10)).await.unwrap().page.items;
    assert_eq!(listed.iter().map(|item| item.listing.key.sku.as_str()).collect::<Vec<_>>(), names);
    let others = "SELECT count(*) FROM information_schema.columns
                  JOIN information_schema.tables USING (table_schema, table_name)
                  WHERE table_schema = current_schema() AND table_type = 'BASE TABLE'
                  AND data_type = 'text' AND collation_name IS DISTINCT FROM 'C'";
    assert_eq!(schema.sql(others), "0");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn leases_run_on_the_databases_clock_and_not_on_a_nodes() {
    let schema = Schema::new();
    let lease = Duration::from_hours(1);
    let slow = open(&schema.on_own_clock(), || jiff::Timestamp::UNIX_EPOCH).await.unwrap();
    let fast = open(&schema.on_own_clock(), || at(1 << 30)).await.unwrap();

    assert_eq!(slow.heartbeat(Heartbeat { lease, ..service(1, &["S1"]) }).await.unwrap().leases.len(), 1);
    assert!(fast.heartbeat(Heartbeat { lease, ..service(2, &["S1"]) }).await.unwrap().leases.is_empty());
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn nodes_that_start_together_migrate_once() {
    let schema = Schema::new();
    let (mut stores, mut nodes) = (Vec::new(), JoinSet::new());
    for _ in 0..5 {
        let store = Store::connect(&schema.on_own_clock(), std::sync::Arc::new(|| at(0))).await.unwrap();
        assert!(matches!(store.check_schema().await, Err(Error::NotMigrated { found: 0, .. })));
        stores.push(store);
    }
    for store in stores {
        nodes.spawn(async move { store.migrate(&mut fastrand::Rng::new()).await.unwrap() });
    }
    assert_eq!(nodes.join_all().await.iter().filter(|migrated| migrated.from == 0).count(), 1);
    assert_eq!(schema.sql("SELECT count(*) FROM feed"), "1");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_running_program_outlives_a_compatible_migration_and_stops_writing_after_another() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    schema.sql("ALTER TABLE listings ADD later BIGINT; UPDATE schema_version SET version = 999");
    shelf.touch(&["A"]).await;
    shelf.check_schema().await.unwrap();

    schema.sql("UPDATE schema_version SET oldest_program = 999");
    let refused = shelf.ingest(arrival([event("1", "A")])).await;
    assert!(matches!(refused, Err(Error::ProgramTooOld { needed: 999, .. })));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_writer_stalled_beyond_the_reach_of_timeouts_is_ended_by_the_one_that_it_blocks() {
    let schema = Schema::new();
    let shelf = shelf_on(&schema).await;
    let mut stalled =
        schema.psql().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lock_the_feed =
        "BEGIN; SET LOCAL application_name = 'trueshelf write'; SELECT head FROM feed FOR UPDATE;";
    writeln!(stalled.stdin.as_ref().unwrap(), "{lock_the_feed}").unwrap();
    BufReader::new(stalled.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();

    // Another test's blocked writer may end it first, and then even this one gets through.
    let _ = shelf.ingest(arrival([junk("first")])).await;
    let second = shelf.ingest(arrival([junk("second")])).await;
    stalled.kill().unwrap();
    stalled.wait().unwrap();
    second.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_commit_on_one_node_wakes_another() {
    let schema = Schema::new();
    let (here, there) = (shelf_on(&schema).await, shelf_on(&schema).await);
    let (mut wake_ups, mut woken) = (there.wake_ups(), BTreeSet::new());
    let listing = format!("{}/US/A", schema.name);

    // Wake-ups before both ends are connected are lost, so keep sending.
    let sending = async {
        while !woken.contains(&key(&listing).storefront()) {
            here.touch(&[&listing]).await;
            woken.extend(std::iter::from_fn(|| wake_ups.try_recv().ok()));
        }
    };
    tokio::select! {
        woke = tokio::time::timeout(Duration::from_secs(30), sending) => woke.expect("no wake-up came"),
        never = here.relay() => match never {},
        never = there.relay() => match never {},
    }
}
