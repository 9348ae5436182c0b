use serde_json::{Value, json};
use tokio::task::JoinSet;
use trueshelf_core::change::ChangeType;
use trueshelf_store::{ChangeFilter, ChangePage, Error, ListingFilter, PageRequest, Result};

use crate::support::*;

async fn unfiltered(shelf: &Shelf, page: PageRequest) -> Result<ChangePage> {
    shelf.changes(ChangeFilter::default(), page).await
}

fn column(feed: &[Value], pointer: &str) -> Value {
    feed.iter().map(|change| change.pointer(pointer).cloned()).collect()
}

#[tokio::test]
async fn guarantee_10_each_difference_is_an_entry_with_a_rising_version() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, broken(&["10"])).await;
    let before = shelf.get("A").await;
    shelf.set_clock(7);
    shelf.learn("A", fence, broken(&["20", "30"])).await;

    let feed = shelf.listing_changes().await;
    let types = ["discovered", "issue_opened", "issue_opened", "issue_resolved"];
    assert_eq!(column(&feed, "/type"), json!(types.map(|name| format!("listing.{name}"))));
    assert_eq!(column(&feed, "/data/version"), json!([1, 2, 3, 4]));
    assert_eq!(column(&feed, "/data/issue/code"), json!([null, "20", "30", "10"]));

    let (last, data) = (&feed[3], &feed[3]["data"]);
    assert_eq!(
        [&data["seller_id"], &data["marketplace_id"], &data["sku"], &data["cause"]],
        ["S1", "M1", "A", "event"]
    );
    assert_eq!((&last["at"], &data["before"]["issues"]), (&json!(at(7)), &json!(before.facts.issues)));
    assert_eq!(data["after"], json!(shelf.get("A").await));
}

#[tokio::test]
async fn guarantee_10_a_read_that_finds_nothing_new_adds_no_entry() {
    let (shelf, fence) = Shelf::owned().await;
    let mut item = stocked(1);
    item["attributes"] = json!({"weight": [0.1, 1e23, 2.0, u64::MAX], "note": "a\0b"});
    shelf.learn("A", fence, item.clone()).await;
    shelf.set_clock(7);
    shelf.learn("A", fence, item).await;

    let listing = shelf.get("A").await;
    assert_eq!((listing.version, listing.since.state, listing.verified_at), (1, Some(at(0)), Some(at(7))));
    assert_eq!(shelf.feed().await.len(), 1);
}

#[tokio::test]
async fn guarantee_10_a_lists_feed_cursor_leads_to_all_that_came_after_it() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    let cursor = shelf.listings(ListingFilter::default(), first(9)).await.unwrap().feed_cursor;
    shelf.learn("A", fence, stocked(2)).await;

    let [change] = unfiltered(&shelf, after(cursor, 9)).await.unwrap().items.try_into().unwrap();
    assert_eq!(change.kind, "listing.quantity_changed");
}

#[tokio::test]
async fn guarantee_10_a_reader_beside_writers_misses_nothing_at_any_page_size() {
    for limit in [0, 1, 7] {
        let shelf = Shelf::new().await;
        let (mut cursor, mut seen) = (shelf.feed_head().await.unwrap(), Vec::new());
        let mut writers = JoinSet::new();
        for n in 0..10 {
            let store = shelf.clone();
            writers.spawn(async move {
                store.ingest(arrival([junk(format!("a{n}")), junk(format!("b{n}"))])).await
            });
        }
        loop {
            let writing = writers.join_next().await.is_some();
            let page = unfiltered(&shelf, after(cursor, limit)).await.unwrap();
            seen.extend(page.items.iter().map(|change| json!(change)));
            cursor = page.next;
            if !writing && !page.more {
                break;
            }
        }
        assert_eq!((seen.len(), &seen), (20, &shelf.feed().await), "{limit} a page");
    }
}

#[tokio::test]
async fn guarantee_10_a_filtered_reader_gets_its_own_entries_and_keeps_up() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    shelf.learn("S2/M1/A", fence, stocked(1)).await;
    shelf.learn("A", fence, stocked(2)).await;
    shelf.send([junk("x")]).await;

    let head = shelf.feed_head().await.unwrap();
    let (any, types) = (ChangeFilter::default, |text| ChangeType::matching(text).unwrap());
    for (filter, count) in [
        (ChangeFilter { types: types("listing.*"), ..any() }, 3),
        (ChangeFilter { types: types("listing.discovered"), sellers: vec![seller("S1")], ..any() }, 1),
        (ChangeFilter { sellers: vec![seller("S1")], ..any() }, 2),
        (ChangeFilter { warehouses: vec!["north".parse().unwrap()], ..any() }, 0),
    ] {
        let page = shelf.changes(filter, first(9)).await.unwrap();
        assert_eq!((page.items.len(), page.next, page.more), (count, head, false));
    }
}

#[tokio::test]
async fn any_entrys_cursor_resumes_just_after_it() {
    let shelf = Shelf::new().await;
    shelf.send(["x", "y", "z"].map(junk)).await;
    let all = unfiltered(&shelf, first(9)).await.unwrap().items;
    for (place, change) in all.iter().enumerate() {
        let rest = unfiltered(&shelf, after(change.cursor, 9)).await.unwrap();
        assert_eq!((json!(rest.items), rest.next), (json!(all[place + 1..]), all[2].cursor));
    }
}

#[tokio::test]
async fn guarantee_10_a_cursor_of_another_epoch_or_past_the_end_is_gone() {
    let (shelf, other) = (Shelf::new().await, Shelf::new().await);
    let past_the_end = format!("{:.19}1", shelf.feed_head().await.unwrap().to_string());
    for cursor in [other.feed_head().await.unwrap().to_string(), past_the_end] {
        assert!(matches!(unfiltered(&shelf, after(cursor, 9)).await, Err(Error::CursorGone)));
    }
}

#[tokio::test]
async fn garbage_is_not_a_cursor() {
    let shelf = Shelf::new().await;
    for cursor in ["", "0", &"z".repeat(20), &"0".repeat(21), "0000000é00000000000", "+0000000+00000000000"]
    {
        assert!(matches!(unfiltered(&shelf, after(cursor, 9)).await, Err(Error::InvalidCursor)), "{cursor}");
    }
}
