use serde_json::json;

use crate::support::{Api, item};

const MUG: &str = "/v1/listings/refresh?seller=ANN&marketplace=US&sku=MUG";

#[tokio::test]
async fn a_refresh_raises_the_generation_whether_named_by_query_or_body() {
    let api = Api::new().await;
    let body = json!({"seller": "ANN", "marketplace": "US", "sku": "MUG", "wait": false});
    for (target, body, generation) in [(MUG, String::new(), 1), ("/v1/listings/refresh", body.to_string(), 2)]
    {
        let answer = api.post(target, body).await;
        assert_eq!((answer.status, &answer.body["verified"]), (202, &json!(false)));
        assert_eq!(answer.body["generation"], generation);
    }
    assert_eq!(api.get("/v1/status").await.ok()["dirty"], 1);
}

#[tokio::test]
async fn a_refresh_that_waits_gets_the_read() {
    let (api, target) = (Api::new().await, format!("{MUG}&wait=true"));
    let reading = async { while !api.save_read(&item("MUG")).await {} };
    let both = async { tokio::join!(api.post(&target, ""), reading).0 };
    let listing = tokio::time::timeout(std::time::Duration::from_secs(60), both).await.unwrap().ok();
    assert_eq!((&listing["verified"], &listing["state"]), (&json!(true), &json!("buyable")));
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_runs_out_is_202() {
    let answer = Api::new().await.post(&format!("{MUG}&delay=1m&wait=1s"), "").await;
    assert_eq!((answer.status, &answer.body["freshness"]), (202, &json!("dirty")));
}

#[tokio::test]
async fn a_bad_refresh_adds_no_listing() {
    let api = Api::new().await;
    let cases = [
        ("seller=ANN&marketplace=US", "", 400, "`sku` is required"),
        ("seller=ANN&marketplace=US&sku=caf%E9", "", 400, "UTF-8"),
        ("seller=ANN&marketplace=US&sku=A", r#"{"sku": "B"}"#, 400, "given twice"),
        ("seller=ANN&marketplace=US", r#"{"sku": 7}"#, 400, "must be a string"),
        ("seller=ANN&marketplace=US&sku=A", r#"{"wiat": true}"#, 400, "no parameter `wiat`"),
        ("seller=ANN&marketplace=US&sku=A", "[]", 400, "JSON object"),
        ("seller=ANN&marketplace=US&sku=A&delay=5", "", 400, "with its unit"),
        ("seller=ANN&marketplace=US&sku=A&delay=10m&wait=true", "", 400, "at most 10 minutes"),
        ("seller=ANN&marketplace=US&sku=A&delay=25h", "", 422, "24 hours"),
        ("seller=ANN&marketplace=DE&sku=A", "", 422, "not configured"),
        ("seller=EVE&marketplace=US&sku=A", "", 422, "not configured"),
    ];
    for (query, body, status, words) in cases {
        api.post(&format!("/v1/listings/refresh?{query}"), body).await.assert_problem(status, words);
    }
    assert_eq!(api.get("/v1/status").await.ok()["listings"], 0);
}
