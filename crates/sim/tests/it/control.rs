//! These use a real socket, and so the real clock.

use std::net::SocketAddr;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use trueshelf_sim::{Sqs, SqsOptions, SqsQueue, US, Write, serve};

use crate::support::{Client, ITEMS, SECOND, SELLER, unlimited};

struct Server {
    address: SocketAddr,
    client: Client,
    queue: SqsQueue,
}

impl Server {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let client = Client::with_mug(unlimited()).await;
        let sqs = Sqs::new(SqsOptions::default());
        let queue = sqs.create_queue("events");
        tokio::spawn(serve(listener, client.amazon.clone(), sqs, Some(queue.clone())));
        Self { address, client, queue }
    }

    async fn call(&self, method_and_target: &str, body: &str) -> (u16, Value) {
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        let request = format!("{method_and_target} HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }
}

#[tokio::test]
async fn a_change_is_announced_on_the_queue_unless_silent() {
    let server = Server::start().await;
    let put = json!({ "seller": SELLER, "marketplace": "US", "sku": "A/B", "listing": { "quantity": 3 } });
    let (_, answer) = server.call("PUT /_sim/listing", &put.to_string()).await;
    assert_eq!(answer["notifications"][0]["detail"]["Payload"]["MarketplaceId"], US);
    assert_eq!(server.queue.depth().visible, 1);

    let target = format!("/_sim/listing?seller={SELLER}&marketplace={US}&sku=A%2FB");
    assert_eq!(server.call(&format!("GET {target}"), "").await.1["listing"]["quantity"], 3);
    assert_eq!(server.call(&format!("DELETE {target}&silent=true"), "").await.1["sent"], false);
    assert_eq!(server.queue.depth().visible, 1);
    assert_eq!(server.call(&format!("GET {target}"), "").await.0, 404);
}

#[tokio::test]
async fn faults_can_be_added_and_cleared_and_calls_counted() {
    let server = Server::start().await;
    assert_eq!(server.call("POST /_sim/faults", r#"{"effect": "throttle", "on": "get"}"#).await.0, 204);
    assert_eq!(server.client.get("MUG").await.status, 429);
    server.call("DELETE /_sim/faults", "").await;
    assert_eq!(server.client.get("MUG").await.status, 200);
    let expected = json!({ "tokens": 1, "gets": 2, "searches": 0, "throttled": 1 });
    assert_eq!(server.call("GET /_sim/calls", "").await, (200, expected));
}

#[tokio::test]
async fn bad_input_is_explained() {
    let server = Server::start().await;
    let put = "PUT /_sim/listing?seller=A&marketplace=US&sku=B";
    for (call, body, status, explanation) in [
        ("PUT /_sim/listing", "{", 400, "JSON object"),
        ("PUT /_sim/listing?seller=A&marketplace=US", "", 400, "missing field `sku`"),
        (put, r#"{"marketplace": "XX"}"#, 400, "code `XX`"),
        (put, r#"{"listing": {"colour": "red"}}"#, 400, "unknown field `colour`"),
        (put, r#"{"listing": {"price": "cheap"}}"#, 400, "`price`"),
        (put, r#"{"listing": {"haul_price": "1,5"}}"#, 400, "`haul_price`"),
        (put, r#"{"listing": {"locations": [{"code": "a", "quantity": -1}]}}"#, 400, "negative"),
        (put, r#"{"listing": {"variation": {}}}"#, 400, "`children` or `parent`"),
        (put, r#"{"listing": {"content_bytes": 99999999999}}"#, 400, "`content_bytes`"),
        ("POST /_sim/faults", r#"{"effect": "hang", "chance": 2}"#, 400, "`chance`"),
        ("GET /_sim/faults", "", 405, "does not take GET"),
        ("GET /_sim/other", "", 404, "routes under"),
    ] {
        let (actual, answer) = server.call(call, body).await;
        assert_eq!(actual, status, "{call}");
        assert!(answer["error"].as_str().unwrap().contains(explanation), "{answer}");
    }
}

#[tokio::test]
async fn roles_and_reports_can_be_scripted_and_operations_counted() {
    let server = Server::start().await;
    let plan = r#"{"queued_ms": 0, "in_progress_ms": 0, "outcome": "cancelled"}"#;
    assert_eq!(server.call("POST /_sim/reports", plan).await.0, 204);
    let seller = json!({ "seller": server.client.seller, "roles": ["pricing"], "marketplaces": ["US"] });
    assert_eq!(server.call("PUT /_sim/seller", &seller.to_string()).await.0, 200);
    assert_eq!(server.client.get("MUG").await.status, 403);

    let report = crate::reports::create(&server.client, &[trueshelf_sim::US]).await;
    assert_eq!(server.client.fetch(&report).await.body["processingStatus"], "CANCELLED");
    let expected = json!({ "token": 1, "get": 1, "create_report": 1, "get_report": 1 });
    assert_eq!(server.call("GET /_sim/operations", "").await, (200, expected));
}

#[tokio::test]
async fn an_untidy_listing_an_incident_and_a_suspension_can_be_scripted() {
    let server = Server::start().await;
    let target = format!("/_sim/listing?seller={SELLER}&marketplace=US&sku=MUG");
    let listing = json!({
        "buyable": false,
        "cause": "offer_closed",
        "offer_ends": "2021-03-01T00:00:00Z",
        "locations": [{ "code": "east", "quantity": 4 }],
        "variation": { "parent": "MUGS" },
    });
    server.call(&format!("PUT {target}"), &json!({ "listing": listing }).to_string()).await;
    let expected = json!({
        "state": "not_buyable", "reason_code": "offer_closed", "price": null, "quantity": 14, "business_only": false,
    });
    assert_eq!(server.call(&format!("GET {target}"), "").await.1["expected"], expected);

    server.call("POST /_sim/faults", r#"{"effect": "not_found"}"#).await;
    server.call("DELETE /_sim/faults?effect=empty_status", "").await;
    assert_eq!(server.client.get("MUG").await.status, 404);
    server.call("DELETE /_sim/faults?effect=not_found", "").await;
    assert_eq!(server.client.get("MUG").await.status, 200);

    server
        .call("PUT /_sim/seller", &json!({ "seller": SELLER, "suspended": { "US": true } }).to_string())
        .await;
    let stores = server.client.fetch("/sellers/v1/marketplaceParticipations").await;
    assert_eq!(stores.body["payload"][0]["participation"]["hasSuspendedListings"], true);
}

#[tokio::test]
async fn a_write_meets_the_fate_that_was_planned_and_is_announced_on_the_queue() {
    let server = Server::start().await;
    assert_eq!(server.call("PUT /_sim/writes", r#"{"fate": "dropped"}"#).await.0, 204);
    assert_eq!(server.call("POST /_sim/writes?sku=MUG", r#"{"fate": "live"}"#).await.0, 204);
    for quantity in [3, 4] {
        let body = Write::quantity(quantity).body().unwrap().to_string();
        let url = format!("{}/{SELLER}/MUG?marketplaceIds={US}", ITEMS);
        server.client.send("PATCH", &url, body.into()).await;
    }
    let writes = server.call("GET /_sim/writes", "").await.1;
    assert_eq!([&writes["items"][0]["fate"], &writes["items"][1]["fate"]], ["live", "dropped"]);
    let seen = server.call(&format!("GET /_sim/shopper?seller={SELLER}&marketplace=US&sku=MUG"), "").await.1;
    let stock: Vec<_> = seen["items"].as_array().unwrap().iter().map(|it| &it["stock"]["DEFAULT"]).collect();
    assert_eq!(stock, [10, 3]);
    let announced = async {
        while server.queue.depth().visible == 0 {
            tokio::time::sleep(SECOND / 100).await;
        }
    };
    tokio::time::timeout(30 * SECOND, announced).await.unwrap();

    for bad in [
        r#"{"fate": "lost"}"#,
        r#"{"fate": "live", "sku": "MUG"}"#,
        r#"{"fate": "live", "recorded_after_ms": 1}"#,
        r#"{"fate": "live", "issue": {}}"#,
        r#"{"fate": "rejected", "issue": {"severity": "BAD"}}"#,
    ] {
        assert_eq!(server.call("PUT /_sim/writes", bad).await.0, 400, "{bad}");
    }
}
