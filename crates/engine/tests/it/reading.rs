//! What sellers have met in Amazon's notifications and reads, and how a listing is asked for.

use std::collections::BTreeSet;

use serde_json::json;
use trueshelf_core::Region;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_engine::RefreshRequest;
use trueshelf_sim::{CA, Issue, Listing, Operation, US};

use crate::rig::*;

const AWKWARD: [&str; 16] = [
    "MUG/RED/12",
    "MUG RED",
    " MUG ",
    "MUG＆CUP",
    "Küche",
    "A+B",
    "50%OFF",
    "A%2FB",
    "A#B?C&D=E",
    "A\"B\\C|D",
    "A' not found in marketplace X",
    "../up",
    "...",
    ".",
    "..",
    "A,B",
];

fn with_issue() -> Listing {
    Listing { issues: vec![Issue::default()], ..mug() }
}

#[tokio::test(start_paused = true)]
async fn report_01_an_error_that_no_read_shows_is_followed_up_and_then_let_go() {
    let rig = Rig::new().await;
    let notifications = rig.amazon.put(SELLER, US, MUG, with_issue());
    rig.change_silently(MUG, mug());
    rig.notify(&notifications).await;
    let _service = rig.serve().await;
    assert_eq!(rig.listing(MUG).await.freshness, Freshness::Unconfirmed);

    pass(60.0).await;
    let gets = rig.requests(Operation::Get);
    assert_eq!(gets.iter().map(|get| (get.at - gets[0].at).as_secs()).collect::<Vec<_>>(), [0, 5, 15, 30]);
    let listing = rig.listing(MUG).await;
    assert_eq!((listing.freshness, listing.facts.issues), (Freshness::Clean, Some(Vec::new())));
}

#[tokio::test(start_paused = true)]
async fn report_02_an_issue_that_moves_no_date_is_found_by_a_refresh() {
    let rig = Rig::new().await;
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    let before = rig.stored(MUG).await.document.unwrap();
    pass(1.0).await;
    rig.change_silently(MUG, with_issue());

    assert_eq!(rig.refresh(MUG).await.listing.document.unwrap()["summaries"], before["summaries"]);
    assert_eq!(rig.feed().await, ["listing.discovered", "listing.issue_opened"]);
}

#[tokio::test(start_paused = true)]
async fn report_03_an_edit_with_no_event_is_found_by_a_refresh() {
    let rig = Rig::new().await;
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(2.0).await;
    assert_eq!(rig.amazon.put(SELLER, US, MUG, Listing { title: "Crimson mug".into(), ..mug() }), []);

    let asked_at = rig.amazon.now();
    let listing = rig.refresh(MUG).await.listing.listing;
    assert_eq!((listing.facts.title.as_deref(), listing.verified_at), (Some("Crimson mug"), Some(asked_at)));
    assert_eq!(rig.feed().await, ["listing.discovered", "listing.content_changed"]);
}

#[tokio::test(start_paused = true)]
async fn report_04_status_shows_when_each_seller_last_had_an_event() {
    let rig = Rig::with(Setup::two_sellers()).await;
    let (notifications, heard_at) = (rig.create(SELLER, &[MUG]), rig.amazon.now());
    rig.notify(&notifications).await;
    pass(3.0 * 3600.0).await;
    rig.notify(&notifications).await;

    let last_events: Vec<_> = rig.status().await.sellers.iter().map(|it| it.status.last_event_at).collect();
    assert_eq!(last_events, [Some(heard_at), None]);
}

