//! Problems, mutes and reports, by route and in the console.

use std::time::Duration;

use serde_json::{Value, json};
use trueshelf_app::Role;

use crate::support::{Api, as_admin, column, event, item};

/// `MUG` is sold out, and `=LAMP` is both that and hidden.
async fn troubled() -> Api {
    let api = Api::new().await;
    for (sku, status) in [("MUG", json!(["DISCOVERABLE"])), ("=LAMP", json!([]))] {
        let mut item = item(sku);
        item["summaries"][0]["status"] = status;
        item["fulfillmentAvailability"] = json!([{"fulfillmentChannelCode": "DEFAULT", "quantity": 0}]);
        item["offers"] = json!([{"offerType": "B2C", "price": {"currencyCode": "USD", "amount": "9.00"}}]);
        api.push(&[event(sku)]).await;
        assert!(api.save_read(&item).await);
    }
    api
}

async fn total(api: &Api, query: &str) -> Value {
    api.get(&format!("/v1/problems?{query}")).await.ok()["total"].take()
}

#[tokio::test]
async fn the_list_takes_its_filters_as_people_write_them() {
    let api = troubled().await;
    let page = api.get("/v1/problems?seller=ANN&marketplace=us&open=true&limit=2").await.ok();
    assert_eq!(
        (column(&page, "kind"), &page["total"]),
        (vec!["out_of_stock", "hidden_from_search"], &json!(3))
    );
    api.skip(Duration::from_hours(2));
    for (query, expected) in [
        ("since=3h", 3),
        ("since=1h", 0),
        ("until=2020-01-01", 0),
        ("since=2020-01-01T00:00:00%2B02:00", 3),
        ("channel=seller&kind=out_of_stock", 2),
        ("channel=amazon", 0),
        ("open=false", 0),
    ] {
        assert_eq!(total(&api, query).await, expected, "{query}");
    }
    for (query, words) in [
        ("kind=broken", "expected one of suppressed"),
        ("since=yesterday", "expected a date"),
        ("since=1h&until=2h", "must be later"),
        ("time_zone=Berlin", "no time zone"),
        ("channel=post", "expected `amazon`"),
        ("seller=NOBODY", "nothing is known"),
        ("needs_attention=true&open=false", "no problem needs attention"),
    ] {
        api.get(&format!("/v1/problems?{query}")).await.assert_problem(400, words);
    }
}

#[tokio::test]
async fn a_mute_records_who_and_why_and_leaves_the_counts() {
    let api = troubled().await;
    let request = json!({
        "seller": "ANN", "sku": "MUG", "kind": "out_of_stock", "until": "2999-06-30", "time_zone": "Europe/Berlin",
        "note": "Seasonal",
    });
    let muted = api.post("/v1/problems/mute", request.to_string()).await.ok();
    let mute = &muted["problems"][0]["mute"];
    assert_eq!(
        json!([mute["until"], mute["by"], mute["note"]]),
        json!(["2999-06-30T22:00:00Z", "admin", "Seasonal"])
    );
    let counts =
        json!({"need_attention": 2, "kinds": {"hidden_from_search": 1, "out_of_stock": 1}, "muted": 1});
    assert_eq!(api.get("/v1/status").await.ok()["problems"], counts);
    assert_eq!(column(&api.get("/v1/problems/mutes").await.ok(), "sku"), ["MUG"]);

    api.post("/v1/problems/unmute?seller=ANN&sku=MUG&kind=out_of_stock", "").await.ok();
    assert_eq!(total(&api, "needs_attention=true").await, 3);
    for (query, status, words) in [
        ("", 400, "give either"),
        ("id=1&kind=suppressed", 400, "give either"),
        ("sku=MUG&kind=suppressed", 400, "try ANN, BOB"),
        ("id=1&until=2020-01-01", 400, "has passed"),
        ("id=99", 404, "no problem has the id"),
        ("seller=ANN&sku=MGU&kind=suppressed&until=7d", 404, "has no listing"),
        ("seller=ANN&sku=MUG&kind=suppressed", 409, "give `until`"),
    ] {
        api.post(&format!("/v1/problems/mute?{query}"), "").await.assert_problem(status, words);
    }
}

#[tokio::test]
async fn a_report_comes_as_json_and_as_files_that_hold_no_formula() {
    let api = troubled().await;
    api.skip(Duration::from_hours(2));
    let report = api.get("/v1/problems/report?seller=ANN&time_zone=Asia/Tokyo&limit=1").await.ok();
    assert_eq!(json!([report["totals"]["broke"], report["totals"]["unbuyable_hours"]]), json!([3, 4.0]));
    assert_eq!([&report["days"], &report["broke"]].map(|list| list.as_array().unwrap().len()), [7, 1]);

    for target in ["/v1/problems/report/export?seller=ANN", "/v1/problems/export"] {
        let (_, csv) = api.text(as_admin("GET", target), "").await;
        assert_eq!((csv.lines().count(), csv.matches(",US,'=LAMP,").count()), (4, 2), "{csv}");
    }
    let (_, csv) = api.text(as_admin("GET", "/v1/listings/export?sku=%3DLAMP"), "").await;
    assert!(csv.ends_with(",hidden_from_search out_of_stock\n"), "{csv}");

    for (query, words) in [
        ("", "`seller` is required"),
        ("seller=ANN&period=today&since=1h", "give either"),
        ("seller=ANN&since=2020-01-01", "at most 400 days"),
        ("seller=ANN&since=1h&until=2h", "ends before it starts"),
        ("seller=ANN&period=2999-01", "hasn't begun"),
        ("seller=ANN&format=xlsx&table=days", "is for CSV"),
    ] {
        api.get(&format!("/v1/problems/report/export?{query}")).await.assert_problem(400, words);
    }
}

#[tokio::test]
async fn the_consoles_form_mutes_one_problem_or_a_kind_for_its_sku() {
    let api = troubled().await;
    let page = async |role, target| api.text(api.browse(role, "GET", target), "").await.1;
    assert!(page(Role::Operator, "/problems").await.contains("/problems/mute\""));
    assert!(!page(Role::Read, "/problems").await.contains("/problems/mute\""));

    let fields = "id=1&seller=ANN&marketplace=US&sku=MUG&kind=out_of_stock&until=&note=&time_zone=";
    for (scope, mutes) in
        [("problem", json!([])), ("listing", json!([crate::support::US])), ("sku", json!([null]))]
    {
        api.raw(api.browse(Role::Operator, "POST", "/problems/mute"), format!("{fields}&scope={scope}"))
            .await;
        let listed = api.get("/v1/problems/mutes").await.ok();
        let places: Value =
            listed["items"].as_array().unwrap().iter().map(|it| it["marketplace_id"].clone()).collect();
        assert_eq!((places, total(&api, "muted=true").await), (mutes, json!(1)));
    }
    assert!(page(Role::Read, "/problems").await.contains("2 problems"));
    assert!(page(Role::Read, "/problems?show=muted").await.contains("Muted by operator"));
}
