//! How fast events become durable.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use trueshelf_core::event::{Record, Scope, SellerScope, decode};
use trueshelf_sim::{self as sim, AmazonOptions, Catalog, SqsOptions, US};
use trueshelf_store::{Arrival, Database, Outcome, Store};

use crate::peers::{self, Scratch};
use crate::rig::{Process, Rig, SELLER, TOKEN, lines, queue_section, runtime, until};
use crate::{Table, percentile, timed};

const LAB: &str = "Python, a commit for each";
const CONNECTIONS: usize = 64;
/// As many as `ingest` puts in one commit: 8 MiB of them.
const BATCH: usize = 9270;

/// So many different events, over a fifth as many listings, in random order.
fn events(count: usize) -> Vec<String> {
    let rig = Rig::new();
    let sku = |number| format!("SKU-{:06}", number % (count / 5));
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    (0..count / 5).map(sku).for_each(|sku| drop(rig.amazon.put(SELLER, US, &sku, catalog.sample(&sku))));
    let mut skus: Vec<_> = (0..count).map(sku).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut skus);
    skus.iter().map(|sku| lines([rig.amazon.announce(SELLER, US, sku)])).collect()
}

/// The contenders take turns, three times, and each gets its median.
fn in_turns<const N: usize>(contenders: [&dyn Fn() -> f64; N]) -> [f64; N] {
    let rounds = [(); 3].map(|()| contenders.map(|run| run()));
    std::array::from_fn(|index| percentile(rounds.map(|round| round[index]).into(), 50))
}

fn best(rates: impl IntoIterator<Item = f64>) -> f64 {
    rates.into_iter().fold(0.0, f64::max)
}

fn with_file(database: &str, events: &[String]) -> Rig {
    let rig = Rig::on(database, AmazonOptions::default());
    rig.write("events", events.concat());
    std::fs::File::open(rig.path("events")).unwrap().sync_all().unwrap();
    rig
}

/// The whole command is timed.
fn ingest(database: &str, events: &[String]) -> f64 {
    let rig = with_file(database, events);
    rig.run("migrate").exits(0);
    events.len() as f64
        / timed(|| assert_eq!(rig.json(&["ingest", "events"])["accepted"], events.len())).as_secs_f64()
}

fn lab(events: &[String]) -> f64 {
    peers::rate(&with_file("unused", events), "lab.py", &["lab.db", "events"])
}

fn sql_alone(events: &[String]) -> f64 {
    let seller = SellerScope { marketplaces: vec![US.parse().unwrap()], ..SellerScope::default() };
    let sellers = [(SELLER.parse().unwrap(), vec![seller])].into();
    let scope = Scope { application_id: Some(sim::APPLICATION_ID.into()), sellers, ..Scope::default() };
    let decoded = |batch: &[String]| {
        batch.iter().map(|line| decode(Record::whole(line.trim_end().as_bytes()), &scope)).collect()
    };
    let arrivals: Vec<_> = events
        .chunks(BATCH)
        .map(|batch| Arrival { origin: "bench".into(), verdicts: decoded(batch) })
        .collect();

    let folder = tempfile::tempdir().unwrap();
    let database = Database::Sqlite(folder.path().join("shelf.db"));
    let store = runtime()
        .block_on(Store::open(&database, Arc::new(Timestamp::now), &mut fastrand::Rng::new()))
        .unwrap();
    let store_all = || {
        for arrival in arrivals {
            assert_eq!(runtime().block_on(store.ingest(arrival)).unwrap()[0], Outcome::Accepted);
        }
    };
    events.len() as f64 / timed(store_all).as_secs_f64()
}

pub(crate) fn file(table: &mut Table) {
    let all = events(200_000);
    let few = events(10_000);
    let [ours, lab, sql] = in_turns([&|| ingest("shelf.db", &all), &|| lab(&few), &|| sql_alone(&all)]);
    table.rates(ours, (LAB, lab), 10.0);
    table.rates(ours, ("Our SQL, with no decoding", sql), 0.7);
}