#[tokio::test(start_paused = true)]
async fn report_05_ten_copies_are_one_event_and_one_read() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let notifications = rig.create(SELLER, &[MUG]);
    for _ in 0..10 {
        rig.notify(&notifications).await;
        settle().await;
    }
    assert_eq!((rig.status().await.inbox, rig.amazon.calls().gets), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn report_05_ten_events_for_one_sku_are_two_reads() {
    let rig = Rig::new().await;
    rig.amazon.set_latency(secs(0.2));
    let _service = rig.serve().await;
    rig.backlog(SELLER, 1).await;
    rig.until_verified(1.0).await;
    for _ in 0..10 {
        rig.announce("SKU-0000").await;
        pass(0.01).await;
    }
    rig.until_verified(1.0).await;
    assert_eq!((rig.status().await.inbox, rig.amazon.calls().gets), (1 + 10, 1 + 2));
}

#[tokio::test(start_paused = true)]
async fn report_11_a_slash_is_encoded_and_403s_for_odd_skus_pause_no_one() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    for sku in ["MUG/RED/12", "A/1", "A/2", "PLAIN"] {
        rig.amazon.fault(error_reply(403, "Unauthorized", "Access is denied.", "").sku(sku));
        rig.change(sku, mug()).await;
    }
    pass(10.0).await;
    assert!(rig.requests(Operation::Get).iter().any(|get| get.target.contains("/MUG%2FRED%2F12?")));

    rig.change(MUG, mug()).await;
    settle().await;
    assert_eq!((rig.listing(MUG).await.state, rig.status().await.freshness.failing), (State::Buyable, 4));
}

#[tokio::test(start_paused = true)]
async fn report_12_a_404_for_a_mangled_sku_is_no_deletion() {
    let rig = Rig::new().await;
    rig.change("MUG RED", mug()).await;
    let _service = rig.serve().await;
    let message = format!("SKU 'MUG%20RED' not found in marketplace {US}");
    rig.amazon.fault(error_reply(404, "NOT_FOUND", &message, ""));

    let listing = rig.refresh("MUG RED").await.listing.listing;
    assert_eq!((listing.state, listing.freshness), (State::Buyable, Freshness::Failing));
}

#[tokio::test(start_paused = true)]
async fn report_12_awkward_skus_are_read_by_get() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.notify(&rig.create(SELLER, &AWKWARD)).await;
    let _service = rig.serve().await;
    rig.until_verified(3.0).await;
    rig.assert_equal_to_amazon().await;
    let searched: Vec<_> = rig.requests(Operation::Search).into_iter().flat_map(|it| it.skus).collect();
    assert_eq!(searched, [".", ".."], "no path can name these two");

    for sku in AWKWARD {
        rig.notify(&rig.amazon.delete(SELLER, US, sku)).await;
    }
    pass(5.0).await;
    let status = rig.status().await;
    assert_eq!((status.states[&State::NotFound], status.freshness.failing), (14, 2));
}

#[tokio::test(start_paused = true)]
async fn report_12_awkward_skus_are_read_by_search_but_for_a_comma() {
    let rig = Rig::new().await;
    rig.notify(&rig.create(SELLER, &AWKWARD)).await;
    let _service = rig.serve().await;
    rig.assert_equal_to_amazon().await;
    assert_eq!(rig.requests(Operation::Get).iter().flat_map(|it| &it.skus).collect::<Vec<_>>(), ["A,B"]);
}

