//! Write checks, by route and in the console.

use std::time::Duration;

use serde_json::{Value, json};
use trueshelf_app::Role;

use crate::support::{Api, as_admin, column, event, item};

fn price(id: &str, sku: &str) -> Value {
    json!({"id": id, "batch": "night", "seller": "ANN", "marketplace": "US", "sku": sku, "price": "9.00"})
}

/// The price of `<MUG>` is live after 90 seconds, and that of `CUP` is pending.
async fn checked() -> Api {
    let api = Api::new().await;
    let lines = format!("{}\n{}", price("<m>", "<MUG>"), price("c", "CUP"));
    assert_eq!(api.post("/v1/writes", lines).await.ok(), json!({"accepted": 2, "duplicate": 0, "notes": []}));
    api.skip(Duration::from_secs(90));
    let mut item = item("<MUG>");
    item["offers"] = json!([{"offerType": "B2C", "price": {"currencyCode": "USD", "amount": "9.0"}}]);
    api.push(&[event("<MUG>")]).await;
    assert!(api.save_read(&item).await);
    api
}

#[tokio::test]
async fn checks_are_listed_shown_and_summed() {
    let api = checked().await;
    for (query, ids) in [
        ("batch=night&seller=ANN", &["c", "<m>"][..]),
        ("verdict=live,rejected", &["<m>"]),
        ("sku=CUP&kind=price", &["c"]),
        ("seller=BOB", &[]),
        ("since=1m", &[]),
    ] {
        assert_eq!(column(&api.get(&format!("/v1/writes?{query}")).await.ok(), "id"), ids, "{query}");
    }
    let live = api.get("/v1/writes/show?id=%3Cm%3E").await.ok();
    assert!(live["settled_at"].is_string() && live["fields"][0]["last"]["live"]["amount"] == "9.0", "{live}");
    let summary = api.get("/v1/writes/summary?batch=night").await.ok();
    assert_eq!(
        [&summary["total"], &summary["verdicts"]["pending"], &summary["time_to_live"][0]["count"]],
        [2, 1, 1]
    );

    api.get("/v1/writes?verdict=lost").await.assert_problem(400, "never_showed");
    api.get("/v1/writes/show?id=x").await.assert_problem(404, "no write");
    api.get("/v1/writes/summary?batch=x").await.assert_problem(404, "no write");
    api.post("/v1/writes?seller=BOB&marketplace=US", "id,sku,quantity\nc,CUP,4\n").await.ok();
    api.get("/v1/writes/show?id=c").await.assert_problem(400, "give `seller`");
    assert_eq!(api.get("/v1/writes/show?id=c&seller=BOB").await.ok()["kind"], "quantity");
}

#[tokio::test]
async fn a_repeat_is_harmless_and_a_bad_request_stores_nothing() {
    let api = checked().await;
    assert_eq!(api.post("/v1/writes", price("c", "CUP").to_string()).await.ok()["duplicate"], 1);
    for (second, words) in
        [(price("c", "JUG"), "another write has the id"), (json!({"sku": "JUG", "price": 1}), "`seller`")]
    {
        let answer = api.post("/v1/writes", json!([price("new", "BOWL"), second]).to_string()).await;
        answer.assert_problem(422, words);
        assert_eq!(answer.body["errors"][0]["row"], 2);
    }
    api.post("/v1/writes", "").await.assert_problem(422, "");
    assert_eq!(column(&api.get("/v1/writes").await.ok(), "id").len(), 2);
}

#[tokio::test]
async fn the_console_and_the_metrics_show_them() {
    let api = checked().await;
    for (target, words) in [
        ("/writes", "Time until a read showed them"),
        ("/writes?verdict=live&batch=night", "The price is 9.0 USD"),
        ("/writes?batch=none", "No write matches"),
        ("/writes/show?id=%3Cm%3E&seller=ANN", "Wanted: price 9.00"),
        ("/listings/show?seller=ANN&marketplace=US&sku=%3CMUG%3E", "Write &lt;m&gt;, live"),
    ] {
        let (status, page) = api.text(api.browse(Role::Read, "GET", target), "").await;
        assert!(
            status == 200 && page.contains(words) && !page.contains("<MUG>") && !page.contains("<m>"),
            "{page}"
        );
    }
    let (_, metrics) = api.text(as_admin("GET", "/metrics"), "").await;
    for line in [
        "trueshelf_pending_writes 1",
        "trueshelf_settled_writes{verdict=\"live\"} 1",
        "trueshelf_write_live_seconds{kind=\"price\",percentile=\"90\"} 9",
    ] {
        assert!(metrics.contains(line), "{metrics}");
    }
}
