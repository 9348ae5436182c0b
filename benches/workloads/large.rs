//! A million listings of real size, on either database: text search, long pages, and the cost of a backlog.

use std::process::Command;
use std::sync::Arc;

use jiff::Timestamp;
use nix::sys::signal::Signal;
use tokio::task::JoinSet;
use trueshelf_sim::{AmazonOptions, Catalog};
use trueshelf_store::{Database, Store};

use crate::Table;
use crate::peers::Scratch;
use crate::postgres::{psql, succeed};
use crate::rig::{Node, Rig, SELLER, TOKEN, client, runtime};
use crate::scale::{median_time, peak_mb};

/// The listings that are really read. SQL copies the rest from them.
const MODELS: usize = 199;
const SELLERS: usize = 20;
/// As many as the service leaves out of the index.
const UNINDEXED: u64 = 5000;
/// Listings are indexed between rounds, so that the index is no more in key order than a real one.
const ROUNDS: usize = 40;
const PHRASES: [&str; 8] = [
    "for Home and Office",
    "Gift for Women and Men",
    "Easy to Clean",
    "Lightweight and Durable",
    "for Travel, Camping and Outdoor Use",
    "with Stainless Steel Fittings",
    "Modern Farmhouse Decor",
    "Made from Recycled Materials",
];

/// Each with whether it finds anything. The hardest are neither rare nor common, from `écru` to `lot 123`.
const SEARCHES: [(&str, bool); 11] = [
    ("nowhere", false),
    ("緑", false),
    ("steel lamp for camping", false),
    ("SKU-0012345", true),
    ("b000012345", true),
    ("écru", true),
    ("series 42", true),
    ("lot 12", true),
    ("lot 123", true),
    ("mug", true),
    ("e", true),
];
const STATUSES: [&str; 3] = ["/v1/status", "/metrics", "/"];
const LONG_PAGES: [&str; 3] =
    ["/v1/listings?limit=1000", "/v1/listings/export?format=jsonl&search=lot+123", "/v1/changes?limit=1000"];
const AT_ONCE: usize = 24;

pub(crate) fn sqlite(table: &mut Table) {
    let rig = Rig::new();
    let path = rig.path("shelf.db");
    measure(table, &rig, &Database::Sqlite(path.clone()), &|sql| {
        let database = rusqlite::Connection::open(&path).unwrap();
        database
            .execute_batch(
                "PRAGMA busy_timeout = 100000; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000",
            )
            .unwrap();
        database.execute_batch(sql).unwrap();
    });
}

pub(crate) fn postgres(table: &mut Table) {
    let scratch = Scratch::new();
    let rig = Rig::on(&scratch.url, AmazonOptions::default());
    let database = Database::parse(&scratch.url, &rig.path("")).unwrap();
    measure(table, &rig, &database, &|sql| drop(succeed(&mut psql(&scratch.url, sql))));
}

fn measure(table: &mut Table, rig: &Rig, database: &Database, sql: &dyn Fn(&str)) {
    let listings = std::env::var("LARGE_LISTINGS").map_or(1_000_000, |text| text.parse().unwrap());
    read_models(rig);
    for round in 0..ROUNDS {
        sql(&copies(round * listings / ROUNDS, (round + 1) * listings / ROUNDS));
        index_as_a_service_would(database);
    }
    let settle = || {
        if matches!(database, Database::Postgres(_)) {
            // What autovacuum would have done over the hours in which so many listings are read.
            sql("VACUUM ANALYZE listings, snapshots, search_queue, search_texts");
            sql("CHECKPOINT");
        }
        succeed(&mut Command::new("sync"));
    };
    settle();

    search(table, rig);
    long_pages(table, rig);
    let [few, many] = [listings / 20, listings / 2].map(|due| {
        // Spread over an hour. The same few are backing off both times, so that only the number due differs.
        sql(&format!(
            "UPDATE listings SET generation = applied_generation + 1, cause = 1, failures = 1,
                 due_at = {} - CASE WHEN sku LIKE '%00' AND sku < 'SKU-{:07}' THEN -400000
                                    ELSE CAST(substr(sku, 5) AS BIGINT) * 7 END
             WHERE sku >= 'SKU-' AND sku < 'SKU-{:07}'",
            Timestamp::now().as_millisecond(),
            listings / 20,
            // The service reads a few as soon as it starts.
            due + listings / 2000 + 100
        ));
        settle();
        let node = start(rig);
        assert!(node.status()["due"].as_u64() >= Some(due as u64));
        let times = STATUSES.map(|page| median_time(&node, page, 101));
        node.stop(Signal::SIGTERM);
        (due, times)
    });
    for (index, page) in STATUSES.into_iter().enumerate() {
        let (short, long) = (few.1[index], many.1[index]);
        table.row(
            format!("`{page}` with {} due: {long:.1} ms", many.0),
            format!("With {}: {short:.1} ms", few.0),
            format!("{:.2}×", long / short),
            "≤ 1.5×, 50 ms",
            long <= 1.5 * short && long <= 50.0,
        );
    }
}

fn start(rig: &Rig) -> Node {
    let node = rig.start();
    crate::rig::until("the configured seller has an owner", || {
        !node.status()["sellers"][0]["owner"].is_null()
    });
    node
}

fn search(table: &mut Table, rig: &Rig) {
    let node = start(rig);
    let times = SEARCHES.map(|(text, finds)| {
        let page = format!("/v1/listings?search={text}");
        assert_eq!(node.get(&page)["items"][0].is_object(), finds, "{text}");
        (text, median_time(&node, &page, 11))
    });
    node.stop(Signal::SIGTERM);
    eprintln!("Searches, in ms: {times:.1?}");
    let (text, time) = times.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    table.row(
        format!("The slowest of {} searches, `{text}`: {time:.1} ms", times.len()),
        format!("One that finds nothing: {:.1} ms", times[0].1),
        String::new(),
        "≤ 50 ms",
        time <= 50.0,
    );
}

