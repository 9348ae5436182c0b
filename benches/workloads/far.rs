//! PostgreSQL on another machine, where each round trip counts.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use nix::sys::signal::Signal;
use serde_json::json;
use tokio::task::JoinSet;
use trueshelf_sim::{AmazonOptions, Catalog, Listing, US};
use url::Url;

use crate::postgres::Schema;
use crate::reads::{LATENCY, QUOTA};
use crate::rig::{Node, Rig, TOKEN, client, lines, runtime, seller_section, until, within};
use crate::warehouse::{add_bins, peak_mb};
use crate::{Table, millis, percentile, relay, timed};

const ROUND_TRIP: Duration = Duration::from_millis(10);

/// A rig whose database is close by until it is moved away, so that filling it takes no longer than it must.
struct Site {
    rig: Rig,
    database: Schema,
    sellers: Vec<String>,
}

impl Site {
    fn with_sellers(count: usize) -> Self {
        let database = Schema::new();
        let rig = Rig::on(&database.url, AmazonOptions { latency: LATENCY, ..AmazonOptions::default() });
        let sellers = Vec::from_iter((0..count).map(|number| format!("A{number:013}")));
        rig.append(&sellers.iter().map(|seller| seller_section(seller)).collect::<String>());
        Self { rig, database, sellers }
    }

    fn move_database_away(&self) {
        let mut url = Url::parse(&self.database.url).unwrap();
        let relay = relay::start(url.socket_addrs(|| Some(5432)).unwrap()[0], ROUND_TRIP);
        url.set_ip_host(relay.ip()).unwrap();
        url.set_port(Some(relay.port())).unwrap();
        self.rig.edit(&self.database.url, url.as_str());
    }

    /// Gives each seller as many listings as `count` says of its number, and has them all read once.
    fn fill(&self, count: impl Fn(usize) -> usize) {
        let amazon = &self.rig.amazon;
        let mut catalog = Catalog::new(amazon.clone(), 1);
        let sellers = self.sellers.iter().enumerate();
        let keys = sellers.flat_map(|(number, it)| (0..count(number)).map(move |n| (it, format!("SKU-{n}"))));
        self.rig
            .ingest(lines(keys.flat_map(|(it, sku)| amazon.put(it, US, &sku, catalog.sample(&sku)))))
            .exits(0);
        let node = self.rig.start();
        within(Duration::from_mins(10), "each listing has been read", || {
            sleep(Duration::from_secs(1));
            self.count("SELECT count(*) FROM listings WHERE verified_at IS NULL") == 0
        });
        node.stop(Signal::SIGTERM);
        // As autovacuum would have by now.
        self.database.sql("ANALYZE listings, snapshots, problems, leases");
    }

    /// Gives every listing a new title, and an event for each.
    fn change_all(&self) -> String {
        let amazon = &self.rig.amazon;
        lines(amazon.keys().into_iter().map(|(seller, store, sku)| {
            let listing = amazon.listing(&seller, &store, &sku).unwrap();
            amazon.put(&seller, &store, &sku, Listing { title: format!("New {}", listing.title), ..listing });
            amazon.announce(&seller, &store, &sku)
        }))
    }

    fn count(&self, query: &str) -> usize {
        self.database.sql(query).parse().unwrap()
    }

    /// Waits until each seller has had a read saved that began `since` then, and `nodes` share the sellers evenly.
    fn await_reads(&self, since: Timestamp, nodes: usize) {
        let since = since.as_millisecond();
        let read = format!("SELECT count(DISTINCT seller_id) FROM listings WHERE verified_at >= {since}");
        let shares = format!(
            "SELECT count(*) FROM (SELECT 1 FROM leases JOIN nodes ON id = holder
             WHERE kind = 'seller' AND expires_at > extract(epoch FROM now()) * 1000
             GROUP BY holder HAVING count(*) >= {}) AS even",
            self.sellers.len() / nodes
        );
        until("every seller is owned and being read", || {
            sleep(Duration::from_millis(200));
            self.count(&read) == self.sellers.len() && self.count(&shares) == nodes
        });
    }
}

