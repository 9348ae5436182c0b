use serde_json::{Value, json};

use crate::support::{Api, CA, SELLERS, US, column, event, event_of, item};

/// Ann's MUG is buyable, her JUG has an issue, and three listings are unread.
async fn stocked() -> Api {
    let api = Api::new().await;
    let others = [event_of("ANN", CA, "CUP"), event_of("BOB", US, "POT")];
    api.push(&[[event("MUG"), event("JUG"), event("a+b /%é")].as_slice(), &others].concat()).await;
    let mut jug = item("JUG");
    jug["summaries"][0] = json!({"marketplaceId": US, "asin": "B0JUG", "status": []});
    jug["issues"] = json!([{"code": "8541", "message": "Wrong brand", "severity": "ERROR"}]);
    assert!(api.save_read(&item("MUG")).await && api.save_read(&jug).await);
    api.push(&[event_of("EVE", US, "PAN"), event_of("BOB", "A1F83G8C2ARO7P", "PAN"), json!(7)]).await;
    api
}

#[tokio::test]
async fn each_filter_narrows_the_listings() {
    let api = stocked().await;
    let cases: [(&str, &[&str]); 11] = [
        ("seller=&sku=&state=", &["CUP", "JUG", "MUG", "a+b /%é", "POT"]),
        ("seller=BOB", &["POT"]),
        ("marketplace=CA", &["CUP"]),
        ("marketplace=A2EUQ1WTGCTBG2", &["CUP"]),
        ("sku=a%2Bb+%2F%25%C3%A9", &["a+b /%é"]),
        ("sku=mug", &[]),
        ("asin=B0MUG", &["MUG"]),
        ("state=not_buyable", &["JUG"]),
        ("freshness=clean", &["JUG", "MUG"]),
        ("issue_code=8541", &["JUG"]),
        ("seller=ANN&marketplace=US&state=unknown", &["a+b /%é"]),
    ];
    for (query, skus) in cases {
        assert_eq!(column(&api.get(&format!("/v1/listings?{query}")).await.ok(), "sku"), skus, "{query}");
    }
}

#[tokio::test]
async fn a_listing_has_every_promised_field_read_or_not() {
    let api = stocked().await;
    let read = api.get("/v1/listings/show?seller=ANN&marketplace=US&sku=MUG").await.ok();
    let unread = api.get("/v1/listings/show?seller=BOB&marketplace=US&sku=POT").await.ok();

    let known = "seller_id marketplace_id sku state freshness generation applied_generation version";
    known.split(' ').for_each(|field| assert!(!unread[field].is_null(), "{field}"));
    for field in "verified_at asin title discoverable price quantity channel issues document".split(' ') {
        assert_eq!(unread.get(field), Some(&Value::Null), "{field}");
    }
    assert_eq!((&read["document"], &read["state"]), (&item("MUG"), &json!("buyable")));
    assert_eq!(api.get("/v1/listings?sku=MUG").await.ok()["items"], json!([read]));
    api.get("/v1/listings/show?seller=BOB&marketplace=US&sku=MUG").await.assert_problem(404, "MUG");
}

#[tokio::test]
async fn pages_add_up_to_the_whole_list() {
    let api = stocked().await;
    for (list, total) in [("listings", 5), ("held", 3), ("sellers", SELLERS.len())] {
        let (mut items, mut after) = (Vec::new(), String::new());
        for left in (0..total).rev() {
            let page = api.get(&format!("/v1/{list}?limit=1&after={after}")).await.ok();
            assert_eq!(page["next"].is_null(), left == 0, "{list}");
            items.extend_from_slice(page["items"].as_array().unwrap());
            after = page["next"].as_str().unwrap_or_default().to_owned();
        }
        assert_eq!(api.get(&format!("/v1/{list}")).await.ok()["items"], json!(items));
    }
}

#[tokio::test]
async fn a_page_has_100_items_unless_asked_for_up_to_1000() {
    let api = Api::new().await;
    api.push(&(0..101).map(|number| event(&format!("SKU-{number}"))).collect::<Vec<_>>()).await;
    assert_eq!(column(&api.get("/v1/listings").await.ok(), "sku").len(), 100);
    assert_eq!(column(&api.get("/v1/listings?limit=1000").await.ok(), "sku").len(), 101);
}

