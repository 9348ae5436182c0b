//! Guarantees 1, 4, 5 and 6. The tests of guarantee 8 are in `quota`.

use serde_json::json;
use trueshelf_core::listing::{Freshness, State};
use trueshelf_engine::IntakeError;
use trueshelf_sim::{CA, Effect, Fault, Operation, SqsAction, SqsEffect, US};

use crate::rig::*;

#[tokio::test(start_paused = true)]
async fn guarantee_01_a_death_between_commit_and_delete_loses_and_doubles_nothing() {
    let rig = Rig::new().await;
    rig.queue.fault(SqsAction::Delete, SqsEffect::Hang, Some(1));
    rig.amazon.fault(Fault::new(Effect::Hang));
    rig.enqueue(8);
    rig.serve().await.kill().await;
    assert_eq!((rig.status().await.inbox, rig.status().await.dirty, rig.queue.depth().hidden), (8, 8, 8));

    rig.amazon.clear_faults();
    let _service = rig.serve_on(rig.another_engine()).await;
    rig.until_verified(11.0).await;
    until(21.0, async || rig.queue.depth().total() == 0).await;
    assert_eq!((rig.status().await.inbox, rig.listing("SKU-0000").await.generation.0), (8, 1));
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn guarantee_01_a_storage_failure_deletes_nothing() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON listings");
    rig.enqueue(3);
    let _service = rig.serve().await;
    pass(5.0).await;
    assert_eq!((rig.status().await.inbox, rig.queue.stats().delete_calls), (0, 0));
    assert!(rig.queue_report().await.problem.unwrap().contains("disk fault"));

    rig.mend_database();
    pass(3.0).await;
    assert_eq!((rig.status().await.inbox, rig.queue.depth().total()), (3, 0));
    assert_eq!(rig.queue_report().await.problem, None);
}

