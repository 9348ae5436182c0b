//! Search by text, whichever way it finds a listing: by walking, in the index, or in the index's queue.

use serde_json::json;
use trueshelf_core::Scope;
use trueshelf_core::listing::State;
use trueshelf_store::{Fence, ListingFilter, PageRequest, Store};

use crate::lived_in::{LivedIn, unsound};
use crate::support::*;

async fn name(shelf: &Shelf, fence: Fence, listing: &str, title: &str) {
    let mut item = if title.contains("broken") { broken(&["10"]) } else { stocked(1) };
    item["summaries"][0]["itemName"] = json!(title);
    shelf.learn(listing, fence, item).await;
}

/// Enough listings at the start of the order that a walk gives up before it has passed them.
async fn crowd_of(shelf: &Shelf, seller: &str) {
    shelf.send((0..1100).map(|number| event(&number.to_string(), &format!("{seller}/M0/{number}")))).await;
}

async fn index_all(store: &Store) {
    while store.index_for_search(500, 0).await.unwrap() {}
}

/// Through pages of two.
async fn found_with(store: &Store, text: &str, filter: ListingFilter) -> Vec<String> {
    let filter = ListingFilter { search: Some(text.to_owned()), ..filter };
    let mut skus = Vec::new();
    let mut request = first(2);
    loop {
        let page = store.listings(filter.clone(), request).await.unwrap().page;
        skus.extend(page.items.iter().map(|item| item.listing.key.sku.to_string()));
        let after @ Some(_) = page.next else { return skus };
        request = PageRequest { after, limit: 2 };
    }
}

async fn found_by(store: &Store, text: &str) -> Vec<String> {
    found_with(store, text, ListingFilter::default()).await
}

