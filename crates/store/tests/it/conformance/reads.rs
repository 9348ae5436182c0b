use trueshelf_core::Generation;
use trueshelf_core::listing::{Freshness, Observation, State};
use trueshelf_store::Saved::{Applied, Fenced, Overtaken, StillDue};
use trueshelf_store::{Read, ReadOutcome};

use crate::support::*;

#[tokio::test]
async fn guarantee_04_a_read_sets_the_state_as_of_its_start() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", fence).await;
    shelf.set_clock(3);
    assert_eq!(shelf.finish(&ticket, found("A", stocked(4))).await, Applied);

    let stored = shelf.listing(key("A")).await.unwrap().unwrap();
    let listing = stored.listing;
    assert_eq!((listing.state, listing.freshness), (State::Buyable, Freshness::Clean));
    assert_eq!((listing.applied_generation, listing.verified_at), (Generation(1), Some(at(0))));
    assert_eq!(stored.document.unwrap()["fulfillmentAvailability"][0]["quantity"], 4);
    assert_eq!(shelf.ticket(key("A"), fence).await.unwrap(), None);
}

#[tokio::test]
async fn a_listing_that_is_not_found_keeps_its_last_document() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(4)).await;
    let before = shelf.listing(key("A")).await.unwrap().unwrap();
    shelf.touch(&["A"]).await;
    shelf.read("A", fence, ReadOutcome::Observed(Observation::NotFound)).await;

    let gone = shelf.listing(key("A")).await.unwrap().unwrap();
    assert_eq!((gone.listing.state, gone.document), (State::NotFound, before.document));
}

#[tokio::test]
async fn guarantee_05_an_event_during_a_read_drops_the_read() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", fence).await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.finish(&ticket, found("A", stocked(2))).await, Overtaken);

    let listing = shelf.get("A").await;
    assert_eq!((listing.generation, listing.applied_generation), (Generation(3), Generation(1)));
    assert_eq!((listing.facts.quantity, listing.freshness), (Some(1), Freshness::Dirty));
    assert_eq!(shelf.feed().await.len(), 1);
    assert_eq!(shelf.line(fence).await, ["A"]);
    assert_eq!(shelf.read("A", fence, found("A", stocked(3))).await, Applied);
}

#[tokio::test]
async fn guarantee_05_a_duplicate_or_a_conflict_during_a_read_does_not_drop_it() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.send([event("1", "A")]).await;
    let ticket = shelf.begin("A", fence).await;
    shelf.send([event("1", "A"), rival("1", "A")]).await;
    assert_eq!(shelf.finish(&ticket, found("A", stocked(1))).await, Applied);
}

#[tokio::test]
async fn guarantee_05_a_read_that_ends_after_a_later_one_changes_nothing() {
    // The later read may be of a later generation, or merely start later.
    for (new_events, seconds) in [(&["A"][..], 0), (&[], 1)] {
        let (shelf, fence) = Shelf::owned().await;
        shelf.touch(&["A"]).await;
        let abandoned = shelf.begin("A", fence).await;
        shelf.touch(new_events).await;
        shelf.set_clock(seconds);
        shelf.read("A", fence, found("A", stocked(2))).await;

        let before = shelf.get("A").await;
        for outcome in [found("A", stocked(1)), failed(), ReadOutcome::Refused("403".to_owned())] {
            assert_eq!(shelf.finish(&abandoned, outcome).await, Overtaken);
            assert_eq!(shelf.get("A").await, before);
        }
    }
}

#[tokio::test]
async fn a_ticket_that_was_served_can_no_longer_fail() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", fence).await;
    shelf.finish(&ticket, found("A", stocked(1))).await;
    assert_eq!(shelf.finish(&ticket, ReadOutcome::Refused("403".to_owned())).await, Overtaken);
    assert_eq!(shelf.get("A").await.freshness, Freshness::Clean);
}

#[tokio::test]
async fn guarantee_05_a_former_owner_saves_nothing() {
    let shelf = Shelf::new().await;
    let fence =
        async |node| shelf.heartbeat(service(node, &["S1"])).await.unwrap().leases[&seller("S1")].fence;
    shelf.touch(&["A"]).await;
    let frozen = shelf.begin("A", fence(1).await).await;
    shelf.set_clock(11);
    fence(2).await;
    // Even once it has the seller back.
    shelf.set_clock(22);
    let regained = fence(1).await;

    let before = shelf.get("A").await;
    for outcome in [found("A", stocked(1)), failed()] {
        assert_eq!(shelf.finish(&frozen, outcome).await, Fenced);
    }
    assert_eq!(shelf.get("A").await, before);
    assert!(shelf.line(frozen.fence).await.is_empty());
    assert_eq!(shelf.read("A", regained, found("A", stocked(1))).await, Applied);
}

#[tokio::test]
async fn guarantee_05_each_read_of_a_batch_is_judged_by_its_own_ticket() {
    let (shelf, fence) = Shelf::owned().await;
    let names = ["C", "S9/M1/X", "B", "A"];
    shelf.touch(&names).await;
    let mut reads = Vec::new();
    for name in names {
        let outcome = if name == "A" { failed() } else { found(name, stocked(1)) };
        reads.push(Read { ticket: shelf.begin(name, fence).await, outcome });
    }
    shelf.touch(&["B"]).await;
    assert_eq!(
        shelf.finish_reads(reads, by_reconciler()).await.unwrap(),
        [Applied, Fenced, Overtaken, StillDue]
    );
    assert_eq!(shelf.feed().await.len(), 1);
}

#[tokio::test]
async fn guarantee_06_a_failed_read_keeps_the_key_due_and_the_last_good_copy() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(1)).await;
    let good = shelf.listing(key("A")).await.unwrap().unwrap();
    shelf.touch(&["A"]).await;
    shelf.set_clock(10);
    assert_eq!(shelf.read("A", fence, failed()).await, StillDue);

    let now = shelf.listing(key("A")).await.unwrap().unwrap();
    assert_eq!((now.listing.freshness, now.listing.error.as_deref()), (Freshness::Failing, Some("HTTP 500")));
    assert_eq!((now.document, now.listing.facts), (good.document, good.listing.facts));
    assert_eq!((now.listing.verified_at, now.listing.applied_generation), (Some(at(0)), Generation(1)));
    assert_eq!(shelf.feed().await.len(), 1);

    assert!(shelf.line(fence).await.is_empty());
    shelf.set_clock(11);
    assert_eq!(shelf.line(fence).await, ["A"]);
}

#[tokio::test]
async fn guarantee_06_refused_credentials_show_on_the_listing_with_no_backoff() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.read("A", fence, ReadOutcome::Refused("40\x003".to_owned())).await, StillDue);
    assert_eq!(shelf.get("A").await.freshness, Freshness::Failing);
    assert_eq!(shelf.line(fence).await, ["A"]);
}

#[tokio::test]
async fn guarantee_06_a_key_that_a_search_left_out_waits_for_one_get() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.read("A", fence, ReadOutcome::NeedsGet).await, StillDue);
    let due = shelf.due(key("A").seller_id, vec![key("A").marketplace_id], fence, 9).await.unwrap();
    assert_eq!((due.by_get.len(), due.searchable.len(), due.newest.len()), (1, 0, 0));
    assert_eq!(shelf.get("A").await.state, State::Unknown);

    shelf.finish(&due.by_get[0], found("A", stocked(1))).await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.line(fence).await, ["A"]);
}
