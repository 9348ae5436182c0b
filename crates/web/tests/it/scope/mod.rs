//! A token with a scope: the walk over every route, and what it can't show.

mod clients;
mod requests;
mod walk;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Answer, US, anonymous, column, event_of};
use clients::{Installation, NOBODY, OURS, THEIRS};

impl Installation {
    async fn with_both() -> Self {
        Self::of(&[OURS, THEIRS], false).await
    }

    async fn get(&self, target: &str) -> Answer {
        self.api.send(anonymous("GET", target).header("x-api-key", OURS.name), "").await
    }

    async fn post(&self, target: &str, body: impl ToString) -> Answer {
        self.api.send(anonymous("POST", target).header("x-api-key", OURS.name), body.to_string()).await
    }
}

#[tokio::test]
async fn a_scope_has_all_that_is_its_own_and_an_empty_one_has_nothing() {
    let both = Installation::with_both().await;
    for (route, filter) in [
        ("/v1/listings", "seller=OURSELLER,OURBRAND"),
        ("/v1/problems", "seller=OURSELLER,OURBRAND"),
        ("/v1/problems/mutes", "seller=OURSELLER,OURBRAND"),
        ("/v1/writes", "seller=OURSELLER,OURBRAND"),
        ("/v1/held", "seller=OURSELLER,OURBRAND"),
        ("/v1/bins", "warehouse=OURDEPOT"),
        ("/v1/assignments", "warehouse=OURDEPOT"),
    ] {
        let own = both.get(route).await.ok()["items"].take();
        assert_ne!(own, json!([]), "{route}");
        assert_eq!(own, both.api.get(&format!("{route}?{filter}")).await.ok()["items"], "{route}");
        let none = both.api.send(anonymous("GET", route).header("x-api-key", NOBODY), "").await.ok();
        assert_eq!(none["items"], json!([]), "{route}");
    }
    let (_, overview) = both.api.text(anonymous("GET", "/").header("x-api-key", OURS.name), "").await;
    assert!(
        overview.contains("OURTROUBLE")
            && overview.contains("<strong>1</strong> <span class=\"quiet\">taken in")
    );
}

#[tokio::test]
async fn a_scoped_feed_has_its_sellers_and_warehouses_in_order_page_by_page() {
    let both = Installation::with_both().await;
    let mut expected = Vec::new();
    for filter in ["seller=OURSELLER,OURBRAND", "warehouse=OURDEPOT"] {
        let page = both.api.get(&format!("/v1/changes?limit=1000&{filter}")).await.ok();
        expected.extend(column(&page, "cursor").into_iter().map(str::to_owned));
    }
    expected.sort();
    let mut cursors = Vec::new();
    let mut page = both.get("/v1/changes?limit=3").await.ok();
    while page["items"] != json!([]) {
        cursors.extend(column(&page, "cursor").into_iter().map(str::to_owned));
        page = both.get(&format!("/v1/changes?limit=3&after={}", page["next"].as_str().unwrap())).await.ok();
    }
    assert!(expected.len() > 10);
    assert_eq!((cursors, &page["more"]), (expected, &json!(false)));

    both.api.skip(Duration::from_hours(2));
    both.post("/v1/assignments/release?warehouse=OURDEPOT&sku=OUROLD", "").await.ok();
    let lately = both.get("/v1/changes?since=1m").await.ok();
    assert_eq!(column(&lately, "type"), ["assignment.changed"]);
}

#[tokio::test]
async fn what_concerns_the_whole_installation_is_forbidden() {
    let both = Installation::with_both().await;
    for page in ["/metrics", "/nodes", "/destinations", "/v1/destinations", "/v1/products/export"] {
        let (status, _) = both.api.text(anonymous("GET", page).header("x-api-key", OURS.name), "").await;
        assert_eq!(status, 403, "{page}");
    }
    let [table, _, product, _] = OURS.files();
    for (target, body) in [
        ("/v1/backup", ""),
        ("/v1/verify", ""),
        ("/v1/recover", ""),
        ("/v1/sellers/purge?seller=OURSELLER", ""),
        ("/v1/catalog-events", &product),
        ("/v1/products/import?as_of=now", &table),
        ("/v1/classes/import", &table),
        ("/v1/aliases/import", &table),
        ("/v1/classes/set?sku=OURMUG&class=frozen", ""),
        ("/v1/warehouses/set?warehouse=OURDEPOT&event_id=ZQXDEPOT", ""),
        ("/v1/warehouses/set?warehouse=OURDEPOT&countries=MX", ""),
        ("/v1/warehouses/remove?warehouse=OURDEPOT", ""),
    ] {
        both.post(target, body).await.assert_problem(403, "whole installation");
    }
    both.post("/v1/warehouses/set?warehouse=OURDEPOT&mode=manual", "").await.ok();
}

