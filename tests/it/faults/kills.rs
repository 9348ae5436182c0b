//! `kill -9` at random moments.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;

use super::load::Load;
use super::{Database, Site};
use crate::rig::Process;

fn up_to(millis: u64) {
    sleep(Duration::from_micros(fastrand::u64(..millis * 1000)));
}

fn survives(database: Database, kills: usize) {
    let site = Site::new(database);
    let Site { rig, database, .. } = &site;
    rig.amazon.set_latency(Duration::from_millis(50));

    let ((node, reads), ledger) = Load::run(&site, Duration::from_millis(5), |load| {
        for kill in 1..=kills {
            let mut process = Process::spawn(&mut rig.command(&["run"]));
            if kill % 10 == 3 {
                // While it starts, and recovers from the last kill.
                up_to(100);
            } else {
                load.send_to(Some(process.await_log("listening on ")));
                up_to(1500);
                load.send_to(None);
            }
            process.stop(Signal::SIGKILL).never_says("panicked");

            // After the other kills, the service is the first to open the database, and finds the lease taken.
            if kill % 2 == 1 || kill == kills {
                rig.run("verify").exits(0);
                // This and the next stand for 10 and 30 s of waiting, without which few kills would meet any work.
                database.column("UPDATE nodes SET expires_at = 0");
            }
            site.queues().iter().for_each(|queue| queue.time_out_all());
        }
        let (reads, mut node) = (rig.reads(), rig.start());
        load.send_to(Some(node.process.await_log("listening on ")));
        (node, reads)
    });
    site.assert_converges(node, &ledger);

    let stored = site.stored_ids();
    let distinct = BTreeSet::from_iter(stored.iter().cloned());
    assert_eq!(ledger.events.difference(&distinct).next(), None, "an acknowledged event was lost");
    assert_eq!(stored.len(), ledger.events.len(), "an event was stored twice");
    let unexplained = "(SELECT sum(generation) FROM listings) - (SELECT count(*) FROM inbox)";
    assert_eq!(database.column(&format!("SELECT CAST({unexplained} AS TEXT)")), ["0"], "generations");
    assert_eq!(rig.json(&["status"])["held"], 0);

    let (name, events, unanswered, repeats) =
        (database.name(), stored.len(), ledger.unanswered, ledger.repeats);
    println!(
        "{name}: {kills} kills, {events} events, none lost or doubled; {unanswered} requests cut off, which had \
         stored {repeats} events; {reads} calls to Amazon by killed services"
    );
    assert!(kills < 100 || (repeats > 0 && reads > 0), "the kills met no commit, or no read");
}

#[test]
fn guarantee_01_kill_9_under_load_loses_nothing_on_sqlite() {
    survives(Database::sqlite(), 5);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn guarantee_01_kill_9_under_load_loses_nothing_on_postgres() {
    survives(Database::postgres(), 5);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_on_sqlite() {
    survives(Database::sqlite(), 200);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_on_postgres() {
    survives(Database::postgres(), 200);
}
