use std::time::Duration;

use serde_json::json;
use trueshelf_core::event::HeldReason;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_core::seller::Backlog;
use trueshelf_store::{ChangeFilter, Error, Fence, HeldFilter, ListingFilter, PageRequest, ReadOutcome};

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
        (only(|f| f.sellers = vec![seller("S1")]), "ABDEB"),
        (only(|f| f.marketplaces = vec!["M1".parse().unwrap()]), "ABDEC"),
        (only(|f| (f.sellers, f.marketplaces) = (vec![seller("S1")], vec!["M1".parse().unwrap()])), "ABDE"),
        (only(|f| f.sku = "B".parse().ok()), "BB"),
        (only(|f| f.sku = "b".parse().ok()), ""),
        (only(|f| f.asins = vec!["B0BROKEN".into()]), "BC"),
        (only(|f| f.states = vec![State::Unknown]), "DE"),
        (only(|f| f.states = vec![State::Buyable]), "AB"),
        (only(|f| f.freshnesses = vec![Freshness::Unconfirmed]), "A"),
        (only(|f| f.freshnesses = vec![Freshness::Clean]), "BBC"),
        (only(|f| f.freshnesses = vec![Freshness::Dirty]), "D"),
        (only(|f| f.freshnesses = vec![Freshness::Failing]), "E"),
        (only(|f| f.issue_codes = vec!["20".into()]), "BC"),
        (only(|f| (f.issue_codes, f.marketplaces) = (vec!["20".into()], vec!["M1".parse().unwrap()])), "BC"),
        (only(|f| (f.issue_codes, f.sellers) = (vec!["20".into()], vec![seller("S2")])), "C"),
    ] {
        for limit in [1, 100] {
            assert_eq!(pages(&shelf, &filter, limit).await.replace('|', ""), expected, "{filter:?}");
        }
    }
}

fn values<T: std::str::FromStr<Err: std::fmt::Debug>>(list: &str) -> Vec<T> {
    list.split(',').map(|value| value.parse().unwrap()).collect()
}

#[tokio::test]
async fn a_filter_with_several_values_lists_each_match_once_and_in_order() {
    let (shelf, fence) = assorted().await;
    shelf.learn("S2/M3/F", fence, broken(&["10", "30"])).await;
    shelf.learn("S2/M3/G", fence, stocked(1)).await;
    shelf.touch(&["S2/M3/G", "S0/M1/H", "S3/M2/I"]).await;
    shelf.read("S2/M3/G", fence, gone()).await;
    for (filter, expected) in [
        (only(|f| f.sellers = values("S3,S1,S9,S1")), "ABDEBI"),
        (only(|f| f.sellers = values("S2,S0")), "HCFG"),
        (only(|f| f.marketplaces = values("M3,M2")), "BFGI"),
        (only(|f| (f.sellers, f.marketplaces) = (values("S1"), values("M2,M1"))), "ABDEB"),
        (only(|f| (f.sellers, f.marketplaces) = (values("S1,S2"), values("M1"))), "ABDEC"),
        (only(|f| (f.sellers, f.marketplaces) = (values("S2,S1"), values("M2,M3"))), "BFG"),
        (only(|f| f.asins = values("B0BROKEN,B0STOCKED,NONE")), "ABBCFG"),
        (only(|f| f.states = values("not_found,buyable")), "ABG"),
        (only(|f| f.freshnesses = values("failing,unconfirmed")), "AE"),
        (only(|f| f.freshnesses = values("failing,clean")), "BEBCFG"),
        (only(|f| f.issue_codes = values("10,20")), "BCF"),
        (only(|f| f.issue_codes = values("20,20")), "BC"),
        (only(|f| (f.issue_codes, f.sellers) = (values("10,20,30"), values("S2,S3"))), "CF"),
        (only(|f| f.reason_codes = values("not_found,error")), "BCFG"),
        (only(|f| (f.reason_codes, f.issue_codes) = (values("not_found,error"), values("30,10"))), "BF"),
    ] {
        for limit in [1, 2, 100] {
            let pages = pages(&shelf, &filter, limit).await;
            assert_eq!(pages.replace('|', ""), expected, "{filter:?}");
            assert_eq!(pages.split('|').count(), expected.len().div_ceil(limit), "{filter:?}");
        }
    }
}

#[tokio::test]
async fn held_messages_and_changes_are_paged_through_several_values() {
    let shelf = Shelf::new().await;
    shelf.send([event("1", "A"), event("2", "A"), event("3", "A")]).await;
    for message in [rival("1", "S1/M1/A"), rival("2", "S2/M1/A"), rival("3", "S3/M1/A")] {
        shelf.send([message]).await;
    }
    shelf.send([junk("x")]).await;

    let filter = HeldFilter { reasons: values("malformed,conflict"), sellers: values("S3,S1") };
    let one = shelf.held_list(filter.clone(), first(1)).await.unwrap();
    let two = shelf.held_list(filter, after(one.next.unwrap(), 1)).await.unwrap();
    assert_eq!((one.items[0].id, two.items[0].id, two.next), (1, 3, None));

    let filter = ChangeFilter { sellers: values("S3,S1"), ..ChangeFilter::default() };
    let one = shelf.changes(filter.clone(), first(1)).await.unwrap();
    let two = shelf.changes(filter, after(one.next, 9)).await.unwrap();
    let ids: Vec<_> =
        one.items.iter().chain(&two.items).map(|change| json!(change)["data"]["id"].clone()).collect();
    assert_eq!(ids, [1, 3]);
}

#[tokio::test]
async fn a_seller_is_known_by_whatever_is_stored_of_it_until_it_is_purged() {
    let shelf = Shelf::new().await;
    shelf.heartbeat(service(0, &["CONFIGURED"])).await.unwrap();
    shelf.refresh(key("REFRESHED/M1/A"), Duration::ZERO).await.unwrap();
    shelf.send([event("1", "NOTIFIED/M1/A"), rival("1", "HELD/M1/A"), event("2", "PURGED/M1/A")]).await;
    shelf.purge(seller("PURGED"), "test".to_owned()).await.unwrap();

    let asked = values("CONFIGURED,HELD,NOTIFIED,PURGED,REFRESHED,STRANGER").into_iter().collect();
    let known = shelf.known_sellers(asked).await.unwrap();
    assert_eq!(Vec::from_iter(known), values("CONFIGURED,HELD,NOTIFIED,REFRESHED"));
}

#[tokio::test]
async fn a_cursor_keeps_its_place_under_another_filter() {
    let (shelf, _) = assorted().await;
    let past_first_store = shelf.listings(only(|_| ()), first(5)).await.unwrap().page.next.unwrap();
    for (id, marketplace, left) in [("S1", "M1", 0), ("S2", "M1", 1)] {
        let filter =
            only(|f| (f.sellers, f.marketplaces) = (vec![seller(id)], vec![marketplace.parse().unwrap()]));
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
        assert_eq!(pages(&shelf, &only(|f| f.issue_codes = vec![code.into()]), 9).await, expected);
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