#[tokio::test]
async fn one_event_from_outside_the_scope_refuses_a_body_of_any_size() {
    let both = Installation::with_both().await;
    let before = both.api.stored().await;
    for count in [1, 500] {
        let own = Vec::from_iter((0..count).map(|n| event_of("OURSELLER", US, &format!("{count}-{n}"))));
        for stranger in
            [event_of("ZQXSELLER", THEIRS.marketplace, "A"), event_of("NOONE", US, "A"), json!({})]
        {
            let refusal = both.post("/v1/events", json!([own.clone(), vec![stranger]].concat())).await;
            refusal
                .assert_problem(409, &format!("event {} can't be read as one of your sellers'", count + 1));
        }
    }
    assert_eq!(both.api.stored().await, before);
    let own = Vec::from_iter((0..500).map(|n| event_of("OURSELLER", US, &n.to_string())));
    assert_eq!(both.post("/v1/events", json!(own)).await.ok()["accepted"], 500);
}

#[tokio::test]
async fn a_conflict_with_another_sellers_notification_does_not_show_it() {
    let both = Installation::with_both().await;
    let mut event = event_of("OURSELLER", US, "A");
    event["notification_id"] = event_of("ZQXSELLER", THEIRS.marketplace, "ZQXMUG")["notification_id"].take();
    assert_eq!(both.post("/v1/events", event).await.ok()["held"], 1);
    let held = both.get("/v1/held").await.ok();
    let target = format!("/v1/held/{}", held["items"].as_array().unwrap().last().unwrap()["id"]);
    assert!(both.api.get(&target).await.ok()["stored_body"].is_string());
    assert_eq!(both.get(&target).await.ok()["stored_body"], Value::Null);
}

#[tokio::test]
async fn a_file_changes_only_warehouses_of_the_scope_and_not_which_events_they_get() {
    let both = Installation::with_both().await;
    let before = both.api.get("/v1/bins").await.ok();
    for (row, words) in [
        ("ZQXDEPOT,NEW,", "there is no warehouse ZQXDEPOT; there are OURDEPOT"),
        ("zqxdepot,NEW,", "there is no warehouse zqxdepot; there are OURDEPOT"),
        ("OURDEPOT,NEXT,ZQXDEPOT", "concern the whole installation"),
    ] {
        let refusal =
            both.post("/v1/bins/import", format!("warehouse,bin,event_id\nOURDEPOT,NEW,\n{row}\n")).await;
        refusal.assert_problem(422, words);
    }
    assert_eq!(both.api.get("/v1/bins").await.ok(), before);

    // This is too large for one commit.
    let rows = String::from_iter((0..10_000).map(|n| format!("OURDEPOT,NEW{n}\n")));
    for target in ["/v1/bins/import?dry_run=true", "/v1/bins/import"] {
        assert_eq!(both.post(target, format!("warehouse,bin\n{rows}")).await.ok()["rows"], 10_000);
    }
    assert_eq!(both.get("/v1/warehouses").await.ok()["items"][0]["bins"], 10_006);
}

#[tokio::test]
async fn a_product_shows_only_the_warehouses_of_the_scope() {
    let both = Installation::with_both().await;
    let products = both.get("/v1/products?sku=OURCUP").await.ok();
    assert_eq!(products["items"][0]["warehouses"], json!(["OURDEPOT"]));
    let page = both.get("/v1/products?sku=SHARED&limit=1").await.ok();
    assert_eq!((column(&page, "barcode"), &page["next"]), (vec!["OURCODE-SHARED"], &Value::Null));
}