pub(crate) fn owners(table: &mut Table) {
    const WITHIN: Duration = Duration::from_secs(15);
    let site = Site::with_sellers(1000);
    let rig = &site.rig;
    // One listing takes a get, and six a search.
    site.fill(|seller| [1, 6][seller % 2]);
    let mut report = |time: Duration, since: &str, sellers: f64| {
        let floor = format!("The quota's {:.1} s for {sellers} sellers", sellers / 2.0 / QUOTA);
        table.row(format!("{time:.1?} {since}"), floor, String::new(), "≤ 15 s", time <= WITHIN);
    };
    rig.ingest(site.change_all()).exits(0);
    rig.edit("enabled = false", "enabled = true");
    site.move_database_away();

    let started = Instant::now();
    let started_at = Timestamp::now();
    let [doomed, survivor]: [Node; 2] =
        scope(|scope| [(); 2].map(|()| scope.spawn(|| rig.start())).map(|node| node.join().unwrap()));
    site.await_reads(started_at, 2);
    report(started.elapsed(), "from the start of two nodes", 1000.0);

    sleep(Duration::from_secs(10));
    let events = site.change_all();
    let takeover = timed(|| {
        doomed.stop(Signal::SIGKILL);
        let died_at = Timestamp::now();
        survivor.push(events);
        site.await_reads(died_at, 1);
    });
    report(takeover, "from the death of one, whose leases last 10 s", 500.0);
}

pub(crate) fn sellers(table: &mut Table) {
    const LISTINGS: usize = 300;
    let site = Site::with_sellers(200);
    let rig = &site.rig;
    site.fill(|_| LISTINGS);
    rig.ingest(site.change_all()).exits(0);
    site.move_database_away();

    let node = rig.start();
    let look = || {
        let saved = site.count("SELECT count(*) FROM listings WHERE applied_generation = generation");
        (Instant::now(), saved, processor_ticks())
    };
    sleep(Duration::from_secs(5));
    let (from, before, ticks_before) = look();
    sleep(Duration::from_secs(20));
    let (to, after, ticks) = look();

    let rate = (after - before) as f64 / (to - from).as_secs_f64();
    let share = 100.0 * rate / (20.0 * QUOTA);
    let busy = 100.0 - 100.0 * (ticks.idle - ticks_before.idle) / (ticks.all - ticks_before.all);
    table.row(
        format!("{rate:.0} changed listings saved/s"),
        format!("The application's {QUOTA} searches of 20"),
        format!("{share:.1}%, with the cores {busy:.0}% busy"),
        "≥ 90%, or cores ≥ 95% busy",
        share >= 90.0 || busy >= 95.0,
    );
    let memory = peak_mb(&node.process).unwrap();
    table.row(
        format!("{memory} MB resident at most"),
        String::new(),
        String::new(),
        "≤ 512 MB",
        memory <= 512,
    );
}

struct Ticks {
    /// With the time spent waiting for the disk.
    idle: f64,
    all: f64,
}

/// Of all cores, since the machine started.
fn processor_ticks() -> Ticks {
    let stat = std::fs::read_to_string("/proc/stat").unwrap();
    let ticks: Vec<f64> = stat.split_whitespace().skip(1).take(8).map(|it| it.parse().unwrap()).collect();
    Ticks { idle: ticks[3] + ticks[4], all: ticks.iter().sum() }
}

pub(crate) fn catalog(table: &mut Table) {
    const CLIENTS: usize = 32;
    const EACH: usize = 150;
    const WAREHOUSES: [&str; 2] = ["W1", "W2"];
    let site = Site::with_sellers(0);
    add_bins(&site.rig, WAREHOUSES.len(), CLIENTS * EACH);
    site.move_database_away();
    let node = site.rig.start();
    node.await_ownership();

    let http = client();
    let started = Instant::now();
    let waits = runtime().block_on(async {
        let mut clients = JoinSet::new();
        for sender in 0..CLIENTS {
            let request = http.post(format!("{}/v1/catalog-events", node.url)).bearer_auth(TOKEN);
            clients.spawn(async move {
                let mut waits = Vec::new();
                for number in 0..EACH {
                    // Two new products, and then a change to one of them.
                    let is_change = number % 3 == 2;
                    let sku = format!("SKU-{sender}-{}", number - usize::from(is_change));
                    let status =
                        json!({"active": true, "published": is_change, "activeWarehouses": WAREHOUSES});
                    let data = json!({"sku": sku, "country": "US", "barcode": sku, "statusInfo": status});
                    let event =
                        json!({"id": format!("{sender}-{number}"), "type": "PRODUCT_CHANGED", "data": data});
                    let sent = Instant::now();
                    let answer = request.try_clone().unwrap().json(&event).send().await.unwrap();
                    assert_eq!(answer.json::<serde_json::Value>().await.unwrap()["accepted"], 1);
                    waits.push(millis(sent.elapsed()));
                }
                waits
            });
        }
        clients.join_all().await.concat()
    });
    let rate = waits.len() as f64 / started.elapsed().as_secs_f64();
    let assigned = site.count("SELECT count(*) FROM assignments WHERE state = 'assigned'");
    assert_eq!(assigned, CLIENTS * EACH / 3 * 2 * WAREHOUSES.len());
    table.row(
        format!("{rate:.0} events/s from {CLIENTS} clients"),
        String::new(),
        format!("95% answered in {:.0} ms", percentile(waits, 95)),
        "≥ 200/s",
        rate >= 200.0,
    );
}
