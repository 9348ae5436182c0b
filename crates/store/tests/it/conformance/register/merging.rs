//! Catalogue events that wait together, and so share a transaction.

use futures_util::future::join_all;

use super::*;

fn from(sender: &str, events: impl IntoIterator<Item = impl ToString>) -> CatalogArrival {
    CatalogArrival { origin: format!("{sender}'s route"), actor: sender.into(), ..batch(events, None) }
}

async fn fates_at_once(store: &Store, arrivals: Vec<CatalogArrival>) -> Vec<Option<Vec<Fate>>> {
    let answers = join_all(arrivals.into_iter().map(|arrival| store.ingest_catalog(arrival))).await;
    answers.into_iter().map(|results| Some(results.ok()?.iter().map(|it| it.fate).collect())).collect()
}

#[tokio::test]
async fn events_that_are_stored_together_keep_their_own_fates_actors_and_origins() {
    let depot = Depot::with("A1 A2", "").await;
    let x = wanted("X").with("id", "1").to_string();
    let arrivals =
        vec![from("ana", [&x, "junk of ana"]), from("ben", [wanted("Y")]), from("cy", ["junk of cy", &x])];

    let expected =
        [vec![Fate::Applied, Fate::Malformed], vec![Fate::Applied], vec![Fate::Malformed, Fate::Redelivered]];
    assert_eq!(fates_at_once(&depot, arrivals).await, expected.map(Some));
    assert_eq!(depot.view().await, "X assigned A1, Y assigned A2");
    let feed = depot.feed().await.into_iter().filter(|it| it["type"] == "assignment.changed");
    assert_eq!(Vec::from_iter(feed.map(|it| it["data"]["actor"].clone())), ["ana", "ben"]);
    for held in depot.held().await {
        let sender = held.origin.strip_suffix("'s route").unwrap();
        assert_eq!(json!(held)["body"], format!("junk of {sender}"));
    }
}

#[tokio::test]
async fn guarantee_02_events_that_fail_leave_nothing_of_their_own_and_take_no_others_with_them() {
    let (database, scratch) = empty_database();
    let depot = Depot(Shelf::on(database.clone(), Box::new(())).await);
    depot.load(BINS, "warehouse,bin\nW1,A1\nW1,A2\nW1,A3\nW1,A4\nW1,A5").await;
    execute(
        &database,
        &*scratch,
        "CREATE UNIQUE INDEX fault ON products (country) WHERE sku IN ('BAD', 'WORSE')",
    );
    let arrivals = vec![
        from("ana", [wanted("X")]),
        from("ben", ["BESIDE", "BAD", "WORSE"].map(wanted)),
        from("cy", [wanted("Y")]),
    ];

    let applied = Some(vec![Fate::Applied]);
    assert_eq!(fates_at_once(&depot, arrivals).await, [applied.clone(), None, applied]);
    let view = depot.view().await;
    assert!(
        ["X assigned A1, Y assigned A2", "X assigned A2, Y assigned A1"].contains(&view.as_str()),
        "{view}"
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn events_of_many_senders_cost_the_round_trips_of_one() {
    let schema = crate::postgres::Schema::new();
    let depot = Depot(Shelf::on(schema.on_given_clock(), Box::new(())).await);
    depot.load(BINS, (0..40).fold("warehouse,bin".to_owned(), |file, n| format!("{file}\nW1,A{n}"))).await;
    let trips_of = async |senders: std::ops::Range<u32>| {
        let event = |n| from(&format!("sender {n}"), [wanted(&format!("P{n}")).with("id", format!("{n}"))]);
        crate::round_trips::of(&depot, fates_at_once(&depot, senders.map(event).collect())).await
    };

    // To begin; to lock; for the SKUs; for the open bins; and to write it all, with the feed, and commit.
    assert_eq!([trips_of(0..1).await, trips_of(1..33).await], [5, 5]);
    assert_eq!(depot.all().await.len(), 33);
}
