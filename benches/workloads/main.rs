//! Each workload beside its peer, in one run. `scripts/bench` sets it up, and `docs/performance.md` has the method.

mod far;
mod intake;
mod large;
mod peers;
#[path = "../../tests/it/cluster/postgres.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod postgres;
mod reads;
mod relay;
#[path = "../../tests/it/rig/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of the rig")]
mod rig;
mod scale;
mod stores;
mod warehouse;
mod writes;

use std::time::{Duration, Instant};

type Workload = fn(&mut Table);

const WORKLOADS: [(&str, Workload); 19] = [
    ("backlog", reads::backlog),
    ("live", reads::live),
    ("idle", reads::idle),
    ("stores", stores::stores),
    ("first-sweep", stores::first_sweep),
    ("file", intake::file),
    ("http", intake::http),
    ("postgres", intake::postgres),
    ("sqs", intake::sqs),
    ("scale", scale::scale),
    ("large-sqlite", large::sqlite),
    ("large-postgres", large::postgres),
    ("sellers", reads::sellers),
    ("far-owners", far::owners),
    ("far-sellers", far::sellers),
    ("far-catalog", far::catalog),
    ("writes", writes::writes),
    ("imports", warehouse::imports),
    ("check", warehouse::check),
];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let asked: Vec<_> = arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    let names = WORKLOADS.map(|(name, _)| name);
    assert!(asked.iter().all(|name| names.contains(&name.as_str())), "the workloads are {names:?}");

    println!("| Workload | trueshelf | Against | Result | Target | |\n|---|---|---|---|---|---|");
    for (name, run) in WORKLOADS {
        if asked.is_empty() || asked.iter().any(|it| *it == name) {
            run(&mut Table { workload: name });
        }
    }
}

struct Table {
    /// Named in its first row only.
    workload: &'static str,
}

impl Table {
    fn row(&mut self, ours: String, against: String, result: String, target: &str, is_met: bool) {
        let workload = std::mem::take(&mut self.workload);
        let verdict = if is_met { "met" } else { "**missed**" };
        println!("| {workload} | {ours} | {against} | {result} | {target} | {verdict} |");
    }

    /// Both in events a second.
    fn rates(&mut self, ours: f64, (peer, theirs): (&str, f64), least: f64) {
        let ratio = ours / theirs;
        let target = format!("≥ {least}×");
        self.row(
            format!("{ours:.0} events/s"),
            format!("{peer}: {theirs:.0}"),
            format!("{ratio:.2}×"),
            &target,
            ratio >= least,
        );
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}
