use axum::body::Body;
use serde_json::{Value, json};
use trueshelf_sim::{
    AWS_ACCOUNT_ID, DE, DestinationResource, Effect, Fault, Operation, Region, Role, UK, US,
};

use crate::support::{Answer, Client, SELLER, exchange_for_scope, unlimited};

const NA: &str = "https://sellingpartnerapi-na.amazon.com";
const EU: &str = "http://127.0.0.1:9000/eu";
const ANY: &str = "http://127.0.0.1:9000";
const STATUS: &str = "LISTINGS_ITEM_STATUS_CHANGE";
const ISSUES: &str = "LISTINGS_ITEM_ISSUES_CHANGE";

async fn seller_and_application() -> (Client, Client) {
    let seller = Client::with_mug(unlimited()).await;
    let application = Client::grantless(&seller.amazon).await;
    (seller, application)
}

async fn create_destination(client: &Client, base: &str, aws_region: &str) -> Answer {
    let bus = json!({ "eventBridge": { "accountId": AWS_ACCOUNT_ID, "region": aws_region } });
    let body = json!({ "name": aws_region, "resourceSpecification": bus });
    client.post(&format!("{base}/notifications/v1/destinations"), body).await
}

async fn destinations(client: &Client, base: &str) -> Value {
    client.fetch(&format!("{base}/notifications/v1/destinations")).await.body["payload"].take()
}

async fn subscribe(client: &Client, base: &str, kind: &str, destination: &str) -> Answer {
    let body = json!({ "payloadVersion": "1.0", "destinationId": destination });
    client.post(&format!("{base}/notifications/v1/subscriptions/{kind}"), body).await
}

async fn subscription(client: &Client, base: &str, kind_and_query: &str) -> Answer {
    client.fetch(&format!("{base}/notifications/v1/subscriptions/{kind_and_query}")).await
}

fn add_bus(client: &Client, region: Region) -> String {
    client.amazon.add_destination(
        region,
        "earlier",
        DestinationResource::event_bridge(AWS_ACCOUNT_ID, "us-east-1"),
    )
}

#[tokio::test(start_paused = true)]
async fn each_call_takes_only_its_own_kind_of_token() {
    let (seller, application) = seller_and_application().await;
    assert_eq!(create_destination(&seller, NA, "us-east-1").await.refusal(), "");
    assert_eq!(subscription(&application, NA, STATUS).await.refusal(), "");
    assert_eq!(Client { token: application.token, ..seller.clone() }.get("MUG").await.refusal(), "");
    assert_eq!(exchange_for_scope(&seller.amazon, "other").await.body["error"], "invalid_scope");
    seller.amazon.set_roles(SELLER, &[Role::InventoryAndOrderTracking]);
    assert_eq!(subscription(&seller, NA, STATUS).await.refusal(), "");
}

#[tokio::test(start_paused = true)]
async fn an_account_has_one_destination_in_each_selling_region() {
    let (_, application) = seller_and_application().await;
    let created = create_destination(&application, NA, "us-east-1").await.body["payload"].take();
    let source = &application.amazon.announce(SELLER, US, "MUG").envelope()["source"];
    assert_eq!(&created["resource"]["eventBridge"]["name"], source);
    assert_eq!(create_destination(&application, NA, "us-east-2").await.status, 409);
    assert_eq!(destinations(&application, NA).await, json!([created]));
    assert_eq!(destinations(&application, EU).await, json!([]));

    assert_eq!(create_destination(&application, ANY, "eu-west-1").await.status, 200);
    assert_eq!(create_destination(&application, EU, "us-east-1").await.status, 409);
    assert_eq!(destinations(&application, ANY).await.as_array().unwrap().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_subscription_is_made_once_and_only_in_its_region() {
    let (seller, _) = seller_and_application().await;
    let bus = add_bus(&seller, Region::Na);
    assert_eq!(subscription(&seller, NA, STATUS).await.status, 404);
    let created = subscribe(&seller, NA, STATUS, &bus).await.body;
    let metadata = &seller.amazon.announce(SELLER, US, "MUG").bare()["NotificationMetadata"];
    assert_eq!(created["payload"]["subscriptionId"], metadata["SubscriptionId"]);
    assert_eq!(subscribe(&seller, NA, STATUS, &bus).await.status, 409);
    assert_eq!(subscription(&seller, NA, STATUS).await.body, created);

    assert_eq!(subscription(&seller, EU, STATUS).await.status, 404);
    let elsewhere = subscribe(&seller, EU, STATUS, &bus).await.body;
    assert!(elsewhere["errors"][0]["details"].as_str().unwrap().starts_with("No destination with id"));
    let queue = DestinationResource::Sqs { arn: "arn:aws:sqs:eu-west-1:111122223333:events".into() };
    let queue = seller.amazon.add_destination(Region::Eu, "queue", queue);
    assert_eq!(subscribe(&seller, EU, STATUS, &queue).await.body["errors"][0]["code"], "InvalidInput");
    assert_eq!(seller.amazon.subscriptions().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_latest_version_is_shown_unless_another_is_named() {
    let (seller, _) = seller_and_application().await;
    let bus = add_bus(&seller, Region::Na);
    assert_eq!(subscribe(&seller, NA, ISSUES, &bus).await.status, 400);
    let [latest, _] = ["2023-12-13", "1.0"]
        .map(|version| seller.amazon.add_subscription(Region::Na, SELLER, ISSUES, version, &bus));
    let version = async |query| {
        subscription(&seller, NA, &format!("{ISSUES}{query}")).await.body["payload"]["payloadVersion"].take()
    };
    assert_eq!([version("").await, version("?payloadVersion=1.0").await], ["2023-12-13", "1.0"]);
    seller.amazon.remove_subscription(&latest);
    seller.amazon.set_numeric_payload_versions(true);
    assert_eq!(version("").await, 1.0);
}

#[tokio::test(start_paused = true)]
async fn the_nth_call_fails_before_or_after_its_effect() {
    let second_call = || Fault::new(Effect::ServerError).on_any_operation().nth(2);
    for (fault, made, retried) in [(second_call(), 0, 200), (second_call().after_effect(), 1, 409)] {
        let (_, application) = seller_and_application().await;
        application.amazon.fault(fault);
        assert_eq!(destinations(&application, NA).await, json!([]));
        assert_eq!(create_destination(&application, NA, "us-east-1").await.status, 500);
        assert_eq!(application.amazon.destinations().len(), made);
        assert_eq!(create_destination(&application, NA, "us-east-1").await.status, retried);
        assert_eq!(application.amazon.calls_to(Operation::CreateDestination), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_is_refused_and_counted() {
    let (_, application) = seller_and_application().await;
    let url = format!("{NA}/notifications/v1/destinations/{}", add_bus(&application, Region::Na));
    assert_eq!(application.send("DELETE", &url, Body::empty()).await.status, 501);
    assert_eq!(
        (application.fetch(&url).await.status, application.amazon.calls_to(Operation::NotSimulated)),
        (200, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn participations_are_the_sellers_marketplaces_in_the_region() {
    let (seller, _) = seller_and_application().await;
    let countries = async |base| -> Vec<Value> {
        let answer = seller.fetch(&format!("{base}/sellers/v1/marketplaceParticipations")).await;
        answer.body["payload"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["marketplace"]["countryCode"].clone())
            .collect()
    };
    assert_eq!(countries(NA).await, ["US", "CA", "MX", "BR"]);
    seller.amazon.set_marketplaces(SELLER, &[US, UK, DE]);
    assert_eq!(countries(EU).await, ["GB", "DE"]);
}
