//! Healthy nodes: all take in events, and each seller has one reader.

use std::collections::BTreeMap;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::postgres::Schema;
use super::{
    await_spread, each_owns, id_in, list, owned_by, rig_with, start_together, stock, stop_untroubled,
};
use crate::rig::{SELLER, until, within};

/// Well short of a lease, so that expiry can't be what moved the sellers.
const HAND_OVER: Duration = Duration::from_secs(7);

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn guarantee_03_three_nodes_pushed_the_same_events_at_once_count_each_once() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with(&schema.url, 6);
    let nodes = start_together::<3>(&rig);
    await_spread(2, &nodes);

    let (mut events, mut accepted) = (0, 0);
    let mut generations = BTreeMap::new();
    for round in 1..=12 {
        let mut batch = Vec::new();
        for sku in (0..12).map(|number| format!("MUG-{number}")) {
            let lines = stock(&rig, &sellers, &sku, round);
            *generations.entry(sku).or_insert(0) += lines.lines().count() / sellers.len();
            batch.extend(lines.lines().map(str::to_owned));
        }
        events += batch.len() as u64;
        let together = Barrier::new(nodes.len());
        thread::scope(|scope| {
            let pushes = nodes.each_ref().map(|node| {
                // Each in another order, which is what would deadlock.
                fastrand::shuffle(&mut batch);
                let (body, together) = (batch.join("\n"), &together);
                scope.spawn(move || {
                    together.wait();
                    node.push(body)
                })
            });
            for counts in pushes.map(|push| push.join().unwrap()) {
                let count = |name: &str| counts[name].as_u64().unwrap();
                assert_eq!(count("accepted") + count("duplicate"), batch.len() as u64, "{counts}");
                accepted += count("accepted");
            }
        });
    }

    nodes[0].await_clean();
    assert_eq!((accepted, schema.sql("SELECT count(*) FROM inbox")), (events, events.to_string()));
    assert_eq!(nodes[1].status()["inbox"], events);
    let listings = nodes[2].get("/v1/listings?limit=1000");
    assert_eq!(list(&listings["items"]).len(), sellers.len() * generations.len());
    for listing in list(&listings["items"]) {
        assert_eq!(listing["generation"], generations[listing["sku"].as_str().unwrap()], "{listing}");
    }
    rig.assert_copy_equals_amazon();
    assert!(rig.amazon.calls().throttled <= 3, "{:?}", rig.amazon.calls());
    nodes.into_iter().for_each(stop_untroubled);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn guarantee_10_a_cursor_reader_beside_writers_on_three_nodes_ends_with_exactly_the_feed() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with(&schema.url, 6);
    let nodes = start_together::<3>(&rig);
    await_spread(2, &nodes);

    let mut cursor = nodes[0].get("/v1/changes")["next"].as_str().unwrap().to_owned();
    let (mut seen, mut turns) = (Vec::<Value>::new(), nodes.iter().cycle());
    let mut read_on = || {
        let page = turns.next().unwrap().get(&format!("/v1/changes?limit=25&after={cursor}"));
        cursor = page["next"].as_str().unwrap().to_owned();
        seen.extend_from_slice(list(&page["items"]));
        !list(&page["items"]).is_empty()
    };
    thread::scope(|scope| {
        let (rig, sellers) = (&rig, &sellers);
        let writers = nodes.each_ref().map(|node| {
            scope.spawn(move || {
                for step in 0..30 {
                    let sku = format!("MUG-{}-{}", node.process.id(), step % 10);
                    node.push(stock(rig, sellers, &sku, step + 1));
                }
                node.await_clean();
            })
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            read_on();
        }
    });
    while read_on() {}

    let feed = schema.sql("SELECT data FROM changes ORDER BY sequence");
    let feed: Vec<Value> = feed.lines().map(|line| line.parse().unwrap()).collect();
    assert!(feed.len() >= 180);
    assert!(seen.iter().map(|change| &change["data"]).eq(&feed), "{} of {}", seen.len(), feed.len());
    let mut versions = BTreeMap::new();
    for change in &feed {
        let version = versions.entry((change["seller_id"].as_str(), change["sku"].as_str())).or_insert(0);
        *version += 1;
        assert_eq!(change["version"], *version, "{change}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn sellers_move_to_a_node_that_joins_and_are_handed_over_on_sigterm() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with(&schema.url, 6);
    let mut nodes = vec![rig.start()];
    for (share, quantity) in [(3, 1), (2, 2)] {
        nodes[0].await_ownership();
        nodes[0].push(stock(&rig, &sellers, "MUG", quantity));
        nodes.push(rig.start());
        await_spread(share, &nodes);
    }

    let status = rig.json(&["status"]);
    let mut words = rig.cli(&["status"]).exits(0).prints("running on 3 nodes");
    let table = rig.cli(&["sellers", "list"]).exits(0).stdout;
    for node in &nodes {
        let (id, owned) = (id_in(&status, node).unwrap(), owned_by(&status, node));
        words = words.prints(&format!("{id}: process {}", node.process.id()));
        words = words.prints(&format!("reads {}", owned.join(", ")));
        for seller in &owned {
            assert!(table.lines().any(|row| row.contains(seller) && row.contains(&id)), "{table}");
        }
    }

    let signalled = Instant::now();
    stop_untroubled(nodes.remove(0));
    within(HAND_OVER.saturating_sub(signalled.elapsed()), "the others own its sellers", || {
        each_owns(3, &nodes)
    });
    println!("handed over {:?} after SIGTERM", signalled.elapsed());
    nodes[0].push(stock(&rig, &sellers, "MUG", 3));
    nodes[0].await_clean();
    rig.assert_copy_equals_amazon();
    assert!(rig.amazon.calls().throttled <= 1, "{:?}", rig.amazon.calls());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_node_leases_only_the_sellers_that_it_has_configured() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with(&schema.url, 4);
    let broad = rig.start();
    broad.await_ownership();
    rig.configure(rig.config());
    let narrow = rig.start();
    until("it has its one seller", || owned_by(&broad.status(), &narrow) == [SELLER]);
    broad.push(stock(&rig, &sellers, "MUG", 1));
    broad.await_clean();

    stop_untroubled(broad);
    let renewal = || schema.sql("SELECT expires_at FROM nodes");
    for _ in 0..2 {
        let last = renewal();
        until("it has had another chance to take them", || renewal() != last);
    }
    let status = narrow.status();
    assert_eq!(owned_by(&status, &narrow), [SELLER]);
    assert_eq!(list(&status["sellers"]).iter().filter(|seller| seller["owner"].is_null()).count(), 3);
}
