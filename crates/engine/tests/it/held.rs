//! Dealing with held notifications.

use serde_json::{Value, json};
use trueshelf_core::Generation;
use trueshelf_core::event::{HeldReason, SellerScope};
use trueshelf_engine::{Retried, RetryRequest};
use trueshelf_sim::{CA, DE, US};
use trueshelf_store::{Error, HeldSelection};

use crate::rig::*;

async fn send(rig: &Rig, message: &Value) {
    rig.engine.ingest_body(&source(), message.to_string()).await.unwrap();
}

async fn retry(rig: &Rig, marketplace: Option<&str>, dry_run: bool) -> Retried {
    let marketplace = marketplace.map(|id| id.parse().unwrap());
    rig.engine
        .retry_held(RetryRequest { marketplace, dry_run, ..RetryRequest::default() }, "ops")
        .await
        .unwrap()
}

async fn reasons(rig: &Rig) -> Vec<HeldReason> {
    rig.held().await.iter().map(|held| held.reason).collect()
}

#[tokio::test(start_paused = true)]
async fn a_retry_takes_the_marketplace_that_the_operator_names_and_a_dry_run_stores_nothing() {
    let rig = Rig::new().await;
    let mut message = rig.create(SELLER, &[MUG])[0].bare();
    message["Payload"].as_object_mut().unwrap().remove("MarketplaceId").unwrap();
    send(&rig, &message).await;
    send(&rig, &json!("junk")).await;
    for marketplace in [None, Some(DE)] {
        assert_eq!(retry(&rig, marketplace, false).await, Retried { still_held: 2, ..Retried::default() });
    }

    let expected = Retried { resolved: 1, accepted: 1, still_held: 1, ..Retried::default() };
    assert_eq!(retry(&rig, Some(US), true).await, Retried { dry_run: true, ..expected.clone() });
    assert_eq!((rig.status().await.inbox, rig.status().await.held), (0, 2));
    assert_eq!(retry(&rig, Some(US), false).await, expected);
    assert_eq!(
        (rig.listing(MUG).await.generation, reasons(&rig).await),
        (Generation(1), vec![HeldReason::Malformed])
    );

    send(&rig, &message).await;
    assert_eq!(retry(&rig, Some(US), false).await.duplicate, 1);
}

#[tokio::test(start_paused = true)]
async fn a_reload_takes_in_what_it_brings_into_scope_and_loses_nothing_that_it_does_not() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let mut unwanted = rig.create(SELLER, &["CUP"])[0].bare();
    unwanted["NotificationType"] = json!("ANY_OFFER_CHANGED");
    send(&rig, &unwanted).await;
    for (seller, marketplace) in [(SELLER, CA), (OTHER, US), (OTHER, CA)] {
        send(&rig, &rig.amazon.put(seller, marketplace, MUG, mug())[0].envelope()).await;
    }
    assert_eq!(rig.status().await.held, 4);

    rig.configure(|settings| {
        let scope = |ids: &[&str]| {
            vec![SellerScope {
                marketplaces: ids.iter().map(|id| id.parse().unwrap()).collect(),
                ..SellerScope::default()
            }]
        };
        settings.scope.sellers.insert(SELLER.parse().unwrap(), scope(&[US, CA]));
        settings.scope.sellers.insert(OTHER.parse().unwrap(), scope(&[US]));
        settings.scope.ignore_types.push("ANY_OFFER_CHANGED".into());
    });
    settle().await;
    assert_eq!((rig.status().await.inbox, reasons(&rig).await), (2, vec![HeldReason::OutOfScope]));
    let resolved = rig.engine.held_case(2).await.unwrap().unwrap().message;
    assert_eq!([resolved.resolution.unwrap(), resolved.resolved_by.unwrap()], ["retried", "configuration"]);
}

#[tokio::test(start_paused = true)]
async fn a_discard_takes_only_what_it_names_and_nothing_if_an_id_is_mistyped() {
    let rig = Rig::new().await;
    let junk: String = (0..70).map(|number| format!("junk {number}\n")).collect();
    rig.engine.ingest_body(&source(), junk).await.unwrap();
    rig.notify(&rig.create(OTHER, &[MUG])).await;

    let mistyped = HeldSelection { ids: vec![1, 999], ..HeldSelection::default() };
    assert!(matches!(rig.engine.discard_held(mistyped, "ops").await, Err(Error::NotFound(_))));
    let malformed = HeldSelection { reasons: vec![HeldReason::Malformed], ..HeldSelection::default() };
    assert_eq!(rig.engine.discard_held(malformed, "ops").await.unwrap(), 70);
    assert_eq!(reasons(&rig).await, [HeldReason::Untrusted]);
}

#[tokio::test(start_paused = true)]
async fn a_conflict_shows_both_bodies_and_is_settled_by_a_refresh_and_not_by_force() {
    let rig = Rig::new().await;
    let original = rig.create(SELLER, &[MUG])[0].bare();
    let mut rival = original.clone();
    rival["Payload"]["Status"] = json!([]);
    for message in [&original, &rival, &json!("junk")] {
        send(&rig, message).await;
    }
    let case = rig.engine.held_case(1).await.unwrap().unwrap();
    let bodies = [case.stored_body, case.message.body].map(|it| it.unwrap().parse::<Value>().unwrap());
    assert_eq!((bodies, case.listings), ([original, rival], vec![key(MUG)]));
    let force = RetryRequest { force: true, ..RetryRequest::default() };
    assert_eq!(rig.engine.retry_held(force, "ops").await.unwrap().still_held, 2);

    assert!(matches!(rig.engine.refresh_held(2, "ops").await, Err(Error::Declined(_))));
    assert_eq!(rig.engine.refresh_held(1, "ops").await.unwrap(), [key(MUG)]);
    assert_eq!(
        (rig.listing(MUG).await.generation, reasons(&rig).await),
        (Generation(2), vec![HeldReason::Malformed])
    );
}
