//! Reads that are saved in spite of news, doubted, or checked again.

use std::time::Duration;

use serde_json::json;
use trueshelf_core::event::{Event, NotificationKind};
use trueshelf_core::listing::{Claim, Freshness, LossKind, State};
use trueshelf_core::wave::Wave;
use trueshelf_store::*;

use crate::lived_in::unsound;
use crate::support::*;

/// A read of `A` at `second`, during which an event comes.
async fn overtaken_read(shelf: &Shelf, fence: Fence, second: i64, by: ReadBy) -> Saved {
    shelf.set_clock(second);
    let ticket = shelf.begin("A", fence).await;
    shelf.touch(&["A"]).await;
    shelf.finish_reads(vec![Read { ticket, outcome: found("A", stocked(second)) }], by).await.unwrap()[0]
}

async fn waiting_since(shelf: &Shelf) -> Option<jiff::Timestamp> {
    let since =
        shelf.alert_inputs(vec![key("A").storefront()]).await.unwrap().sellers[&seller("S1")].oldest_due_at;
    assert_eq!(shelf.status().await.backlog.oldest_due_at, since);
    since
}

#[tokio::test]
async fn guarantee_05_after_three_overtaken_reads_each_is_saved_and_the_listing_stays_dirty() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, stocked(0)).await;
    shelf.touch(&["A"]).await;
    for second in [10, 20, 30] {
        assert_eq!(overtaken_read(&shelf, fence, second, by_reconciler()).await, Saved::Overtaken);
    }
    assert_eq!((shelf.get("A").await.facts.quantity, waiting_since(&shelf).await), (Some(0), Some(at(0))));

    for second in [40, 50] {
        assert_eq!(overtaken_read(&shelf, fence, second, by_reconciler()).await, Saved::AppliedButOvertaken);
        let listing = shelf.get("A").await;
        assert_eq!((listing.facts.quantity, listing.freshness), (Some(second), Freshness::Dirty));
        assert_eq!((listing.verified_at, waiting_since(&shelf).await), (Some(at(second)), Some(at(second))));
    }
    assert_eq!(unsound(&shelf).await, [""; 0]);

    shelf.read("A", fence, found("A", stocked(60))).await;
    assert_eq!((shelf.get("A").await.freshness, waiting_since(&shelf).await), (Freshness::Clean, None));
}

#[tokio::test]
async fn guarantee_05_the_librarys_overtaken_reads_are_always_dropped() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    for second in 1..=6 {
        assert_eq!(overtaken_read(&shelf, fence, second, ReadBy::Library).await, Saved::Overtaken);
    }
}

#[tokio::test]
async fn a_listing_that_always_fails_has_waited_since_it_became_dirty() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["A"]).await;
    for second in [1, 100, 1000] {
        shelf.set_clock(second);
        shelf.read("A", fence, failed()).await;
    }
    assert_eq!(waiting_since(&shelf).await, Some(at(0)));
}

#[tokio::test]
async fn guarantee_06_an_answer_that_suddenly_lacks_its_attributes_counts_once_a_second_agrees() {
    let (shelf, fence) = Shelf::owned().await;
    let mut whole = stocked(3);
    whole["attributes"] = json!({"color": [{"value": "red"}]});
    shelf.learn("A", fence, whole.clone()).await;

    for (second_answer, changes) in [(whole, 1), (stocked(3), 2)] {
        shelf.touch(&["A"]).await;
        assert_eq!(shelf.read("A", fence, found("A", stocked(3))).await, Saved::StillDue);
        assert_eq!((shelf.get("A").await.freshness, shelf.feed().await.len()), (Freshness::Failing, 1));
        assert_eq!(shelf.read("A", fence, found("A", second_answer)).await, Saved::Applied);
        assert_eq!((shelf.get("A").await.freshness, shelf.feed().await.len()), (Freshness::Clean, changes));
    }
}

#[tokio::test]
async fn guarantee_06_a_second_answer_that_lacks_more_than_the_first_is_doubted_too() {
    let (shelf, fence) = Shelf::owned().await;
    let mut item = stocked(3);
    item["attributes"] = json!({"color": [{"value": "red"}]});
    shelf.learn("A", fence, item.clone()).await;
    shelf.touch(&["A"]).await;

    item["summaries"][0]["status"] = json!(null);
    assert_eq!(shelf.read("A", fence, found("A", item.clone())).await, Saved::StillDue);
    item["attributes"] = json!({});
    assert_eq!(shelf.read("A", fence, found("A", item.clone())).await, Saved::StillDue);
    assert_eq!(shelf.read("A", fence, found("A", item)).await, Saved::Applied);
}

#[tokio::test]
async fn a_loss_is_announced_though_a_later_notification_of_another_kind_has_the_claim() {
    let claim = Some(Claim::Issues { error: true, warning: false, enforcements: Vec::new() });
    let issues = || Event {
        kind: NotificationKind::Issues,
        claim: claim.clone(),
        event_time: Some(at(1)),
        ..event("issues", "A")
    };
    for (batches, freshness) in [
        (vec![vec![claiming(false, 0), issues()]], Freshness::Clean),
        (vec![vec![issues()], vec![claiming(false, 0)]], Freshness::Clean),
        (vec![vec![issues()]], Freshness::Unconfirmed),
    ] {
        let (shelf, fence) = Shelf::owned().await;
        shelf.learn("A", fence, stocked(1)).await;
        for batch in batches {
            shelf.send(batch).await;
        }
        shelf.read("A", fence, found("A", broken(&["1"]))).await;
        assert_eq!(shelf.get("A").await.freshness, freshness);
    }
}

#[tokio::test]
async fn a_wave_takes_in_recent_losses_though_their_follow_ups_are_over() {
    let (shelf, fence) = Shelf::owned().await;
    let names = Vec::from_iter((0..10).map(|number| format!("K{number}")));
    for name in &names {
        shelf.learn(name, fence, stocked(1)).await;
        shelf.refresh(key(name), Duration::ZERO).await.unwrap();
        shelf.read(name, fence, found(name, broken(&["1"]))).await;
    }
    shelf.set_clock(300);
    shelf.read("K0", fence, found("K0", broken(&["1"]))).await;
    assert_eq!(shelf.get("K0").await.freshness, Freshness::Clean);

    let losses =
        async || shelf.alert_inputs(Vec::new()).await.unwrap().sellers.remove(&seller("S1")).unwrap().losses;
    assert_eq!(losses().await.to_join_waves(), [LossKind::Unbuyable]);
    shelf.join_wave(&seller("S1"), LossKind::Unbuyable, &confirm_after()).await.unwrap();
    let listing = shelf.get("K0").await;
    assert_eq!((listing.freshness, listing.next_read_at), (Freshness::Unconfirmed, Some(at(600))));

    shelf.set_clock(3 * 3600);
    assert_eq!(
        (losses().await.to_join_waves().len(), losses().await.wave(Wave::Unbuyable, &[].into())),
        (0, Some(10))
    );
    shelf.read("K0", fence, found("K0", stocked(1))).await;
    assert_eq!(
        (shelf.get("K0").await.state, losses().await.wave(Wave::Unbuyable, &[].into())),
        (State::Buyable, None)
    );
}
