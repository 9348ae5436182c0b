//! What checking a large repricing costs in calls, how soon it gives verdicts, and what it leaves for fresh events.

use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use trueshelf_sim::{Catalog, Fate, Listing, US, Write};

use crate::rig::{Node, Rig, SELLER, until};
use crate::{Table, millis, percentile, reads, timed};

const CHECKS: usize = 10_000;
const CHECKS_PER_REQUEST: usize = 1000;
const LIVE_AFTER_MILLIS: std::ops::RangeInclusive<u64> = 60_000..=300_000;
/// It shares no factor with a minute, so that events meet each part of the checks' schedule.
const BETWEEN_EVENTS: Duration = Duration::from_millis(3700);
const GIVE_UP_AFTER: Duration = Duration::from_mins(15);

pub(crate) fn writes(table: &mut Table) {
    let count =
        std::env::var("WRITES_CHECKS").map_or(CHECKS, |text| text.parse().expect("a number of checks"));
    let rig = reads::rig();
    let node = rig.start();
    node.await_ownership();
    reprice(&rig, &node, count);

    let give_up_at = rig.amazon.now() + GIVE_UP_AFTER;
    let mut waits = Vec::new();
    while node.get("/v1/writes?verdict=pending&limit=1")["items"] != json!([]) {
        assert!(rig.amazon.now() < give_up_at, "checks are still pending after {GIVE_UP_AFTER:?}");
        sleep(BETWEEN_EVENTS);
        waits.push(millis(verify_fresh_event(&rig, &node, &format!("FRESH-{}", waits.len()))));
    }
    // The fresh events' calls count too, since a check may have shared one.
    let calls = rig.reads();
    let delays: Vec<_> = all_checks(&node).iter().map(|check| seconds_since_live(&rig, check)).collect();
    assert_eq!(delays.len(), count);

    let each = calls as f64 / count as f64;
    table.row(
        format!("{calls} calls"),
        format!("{count} checks"),
        format!("{each:.3} a check"),
        "≤ 0.25",
        each <= 0.25,
    );
    let delay = percentile(delays, 90);
    let ours = format!("{delay:.0} s from live to settled, 90th percentile");
    table.row(ours, String::new(), String::new(), "≤ 120 s", delay <= 120.0);
    let events = waits.len();
    let wait = percentile(waits, 100);
    let ours = format!("{wait:.0} ms for the slowest of {events} fresh events");
    table.row(ours, String::new(), String::new(), "≤ 1000 ms", wait <= 1000.0);
}

/// All at once, as a feed would.
fn reprice(rig: &Rig, node: &Node, count: usize) {
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    let mut rng = fastrand::Rng::with_seed(1);
    // A sale would hide the new price, and a bound could refuse it.
    let is_plain = |it: &Listing| {
        it.is_healthy() && it.price.is_some() && it.sale.is_none() && it.minimum_price.is_none()
    };
    let skus: Vec<_> = (0..count).map(|number| format!("SKU-{number:05}")).collect();
    for sku in &skus {
        rig.list(sku, std::iter::repeat_with(|| catalog.sample(sku)).find(is_plain).unwrap());
    }
    for skus in skus.chunks(CHECKS_PER_REQUEST) {
        let write = |sku: &String| {
            let old = rig.amazon.listing(SELLER, US, sku).and_then(|listing| listing.price).unwrap();
            let price = format!("{:.2}", old.parse::<f64>().unwrap() + 1.0);
            let fate = Fate::live_after(Duration::from_millis(rng.u64(LIVE_AFTER_MILLIS)));
            rig.amazon.submit(SELLER, US, sku, &Write::price(&price), fate);
            format!("{}\n", json!({"sku": sku, "price": price, "accepted_at": rig.amazon.now()}))
        };
        let (status, answer) = node.request("POST", "/v1/writes", skus.iter().map(write).collect::<String>());
        assert_eq!((status, &answer["accepted"]), (200, &json!(skus.len())), "{answer}");
    }
}

/// From sending an event until the feed has what its read found.
fn verify_fresh_event(rig: &Rig, node: &Node, sku: &str) -> Duration {
    let event = rig.list_healthy(sku);
    let mut cursor = node.get("/v1/listings?limit=1")["feed_cursor"].take();
    timed(|| {
        // A service too busy to store it asks for it again, and that is part of the wait.
        until("the event is stored", || node.request("POST", "/v1/events", event.as_str()).0 == 200);
        loop {
            let mut page =
                node.get(&format!("/v1/changes?sku={sku}&wait=30&after={}", cursor.as_str().unwrap()));
            if page["items"][0].is_object() {
                break;
            }
            assert_eq!(page["more"], true, "{sku} was never read");
            cursor = page["next"].take();
        }
    })
}

fn all_checks(node: &Node) -> Vec<Value> {
    let mut checks = Vec::new();
    let mut page = node.get("/v1/writes?limit=1000");
    loop {
        checks.append(page["items"].as_array_mut().unwrap());
        let Some(next) = page["next"].as_str() else { return checks };
        page = node.get(&format!("/v1/writes?limit=1000&after={next}"));
    }
}

fn seconds_since_live(rig: &Rig, check: &Value) -> f64 {
    assert_eq!(check["verdict"], "live", "{check}");
    let [_, repriced] = &rig.amazon.shopper_saw(SELLER, US, check["sku"].as_str().unwrap())[..] else {
        panic!("shoppers never saw {check}");
    };
    let settled_at: Timestamp = check["settled_at"].as_str().unwrap().parse().unwrap();
    settled_at.duration_since(repriced.since).as_secs_f64()
}
