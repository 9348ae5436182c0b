use serde_json::{Value, json};
use trueshelf_app::Role;

use crate::support::{Api, ROLES, US, anonymous, event, secret};

/// Holds a conflict as 1, an event with no marketplace as 2, and junk as 3.
async fn holding() -> Api {
    let (api, mut rival) = (Api::new().await, event("MUG"));
    rival["payload"] = json!({"status": []});
    let nowhere = json!({
        "NotificationType": "LISTINGS_ITEM_STATUS_CHANGE", "PayloadVersion": "1.0",
        "Payload": {"SellerId": "ANN", "Sku": "CUP"},
        "NotificationMetadata": {"ApplicationId": "app", "SubscriptionId": "listings", "NotificationId": "1"},
    });
    for message in [event("MUG"), rival, nowhere, "junk".into()] {
        api.push(&[message]).await;
    }
    assert_eq!(api.stored().await, (1, 3));
    api
}

#[tokio::test]
async fn an_operator_may_retry_and_refresh_and_only_an_admin_may_discard() {
    let operators = [Role::Admin, Role::Operator].as_slice();
    for role in ROLES {
        let api = holding().await;
        for (id, action, allowed, resolution) in [
            (1, "refresh?", operators, "refreshed"),
            (2, "retry?marketplace=US&", operators, "retried"),
            (3, "discard?", &[Role::Admin], "discarded"),
        ] {
            let target = format!("/v1/held/{action}id={id}");
            assert_eq!(api.send(anonymous("POST", &target), "").await.status, 401);
            let answer = api.send(anonymous("POST", &target).header("x-api-key", secret(role)), "").await;
            let held = api.get(&format!("/v1/held/{id}")).await.ok();
            let expected = match allowed.contains(&role) {
                true => json!([200, resolution, role.to_string()]),
                false => json!([403, null, null]),
            };
            assert_eq!(json!([answer.status, held["resolution"], held["resolved_by"]]), expected, "{target}");
        }
    }
}

#[tokio::test]
async fn a_conflict_shows_what_it_clashes_with_and_its_refresh_names_the_listing() {
    let api = holding().await;
    let (case, listings) =
        (api.get("/v1/held/1").await.ok(), json!([{"seller_id": "ANN", "marketplace_id": US, "sku": "MUG"}]));
    assert_eq!(case["stored_body"].as_str().unwrap().parse::<Value>().unwrap(), event("MUG"));
    assert_eq!(case["listings"], listings);
    assert_eq!(api.post("/v1/held/refresh", r#"{"id": 1}"#).await.ok()["listings"], listings);
}

#[tokio::test]
async fn a_selection_can_come_in_the_body_and_a_dry_run_stores_nothing() {
    let api = holding().await;
    for (dry_run, stored) in [(true, (1, 3)), (false, (2, 2))] {
        let body = json!({"all": true, "marketplace": "US", "dry_run": dry_run}).to_string();
        let retried = api.post("/v1/held/retry", body).await.ok();
        assert_eq!([&retried["accepted"], &retried["still_held"]], [1, 2]);
        assert_eq!(api.stored().await, stored);
    }
    assert_eq!(api.post("/v1/held/discard", r#"{"reason": "malformed"}"#).await.ok()["discarded"], 1);
}

#[tokio::test]
async fn a_bad_request_deals_with_no_message() {
    let api = holding().await;
    for (target, status, words) in [
        ("discard", 400, "give `id`"),
        ("discard?all=false", 400, "give `id`"),
        ("discard?all=true&dry_run=true", 400, "no parameter `dry_run`"),
        ("discard?reason=bad", 400, "malformed"),
        ("discard?id=9", 404, "id 9"),
        ("retry?id=x", 400, "id"),
        ("refresh", 400, "`id` is required"),
        ("refresh?id=3", 409, "not a conflict"),
    ] {
        api.post(&format!("/v1/held/{target}"), "").await.assert_problem(status, words);
    }
    assert_eq!(api.stored().await, (1, 3));
}

#[tokio::test]
async fn an_empty_value_is_refused_where_leaving_it_out_would_widen_an_action() {
    let api = holding().await;
    for (target, body, name) in [
        ("/v1/held/discard?reason=malformed&seller=", "", "seller"),
        ("/v1/held/retry", r#"{"all": true, "reason": ""}"#, "reason"),
        ("/v1/assignments/release", r#"{"warehouse": "W1", "sku": "MUG", "bin": ""}"#, "bin"),
        ("/v1/sweep?seller=", "", "seller"),
        ("/v1/bins/import?dry_run=", "warehouse,bin\nW1,A1\n", "dry_run"),
    ] {
        api.post(target, body).await.assert_problem(400, &format!("`{name}` is empty"));
    }
    assert_eq!(api.get("/v1/held?seller=").await.ok()["items"].as_array().unwrap().len(), 3);
}