#[tokio::test]
async fn any_part_of_a_sku_asin_or_title_is_found_in_either_case() {
    let (shelf, fence) = Shelf::owned().await;
    name(&shelf, fence, "A", "Nappe ÉCRU, Straße").await;
    name(&shelf, fence, "B", "ΟΔΟΣ İpek 緑茶 broken").await;
    name(&shelf, fence, "C", r#"It's 50% "off" \ a_b? {x} OR *"#).await;
    shelf.touch(&["GRÖSSE-Écru", "Plain-Q"]).await;
    let cases: [(&str, &[&str]); 22] = [
        ("écru", &["A", "GRÖSSE-Écru"]),
        ("ecru", &[]),
        ("É", &["A", "GRÖSSE-Écru"]),
        ("STRASSE", &["A"]),
        ("größe", &["GRÖSSE-Écru"]),
        ("ppe écru, str", &["A"]),
        ("nappe straße", &[]),
        ("οδος ipek", &["B"]),
        ("緑茶", &["B"]),
        ("b0stock", &["A", "C"]),
        ("AIN-q", &["Plain-Q"]),
        ("q", &["Plain-Q"]),
        ("-Q", &["Plain-Q"]),
        ("it's 50% \"off\" \\ a_b? {x} or *", &["C"]),
        ("'", &["C"]),
        ("\\", &["C"]),
        ("*", &["C"]),
        ("%", &["C"]),
        ("a_p", &[]),
        // No match runs from one field into the next.
        ("ab0", &[]),
        ("Z", &[]),
        ("\0", &[]),
    ];
    for way in ["walk", "queue", "index"] {
        match way {
            "queue" => crowd_of(&shelf, "S1").await,
            "index" => index_all(&shelf).await,
            _ => {}
        }
        for (text, skus) in cases {
            assert_eq!(found_by(&shelf, text).await, skus, "{text:?} by {way}");
        }
    }
}

#[tokio::test]
async fn pages_are_whole_and_in_order_however_common_the_text() {
    let shelf = Shelf::new().await;
    let skus = Vec::from_iter((0..5000).map(|number| format!("{number:04}")));
    // Every third is left waiting for the index.
    for is_late in [false, true] {
        index_all(&shelf).await;
        let some = skus.iter().enumerate().filter(|(number, _)| (number % 3 == 0) == is_late);
        shelf.send(some.map(|(_, sku)| event(sku, sku))).await;
    }
    for text in ["4999", "777", "499", "100", "49"] {
        let expected = Vec::from_iter(skus.iter().filter(|sku| sku.contains(text)).cloned());
        for limit in [1, 2, 3, 20, 1000] {
            let filter = ListingFilter { search: Some(text.into()), ..ListingFilter::default() };
            let page = shelf.listings(filter, first(limit)).await.unwrap().page;
            let found = Vec::from_iter(page.items.iter().map(|item| item.listing.key.sku.to_string()));
            assert_eq!(found, expected[..limit.min(expected.len())], "{limit} of {text}");
            assert_eq!(page.next.is_some(), expected.len() > limit, "{limit} of {text}");
        }
    }
}

#[tokio::test]
async fn the_index_follows_a_new_title_and_a_forgotten_key() {
    let (shelf, fence) = Shelf::owned().await;
    crowd_of(&shelf, "S1").await;
    for sku in ["A", "B", "C", "D", "E"] {
        name(&shelf, fence, sku, "Mug").await;
    }
    shelf.refresh(key("MUG-TYPO"), Default::default()).await.unwrap();
    index_all(&shelf).await;
    name(&shelf, fence, "B", "Red mug").await;
    name(&shelf, fence, "C", "Kettle").await;
    shelf.read("MUG-TYPO", fence, gone()).await;
    for _ in 0..2 {
        assert_eq!(found_by(&shelf, "mug").await, ["A", "B", "D", "E"]);
        assert_eq!(found_by(&shelf, "kettle").await, ["C"]);
        assert_eq!(unsound(&shelf).await, [""; 0]);
        index_all(&shelf).await;
    }
}

#[tokio::test]
async fn a_search_keeps_to_the_other_filters_and_the_scope() {
    let (shelf, fence) = Shelf::owned().await;
    crowd_of(&shelf, "S1").await;
    name(&shelf, fence, "A", "Mug").await;
    name(&shelf, fence, "S1/M0/B", "A broken mug").await;
    name(&shelf, fence, "S2/M0/C", "Mug").await;
    shelf.touch(&["S1/M0/MUG", "S2/M1/MUG2"]).await;
    let any = ListingFilter::default;
    let cases: [(ListingFilter, &[&str]); 6] = [
        (any(), &["B", "MUG", "A", "C", "MUG2"]),
        (ListingFilter { sellers: vec![seller("S1")], ..any() }, &["B", "MUG", "A"]),
        (ListingFilter { marketplaces: vec!["M0".parse().unwrap()], ..any() }, &["B", "MUG", "C"]),
        (ListingFilter { states: vec![State::Unknown], ..any() }, &["MUG", "MUG2"]),
        (ListingFilter { issue_codes: vec!["10".into()], ..any() }, &["B"]),
        (ListingFilter { unbuyable: true, ..any() }, &["B"]),
    ];
    let scoped = shelf.within(&Scope::only([seller("S1")], []));
    let both = ListingFilter { sellers: vec![seller("S1"), seller("S2")], ..any() };
    for _ in 0..2 {
        for (filter, skus) in &cases {
            assert_eq!(found_with(&shelf, "mug", filter.clone()).await, *skus, "{filter:?}");
        }
        assert_eq!(found_by(&scoped, "mug").await, ["B", "MUG", "A"]);
        assert_eq!(found_with(&scoped, "mug", both.clone()).await, ["B", "MUG", "A"]);
        assert_eq!(found_by(&shelf.within(&Scope::only([], [])), "mug").await, [""; 0]);
        index_all(&shelf).await;
    }
}

#[tokio::test]
async fn a_purged_sellers_text_leaves_the_index_and_sqlites_files() {
    let home = LivedIn::new().await;
    let shelf = &home.shelf;
    name(shelf, home.fence, "S2/M1/T", "Tea").await;
    name(shelf, home.fence, "T", "緑茶碗 tea").await;
    index_all(shelf).await;
    shelf.set_clock(10);
    shelf.purge(seller("S1"), "ops".into()).await.unwrap();
    crowd_of(shelf, "S0").await;
    assert_eq!(found_by(shelf, "tea").await, ["T"]);
    for file in shelf.file().into_iter().flat_map(|path| path.parent().unwrap().read_dir().unwrap()) {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("茶碗"));
    }
}

#[tokio::test]
async fn an_upgrade_indexes_the_stored_listings() {
    let shelf = crate::fixture::SCHEMA_5.open().await;
    assert_eq!(shelf.driver.count("search_queue").await, 0);
    crowd_of(&shelf, "0").await;
    assert_eq!(found_by(&shelf, "50%/É").await, ["ODD 'SKU', 50%/é"]);
    assert!(found_by(&shelf, "EXAMPLE PRODUCT").await.contains(&"HIDDEN-FROM-SEARCH".to_owned()));
}
