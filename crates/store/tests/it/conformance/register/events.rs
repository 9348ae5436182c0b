//! Redelivery, order, and the record that an event leaves.

use trueshelf_core::event::MessageKind;

use trueshelf_core::warehouse::HistoryEntry;

use super::*;

async fn from_group(depot: &Depot, group: &str, seconds: i64, event: Value) -> Fate {
    let (id, group) = (Some(format!("{group} {seconds}")), Some(group.to_owned()));
    let metadata = MessageMetadata { id, sent_at: Some(at(seconds)), sent_by: None, group };
    depot.ingest_catalog(batch([event], Some(metadata))).await.unwrap()[0].fate
}

#[tokio::test]
async fn guarantee_11_no_event_frees_a_bin_or_moves_a_sku() {
    let depot = Depot::with("A1 A2", "X").await;
    depot.work([add_bin("X", "A2")]).await;
    depot.hear([wanted("Y"), inactive("X"), changed("X", "W2"), changed("X", "")]).await;
    assert_eq!(depot.view().await, "X draining A1+A2, Y waiting no_free_bin, W2/X released");
}

#[tokio::test]
async fn guarantee_11_a_bin_is_never_overbooked_even_by_force() {
    let depot = Depot::from("warehouse,bin,max_skus\nW1,A1,2").await;
    depot.hear(["X", "Y", "Z"].map(wanted)).await;
    depot.assert_declines(relocate("Z", "A1"), "it is full, with \"X\", \"Y\"").await;
    depot
        .assert_rejects(Import::Assignments { force: true }, "warehouse,sku,bin\nW1,Z,A1", "it is full")
        .await;
    depot.assert_rejects(BINS, "warehouse,bin,max_skus\nW1,A1,1", "can't take fewer SKUs").await;
    assert_eq!(depot.view().await, "X assigned A1, Y assigned A1, Z waiting no_free_bin");
}

#[tokio::test]
async fn guarantee_03_a_redelivery_is_known_by_its_id_and_never_by_its_body() {
    use Fate::{Applied, Redelivered};
    let depot = Depot::with("A1", "").await;
    let [on, off] = [wanted("X").with("id", "1"), inactive("X").with("id", "2")];
    assert_eq!(depot.hear([&on, &off, &on]).await, [Applied, Applied, Redelivered]);
    assert_eq!((depot.hear([&on]).await, depot.view().await), (vec![Redelivered], "X draining A1".into()));
    assert_eq!(depot.hear([on.with("id", "3"), off]).await, [Applied, Redelivered]);
    assert_eq!(
        (depot.overview().await.unwrap().register.events, depot.view().await),
        (3, "X assigned A1".into())
    );
}

#[tokio::test]
async fn guarantee_03_other_content_under_a_taken_id_is_one_held_conflict() {
    let depot = Depot::with("A1", "").await;
    let events = [json!({}), wanted("X"), inactive("X"), inactive("X")].map(|event| event.with("id", "1"));
    assert_eq!(depot.hear(&events[..3]).await, [Fate::Malformed, Fate::Applied, Fate::IdTaken]);
    assert_eq!(depot.hear(&events[3..]).await, [Fate::IdTaken]);
    let conflict = depot.held().await.into_iter().find(|held| held.reason == HeldReason::Conflict).unwrap();
    assert_eq!(
        (conflict.count, conflict.carries, depot.view().await),
        (2, MessageKind::Catalog, "X assigned A1".into())
    );
}

#[tokio::test]
async fn an_older_snapshot_is_held_whichever_way_either_came() {
    let depot = Depot::with("A1", "").await;
    let mut seconds = 0;
    let mut say = async |path, sku: &str, active: bool, later: i64| {
        seconds += later;
        depot.set_clock(seconds);
        let event = wanted(sku).with("active", active);
        match path {
            "queue" => drop(from_group(&depot, &format!("{sku} {active}"), seconds, event).await),
            "push" => drop(depot.hear([event.sent(seconds)]).await),
            "arrival" => drop(depot.hear([event]).await),
            _ => drop(
                depot
                    .load(
                        products(seconds, false),
                        format!("country,sku,active,warehouses\nMX,{sku},{active},W1"),
                    )
                    .await,
            ),
        }
    };
    for newer in ["queue", "push", "import", "arrival"] {
        for older in ["queue", "push", "import"] {
            say(newer, &format!("{newer} {older}"), false, 10).await;
            say(older, &format!("{newer} {older}"), true, -1).await;
        }
    }
    assert_eq!(
        (depot.view().await, depot.reasons().await),
        (String::new(), vec![HeldReason::PossiblyStale; 12])
    );
}

