use tokio::task::JoinSet;
use trueshelf_core::Generation;
use trueshelf_core::event::{Event, HeldReason, Verdict};
use trueshelf_core::listing::{Freshness, State};
use trueshelf_store::Outcome::{self, Accepted, Duplicate, Ignored};
use trueshelf_store::{HeldFilter, PageRequest};

use crate::support::*;

fn is_conflict(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Held { reason: HeldReason::Conflict, .. })
}

#[tokio::test]
async fn guarantee_02_a_new_event_makes_each_listing_that_it_names_due() {
    let (shelf, fence) = Shelf::owned().await;
    let marketplace_ids = vec!["M1".parse().unwrap(), "M2".parse().unwrap()];
    assert_eq!(shelf.send([Event { marketplace_ids, ..event("1", "A") }]).await, [Accepted]);

    for name in ["S1/M1/A", "S1/M2/A"] {
        let listing = shelf.get(name).await;
        assert_eq!((listing.generation, listing.freshness), (Generation(1), Freshness::Dirty));
    }
    assert_eq!(shelf.line(fence).await, ["A"]);
    assert_eq!(shelf.status().await.events, 1);
}

#[tokio::test]
async fn guarantee_02_each_new_identity_raises_the_generation_whatever_its_event_time() {
    let shelf = Shelf::new().await;
    shelf.send([claiming(true, -10), claiming(true, -20)]).await;
    shelf.send([claiming(true, -30)]).await;
    assert_eq!(shelf.get("A").await.generation, Generation(3));
}

#[tokio::test]
async fn guarantee_03_a_duplicate_changes_nothing() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([event("1", "A")]).await;
    shelf.read("A", fence, found("A", stocked(1))).await;
    let (before, mut wake_ups) = (shelf.get("A").await, shelf.wake_ups());

    shelf.set_clock(5);
    assert_eq!(shelf.send([event("1", "A")]).await, [Duplicate]);
    assert_eq!(shelf.get("A").await, before);
    let status = shelf.status().await;
    assert_eq!((status.events, status.last_event_at), (1, Some(at(0))));
    assert!(wake_ups.try_recv().is_err());
}

#[tokio::test]
async fn guarantee_03_in_a_large_arrival_the_first_of_an_identity_still_wins() {
    let shelf = Shelf::new().await;
    let deliveries = (0..300).flat_map(|number| {
        let (id, sku) = (number.to_string(), format!("S{}", number % 10));
        let [first, rival, repeat] = [event(&id, &sku), rival(&id, &format!("R{id}")), event(&id, &sku)];
        [first.verdict(), rival.verdict(), Verdict::Ignore, repeat.verdict()]
    });
    let outcomes = shelf.send(deliveries).await;

    assert_eq!(outcomes.len(), 1200);
    for four in outcomes.chunks(4) {
        assert!(matches!(four, [Accepted, rival, Ignored, Duplicate] if is_conflict(rival)), "{four:?}");
    }
    assert_eq!(shelf.get("S7").await.generation, Generation(30));
    assert_eq!(shelf.status().await.events, 300);
}

#[tokio::test]
async fn guarantee_03_a_conflict_is_held_and_the_original_stands() {
    let shelf = Shelf::new().await;
    shelf.send([event("1", "A")]).await;
    for _ in 0..2 {
        assert!(is_conflict(&shelf.send([rival("1", "B")]).await[0]));
    }
    assert_eq!(shelf.send([event("1", "A")]).await, [Duplicate]);
    assert_eq!(shelf.get("A").await.generation, Generation(1));
    assert_eq!(shelf.listing(key("B")).await.unwrap(), None);
    let [held] = shelf.held().await.try_into().unwrap();
    assert_eq!((held.count, held.body.as_deref(), held.seller_id), (2, Some("B"), Some(seller("S1"))));
}

#[tokio::test]
async fn guarantee_03_of_one_identity_in_a_batch_the_first_stands() {
    let shelf = Shelf::new().await;
    let outcomes = shelf.send([event("1", "A"), rival("1", "B"), event("1", "A"), event("2", "A")]).await;
    assert!(matches!(&outcomes[..], [Accepted, second, Duplicate, Accepted] if is_conflict(second)));
    assert_eq!(shelf.get("A").await.generation, Generation(2));
    assert_eq!(shelf.listing(key("B")).await.unwrap(), None);
}

#[tokio::test]
async fn guarantee_03_of_racing_deliveries_one_is_accepted() {
    let shelf = Shelf::new().await;
    let stores = [shelf.clone(), open(&shelf.database, || at(0)).await.unwrap()];
    let mut deliveries = JoinSet::new();
    for n in 0..40 {
        let store = stores[n % 2].clone();
        deliveries
            .spawn(async move { store.ingest(arrival([event(&(n / 4).to_string(), "A")])).await.unwrap() });
    }
    let outcomes = deliveries.join_all().await.concat();
    let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
    assert_eq!([Accepted, Duplicate].map(count), [10, 30]);
    assert_eq!(shelf.get("A").await.generation, Generation(10));
}

#[tokio::test]
async fn guarantee_04_a_notification_never_sets_state() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([claiming(true, -20)]).await;
    assert_eq!(shelf.get("A").await.state, State::Unknown);
    assert!(shelf.feed().await.is_empty());

    shelf.read("A", fence, found("A", stocked(1))).await;
    shelf.send([claiming(false, -10)]).await;
    let listing = shelf.get("A").await;
    assert_eq!((listing.state, listing.freshness, listing.version), (State::Buyable, Freshness::Dirty, 1));
}

