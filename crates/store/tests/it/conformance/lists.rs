use trueshelf_core::event::HeldReason;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_store::{Backlog, Error, Fence, HeldFilter, ListingFilter, PageRequest, ReadOutcome};

use crate::support::*;

/// Six listings: `A` unconfirmed, `B` and `C` broken, `D` dirty and `E` failing, and `B` in another store.
async fn assorted() -> (Shelf, Fence) {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([claiming(false, 0)]).await;
    shelf.read("A", fence, found("A", stocked(1))).await;
    shelf.learn("B", fence, broken(&["10", "20"])).await;
    shelf.learn("S1/M2/B", fence, stocked(1)).await;
    shelf.learn("S2/M1/C", fence, broken(&["20"])).await;
    shelf.touch(&["D", "E"]).await;
    shelf.read("D", fence, ReadOutcome::NeedsGet).await;
    shelf.read("E", fence, failed()).await;
    (shelf, fence)
}

fn only(set: impl FnOnce(&mut ListingFilter)) -> ListingFilter {
    let mut filter = ListingFilter::default();
    set(&mut filter);
    filter
}

/// The SKUs that match, with a `|` between pages.
async fn pages(shelf: &Shelf, filter: &ListingFilter, limit: usize) -> String {
    let (mut request, mut pages) = (first(limit), Vec::new());
    loop {
        let page = shelf.listings(filter.clone(), request).await.unwrap().page;
        pages.push(page.items.iter().map(|item| item.listing.key.sku.as_str()).collect::<String>());
        let Some(next) = page.next else { return pages.join("|") };
        request = after(next, limit);
    }
}

#[tokio::test]
async fn each_filter_picks_its_listings_at_any_page_size() {
    let (shelf, _) = assorted().await;
    for (filter, expected) in [
        (only(|_| ()), "ABDEBC"),
        (only(|f| f.seller = Some(seller("S1"))), "ABDEB"),
        (only(|f| f.marketplace = "M1".parse().ok()), "ABDEC"),
        (only(|f| (f.seller, f.marketplace) = (Some(seller("S1")), "M1".parse().ok())), "ABDE"),
        (only(|f| f.sku = "B".parse().ok()), "BB"),
        (only(|f| f.sku = "b".parse().ok()), ""),
        (only(|f| f.asin = Some("B0BROKEN".into())), "BC"),
        (only(|f| f.state = Some(State::Unknown)), "DE"),
        (only(|f| f.state = Some(State::Buyable)), "AB"),
        (only(|f| f.freshness = Some(Freshness::Unconfirmed)), "A"),
        (only(|f| f.freshness = Some(Freshness::Clean)), "BBC"),
        (only(|f| f.freshness = Some(Freshness::Dirty)), "D"),
        (only(|f| f.freshness = Some(Freshness::Failing)), "E"),
        (only(|f| f.issue_code = Some("20".into())), "BC"),
        (only(|f| (f.issue_code, f.marketplace) = (Some("20".into()), "M1".parse().ok())), "BC"),
        (only(|f| (f.issue_code, f.seller) = (Some("20".into()), Some(seller("S2")))), "C"),
    ] {
        for limit in [1, 100] {
            assert_eq!(pages(&shelf, &filter, limit).await.replace('|', ""), expected, "{filter:?}");
        }
    }
}

#[tokio::test]
async fn a_cursor_keeps_its_place_under_another_filter() {
    let (shelf, _) = assorted().await;
    let past_first_store = shelf.listings(only(|_| ()), first(5)).await.unwrap().page.next.unwrap();
    for (id, marketplace, left) in [("S1", "M1", 0), ("S2", "M1", 1)] {
        let filter = only(|f| (f.seller, f.marketplace) = (Some(seller(id)), marketplace.parse().ok()));
        assert_eq!(shelf.listings(filter, after(&past_first_store, 9)).await.unwrap().page.items.len(), left);
    }
}

#[tokio::test]
async fn the_last_page_has_no_next_and_a_limit_is_kept_in_range() {
    let (shelf, _) = assorted().await;
    for (limit, expected) in [(3, "ABD|EBC"), (4, "ABDE|BC"), (0, "A|B|D|E|B|C"), (usize::MAX, "ABDEBC")] {
        assert_eq!(pages(&shelf, &only(|_| ()), limit).await, expected);
    }
}

#[tokio::test]
async fn the_issue_filter_follows_issues_as_they_open_and_resolve() {
    let (shelf, fence) = assorted().await;
    shelf.learn("B", fence, broken(&["20", "30"])).await;
    for (code, expected) in [("10", ""), ("20", "BC"), ("30", "B")] {
        assert_eq!(pages(&shelf, &only(|f| f.issue_code = Some(code.into())), 9).await, expected);
    }
}

#[tokio::test]
async fn a_garbled_cursor_is_refused_by_every_list() {
    let shelf = Shelf::new().await;
    for cursor in ["", "zz", "7b7d", "é"] {
        let page = || after(cursor, 1);
        assert!(matches!(shelf.listings(only(|_| ()), page()).await, Err(Error::InvalidCursor)));
        assert!(matches!(shelf.held_list(HeldFilter::default(), page()).await, Err(Error::InvalidCursor)));
        assert!(matches!(shelf.dirty_keys(page()).await, Err(Error::InvalidCursor)));
    }
}

#[tokio::test]
async fn dirty_keys_include_failing_ones_and_not_follow_ups() {
    let (shelf, _) = assorted().await;
    let one = shelf.dirty_keys(first(1)).await.unwrap();
    let rest = shelf.dirty_keys(PageRequest { after: one.next, limit: 9 }).await.unwrap();
    assert_eq!((one.items, rest.items, rest.next), (vec![key("D")], vec![key("E")], None));
}

#[tokio::test]
async fn the_overview_counts_what_the_lists_show() {
    let (shelf, _) = assorted().await;
    shelf.send([junk("x"), junk("x"), junk("y")]).await;
    let overview = shelf.overview().await.unwrap();
    assert_eq!(overview.states, [(State::Unknown, 2), (State::Buyable, 2), (State::NotBuyable, 2)].into());
    assert_eq!(overview.held, [(HeldReason::Malformed, 2)].into());

    let [one, two] = ["S1", "S2"].map(|id| &overview.sellers[&seller(id)]);
    assert_eq!((one.events, one.listings, two.events, two.listings), (5, 5, 1, 1));
    let backlog = Backlog {
        dirty: 2,
        only_dirty: 1,
        due: 1,
        due_by_get: 1,
        failing: 1,
        unconfirmed: 1,
        contended: 0,
        oldest_due_at: Some(at(0)),
    };
    assert_eq!((one.backlog, two.backlog), (backlog, Backlog::default()));
}
