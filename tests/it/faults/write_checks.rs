//! `kill -9` while write checks arrive.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::thread::{self, sleep};
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;
use trueshelf_sim::{AmazonOptions, Fate, US, Write};

use super::Database;
use crate::rig::{Rig, SELLER, TOKEN, client, runtime, until};

const KILLS: usize = 5;
const CHECKS_PER_REQUEST: usize = 3;
const MOST_REQUESTS_PER_LIFE: usize = 40;

/// Every third write is dropped.
fn is_dropped(number: usize) -> bool {
    number.is_multiple_of(3)
}

/// Writes the next few prices, and gives the request for their checks.
fn reprice(rig: &Rig, first: usize) -> String {
    let check = |number| {
        let sku = format!("SKU-{number}");
        rig.list_healthy(&sku);
        let fate = if is_dropped(number) { Fate::Dropped } else { Fate::live_after(Duration::ZERO) };
        rig.amazon.submit(SELLER, US, &sku, &Write::price("21.50"), fate);
        format!("{}\n", json!({"id": format!("w{number}"), "sku": sku, "price": "21.50", "deadline": "1s"}))
    };
    (first..first + CHECKS_PER_REQUEST).map(check).collect()
}

/// False if the service went away before it had answered.
fn is_acknowledged(url: &str, body: &str) -> bool {
    let request = client().post(format!("{url}/v1/writes")).bearer_auth(TOKEN).body(body.to_owned());
    runtime().block_on(async { request.send().await.map(|answer| assert_eq!(answer.status(), 200)).is_ok() })
}

fn survives(database: Database) {
    let rig = Rig::on(&database.setting(), AmazonOptions::default());
    let mut acknowledged = 0;
    // A request that a kill cuts off is sent again to the next service, and no other ever is.
    let mut request = reprice(&rig, 0);
    for _ in 0..KILLS {
        let node = rig.start();
        let url = node.url.clone();
        let (answered, answers) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(|| {
                let answered = answered;
                for _ in 0..MOST_REQUESTS_PER_LIFE {
                    if !is_acknowledged(&url, &request) {
                        break;
                    }
                    answered.send(()).unwrap();
                    acknowledged += CHECKS_PER_REQUEST;
                    request = reprice(&rig, acknowledged);
                }
            });
            // Just after an answer, or somewhere in the next request.
            answers
                .iter()
                .nth(fastrand::usize(..MOST_REQUESTS_PER_LIFE - 1))
                .expect("the service stopped answering");
            sleep(Duration::from_micros(fastrand::u64(..2) * fastrand::u64(..10_000)));
            node.stop(Signal::SIGKILL).never_says("panicked");
        });
        let stored = BTreeSet::from_iter(database.column("SELECT id FROM writes"));
        let lost = (0..acknowledged).find(|number| !stored.contains(&format!("w{number}")));
        assert_eq!(lost, None, "an acknowledged check was lost");
        assert!(
            [acknowledged, acknowledged + CHECKS_PER_REQUEST].contains(&stored.len()),
            "half a request is stored"
        );
        // This stands for waiting out the dead node's lease.
        database.column("UPDATE nodes SET expires_at = 0");
    }

    let node = rig.start();
    assert!(is_acknowledged(&node.url, &request));
    until("every check is settled", || node.get("/v1/writes?verdict=pending")["items"] == json!([]));
    let checks = node.get("/v1/writes?limit=1000")["items"].take();
    let checks = checks.as_array().unwrap();
    assert_eq!(checks.len(), acknowledged + CHECKS_PER_REQUEST);
    for check in checks {
        let number = check["id"].as_str().unwrap()[1..].parse().unwrap();
        assert_eq!(check["verdict"], if is_dropped(number) { "never_showed" } else { "live" }, "{check}");
    }
    node.stop(Signal::SIGTERM).exits(0);
    rig.run("verify").exits(0);
}

#[test]
fn guarantee_01_kill_9_loses_no_acknowledged_write_check_on_sqlite() {
    survives(Database::sqlite());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn guarantee_01_kill_9_loses_no_acknowledged_write_check_on_postgres() {
    survives(Database::postgres());
}
