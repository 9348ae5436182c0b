//! FBA inventory, and a suspended store.

use serde_json::json;
use tokio::time::advance;
use trueshelf_sim::{AmazonOptions, CA, Effect, Fault, FbaStock, Listing, Operation, Role, US};

use crate::support::{Answer, Client, SECOND, SELLER, unlimited};

const SUMMARIES: &str = "/fba/inventory/v1/summaries";
const STOCK: FbaStock = FbaStock { fulfillable: 2, inbound: 25, reserved: 4, unfulfillable: 1 };

fn stock(client: &Client, sku: &str) {
    client.amazon.put(SELLER, US, sku, Listing { fba: true, fba_stock: Some(STOCK), ..Listing::new(sku) });
}

async fn summaries(client: &Client, query: &str) -> Answer {
    let store = format!("granularityType=Marketplace&granularityId={US}&marketplaceIds={US}");
    client.fetch(&format!("{SUMMARIES}?{store}&{query}")).await
}

fn skus(answer: &Answer) -> Vec<&str> {
    let rows = answer.body["payload"]["inventorySummaries"].as_array().unwrap();
    rows.iter().map(|row| row["sellerSku"].as_str().unwrap()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_row_has_only_its_total_unless_details_are_asked_for() {
    let client = Client::with_mug(unlimited()).await;
    stock(&client, "CUP");
    let row = summaries(&client, "").await.body["payload"]["inventorySummaries"][0].take();
    assert_eq!(row["totalQuantity"], 32);
    assert_eq!(row.get("inventoryDetails"), None);

    let answer = summaries(&client, "details=true").await;
    let details = &answer.body["payload"]["inventorySummaries"][0]["inventoryDetails"];
    let inbound = |stage| details[format!("inbound{stage}Quantity")].as_u64().unwrap();
    assert_eq!(["Working", "Shipped", "Receiving"].map(inbound), [8, 9, 8]);
    assert_eq!(details["fulfillableQuantity"], 2);
    assert_eq!(details["reservedQuantity"]["totalReservedQuantity"], 4);
    assert_eq!(details["unfulfillableQuantity"]["totalUnfulfillableQuantity"], 1);
}

#[tokio::test(start_paused = true)]
async fn a_start_time_overrides_the_list_which_overrides_the_single_sku() {
    let client = Client::with_mug(unlimited()).await;
    for sku in ["A", "A,B", "C"] {
        advance(SECOND).await;
        stock(&client, sku);
    }
    for (query, expected) in [
        ("", &["A", "A,B", "C"][..]),
        ("sellerSkus=A%2CB,MUG,ABSENT", &["A"]),
        ("sellerSku=A%2CB", &["A,B"]),
        ("sellerSku=A&sellerSkus=C", &["C"]),
        ("sellerSkus=A&startDateTime=2026-03-02T09:00:02Z", &["A,B", "C"]),
    ] {
        assert_eq!(skus(&summaries(&client, query).await), expected, "{query}");
    }
}

#[tokio::test(start_paused = true)]
async fn pages_hold_fifty_and_a_token_lasts_thirty_seconds() {
    let client = Client::with_mug(unlimited()).await;
    (0..51).for_each(|number| stock(&client, &format!("{number:02}")));
    let first = summaries(&client, "").await;
    assert_eq!(skus(&first).len(), 50);
    let next = format!("nextToken={}", first.body["pagination"]["nextToken"].as_str().unwrap());
    advance(29 * SECOND).await;
    let last = summaries(&client, &next).await;
    assert_eq!(skus(&last), ["50"]);
    assert_eq!(last.body.get("pagination"), None);
    assert_eq!(summaries(&client, &format!("{next}&sellerSku=50")).await.status, 400);
    advance(SECOND).await;
    assert_eq!(summaries(&client, &next).await.status, 400);
}

#[tokio::test(start_paused = true)]
async fn bad_parameters_are_refused() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.set_marketplaces(SELLER, &[US]);
    assert_eq!(summaries(&client, &format!("sellerSkus={}", ["A"; 50].join(","))).await.status, 200);
    for query in [
        &format!("sellerSkus={}", ["A"; 51].join(",")),
        &format!("marketplaceIds={US},{CA}"),
        &format!("granularityId={CA}"),
        &format!("granularityId={CA}&marketplaceIds={CA}"),
        "granularityType=Country",
        "details=yes",
        "startDateTime=2024-08-01T00:00:00Z",
        "nextToken=x",
    ] {
        assert_eq!(summaries(&client, query).await.body["errors"][0]["code"], "InvalidInput", "{query}");
    }
    assert_eq!(client.fetch(SUMMARIES).await.status, 400);
}

#[tokio::test(start_paused = true)]
async fn it_has_a_quota_of_its_own() {
    let client = Client::with_mug(AmazonOptions::default()).await;
    for status in [200, 200, 429] {
        assert_eq!(summaries(&client, "").await.status, status);
    }
    assert_eq!(client.get("MUG").await.status, 200);
    advance(SECOND / 2).await;
    assert_eq!(summaries(&client, "").await.headers["x-amzn-ratelimit-limit"], "2.0");
    assert_eq!(client.amazon.calls_to(Operation::GetInventorySummaries), 4);
}

#[tokio::test(start_paused = true)]
async fn it_needs_a_role_and_meets_its_own_faults() {
    let client = Client::with_mug(unlimited()).await;
    for (role, status) in
        [(Role::InventoryAndOrderTracking, 403), (Role::ProductListing, 200), (Role::AmazonFulfillment, 200)]
    {
        client.amazon.set_roles(SELLER, &[role]);
        assert_eq!(summaries(&client, "").await.status, status, "{role:?}");
    }
    client.amazon.fault(Fault::new(Effect::ServerError).on(Operation::GetInventorySummaries).sku("B"));
    assert_eq!(summaries(&client, "sellerSkus=A").await.status, 200);
    assert_eq!(summaries(&client, "sellerSkus=A,B").await.status, 500);
}

#[tokio::test(start_paused = true)]
async fn one_store_of_one_seller_can_be_suspended() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.set_marketplaces(SELLER, &[US, CA]);
    client.amazon.set_suspended("A2OTHER", US, true);
    for is_suspended in [true, false] {
        client.amazon.set_suspended(SELLER, CA, is_suspended);
        let stores = client.fetch("/sellers/v1/marketplaceParticipations").await.body["payload"].take();
        let flags = [0, 1].map(|index| stores[index]["participation"]["hasSuspendedListings"].clone());
        assert_eq!(flags, [json!(false), json!(is_suspended)]);
    }
}
