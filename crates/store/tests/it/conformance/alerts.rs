use trueshelf_core::Credentials;
use trueshelf_core::event::{HeldReason, Identity};
use trueshelf_core::listing::Observation;
use trueshelf_store::{HeldSelection, ReadOutcome, Resolution};

use crate::lived_in::{LivedIn, alert, product};
use crate::support::*;

#[tokio::test]
async fn vitals_are_those_of_the_sellers_that_a_live_service_lists() {
    let LivedIn { shelf, fence, .. } = &LivedIn::new().await;
    for second in [1, 2] {
        shelf.set_clock(second);
        shelf.expect_events([seller("S1"), seller("S3")].into(), true).await.unwrap();
    }
    for name in (0..10).map(|number| format!("K{number}")) {
        shelf.learn(&name, *fence, stocked(1)).await;
        shelf.touch(&[&name]).await;
        shelf.read(&name, *fence, ReadOutcome::Observed(Observation::NotFound)).await;
    }

    let vitals = shelf.alert_inputs(vec![key("A").storefront()]).await.unwrap();
    assert_eq!((vitals.held, vitals.held_bytes, vitals.raised.len(), vitals.sellers.len()), (2, 14, 2, 2));
    let one = &vitals.sellers[&seller("S1")];
    assert_eq!([one.watched_since, one.last_event_at, one.oldest_due_at], [1, 2, 0].map(|it| Some(at(it))));
    assert_eq!(
        (one.losses.counts.iter().map(|it| it.outside).max(), one.losses.listings, one.sweeps.len()),
        (Some(10), 12, 1)
    );
    assert!(one.credentials.values().eq([&Credentials::Ok]));

    shelf.set_clock(10);
    assert!(shelf.alert_inputs(Vec::new()).await.unwrap().sellers.is_empty());
}

#[tokio::test]
async fn an_alert_is_in_the_feed_once_as_raised_and_once_as_cleared_even_if_two_nodes_say_so() {
    let shelf = Shelf::new().await;
    for wanted in [vec![alert("S1")], vec![alert("S1"), alert("S2")], vec![alert("S2")], vec![]] {
        let (one, other) = tokio::join!(shelf.set_alerts(wanted.clone()), shelf.set_alerts(wanted.clone()));
        one.and(other).unwrap();
        let standing = shelf.overview().await.unwrap().alerts;
        assert_eq!(standing.into_iter().map(|it| it.alert).collect::<Vec<_>>(), wanted);
    }
    let feed = shelf.feed().await;
    let told: Vec<_> = feed.iter().map(|it| [&it["type"], &it["data"]["subject"]]).collect();
    let (raised, cleared) = ("alert.raised", "alert.cleared");
    assert_eq!(told, [[raised, "S1"], [raised, "S2"], [cleared, "S1"], [cleared, "S2"]]);
}

#[tokio::test]
async fn a_held_message_is_resolved_once_and_is_news_again_if_it_comes_again() {
    let shelf = Shelf::new().await;
    shelf.send([junk("junk"), junk("junk")]).await;
    shelf.send([event("1", "A"), rival("1", "A")]).await;
    let ids = async |selection| {
        shelf.unresolved_messages(selection, 0).await.unwrap().iter().map(|it| it.id).collect::<Vec<_>>()
    };
    let conflicts = HeldSelection {
        ids: vec![1, 2],
        reasons: vec![HeldReason::Conflict],
        seller: Some(seller("S1")),
        seen: None,
    };
    assert_eq!((ids(conflicts).await, shelf.held_mark().await.unwrap().last_id), (vec![2], 2));
    let identity: Identity = event("1", "A").identity;
    assert_eq!(shelf.stored_notification(&identity).await.unwrap(), Some(b"A".into()));

    shelf.resolve(vec![1], Resolution::Discarded, "ann".into()).await.unwrap();
    shelf.resolve(vec![1], Resolution::Retried, "bob".into()).await.unwrap();
    let held = shelf.held_get(1).await.unwrap().unwrap();
    assert_eq!([held.resolution.unwrap(), held.resolved_by.unwrap()], ["discarded", "ann"]);
    assert_eq!(
        (ids(HeldSelection::default()).await, shelf.overview().await.unwrap().held.len()),
        (vec![2], 1)
    );

    shelf.send([junk("junk")]).await;
    let held = shelf.held().await.remove(0);
    assert_eq!((held.id, held.count, held.resolution, shelf.feed().await.len()), (1, 1, None, 3));
}

#[tokio::test]
async fn forcing_an_event_does_what_its_preview_said() {
    let LivedIn { shelf, .. } = &LivedIn::new().await;
    let force = async |dry_run| {
        shelf.force_catalog(vec![product("P1", false).content.unwrap()], "ops".into(), dry_run).await.unwrap()
    };
    let (preview, forced) = (force(true).await, force(false).await);
    assert_eq!((preview[0].changed.counts.total(), &preview), (1, &forced));
    assert_eq!(force(true).await[0].changed.counts.total(), 0);
}
