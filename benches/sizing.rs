//! What a node and its database spend on events, listings and sellers. Linux only.
//!
//! Run it with `cargo bench --bench sizing`, on an otherwise idle machine. It uses SQLite, or the empty
//! local PostgreSQL database in `SIZING_DATABASE`, which it leaves filled.

#[path = "../tests/it/rig/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of the rig")]
mod rig;

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use trueshelf_sim::{AmazonOptions, Catalog, US};

use rig::{Rig, lines, seller_section};

const SELLERS: u32 = 50;
const LISTINGS: u32 = 50_000;
const IDLE_SELLERS: u32 = 2_000;
const GIVE_UP_AFTER: Duration = Duration::from_mins(5);
/// Linux counts processor time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let database = std::env::var("SIZING_DATABASE").unwrap_or("shelf.db".to_owned());
    let rig = Rig::on(&database, AmazonOptions { latency: Duration::from_millis(50), ..Default::default() });
    let configure = |sellers| {
        rig.configure((0..sellers).fold(rig.config(), |text, n| text + &seller_section(&seller(n))))
    };
    configure(SELLERS);

    let key = |number: u32| (seller(number % SELLERS), format!("SKU-{number:06}"));
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    let created = (0..LISTINGS)
        .map(key)
        .flat_map(|(seller, sku)| rig.amazon.put(&seller, US, &sku, catalog.sample(&sku)));
    rig.write("first.jsonl", lines(created));
    rig.write(
        "second.jsonl",
        lines((0..LISTINGS).map(key).map(|(seller, sku)| rig.amazon.announce(&seller, US, &sku))),
    );
    let started = Instant::now();
    let events = rig.json(&["ingest", "first.jsonl", "second.jsonl"])["accepted"].as_f64().unwrap();
    println!("Intake     {:.0} events a second, from a file", events / started.elapsed().as_secs_f64());

    let started = Instant::now();
    let node = rig.start();
    node.await_ownership();
    let pid = node.status()["nodes"][0]["pid"].to_string();
    let before = Spent::now(&pid);
    while node.status()["dirty"] != 0 {
        assert!(started.elapsed() < GIVE_UP_AFTER, "the backlog didn't clear");
        sleep(Duration::from_secs(1));
    }
    let seconds = started.elapsed().as_secs_f64();
    let spent = Spent::now(&pid).since(&before);
    let each = |seconds: f64| 1000.0 * seconds / f64::from(LISTINGS);
    println!(
        "Reads      {:.0} listings a second; {} calls throttled",
        f64::from(LISTINGS) / seconds,
        rig.amazon.calls().throttled
    );
    println!(
        "Each read  {:.2} ms of the node's processor, {:.2} ms of a server's",
        each(spent.node),
        each(spent.rest)
    );
    println!("Memory     {} at most", peak_memory(&pid));
    let started = Instant::now();
    node.status();
    println!("Status     {:.0?}, over {LISTINGS} listings", started.elapsed());
    node.stop(Signal::SIGTERM).exits(0);
    if database.contains("://") {
        print_table_sizes(&database);
    }

    configure(IDLE_SELLERS);
    let node = rig.start();
    node.await_ownership();
    let pid = node.status()["nodes"][0]["pid"].to_string();
    sleep(Duration::from_secs(3));
    let before = Spent::now(&pid);
    sleep(Duration::from_secs(10));
    let Spent { node, rest } = Spent::now(&pid).since(&before);
    println!(
        "Idle       {IDLE_SELLERS} sellers: {:.0}% of a core in the node, {:.0}% in a server; {}",
        node * 10.0,
        rest * 10.0,
        peak_memory(&pid)
    );
}

fn seller(number: u32) -> String {
    format!("A{number:013}")
}

/// Seconds of processor time.
struct Spent {
    node: f64,
    /// All but the node's and this process's, and so the database server's.
    rest: f64,
}

impl Spent {
    fn now(node: &str) -> Self {
        let seconds = |file: &str, fields: &[usize]| {
            let text = std::fs::read_to_string(format!("/proc/{file}")).unwrap();
            let words: Vec<_> = text.split_whitespace().collect();
            fields.iter().map(|&field| words[field].parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND
        };
        let [node, own] = [node, "self"].map(|process| seconds(&format!("{process}/stat"), &[13, 14]));
        Self { node, rest: seconds("stat", &[1, 2, 3, 6, 7]) - node - own }
    }

    fn since(&self, before: &Self) -> Self {
        Self { node: self.node - before.node, rest: (self.rest - before.rest).max(0.0) }
    }
}

fn peak_memory(pid: &str) -> String {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    format!("{} MB", line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1000)
}

fn print_table_sizes(database: &str) {
    for table in ["inbox", "listings", "snapshots", "changes"] {
        let sql = format!("SELECT pg_total_relation_size('{table}') / count(*) FROM {table}");
        let output = Command::new("psql").args(["-XAtc", &sql, database]).output().unwrap();
        println!(
            "Disk       {} bytes a row of `{table}`, with its indexes",
            String::from_utf8_lossy(&output.stdout).trim()
        );
    }
}
