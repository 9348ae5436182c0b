//! What a sweep costs at Amazon's quota, and how long it keeps a fresh event waiting.
//!
//! Run it with `cargo bench --bench sweep`.

#[path = "../tests/it/rig/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of the rig")]
mod rig;

use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use trueshelf_sim::{AmazonOptions, Catalog, Listing, US};

use rig::{Process, Rig, SELLER, until};

const LISTINGS: u32 = 2_500;
const SKUS_PER_SEARCH: u32 = 20;
const EVENTS: u32 = 10;
/// No multiple of the quota's period, so that events come at different points of it.
const BETWEEN_EVENTS: Duration = Duration::from_millis(730);
const LATENCY: Duration = Duration::from_millis(50);
const WORST_WAIT: Duration = Duration::from_secs(1);
const WORST_CALLS: f64 = 1.2;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let rig = Rig::on("shelf.db", AmazonOptions { latency: LATENCY, ..AmazonOptions::default() });
    let sku = |number: u32| format!("SKU-{number:04}");
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    for sku in (0..LISTINGS).map(sku) {
        rig.list(&sku, catalog.sample(&sku));
    }
    let node = rig.start();
    node.await_ownership();

    let started = Instant::now();
    let mut sweep = Process::spawn(&mut rig.command(&["sweep"]));
    let batches = LISTINGS / SKUS_PER_SEARCH;
    until("a quarter is read", || rig.reads() >= u64::from(batches / 4));
    let mut waits = Vec::new();
    for number in 0..EVENTS {
        sleep(BETWEEN_EVENTS);
        // From all over the catalogue: some are read already, and some are far back in the line.
        let (sku, listing) = (number * (LISTINGS / EVENTS)..LISTINGS)
            .map(sku)
            .filter_map(|sku| rig.amazon.listing(SELLER, US, &sku).map(|listing| (sku, listing)))
            .find(|(_, listing)| listing.is_healthy())
            .unwrap();
        let event = rig.list(&sku, Listing { buyable: false, ..listing });
        let sent = Instant::now();
        node.push(event);
        until("the event is verified", || {
            let listing = &node.get(&format!("/v1/listings?sku={sku}"))["items"][0];
            listing["state"] == "not_buyable" && listing["freshness"] == "clean"
        });
        waits.push(sent.elapsed());
    }
    assert!(!sweep.has_ended(), "the sweep ended before the events did");
    sweep.wait().exits(0);
    let seconds = started.elapsed().as_secs_f64();
    rig.assert_copy_equals_amazon();

    let each: Vec<_> = waits.iter().map(|wait| wait.as_millis().to_string()).collect();
    waits.sort();
    let median = waits[waits.len() / 2];
    let worst = waits[waits.len() - 1];
    let calls = rig.amazon.calls();
    let ratio = rig.reads() as f64 / f64::from(batches);
    println!("Sweep      {LISTINGS} SKUs in {seconds:.2} s; the copy equals Amazon");
    println!(
        "Calls      {ratio:.3} for every {SKUS_PER_SEARCH} SKUs, the events' included: {} searches and {} gets; {} throttled",
        calls.searches, calls.gets, calls.throttled
    );
    println!("Events     verified after {} ms", each.join(", "));
    println!("           median {} ms, worst {} ms", median.as_millis(), worst.as_millis());
    if worst > WORST_WAIT || ratio > WORST_CALLS {
        eprintln!("failed: the limits are {WORST_WAIT:?} for an event and {WORST_CALLS} calls");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
