//! What a server that is far away would feel: no work may wait for it once for each seller or caller.

use futures_util::future::{join_all, try_join_all};
use trueshelf_core::sweep::{Sweep, SweepKind};
use trueshelf_core::{Credentials, Refusal};
use trueshelf_store::*;

use crate::conformance::merging::{AHEAD, ended_reads, save_at_once};
use crate::conformance::writes::check;
use crate::lived_in::report;
use crate::postgres::Schema;
use crate::support::*;

pub(crate) async fn of(store: &Store, work: impl Future) -> u64 {
    let before = store.round_trips();
    work.await;
    store.round_trips() - before
}

async fn shelf() -> Shelf {
    let schema = Schema::new();
    Shelf::on(schema.on_given_clock(), Box::new(schema)).await
}

fn sellers(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("S{number}")).collect()
}

fn listing(node: u64, sellers: &[String]) -> Heartbeat {
    service(node, &Vec::from_iter(sellers.iter().map(String::as_str)))
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_thousand_sellers_change_hands_in_the_round_trips_of_two() {
    let (_, first_fence) = Shelf::owned().await;
    let life_of = async |count: usize| {
        let shelf = shelf().await;
        let sellers = sellers(count);
        let beat = async |beat: Heartbeat, owns: usize| {
            of(&shelf, async { assert_eq!(shelf.heartbeat(beat).await.unwrap().leases.len(), owns) }).await
        };
        let reports =
            |it: Credentials| sellers.iter().map(|id| report(id, first_fence, it.clone())).collect();
        let refusal = Refusal { code: "revoked".into(), problem: String::new(), fix: String::new() };
        let [one, two] = [1, 2].map(|node| listing(node, &sellers));

        let mut trips = vec![
            beat(one.clone(), count).await,
            beat(Heartbeat { accounts: reports(Credentials::Refused(refusal)), ..one.clone() }, count).await,
            beat(two.clone(), 0).await,
            beat(one, count / 2).await,
            beat(two.clone(), count / 2).await,
        ];
        // The first has died, long enough ago for that to be recorded of each of its sellers.
        shelf.set_clock(1800);
        trips.push(beat(two.clone(), count).await);
        trips
            .push(of(&shelf, async { shelf.leave(two.node, reports(Credentials::Ok)).await.unwrap() }).await);
        trips
    };
    let few = life_of(2).await;
    assert_eq!(life_of(1000).await, few);
    assert!(few.iter().all(|trips| *trips <= 10), "{few:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn the_feed_is_locked_and_written_in_the_round_trip_of_the_commit() {
    let shelf = shelf().await;
    let beat = service(1, &["S1"]);
    let fence = shelf.heartbeat(beat).await.unwrap().leases[&seller("S1")].fence;
    let save = async |quantity| {
        shelf.touch(&["A"]).await;
        let ticket = shelf.begin("A", fence).await;
        (of(&shelf, shelf.finish(&ticket, found("A", stocked(quantity)))).await, shelf.feed().await.len())
    };
    // To begin; for the fence; the listing; its write checks; its unannounced changes; and to commit.
    assert_eq!([save(1).await, save(1).await], [(6, 1), (6, 1)]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn saves_that_wait_together_cost_the_round_trips_of_one() {
    let shelf = shelf().await;
    let sellers = sellers(40);
    let fence = shelf.heartbeat(listing(1, &sellers)).await.unwrap().leases[&seller("S1")].fence;
    let names = Vec::from_iter(sellers.iter().map(|seller| format!("{seller}/M1/A")));
    let mut callers = ended_reads(&shelf, fence, &Vec::from_iter(names.iter().map(String::as_str))).await;

    let one = of(&shelf, save_at_once(&shelf, callers.split_off(callers.len() - 1))).await;
    assert_eq!(of(&shelf, save_at_once(&shelf, callers)).await, one * (AHEAD.len() as u64 + 1));
    assert_eq!(shelf.listing_changes().await.len(), AHEAD.len() + sellers.len());
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn the_tasks_of_many_sellers_start_in_a_few_round_trips() {
    let shelf = shelf().await;
    let sellers = sellers(50);
    let fence = shelf.heartbeat(listing(1, &sellers)).await.unwrap().leases[&seller("S1")].fence;
    let names = Vec::from_iter(sellers.iter().map(|seller| format!("{seller}/M1/A")));
    shelf.touch(&Vec::from_iter(names.iter().map(String::as_str))).await;
    let storefronts = || names.iter().map(|name| key(name).storefront());

    let lanes = join_all(names.iter().map(async |name| {
        let due = shelf.due(key(name).seller_id, vec![key(name).marketplace_id], fence, 20).await.unwrap();
        assert_eq!(due.searchable[0].key, key(name));
    }));
    let stock = try_join_all(storefronts().map(|it| shelf.stock_due(it, fence, 20)));
    let saves = try_join_all(storefronts().map(|it| shelf.save_sweep(it, SweepKind::Age, Sweep::default())));
    let sweeps = try_join_all(storefronts().map(|it| shelf.sweep(it, SweepKind::Age)));
    let accounts = || sellers.iter().map(|id| seller(id));
    let region = report("S1", fence, Credentials::Ok).region;
    let checks = try_join_all(accounts().map(|it| shelf.self_checks(it, region)));
    let saved_checks =
        try_join_all(accounts().map(|it| shelf.save_self_checks(it, region, fence, Default::default())));
    let trips = [
        of(&shelf, async { saved_checks.await.unwrap() }).await,
        of(&shelf, async { checks.await.unwrap() }).await,
        of(&shelf, lanes).await,
        of(&shelf, async { stock.await.unwrap() }).await,
        of(&shelf, async { saves.await.unwrap() }).await,
        of(&shelf, async { sweeps.await.unwrap() }).await,
    ];
    assert!(trips.iter().all(|trips| *trips <= 6), "{trips:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn the_sweeps_of_many_sellers_make_listings_due_in_fewer_round_trips_than_sellers() {
    let shelf = shelf().await;
    let sellers = sellers(60);
    let sweeps = sellers.iter().enumerate().map(async |(number, seller)| {
        let found =
            |n| SweptSku { sku: format!("K{n}").parse().unwrap(), read_before: at(0), only_if_gone: false };
        let storefront = key(&format!("{seller}/M1/A")).storefront();
        let made_due = shelf.make_swept_due(&storefront, (0..number % 3).map(found).collect()).await;
        assert_eq!(made_due.unwrap(), number as u64 % 3);
    });
    let trips = of(&shelf, join_all(sweeps)).await;
    assert!(trips <= 30, "{trips}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn the_write_checks_of_many_sellers_ask_for_reads_in_the_round_trips_of_one() {
    let trips_of = async |count: usize| {
        let shelf = shelf().await;
        let names = Vec::from_iter(sellers(count).iter().map(|seller| format!("{seller}/M1/A")));
        shelf
            .add_writes(names.iter().map(|name| check("1", name, 1)).collect(), "repricer".into())
            .await
            .unwrap();
        shelf.set_clock(600);
        let storefronts = Vec::from_iter(names.iter().map(|name| key(name).storefront()));
        let trips = of(&shelf, async { shelf.make_checked_due(storefronts.clone()).await.unwrap() }).await;
        assert_eq!(shelf.due_storefronts(storefronts).await.unwrap().len(), count);
        trips
    };
    assert_eq!(trips_of(80).await, trips_of(1).await);
}