pub(crate) fn http(table: &mut Table) {
    let all = events(64_000);
    let few = events(12_800);
    let ours = || {
        let rig = Rig::new();
        let node = rig.start();
        let rate = push_all(&node.url, &all);
        assert_eq!(node.status()["inbox"], all.len());
        rate
    };
    let theirs = || {
        let rig = Rig::new();
        let mut server = Process::spawn(&mut peers::command(&rig, "lab_server.py", &["lab.db"]));
        let rate = push_all(&server.await_log("listening on "), &few);
        let lab = rusqlite::Connection::open(rig.path("lab.db")).unwrap();
        assert_eq!(lab.query_row("SELECT count(*) FROM inbox", [], |row| row.get(0)), Ok(few.len() as u32));
        rate
    };
    let [ours, theirs] = in_turns([&ours, &theirs]);
    table.rates(ours, (&format!("{LAB}, behind Uvicorn"), theirs), 10.0);
}

/// Gives the events a second.
fn push_all(url: &str, events: &[String]) -> f64 {
    let shares = Vec::from_iter(events.chunks(events.len() / CONNECTIONS).map(<[String]>::to_vec));
    let mut connections = JoinSet::new();
    let time = timed(|| {
        for share in shares {
            connections.spawn_on(push_singly(url.replace("http://", ""), share), runtime().handle());
        }
        runtime().block_on(connections.join_all());
    });
    events.len() as f64 / time.as_secs_f64()
}

/// On a bare socket, since a real client would take much of the processor from what it measures.
async fn push_singly(address: String, events: Vec<String>) {
    let mut socket = TcpStream::connect(address).await.unwrap();
    let mut answer = Vec::with_capacity(512);
    for event in events {
        let request = format!(
            "POST /v1/events HTTP/1.1\r\nhost: x\r\nx-api-key: {TOKEN}\r\ncontent-length: {}\r\n\r\n{event}",
            event.len()
        );
        socket.write_all(request.as_bytes()).await.unwrap();
        answer.clear();
        while !answer.ends_with(b"}") {
            assert!(socket.read_buf(&mut answer).await.unwrap() > 0);
        }
        assert!(answer.starts_with(b"HTTP/1.1 200"));
    }
}

pub(crate) fn postgres(table: &mut Table) {
    let all = events(100_000);
    let few = events(5_000);
    let graphile = |events: &[String], settings: [[&str; 2]; 3]| {
        let rig = with_file("unused", events);
        best(settings.map(|[batch, connections]| {
            peers::rate(&rig, "graphile.js", &[&Scratch::new().url, "events", batch, connections])
        }))
    };
    let [ours, singly, batched] = in_turns([
        &|| ingest(&Scratch::new().url, &all),
        &|| graphile(&few, [["1", "1"], ["1", "4"], ["1", "16"]]),
        &|| graphile(&all, [["1000", "1"], ["1000", "2"], ["5000", "2"]]),
    ]);
    table.rates(ours, ("Graphile Worker, event by event", singly), 10.0);
    table.rates(ours, ("Graphile Worker, batched", batched), 1.5);
}

pub(crate) fn sqs(table: &mut Table) {
    let events = events(20_000);
    // From the first delete to the last, which leaves out the start of either program.
    let drain = |start: &dyn Fn(&Rig, &Scratch, &sim::SqsQueue) -> Process| {
        let database = Scratch::new();
        let latency = Duration::from_millis(20);
        let rig = Rig::with(
            &database.url,
            AmazonOptions::default(),
            SqsOptions { latency, ..SqsOptions::default() },
        );
        let queue = rig.sqs.create_queue("events");
        events.iter().for_each(|event| queue.send(event.trim_end()));
        let _consumer = start(&rig, &database, &queue);
        until("it has begun", || queue.depth().total() < events.len());
        let left = queue.depth().total();
        let time = timed(|| until("the queue is empty", || queue.depth().total() == 0));
        assert_eq!(database.events(), events.len());
        left as f64 / time.as_secs_f64()
    };
    let ours = |pollers| {
        drain(&|rig, _, queue| {
            rig.append(&format!("{}pollers = {pollers}\n", queue_section(&queue.arn())));
            Process::spawn(&mut rig.command(&["run"]))
        })
    };
    let theirs = |pollers: &str| {
        drain(&|rig, database, _| {
            let queue = format!("{}/{}/events", rig.endpoint, sim::AWS_ACCOUNT_ID);
            Process::spawn(&mut peers::command(rig, "consumer.js", &[&database.url, &queue, pollers]))
        })
    };
    let [ours, theirs] = in_turns([&|| best(["32", "64"].map(ours)), &|| best(["32", "64"].map(theirs))]);
    table.rates(ours, ("sqs-consumer", theirs), 1.0);
}
