//! The list of problems and a monthly report, among a million listings and 400 days of problems.
//!
//! `PROBLEMS_LISTINGS` and `PROBLEMS_SELLERS` set the size. `PROBLEMS_DATABASE` names an empty PostgreSQL database to
//! use in place of SQLite. SQL writes the rows, since Amazon's quota would need hours to have them read.

#[path = "../tests/it/rig/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of the rig")]
mod rig;

use std::process::Command;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rig::{Node, Rig, TOKEN, client, runtime};
use trueshelf_sim::AmazonOptions;

const TARGET: Duration = Duration::from_millis(100);
const REQUESTS: usize = 21;
const DAY_MS: u64 = 86_400_000;
const PAGES: [&str; 17] = [
    "/v1/problems",
    "/v1/problems?open=true",
    "/v1/problems?needs_attention=true&seller=SELLER-1",
    "/v1/problems?open=true&kind=suppressed&marketplace=CA&channel=amazon",
    "/v1/problems?open=true&issue_code=none",
    "/v1/problems?open=false&seller=SELLER-1&kind=suppressed",
    "/v1/problems?kind=incomplete",
    "/v1/problems?issue_code=90220",
    "/v1/problems?since=30d&marketplace=CA",
    "/v1/problems?until=200d",
    "/v1/problems?sku=SKU-500",
    "/problems",
    "/problems?show=all&since=7d&kind=out_of_stock",
    "/v1/status",
    "/v1/problems/report?seller=SELLER-1&period=last_month&time_zone=America/New_York",
    "/v1/problems/report?seller=SELLER-1&since=31d",
    "/problems/report?seller=SELLER-1&period=last_month&time_zone=America/New_York",
];

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let number = |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let listings = number("PROBLEMS_LISTINGS", 1_000_000);
    let sellers = number("PROBLEMS_SELLERS", 20);
    let postgres = std::env::var("PROBLEMS_DATABASE").ok();

    let rig = Rig::on(postgres.as_deref().unwrap_or("shelf.db"), AmazonOptions::default());
    rig.run("status").exits(0);
    let sql = history(listings, sellers);
    match &postgres {
        Some(url) => {
            let psql = Command::new("psql")
                .args([url, "-qv", "ON_ERROR_STOP=1", "-c", &sql, "-c", "VACUUM ANALYZE"])
                .status();
            assert!(psql.unwrap().success());
        }
        None => {
            let fast = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;";
            rusqlite::Connection::open(rig.path("shelf.db"))
                .unwrap()
                .execute_batch(&(fast.to_owned() + &sql))
                .unwrap();
        }
    }

    let node = rig.start();
    let open = &node.status()["problems"]["need_attention"];
    println!(
        "{listings} listings of {sellers} sellers, with {} closed problems and {open} that need attention\n",
        2 * listings
    );
    println!("| Request | Median | Slowest | Within {TARGET:?} |\n|---|---|---|---|");
    for page in PAGES {
        let mut times: Vec<_> = (0..REQUESTS).map(|_| time(&node, page)).collect();
        times.sort();
        let median = times[REQUESTS / 2];
        let verdict = if median <= TARGET { "met" } else { "**missed**" };
        println!("| `{page}` | {median:.1?} | {:.1?} | {verdict} |", times[REQUESTS - 1]);
    }
}

fn time(node: &Node, page: &str) -> Duration {
    let request = client().get(format!("{}{page}", node.url)).bearer_auth(TOKEN);
    let started = Instant::now();
    runtime().block_on(async { request.send().await?.error_for_status()?.bytes().await }).unwrap();
    started.elapsed()
}

/// Each listing has had two problems in 400 days, of up to three days each. One in ten has another that is open, of
/// which one in twenty is muted. Seven problems in ten are sell-outs.
fn history(listings: u64, sellers: u64) -> String {
    let now = Timestamp::now().as_millisecond();
    let count_to = |total: u64| {
        format!(
            "WITH RECURSIVE n (i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {total})"
        )
    };
    let key = |listing: &str| {
        format!(
            "'SELLER-' || ({listing} % {sellers} + 1),
             CASE WHEN {listing} % 7 = 0 THEN 'A2EUQ1WTGCTBG2' ELSE 'ATVPDKIKX0DER' END, 'SKU-' || {listing}"
        )
    };
    let problems = |total: u64, listing: &str, closed_at: &str, muted: &str| {
        let opened_at = format!("{now} - {} + i * {}", 403 * DAY_MS, 400 * DAY_MS / total);
        format!(
            "{} INSERT INTO problems (seller_id, marketplace_id, sku, kind, detail, issue_codes, channel, opened_at, closed_at,
                                      preexisting, muted_until, muted_at, muted_by)
             SELECT {}, CASE WHEN i % 101 < 70 THEN 'out_of_stock' WHEN i % 101 < 80 THEN 'suppressed'
                             WHEN i % 101 < 90 THEN 'hidden_from_search' ELSE 'offer_closed' END,
                    'A sentence about as long as the one that Amazon gives for a missing attribute. (issue 90220)',
                    CASE WHEN i % 101 BETWEEN 70 AND 89 THEN '[\"' || (90220 + i % 9) || '\"]' END,
                    CASE WHEN i % 3 = 0 THEN 'AMAZON_NA' ELSE 'DEFAULT' END,
                    {opened_at}, {}, 0, CASE WHEN {muted} THEN {} END, {now}, 'ops'
             FROM n;",
            count_to(total),
            key(listing),
            closed_at.replace("{opened}", &opened_at),
            i64::MAX,
        )
    };
    let all = count_to(listings);
    let facts = r#"'{"title":"A product whose name is about as long as the names on Amazon are, in blue"}'"#;
    [
        format!(
            "{all} INSERT INTO listings (seller_id, marketplace_id, sku, state, generation, applied_generation, verified_at)
             SELECT {}, 'buyable', 1, 1, {now} FROM n;",
            key("i")
        ),
        format!(
            "{all} INSERT INTO snapshots (seller_id, marketplace_id, sku, version, asin, facts)
             SELECT {}, 1, 'B' || i, {facts} FROM n;",
            key("i")
        ),
        problems(2 * listings, &format!("(i * 7919 % {listings})"), &format!("{{opened}} + i * 104729 % {}", 3 * DAY_MS), "false"),
        problems(listings / 10, &format!("(i * 7919 % {listings})"), "NULL", "i % 400 < 20"),
    ]
    .concat()
}