#[tokio::test]
async fn an_older_snapshot_that_agrees_is_a_duplicate_and_a_newer_one_moves_the_time_on() {
    let depot = Depot::with("A1", "").await;
    let events =
        [wanted("X").sent(-30), wanted("X").sent(-10), wanted("X").sent(-40), inactive("X").sent(-20)];
    let receipts = depot.ingest_catalog(batch(events, None)).await.unwrap();
    assert_eq!((Outcome::from(&receipts[2]), receipts[3].fate), (Outcome::Duplicate, Fate::Stale));
    assert_eq!(receipts.iter().map(|it| it.changed.assigned).collect::<Vec<_>>(), [1, 0, 0, 0]);
}

#[tokio::test]
async fn within_one_group_the_queues_order_decides_and_time_never_runs_back() {
    let depot = Depot::with("A1", "").await;
    assert_eq!(from_group(&depot, "g", -10, inactive("X")).await, Fate::Applied);
    assert_eq!(from_group(&depot, "g", -30, wanted("X")).await, Fate::Applied);
    assert_eq!(from_group(&depot, "h", -20, inactive("X")).await, Fate::Stale);
    assert_eq!(depot.view().await, "X assigned A1");
}

#[tokio::test]
async fn an_event_with_no_time_is_not_stale_when_the_clock_steps_back() {
    let depot = Depot::with("A1", "X").await;
    depot.set_clock(-60);
    assert_eq!(depot.hear([inactive("X")]).await, [Fate::Applied]);
}

#[tokio::test]
async fn an_event_from_an_unserved_country_does_not_drain_imported_goods() {
    let depot = Depot::from("warehouse,bin,country\nW1,A1,ES").await;
    depot.load(ASSIGNMENTS, "warehouse,sku,bin\nW1,X,A1").await;
    depot.hear([wanted("X")]).await;
    assert_eq!(
        (depot.view().await, depot.oddities().await),
        ("X assigned A1".into(), vec![FindingKind::NoSnapshot])
    );
}

#[tokio::test]
async fn a_new_walk_order_gives_a_later_event_no_change_to_report() {
    let depot = Depot::with("A1 B1 B2", "X").await;
    depot.work([add_bin("X", "B2"), add_bin("X", "B1")]).await;
    depot.load(BINS, "warehouse,bin,sequence\nW1,B2,1").await;
    let before = depot.all().await;
    depot.hear([wanted("X").with("published", false)]).await;
    assert_eq!(depot.all().await, before);
}

#[tokio::test]
async fn the_longest_identifiers_fit_every_index() {
    let mut rng = fastrand::Rng::with_seed(1);
    let [warehouse, bin, sku, barcode, country] =
        [256, 100, 1024, 256, 64].map(|length| (0..length).map(|_| rng.alphabetic()).collect::<String>());
    let bin: String = bin.chars().flat_map(|letter| [letter, rng.digit(10)]).collect();
    let depot = Depot::from(&format!("warehouse,bin\n{warehouse},{bin}")).await;
    depot
        .hear([changed(&sku, &warehouse).with("barcode", barcode).with("country", country).with("id", &*sku)])
        .await;
    assert_eq!(depot.view().await, format!("{warehouse}/{sku} assigned {bin}"));
}

#[tokio::test]
async fn a_trial_write_leaves_nothing_behind() {
    let depot = Depot::with("A1", "X").await;
    let before = depot.everything().await;
    depot.trial_write().await.unwrap();
    assert_eq!((depot.everything().await, depot.overview().await.unwrap().register.events), (before, 1));
}

#[tokio::test]
async fn guarantee_10_the_feed_and_the_history_say_who_did_what() {
    let depot = Depot::with("A1 A2", "").await;
    depot.hear([changed("X", "W1 W9").with("id", "m1")]).await;
    depot.set_clock(7);
    depot.work([relocate("X", "A2"), set_class("X", "standard")]).await;

    let filter = ChangeFilter { warehouses: vec!["W1".parse().unwrap()], ..ChangeFilter::default() };
    let feed = json!(depot.changes(filter, first(9)).await.unwrap().items);
    let column =
        |pointer| feed.as_array().unwrap().iter().map(|it| it.pointer(pointer).cloned()).collect::<Value>();
    assert_eq!(
        ["/type", "/data/version", "/data/actor", "/data/before/bin", "/data/after/bin"].map(column),
        [
            json!(vec!["assignment.changed"; 2]),
            json!([1, 2]),
            json!(["catalogue", "ana"]),
            json!([null, "A1"]),
            json!(["A1", "A2"])
        ]
    );
    assert_eq!(feed[1]["data"]["after"], json!(depot.all().await[0]));

    let history =
        depot.history(HistoryOf::Sku(id("X"), Some(id("W1"))), false, first(9)).await.unwrap().items;
    let told = |it: &HistoryEntry| format!("{} {} {} {:?}", it.subject, it.actor, it.cause, it.message_id);
    assert_eq!(
        history.iter().map(told).collect::<Vec<_>>(),
        [
            "product catalogue event Some(\"m1\")",
            "assignment catalogue event Some(\"m1\")",
            "assignment ana move None",
            "class ana set_class None"
        ]
    );
    assert_eq!((history[2].at, &history[2].after), (at(7), &feed[1]["data"]["after"]));
}