#[tokio::test(start_paused = true)]
async fn report_13_a_listing_with_no_summary_is_incomplete() {
    let rig = Rig::new().await;
    rig.change(MUG, Listing { has_summary: false, ..with_issue() }).await;
    let _service = rig.serve().await;
    let listing = rig.listing(MUG).await;
    assert_eq!(
        (listing.state, listing.error, listing.facts.issues.unwrap().len()),
        (State::Incomplete, None, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn report_14_live_stock_is_kept_apart_from_submitted_stock() {
    let rig = Rig::new().await;
    rig.change(MUG, Listing { quantity: Some(0), submitted_quantity: Some(12), ..mug() }).await;
    let _service = rig.serve().await;
    let facts = rig.listing(MUG).await.facts;
    assert_eq!((facts.quantity, facts.submitted_quantity), (Some(0), Some(12)));
}

#[tokio::test(start_paused = true)]
async fn report_15_a_writer_learns_that_its_accepted_write_made_no_listing() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let request = RefreshRequest { key: key("MUG-RDE"), delay: secs(5.0), wait: Some(secs(1.0)) };
    let refreshed = rig.engine.refresh(request).await.unwrap();
    assert_eq!((refreshed.verified, refreshed.listing.listing.state), (true, State::NotFound));
}

#[tokio::test(start_paused = true)]
async fn each_region_is_read_at_its_own_host_with_explicit_datasets() {
    for (region, name) in [(Region::Na, "na"), (Region::Eu, "eu"), (Region::Fe, "fe")] {
        let mut rig = Rig::new().await;
        rig.settings.amazon.as_mut().unwrap().accounts[0].region = region;
        rig.engine.reload(rig.settings.clone());
        rig.backlog(SELLER, 21).await;
        let _service = rig.serve().await;

        let urls = rig.wire.urls.lock().clone();
        assert_eq!((urls.len(), urls[0].to_string().as_str()), (3, "https://api.amazon.com/auth/o2/token"));
        for url in &urls[1..] {
            assert!(
                url.to_string()
                    .starts_with(&format!("https://sellingpartnerapi-{name}.amazon.com/listings/"))
            );
            let query: BTreeSet<_> = url.query().unwrap().split('&').collect();
            let datasets =
                "includedData=summaries,attributes,issues,offers,fulfillmentAvailability,relationships";
            assert!(
                query.is_superset(&[datasets, "issueLocale=en_US", &format!("marketplaceIds={US}")].into())
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn configured_endpoints_replace_both_hosts() {
    let mut rig = Rig::new().await;
    let application = &mut rig.settings.amazon.as_mut().unwrap().application;
    application.endpoint = "http://127.0.0.1:9000/".parse().ok();
    application.token_endpoint = "http://127.0.0.1:9001/auth/o2/token".parse().ok();
    rig.engine.reload(rig.settings.clone());
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;

    rig.assert_equal_to_amazon().await;
    assert_eq!(rig.wire.urls.lock().iter().flat_map(|url| url.port_u16()).collect::<Vec<_>>(), [9001, 9000]);
}

#[tokio::test(start_paused = true)]
async fn each_marketplace_is_read_apart_on_the_one_quota() {
    let mut rig = Rig::with(Setup::default().get_only()).await;
    rig.settings.amazon.as_mut().unwrap().accounts[0].marketplaces.push(CA.parse().unwrap());
    rig.settings.scope.sellers.values_mut().for_each(|it| it[0].marketplaces.push(CA.parse().unwrap()));
    rig.engine.reload(rig.settings.clone());
    rig.backlog(SELLER, 10).await;
    let canadian: Vec<_> =
        skus(10).iter().flat_map(|sku| rig.amazon.put(SELLER, CA, sku, unbuyable())).collect();
    rig.notify(&canadian).await;
    let _service = rig.serve().await;
    rig.until_verified(3.3).await;

    let states = json!(rig.status().await.states);
    assert_eq!((&states["buyable"], &states["not_buyable"]), (&json!(10), &json!(10)));
    assert_eq!((rig.amazon.calls().tokens, rig.amazon.calls().throttled), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_run_of_denied_skus_holds_up_a_good_one_for_seconds_and_only_once() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    for sku in skus(8) {
        rig.amazon.fault(error_reply(403, "Unauthorized", "Access is denied.", "").sku(&sku));
        rig.change(&sku, mug()).await;
    }
    pass(40.0).await;

    for (sku, limit) in [("FIRST", 6.0), ("SECOND", 1.0)] {
        rig.change(sku, mug()).await;
        until(limit, async || rig.listing(sku).await.state == State::Buyable).await;
        pass(120.0).await;
    }
    assert_eq!(rig.credentials().await, trueshelf_core::Credentials::Ok);
}
