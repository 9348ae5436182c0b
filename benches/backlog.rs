//! How close a backlog's verification comes to the limit that Amazon's quota sets.
//!
//! Run it with `cargo bench --bench backlog`.

#[path = "../tests/it/rig/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of the rig")]
mod rig;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use trueshelf_sim::{AmazonOptions, Listing, US};

use rig::{Rig, SELLER, lines};

const LISTINGS: u32 = 2_000;
const EVENTS: u32 = 10_000;
const SKUS_PER_SEARCH: u32 = 20;
const LATENCY: Duration = Duration::from_millis(50);
const WORST_RATIO: f64 = 1.1;
const WORST_THROTTLED: f64 = 0.02;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let options = AmazonOptions { latency: LATENCY, ..AmazonOptions::default() };
    let allowed = f64::from(LISTINGS / SKUS_PER_SEARCH - options.burst) / options.rate;
    let rig = Rig::on("shelf.db", options);

    let sku = |number: u32| format!("SKU-{:04}", number % LISTINGS);
    for number in 0..LISTINGS {
        rig.list(&sku(number), Listing::new(&format!("Product {number}")));
    }
    let events = lines((0..EVENTS).map(|number| rig.amazon.announce(SELLER, US, &sku(number))));
    rig.ingest(events).exits(0).prints(&format!("{EVENTS} accepted"));

    let started = Instant::now();
    let node = rig.start();
    node.await_clean();
    let seconds = started.elapsed().as_secs_f64();
    rig.assert_copy_equals_amazon();

    let calls = rig.amazon.calls();
    let (ratio, throttled) = (seconds / allowed, calls.throttled as f64 / rig.reads() as f64);
    println!("Backlog    {EVENTS} events over {LISTINGS} listings; the copy equals Amazon");
    println!("Time       {seconds:.2} s, {ratio:.3} times the {allowed:.1} s that the search quota allows");
    println!("Calls      {} searches and {} gets", calls.searches, calls.gets);
    println!("Throttled  {}, or {:.1}%", calls.throttled, throttled * 100.0);
    if ratio > WORST_RATIO || throttled > WORST_THROTTLED {
        eprintln!("failed: the limits are {WORST_RATIO} times and {}% throttled", WORST_THROTTLED * 100.0);
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