#[tokio::test(start_paused = true)]
async fn guarantee_01_a_body_that_is_not_stored_is_not_acknowledged() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON held");
    let body = format!("{}\nnot JSON", rig.amazon.announce(SELLER, US, MUG).bare());
    assert!(matches!(rig.engine.ingest_body(&source(), body).await, Err(IntakeError::Store(_))));
    let status = rig.status().await;
    assert_eq!((status.inbox, status.listings, status.held), (0, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn guarantee_04_only_a_read_sets_the_state() {
    let rig = Rig::new().await;
    let deleted = rig.amazon.announce(SELLER, US, MUG);
    rig.change_silently(MUG, mug());
    let _service = rig.serve().await;
    let read = rig.amazon.hold_next(Operation::Get);
    rig.notify(&[deleted]).await;
    read.arrived().await;
    assert_eq!((rig.listing(MUG).await.state, rig.feed().await.len()), (State::Unknown, 0));

    read.release();
    settle().await;
    assert_eq!(rig.listing(MUG).await.state, State::Buyable);
}

#[tokio::test(start_paused = true)]
async fn guarantee_05_an_event_during_a_get_drops_it() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let (stale, next) = (rig.amazon.hold_next(Operation::Get), rig.amazon.hold_next(Operation::Get));
    rig.change(MUG, mug()).await;
    stale.arrived().await;
    rig.change(MUG, unbuyable()).await;
    stale.release();
    next.arrived().await;
    assert_eq!(rig.listing(MUG).await.state, State::Unknown);

    next.release();
    settle().await;
    let listing = rig.listing(MUG).await;
    assert_eq!((listing.state, listing.applied_generation.0), (State::NotBuyable, 2));
    assert_eq!(rig.feed().await, ["listing.discovered", "problem.opened"]);
}

#[tokio::test(start_paused = true)]
async fn guarantee_05_an_event_during_a_search_drops_only_its_own_key() {
    let rig = Rig::new().await;
    rig.backlog(SELLER, 20).await;
    let search = rig.amazon.hold_next(Operation::Search);
    let _service = rig.serve().await;
    rig.change("SKU-0007", unbuyable()).await;
    search.release();
    settle().await;

    assert_eq!(rig.requests(Operation::Get).iter().flat_map(|it| &it.skus).collect::<Vec<_>>(), ["SKU-0007"]);
    assert_eq!(rig.feed().await, [["listing.discovered"; 20].as_slice(), &["problem.opened"]].concat());
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn guarantee_05_at_most_one_read_of_a_key_is_in_flight() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let read = rig.amazon.hold_next(Operation::Get);
    rig.change(MUG, mug()).await;
    read.arrived().await;
    let reads = || rig.amazon.requests().iter().filter(|it| it.skus.contains(&MUG.into())).count();

    rig.announce(MUG).await;
    rig.backlog(SELLER, 30).await;
    assert!(!rig.refresh(MUG).await.verified);
    pass(5.0).await;
    assert_eq!((reads(), rig.status().await.dirty), (1, 1));

    read.release();
    settle().await;
    assert_eq!((reads(), rig.status().await.dirty), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn guarantee_05_an_owner_that_loses_its_lease_in_mid_read_saves_nothing() {
    let rig = Rig::new().await;
    let _old = rig.serve().await;
    let (stale, next) = (rig.amazon.hold_next(Operation::Get), rig.amazon.hold_next(Operation::Get));
    rig.change(MUG, mug()).await;
    stale.arrived().await;
    let owner = rig.status().await.sellers[0].status.owner.clone().unwrap();
    rig.break_database(&format!("UPDATE ON nodes WHEN old.id = '{owner}'"));
    rig.change_silently(MUG, unbuyable());

    let _new = rig.serve_on(rig.another_engine()).await;
    assert!(until(12.0, async || rig.amazon.calls().gets == 2).await > 9.0);
    stale.release();
    settle().await;
    assert_eq!(rig.listing(MUG).await.state, State::Unknown);
    next.release();
    settle().await;
    assert_eq!(rig.listing(MUG).await.state, State::NotBuyable);
}

#[tokio::test(start_paused = true)]
async fn guarantee_05_two_engines_share_the_sellers_and_read_no_key_twice() {
    let rig = Rig::with(Setup::two_sellers().get_only()).await;
    rig.amazon.set_latency(secs(0.3));
    rig.backlog(SELLER, 30).await;
    rig.backlog(OTHER, 30).await;
    let _first = rig.serve().await;
    let _second = rig.serve_on(rig.another_engine()).await;
    rig.until_verified(10.0).await;

    let sellers = rig.status().await.sellers;
    assert!(sellers.iter().all(|seller| seller.status.owner.is_some()));
    assert_ne!(sellers[0].status.owner, sellers[1].status.owner);
    assert_eq!((rig.amazon.calls().gets, rig.amazon.calls().throttled), (60, 0));
}

#[tokio::test(start_paused = true)]
async fn guarantee_06_a_failed_or_doubtful_read_keeps_the_last_good_copy() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.change(MUG, mug()).await;
    let foreign = json!({ "sku": MUG, "summaries": [{ "marketplaceId": CA, "status": [] }] });
    let not_found = |message: &str| error_reply(404, "NOT_FOUND", message, "");
    let faults = [
        (reply(200, "{}"), "not a listings item"),
        (reply(200, ""), "not a listings item"),
        (reply(200, "<html>Sign in to this network</html>"), "not a listings item"),
        (reply(200, json!({ "sku": "MUG-BLUE" })), "another SKU"),
        (reply(200, foreign), "another marketplace"),
        (reply(404, "<html>Not Found</html>"), "404"),
        (error_reply(404, "NotFound", "No such resource.", ""), "404"),
        (not_found(&format!("SKU 'MUG-BLUE' not found in marketplace {US}")), "another SKU"),
        (not_found(&format!("SKU '{MUG}' not found in marketplace {CA}")), "another marketplace"),
        (error_reply(400, "InvalidInput", "Bad SKU.", ""), "InvalidInput"),
        (reply(302, ""), "302"),
        (reply(502, "Bad Gateway"), "502"),
        (Fault::new(Effect::ServerError), "InternalFailure"),
        (Fault::new(Effect::Hang), "no answer"),
    ];
    for (fault, expected) in faults {
        rig.until_verified(3.0).await;
        let before = rig.stored(MUG).await;
        rig.amazon.fault(fault.times(1));
        rig.announce(MUG).await;
        until(16.0, async || rig.listing(MUG).await.freshness == Freshness::Failing).await;

        let after = rig.stored(MUG).await;
        assert!(after.listing.error.as_ref().unwrap().contains(expected), "{:?}", after.listing.error);
        assert_eq!(
            (after.listing.state, after.listing.verified_at),
            (State::Buyable, before.listing.verified_at)
        );
        assert_eq!(after.document, before.document);
    }
    rig.until_verified(3.0).await;
    assert_eq!(rig.feed().await, ["listing.discovered"]);
}

#[tokio::test(start_paused = true)]
async fn guarantee_06_a_doubtful_search_settles_nothing() {
    let item = json!({ "sku": "SKU-0000", "summaries": [] });
    let foreign = json!({ "sku": "SKU-0001", "summaries": [{ "marketplaceId": CA, "status": [] }] });
    let doubtful = json!({ "items": [item, item, foreign, { "sku": "UNASKED" }, {}] });
    for fault in [reply(200, "{}"), reply(200, doubtful), error_reply(404, "NOT_FOUND", "Not found.", "")] {
        let rig = Rig::new().await;
        rig.amazon.fault(fault.on(Operation::Search));
        rig.backlog(SELLER, 6).await;
        let _service = rig.serve().await;
        rig.until_verified(1.0).await;
        assert_eq!(rig.feed().await, ["listing.discovered"; 6]);
        rig.assert_equal_to_amazon().await;
    }
}

#[tokio::test(start_paused = true)]
async fn guarantee_06_a_read_that_cannot_be_saved_is_made_again_without_a_rush() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON snapshots");
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(4.5).await;
    assert_eq!((rig.listing(MUG).await.state, rig.amazon.calls().gets), (State::Unknown, 5));

    rig.mend_database();
    rig.until_verified(1.0).await;
    rig.assert_equal_to_amazon().await;
}
