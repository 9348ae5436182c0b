//! A million listings and ten million events, against a tenth of that.

use std::process::Command;

use nix::sys::signal::Signal;
use trueshelf_sim::{Issue, Listing, US};
use trueshelf_store::Database;

use crate::large::index_as_a_service_would;
use crate::postgres::succeed;
use crate::rig::{Node, Rig, SELLER, TOKEN, client, lines, runtime};
use crate::{Table, millis, percentile, timed};

const LISTINGS: usize = 1_000_000;
const NEW_EVENTS: usize = 50_000;
const PAGES: [&str; 12] = [
    "/v1/status",
    "/metrics",
    "/v1/listings",
    "/v1/listings?state=not_buyable",
    "/v1/listings?freshness=failing",
    "/v1/listings?issue_code=18027",
    "/v1/listings?reason_code=no_price",
    "/v1/changes",
    "/",
    "/listings",
    "/listings/unbuyable",
    "/listings/show?seller=A1EXAMPLESELLER&marketplace=US&sku=SKU-0050000",
];

struct Measured {
    /// In milliseconds.
    pages: [f64; PAGES.len()],
    intake: f64,
    resident_mb: u64,
}

pub(crate) fn scale(table: &mut Table) {
    let small = measure(LISTINGS / 10);
    let large = measure(LISTINGS);
    let against = format!("At a tenth: {} MB", small.resident_mb);
    table.row(
        format!("{} MB resident at most", large.resident_mb),
        against,
        String::new(),
        "< 150 MB",
        large.resident_mb < 150,
    );
    table.rates(large.intake, ("At a tenth", small.intake), 0.5);

    let mut compare = |what: String, large: f64, small: f64| {
        let is_met = large <= 3.0 * small && large <= 50.0;
        table.row(
            format!("{what}: {large:.1} ms"),
            format!("At a tenth: {small:.1} ms"),
            format!("{:.1}×", large / small),
            "≤ 3×, 50 ms",
            is_met,
        );
    };
    let worst_by = |measure: &dyn Fn(usize) -> f64| {
        (0..PAGES.len()).max_by(|a, b| measure(*a).total_cmp(&measure(*b))).unwrap()
    };
    let worst = [
        ("The slowest", worst_by(&|it| large.pages[it])),
        ("The most slowed", worst_by(&|it| large.pages[it] / small.pages[it])),
    ];
    for (which, index) in worst {
        compare(
            format!("{which} of {} pages, `{}`", PAGES.len(), PAGES[index].split("?seller").next().unwrap()),
            large.pages[index],
            small.pages[index],
        );
    }
}

fn measure(listings: usize) -> Measured {
    let rig = Rig::new();
    fill(&rig, listings);
    let node = rig.start();
    node.await_ownership();
    assert_eq!(
        (node.status()["listings"].as_u64(), node.status()["inbox"].as_u64()),
        (Some(listings as u64), Some(10 * listings as u64))
    );
    let pages = PAGES.map(|page| median_time(&node, page, 21));
    eprintln!("{listings} listings, in ms: {:.1?}", Vec::from_iter(PAGES.iter().zip(pages)));

    // To the same service, so that its memory has met both reading and writing.
    let mut rng = fastrand::Rng::with_seed(1);
    let change =
        |_| rig.amazon.put(SELLER, US, &format!("SKU-{:07}", rng.usize(..listings)), Listing::default());
    let events: Vec<_> = (0..).flat_map(change).map(|event| lines([event])).take(NEW_EVENTS).collect();
    let time = timed(|| {
        events.chunks(5000).for_each(|batch| assert_eq!(node.push(batch.concat())["accepted"], batch.len()))
    });
    let resident_mb = peak_mb(&node);
    node.stop(Signal::SIGKILL);
    Measured { pages, intake: events.len() as f64 / time.as_secs_f64(), resident_mb }
}

pub(crate) fn peak_mb(node: &Node) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", node.process.id())).unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1000
}

pub(crate) fn median_time(node: &Node, page: &str, times: usize) -> f64 {
    let client = client();
    let fetch = || async {
        client
            .get(format!("{}{page}", node.url))
            .bearer_auth(TOKEN)
            .send()
            .await?
            .error_for_status()?
            .bytes()
            .await
    };
    percentile((0..times).map(|_| millis(timed(|| drop(runtime().block_on(fetch()).unwrap())))).collect(), 50)
}

/// Reading a million listings takes Amazon's quota three hours. So two are read, one of them broken, and SQL copies
/// their rows: one listing in twenty is the broken one's copy. Their documents are as small as an untidy account's
/// get, which is still 5 GB for a million.
fn fill(rig: &Rig, listings: usize) {
    let plain = Listing { content_bytes: 4_600, ..Listing::default() };
    let broken = Listing {
        buyable: false,
        issues: vec![Issue::error("18027", "The image is missing.")],
        ..plain.clone()
    };
    let healthy = Listing { fba: true, submitted_quantity: None, ..plain };
    rig.ingest(rig.list("SKU-0000000", broken) + &rig.list("SKU-0000001", healthy)).exits(0);
    rig.run("reconcile").exits(0);

    let database = rusqlite::Connection::open(rig.path("shelf.db")).unwrap();
    database
        .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1500000")
        .unwrap();
    let copy = |table: &str, total: usize| {
        let columns =
            "SELECT group_concat(name) FROM pragma_table_info(?1) WHERE name NOT IN ('sequence', 'id')";
        let columns: String = database.query_row(columns, [table], |row| row.get(0)).unwrap();
        let value = |column| match column {
            "sku" => format!("printf('SKU-%07d', i % {listings})"),
            "identity" => "randomblob(length(identity))".to_owned(),
            "asin" => "printf('B%09d', i)".to_owned(),
            _ => column.to_owned(),
        };
        let values = columns.split(',').map(value).collect::<Vec<_>>().join(", ");
        let first: i64 = if table == "inbox" {
            database.query_row("SELECT count(*) FROM inbox", [], |row| row.get(0)).unwrap()
        } else {
            2
        };
        database
            .execute_batch(&format!(
                "CREATE TEMP TABLE model AS SELECT * FROM {table} GROUP BY sku;
                 WITH RECURSIVE n (i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {total})
                 INSERT INTO {table} ({columns}) SELECT {values} FROM n CROSS JOIN model
                 WHERE sku = iif(i % 20 = 0, 'SKU-0000000', 'SKU-0000001');
                 DROP TABLE model"
            ))
            .unwrap();
    };
    ["listings", "snapshots", "problems", "listing_issues", "changes"]
        .into_iter()
        .for_each(|table| copy(table, listings));
    copy("inbox", 10 * listings);
    let totals = format!(
        "UPDATE feed SET head = (SELECT max(sequence) FROM changes); UPDATE sellers SET events = {}",
        10 * listings
    );
    database.execute_batch(&totals).unwrap();
    drop(database);
    index_as_a_service_would(&Database::Sqlite(rig.path("shelf.db")));
    succeed(&mut Command::new("sync"));
}
