//! Whether a catalogue event costs more in a larger warehouse, and how long large imports take.
//!
//! Run it with `cargo bench --bench bins`. It uses SQLite, and then scratch schemas on the server in
//! `TRUESHELF_TEST_POSTGRES`, if that is set.

#[path = "../tests/it/cluster/postgres.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod postgres;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use trueshelf_core::event::Record;
use trueshelf_core::event::catalog::{self, MessageMetadata};
use trueshelf_core::warehouse::{Import, ImportRequest, StateCounts};
use trueshelf_store::{CatalogArrival, Database, Store};

const SIZES: [usize; 2] = [10_000, 100_000];
const WORST_RATIO: f64 = 1.5;
/// Events to a commit, and how many such commits are timed. A batch keeps the sync from hiding the rest.
const COMMITS: [(usize, usize); 2] = [(1, 200), (25, 32)];
/// The bins that one case uses up.
const EVENTS: usize = COMMITS[0].0 * COMMITS[0].1 + COMMITS[1].0 * COMMITS[1].1;

#[tokio::main]
async fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut worst =
        compare("SQLite", SIZES.map(|size| Database::Sqlite(folder.path().join(format!("{size}.db"))))).await;
    if std::env::var_os("TRUESHELF_TEST_POSTGRES").is_some() {
        let schemas = SIZES.map(|_| postgres::Schema::new());
        let databases = schemas.each_ref().map(|schema| Database::parse(&schema.url, folder.path()).unwrap());
        worst = worst.max(compare("PostgreSQL", databases).await);
    }
    if worst > WORST_RATIO {
        eprintln!("failed: the limit is {WORST_RATIO} times");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Takes a warehouse of each size from empty to full, and gives the worst ratio.
async fn compare(name: &str, [small, large]: [Database; 2]) -> f64 {
    println!("{name}");
    let mut sites = [Site::open(&small, SIZES[0]).await, Site::open(&large, SIZES[1]).await];
    let assigned = StateCounts { assigned: 1, ..StateCounts::default() };
    let waiting = StateCounts { waiting: 1, ..StateCounts::default() };
    let mut worst = measure("empty", &mut sites, assigned).await;
    for site in &mut sites {
        site.fill().await;
    }
    worst = worst.max(measure("nearly full, scattered", &mut sites, assigned).await);
    for site in &mut sites {
        site.open_the_end().await;
    }
    worst = worst.max(measure("nearly full, at the end", &mut sites, assigned).await);
    for site in &mut sites {
        site.lengthen_the_line().await;
    }
    worst = worst.max(measure("full, with a long line", &mut sites, waiting).await);
    sites[1].imports.iter().for_each(|line| println!("  {line}"));
    worst
}

/// The sizes take turns, so that whatever else the machine does falls on both alike.
async fn measure(case: &str, sites: &mut [Site; 2], each_event: StateCounts) -> f64 {
    let mut worst = 0.0_f64;
    for (events, commits) in COMMITS {
        let mut times = [Vec::new(), Vec::new()];
        for commit in 0..commits {
            for which in [commit % 2, 1 - commit % 2] {
                times[which].push(sites[which].announce(events, each_event).await);
            }
        }
        let [small, large] = times.map(|mut times| {
            times.sort();
            times[commits / 2].as_secs_f64() * 1e3 / events as f64
        });
        let ratio = large / small;
        println!(
            "  {case:24} {events:2} to a commit: {small:7.3} ms an event, then {large:7.3} ms: {ratio:.2} times"
        );
        worst = worst.max(ratio);
    }
    worst
}

/// One warehouse, in a database of its own.
struct Site {
    store: Store,
    bins: usize,
    rng: fastrand::Rng,
    /// How long each import took, in words.
    imports: Vec<String>,
}

impl Site {
    /// The last bins of the walk start blocked, to be the only free ones later.
    async fn open(database: &Database, bins: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let store = Store::open(database, Arc::new(Timestamp::now), &mut rng).await.unwrap();
        let mut site = Self { store, bins, rng, imports: Vec::new() };
        let rows = (0..bins).map(|number| format!("W1,B-{number},{}", number >= bins - EVENTS));
        site.import("bins", Import::Bins { auto: true }, "warehouse,bin,blocked", rows).await;
        site
    }

    /// Puts a product in each bin that is open, but for some at even distances.
    async fn fill(&mut self) {
        let open = EVENTS..self.bins - EVENTS;
        let step = open.len() / EVENTS;
        let taken: Vec<_> = open
            .filter(|number| !(number - EVENTS).is_multiple_of(step))
            .map(|number| (self.name(), number))
            .collect();
        assert_eq!(taken.len(), self.bins - 3 * EVENTS);
        let rows = taken.iter().map(|(sku, number)| format!("W1,{sku},B-{number}"));
        self.import("assignments", Import::Assignments { force: false }, "warehouse,sku,bin", rows).await;
        self.import_products("products with bins", taken.into_iter().map(|(sku, _)| sku).collect()).await;
    }

    async fn open_the_end(&mut self) {
        let rows = (self.bins - EVENTS..self.bins).map(|number| format!("W1,B-{number},no"));
        self.import("bins unblocked", Import::Bins { auto: true }, "warehouse,bin,blocked", rows).await;
    }

    /// As many wait as there are bins.
    async fn lengthen_the_line(&mut self) {
        let skus = (0..self.bins).map(|_| self.name()).collect();
        self.import_products("products that wait", skus).await;
    }

    async fn import_products(&mut self, what: &str, skus: Vec<String>) {
        let import = Import::Products { as_of: self.store.now(), complete: false };
        let rows = skus.iter().map(|sku| format!("US,{sku},yes,W1,INT-{sku}"));
        self.import(what, import, "country,sku,active,warehouses,barcode", rows).await;
    }

    async fn import(&mut self, what: &str, import: Import, header: &str, rows: impl Iterator<Item = String>) {
        let bytes = rows.fold(header.to_owned(), |file, row| file + "\n" + &row).into();
        let origin = "bench".to_owned();
        let actor = "bench".to_owned();
        let options = Default::default();
        let started = Instant::now();
        let report = self
            .store
            .import(ImportRequest { import, bytes, options, origin, actor, dry_run: false, previewed: None })
            .await;
        let seconds = started.elapsed().as_secs_f64();
        self.imports.push(format!("import of {} {what}: {seconds:.1} s", report.unwrap().rows));
    }

    /// Times one commit of new products, as from a queue.
    async fn announce(&mut self, events: usize, each_event: StateCounts) -> Duration {
        let now = self.store.now();
        let message = |_| {
            let sku = self.name();
            let status = json!({"published": true, "active": true, "activeWarehouses": ["W1"]});
            let data =
                json!({"sku": sku, "country": "US", "barcode": format!("INT-{sku}"), "statusInfo": status});
            let body = json!({"type": "PRODUCT_NEW", "data": data}).to_string();
            let metadata = MessageMetadata {
                id: Some(self.name()),
                sent_at: Some(now),
                sent_by: None,
                group: Some(sku),
            };
            catalog::decode(Record::whole(body.as_bytes()), Some(metadata), now)
        };
        let messages = (0..events).map(message).collect();
        let started = Instant::now();
        let receipts = self
            .store
            .ingest_catalog(CatalogArrival { origin: "bench".into(), actor: "bench".into(), messages })
            .await;
        let elapsed = started.elapsed();
        assert!(
            receipts.unwrap().iter().all(|receipt| receipt.changed == each_event),
            "the case is not as named"
        );
        elapsed
    }

    /// At random, so that events fall all over each index.
    fn name(&mut self) -> String {
        format!("{:016x}", self.rng.u64(..))
    }
}