fn long_pages(table: &mut Table, rig: &Rig) {
    for page in LONG_PAGES {
        let node = start(rig);
        let mut bytes = 0;
        // Thrice, since an allocator can keep what the first round freed and still ask for more.
        for _ in 0..3 {
            let mut requests = JoinSet::new();
            for _ in 0..AT_ONCE {
                let request = client().get(format!("{}{page}", node.url)).bearer_auth(TOKEN);
                let fetch =
                    async { request.send().await?.error_for_status()?.bytes().await.map(|it| it.len()) };
                requests.spawn_on(fetch, runtime().handle());
            }
            bytes = runtime().block_on(requests.join_all()).into_iter().map(Result::unwrap).min().unwrap();
        }
        let peak = peak_mb(&node);
        node.stop(Signal::SIGTERM);
        table.row(
            format!("{AT_ONCE} of `{}` at once: {peak} MB", page.split('&').next().unwrap()),
            format!("Each answer: {:.1} MB", bytes as f64 / 1e6),
            String::new(),
            "≤ 256 MB",
            peak <= 256,
        );
    }
}

/// Untidy listings of 18 kB on average, with long titles in which each copy puts its own words for `TAIL`.
fn read_models(rig: &Rig) {
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    let mut rng = fastrand::Rng::with_seed(1);
    let events = (0..MODELS).map(|number| {
        let sku = format!("MODEL-{number:03}");
        let mut listing = std::iter::repeat_with(|| catalog.sample(&sku)).find(|it| it.has_summary).unwrap();
        let shade = if number == 0 { "ÉCRU, " } else { "" };
        let phrases = rng.choose_multiple(PHRASES, 2).join(", ");
        listing.title = format!("{}, {shade}{phrases}, TAIL", listing.title);
        listing.content_bytes += 6_000;
        rig.list(&sku, listing)
    });
    rig.ingest(events.collect::<String>()).exits(0);
    rig.run("reconcile").exits(0);
}

/// SQL that adds the listings with these numbers, as their reads would have.
fn copies(from: usize, to: usize) -> String {
    let padded =
        |number: &str, width: u32| format!("substr(CAST({} + {number} AS TEXT), 2)", 10_u64.pow(width));
    let copy = format!(
        "SELECT i, CASE WHEN i % {SELLERS} = 0 THEN '{SELLER}' ELSE 'A2SELLER' || (i % {SELLERS}) END AS seller,
                'SKU-' || {} AS new_sku, 'B' || {} AS new_asin, 'MODEL-' || {} AS model,
                'Series ' || (10 + i % 71) || ', Lot ' || (i * 7919 % 100003) AS tail FROM n",
        padded("i", 7),
        padded("i", 9),
        padded(&format!("i % {MODELS}"), 3),
    );
    let key = "seller, m.marketplace_id, new_sku";
    let from_model = |table: &str| format!("FROM copies CROSS JOIN {table}_models AS m WHERE m.sku = model");
    let model = |table: &str, rows: &str| {
        format!(
            "CREATE TABLE IF NOT EXISTS {table}_models AS SELECT {rows} AND m.sku LIKE 'MODEL-%';
             CREATE INDEX IF NOT EXISTS {table}_models_by_sku ON {table}_models (sku);"
        )
    };
    let columns = "state, generation, applied_generation, verified_at, trail";
    let times = "state_since, unbuyable_since, reason_since, hidden_since, version, saved_at";
    [
        format!(
            "BEGIN; CREATE TEMPORARY TABLE copies AS
             WITH RECURSIVE n (i) AS (SELECT CAST({from} AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {to}) {copy};"
        ),
        model("listing", "* FROM listings AS m WHERE true"),
        model("snapshot", "* FROM snapshots AS m WHERE true"),
        model("issue", "* FROM listing_issues AS m WHERE true"),
        model("change", "* FROM changes AS m WHERE type = 'listing.discovered'"),
        model("text", "m.*, asin FROM search_queue AS m JOIN snapshots AS s ON s.sku = m.sku WHERE true"),
        format!(
            "INSERT INTO listings (seller_id, marketplace_id, sku, {columns}) SELECT {key}, {columns} {};
             INSERT INTO snapshots (seller_id, marketplace_id, sku, {times}, asin, facts, document)
                 SELECT {key}, {times}, new_asin, replace(replace(facts, 'TAIL', tail), asin, new_asin), document {};
             INSERT INTO listing_issues SELECT code, {key} {};
             INSERT INTO search_queue
                 SELECT {key}, replace(replace(replace(text, 'tail', lower(tail)), lower(asin), lower(new_asin)),
                                       lower(model), lower(new_sku)) {}
                 ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET text = excluded.text;
             INSERT INTO changes (seller_id, marketplace_id, sku, sequence, type, at, data)
                 SELECT {key}, (SELECT head FROM feed) + 1 + i, type, at, data {} AND i < 1000;
             UPDATE feed SET head = (SELECT max(sequence) FROM changes); COMMIT",
            from_model("listing"),
            from_model("snapshot"),
            from_model("issue"),
            from_model("text"),
            from_model("change"),
        ),
    ]
    .concat()
}

/// With none of its pauses.
pub(crate) fn index_as_a_service_would(database: &Database) {
    runtime().block_on(async {
        let store = Store::connect(database, Arc::new(Timestamp::now)).await.unwrap();
        while store.index_for_search(1000, UNINDEXED).await.unwrap() {}
    });
}