#[tokio::test]
async fn a_bad_parameter_is_named() {
    let api = Api::new().await;
    let cases = [
        ("listings?skus=MUG", "no parameter `skus`; this route takes client, seller,"),
        ("listings?sku=A&sku=B", "`sku` is given twice"),
        ("listings?sku=A%00", "`sku` contains a NUL"),
        ("listings?asin=A%00", "`asin`"),
        ("listings?sku=caf%E9", "UTF-8"),
        ("listings?state=gone", "`state`: expected one of unknown, buyable"),
        ("listings?freshness=stale", "`freshness`: expected one of"),
        ("listings?limit=0", "from 1 to 1000"),
        ("listings?limit=1001", "from 1 to 1000"),
        ("listings?limit=-1", "`limit`: expected a whole number"),
        ("listings?after=zz", "not a cursor"),
        ("listings/show?seller=ANN&sku=MUG", "`marketplace` is required"),
        ("held?reason=bad", "`reason`: expected one of"),
        ("held?after=7b7d", "not a cursor"),
        ("held/1?seller=ANN", "no parameter `seller`; this route takes none"),
        ("sellers?after=1", "not a cursor"),
        ("status?seller=ANN", "no parameter `seller`; this route takes client"),
        ("changes?type=listing.sold", "`type`"),
        ("changes?after=1", "not a cursor"),
    ];
    for (target, words) in cases {
        api.get(&format!("/v1/{target}")).await.assert_problem(400, words);
    }
}

#[tokio::test]
async fn held_messages_are_found_by_reason_seller_or_id() {
    let api = stocked().await;
    assert_eq!(column(&api.get("/v1/held?seller=BOB").await.ok(), "reason"), ["out_of_scope"]);
    api.push(&[json!(7)]).await;
    let held = &api.get("/v1/held?reason=malformed").await.ok()["items"][0];
    assert_eq!((&held["body"], &held["count"]), (&json!("7"), &json!(2)));
    assert_eq!(api.get(&format!("/v1/held/{}", held["id"])).await.ok(), *held);
    for id in ["99", "first", "-1", "18446744073709551615"] {
        api.get(&format!("/v1/held/{id}")).await.assert_problem(404, "no held message");
    }
}

#[tokio::test]
async fn the_feed_goes_on_from_a_list_an_item_or_a_filtered_page() {
    let api = stocked().await;
    let changes = async |query: String| api.get(&format!("/v1/changes?{query}")).await.ok();
    let listed = api.get("/v1/listings").await.ok();
    let listed_at = listed["feed_cursor"].as_str().unwrap();

    let all = changes(String::new()).await;
    let types = [["listing.discovered"; 2].as_slice(), &["problem.opened"; 2], &["event.held"; 3]];
    assert_eq!(column(&all, "type"), types.concat());
    let rest = changes(format!("after={}", column(&all, "cursor")[5])).await;
    assert_eq!(rest["items"], json!([all["items"][6]]));
    let filtered = changes("type=listing.*&seller=BOB".to_owned()).await;
    assert_eq!((&filtered["items"], &filtered["next"]), (&json!([]), &json!(listed_at)));

    assert!(api.save_read(&item("a+b /%é")).await);
    let since = changes(format!("after={listed_at}")).await;
    assert_eq!((column(&since, "type").len(), &since["items"][0]["data"]["sku"]), (1, &json!("a+b /%é")));
}

#[tokio::test]
async fn a_cursor_that_the_feed_no_longer_has_is_410() {
    for loss in ["UPDATE feed SET floor = head", "UPDATE feed SET epoch = (epoch + 1) % 4294967296"] {
        let api = stocked().await;
        let first = api.get("/v1/changes?limit=1").await.ok();
        api.database().execute_batch(loss).unwrap();
        let target = format!("/v1/changes?after={}", first["next"].as_str().unwrap());
        api.get(&target).await.assert_problem(410, "list again");
    }
}
