//! The real engine and store in seeded histories of faults, checked against a model of the guarantees.
//!
//! A history has one thread, a paused clock and one database in memory, so its seed decides all of it.
//! [`traffic`], the [`repricer`] and [`faults`] make things happen, each [`process`] tells the [`model`] what
//! crosses its edge, and the [`journal`] tells it what each commit wrote. Some histories end with an [`incident`].
//!
//! This is a test program of its own so that `scripts/simulate` and `scripts/sabotage` build nothing else.

mod account;
mod cluster;
mod faults;
mod history;
mod incident;
mod journal;
mod model;
mod process;
mod repricer;
mod stage;
mod traffic;
mod turnstile;
#[allow(dead_code, reason = "the other test program uses the rest")]
#[path = "../it/wires.rs"]
mod wires;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use strum::VariantArray;

use model::Sight;

const DEFAULT_SEEDS: Range<u64> = 0..150;
/// How much of a failed history is shown, unless it was asked for alone.
const LINES_SHOWN: usize = 40;

/// `TRUESHELF_SEEDS` is a range such as `0..10000`, or one seed.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("TRUESHELF_SEEDS") else { return DEFAULT_SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("TRUESHELF_SEEDS is a seed, or FROM..TO");
    match text.split_once("..") {
        Some((from, to)) => number(from)..number(to),
        None => number(&text)..number(&text) + 1,
    }
}

#[test]
fn every_guarantee_holds_in_every_history() {
    let seeds = seeds();
    let count = seeds.clone().count();
    assert!(count > 0, "TRUESHELF_SEEDS names no seed");
    let (next, sights, failures) =
        (AtomicU64::new(seeds.start), Mutex::new(BTreeMap::new()), Mutex::new(BTreeMap::new()));
    let work = || {
        while failures.lock().is_empty()
            && let seed = next.fetch_add(1, Relaxed)
            && seeds.contains(&seed)
        {
            let history = history::run(seed);
            if count == 1 {
                println!("{}", history.trace.join("\n"));
            }
            for (sight, times) in history.sights {
                *sights.lock().entry(sight).or_insert(0) += times;
            }
            if let Some(failure) = history.failure {
                let end = history.trace[history.trace.len().saturating_sub(LINES_SHOWN)..].join("\n");
                failures.lock().insert(seed, (failure, end));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });

    if let Some((seed, (failure, end))) = failures.into_inner().pop_first() {
        panic!("\n{end}\n\nseed {seed}: {failure}\nReplay it with `scripts/simulate {seed}`.");
    }
    let sights = sights.into_inner();
    println!("{count} histories passed: {sights:#?}");
    if count >= DEFAULT_SEEDS.count() {
        let unseen: Vec<_> = Sight::VARIANTS.iter().filter(|sight| !sights.contains_key(*sight)).collect();
        assert!(unseen.is_empty(), "no history had {unseen:?}, so they prove less than they claim");
    }
}

#[test]
fn a_seed_replays_its_history_exactly() {
    let mut before = Vec::new();
    // Twenty-five times fewer than are checked, since each runs twice.
    for seed in seeds().step_by(25) {
        let (first, second) = (history::run(seed).trace, history::run(seed).trace);
        assert_eq!(first.iter().zip(&second).find(|(one, other)| one != other), None, "seed {seed}");
        assert_eq!(first.len(), second.len(), "seed {seed}");
        assert_ne!(first, before, "seed {seed} makes no difference");
        before = first;
    }
}
