//! A seller that is added while several nodes are busy.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use trueshelf_sim::Operation;

use super::postgres::Schema;
use super::{list, owned_by, rig_with, start_together, stock, stop_untroubled};
use crate::rig::{until, within};
use crate::sellers::{ADDED, add_by_route, event, with_key};

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_seller_added_on_one_busy_node_is_read_within_five_seconds_and_no_other_is_interrupted() {
    let schema = Schema::new();
    // An uneven spread, which a new seller on the wrong node would make the nodes even out.
    let (rig, sellers) = rig_with(&schema.url, 5);
    let rig = with_key(rig);
    let nodes = start_together::<3>(&rig);
    let loads = || {
        let status = nodes[0].status();
        nodes.each_ref().map(|node| owned_by(&status, node).len())
    };
    until("the sellers are spread", || {
        loads().iter().product::<usize>() == 4 && loads().iter().sum::<usize>() == 5
    });
    nodes[0].push(stock(&rig, &sellers, "MUG", 1));
    nodes[0].await_clean();
    let readers = || {
        let requests = rig.amazon.requests();
        let logins =
            requests.iter().filter(|it| it.operation == Operation::Token && it.seller != ADDED).count();
        let sql = "SELECT subject, holder, fence FROM leases WHERE kind = 'seller' AND subject <> 'A2ADDED' ORDER BY 1";
        (logins, schema.sql(sql))
    };
    let before = readers();
    let busiest = &nodes[loads().iter().position(|load| *load == 2).unwrap()];

    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            for round in (2..400).take_while(|_| !is_over.load(Relaxed)) {
                nodes[round % 3].push(stock(&rig, &sellers, &format!("MUG-{}", round % 40), round as i64));
                thread::sleep(Duration::from_millis(20));
            }
        });
        until("the load has begun", || nodes[0].status()["listings"].as_u64() > Some(50));
        assert_eq!(add_by_route(busiest, ADDED).0, 200);
        for (number, node) in nodes.iter().enumerate() {
            assert_eq!(node.push(event(&rig, &format!("CUP-{number}")))["accepted"], 1);
        }
        within(Duration::from_secs(5), "the new seller is read", || {
            let page = nodes[1].get(&format!("/v1/listings?seller={ADDED}"));
            list(&page["items"]).iter().all(|listing| listing["document"].is_object())
        });
        is_over.store(true, Relaxed);
    });

    nodes[0].await_clean();
    assert_eq!((readers(), loads()), (before, [2, 2, 2]));
    assert_eq!(schema.sql("SELECT count(*) FROM held"), "0");
    rig.assert_copy_equals_amazon();
    nodes.into_iter().for_each(stop_untroubled);
}