#[tokio::test]
async fn outcomes_come_in_the_order_of_their_messages() {
    let shelf = Shelf::new().await;
    let outcomes = shelf.send([Verdict::Ignore, junk("x"), event("1", "A").verdict(), Verdict::Ignore]).await;
    assert!(matches!(outcomes[..], [Ignored, Outcome::Held { .. }, Accepted, Ignored]));
    assert_eq!(shelf.send([] as [Verdict; 0]).await, []);
}

#[tokio::test]
async fn skus_that_differ_only_in_case_or_spacing_are_different_listings() {
    let shelf = Shelf::new().await;
    shelf.touch(&["a", "A", "A ", "1", "01", "é", "e\u{301}", "'{rows}?"]).await;
    assert_eq!(shelf.status().await.listings, 8);
}

#[tokio::test]
async fn a_commit_wakes_each_storefront_once() {
    let shelf = Shelf::new().await;
    let mut wake_ups = shelf.wake_ups();
    shelf.touch(&["A", "B", "S2/M1/A"]).await;
    let woken: Vec<_> = std::iter::from_fn(|| wake_ups.try_recv().ok()).collect();
    assert_eq!(woken, ["A", "S2/M1/A"].map(|name| key(name).storefront()));
}

#[tokio::test]
async fn guarantee_07_a_message_held_again_is_one_row_with_a_count() {
    let shelf = Shelf::new().await;
    shelf.send([junk("x"), junk("x")]).await;
    shelf.set_clock(9);
    shelf.send([junk("x")]).await;

    let [held] = shelf.held().await.try_into().unwrap();
    assert_eq!(
        (held.reason, held.count, held.first_at, held.last_at),
        (HeldReason::Malformed, 3, at(0), at(9))
    );
    let [change] = shelf.feed().await.try_into().unwrap();
    assert!(change["type"] == "event.held" && change["data"]["id"] == held.id);
    assert_eq!(shelf.held_get(held.id).await.unwrap(), Some(held));
    assert_eq!(shelf.held_get(u64::MAX).await.unwrap(), None);
}

#[tokio::test]
async fn guarantee_07_held_bytes_come_back_exactly_unless_they_are_secret() {
    let shelf = Shelf::new().await;
    for bytes in [b"a\0b".as_slice(), b"a\xff", b"", br#"{"clientSecret": "hush"}"#] {
        shelf.send([junk(bytes)]).await;
    }
    let held = shelf.held().await;
    let bodies: Vec<_> = held.iter().map(|held| (held.body.as_deref(), held.body_hex.as_deref())).collect();
    assert_eq!(
        bodies,
        [(Some("a\0b"), None), (Some("a\u{fffd}"), Some("61ff")), (Some(""), None), (None, None)]
    );
}

#[tokio::test]
async fn held_messages_are_filtered_and_paged() {
    let shelf = Shelf::new().await;
    shelf.send([event("1", "A"), event("2", "A"), rival("1", "A"), rival("2", "S2/M1/A")]).await;
    shelf.send([junk("x")]).await;
    let count = async |reason, seller| {
        shelf
            .held_list(
                HeldFilter { reasons: Vec::from_iter(reason), sellers: Vec::from_iter(seller) },
                PageRequest::default(),
            )
            .await
            .unwrap()
            .items
            .len()
    };
    assert_eq!(count(Some(HeldReason::Conflict), None).await, 2);
    assert_eq!(count(None, Some(seller("S2"))).await, 1);
    assert_eq!(count(Some(HeldReason::Malformed), Some(seller("S2"))).await, 0);

    let one = shelf.held_list(HeldFilter::default(), first(2)).await.unwrap();
    let two = shelf.held_list(HeldFilter::default(), after(one.next.unwrap(), 1)).await.unwrap();
    assert_eq!(([one.items, two.items].concat(), two.next), (shelf.held().await, None));
}

#[tokio::test]
async fn a_page_of_large_held_messages_ends_early_and_goes_on() {
    let shelf = Shelf::new().await;
    let Verdict::Hold(held) = junk("x") else { unreachable!() };
    let large = (0..3).map(|n| {
        let mut held = held.clone();
        (held.digest.0[0], held.body) = (n, Some(vec![b'x'; 1 << 20]));
        Verdict::Hold(held)
    });
    shelf.send(large).await;
    let one = shelf.held_list(HeldFilter::default(), first(100)).await.unwrap();
    let two = shelf.held_list(HeldFilter::default(), after(one.next.unwrap(), 100)).await.unwrap();
    assert_eq!((one.items.len(), two.items.len(), two.next), (2, 1, None));
}

#[tokio::test]
async fn identities_work_and_cursors_survive_reopening() {
    let (mut shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    shelf.send([event("1", "B")]).await;
    let before = (shelf.get("A").await, shelf.feed_head().await.unwrap());

    shelf.reopen().await;
    assert_eq!(shelf.send([event("1", "B")]).await, [Duplicate]);
    assert_eq!(shelf.line(fence).await, ["B"]);
    assert_eq!((shelf.get("A").await, shelf.feed_head().await.unwrap()), before);
}

#[tokio::test]
async fn opens_at_once_of_a_new_database_agree_on_its_epoch() {
    let (database, _folder) = empty_database();
    let head = async || open(&database, || at(0)).await.unwrap().feed_head().await.unwrap();
    let (one, two, three) = tokio::join!(head(), head(), head());
    assert_eq!([two, three], [one; 2]);
}
