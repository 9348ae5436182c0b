//! A key that Amazon has neither shown nor named with its marketplace is no listing.

use std::time::Duration;

use trueshelf_core::event::{Event, NotificationKind};
use trueshelf_core::listing::State;
use trueshelf_store::*;

use crate::lived_in::unsound;
use crate::support::*;

const STORES: [&str; 3] = ["S1/M1/A", "S1/M2/A", "S1/M3/A"];

fn quantity_event(id: &str) -> Event {
    let marketplace_ids = STORES.map(|name| key(name).marketplace_id).into();
    Event { kind: NotificationKind::Quantity, marketplace_ids, names_marketplace: false, ..event(id, "A") }
}

async fn dirty_stores(shelf: &Shelf) -> Vec<String> {
    let keys = shelf.dirty_keys(first(10)).await.unwrap().items;
    keys.iter().map(|key| key.marketplace_id.to_string()).collect()
}

#[tokio::test]
async fn a_quantity_event_is_read_everywhere_only_until_a_store_is_known_to_have_the_sku() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([quantity_event("1")]).await;
    assert_eq!(dirty_stores(&shelf).await, ["M1", "M2", "M3"]);
    assert_eq!(shelf.read("A", fence, found("A", stocked(3))).await, Saved::Applied);
    for name in &STORES[1..] {
        assert_eq!(shelf.read(name, fence, gone()).await, Saved::Forgotten);
    }

    shelf.send([quantity_event("2")]).await;
    assert_eq!(dirty_stores(&shelf).await, ["M1"]);
    assert_eq!((shelf.status().await.listings, shelf.feed().await.len()), (1, 1));
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn a_store_that_is_named_in_the_same_batch_has_the_sku() {
    let shelf = Shelf::new().await;
    shelf.send([quantity_event("1"), event("2", STORES[1])]).await;
    assert_eq!(dirty_stores(&shelf).await, ["M2"]);
}

#[tokio::test]
async fn a_refresh_a_sweep_or_a_presumed_store_leaves_nothing_of_a_key_that_is_not_found() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.refresh(key("TYPO"), Duration::ZERO).await.unwrap();
    let sighting = SweptSku { sku: key("DAMAGED").sku, read_before: at(0), only_if_gone: true };
    shelf.make_swept_due(&key("A").storefront(), vec![sighting]).await.unwrap();
    shelf.send([Event { names_marketplace: false, ..event("1", "PRESUMED") }]).await;
    for name in ["TYPO", "DAMAGED", "PRESUMED"] {
        assert_eq!(shelf.read(name, fence, gone()).await, Saved::Forgotten);
    }
    assert_eq!((shelf.status().await.listings, shelf.feed().await.len()), (0, 0));
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn a_key_that_was_named_or_shown_stays_when_it_is_not_found() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["NAMED"]).await;
    shelf.refresh(key("SHOWN"), Duration::ZERO).await.unwrap();
    shelf.read("SHOWN", fence, found("SHOWN", stocked(1))).await;
    for name in ["NAMED", "SHOWN"] {
        shelf.refresh(key(name), Duration::ZERO).await.unwrap();
        assert_eq!(shelf.read(name, fence, gone()).await, Saved::Applied);
        assert_eq!(shelf.get(name).await.state, State::NotFound);
    }
}

#[tokio::test]
async fn a_key_is_not_forgotten_while_news_or_a_delayed_refresh_waits() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.refresh(key("A"), Duration::from_secs(60)).await.unwrap();
    shelf.send([quantity_event("1")]).await;
    let overtaken = shelf.begin("A", fence).await;
    shelf.send([quantity_event("2")]).await;
    assert_eq!(shelf.finish(&overtaken, gone()).await, Saved::Overtaken);
    assert_eq!(shelf.read("A", fence, gone()).await, Saved::StillDue);
    assert_eq!(shelf.get("A").await.next_read_at, Some(at(60)));

    shelf.set_clock(60);
    assert_eq!(shelf.read("A", fence, gone()).await, Saved::Forgotten);
}

#[tokio::test]
async fn guarantee_05_a_read_from_before_a_key_was_forgotten_does_not_count_once_it_is_back() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.refresh(key("A"), Duration::ZERO).await.unwrap();
    let abandoned = shelf.begin("A", fence).await;
    shelf.read("A", fence, gone()).await;
    shelf.set_clock(1);
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.finish(&abandoned, gone()).await, Saved::Overtaken);
}
