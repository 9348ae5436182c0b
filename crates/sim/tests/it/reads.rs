use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, advance, sleep};
use trueshelf_sim::{AmazonOptions, CA, CLIENT_SECRET, Calls, DE, Issue, Listing, Operation, US};

use crate::support::{Client, SECOND, SELLER, unlimited};

#[tokio::test(start_paused = true)]
async fn a_get_gives_summaries_alone_unless_asked_for_more() {
    let client = Client::with_mug(unlimited()).await;
    let plain = client.get("MUG").await;
    assert_eq!(plain.body.as_object().unwrap().keys().collect::<Vec<_>>(), ["sku", "summaries"]);
    assert_eq!(plain.body["summaries"][0]["createdDate"], "2026-03-02T09:00:00.000Z");

    let datasets = "summaries%2Cattributes,issues,offers,fulfillmentAvailability,relationships";
    let full = client.read(&format!("/MUG?marketplaceIds={US}&includedData={datasets}")).await;
    assert_eq!(Some(full.body), client.amazon.item(SELLER, US, "MUG"));
    assert_eq!(client.read(&format!("/MUG?marketplaceIds={US}&includedData=reviews")).await.status, 400);
    assert_eq!(client.read("/MUG").await.status, 400);
}

#[tokio::test(start_paused = true)]
async fn an_item_follows_its_marketplace_and_channel() {
    let Client { amazon, .. } = Client::with_mug(unlimited()).await;
    amazon.put(SELLER, CA, "MUG", Listing { fba: true, has_summary: false, ..Listing::new("Mug") });
    let item = amazon.item(SELLER, CA, "MUG").unwrap();
    assert_eq!(item["offers"][0]["price"], json!({ "currencyCode": "CAD", "amount": "12.50" }));
    assert_eq!(item["fulfillmentAvailability"], json!([{ "fulfillmentChannelCode": "AMAZON_NA" }]));
    assert_eq!(item["summaries"], json!([]));
}

#[tokio::test(start_paused = true)]
async fn a_sku_is_decoded_exactly_once() {
    let client = Client::with_mug(unlimited()).await;
    for (sku, encoded) in [("A/B", "A%2FB"), ("A+B", "A+B"), ("A%2FB", "A%252FB"), ("ü ,", "%C3%BC%20%2C")] {
        client.amazon.put(SELLER, US, sku, Listing::new("Mug"));
        assert_eq!(client.get(encoded).await.body["sku"], sku);
    }
    assert_eq!(client.get("A/B").await.refusal(), "");
    let message = format!("SKU 'A%20B' not found in marketplace {US}");
    assert_eq!(
        client.get("A%2520B").await.body,
        json!({ "errors": [{ "code": "NOT_FOUND", "message": message }] })
    );
}

#[tokio::test(start_paused = true)]
async fn the_quota_allows_the_burst_and_then_exactly_the_rate() {
    let client = Client::with_mug(AmazonOptions::default()).await;
    for _ in 0..5 {
        assert_eq!(client.get("MUG").await.headers["x-amzn-RateLimit-Limit"], "5.0");
    }
    for _ in 0..50 {
        advance(Duration::from_millis(199)).await;
        let early = client.get("MUG").await;
        assert_eq!(early.status, 429);
        assert!(early.headers.contains_key("x-amzn-RequestId"));
        assert!(!early.headers.contains_key("x-amzn-RateLimit-Limit"));
        advance(Duration::from_millis(1)).await;
        assert_eq!(client.get("MUG").await.status, 200);
    }
    assert_eq!(client.search("").await.status, 200, "each operation has its own bucket");
    assert_eq!(client.amazon.calls(), Calls { tokens: 1, gets: 105, searches: 1, throttled: 50 });
}

#[tokio::test(start_paused = true)]
async fn sellers_share_the_applications_quota() {
    let first = Client::with_mug(AmazonOptions { application_rate: 2.0, ..Default::default() }).await;
    let second = Client::sign_in(&first.amazon, "A2OTHER", CLIENT_SECRET).await;
    assert_eq!([first.get("MUG").await.status, first.get("MUG").await.status], [200, 200]);
    assert_eq!(second.get("MUG").await.status, 429);
    assert_eq!(first.amazon.calls_of("A2OTHER"), Calls { tokens: 1, gets: 1, searches: 0, throttled: 1 });
}

#[tokio::test(start_paused = true)]
async fn a_change_during_a_slow_read_gives_a_stale_answer() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.set_latency(2 * SECOND);
    let began = Instant::now();
    let (answer, ()) = tokio::join!(client.get("MUG"), async {
        sleep(SECOND).await;
        client.amazon.put(SELLER, US, "MUG", Listing::new("Cup"));
    });
    assert_eq!((answer.title().as_str(), began.elapsed()), (Some("Mug"), 2 * SECOND));

    let request = client.amazon.requests().pop().unwrap();
    assert_eq!((request.at, request.operation, request.status), (began, Operation::Get, 200));
    assert_eq!(request.target, format!("/listings/2021-08-01/items/{SELLER}/MUG?marketplaceIds={US}"));
}

#[tokio::test(start_paused = true)]
async fn reads_trail_the_truth_by_the_lag() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.set_lag(10 * SECOND);
    client.amazon.put(SELLER, US, "MUG", Listing::new("Cup"));
    advance(5 * SECOND).await;
    client.amazon.delete(SELLER, US, "MUG");
    assert_eq!(client.amazon.listing(SELLER, US, "MUG"), None);
    assert_eq!(client.get("MUG").await.title(), "Mug");
    advance(5 * SECOND).await;
    assert_eq!(client.get("MUG").await.title(), "Cup");
    client.amazon.set_lag(Duration::ZERO);
    assert_eq!(client.get("MUG").await.status, 404);
    assert!(client.search("").await.skus().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_read_of_several_stores_gives_one_item_for_each_sku_and_filters_in_the_first() {
    let client = Client::with_mug(unlimited()).await;
    let flawed = Listing { issues: vec![Issue::error("90220", "Size is missing.")], ..Listing::new("Jug") };
    for (store, sku) in [(US, "JUG"), (CA, "JUG"), (CA, "CUP")] {
        client.amazon.put(SELLER, store, sku, flawed.clone());
    }
    let both = format!("marketplaceIds={US},{CA}&includedData=summaries,issues,fulfillmentAvailability");
    let jug = client.read(&format!("/JUG?{both}")).await.body;
    assert_eq!([0, 1].map(|place| &jug["summaries"][place]["marketplaceId"]), [US, CA]);
    assert_eq!(jug["issues"][0]["marketplaceIds"], json!([US, CA]));
    assert_eq!(["issues", "fulfillmentAvailability"].map(|list| jug[list].as_array().unwrap().len()), [1, 1]);
    assert_eq!(client.read(&format!("/CUP?{both}")).await.body["summaries"][0]["marketplaceId"], CA);
    assert_eq!(client.read(&format!("/PAN?{both}")).await.status, 404);

    let by_sku = format!("?{both}&sortBy=sku&sortOrder=ASC&identifiersType=SKU&identifiers=CUP,JUG,MUG");
    assert_eq!(client.read(&by_sku).await.skus(), ["CUP", "JUG", "MUG"]);
    assert_eq!(client.read(&format!("{by_sku}&withIssueSeverity=ERROR")).await.skus(), ["JUG"]);
    for stores in [format!("{US},{DE}"), [US; 13].join(",")] {
        assert_eq!(client.read(&format!("/JUG?marketplaceIds={stores}")).await.status, 400);
    }
}
