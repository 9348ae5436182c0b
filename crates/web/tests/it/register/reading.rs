use serde_json::{Value, json};

use super::{places, product, send, stocked};
use crate::support::{Api, column, event, item};

#[tokio::test]
async fn pushed_events_are_counted_by_outcome_and_show_in_status() {
    let api = Api::new().await;
    let marked = |id: &str, sent_at: &str, active| {
        let mut event = product("MUG", active);
        (event["id"], event["sent_at"]) = (json!(id), json!(sent_at));
        event
    };
    let first = marked("1", "2020-01-02T00:00:00Z", true);
    let (older, same_id) =
        (marked("2", "2020-01-01T00:00:00Z", false), marked("1", "2020-01-03T00:00:00Z", false));
    let counts = send(&api, &[first.clone(), first, older, same_id, event("MUG")]).await;
    assert_eq!(counts, json!({"accepted": 1, "duplicate": 1, "held": 3, "ignored": 0}));

    let status = api.get("/v1/status").await.ok();
    assert_eq!(json!([status["inbox"], status["catalog"]["events"], status["listings"]]), json!([4, 4, 0]));
    assert_eq!(status["catalog"]["assignments"]["waiting"], 1);
    let held = api.get("/v1/held").await.ok();
    let mut reasons = column(&held, "reason");
    reasons.sort_unstable();
    assert_eq!(
        (reasons, column(&held, "carries")),
        (vec!["conflict", "malformed", "possibly_stale"], vec!["catalog"; 3])
    );
    api.post("/v1/catalog-events", " ").await.assert_problem(400, "the body is empty");
}

#[tokio::test]
async fn lists_are_filtered_and_come_in_the_same_order_a_page_at_a_time() {
    let api = stocked().await;
    send(&api, &[product("PAN", false), product("MUG", false)]).await;
    api.post("/v1/bins/import", "warehouse,bin,class\nW2,A1,frozen").await.ok();
    let lists: [(&str, &str, &[&str]); 16] = [
        ("assignments?", "sku", &["CUP", "MUG", "PAN", "POT"]),
        ("assignments?order=walk", "sku", &["MUG", "CUP", "PAN", "POT"]),
        ("assignments?warehouse=W1&state=draining", "bin", &["A1", "A10"]),
        ("assignments?reason=no_free_bin", "sku", &["POT"]),
        ("assignments?sku=CUP", "bin", &["A2"]),
        ("assignments?warehouse=W2", "sku", &[]),
        ("assignments/history?sku=MUG&warehouse=W2", "subject", &["product", "product"]),
        ("bins?", "bin", &["A1", "A2", "A10", "DOCK", "A1"]),
        ("bins?zone=front", "bin", &["A1", "A2"]),
        ("bins?bin=a1", "warehouse", &["W1", "W2"]),
        ("bins?class=frozen", "warehouse", &["W2"]),
        ("bins?open=true", "warehouse", &["W2"]),
        ("products?country=us", "sku", &["CUP", "MUG", "PAN", "POT"]),
        ("products?sku=POT", "barcode", &["INT-POT"]),
        ("products?sku=NONE", "sku", &[]),
        ("warehouses?", "mode", &["auto", "manual"]),
    ];
    for (target, field, expected) in lists {
        let (mut found, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = api.get(&format!("/v1/{target}&limit=1&after={cursor}")).await.ok();
            found.extend(column(&page, field).into_iter().map(str::to_owned));
            after = page["next"].as_str().map(str::to_owned);
        }
        assert_eq!(found, expected, "{target}");
        api.get(&format!("/v1/{target}&after=junk")).await.assert_problem(400, "not a cursor");
    }
    api.get("/v1/assignments?state=full").await.assert_problem(400, "waiting, assigned, draining, released");
    api.get("/v1/assignments/history").await.assert_problem(400, "`sku` is required");
}

#[tokio::test]
async fn a_warehouse_gives_its_counts_and_what_is_odd_in_it() {
    let api = stocked().await;
    let warehouse = &api.get("/v1/warehouses").await.ok()["items"][0];
    let counts = json!([warehouse["bins"], warehouse["open_bins"], warehouse["waiting_for"]]);
    assert_eq!(counts, json!([4, 0, {"no_free_bin": 1}]));

    api.post("/v1/classes/set?sku=CUP&class=frozen", "").await.ok();
    let findings = api.get("/v1/warehouses/check?warehouse=W1").await.ok();
    assert_eq!([column(&findings, "kind"), column(&findings, "sku")], [["wrong_class"], ["CUP"]]);
    api.get("/v1/warehouses/check?warehouse=W2").await.assert_problem(404, "no warehouse W2");
}

#[tokio::test]
async fn a_look_up_finds_by_sku_alias_barcode_or_bin() {
    let api = stocked().await;
    api.post("/v1/aliases/import", "alias,sku\nCUP.1,CUP").await.ok();
    let ways = [
        ("sku", "CUP", "sku"),
        ("sku", "CUP.1", "alias"),
        ("barcode", "INT-CUP", "barcode"),
        ("bin", "a2", "bin"),
    ];
    for (name, text, matched) in ways {
        for name in [name, "q"] {
            let found = &api.get(&format!("/v1/lookup?{name}={text}")).await.ok()["skus"][0];
            assert_eq!(found["matched"], matched);
            assert_eq!(places(&found["assignments"]), ["CUP assigned A2"]);
        }
    }
    let nothing = api.get("/v1/lookup?barcode=7501234567890").await.ok();
    assert!(nothing["skus"] == json!([]) && nothing["hint"].as_str().unwrap().contains("check digit"));
    api.get("/v1/lookup?warehouse=W1").await.assert_problem(400, "give `sku`");
}

#[tokio::test]
async fn mismatches_say_what_was_not_compared() {
    let api = stocked().await;
    api.push(&[event("MUG")]).await;
    assert!(api.save_read(&item("MUG")).await);
    let unserved = |report: Value| report["not_compared"].as_array().unwrap().len();
    assert_eq!(unserved(api.get("/v1/mismatches?marketplace=US&grace=100000d").await.ok()), 1);
    assert_eq!(unserved(api.get("/v1/mismatches?seller=BOB&check=no_product").await.ok()), 0);
    api.get("/v1/mismatches?grace=5").await.assert_problem(400, "with its unit");
    api.get("/v1/mismatches?check=all").await.assert_problem(400, "selling_withdrawn");
}
