//! A filter takes several values, and one that can match nothing is refused.

use serde_json::json;
use trueshelf_app::Role;

use crate::register::{product, send, stocked};
use crate::support::{Api, CA, US, column, event, event_of, item};

async fn with_listings() -> Api {
    let api = Api::new().await;
    api.push(&[
        event("MUG"),
        event_of("ANN", CA, "CUP"),
        event_of("BOB", US, "POT"),
        event_of("EVE", US, "PAN"),
    ])
    .await;
    api.push(&[json!(7)]).await;
    assert!(api.save_read(&item("MUG")).await);
    api
}

#[tokio::test]
async fn a_list_is_given_with_commas_or_by_repeating_its_name() {
    let api = with_listings().await;
    let cases: [(&str, &[&str]); 6] = [
        ("seller=ANN,BOB", &["CUP", "MUG", "POT"]),
        ("seller=BOB&seller=ANN&marketplace=us", &["MUG", "POT"]),
        ("marketplace=CA,US&seller=ANN", &["CUP", "MUG"]),
        ("state=buyable,not_found", &["MUG"]),
        ("asin=B0NONE,b0mug", &["MUG"]),
        ("freshness=dirty,failing", &["CUP", "POT"]),
    ];
    for (query, skus) in cases {
        assert_eq!(column(&api.get(&format!("/v1/listings?{query}")).await.ok(), "sku"), skus, "{query}");
    }
    assert_eq!(column(&api.get("/v1/held?reason=malformed,untrusted").await.ok(), "reason").len(), 2);
    let swept = api.post("/v1/sweep", json!({"seller": ["ANN"], "marketplace": "US,CA"}).to_string()).await;
    assert_eq!(swept.body["storefronts"].as_array().map(Vec::len), Some(2), "{}", swept.body);
    assert_eq!(api.post("/v1/held/discard", json!({"id": [1, 2]}).to_string()).await.ok()["discarded"], 2);
}

#[tokio::test]
async fn an_empty_or_odd_value_does_not_widen_an_action() {
    let api = with_listings().await;
    for (body, words) in [
        (json!({"reason": [], "seller": "EVE"}), "`reason` is empty"),
        (json!({"reason": "untrusted", "seller": [""]}), "`seller` has an empty item"),
        (json!({"reason": "untrusted", "seller": [null]}), "`seller` must be a string"),
        (json!({"reason": "untrusted", "seller": null}), "`seller` is empty"),
        (json!({"seller": "EVE,ANN"}), "nothing is known"),
        (json!({"reason": "untrusted,"}), "`reason` has an empty item"),
    ] {
        api.post("/v1/held/discard", body.to_string()).await.assert_problem(400, words);
    }
    assert_eq!(api.stored().await.1, 2);
}

#[tokio::test]
async fn a_seller_or_marketplace_that_nothing_can_match_is_refused_wherever_it_filters() {
    let api = with_listings().await;
    for route in ["listings", "listings/export", "mismatches"] {
        for (query, words) in [
            ("marketplace=USA", r#"no seller is in "USA"; try CA, US"#),
            ("marketplace=US,DE", r#"no seller is in "DE""#),
            ("seller=ANN,ann", r#"nothing is known of the seller "ann""#),
        ] {
            api.get(&format!("/v1/{route}?{query}")).await.assert_problem(400, words);
        }
    }
    for route in ["held", "changes"] {
        api.get(&format!("/v1/{route}?seller=ZED")).await.assert_problem(400, "ZED");
    }
    api.get("/v1/listings?state=buyable&unbuyable=true").await.assert_problem(400, "`buyable`");
    api.get("/v1/listings?asin=+").await.assert_problem(400, "empty");
    api.get("/v1/changes?seller=ANN,ZED").await.assert_problem(400, "ZED");
    api.post("/v1/sweep?marketplace=US,USA", "").await.assert_problem(404, "no configured");
    api.post("/v1/held/retry?all=true&marketplace=USA", "").await.assert_problem(400, "USA");
    api.post("/v1/held/retry?seller=ZED", "").await.assert_problem(400, "ZED");

    // Eve isn't configured, and is known by the message that is held.
    assert_eq!(column(&api.get("/v1/held?seller=EVE").await.ok(), "reason"), ["untrusted"]);
    let (status, page) = api.text(api.browse(Role::Read, "GET", "/listings?marketplace=USA"), "").await;
    assert!(status == 200 && page.contains("no seller is in") && !page.contains("MUG"), "{page}");
    assert_eq!(api.text(api.browse(Role::Read, "GET", "/listings?stat=buyable"), "").await.0, 400);
}

#[tokio::test]
async fn a_seller_who_is_no_longer_configured_is_found_until_erased_and_then_only_its_erasure_is() {
    let api = with_listings().await;
    api.engine.reload(Default::default());
    assert_eq!(column(&api.get("/v1/listings?seller=BOB&marketplace=US").await.ok(), "sku"), ["POT"]);

    api.post("/v1/sellers/purge?seller=BOB", "").await.ok();
    api.get("/v1/listings?seller=BOB").await.assert_problem(400, "BOB");
    let erased = api.get("/v1/changes?seller=BOB").await.ok();
    assert_eq!(column(&erased, "type"), ["seller.purged"]);
    let later =
        api.get(&format!("/v1/changes?seller=BOB&after={}", erased["next"].as_str().unwrap())).await.ok();
    assert!(column(&later, "type").is_empty());
}

#[tokio::test]
async fn a_warehouse_zone_class_or_country_that_nothing_can_match_is_refused() {
    let api = stocked().await;
    for route in ["bins?", "assignments?", "changes?", "assignments/history?sku=MUG&", "lookup?q=MUG&"] {
        let answer = api.get(&format!("/v1/{route}warehouse=W2")).await;
        answer.assert_problem(400, r#"nothing is known of the warehouse "W2"; try W1"#);
    }
    for (target, words) in [
        ("bins?warehouse=W1,W2", "W2"),
        ("bins?zone=Attic", "`zone`"),
        ("bins?class=frozn", "`class`"),
        ("bins?open=true&blocked=true", "both"),
        ("changes?warehouse=W1&seller=ANN", "no seller"),
        ("changes?warehouse=W1&type=listing.*", "`assignment.changed`"),
        ("mismatches?marketplace=US&country=ZZ&warehouse=W1", "`country`"),
        ("mismatches?marketplace=US&country=US&warehouse=W1,W2", "W2"),
        ("products?country=USA", "`country`"),
        ("assignments?state=assigned&reason=no_free_bin", "`waiting`"),
    ] {
        api.get(&format!("/v1/{target}")).await.assert_problem(400, words);
    }
    assert!(column(&api.get("/v1/assignments?sku=NONE").await.ok(), "sku").is_empty());
}

#[tokio::test]
async fn a_warehouse_is_known_by_its_waiting_skus_and_may_have_a_comma_in_its_name() {
    let api = stocked().await;
    api.post("/v1/bins/import", "warehouse,bin\n\"Reno, NV\",R1").await.ok();
    let mut elsewhere = product("JUG", true);
    elsewhere["data"]["statusInfo"]["activeWarehouses"] = json!(["W9"]);
    send(&api, &[elsewhere]).await;

    assert_eq!(column(&api.get("/v1/bins?warehouse=Reno,+NV").await.ok(), "bin"), ["R1"]);
    let waiting = api.get("/v1/assignments?warehouse=W9,W1&state=waiting").await.ok();
    assert_eq!(column(&waiting, "sku"), ["POT", "JUG"]);
}
