//! What only the console asks.

use std::time::Duration;

use trueshelf_core::change::Timeline;
use trueshelf_core::listing::Step;
use trueshelf_core::warehouse::Zone;
use trueshelf_store::*;

use crate::lived_in::LivedIn;
use crate::support::*;

#[tokio::test]
async fn listings_that_cannot_be_bought_are_counted_and_paged_newest_first() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("FINE", fence, stocked(1)).await;
    for (second, name) in [(1, "B"), (2, "C"), (3, "A")] {
        shelf.set_clock(second);
        shelf.learn(name, fence, broken(&["8541"])).await;
    }
    let counts = Vec::from_iter(shelf.unbuyable_counts(None).await.unwrap());
    let [(reason, 3)] = counts[..] else { panic!("{counts:?}") };
    assert!(shelf.unbuyable_counts(Some(seller("S2"))).await.unwrap().is_empty());

    let one = shelf.unbuyable(reason, None, first(2)).await.unwrap();
    let two = shelf.unbuyable(reason, None, after(one.next.unwrap(), 2)).await.unwrap();
    assert_eq!(
        one.items.iter().chain(&two.items).map(|it| it.key.sku.as_str()).collect::<Vec<_>>(),
        ["A", "C", "B"]
    );

    let filter = ListingFilter { unbuyable: true, search: Some("c".to_owned()), ..ListingFilter::default() };
    assert_eq!(shelf.listings(filter, first(9)).await.unwrap().page.items[0].listing.key, key("C"));
}

#[tokio::test]
async fn a_timeline_has_one_listings_events_reads_and_differences() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("OTHER", fence, stocked(1)).await;
    for quantity in [1, 2] {
        shelf.set_clock(quantity);
        shelf.learn("A", fence, stocked(quantity)).await;
    }
    let Timeline { steps, changes, .. } = shelf.timeline(key("A"), first(10)).await.unwrap();
    assert_eq!((steps.len(), steps[0], steps[3].0), (4, (at(2), Step::ReadForEvent), at(1)));
    assert_eq!(
        changes.iter().map(|it| it.kind.as_str()).collect::<Vec<_>>(),
        ["listing.quantity_changed", "listing.discovered"]
    );
}

#[tokio::test]
async fn the_pages_of_a_timeline_have_every_change_and_each_step_once() {
    let (shelf, fence) = Shelf::owned().await;
    for quantity in 1..=25 {
        shelf.set_clock(quantity);
        shelf.learn("A", fence, stocked(quantity)).await;
    }
    let mut pages = vec![shelf.timeline(key("A"), first(6)).await.unwrap()];
    while let Some(next) = pages.last().unwrap().next.clone() {
        pages.push(shelf.timeline(key("A"), after(next, 6)).await.unwrap());
    }
    let times: Vec<_> = pages.iter().flat_map(|page| &page.changes).map(|change| change.at).collect();
    assert_eq!(times, (1..=25).rev().map(at).collect::<Vec<_>>());
    assert_eq!(pages.iter().map(|page| page.steps.len()).collect::<Vec<_>>(), [12, 4, 0, 0, 0]);
}

#[tokio::test]
async fn activity_is_what_each_stretch_added_and_a_backlog_lasts_until_it_is_read() {
    let (shelf, _) = Shelf::owned().await;
    for (second, names) in [(0, &["OLD"][..]), (11, &["A", "B"]), (12, &["C"]), (31, &["D"])] {
        shelf.set_clock(second);
        shelf.touch(names).await;
        shelf.sample().await.unwrap();
    }
    let activity = shelf.activity(Duration::from_secs(10), 4).await.unwrap();
    assert_eq!(
        activity.iter().map(|it| (it.events, it.due)).collect::<Vec<_>>(),
        [(0, 1), (3, 4), (0, 4), (1, 5)]
    );
}

#[tokio::test]
async fn a_zone_counts_its_places() {
    let zones = LivedIn::new().await.shelf.zones("W1".parse().unwrap()).await.unwrap();
    assert_eq!(zones, [Zone { name: None, bins: 1, places: 1, taken: 1 }]);
}

#[tokio::test]
async fn a_session_that_has_ended_is_remembered_until_it_would_have_run_out() {
    let shelf = Shelf::new().await;
    let have_ended = async || {
        [shelf.has_session_ended([1; 32]).await.unwrap(), shelf.has_session_ended([2; 32]).await.unwrap()]
    };
    shelf.end_session([1; 32], at(60)).await.unwrap();
    assert_eq!(have_ended().await, [true, false]);
    shelf.set_clock(61);
    shelf.end_session([2; 32], at(120)).await.unwrap();
    assert_eq!(have_ended().await, [false, true]);
}
