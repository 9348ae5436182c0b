use serde_json::json;
use tokio::time::{Instant, timeout};
use trueshelf_sim::{CLIENT_SECRET, Effect, Fault, Listing, Operation, US};

use crate::support::{Client, SECOND, SELLER, exchange, unlimited};

#[tokio::test(start_paused = true)]
async fn counted_faults_play_in_order_and_end() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.fault(Fault::new(Effect::ServerError).times(2));
    client.amazon.fault(Fault::new(Effect::Throttle).times(1));
    client.amazon.fault(Fault::new(Effect::Forbidden).times(1));
    client.amazon.fault(Fault::new(Effect::Reply { status: 502, body: "<html>".into() }).times(1));
    for expected in [500, 500, 429, 403, 502, 200] {
        assert_eq!(client.get("MUG").await.status, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_strikes_only_the_calls_that_it_names() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.fault(Fault::new(Effect::Forbidden).seller("A2OTHER"));
    client.amazon.fault(Fault::new(Effect::ServerError).sku("CUP"));
    assert_eq!([client.get("MUG").await.status, client.get("CUP").await.status], [200, 500]);
    assert_eq!(client.search("identifiersType=SKU&identifiers=MUG,CUP").await.status, 500);
    assert_eq!(client.search("").await.status, 200);

    client.amazon.fault(Fault::new(Effect::ServerError));
    assert_eq!(exchange(&client.amazon, "refresh_token", SELLER, CLIENT_SECRET).await.status, 200);
    client.amazon.fault(Fault::new(Effect::ServerError).on(Operation::Token));
    assert_eq!(exchange(&client.amazon, "refresh_token", SELLER, CLIENT_SECRET).await.status, 500);
}

#[tokio::test(start_paused = true)]
async fn a_fault_by_chance_strikes_about_that_share() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.fault(Fault::new(Effect::Throttle).chance(0.25));
    for _ in 0..400 {
        client.get("MUG").await;
    }
    assert!((70..130).contains(&client.amazon.calls().throttled));
}

#[tokio::test(start_paused = true)]
async fn a_delayed_call_answers_late_and_a_hung_one_never() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.fault(Fault::new(Effect::Delay(7 * SECOND)));
    let began = Instant::now();
    assert_eq!((client.get("MUG").await.status, began.elapsed()), (200, 7 * SECOND));
    client.amazon.clear_faults();
    client.amazon.fault(Fault::new(Effect::Hang));
    assert!(timeout(86_400 * SECOND, client.get("MUG")).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_sku_omitted_from_search_can_still_be_got() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.put(SELLER, US, "CUP", Listing::new("Cup"));
    client.amazon.fault(Fault::new(Effect::OmitFromSearch).sku("MUG"));
    assert_eq!(client.search("identifiersType=SKU&identifiers=MUG,CUP").await.skus(), ["CUP"]);
    assert_eq!(client.search("").await.skus(), ["CUP"]);
    assert_eq!(client.get("MUG").await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn a_held_read_answers_from_before_the_change() {
    let client = Client::with_mug(unlimited()).await;
    let hold = client.amazon.hold_next(Operation::Get);
    let reader = client.clone();
    let held = tokio::spawn(async move { reader.get("MUG").await });
    hold.arrived().await;
    client.amazon.put(SELLER, US, "MUG", Listing::new("Cup"));
    assert_eq!(client.get("MUG").await.title(), "Cup");
    assert!(!held.is_finished());
    hold.release();
    assert_eq!(held.await.unwrap().title(), "Mug");
}

#[tokio::test(start_paused = true)]
async fn an_incident_misleads_every_read_until_it_alone_is_ended() {
    let client = Client::with_mug(unlimited()).await;
    let truth = client.amazon.item(SELLER, US, "MUG");
    client.amazon.fault(Fault::new(Effect::NotFound));
    client.amazon.fault(Fault::new(Effect::EmptyStatus));
    assert_eq!(client.get("MUG").await.body["errors"][0]["code"], "NOT_FOUND");
    assert_eq!(client.search("").await.body, json!({ "numberOfResults": 0, "items": [] }));
    assert_eq!(client.amazon.item(SELLER, US, "MUG"), truth);

    client.amazon.clear_faults_with(&Effect::NotFound);
    assert_eq!(client.get("MUG").await.body["summaries"][0]["status"], json!([]));
    assert_eq!(
        client.search("withoutStatus=BUYABLE").await.body["items"][0]["summaries"][0]["status"],
        json!([])
    );

    client.amazon.clear_faults_with(&Effect::EmptyStatus);
    assert_eq!(client.search("withStatus=BUYABLE").await.skus(), ["MUG"]);
}
