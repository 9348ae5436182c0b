//! A listing as it was, what an edit changed, and the feed by time and SKU.

use serde_json::{Value, json};
use trueshelf_core::listing::{ListingAsOf, ListingWithDocument, State};
use trueshelf_store::*;

use crate::lived_in::{LivedIn, kept_for};
use crate::support::*;

fn with_bullet(text: &str) -> Value {
    let mut item = stocked(1);
    item["attributes"] = json!({"bullet_point": [{"value": text}], "color": [{"value": "red"}]});
    item
}

async fn known_at(shelf: &Shelf, name: &str, second: i64) -> ListingWithDocument {
    match shelf.listing_as_of(key(name), at(second)).await.unwrap() {
        ListingAsOf::Known(found) => *found,
        other => panic!("{other:?} at {second}"),
    }
}

#[tokio::test]
async fn a_listing_is_shown_as_it_was_known_at_each_time() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.listing_as_of(key("A"), at(0)).await.unwrap(), ListingAsOf::NeverRead);
    let mut truths = Vec::new();
    for (second, item) in
        [(10, Some(with_bullet("a\0b"))), (20, Some(with_bullet("b"))), (30, None), (40, Some(stocked(0)))]
    {
        shelf.set_clock(second);
        shelf.touch(&["A"]).await;
        let read = Read {
            ticket: shelf.begin("A", fence).await,
            outcome: item.map_or(gone(), |item| found("A", item)),
        };
        shelf.finish_reads(vec![read], ReadBy::Library).await.unwrap();
        truths.push((second, shelf.listing(key("A")).await.unwrap().unwrap()));
    }
    assert_eq!(truths[2].1.listing.state, State::NotFound);
    for (second, truth) in truths {
        assert_eq!(known_at(&shelf, "A", second).await, truth);
        assert_eq!(known_at(&shelf, "A", second + 9).await, truth);
    }
    assert_eq!(shelf.listing_as_of(key("A"), at(9)).await.unwrap(), ListingAsOf::KnownOnlySince(at(10)));
}

#[tokio::test]
async fn a_long_history_reads_on_both_sides_of_a_whole_revision_and_expires_from_its_start() {
    let (shelf, fence) = Shelf::owned().await;
    for second in 0..205 {
        shelf.set_clock(second);
        shelf.learn("A", fence, stocked(second)).await;
    }
    let quantity = async |second| known_at(&shelf, "A", second).await.listing.facts.quantity;
    for second in [0, 198, 199, 200, 203, 204] {
        assert_eq!(quantity(second).await, Some(second));
    }
    // What was replaced just after the horizon was still true at it.
    while shelf.expire(kept_for(100), 30).await.unwrap() {}
    assert_eq!(quantity(103).await, Some(103));
    assert_eq!(shelf.listing_as_of(key("A"), at(102)).await.unwrap(), ListingAsOf::KnownOnlySince(at(103)));
}

#[tokio::test]
async fn history_outlasts_another_spelling_of_what_is_stored() {
    let home = LivedIn::new().await;
    home.shelf.learn("C", home.fence, with_bullet("a")).await;
    home.sql("UPDATE snapshots SET document = ' ' || document, facts = facts || ' ' WHERE sku = 'C'");
    for (second, text) in [(1, "b"), (2, "c")] {
        home.shelf.set_clock(second);
        home.shelf.learn("C", home.fence, with_bullet(text)).await;
    }
    let document = known_at(&home.shelf, "C", 0).await.document.unwrap();
    assert_eq!(document["attributes"]["bullet_point"][0]["value"], "a");
}

#[tokio::test]
async fn fifty_small_edits_of_an_18_kb_listing_take_less_than_three_times_its_size() {
    let home = LivedIn::new().await;
    // Random words, so that only the likeness of one revision to the next can make them small.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = move || (0..7).map(|_| rng.alphanumeric()).collect::<String>();
    let mut texts: Vec<Vec<String>> = (0..9).map(|_| (0..250).map(|_| word()).collect()).collect();
    let mut items = Vec::new();
    for edit in 0..=50 {
        texts[edit % 9][edit * 4] = word();
        let mut item = stocked(1);
        item["attributes"]["bullet_point"] =
            texts.iter().map(|words| json!({"value": words.join(" ")})).collect();
        home.shelf.set_clock(edit as i64);
        home.shelf.learn("BIG", home.fence, item.clone()).await;
        items.push(item);
    }
    let size = items[0].to_string().len();
    assert!((18_000..18_500).contains(&size), "{size}");
    let history: usize = home.sql(match home.shelf.database {
        Database::Sqlite(_) => {
            "SELECT '' || sum(pgsize) FROM dbstat WHERE name IN (SELECT name FROM sqlite_schema WHERE tbl_name = 'listing_history')"
        }
        Database::Postgres(_) => "SELECT sum(pg_column_size(h.*)) FROM listing_history AS h",
    })[0]
        .parse()
        .unwrap();
    println!("fifty edits of {size} bytes take {history}");
    assert!(size + history < 3 * size, "{history}");
    for (second, item) in (0..).zip(items) {
        assert_eq!(
            known_at(&home.shelf, "BIG", second).await.document.unwrap()["attributes"],
            item["attributes"]
        );
    }
}

#[tokio::test]
async fn a_change_of_content_has_each_edited_attribute_before_and_after() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, with_bullet("Holds 350 ml")).await;
    let mut item = with_bullet("Holds 400 ml");
    item["attributes"]["size"] = json!([{"value": "L"}]);
    shelf.learn("A", fence, item).await;
    assert_eq!(
        shelf.feed().await[1]["data"]["edits"],
        json!([
            {"attribute": "bullet_point", "before": [{"value": "Holds 350 ml"}], "after": [{"value": "Holds 400 ml"}]},
            {"attribute": "size", "before": null, "after": [{"value": "L"}]},
        ])
    );
}

#[tokio::test]
async fn the_feed_is_read_from_a_time_though_a_slow_transaction_commits_late() {
    let (shelf, fence) = Shelf::owned().await;
    for (second, name) in [(0, "OLD"), (20, "A"), (5, "SLOW"), (10, "B"), (30, "C")] {
        shelf.set_clock(second);
        shelf.learn(name, fence, stocked(1)).await;
    }
    let since = |second| ChangeFilter { since: Some(at(second)), ..ChangeFilter::default() };
    let one = shelf.changes(since(10), first(1)).await.unwrap();
    let two = shelf.changes(since(10), after(one.next, 10)).await.unwrap();
    let skus: Vec<_> = one.items.iter().chain(&two.items).map(|it| json!(it.data)["sku"].clone()).collect();
    assert_eq!(skus, ["A", "B", "C"]);
    let none = shelf.changes(since(31), first(1)).await.unwrap();
    assert_eq!((none.items.len(), none.next, none.more), (0, two.next, false));
}

#[tokio::test]
async fn the_feed_is_read_by_sku_across_stores_and_warehouses() {
    let LivedIn { shelf, fence, .. } = &LivedIn::new().await;
    for name in ["S1/M1/P1", "S2/M2/P1"] {
        shelf.learn(name, *fence, stocked(1)).await;
    }
    let filter = ChangeFilter { sku: "P1".parse().ok(), ..ChangeFilter::default() };
    let found = shelf.changes(filter, first(10)).await.unwrap().items;
    let types: Vec<_> = found.iter().map(|it| it.kind.as_str()).collect();
    assert_eq!(types, ["assignment.changed", "listing.discovered", "listing.discovered"]);
}
