//! One service for twenty minutes, with trouble after trouble. What it uses must not grow. This reads Linux's `/proc`.

use std::collections::BTreeSet;
use std::fs;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use super::load::Load;
use super::troubles::TROUBLES;
use super::{Database, Site};
use crate::rig::Node;

const LENGTH: Duration = Duration::from_mins(20);
const SAMPLE_EVERY: Duration = Duration::from_secs(1);
const BETWEEN_TROUBLES: Duration = Duration::from_secs(6);
/// What people and programs look at.
const PAGES: [&str; 5] = ["/v1/status", "/v1/listings", "/v1/assignments", "/v1/changes", "/v1/held"];

/// A database that only grew would fill SQLite's caches for hours, and hide a leak behind them.
const RETENTION: &str =
    "\n[retention]\nidentities = \"2m\"\nfeed = \"2m\"\nheld = \"2m\"\nhistory = \"2m\"\nproblems = \"2m\"\n";
const SWEEPS: &str = "recent_every = \"20s\"\ndiscover_every = \"1m\"\nmax_age = \"2m\"";

/// Something that a service uses, sampled.
struct Gauge {
    name: &'static str,
    /// How far it may rise by chance, beyond a tenth.
    slack: u64,
    samples: Vec<u64>,
}

impl Gauge {
    /// The median of each quarter of the run.
    fn quarters(&self) -> [u64; 4] {
        let length = self.samples.len() / 4;
        [0, 1, 2, 3].map(|quarter| {
            *self.samples[quarter * length..][..length].to_vec().select_nth_unstable(length / 2).1
        })
    }

    /// The first quarter is for warming up.
    fn is_flat(&self) -> bool {
        let [_, settled, _, last] = self.quarters();
        last <= settled + settled / 10 + self.slack
    }
}

/// Samples until `stop`'s sender is dropped.
fn watch(pid: u32, database: &Database, stop: mpsc::Receiver<()>) -> Vec<Gauge> {
    let mut gauges =
        [("memory, KiB", 1024), ("file descriptors", 2), ("threads", 2), ("write-ahead log, KiB", 1024)]
            .map(|(name, slack)| Gauge { name, slack, samples: Vec::new() });
    while stop.recv_timeout(SAMPLE_EVERY) == Err(RecvTimeoutError::Timeout) {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let field =
            |name| status.split(name).nth(1).and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as u64;
        // The program's own code is left out: the system pages that in and out as it likes.
        let now = [
            field("RssAnon:"),
            Some(descriptors),
            field("Threads:"),
            database.log_bytes().map(|it| it >> 10),
        ];
        gauges.iter_mut().zip(now).for_each(|(gauge, sample)| gauge.samples.extend(sample));
    }
    assert!(!gauges[0].samples.is_empty(), "the system tells nothing of memory");
    gauges.into_iter().filter(|gauge| !gauge.samples.is_empty()).collect()
}

fn look(node: &Node) {
    for page in PAGES {
        let (status, body) = node.request("GET", page, "");
        assert!(matches!(status, 200 | 503), "{page}: {status} {body}");
    }
}

fn soak(database: Database) {
    let site = Site::new(database);
    site.rig.edit("enabled = false", SWEEPS);
    site.rig.append(RETENTION);
    site.rig.amazon.set_latency(Duration::from_millis(50));
    // As the files in deploy/ set it. What more arenas keep of freed memory looks like a leak until each has filled.
    let mut node = Node::start(site.rig.command(&["run"]).env("MALLOC_ARENA_MAX", "2"));
    let (mut stored, mut troubles) = (BTreeSet::new(), 0);

    let (gauges, ledger) = Load::run(&site, Duration::from_millis(400), |load| {
        load.send_to(Some(node.process.await_log("listening on ")));
        thread::scope(|scope| {
            let ((running, stop), pid, database) = (mpsc::channel(), node.process.id(), &site.database);
            let (watcher, start) = (scope.spawn(move || watch(pid, database, stop)), Instant::now());
            while start.elapsed() < LENGTH {
                TROUBLES[troubles % TROUBLES.len()](&site, &mut node);
                troubles += 1;
                sleep(BETWEEN_TROUBLES);
                look(&node);
                // Before retention removes them.
                stored.extend(site.stored_ids());
            }
            drop(running);
            watcher.join().unwrap()
        })
    });

    let (name, events, reads) = (site.database.name(), ledger.events.len(), site.rig.reads());
    println!(
        "{name}: {troubles} troubles, {events} events, {reads} reads, {} requests refused",
        ledger.unanswered
    );
    for gauge in &gauges {
        let most = gauge.samples.iter().max().unwrap();
        println!("{name}: {}: median by quarter {:?}, at most {most}", gauge.name, gauge.quarters());
    }
    stored.extend(site.stored_ids());
    site.assert_converges(node, &ledger);
    stored.extend(site.stored_ids());
    assert_eq!(ledger.events.difference(&stored).next(), None, "an acknowledged event was lost");
    gauges.iter().for_each(|gauge| assert!(gauge.is_flat(), "{name}: {} grew", gauge.name));
}

#[test]
#[ignore = "takes twenty minutes: run scripts/faults"]
fn full_size_on_sqlite() {
    soak(Database::sqlite());
}

#[test]
#[ignore = "takes twenty minutes: run scripts/faults"]
fn full_size_on_postgres() {
    soak(Database::postgres());
}

#[test]
fn a_leak_is_not_flat_but_warming_up_and_spikes_are() {
    let is_flat =
        |at: fn(u64) -> u64| Gauge { name: "", slack: 2, samples: (0..1200).map(at).collect() }.is_flat();
    assert!(is_flat(|second| second.min(250)));
    assert!(is_flat(|second| if second % 100 < 10 { second } else { 30 }));
    assert!(!is_flat(|second| 30 + second / 100), "one descriptor lost in each round of troubles");
}
